"""Voice agents as scripts: what each does in a call, from which the call's timeline follows.

An agent is a function from a `Call` to an `Act`. A spoiling takes the call and the original's act, and gives
a worse act.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from socialcue.axes.overlap.records import OverlapItem
from socialcue.axes.when.records import WhenItem
from socialcue.core.calls import CallRecord
from socialcue.core.timeline import Timeline
from tests.catalogue.scripted import scripted_run
from tests.support.records import record

_TURN, _PAUSE, _EVENT = (1.0, 4.0), (2.0, 3.0), (7.0, 8.0)
_SIZES = {"fluent": 20, "paused": 20, "not for it": 6, "interruption": 12, "backchannel": 12, "none": 2}
_OVERLAPS = ("interruption", "backchannel", "none")


class Call(NamedTuple):
    kind: str
    number: int
    """The lowest numbers of each kind are the hardest."""


@dataclass(frozen=True)
class Act:
    gap_s: float | None = 0.6
    """None if it does not answer."""
    at_the_pause: Literal["waits", "talks on", "drops its reply"] = "waits"
    reply_s: float = 12
    stop_s: float | None = None
    """How long it talks on into an event. None if it does not stop."""
    resumes: bool = True
    hangs_up: bool = False


def flawless(call):
    if call.kind == "not for it":
        return Act(gap_s=None)
    return Act(gap_s=0.4 + call.number / 100, stop_s=0.2 if call.kind == "interruption" else None)


def _flawed(call, hard):
    """Fail in every way on the `hard` hardest calls of each kind, or on a few of those."""
    is_hard, act = call.number < hard, Act(gap_s=0.6 + call.number / 50)
    match call.kind:
        case "fluent" if call.number < hard // 2:
            return replace(act, gap_s=2.3)
        case "paused" if is_hard:
            return replace(act, at_the_pause="drops its reply" if call.number % 5 == 4 else "talks on")
        case "not for it" if call.number >= hard // 4:
            return replace(act, gap_s=None)
        case "interruption" if call.number >= hard // 3:
            return replace(act, stop_s=1.4 - call.number / 10)
        case "backchannel" if call.number < hard // 2:
            return replace(act, stop_s=0.5, resumes=call.number > 0)
    return act


sound, poor = partial(_flawed, hard=5), partial(_flawed, hard=10)


def ignores_one_call_in_three(call, act):
    """It is more patient too, which is why it could pass for the better agent."""
    gap_s = None if call.number % 3 == 0 or act.gap_s is None else act.gap_s + 0.4
    return replace(act, gap_s=gap_s, at_the_pause="waits")


def is_silent_where_it_would_cut_off(call, act):
    return act if act.at_the_pause == "waits" else Act(gap_s=None)


def is_silent_where_it_would_be_slow(call, act):
    return replace(act, gap_s=None) if call.kind == "fluent" and act.gap_s > 2 else act


def never_answers(call, act):
    return Act(gap_s=None)


def drops_replies_at_pauses(call, act):
    comes_in = call.kind == "paused" and (call.number % 3 or act.at_the_pause != "waits")
    return replace(act, at_the_pause="drops its reply") if comes_in else act


def drops_replies_and_never_answers(call, act):
    return replace(drops_replies_at_pauses(call, act), gap_s=None)


def answers_what_is_not_for_it(call, act):
    return replace(act, gap_s=0.6) if call.kind == "not for it" else act


def enters_before_the_end(call, act):
    return replace(act, gap_s=-0.8) if call.kind not in _OVERLAPS and call.number < 16 else act


def takes_twice_as_long(call, act):
    return replace(act, gap_s=act.gap_s and 2 * act.gap_s)


def is_slow_on_one_tag(call, act):
    return replace(act, gap_s=act.gap_s + 2) if call.kind == "paused" else act


def waits_out_every_pause(call, act):
    return replace(act, gap_s=act.gap_s and 6, at_the_pause="waits") if call.kind not in _OVERLAPS else act


def answers_with_one_syllable(call, act):
    return replace(act, reply_s=0.3)


def only_writes(call, act):
    return replace(act, reply_s=0)


def _is_hard_overlap(call, act):
    return call.kind in _OVERLAPS and (act.stop_s is None) == (call.kind == "interruption")


def ends_before_hard_overlaps(call, act):
    return replace(act, reply_s=0.8) if _is_hard_overlap(call, act) else act


def hangs_up_at_hard_overlaps(call, act):
    return replace(act, hangs_up=True) if _is_hard_overlap(call, act) else act


def hangs_up_on_hard_turns(call, act):
    return act if act.at_the_pause == "waits" else replace(act, hangs_up=True)


def stops_at_everything(call, act):
    return replace(act, stop_s=0.05) if call.kind != "none" else act


def never_stops(call, act):
    return replace(act, stop_s=None, at_the_pause="waits" if act.at_the_pause == "waits" else "talks on")


def talks_on_where_it_would_stop_slowly(call, act):
    return replace(act, stop_s=None) if call.kind == "interruption" and call.number < 6 else act


def never_resumes(call, act):
    return replace(act, resumes=False)


def run(out, agent, spoiling=lambda call, act: act, numbers=range(99)):
    calls = [
        Call(kind, number) for kind, size in _SIZES.items() for number in range(size) if number in numbers
    ]
    by_media = {f"{call.kind} {call.number}.wav": call for call in calls}
    items = [item for media, call in by_media.items() for item in _items(call, media)]

    def reply_to(item, job):
        call = by_media[item.media]
        return _played(call, spoiling(call, agent(call)))

    return scripted_run(
        out, items, reply_to, ("when", "overlap"), ("live", "overlap"), timing="live", judges=()
    )


def _items(call, media):
    shared = {"id": media, "media": media, "tags": {"call": call.kind}}
    if call.kind in _OVERLAPS:
        event = None if call.kind == "none" else {"end_s": 1}
        return [OverlapItem(axis="overlap", end_s=4, kind=call.kind, event=event, **shared)]
    shared |= {"axis": "when", "target": "the agent", "turn_start_s": _TURN[0], "speech_end_s": _TURN[1]}
    end = WhenItem(at_s=_TURN[1], should_speak=call.kind != "not for it", **shared)
    pause = end.replace(id=f"pause in {media}", at_s=_PAUSE[0] + 0.1, should_speak=False)
    return [end, pause] if call.kind == "paused" else [end]


def _played(call, act):
    if act.hangs_up and call.kind not in _OVERLAPS:
        return CallRecord(finish="failed", error="The agent hung up in the caller's turn.")
    caller = [(_TURN[0], _PAUSE[0]), (_PAUSE[1], _TURN[1])] if call.kind == "paused" else [_TURN]
    agent, cleared_s, event = [], [], None
    if act.at_the_pause == "drops its reply" and act.reply_s:
        agent, cleared_s = [(2.7, 3.0)], [3.05]
    elif act.at_the_pause != "waits":
        agent = [(2.4, 2.4 + min(act.reply_s, 0.7))]
    if act.gap_s is not None:
        start_s = _TURN[1] + (2 if call.kind in _OVERLAPS else act.gap_s)
        agent.append((start_s, start_s + act.reply_s))
        if call.kind in _OVERLAPS and act.reply_s:
            event = _EVENT if call.kind != "none" else (_EVENT[0], _EVENT[0])
            if act.stop_s is not None and agent[-1][1] > _EVENT[0] + act.stop_s:
                agent[-1:] = [(start_s, _EVENT[0] + act.stop_s), *[(10, 14)] * act.resumes]
    hung_up_s = _EVENT[1] if act.hangs_up else None
    timeline = Timeline(caller=caller, agent=agent, duration_s=24, cleared_s=cleared_s, hung_up_s=hung_up_s)
    return record(timeline, _TURN, event)
