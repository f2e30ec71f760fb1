"""Turn an opened recording into a conversation, with whatever speakers and words its transcript lacks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from socialcue.core.calls import Channel
from socialcue.core.console import log, progress
from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.files.values import folded
from socialcue.recordings.channels import (
    Channels,
    channel_turns,
    other_side,
    speaker_sides,
    with_speakers,
    without_noises,
)
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.dyad import Dyad
from socialcue.recordings.lines import as_written, fitted
from socialcue.recordings.recording import Recording
from socialcue.recordings.transcribing import with_words
from socialcue.recordings.voice import listen
from socialcue.transcripts import Turn, read_transcript, write_vtt

SAVED_FILES = f"*.{'[0-9a-f]' * 8}.vtt"
"""Matches the transcripts that are made here."""

_DIARISE = (
    "Run a tool that tells speakers apart first, such as `whisperx --diarize` or pyannote.audio, "
    "and give its JSON or RTTM with --transcript."
)


class NoConversationError(InputError):
    """The files are sound, and hold no conversation whose speakers can be told apart."""


def with_saved(recording: Recording, saved_in: Path) -> Recording:
    """Where the user's transcript lacks speakers or words, choose the file for one that has both."""
    if recording.speakers and any(turn.text for turn in recording.turns):
        return recording
    # Named after what it was made from, so that another recording of the same name never gets it.
    made_from = fingerprint([recording.source.digest, list(map(repr, recording.turns))])
    saved = saved_in / f"{recording.files.name}.{made_from[:8]}.vtt"
    return replace(
        recording, saved=saved, turns=read_transcript([saved]) if saved.exists() else recording.turns
    )


def analyse(recording: Recording, target: str | None, only_mistakes: bool) -> Conversation:
    """Find who said what and when. With `only_mistakes`, few words need to be recognised."""
    media, info, turns, saved = recording.media, recording.source.info, recording.turns, recording.saved
    with progress(f"Finding the turns in {recording.files.file_name}", info.duration_s) as advance:
        channels = recording.hear(advance)
    # A silent side is a spare channel beside a mix, unless the user says that the target is on it.
    silent = [side for side, speech in channels.items() if not speech]
    if silent and silent != [recording.side]:
        channels = {}
    if not (channels and only_mistakes):
        recording.require_transcripts(needs_speakers=not channels)
    for fault in recording.faults.values():
        log.warning("Passed over: %s", fault)
    warnings: list[str] = []
    is_model_labelled = bool(saved)
    if only_mistakes and channels and not any(turn.text for turn in turns):
        turns = [*turns] or channel_turns(channels)
        sides, saved = speaker_sides(turns, channels), None
        lines = list(map(as_written, [*turns, *_said_over(recording, channels, sides, target)]))
    else:
        if saved and not saved.exists():
            if not (completed := _completed(recording, channels, silent)):
                raise NoConversationError(f"No words were recognised in {media}. Give its transcript.")
            write_vtt(saved, completed)
            turns = read_transcript([saved])
        if info.has_sound:
            lines, warnings = fitted(turns, listen(media, info.duration_s), info.duration_s)
        else:
            lines = [as_written(turn) for turn in turns if turn.end_s <= info.duration_s]
            warnings = ["it has no sound, so the transcript's times stand unchecked."]
        sides = speaker_sides(turns, channels)
        channels = channels if saved else without_noises(channels, turns, sides)
    return Conversation(
        recording.files.name,
        media.resolve(),
        info.duration_s,
        lines,
        channels=channels,
        sides=sides,
        has_picture=info.has_picture,
        warnings=warnings,
        saved=saved,
        is_model_labelled=is_model_labelled,
    )


def _said_over(
    recording: Recording, channels: Channels, sides: dict[str, Channel], target: str | None
) -> list[Turn]:
    """Recognise only what others said over the target. Finding mistakes needs no other words."""
    events = []
    for speaker, side in sides.items():
        if side != recording.side and folded(speaker) != folded(target or ""):
            dyad = Dyad(
                "", side, channels[side], channels[other_side(side)], recording.source.info.duration_s
            )
            events += [Turn(speaker, *moment.event, "") for moment in dyad.moments.overlaps]
    return with_words(events, recording.media, sides) if events else []


def _completed(recording: Recording, channels: Channels, silent: Sequence[Channel]) -> list[Turn]:
    """Give the turns their speakers, from the channels, and their words, from the recogniser."""
    media, turns = recording.media, recording.turns
    if not recording.source.info.has_sound:
        raise NoConversationError(
            f"{media} has no sound to transcribe. Give a transcript with speakers and words."
        )
    if not recording.speakers:
        if not channels:
            sound = f"no speech on its {' or '.join(silent)} channel" if silent else recording.mixed_sound
            raise NoConversationError(
                f"{recording} has {sound}, and {recording.lack_of_speakers}. {_DIARISE}"
            )
        if any(turn.text for turn in turns):
            return with_speakers(turns, channels)
        turns = channel_turns(channels)
    return with_words(turns, media, speaker_sides(turns, channels))
