"""What a model is asked, and what it replies. A question has no field for an answer or a reference."""

from socialcue.core.record import Record
from socialcue.core.responses import Response
from socialcue.core.timeline import Cut

JUDGE = "judge"
"""The task of a question that is put to a judge, and not to the model under test."""


class Question(Record):
    """A prompt about a stretch of a recording. The fields from `question` to `span_s` repeat the prompt."""

    task: str
    """The name of the axis that asks, or `JUDGE`."""
    prompt: str
    cut: Cut | None = None
    question: str | None = None
    options: tuple[str, ...] = ()
    target: str | None = None
    span_s: tuple[float, float] | None = None
    """The stretch that is asked about, on the clip's clock."""
    hides_tone: bool = False
    """Whether a recognised transcript loses its case and punctuation, since a "!" tells of tone."""


class Reply(Response):
    """A model's answer to one question."""

    text: str = ""
    thinking: str | None = None
    latency_s: float | None = None
    heard: str | None = None
    """The locally recognised text that went with the clip."""
    sent: str | None = None
    """How the clip was made smaller to fit the route, if it was."""
    words: str | None = None
    """What a person typed beside their choice on the rating page."""
