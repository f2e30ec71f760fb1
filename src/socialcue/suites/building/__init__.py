"""Make a suite from a user's own conversations.

recording -> lines (tightened against the sound) -> conversation -> who and when items -> suite.json
"""

from socialcue.suites.building.builder import Built, build
from socialcue.suites.building.collecting import RecordingSummary

__all__ = ["Built", "RecordingSummary", "build"]
