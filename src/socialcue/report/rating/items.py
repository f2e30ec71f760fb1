"""What both pages show of an item, and which items they take."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from socialcue.axes import AXES
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.record import fingerprint
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import Source, identify
from socialcue.report.rating.site import Playable
from socialcue.report.rating.times import named_times
from socialcue.runs.raters import question_key
from socialcue.runs.selection import select
from socialcue.suites.suite import Suite

MOVED = "No clip: the recording has moved, has changed or cannot be read."


class Recordings:
    """Recordings as they are now, for items that no run has sent."""

    def __init__(self) -> None:
        self._sources: dict[str, Source | None] = {}

    def clip(self, item: Item, cut: Cut, media: str | None = None) -> Playable:
        """As a run with the default settings would send it. `media` is by default the item's."""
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
    """As `run --limit` samples. Live timing is the one that leaves no item out."""
    return select(Suite(items=()).replace(items=tuple(items)), tuple(AXES), sampling.replace(timing="live"))


def work_key(item: Item, *task: object) -> str:
    """It holds no label and no folder, so work outlives a corrected label and a suite that moves."""
    clips = [(item.media, item.cut), *item.sounds.values()]
    played = [(PurePath(media).name, cut.to_data()) for media, cut in clips]
    return fingerprint([item.id, question_key(item), played, task])[:16]


def asked(item: Item, clip: Playable) -> dict[str, Any]:
    """No more than a model is told."""
    question, options = item.person_question or (AXES[item.axis].title, item.labels)
    times = (
        named_times([question, *options], clip.duration_s, item.focus_s) if isinstance(clip, ClipRef) else []
    )
    shown = {"id": item.id, "axis": item.axis, "question": question, "options": options}
    return shown | {"focus": item.focus_s, "times": times}


def known(facts: Mapping[str, str | None]) -> list[tuple[str, str]]:
    return [(title, text) for title, text in facts.items() if text]
