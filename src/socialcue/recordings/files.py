"""Find the recordings that a user names, and tell by their names which files belong together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.files.values import folded
from socialcue.media.container import opened, sound_streams
from socialcue.media.inspect import MEDIA_SUFFIXES
from socialcue.transcripts import is_transcript

AGENT = re.compile(r"(agent|assistant|bot)\d?")
CALLER = re.compile(r"(caller|customer|user)\d?")
_MIX = re.compile("|audio|both|call|combined|composite|conversation|full|merged|mix|mixed|recording|stereo")
_VIDEO = (".mp4", ".mov", ".mkv", ".webm", ".m4v", ".avi", ".wmv", ".mpg", ".ogv", ".ts")
_VARIANT = re.compile(r"(_\d{3,4}x\d{3,4}|[._ -]transcript)$")
"""What meeting tools add to the name of one of a meeting's files."""
_SEPARATOR, _WORD = re.compile(r"[._ -]"), re.compile(r"[^._ -]+")
_SOUND_HEADER = re.compile(
    rb"(RIFF|RF64)....WAVE|FORM....AIF|OggS|fLaC|ID3[\x02-\x04]|\xff[\xe3\xf3\xfb]|\x1aE\xdf\xa3|#!AMR|\.snd|caff"
    rb"|....ftyp(?!hei|avi|mif)",
    re.DOTALL,
)


@dataclass(frozen=True)
class RecordingFiles:
    """The files that make up one recording."""

    name: str
    """The recording's path within the folder, without its suffix."""
    recording: Path
    """The recording's file, or one of them if each party has a file."""
    transcripts: tuple[Path, ...] = ()
    parties: Mapping[str, Path] = field(default_factory=dict)
    """Each party's own file, by the word that names the party: `bot` for 17_bot.wav."""
    is_transcript_given: bool = False
    """Whether the user named the transcripts. Those that were only found may turn out to be none."""

    @property
    def file_name(self) -> str:
        return self.name if self.parties else self.name + self.recording.suffix

    @property
    def is_video(self) -> bool:
        """Tell by its suffix whether the recording is one file with a picture."""
        return not self.parties and _is_video(self.recording)

    def party_file(self, transcript: Path) -> Path | None:
        """Return the party's own file after which a transcript is named, if there is one."""
        by_key = {_key(path): path for path in self.parties.values()}
        return next((by_key[key] for key in _owner_keys(transcript) if key in by_key), None)


def find_recordings(
    source: Path, given: Sequence[Path], ignored: Collection[Path], target: str | None, wants_picture: bool
) -> tuple[list[RecordingFiles], list[str]]:
    """Find the recordings at or below `source`. Also say which files are left unused, and why."""
    if missing := next((path for path in (source, *given) if not path.exists()), None):
        raise InputError(f"{missing} does not exist. Check the path.")
    if not source.is_dir():
        transcripts = tuple(given) or _beside(source, ignored)
        return [RecordingFiles(source.stem, source, transcripts, {}, bool(given))], []
    visible = [p for p in sorted(source.rglob("*")) if not re.search(r"(^|/)\.", _relative(p, source))]
    files = [path for path in visible if _is_wanted(path, ignored)]
    if not (media := list(filter(_is_media, files))):
        raise InputError(f"{source} holds no recording, such as a WAV, FLAC, MP3, Ogg or MP4 file.")
    calls = _calls(media, target, wants_picture)
    owners = {path: call for call in calls for path in (call.path, *call.parties.values(), *call.copies)}
    taken = {path.resolve() for path in given}
    named, corpus = _match(owners, given)
    found, strays = _match(owners, (p for p in files if p.resolve() not in taken and _is_transcript(p)))
    taken_names = {call.path.with_suffix("") for call in calls} | {source}
    recordings = []
    unused = [
        f"{p} is a link to a folder, and is not followed." for p in visible if p.is_symlink() and p.is_dir()
    ]
    for call in calls:
        is_folder = call.fills_folder and call.path.parent not in taken_names
        name = _relative(call.path.parent if is_folder else call.path.with_suffix(""), source)
        own = list(call.parties.values()) or [call.path]
        transcripts = named.get(call) or found.get(call) or tuple(corpus)
        recordings.append(
            RecordingFiles(name, own[0], transcripts, call.parties, transcripts != found.get(call))
        )
        kept = " and ".join(path.name for path in own)
        unused += [f"{path} is taken for the same recording as {kept}." for path in call.copies]
    used = {path for each in recordings for path in each.transcripts}
    unused += [f"{path} has no recording of its name." for path in (*corpus, *strays) if path not in used]
    return recordings, unused


def target_words(target: str | None) -> list[str]:
    """Split a target that names several channels or parties, such as "2,3"."""
    return [folded(word) for word in target.split(",")] if target else []


@dataclass(eq=False)
class _Call:
    """The media files of one recording, while they are being gathered."""

    path: Path
    """The call's file or, if each party has one, the path that a file of the whole call would have."""
    parties: dict[str, Path] = field(default_factory=dict)
    copies: list[Path] = field(default_factory=list)
    fills_folder: bool = False
    """Whether the call's files are named only for their parties, as in 17/agent.wav."""


def _calls(media: Sequence[Path], target: str | None, wants_picture: bool) -> list[_Call]:
    """Gather the files of each call: one for each party, a mix of them, or one in several formats."""
    by_key: dict[tuple[Path, str], _Call] = {}
    for path in sorted(media, key=lambda path: (_is_video(path) != wants_picture, not _has_suffix(path))):
        if (call := by_key.setdefault((path.parent, _key(path)), _Call(path))).path != path:
            call.copies.append(path)
    alike: dict[tuple[Path, str], dict[str, _Call]] = defaultdict(dict)
    for call in by_key.values():
        for word, rest in _without_a_word(call.path.stem):
            alike[call.path.parent, rest].setdefault(word, call)
    singles, paired = set(by_key.values()), []
    for (folder, rest), words in alike.items():
        own = {word: call for word, call in words.items() if call in singles and not _MIX.fullmatch(word)}
        parties = {word: call.path for word, call in own.items()}
        if len(own) < 2 or not _are_parties(parties, target):
            continue
        near = [*words.items(), *alike.get((folder, _second_before(rest)), {}).items()]
        mixes = {call for word, call in near if call in singles and _MIX.fullmatch(word)}
        if wants_picture and any(_is_video(call.path) for call in mixes):
            continue
        singles -= (merged := {*own.values(), *mixes})
        copies = {path for call in merged for path in (call.path, *call.copies)} - {*parties.values()}
        paired.append(
            _Call(folder / f"{rest or folder.resolve().name}.wav", parties, sorted(copies), not rest)
        )
    return sorted([*singles, *paired], key=lambda call: call.path)


def _without_a_word(stem: str) -> Iterator[tuple[str, str]]:
    """Yield each word of a name with what is left without it, and the empty word with the whole name."""
    yield "", stem
    for word in _WORD.finditer(stem):
        before, after = stem[: word.start()], stem[word.end() :]
        yield folded(word[0]), before.rstrip("._ -") + after if before else after.lstrip("._ -")


def _are_parties(files: Mapping[str, Path], target: str | None) -> bool:
    """Tell whether files whose names differ in these words alone each hold one party of a call."""
    named = [word for word in files if word in target_words(target)]
    has_roles = any(map(CALLER.fullmatch, files)) and bool(named or any(map(AGENT.fullmatch, files)))
    differ_at_end = all(folded(path.stem).endswith(word) for word, path in files.items())
    is_pair = len(files) == 2 and differ_at_end and bool(named or files.keys() == {"in", "out"})
    is_asked_for = any(not word.isdecimal() for word in named)
    # Otherwise call_1.wav and call_2.wav, or to_bot.wav and to_user.wav, may be two whole calls.
    return (has_roles or is_pair) and (is_asked_for or all(map(_is_mono, files.values())))


def _second_before(name: str) -> str:
    """Move a name's time stamp back a second. Pipecat stamps each file, and saves the mix first."""
    with suppress(ValueError, OverflowError):
        at = datetime.strptime(name[-15:], "%Y%m%d_%H%M%S") - timedelta(seconds=1)
        return f"{name[:-15]}{at:%Y%m%d_%H%M%S}"
    return name


def _beside(recording: Path, ignored: Collection[Path]) -> tuple[Path, ...]:
    """Find the transcripts of one recording among the files in its own folder."""
    key, call = _key(recording), _Call(recording)
    related = [
        p for p in sorted(recording.parent.iterdir()) if _key(p).startswith(key) and _is_wanted(p, ignored)
    ]
    others = {path: _Call(path) for path in related if _key(path) != key and _is_media(path)}
    return _match({recording: call} | others, filter(_is_transcript, related))[0].get(call, ())


def _match(
    owners: Mapping[Path, _Call], transcripts: Iterable[Path]
) -> tuple[dict[_Call, tuple[Path, ...]], list[Path]]:
    """Give each transcript to the call that has a file of its name. Also return those that have none."""
    by_key = defaultdict(set)
    for path, call in owners.items():
        by_key[_key(path)].add(call)
    matched, strays = defaultdict(list), []
    for transcript in transcripts:
        namesakes = next((by_key[key] for key in _owner_keys(transcript) if key in by_key), set())
        calls = {call for call in namesakes if call.path.parent == transcript.parent} or namesakes
        if len(calls) == 1:
            matched[next(iter(calls))].append(transcript)
        else:
            strays.append(transcript)
    return {call: _closest(call.path, paths) for call, paths in matched.items()}, strays


def _owner_keys(transcript: Path) -> list[str]:
    """List the keys of the files that a transcript may describe, best first: call.agent, and then call."""
    key = _key(transcript)
    return [key, *(key[: separator.start()] for separator in reversed(list(_SEPARATOR.finditer(key))))]


def _closest(recording: Path, transcripts: list[Path]) -> tuple[Path, ...]:
    """Prefer transcripts beside the recording to those elsewhere, and its very name to a longer one."""
    near = [path for path in transcripts if path.parent == recording.parent] or transcripts
    return tuple([path for path in near if _key(path) == _key(recording)] or near)


def _key(path: Path) -> str:
    """Reduce a file's name to what all the files of one recording share, even call.wav.bak."""
    stem = Path(path.stem)
    return _VARIANT.sub("", folded(stem.stem if _has_suffix(stem) else path.stem))


def _relative(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _is_wanted(path: Path, ignored: Collection[Path]) -> bool:
    return not path.is_dir() and path.resolve() not in ignored


def _has_suffix(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_SUFFIXES


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEO


def _is_media(path: Path) -> bool:
    """Tell a recording by its suffix or, as one downloaded by its id has none, by its first bytes."""
    if not _has_suffix(path) and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return bool(_SOUND_HEADER.match(file.read(12)))
    return _has_suffix(path)


def _is_mono(path: Path) -> bool:
    """Tell whether a file has one channel. An unreadable one does, so that its call reports the fault."""
    with suppress(InputError, OSError), opened(path) as container:
        return sum(stream.layout.nb_channels for stream in sound_streams(container)) <= 1
    return True


def _is_transcript(path: Path) -> bool:
    return not _is_media(path) and is_transcript(path)
