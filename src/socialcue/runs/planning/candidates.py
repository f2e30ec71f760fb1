"""The runs of one command: each model, at each value of a varied setting, with its name and its folder."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.masking import mask, masked_setting, secrets_in
from socialcue.core.settings import IMPORTED, Execution, Settings
from socialcue.core.spec import Spec
from socialcue.media.inspect import Source
from socialcue.routes.base import Route
from socialcue.runs.planning.generations import histories
from socialcue.runs.planning.plan import Plan, plan_run
from socialcue.runs.subjects import open_routes, route_around
from socialcue.runs.upgrade import reading
from socialcue.store.folder import folders_inside, is_run, told_apart
from socialcue.suites.suite import ParsedSuite

ModelLike = str | Callable[..., Any]
"""A name such as "gemini:NAME", or a function from a request to text."""


@dataclass(frozen=True)
class Candidate:
    """A model or an agent to test, as the user named it."""

    model: ModelLike
    name: str | None = None
    varied: tuple[str, str] | None = None
    """The setting that tells it from the others, and its value as typed."""
    params: Mapping[str, Any] = field(default_factory=dict)
    limits: Mapping[str, float] = field(default_factory=dict)

    def at(self, key: str, text: str, value: Any) -> "Candidate":
        """Give this candidate at one value, which replaces `{KEY}` in the URL or else is a parameter."""
        if isinstance(self.model, str) and f"{{{key}}}" in self.model:
            model = self.model.replace(f"{{{key}}}", quote(text, safe=""))
            shown = masked_setting(key, text, self.model)
            return replace(self, model=model, varied=(key, shown))
        return replace(
            self, params={key: value}, varied=(key, mask(text) if secrets_in({key: value}) else text)
        )


def plan_runs(
    parsed: ParsedSuite,
    candidates: Sequence[Candidate],
    out: Path,
    settings: Settings,
    execution: Execution,
    can_check_later: bool = False,
) -> list[Plan]:
    """Plan every run before any model is asked. Several runs get a folder each, inside `out`.

    With `can_check_later`, a new run that makes no calls opens only a sample of its recordings now.
    """
    models = opened([each.model for each in candidates], execution)
    for name in (*settings.judges, settings.tagger):
        # A judge that this run will not ask is stored too, so its URL is held to the same rules.
        if name and not name.startswith(IMPORTED):
            Spec.parse(name)
    plans: list[Plan] = []
    known: Mapping[str, Source] = {}
    folders = histories(_folders(candidates, models, out), models, execution.fresh)
    for each, model, history in zip(candidates, models, folders, strict=True):
        own = settings.replace(params={**settings.params, **each.params})
        plan = plan_run(parsed, model, history, own, execution, known, can_check_later)
        known = plan.sources if plan.is_checked else known
        manifest = plan.manifest.replace(varied=each.varied, limits=each.limits)
        plans.append(replace(plan, manifest=manifest.named(each.name)))
    if "judges" not in settings.model_fields_set and any(plan.manifest.has_panel for plan in plans):
        log.warning(
            "No judge is named, so the replies will get no score, and a gate that needs one will fail, as "
            "the profiles tutor, customer-support and voice-agent do. "
            "Add --judge MODEL, now or later with socialcue score."
        )
    return plans


def opened(models: Sequence[ModelLike], execution: Execution) -> list[Route]:
    """Open the route of each model, whether it is given by its name or as a function."""
    if not all(isinstance(model, str) or callable(model) for model in models):
        raise InputError(
            "A model is one name or one function. To compare several, run each, and then use compare."
        )
    names = [model for model in models if isinstance(model, str)]
    if unfilled := [found[0] for name in names if (found := re.search(r"\{\w+\}", name))]:
        raise InputError(
            f"Nothing fills {unfilled[0]} in the model's URL. Add --vary {unfilled[0][1:-1]}=A,B,C."
        )
    named = open_routes(names, execution.key_env, execution.headers, execution.timeout_s)
    return [named[model] if isinstance(model, str) else route_around(model) for model in models]


def _folders(candidates: Sequence[Candidate], models: Sequence[Route], out: Path) -> list[Path]:
    """Name each run's folder. A name given with --name is no part of it, so that it can be changed."""
    runs = [(model.spec, each.varied) for each, model in zip(candidates, models, strict=True)]
    if len(set(runs)) < len(runs):
        raise InputError("The same model is named twice.")
    names = ["-".join([spec.label, *(varied or ())]) for spec, varied in runs]
    identities = [[str(spec), *varied] if varied else str(spec) for spec, varied in runs]
    usual = folders_inside(out, list(zip(names, identities, strict=True)))
    inside = [
        out / told_apart(folder.name, identity) if _holds_another_value(folder, each) else folder
        for folder, identity, each in zip(usual, identities, candidates, strict=True)
    ]
    is_single = len(runs) == 1 and not candidates[0].varied
    # Either mistake would pay again for replies that are stored.
    if not is_single and is_run(out):
        raise InputError(
            f"{out} is one model's run. Give another --out, and move that run into it to keep it."
        )
    if is_single and is_run(inside[0]) and not is_run(out):
        raise InputError(f"{out} holds several models' runs. To resume this one, give --out {inside[0]}.")
    return [out] if is_single else inside


def _holds_another_value(folder: Path, candidate: Candidate) -> bool:
    """Tell whether an earlier command varied a value that gives the same folder name, as 6 and -6 do."""
    if not (candidate.varied and is_run(folder)):
        return False
    with reading(folder) as store:
        stored = store.manifest()
    return stored is not None and stored.varied not in (None, candidate.varied)
