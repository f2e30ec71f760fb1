"""A chat completion, whole or streamed, as a reply."""

from collections.abc import Iterable
from typing import Any

from socialcue.core.questions import Reply
from socialcue.core.responses import Finish, Usage
from socialcue.models.remote import parsed
from socialcue.models.replies import reply_of
from socialcue.routes.faults import HttpError
from socialcue.routes.prices import usage_of

_FINISHES: dict[str, Finish] = {"length": "truncated", "content_filter": "blocked"}
_THINKING_PARTS = ("thinking", "reasoning")


def read_stream(events: Iterable[str]) -> Reply:
    chunks = [parsed(data) for data in events if data.strip() not in ("", "[DONE]")]
    if not any(choice.get("finish_reason") for chunk in chunks for choice in chunk.get("choices") or ()):
        raise HttpError(200, "the stream ended before the reply did")
    return read_chunks(chunks)


def read_chunks(chunks: list[dict[str, Any]]) -> Reply:
    """Read a stream's chunks as a reply. A whole completion is a stream of one chunk."""
    choices = [choice for chunk in chunks for choice in (chunk.get("choices") or ())[:1]]
    if not choices:
        raise HttpError(200, chunks[-1])
    reason = next((choice["finish_reason"] for choice in choices if choice.get("finish_reason")), "stop")
    if reason in ("error", "abort") or choices[-1].get("error"):
        raise HttpError(200, choices[-1].get("error") or f"the reply ended with the reason {reason!r}")
    messages = [choice.get("message") or choice.get("delta") or {} for choice in choices]
    parts = [part for message in messages for part in _parts(message.get("content"))]
    thoughts = [part for part in parts if part.get("type") in _THINKING_PARTS]
    text = (
        _joined([part for part in parts if part.get("type") not in _THINKING_PARTS], "text")
        or _joined([message.get("audio") or {} for message in messages], "transcript")
        or _joined(choices, "text")
    )
    details = [part for message in messages for part in _parts(message.get("reasoning_details"))]
    thinking = (
        _joined(messages, "reasoning", "reasoning_content", "thinking")
        or _joined(thoughts, "thinking", "text")
        or _joined(details, "text", "summary")
    )
    calls = [call.get("function") or {} for message in messages for call in message.get("tool_calls") or ()]
    arguments = _joined(calls or [message.get("function_call") or {} for message in messages], "arguments")
    refusal = _joined([*messages, *parts], "refusal")
    finish = "refused" if refusal else _FINISHES.get(reason, "stop")
    usage = usage_of(_last(chunks, "usage"), _usage)
    reply = reply_of(text or refusal, finish, usage, thinking, tool_arguments=arguments)
    return reply.replace(served_by=_last(chunks, "model"))


def _parts(content: Any) -> list[dict[str, Any]]:
    """Give a message's content as a list of parts, whichever form the server chose."""
    if isinstance(content, str):
        return [{"text": content}]
    return [content] if isinstance(content, dict) else content or []


def _joined(holders: list[dict[str, Any]], *names: str) -> str:
    """Join the text under the first of these names that has any."""
    for name in names:
        if text := "".join(part.get("text") or "" for each in holders for part in _parts(each.get(name))):
            return text
    return ""


def _last(chunks: list[dict[str, Any]], name: str) -> Any:
    return next((chunk[name] for chunk in reversed(chunks) if chunk.get(name)), None)


def _usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        cached_tokens=details.get("cached_tokens"),
        audio_tokens=details.get("audio_tokens"),
        output_audio_tokens=(usage.get("completion_tokens_details") or {}).get("audio_tokens"),
        cost_usd=usage.get("cost"),
    )
