"""Open what a run tests, and its judges, by their names. A new route is a module and a line in `ROUTES`."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, TypeVar

from socialcue.agents.base import Agent
from socialcue.agents.python import PollingAgent, PythonAgent
from socialcue.core.console import log
from socialcue.core.errors import InputError, suggestion
from socialcue.core.masking import holds_mask, masked
from socialcue.core.settings import IMPORTED, SIMILARITY, Execution, Settings
from socialcue.core.spec import Spec
from socialcue.models.base import Model
from socialcue.models.python import PythonModel
from socialcue.routes.base import Access, Needs, Route
from socialcue.routes.user_code import UserRoute, imported

Value = TypeVar("Value")

# By name, so that only the route in use is imported. Each is called with a `Spec` and an `Access`.
ROUTES = {
    "local": "models.local.model:LocalModel",
    "baseline": "runs.subjects:_baseline",
    "demo": "runs.subjects:_demo",
    "python": "runs.subjects:_python",
    "openai": "models.chat:ChatModel",
    "dashscope": "models.chat:ChatModel",
    "openrouter": "models.chat:ChatModel",
    "vllm": "models.vllm:VllmModel",
    "sglang": "models.chat:ChatModel",
    "llamacpp": "models.chat:ChatModel",
    "ollama": "models.chat:ChatModel",
    "gemini": "models.gemini:GeminiModel",
    "analyze": "models.analyze:AnalyzeModel",
    "hf": "models.hf:TransformersModel",
    "openai-realtime": "agents.realtime:RealtimeAgent",
    "gemini-live": "agents.gemini:GeminiLiveAgent",
    "twilio": "agents.deployed:DeployedAgent",
    "pipecat": "agents.deployed:DeployedAgent",
    "pcm": "agents.deployed:DeployedAgent",
}
_BASELINES = {
    "always-yes": "models.baselines:BaselineModel",
    "always-no": "models.baselines:BaselineModel",
    "silence": "models.baselines:SilenceBaseline",
    "random": "models.baselines:RandomBaseline",
    "answers-everyone": "agents.timers:TimerAgent",
    "answers-no-one": "agents.timers:TimerAgent",
    "never-stops": "agents.timers:TimerAgent",
    "stops-at-sound": "agents.timers:TimerAgent",
}


def open_route(spec: Spec, access: Access) -> Route:
    """Open the model or the agent of this name."""
    if spec.route not in ROUTES:
        raise InputError(
            f"Unknown route {spec.route!r} in the model {str(spec)!r}. {suggestion(spec.route, ROUTES)} "
            "A model is written ROUTE:NAME[@URL]."
        )
    return _opened(ROUTES[spec.route], spec, access)


def route_around(function: Callable[..., Any]) -> Route:
    """Make a model or an agent of a function that was handed over in Python."""
    named = function if hasattr(function, "__qualname__") else type(function)
    name = named.__qualname__.rpartition("<locals>.")[2]
    return _user_route(Spec("python", f"{named.__module__}:{name}"), Access(), function, None)


def opener_of(route: Route) -> Callable[[], Route]:
    """Return a function that opens the same route again, in another process."""
    if isinstance(route, UserRoute) and route.module is None:
        return partial(route_around, route.function)
    return partial(open_route, route.spec, route.access)


def agent_of(route: Route) -> Agent | None:
    """Return what takes calls for a route: the agent itself, or a stand-in for a model that can be polled."""
    if isinstance(route, Model) and route.polled_every_s:
        return PollingAgent(route, route.polled_every_s, route.reply_if_due)
    return route if isinstance(route, Agent) else None


def open_routes(
    names: Iterable[str],
    key_env: str | Mapping[str, str] | None,
    headers: Mapping[str, str],
    timeout_s: float,
) -> dict[str, Route]:
    """Open several routes, by the names given. A key that is meant for one host is never sent to another."""
    variables = {"": key_env} if isinstance(key_env, str) else key_env or {}
    specs = {name: Spec.parse(name) for name in names}
    models = {
        name: open_route(spec, Access(for_model(variables, spec, variables.get("")), headers, timeout_s))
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
    """Open the judges and the tagger that are models to ask, by the name that the settings give each."""
    called = [name for name in names if name and name != SIMILARITY and not name.startswith(IMPORTED)]
    for name in filter(holds_mask, called):
        log.warning(f"{name} has a masked URL, and is asked only if --judge or --tagger gives it in full.")
    called = [name for name in called if not holds_mask(name)]
    judges = {}
    for name, route in open_routes(
        called, execution.judge_key_env, execution.judge_headers, execution.timeout_s
    ).items():
        if not isinstance(route, Model) or route.spec.route in ("local", "baseline"):
            raise InputError(f"{route.spec.label} cannot judge. Name a language model, such as openai:NAME.")
        route.check(Needs(params=settings.judge_params))
        judges[name] = route
    return judges


def fully_named(settings: Settings, judges: dict[str, Model[Any]]) -> tuple[Settings, dict[str, Model[Any]]]:
    """Give each judge the full name that its verdicts are stored under, with any URL from the environment."""
    names = {given: str(model.spec) for given, model in judges.items()}
    panel = tuple(dict.fromkeys(names.get(judge) or masked(judge) for judge in settings.judges))
    tagger = names.get(settings.tagger or "") or masked(settings.tagger)
    settings = settings.replace(judges=panel, tagger=tagger)
    return settings, {str(model.spec): model for model in judges.values()}


def for_model(table: Mapping[str, Value], spec: Spec, default: Value | None = None) -> Value | None:
    """Find a model's entry in an option that is given by model, under any of its names."""
    return next(
        (table[name] for name in (spec.unmasked, str(spec), spec.label, spec.name) if name and name in table),
        default,
    )


def _opened(opener: str, spec: Spec, access: Access) -> Route:
    route: Route = resolve_name(f"socialcue.{opener}")(spec, access)
    return route


def _baseline(spec: Spec, access: Access) -> Route:
    if spec.name not in _BASELINES:
        raise InputError(f"Unknown baseline {spec.name!r}. {suggestion(spec.name, _BASELINES)}")
    if spec.url:
        raise InputError(f"{spec.label} runs in this process and takes no URL. Leave that out.")
    return _opened(_BASELINES[spec.name], spec, access)


def _demo(spec: Spec, access: Access) -> Route:
    kind = "by_name:ByNameAgent" if spec.name == "by-name" else "timers:TimerAgent"
    return _opened(f"agents.{kind}", spec, access)


def _python(spec: Spec, access: Access) -> Route:
    return _user_route(spec, access, *imported(spec))


def _user_route(spec: Spec, access: Access, function: Callable[..., Any], module: ModuleType | None) -> Route:
    is_agent = any(map(inspect.isasyncgenfunction, (function, type(function).__call__)))
    return (PythonAgent if is_agent else PythonModel)(spec, access, function, module)
