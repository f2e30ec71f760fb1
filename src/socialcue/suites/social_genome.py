"""Read Social Genome's and Social-IQ 2.0's files as a suite, and download them with their clips."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, StoppedError, TransientError, listing, missing_extra
from socialcue.core.items import LETTERS
from socialcue.core.paths import write_text
from socialcue.files.tables import Row, read_table
from socialcue.files.text import read_head, read_json
from socialcue.suites.github import RESUMES, PinnedFile
from socialcue.suites.suite import Fetched, ParsedSuite, SuiteSource, require_space, validate

NAME = "social-genome"
# The files lie where the authors' own script leaves them. The list of lost videos is ours.
_QUESTIONS = "qa_test.json"
_VIDEOS = "video"
_CAPTIONS = "transcript"
_LOST = "unavailable.json"
_OPTIONS = ("a0", "a1", "a2", "a3")
_COLUMNS = ("qid", "q", "vid_name", *_OPTIONS)
_SPLITS = "qa"
"""Social-IQ keeps its question files in a folder of this name, beside the videos' folder."""
_NOT_FETCHED = "its video has not been fetched"
_NOT_OFFICIAL = (
    "Social Genome's human traces are private. For its official scores, submit the file that "
    "socialcue export --format evalai writes."
)
_GENOME = "CMU-MultiComp-Lab/social-genome/7646cde"
_SOCIAL_IQ = "abwilf/Social-IQ-2.0-Challenge/1f376898c81ffc270473bc00a2a5b9226096023f"
_TRIMS = "trims.json"
_FILES = {
    _QUESTIONS: f"{_GENOME}/{_QUESTIONS}",
    _TRIMS: f"{_GENOME}/{_TRIMS}",
    "social-iq/qa_train.json": f"{_SOCIAL_IQ}/siq2/qa/qa_train.json",
    "social-iq/qa_val.json": f"{_SOCIAL_IQ}/siq2/qa/qa_val.json",
}

_TERMS = "The videos are their owners', under YouTube's terms. See https://github.com/CMU-MultiComp-Lab/social-genome"
_BYTES_PER_CLIP = 15_000_000
_MOST_FAULTS_IN_A_ROW = 5
"""After so many faults, the network is down or YouTube has turned us away, and going on would not help."""


def _read_lost(folders: Iterable[Path]) -> dict[str, str]:
    """Read why each lost video cannot be had, by its id, from the first folder that has such a list."""
    path = next((folder / _LOST for folder in folders if (folder / _LOST).is_file()), None)
    lost = {} if path is None else read_json(path)
    if not isinstance(lost, dict):
        raise InputError(f"{path} is not a list of lost videos. Delete it, and fetch again.")
    return {video: str(reason) for video, reason in lost.items()}


class _GoldAnswer(NamedTuple):
    letter: str
    path: Path
    place: str


def _question_key(row: Row) -> tuple[str, ...]:
    """Identify a question by its id and options, since ids repeat and Social Genome changed many options."""
    return tuple(" ".join(row.cells[name].split()) for name in ("qid", *_OPTIONS))


def _answer_letter(row: Row, path: Path) -> str | None:
    index = row.cells.get("answer_idx", "")
    if index not in ("", "0", "1", "2", "3"):
        raise InputError(f"{path}, {row.place}: answer_idx is {index!r:.40}. It must be 0, 1, 2 or 3.")
    return LETTERS[int(index)] if index else None


def _read_labels(paths: Sequence[Path]) -> dict[tuple[str, ...], _GoldAnswer]:
    labels: dict[tuple[str, ...], _GoldAnswer] = {}
    for path in paths:
        for row in read_table(path, ("qid", *_OPTIONS, "answer_idx")):
            if letter := _answer_letter(row, path):
                first = labels.setdefault(_question_key(row), _GoldAnswer(letter, path, row.place))
                if first.letter != letter:
                    raise InputError(
                        f"{path}, {row.place} gives {row.cells['qid']} the answer {letter}, and "
                        f"{first.path}, {first.place} gives it {first.letter}. Delete one of them."
                    )
    return labels


def read(source: SuiteSource) -> ParsedSuite | None:
    """Read a question file, with the clips and captions beside it. Return None for any other source."""
    path = _question_file(source.path)
    if path is None:
        return None
    rows = read_table(path, _COLUMNS)
    own = [_answer_letter(row, path) for row in rows]
    labels = _read_labels(source.answers)
    joined = [
        None if letter else labels.get(_question_key(row)) for row, letter in zip(rows, own, strict=True)
    ]
    if source.answers and not any(joined) and not all(own):
        log.warning("--answers labels no question of %s: none has the same id and the same options.", path)
    home = path.resolve().parent
    clips = _video_fields({row.cells["vid_name"] for row in rows}, home, source.media)
    items, seen = [], Counter[str]()
    for row, letter, label in zip(rows, own, joined, strict=True):
        name = row.cells["qid"]
        seen[name] += 1
        item = {
            # Social-IQ gives some ids to two questions. The second becomes ID#2.
            "id": f"{name}#{seen[name]}" if name and seen[name] > 1 else name,
            "axis": "why",
            "question": row.cells["q"],
            "options": [row.cells[option] for option in _OPTIONS],
            "answer": label.letter if label else letter,
        }
        items.append(item | clips[row.cells["vid_name"]])
    is_genome = not any(own) and home.name != _SPLITS
    notes = {"why": _NOT_OFFICIAL} if is_genome else {}
    if any(joined):
        notes["why.accuracy"] = _accuracy_caveat([label.path for label in joined if label], len(rows))
    data = {
        "name": NAME if is_genome else f"social-iq-{path.stem.removeprefix('qa_')}",
        "origin": {"benchmark": NAME if is_genome else "social-iq"},
        "notes": notes,
        "items": items,
    }
    return validate(data, path, places=[row.place for row in rows])


def _question_file(path: Path) -> Path | None:
    if not path.is_dir():
        return path if _holds_questions(path) else None
    candidates = (file for pattern in ("qa_*", f"{_SPLITS}/qa_*") for file in sorted(path.glob(pattern)))
    found = [file for file in candidates if file.is_file() and _holds_questions(file)]
    if path / _QUESTIONS in found and path.name != _SPLITS:
        return path / _QUESTIONS
    if len(found) > 1:
        raise InputError(listing(f"{path} holds several question files. Name one:", list(map(str, found))))
    return next(iter(found), None)


def _holds_questions(path: Path) -> bool:
    """Tell loosely whether this is a question file, so that a damaged one gets an error that says where."""
    words = set(re.findall(r"\w+", read_head(path)))
    return {"qid", "vid_name"} <= words and not {"axis", "media"} <= words


def _accuracy_caveat(sources: Sequence[Path], total: int) -> str:
    counts = ", ".join(f"{count:,} from {path.name}" for path, count in Counter(sources).most_common())
    return (
        f"--answers labels {len(sources):,} of {total:,} questions ({counts}), and accuracy is over those of "
        "them that were asked. "
        "They are a skewed subset, and a model may have been trained on Social-IQ's training items, "
        "so it is not comparable with the paper's."
    )


def _video_fields(videos: set[str], home: Path, media: Path | None) -> dict[str, dict[str, Any]]:
    """Return, for each video, the fields that its items share."""
    from socialcue.media.inspect import MEDIA_SUFFIXES

    root = home.parent if home.name == _SPLITS else home
    given = [] if media is None else [media.resolve()]
    found = _files_by_stem(
        [place for each in given or [root] for place in (each / _VIDEOS, each)], MEDIA_SUFFIXES
    )
    around = [*given, *(each.parent for each in given), root]
    captions = _files_by_stem([*(each / _CAPTIONS for each in around), *given], {".vtt"})
    transcripts = _transcripts({video: captions[video] for video in sorted(videos) if video in captions})
    lost = _read_lost([*given, root])
    return {
        video: {
            "media": video and str(found.get(video) or (given or [root])[0] / _VIDEOS / f"{video}.mp4"),
            "recording": video,
            "transcript": transcripts.get(video),
            "unavailable": None if video in found else lost.get(video, _NOT_FETCHED),
        }
        for video in videos
    }


def _files_by_stem(folders: Sequence[Path], suffixes: Iterable[str]) -> dict[str, Path]:
    """Index files by name without suffix. Of namesakes, the first folder's wins, and in it an MP4 file."""
    found: dict[str, Path] = {}
    for folder in folders:
        for file in sorted(folder.glob("*"), key=lambda file: (file.suffix != ".mp4", file.name)):
            if file.suffix.lower() in suffixes:
                found.setdefault(file.stem, file)
    return found


def _transcripts(captions: dict[str, Path]) -> dict[str, str]:
    from socialcue.transcripts import NoSpeechError, read_transcript

    texts, faults = {}, []
    for video, path in captions.items():
        try:
            texts[video] = " ".join(turn.text for turn in read_transcript([path]) if turn.text)
        except NoSpeechError:
            continue  # a clip without captions has a file without cues
        except InputError as error:
            faults.append(" ".join(str(error).split()))
    if faults:
        log.warning(
            listing("Some captions cannot be read, so their items have no transcript:", faults, most=3)
        )
    return texts


def fetch(folder: Path, *, first: int | None = None) -> Fetched:
    """Download what the folder still lacks. A video that was lost is tried again, in case it is back."""
    if find_spec("yt_dlp") is None:
        raise missing_extra("Fetching Social Genome's clips", "fetch")
    for name, address in _FILES.items():
        if not (folder / name).is_file():
            PinnedFile(address, _starts_as_json).download(folder / name)
    questions = Counter(row.cells["vid_name"] for row in read_table(folder / _QUESTIONS, _COLUMNS))
    # An id becomes a file's name and a part of an address.
    if odd := [video for video in questions if not re.fullmatch(r"[\w-]+", video)]:
        raise InputError(
            f"{folder / _QUESTIONS}: {odd[0]!r} is not a video's id. Delete it, and fetch again."
        )
    lost = _fetch_clips(list(questions)[:first], folder)
    held = [video for video in questions if (folder / _VIDEOS / f"{video}.mp4").is_file()]
    counts = {
        "questions": questions.total(),
        "clips": len(held),
        "questions with their clip": sum(questions[video] for video in held),
    }
    return Fetched(folder, counts, {video: lost[video] for video in lost if video not in held}, _TERMS)


def _starts_as_json(content: bytes) -> bool:
    """Tell JSON and JSON Lines from a proxy's login page, which would pass for the file once saved."""
    return content.lstrip().startswith((b"[", b"{"))


def _fetch_clips(videos: list[str], folder: Path) -> dict[str, str]:
    """Download the missing clips, and return why each lost video cannot be had. Other faults raise."""
    from socialcue.suites.youtube import VideoUnavailableError, fetch_clip

    offsets, lost = read_json(folder / _TRIMS), _read_lost([folder])
    if not isinstance(offsets, dict):
        raise InputError(f"{folder / _TRIMS} is not a table of offsets. Delete it, and fetch again.")
    paths = {
        video: (folder / _VIDEOS / f"{video}.mp4", folder / _CAPTIONS / f"{video}.vtt") for video in videos
    }
    lacking = [video for video in videos if not all(path.is_file() for path in paths[video])]
    require_space(folder, len(lacking) * _BYTES_PER_CLIP)
    if lacking:
        log.info("Clips to download into %s: %d. %s", folder, len(lacking), _TERMS)
    faults, in_a_row = [], 0
    with progress("Clips", len(videos), done=len(videos) - len(lacking)) as advance:
        for video in sorted(lacking, key=lost.__contains__):
            try:
                if not isinstance(offsets.get(video), int | float):
                    raise VideoUnavailableError("the benchmark does not say which 60 s of its video to take")
                fetch_clip(video, offsets[video], *paths[video])
                lost.pop(video, None)
                in_a_row = 0
            except VideoUnavailableError as error:
                lost[video] = str(error)
            except TransientError as error:
                faults.append(f"{video}: {error}")
                if (in_a_row := in_a_row + 1) == _MOST_FAULTS_IN_A_ROW:
                    break
            write_text(folder / _LOST, json.dumps(lost, indent=1, sort_keys=True) + "\n")
            advance()
    if faults:
        heading = f"Some clips were not downloaded this time, and are not counted as gone. {RESUMES}"
        raise StoppedError(listing(heading, faults, most=10))
    return lost
