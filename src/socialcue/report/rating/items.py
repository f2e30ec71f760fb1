"""What both rating pages show of an item, and which items they take."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from socialcue.axes import AXES
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.record import fingerprint
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.files.values import parse_seconds
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import Source, identify
from socialcue.report.rating.site import Playable
from socialcue.runs.raters import question_key
from socialcue.runs.selection import select
from socialcue.suites.suite import Suite

_CLOCK = r"\d+(?::\d\d){1,2}(?:\.\d+)?"
_NUMBER = r"\d+(?:[.,]\d+)?"
_UNIT = r" ?(?:seconds?|secs?|s)\b"
_TIME = re.compile(
    rf"(?<![\w:.])(?:(?P<first>{_CLOCK}|{_NUMBER})(?:{_UNIT})? ?(?:to|and|until|[-–~]) ?)?"
    rf"(?:(?P<clock>{_CLOCK})|(?P<seconds>{_NUMBER}){_UNIT})",
    re.IGNORECASE,
)
_AROUND_S = 2.0
"""How much is played on each side of a single moment."""
_ROUNDING_S = 0.5


class NamedTime(NamedTuple):
    text: str
    from_s: float
    to_s: float


def named_times(
    texts: Iterable[str], duration_s: float, played: tuple[float, float | None] | None = None
) -> list[NamedTime]:
    """Find the times that some texts name within a clip, but for a stretch that is `played` already."""
    found: dict[tuple[float, float], NamedTime] = {}
    for match in (match for text in texts for match in _TIME.finditer(text)):
        with suppress(ValueError):
            last_s = parse_seconds(match["clock"] or match["seconds"])
            first_s = parse_seconds(match["first"]) if match["first"] else last_s
            span_s = (
                (first_s, last_s) if first_s < last_s else (max(last_s - _AROUND_S, 0), last_s + _AROUND_S)
            )
            if min(first_s, last_s) <= duration_s and not _is_about(span_s, played):
                found.setdefault(span_s, NamedTime(match[0], *span_s))
    return list(found.values())


def _is_about(span_s: tuple[float, float], other_s: tuple[float, float | None] | None) -> bool:
    if other_s is None or other_s[1] is None:
        return False
    return max(abs(span_s[0] - other_s[0]), abs(span_s[1] - other_s[1])) <= _ROUNDING_S


MOVED = "No clip: the recording has moved, has changed or cannot be read."


class Recordings:
    """Recordings as they are now, for items that no run has sent."""

    def __init__(self) -> None:
        self._sources: dict[str, Source | None] = {}

    def clip(self, item: Item, cut: Cut, media: str | None = None) -> Playable:
        """Refer to a clip as a run with the default settings would send it, or say why there is none."""
        if item.unavailable is not None:
            return f"No clip: {item.unavailable}"
        if (source := self.source(media or item.media)) is None:
            return MOVED
        if cut.start_s >= source.info.duration_s:
            return "No clip: the recording ends before this item starts."
        return ClipRef(source=source, cut=cut, rendering=Rendering.of(source.info, Settings()))

    def source(self, media: str) -> Source | None:
        if media not in self._sources:
            try:
                self._sources[media] = identify(Path(media))
            except (InputError, OSError):
                self._sources[media] = None
        return self._sources[media]


def sample(items: Iterable[Item], sampling: Settings) -> Sequence[Item]:
    """Sample items as `run --limit` does. Live timing is the one that leaves no item out."""
    return select(Suite(items=()).replace(items=tuple(items)), tuple(AXES), sampling.replace(timing="live"))


def work_key(item: Item, *task: object) -> str:
    """Name the work on a task. The key holds no label or folder, so work outlives a change to either."""
    clips = [(item.media, item.cut), *item.sounds.values()]
    played = [(PurePath(media).name, cut.to_data()) for media, cut in clips]
    return fingerprint([item.id, question_key(item), played, task])[:16]


def asked(item: Item, clip: Playable) -> dict[str, Any]:
    """Give what a person is shown of an item, which is no more than a model is told."""
    question, options = item.person_question or (AXES[item.axis].title, item.labels)
    times = (
        named_times([question, *options], clip.duration_s, item.focus_s) if isinstance(clip, ClipRef) else []
    )
    shown = {"id": item.id, "axis": item.axis, "question": question, "options": options}
    return shown | {"focus": item.focus_s, "times": times}


def known(facts: Mapping[str, str | None]) -> list[tuple[str, str]]:
    return [(title, text) for title, text in facts.items() if text]
