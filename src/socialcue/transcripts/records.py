"""Read entries with named fields: tables, and the JSON of Whisper, WhisperX, SegLST and podcasts."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

from socialcue.core.errors import InputError
from socialcue.files.tables import column_name, peek_columns, read_table
from socialcue.files.text import json_in, parse_json, parse_json_lines
from socialcue.transcripts import services
from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.speakers import attribute
from socialcue.transcripts.text import tokens
from socialcue.transcripts.turns import Turn, Word, as_word_list, is_word_list

_UNITS = ("", "_s", "_sec", "_secs", "_seconds", "_ms", "_msec", "_ss_msec", "_hh_mm_ss")
_TIMES = {
    "start": "start start_time starttime begin begin_time onset from xmin tmin timestamp time",
    "end": "end end_time endtime stop stop_time finish offset to xmax tmax",
    "duration": "duration dur length",
}
_OTHERS = {
    "speaker": "speaker speaker_name speaker_id speaker_label participant name who role voice spk tier",
    "text": "text transcript transcription utterance body content sentence words word dialogue annotation",
    "session": "session session_id recording recording_id meeting_id call_id conversation_id file filename",
}
# In the order of preference, where an entry has two spellings of a field.
_SPELLINGS = {field: names.split() for field, names in _OTHERS.items()} | {
    field: [name + unit for name in names.split() for unit in _UNITS] for field, names in _TIMES.items()
}
_ALIASES = {name: field for field, names in _SPELLINGS.items() for name in names}
_PREFERENCE = {name: rank for rank, name in enumerate(_ALIASES)}
_SEGMENT_LISTS = ("segments", "utterances", "chunks", "transcription", "turns", "word_segments", "words")
_JSON_FIELDS = re.compile(
    r'"(?:segments|utterances|timestamps?|start|start_?time|start_m?s|begin)"\s*:', re.I
)
_JSON_SPEECH = re.compile(r'"(?:segments|speaker\w*|text|words?|body)"\s*:', re.I)
_JSON_LINES = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")
_JSON_LIST = re.compile(rf'\A\s*\[|"(?:{"|".join(_SEGMENT_LISTS)})"\s*:\s*\[|"timestamp"\s*:\s*\[')
_LONG_TEXT = re.compile(r'\s*\{[^{}\[\]]{0,200}"text":\s*"[^\n]{30000}')
_USUAL_WORD_S = 0.4
"""The length of a word at 150 words a minute."""


def recognises_json(head: str) -> bool:
    """Tell whether JSON lists segments of speech. A call's metadata has times and speakers, but no list."""
    text = json_in(head) or ""
    is_list = _JSON_LINES.match(text) or _JSON_LIST.search(text)
    is_speech = is_list and _JSON_FIELDS.search(text) and _JSON_SPEECH.search(text) and '"axis":' not in text
    # Whisper puts the whole text first, which can push every other field out of the head.
    return bool(is_speech or _LONG_TEXT.match(text))


def is_table(path: Path) -> bool:
    """Tell whether a table holds speech. A sheet of items has times and words too, but other columns."""
    columns = peek_columns(path, list(_ALIASES))
    fields = {_ALIASES.get(column) for column in columns}
    return "start" in fields and bool(fields & {"speaker", "text"}) and not {"axis", "question"} & {*columns}


def read_json(builder: TranscriptBuilder) -> None:
    text = json_in(builder.text) or builder.text
    if _JSON_LINES.match(text):
        entries = parse_json_lines(text, builder.path)
        _add_all(builder, ((f"line {number}", entry) for number, entry in entries))
        return
    data = parse_json(text, builder.path)
    if services.read(builder, data):
        return
    match data:
        case {"speakers": [{"timestamp": _}, *_] as spoken}:  # insanely-fast-whisper's chunks, with speakers
            data = spoken
        case dict():
            data = next((data[key] for key in _SEGMENT_LISTS if isinstance(data.get(key), list)), None)
    if not isinstance(data, list):
        raise InputError(f'{builder.path} has no list of "segments", as Whisper writes. Export it as WebVTT.')
    _add_all(builder, ((f"segment {number}", entry) for number, entry in enumerate(_with_ends(data), 1)))


def _with_ends(chunks: Sequence[Any]) -> Iterator[Any]:
    """Give a usual length to each chunk that has no end, as Whisper in Transformers leaves one cut short."""
    for chunk, following in zip_longest(chunks, chunks[1:]):
        match chunk:
            case {"timestamp": [int() | float() as start_s, None], "text": str(text)}:
                end_s = start_s + _USUAL_WORD_S * len(tokens(text))
                match following:
                    case {"timestamp": [int() | float() as next_s, _]} if next_s > start_s:
                        end_s = min(end_s, next_s)
                yield chunk | {"timestamp": [start_s, end_s]}
            case _:
                yield chunk


def read_rows(builder: TranscriptBuilder) -> None:
    # A time column keeps its spelling, which holds its unit.
    spelt = {_ALIASES.get(column): column for column in peek_columns(builder.path, list(_ALIASES))}
    times = [spelt.get("start", "start"), spelt.get("end", spelt.get("duration", "end"))]
    rows = read_table(builder.path, times)
    if not spelt.keys() & {"speaker", "text"}:
        raise InputError(f"{builder.path} has no column named 'speaker' or 'text'. Name those columns so.")
    _add_all(builder, ((row.place, row.cells) for row in rows))


def _add_all(builder: TranscriptBuilder, entries: Iterable[tuple[str, object]]) -> None:
    segments = []
    for place, entry in entries:
        if isinstance(entry, dict):
            segments.append((place, _fields(entry)))
        else:
            builder.reject(
                place, 'it should be an object, such as {"start": 1.5, "end": 2, "text": "Hello"}.'
            )
    if not any("speaker" in fields or "words" in fields for _, fields in segments):
        # With no field for them, names may stand before the words, as in captions.
        parts = attribute([[fields.get("text", "")] for _, fields in segments])
        for (_, fields), cue in zip(segments, parts, strict=True):
            if len(cue) == 1 and cue[0].speaker:
                fields.update(speaker=cue[0].speaker, text=cue[0].text)
    session = ""
    for place, fields in segments:
        # In a sheet, people name the recording on its first row only.
        session = fields.get("session", session)
        _add(builder, place, fields, session)
    for name, turns in builder.sessions.items():
        if is_word_list(turns):
            builder.sessions[name] = as_word_list(turns)


def _fields(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Return an entry's fields under their usual names, as text. A list of words is kept under "words"."""
    given = {column_name(key): value for key, value in entry.items()}
    fields: dict[str, Any] = {}
    match given:
        case {"timestamp": [start, end]} | {"timestamps": {"from": start, "to": end}}:
            given |= {"start": start, "end": end}
    if isinstance(words := given.get("words"), list) and words:
        fields["words"] = [_fields(word) if isinstance(word, dict) else {"text": str(word)} for word in words]
    for name in sorted(given.keys() & _ALIASES.keys(), key=_PREFERENCE.__getitem__):
        if isinstance(value := given[name], str | int | float) and value != "":
            is_milliseconds = name.endswith(("_ms", "_msec")) and "_ss_" not in name
            unit = " ms" if is_milliseconds and ":" not in str(value) else ""
            fields.setdefault(_ALIASES[name], f"{value}{unit}")
    return fields


def _add(builder: TranscriptBuilder, place: str, fields: Mapping[str, Any], session: str) -> None:
    if "end" not in fields and "duration" in fields:
        span = builder.lasting(place, fields.get("start"), fields["duration"])
    else:
        span = builder.span(place, fields.get("start"), fields.get("end"))
    if span is None:
        return
    entries = fields.get("words", [])
    speaker = fields.get("speaker")
    text = fields.get("text") or " ".join(entry.get("text", "") for entry in entries)
    if not any("start" in entry and "end" in entry for entry in entries):
        builder.add(place, speaker, *span, text, session=session)
        return
    words = _timed_words(builder, place, entries, span)
    runs = [
        Turn.of_words(name, [word for _, word in run])
        for name, run in groupby(zip(_speakers(entries, speaker), words, strict=True), lambda pair: pair[0])
    ]
    for run in runs:
        # The segment's own text has the punctuation, which a list of words may lack.
        said = text if len(runs) == 1 else run.text
        builder.add(place, run.speaker, run.start_s, run.end_s, said, session=session, words=run.words)


def _timed_words(
    builder: TranscriptBuilder, place: str, entries: Sequence[Mapping[str, Any]], segment: tuple[float, float]
) -> list[Word]:
    """Time every word. Digits and symbols, which WhisperX cannot align, share the time between others."""
    words: list[Word] = []
    untimed: list[str] = []

    def fill(until_s: float) -> None:
        from_s = words[-1].end_s if words else min(segment[0], until_s)
        step_s = max(until_s - from_s, 0) / max(len(untimed), 1)
        words.extend(Word(from_s + n * step_s, from_s + (n + 1) * step_s, t) for n, t in enumerate(untimed))
        untimed.clear()

    for number, entry in enumerate(entries, 1):
        is_timed = all(entry.get(edge, "nan") != "nan" for edge in ("start", "end"))
        if is_timed and (span := builder.span(f"{place}, word {number}", entry["start"], entry["end"])):
            fill(span[0])
            words.append(Word(*span, entry.get("text", "")))
        else:
            untimed.append(entry.get("text", ""))
    fill(segment[1])
    return words


def _speakers(entries: Sequence[Mapping[str, Any]], of_segment: str | None) -> Iterator[str | None]:
    """Yield each word's speaker. A word with none gets the previous word's, or else the first one named."""
    speaker = next((entry["speaker"] for entry in entries if "speaker" in entry), of_segment)
    for entry in entries:
        speaker = entry.get("speaker", speaker)
        yield speaker
