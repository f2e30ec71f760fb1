"""Open the model under test and its judges by their names."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.masking import holds_mask, masked
from socialcue.core.settings import IMPORTED, SIMILARITY, Execution, Settings
from socialcue.core.spec import DEPLOYED_ROUTES, Spec
from socialcue.models import open_model
from socialcue.models.base import Access, Model, Needs

Value = TypeVar("Value")

_NO_JUDGES = ("local", "baseline", "openai-realtime", "gemini-live", *DEPLOYED_ROUTES)


def open_models(
    names: Iterable[str],
    key_env: str | Mapping[str, str] | None,
    headers: Mapping[str, str],
    timeout_s: float,
) -> dict[str, Model[Any]]:
    """By the name given. A key that is meant for one host is never sent to another."""
    variables = {"": key_env} if isinstance(key_env, str) else key_env or {}
    specs = {name: Spec.parse(name) for name in names}
    models = {
        name: open_model(spec, Access(for_model(variables, spec, variables.get("")), headers, timeout_s))
        for name, spec in specs.items()
    }
    sharing = {each.host for each in models.values() if each.host and not for_model(variables, each.spec)}
    if "" in variables and len(sharing) > 1:
        raise InputError(
            f"One key would go to several hosts: {', '.join(sorted(sharing))}. "
            f"Name the model that it is for, as in {list(specs.values())[-1].label}=MY_KEY."
        )
    return models


def judge_models(
    names: Iterable[str | None], settings: Settings, execution: Execution
) -> dict[str, Model[Any]]:
    """The judges and the tagger that are models to call, by the name that the settings give each."""
    called = [name for name in names if name and name != SIMILARITY and not name.startswith(IMPORTED)]
    for name in filter(holds_mask, called):
        log.warning(f"{name} has a masked URL, and is called only if --judge or --tagger gives it in full.")
    called = [name for name in called if not holds_mask(name)]
    for spec in map(Spec.parse, called):
        if spec.route in _NO_JUDGES:
            raise InputError(f"{spec.label} cannot judge. Name a language model, such as openai:NAME.")
    models = open_models(called, execution.judge_key_env, execution.judge_headers, execution.timeout_s)
    for model in models.values():
        model.check(Needs(params=settings.judge_params))
    return models


def fully_named(settings: Settings, judges: dict[str, Model[Any]]) -> tuple[Settings, dict[str, Model[Any]]]:
    """Verdicts are stored under a judge's full name, which includes a URL from the environment."""
    names = {given: str(model.spec) for given, model in judges.items()}
    panel = tuple(dict.fromkeys(names.get(judge) or masked(judge) for judge in settings.judges))
    tagger = names.get(settings.tagger or "") or masked(settings.tagger)
    settings = settings.replace(judges=panel, tagger=tagger)
    return settings, {str(model.spec): model for model in judges.values()}


def for_model(table: Mapping[str, Value], spec: Spec, default: Value | None = None) -> Value | None:
    """A model's entry in an option that is given by model, under any of its names."""
    return next(
        (table[name] for name in (spec.unmasked, str(spec), spec.label, spec.name) if name and name in table),
        default,
    )
