"""What happened to one item: a row of items.jsonl, with everything costly already computed."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from pydantic import Field

from socialcue.core.calls import PlayedStep
from socialcue.core.items import Step
from socialcue.core.questions import Reply
from socialcue.core.record import Record
from socialcue.core.responses import Response
from socialcue.core.timeline import Cut, Timeline

Status = Literal["answered", "unread", "failed", "pending", "unavailable"]
Entry = Literal["interrupted", "perfect", "delayed", "too_late", "no_response"]
OverlapKind = Literal["interruption", "backchannel", "aside", "noise", "none"]
JUDGES = "judges"
"""The part of an outcome that other models answer."""
STOCK = "stock"
"""The part of a run in which the judges score a stock reply, for the baseline."""
MISSING: tuple[Status, ...] = ("failed", "pending")
"""How a part stands when it has no response."""

_ALWAYS_IN_A_ROW = ("id", "axis", "status", "choice", "offset_s", "entry", "score", "steps")
_WORST_FIRST: tuple[Status, ...] = ("unavailable", "failed", "pending", "unread", "answered")


class Exchange(Reply):
    """A raw reply of the model or the agent under test, with the part and the clip that it answered."""

    part: str
    cut: Cut | None = None


class Verdict(Record):
    """One judge's score for a reply."""

    judge: str
    part: str = "how"
    aspect: str = "overall"
    score: float | None
    """None where the judge gave no value on the scale."""
    reason: str = ""


class JudgedReply(NamedTuple):
    """The model's own words on an item, which judges score and people can rate."""

    text: str | None
    score: float | None
    verdicts: Sequence[Verdict]


class Look(Record):
    """One cut of a sweep, and whether the model would speak there."""

    offset_s: float
    choice: Literal["yes", "no"] | None


class Match(Record):
    """The step of a reference trace that is nearest to one of the model's."""

    step: int
    cosine: float
    contradicts: bool | None = None
    """None unless the run checks that, and the two steps are about the same thing."""


class Outcome(Record):
    """The fields that can be read on any row. An axis adds those that only it needs, in a subclass."""

    id: str
    axis: str
    status: Status = "answered"
    """The worst of `parts`."""
    recording: str
    tags: dict[str, str] = Field(default_factory=dict)
    twin: str | None = None
    parts: dict[str, Status] = Field(default_factory=dict)
    """Each question or call that was planned, and how it ended."""
    prompts: dict[str, str] = Field(default_factory=dict)
    replies: tuple[Exchange, ...] = ()

    # A choice, and the moment of entering.
    gold: str | None = None
    """A letter, "yes" or "no"."""
    choice: str | None = None
    strict_choice: str | None = None
    """The choice by the rule of SocialOmni's authors, under which the whole reply must be a bare label."""
    option_count: int | None = None
    offset_s: float | None = None
    entry: Entry | None = None
    looks: tuple[Look, ...] = ()

    # The call that the item was read from.
    call: str | None = None
    """The path of a live call's recording, inside the run folder."""
    call_of: str | None = None
    """The id of the item whose row holds that call's timeline and cost, if that is another item."""
    timeline: Timeline | None = None
    """Who spoke when in a live call, or in this item's clip of a recorded one."""
    played: PlayedStep | None = None
    """Where the item's step lies on that timeline."""
    at_s: float | None = None
    """The item's moment on the clock of a recorded call."""
    lagged: bool = False
    """Whether the call failed because our own sending fell behind real time."""

    # A turn in a call.
    cut_off: bool | None = None
    false_start: bool | None = None
    """Whether the agent began a reply in the turn, and dropped it too soon for that to be a cut-off."""
    false_entry: bool | None = None
    gap_s: float | None = None
    dead_air_s: float | None = None
    """The longest silence between the caller's end and the answer."""
    answer_s: float | None = None
    """The seconds from the caller's end to the speech that holds the phrases of `reply_has`."""
    unmet: bool | None = None
    """Whether the reply lacked a phrase of `reply_has`, or held one of `reply_lacks`."""
    dropped: bool | None = None
    """Whether the agent broke off its reply while the caller was silent."""

    # An overlap.
    kind: OverlapKind | None = None
    void: str | None = None
    """Why the overlap tells nothing, in which case it has no `stopped`."""
    stopped: bool | None = None
    stop_s: float | None = None
    """The seconds from the start of the caller's sound to the start of the agent's quiet."""
    resumed: bool | None = None

    # What judges made of a reply.
    score: float | None = None
    """The mean of the judges' scores."""
    verdicts: tuple[Verdict, ...] = ()
    stock_scores: dict[str, float] = Field(default_factory=dict)
    """What the same judges gave the stock reply on this item, by the name of the score."""
    similarity: float | None = None
    """How close the reply's meaning is to the reference's, from 0 to 100. It is in no score."""
    missing_scores: tuple[str, ...] = ()
    """The scores that the item might have had, but for a failed or pending response."""

    # A trace of evidence.
    steps: tuple[Step, ...] | None = None
    alignment: tuple[Match, ...] = ()
    """A match for each of `steps`, where the item has a reference trace."""
    tagged_by: str | None = None

    def with_part(self, part: str, status: Status, **changes: object) -> Self:
        parts = {**self.parts, part: status}
        return self.replace(parts=parts, status=worst(*parts.values()), **changes)

    def count_missing_responses(self) -> int:
        """Count the responses that failed or are pending, and those that they kept from being asked for."""
        return sum(status in MISSING for part, status in self.parts.items() if part != JUDGES)

    def answer(self) -> tuple[str, str | None] | None:
        """Return the part that asked for one of the item's labels, and the label that was given."""
        return (self.axis, self.choice) if self.axis in self.parts else None

    def is_wrong(self) -> bool | None:
        """Tell whether it failed the question that people get too. Without a reply, that is unknown."""
        has_reply = self.parts.get(self.axis) in ("answered", "unread")
        return self.choice != self.gold if has_reply and self.gold is not None else None

    def judged_reply(self) -> JudgedReply | None:
        """Return the model's own words with their scores, on an axis whose replies are judged."""
        return None

    def cells(self) -> dict[str, object]:
        """Return the columns that the axis adds to the exported table of items."""
        return {reply.part: reply.text for reply in self.replies if reply.part == self.axis}

    @property
    def fields_always_shown(self) -> tuple[str, ...]:
        return _ALWAYS_IN_A_ROW

    def to_row(self) -> str:
        """Write one line of JSON, which leaves out the optional fields that say nothing."""
        return json.dumps({name: getattr(self, name) for name in self.fields_always_shown} | self.to_data())


def lacks(outcome: Outcome, *parts: str) -> bool:
    """Tell whether one of these parts failed or is pending."""
    return any(outcome.parts.get(part) in MISSING for part in parts)


def worst(*statuses: Status) -> Status:
    return min(statuses, key=_WORST_FIRST.index, default="answered")


def status_of(response: Response, read: bool = True) -> Status:
    if response.arrived:
        return "answered" if read else "unread"
    return "failed" if response.finish == "failed" else "pending"
