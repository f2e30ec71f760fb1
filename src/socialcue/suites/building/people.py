"""Read the two tables that say what a recording shows: the cast, and the shots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeVar

from socialcue.core.errors import InputError, suggestion
from socialcue.core.timeline import Span
from socialcue.faces.places import read_place
from socialcue.files.tables import Row, read_table
from socialcue.files.values import folded, parse_seconds
from socialcue.media.inspect import MEDIA_SUFFIXES
from socialcue.speech.spans import covered_s, joined, length_s

_RECORDING = {"file": "recording", "media": "recording"}
_CAST = {
    "name": "speaker",
    "speakers": "speaker",
    "descriptions": "description",
    "places": "place",
    **_RECORDING,
}
_SHOTS = {
    **dict.fromkeys(("start_s", "start_time", "from", "begin"), "start"),
    **dict.fromkeys(("end_s", "end_time", "to", "stop"), "end"),
    **dict.fromkeys(("speakers", "on_screen", "onscreen", "visible", "who"), "speaker"),
    **_RECORDING,
}
_MOSTLY = 0.8


@dataclass(frozen=True)
class Role:
    recording: str
    """The recording that the row is for, or "" for every recording."""
    speaker: str
    description: str
    where: str
    place: str = ""
    """Where the speaker is in the picture, if the row says."""


@dataclass(frozen=True)
class Shot:
    recording: str
    span: Span
    speakers: tuple[str, ...]


Entry = TypeVar("Entry", Role, Shot)


def read_cast(path: Path) -> list[Role]:
    roles: dict[tuple[str, str], Role] = {}
    rows = _rows(path, ("speaker",), _CAST)
    if not any(row.cells.keys() & {"description", "place"} for row in rows):
        found = ", ".join(rows[0].cells)
        raise InputError(f"{path} has no column named 'description' or 'place'. It has: {found:.200}.")
    for row in rows:
        speaker, description, typed = (
            " ".join(row.cells.get(column, "").split()) for column in ("speaker", "description", "place")
        )
        role = Role(_recording(row), speaker, description, f"{path}, {row.place}", read_place(typed) or "")
        if typed and not role.place:
            raise InputError(f"{role.where}: {typed!r} is no place in a picture, such as left or top right.")
        if not speaker or not (description or typed):
            raise InputError(
                f"{role.where} needs both a speaker and a description or a place. Fill it in or delete it."
            )
        first = roles.setdefault((role.recording, folded(speaker)), role)
        if (first.description, first.place) != (description, role.place):
            raise InputError(f"{role.where} describes {speaker!r} a second time. Delete one of the rows.")
    return list(roles.values())


def roles_of(
    cast: Sequence[Role], recording: str, speakers: Iterable[str], sides: Mapping[str, str]
) -> dict[str, Role]:
    """Find the row of each speaker whom the cast names, by name or by a channel that they have to themselves.

    A row for this recording wins over one for all.
    """
    rows = sorted(for_recording(cast, recording), key=lambda role: bool(role.recording))
    roles = {folded(role.speaker): role for role in rows}
    found = {speaker: roles[side] for speaker, side in sides.items() if side in roles and len(sides) == 2}
    found |= {speaker: roles[folded(speaker)] for speaker in speakers if folded(speaker) in roles}
    first: dict[str, Role] = {}
    for role, name in ((row, name) for row in found.values() for name in (row.description, row.place)):
        if name and (twin := first.setdefault(folded(name), role)) is not role:
            raise InputError(
                f"{role.where} describes {role.speaker!r} just as {twin.speaker!r}, so a model could not "
                "tell them apart. Change one of the rows."
            )
    return found


def unknown_speakers(cast: Sequence[Role], speakers: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Warn of each row whose speaker is in none of its recordings. `speakers` is by recording.

    One cast can serve many builds, so a row for a recording that is not in this one is no fault.
    """
    known: dict[Role, dict[str, str]] = defaultdict(dict)
    for recording, names in speakers.items():
        for role in for_recording(cast, recording):
            known[role] |= {folded(name): name for name in names}
    for role in cast:
        if known[role] and folded(role.speaker) not in known[role]:
            place = f"does not speak in {role.recording}" if role.recording else "speaks in no transcript"
            yield f"{role.where}: {role.speaker!r} {place}. {suggestion(role.speaker, known[role].values())}"


def read_shots(path: Path) -> list[Shot]:
    shots = []
    for row in _rows(path, ("start", "end", "speaker"), _SHOTS):
        try:
            span = parse_seconds(row.cells["start"]), parse_seconds(row.cells["end"])
        except ValueError as error:
            raise InputError(f"{path}, {row.place}: {error}") from None
        if length_s(span) <= 0:
            raise InputError(f"{path}, {row.place}: the shot must end after it starts. Correct its times.")
        cell = row.cells["speaker"]
        # The whole cell counts too, since a name can hold a comma.
        names = dict.fromkeys(map(folded, (cell, *re.split(r"[,;|+&/\n]", cell))))
        shots.append(Shot(_recording(row), span, tuple(filter(None, names))))
    return shots


class Screen:
    """Who is in the picture of one recording, and when."""

    def __init__(self, shots: Iterable[Shot], speakers: Iterable[str]) -> None:
        shown = defaultdict(list)
        for shot in shots:
            for name in shot.speakers:
                shown[name].append(shot.span)
        self._shown = {speaker: joined(shown[folded(speaker)]) for speaker in speakers}
        self._anyone = joined(span for spans in shown.values() for span in spans)

    def never_shown(self) -> list[str]:
        return [speaker for speaker, spans in self._shown.items() if not spans]

    def tags(self, speaker: str, span: Span) -> dict[str, str]:
        """Tag whether the speaker is shown, unless the shots miss the span, are empty, or cut within it."""
        seen_s = covered_s(self._shown[speaker], *span)
        if seen_s >= _MOSTLY * length_s(span):
            return {"consistency": "consistent"}
        if covered_s(self._anyone, *span) - seen_s >= _MOSTLY * length_s(span):
            return {"consistency": "inconsistent"}
        return {}


def for_recording(entries: Iterable[Entry], recording: str) -> list[Entry]:
    names = ("", folded(recording), folded(PurePosixPath(recording).name))
    return [entry for entry in entries if entry.recording in names]


def _rows(path: Path, required: Sequence[str], aliases: dict[str, str]) -> list[Row]:
    if rows := read_table(path, required, aliases):
        return rows
    raise InputError(f"{path} has a header and no rows. Fill it in, or leave the option out.")


def _recording(row: Row) -> str:
    name = folded(row.cells.get("recording", "")).replace("\\", "/")
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix in MEDIA_SUFFIXES else name
