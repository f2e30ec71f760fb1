import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from socialcue.core.errors import InputError
from socialcue.report.compare import compare
from socialcue.report.gate import gate
from tests.support.runs import number_of, run_items, socialcue, when, who, write_items

ITEMS = [who(number, recording=f"r{number % 8}") for number in range(48)]


def scoring(out, is_right, items=ITEMS, **settings):
    def model(request):
        return "A" if is_right(number_of(request)) else "D"

    model.__qualname__ = out
    return run_items(items, model, out, **{"input": "none"} | settings)


@pytest.fixture
def runs():
    return [
        scoring("good", lambda number: number % 7 != 0),
        scoring("alike", lambda number: number % 5 != 0),
        scoring("poor", lambda number: number % 5 == 0),
    ]


def test_compare_tells_a_real_difference_from_noise(runs):
    found = json.loads(socialcue("compare", "good", "alike", "poor", "--json").out)["differences"]
    alike, poor = (each for each in found if each["metric"] == "who.accuracy")
    assert (alike["run"], alike["value"], poor["value"]) == (
        "alike",
        pytest.approx(-6.25),
        pytest.approx(-64.583, abs=0.001),
    )
    assert alike["low"] < 0 < alike["high"]
    assert poor["p"] < 0.05 < alike["p"]
    assert alike["items_needed"] > 48
    alone = next(each for each in compare(["good", "poor"]).differences if each.metric == "who.accuracy")
    assert poor["p"] == pytest.approx(2 * alone.p)
    printed = socialcue("compare", "good", "alike", "poor").out
    assert "not distinguishable (needs about" in printed
    assert [lead.tied for lead in compare(runs).leads] == [(runs[1].results.name,)]
    assert " leads (accuracy 85.4)." in socialcue("compare", "good", "poor").out


def test_compare_names_what_else_differs():
    scoring("blind", bool), scoring("hearing", bool, ITEMS[:10], input="audio")
    printed = socialcue("compare", "blind", "hearing")
    assert "differ in input: none for" in printed.err
    assert "on the 10 items that it shares" in printed.err


def test_failing_every_call_is_no_improvement():
    items = [when(number) for number in range(8)]
    run_items(items, "baseline:always-no", "silent", timing="sweep", input="none")
    run_items(items, lambda request: 1 / 0, "broken", timing="sweep", input="none")
    assert "better" not in socialcue("compare", "silent", "broken").out


def test_the_same_ids_for_other_items_are_nothing_in_common():
    scoring("one", bool), scoring("other", bool, [who(0, question="Something else 0?")])
    with pytest.raises(InputError, match="no items in common"):
        compare(["one", "other"])


def test_several_models_end_with_the_comparison_and_the_report():
    models = ["--model", "baseline:always-yes", "--model", "baseline:always-no"]
    printed = socialcue(
        "run",
        write_items([when(number) for number in range(12)]),
        *models,
        "--timing",
        "point",
        "--out",
        "both",
    )
    assert printed.out.splitlines()[-1] == "when baseline:always-yes leads (accuracy 100.0)."
    assert sorted(path.name for path in Path("both").iterdir()) == [
        "baseline-always-no",
        "baseline-always-yes",
        "report.html",
    ]
    assert "both/baseline-always-no" in socialcue("gate", "both").err


@pytest.mark.parametrize(
    ("rule", "status", "says"),
    [
        ("who.accuracy>=80", 0, "85.4"),
        ("who.accuracy >= 90%", 1, "FAIL"),
        ("who.accuracy.low>=80", 1, "FAIL"),
        ("who.consistency_gap<=10", 1, "unknown: it needs items with the tag"),
        ("when.early<=10", 1, "unknown"),
        ("who.acuracy>=80", 2, "Did you mean 'who.accuracy'?"),
        ("who.accuracy", 2, "is not a rule"),
    ],
)
def test_a_rule(rule, status, says):
    scoring("good", lambda number: number % 7 != 0)
    printed = socialcue("gate", "good", "--require", rule)
    assert (printed.status, says in printed.out + printed.err) == (status, True)


def test_an_incomplete_run_never_passes():
    run = scoring("broken", lambda number: 1 / number, ITEMS[:9])
    assert not gate(run, "who.accuracy>=50")


def test_against_fails_only_on_a_significant_regression(runs):
    good, alike, poor = runs
    assert [gate(new, against=old).passed for new, old in [(alike, good), (poor, good), (good, poor)]] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("name", ["meeting-copilot", "voice-agent", "tutor", "customer-support"])
def test_a_bundled_profile_can_be_printed_edited_and_used(name):
    run = scoring("good", bool, ITEMS[:2])
    Path("mine.txt").write_text(socialcue("gate", "--show-profile", name).out)
    assert gate(run, profile="mine.txt") == gate(run, profile=name)
    assert len(gate(run, profile=name).conditions) == 5
    Path("mine.txt").write_text("# Mine\nwho.accuracy >= 1\nwhen.erly < 3\n")
    with pytest.raises(InputError, match=r"mine\.txt, line 3.*when\.early"):
        gate(run, profile="mine.txt")


def test_junit(runs):
    socialcue(
        "gate",
        "good",
        "--require",
        "who.accuracy<50",
        "--require",
        "who.unread<=0",
        "--junit",
        "out/gate.xml",
    )
    cases = ElementTree.parse("out/gate.xml").iter("testcase")
    assert [case.get("name") for case in cases if case.find("failure") is not None] == ["who.accuracy<50"]


def test_exports_keep_users_text_as_text():
    write_items([who(0, tags={"room": "=HYPERLINK(1)"})], name="a|b <i>")
    Path("formula.py").write_text("def answer(request):\n    return '=1+1'\n")
    socialcue("run", "suite", "--model", "python:formula:answer", "--out", "run")
    for kind, out in (("csv", "items.csv"), ("scores", "scores.csv"), ("markdown", "table.md")):
        assert socialcue("export", "run", "--format", kind, "--out", out).status == 0
    (row,) = csv.DictReader(Path("items.csv").read_text("utf-8-sig").splitlines())
    assert (row["id"], row["status"], row["who"], row["tag:room"]) == (
        "w0",
        "unread",
        "'=1+1",
        "'=HYPERLINK(1)",
    )
    assert ",=" not in Path("scores.csv").read_text()
    table = Path("table.md").read_text()
    assert "a\\|b &lt;i>" in table
    assert "| `who.unread` | 100.0 (20.7 to 100.0; 1) |" in table


def test_a_suite_goes_out_to_a_sheet_and_comes_back():
    write_items([who(0), when(1, reference="Hi.")], name="calls")
    for source, out in (("suite", "first"), ("suite", "sheet.xlsx"), ("sheet.xlsx", "back")):
        assert socialcue("export", source, "--out", out).status == 0
    assert Path("back/suite.json").read_text() == Path("first/suite.json").read_text()
