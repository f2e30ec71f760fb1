"""Turn an opened recording into a conversation, with whatever speakers and words its transcript lacks."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError
from socialcue.core.paths import write_text
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Channel, Span
from socialcue.faces.views import View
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
from socialcue.recordings.stretches import find_stretches
from socialcue.recordings.voices import voice_turns, with_voices
from socialcue.speech.spans import gaps, joined, length_s, shared_s, within
from socialcue.transcripts import Turn, read_transcript, write_vtt
from socialcue.transcripts.text import CROSSTALK
from socialcue.transcripts.turns import in_order

SAVED_FILES = f"*.{'[0-9a-f]' * 8}.vtt"
"""A pattern for the names of the transcripts that `analyse` saves."""

_DIARISE = (
    "If several people speak, give a transcript that names them with --transcript, "
    "such as the JSON of `whisperx --diarize`."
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
    """If the user's transcript lacks speakers or words, name the file for a full one, and read any there."""
    if recording.speakers and any(turn.text for turn in recording.turns):
        return recording
    # Named after what it was made from, so that another recording of the same name never gets it.
    made_from = fingerprint([recording.source.digest, list(map(repr, recording.turns))])
    saved = saved_in / f"{recording.files.name}.{made_from[:8]}.vtt"
    turns = read_transcript([saved]) if saved.exists() else recording.turns
    return replace(recording, saved=saved, turns=turns, has_exact_times=not recording.turns)


def analyse(
    recording: Recording, target: str | None, only_mistakes: bool, views: Sequence[View]
) -> Conversation:
    """Find who said what and when. With `only_mistakes`, few words need to be recognised.

    The lips in the picture's `views` help to tell the voices of a mixed track apart.
    """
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
            unfinished = saved.with_name(f".{saved.stem}")
            completed = _completed(recording, channels, silent, views, unfinished)
            shutil.rmtree(unfinished, ignore_errors=True)
            if not completed:
                raise NoConversationError(f"No words were recognised in {media}. Give its transcript.")
            write_vtt(saved, completed)
            turns = read_transcript([saved])
        if info.has_sound:
            lines, warnings = fitted(
                turns, listen(media, info.duration_s), info.duration_s, recording.has_exact_times
            )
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


def _completed(
    recording: Recording, channels: Channels, silent: Sequence[Channel], views: Sequence[View], kept_in: Path
) -> list[Turn]:
    """Give the turns their speakers, from the channels or voices, and their words, from the recogniser."""
    media, turns = recording.media, recording.turns
    if not recording.source.info.has_sound:
        raise NoConversationError(
            f"{media} has no sound to transcribe. Give a transcript with speakers and words."
        )
    if not recording.speakers:
        if not channels:
            sound = f"no speech on its {' or '.join(silent)} channel" if silent else recording.mixed_sound
            return _by_voice(recording, sound, views, kept_in)
        if any(turn.text for turn in turns):
            return with_speakers(turns, channels)
        turns = channel_turns(channels)
    return with_words(turns, media, speaker_sides(turns, channels), kept_in)


def _by_voice(recording: Recording, sound: str, views: Sequence[View], kept_in: Path) -> list[Turn]:
    """Make the turns of a mixed track. `sound` says what the track is, for an error."""
    voices = voice_turns(find_stretches(recording.media, recording.source.info.duration_s), views)
    if not any(turn.speaker for turn in voices):
        heard = "No voice is heard alone for long enough" if voices else "No speech is heard"
        raise NoConversationError(
            f"{recording} has {sound}, and {recording.lack_of_speakers}. {heard}. {_DIARISE}"
        )
    if any(turn.text for turn in recording.turns):
        return with_voices(recording.turns, voices)
    marked = [
        turn if turn.speaker or length_s(turn.span) >= _SHORTEST_PART_S else replace(turn, text=CROSSTALK)
        for turn in voices
    ]
    turns = with_words(marked, recording.media, {}, kept_in)
    # Speech with no words still shows that a pause is none.
    written = joined(turn.span for turn in turns)
    lost = (Turn(None, *turn.span, CROSSTALK) for turn in voices if not within(written, *turn.span))
    return in_order([*turns, *lost])


def with_words(
    turns: Sequence[Turn], recording: Path, sides: Mapping[str, Channel], kept_in: Path | None = None
) -> list[Turn]:
    """Recognise each turn on its own, so that no word can stray into another person's turn.

    Where two people are heard at once, nothing tells whose words are whose, so both get `CROSSTALK`.
    The folder `kept_in` holds the words so far, so that a build which is stopped need not hear them again.
    """
    speakers = dict.fromkeys(turn.speaker for turn in turns)
    others = {speaker: _heard_with(speaker, turns, sides) for speaker in speakers}

    def recognised(batch: Sequence[Turn]) -> list[Turn]:
        side = sides.get(batch[0].speaker or "")
        spans = [_with_margins(turn, others[turn.speaker]) for turn in batch]
        kept = kept_in and kept_in / f"{fingerprint([side, spans])[:16]}.json"
        if kept and kept.exists():
            texts = json.loads(kept.read_bytes())
        else:
            texts = heard_texts([read_samples(recording, *span, side=side) for span in spans])
            if kept:
                write_text(kept, json.dumps(texts))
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
