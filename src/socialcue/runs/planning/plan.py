"""Settle what a run will do, and find everything wrong with it, before the first request or call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

from socialcue.agents.base import Agent
from socialcue.axes import AXES, axes_for, item_axis, templates
from socialcue.core import limits
from socialcue.core.calls import PlannedCall
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.items import ChoiceItem, Item
from socialcue.core.settings import Execution, Settings
from socialcue.core.spec import DEPLOYED_ROUTES
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import Source
from socialcue.models.base import Model
from socialcue.routes.base import Needs, Route
from socialcue.runs.evaluating import RunContext
from socialcue.runs.jobs import needs_of
from socialcue.runs.planning.generations import OWED_FACT, may_have_been_redeployed
from socialcue.runs.prices import pricing_of
from socialcue.runs.selection import axes_of, calls_for, manifest_of, select
from socialcue.runs.subjects import agent_of, fully_named, judge_models
from socialcue.runs.upgrade import reading
from socialcue.store.folder import check_owner
from socialcue.store.manifest import Manifest, media_digest
from socialcue.suites.media import survey
from socialcue.suites.suite import ParsedSuite, Problem

_Asked = Sequence[tuple[Item, Source]]
"""The items whose media is at hand, each with its recording."""


@dataclass(frozen=True)
class Plan:
    folder: Path
    manifest: Manifest
    items: Sequence[Item]
    sources: dict[str, Source]
    """Those of a new run may still lack their hashes."""
    route: Route
    """The model or the agent under test."""
    judges: dict[str, Model[Any]]
    needs: Sequence[Needs]
    """Each kind of clip that will be sent."""
    is_new: bool
    asks_afresh: bool
    """Whether it starts a new generation of replies beside those that are stored."""


def plan_run(
    parsed: ParsedSuite,
    route: Route,
    folder: Path,
    settings: Settings,
    execution: Execution,
    known: Mapping[str, Source],
    can_hash_later: bool,
    is_unfinished: bool,
) -> Plan:
    """Plan one run. `is_unfinished` says that the last command stopped in or after this folder."""
    with reading(folder) as store:
        earlier = check_owner(store, folder, str(route.spec))
        known = {**known, **store.sources(), **{path: each for path, each in known.items() if each.digest}}
        answered = earlier if store.has_replies() else None
        asks_afresh = answered is not None and (
            execution.fresh
            or store.fact(OWED_FACT) == answered.generation + 1
            or may_have_been_redeployed(answered, store, is_unfinished)
        )
    resumed = None if asks_afresh else answered
    is_renewing = asks_afresh or (resumed and not resumed.takes_older_replies and is_unfinished)

    _warn_of_ignored(settings)
    flaws = resumed.flaws if resumed else ()
    settings = _settings_for(route, settings, sets_rate=not flaws)
    suite = parsed.suite if parsed.suite.items else parsed.checked()
    axes, left_out = _axes(parsed, route, settings)
    items = select(suite, axes, settings)
    agent = _agent(route, axes, settings)
    takes_context = bool(agent and agent.abilities(settings.params).takes_context)
    calls = calls_for(items, suite.items, axes, settings, takes_context)
    # A resumed run finds its replies by the hashes, and calls that are being timed need the cores.
    hashes = not can_hash_later or earlier is not None or agent is not None
    played = {step.media for call in calls for step in call.script.steps} - {item.media for item in items}
    surveyed = [*items, *(item for item in suite.items if item.media in played)]
    sources, problems, warnings = survey(suite, surveyed, known, hashes)
    asked = [
        (item, sources[item.media]) for item in items if item.media in sources and item.unavailable is None
    ]
    parsed.checked([*problems, *_misfits(asked, settings, axes), *_unplayable(calls, sources)])
    if not asked:
        raise InputError(f"No item of {parsed.path} has its media yet. Fetch it first.")
    if warnings:
        log.warning(listing("Some times lie past the end of their file:", list(map(str, warnings)), most=3))

    needs = _needs(asked, calls, settings, axes)
    for kind in needs:
        route.check(kind)
    consulted = [
        name for axis in axes if (judging := AXES[axis].judging) for name in judging.consults(settings)
    ]
    settings, judges = fully_named(settings, judge_models(consulted, settings, execution))
    for each in (route, *judges.values()):
        pricing_of(each, execution, each is route)

    notes = [*left_out, *_notes(asked, settings)]
    caveats = list(dict.fromkeys(caveat for kind in needs for caveat in route.caveats(kind)))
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
        generation=answered.generation + asks_afresh if answered else 0,
        takes_older_replies=not is_renewing,
        media_digest=media_digest(sources),
        templates=templates.resolve(settings.prompts),
        streams=tuple(_streams(kind) for kind in needs),
        sent=tuple(_described(kind, agent or route, settings) for kind in needs),
        notes=tuple(notes),
        warnings=tuple(caveats),
        flaws=flaws,
    ).with_stock_reply(resumed)
    plan = Plan(folder, manifest, items, sources, route, judges, needs, earlier is None, asks_afresh)
    if manifest.flaws:
        _refuse_new_replies(plan)
    return plan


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


def _settings_for(route: Route, settings: Settings, sets_rate: bool) -> Settings:
    """Fill in the defaults that depend on the route: live timing for an agent, and the paper's frame rate."""
    if not isinstance(route, Model):
        return settings if "timing" in settings.model_fields_set else settings.replace(timing="live")
    wants_rate = sets_rate and (settings.preset, settings.quality, settings.source_fps) == (
        "paper",
        "source",
        None,
    )
    if not wants_rate or settings.input in ("audio", "none") or (paper := route.paper_input()) is None:
        return settings
    return settings.replace(source_fps=paper.fps, params={**paper.params, **settings.params})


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


def _clip_ends_s(item: Item, settings: Settings, axes: Sequence[str]) -> list[float]:
    """List the ends of an item's clips, where a model is asked about more than its own."""
    asking = (axis.asking for axis in axes_for(item, axes) if not axis.calling_under(settings))
    return [end_s for each in asking if each for end_s in each.clip_ends_s(item, settings)]


def _misfits(asked: _Asked, settings: Settings, axes: Sequence[str]) -> Iterator[Problem]:
    """Find the items whose recordings do not suit these settings."""
    listens = settings.input in ("audio", "masked") or settings.with_transcript == "heard"
    for item, source in asked:
        info, file = source.info, Path(item.media).name
        if not info.has_sound and (
            listens or any(axis.calling_under(settings) for axis in axes_for(item, axes))
        ):
            yield Problem(item.id, f"{file} has no sound track, which these options need. Use --input video.")
        if not info.has_picture and settings.input == "video":
            yield Problem(
                item.id, f"{file} has no picture, so --input video would send nothing. Use --input av."
            )
        if (cuts := len(_clip_ends_s(item, settings, axes))) > limits.SWEEP_CUTS:
            yield Problem(
                item.id, f"its sweep has {cuts} cuts; the limit is {limits.SWEEP_CUTS}. Raise --stride."
            )
        size = source.stamp[0] * item.clip_s(info.duration_s) / info.duration_s
        if settings.quality == "source" and settings.input != "none" and size > limits.CLIP_BYTES:
            limit = f"the limit is {limits.CLIP_BYTES / 1e6:.0f} MB"
            yield Problem(item.id, f"its clip is about {size / 1e6:.0f} MB; {limit}. Use --quality compact.")


def _unplayable(calls: Sequence[PlannedCall], sources: Mapping[str, Source]) -> Iterator[Problem]:
    """Find the items that name a side of a recording with only one."""
    for call in calls:
        for name, step in ((name, call.script.steps[index]) for name, index in call.items.items()):
            if (
                (side := step.cut.channel)
                and step.media in sources
                and sources[step.media].info.channels == 1
            ):
                yield Problem(
                    name, f"its channel is {side}, but its recording has only one. Leave channel out."
                )


def _needs(
    asked: _Asked, calls: Sequence[PlannedCall], settings: Settings, axes: Sequence[str]
) -> list[Needs]:
    """Describe each kind of clip that will be sent, at its longest, fastest and largest."""
    longest_s: dict[str, float] = {}
    for item, source in asked:
        ends_s = _clip_ends_s(item, settings, axes)
        clip_s = max(ends_s) - item.start_s if ends_s else item.clip_s(source.info.duration_s)
        longest_s[source.path] = max(clip_s, longest_s.get(source.path, 0))
    for steps in (call.script.steps for call in calls):
        call_s = sum((step.cut.end_s or step.cut.start_s) - step.cut.start_s + step.wait_s for step in steps)
        longest_s[steps[0].media] = max(call_s, longest_s.get(steps[0].media, 0))
    kinds: dict[tuple[bool, bool], Needs] = {}
    for source in {source.path: source for _, source in asked}.values():
        whole = ClipRef(source=source, cut=Cut(), rendering=Rendering.of(source.info, settings))
        own = needs_of(whole, longest_s[source.path], settings.params)
        known = kinds.get((own.sound, own.picture), own)
        kinds[own.sound, own.picture] = replace(
            own,
            longest_s=max(own.longest_s, known.longest_s),
            fps=own.fps and max(own.fps, known.fps or 0),
            size=own.size and max(own.size, known.size or (0, 0), key=prod),
            keeps_rate=settings.source_fps is not None,
        )
    return [kinds[kind] for kind in sorted(kinds, reverse=True)]


def _streams(needs: Needs) -> str:
    return "+".join(["sound"] * needs.sound + ["picture"] * needs.picture) or "none"


def _described(needs: Needs, route: Route, settings: Settings) -> str:
    picture = "a black picture" if settings.input == "masked" else "picture"
    detail = (
        "at source quality" + (f" and {settings.source_fps:g} fps" if settings.source_fps else "")
        if settings.quality == "source"
        else f"at {settings.fps:g} fps, up to {settings.max_side} px"
    )
    streams = ["sound"] * needs.sound + [f"{picture} {detail}"] * needs.picture
    taken = f"as {form}" if (form := route.form(needs)) else "which it ignores"
    clip = f"{' and '.join(streams)}, {taken}" if streams else "no clip"
    words = {
        "heard": ", with a transcript recognised locally",
        "given": ", with the item's transcript",
        None: "",
    }
    return clip + words[settings.with_transcript]


def _notes(asked: _Asked, settings: Settings) -> Iterator[str]:
    if settings.input == "av" and (mute := sum(not source.info.has_sound for _, source in asked)):
        yield f"Items sent without sound, because their recording has none: {mute}."
    if settings.with_transcript == "given":
        lacking = sum(isinstance(item, ChoiceItem) and not item.transcript for item, _ in asked)
        if lacking == len(asked):
            raise InputError("No item has a transcript to give. Use --with-transcript heard.")
        if lacking:
            yield f"Items sent without a transcript, because they have none: {lacking}."
