"""How a page finds the work that a browser kept for a page of the first release.

That page stored one person's choices by their positions, under a hash of all that it showed.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from socialcue.core.items import LETTERS
from socialcue.core.record import fingerprint

Shown = Mapping[str, Any]

_HASHED = {"id", "axis", "question", "options", "focus", "facts"}
_HASHED |= {"item", "closed_by", "reply", "said", "tags", "label", "cut_s"}


def earlier_page(template: str, tasks: Sequence[Shown], levels: Sequence[Any], replaced: str) -> Shown:
    """Describe the first release's page that was in the folder, or that it made of the same tasks."""
    keys = {_identity(task): task["key"] for task in tasks}
    page = _read(replaced)
    if not (page and any(task["identity"] in keys for task in page["tasks"])):
        hashed = [{name: value for name, value in task.items() if name in _HASHED} for task in tasks]
        page = _described(fingerprint([template, hashed])[:16], tasks, levels, was_read=False)
    return {**page, "tasks": [{**task, "key": keys.get(task["identity"])} for task in page["tasks"]]}


def _read(html: str) -> Shown | None:
    """Read the description from the first release's page, or from a later page that has read it."""
    blocks = re.findall(r'<script type="application/json" id="(\w+)">(.*?)</script>', html)
    embedded = {name: json.loads(text) for name, text in blocks}
    if (data := embedded.get("data")) is None:
        return None
    if "earlier" in data:
        return data["earlier"] if data["earlier"]["was_read"] else None
    return _described(data["key"], data["tasks"], embedded["mode"].get("levels", ()), was_read=True)


def _described(key: str, tasks: Sequence[Shown], levels: Sequence[Any], was_read: bool) -> Shown:
    meanings = [{"identity": _identity(task), **_meaning(task, levels)} for task in tasks]
    return {"key": key, "tasks": meanings, "was_read": was_read}


def _identity(task: Shown) -> str:
    return fingerprint([task.get(name) for name in ("id", "item", "reply", "question", "options")])[:16]


def _meaning(task: Shown, levels: Sequence[Any]) -> Shown:
    """Say what each of a task's choices stood for."""
    if "reply" in task:
        return {"values": [score for score, _ in levels]}
    if "closed_by" in task:
        return {"values": LETTERS, "closed_by": task["closed_by"]}
    return {"values": ["keep", "reject"], "label": task["label"]}
