import csv
import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from socialcue.core.errors import InputError
from socialcue.core.terminal import stdout
from socialcue.report import tables
from socialcue.report.compare import compare
from socialcue.report.export import export
from socialcue.report.gate import gate
from socialcue.report.runs import open_runs
from socialcue.report.standings import Standings
from socialcue.report.tables import profile
from tests.support.pages import Page
from tests.support.runs import number_of, run_items, socialcue, when, who, write_items
from tests.support.simulated import made_up_items, made_up_run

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
    assert poor["p"] == pytest.approx(3 * alone.p)
    printed = socialcue("compare", "good", "alike", "poor", "--all").out
    assert re.search(r"not distinguishable\s+needs ~[\d,]+ items", printed)
    assert [lead.tied for lead in compare(runs).leads] == [(runs[1].results.name,)]
    assert re.search(r" 85\.4% +leads", socialcue("compare", "good", "poor").out)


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


def test_a_lead_that_rests_on_failed_calls_says_so():
    runs = [scoring("broken", lambda number: 1 / (number % 3)), scoring("whole", lambda number: True)]
    printed = socialcue("compare", "broken", "whole").out
    assert re.search(r"better, counting\s+16 missing as wrong", printed)
    (lead,) = compare(runs).leads
    assert lead.caveat.endswith(
        f"{runs[0].results.name} loses by failed or pending requests on 16 of its items."
    )
    assert lead.caveat in Page(runs).text("summary")
    assert "to a failed request" in Page(runs).text("speed")


def test_a_score_that_failures_leave_unknown_is_shown_with_its_range():
    items = [when(number) for number in range(4)]
    run = run_items(items, lambda request: "AAA"[number_of(request)], timing="sweep", input="none")
    socialcue("export", "run", "--out", "table.md")
    with stdout.capture() as shown:
        stdout.print(profile(run.results))
    for text in (shown.get(), Path("table.md").read_text(), Page([run]).text("summary")):
        assert "1 of 4 items failed, so it lies between 75.0 and 100.0" in text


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
    assert re.search(r" 100\.0% +leads +unclear \(100\.0\)", printed.out)
    assert printed.out.splitlines()[-2].startswith("No choice")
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
    rules = [line for line in Path("mine.txt").read_text().splitlines() if line and line[0] != "#"]
    assert [each.name for each in gate(run, profile=name).conditions[2:]] == rules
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


def test_a_model_that_says_nothing_readable_fails_the_gate():
    mute = run_items([when(1), when(2)], lambda request: "Hmm", timing="sweep", input="none")
    assert [each.name for each in gate(mute, "when.unread_looks<=100").conditions if not each.passed] == [
        "at most half is unread"
    ]
    mixed = run_items([who(1), who(2), when(3)], lambda request: "C", "mixed", timing="sweep", input="none")
    assert gate(mixed, "when.early<=10").warnings == ("1 of the 1 sweep questions got no readable reply.",)


def changed(run, **fields):
    return replace(run, results=run.results.replace(**fields))


def test_a_stale_run_fails_the_gate():
    run = scoring("good", bool, ITEMS[:2])
    stale = gate(changed(run, is_stale=True))
    assert (gate(run).passed, stale.passed) == (True, False)
    assert "run again with --fresh" in stale.conditions[-1].found
    assert "from before the model changed" in export(changed(run, is_stale=True), "t.tex").read_text()


def test_the_gate_warns_of_what_a_pass_may_hide():
    run = scoring("good", bool, ITEMS[:3])
    assert gate(run, ["who.accuracy>=1", "who.unread<=0", "who.unread<=0.5%"]).warnings == ()
    assert "Did you mean 80?" in gate(run, "who.accuracy>=0.8").warnings[0]
    partial = changed(run, counts=run.results.counts.replace(unavailable=2))
    assert "unavailable for 2 of 5 items" in gate(partial, "who.accuracy>=1").warnings[0]
    assert "unavailable for 2 of 5 items" in Page([partial]).text("summary")
    against = gate(run, against=run)
    assert "who.accuracy is not significantly worse" in [each.name for each in against.conditions]
    assert "too few items to test for a regression in who.accuracy (3)" in against.warnings[0]


def test_markdown_starts_with_a_compact_table_and_marks_an_incomplete_run():
    made_up_run("whole", made_up_items(who=4, when=4, why=0))
    scoring("broken", lambda number: 1 / number, ITEMS[:4])
    assert "is incomplete" in socialcue("export", "whole", "broken", "--out", "table.md").err
    text = Path("table.md").read_text()
    heading, _, first, second, *_ = (line for line in text.splitlines() if line.startswith("|"))
    full = next(line for line in text.splitlines() if line.startswith("| Metric"))
    assert re.findall("`(.*?)`", heading) == [
        *("who.accuracy", "when.accuracy", "when.on_time"),
        *("how.q_gold", "how.q_ens", "how.coverage", "how.joint"),
    ]
    assert ["(incomplete)" in line for line in (first, second, full)] == [False, True, True]
    assert "- Note: " in text
    assert "Note on all" not in text


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "--out", "answers.csv"),
        ("run", "--out", "sheet.xlsx"),
        ("run", "--format", "markdown", "--out", "suite/suite.json"),
        ("run", "--format", "markdown", "--out", "run/items.jsonl"),
        ("run", "--format", "markdown", "--out", "suite/talk.wav"),
        ("sheet.xlsx", "--out", "sheet.xlsx"),
        ("suite", "--out", "suite/suite.json"),
    ],
)
def test_an_export_never_overwrites_its_input(arguments):
    socialcue("export", write_items([who(0)]), "--out", "sheet.xlsx")
    Path("answers.csv").write_text("id,who\nw0,A\n")
    socialcue("import", "answers.csv", "--suite", "sheet.xlsx", "--out", "run")
    before = Path(arguments[-1]).read_bytes()
    assert "would be overwritten" in socialcue("export", *arguments).err
    assert Path(arguments[-1]).read_bytes() == before
    assert [socialcue("export", "run", "--out", "items.csv").status for _ in range(2)] == [0, 0]


def test_a_folder_of_runs_stands_for_those_inside_and_equal_scores_are_tied():
    for name in ("both/a", "both/b"):
        scoring(name, bool, ITEMS[:2])
    (lead,) = compare("both").leads
    assert lead.verdict == "tied"
    assert lead.verdict in Page("both").text("summary")
    assert not {"▲", "△"} & set(Page("both").text("scores"))
    for command, out in (("export", "items.csv"), ("report", "page.html"), ("rate", "rating")):
        assert socialcue(command, "both", "--out", out).status == 0
    assert len(Path("items.csv").read_text().splitlines()) == 5
    with pytest.raises(InputError, match="at least two runs"):
        compare("both/a")


def test_the_terminal_fits_in_80_columns(monkeypatch):
    monkeypatch.setattr(stdout, "width", 80)
    items = made_up_items(who=6, when=6, why=2)
    runs = [made_up_run(name, items, f"vllm:a-long-model-name-{name}") for name in "ab"]
    with stdout.capture() as shown:
        stdout.print(tables.scoreboard(Standings(open_runs(runs))), profile(runs[0].results))
    assert re.search(r"on_time.*the baseline", shown.get(), re.DOTALL)
    assert "joint" in shown.get()
    assert "…" not in shown.get()
    gated = socialcue("gate", "a", "--profile", "tutor", "--against", "b").out
    assert max(map(len, gated.splitlines())) <= 80
    assert "how.joint" not in gated


def test_a_baseline_is_said_to_ignore_its_clip():
    assert run_items([when(1)], "baseline:always-no", input="audio").results.sent == (
        "sound, which it ignores",
    )


def test_the_page_names_metrics_and_tells_failures_from_items(runs):
    page = Page([run_items([when(1), when(2)], "baseline:always-no", input="none")])
    assert "4 failures on 2 items" in page.text("summary")
    assert "when.on_time" in page.text("scores")
    scores = Page([runs[0], runs[2]]).text("scores")
    assert (scores.count("▲"), scores.count("△")) == (2, 0)
