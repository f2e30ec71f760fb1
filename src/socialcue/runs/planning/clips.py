"""Work out what a run's clips ask of its route, and whether each recording suits the run's settings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path

from socialcue.axes import axes_for
from socialcue.core import limits
from socialcue.core.calls import PlannedCall
from socialcue.core.items import Item
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import Source
from socialcue.routes.base import Needs, Route
from socialcue.runs.jobs import needs_of
from socialcue.runs.subjects import agent_of
from socialcue.store.manifest import Manifest
from socialcue.suites.suite import Problem


def misfits(item: Item, source: Source, settings: Settings, axes: Sequence[str]) -> Iterator[Problem]:
    """Say how an item's recording does not suit these settings."""
    listens = settings.input in ("audio", "masked") or settings.with_transcript == "heard"
    info, file = source.info, Path(item.media).name
    if not info.has_sound and (listens or any(axis.calling_under(settings) for axis in axes_for(item, axes))):
        yield Problem(item.id, f"{file} has no sound track, which these options need. Use --input video.")
    if not info.has_picture and settings.input == "video":
        yield Problem(item.id, f"{file} has no picture, so --input video would send nothing. Use --input av.")
    size = source.stamp[0] * item.clip_s(info.duration_s) / info.duration_s
    if settings.quality == "source" and settings.input != "none" and size > limits.CLIP_BYTES:
        limit = f"the limit is {limits.CLIP_BYTES / 1e6:.0f} MB"
        yield Problem(item.id, f"its clip is about {size / 1e6:.0f} MB; {limit}. Use --quality compact.")


def long_sweeps(items: Iterable[Item], settings: Settings, axes: Sequence[str]) -> Iterator[Problem]:
    for item in items:
        if (cuts := len(_clip_ends_s(item, settings, axes))) > limits.SWEEP_CUTS:
            yield Problem(
                item.id, f"its sweep has {cuts} cuts; the limit is {limits.SWEEP_CUTS}. Raise --stride."
            )


def needs_for(
    asked: Sequence[tuple[Item, Source]],
    calls: Sequence[PlannedCall],
    settings: Settings,
    axes: Sequence[str],
    known: Sequence[Needs] = (),
) -> list[Needs]:
    """Describe each kind of clip at its longest, fastest and largest, in these items and in `known`."""
    longest_s: dict[str, float] = {}
    for item, source in asked:
        ends_s = _clip_ends_s(item, settings, axes)
        clip_s = max(ends_s) - item.start_s if ends_s else item.clip_s(source.info.duration_s)
        longest_s[source.path] = max(clip_s, longest_s.get(source.path, 0))
    for steps in (call.script.steps for call in calls):
        call_s = sum((step.cut.end_s or step.cut.start_s) - step.cut.start_s + step.wait_s for step in steps)
        longest_s[steps[0].media] = max(call_s, longest_s.get(steps[0].media, 0))
    kinds = {(kind.sound, kind.picture): kind for kind in known}
    for source in {source.path: source for _, source in asked}.values():
        whole = ClipRef(source=source, cut=Cut(), rendering=Rendering.of(source.info, settings))
        own = needs_of(whole, longest_s[source.path], settings.params)
        other = kinds.get((own.sound, own.picture), own)
        kinds[own.sound, own.picture] = replace(
            own,
            longest_s=max(own.longest_s, other.longest_s),
            fps=own.fps and max(own.fps, other.fps or 0),
            size=own.size and max(other.size or (0, 0), own.size, key=prod),
            keeps_rate=settings.source_fps is not None,
        )
    return [kinds[kind] for kind in sorted(kinds, reverse=True)]


def recorded_in(manifest: Manifest, route: Route, needs: Sequence[Needs]) -> Manifest:
    """Return the manifest with these kinds of clip as what is sent, and the route's caveats about them."""
    settings, agent = manifest.settings, agent_of(route) if manifest.calls else None
    caveats = (caveat for kind in needs for caveat in route.caveats(kind))
    return manifest.replace(
        streams=tuple(
            "+".join(["sound"] * kind.sound + ["picture"] * kind.picture) or "none" for kind in needs
        ),
        sent=tuple(_described(kind, agent or route, settings) for kind in needs),
        warnings=tuple(dict.fromkeys([*caveats, *manifest.warnings])),
    )


def _clip_ends_s(item: Item, settings: Settings, axes: Sequence[str]) -> list[float]:
    """List the ends of an item's clips, where a model is asked about more than its own."""
    asking = (axis.asking for axis in axes_for(item, axes) if not axis.calling_under(settings))
    return [end_s for each in asking if each for end_s in each.clip_ends_s(item, settings)]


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
