"""Read WebVTT, SRT and SBV, and write WebVTT. The libraries for these silently drop a malformed cue."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from socialcue.core.paths import write_text
from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.speakers import UNKNOWN, attribute
from socialcue.transcripts.text import spoken_text
from socialcue.transcripts.turns import Turn

_ARROW = re.compile(r"(\S*?) ?(?:--+>|[-–—]>|→) ?(\S*)(?: .*)?")
_SBV = re.compile(r"(\d+:\d+:\d+\.\d+),(\d+:\d+:[^\s,]+)")
_CLOCK = re.compile(r"\d+:\d+")
_NOT_A_CUE = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_WORD_TIME = re.compile(r"<\d+:[\d:.]+>")
_UNPADDED = re.compile(r"\d+:(?:\d:\d+|\d+:\d)\.\d+")


@dataclass
class _Cue:
    place: str
    start: str
    end: str
    lines: list[str] = field(default_factory=list)


def recognises(head: str) -> bool:
    lines = head.lstrip().split("\n")
    return lines[0].startswith("WEBVTT") or any(map(_timing, lines[:20]))


def read(builder: TranscriptBuilder) -> None:
    cues = list(_cues(builder))
    _pad_milliseconds(cues)
    if _WORD_TIME.search(builder.text):
        _drop_rolled_lines(cues)
    for cue, parts in zip(cues, attribute([cue.lines for cue in cues]), strict=True):
        if span := builder.span(cue.place, cue.start, cue.end):
            for part in parts:
                builder.add(cue.place, part.speaker, *span, part.text)


def write_vtt(path: Path, turns: Iterable[Turn]) -> None:
    """Save turns as WebVTT with voice tags, for a person to correct."""
    blocks, turns = ["WEBVTT"], list(turns)
    # A cue with no tag would be read as the previous speaker's.
    is_tagged = any(turn.speaker for turn in turns)
    for turn in turns:
        voice = f"<v {_escape(turn.speaker or UNKNOWN)}>" if is_tagged else ""
        blocks.append(f"{_clock(turn.start_s)} --> {_clock(turn.end_s)}\n{voice}{_escape(turn.text)}")
    write_text(path, "\n\n".join(blocks) + "\n")


def _timing(line: str) -> tuple[str, str] | None:
    """Return the two times of a line that is meant to give them, however badly they are written."""
    line = " ".join(line[:200].split())
    match = _SBV.fullmatch(line) or _ARROW.fullmatch(line)
    return (match[1], match[2]) if match and any(map(_CLOCK.match, match.groups())) else None


def _cues(builder: TranscriptBuilder) -> Iterator[_Cue]:
    lines = [line.strip() for line in builder.text.split("\n")]
    timings = [_timing(line) for line in lines] + [None]
    is_vtt = builder.text.lstrip().startswith("WEBVTT")
    cue, is_skipping = None, False
    for index, line in enumerate(lines):
        place = f"line {index + 1}"
        starts_block = not index or not lines[index - 1]
        if timing := timings[index]:
            cue, is_skipping = _Cue(place, *timing), False
            yield cue
        elif not line:
            is_skipping = False
        elif is_skipping or (starts_block and _NOT_A_CUE.match(line)):
            is_skipping = True
        elif _is_broken_timing(line) and (starts_block or not timings[index - 1]):
            builder.reject(
                place, f"{line!r:.60} is not a start and an end, as in 00:01:23.500 --> 00:01:25.000."
            )
            cue = _Cue(place, "", "")
        elif timings[index + 1] and (starts_block or line.isdecimal()):
            continue  # the next cue's name or number
        elif cue and not (starts_block and cue.lines):
            cue.lines.append(line)
        elif index + 1 < len(lines) and _is_broken_timing(lines[index + 1]):
            continue
        elif cue or is_vtt or line.isdecimal():  # anything else is a title above the first cue
            builder.reject(place, "this cue has no times. Add a line such as 00:01:23.500 --> 00:01:25.000.")
            is_skipping = True


def _is_broken_timing(line: str) -> bool:
    return bool(re.match(r"\d+:\d\d(?::\d\d)?[.,]\d{3}\b|\S* ?--> ?\S*$|\d+:[\d:]+\W{1,5}\d+:[\d:]+$", line))


def _pad_milliseconds(cues: list[_Cue]) -> None:
    """Restore the zeros that Teams leaves out of milliseconds: its 0:0:2.90 is 2.090 s."""
    times = [time for cue in cues for time in (cue.start, cue.end)]
    fractions = [digits for time in times if (digits := time.partition(".")[2]).strip("0")]
    if (
        any(map(_UNPADDED.fullmatch, times))
        and not any(digits.startswith("0") for digits in fractions)
        and 3 * sum(len(digits) == 3 for digits in fractions) >= 2 * len(fractions)
    ):
        for cue in cues:
            cue.start, cue.end = (
                re.sub(r"(?<=\.)\d+$", lambda digits: digits[0].zfill(3), time)
                for time in (cue.start, cue.end)
            )


def _drop_rolled_lines(cues: list[_Cue]) -> None:
    """Drop the lines that YouTube's automatic captions show a second time, above the next line."""
    shown = ""
    for cue in cues:
        if cue.lines and not _WORD_TIME.search(cue.lines[0]) and spoken_text(cue.lines[0]) == shown:
            del cue.lines[0]
        shown = next(filter(None, map(spoken_text, reversed(cue.lines))), shown)


def _clock(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _escape(text: str) -> str:
    return html.escape(" ".join(text.split()), quote=False)
