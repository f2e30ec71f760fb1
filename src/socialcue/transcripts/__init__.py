"""Read transcripts of many formats, each recognised by its content, into one list of turns."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import add
from pathlib import Path
from typing import NamedTuple

from socialcue.core import limits
from socialcue.core.errors import InputError
from socialcue.files.grids import is_workbook
from socialcue.files.text import check_size, read_head, read_text
from socialcue.transcripts import captions, nist, records, services, tiers
from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.captions import write_vtt
from socialcue.transcripts.combining import combine
from socialcue.transcripts.turns import Turn, Word, join_sentences

__all__ = [
    "NoSpeechError",
    "Turn",
    "Word",
    "is_transcript",
    "may_be_other_data",
    "read_transcript",
    "write_vtt",
]


class NoSpeechError(InputError):
    """The transcript can be read, and nobody speaks in it."""


class _FileFormat(NamedTuple):
    name: str
    recognises: Callable[[str], bool]
    read: Callable[[TranscriptBuilder], None]
    suffixes: tuple[str, ...] = ()
    """Suffixes count only when no content is recognised, so that the format's reader says what is wrong."""


_FORMATS = (
    _FileFormat("TextGrid", tiers.recognises_textgrid, tiers.read_textgrid, (".textgrid",)),
    _FileFormat("ELAN", tiers.recognises_elan, tiers.read_elan, (".eaf",)),
    _FileFormat("Whisper or SegLST JSON", records.recognises_json, records.read_json, (".seglst",)),
    _FileFormat("a speech service's JSON", services.recognises, records.read_json),
    _FileFormat("WebVTT, SRT", captions.recognises, captions.read, (".vtt", ".srt", ".sbv")),
    _FileFormat("RTTM", nist.recognises_rttm, nist.read_rttm, (".rttm",)),
    _FileFormat("STM", nist.recognises_stm, nist.read_stm, (".stm",)),
    _FileFormat("CTM", nist.recognises_ctm, nist.read_ctm, (".ctm",)),
)
# Other kinds of file have these suffixes too.
_SHARED_SUFFIXES = {".json": records.read_json} | dict.fromkeys((".csv", ".tsv", ".xlsx"), records.read_rows)


def read_transcript(
    paths: Sequence[Path], recording: str | None = None, delays_s: Mapping[Path, float] | None = None
) -> list[Turn]:
    """Read the turns of one recording, sorted by time, from all the files that describe it.

    `recording` is the stem of the media file. It picks the session from a file that holds several.
    `delays_s` gives the start of each file whose clock starts later than the recording's.
    """
    files = {path: turns for path in paths if (turns := _read(path, recording))}
    for path, delay_s in (delays_s or {}).items():
        if path in files:
            files[path] = [turn.retimed(partial(add, delay_s)) for turn in files[path]]
    if not files:
        raise NoSpeechError(f"{paths[0]} holds no cues with speech. If anyone speaks, export it again.")
    return join_sentences(combine(files))


def is_transcript(path: Path) -> bool:
    """Tell whether a file is meant as a transcript. A malformed or empty one is, so that it gets reported."""
    try:
        is_empty = path.suffix.lower() in _SHARED_SUFFIXES and path.stat().st_size == 0
        return path.is_file() and bool(is_empty or _by_content(path) or _by_suffix(path))
    except (InputError, OSError):
        return False


def may_be_other_data(path: Path) -> bool:
    """Tell whether files that are no transcripts, such as a call's log, have this suffix too."""
    return path.suffix.lower() in _SHARED_SUFFIXES


def _read(path: Path, recording: str | None) -> list[Turn]:
    check_size(path, limits.TRANSCRIPT_BYTES)
    recognised = _by_content(path)
    read = recognised or _by_suffix(path) or _SHARED_SUFFIXES.get(path.suffix.lower())
    is_text = not is_workbook(path)
    builder = TranscriptBuilder(path, read_text(path) if is_text else "")
    if is_text and not builder.text.strip():
        raise InputError(f"{path} is empty. Export the transcript again.")
    if read:
        read(builder)
        if (turns := builder.turns(recording)) or recognised:
            return turns
    raise InputError(
        f"{path} is not a transcript that gives each turn a start, an end, and a speaker or words. "
        f"Export it as {', '.join(known.name for known in _FORMATS)}, or a table of those four columns."
    )


def _by_content(path: Path) -> Callable[[TranscriptBuilder], None] | None:
    head = read_head(path)
    for known in _FORMATS:
        if known.recognises(head):
            return known.read
    return records.read_rows if records.is_table(path) else None


def _by_suffix(path: Path) -> Callable[[TranscriptBuilder], None] | None:
    return next((known.read for known in _FORMATS if path.suffix.lower() in known.suffixes), None)
