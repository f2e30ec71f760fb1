"""Read NIST's formats of one entry to a line: STM (segments), RTTM (speaker times) and CTM (words)."""

import re
from collections.abc import Iterator

from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.turns import as_word_list

_TIME = r"\d+(?:[.,]\d+)?"
_STM_LINE = re.compile(rf"\S+ \S+ \S+ {_TIME} {_TIME}(?: |$)")
_CTM_LINE = re.compile(rf"\S+ \S+ {_TIME} {_TIME} \S+(?: \S+)?$")
_RTTM_LINE = re.compile(r"(?:SPEAKER|SPKR-INFO) \S+ \S+ (?:\d|<NA>)")
_RTTM_OTHER_TYPES = re.compile(r"[A-Z/_-]{2,}")
_STM_LABEL = re.compile(r"^<\S*>")
_STM_NOT_SPEECH = {"ignore_time_segment_in_scoring", "inter_segment_gap", "excluded_region"}


def recognises_rttm(head: str) -> bool:
    return any(map(_RTTM_LINE.match, _first_lines(head)))


def recognises_stm(head: str) -> bool:
    return _most_match(_STM_LINE, head)


def recognises_ctm(head: str) -> bool:
    return _most_match(_CTM_LINE, head) and not recognises_stm(head)


def read_rttm(builder: TranscriptBuilder) -> None:
    for place, fields in _entries(builder.text):
        if fields[0] != "SPEAKER" and _RTTM_OTHER_TYPES.fullmatch(fields[0]):
            continue
        if fields[0] != "SPEAKER" or len(fields) < 8:
            builder.reject(place, "an RTTM line is: SPEAKER recording 1 start duration <NA> <NA> speaker.")
        elif span := builder.lasting(place, fields[3], fields[4]):
            # The format allows no space in a name, but people type them. Up to two fields follow it.
            name = " ".join(fields[7 : max(8, len(fields) - 2)]).replace("<NA>", "")
            builder.add(place, name, *span, session=fields[1])


def read_stm(builder: TranscriptBuilder) -> None:
    for place, fields in _entries(builder.text):
        if len(fields) < 5:
            builder.reject(place, "an STM line is: recording channel speaker start end words.")
        elif not _STM_NOT_SPEECH.intersection(map(str.lower, fields)):
            session, _, speaker, start, end, *words = fields
            builder.add(place, speaker, start, end, _STM_LABEL.sub("", " ".join(words)), session=session)


def read_ctm(builder: TranscriptBuilder) -> None:
    entries = list(_entries(builder.text))
    has_channels = len({fields[1] for _, fields in entries if len(fields) > 1}) > 1
    for place, fields in entries:
        if len(fields) < 5:
            builder.reject(place, "a CTM line is: recording channel start duration word.")
        elif span := builder.lasting(place, fields[2], fields[3]):
            speaker = f"channel {fields[1]}" if has_channels else None
            builder.add(place, speaker, *span, fields[4], session=fields[0])
    builder.sessions = {name: as_word_list(turns) for name, turns in builder.sessions.items()}


def _entries(text: str) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (fields := line.split()) and not fields[0].startswith((";", "#")):
            yield f"line {number}", fields


def _first_lines(head: str) -> list[str]:
    return [" ".join(fields) for _, fields in _entries(head)][:20]


def _most_match(pattern: re.Pattern[str], head: str) -> bool:
    """Tell whether most lines match, and the first too: below a header, a table's rows can look the same."""
    matches = [bool(pattern.match(line)) for line in _first_lines(head)]
    return 2 * sum(matches) > len(matches) and matches[0]
