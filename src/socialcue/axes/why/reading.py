"""From a reply to its answer and its steps, whether it is JSON, a list, prose or tagged sections."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

from pydantic_core import from_json

from socialcue.axes.reader import DECLINED, answer_text, json_objects, read_choice
from socialcue.axes.why.prose import labelled, read_prose
from socialcue.axes.why.tagger import GivenStep, read_tags
from socialcue.core.calls import Reply

_ANSWER_KEYS = ("answer", "finalanswer", "choice", "option", "letter")
_TRACE_KEYS = (
    "steps",
    "trace",
    "reasoningsteps",
    "reasoningtrace",
    "evidence",
    "reasoning",
    "explanation",
    "reason",
)
_TEXT_KEYS = ("text", "evidence", "description", "content", "observation", "reasoning", "step")
_TAG_KEYS = ("tags", "tag", "modalities", "modality", "type", "kind")

_JSON_START = re.compile(r"""(?:\[\s*)?\{\s*(?:["']|\w+\s*:)|^\[\s*\"""", re.MULTILINE)
_TEXT_FIELD = re.compile(r'("text":\s?")(.{0,1000}?)(?="\s*(?:,\s*"[^"]+"\s*:|\}))')
_SECTION = re.compile(r"<(?!answer>)(\w+)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_MARKUP = re.compile(r"<(/?)([a-z_]+)(?: [^<>\n]*=[^<>\n]*)?>", re.IGNORECASE)
_MARKUP_AS_TEXT = {"answer": "\n\nAnswer: ", "step": "\n- ", "li": "\n- "}


def read_trace(reply: Reply, options: Sequence[str], prompt: str = "") -> tuple[str | None, list[GivenStep]]:
    if not reply.arrived or reply.finish in DECLINED:
        return None, []
    answer, steps, around = _read_json(answer_text(reply, prompt))
    if steps is None and answer is None:
        choice = read_choice(reply, options, prompt)
    else:
        # A letter that a step mentions is not the answer.
        choice = read_choice(Reply(text=around if answer is None else str(answer)), options)
    if steps is None:
        steps = read_prose(_without_markup(_SECTION.sub("\n\n", around)), options)
        steps = steps or read_prose(_read_json(_with_its_thinking(reply, prompt))[2], options)
    # JSON can spell half a surrogate pair, which no file can hold.
    cleaned = (step._replace(text=step.text.encode(errors="replace").decode().strip()) for step in steps)
    return choice, [step for step in cleaned if re.search(r"\w", step.text)]


def _with_its_thinking(reply: Reply, prompt: str) -> str:
    """Thinking, and sections such as <context>, are the trace only where nothing outside them is."""
    text = reply.text.rpartition(prompt)[2] if prompt else reply.text
    return answer_text(Reply(text=_without_markup(f"{text}\n\n{reply.thinking or ''}")))


def _without_markup(text: str) -> str:
    return _MARKUP.sub(lambda tag: "\n\n" if tag[1] else _MARKUP_AS_TEXT.get(tag[2].lower(), "\n\n"), text)


def _read_json(text: str) -> tuple[object, list[GivenStep] | None, str]:
    """The answer and the steps of the JSON in a text, each None if it has none, and the text around it."""
    opening = _JSON_START.search(text)
    if opening is None:
        return None, None, text
    start, end = opening.start(), max(text.rfind("}"), text.rfind("]")) + 1
    around = f"{text[:start]}\n{text[end:] if end > start else ''}"
    answer = None
    for value in _readings(text[start:], max(end - start, 0)):
        record = _plain_keys(value) if isinstance(value, dict) else {"steps": value}
        answer = _first(record, _ANSWER_KEYS, (str, int)) if answer is None else answer
        trace = _first(record, _TRACE_KEYS, (list,))
        if trace is not None:
            tag_lists = chain(_first(record, _TAG_KEYS, (list,)) or (), repeat(None))
            if (steps := list(filter(None, map(_json_step, trace, tag_lists)))) or not trace:
                return answer, steps, around
        elif prose := _first(record, _TRACE_KEYS, (str,)):
            return answer, read_prose(prose), around
    return answer, None, text if answer is None else around


def _readings(text: str, length: int) -> Iterator[object]:
    """What a text that starts as JSON may hold, from the strictest reading to the most forgiving."""
    objects = json_objects(_TEXT_FIELD.sub(_with_escaped_quotes, text))
    # A model that corrects itself means its last object. One that wraps its reply means the inner one.
    for each in reversed(objects):
        if not _first(_plain_keys(each), _TAG_KEYS + _TEXT_KEYS[:1], (str, list)) or "steps" in each:
            yield each
            yield from (inner for inner in each.values() if isinstance(inner, dict))
    import yaml

    # YAML takes single quotes, bare keys and trailing commas.
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        yield yaml.safe_load(text[:length])
    with suppress(ValueError):
        yield from_json(text, allow_partial=True)  # cut off by the token limit
    yield objects or None


def _with_escaped_quotes(field: re.Match[str]) -> str:
    """Models that quote a speaker often leave the quotation marks bare."""
    return field[1] + re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', field[2])


def _json_step(value: object, tags: object) -> GivenStep | None:
    if isinstance(value, dict):
        fields = _plain_keys(value)
        value, tags = _first(fields, _TEXT_KEYS, (str,)), _first(fields, _TAG_KEYS, (list, str))
    elif isinstance(value, list) and len(value) == 2:
        value, tags = value
    if not isinstance(value, str):
        return None
    return labelled(value) if tags is None else GivenStep(value, read_tags(tags))


def _plain_keys(record: Mapping[str, object]) -> dict[str, object]:
    return {re.sub(r"[\W_]", "", str(key).lower()): value for key, value in record.items()}


def _first(record: Mapping[str, object], keys: Sequence[str], kinds: tuple[type, ...]) -> Any:
    return next((record[key] for key in keys if isinstance(record.get(key), kinds)), None)
