"""Which items a run takes, which questions it puts, and which calls it makes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile, zip_longest
from typing import Any

from socialcue.axes import AXES, axes_for
from socialcue.axes.base import Axis
from socialcue.axes.parts import AgentFacts
from socialcue.core.calls import PlannedCall
from socialcue.core.errors import InputError, suggestion
from socialcue.core.items import Item
from socialcue.core.record import fingerprint
from socialcue.core.settings import Settings
from socialcue.store.manifest import Manifest
from socialcue.suites.suite import Suite


def axes_of(suite: Suite, wanted: Sequence[str] | None) -> tuple[str, ...]:
    if unknown := [name for name in wanted or () if name not in AXES]:
        raise InputError(f"--axes: there is no axis {unknown[0]!r}. {suggestion(unknown[0], AXES)}")
    present = [name for name, axis in AXES.items() if any(map(axis.applies, suite.items))]
    chosen = [name for name in present if wanted is None or name in wanted]
    if not chosen:
        raise InputError(
            f"The suite has no {' or '.join(wanted or ())} items. Its axes are: {', '.join(present)}."
        )
    return tuple(chosen)


def select(suite: Suite, axes: Sequence[str], settings: Settings) -> Sequence[Item]:
    """Pick a run's items. A larger limit with the same seed keeps every item of a smaller one.

    A conversation is taken whole, so the last one can pass the limit.
    """
    offered = [item for item in suite.items if axes_for(item, axes)]
    items = [item for item in offered if settings.timing == "live" or not item.is_only_for_calls]
    if offered and not items:
        raise InputError("These items are for live timing only. Run a live agent, with --timing live.")
    if (limit := settings.limit) is None:
        return items
    by_axis: dict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: fingerprint([settings.seed, item.id])):
        if item.unavailable is None:
            by_axis[item.axis].append(item)
    in_turn = _interleaved(map(_evenly, by_axis.values()))
    wholes: dict[str | None, list[str]] = defaultdict(list)
    for item in in_turn:
        wholes[item.goes_with].append(item.id)
    chosen: set[str] = set()
    for item in takewhile(lambda _: len(chosen) < limit, in_turn):
        chosen.update(wholes[item.goes_with] if item.goes_with else [item.id])
    return [item for item in items if item.id in chosen]


def manifest_of(
    suite: Suite,
    items: Sequence[Item],
    settings: Settings,
    axes: Sequence[str],
    can_answer: bool = True,
    **fields: Any,
) -> Manifest:
    """Describe a run of these items. An agent, which cannot answer questions, gets only the calls."""
    listing = [axis for axis in AXES.values() if axis.asking and axis.asking.lists_left_out]
    chosen = {item.id for item in items}
    others = [item for item in suite.items if item.id not in chosen]
    return Manifest(
        suite=suite.name,
        suite_digest=suite.digest(),
        suite_notes=suite.notes,
        suite_origin=suite.origin,
        suite_size=len(suite.items),
        suite_axes=axes_of(suite, None),
        item_count=len(items),
        left_out=tuple(item.id for item in others if any(axis.applies(item) for axis in listing)),
        settings=settings,
        axes=tuple(axes),
        parts=tuple(part for name in axes for part in parts_of(AXES[name], settings, can_answer)),
        **fields,
    )


def parts_of(axis: Axis, settings: Settings, can_answer: bool) -> tuple[str, ...]:
    """Name the kinds of question or call that an axis adds to a run."""
    if calling := axis.calling_under(settings):
        return (calling.part,)
    if not (can_answer and axis.asking):
        return ()
    return axis.asking.parts(settings) if axis.asking.parts else (axis.name,)


def calls_for(
    items: Sequence[Item], among: Sequence[Item], axes: Sequence[str], settings: Settings, takes_context: bool
) -> tuple[PlannedCall, ...]:
    """Plan the calls that these items are read from.

    The whole suite, `among`, decides what is played, so that a larger limit finds a smaller one's calls.
    """
    wanted, calls = {item.id for item in items}, []
    agent = AgentFacts(takes_context, bool(settings.judges) and any(AXES[name].has_panel for name in axes))
    for axis in (AXES[name] for name in axes):
        if calling := axis.calling_under(settings):
            own = [item for item in among if axis.applies(item) and item.unavailable is None]
            for call in calling.plan(own, settings, agent):
                if read := {name: step for name, step in call.items.items() if name in wanted}:
                    calls.append(call.replace(items=read))
    return tuple(calls)


def _evenly(items: Iterable[Item]) -> list[Item]:
    """Order one axis's items from each stratum in turn, and within it from each recording."""
    strata: dict[int, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for item in items:
        strata[item.stratum][item.unit].append(item)
    return _interleaved(_interleaved(strata[stratum].values()) for stratum in sorted(strata))


def _interleaved(groups: Iterable[Iterable[Item]]) -> list[Item]:
    return [item for item in chain.from_iterable(zip_longest(*groups)) if item is not None]
