"""A gate's conditions as JUnit XML, which CI systems show as tests."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from socialcue.core.results import Condition
from socialcue.report.output import write_result


def write_junit(name: str, conditions: Sequence[Condition], path: Path) -> None:
    def legal(text: str) -> str:
        return "".join(character if character.isprintable() else " " for character in text)

    failures = sum(not condition.passed for condition in conditions)
    counts = {"tests": str(len(conditions)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=legal(f"socialcue gate: {name}"))
    for condition in conditions:
        case = ElementTree.SubElement(suite, "testcase", classname="socialcue", name=legal(condition.name))
        if not condition.passed:
            ElementTree.SubElement(case, "failure", message=legal(condition.found))
        ElementTree.SubElement(case, "system-out").text = legal(condition.found)
    ElementTree.indent(root)
    write_result(
        path, '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
    )


def write_no_verdict(cause: str, path: Path) -> None:
    """Write one failed test, so that an earlier gate's file cannot pass for this one's."""
    write_junit("no verdict", [Condition(name="the gate reaches a verdict", passed=False, found=cause)], path)
