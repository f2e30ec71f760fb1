"""results.json: the scores of one run, and what is needed to trust them."""

from pydantic import Field

from socialcue.core.errors import suggestion
from socialcue.core.record import Record

RUN_FORMAT = 3
WARNING = "warning"
"""The subject of the notes that cast doubt on every score, and are shown wherever one is."""


class Estimate(Record):
    """A value with its 95% interval. Rates are in percent; None is unknown."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int


class Baseline(Record):
    """The best that a model which never attends to the clip scores on the same items."""

    name: str
    value: float


class Condition(Record):
    """Something that a gate asks of a run."""

    name: str
    passed: bool
    found: str


class Counts(Record):
    """planned = answered + unread + failed + pending. Items whose media cannot be had are not planned."""

    planned: int = 0
    answered: int = 0
    unread: int = 0
    failed: int = 0
    pending: int = 0
    unavailable: int = 0
    truncated: int = 0
    """This, `refused` and `blocked` count replies, of which an item can have several."""
    refused: int = 0
    blocked: int = 0


class Spending(Record):
    """The requests and calls behind the scores. A sum is None unless each of them reported its part."""

    calls: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Agreement(Record):
    """How alike two judges score the replies that both have scored."""

    judges: tuple[str, str]
    pearson: float | None
    mean_absolute_difference: float
    n: int


class Panel(Record):
    """Each judge's own mean, how well each pair agrees, and what their verdicts cost."""

    means: dict[str, Estimate] = Field(default_factory=dict)
    agreement: tuple[Agreement, ...] = ()
    usage: Spending = Spending()


class Results(Record):
    format: int = RUN_FORMAT
    model: str
    name: str
    """The model, in short."""
    suite: str
    signature: str
    conditions: dict[str, str]
    """The signature, field by field."""
    sent: tuple[str, ...]
    """What the model was given."""
    complete: bool
    is_stale: bool = False
    """Whether some replies may be an earlier model's: its code has changed, or it has been asked afresh."""
    observed: bool = False
    """Whether the items are moments of recorded calls, which no other run shares."""
    unreadable: tuple[str, ...] = ()
    """The recorded calls that are in no score, each with its file and the reason."""
    counts: Counts
    """Of items."""
    questions: dict[str, Counts]
    """The same counts for each question put about an item."""
    usage: Spending
    metrics: dict[str, Estimate]
    unknown: dict[str, str]
    """Why each null metric is null."""
    baselines: dict[str, Baseline]
    panel: Panel
    notes: dict[str, list[str]]
    """Caveats, by metric name, by axis, for "all", or as a "warning"."""
    slices: dict[str, dict[str, dict[str, Estimate]]]
    """By tag, then by its value, then by metric."""

    def __getitem__(self, metric: str) -> Estimate:
        if metric not in self.metrics:
            raise KeyError(f"This run has no metric {metric!r}. {suggestion(metric, self.metrics)}")
        return self.metrics[metric]
