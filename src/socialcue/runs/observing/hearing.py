"""From one call's files to who spoke when. It runs on any worker."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from socialcue.core.errors import InputError, suggestion
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Span, Timeline
from socialcue.files.values import folded
from socialcue.media.inspect import Source, digest_of
from socialcue.media.sound import SIDES, SPEECH_RATE, Pcm, stream_pcm
from socialcue.recordings.channels import Channels, channel_speech, other_side, speaker_sides, timeline_of
from socialcue.runs.observing.files import CallFiles
from socialcue.speech.moments import Said
from socialcue.speech.recorded import RecordedCall
from socialcue.speech.spans import joined
from socialcue.transcripts import NoSpeechError, Turn, read_transcript

_VERSION = 3
"""Raise it when the same files would give other spans, so that stored calls are heard again."""
_BETWEEN_WORDS_S = 0.12
_SOUND_TO_COMPARE_S = 10
_AUDIBLE_RMS, _SAME_SOUND = 100, 0.01
_GIVE_TRANSCRIPT = (
    "Export each party on a channel of their own. Or give the agent's name as --target, with a transcript "
    "that names the speakers beside each call, or a file for each party: 17-agent.wav and 17-caller.wav."
)


class UnfitError(InputError):
    """The files can be read, but do not tell the agent that `--target` names from the caller."""


class _OneMixError(Exception):
    pass


def made_from(files: CallFiles, source: Source, target: str) -> str:
    return fingerprint([_VERSION, source.digest, list(map(digest_of, files.transcripts)), folded(target)])


def hear(files: CallFiles, source: Source, target: str) -> RecordedCall:
    """By the sound where each party has a channel, and otherwise by the transcript's times."""
    turns, duration_s = _turns(files), round(source.info.duration_s, 3)
    speakers = sorted({turn.speaker for turn in turns if turn.speaker})
    named = next((speaker for speaker in speakers if folded(speaker) == folded(target)), None)
    side = next((side for side in SIDES if side == folded(target)), None)
    has_sides = source.info.channels > 1
    if not named and not (side and has_sides):
        raise _wrong_target(files, source, target, speakers)
    heard = _speech_by_side(files.media) if has_sides else {}
    sides = speaker_sides(turns, heard)
    side = side or sides.get(named or "")
    if heard and side:
        caller_side = other_side(side)
        callers = [turn for turn in turns if sides.get(turn.speaker or "") == caller_side]
        timeline = timeline_of(heard[caller_side], heard[side], duration_s)
    elif named:
        caller_side, callers = None, [turn for turn in turns if turn.speaker not in (None, named)]
        agents = [turn for turn in turns if turn.speaker == named]
        timeline = Timeline(caller=_spans(callers), agent=_spans(agents), duration_s=duration_s)
        _check_transcribed(files, timeline, named)
    else:
        hint = f"Give the agent's name as --target: {' or '.join(speakers)}." if speakers[1:] else None
        raise UnfitError(f"{files.media} has the same sound on both channels. {hint or _GIVE_TRANSCRIPT}")
    return RecordedCall(
        name=files.name,
        media=files.media,
        made_from=made_from(files, source, target),
        timeline=timeline,
        caller_side=caller_side,
        words=tuple(said for said in _said(callers) if said[2]),
    )


def _check_transcribed(files: CallFiles, timeline: Timeline, agent: str) -> None:
    if not timeline.caller:
        raise UnfitError(f"{files.transcripts[0]} names nobody but {agent!r}. It must name the caller too.")
    if (last_s := max(span[0] for span in timeline.caller + timeline.agent)) >= timeline.duration_s:
        raise InputError(
            f"{files.transcripts[0]} has speech at {last_s:g} s, and {files.media} ends at "
            f"{timeline.duration_s:.1f} s. Give the transcript of this very recording."
        )


def _turns(files: CallFiles) -> list[Turn]:
    try:
        return read_transcript(files.transcripts, Path(files.media).stem) if files.transcripts else []
    except NoSpeechError:
        return []


def _wrong_target(files: CallFiles, source: Source, target: str, speakers: Sequence[str]) -> UnfitError:
    has_sides = source.info.channels > 1
    if speakers:
        hint = suggestion(target, [*speakers, *(SIDES if has_sides else ())])
        return UnfitError(f"--target {target!r} is no speaker or channel of {files.media}. {hint}")
    lack = f"{files.transcripts[0].name} names no speakers" if files.transcripts else "it has no transcript"
    if has_sides:
        return UnfitError(
            f"--target {target!r} is no channel of {files.media}, and {lack}. "
            "Give the agent's channel: --target left or --target right."
        )
    sound = "one mixed channel" if source.info.has_sound else "no sound"
    return UnfitError(f"{files.media} has {sound}, and {lack}. {_GIVE_TRANSCRIPT}")


def _speech_by_side(media: str) -> Channels:
    """Empty where the two channels hold one mix."""
    try:
        return channel_speech(_unless_identical(stream_pcm(Path(media), channels=2)))
    except _OneMixError:
        return {}


def _unless_identical(blocks: Iterable[Pcm]) -> Iterator[Pcm]:
    """Gives up within the first seconds of sound, however long the file is."""
    same_s, have_differed = 0.0, False
    for block in blocks:
        if not have_differed and (level := block.std()) > _AUDIBLE_RMS:
            have_differed = np.std(block[:, 0].astype(np.float32) - block[:, 1]) > _SAME_SOUND * level
            if (same_s := same_s + len(block) / SPEECH_RATE) > _SOUND_TO_COMPARE_S and not have_differed:
                raise _OneMixError
        yield block


def _said(turns: Iterable[Turn]) -> Iterator[Said]:
    """Word by word where the transcript times its words, since a turn's own times hide its pauses."""
    for turn in turns:
        yield from ((each.start_s, each.end_s, each.text) for each in turn.words or [turn])


def _spans(turns: Iterable[Turn]) -> tuple[Span, ...]:
    spans = ((round(start_s, 3), round(end_s, 3)) for start_s, end_s, _ in _said(turns))
    return tuple(span for span in joined(spans, _BETWEEN_WORDS_S) if span[1] > span[0])
