"""Decide whether a run goes on with its stored replies, or asks for a new generation of them."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from socialcue.core.outcomes import MISSING
from socialcue.core.spec import DEPLOYED_ROUTES
from socialcue.runs.evaluating import RunContext
from socialcue.runs.upgrade import reading
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store

_SAME_AGENT_FOR = timedelta(hours=1)
"""How long after its last call an unfinished run trusts that the agent behind a URL is the same."""
OWED_FACT = "owed_generation"
"""The generation that a command of several runs has yet to start in this folder."""


def is_deployed(manifest: Manifest) -> bool:
    return manifest.model.partition(":")[0].partition("@")[0] in DEPLOYED_ROUTES


def is_mid_generation(folder: Path) -> bool:
    """Tell whether a folder holds an unfinished `--fresh`, or an unfinished run on a deployed agent."""
    with reading(folder) as store:
        manifest = store.manifest()
        if manifest is None or (manifest.takes_older_replies and not is_deployed(manifest)):
            return False
        outcomes = RunContext(manifest, store, store.sources(), is_dry=True).outcomes(list(store.items()))
        return store.has_replies() and any(outcome.status in MISSING for outcome in outcomes)


def may_have_been_redeployed(earlier: Manifest, store: Store, is_unfinished: bool) -> bool:
    """Tell whether a deployed agent's stored calls can no longer stand for the agent that is there now."""
    if not is_deployed(earlier):
        return False
    last_call_at = store.last_answer_at()
    is_recent = last_call_at is not None and datetime.now(UTC) - last_call_at < _SAME_AGENT_FOR
    return earlier.is_stale or not (is_unfinished and is_recent)
