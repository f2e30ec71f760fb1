"""Make a suite from a user's own recordings: gather the items of each, and balance them over the whole."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from socialcue.axes.emotion.records import EmotionItem
from socialcue.axes.emotion.twins import ONE_SPEAKER, have_shared_words
from socialcue.axes.overlap.records import OverlapItem
from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing, suggestion
from socialcue.core.paths import typed_path
from socialcue.core.timeline import Channel
from socialcue.faces.places import person_at
from socialcue.faces.views import View
from socialcue.files.values import folded
from socialcue.recordings.analysis import SAVED_FILES, NoConversationError, analyse, with_saved
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.files import RecordingFiles, find_recordings
from socialcue.recordings.gallery import find_galleries, open_gallery
from socialcue.recordings.joining import Align
from socialcue.recordings.recording import JOINED, Recording, open_recording
from socialcue.recordings.seating import seat, watch_recording, why_unwatched
from socialcue.suites import deliveries, load_suite
from socialcue.suites.building.account import faces_account, twins_account, voices_account
from socialcue.suites.building.overlaps import overlap_items, with_copied_openers
from socialcue.suites.building.people import (
    Role,
    Screen,
    Shot,
    for_recording,
    read_cast,
    read_shots,
    roles_of,
    unknown_speakers,
)
from socialcue.suites.building.twins import CLIPS, MOST_PAIRS, Pair, twin_items, twin_pairs
from socialcue.suites.building.when import live_items, when_items
from socialcue.suites.building.who import WhoDraft, balanced, most_beside, who_drafts
from socialcue.suites.building.whole_calls import whole_call
from socialcue.suites.output import check_replaceable, write_sealed
from socialcue.suites.suite import SUITE_FILE, Suite
from socialcue.transcripts import NoSpeechError
from socialcue.transcripts.speakers import speaker_named

_OPENERS, _FACES = "openers", "faces"
_NEEDED = "It takes a recording in which at least two people take turns."

BuiltItem = WhoItem | WhenItem | OverlapItem


@dataclass(frozen=True)
class RecordingSummary:
    """How many items of each kind one recording gave."""

    recording: str
    transcripts: tuple[Path, ...]
    transcribed: bool
    """Whether build made the transcript, which is then there to be corrected."""
    who: int = 0
    yes: int = 0
    no: int = 0
    live: int = 0
    """How many further turns it gave, which only live timing plays."""
    overlap: int = 0
    """How many overlap events it gave, not counting their controls."""
    twins: int = 0
    """How many pairs of camera twins it gave. Each is two more who items."""
    notes: tuple[str, ...] = ()
    """What was kept of its voices and faces, and why the rest was not."""


@dataclass(frozen=True)
class Built:
    """A suite that `build` wrote, and an account of what it was made from."""

    path: Path
    """The path of suite.json."""
    suite: Suite = field(repr=False)
    made: tuple[RecordingSummary, ...]
    skipped: Mapping[str, int]
    """How many replies and utterances made no item, by reason."""
    unused: tuple[str, ...]
    """The files of a folder that gave nothing to build from, each with the reason. They are no fault."""
    failed: tuple[str, ...]
    """The recordings of a folder that could not be read, each with the reason."""
    warnings: tuple[str, ...]


def build(
    source: str | Path,
    out: str | Path,
    *,
    transcripts: Iterable[str | Path] | str | Path = (),
    cast: str | Path | None = None,
    shots: str | Path | None = None,
    target: str | None = None,
    conversations: bool = False,
    mistakes: bool = False,
    align: Align | None = None,
    twins: int = MOST_PAIRS,
) -> Built:
    """Make `out/suite.json` from a recording, or from a folder of recordings with their transcripts.

    A folder of RAVDESS's or CREMA-D's files, or a sheet of deliveries, gives emotion items at one level.
    `cast` is a table of `speaker`, `description` and `place`; `shots` one of `start`, `end` and `speaker`.
    `target` is the speaker whose part the model would play, or their channel: `left` or `right`.
    `conversations` keeps each call's turns together, to be played in one call.
    `mistakes` keeps only the moments at which the target went wrong.
    `align` says whether files of each party that differ in length `start` or `end` together.
    `twins` is the most pairs of camera twins to make of each recording.
    """
    source, out = Path(source), typed_path(out)
    given = [Path(transcripts)] if isinstance(transcripts, str | Path) else list(map(Path, transcripts))
    if (mistakes or conversations) and not target:
        flag = "--mistakes" if mistakes else "--conversations"
        raise InputError(f"{flag} needs --target: the agent's name in the transcripts, or left or right.")
    check_replaceable(out)
    if acted := _deliveries_in(source, out):
        if given or cast or shots or target or align:
            raise InputError(f"{source} holds deliveries of lines, which take no option but --out.")
        return _built_from(acted, out)
    if twins < 0:
        raise InputError(f"--twins must be 0 or more, not {twins}.")
    roles, shot_list = read_cast(Path(cast)) if cast else [], read_shots(Path(shots)) if shots else []
    collector = ItemCollector(roles, shot_list, target, mistakes, conversations, twins)
    saved_in = out / "transcripts"
    # What an earlier build transcribed must not pass for the user's own, and lose its tag.
    own = [
        *saved_in.rglob(SAVED_FILES),
        *(p for name in (_OPENERS, JOINED, CLIPS) for p in (out / name).rglob("*")),
    ]
    ignored = {Path(path).resolve() for path in (cast, shots, *own) if path}
    found, unused = find_recordings(source, given, ignored, target, wants_picture=True)
    failed: list[str] = []
    opened = []
    each_file = partial(_noting_faults, unused, failed) if source.is_dir() else nullcontext
    galleries, found = find_galleries(found, align)
    for files in found:
        with each_file():
            opened.append(with_saved(open_recording(files, target, align, out), saved_in))
    for gallery in galleries:
        with each_file():
            opened.append(with_saved(open_gallery(gallery, out), saved_in))
    _check_target(target, opened)
    for recording in opened:
        with each_file():
            views = watch_recording(recording.source, out / _FACES) if collector.watches(recording) else None
            conversation = analyse(recording, target, mistakes, views or ())
            collector.add_people(conversation, recording, views)
            collector.add(conversation, recording.files, recording.side)
    items, made = collector.finish(out / CLIPS)
    skipped = dict(sorted((+collector.skipped).items()))
    if not items:
        notes = [f"{each.recording}: {note}" for each in made for note in each.notes]
        reasons = [
            *failed,
            *unused,
            *notes,
            *(f"skipped {reason} ({count})" for reason, count in skipped.items()),
        ]
        cause = (
            f"No mistake by {target} was found that can be played again." if mistakes and made else _NEEDED
        )
        raise InputError(listing(f"{source} gave no items, so no suite was written. {cause}", reasons))
    items = with_copied_openers(items, out / _OPENERS)
    suite = Suite(name=source.resolve().name if source.is_dir() else source.stem, items=tuple(items))
    path = write_sealed(suite, out)
    return Built(path, suite, tuple(made), skipped, tuple(unused), tuple(failed), tuple(collector.warnings))


def _deliveries_in(source: Path, out: Path) -> deliveries.Deliveries | None:
    """Read a folder of RAVDESS's or CREMA-D's files, or a suite whose levels are to be matched."""
    if source.is_dir() and (found := deliveries.in_folder(source, out)):
        return found
    is_suite = source.name == SUITE_FILE or (source.suffix.lower() in (".csv", ".tsv", ".xlsx", ".ods"))
    return deliveries.of_suite(load_suite(source)) if is_suite else None


def _built_from(found: deliveries.Deliveries, out: Path) -> Built:
    suite = deliveries.write_matched(found, out)
    warnings: tuple[str, ...] = ()
    if not have_shared_words(each for each in suite.items if isinstance(each, EmotionItem)):
        log.warning(ONE_SPEAKER)
        warnings = (ONE_SPEAKER,)
    return Built(
        out / SUITE_FILE, suite, (), found.skipped, tuple(found.unused), tuple(found.failed), warnings
    )


@contextmanager
def _noting_faults(unused: list[str], failed: list[str]) -> Iterator[None]:
    """Note why a recording of a folder gave nothing, so that it does not stop the rest."""
    try:
        yield
    except (NoConversationError, NoSpeechError) as reason:
        unused.append(str(reason))
    except InputError as error:
        failed.append(str(error))


def _check_target(target: str | None, recordings: Sequence[Recording]) -> None:
    known = {folded(name): name for recording in recordings for name in sorted(recording.targets)}
    is_speaker = any(speaker_named(target, each.speakers) for each in recordings)
    if target and known and not is_speaker and not any(each.side for each in recordings):
        hint = suggestion(target, known.values())
        raise InputError(f"--target {target!r} is no speaker or channel of these recordings. {hint}")


class ItemCollector:
    """Gathers the items of each recording, and balances them over the whole suite."""

    def __init__(
        self,
        cast: Sequence[Role],
        shots: Sequence[Shot],
        target: str | None,
        only_mistakes: bool = False,
        whole_calls: bool = False,
        most_pairs: int = MOST_PAIRS,
    ) -> None:
        self.skipped: Counter[str] = Counter()
        self.warnings: list[str] = []
        self._cast, self._shots, self._target = cast, shots, target
        self._only_mistakes, self._whole_calls = only_mistakes, whole_calls
        self._most_pairs = most_pairs
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._pairs: list[Pair] = []
        self._recordings: list[RecordingSummary] = []
        self._tags: dict[str, dict[str, str]] = {}
        self._speakers: dict[str, list[str]] = {}
        self._drafts: list[WhoDraft] = []
        self._paired: list[WhenItem] = []
        self._unpaired: list[WhenItem] = []
        self._live: list[WhenItem] = []
        self._overlaps: dict[str, OverlapItem] = {}
        """By id, since events share controls."""

    def watches(self, recording: Recording) -> bool:
        """Tell whether a recording's faces are wanted, and can be seen. Shots mean that it is edited."""
        is_wanted = not (self._only_mistakes or for_recording(self._shots, recording.files.name))
        fault = why_unwatched(recording.source.info)
        if is_wanted and fault and recording.source.info.has_picture:
            self._notes[recording.files.name].append(f"No faces were sought, since {fault}.")
        return is_wanted and not fault

    def add_people(
        self, conversation: Conversation, recording: Recording, views: Sequence[View] | None
    ) -> None:
        """Name a conversation's people, by the cast and by the faces in its views, and plan their twins."""
        roles = roles_of(self._cast, conversation.name, conversation.speakers, conversation.sides)
        pins = {speaker: role.place for speaker, role in roles.items() if role.place}
        if pins and not conversation.has_picture:
            self._warn(f"{recording}: it has no picture, so the cast's places do not apply to it.")
            pins = {}
        pins = {
            name: place for name, place in recording.places.items() if name in conversation.speakers
        } | pins
        conversation.seating, warnings = seat(views or (), conversation.anchors, conversation.speakers, pins)
        for warning in warnings:
            self._warn(f"{recording}: {warning}")
        seated = {speaker for faces in conversation.seating.bound.values() for speaker in faces}
        # Where no face is found at a pin, the user's word for it holds throughout.
        conversation.cast = {name: person_at(place) for name, place in pins.items() if name not in seated}
        conversation.cast |= {name: role.description for name, role in roles.items() if role.description}
        conversation.is_model_labelled |= bool(seated - pins.keys())
        notes = self._notes[conversation.name]
        if conversation.saved and not (conversation.channels or recording.places):
            notes.insert(0, voices_account(conversation))
        if views is not None:
            notes.append(faces_account(conversation, views))
        if self._most_pairs and any(len(faces) > 1 for faces in conversation.seating.bound.values()):
            pairs, skipped = twin_pairs(conversation, recording.source, self._most_pairs)
            self._pairs += pairs
            notes += twins_account(skipped)

    def add(self, conversation: Conversation, files: RecordingFiles, side: Channel | None = None) -> None:
        """Make the items of one conversation. `side` is the target's channel, where that is known."""
        name, speakers, saved = conversation.name, conversation.speakers, conversation.saved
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
        transcripts = (saved,) if saved else files.transcripts
        self._recordings.append(RecordingSummary(name, transcripts, bool(saved), notes=(*self._notes[name],)))
        self._tags[name] = {"labels": "model-labelled"} if conversation.is_model_labelled else {}
        self._tags[name] |= {"times": "unconfirmed"} if conversation.warnings else {}

    def finish(self, clips: Path = Path(CLIPS)) -> tuple[list[BuiltItem], list[RecordingSummary]]:
        """Return the items, in order, and what each recording gave. Twins are rendered in `clips`."""
        for warning in unknown_speakers(self._cast, self._speakers):
            self._warn(warning)
        by_recording: dict[str | None, list[BuiltItem]] = defaultdict(list)
        chosen: list[BuiltItem] = [*balanced(self._drafts, self.skipped), *self._paired]
        chosen += [*self._unpaired_that_fit(), *self._live, *self._overlaps.values()]
        twins = twin_items(self._pairs, clips, self.skipped)
        starts_s = {pair.item.id: pair.cut_s for pair in self._pairs}
        for item in (*sorted(chosen, key=_order), *sorted(twins, key=lambda twin: starts_s[str(twin.twin)])):
            by_recording[item.recording].append(item)
        items, made = [], []
        for recording in self._recordings:
            own = by_recording[recording.recording]
            items += [item.replace(tags=item.tags | self._tags[recording.recording]) for item in own]
            counts: dict[str, Any] = Counter(map(_column, own))
            made.append(replace(recording, **{name: count for name, count in counts.items() if name}))
        return items, made

    def _add_turns(self, conversation: Conversation, role: str | None) -> None:
        skipped, only_mistakes = self.skipped, self._only_mistakes
        if self._whole_calls and role:
            self._live += whole_call(conversation, role, skipped, only_mistakes)
        else:
            paired, unpaired = ([], []) if only_mistakes else when_items(conversation, role, skipped)
            self._paired += paired
            self._unpaired += unpaired
            self._live += live_items(conversation, role, [*paired, *unpaired], skipped, only_mistakes)
        self._overlaps |= {
            item.id: item for item in overlap_items(conversation, role, skipped, only_mistakes)
        }

    def _unpaired_that_fit(self) -> list[WhenItem]:
        """Keep as many unpaired items as leave the labels about even. Other replies go to live timing."""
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
    """Name the count of `RecordingSummary` that an item adds to, if any."""
    if item.twin:
        return "twins" if item.tags["variant"] == "speaker" else ""
    if item.axis == "when":
        return "live" if item.live_only else item.label
    return "" if item.axis == "overlap" and item.kind == "none" else item.axis


def _order(item: BuiltItem) -> tuple[int, float]:
    if item.axis == "overlap":
        return (2, item.event.start_s) if item.event else (3, item.start_s)
    return (1, item.at_s) if item.axis == "when" else (0, item.end_s or 0)
