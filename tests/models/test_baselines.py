import asyncio
import json
from collections import Counter

import pytest

from socialcue.core.errors import InputError
from socialcue.core.settings import Execution, Settings
from socialcue.core.spec import Spec
from socialcue.models.base import Request
from socialcue.routes.base import Access, Needs
from socialcue.runs.subjects import judge_models, open_route
from tests.support.recordings import tones
from tests.support.speech import clip_of, sentence, sequence

NAMES = ("always-yes", "always-no", "silence", "random")


def baseline(name):
    return open_route(Spec.parse(f"baseline:{name}"), Access())


def ask(name, task, samples=None, prompt="?", **fields):
    model, clip = baseline(name), None if samples is None else clip_of(samples)
    return asyncio.run(model.send(model.pack(Request(task, prompt, clip, **fields)))).text


def test_the_constant_baselines():
    assert (ask("always-yes", "when"), ask("always-no", "when")) == ("A", "B")


@pytest.mark.parametrize("name", NAMES)
def test_every_task_gets_a_readable_reply_but_judging(name):
    assert ask(name, "who", options=("x", "y")) in ("A", "B")
    assert ask(name, "when") in ("A", "B")
    assert len(ask(name, "how").split()) > 2
    assert json.loads(ask(name, "why", options=("x", "y")))["answer"] in ("A", "B")
    with pytest.raises(InputError, match="cannot judge"):
        judge_models([f"baseline:{name}"], Settings(), Execution())


@pytest.mark.parametrize("noise", [0, 0.001, 0.02])
@pytest.mark.parametrize(("silence_s", "expected"), [(0, "B"), (0.46, "B"), (0.5, "A"), (8, "A")])
def test_silence_speaks_once_its_threshold_is_reached(noise, silence_s, expected):
    assert ask("silence", "when", tones(2 + silence_s, [(0, 2, 440)], noise=noise)) == expected


@pytest.mark.parametrize("gain", [1, 0.03])
def test_silence_takes_its_threshold_from_the_parameters_and_hears_quiet_speech(gain):
    samples = sequence(0.2, sentence("coffee"), 0.8)[0] * gain
    assert [ask("silence", "when", samples, params={"silence_s": s}) for s in (0.7, 1)] == ["A", "B"]


def test_a_click_does_not_restart_the_silence():
    assert ask("silence", "when", tones(3, [(0, 2, 440), (2.8, 2.81, 2000)])) == "A"


def test_random_is_even_repeatable_and_differs_between_clips_with_one_prompt():
    def letters():
        return [ask("random", "who", prompt=str(n), options=tuple("wxyz")) for n in range(200)]

    assert letters() == letters()
    assert all(30 < Counter(letters())[letter] < 70 for letter in "ABCD")
    assert {ask("random", "when", tones(0.1, [(0, 1, 100 + n)])) for n in range(12)} == {"A", "B"}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"silence": 1}, "did you mean 'silence_s'"),
        ({"silence_s": -1}, "silence_s"),
        ({"silence_s": "x"}, "number"),
    ],
)
def test_wrong_parameters_are_refused_before_the_run(params, message):
    with pytest.raises(InputError, match=message):
        baseline("silence").check(Needs(params=params))


def test_an_unknown_baseline_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'always-yes'"):
        baseline("always_yes")
