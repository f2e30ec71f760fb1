"""The SocialOmni benchmark: its files as a suite, its download, and its published results."""

from socialcue.suites.socialomni.download import fetch
from socialcue.suites.socialomni.reading import read

__all__ = ["fetch", "read"]
