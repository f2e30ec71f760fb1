"""The two readings of a reply: ours, and that of SocialOmni's authors."""

import json
from pathlib import Path

import pytest

from socialcue import import_answers
from tests.support.recordings import SHARED, needs_shared
from tests.support.runs import values, when, who, write_items


def imported(items, rows):
    Path("answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return import_answers("answers.jsonl", write_items(items), "run")


def test_only_a_bare_label_counts_strictly():
    on_who = {"a": "A", " A\n": "A", "A.": None, "**A**": None, "It is A.": None, "E": None, "yes": None}
    on_when = {"a": "yes", "Yes": "yes", "B": "no", "no ": "no", "Yes.": None, "A. Yes": None, "C": None}
    rows = [{"id": f"w{n}", "who": text} for n, text in enumerate(on_who)]
    rows += [{"id": f"t{n}", "when": text} for n, text in enumerate(on_when)]
    run = imported([*map(who, range(7)), *map(when, range(7))], rows)
    assert [each.strict_choice for each in run.outcomes()] == [*on_who.values(), *on_when.values()]
    right = {"who.accuracy": 5, "who.accuracy_strict": 2, "when.accuracy": 4, "when.accuracy_strict": 2}
    assert {name: values(run)[name] * 7 / 100 for name in right} == pytest.approx(right)
    assert "more than a bare label: 3" in " ".join(run.results.notes["who"])


def test_a_trivial_answer_is_bare_so_both_readings_have_one_baseline():
    rows = [{"id": "w0", "who": "It is A."}, {"id": "t0", "when": "Yes, now."}]
    baselines = imported([who(0), when(0)], rows).results.baselines
    assert [baselines[f"{axis}.accuracy_strict"].value for axis in ("who", "when")] == [100, 100]


def test_a_turn_is_taken_strictly_only_by_a_bare_yes():
    answers = [("A", 100), ("The answer is A.", 50), ("B", 0), ("yes", 50)]
    rows = [
        {"id": f"t{n}", "when": text, "how": "Hi.", "judge:j": score}
        for n, (text, score) in enumerate(answers)
    ]
    found = values(imported([when(n, reference="Hello.") for n in range(4)], rows))
    assert [found[f"how.{name}"] for name in ("coverage", "joint")] == [75, pytest.approx(50)]
    assert [found[f"how.{name}_strict"] for name in ("q_ens", "coverage", "joint")] == [75, 50, 37.5]


@needs_shared("socialomni/leaderboard/replies.jsonl")
def test_the_leaderboards_replies_are_read_as_intended_and_strictly_as_the_authors_did():
    lines = (SHARED / "socialomni/leaderboard/replies.jsonl").read_text(encoding="utf-8").splitlines()
    real = list(map(json.loads, lines))
    items = [
        who(n, row["gold"], options=row.get("options", ["?"] * 4))
        if row["task"] == "who"
        else when(n, row["gold"] == "YES")
        for n, row in enumerate(real)
    ]
    run = imported(
        items, [{"id": item["id"], row["task"]: row["text"]} for item, row in zip(items, real, strict=True)]
    )
    assert len(real) == 253
    assert [(each.choice, each.strict_choice and each.strict_choice.upper()) for each in run.outcomes()] == [
        (row["intended"], row["prediction"]) for row in real
    ]
    for task in ("who", "when"):
        right = [row["prediction"] == row["gold"] for row in real if row["task"] == task]
        assert values(run)[f"{task}.accuracy_strict"] == pytest.approx(100 * sum(right) / len(right))
