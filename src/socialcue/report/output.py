"""Let results and pages replace earlier ones, and never any other file."""

import re
from pathlib import Path

from socialcue.core.errors import would_overwrite
from socialcue.core.paths import write_text
from socialcue.files.tables import peek_columns

_HEAD_LENGTH = 1_000_000
_CITED = "socialcue|xie2026socialomni|mathur2025socialgenome|wilf2023socialiq"
_OPENINGS = {
    "report": r"<!doctype html>.{,2000}?<title>[^<]* · socialcue</title>",
    "junit": r'<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite [^>]*name="socialcue gate',
    "markdown": r"# Results on [^\n]*\n.*@misc\{socialcue,",
    "latex": r"(\\documentclass\{article\}.{,150}?\\begin\{document\}\s*)?% Written by socialcue",
    "method": r"We evaluated [^\n]* with socialcue ",
    "bibtex": rf"(@\w+\{{({_CITED}),\n(  [^\n]*\n)+\}}\s*)+\Z",
    "evalai": r"\ufffd\x04.*?steps_modalities",
}
"""How each kind of result begins. They are known by their content, since CI brings them from elsewhere."""
_TABLES = (
    {"model", "id", "axis", "status", "gold"},
    {"model", "tag", "slice", "metric", "signature"},
    {"model", "alias", "original"},
)


def check_result_path(path: Path) -> None:
    """Refuse a path that holds anything but results or a page that socialcue wrote."""
    if path.is_file() and path.stat().st_size and not _is_result(path):
        raise would_overwrite(path, "is not a result that socialcue wrote")


def write_result(path: Path, text: str) -> None:
    check_result_path(path)
    write_text(path, text)


def _is_result(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        columns = set(peek_columns(path, ("model",)))
        if any(own <= columns for own in _TABLES):
            return True
    with path.open(encoding="utf-8", errors="replace") as file:
        head = file.read(_HEAD_LENGTH)
    return any(re.match(opening, head, re.DOTALL) for opening in _OPENINGS.values())
