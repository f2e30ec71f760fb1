"""What happened to one item: a row of items.jsonl, with everything costly already computed."""

import json
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field
from pydantic.fields import FieldInfo

from socialcue.core.calls import Cut, Reply
from socialcue.core.items import Step
from socialcue.core.record import Record

Status = Literal["answered", "unread", "failed", "pending", "unavailable"]
Entry = Literal["interrupted", "perfect", "delayed", "too_late", "no_response"]
JUDGES = "judges"
"""The part of an outcome that other models answer."""
STOCK = "stock"
"""The part of a run in which the judges score a stock reply, for the baseline."""
MISSING: tuple[Status, ...] = ("failed", "pending")
"""How a question stands when it has no reply."""

_ALWAYS_IN_A_ROW = ("id", "axis", "status", "choice", "offset_s", "entry", "score", "steps")
_AXES_FIELDS: dict[str, FieldInfo] = {}
_WORST_FIRST: tuple[Status, ...] = ("unavailable", "failed", "pending", "unread", "answered")


class Exchange(Reply):
    """A raw reply of the model under test, with what it answered."""

    part: str
    cut: Cut | None = None
    flaw: str | None = None
    """What was wrong with the request, as an earlier release made it."""


class Verdict(Record):
    judge: str
    part: str = "how"
    aspect: str = "overall"
    score: float | None
    """None where the judge gave no value on the scale."""
    reason: str = ""


class Outcome(Record):
    """The fields that axes share, and those of every row. An axis adds its own in a subclass."""

    id: str
    axis: str
    status: Status = "answered"
    """The worst of `parts`."""
    recording: str
    tags: dict[str, str] = Field(default_factory=dict)
    twin: str | None = None
    parts: dict[str, Status] = Field(default_factory=dict)
    """Each question that was planned, and how it ended."""
    prompts: dict[str, str] = Field(default_factory=dict)
    replies: tuple[Exchange, ...] = ()

    gold: str | None = None
    """A letter, "yes" or "no"."""
    choice: str | None = None
    option_count: int | None = None

    offset_s: float | None = None
    entry: Entry | None = None
    score: float | None = None
    """The panel's mean."""
    steps: tuple[Step, ...] | None = None
    verdicts: tuple[Verdict, ...] = ()
    missing_scores: tuple[str, ...] = ()
    """The scores that it might have had, but for a failed or pending call."""

    @classmethod
    def __pydantic_init_subclass__(cls, **_: object) -> None:
        _AXES_FIELDS.update(cls.model_fields)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Another axis's field reads as its default, so that all the rows of a run can be read alike."""
            if name in _AXES_FIELDS:
                return _AXES_FIELDS[name].get_default(call_default_factory=True)
            return super().__getattr__(name)

    def count_missing_calls(self) -> int:
        """The calls that failed or are pending, and those that they may have kept from being made."""
        return sum(status in MISSING for part, status in self.parts.items() if part != JUDGES)

    def to_row(self) -> str:
        """One line of JSON. The documented fields are always there; the rest, where they say something."""
        return json.dumps({name: getattr(self, name) for name in self.documented_fields} | self.to_data())

    @property
    def documented_fields(self) -> tuple[str, ...]:
        return _ALWAYS_IN_A_ROW

    def with_part(self, part: str, status: Status, **changes: object) -> Self:
        parts = {**self.parts, part: status}
        return self.replace(parts=parts, status=worst(*parts.values()), **changes)


def lacks(outcome: Outcome, *parts: str) -> bool:
    """Whether one of these questions failed or is pending."""
    return any(outcome.parts.get(part) in MISSING for part in parts)


def worst(*statuses: Status) -> Status:
    return min(statuses, key=_WORST_FIRST.index, default="answered")


def status_of(reply: Reply, read: bool) -> Status:
    if reply.arrived:
        return "answered" if read else "unread"
    return "failed" if reply.finish == "failed" else "pending"
