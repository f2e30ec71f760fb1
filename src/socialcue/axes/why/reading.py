"""Read a reply's answer and its steps, whether it is JSON, a list, prose or tagged sections."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise, repeat
from typing import Any

from pydantic_core import from_json

from socialcue.axes.reader import DECLINED, answer_text, json_objects, read_choice
from socialcue.axes.why.records import GivenStep
from socialcue.axes.why.tagger import read_tags
from socialcue.axes.why.words import plain_words, without_quoted_words
from socialcue.core.questions import Reply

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
    """Return the letter that a reply chose, or None, and its steps of evidence."""
    if not reply.arrived or reply.finish in DECLINED:
        return None, []
    answer, steps, around = _read_json(answer_text(reply, prompt))
    if steps is None and answer is None:
        choice = read_choice(reply, options, prompt)
    else:
        # A letter that a step mentions is not the answer.
        choice = read_choice(Reply(text=around if answer is None else str(answer)), options)
    if steps is None:
        steps = _read_prose(_without_markup(_SECTION.sub("\n\n", around)), options)
        steps = steps or _read_prose(_read_json(_with_its_thinking(reply, prompt))[2], options)
    # JSON can spell half a surrogate pair, which no file can hold.
    cleaned = (step._replace(text=step.text.encode(errors="replace").decode().strip()) for step in steps)
    return choice, [step for step in cleaned if re.search(r"\w", step.text)]


def _with_its_thinking(reply: Reply, prompt: str) -> str:
    """Return the reply with its thinking and its sections, such as <context>, for want of other steps."""
    text = reply.text.rpartition(prompt)[2] if prompt else reply.text
    return answer_text(Reply(text=_without_markup(f"{text}\n\n{reply.thinking or ''}")))


def _without_markup(text: str) -> str:
    return _MARKUP.sub(lambda tag: "\n\n" if tag[1] else _MARKUP_AS_TEXT.get(tag[2].lower(), "\n\n"), text)


def _read_json(text: str) -> tuple[object, list[GivenStep] | None, str]:
    """Return the answer and the steps of the JSON in a text, each None if absent, and the text around it."""
    opening = _JSON_START.search(text)
    if opening is None:
        return None, None, text
    start, end = opening.start(), max(text.rfind("}"), text.rfind("]")) + 1
    around = f"{text[:start]}\n{text[end:] if end > start else ''}"
    answer = None
    for value in _json_readings(text[start:], max(end - start, 0)):
        record = _plain_keys(value) if isinstance(value, dict) else {"steps": value}
        answer = _first(record, _ANSWER_KEYS, (str, int)) if answer is None else answer
        trace = _first(record, _TRACE_KEYS, (list,))
        if trace is not None:
            tag_lists = chain(_first(record, _TAG_KEYS, (list,)) or (), repeat(None))
            if (steps := list(filter(None, map(_json_step, trace, tag_lists)))) or not trace:
                return answer, steps, around
        elif prose := _first(record, _TRACE_KEYS, (str,)):
            return answer, _read_prose(prose), around
    return answer, None, text if answer is None else around


def _json_readings(text: str, length: int) -> Iterator[object]:
    """Yield what a text that starts as JSON may hold, from the strictest reading to the most forgiving."""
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
    """Escape the quotation marks in a text field. Models that quote a speaker often leave them bare."""
    return field[1] + re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', field[2])


def _json_step(value: object, tags: object) -> GivenStep | None:
    if isinstance(value, dict):
        fields = _plain_keys(value)
        value, tags = _first(fields, _TEXT_KEYS, (str,)), _first(fields, _TAG_KEYS, (list, str))
    elif isinstance(value, list) and len(value) == 2:
        value, tags = value
    if not isinstance(value, str):
        return None
    return _labelled_step(value) if tags is None else GivenStep(value, read_tags(tags))


def _plain_keys(record: Mapping[str, object]) -> dict[str, object]:
    return {re.sub(r"[\W_]", "", str(key).lower()): value for key, value in record.items()}


def _first(record: Mapping[str, object], keys: Sequence[str], kinds: tuple[type, ...]) -> Any:
    return next((record[key] for key in keys if isinstance(record.get(key), kinds)), None)


_DECORATION = re.compile(r"\*\*|```\w*|`|(?<![\w*])\*(?=\w)|(?<=\S)\*(?!\w)|^[ \t]*>", re.MULTILINE)
_BOXED = re.compile(r"\$*\\boxed\{(?:\\\w+\{)?([^{}]*)\}+\$*")
_MARKER = re.compile(r"(?:step ?\d+\b ?[.):–—-]?|\(?\d{1,3}(?:\)|[.:、](?!\d)))\s*|[-*+•–]\s+", re.IGNORECASE)
_INLINE_NUMBER = re.compile(r"(?:^|(?<=[.!?:;,\"”)\]] ))(?=(?:[Ss]tep |\()?(\d{1,2})[.):] )")
_SECTION_NAME = re.compile(
    r"^(?:reason(?:ing)?|explanation|evidence|steps|trace|text)[:：]\s*", re.IGNORECASE
)

_IN_BRACKETS = r"\[([^\[\]\d]{1,60})\]|\(([^()]{1,60})\)"
_LEADING_LABEL = re.compile(rf"(?:{_IN_BRACKETS})[\s:–—-]*|([\w ,/+&]{{1,60}}?)(?:[:：]| [-–—] )")
_TRAILING_LABEL = re.compile(
    rf"(?:{_IN_BRACKETS}|(?: [-–—|] |\b(?=tags?:|modalit\w+:))([\w ,/+&:\[\]]{{1,60}}))(?=\.?$)",
    re.IGNORECASE,
)

_LONGEST_LABEL = 80
_WRAPPED_WIDTH = 60
"""A line this long that stops in the middle of a sentence goes on in the next."""
_FRAME_SENTENCES = 3
"""So few sentences of prose around a list only introduce it and sum it up."""


@dataclass
class _Block:
    text: str
    is_item: bool
    is_title: bool = False


def _read_prose(text: str, options: Sequence[str] = ()) -> list[GivenStep]:
    """Make a step of each item of a list. Where the text is mostly prose, each sentence is a step too."""
    answers = {plain_words(option) for option in options}
    found: list[tuple[GivenStep, bool]] = []
    heading_tags, in_a_list = None, False
    for block in _blocks(text):
        if in_a_list and not block.is_item:
            heading_tags = None
        in_a_list = block.is_item
        if block.is_title or block.text.endswith((":", "：")) or read_tags(block.text) is not None:
            heading_tags = read_tags(block.text)
            if block.is_title or len(list(_sentences(block.text))) < 2:
                continue
        for step in _block_steps(block, answers):
            found.append((step._replace(tags=heading_tags) if step.tags is None else step, block.is_item))
    items = [step for step, is_item in found if is_item]
    prose = [step for step, is_item in found if not is_item]
    is_a_list = len(items) > 1 and (len(prose) <= _FRAME_SENTENCES or _length(prose) < _length(items))
    return [step for step, is_item in found if is_item or step.tags is not None or not is_a_list]


def _labelled_step(text: str) -> GivenStep:
    """Make a step of a text, and tags of the labels before or after it, such as "[visual]" or "Vocal:"."""
    text, written = text.strip(), []
    for find in (_LEADING_LABEL.match, lambda text: _TRAILING_LABEL.search(text, len(text) - _LONGEST_LABEL)):
        # Square brackets hold a tag even if it is an unknown one. Other labels may be part of the step.
        while (label := find(text)) and (label[1] or read_tags(label[0]) is not None):
            written.append(label[0])
            text = (text[: label.start()].rstrip() + text[label.end() :]).strip()
    return GivenStep(text, read_tags(" ".join(written)))


def _length(steps: Sequence[GivenStep]) -> int:
    return sum(len(step.text) for step in steps)


def _blocks(text: str) -> list[_Block]:
    """Split a text into list items and paragraphs, each with the lines that continue it."""
    blocks: list[_Block] = []
    last = None
    for line in _lines(_DECORATION.sub("", _BOXED.sub(r"\1", text))):
        body = line.strip().lstrip("# ")
        marker = _MARKER.match(body)
        body = _SECTION_NAME.sub("", body[marker.end() :] if marker else body)
        if not (marker or body):
            last = None
        elif last and _continues(last, line, body, bool(marker)):
            last.text = f"{last.text} {body}".strip()
        else:
            blocks.append(last := _Block(body, bool(marker), line.lstrip().startswith("#") and not marker))
    return blocks


def _lines(text: str) -> Iterator[str]:
    """Yield a text's lines. A list that was written on one line is split where its numbers count up."""
    for line in text.splitlines():
        cuts = [0]
        for number in _INLINE_NUMBER.finditer(line):
            if int(number[1]) == len(cuts):
                cuts.append(number.start())
        cuts = cuts if len(cuts) > 2 else [0]
        yield from (line[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True))


def _continues(last: _Block, line: str, body: str, has_marker: bool) -> bool:
    if read_tags(body) is not None:
        return bool(re.match(r"tags?:|modalit\w+:|[\[(]", body, re.IGNORECASE)) and not last.is_title
    if has_marker or last.is_title:
        return False
    is_wrapped = len(last.text) >= _WRAPPED_WIDTH and body[0].islower() and _labelled_step(body).tags is None
    is_a_title = not last.text.endswith(tuple('.!?)]"”')) and _around_the_answer(body) is None
    return is_wrapped or (last.is_item and (is_a_title or line[0].isspace()))


def _block_steps(block: _Block, answers: set[str]) -> list[GivenStep]:
    kept, may_be_the_answer = [], not block.is_item
    for sentence in _sentences(block.text):
        parts = _around_the_answer(sentence)
        may_be_the_answer |= parts is not None
        said = " ".join(
            part for part in parts or [sentence] if not (may_be_the_answer and plain_words(part) in answers)
        ).strip()
        if plain_words(said) and (block.is_item or not _THINKING_ALOUD.fullmatch(said)):
            kept.append(said)
    steps = [_labelled_step(sentence) for sentence in kept]
    if block.is_item or (steps and [step for step in steps if step.tags is not None] == steps[:1]):
        return [_labelled_step(" ".join(kept))] if kept else []
    if steps and not steps[-1].text:
        # Tags that follow a full stop were taken for the next sentence's.
        return [step._replace(tags=after.tags) for step, after in pairwise(steps)]
    return steps


_END = re.compile(
    r"""(?P<aside>\([^()]*[^().!?]\))
      | (?<!\b(?:mr|ms|dr|st|vs))(?<!\b(?:mrs|e\.g|i\.e|a\.m|p\.m))(?<!\bprof)(?<!\.\.)
        [.!?][)]?\s+
      | (?:\.\.\.|…|[.!?]["”’'][)]?)\s+(?=(?-i:[A-Z"“]))
      | [。！？]""",
    re.IGNORECASE | re.VERBOSE,
)

_LETTER = r"(?:(?i:option|choice)\ )?[\[(\"']?[A-H][\])\"']?(?![\w'’-])"
_IS_RIGHT = r"\ is\ (?:the\ )?(?:correct|right|best)\b(?:\ (?:answer|option|choice|fit))?"
_ANSWER = re.compile(
    rf"""(?i:\b(?:answer(?:\ to\ \w+\ question)?|(?:correct|best|right)\ (?:option|choice))
           (?:\ is|\ would\ be|\ must\ be)?
           |^(?:choice|option)(?=:) | 答案是? | \bI(?:'d|\ would|\ will)?\ (?:choose|pick|select|go\ with))
         [\s:：=-]{{0,5}}{_LETTER}(?!\ (?!because|since|as\b)[a-z])
       | (?<!\w){_LETTER}{_IS_RIGHT} | (?i:\bit(?:['’]s|\ is|\ must\ be))\ {_LETTER}(?=\.?$)
       | ^{_LETTER}(?=[.:]|,?\ because|\ [-–—]|$) | ^\(?[A-Ha-h]\) | ^[a-h]\.?$
       | (?i:\banswer\s?[:：](?:\ ?[a-h]\.?$)? | \banswer\ is\ [a-h]\.?$)""",
    re.VERBOSE,
)
_LEAD_IN = re.compile(
    r"(?:\b(?:so|thus|therefore|hence|and|the|my|final|correct|best|right|most|likely|i think|i believe"
    r"|overall|in conclusion|based on (?:this|that|the(?:se)? \w+))\b[ ,;]{0,3}){1,8}$",
    re.IGNORECASE,
)
_LEAD_OUT = re.compile(r"^[\s.,:;–—-]*(?:(?:because|since|as)\b)?", re.IGNORECASE)
_THINKING_ALOUD = re.compile(
    r"""(?:(?:okay|ok|alright|all\ right|so|now|first|next|then|well|hmm|sure|certainly|and)\b[,.!… ]*){0,4}
        (?: (?: let\ me | let['’]s | i['’]ll | i\ (?:will|need\ to|want\ to|have\ to)
              | i(?:['’]m|\ am)\ (?:trying|going)\ to | my\ (?:\w+\ )?(?:goal|task)
              | here(?:\ is|\ are|['’]s)\ (?:my|the|how|why) )\b
            (?:[^"“:–—]*|[^"“]*:)   # with nothing quoted, and no finding after a colon or a dash
          | (?:yes|no|(?:absolutely|definitely|probably)\ not|i\ don['’]t\ think\ so)?\W* )""",
    re.IGNORECASE | re.VERBOSE,
)
"""A sentence that only plans or exclaims, as "Let me look again" does."""


def _sentences(text: str) -> Iterator[str]:
    """Yield a text's sentences. Quotations and brackets stay whole, and a question keeps its answer."""
    start = 0
    for end in _END.finditer(without_quoted_words(text)):
        if not end["aside"] and end[0].strip() != "?":
            yield text[start : end.end()].strip()
            start = end.end()
    if rest := text[start:].strip():
        yield rest


def _around_the_answer(sentence: str) -> tuple[str, str] | None:
    """Return the words before and after a sentence's statement of the answer, or None if it has none."""
    stated = _ANSWER.search(without_quoted_words(sentence))
    if stated is None:
        return None
    before, after = sentence[: stated.start()], sentence[stated.end() :]
    return _LEAD_IN.sub("", before).strip(" ,;"), _LEAD_OUT.sub("", after).strip()
