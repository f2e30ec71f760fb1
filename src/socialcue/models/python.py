"""`python:MODULE:OBJECT`: a user's own function from a request to text, or their streaming agent."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread
from typing import Any

from socialcue.core.calls import Reply
from socialcue.core.errors import InputError, TransientError, described
from socialcue.core.record import fingerprint
from socialcue.core.spec import Spec
from socialcue.models.base import Access, DirectModel, Model, Needs, Request
from socialcue.models.live.python import PythonListener


class PythonModel(DirectModel):
    def __init__(self, spec: Spec, access: Access, function: Callable[..., Any] | None = None) -> None:
        super().__init__(spec, access)
        self.is_importable = function is None
        self.function = function or _imported(spec)
        self.revision = _revision(self.function)
        called = self.function if inspect.isroutine(self.function) else type(self.function).__call__
        self.answers = not (inspect.isasyncgenfunction(self.function) or inspect.isasyncgenfunction(called))

    @classmethod
    def around(cls, function: Callable[..., Any]) -> "PythonModel":
        named = function if hasattr(function, "__qualname__") else type(function)
        name = named.__qualname__.rpartition("<locals>.")[2]
        return cls(Spec("python", f"{named.__module__}:{name}"), Access(), function)

    def form(self, needs: Needs) -> str:
        return "a Python object"

    def listener(self) -> Model[Any]:
        if self.answers:
            raise InputError(
                f"{self.spec} cannot stream, so it cannot run with --timing live. Use --timing sweep, or "
                "write it as an async generator that takes a stream and yields its reply."
            )
        return PythonListener(self.spec, self.access, self.function)

    async def send(self, payload: Request) -> Reply:
        try:
            # An async function only makes its coroutine in the thread, and runs on the loop.
            text = await _in_thread(self.function, payload)
            text = await text if inspect.isawaitable(text) else text
        except Exception as error:
            raise TransientError(described(error), retry_after_s=0.05) from error
        if not isinstance(text, str):
            raise InputError(f"{self.spec} must return text, and returned {type(text).__name__}.")
        return Reply(text=text)


async def _in_thread(function: Callable[[Request], Any], request: Request) -> Any:
    """A pool's threads are waited for at exit, so a function that hung would hang the command."""
    result: Future[Any] = Future()
    result.set_running_or_notify_cancel()

    def call() -> None:
        try:
            result.set_result(function(request))
        except BaseException as error:
            result.set_exception(error)

    Thread(target=call, daemon=True).start()
    return await asyncio.wrap_future(result)


def _imported(spec: Spec) -> Callable[..., Any]:
    module, _, name = spec.name.rpartition(":")
    if not module or not name:
        raise InputError(f"{spec} must be written python:MODULE:OBJECT, as in python:my_model:answer.")
    # An installed command does not look in the working folder by itself.
    folder = str(Path(module).resolve().parent if module.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        found = resolve_name(f"{Path(module).stem if module.endswith('.py') else module}:{name}")
        function: Callable[..., Any] = found() if isinstance(found, type) else found
    except Exception as error:
        raise InputError(f"{spec} cannot be loaded. {described(error)}") from error
    if not callable(function):
        raise InputError(f"{spec} is not a function. It must take a request and return text.")
    return function


def _revision(function: Callable[..., Any]) -> str | None:
    """A hash of its module or, in a notebook, of its own text."""
    defined = function if inspect.isroutine(function) else type(function)
    for holder in (inspect.getmodule(defined), defined):
        with suppress(OSError, TypeError):
            return fingerprint(inspect.getsource(holder or defined))
    return None
