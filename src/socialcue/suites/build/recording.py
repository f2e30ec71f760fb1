"""From one recording and whatever transcript it has, to a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.media.inspect import MediaInfo, identify, inspect
from socialcue.suites.build.fit import fitted
from socialcue.suites.build.hearing import channel_turns, with_speakers, with_words
from socialcue.suites.build.lines import Line, as_written
from socialcue.suites.build.pairs import Pair
from socialcue.suites.build.voice import listen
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
class Heard:
    info: MediaInfo
    lines: Sequence[Line]
    warnings: Sequence[str]
    saved: Path | None = None
    """The transcript that was made here, if one was."""

    @property
    def tags(self) -> dict[str, str]:
        """What every item from this recording should say of its labels."""
        source = {"labels": "model-labelled"} if self.saved else {}
        return source | ({"times": "unconfirmed"} if self.warnings else {})

    @property
    def speakers(self) -> list[str]:
        return sorted({line.speaker for line in self.lines if line.speaker})


def hear(pair: Pair, saved_in: Path) -> Heard:
    turns = read_transcript(pair.transcripts, pair.recording.stem) if pair.transcripts else []
    try:
        info = inspect(pair.recording)
    except InputError as error:
        raise (error if pair.transcripts else NothingToBuildError(str(error))) from None
    saved = None
    if not any(turn.speaker for turn in turns) or not any(turn.text for turn in turns):
        # Named after what it was made from, so that another recording of the same name never gets it.
        made_from = fingerprint([identify(pair.recording).digest, list(map(repr, turns))])
        saved = saved_in / f"{pair.name}.{made_from[:8]}.vtt"
        if not saved.exists():
            if not (completed := _completed(turns, pair, info)):
                raise NothingToBuildError(
                    f"No words were recognised in {pair.recording}. Give its transcript."
                )
            write_vtt(saved, completed)
        turns = read_transcript([saved])
    if not info.has_sound:
        inside = [turn for turn in turns if turn.end_s <= info.duration_s]
        return Heard(
            info,
            list(map(as_written, inside)),
            ["it has no sound, so the transcript's times stand unchecked."],
        )
    (track,) = listen(pair.recording, info.duration_s)
    return Heard(info, *fitted(turns, track, info.duration_s), saved)


def _completed(turns: Sequence[Turn], pair: Pair, info: MediaInfo) -> list[Turn]:
    if not info.has_sound:
        raise NothingToBuildError(
            f"{pair.recording} has no sound to transcribe. Give a transcript with speakers and words."
        )
    if any(turn.speaker for turn in turns):
        return with_words(turns, pair.recording, by_channel=False)
    timed = channel_turns(pair.recording, info.duration_s) if info.channels == 2 else []
    if not timed:
        lack = f"{pair.transcripts[0].name} names no speakers" if turns else "it has no transcript"
        raise NothingToBuildError(f"{pair.recording} has one mixed channel, and {lack}. {_DIARISE}")
    if any(turn.text for turn in turns):
        return with_speakers(turns, timed)
    return with_words(timed, pair.recording, by_channel=True)
