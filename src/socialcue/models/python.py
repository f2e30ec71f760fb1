"""`python:MODULE:OBJECT`: a user's own function from a request to text."""

import inspect

from socialcue.core.errors import InputError
from socialcue.core.questions import Reply
from socialcue.models.base import Model, Request
from socialcue.routes.base import Needs
from socialcue.routes.user_code import UserRoute, failing_the_call, in_thread


class PythonModel(UserRoute, Model[Request]):
    def form(self, needs: Needs) -> str:
        return "a Python object"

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
