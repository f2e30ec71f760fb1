"""`python:MODULE:OBJECT`: a user's own function from a request to text, or their streaming agent."""

import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from socialcue.core.calls import Reply
from socialcue.core.errors import InputError, described
from socialcue.core.spec import Spec
from socialcue.models.base import Access, Model, Needs, Request
from socialcue.models.live.python import PythonAgent
from socialcue.models.revision import note_calls, revision_of
from socialcue.models.user_code import contain_exits_in_tasks, failing_the_call, in_thread


class PythonModel(Model[Request]):
    def __init__(self, spec: Spec, access: Access, function: Callable[..., Any] | None = None) -> None:
        super().__init__(spec, access)
        self.is_importable = function is None
        self.function, self._module = _imported(spec) if function is None else (function, None)
        self.revision: str = revision_of(self.function, self._module)
        called = self.function if inspect.isroutine(self.function) else type(self.function).__call__
        self.answers = not (inspect.isasyncgenfunction(self.function) or inspect.isasyncgenfunction(called))

    @classmethod
    def around(cls, function: Callable[..., Any]) -> "PythonModel":
        named = function if hasattr(function, "__qualname__") else type(function)
        name = named.__qualname__.rpartition("<locals>.")[2]
        return cls(Spec("python", f"{named.__module__}:{name}"), Access(), function)

    def form(self, needs: Needs) -> str:
        return "a Python object"

    def listener(self) -> PythonAgent:
        if self.answers:
            raise InputError(
                f"{self.spec} cannot stream, so it cannot run with --timing live. Use --timing sweep, or "
                "write it as an async generator that takes a stream and yields its reply."
            )
        return PythonAgent(self.spec, self.access, self.function)

    async def start(self) -> None:
        contain_exits_in_tasks()

    async def close(self) -> None:
        note_calls(self.revision, revision_of(self.function, self._module))

    def pack(self, request: Request) -> Request:
        return request

    async def send(self, payload: Request) -> Reply:
        with failing_the_call():
            # An async function only makes its coroutine in the thread, and runs on the loop.
            text = await in_thread(self.function, payload)
            text = await text if inspect.isawaitable(text) else text
        if not isinstance(text, str):
            raise InputError(f"{self.spec} must return text, and returned {type(text).__name__}.")
        return Reply(text=text)


def _imported(spec: Spec) -> tuple[Callable[..., Any], ModuleType | None]:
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
