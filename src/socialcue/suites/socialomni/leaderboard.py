"""Download the per-item files behind SocialOmni's leaderboard, with the labels and no videos."""

from pathlib import Path

from socialcue.core.console import progress
from socialcue.suites.socialomni import fetch_labels
from socialcue.suites.socialomni.files import GITHUB, result_files
from socialcue.suites.socialomni.protocol import fetch_texts
from socialcue.suites.suite import Fetched, SuiteSource

NAME = "socialomni-results"
_TERMS = f"The authors state no licence. See https://github.com/{GITHUB}"


def read(source: SuiteSource) -> None:
    """Read nothing: the downloaded labels lie in SocialOmni's own layout, so its reader finds them."""


def fetch(folder: Path, *, first: int | None = None) -> Fetched:
    """Download what the folder still lacks. `first` takes only the top of the leaderboard."""
    models = list(dict.fromkeys(Path(name).parent for name in result_files()))
    wanted = {name: file for name, file in result_files().items() if Path(name).parent in models[:first]}
    with progress("Downloading", len(wanted)) as advance:
        for name, file in wanted.items():
            file.download(folder / name)
            advance()
    fetch_texts(folder)
    fetch_labels(folder)
    held = {"models' replies and scores": sum((folder / model).is_dir() for model in models)}
    return Fetched(folder, held, {}, _TERMS, "import {0} --suite {0} --out runs/leaderboard")
