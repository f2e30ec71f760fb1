"""The files of the authors' repository that hold the leaderboard's replies and scores."""

import csv
from importlib import resources

from socialcue.suites.github import PinnedFile, has_hash, is_json

GITHUB = "MAC-AutoML/SocialOmni"


def bundled_rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((resources.files(__package__) / name).read_text("utf-8").splitlines()))


def result_files() -> dict[str, PinnedFile]:
    """List the files by FOLDER/FILE, from the top of the leaderboard, with the authors' own hashes."""
    return {
        row["path"].partition("/")[2]: PinnedFile(
            f"{GITHUB}/{row['commit']}/evaluation/results/{row['path']}",
            has_hash(row["sha256"]) if row["sha256"] else is_json,
        )
        for row in bundled_rows("files.csv")
    }
