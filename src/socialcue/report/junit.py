"""A gate's conditions as JUnit XML, which CI systems show as tests."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from socialcue.core.results import Condition
from socialcue.report.output import write_result

_EXPECTATIONS = "socialcue.expectations"


def write_junit(
    name: str, conditions: Sequence[Condition], path: Path, missed: Sequence[Condition] = ()
) -> None:
    """Write a test for each condition and failed expectation. One that the gate allows for is skipped."""

    def legal(text: str) -> str:
        return "".join(character if character.isprintable() else " " for character in text)

    cases = [*((each, "socialcue") for each in conditions), *((each, _EXPECTATIONS) for each in missed)]
    failures = sum(not condition.passed for condition, _ in cases)
    counts = {"tests": str(len(cases)), "failures": str(failures), "errors": "0"}
    counts |= {"skipped": str(skipped)} if (skipped := sum(each.passed for each in missed)) else {}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=legal(f"socialcue gate: {name}"))
    for condition, group in cases:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=legal(condition.name))
        if not condition.passed:
            ElementTree.SubElement(case, "failure", message=legal(condition.found))
        elif group == _EXPECTATIONS:
            ElementTree.SubElement(case, "skipped", message="It failed, within what the gate's rules allow.")
        ElementTree.SubElement(case, "system-out").text = legal(condition.found)
    ElementTree.indent(root)
    write_result(
        path, '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
    )


def write_no_verdict(cause: str, path: Path) -> None:
    """Write one failed test, so that an earlier gate's file cannot pass for this one's."""
    write_junit("no verdict", [Condition(name="the gate reaches a verdict", passed=False, found=cause)], path)
