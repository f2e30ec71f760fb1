"""A chat completion, whole or streamed, as a reply."""

from collections.abc import Iterable
from typing import Any

from socialcue.core.calls import Finish, Reply, Usage
from socialcue.models.faults import HttpError
from socialcue.models.remote import parsed
from socialcue.models.replies import reply_of

_FINISHES: dict[str, Finish] = {"length": "truncated", "content_filter": "blocked"}


def read_stream(events: Iterable[str]) -> Reply:
    chunks = [parsed(data) for data in events if data.strip() not in ("", "[DONE]")]
    if not any(choice.get("finish_reason") for chunk in chunks for choice in chunk.get("choices") or ()):
        raise HttpError(200, "the stream ended before the reply did")
    return read_chunks(chunks)


def read_chunks(chunks: list[dict[str, Any]]) -> Reply:
    """A whole completion reads as a stream of one chunk."""
    choices = [choice for chunk in chunks for choice in (chunk.get("choices") or ())[:1]]
    if not choices:
        raise HttpError(200, chunks[-1])
    reason = next((choice["finish_reason"] for choice in choices if choice.get("finish_reason")), "stop")
    if reason in ("error", "abort") or choices[-1].get("error"):
        raise HttpError(200, choices[-1].get("error") or f"the reply ended with the reason {reason!r}")
    messages = [choice.get("message") or choice.get("delta") or {} for choice in choices]
    text, refusal = _joined(messages, "content"), _joined(messages, "refusal")
    thinking = _joined(messages, "reasoning") or _joined(messages, "reasoning_content")
    finish = "refused" if refusal else _FINISHES.get(reason, "stop")
    usage: dict[str, Any] = next((chunk["usage"] for chunk in reversed(chunks) if chunk.get("usage")), {})
    return reply_of(text or refusal, finish, _usage(usage), thinking)


def _joined(messages: list[dict[str, Any]], name: str) -> str:
    values = [message.get(name) or "" for message in messages]
    # Some servers give content as a list of parts.
    return "".join(
        value if isinstance(value, str) else "".join(part.get("text", "") for part in value)
        for value in values
    )


def _usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        cached_tokens=details.get("cached_tokens"),
        audio_tokens=details.get("audio_tokens"),
        cost_usd=usage.get("cost"),
    )
