"""One agent at several settings: what tells them apart, and the quickest within a limit on cut-offs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from socialcue.axes import AXES, METRICS
from socialcue.report import wording
from socialcue.report.rules import broken_opposites, why_unfit
from socialcue.report.runs import NamedRun, naturally
from socialcue.report.standings import Standings, ranked
from socialcue.stats.metric import Metric

CUT_OFF, FALSE_START = METRICS["when.cut_off"], METRICS["when.false_start"]
GAP, LONG_GAP = METRICS["when.gap_p50_s"], METRICS["when.gap_p90_s"]


@dataclass(frozen=True)
class Tuning:
    agent: str
    runs: dict[str, NamedRun]
    """By the settings in which they differ."""

    @property
    def curve(self) -> dict[str, NamedRun]:
        """The live runs that have a median gap, the quickest first."""
        timed = {setting: run for setting, run in self.runs.items() if run.score(GAP.name)}
        return dict(sorted(timed.items(), key=lambda each: _gap_s(each[1])))

    @property
    def limit(self) -> float | None:
        """The most cut-offs that the runs' command allowed, in percent."""
        limits = (run.record.manifest.limits.get(CUT_OFF.name) for run in self.runs.values())
        return min((limit for limit in limits if limit is not None), default=None)

    @property
    def has_choice(self) -> bool:
        return self.limit is not None and any(run.standing(CUT_OFF) is not None for run in self.runs.values())

    def choose(self, standings: Standings) -> tuple[str, NamedRun | None]:
        """Choose the quickest setting within the limit, against which false starts and silence count."""
        limit, settings = self.limit or 0, {run: setting for setting, run in self.runs.items()}
        fit = {
            run: found
            for run in settings
            if (found := run.strict_score(CUT_OFF)) and not (why_unfit(run) or _is_too_slow(run))
        }
        within = [run for run in self.curve.values() if run in fit and round(fit[run].value or 0, 9) <= limit]
        allowed = f"cuts off at most {limit:g}% of turns, counting false starts and unanswered turns"

        def figures(run: NamedRun) -> str:
            return f"{wording.number(fit[run].value, CUT_OFF)}% ({wording.interval(fit[run], CUT_OFF)})"

        def faults(run: NamedRun) -> tuple[float, ...]:
            """Rank the settings that are equally quick by how they do otherwise."""
            extremes = sum(len(broken_opposites([each], run)) for each in standings.headlines)
            scores = (each for each in METRICS.values() if each.better and each.axis in AXES)
            return extremes, fit[run].value or 0, sum(_trails(each, run, within) for each in scores)

        if not within:
            closest = min(fit, key=lambda run: fit[run].value or 0, default=None)
            hint = f" The closest is {settings[closest]}, at {figures(closest)}." if closest else ""
            return f"No setting of {self.agent} answers its callers and {allowed}.{hint}", None
        best = min((run for run in within if _gap_s(run) <= _gap_s(within[0]) + GAP.resolution), key=faults)
        text = (
            f"Choose {settings[best]}, the quickest setting of {self.agent} that {allowed}: {figures(best)}, "
            f"with a median gap of {wording.number(_gap_s(best), GAP)} s."
        )
        is_unsure = (fit[best].high or 0) > limit
        return text + " More turns would show whether it truly keeps to the limit." * is_unsure, best


def tunings(runs: Sequence[NamedRun]) -> Iterator[Tuning]:
    agents: dict[tuple[str, str], list[NamedRun]] = defaultdict(list)
    for run in runs:
        manifest = run.record.manifest
        # A varied setting may be part of the model's URL.
        agents[manifest.name if manifest.varied else manifest.model, manifest.suite].append(run)
    for tuned in agents.values():
        settings = [_settings_of(run) for run in tuned]
        names = dict.fromkeys(name for found in settings for name in found)
        differing = [name for name in names if len({found.get(name) for found in settings}) > 1]
        labels = [
            ", ".join(f"{name}={found.get(name, 'default')}" for name in differing) for found in settings
        ]
        if differing and len(set(labels)) == len(labels):
            # In one order however the runs were given, so that a tie is always settled alike.
            labelled = sorted(zip(labels, tuned, strict=True), key=lambda each: naturally(each[0]))
            yield Tuning(tuned[0].record.manifest.name, dict(labelled))


def _is_too_slow(run: NamedRun) -> bool:
    return bool(broken_opposites([CUT_OFF], run))


def _trails(metric: Metric, run: NamedRun, others: Sequence[NamedRun]) -> bool:
    return run.standing(metric) not in (None, *(each.standing(metric) for each in ranked(metric, others)[:1]))


def _gap_s(run: NamedRun) -> float:
    return run.results[GAP.name].value or 0


def _settings_of(run: NamedRun) -> dict[str, str]:
    """Return what a team tunes: the model's parameters, and its prompts."""
    conditions, manifest = run.results.conditions, run.record.manifest
    prompts = {name: conditions[name] for name in ("system", "prompts") if conditions.get(name, "-") != "-"}
    params = {name: str(value) for name, value in manifest.settings.params.items()}
    return params | prompts | dict([manifest.varied] if manifest.varied else [])
