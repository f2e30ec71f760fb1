"""Price a request or a call by the list that comes with genai-prices. Nothing is looked up online."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from socialcue.core.responses import Usage
from socialcue.core.spec import Spec
from socialcue.routes.faults import MALFORMED

_MOST_TOKENS = 1e12
_PROVIDERS = {
    "openai": "openai",
    "openai-realtime": "openai",
    "gemini": "google",
    "gemini-live": "google",
    "openrouter": "openrouter",
}


def cost_usd(spec: Spec, usage: Usage) -> float | None:
    """Give the cost that the service reported, or else the list price, or None if neither is known."""
    if usage.cost_usd is not None:
        return usage.cost_usd
    provider, name = _PROVIDERS.get(spec.route), spec.name.removeprefix("models/")
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    if provider is None or not _is_listed(provider, name):
        return None
    import genai_prices

    cached, audio = (min(part or 0, usage.input_tokens) for part in (usage.cached_tokens, usage.audio_tokens))
    # Where their overlap is not reported, the least that is possible gives the highest price.
    both = max(min(usage.cached_audio_tokens or 0, cached, audio), cached + audio - usage.input_tokens)
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=cached,
        input_audio_tokens=audio,
        output_audio_tokens=min(usage.output_audio_tokens or 0, usage.output_tokens),
        cache_audio_read_tokens=both,
    )
    return float(genai_prices.calc_price(tokens, name, provider_id=provider).total_price)


@cache
def _is_listed(provider: str, name: str) -> bool:
    """Tell whether a model has a list price. The library would search again each time for one without."""
    import genai_prices

    try:
        genai_prices.calc_price(genai_prices.Usage(input_tokens=0), name, provider_id=provider)
    except LookupError:
        return False
    return True


def usage_of(counts: object, read: Callable[[Any], Usage]) -> Usage:
    """Read a service's token counts. Those that make no sense are unknown, so that the reply is kept."""
    with suppress(*MALFORMED):
        usage = read(counts)
        if all(0 <= value < _MOST_TOKENS for value in usage.to_data().values()):
            return usage
    return Usage()
