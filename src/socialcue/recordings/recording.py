"""Open a recording of any layout as one media file, its transcript and the side that the target is on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Channel
from socialcue.files.values import folded
from socialcue.media.damage import check_whole
from socialcue.media.inspect import Source, digest_of, identify
from socialcue.media.sound import SIDES, stream_pcm
from socialcue.recordings.channels import Channels, channel_speech, legs_of_speaker, speech_by_leg
from socialcue.recordings.files import AGENT, CALLER, RecordingFiles, target_words
from socialcue.recordings.joining import Align, delays_of, join_channels, join_files
from socialcue.transcripts import NoSpeechError, Turn, may_be_other_data, read_transcript
from socialcue.transcripts.speakers import speaker_named

JOINED = "joined"
"""The subfolder of a suite or a run that holds the two-channel files and galleries made for it."""


class UnfitError(InputError):
    """The files can be read, but do not tell the party that `--target` names from the others."""


@dataclass(frozen=True)
class Recording:
    """What is known of a recording before its speech is found."""

    files: RecordingFiles
    source: Source
    """The user's own file, or the one of two channels that was made from their files or channels."""
    turns: Sequence[Turn] = ()
    faults: Mapping[Path, InputError] = field(default_factory=dict)
    """Why some of the files that looked like transcripts gave no turns."""
    side: Channel | None = None
    """The target's channel, where its name or the layout tells that."""
    saved: Path | None = None
    """Where a transcript that is made for the recording is kept."""
    has_exact_times: bool = False
    """Whether its turns are found in its sound, since the user gave none."""
    places: Mapping[str, str] = field(default_factory=dict)
    """Where each person is in the picture, if it was composed of their own videos."""

    def __str__(self) -> str:
        return " with ".join(map(str, self.files.parties.values() or [self.files.recording]))

    @property
    def media(self) -> Path:
        return Path(self.source.path)

    @property
    def speakers(self) -> list[str]:
        return sorted({turn.speaker for turn in self.turns if turn.speaker})

    @property
    def targets(self) -> list[str]:
        """List the speakers, parties and channels that `--target` can name."""
        return [*self.speakers, *(self.files.parties or (SIDES if self.source.info.channels > 1 else ()))]

    @property
    def mixed_sound(self) -> str:
        """Describe the sound of a recording that has no sides, for an error."""
        kinds = (
            "no sound",
            "one mixed channel",
            "the same sound on both channels",
            "more than two channels, which --target must part into two sides (as in --target 2,3)",
        )
        return kinds[min(self.source.info.channels, 3)]

    @property
    def lack_of_speakers(self) -> str:
        """Say why no speaker is known, for an error."""
        transcripts = self.files.transcripts
        return f"{transcripts[0].name} names no speakers" if transcripts else "it has no transcript"

    def hear(self, advance: Callable[[float], object] = float) -> Channels:
        """Find the speech on each side, which is none for a mix. `advance` is told the seconds heard."""
        check_whole(self.media)
        has_sides = self.source.info.channels == len(SIDES)
        return channel_speech(stream_pcm(self.media, channels=2), advance) if has_sides else {}

    def require_transcripts(self, needs_speakers: bool = True) -> None:
        """Raise the first fault, but for those of side files that the recording can do without."""
        read = {path.stem for path in self.files.transcripts if path not in self.faults}
        for path, fault in self.faults.items():
            if not (may_be_other_data(path) and (path.stem in read or not needs_speakers)):
                raise fault


def open_recording(
    files: RecordingFiles, target: str | None, align: Align | None, out: Path, known: Sequence[Source] = ()
) -> Recording:
    """Read the transcripts, and join files or channels in `out`. `known` saves reading unchanged files."""

    def source_of(path: Path) -> Source:
        return identify(path, next((source for source in known if source.path == str(path)), None))

    def joined_path(*made_from: object) -> Path:
        # Named after its content, so that a suite never finds other sound under a name that it holds.
        return out.absolute() / JOINED / f"{files.name}.{fingerprint(made_from)[:8]}.wav"

    delays_s = delays_of(list(files.parties.values()), align) if files.parties else {}
    turns, faults = _read_transcripts(files, delays_s)
    speaker = speaker_named(target, (turn.speaker for turn in turns))
    if files.parties:
        right, is_target = _parties_on_right(files, target, speaker)
        path = joined_path([(digest_of(path), path in right, at_s) for path, at_s in delays_s.items()])
        if not path.exists():
            join_files(delays_s, right, path)
        return Recording(files, source_of(path), turns, faults, "right" if is_target else None)
    source = source_of(files.recording)
    numbers = set() if speaker and folded(speaker) not in SIDES else _channel_numbers(target)
    # A joined file has no picture, so a video that its transcript can serve stays as it is.
    is_filmed = source.info.has_picture and turns and not numbers
    if source.info.channels > len(SIDES) and not is_filmed:
        path = joined_path(source.digest, target, list(map(repr, turns)))
        if path.exists() or _join_legs(source, target, numbers, speaker, turns, path):
            return Recording(files, source_of(path), turns, faults, "right" if numbers or speaker else None)
    sides = [side for number, side in enumerate(SIDES, 1) if number in numbers and source.info.channels > 1]
    return Recording(files, source, turns, faults, sides[0] if len(sides) == 1 else None)


def _read_transcripts(
    files: RecordingFiles, delays_s: Mapping[Path, float]
) -> tuple[list[Turn], dict[Path, InputError]]:
    """Read the files that can be read. Whether the others matter is known only once the sound is heard."""
    session = Path(files.name).name
    late = {path: delays_s[own] for path in files.transcripts if (own := files.party_file(path))}
    try:
        return read_transcript(files.transcripts, session, late) if files.transcripts else [], {}
    except InputError as error:
        if files.is_transcript_given and not isinstance(error, NoSpeechError):
            raise
    faults = {}
    for path in files.transcripts:
        try:
            read_transcript([path], session)
        except InputError as error:
            faults[path] = error
    readable = [path for path in files.transcripts if path not in faults]
    return read_transcript(readable, session, late) if readable else [], faults


def _channel_numbers(target: str | None) -> set[int]:
    """Return the channels that a target names, counted from 1. It names none if it is a name."""
    words = [{"left": "1", "right": "2"}.get(word, word) for word in target_words(target)]
    return set(map(int, words)) if all(map(str.isdecimal, words)) else set()


def _parties_on_right(
    files: RecordingFiles, target: str | None, speaker: str | None
) -> tuple[list[Path], bool]:
    """Choose the files for the right channel: the target's, or else the agent's. Say if it is the target."""
    named = [word for word in files.parties if word in target_words(target)]
    agents = [word for word in files.parties if AGENT.fullmatch(word)]
    right = [word for word in files.parties if word in (named or agents or ["out"])]
    others = [word for word in files.parties if word not in right]
    unknown = [word for word in others if not CALLER.fullmatch(word)]
    if not others:
        raise UnfitError(f"--target {target!r} names every party of {files.name}. Leave the caller out.")
    if unknown and others[1:] and len(named) < 2:
        raise UnfitError(
            f"{files.parties[unknown[0]]} is a further party of {files.name}. If it is on the agent's side, "
            f"give --target {','.join([*right, unknown[0]])}. Otherwise put caller2 or mix in its name."
        )
    means_agent = not speaker and bool(_channel_numbers(target) or AGENT.fullmatch(folded(target or "")))
    return [files.parties[word] for word in right], bool(named or (agents and means_agent))


def _join_legs(
    source: Source,
    target: str | None,
    numbers: set[int],
    speaker: str | None,
    turns: Sequence[Turn],
    into: Path,
) -> bool:
    """Make two sides of three or more channels. Return False if they do not hold the parties apart."""
    media, count = Path(source.path), source.info.channels
    check_whole(media)
    legs = speech_by_leg(stream_pcm(media, channels=count), count)
    others = sorted(legs.keys() - numbers)
    if numbers and not numbers & legs.keys() and (others[1:] or not 0 < min(numbers) <= count):
        raise UnfitError(
            f"--target {target!r} is no channel of {media} with speech of its own. "
            f"Choose from: {', '.join(map(str, legs))}."
        )
    if folded(target or "") in SIDES and others[1:]:
        raise UnfitError(
            f"{media} has speech on channels {', '.join(map(str, legs))}, and {target} names only one. "
            f"Give all of the agent's channels by number: --target {min(numbers)},{others[-1]} if it goes on "
            f"in channel {others[-1]}, as after a transfer, or --target {min(numbers)} if the others are "
            "all callers."
        )
    if numbers:
        right = numbers & legs.keys() or numbers
    elif speaker:
        right = legs_of_speaker(speaker, turns, legs)
    else:
        right = {max(legs)} if len(legs) == len(SIDES) else set()
    if not (right and (left := legs.keys() - right)):
        return False
    join_channels(media, count, left, right, into)
    return True
