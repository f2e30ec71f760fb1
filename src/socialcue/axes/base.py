"""What an axis is. `runs` carries out any axis and `report` lays out any axis, through this class alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from socialcue.core.audit import Finding
from socialcue.core.calls import Question, Reply
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome, Verdict
from socialcue.core.record import Record
from socialcue.core.results import Condition, Results
from socialcue.core.settings import Settings
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.media.inspect import MediaInfo
from socialcue.speech.moments import Moments
from socialcue.speech.recorded import RecordedCall
from socialcue.stats.metric import Metric

Json = TypeVar("Json")
ItemT = TypeVar("ItemT", bound=Item)
OutcomeT = TypeVar("OutcomeT", bound=Outcome)

WRONG_ANSWER, UNREAD, FAILED = "Wrong answer", "Reply not read", "Call failed"


class TrialPlan(Record):
    """What the rest of the suite means for one item's live call. It is stored with the run."""

    player: dict[str, Any] | None = None
    """Another item, whose call this one reads. It need not be in the run."""
    owner: str | None = None
    """The id of another item of the run, whose row holds that call and its cost."""
    is_judged: bool = True
    """False where the agent cannot be given what it would need for a fitting reply."""


class ItemContext(Protocol):
    """One item's way to the model and the judges. An axis cannot tell a new reply from a stored one."""

    settings: Settings
    model_name: str
    judges_replies: bool
    trial_plan: TrialPlan | None
    """None in a live run of format 1."""

    def plans(self, part: str) -> bool: ...

    def prompt(self, template: str, **values: object) -> str: ...

    async def ask(self, part: str, question: Question, is_optional: bool = False) -> Reply:
        """Put a question to the model under test. Ask all of these before consulting anyone.

        An import that lacks the reply to an optional question is complete without it.
        """

    async def consult(self, judge: str, question: Question) -> Reply:
        """Put a question of text alone to another model."""

    async def compute(self, name: str, inputs: object, work: Callable[[], Json]) -> Json | None:
        """Do costly local work once for these JSON inputs, and store its JSON result. None in a dry run.

        The inputs include the `rule_version` of the work, so that a changed rule is computed again.
        """


class Abilities(NamedTuple):
    """What is known of a live agent before any call."""

    takes_context: bool
    gives_sound: bool


class Failure(NamedTuple):
    """Something that went wrong on an item, as the report lists it."""

    part: str
    kind: str
    summary: str
    badness: float = 0
    """Orders the failures of one part. A call that failed says least about the model."""
    is_judged: bool = False
    """Whether it took judges to find it. Such failures are ordered apart from the rest of their part."""


class JudgedReply(NamedTuple):
    """The model's own words on an item, which judges score and people can rate."""

    text: str | None
    score: float | None
    verdicts: Sequence[Verdict]


class Correctable(NamedTuple):
    """A field that the person who reviews an item can set."""

    field: str
    question: str
    meanings: Mapping[str, str]
    """By each value that it can take."""


class Axis(ABC, Generic[ItemT, OutcomeT]):
    """Only the attributes without a value and `evaluate` must be given. The rest suits a single question."""

    name: str
    title: str
    """The question that it answers about a model."""
    item_type: type[ItemT]
    metrics: tuple[Metric, ...]
    headlines: tuple[Mapping[str, str], ...]
    """Groups of metrics, each with the skill that it measures. The first with a value stands for the axis."""
    outcome_type: type[Outcome] = Outcome
    trivial: Mapping[str, Callable[[OutcomeT], OutcomeT]] = {}
    """For each way to answer without attending to the clip, the outcome that it would have had."""
    controls: Mapping[str, str] = {}
    """For a metric whose trivial baseline is measured on control items, the metric that measures it."""
    follows: str | None = None
    """The benchmark that set its task, which a paper on other items should cite too."""
    reply_tokens = 10
    """The usual length of a reply, for the price."""
    takes_streams = False
    """Whether an agent that only streams, and can be asked nothing, gets a score."""
    needs_sound_out = False
    """Whether only an agent that streams, and speaks aloud, gets a score."""
    takes_recorded_calls = False
    """Whether `observe` scores it."""
    is_judged = False
    lists_left_out = False
    """Whether a run keeps the ids of the items that `--limit` left out."""
    person_caveat: str | None = None
    """How the rating page's question differs from a model's."""
    person_hint = ""
    """Stands under its question on the rating page."""
    person_remark: str | None = None
    """Asks for words of their own from a person who chose the first option."""
    panel_metrics: tuple[str, ...] = ()
    """The metrics that the profile lists under a panel of several judges."""
    failure_note: str | None = None
    """Stands above the list of failures."""

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the questions that it can put about an item."""
        return (self.name,)

    @property
    def skills(self) -> dict[str, str]:
        """By metric, for every headline."""
        return {name: skill for group in self.headlines for name, skill in group.items()}

    def headlines_for(self, results: Results) -> Iterable[str]:
        """Name the group of headlines that stands for the axis in these results."""
        known = {name for name, found in results.metrics.items() if found.value is not None}
        return next((group for group in self.headlines if known & group.keys()), ())

    # Planning

    def applies(self, item: Item) -> bool:
        return isinstance(item, self.item_type)

    def is_asked(self, item: ItemT, settings: Settings) -> bool:
        """Whether a run with these settings takes an item of the axis's own type."""
        return True

    def stratum(self, item: ItemT) -> int:
        """A sample takes items from each stratum in turn, the lowest first."""
        return 0

    def audit(self, item: ItemT) -> Iterable[Finding]:
        """What `check` finds in the item's own words."""
        return ()

    def check(self, settings: Settings) -> None:
        """Raise an `InputError` if the axis cannot be run with these settings."""

    def problems(self, item: ItemT, info: MediaInfo, settings: Settings) -> Iterable[str]:
        """What makes an item unfit for its recording under these settings."""
        return ()

    def planned_parts(self, settings: Settings) -> tuple[str, ...]:
        return self.parts

    def is_live(self, settings: Settings) -> bool:
        """Whether its parts are streamed to the model, and not asked."""
        return False

    def plan_trials(
        self, suite: Sequence[ItemT], items: Sequence[ItemT], settings: Settings, listener: Abilities
    ) -> Mapping[str, TrialPlan]:
        """By id, for the `items` of a live run. Raise an `InputError` if the agent cannot take them."""
        return {}

    def longest_clip_s(self, item: ItemT, info: MediaInfo, settings: Settings) -> float:
        return item.clip_s(info.duration_s)

    def consulted(self, settings: Settings) -> Sequence[str]:
        """The judges and other models that it consults."""
        return settings.judges if self.is_judged else ()

    def load_scorer(self, items: Sequence[ItemT], settings: Settings) -> None:
        """Fetch the weights that scoring needs, so that a run is not paid for and then left unscored."""

    def slowest_reply(self, item: ItemT, question: Question, settings: Settings) -> Reply | None:
        """For a dry run: the reply that leads to the most calls, where replies differ in that."""
        return None

    # Asking

    @abstractmethod
    async def evaluate(self, item: ItemT, outcome: OutcomeT, context: ItemContext) -> OutcomeT:
        """Ask about an item, and add what was learnt to its outcome."""

    def imported_reply(self, cell: str, has_scores: bool) -> Reply:
        """What a cell in the axis's column of an import table stands for."""
        return Reply(text=cell)

    def person_reply(self, item: ItemT, choice: str, words: str) -> Reply | None:
        """What a person's answer on the rating page stands for."""
        return Reply(text=choice)

    def for_people(self, item: ItemT) -> ItemT:
        """The item without what people are not asked for."""
        return item

    # Observing

    def observed_items(self, call: RecordedCall, found: Moments, rules: TurnRules) -> Iterable[ItemT]:
        """An item for each moment of a recorded call that bears on the axis."""
        return ()

    def observed_outcome(
        self, item: ItemT, outcome: OutcomeT, timeline: Timeline, settings: Settings
    ) -> OutcomeT:
        """What the agent did at one of those, by the timeline of the whole call."""
        raise NotImplementedError

    # Scoring

    def judge_metric(self, judge: str, parts: Sequence[str]) -> Metric:
        """One judge's own mean. Only an axis that is judged has one."""
        raise NotImplementedError

    def caveats(self, outcome: OutcomeT, settings: Settings) -> Iterable[str]:
        """Sentences to stand beside the scores. `{count}` becomes the number of items that gave one."""
        return ()

    # Reporting

    def method(self, settings: Settings, parts: Sequence[str]) -> Iterable[str]:
        """Sentences for a paper, on how a run with these settings and parts measured the axis."""
        return ()

    def conditions(self, results: Results) -> Iterable[Condition]:
        """What every gate asks of a run of this axis, whatever its rules."""
        return ()

    def failures(self, outcome: OutcomeT) -> Iterator[Failure]:
        """A question that is still pending is no failure."""
        for part, status in outcome.parts.items():
            if part not in self.parts or status == "pending":
                continue
            if status == "failed":
                yield Failure(part, FAILED, "No reply arrived", -inf)
            elif found := self.mistake(outcome, part):
                yield found

    def mistake(self, outcome: OutcomeT, part: str) -> Failure | None:
        """What is wrong with a reply that arrived."""
        answer = "" if outcome.gold is None else f"; the answer is {outcome.gold}"
        if outcome.parts[part] == "unread":
            return Failure(part, UNREAD, f"Chose nothing{answer}", -1)
        is_wrong = outcome.gold not in (None, outcome.choice)
        return Failure(part, WRONG_ANSWER, f"Chose {outcome.choice}{answer}") if is_wrong else None

    def answer(self, outcome: OutcomeT) -> tuple[str, str | None] | None:
        """The part that asked for one of the item's labels, and the label given. Twins are compared by it."""
        return (self.name, outcome.choice) if self.name in outcome.parts else None

    def is_wrong(self, outcome: OutcomeT) -> bool | None:
        """On the question that people get too. A call that failed says nothing."""
        has_reply = outcome.parts.get(self.name) in ("answered", "unread")
        return outcome.choice != outcome.gold if has_reply and outcome.gold is not None else None

    def judged_reply(self, outcome: OutcomeT) -> JudgedReply | None:
        return None

    def rating_question(self, item: ItemT, settings: Settings) -> tuple[str, dict[str, str | None]]:
        """What people are asked of a judged reply, and the facts that the judges see too."""
        raise NotImplementedError

    def correctable(self, item: ItemT) -> Correctable | None:
        """A label that no other field depends on. Without one, a review only keeps or rejects the item."""
        return None

    def export_cells(self, outcome: OutcomeT) -> dict[str, object]:
        """Its own columns in the table of items."""
        return {reply.part: reply.text for reply in outcome.replies if reply.part in self.parts}


AnyAxis = Axis[Any, Any]
