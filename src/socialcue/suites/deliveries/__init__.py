"""Make a suite of emotion items that are matched in level, from a corpus's files or from a team's sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from socialcue.axes.emotion import twins
from socialcue.axes.emotion.records import EmotionItem
from socialcue.core.console import progress
from socialcue.core.errors import InputError, listing, write_errors
from socialcue.core.paths import replacing
from socialcue.core.record import fingerprint
from socialcue.media import encode, picture, sound
from socialcue.media.cutter import cores
from socialcue.media.inspect import inspect
from socialcue.suites.deliveries.corpora import CREMA_D, VOTES_FILE, Take, listeners_note, read_votes, take_of
from socialcue.suites.output import check_replaceable, write_sealed
from socialcue.suites.suite import Suite, linked

LEVEL_DB = -26.0
"""The level of every delivery's speech, which leaves room for a shout's peaks."""
_FOLDER = "deliveries"
_VIDEO, _SOUND = (".mp4", ".flv", ".mov", ".mkv", ".webm"), (".wav", ".flac", ".mp3", ".ogg", ".m4a")
_POINTER = b"version https://git-lfs"
_CRF = 20
_ACTED = "Acted feeling is stronger than real feeling. The deliveries are matched in level."


@dataclass
class Deliveries:
    """Items that are yet to be matched in level, and an account of the files that gave none."""

    suite: Suite
    skipped: Counter[str] = field(default_factory=Counter)
    unused: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def in_folder(folder: Path, out: Path) -> Deliveries | None:
    """Read a folder of RAVDESS's or CREMA-D's files. Return None unless most of its recordings are such."""
    own = (out / _FOLDER).resolve()
    paths = [
        path
        for path in sorted(folder.resolve().rglob("[!.]*"))
        if path.suffix.lower() in (*_VIDEO, *_SOUND) and path.parent != own
    ]
    takes = {path: take for path in paths if (take := take_of(path))}
    if 2 * len(takes) <= len(paths):
        return None
    votes = (each / VOTES_FILE for each in (folder, folder.resolve().parent, *sorted(folder.glob("*/"))))
    found = of_takes(list(takes.values()), out, next(filter(Path.is_file, votes), None))
    found.unused += [f"{path}: its name is of neither corpus." for path in paths if path not in takes]
    return found


def of_suite(suite: Suite) -> Deliveries:
    """Take a team's own deliveries."""
    if others := sorted({item.axis for item in suite.items} - {"emotion"}):
        raise InputError(
            f"{suite.name} is a suite already, and has {' and '.join(others)} items. Of a suite, build only "
            "matches the levels of emotion items, so give those a sheet of their own."
        )
    return Deliveries(suite)


def of_takes(takes: Sequence[Take], out: Path, votes: Path | None) -> Deliveries:
    """Keep one take of each feeling in each twin, so that every answer is as common as the others."""
    skipped: Counter[str] = Counter()
    by_twin = defaultdict(list)
    for take in takes:
        if reason := take.unfit or _why_absent(take.path):
            skipped[reason] += 1
        else:
            by_twin[take.twin].append(take)
    kept = [take for twin in sorted(by_twin) for take in _strongest(by_twin[twin])]
    skipped["further takes or copies of a feeling"] += sum(map(len, by_twin.values())) - len(kept)
    items = [
        EmotionItem(
            id=f"{take.twin}-{take.feeling}",
            axis="emotion",
            media=str(take.path),
            feeling=take.feeling,
            words=take.words,
            twin=take.twin,
            speaker=take.speaker,
            tags={"delivery": "acted"},
        )
        for take in kept
    ]
    notes = {"emotion": " ".join([_ACTED, *sorted({take.corpus.credit for take in kept})])}
    rated = [take.path.stem.upper() for take in kept if take.corpus is CREMA_D]
    if votes and rated and (note := listeners_note(read_votes(votes), rated)):
        notes["emotion.accuracy"] = note
    return Deliveries(
        Suite(name=out.resolve().name or "deliveries", notes=notes, items=tuple(items)), +skipped
    )


def _why_absent(path: Path) -> str | None:
    with path.open("rb") as file:
        is_pointer = file.read(len(_POINTER)) == _POINTER
    return "Git LFS pointers in place of recordings (git lfs pull gets them)" if is_pointer else None


def _strongest(twin: Sequence[Take]) -> list[Take]:
    """Take video or sound alone for the whole twin, or the kind of file would give the feeling away."""
    kinds = []
    for suffixes in (_VIDEO, _SOUND):
        own = [take for take in twin if take.path.suffix.lower() in suffixes]
        own.sort(key=lambda take: (take.strength, -suffixes.index(take.path.suffix.lower())))
        kinds.append({take.feeling: take for take in own})
    return [take for _, take in sorted(max(kinds, key=len).items())]


def write_matched(found: Deliveries, out: Path) -> Suite:
    """Write a copy of each delivery at one level and its twin's length, and then their suite.

    What is left out is added to `found`.
    """
    check_replaceable(out)

    def attempt(item: EmotionItem) -> EmotionItem | str:
        try:
            return item if item.unavailable else _matched(item, lengths_s[item.twin], out.resolve() / _FOLDER)
        except InputError as error:
            return str(error)

    wanted = _in_whole_twins([item for item in found.suite.items if isinstance(item, EmotionItem)], found)
    lengths_s = {name: max(map(_length_s, twin)) for name, twin in twins.by_twin(wanted).items()}
    matched = []
    with ThreadPoolExecutor(cores()) as pool, progress("Matching levels", len(wanted)) as advance:
        for each in pool.map(attempt, wanted):
            if isinstance(each, str):
                found.failed.append(each)
            else:
                matched.append(each)
            advance()
    if not (items := _in_whole_twins(matched, found)):
        reasons = [*found.failed, *(f"skipped {reason} ({count})" for reason, count in found.skipped.items())]
        needed = "A twin takes one speaker's deliveries of the same words with at least two feelings."
        raise InputError(listing(f"These files gave no items, so no suite was written. {needed}", reasons))
    suite = found.suite.replace(items=linked(items)[0], origin={})
    write_sealed(suite, out)
    return suite


def _in_whole_twins(items: Sequence[EmotionItem], found: Deliveries) -> list[EmotionItem]:
    feelings = {name: {each.feeling for each in twin} for name, twin in twins.by_twin(items).items()}
    kept = [item for item in items if len(feelings[item.twin]) > 1]
    found.skipped += Counter({"deliveries whose twin has only one feeling": len(items) - len(kept)})
    return kept


def _length_s(item: EmotionItem) -> float:
    """Return a delivery's length, or 0 for a file that cannot be read, which is reported when copied."""
    with suppress(InputError):
        duration_s = inspect(Path(item.media)).duration_s
        return min(item.end_s or duration_s, duration_s) - item.start_s
    return 0.0


def _matched(item: EmotionItem, length_s: float, folder: Path) -> EmotionItem:
    """Copy a delivery, with its last frame held over silence so that its length says nothing."""
    info = inspect(source := Path(item.media))
    if (level_db := twins.level_db(item)) is None or not info.sample_rate:
        raise InputError(f"{source} holds no sound for the item {item.id}.")
    start_s, end_s = item.start_s, min(item.end_s or info.duration_s, info.duration_s)
    rate = 48_000 if info.size else info.sample_rate
    samples = sound.read_samples(source, start_s, end_s, rate, item.channel)
    pcm = sound.to_pcm(samples * 10 ** ((LEVEL_DB - level_db) / 20))[:, None]
    pcm = np.pad(pcm, ((0, max(round(length_s * rate) - len(pcm), 0)), (0, 0)))
    if info.size:
        size, fps = picture.fitted(info.size, None), info.fps or 30
        showings = picture.schedule(picture.frame_times(source, start_s, end_s), start_s, end_s, None)
        showings += picture.held(showings[-1], start_s + length_s, fps) if showings else []
        times_s = (showing.at_s - start_s for showing in showings)
        frames = zip(times_s, picture.decode(source, showings, size), strict=True)
        track = encode.encode_picture(frames, size, fps, _CRF)
        content = encode.mux(track, encode.encode_sound(pcm, rate), length_s)
    else:
        content = sound.wav_bytes(pcm, rate)
    # The hash keeps the copy from ever replacing a recording of the user's.
    name = re.sub(r"\W+", "-", item.id, flags=re.ASCII)[:60].strip("-")
    path = folder / f"{name}-{fingerprint([item.id, source.name])[:8]}.{'mp4' if info.size else 'wav'}"
    with write_errors(folder), replacing(path) as scratch:
        scratch.write_bytes(content)
    return item.replace(media=str(path), start_s=0.0, end_s=None, channel=None)
