"""The benchmark's records as raw items. What is missing from one is left for validation to report."""

import re
from contextlib import suppress
from typing import Any

from socialcue.suites.socialomni.times import seconds_of, span_of

_LETTER = re.compile(r"^\s*\(?[A-H]\s?[.．。:：)）、]\s*")
_TARGETS = (
    re.compile(r"what (?:\w+ould|will|does|did|might|can) (.+?) (?:say|reply|answer|respond|ask)\b", re.I),
    re.compile(r"(?:should|will|does|did) (.+?) (?:speak|talk|say|start|begin|reply|respond)\b", re.I),
)


def who_item(record: dict[str, Any]) -> dict[str, Any]:
    options, answer = record.get("options"), record.get("correct_answer")
    if isinstance(options, list):
        options = [_LETTER.sub("", option) if isinstance(option, str) else option for option in options]
    return {
        "question": record.get("question"),
        "options": options,
        "answer": answer.strip(" .") if isinstance(answer, str) else answer,
        "span_s": span_of(_text(record, "question")),
        "transcript": _text(record, "asr_content") or None,
        "tags": _tags(record),
    }


def when_item(record: dict[str, Any]) -> dict[str, Any]:
    when, how = _part(record, "question_1"), _part(record, "question_2")
    reference, dialogue = _text(how, "answer"), _text(record, "full_asr")
    named = (
        pattern.search(_text(part, "question")) for pattern, part in zip(_TARGETS, (how, when), strict=True)
    )
    letter = _text(when, "correct_answer").strip(".").upper()
    answer = (_text(when, f"option_{letter}") or letter).lower()
    at_s = when.get("timestamp")
    with suppress(ValueError):
        at_s = seconds_of(at_s)
    return {
        "at_s": at_s,
        "target": next((found[1] for found in named if found), None),
        "should_speak": {"a": "yes", "b": "no"}.get(answer, answer or None),
        "reference": reference or None,
        "context": _before(reference, dialogue),
        "full_context": dialogue or None,
        "tags": _tags(record),
    }


def _before(reference: str, dialogue: str) -> str | None:
    """What precedes the last occurrence of the reference, whatever its case and spacing."""
    kept = [(at, small) for at, char in enumerate(dialogue) if not char.isspace() for small in char.lower()]
    wanted = "".join(char.lower() for char in reference if not char.isspace())
    found = "".join(small for _, small in kept).rfind(wanted)
    return dialogue[: kept[found][0]].strip() if wanted and found > 0 else None


def _tags(record: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.strip() if isinstance(value, str) else value
        for name, value in _part(record, "metadata").items()
        if isinstance(value, str | int | float) and value != ""
    }


def _part(record: dict[str, Any], key: str) -> dict[str, Any]:
    return part if isinstance(part := record.get(key), dict) else {}


def _text(record: dict[str, Any], key: str) -> str:
    return text.strip() if isinstance(text := record.get(key), str) else ""
