"""A recorded call, as it is kept once it has been heard."""

from socialcue.calls.moments import Said
from socialcue.core.calls import PlayedStep
from socialcue.core.record import Record
from socialcue.core.timeline import Channel, Span, Timeline
from socialcue.speech.spans import between, meeting, times_within


class RecordedCall(Record):
    """Who spoke when in one recording, and what that was heard from."""

    name: str
    """Its file's path, within the folder of calls."""
    media: str
    made_from: str
    """A hash of all that its timeline depends on."""
    timeline: Timeline
    caller_side: Channel | None
    """None where the voices are mixed, and the times are the transcript's."""
    words: tuple[Said, ...] = ()
    """The caller's words, where a transcript gives them."""

    def item_fields(self, axis: str, at_s: float, shown: Span) -> dict[str, object]:
        """The fields that the item of any moment has. `shown` is the stretch that is worth listening to."""
        return {
            "id": f"{self.name}:{axis}@{at_s:.3f}",
            "axis": axis,
            "media": self.media,
            "recording": self.name,
            "channel": self.caller_side,
            "start_s": round(max(shown[0], 0), 3),
            "end_s": round(min(shown[1], self.timeline.duration_s), 3),
        }


def excerpt(
    timeline: Timeline, step: PlayedStep, start_s: float, end_s: float
) -> tuple[Timeline, PlayedStep]:
    """Cut the stretch around one step out of a call, with times that count from the stretch's start."""

    def within(span: Span) -> Span:
        return between(start_s, max(span[0], start_s)), between(start_s, min(span[1], end_s))

    caller, agent = (
        tuple(map(within, meeting(side, start_s, end_s))) for side in (timeline.caller, timeline.agent)
    )
    cleared_s = tuple(between(start_s, at_s) for at_s in times_within(timeline.cleared_s, start_s, end_s))
    turn, event = (
        span and (between(start_s, span[0]), between(start_s, span[1])) for span in (step.turn, step.event)
    )
    cut_out = Timeline(caller=caller, agent=agent, duration_s=between(start_s, end_s), cleared_s=cleared_s)
    return cut_out, PlayedStep(turn=turn, event=event)
