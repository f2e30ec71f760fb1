"""Split a list or plain prose into steps, with the tags that are written beside them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from socialcue.axes.why.tagger import GivenStep, read_tags
from socialcue.axes.why.words import plain_words, without_quoted_words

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
"""This much prose around a list only introduces it and sums it up."""


@dataclass
class _Block:
    text: str
    is_item: bool
    is_title: bool = False


def read_prose(text: str, options: Sequence[str] = ()) -> list[GivenStep]:
    """Each item of a list is a step. Where the text is mostly prose, so is each sentence."""
    answers = {plain_words(option) for option in options}
    found: list[tuple[GivenStep, bool]] = []
    heading_tags, in_a_list = None, False
    for block in _blocks(text):
        if in_a_list and not block.is_item:
            heading_tags = None
        in_a_list = block.is_item
        if block.is_title or block.text.endswith((":", "：")) or read_tags(block.text) is not None:
            heading_tags = read_tags(block.text)
            if block.is_title or len(list(sentences(block.text))) < 2:
                continue
        for step in _steps(block, answers):
            found.append((step._replace(tags=heading_tags) if step.tags is None else step, block.is_item))
    items = [step for step, is_item in found if is_item]
    prose = [step for step, is_item in found if not is_item]
    is_a_list = len(items) > 1 and (len(prose) <= _FRAME_SENTENCES or _length(prose) < _length(items))
    return [step for step, is_item in found if is_item or step.tags is not None or not is_a_list]


def labelled(text: str) -> GivenStep:
    """A step without the tags that are written before it or after, as in "[visual]" and "Vocal:"."""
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
    """The list items and the paragraphs, each with the lines that continue it."""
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
    """A list that was written on one line comes apart where its numbers count up."""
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
    is_wrapped = len(last.text) >= _WRAPPED_WIDTH and body[0].islower() and labelled(body).tags is None
    is_a_title = not last.text.endswith(tuple('.!?)]"”')) and around_the_answer(body) is None
    return is_wrapped or (last.is_item and (is_a_title or line[0].isspace()))


def _steps(block: _Block, answers: set[str]) -> list[GivenStep]:
    kept, may_be_the_answer = [], not block.is_item
    for sentence in sentences(block.text):
        parts = around_the_answer(sentence)
        may_be_the_answer |= parts is not None
        said = " ".join(
            part for part in parts or [sentence] if not (may_be_the_answer and plain_words(part) in answers)
        ).strip()
        if plain_words(said) and (block.is_item or not is_thinking_aloud(said)):
            kept.append(said)
    steps = [labelled(sentence) for sentence in kept]
    if block.is_item or (steps and [step for step in steps if step.tags is not None] == steps[:1]):
        return [labelled(" ".join(kept))] if kept else []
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


def sentences(text: str) -> Iterator[str]:
    """Quotations and brackets are never split, and a question stays with its answer."""
    start = 0
    for end in _END.finditer(without_quoted_words(text)):
        if not end["aside"] and end[0].strip() != "?":
            yield text[start : end.end()].strip()
            start = end.end()
    if rest := text[start:].strip():
        yield rest


def around_the_answer(sentence: str) -> tuple[str, str] | None:
    """What a sentence that states the answer says before that, and after. None if it states none."""
    stated = _ANSWER.search(without_quoted_words(sentence))
    if stated is None:
        return None
    before, after = sentence[: stated.start()], sentence[stated.end() :]
    return _LEAD_IN.sub("", before).strip(" ,;"), _LEAD_OUT.sub("", after).strip()


def is_thinking_aloud(sentence: str) -> bool:
    """Whether it only plans or exclaims, as "Let me look again." does."""
    return _THINKING_ALOUD.fullmatch(sentence) is not None
