"""Load and run a user's own function. However it ends, it fails its own request or call and nothing more."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from types import ModuleType
from typing import Any

from socialcue.core.errors import InputError, TransientError, described
from socialcue.core.spec import Spec
from socialcue.routes.base import Access, Route
from socialcue.routes.revision import note_calls, revision_of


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
    # An installed command does not look in the working folder by itself.
    folder = str(Path(module).resolve().parent if module.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    module = Path(module).stem if module.endswith(".py") else module
    try:
        found = resolve_name(f"{module}:{name}")
        function: Callable[..., Any] = found() if isinstance(found, type) else found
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


@contextmanager
def failing_the_call(*passed_on: type[Exception]) -> Iterator[None]:
    try:
        yield
    except passed_on:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if isinstance(error, asyncio.CancelledError) and (task := _current_task()) and task.cancelling():
            raise
        raise _failure(error) from error


async def in_thread(function: Callable[[Any], Any], argument: object) -> Any:
    """A pool's threads are waited for at exit, so a function that hung would hang the command."""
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
