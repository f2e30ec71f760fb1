"""What an axis asks, and what comes back. No record here has a field for an answer or a reference."""

from typing import Literal, Self

from pydantic import Field

from socialcue.core import limits
from socialcue.core.record import Record
from socialcue.core.timeline import Span, Timeline, TurnRules

Finish = Literal["stop", "truncated", "refused", "blocked", "withheld", "failed", "pending", "unasked"]
"""How a call ended. A model gives the first four; `blocked` is the service's filter, `refused` the model.

`withheld` is an imported reply whose text was not published, and `unasked` one that the import lacks.
"""

Channel = Literal["left", "right"]
"""The first or second channel of a recording, or else its first or second track."""


class Cut(Record):
    """A stretch of a recording, on the file's clock."""

    start_s: float = 0.0
    end_s: float | None = None
    """None is the end of the file."""
    floor_s: float | None = None
    """The real recording stops here. After it the floor is held open: the last frame, over room tone."""
    channel: Channel | None = None
    """None is all of them, mixed."""


class Event(Record):
    """A second clip, played into the agent's reply."""

    cut: Cut | None
    """None is a control: its moment is noted, and nothing is played."""
    media: str | None = Field(None, exclude=True)
    """By default, the item's. A call's key has the file's content in place of this."""
    delay_s: float
    listen_s: float
    """How long the call goes on after it."""

    @classmethod
    def under(cls, rules: TurnRules, cut: Cut | None, media: str | None = None) -> Self:
        listen_s = max(rules.stop_within_s + rules.quiet_s, rules.resume_within_s)
        return cls(cut=cut, media=media, delay_s=rules.event_delay_s, listen_s=listen_s)


class Trial(Record):
    """What a live call plays: a turn, which lasts to the end of the question's cut, and then room tone."""

    start_s: float
    """On the clip's clock. What comes before is context, in which the agent cannot speak."""
    speech_end_s: float | None = None
    """On the clip's clock. None where it must be found in the sound."""
    hears_reply: bool = Field(False, exclude=True)
    """Whether the reply is heard out, to be judged. It is in no key, or a new judge would cost new calls."""
    event: Event | None = None

    # The rules that change how a call is played. The others only change how it is read.
    no_response_s: float
    greeting_wait_s: float
    after_greeting_s: float
    longest_greeting_s: float
    reply_quiet_s: float
    longest_reply_s: float

    @classmethod
    def under(cls, rules: TurnRules, **fields: object) -> Self:
        return cls.model_validate(rules.model_dump(include=set(cls.model_fields)) | fields)

    @property
    def longest_waits_s(self) -> float:
        """The most that a call can last beyond its clips."""
        greeting_s = self.greeting_wait_s + self.longest_greeting_s + self.after_greeting_s
        event_s = self.event.delay_s + self.event.listen_s if self.event else 0
        return greeting_s + self.no_response_s + self.longest_reply_s + event_s


class Question(Record):
    """One call, as an axis sees it. The other fields only repeat what the prompt says."""

    task: str
    """The name of the axis that asks, or "live" for a stream, or "judge"."""
    prompt: str
    cut: Cut | None = None
    question: str | None = None
    options: tuple[str, ...] = ()
    target: str | None = None
    span_s: tuple[float, float] | None = None
    """On the clip's clock."""
    listen_from_s: float | None = None
    """Only in the live runs of format 1, where it stands for `trial`."""
    trial: Trial | None = None


class Usage(Record):
    """What a call consumed. None is unknown."""

    input_tokens: int | None = None
    """All of them, the cached and the audio ones included."""
    output_tokens: int | None = None
    """Thinking included."""
    cached_tokens: int | None = None
    audio_tokens: int | None = None
    cached_audio_tokens: int | None = None
    """Those that count among both the cached and the audio tokens."""
    output_audio_tokens: int | None = None
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        """Add two requests' counts. One that reported nothing at all adds nothing."""
        if Usage() in (self, other):
            return other if self == Usage() else self
        pairs = {name: (count, getattr(other, name)) for name, count in self}
        return Usage(**{name: None if None in pair else sum(pair) for name, pair in pairs.items()})


class Reply(Record):
    text: str = ""
    finish: Finish = "stop"
    thinking: str | None = None
    error: str | None = None
    usage: Usage = Usage()
    latency_s: float | None = None
    heard: str | None = None
    """The locally recognised text that went with the clip."""
    sent: str | None = None
    """How the clip was made smaller to fit the route, if it was."""
    words: str | None = None
    """What a person typed beside their choice on the rating page."""
    served_by: str | None = None
    """The model that the service says replied, where that is not the one asked for."""
    request_version: int = 1
    """Tells a reply to a request that was made by today's method from an older one."""
    entry_s: float | None = None
    """Only in the live runs of format 1: when the agent's first data came, on the clip's clock."""
    lag_s: float | None = None
    """Live only: the furthest that our own sending fell behind real time."""
    timeline: Timeline | None = None
    """Live only, as are the rest: who spoke when, from the start of the call."""
    turn: Span | None = None
    """On the timeline, from where the turn began to be played to the end of its speech."""
    event: Span | None = None
    """On the timeline. A control has no length. None if the agent gave no reply to play it into."""
    is_cut_short: bool = False
    """Whether the call ended before the reply's words were known."""
    no_answer: str | None = None
    """Why the sound that the agent made was no answer, as a sentence with no full stop."""
    call: str | None = None
    """The path of the call's recording, inside the run folder."""
    wav: bytes | None = Field(None, exclude=True, repr=False)
    """That recording, on its way to the folder."""

    @property
    def arrived(self) -> bool:
        return self.finish not in ("failed", "pending", "unasked")

    @property
    def lagged(self) -> bool:
        """Whether our own sending fell too far behind for the call's times to be trusted."""
        return (self.lag_s or 0) > limits.LAG_S

    @property
    def is_billed(self) -> bool:
        """Whether it counts in the cost. A call that failed for its lag has still been paid for."""
        return self.arrived or self.usage != Usage()
