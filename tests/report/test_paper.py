"""What goes into a paper: the table, the method and the citations."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from socialcue import api, compare, export, import_answers
from socialcue.files.tables import write_table
from tests.support.runs import number_of, run_items, socialcue, when, who, write_items
from tests.support.services.chat import ChatService
from tests.support.socialomni import level_2, write_benchmark
from tests.support.tex import compiled
from tests.support.traces import TRACE, why

ROOT = Path(__file__).parents[2]
AWKWARD = [
    r"[x] a&b 50% $1 #2 {y} ~^\input{nothing}",
    '*star <i>|"q"--`t` Żółć Müller 通义 🙂',
    "vllm:Qwen/Qwen3-Omni-30B-A3B-Thinking_with_a_long_suffix/checkpoint_12000",
]


@pytest.fixture
def suite():
    return write_benchmark(when=[level_2(number, "AB"[number % 2]) for number in range(200)])


def imported(suite, name, right, score, out=None, judge="j"):
    """It is right on the first items, and says no to the rest."""
    says_yes = [number < right and number % 2 == 0 for number in range(200)]
    rows = [
        {"id": f"video_{number:04}", "when": "BA"[yes], f"judge:{judge}": score - number % 4 if yes else None}
        for number, yes in enumerate(says_yes)
    ]
    write_table(Path("answers.csv"), rows)
    return import_answers("answers.csv", suite, out or name, name=name)


def written(runs, out, *arguments, **options):
    return export(runs, out, *arguments, **options).read_text()


def test_bold_is_for_a_leader_by_the_paired_test_in_both_formats_and_never_for_q_ens(suite):
    best, close = imported(suite, "best", 200, 50), imported(suite, "close", 198, 51)
    choosy = imported(suite, "choosy", 20, 100)
    for runs, bold in (([best, choosy], ["100.0", "100.0", "100.0", "49.0"]), ([best, close, choosy], [])):
        tabular = written(runs, "t.tex")
        assert re.findall(r"\\textbf\{(.*?)\}", tabular) == bold
        assert re.findall(r"\| \*\*(.*?)\*\*", written(runs, "t.md")) == bold
        assert all(bool(lead.tied) != bool(bold) for lead in compare(runs).leads)
    assert r"choosy & 55.0 & 43.6 & -- & 99.0 & 10.0 & 9.9 \\" in tabular


def test_both_formats_set_the_baseline_under_the_runs_and_name_a_metric_as_its_column_does(suite):
    runs = [imported(suite, "a", 200, 50), imported(suite, "b", 20, 100)]
    tabular = written(runs, "t.tex")
    assert "\nBaseline & 50.0 & " in tabular
    assert "\n| Baseline | 50.0 | " in written(runs, "t.md")
    assert r"$Q_\mathrm{ens}$ has no leader" in tabular


def test_intervals_and_published_rows_come_only_on_request(suite):
    run = imported(suite, "mine", 100, 50)
    assert not re.search(r"scriptsize|GPT-4o|documentclass", written(run, "t.tex"))
    tabular = written(run, "t.tex", intervals=True, published=True)
    found = run.results["when.accuracy"]
    assert f"[{found.low:.1f}, {found.high:.1f}]" in tabular
    assert re.search(
        r"On the leaderboard. Sent: the clip.*\nGemini 3.8 Flash & -- & 82.5 & -- & 82.8 & --", tabular
    )
    assert "(v3)" not in tabular
    assert re.search(
        r"v3. Sent: pictures only.*\nGemini 2.5 Pro \(v3\) & 52.5 & 52.2 & -- & 48.4 & --",
        written(run, "t.tex", published="v3"),
    )
    assert "| GPT-4o (v1) | 46.9§ |" in written(run, "t.md", published="v1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out t.tex --published", "a whole level of SocialOmni"),
        ("--out t.csv --intervals", "go with --format latex or markdown"),
        ("--out t.md --standalone", "goes with --format latex"),
    ],
)
def test_an_option_that_cannot_be_met_is_refused(options, message):
    run_items([who(0)], "baseline:random", input="none")
    printed = socialcue("export", "run", *options.split())
    assert (printed.status, message in " ".join(printed.err.split()), list(Path().glob("t.*"))) == (
        2,
        True,
        [],
    )


def test_the_method_says_what_each_run_did_and_names_no_address():
    items = [who(0), who(1), when(2, reference="Hello."), why(3, trace=TRACE)]

    def answer(request):
        return "Hmm." if request.task == "who" and number_of(request) else "A"

    plain = run_items(items, answer, "plain", input="audio", timing="point", limit=3, seed=7)
    with ChatService("vllm", lambda call: '{"reason": "It fits.", "score": 75}') as judge:
        settings = {"judges": [judge.spec("big")], "judge_scale": "25-100", "params": {"top_p": 0.5}}
        other = run_items(items, answer, "other", input="none", stride_s=0.5, system="Be kind.", **settings)
    broken = run_items(items[:2], lambda request: "A"[number_of(request)], "partial", input="none")
    expected = {
        "on 3 items of": [plain],
        "sample, with seed 7, of the suite's 4": [plain],
        "The input was sound": [plain],
        "The input was no clip": [other, broken],
        "top_p 0.5, and had a system prompt": [other],
        "growing by 0.5 s": [other],
        "by vllm:big (temperature 0) on four levels": [other],
        "Replies were not judged": [plain],
        "No request failed": [plain, other],
        "Items with a failed request or call: 1": [broken],
        "@inproceedings{mathur2025socialgenome": [plain, other],
        "127.0.0.1": [],
    }
    texts = [(run, written(run, "m.txt", "method")) for run in (plain, other, broken)]
    assert {words: [run for run, text in texts if words in text] for words in expected} == expected
    assert "unreadable reply, which stay in the denominator: 1" in texts[1][1]
    assert written([plain, other], "m.txt", "method").count("We evaluated") == 2


def test_the_method_claims_no_settings_for_imported_answers(suite):
    text = written([imported(suite, "a", 9, 50), imported(suite, "b", 99, 50)], "m.txt", "method")
    assert text.startswith("We evaluated a and b on 200 items of SocialOmni (Xie et al., 2026)")
    assert ("produced elsewhere" in text, "paired tests" in text) == (True, True)
    assert not re.search("fps|temperature|No request failed|prompts were", text)


def test_a_suites_caveat_on_a_score_goes_with_that_score():
    notes = {"who.accuracy": "These are the easy ones.", "why.accuracy": "Those are skewed."}
    Path("answers.csv").write_text("id,who\nw0,A\n")
    run = import_answers("answers.csv", write_items([who(0)], notes=notes), "run")
    for text in (written(run, "t.tex"), written(run, "m.txt", "method")):
        assert [note in text for note in notes.values()] == [True, False]


def test_the_citation_file_is_of_this_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == project["version"]


@pytest.mark.slow
def test_tex_compiles_the_table_the_method_and_the_citations_whatever_the_names(suite):
    runs = [imported(suite, name, 200 - 60 * n, 50, f"run{n}") for n, name in enumerate(AWKWARD)]
    mixed = [who(0), when(1, reference="Hello."), why(2, trace=TRACE)]
    own = api.run(write_items(mixed, name="R&D_calls #1"), "baseline:random", "own")
    export(runs, "table.tex", intervals=True, published=True)
    export(own, "own.tex", intervals=True)
    export([*runs, own], "method.tex", "method")
    export([*runs, own], "refs.bib")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\addtolength{\textwidth}{3cm}\sloppy\begin{document}"
        r"\input{method}\input{table}\input{own}\bibliographystyle{plain}\bibliography{refs}\end{document}"
    )
    compiled("paper.tex")
    assert b"Warning" not in subprocess.check_output(["bibtex", "paper"])
    text = " ".join(compiled("paper.tex").split())
    for words in ("[x] a&b 50% $1 #2 {y}", "\\input{nothing}", "<i>|", "[U+901A]", "R&D", "Tianyu Xie"):
        assert words in text


def test_no_figure_is_bold_beside_a_better_published_one(suite):
    runs = [imported(suite, "fair", 100, 50), imported(suite, "poor", 10, 50)]
    row = re.search(r"\| fair \| (.*)", written(runs, "t.md", published=True))[1]
    # Only the strict column has published figures above 75.
    assert row.startswith("**75.0** | 75.0 |")


def test_a_column_holds_the_scores_of_one_panel(suite):
    runs = [imported(suite, "mine", 200, 50), imported(suite, "theirs", 200, 91, judge="kind")]
    tabular = written(runs, "t.tex")
    assert ("49.0" in tabular, "90.0" in tabular) == (True, False)
    assert "The reply scores of theirs are left out" in tabular
    assert {each.p for each in compare(runs).differences if each.metric == "how.q_ens"} == {None}


def test_letters_that_pdflatex_lacks_are_warned_of(suite, caplog):
    written(imported(suite, "通义", 200, 50, out="run"), "t.tex")
    assert "pdflatex cannot set" in caplog.text
