"""Wait for a coroutine from plain code."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Value = TypeVar("Value")


def run_blocking(work: Coroutine[Any, Any, Value]) -> Value:
    """Run a coroutine to its end, even where an event loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_in_thread(work)
    return asyncio.run(work)


def _run_in_thread(work: Coroutine[Any, Any, Value]) -> Value:
    cancel: Future[Callable[[], object]] = Future()

    async def watched() -> Value:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
        cancel.set_result(lambda: loop.call_soon_threadsafe(task.cancel))
        return await task

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(asyncio.run, watched())
        try:
            return running.result()
        except KeyboardInterrupt:
            cancel.result()()
            raise
