"""Download single files from a GitHub repository, at a pinned commit."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from socialcue.core.errors import StoppedError, write_errors
from socialcue.core.paths import replacing

RESUMES = "What is complete is kept, and the same command resumes."


def cause_of(error: Exception) -> str:
    """Say in one line why a download failed."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def is_json(content: bytes) -> bool:
    try:
        return isinstance(json.loads(content), dict | list)
    except ValueError:
        return False


def has_hash(sha256: str) -> Callable[[bytes], bool]:
    return lambda content: hashlib.sha256(content).hexdigest() == sha256


class PinnedFile(NamedTuple):
    address: str
    """OWNER/REPOSITORY/COMMIT/PATH."""
    is_intact: Callable[[bytes], bool]

    def is_at(self, path: Path) -> bool:
        return path.is_file() and self.is_intact(path.read_bytes())

    def download(self, path: Path) -> None:
        """Save the file, unless it is there already. Anything else that the site sends is not saved."""
        import httpx2

        if self.is_at(path):
            return
        site = os.environ.get("SOCIALCUE_GITHUB_URL", "https://raw.githubusercontent.com")
        url = f"{site.rstrip('/')}/{self.address}"
        try:
            content = httpx2.get(url, follow_redirects=True, timeout=60).raise_for_status().content
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise StoppedError(
                f"{url} cannot be downloaded: {cause_of(error)}\nCheck the connection. {RESUMES}"
            ) from None
        if not self.is_intact(content):
            raise StoppedError(
                f"{url} did not give the file that was published, so it was not saved. It was cut short or "
                f"has changed, or a proxy answered.\nCheck the connection. {RESUMES}"
            )
        with write_errors(path), replacing(path) as scratch:
            scratch.write_bytes(content)
