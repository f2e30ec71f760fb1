"""The optional parts of an axis: how it asks a model, calls an agent, and is judged, rated and shown."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from socialcue.axes.failures import Failure
from socialcue.calls.moments import Moments
from socialcue.calls.recorded import RecordedCall
from socialcue.core.audit import Finding
from socialcue.core.calls import CallRecord, PlannedCall, PlayedStep
from socialcue.core.items import LETTERS, Item
from socialcue.core.outcomes import Outcome
from socialcue.core.questions import Question, Reply
from socialcue.core.results import Condition, Results
from socialcue.core.settings import Settings
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.media.sound import Samples
from socialcue.stats.metric import Metric

Json = TypeVar("Json")
Headlines = Mapping[str, str]
"""The metrics that stand for an axis, each with the skill that it measures."""


class ItemContext(Protocol):
    """One item's way to the model and the judges. An axis cannot tell a new reply from a stored one."""

    settings: Settings
    model_name: str
    judges_replies: bool

    def plans(self, part: str) -> bool:
        """Tell whether the run has this part."""

    def prompt(self, template: str, **values: object) -> str:
        """Fill in one of the run's prompts."""

    async def ask(self, part: str, question: Question, is_optional: bool = False) -> Reply:
        """Put a question to the model under test. An import is complete without an optional reply."""

    async def consult(self, judge: str, prompt: str) -> Reply:
        """Send a text to another model."""

    async def compute(self, name: str, inputs: object, work: Callable[[], Json]) -> Json | None:
        """Do costly local work once for these JSON inputs, and store its JSON result. None in a dry run.

        The inputs include the `rule_version` of the work, so that a changed rule is computed again.
        """


Stage = Callable[[Any, Any, ItemContext], Awaitable[Outcome]]
"""Takes an item and its outcome so far, and returns the outcome with what was learnt."""


def _nothing(*_: object) -> tuple[()]:
    return ()


def _letter_of_label(item: Item) -> str | None:
    return LETTERS[item.labels.index(item.label)] if item.label else None


@dataclass(frozen=True)
class Asking:
    """How an axis questions a model."""

    ask: Stage
    parts: Callable[[Settings], tuple[str, ...]] | None = None
    """Names the questions that a run puts about an item. By default there is one, named as the axis is."""
    clip_ends_s: Callable[[Any, Settings], Sequence[float]] = _nothing
    """Lists where each clip ends, for an item that is asked about ever longer ones until the model agrees."""
    right_reply: Callable[[Any], str | None] = _letter_of_label
    """Gives the reply that an item's question should get, if that is known."""
    reply_tokens: int = 10
    """The usual length of a reply, for the price."""
    is_free_text: bool = False
    """Whether the reply is the model's own words and no choice, so that a person or an import may lack it."""
    lists_left_out: bool = False
    """Whether a run keeps the ids of the items that `--limit` left out, as a benchmark's submission needs."""


class AgentFacts(NamedTuple):
    """What the planning of calls knows of the agent and the run."""

    takes_context: bool
    is_judged: bool


class StepInCall(NamedTuple):
    """The step of a call from which an item is read."""

    timeline: Timeline
    played: PlayedStep
    reply: Reply
    call: PlannedCall | None
    """None in a recorded call, which followed no script."""
    record: CallRecord | None = None
    """The whole of a live call."""


class Miss(NamedTuple):
    """An expectation that a user wrote for an item, and that the agent failed."""

    metric: str
    """The one that counts such misses."""
    expected: str
    found: str


@dataclass(frozen=True)
class Observing:
    """How an axis finds its items in a recorded call."""

    items: Callable[[RecordedCall, Moments, TurnRules], Iterable[Item]]
    step: Callable[[Any], PlayedStep]
    """Says where one of those items lies in its call."""


@dataclass(frozen=True)
class Calling:
    """How an axis calls an agent, and reads the record of the call."""

    part: str
    plan: Callable[[Sequence[Any], Settings, AgentFacts], Iterable[PlannedCall]]
    """Groups all of a suite's items into calls."""
    read: Callable[[Any, Any, StepInCall | None, ItemContext], Awaitable[Outcome]]
    """Adds what an item's step shows to its outcome. There is no step if the call failed or is pending."""
    observing: Observing | None = None
    listen: Callable[[Samples], dict[str, float] | None] | None = None
    """Measures the sound of a reply as its call ends. The figures are stored, and the sound need not be."""
    needs_sound: bool = False
    """Whether an agent that only writes can get no score."""
    headlines: Headlines | None = None
    """They replace the axis's own in a run that made calls."""
    conditions: Callable[[Results], Iterable[Condition]] = _nothing
    """Lists what every gate asks of such a run, whatever its rules."""
    misses: Callable[[Any, Any], Iterable[Miss]] = _nothing
    """Lists the failed expectations, given an item and its outcome."""


@dataclass(frozen=True)
class Comparing:
    """How an axis sets its items beside each other. Each function takes all of them at once."""

    compare: Callable[[Sequence[Any], Sequence[Any]], Sequence[Outcome]]
    """Adds to each item's outcome what the others show. The axis's judging waits for this."""
    link: Callable[[Sequence[Any]], tuple[Sequence[Item], Sequence[Finding]]]
    """Fills in what each item takes from the others as a suite is read, and lists the errors among them."""
    audit: Callable[[Sequence[Any]], Iterable[Finding]] = _nothing
    """Finds what `check` should report of the items whose media is at hand."""


@dataclass(frozen=True)
class Judging:
    """How other models, and local networks, score what was said."""

    judge: Stage
    consults: Callable[[Settings], Sequence[str]] = lambda settings: settings.judges
    """Names the models that it consults."""
    load: Callable[[Sequence[Any], Settings], object] = _nothing
    """Fetches the weights that it needs, so that a run is not paid for and then left unscored."""
    mean_of_judge: Callable[[str, Sequence[str]], Metric] | None = None
    """Makes one judge's own mean, given the run's parts. None unless the run's panel of judges scores it."""


@dataclass(frozen=True)
class Rating:
    """What the rating page says to a person about an axis."""

    hint: str = ""
    """Stands under the question."""
    remark: str | None = None
    """Asks for words of their own from a person who chose the first option."""
    caveat: str | None = None
    """Says how their task differs from a model's."""
    about_a_reply: Callable[[Any, Settings], tuple[str, dict[str, str | None]]] | None = None
    """Gives the question on a judged reply, and the facts that the judges see too."""


@dataclass(frozen=True)
class Presentation:
    """What the terminal, the report and the exports say of an axis."""

    headlines: tuple[Headlines, ...]
    """The first group that has a value stands for the axis."""
    failures: Callable[[Any], Iterable[Failure]]
    caveats: Callable[[Any, Settings], Iterable[str]] = _nothing
    """Gives an outcome's notes for the scores. `{count}` becomes the number of items that gave the note."""
    method: Callable[[Settings, Sequence[str]], Iterable[str]] = _nothing
    """Gives sentences for a paper, on how a run with these settings and parts measured the axis."""
    leads: tuple[str, ...] = ()
    """The metrics that come before the axis's others, in a run that has the first of them."""
    follows: str | None = None
    """The benchmark that set its task, which a paper on other items should cite too."""
    panel_metrics: tuple[str, ...] = ()
    """The metrics that the terminal lists under a panel of several judges."""
    failure_note: str | None = None
    """Stands above the list of failures."""
