"""The version of a scoring rule whose values are stored."""

from pathlib import Path

from socialcue.core.record import fingerprint
from socialcue.nets import embeddings, weights


def rule_version(module_file: str) -> str:
    """Hash a rule's source, the embedding network's and its pinned weights, so that any edit shows."""
    files = (module_file, embeddings.__file__, weights.__file__)
    return fingerprint([Path(file).read_text(encoding="utf-8") for file in files])
