"""The key-free model: a cascade of small networks that listens, on the CPU."""

from socialcue.models.local.model import LocalModel

__all__ = ["LocalModel"]
