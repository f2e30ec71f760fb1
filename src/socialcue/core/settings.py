"""The two sets of options of a run: those that can change a result, and those that cannot."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)

from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.impairments import Impairments
from socialcue.core.record import Record, explain
from socialcue.core.timeline import TurnRules

Timing = Literal["point", "sweep", "both", "live"]
Input = Literal["av", "audio", "video", "masked", "none"]
Quality = Literal["compact", "source"]

SIMILARITY = "similarity"
"""Among the judges, this name asks for the diagnostic `how.similarity`, which is no part of any score."""
IMPORTED = "imported:"
"""The prefix of a judge whose scores were given elsewhere, and which is never called."""

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Count = Annotated[int, Field(gt=0)]
_ONE_OR_MORE = BeforeValidator(lambda given: (given,) if isinstance(given, str) else given)
_FROZEN = AfterValidator(tuple)
_JUDGES_FLAGS = {
    "aspects": "--aspects",
    "rubric": "--rubric",
    "judge_scale": "--judge-scale",
    "judge_context": "--judge-context",
}


class _Options(Record):
    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise InputError(listing("Some options are wrong:", explain(error, type(self)))) from None


class Settings(_Options):
    """Every option that can change a result. A run stores them, and its signature shows them."""

    axes: Annotated[Sequence[str], _ONE_OR_MORE, _FROZEN] | None = None
    """By default, all that the suite has and the route can do."""
    limit: Count | None = None
    """Ask only a seeded sample of this many items, spread evenly over axes and recordings."""
    seed: int = 0

    timing: Timing = "both"
    """Unless it is given, `live` for an agent that only streams."""
    stride_s: Annotated[float, Field(ge=0.01)] = 1.0
    tolerance_s: NonNegative = 0.2
    windows_s: tuple[float, float, float] = (-1.0, 2.0, 5.0)
    """Where `perfect` starts, where it ends, and where `delayed` ends."""
    turn_rules: TurnRules = TurnRules()
    """How a live call is played and read. A dict of those that differ will do."""
    line: Impairments = Impairments()
    """What is wrong with the line of a live call, as in `{"noise": 15}`. Its randomness follows `seed`."""

    input: Input = "av"
    with_transcript: Literal["heard", "given"] | None = None
    quality: Quality = "compact"
    fps: Annotated[float, Field(ge=0.1, le=120)] = 5.0
    max_side: Annotated[int, Field(ge=16)] = 640
    source_fps: Annotated[float, Field(ge=0.1, le=120)] | None = None
    """Frames a second at source quality; by default all. `paper` sets it for a route that takes frames."""
    who_clip: Literal["whole", "to-span"] = "whole"
    """Whether the clip of a who item stops where the span asked about does."""

    system: str | None = None
    """The text of the system prompt."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """Templates that replace the bundled ones, by name."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Passed to the model: temperature, thinking, token limit."""

    judges: Annotated[Sequence[str], _ONE_OR_MORE] = (SIMILARITY,)
    judge_params: dict[str, JsonValue] = Field(default_factory=dict)
    """Passed to the judges, over a temperature of 0."""
    rubric: str | None = None
    """The text of a team's own rules."""
    aspects: bool = False
    """Also judge relevance and social fit, in a request of their own."""
    judge_scale: Literal["0-100", "25-100"] = "0-100"
    judge_context: Literal["before", "full"] = "before"
    tagger: str | None = None
    """A model that tags untagged why steps, in place of the key-free tagger."""
    contradiction: bool = False
    """Also check why steps against the reference with an entailment model, which is downloaded once."""

    preset: Literal["paper"] | None = None
    """`paper` changes the defaults to those of SocialOmni's leaderboard. Planning a run completes them."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("preset") != "paper":
            return options
        params = {"temperature": 0.3, **options.get("params", {})}
        return {"quality": "source", "timing": "point", **options, "params": params}

    @field_validator("judges")
    @classmethod
    def _each_judge_once(cls, judges: Sequence[str]) -> tuple[str, ...]:
        return tuple(judge for judge in dict.fromkeys(map(str.strip, judges)) if judge != "none")

    @model_validator(mode="after")
    def _windows_are_in_order(self) -> Self:
        early, perfect, delayed = self.windows_s
        if not early <= 0 <= perfect <= delayed:
            raise ValueError("windows must rise, with 0 between the first two, as in -1,2,5.")
        return self

    @property
    def panel(self) -> tuple[str, ...]:
        """The judges whose mean is a reply's score: language models, or those of imported scores."""
        return tuple(judge for judge in self.judges if judge != SIMILARITY)

    @property
    def sends_source_frames(self) -> bool:
        """Whether a clip's picture goes at its own size and rate."""
        return self.quality == "source" and self.source_fps is None and self.input not in ("audio", "none")

    def refuse_without_a_judge(self, given: Iterable[str]) -> None:
        """Raise an `InputError` if any of these options is meant for a judge, and none can be called.

        After `--judge none` it only warns, since people who rate the replies see these options too.
        """
        if any(not judge.startswith(IMPORTED) for judge in self.panel):
            return
        changed = self.to_data().keys() & set(given)
        flags = _JUDGES_FLAGS | ({} if self.tagger else {"judge_params": "--judge-param"})
        if not (unused := " and ".join(flag for field, flag in flags.items() if field in changed)):
            return
        problem = f"Without a language model as judge, {unused} would change no score."
        if self.judges:
            raise InputError(f"{problem} Add one, as in --judge openai:NAME, or leave that out.")
        log.warning(f"{problem} The run keeps that for a later judge, and for people who rate it.")


def spelt_out(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in params.items())


class Execution(_Options):
    """How a run is carried out. None of it changes a result, and none of it is stored."""

    concurrency: Count = 8
    """The most requests or calls in flight. Unless it is given, 4 for a deployed agent."""
    requests_per_minute: Positive | None = None
    judge_concurrency: Count = 8
    judge_requests_per_minute: Positive | None = None
    timeout_s: Positive = 300.0
    """How long a request may take before it is sent again. A call gets this on top of its own length."""
    probe: bool = True
    recordings: bool = True
    """Keep each live call as a WAV file in the run folder."""
    fresh: bool = False
    """Ask everything again. The model's earlier replies stay in the store."""
    budget_usd: NonNegative | None = None
    prices: dict[str, tuple[NonNegative, NonNegative]] = Field(default_factory=dict)
    """Dollars for a million input and output tokens, by model name. The name "" is the model under test."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Extra HTTP headers for the model under test."""
    key_env: str | dict[str, str] | None = None
    """The environment variable that holds the key of the model under test, or one for each by name."""
    judge_headers: dict[str, str] = Field(default_factory=dict, repr=False)
    judge_key_env: str | dict[str, str] | None = None
    ray: str | None = None
    """`local` starts Ray on this machine; an address joins a cluster."""
    ray_workers: Count | None = None
    ray_gpus: NonNegative = 0
    """GPUs for each worker."""
