"""Load and run a user's own function. However it ends, it fails its own request or call and nothing more."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import xxhash

from socialcue.core.errors import InputError, TransientError, described
from socialcue.core.record import fingerprint
from socialcue.core.spec import Spec
from socialcue.routes.base import Access, Route


class UserRoute(Route):
    """A route to a user's own function. `module` is the one that names it, unless it was handed over."""

    def __init__(
        self, spec: Spec, access: Access, function: Callable[..., Any], module: ModuleType | None
    ) -> None:
        super().__init__(spec, access)
        self.function, self.module = function, module
        self.revision: str = revision_of(function, module)

    async def start(self) -> None:
        _contain_exits_in_tasks()

    async def close(self) -> None:
        note_calls(self.revision, revision_of(self.function, self.module))


def imported(spec: Spec) -> tuple[Callable[..., Any], ModuleType | None]:
    """Load the function of a `python:MODULE:OBJECT`, and return it with its module."""
    module, _, name = spec.name.rpartition(":")
    if not module or not name:
        raise InputError(f"{spec} must be written python:MODULE:OBJECT, as in python:my_model:answer.")
    file = Path(module).resolve() if module.endswith(".py") else None
    # An installed command does not look in the working folder by itself.
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    module = file.stem if file else module
    try:
        if file:
            _import_file(spec, file)
        found = resolve_name(f"{module}:{name}")
        function: Callable[..., Any] = found() if isinstance(found, type) else found
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{spec} cannot be loaded. {described(error)}") from error
    except SystemExit as error:
        raise InputError(
            f"{spec} cannot be loaded, since it exits. {described(error)}. "
            'Put what it does as a script under: if __name__ == "__main__":'
        ) from error
    if not callable(function):
        raise InputError(f"{spec} is not a function. It must take a request and return text.")
    return function, sys.modules.get(module)


def _import_file(spec: Spec, file: Path) -> None:
    """Import a file by its name. Python has one module for each name, and may hand over another."""
    found = import_module(file.stem)
    if Path(getattr(found, "__file__", None) or "").resolve() != file:
        raise InputError(f"{spec} cannot be loaded, since its name is taken by {found}. Rename the file.")


@contextmanager
def failing_the_call(*passed_on: type[Exception]) -> Iterator[None]:
    """Turn whatever the user's code raises, but for `passed_on`, into the failure of one request or call."""
    try:
        yield
    except passed_on:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if isinstance(error, asyncio.CancelledError) and (task := _current_task()) and task.cancelling():
            raise
        raise _failure(error) from error


async def in_thread(function: Callable[[Any], Any], argument: object) -> Any:
    """Run a function in a daemon thread. A pool would wait at exit for one that hung."""
    result: Future[Any] = Future()
    result.set_running_or_notify_cancel()

    def call() -> None:
        try:
            # Here, since a future cannot carry StopIteration.
            with failing_the_call():
                result.set_result(function(argument))
        except BaseException as error:
            result.set_exception(error)

    Thread(target=call, daemon=True).start()
    return await asyncio.wrap_future(result)


def _contain_exits_in_tasks() -> None:
    """`sys.exit` in a task that the user's code starts would stop the whole loop."""

    async def contained(work: Coroutine[Any, Any, Any]) -> Any:
        try:
            return await work
        except SystemExit as error:
            raise _failure(error) from error

    def make_task(loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> asyncio.Task[Any]:
        task = asyncio.Task(contained(work), loop=loop, **options)
        task.add_done_callback(lambda _: work.close())  # It may be cancelled before it starts.
        return task

    asyncio.get_running_loop().set_task_factory(make_task)


class _CodeError(TransientError):
    """It already names the line of the user's code."""


def _failure(error: BaseException) -> TransientError:
    return _CodeError(str(error) if isinstance(error, _CodeError) else described(error), retry_after_s=0.05)


def _current_task() -> asyncio.Task[Any] | None:
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


_DEPTH = 24

_before_calls: dict[str, str] = {}
"""From a model's revision after a run, to the one before it. A counter is no change of model."""


def revision_of(model: Callable[..., Any], named_in: ModuleType | None = None) -> str:
    """Hash a model. `named_in` is the module of a `python:MODULE:OBJECT`."""
    own, naming = _source_hash(model), named_in and _source_hash(named_in)
    if own and inspect.isroutine(model) and _is_importable(model):
        return f"source:{own}"
    if named_in and not isinstance(model, partial | FunctionType):
        # The module makes this object, which may also hold a start time or a connection.
        return f"source:{own if own == naming else fingerprint([own, naming])}"
    revision = f"values:{fingerprint([own, naming, _Values(model).hash(model)])}"
    return _before_calls.get(revision, revision)


def note_calls(before: str, after: str) -> None:
    """Remember that a model's own calls, and not its owner, changed the values that it holds."""
    if after.startswith("values:"):
        _before_calls[after] = before


def _source_hash(code: Any) -> str | None:
    """Hash the text of the module that defines this or, in a notebook, its own text."""
    defined = code if inspect.isroutine(code) or isinstance(code, type | ModuleType) else type(code)
    for holder in (inspect.getmodule(defined), defined):
        with suppress(OSError, TypeError):
            return fingerprint(inspect.getsource(holder or defined))
    return None


def _is_importable(code: Any) -> bool:
    return getattr(inspect.getmodule(code), getattr(code, "__name__", ""), None) is code


class _Values:
    """Hashes values by their content, and never their address, so that another process finds the same."""

    def __init__(self, model: Any) -> None:
        self._own_package = _package(getattr(model, "func", model))
        self._seen: dict[int, tuple[object, str]] = {}

    def hash(self, value: Any, depth: int = _DEPTH) -> str:
        if type(value) in (type(None), bool, int, float, complex, str):
            return ascii(value)
        if type(value) is bytes:
            return xxhash.xxh128_hexdigest(value)
        if depth and id(value) not in self._seen:
            self._seen[id(value)] = value, ""  # It is kept alive, so that its id is not used again.
            parts: list[str] = []
            # What will not show its state, such as a lock or a socket, counts by its type.
            with suppress(Exception):
                parts = [self.hash(part, depth - 1) for part in self._held(value)]
            parts = sorted(parts) if isinstance(value, set | frozenset | dict) else parts
            self._seen[id(value)] = value, fingerprint([type(value).__qualname__, parts])
        return self._seen[id(value)][1] if depth else ""

    def _held(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple() | set() | frozenset() | dict():
                return list(value.items() if isinstance(value, dict) else value)
            case CellType():
                return [value.cell_contents]
            case CodeType():
                return [value.co_consts, value.co_names]  # They tell apart two lambdas of one module.
            case ModuleType():
                return [value.__name__]
            case FunctionType() | type() if _is_importable(value):
                return [value.__qualname__, None if self._is_installed(value) else _source_hash(value)]
            case FunctionType():
                names = () if self._is_installed(value) else value.__code__.co_names
                held = [value.__defaults__, value.__kwdefaults__, value.__closure__]
                return [_source_hash(value), value.__code__, *held, *map(value.__globals__.get, names)]
            case type():
                return [value.__qualname__, *filter(inspect.isfunction, vars(value).values())]
        if self._is_installed(type(value)) and hasattr(value, "__dict__"):
            # A client's settings are public, and its connections and caches are not.
            return [{name: held for name, held in vars(value).items() if not name.startswith("_")}]
        state = value.__reduce_ex__(4)  # What pickle would save.
        return [state] if isinstance(state, str) else [*state[:3], *(list(each or ()) for each in state[3:5])]

    def _is_installed(self, code: Any) -> bool:
        """Tell whether a class or function belongs to a third party's library."""
        file = getattr(sys.modules.get(_package(code)), "__file__", None) or ""
        return _package(code) != self._own_package and "-packages" in file


def _package(code: Any) -> str:
    return str(getattr(code, "__module__", "")).partition(".")[0]
