"""Fetch a network's weights, from a hub or their makers' package, and do its costly work once."""

import functools
import hashlib
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, ParamSpec, TypeVar
from zipfile import ZipFile

import numpy as np
import xxhash
from filelock import FileLock

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, file_error, is_disk_full
from socialcue.core.paths import cache_folder, typed_path

_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "onnx-community/pyannote-segmentation-3.0": "733a93b6473d019a773298e08cefa686894b1854",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
"""The default networks are pinned, so that a new upload cannot change a score."""
_CONVERTIBLE = (
    "Name a model of the same kind as the default, in safetensors, or a folder made by "
    "ct2-transformers-converter."
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_KEPT = 512


def weights(name: str, files: Sequence[str], convert: Callable[[Path, Path], None] | None = None) -> Path:
    """Return the folder of a network that is ready to load. `name` is a repository on the hub, or a folder.

    `files` are the patterns to download, and `convert` fills a new folder from a folder of them. What already
    holds CTranslate2's `model.bin` needs no conversion.
    """
    given = typed_path(name)
    if given.is_dir() and (not convert or (given / "model.bin").exists()):
        return given
    folder = cache_folder("weights") / (_stamp(given) if given.is_dir() else name.replace("/", "--"))
    if folder.is_dir():
        return folder
    with FileLock(f"{folder}.lock"):
        if folder.is_dir():
            return folder
        # Both are named after the folder, so that an interrupted attempt is taken up again, not left behind.
        download, converted = Path(f"{folder}.download"), Path(f"{folder}.converted")
        ready = source = given if given.is_dir() else _download(name, files, download)
        if convert and not (source / "model.bin").exists():
            shutil.rmtree(converted, ignore_errors=True)
            converted.mkdir()
            with loading(source, "a model to convert", _CONVERTIBLE):
                convert(source, ready := converted)
        ready.rename(folder)
        shutil.rmtree(download, ignore_errors=True)
    return folder


class Wheel(NamedTuple):
    """A release of a Python package whose makers ship their weights inside it."""

    name: str
    version: str
    sha256: str
    files: tuple[str, ...]


def wheel_weights(wheel: Wheel) -> Path:
    """Return the folder that holds the wheel's `files`, by their base names.

    The wheel is only read. Installing it would bring gigabytes of packages, or an old numpy.
    """
    folder = cache_folder("weights") / f"{wheel.name}-{wheel.version}"
    if folder.is_dir():  # The lock is a file, and a cache that was filled elsewhere may be read-only.
        return folder
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            with TemporaryDirectory(dir=folder.parent) as scratch:
                ready = Path(scratch) / "ready"
                ready.mkdir()
                with ZipFile(_download_wheel(wheel, Path(scratch))) as archive:
                    for file in wheel.files:
                        (ready / Path(file).name).write_bytes(archive.read(file))
                ready.rename(folder)
    return folder


@contextmanager
def loading(folder: Path, kind: str, advice: str = "") -> Iterator[None]:
    """Turn whatever a library raises for a file that it cannot read into a message with the remedy."""
    try:
        yield
    except Exception as error:  # tokenizers, safetensors and onnxruntime raise nothing narrower.
        if isinstance(error, OSError) and is_disk_full(error):
            raise file_error(error, cache_folder("weights")) from None
        is_cached = folder.is_relative_to(cache_folder("weights"))
        remedy = "delete the folder, which is then fetched again" if is_cached else "copy it again"
        raise InputError(
            f"Cannot load {folder} as {kind} ({type(error).__name__}: {error!s:.300}). "
            f"If a file in it is cut short or damaged, {remedy}. {advice}".strip()
        ) from None


def onnx_session(path: str | Path) -> Any:
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    # Idle threads would otherwise spin, on cores that the other networks need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return InferenceSession(path, options, ["CPUExecutionProvider"])


def _stamp(folder: Path) -> str:
    """Name the conversion of a user's folder, so that the name changes when the folder does."""
    state = [(path, path.stat().st_mtime_ns) for path in sorted(folder.resolve().iterdir())]
    return f"{folder.resolve().name}-{xxhash.xxh64_hexdigest(repr(state).encode())}"


def _download(name: str, patterns: Sequence[str], folder: Path) -> Path:
    from httpx2 import HTTPError
    from huggingface_hub import hf_hub_download, model_info

    try:
        info = model_info(name, revision=_REVISIONS.get(name), timeout=30)
        log.info("Downloading %s, once, into %s", name, folder.parent)
        for file in (sibling.rfilename for sibling in info.siblings or ()):
            if any(fnmatch(file, pattern) for pattern in patterns):
                hf_hub_download(name, file, revision=info.sha, local_dir=folder, tqdm_class=_ProgressBar)
    except (OSError, ValueError, HTTPError) as error:
        if isinstance(error, OSError) and is_disk_full(error):
            raise file_error(error, folder) from None
        raise InputError(
            f"{name} is not a folder, and cannot be downloaded from the Hugging Face hub "
            f"({type(error).__name__}). Check the name and the connection, which is needed only once, "
            f"or copy {folder.parent} from a machine that has it."
        ) from None
    return folder


def _download_wheel(wheel: Wheel, folder: Path) -> Path:
    release = f"{wheel.name}=={wheel.version}"
    log.info("Downloading the weights in %s, once, into %s", release, folder.parent)
    # Every system asks for the same file, so that one checksum serves.
    target = ["--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.11"]
    command = [sys.executable, "-I", "-m", "pip", "download", "--no-deps", "--no-input", *target, release]
    done = subprocess.run([*command, "--dest", folder], capture_output=True, text=True, errors="replace")
    if not (path := next(folder.glob("*.whl"), None)):
        raise InputError(
            f"pip cannot download {release}, which holds a network's weights "
            f"({done.stderr.strip().rpartition(chr(10))[2]:.200}). Check the connection, which is needed "
            f"only once, or copy {folder.parent} from a machine that has it."
        )
    if hashlib.sha256(path.read_bytes()).hexdigest() != wheel.sha256:
        raise InputError(f"The {release} that pip found is not its makers' file. Check pip's package index.")
    return path


class _ProgressBar(ExitStack):
    """A download's progress bar, in place of the hub's own, which would scribble over a run's."""

    def __init__(self, desc: str = "", total: int | None = None, initial: int = 0, **_: Any) -> None:
        super().__init__()
        self._advance = self.enter_context(progress(f"{desc} (MB)", (total or 0) / 1e6, initial // 10**6))

    def update(self, count: float = 1) -> None:
        self._advance(count / 1e6)


def once(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Cache a function's results. Arrays count by their content, and other threads wait for the first."""
    slots_lock = threading.Lock()

    @functools.lru_cache(_KEPT)
    def slot(*_key: Hashable) -> tuple[threading.Lock, list[Result]]:
        return threading.Lock(), []

    @functools.wraps(work)
    def cached(*args: Any, **kwargs: Any) -> Result:
        key = [xxhash.xxh128_digest(arg.tobytes()) if isinstance(arg, np.ndarray) else arg for arg in args]
        with slots_lock:
            lock, results = slot(*key, *kwargs.items())
        with lock:
            if not results:
                results.append(work(*args, **kwargs))
            return results[0]

    return cached
