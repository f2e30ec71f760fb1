"""Find when the caller and the agent speak in one recording. This runs on any worker."""

from collections.abc import Iterable, Iterator

from socialcue.calls.moments import Said
from socialcue.calls.recorded import RecordedCall
from socialcue.core.errors import InputError, suggestion
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Span, Timeline
from socialcue.files.values import folded
from socialcue.recordings.channels import other_side, speaker_sides
from socialcue.recordings.recording import Recording, UnfitError
from socialcue.speech.activity import call_timeline
from socialcue.speech.spans import joined
from socialcue.transcripts import Turn
from socialcue.transcripts.speakers import speaker_named

_VERSION = 4
"""Raise it when the same files would give other spans, so that stored calls are heard again."""
_BETWEEN_WORDS_S = 0.12
_GIVE_TRANSCRIPT = (
    "Export each party on a channel of their own. Or give the agent's name as --target, with a transcript "
    "that names the speakers beside each call, or a file for each party: 17-agent.wav and 17-caller.wav."
)


def made_from(recording: Recording, target: str) -> str:
    """Hash all that decides what is heard in a recording."""
    return fingerprint([_VERSION, recording.source.digest, list(map(repr, recording.turns)), folded(target)])


def hear(recording: Recording, target: str) -> RecordedCall:
    """Time a call by its sound where each party has a channel, and otherwise by its transcript."""
    turns, duration_s = recording.turns, round(recording.source.info.duration_s, 3)
    named = speaker_named(target, recording.speakers)
    heard = recording.hear() if named or recording.side else {}
    sides = speaker_sides(turns, heard)
    if heard and (side := recording.side or sides.get(named or "")):
        caller_side = other_side(side)
        callers = [turn for turn in turns if sides.get(turn.speaker or "") == caller_side]
        timeline = call_timeline(heard[caller_side], heard[side], duration_s)
    else:
        recording.require_transcripts()
        if not named:
            raise _wrong_target(recording, target)
        caller_side, callers = None, [turn for turn in turns if turn.speaker not in (None, named)]
        agents = [turn for turn in turns if turn.speaker == named]
        timeline = Timeline(caller=_spans(callers), agent=_spans(agents), duration_s=duration_s)
        _check_transcribed(recording, timeline, named)
    return RecordedCall(
        name=recording.files.file_name,
        media=recording.source.path,
        made_from=made_from(recording, target),
        timeline=timeline,
        caller_side=caller_side,
        words=tuple(said for said in _said(callers) if said[2]),
    )


def _check_transcribed(recording: Recording, timeline: Timeline, agent: str) -> None:
    transcript = recording.files.transcripts[0]
    if not timeline.caller:
        raise UnfitError(f"{transcript} names nobody but {agent!r}. It must name the caller too.")
    if (last_s := max(span[0] for span in timeline.caller + timeline.agent)) >= timeline.duration_s:
        raise InputError(
            f"{transcript} has speech at {last_s:g} s, and {recording} ends at "
            f"{timeline.duration_s:.1f} s. Give the transcript of this very recording."
        )


def _wrong_target(recording: Recording, target: str) -> UnfitError:
    speakers, lack = recording.speakers, recording.lack_of_speakers
    if recording.side:
        hint = f"Give the agent's name as --target: {' or '.join(speakers)}." if speakers[1:] else None
        return UnfitError(f"{recording} has {recording.mixed_sound}. {hint or _GIVE_TRANSCRIPT}")
    if speakers:
        hint = suggestion(target, recording.targets)
        return UnfitError(f"--target {target!r} is no speaker or channel of {recording}. {hint}")
    if recording.targets:
        choices = " or ".join(f"--target {each}" for each in recording.targets)
        return UnfitError(
            f"--target {target!r} is no channel of {recording}, and {lack}. Give the agent's: {choices}."
        )
    return UnfitError(f"{recording} has {recording.mixed_sound}, and {lack}. {_GIVE_TRANSCRIPT}")


def _said(turns: Iterable[Turn]) -> Iterator[Said]:
    """Yield each word where the transcript times its words, since a turn's own times hide its pauses."""
    for turn in turns:
        yield from ((each.start_s, each.end_s, each.text) for each in turn.words or [turn])


def _spans(turns: Iterable[Turn]) -> tuple[Span, ...]:
    spans = ((round(start_s, 3), round(end_s, 3)) for start_s, end_s, _ in _said(turns))
    return tuple(span for span in joined(spans, _BETWEEN_WORDS_S) if span[1] > span[0])
