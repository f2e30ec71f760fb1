"""Write a built suite, and never over one that holds a person's work."""

from pathlib import Path

from socialcue.core.errors import InputError, write_errors
from socialcue.core.record import fingerprint
from socialcue.files.text import read_json
from socialcue.suites.native import SUITE_FILE, validate, write_suite
from socialcue.suites.suite import Suite

_CHECKSUM_KEY = "built"


def check_replaceable(out: Path) -> None:
    path = out / SUITE_FILE
    if file := next((folder for folder in (out, *out.parents) if folder.is_file()), None):
        raise InputError(f"{file} is a file. Give a folder with --out.")
    if not path.exists():
        return
    try:
        # The seal is of the items as they were written, before `load_suite` completes an old one.
        data = read_json(path)
        suite = validate(data if isinstance(data, dict) else {}, path).checked()
        untouched = suite.origin.get(_CHECKSUM_KEY) == _checksum(suite)
    except InputError:
        untouched = False
    if not untouched:
        raise InputError(
            f"{path} was edited, or was not made by socialcue, so it is left as it is. "
            "Choose another --out, or delete it."
        )


def write_sealed(suite: Suite, out: Path) -> Path:
    # A long build leaves time for an edit.
    check_replaceable(out)
    with write_errors(out):
        return write_suite(suite.replace(origin={_CHECKSUM_KEY: _checksum(suite)}), out)


def _checksum(suite: Suite) -> str:
    origin = {key: value for key, value in suite.origin.items() if key != _CHECKSUM_KEY}
    return fingerprint([suite.name, suite.notes, origin, suite.digest()])[:16]
