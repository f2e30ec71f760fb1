"""Turn an opened recording into a conversation, with whatever speakers and words its transcript lacks."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Channel, Span
from socialcue.files.values import folded
from socialcue.media.cutter import cores
from socialcue.media.sound import read_samples
from socialcue.nets.speech import heard_texts
from socialcue.recordings.channels import (
    Channels,
    channel_turns,
    other_side,
    speaker_sides,
    with_speakers,
    without_noises,
)
from socialcue.recordings.conversation import Conversation, Dyad
from socialcue.recordings.lines import as_written, fitted, listen
from socialcue.recordings.recording import Recording
from socialcue.speech.spans import gaps, joined, length_s, shared_s, within
from socialcue.transcripts import Turn, read_transcript, write_vtt
from socialcue.transcripts.text import CROSSTALK

SAVED_FILES = f"*.{'[0-9a-f]' * 8}.vtt"
"""A pattern for the names of the transcripts that `analyse` saves."""

_DIARISE = (
    "Run a tool that tells speakers apart first, such as `whisperx --diarize` or pyannote.audio, "
    "and give its JSON or RTTM with --transcript."
)

_SAME_TURN_S = 1.5
_LONGEST_S = 25.0
_MARGIN_S = 0.15
_SHORTEST_PART_S = 0.6
"""Whisper makes up words for a shorter scrap of a turn."""
_AT_ONCE = 8


class NoConversationError(InputError):
    """The files can be read, and hold no conversation whose speakers can be told apart."""


def with_saved(recording: Recording, saved_in: Path) -> Recording:
    """Return where the user's transcript lacks speakers or words, choose the file for one that has both."""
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
    silent = [side for side, speech in channels.items() if not speech.spans]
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


def with_words(turns: Sequence[Turn], recording: Path, sides: Mapping[str, Channel]) -> list[Turn]:
    """Recognise each turn on its own, so that no word can stray into another person's turn.

    Where two people are heard at once, nothing tells whose words are whose, so both get `CROSSTALK`.
    """
    speakers = dict.fromkeys(turn.speaker for turn in turns)
    others = {speaker: _heard_with(speaker, turns, sides) for speaker in speakers}

    def recognised(batch: Sequence[Turn]) -> list[Turn]:
        side = sides.get(batch[0].speaker or "")
        spans = (_with_margins(turn, others[turn.speaker]) for turn in batch)
        texts = heard_texts([read_samples(recording, *span, side=side) for span in spans])
        advance(len(batch))
        return [replace(turn, text=text) for turn, text in zip(batch, texts, strict=True) if text]

    parts = list(_rejoined([part for turn in turns for part in _divided(turn, others[turn.speaker])]))
    by_speaker = (
        [part for part in parts if part.speaker == speaker and not part.text] for speaker in speakers
    )
    batches = [own[n : n + _AT_ONCE] for own in by_speaker for n in range(0, len(own), _AT_ONCE)]
    with (
        progress(f"Transcribing {recording.name}", sum(map(len, batches))) as advance,
        ThreadPoolExecutor(cores()) as pool,
    ):
        found = chain(*pool.map(recognised, batches), (part for part in parts if part.text))
        return sorted(found, key=lambda turn: turn.start_s)


def _heard_with(speaker: str | None, turns: Sequence[Turn], sides: Mapping[str, Channel]) -> list[Span]:
    """Return when anyone else speaks in the sound from which this speaker's words are taken."""
    side = sides.get(speaker or "")
    return joined(
        turn.span
        for turn in turns
        if turn.speaker != speaker and (side is None or sides.get(turn.speaker or "", side) == side)
    )


def _divided(turn: Turn, others: Sequence[Span]) -> list[Turn]:
    """Divide a turn into the parts that are heard alone, which have no text yet, and crosstalk."""
    if not within(others, *turn.span):
        return [turn]
    alone = joined(gap for gap in gaps(others, *turn.span) if length_s(gap) >= _SHORTEST_PART_S)
    parts = {"": alone, CROSSTALK: gaps(alone, *turn.span)}
    return [Turn(turn.speaker, *span, text) for text, spans in parts.items() for span in spans]


def _with_margins(turn: Turn, others: Sequence[Span]) -> Span:
    """Widen a turn to catch its soft edges, but not into anyone else's speech."""
    free = gaps(others, max(turn.start_s - _MARGIN_S, 0), turn.end_s + _MARGIN_S)
    return max(free, key=lambda gap: shared_s(turn.span, gap), default=turn.span)


def _rejoined(turns: Sequence[Turn]) -> Iterator[Turn]:
    """Join a speaker's parts that follow each other. Whole sentences are recognised better, and sooner."""
    last, *rest = sorted(turns, key=lambda turn: turn.start_s)
    for turn in rest:
        near = turn.start_s - last.end_s <= _SAME_TURN_S and turn.end_s - last.start_s <= _LONGEST_S
        if near and turn.speaker == last.speaker and not (turn.text or last.text):
            last = replace(last, end_s=max(last.end_s, turn.end_s))
        else:
            yield last
            last = turn
    yield last
