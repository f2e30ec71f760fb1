"""A paragraph of method that a paper can quote. Each sentence comes from what a run recorded."""

from collections.abc import Callable, Iterator, Sequence

from socialcue.axes import AXES, METRICS
from socialcue.core.results import WARNING
from socialcue.core.settings import spelt_out
from socialcue.report import wording
from socialcue.report.export.citations import SOCIALCUE, Citation, benchmark_of, followed_by, labels_of
from socialcue.report.runs import NamedRun, are_paired, having
from socialcue.report.standings import Standings
from socialcue.stats.intervals import FEWEST_RECORDINGS
from socialcue.store.manifest import Manifest

Escape = Callable[[str], str]
Cite = Callable[[Citation], str]


def _in_text(citation: Citation) -> str:
    return f" ({citation.in_text})"


def method(standings: Standings, escape: Escape = str, cite: Cite = _in_text) -> str:
    """Describe how the runs were made, in one paragraph for each set of models that were run alike."""
    alike: dict[tuple[str, str], list[NamedRun]] = {}
    for run in standings.models:
        alike.setdefault((_on_what(run, escape, cite), " ".join(_conditions(run))), []).append(run)
    paragraphs = [
        f"We evaluated {escape(wording.listed(run.name for run in runs))} {on_what} "
        + escape(" ".join([conditions, *_failures(runs)]))
        for (on_what, conditions), runs in alike.items()
    ]
    statistics = escape(" ".join(_statistics(standings.models)))
    return ("\n\n" if len(paragraphs) > 1 else " ").join([*paragraphs, statistics]) + "\n"


def _on_what(run: NamedRun, escape: Escape, cite: Cite) -> str:
    manifest, benchmark = run.record.manifest, benchmark_of(run)
    suite = benchmark.name + cite(benchmark) if benchmark else f"the suite {escape(manifest.suite)}"
    if (revision := manifest.suite_origin.get("revision", "unknown")) != "unknown":
        suite += f", at revision {escape(revision[:7])},"
    counted = f"{run.results.counts.planned:,} {'moments' if run.is_observed else 'items'}"
    text = f"on {counted} of {suite} with socialcue {escape(manifest.release)}{cite(SOCIALCUE)}."
    if labels := labels_of(run):
        text += f" The answers are those of {labels.name}{cite(labels)}."
    if followed := followed_by(run):
        text += f" The tasks follow {wording.listed(each.name + cite(each) for each in followed)}."
    return text


def _conditions(run: NamedRun) -> Iterator[str]:
    manifest, counts = run.record.manifest, run.results.counts
    settings = manifest.settings
    if settings.limit and settings.limit < manifest.suite_size:
        yield f"The items are a sample, with seed {settings.seed}, of the suite's {manifest.suite_size:,}."
    if counts.unavailable:
        yield wording.unavailable(counts)
    yield from suite_caveats(run)
    if run.is_observed:
        yield "The moments were found in recorded calls, and the agent itself was not called."
    elif manifest.imported and manifest.protocol:
        yield "The replies are those that SocialOmni's authors published for their leaderboard."
    elif manifest.imported:
        yield "The replies were produced elsewhere, with inputs and prompts that socialcue did not record."
    else:
        yield from _inputs(run)
    for axis in manifest.axes:
        yield from AXES[axis].presentation.method(settings, manifest.parts)


def suite_caveats(run: NamedRun) -> list[str]:
    """List the suite's notes on its items as a whole, or on a score that the run has."""
    notes = run.record.manifest.suite_notes
    return [note for subject, note in notes.items() if subject == "all" or run.score(subject)]


def _inputs(run: NamedRun) -> Iterator[str]:
    manifest = run.record.manifest
    settings = manifest.settings
    yield f"The input was {'; or '.join(manifest.sent)}."
    if shrunk := sum(bool(reply.sent) for outcome in run.planned for reply in outcome.replies):
        yield f"In {shrunk:,} requests the clip was made smaller than that, to fit the service."
    yield from manifest.notes
    asked = f"Requests set {spelt_out(settings.params)}" if settings.params else "Requests set no parameters"
    yield asked + (", and had a system prompt of our own." if settings.system else ".")
    if not manifest.is_live:
        yield from _prompts(manifest)


def _prompts(manifest: Manifest) -> Iterator[str]:
    replaced, protocol = sorted(manifest.settings.prompts), manifest.protocol
    ending = f", but for our own for {wording.listed(replaced)}." if replaced else "."
    if protocol is None:
        yield f"The prompts were those of socialcue{ending}"
    elif protocol.commit is None:
        yield f"The prompts and rubric were those of socialcue, not of SocialOmni's authors{ending}"
    else:
        yield f"The prompts were those of SocialOmni's leaderboard, at commit {protocol.commit[:7]}{ending}"
        if manifest.has_panel and manifest.settings.panel:
            yield "So was the judges' rubric." if manifest.authors_panel else "The judges' rubric was not."


def _failures(runs: Sequence[NamedRun]) -> Iterator[str]:
    kinds = {
        "unread": "Items with an unreadable reply, which stay in the denominator",
        "failed": "Items with a failed request or call",
        "pending": "Items not yet answered or judged",
        "truncated": "Replies cut short by the token limit",
    }
    counts = {kind: {run.name: getattr(run.results.counts, kind) for run in runs} for kind in kinds}
    for kind, words in kinds.items():
        if found := [f"{count:,} for {name}" for name, count in counts[kind].items() if count]:
            yield f"{words}: {wording.listed(found)}."
    if not all(run.results.complete for run in runs):
        yield wording.MISSING_CALLS
    elif not any(run.record.manifest.imported or run.is_observed for run in runs):
        is_all_read = not any(counts["unread"].values())
        noun = "call" if all(run.record.manifest.is_live for run in runs) else "request"
        yield f"No {noun} failed" + (", and every reply was read." if is_all_read else ".")
    yield from (
        f"For {run.name}: {warning}" for run in runs for warning in run.results.notes.get(WARNING, ())
    )


def _statistics(runs: Sequence[NamedRun]) -> Iterator[str]:
    kinds = {metric.kind for metric in METRICS.values() if metric.is_tested and having(runs, metric.name)}
    yield (
        "Intervals are 95% and take the recording as the unit: a jackknife with Student's t, and for rates "
        "Wilson's interval on the effective sample size"
        + ("; quantiles get Woodruff's." if "quantile" in kinds else ".")
    )
    recordings: dict[tuple[str, str], set[str]] = {}
    for run in runs:
        for outcome in run.planned:
            recordings.setdefault((run.name, outcome.axis), set()).add(outcome.recording)
    if any(len(found) < FEWEST_RECORDINGS for found in recordings.values()):
        yield f"With fewer than {FEWEST_RECORDINGS} recordings, a score's items are taken as independent."
    if len(runs) > 1:
        tests = "paired tests on the items that they share" if are_paired(*runs) else "unpaired tests"
        yield f"Models are compared by {tests}, with Holm's correction over all pairs, at the 5% level."
