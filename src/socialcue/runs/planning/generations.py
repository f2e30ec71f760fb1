"""Decide whether a run goes on with the replies in its folder, or asks afresh.

Asking afresh deletes nothing. The new replies are stored beside the old ones under the next number, which is
their generation, and the run counts only those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from socialcue.core.outcomes import MISSING
from socialcue.media.inspect import Source
from socialcue.routes.base import Route
from socialcue.runs.evaluating import RunContext
from socialcue.runs.upgrade import reading, writing
from socialcue.store.folder import check_owner
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store

_SAME_AGENT_FOR = timedelta(hours=1)
"""How long after its last call an unfinished run trusts that the agent behind a URL is the same."""
_OWED_FACT = "owed_generation"


@dataclass(frozen=True)
class History:
    """What a run folder holds, and what the next run in it makes of that."""

    folder: Path
    stored: Manifest | None
    sources: dict[str, Source]
    generation: int = 0
    takes_older_replies: bool = True
    """False from the start of a new generation until it is complete, so that no old reply fills a gap."""
    asks_afresh: bool = False
    """Whether this command starts that generation."""
    resumed: Manifest | None = None
    """The stored manifest, if it has replies and the run goes on with them."""


def histories(folders: Sequence[Path], routes: Sequence[Route], fresh: bool) -> list[History]:
    """Read the folders of one command. If it stopped in one of them, it resumes in all those before too."""
    found, resumes = [], False
    for folder, route in zip(reversed(folders), reversed(routes), strict=True):
        with reading(folder) as store:
            stored, sources = check_owner(store, folder, str(route.spec)), store.sources()
            if stored is None or not store.has_replies():
                found.append(History(folder, stored, sources))
                continue
            resumes = resumes or _stopped_midway(stored, store)
            next_generation = stored.generation + 1
            if (
                fresh
                or store.fact(_OWED_FACT) == next_generation
                or _may_be_redeployed(stored, store, resumes)
            ):
                found.append(History(folder, stored, sources, next_generation, False, asks_afresh=True))
            else:
                takes_older = stored.takes_older_replies or not resumes
                found.append(History(folder, stored, sources, stored.generation, takes_older, resumed=stored))
    return found[::-1]


def note_owed(history: History) -> None:
    """Note in a folder that it is due to be asked afresh, in case the command stops before it gets there."""
    if history.asks_afresh:
        with writing(history.folder) as store:
            store.set_fact(_OWED_FACT, history.generation)


def _stopped_midway(stored: Manifest, store: Store) -> bool:
    """Tell whether a run that was asked afresh, or a run on a deployed agent, still lacks responses."""
    if stored.takes_older_replies and not stored.is_deployed:
        return False
    outcomes = RunContext(stored, store, store.sources(), is_dry=True).outcomes(list(store.items()))
    return any(outcome.status in MISSING for outcome in outcomes)


def _may_be_redeployed(stored: Manifest, store: Store, resumes: bool) -> bool:
    """Tell whether a deployed agent's stored calls can no longer stand for the agent that is there now."""
    if not stored.is_deployed:
        return False
    last_call_at = store.last_answer_at()
    is_recent = last_call_at is not None and datetime.now(UTC) - last_call_at < _SAME_AGENT_FOR
    return stored.is_stale or not (resumes and is_recent)
