import random

import pytest
from sklearn import metrics

from tests.support.runs import number_of, run_items, values, when, who
from tests.support.services.chat import ChatService
from tests.support.services.server import Response
from tests.support.traces import why


def test_who_agrees_with_scikit_learn():
    chance = random.Random(0)
    gold, said = chance.choices("ABC", k=60), chance.choices("ABCD?", k=60)
    items = [who(number, answer) for number, answer in enumerate(gold)]
    found = values(run_items(items, lambda request: said[number_of(request)], input="none"))
    assert found["who.accuracy"] == pytest.approx(100 * metrics.accuracy_score(gold, said))
    assert found["who.macro_f1"] == pytest.approx(
        100 * metrics.f1_score(gold, said, labels=list("ABCD"), average="macro", zero_division=0)
    )
    assert found["who.unread"] == pytest.approx(100 * said.count("?") / 60)


def test_who_tells_the_wrong_speaker_from_the_wrong_words():
    seen = ["consistent", "consistent", "inconsistent", "inconsistent", "inconsistent"]
    items = [who(number, tags={"consistency": tag}) for number, tag in enumerate(seen)]
    items.append(who(5, options=["It rains", "It snows", "It clears", "It hails"]))
    run = run_items(items, lambda request: "AABBCA"[number_of(request)], input="none")
    found = values(run)
    assert (found["who.speaker_accuracy"], found["who.content_accuracy"]) == (80, 60)
    assert run.results["who.speaker_accuracy"].n == 5
    assert (
        found["who.accuracy_consistent"],
        found["who.accuracy_inconsistent"],
        found["who.consistency_gap"],
    ) == (100, 0, 100)


@pytest.mark.parametrize("make", [who, why])
def test_a_letter_after_d_can_be_the_baseline(make):
    items = [make(number) | {"options": list("uvwxyz"), "answer": each} for number, each in enumerate("EEEA")]
    baseline = run_items(items, lambda _: "E", input="none").results.baselines[f"{make.__name__}.accuracy"]
    assert (baseline.name, baseline.value) == ("always E", 75)


def test_a_who_clip_can_stop_at_its_span_and_times_are_on_its_own_clock():
    seen = []
    item = who(0, start_s=1, end_s=6, span_s=[2.5, 4])
    for clip in ("whole", "to-span"):
        run_items(
            [item],
            lambda request: seen.append((request.clip.duration_s, request.span_s)) or "A",
            who_clip=clip,
        )
    assert seen == [(5, (1.5, 3)), (3, (1.5, 3))]


def test_when_at_a_point_agrees_with_scikit_learn():
    chance = random.Random(1)
    gold, said = chance.choices("AB", [3, 2], k=60), chance.choices("AB?", [3, 3, 1], k=60)
    items = [when(number, answer == "A") for number, answer in enumerate(gold)]
    run = run_items(items, lambda request: said[number_of(request)], input="none", timing="point")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(gold, said, labels=list("AB"))
    expected = {
        "accuracy": metrics.accuracy_score(gold, said),
        "precision": precision[0],
        "recall": recall[0],
        "f1": f1[0],
        "macro_f1": f1.mean(),
    }
    assert {name: values(run)[f"when.{name}"] / 100 for name in expected} == pytest.approx(expected)
    assert run.results.baselines["when.accuracy"].value == pytest.approx(100 * gold.count("A") / 60)
    assert values(run)["when.early"] is None
    assert "sweep" in run.results.unknown["when.early"]


def entering_at(offsets_s):
    """An endpoint that knows only the length of the sound that it gets."""

    def answer(call):
        number = int(call.prompt.split("person ")[1].split(".")[0])
        return "A" if len(call.sound) / 16_000 >= 5 + offsets_s[number] - 0.001 else "B"

    return answer


def test_an_endpoint_that_enters_at_known_offsets_gets_exactly_those():
    offsets_s = [-3, -1, 0, 2, 3, 5, 6, 99]
    with ChatService("vllm", entering_at(offsets_s)) as service:
        run = run_items([when(number) for number in range(8)], service.spec())
    classes = [
        "interrupted",
        "perfect",
        "perfect",
        "perfect",
        "delayed",
        "delayed",
        "too_late",
        "no_response",
    ]
    assert [(each.offset_s, each.entry) for each in run.outcomes()] == list(
        zip([*offsets_s[:-1], None], classes, strict=True)
    )
    expected = {"early": 12.5, "on_time": 37.5, "late": 50, "entry_precision": 100 / 7, "entry_recall": 12.5}
    expected |= {"entry_f1": 200 / 15, "offset_median_s": 2, "false_alarm_per_look": 100 / 23}
    assert {name: values(run)[f"when.{name}"] for name in expected} == pytest.approx(expected)
    # Each sweep has looks from -4 s up to its first yes. Only the first two end before the point question.
    assert len(service.calls) == sum(min(offset_s, 8) + 5 for offset_s in offsets_s) + 2
    assert len({call.prompt for call in service.calls}) == 8


def test_an_entry_before_the_known_end_of_speech_is_an_interruption():
    items = [when(number, speech_end_s=end_s) for number, end_s in enumerate((4.8, 4.8, 2.5, 5.1))]
    with ChatService("vllm", entering_at([-1, 0, -2, 0])) as service:
        run = run_items(items, service.spec())
    assert [each.entry for each in run.outcomes()] == ["interrupted", "perfect", "perfect", "perfect"]


def test_the_grid_and_the_classes_can_be_set():
    with ChatService("vllm", entering_at([-0.6, 0.3])) as service:
        items = [when(number, sweep_from_s=4) for number in range(2)]
        run = run_items(items, service.spec(), stride_s=0.25, windows_s=(-0.25, 0.25, 1), tolerance_s=0.5)
    assert [(each.offset_s, each.entry, each.hit) for each in run.outcomes()] == [
        (-0.5, "interrupted", True),
        (0.5, "delayed", True),
    ]


def test_an_unread_look_is_a_no_and_a_failed_one_is_not_late():
    def answer(call):
        if len(call.sound) < 4.5 * 16_000:
            return "Hard to tell."
        return "A" if "person 0" in call.prompt else Response(500, "down")

    with ChatService("vllm", answer) as service:
        run = run_items([when(0), when(1)], service.spec(), timing="sweep")
    assert [(each.status, each.entry) for each in run.outcomes()] == [("unread", "perfect"), ("failed", None)]
    assert (values(run)["when.late"], values(run)["when.on_time"], run.results["when.late"].n) == (
        None,
        50,
        2,
    )
    assert run.results.unknown["when.late"] == "1 of 2 items failed, so it lies between 0.0 and 50.0"


def test_a_failed_call_is_a_false_alarm_and_the_slowest_call():
    run = run_items(
        [when(number, number < 3) for number in range(4)],
        lambda request: "AAA"[number_of(request)],
        input="none",
        timing="point",
    )
    assert [values(run)[f"when.{name}"] for name in ("precision", "f1")] == pytest.approx([75, 600 / 7])
    assert values(run)["call.latency_p50_s"] is not None
    assert (
        run.results.unknown["call.latency_p95_s"]
        == "1 of 4 items failed, so it falls on a call with no reply"
    )
    assert "--timing live" in run.results.unknown["when.false_entry"]
