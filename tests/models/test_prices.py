from unittest.mock import Mock

import pytest

from socialcue.core.responses import Usage
from socialcue.core.spec import Spec
from socialcue.routes.base import Needs
from socialcue.routes.prices import cost_usd
from socialcue.runs.jobs import CallJob
from socialcue.runs.prices import Pricing
from tests.support.services.asking import model_of

MILLION = 1_000_000


def cost(spec, **usage):
    return cost_usd(Spec.parse(spec), Usage(**usage))


def test_the_list_price_counts_cached_input_apart():
    assert cost("openai:gpt-4o", input_tokens=MILLION, output_tokens=MILLION) == pytest.approx(12.5)
    assert cost("openai:gpt-4o", input_tokens=MILLION, output_tokens=0, cached_tokens=MILLION) == 1.25


def test_sound_has_its_own_price_and_may_be_cached_too():
    usage = {"input_tokens": 1000, "output_tokens": 0}
    model = "gemini:models/gemini-3-flash-preview"
    heard = cost(model, **usage, audio_tokens=900)
    assert heard > cost(model, **usage) > cost(model, **usage, audio_tokens=900, cached_tokens=900) > 0


def test_speech_has_its_own_price_also_in_an_estimate():
    model, usage = "gemini-live:gemini-3.8-live", {"input_tokens": 0, "output_tokens": 200}
    job = Mock(CallJob, prompt="", system=None, needs=Needs)
    estimate = Pricing(model_of(model)).estimate(job)
    assert estimate.cost_usd == cost(model, **usage, output_audio_tokens=200) > 2 * cost(model, **usage)


def test_the_services_own_figure_comes_first():
    assert cost("openrouter:openai/gpt-4o", input_tokens=MILLION, output_tokens=1, cost_usd=0.25) == 0.25


@pytest.mark.parametrize(
    "spec", ["vllm:gpt-4o", "openai:no-such-model", "local", "dashscope:qwen3-omni-flash"]
)
def test_an_unknown_price_is_not_zero(spec):
    assert cost(spec, input_tokens=10, output_tokens=10) is None


def test_unknown_tokens_have_no_price():
    assert cost("openai:gpt-4o", input_tokens=10) is None
