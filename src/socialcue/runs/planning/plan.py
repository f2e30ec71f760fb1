"""Settle what a run will do, and find what is wrong with it, before the first request or call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from socialcue.agents.base import Agent
from socialcue.axes import AXES, item_axis, templates
from socialcue.core.calls import PlannedCall
from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.items import ChoiceItem, Item
from socialcue.core.settings import Execution, Settings
from socialcue.core.spec import DEPLOYED_ROUTES
from socialcue.media.inspect import Source
from socialcue.models.base import Model
from socialcue.routes.base import Needs, Route
from socialcue.runs.evaluating import RunContext
from socialcue.runs.planning import clips
from socialcue.runs.planning.generations import History
from socialcue.runs.planning.protocol import under_protocol
from socialcue.runs.prices import pricing_of
from socialcue.runs.selection import axes_of, calls_for, manifest_of, select
from socialcue.runs.subjects import agent_of, fully_named, judge_models
from socialcue.runs.upgrade import reading
from socialcue.store.manifest import Manifest, media_digest
from socialcue.suites.media import likeliest_to_fail, survey, warn_of_overruns
from socialcue.suites.suite import ParsedSuite, Problem, Suite


@dataclass(frozen=True)
class Plan:
    """One run, ready to be carried out."""

    history: History
    manifest: Manifest
    suite: Suite
    items: Sequence[Item]
    sources: dict[str, Source]
    is_checked: bool
    """Whether every recording was opened. If not, `sources` is a sample, and holds no hashes."""
    route: Route
    """The model or the agent under test."""
    judges: dict[str, Model[Any]]
    needs: Sequence[Needs]
    """Each kind of clip that those recordings give."""

    @property
    def folder(self) -> Path:
        return self.history.folder


def plan_run(
    parsed: ParsedSuite,
    route: Route,
    history: History,
    settings: Settings,
    execution: Execution,
    known: Mapping[str, Source],
    can_check_later: bool,
) -> Plan:
    """Plan one run. `known` holds the recordings that another plan has already opened and hashed."""
    earlier, resumed = history.stored, history.resumed
    _warn_of_ignored(settings)
    flaws = resumed.flaws if resumed else ()
    if not isinstance(route, Model) and "timing" not in settings.model_fields_set:
        settings = settings.replace(timing="live")
    suite = parsed.suite if parsed.suite.items else parsed.checked()
    _refuse_another_suite(history, suite)
    settings, protocol = under_protocol(route, suite, settings, resumed)
    axes, left_out = _axes(parsed, route, settings)
    items = [protocol.applied_to(item) if protocol else item for item in select(suite, axes, settings)]
    agent = _agent(route, axes, settings)
    takes_context = bool(agent and agent.abilities(settings.params).takes_context)
    calls = calls_for(items, suite.items, axes, settings, takes_context)
    available = [item for item in items if item.unavailable is None]
    played = {step.media for call in calls for step in call.script.steps} - {item.media for item in items}
    # A resumed run finds its replies by the files' hashes, and calls that are being timed need the cores.
    checks_all = not can_check_later or earlier is not None or agent is not None
    checked = available if checks_all else likeliest_to_fail(available)
    surveyed = [*checked, *(item for item in suite.items if item.media in played)]
    sources, problems, overruns = survey(suite, surveyed, {**history.sources, **known}, hashes=checks_all)
    asked = [(item, sources[item.media]) for item in checked if item.media in sources]
    problems += (problem for each in asked for problem in clips.misfits(*each, settings, axes))
    parsed.checked([*problems, *clips.long_sweeps(available, settings, axes), *_unplayable(calls, sources)])
    if not asked:
        raise InputError(f"No item of {parsed.path} has its media yet. Fetch it first.")
    warn_of_overruns(overruns)

    needs = clips.needs_for(asked, calls, settings, axes)
    for kind in needs:
        route.check(kind)
    consulted = [
        name for axis in axes if (judging := AXES[axis].judging) for name in judging.consults(settings)
    ]
    settings, judges = fully_named(settings, judge_models(consulted, settings, execution))
    for each in (route, *judges.values()):
        pricing_of(each, execution, each is route)

    notes = [*left_out, *_notes_on_transcripts(available, settings)]
    caveats = []
    if settings.system and route.spec.route in DEPLOYED_ROUTES:
        caveats.append(f"{route.spec.route}: carries only sound, so the agent never gets --system.")
    revision = resumed.revision if resumed else route.revision
    if revision != route.revision:
        notes.append("The model's code has changed. Its old replies were kept; --fresh asks again.")
        log.warning(notes[-1])
    manifest = manifest_of(
        suite,
        items,
        settings,
        axes,
        isinstance(route, Model),
        model=str(route.spec),
        name=earlier.name if earlier and earlier.model == str(route.spec) else route.spec.label,
        calls=calls,
        revision=revision,
        is_stale=revision != route.revision,
        generation=history.generation,
        takes_older_replies=history.takes_older_replies,
        media_digest=media_digest(sources) if checks_all else None,
        templates=templates.resolve(settings.prompts),
        protocol=protocol,
        notes=tuple(notes),
        warnings=tuple(caveats),
        flaws=flaws,
    ).with_stock_reply(resumed)
    manifest = clips.recorded_in(manifest, route, needs)
    plan = Plan(history, manifest, suite, items, sources, checks_all, route, judges, needs)
    if manifest.flaws:
        _refuse_new_replies(plan)
    return plan


def _refuse_another_suite(history: History, suite: Suite) -> None:
    """Refuse to replace a run's scores with those of a suite that has another name and other items."""
    if history.stored is None or history.stored.suite == suite.name:
        return
    with reading(history.folder) as store:
        if store.has_replies() and {item.id for item in suite.items}.isdisjoint(e.id for e in store.items()):
            raise InputError(
                f"{history.folder} holds a run on {history.stored.suite}, which shares no item with "
                f"{suite.name}. Give another --out."
            )


def _refuse_new_replies(plan: Plan) -> None:
    """Let a run with flawed replies be scored and judged, but get no new replies beside them."""
    with reading(plan.folder) as store:
        outcomes = RunContext(plan.manifest, store, plan.sources, is_dry=True).outcomes(plan.items)
    if any(outcome.count_missing_responses() for outcome in outcomes):
        raise InputError(
            f"{plan.folder} cannot be continued, since new replies would be mixed with flawed ones. "
            f"{plan.manifest.flaws[0]} To keep the old run too, give another --out."
        )


def _warn_of_ignored(settings: Settings) -> None:
    if settings.quality == "source":
        for name, flag in (("fps", "--fps"), ("max_side", "--max-side")):
            if name in settings.model_fields_set:
                log.warning(f"{flag} does nothing at source quality. Add --quality compact to use it.")


def _axes(parsed: ParsedSuite, route: Route, settings: Settings) -> tuple[tuple[str, ...], list[str]]:
    """Pick the axes to test, with a note on each that is left out for want of sound."""
    wanted = settings.axes
    if not isinstance(route, Model):
        able = [name for name, axis in AXES.items() if AXES[item_axis(axis)].calling]
        wanted = wanted or able
        if not set(wanted) <= set(able) or settings.timing != "live":
            raise InputError(
                f"{route.spec.label} only takes live streams. "
                f"Run it with --timing live, on {', '.join(able)}."
            )
    try:
        axes = axes_of(parsed.suite, wanted)
    except InputError:
        parsed.checked()  # The items of that axis may be the invalid ones.
        raise
    agent = agent_of(route)
    gives_sound = agent and agent.abilities(settings.params).gives_sound
    paths = {name: AXES[name].calling_under(settings) for name in axes}
    lacking = [name for name, calling in paths.items() if calling and calling.needs_sound and not gives_sound]
    cause = f"{route.spec.label} gives no live sound"
    axes = tuple(name for name in axes if name not in lacking)
    if lacking and (settings.axes or not axes):
        raise InputError(
            f"{cause}, which the {lacking[0]} axis needs. Leave that out of --axes, or use an agent that "
            "speaks: twilio, pipecat, pcm, openai-realtime, gemini-live, or python as a generator of samples."
        )
    _check_settings(axes, settings)
    return axes, [f"The {name} items were left out, since {cause}." for name in lacking]


def _check_settings(axes: Sequence[str], settings: Settings) -> None:
    has_no_transcript = [name for name in axes if not issubclass(AXES[name].item_type, ChoiceItem)]
    if settings.with_transcript == "given" and has_no_transcript:
        raise InputError(
            f"--with-transcript given is refused for {' and '.join(has_no_transcript)}: a transcript can "
            "hold the reply. Use --with-transcript heard, or --axes who,why."
        )
    if any(AXES[name].has_panel for name in axes):
        settings.refuse_without_a_judge(settings.model_fields_set)


def _agent(route: Route, axes: Sequence[str], settings: Settings) -> Agent | None:
    """Return the agent that takes the run's calls, or None if it makes none."""
    if not any(AXES[name].calling_under(settings) for name in axes):
        if settings.line.to_data():
            raise InputError(
                "--line changes only a live call, and this run makes none. Leave it out, or use "
                "--timing live on the when or overlap items."
            )
        return None
    if settings.with_transcript or settings.input in ("video", "none"):
        raise InputError("A live agent listens to sound. Use --input av, audio or masked, and no transcript.")
    if agent := agent_of(route):
        return agent
    raise InputError(
        f"{route.spec.label} cannot stream, so it cannot run with --timing live. Use --timing sweep, or a "
        "route that streams: twilio, pipecat, pcm, openai-realtime, gemini-live, local, baseline:silence, "
        "or python as an async generator that takes a stream and yields its reply."
    )


def _unplayable(calls: Sequence[PlannedCall], sources: Mapping[str, Source]) -> Iterator[Problem]:
    """Find the items that name a side of a recording with only one."""
    for call in calls:
        for name, index in call.items.items():
            step = call.script.steps[index]
            side, source = step.cut.channel, sources.get(step.media)
            if side and source and source.info.channels == 1:
                yield Problem(
                    name, f"its channel is {side}, but its recording has only one. Leave channel out."
                )


def _notes_on_transcripts(items: Sequence[Item], settings: Settings) -> Iterator[str]:
    if settings.with_transcript == "given":
        lacking = sum(isinstance(item, ChoiceItem) and not item.transcript for item in items)
        if lacking == len(items):
            raise InputError("No item has a transcript to give. Use --with-transcript heard.")
        if lacking:
            yield f"Items sent without a transcript, because they have none: {lacking}."
