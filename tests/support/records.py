"""Records of calls, and stores, for tests that make no real call."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from socialcue.core.calls import CallRecord, PlayedStep
from socialcue.media.inspect import MediaInfo, Source


def record(timeline, turn, event=None, said="", **fields):
    """The record of a call of one step."""
    return CallRecord(timeline=timeline, steps=(PlayedStep(turn=turn, event=event, said=said),), **fields)


def made_up_sources(items):
    """A recording for each item that exists only as its description."""
    info = MediaInfo(duration_s=60, sample_rate=16000, channels=1, sound_tracks=1)
    paths = {path for item in items for path in item.paths}
    return {path: Source(path=path, digest=path, stamp=(0, 0, 0), info=info) for path in paths}


def as_format_2(folder):
    """Give a run of questions the tables and fields that release 0.2.0 wrote."""
    with closing(sqlite3.connect(Path(folder, "calls.sqlite"))) as db:
        db.executescript("""
            CREATE TABLE older AS SELECT key, item, model, task, NULL AS cut_s,
                json_set(reply, '$.request_version', 3) AS reply, stored_at FROM calls;
            DROP TABLE calls; ALTER TABLE older RENAME TO calls; PRAGMA user_version = 2;
        """)
    results = json.loads(Path(folder, "results.json").read_text())
    results["panel"]["is_proxy"] = False
    Path(folder, "results.json").write_text(json.dumps(results | {"format": 2}))
