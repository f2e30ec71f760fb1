"""The pickle that Social Genome's evaluation server takes. It is only ever written, never loaded."""

import pickle
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.items import Step
from socialcue.core.paths import replacing
from socialcue.report.runs import NamedRun

_PROTOCOL = 4
"""The server's Python may be as old as 3.7."""
_THEIR_TAGS = {"external": "external knowledge"}
_NO_ANSWER = "X"
"""The server takes only a single letter. No option has this one, so it is never right by luck."""


def write_evalai(run: NamedRun, out: Path) -> None:
    """Write a submission with an entry for every question. Where the run has no answer, none is guessed."""
    outcomes = [outcome for outcome in run.outcomes() if outcome.axis == "why"]
    if not outcomes:
        raise InputError(f"{run.folder} has no why items, and an EvalAI submission holds nothing else.")
    entries = {outcome.id: _entry(outcome.steps or (), outcome.choice) for outcome in outcomes}
    empty = Counter[str](
        outcome.parts.get("why", outcome.status) for outcome in outcomes if not outcome.choice
    )
    for name in run.record.manifest.left_out:
        entries[name] = _entry((), None)
        empty["left out by --limit"] += 1
    with replacing(out) as scratch:
        scratch.write_bytes(pickle.dumps(entries, _PROTOCOL))
    if empty:
        counted = ", ".join(f"{count:,} {cause}" for cause, count in empty.most_common())
        log.warning(
            f"{empty.total():,} of the {len(entries):,} entries have no answer: {counted}. "
            f"They give the letter {_NO_ANSWER}, which is never right."
        )
    if untagged := sum(outcome.parts.get("judges", "answered") != "answered" for outcome in outcomes):
        log.warning(f"{untagged:,} traces still lack the tagger's tags. Run: socialcue score {run.folder}")


def _entry(steps: Sequence[Step], choice: str | None) -> dict[str, object]:
    texts = [step.text for step in steps]
    tags = [[_THEIR_TAGS.get(tag, tag) for tag in step.tags] for step in steps]
    return {
        "steps": texts,
        "modalities": tags,
        "steps_modalities": list(zip(texts, tags, strict=True)),
        "answer": choice or _NO_ANSWER,
    }
