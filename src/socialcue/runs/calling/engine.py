"""Keep the clients busy with items until the store holds every reply that can be had."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from socialcue.core.console import progress
from socialcue.core.errors import SocialcueError, StoppedError, file_error
from socialcue.core.items import Item
from socialcue.runs.calling.clients import Clients
from socialcue.runs.calling.hashing import Hashing
from socialcue.runs.planning.context import ItemRunner, RunContext

_JUDGE_BACKLOG = 500
"""Items that may wait for slow judges before the model is made to wait too."""


async def execute(
    items: Sequence[Item], run: RunContext, clients: Clients, hashing: Hashing | None = None
) -> None:
    """Ask for the missing replies. If the run stops, store those in flight and raise the cause."""
    run, total = replace(run, fetch=clients.fetch, live_calls={}), run.manifest.item_count
    with progress(run.manifest.shown_name, total, done=total - len(items)) as advance:
        failed = await _run_items(items, run, clients, advance, hashing)
        if failed and clients.recovered:
            # The service went down and came back, so what failed meanwhile deserves one more round.
            await _run_items(failed, replace(run, live_calls={}), clients, lambda failed: None)
    if clients.stop_signal.cause:
        raise clients.stop_signal.cause


async def _run_items(
    items: Sequence[Item],
    run: RunContext,
    clients: Clients,
    advance: Callable[..., None],
    hashing: Hashing | None = None,
) -> list[Item]:
    asking = asyncio.Semaphore(clients.items_at_once)
    open_items = asyncio.Semaphore(clients.items_at_once + _JUDGE_BACKLOG)
    failed = []

    async def run_item(item: Item) -> None:
        has_place = True

        def make_room() -> None:
            """An item that only waits for judges, or for another item's call, gives its place to the next."""
            nonlocal has_place
            if has_place:
                has_place = False
                asking.release()

        try:
            if (await ItemRunner(item, run, make_room).outcome()).status == "failed":
                failed.append(item)
        except SocialcueError as error:
            clients.stop_signal.stop(error)
        except OSError as error:
            clients.stop_signal.stop(
                StoppedError(str(file_error(error, "A temporary file or the clip cache")))
            )
        make_room()
        open_items.release()
        advance(failed=len(failed))

    try:
        async with asyncio.TaskGroup() as group:
            for item in items:
                await open_items.acquire()
                await asking.acquire()
                if hashing:
                    await hashing.wait_for(item.paths)
                if clients.stop_signal.cause:
                    break
                group.create_task(run_item(item))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return failed
