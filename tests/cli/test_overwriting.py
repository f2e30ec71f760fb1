"""No command writes over what a person typed or paid for, and each writes over its own results."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from socialcue import load_suite
from socialcue.report.export import citations
from socialcue.report.output import check_result_path
from socialcue.suites.output import write_sealed
from tests.support.overlaps import trials
from tests.support.runs import run_items, socialcue, who, write_items

TYPED = {
    "calls.csv": "file,version\ncall.wav,2\n",
    "notes.md": "# Results on Monday\n\nMy own notes.\n",
    "paper.tex": "\\documentclass{article}\n\\begin{document}\nMy paper.\n% Written by socialcue\n",
    "refs.bib": "@book{mine,\n  title = {Mine},\n}\n\n" + citations.SOCIALCUE.entry,
    "index.html": "<!doctype html><title>My page</title>",
    "pytest.xml": '<?xml version="1.0"?><testsuites><testsuite name="pytest"/></testsuites>',
}
WRITERS = {"export": "export run --format markdown --out", "gate": "gate run --junit"}


@pytest.fixture
def run():
    return run_items([who(0), who(1, axis="why")], lambda request: "A")


def is_refused(command, path):
    before = Path(path).read_bytes()
    printed = socialcue(*command.split())
    return (printed.status, "left as it is" in printed.err, Path(path).read_bytes()) == (2, True, before)


def test_results_replace_nothing_that_was_typed_or_paid_for(run):
    for name, text in TYPED.items():
        Path(name).write_text(text)
    for path in [*TYPED, "run/calls.sqlite", "run/results.json", "suite/suite.json", "suite/talk.wav"]:
        assert [is_refused(f"{command} {path}", path) for command in WRITERS.values()] == [True, True], path
    assert is_refused("export run --out calls.csv", "calls.csv")
    assert is_refused("export suite --out calls.csv", "calls.csv")
    assert is_refused("report run --out index.html", "index.html")
    shutil.copy("index.html", "report.html")
    assert is_refused("run suite --model baseline:random --model baseline:always-no --out .", "report.html")


@pytest.mark.parametrize(
    "commands",
    [
        ["gate run --junit gate.xml", "report run --out report.html"],
        [f"export run --out a.{suffix}" for suffix in ("csv", "xlsx", "md", "tex", "bib", "pkl")],
        [f"export run --format {kind}" for kind in ("scores --out a.csv", "method --out a.tex")],
        ["export run --standalone --out a.tex", "export suite --out a.xlsx", "export a.xlsx --out copy"],
    ],
)
def test_our_own_results_are_written_again_freely(run, commands):
    assert {socialcue(*command.split()).status for command in commands * 2} == {0}


def test_every_work_that_we_cite_is_known_as_ours():
    Path("refs.bib").write_text("\n".join(work.entry for work in citations._BENCHMARKS.values()))
    assert check_result_path(Path("refs.bib")) is None


def test_a_sheet_or_a_suite_is_exported_again_only_until_someone_edits_it():
    for count in (1, 2):
        write_items([who(number) for number in range(count)])
        assert {socialcue("export", "suite", "--out", out).status for out in ("sheet.csv", "copy")} == {0}
    header, *rows = Path("sheet.csv").read_text("utf-8").splitlines()
    Path("sheet.csv").write_text("\n".join([f"{header},comment", *(f"{row},Check" for row in rows)]), "utf-8")
    assert is_refused("export suite --out sheet.csv", "sheet.csv")
    assert is_refused("export sheet.csv --out suite", "suite/suite.json")
    assert is_refused("export sheet.csv --out copy", "copy/suite.json"), (
        "Another person's sheet may be in it."
    )
    Path("copy/suite.json").write_text(Path("copy/suite.json").read_text().replace("Question", "Riddle"))
    assert is_refused("export suite --out copy", "copy/suite.json")


def test_a_run_leaves_someone_elses_items_file():
    Path("data").mkdir()
    Path("data/items.jsonl").write_text("mine")
    printed = socialcue("run", write_items([who(0)]), "--model", "baseline:random", "--out", "data")
    assert (printed.status, Path("data/items.jsonl").read_text()) == (2, "mine")


@pytest.mark.parametrize("arguments", ["gone", "run --require nonsense", "run --no-such-option", ""])
def test_a_gate_that_gives_no_verdict_replaces_the_last_green_file(run, arguments):
    assert socialcue("gate", "run", "--junit", "gate.xml").status == 0
    assert socialcue("gate", *arguments.split(), "--junit", "gate.xml").status == 2
    assert ElementTree.parse("gate.xml").getroot().get("failures") == "1"


def review(name, **verdicts):
    """Write the file that the review page saves for these verdicts on the original suite."""
    suite = load_suite("original").replace(name="calls").to_data()
    origin, items = {f"reviewed by {name}": f"{len(verdicts)} of {len(suite['items'])} items"}, []
    for item in suite["items"]:
        if (verdict := verdicts.get(item["id"])) == "reject":
            origin[f"rejected {item['id']}"] = f"{name} could not hear it"
            continue
        if verdict not in (None, "keep"):
            origin[f"corrected {item['id']}"] = f"from {item['kind']} to {verdict}"
            item["kind"] = verdict
        items.append(item | ({"tags": {"labels": "reviewed"}} if verdict else {}))
    Path("calls-reviewed.json").write_text(json.dumps(suite | {"origin": origin, "items": items}))
    return socialcue("export", "calls-reviewed.json", "--out", "suite")


def test_two_reviews_are_merged_and_their_conflicts_named():
    items = [item | {"tags": {"labels": "model-labelled"}} for item in trials(*["backchannel"] * 8)]
    shutil.copytree(write_items(items, name="calls"), "original")
    first = review("Ann", o0="reject", o1="aside", o2="aside", o3="keep", o4="reject")
    assert socialcue("export", "calls-reviewed.json", "--out", "suite").status == 0
    second = review("Bo", o2="noise", o3="reject", o4="keep", o5="reject", o6="noise", o0="reject")
    assert (first.status, first.err, second.status) == (0, "The review leaves 6 of the suite's 8 items.\n", 0)
    merged = load_suite("suite")
    assert {item.id: (item.kind, item.tags["labels"]) for item in merged.items} == {
        "o1": ("aside", "reviewed"),
        "o2": ("aside", "reviewed"),
        "o6": ("noise", "reviewed"),
        "o7": ("backchannel", "model-labelled"),
    }
    assert [f"o{number}" for number in range(8) if f"o{number}:" in second.err] == ["o2", "o3", "o4"]
    assert merged.origin["rejected o0"] == "Ann could not hear it; Bo could not hear it"
    assert {"reviewed by Ann", "reviewed by Bo", "conflict o2"} <= set(merged.origin)
    assert is_refused("export original --out suite", "suite/suite.json")


def built(name, question):
    """Write `suite` as build would, with four items."""
    items = [who(number, question=question) | {"id": f"{name}-{number}"} for number in range(4)]
    suite = load_suite(write_items(items, "made", name=name))
    write_sealed(suite, Path("suite"))
    return load_suite("suite")


def save_review(suite):
    origin = suite.origin | {"reviewed by Ann": "1 of 4 items", f"rejected {suite.items[0].id}": ""}
    Path("reviewed.json").write_text(
        json.dumps(suite.replace(items=suite.items[1:], origin=origin).to_data())
    )


def test_a_review_of_an_earlier_build_keeps_what_was_corrected_since():
    save_review(built("talk", "Bimble?"))
    built("talk", "Bin blue?")
    assert socialcue("export", "reviewed.json", "--out", "suite").status == 0
    assert [item.question for item in load_suite("suite").items] == ["Bin blue?"] * 3


def test_a_review_does_not_replace_another_suite():
    save_review(built("last-week", "Who?"))
    before = built("this-week", "Who?")
    printed = socialcue("export", "reviewed.json", "--out", "suite")
    assert (printed.status, "review of another suite" in printed.err, load_suite("suite")) == (
        2,
        True,
        before,
    )


def test_a_run_on_an_unrelated_suite_does_not_replace_the_scores():
    def ran(name, *numbers):
        suite = write_items([who(number) for number in numbers], name)
        return socialcue("run", suite, "--model", "baseline:random", "--out", "run")

    assert (ran("first", 0, 1).status, ran("corrected", 1, 2).status) == (0, 0)
    before, printed = Path("run/results.json").read_text(), ran("other", 7)
    assert (printed.status, Path("run/results.json").read_text()) == (2, before)
    assert "shares no item with other" in printed.err
