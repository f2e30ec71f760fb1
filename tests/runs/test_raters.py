import json
from pathlib import Path

import pytest

from socialcue.runs.opening import open_run
from socialcue.runs.raters import is_person, ratings_of
from socialcue.suites import load_suite
from tests.support.rating import import_person, person_run, save_work
from tests.support.runs import run_items, socialcue, values, when, who, write_items

ITEMS = [
    who(1),
    who(2),
    who(3),
    when(1, reference="Of course."),
    when(2, should_speak=False),
    who(4, axis="why", trace=[{"text": "She sighs.", "tags": ["vocal"]}]),
]


@pytest.fixture
def suite():
    return load_suite(write_items(ITEMS))


def imported(path, *more):
    return socialcue("import", path, "--suite", "suite", "--out", "people", *more)


def test_the_run_is_complete_over_what_was_answered(suite):
    path = save_work(suite, answers={"w1": "A", "w3": "B", "t2": "B"})
    assert imported(path).status == 0
    run = open_run("people")
    assert is_person(run)
    assert (run.results.name, run.results.complete, run.results.counts.planned) == ("Ann (person)", True, 3)
    assert (values(run)["who.accuracy"], values(run)["when.accuracy"]) == (50, 100)


def test_own_words_count_only_where_there_is_a_reference(suite):
    run = person_run(suite, answers={"t1": "A", "t2": "A"}, words={"t1": "Sure.", "t2": "Well, I..."})
    assert [outcome.utterance for outcome in run.outcomes()] == ["Sure.", None]
    assert run.results.complete


def test_typed_replies_are_kept_where_there_is_no_reference_too(suite):
    path = save_work(suite, answers={"t1": "A", "t2": "A"}, words={"t1": "Sure.", "t2": "No, wait."})
    assert "Replies typed: 2" in imported(path).out
    assert (
        socialcue("score", "people").status == socialcue("export", "people", "--out", "all.csv").status == 0
    )
    found = [(each.choice, each.replies[0].words) for each in open_run("people").outcomes()]
    assert found == [("yes", "Sure."), ("yes", "No, wait.")]
    assert "No, wait." in Path("all.csv").read_text("utf-8")


def test_people_are_not_scored_on_evidence_that_they_were_not_asked_for(suite):
    found = values(person_run(suite, answers={"w4": "A"}))
    assert (found["why.accuracy"], found["why.similarity_trace"]) == (100, None)


def test_someone_who_only_rated_has_a_run_that_keeps_the_ratings(suite):
    printed = imported(save_work(suite, ratings=[("t1", "Sure.", 75)]), "--name", "rater 1")
    assert printed.status == 0
    assert "Replies rated: 1" in printed.out
    assert socialcue("score", "people").status == 0
    run = open_run("people")
    assert (run.results.name, list(ratings_of(run).values())) == ("rater 1 (person)", [75])


@pytest.mark.parametrize("is_one_command", [True, False])
def test_all_the_files_of_one_person_are_kept_and_the_later_counts_where_they_differ(suite, is_one_command):
    first = {"answers": {"w1": "B", "w2": "A", "t1": "A"}, "words": {"t1": "Yes."}}
    save_work(suite, **first, ratings=[("t1", "Sure.", 75)]).rename("first.json")
    second = save_work(suite, answers={"w1": "A", "w2": "A", "w3": "B"}, ratings=[("t1", "No.", 25)])
    printed = (
        imported("first.json", second) if is_one_command else imported("first.json") and imported(second)
    )
    assert (printed.status, "w1" in printed.err, "w2" in printed.err) == (0, True, False)
    run = open_run("people")
    assert {each.id: each.choice for each in run.outcomes()} == {"w1": "A", "w2": "A", "w3": "B", "t1": "yes"}
    assert (list(run.outcomes())[-1].utterance, sorted(ratings_of(run).values())) == ("Yes.", [25, 75])


def test_answers_to_another_suite_are_not_replaced(suite):
    imported(save_work(suite, answers={"w1": "A"}))
    printed = imported(save_work(load_suite(write_items([who(2)])), answers={"w2": "A"}))
    assert (printed.status, [each.id for each in open_run("people").outcomes()]) == (2, ["w1"])


def test_a_models_run_is_never_replaced(suite):
    run_items(ITEMS[:1], lambda request: "A", "people")
    assert imported(save_work(suite, answers={"w1": "A"})).status == 2
    assert not is_person(open_run("people"))


def test_a_corrected_label_still_fits_but_another_question_does_not(suite):
    path = save_work(suite, answers={"w1": "B", "w2": "B"})
    write_items([who(1, "B"), who(2, "B")])
    assert imported(path).status == 0
    assert values(open_run("people"))["who.accuracy"] == 100
    write_items([who(1, question="Something else?")])
    printed = imported(path)
    assert printed.status == 2
    assert "'w1' asks something else" in printed.err
    assert "has no item 'w2'" in printed.err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"socialcue_ratings": 2}, "Upgrade socialcue"),
        ({"rater": " "}, "rater:"),
        ({"ratings": []}, "no answer and no rating"),
        ({"ratings": [{"id": "t1", "item": "", "reply": "", "score": 120}]}, "ratings.0.score"),
    ],
)
def test_a_damaged_file_gets_one_message(suite, change, message):
    path = save_work(suite, ratings=[("t1", "Sure.", 75)])
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    printed = imported(path)
    assert printed.status == 2
    assert str(path) in printed.err
    assert message in printed.err
    assert not Path("people").exists()


def test_a_file_that_was_cut_short_says_where(suite):
    Path("cut.json").write_text('{\n"socialcue_ratings": 1,\n"rater": "An')
    assert "cut.json, line 3" in imported("cut.json").err


def test_a_reviewed_suite_is_not_taken_for_answers(suite):
    assert "is a suite" in imported("suite/suite.json").err


def test_a_file_that_the_first_release_saved_imports_whole():
    release = Path(__file__).parents[1] / "compatibility" / "format-1"
    run = import_person(release / "rating" / "ratings-Ann.json", release / "suite")
    found = [(each.choice, each.replies[0].words) for each in run.outcomes()]
    assert found == [("B", None), ("yes", "Words at t1."), ("yes", "Words at t2."), ("B", None)]
    assert list(ratings_of(run).values()) == [25]
