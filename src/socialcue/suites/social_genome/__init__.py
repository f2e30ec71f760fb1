"""The Social Genome benchmark: its files and Social-IQ 2.0's as a suite, and its download."""

from socialcue.suites.social_genome.download import fetch
from socialcue.suites.social_genome.reading import read

__all__ = ["fetch", "read"]
