"""What a run is: which model or agent, on which suite, tested in which way. It is kept in the store."""

from collections.abc import Collection, Mapping
from importlib.metadata import version
from typing import Any, Self

from pydantic import Field, JsonValue, field_serializer

from socialcue.axes import AXES, templates
from socialcue.core.calls import PlannedCall
from socialcue.core.errors import InputError
from socialcue.core.masking import masked
from socialcue.core.outcomes import STOCK
from socialcue.core.protocol import PaperProtocol, judge_key
from socialcue.core.record import Record, fingerprint
from socialcue.core.settings import IMPORTED, Settings
from socialcue.core.spec import DEPLOYED_ROUTES
from socialcue.media.inspect import Source

_FIRST_AXES = ("who", "when", "how", "why")


class Manifest(Record):
    model: str
    name: str
    varied: tuple[str, str] | None = None
    """The setting that `--vary` changed, and this run's value."""
    limits: dict[str, float] = Field(default_factory=dict)
    """By metric, the highest score at which a value of the varied setting can still be chosen."""
    imported: bool = False
    observed: bool = False
    """Whether its items are moments of recorded calls, and are read from those calls' timelines."""
    unreadable: tuple[str, ...] = ()
    """A message for each recorded call that could not be read."""
    revision: str | None = None
    """A hash of the model's code, from when its first reply was stored."""
    is_stale: bool = False
    """Whether the model may have changed since some of its replies."""
    generation: int = 0
    """How many times the model has been asked afresh. Its new replies are stored under this number."""
    takes_older_replies: bool = True
    """Whether a reply of an earlier generation may stand in where this one has none."""
    suite: str
    suite_digest: str
    suite_notes: dict[str, str] = Field(default_factory=dict)
    suite_origin: dict[str, str] = Field(default_factory=dict)
    suite_size: int
    suite_axes: tuple[str, ...] = ()
    """The axes that the suite has items for, whether or not the run takes them."""
    item_count: int
    """How many items the run takes, which `axes` or `limit` can make fewer than `suite_size`."""
    left_out: tuple[str, ...] = ()
    """The ids of the items that it does not take, but that a benchmark's submission must list."""
    media_digest: str | None = None
    settings: Settings
    axes: tuple[str, ...]
    parts: tuple[str, ...]
    """The kinds of question and call that are planned."""
    calls: tuple[PlannedCall, ...] = ()
    """The calls that are made to an agent."""
    templates: dict[str, str] = Field(default_factory=templates.bundled)
    """The prompts in full, so that a later release with other prompts still finds these replies."""
    protocol: PaperProtocol | None = None
    """The protocol of SocialOmni's leaderboard, if the run follows it."""
    streams: tuple[str, ...] = ()
    """The streams of each kind of clip that is sent, such as "sound+picture"."""
    sent: tuple[str, ...] = ()
    """The same kinds of clip in words, with the form in which the route gets them."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Notes that cast doubt on every score."""
    flaws: tuple[str, ...] = ()
    """What was wrong with requests that an earlier release made. New replies must not join theirs."""
    release: str = Field(default_factory=lambda: version("socialcue"))

    @field_serializer("settings")
    def _without_keys(self, settings: Settings) -> Settings:
        """Mask any key among the parameters, since keys are held only in memory."""
        return settings.replace(params=masked(settings.params), judge_params=masked(settings.judge_params))

    @property
    def is_live(self) -> bool:
        """Whether any item is read from a call, be it played or recorded."""
        return bool(self.calls) or self.observed

    @property
    def is_deployed(self) -> bool:
        """Whether it tests an agent behind a URL, which can change without our knowing."""
        return self.model.partition(":")[0] in DEPLOYED_ROUTES

    @property
    def has_panel(self) -> bool:
        """Whether the judges of `--judge` score any of its axes."""
        return any(AXES[name].has_panel for name in self.axes)

    @property
    def compares(self) -> bool:
        """Whether any of its axes scores items against each other."""
        return any(AXES[name].comparing for name in self.axes)

    @property
    def authors_prompts(self) -> dict[str, str]:
        """The protocol's templates that are in use. Its rubric has no room for a user's rules or scale."""
        own = set(self.settings.prompts)
        if "judge" in own or self.settings.rubric or self.settings.judge_scale != "0-100":
            own |= {"judge", "judge_again"}
        return (
            {name: text for name, text in self.protocol.prompts.items() if name not in own}
            if self.protocol
            else {}
        )

    @property
    def authors_panel(self) -> frozenset[str] | None:
        """The models that judge, whatever their routes, if all of them do so by the protocol's own rubric."""
        panel = self.settings.panel
        has_rubric = "judge" in self.authors_prompts or all(judge.startswith(IMPORTED) for judge in panel)
        return frozenset(map(judge_key, panel)) if self.protocol and panel and has_rubric else None

    def template(self, name: str) -> str:
        return self.authors_prompts.get(name) or self.templates[name]

    def params_of_judge(self, judge: str) -> dict[str, JsonValue]:
        authors = self.protocol.judge_params.get(judge_key(judge), {}) if self.protocol else {}
        return {"temperature": 0, **authors, **self.settings.judge_params}

    def with_stock_reply(self, earlier: "Manifest | None", named: Collection[str] = ()) -> Self:
        """Plan the judges' verdicts on a stock reply, which give the baseline of their scores.

        A run that was judged without them stays complete, until the user has `named` all its judges again.
        """
        unasked = earlier.settings.panel if earlier and STOCK not in earlier.parts else ()
        is_held_back = any(judge in unasked and judge not in named for judge in self.settings.panel)
        if is_held_back or STOCK in self.parts or not self.has_panel:
            return self
        return self.replace(parts=(*self.parts, STOCK))

    def _signed_templates(self) -> dict[str, str]:
        """Leave out the prompts of newer axes that the run lacks, so that a new axis changes no signature."""
        unused = AXES.keys() - {*_FIRST_AXES, *self.axes}
        return {name: self.template(name) for name in self.templates if name.partition("_")[0] not in unused}

    def named(self, name: str | None) -> Self:
        """Return the manifest under the user's own name for the model, if they gave one."""
        if name is not None and not name.strip():
            raise InputError("--name is empty. Give the name under which the model is to be shown.")
        return self.replace(name=name.strip()) if name else self

    @property
    def shown_name(self) -> str:
        return f"{self.name} ({'='.join(self.varied)})" if self.varied else self.name

    def shown_fields(self) -> dict[str, Any]:
        """Give the fields of a run's results that come from here, and so can hold a user's words."""
        return {
            "model": self.model,
            "name": self.shown_name,
            "suite": self.suite,
            "signature": self.signature(),
            "conditions": self.conditions(),
            "unreadable": self.unreadable,
        }

    def conditions(self) -> dict[str, str]:
        """Give the fields of the signature: everything that can change a score."""
        settings = self._without_keys(self.settings)
        fields: dict[str, object] = {
            "model": self.model,
            "suite": f"{self.suite}#{self.suite_digest}",
            "media": self.media_digest,
            "items": self.item_count,
            "axes": self.axes,
            "limit": settings.limit,
            "seed": settings.seed,
            "preset": settings.preset,
            "timing": settings.timing,
            "stride": settings.stride_s,
            "tolerance": settings.tolerance_s,
            "windows": settings.windows_s,
            "input": settings.input,
            "streams": self.streams,
            "transcript": settings.with_transcript,
            "quality": settings.quality,
            "fps": settings.fps if settings.quality == "compact" else settings.source_fps,
            "max_side": settings.max_side if settings.quality == "compact" else None,
            "who_clip": settings.who_clip,
            "system": settings.system and fingerprint(settings.system)[:8],
            "prompts": fingerprint(self._signed_templates())[:8],
            "params": settings.params,
        }
        if self.is_live:
            fields["turn_rules"] = settings.turn_rules.to_data() or "default"
            fields["line"] = {name: _spelt(value) for name, value in settings.line.to_data().items()}
        if self.observed:
            kept = ("model", "suite", "tolerance", "windows", "turn_rules")
            return {name: _spelt(fields[name]) for name in kept} | {"version": self.release}
        if self.imported:
            # How the answers were got is not known, and must not pass for this run's defaults.
            known = {name: fields[name] for name in ("model", "suite", "media", "items", "axes")}
            fields = known | {"timing": "point", "input": "unknown"}
        if self.protocol:
            fields["protocol"] = self.protocol.name
        if self.protocol and not self.imported:
            commit = self.protocol.commit if self.authors_prompts else None
            fields["texts"] = f"authors@{commit[:7]}" if commit else "socialcue"
        fields |= {
            "judges": settings.judges,
            "judge_params": settings.judge_params,
            "judge_scale": settings.judge_scale,
            "judge_context": settings.judge_context,
            "rubric": settings.rubric and fingerprint(settings.rubric)[:8],
            "aspects": settings.aspects,
            "tagger": settings.tagger,
            "contradiction": settings.contradiction,
            "version": self.release,
        }
        return {name: _spelt(value) for name, value in fields.items()}

    def signature(self) -> str:
        """Write the conditions as one line, without those that are off."""
        return "|".join(f"{name}:{value}" for name, value in self.conditions().items() if value != "-")


def _spelt(value: object) -> str:
    if isinstance(value, dict):
        value = tuple(f"{key}={setting}" for key, setting in sorted(value.items()))
    if isinstance(value, tuple):
        return ",".join(map(_spelt, value)) or "-"
    if value is None or value is False:
        return "-"
    return f"{value:g}" if isinstance(value, float) else "yes" if value is True else str(value)


def media_digest(sources: Mapping[str, Source]) -> str:
    """Hash a run's recordings together."""
    return fingerprint(sorted(source.digest for source in sources.values()))[:8]
