"""Replies to requests that an earlier release made wrongly. They are kept and scored, under a warning."""

from collections.abc import Iterable

from socialcue.core.calls import Question, Reply
from socialcue.core.errors import LagError
from socialcue.core.results import WARNING, Results
from socialcue.media.clip import ClipRef

REQUEST_VERSION = 3
"""Stored with each reply of the model under test. Raise it when `flaw` learns of a new fault."""

MISALIGNED = (
    "Some replies are from an earlier socialcue, whose requests made vLLM shorten the picture, so that it "
    "did not line up with the sound or with the times in a question. --fresh asks again."
)
ONE_TRACK = (
    "Some replies are from an earlier socialcue, which sent only one of their recording's sound tracks. "
    "--fresh asks again."
)
NOT_PAPER_RATE = (
    "This run was started by an earlier socialcue, whose --paper sent more frames than the authors did. "
    "--fresh asks again at their rate."
)
TIMED_ON_ARRIVAL = (
    "This live run is from an earlier socialcue, which sent both sides of a recording and took the first "
    "data for an entry, audible or not. It has no cut-offs or gaps. --fresh calls again."
)
_CLIPS_MENDED_IN = 2
_SAMPLE_FOR_THEMSELVES = ("analyze", "baseline", "local", "python")


def flaw(model: str, question: Question, clip: ClipRef | None, reply: Reply) -> str | None:
    """What was wrong with the request behind a stored reply."""
    if question.task == "live" and question.trial is None and reply.arrived:
        return TIMED_ON_ARRIVAL
    if reply.request_version >= _CLIPS_MENDED_IN or not reply.arrived or clip is None:
        return None
    if model.startswith("vllm:") and clip.rendering.picture:
        return MISALIGNED
    return ONE_TRACK if clip.rendering.sound and (clip.source.info.sound_tracks or 1) > 1 else None


def after_lag(first: Reply, retries: Iterable[Reply | None]) -> Reply:
    """Merge the tries of a lagged call, which an earlier release stored apart, as the client does today."""
    usage = first.usage
    for retry in filter(None, retries):
        usage += retry.usage
        if retry.arrived and not retry.lagged:
            return retry.replace(usage=usage)
    return Reply(finish="failed", error=str(LagError()), usage=usage, lag_s=first.lag_s)


def with_warnings(results: Results) -> Results:
    """Results of format 1 were written before any of these faults was known."""
    conditions, route = results.conditions, results.model.partition(":")[0]
    warnings = [TIMED_ON_ARRIVAL] * ("live" in results.questions)
    if "picture" in conditions.get("streams", ""):
        is_paper = (conditions["preset"], conditions["quality"]) == ("paper", "source")
        warnings += [MISALIGNED] * (route == "vllm")
        warnings += [NOT_PAPER_RATE] * (is_paper and route not in _SAMPLE_FOR_THEMSELVES)
    return results.replace(notes={WARNING: warnings, **results.notes}) if warnings else results
