import pytest

from socialcue.core.results import WARNING
from socialcue.routes.base import Needs
from tests.support.runs import run_items, who
from tests.support.services.asking import ask, model_of
from tests.support.services.gemini import GeminiService


@pytest.mark.parametrize(
    ("name", "params", "is_noted"),
    [
        ("gemini-3.8-flash", {"temperature": 0.3}, True),
        ("gemini-3.5-flash-lite", {"topP": 0.9}, True),
        ("gemini-flash-latest", {"temperature": 0}, True),
        ("gemini-3.8-flash", {"max_tokens": 9}, False),
        ("gemini-3.5-flash", {"temperature": 0.3}, False),
    ],
)
def test_an_ignored_parameter_is_noted_beside_the_score(name, params, is_noted):
    with GeminiService() as service:
        notes = run_items([who(0)], service.spec(name), params=params).results.notes.get(WARNING, [])
    assert any(f"ignores {next(iter(params))}" in note for note in notes) == is_noted


def test_a_judge_that_ignores_its_temperature_says_so(caplog):
    with GeminiService() as service:
        ask(service.spec("gemini-3.8-flash"), task="judge", params={"temperature": 0})
    assert "verdicts may vary" in caplog.text


@pytest.mark.parametrize(
    ("name", "params", "tokens"),
    [
        ("gemini:gemini-2.5-flash", {}, 258),
        ("gemini:gemini-3.8-flash", {}, 70),
        ("gemini:gemini-3-flash-preview", {"media_resolution": "high"}, 280),
    ],
)
def test_a_frame_is_estimated_at_its_generations_tokens(name, params, tokens):
    assert model_of(name).estimate(Needs(False, True, 9.5, 1, params)).input_tokens == 10 * tokens
