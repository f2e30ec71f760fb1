"""Settle what a run will do, and find everything wrong with it, before the first call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

from socialcue.axes import AXES, axes_for, templates
from socialcue.axes.base import Abilities, TrialPlan
from socialcue.core import limits
from socialcue.core.calls import Cut
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.items import ChoiceItem, Item
from socialcue.core.record import fingerprint
from socialcue.core.settings import Execution, Settings
from socialcue.core.spec import DEPLOYED_ROUTES
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import Source
from socialcue.models.base import Model, Needs
from socialcue.models.revision import upgraded
from socialcue.runs.planning.generations import OWED_FACT, may_have_been_redeployed
from socialcue.runs.planning.models import fully_named, judge_models
from socialcue.runs.planning.prices import pricing_of
from socialcue.runs.planning.selection import axes_of, manifest_of, select
from socialcue.store.folder import check_owner
from socialcue.store.manifest import Manifest
from socialcue.store.outdated import NOT_PAPER_RATE
from socialcue.store.sqlite import Store
from socialcue.suites.media import survey
from socialcue.suites.suite import ParsedSuite, Problem, Suite


@dataclass(frozen=True)
class Plan:
    folder: Path
    manifest: Manifest
    items: Sequence[Item]
    sources: dict[str, Source]
    """Those of a new run may still lack their hashes."""
    model: Model[Any]
    judges: dict[str, Model[Any]]
    needs: Sequence[Needs]
    """Each kind of clip that will be sent."""
    is_new: bool
    asks_afresh: bool
    """Whether it starts a new generation of replies beside those that are stored."""


def plan_run(
    parsed: ParsedSuite,
    model: Model[Any],
    folder: Path,
    settings: Settings,
    execution: Execution,
    known: Mapping[str, Source],
    can_hash_later: bool,
    is_unfinished: bool,
) -> Plan:
    """Plan one model's run. `is_unfinished` says that the last command stopped in or after this folder."""
    with Store.reading(folder) as store:
        earlier = check_owner(store, folder, str(model.spec))
        known = {**known, **store.sources(), **{path: each for path, each in known.items() if each.digest}}
        answered = earlier if store.has_replies() else None
        asks_afresh = answered is not None and (
            execution.fresh
            or store.fact(OWED_FACT) == answered.generation + 1
            or may_have_been_redeployed(answered, store, is_unfinished)
        )
        resumed = None if asks_afresh else answered
        has_old_streams = resumed and store.has_live_replies_without_timelines(resumed.generation)
    is_renewing = asks_afresh or (resumed and not resumed.takes_older_replies and is_unfinished)
    if not model.answers and "timing" not in settings.model_fields_set:
        settings = settings.replace(timing="live")
    revision = upgraded(resumed.revision, resumed.is_stale, model.revision) if resumed else model.revision
    _warn_of_ignored(settings)
    settings, is_outdated = _at_paper_rate(settings, model, resumed)
    suite = parsed.suite if parsed.suite.items else parsed.checked()
    axes, left_out = _axes(parsed, model, settings)
    items = select(suite, axes, settings)
    is_live = any(AXES[name].is_live(settings) for name in axes)
    # A resumed run finds its replies by the hashes, and streams that are being timed need the cores.
    hashes = not can_hash_later or earlier is not None or is_live
    sources, problems, warnings = survey(suite, items, known, hashes)
    asked = [
        (item, sources[item.media]) for item in items if item.media in sources and item.unavailable is None
    ]
    parsed.checked(
        [*problems, *(fault for item, source in asked for fault in _misfits(item, source, settings, axes))]
    )
    if not asked:
        raise InputError(f"No item of {parsed.path} has its media yet. Fetch it first.")
    if warnings:
        log.warning(listing("Some times lie past the end of their file:", list(map(str, warnings)), most=3))
    needs = _needs(asked, settings, axes)
    listener = model.listener() if is_live else model
    for kind in needs:
        for each in dict.fromkeys([model, listener]):
            each.check(kind)
    consulted = [judge for name in axes for judge in AXES[name].consulted(settings)]
    settings, judges = fully_named(settings, judge_models(consulted, settings, execution))
    for each in (model, *judges.values()):
        pricing_of(each, execution, each is model)
    notes = [*left_out, *_notes(asked, settings)]
    caveats = list(dict.fromkeys(caveat for kind in needs for caveat in listener.caveats(kind)))
    if settings.system and model.spec.route in DEPLOYED_ROUTES:
        caveats.append(f"{model.spec.route}: carries only sound, so the agent never gets --system.")
    caveats += [NOT_PAPER_RATE] * (is_outdated and any(kind.picture for kind in needs))
    if revision != model.revision:
        notes.append("The model's code has changed. Its old replies were kept; --fresh asks again.")
        log.warning(notes[-1])
    manifest = manifest_of(
        suite,
        items,
        settings,
        axes,
        model.answers,
        model=str(model.spec),
        name=earlier.name if earlier and earlier.model == str(model.spec) else model.spec.label,
        trials=_trials(suite, items, axes, settings, model) if is_live and not has_old_streams else None,
        revision=revision,
        is_stale=revision != model.revision,
        generation=answered.generation + asks_afresh if answered else 0,
        takes_older_replies=not is_renewing,
        media_digest=media_digest(sources),
        templates=templates.resolve(settings.prompts),
        streams=tuple(_streams(kind) for kind in needs),
        sent=tuple(_described(kind, listener, settings) for kind in needs),
        notes=tuple(notes),
        warnings=tuple(caveats),
    ).with_stock_reply(resumed)
    return Plan(folder, manifest, items, sources, model, judges, needs, earlier is None, asks_afresh)


def media_digest(sources: Mapping[str, Source]) -> str | None:
    digests = sorted(source.digest for source in sources.values())
    return fingerprint(digests)[:8] if all(digests) else None


def _warn_of_ignored(settings: Settings) -> None:
    if settings.quality == "source":
        for name, flag in (("fps", "--fps"), ("max_side", "--max-side")):
            if name in settings.model_fields_set:
                log.warning(f"{flag} does nothing at source quality. Add --quality compact to use it.")


def _at_paper_rate(settings: Settings, model: Model[Any], resumed: Manifest | None) -> tuple[Settings, bool]:
    """Apply the paper's frame rate. Also tell whether the run was started without it, and so goes on."""
    wants_rate = (settings.preset, settings.quality, settings.source_fps) == ("paper", "source", None)
    if not wants_rate or settings.input in ("audio", "none") or (paper := model.paper_input()) is None:
        return settings, False
    if resumed and all(
        getattr(resumed.settings, name) == getattr(settings, name)
        for name in ("preset", "quality", "source_fps", "input")
    ):
        return settings, True
    return settings.replace(source_fps=paper.fps, params={**paper.params, **settings.params}), False


def _axes(parsed: ParsedSuite, model: Model[Any], settings: Settings) -> tuple[tuple[str, ...], list[str]]:
    """Pick the axes to ask, with a note on each that is left out for want of sound."""
    wanted = settings.axes
    if not model.answers:
        able = [name for name, axis in AXES.items() if axis.takes_streams]
        wanted = wanted or able
        if not set(wanted) <= set(able) or settings.timing != "live":
            raise InputError(
                f"{model.spec.label} only takes live streams. "
                f"Run it with --timing live, on {', '.join(able)}."
            )
    try:
        axes = axes_of(parsed.suite, wanted)
    except InputError:
        parsed.checked()  # The items of that axis may be the invalid ones.
        raise
    lacking = [name for name in axes if AXES[name].needs_sound_out and not _gives_sound(model, settings)]
    cause = f"{model.spec.label} gives no live sound"
    axes = tuple(name for name in axes if name not in lacking)
    if lacking and (settings.axes or not axes):
        raise InputError(
            f"{cause}, which the {lacking[0]} axis needs. Leave that out of --axes, or use an agent that "
            "speaks: twilio, pipecat, pcm, openai-realtime, gemini-live, or python as a generator of samples."
        )
    for name in axes:
        AXES[name].check(settings)
    return axes, [f"The {name} items were left out, since {cause}." for name in lacking]


def _gives_sound(model: Model[Any], settings: Settings) -> bool:
    try:
        listener = model.listener()
    except InputError:
        return False
    return listener.gives_sound(settings.params)


def _trials(
    suite: Suite, items: Sequence[Item], axes: Sequence[str], settings: Settings, model: Model[Any]
) -> dict[str, TrialPlan]:
    listener = model.listener()
    abilities = Abilities(listener.takes_context, listener.gives_sound(settings.params))
    plans: dict[str, TrialPlan] = {}
    for axis in (AXES[name] for name in axes if AXES[name].is_live(settings)):
        everything, asked = (list(filter(axis.applies, each)) for each in (suite.items, items))
        plans |= axis.plan_trials(everything, asked, settings, abilities)
    return {name: plan for name, plan in plans.items() if plan != TrialPlan()}


def _misfits(item: Item, source: Source, settings: Settings, axes: Sequence[str]) -> Iterator[Problem]:
    info, file, asking = source.info, Path(item.media).name, axes_for(item, axes)
    listens = settings.input in ("audio", "masked") or settings.with_transcript == "heard"
    if not info.has_sound and (listens or any(axis.is_live(settings) for axis in asking)):
        yield Problem(item.id, f"{file} has no sound track, which these options need. Use --input video.")
    if not info.has_picture and settings.input == "video":
        yield Problem(item.id, f"{file} has no picture, so --input video would send nothing. Use --input av.")
    yield from (Problem(item.id, text) for axis in asking for text in axis.problems(item, info, settings))
    if settings.quality == "source" and settings.input != "none":
        size = source.stamp[0] * item.clip_s(info.duration_s) / info.duration_s
        if size > limits.CLIP_BYTES:
            limit = f"the limit is {limits.CLIP_BYTES / 1e6:.0f} MB"
            yield Problem(item.id, f"its clip is about {size / 1e6:.0f} MB; {limit}. Use --quality compact.")


def _needs(asked: Sequence[tuple[Item, Source]], settings: Settings, axes: Sequence[str]) -> list[Needs]:
    kinds: dict[tuple[bool, bool], Needs] = {}
    renderings: dict[str, Rendering] = {}
    for item, source in asked:
        if source.path not in renderings:
            renderings[source.path] = Rendering.of(source.info, settings)
        rendering = renderings[source.path]
        clip_s = max(axis.longest_clip_s(item, source.info, settings) for axis in axes_for(item, axes))
        kind = (rendering.sound, rendering.picture)
        whole, known = ClipRef(source=source, cut=Cut(), rendering=rendering), kinds.get(kind, Needs())
        kinds[kind] = Needs(
            *kind,
            longest_s=max(clip_s, known.longest_s) * any(kind),
            fps=max(whole.fps, known.fps or 0) if rendering.picture else None,
            params=settings.params,
            size=max(whole.size, known.size or (0, 0), key=prod) if rendering.picture else None,
            keeps_rate=settings.source_fps is not None,
        )
    return [kinds[kind] for kind in sorted(kinds, reverse=True)]


def _streams(needs: Needs) -> str:
    return "+".join(["sound"] * needs.sound + ["picture"] * needs.picture) or "none"


def _described(needs: Needs, model: Model[Any], settings: Settings) -> str:
    picture = "a black picture" if settings.input == "masked" else "picture"
    detail = (
        "at source quality" + (f" and {settings.source_fps:g} fps" if settings.source_fps else "")
        if settings.quality == "source"
        else f"at {settings.fps:g} fps, up to {settings.max_side} px"
    )
    streams = ["sound"] * needs.sound + [f"{picture} {detail}"] * needs.picture
    taken = f"as {form}" if (form := model.form(needs)) else "which it ignores"
    clip = f"{' and '.join(streams)}, {taken}" if streams else "no clip"
    words = {
        "heard": ", with a transcript recognised locally",
        "given": ", with the item's transcript",
        None: "",
    }
    return clip + words[settings.with_transcript]


def _notes(asked: Sequence[tuple[Item, Source]], settings: Settings) -> Iterator[str]:
    if settings.input == "av" and (mute := sum(not source.info.has_sound for _, source in asked)):
        yield f"Items sent without sound, because their recording has none: {mute}."
    if settings.with_transcript == "given":
        lacking = sum(isinstance(item, ChoiceItem) and not item.transcript for item, _ in asked)
        if lacking == len(asked):
            raise InputError("No item has a transcript to give. Use --with-transcript heard.")
        if lacking:
            yield f"Items sent without a transcript, because they have none: {lacking}."
