"""Download a small, balanced sample of CREMA-D, and make it a suite."""

import hashlib
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, StoppedError, write_errors
from socialcue.core.paths import replacing
from socialcue.suites.deliveries import of_takes, write_matched
from socialcue.suites.deliveries.corpora import CREMA_D, VOTES_FILE, Take, Votes, read_votes, take_of
from socialcue.suites.github import RESUMES, cause_of
from socialcue.suites.output import check_replaceable
from socialcue.suites.suite import Fetched, SuiteSource

if TYPE_CHECKING:
    from httpx2 import Client

NAME = "crema-d"
_REVISION = "CheyneyComputerScience/CREMA-D/1658cd342dff90010aa843eaeebd53610a08b1dc"
TEXT_URL = f"https://raw.githubusercontent.com/{_REVISION}"
"""This address gives the table of votes, and each recording's Git LFS pointer, which holds its hash."""
MEDIA_URL = f"https://media.githubusercontent.com/media/{_REVISION}"
_TERMS = (
    f"{CREMA_D.credit} Its authors ask users to register: https://github.com/CheyneyComputerScience/CREMA-D"
)

_ORIGINALS = "crema-d-originals"
_FEELINGS = ("angry", "happy", "neutral", "sad")
"""With its other two, hardly an actor's twin was heard as intended throughout."""
_FEWEST_SPEAKERS = 3
_PARALLEL_FILES = 4


def read(source: SuiteSource) -> None:
    """Refuse a download that is unfinished. A finished one has a suite.json, and is read as any suite is."""
    if (source.path / _ORIGINALS).is_dir():
        raise InputError(f"The download is unfinished. Resume it: socialcue fetch {NAME} --out {source.path}")


def sample(votes: Votes) -> list[list[Take]]:
    """List the twins that listeners heard as intended by voice and by both, the commonest sentence first."""
    heard: dict[str, dict[str, Take]] = defaultdict(dict)
    takes = filter(None, (take_of(Path(f"{name}.flv")) for name in sorted(votes)))
    for take in sorted(takes, key=lambda take: take.strength):
        right = votes[take.path.stem]
        if (
            take.feeling in _FEELINGS
            and not take.unfit
            and right["voicevote"] == right["multimodalvote"] == 1
        ):
            heard[take.twin][take.feeling] = take
    by_sentence = defaultdict(list)
    for _, twin in sorted(heard.items()):
        if len(twin) == len(_FEELINGS):
            by_sentence[twin[_FEELINGS[0]].sentence].append(list(twin.values()))
    sentences = sorted(by_sentence.values(), key=len, reverse=True)
    return [twin for twins in sentences if len(twins) >= _FEWEST_SPEAKERS for twin in twins]


def fetch(folder: Path, *, first: int | None = None) -> Fetched:
    """Download what the folder still lacks. `first` is rounded up to whole twins."""
    import httpx2

    check_replaceable(folder)
    originals = folder / _ORIGINALS
    try:
        with httpx2.Client(follow_redirects=True, timeout=60) as http, write_errors(folder):
            if not (votes := originals / VOTES_FILE).is_file():
                with replacing(votes) as scratch:
                    scratch.write_bytes(_get(http, f"{TEXT_URL}/{VOTES_FILE}"))
                    read_votes(scratch)  # A page from a proxy must not be kept as the table.
            twins = sample(read_votes(votes))[: first and -(-first // len(_FEELINGS))]
            takes = [take._replace(path=originals / take.path) for twin in twins for take in twin]
            if lacking := [take.path for take in takes if not take.path.is_file()]:
                log.info("Clips to download into %s: %d. %s", folder, len(lacking), _TERMS)
            with (
                ThreadPoolExecutor(_PARALLEL_FILES) as pool,
                progress("Downloading", len(lacking)) as advance,
            ):
                for _ in pool.map(partial(_download, http), lacking):
                    advance()
    except (httpx2.HTTPError, ValueError) as error:
        raise StoppedError(
            f"The download of CREMA-D stopped: {cause_of(error)}\n{RESUMES} "
            "With a copy of your own, run: socialcue build FOLDER --out suite"
        ) from None
    found = of_takes(takes, folder, votes)
    found.suite = found.suite.replace(name=NAME)
    items = write_matched(found, folder).items
    counts = {"emotion items": len(items), "speakers": len({item.unit for item in items})}
    lost = {f"clip {number}": reason for number, reason in enumerate(found.failed, 1)}
    return Fetched(folder, counts, lost, _TERMS)


def _download(http: "Client", path: Path) -> None:
    pointer, content = (_get(http, f"{url}/VideoFlash/{path.name}") for url in (TEXT_URL, MEDIA_URL))
    if re.findall(rb"sha256:(\w+)", pointer) != [hashlib.sha256(content).hexdigest().encode()]:
        raise ValueError(f"{path.name} does not have the hash that its publishers give.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def _get(http: "Client", url: str) -> bytes:
    return http.get(url).raise_for_status().content
