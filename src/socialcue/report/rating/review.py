"""A suite's items, each with its label, to be kept, corrected or rejected before any run is paid for."""

from typing import Any

from socialcue.core.items import Item
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.report.rating.items import Recordings, asked, known, sample, work_key
from socialcue.report.rating.site import Page, Playable, Task
from socialcue.suites.suite import SUITE_FORMAT, Suite

_LEAD_S, _SEQUEL_S = 3.0, 8.0
"""How much is played before the cut and after it, to show what follows."""


def review_page(suite: Suite, sampling: Settings) -> Page:
    recordings = Recordings()
    tasks = [_task(item, recordings) for item in sample(suite.items, sampling)]
    # The browser chooses where the file is saved, so its media paths stay absolute.
    whole = {"format": SUITE_FORMAT, "name": suite.name} | suite.to_data()
    return Page("review.html", tasks, {"suite": whole})


def _task(item: Item, recordings: Recordings) -> Task:
    clip = recordings.clip(item, item.cut)
    return Task(work_key(item, "review"), asked(item, clip) | _label(item), clip, _sequel(item, recordings))


def _label(item: Item) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "tags": [f"{tag}: {value}" for tag, value in item.tags.items()],
        "label": item.labels.index(item.label) if item.label in item.labels else None,
        "facts": known(item.facts),
    }
    if offer := item.correctable:
        values = list(offer.meanings)
        shown |= {
            "question": offer.question,
            "options": [f"{value.capitalize()}: {meaning}" for value, meaning in offer.meanings.items()],
            "label": values.index(getattr(item, offer.field)),
            "correctable": {"field": offer.field, "values": values, "derived_tags": offer.derived_tags},
        }
    if face := item.tags.get("face"):
        shown["face"] = f"{item.recording or item.media}: {face}"
        shown["is_close"] = item.tags.get("consistency") == "consistent"
    if item.sounds:
        shown["sound"] = next(iter(item.sounds))
    if item.moment_s is not None:
        shown["cut_s"] = item.moment_s - _sequel_start_s(item, item.moment_s)
    return shown


def _sequel_start_s(item: Item, moment_s: float) -> float:
    return round(max(moment_s - _LEAD_S, item.start_s), 6)


def _sequel(item: Item, recordings: Recordings) -> Playable | None:
    for media, cut in item.sounds.values():
        return recordings.clip(item, cut, media)
    if item.moment_s is None or (source := recordings.source(item.media)) is None:
        return None
    end_s = min(item.moment_s + _SEQUEL_S, source.info.duration_s)
    cut = Cut(start_s=_sequel_start_s(item, item.moment_s), end_s=round(end_s, 6))
    return recordings.clip(item, cut) if end_s > item.moment_s else None
