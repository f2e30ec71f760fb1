"""Gather the items of each recording, and balance them over the whole suite."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from socialcue.axes.overlap.records import OverlapItem
from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.core.calls import Channel
from socialcue.core.console import log
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.files import RecordingFiles
from socialcue.suites.building.live import live_items
from socialcue.suites.building.overlaps import overlap_items
from socialcue.suites.building.people import Role, Screen, Shot, descriptions, for_recording, unknown_speakers
from socialcue.suites.building.when import when_items
from socialcue.suites.building.who import WhoDraft, balanced, most_beside, who_drafts

BuiltItem = WhoItem | WhenItem | OverlapItem


@dataclass(frozen=True)
class RecordingSummary:
    """What one recording gave."""

    recording: str
    transcripts: tuple[Path, ...]
    transcribed: bool
    """Whether build made the transcript, which is then there to be corrected."""
    who: int = 0
    yes: int = 0
    no: int = 0
    live: int = 0
    """Further turns, which only live timing plays."""
    overlap: int = 0
    """Events, without their controls."""


class ItemCollector:
    def __init__(
        self, cast: Sequence[Role], shots: Sequence[Shot], target: str | None, only_mistakes: bool = False
    ) -> None:
        self.skipped: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._cast, self._shots, self._target = cast, shots, target
        self._only_mistakes = only_mistakes
        self._recordings: list[RecordingSummary] = []
        self._tags: dict[str, dict[str, str]] = {}
        self._speakers: dict[str, list[str]] = {}
        self._drafts: list[WhoDraft] = []
        self._paired: list[WhenItem] = []
        self._unpaired: list[WhenItem] = []
        self._live: list[WhenItem] = []
        self._overlaps: dict[str, OverlapItem] = {}
        """By id, since events share controls."""

    def add(self, conversation: Conversation, files: RecordingFiles, side: Channel | None = None) -> None:
        """Make the items of one conversation. `side` is the target's channel, where that is known."""
        name, speakers, saved = conversation.name, conversation.speakers, conversation.saved
        conversation.cast = descriptions(self._cast, name, speakers, conversation.sides)
        for warning in conversation.warnings:
            self._warn(f"{files.recording}: {warning}")
        if not self._only_mistakes:
            self._drafts += who_drafts(conversation, self._screen(files, conversation), self.skipped)
        role = self._target and conversation.speaker_named(self._target, side)
        if role or not self._target:
            self._add_turns(conversation, role or None)
        else:
            self.skipped[f"recordings in which {self._target} does not speak (for when items)"] += 1
        self._speakers[name] = [*speakers, *conversation.sides.values()]
        self._recordings.append(RecordingSummary(name, (saved,) if saved else files.transcripts, bool(saved)))
        self._tags[name] = {"labels": "model-labelled"} if conversation.is_model_labelled else {}
        self._tags[name] |= {"times": "unconfirmed"} if conversation.warnings else {}

    def finish(self) -> tuple[list[BuiltItem], list[RecordingSummary]]:
        """The items, by recording, axis and time, and what each recording gave."""
        for warning in unknown_speakers(self._cast, self._speakers):
            self._warn(warning)
        by_recording: dict[str | None, list[BuiltItem]] = defaultdict(list)
        chosen: list[BuiltItem] = [*balanced(self._drafts, self.skipped), *self._paired]
        chosen += [*self._unpaired_that_fit(), *self._live, *self._overlaps.values()]
        for item in sorted(chosen, key=_order):
            by_recording[item.recording].append(item)
        items, made = [], []
        for recording in self._recordings:
            own = by_recording[recording.recording]
            items += [item.replace(tags=item.tags | self._tags[recording.recording]) for item in own]
            counts: dict[str, Any] = Counter(map(_column, own))
            made.append(replace(recording, **{name: count for name, count in counts.items() if name}))
        return items, made

    def _add_turns(self, conversation: Conversation, role: str | None) -> None:
        paired, unpaired = ([], []) if self._only_mistakes else when_items(conversation, role, self.skipped)
        self._paired += paired
        self._unpaired += unpaired
        self._live += live_items(conversation, role, [*paired, *unpaired], self.skipped, self._only_mistakes)
        self._overlaps |= {
            item.id: item for item in overlap_items(conversation, role, self.skipped, self._only_mistakes)
        }

    def _unpaired_that_fit(self) -> list[WhenItem]:
        """As many unpaired items as leave the labels about even. Other replies are for live timing."""
        spare = sorted(self._unpaired, key=lambda item: Random(item.id).random())
        yes, no = ([item for item in spare if item.should_speak == label] for label in (True, False))
        no, pairs = no[: len(yes) + 1], len(self._paired) // 2
        kept = yes[: most_beside(pairs + len(no)) - pairs]
        return kept + no + [item.replace(live_only=True) for item in yes[len(kept) :]]

    def _screen(self, files: RecordingFiles, conversation: Conversation) -> Screen:
        shots = for_recording(self._shots, files.name)
        if shots and not conversation.has_picture:
            self._warn(f"{files.recording}: it has no picture, so the shots do not apply to it.")
            shots = []
        screen = Screen(shots, conversation.speakers)
        if shots and (unseen := screen.never_shown()):
            self._warn(
                f"{files.recording}: no shot shows {', '.join(unseen)}. If one does, check the spelling."
            )
        return screen

    def _warn(self, message: str) -> None:
        log.warning("%s", message)
        self.warnings.append(message)


def _column(item: BuiltItem) -> str:
    """The count of `RecordingSummary` that it adds to, if any."""
    if item.axis == "when":
        return "live" if item.live_only else item.label
    return "" if item.axis == "overlap" and item.kind == "none" else item.axis


def _order(item: BuiltItem) -> tuple[int, float]:
    if item.axis == "overlap":
        return (2, item.event.start_s) if item.event else (3, item.start_s)
    return (1, item.at_s) if item.axis == "when" else (0, item.end_s or 0)
