"""A suite's items, each with its label, to be kept, corrected or rejected before any run is paid for."""

from collections.abc import Collection
from typing import Any

from socialcue.core.items import Item
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.faces.places import person_at
from socialcue.report.rating.items import Recordings, asked, known, sample, work_key
from socialcue.report.rating.site import Page, Playable, Task
from socialcue.suites.suite import SUITE_FORMAT, Suite

_LEAD_S, _SEQUEL_S = 3.0, 8.0
"""How much is played before the cut and after it, to show what follows."""
_MISTAKES = {
    "cut_off": "cut this turn off",
    "no_response": "gave this turn no reply",
    "slow": "was slow to reply",
    "dead_air": "fell silent for long after a holding line",
    "talked_over": "talked on through this sound",
    "false_stop": "stopped for this sound",
}


def review_page(suite: Suite, sampling: Settings) -> Page:
    recordings = Recordings()
    items = sample(suite.items, sampling)
    faces = {(_recording(item), face) for item in items if (face := item.tags.get("face"))}
    tasks = [_task(item, recordings, faces) for item in items]
    # The browser chooses where the file is saved, so its media paths stay absolute.
    whole = {"format": SUITE_FORMAT, "name": suite.name} | suite.to_data()
    return Page("review.html", tasks, {"suite": whole})


def _task(item: Item, recordings: Recordings, faces: Collection[tuple[str, str]]) -> Task:
    clip = recordings.clip(item, item.cut)
    shown = asked(item, clip) | _label(item)
    text = " ".join([shown["question"], *shown["options"]]).casefold()
    # A wrong face also spoils the items that only name that person.
    named = (
        f"{recording}: {face}"
        for recording, face in faces
        if recording == _recording(item) and person_at(face.partition(",")[0]) in text
    )
    return Task(work_key(item, "review"), shown | {"names": sorted(named)}, clip, _sequel(item, recordings))


def _recording(item: Item) -> str:
    return item.recording or item.media


def _label(item: Item) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "tags": [f"{tag}: {value}" for tag, value in item.tags.items()],
        "label": item.labels.index(item.label) if item.label in item.labels else None,
        "facts": known(_purpose(item) | item.facts),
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
        shown["face"] = f"{_recording(item)}: {face}"
        shown["is_close"] = item.tags.get("consistency") == "consistent"
    if item.sounds:
        shown["sound"] = next(iter(item.sounds))
    if item.moment_s is not None:
        shown["cut_s"] = item.moment_s - _sequel_start_s(item, item.moment_s)
    return shown


def _purpose(item: Item) -> dict[str, str | None]:
    """Say why `build` made an item, where its clip alone would mislead a reviewer."""
    mistake = _MISTAKES.get(item.tags.get("mistake", ""))
    shows_listener = (item.tags.get("factor"), item.tags.get("consistency")) == ("camera", "inconsistent")
    return {
        "In the recorded call": mistake and f"The agent {mistake}. Reject the item if that was no mistake.",
        "A camera twin": "It shows a silent listener on purpose. The label is who speaks." * shows_listener,
    }


def _sequel_start_s(item: Item, moment_s: float) -> float:
    return round(max(moment_s - _LEAD_S, item.start_s), 6)


def _sequel(item: Item, recordings: Recordings) -> Playable | None:
    for media, cut in item.sounds.values():
        if "mistake" in item.tags and cut.end_s:  # Only both sides show what the agent did.
            cut = Cut(start_s=max(round(cut.start_s - _LEAD_S, 6), 0), end_s=round(cut.end_s + _LEAD_S, 6))
        return recordings.clip(item, cut, media)
    if item.moment_s is None or (source := recordings.source(item.media)) is None:
        return None
    end_s = min(item.moment_s + _SEQUEL_S, source.info.duration_s)
    cut = Cut(start_s=_sequel_start_s(item, item.moment_s), end_s=round(end_s, 6))
    return recordings.clip(item, cut) if end_s > item.moment_s else None
