"""Prepare a job's media, and send the job over its route. `ray.py` runs the same worker on a cluster."""

import asyncio
import gc
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from socialcue.calls.feed import Feed
from socialcue.core import limits
from socialcue.core.errors import CallError, InputError
from socialcue.core.questions import Reply
from socialcue.core.responses import Response
from socialcue.files.values import bare_words
from socialcue.media.clip import Clip, ClipRef
from socialcue.media.cutter import Cutter, cores
from socialcue.models.base import Model
from socialcue.routes.base import Route
from socialcue.runs.jobs import CallJob, Job, RequestJob
from socialcue.runs.subjects import agent_of

if TYPE_CHECKING:
    from socialcue.calls.dialler import Dialler


class Executor(Protocol):
    """Carries out jobs. Preparing is apart from sending, so that it can run ahead and outlast a retry."""

    async def start(self) -> None: ...

    async def prepare(self, job: Job) -> Any: ...

    async def send(self, prepared: Any) -> Response: ...

    async def close(self) -> None: ...


class PackedRequest(NamedTuple):
    payload: Any
    heard: str | None


class Worker:
    """The executor in this process."""

    def __init__(self, route: Route, items_at_once: int, makes_calls: bool = False) -> None:
        self._route = route
        self._dialler: Dialler | None = None
        if makes_calls and (agent := agent_of(route)):
            from socialcue.calls import dialler

            self._dialler = dialler.Dialler(agent)
        self._cutter = Cutter(items_at_once)
        self._has_frozen = False
        # More threads than cores would only take turns with the event loop, and delay it.
        self._packing = ThreadPoolExecutor(cores(), "socialcue-pack")
        # Calls are being timed meanwhile, and need a core to themselves.
        self._preparing = asyncio.Semaphore(max(cores() - 1, 1)) if makes_calls else nullcontext()

    async def start(self) -> None:
        await self._route.start()

    async def prepare(self, job: Job) -> Feed | PackedRequest:
        async with self._preparing:
            prepared = await (self._feed(job) if isinstance(job, CallJob) else self._packed(job))
        if (self._dialler or self._route.host) and not self._has_frozen:
            # All is imported by now. A full collection over it would stall every job for 60 ms or more.
            gc.freeze()
            self._has_frozen = True
        return prepared

    async def send(self, prepared: Feed | PackedRequest) -> Response:
        if isinstance(prepared, Feed):
            assert self._dialler
            return await self._dialler.call(prepared)
        assert isinstance(self._route, Model)
        started_s = time.monotonic()
        reply = await self._route.send(prepared.payload)
        latency_s = round(time.monotonic() - started_s, 4)
        if len(reply.text) + len(reply.thinking or "") > limits.REPLY_CHARACTERS:
            error = (
                f"The reply is longer than the limit of {limits.REPLY_CHARACTERS:,} characters. "
                "Set --param max_tokens."
            )
            return Reply(finish="failed", error=error, usage=reply.usage)
        text, thinking = storable(reply.text), reply.thinking and storable(reply.thinking)
        return reply.replace(text=text, thinking=thinking, latency_s=latency_s, heard=prepared.heard)

    async def close(self) -> None:
        self._cutter.close()
        self._packing.shutdown(wait=False, cancel_futures=True)
        if self._has_frozen:
            gc.unfreeze()
        if self._dialler:
            await self._dialler.close()
        await self._route.close()

    async def _packed(self, job: RequestJob) -> PackedRequest:
        model = self._route
        assert isinstance(model, Model)
        clip = await self._cut(job.clip, model.most_frames(job.params)) if job.clip else None
        heard = await asyncio.to_thread(_hear, await self._cut(job.to_hear)) if job.to_hear else None
        if heard and job.question.hides_tone:
            heard = bare_words(heard)
        request = job.request(clip, heard)
        return PackedRequest(
            await self._in_thread(model.pack, request) if clip else model.pack(request), heard
        )

    async def _feed(self, job: CallJob) -> Feed:
        """Decode a call. Its sound is read straight from the recordings, so only the pictures are cut."""
        assert self._dialler
        abilities = self._dialler.agent.abilities(job.params)
        pictures = [
            await self._cut(ref.replace(rendering=ref.rendering.replace(sound=False)))
            if ref.rendering.picture and abilities.frames_per_s != 0
            else None
            for ref in job.clips
        ]
        feed: Feed = await self._in_thread(Feed.of, job, abilities, pictures)
        return feed

    async def _in_thread(self, work: Callable[..., Any], *arguments: object) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._packing, work, *arguments)

    async def _cut(self, ref: ClipRef, most_frames: int | None = None) -> Clip:
        try:
            return await self._cutter.cut(ref, most_frames)
        except (InputError, FileNotFoundError) as error:
            # A file damaged in its middle passes the first check. It must cost its own items only.
            raise CallError(str(error)) from None


def _hear(clip: Clip) -> str:
    from socialcue.nets.speech import heard_text

    return heard_text(clip.samples())


def storable(text: str) -> str:
    """Replace what UTF-8 cannot hold, such as half of an emoji at the end of a truncated reply."""
    return text.encode("utf-8", "replace").decode()
