"""Tell who speaks: find the names in captions, and which labels mean one person, or nobody."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from socialcue.files.values import folded
from socialcue.transcripts.text import SOUNDS, UNSPACED, ends_sentence, spoken_text, unescape
from socialcue.transcripts.turns import Turn

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_STYLE = re.compile(r"</?(?:[biuc]|font|lang)\b[^<>]*>|\{\\[^{}]*\}|<[\d:.]+>")
_ITALIC_SOUND = re.compile(rf"<i>(?:{SOUNDS})(?:e?s|ing|ter|se)</i>", re.IGNORECASE)
_CHANGE = re.compile(r"(?:>>+|[-–—](?![\d-]))\s*")
_BEFORE_COLON = re.compile(
    r"(?:\[([^\[\]]{1,60})\]|([^:：\[\]?!\"“。]{1,60}|\w{0,20} ?\(?\?{1,3}\)?))(?:：|:(?!//|(?<=\d:)\d))\s*"
)
_IN_BRACKETS = re.compile(r"[\[(]([^\[\]()]{1,60})[\])]\s*")
_NUMBERED = re.compile(r"^\[(speaker[ _]?(?:\d+|\?))\](?!\s*[:：])", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?:\S+ )?(?:caller|guest|participant|speaker|user)[ _]?\d*", re.IGNORECASE)
_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "dos", "du", "la", "le", "van", "von", "y"}
# What often stands before a colon in ordinary English speech.
_OPENERS = re.compile(
    r"again|agenda|also|answer|attention|correction|example|finally|important|listen|look|next|note|problem"
    r"|question|remember|reminder|summary|update|warning|first|second|third|one|two|three"
    r"|(?:no|ok|okay|so|well|yes)(?:[.,].*)?|(?:item|number|option|part|point|rule|step|tip) \w+"
    r"|(?:and|but|for|here|i|it|like|that|there|this|we|you)(?: .*)?|.* (?:are|is|said|says|this|was)",
    re.IGNORECASE,
)

UNKNOWN = "unknown"

_PUNCTUATION = " .,:;!、。"
# "Unknown speaker 2" has a number, and so is one particular person. "Nan" and "Uu" may be names.
_UNKNOWN = re.compile(
    r"(?:(?:speaker|spk)[ _:-]?)?"
    r"[<(\[]?(?:unknown|unk|unidentified|unassigned|undefined|none|null|n/a|-1|(?-i:UU|nan|NaN))[>)\]]?"
    r"(?:[ _-]?(?:speaker|voice|user|participant))?|<NA>|-+|.*[?？]\)?",
    re.IGNORECASE,
)


class Attribution(NamedTuple):
    """What one person says in a cue."""

    speaker: str | None
    text: str
    is_change: bool = False
    """Whether a dash or >> says that someone else speaks now, without saying who."""


def attribute(cues: Sequence[Sequence[str]]) -> list[list[Attribution]]:
    """Split the lines of each cue by speaker. Each file keeps one convention, so all its cues decide."""
    plain = [
        [text for line in lines if (text := _STYLE.sub("", _ITALIC_SOUND.sub("", line)).strip())]
        for lines in cues
    ]
    if any(_VOICE.search(line) for lines in plain for line in lines):
        return _with_last_speaker([list(_voices("\n".join(lines))) for lines in plain])
    plain = [[unescape(line) for line in lines] for lines in plain]
    if named := _named_in_first_line(plain):
        return named
    if any(_NUMBERED.match(line) for lines in plain for line in lines):
        # Deepgram writes [speaker 0] only where the speaker changes, as a voice tag would stand.
        return attribute([[_NUMBERED.sub(r"<v \1>", line) for line in lines] for lines in plain])
    names = _names(plain)
    return _with_last_speaker([_labelled(lines, names) for lines in plain])


def _voices(text: str) -> Iterator[Attribution]:
    before, *tagged = _VOICE.split(text)
    if before.strip() or not tagged:
        yield from _labelled(unescape(before).split("\n"), set())
    for name, said in zip(tagged[::2], tagged[1::2], strict=True):
        speaker = unescape(name).strip()
        yield Attribution(speaker or None, unescape(said), is_change=not speaker)


def _named_in_first_line(cues: Sequence[Sequence[str]]) -> list[list[Attribution]]:
    """Attribute the cues if all start with a name, in brackets or on its own line. Otherwise return []."""
    parts = []
    for first, *rest in filter(None, cues):
        bracketed = _IN_BRACKETS.match(first)
        name, after = (bracketed[1], first[bracketed.end() :]) if bracketed else (first, "")
        text = "\n".join([after, *rest]).strip()
        if not text or ":" in name or text.startswith(":") or not _is_name(name):
            return []
        parts.append(Attribution(name, text))
    names = {str(part.speaker) for part in parts}
    # A line that ends in a full stop is speech, unless it is a name that other cues give without one.
    sentences = {name for name in names if name.endswith((".", ","))}
    if not {*map(person, sentences)} <= {*map(person, names - sentences)}:
        return []
    if 3 * len({*map(person, names)}) > 2 * len(parts):  # names recur, and first lines do not
        return []
    remaining = iter(parts)
    return [[next(remaining)] if lines else [] for lines in cues]


def _names(cues: Sequence[Sequence[str]]) -> set[str]:
    """Return those of the labels before a colon that name people."""
    speech = [lines for lines in cues if spoken_text("\n".join(lines))]
    firsts = [_label(lines[0]).speaker for lines in speech]
    counts = Counter(filter(None, firsts))
    is_dense = counts.total() * 2 > len(speech)
    names = {name for name, count in counts.items() if _is_name(name) or (is_dense and count > 1)}
    # A name may also start a later line, where two people share a cue.
    later = {name for lines in speech for line in lines[1:] if (name := _label(line).speaker)}
    names |= {name for name in later if _is_name(name) and (name.isupper() or (is_dense and name.istitle()))}
    if not is_dense:
        # What stands once in the middle of a sentence is part of that sentence.
        inside = {
            name for name, lines in zip(firsts[1:], speech, strict=False) if not ends_sentence(lines[-1])
        }
        names = {name for name in names if counts[name] > 1 or not (name.islower() or name in inside)}
        # Few labels are names only on two of three signs: there are several, one recurs, one opens the file.
        signs = len(names) > 1, any(counts[name] > 1 for name in names), bool(names & {*firsts[:1]})
        if sum(signs) < 2:
            return set()
    people = {person(name) for name in names if counts[name] > 2 or not _OPENERS.fullmatch(name)}
    return {name for name in (*counts, *later) if person(name) in people or (people and is_unknown(name))}


def _is_name(label: str) -> bool:
    words = [word for word in re.sub(r"\(.*\)", "", label).split() if word not in _PARTICLES]
    if re.fullmatch(f"[{UNSPACED}]+", label):
        return len(label) <= 4 or label.endswith(("さん", "ー")) or "・" in label
    if _PLACEHOLDER.fullmatch(person(label)):
        return True
    if label.islower():
        return len(words) <= 2
    return 0 < len(words) <= 6 and not any(word.islower() for word in words)


def _label(line: str) -> Attribution:
    change = _CHANGE.match(line)
    text = line[change.end() :] if change else line
    if label := _BEFORE_COLON.match(text):
        return Attribution((label[1] or label[2]).strip(), text[label.end() :], bool(change))
    # A dash before a word in lower case is the sentence's own.
    if change and (line.startswith(">") or not text[:1].islower()):
        return Attribution(None, text, True)
    return Attribution(None, line)


def _labelled(lines: Sequence[str], names: set[str]) -> list[Attribution]:
    parts: list[list[Attribution]] = []
    for line in lines:
        part = _label(line)
        if part.speaker and part.speaker not in names:
            part = Attribution(
                None, _CHANGE.sub("", line, count=1) if part.is_change else line, part.is_change
            )
        if parts and not part.speaker and not part.is_change:
            parts[-1].append(part)
        else:
            parts.append([part])
    return [same[0]._replace(text="\n".join(part.text for part in same)) for same in parts]


def _with_last_speaker(cues: list[list[Attribution]]) -> list[list[Attribution]]:
    """Give unnamed parts to the last speaker named, unless the file names every cue that it can."""
    # Captions name a person once, until the next speaks. Meeting tools repeat the name.
    parts = [part for cue in cues for part in cue if spoken_text(part.text)]
    repeated = sum(1 for one, other in pairwise(parts) if one.speaker and one.speaker == other.speaker)
    if repeated > sum(not part.speaker for part in parts):
        return cues
    speaker = None
    for cue in cues:
        for index, part in enumerate(cue):
            if part.speaker or part.is_change:
                speaker = part.speaker
            cue[index] = part._replace(speaker=speaker)
    return cues


def is_unknown(label: str) -> bool:
    """Tell whether a label was written for want of a name. A guess such as "Ann?" counts."""
    return bool(_UNKNOWN.fullmatch(label.rstrip(_PUNCTUATION)))


def person(label: str) -> str:
    """Return a key that is the same for every spelling of one name."""
    return folded(label).rstrip(_PUNCTUATION) or label


def respelt(turns: Sequence[Turn]) -> list[Turn]:
    """Give each person one spelling: their first that has no stray punctuation, or else their first."""
    usual: dict[str, str] = {}
    labels = dict.fromkeys(turn.speaker for turn in turns if turn.speaker)
    for label in sorted(labels, key=lambda label: label != label.rstrip(_PUNCTUATION)):
        usual.setdefault(person(label), label)
    return [replace(turn, speaker=usual[person(turn.speaker)]) if turn.speaker else turn for turn in turns]


def speaker_named(name: str | None, speakers: Iterable[str | None]) -> str | None:
    """Find the speaker whom a user means by `name`, whatever its case."""
    return next((speaker for speaker in speakers if speaker and folded(speaker) == folded(name or "")), None)
