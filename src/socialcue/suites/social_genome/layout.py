"""Where the files lie: as the authors' own script leaves them, with our list of the videos that have gone."""

import json
from collections.abc import Iterable
from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.core.paths import write_text
from socialcue.files.text import read_json

NAME = "social-genome"
QUESTIONS = "qa_test.json"
VIDEOS = "video"
CAPTIONS = "transcript"
LOST = "unavailable.json"


def read_lost(folders: Iterable[Path]) -> dict[str, str]:
    """Why each video cannot be had, by its id."""
    path = next((folder / LOST for folder in folders if (folder / LOST).is_file()), None)
    lost = {} if path is None else read_json(path)
    if not isinstance(lost, dict):
        raise InputError(f"{path} is not a list of lost videos. Delete it, and fetch again.")
    return {video: str(reason) for video, reason in lost.items()}


def write_lost(folder: Path, lost: dict[str, str]) -> None:
    write_text(folder / LOST, json.dumps(lost, indent=1, sort_keys=True) + "\n")
