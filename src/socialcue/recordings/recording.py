"""From one recording and whatever transcript it has, to a conversation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from socialcue.core.calls import Channel
from socialcue.core.console import progress
from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.files.values import folded
from socialcue.media.inspect import MediaInfo, identify, inspect
from socialcue.media.sound import SIDES, SPEECH_RATE, Pcm, stream_pcm
from socialcue.recordings.channels import (
    Channels,
    channel_speech,
    channel_turns,
    other_side,
    speaker_sides,
    with_speakers,
    without_noises,
)
from socialcue.recordings.dyad import Dyad
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.fit import fitted
from socialcue.recordings.lines import SpokenLine, as_written
from socialcue.recordings.transcribing import with_words
from socialcue.recordings.voice import listen
from socialcue.transcripts import read_transcript, write_vtt
from socialcue.transcripts.turns import Turn

SAVED_FILES = f"*.{'[0-9a-f]' * 8}.vtt"
"""Matches the transcripts that are made here."""

_DIARISE = (
    "Run a tool that tells speakers apart first, such as `whisperx --diarize` or pyannote.audio, "
    "and give its JSON or RTTM with --transcript."
)


class NothingToBuildError(InputError):
    """The files are sound, and hold no conversation whose speakers can be told apart."""


@dataclass(frozen=True)
class AnalysedRecording:
    info: MediaInfo
    lines: Sequence[SpokenLine]
    warnings: Sequence[str]
    saved: Path | None = None
    """The transcript that was made here, if one was."""
    channels: Channels = field(default_factory=dict)
    sides: Mapping[str, Channel] = field(default_factory=dict)
    is_model_labelled: bool = False

    @property
    def tags(self) -> dict[str, str]:
        """What every item from this recording should say of its labels."""
        source = {"labels": "model-labelled"} if self.is_model_labelled else {}
        return source | ({"times": "unconfirmed"} if self.warnings else {})

    @property
    def speakers(self) -> list[str]:
        return sorted({line.speaker for line in self.lines if line.speaker})

    def speaker_named(self, name: str) -> str | None:
        """By the transcript's name for them, or else by their channel."""
        names = [*((speaker, speaker) for speaker in self.speakers), *self.sides.items()]
        return next((speaker for speaker, known in names if folded(known) == folded(name)), None)


@dataclass(frozen=True)
class OpenedRecording:
    """What is known of a recording before any of its sound is analysed."""

    files: RecordingFiles
    info: MediaInfo
    turns: Sequence[Turn]
    saved: Path | None
    """Where the transcript that is made here goes, if the user's lacks speakers or words."""

    @property
    def targets(self) -> set[str]:
        """What `--target` can name in it."""
        sides = SIDES if self.info.channels == len(SIDES) else ()
        return {*sides, *(turn.speaker for turn in self.turns if turn.speaker)}


def open_recording(files: RecordingFiles, saved_in: Path) -> OpenedRecording:
    turns = read_transcript(files.transcripts, files.recording.stem) if files.transcripts else []
    try:
        info = inspect(files.recording)
    except InputError as error:
        raise (error if files.transcripts else NothingToBuildError(str(error))) from None
    if any(turn.speaker for turn in turns) and any(turn.text for turn in turns):
        return OpenedRecording(files, info, turns, None)
    # Named after what it was made from, so that another recording of the same name never gets it.
    made_from = fingerprint([identify(files.recording).digest, list(map(repr, turns))])
    saved = saved_in / f"{files.name}.{made_from[:8]}.vtt"
    return OpenedRecording(files, info, read_transcript([saved]) if saved.exists() else turns, saved)


def analyse(opened: OpenedRecording, target: str | None, only_mistakes: bool) -> AnalysedRecording:
    files, info, turns, saved = opened.files, opened.info, opened.turns, opened.saved
    channels = channel_speech(_blocks_of(files.recording, info)) if info.channels == len(SIDES) else {}
    # A silent side is a spare channel beside a mix, unless the user says that the target is on it.
    silent = [side for side, speech in channels.items() if not speech]
    if silent and silent != [folded(target or "")]:
        channels = {}
    if only_mistakes and channels and not any(turn.text for turn in turns):
        return _from_sound(opened, channels, target)
    if saved and not saved.exists():
        if not (completed := _completed(opened, channels, silent)):
            raise NothingToBuildError(f"No words were recognised in {files.recording}. Give its transcript.")
        write_vtt(saved, completed)
        turns = read_transcript([saved])
    if not info.has_sound:
        inside = [turn for turn in turns if turn.end_s <= info.duration_s]
        warning = "it has no sound, so the transcript's times stand unchecked."
        return AnalysedRecording(info, list(map(as_written, inside)), [warning])
    lines, warnings = fitted(turns, listen(files.recording, info.duration_s), info.duration_s)
    sides = speaker_sides(turns, channels)
    speech = channels if saved else without_noises(channels, turns, sides)
    return AnalysedRecording(info, lines, warnings, saved, speech, sides, is_model_labelled=bool(saved))


def _blocks_of(recording: Path, info: MediaInfo) -> Iterator[Pcm]:
    with progress(f"Finding the turns in {recording.name}", info.duration_s) as advance:
        for block in stream_pcm(recording, channels=2):
            yield block
            advance(len(block) / SPEECH_RATE)


def _from_sound(opened: OpenedRecording, channels: Channels, target: str | None) -> AnalysedRecording:
    """Finding mistakes takes no words but those spoken over the target, which tell an overlap's kind."""
    turns = [*opened.turns] or channel_turns(channels)
    sides = speaker_sides(turns, channels)
    events = []
    for speaker, side in sides.items():
        if folded(target or "") not in (folded(speaker), side):
            dyad = Dyad("", side, channels[side], channels[other_side(side)], opened.info.duration_s)
            events += [Turn(speaker, *moment.event, "") for moment in dyad.moments.overlaps]
    turns += with_words(events, opened.files.recording, sides) if events else ()
    return AnalysedRecording(opened.info, list(map(as_written, turns)), (), None, channels, sides, True)


def _completed(opened: OpenedRecording, channels: Channels, silent: Sequence[Channel]) -> list[Turn]:
    files, turns = opened.files, opened.turns
    if not opened.info.has_sound:
        raise NothingToBuildError(
            f"{files.recording} has no sound to transcribe. Give a transcript with speakers and words."
        )
    if not any(turn.speaker for turn in turns):
        if not channels:
            lack = f"{files.transcripts[0].name} names no speakers" if turns else "it has no transcript"
            sound = f"no speech on its {' or '.join(silent)} channel" if silent else "one mixed channel"
            raise NothingToBuildError(f"{files.recording} has {sound}, and {lack}. {_DIARISE}")
        if any(turn.text for turn in turns):
            return with_speakers(turns, channels)
        turns = channel_turns(channels)
    return with_words(turns, files.recording, speaker_sides(turns, channels))
