"""Turn clip references into clips, in parallel and with each span encoded once."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from socialcue.core.record import fingerprint
from socialcue.media.cache import DERIVED, ClipCache
from socialcue.media.clip import Clip, ClipRef
from socialcue.media.master import Master, encode_master, master_of, prefix
from socialcue.media.remux import can_remux, remux
from socialcue.media.stills import (
    ClipWithStills,
    Stills,
    fits_memory,
    prefix_with_stills,
    stills_of_master,
    with_speech,
)
from socialcue.media.unchanged import staying_unchanged, verified

_METHOD = 3
"""Part of every cache key. Raise it when the same reference would give other bytes."""

Made = TypeVar("Made")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cut(ref: ClipRef) -> Clip:
    """One clip, now, with no cache."""
    ref = verified(ref)
    return ref.holding(_copied(ref) or prefix(_transcoded(master_of(ref)), ref.duration_s))


def _copied(ref: ClipRef) -> bytes | None:
    if not can_remux(ref):
        return None
    with staying_unchanged(ref.source):
        return remux(ref)


def _transcoded(ref: ClipRef) -> Master:
    with staying_unchanged(ref.source):
        return encode_master(ref)


def _verified_copy(ref: ClipRef) -> tuple[ClipRef, bytes | None]:
    ref = verified(ref)
    return ref, _copied(ref)


class _Recent(Generic[Made]):
    """The last few things that were asked for, each made once however many wait for it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._made: OrderedDict[str, asyncio.Future[Made]] = OrderedDict()

    async def get(self, key: str, make: Callable[[], Awaitable[Made]]) -> Made:
        if key not in self._made:
            self._made[key] = asyncio.ensure_future(make())
        self._made.move_to_end(key)
        pending = self._made[key]
        if len(self._made) > self._count:
            self._made.popitem(last=False)
        return await pending


class Cutter:
    def __init__(self, items_at_once: int) -> None:
        # With no room to spare, an item that has just ended would push out one that is still being swept.
        keep = items_at_once + items_at_once // 4
        self._encodings: _Recent[Master | bytes] = _Recent(keep)
        self._stills: _Recent[Stills] = _Recent(keep)
        self._cache = ClipCache()
        # Two pools, or a cheap prefix would wait behind every transcode while the service sits idle.
        self._slow = ThreadPoolExecutor(cores(), "socialcue-transcode")
        self._quick = ThreadPoolExecutor(cores(), "socialcue-prefix")

    async def cut(self, ref: ClipRef, most_frames: int | None = None) -> Clip:
        """With `most_frames`, the clip comes ready to give so many as JPEG, and its sound as WAV."""
        loop = asyncio.get_running_loop()
        ref, copy = await loop.run_in_executor(self._quick, _verified_copy, ref)
        whole = master_of(ref)
        key = fingerprint([_METHOD, whole.identity()])
        encoded = copy or await self._encodings.get(key, lambda: self._encoded(key, whole))
        most_frames = most_frames if ref.rendering.picture else None
        if not isinstance(encoded, Master):
            clip = ref.holding(encoded)
            if not most_frames:
                return clip
            made = await self._shared_stills(f"{key}-{most_frames}", lambda: with_speech(clip, most_frames))
            return ClipWithStills.of(clip, made, clip.mp4)
        if most_frames and fits_memory(whole):
            made = await self._shared_stills(key, lambda: stills_of_master(encoded, whole))
            return await loop.run_in_executor(self._quick, prefix_with_stills, encoded, made, ref)
        return ref.holding(await loop.run_in_executor(self._quick, prefix, encoded, ref.duration_s))

    def close(self) -> None:
        for pool in (self._slow, self._quick):
            pool.shutdown(wait=False, cancel_futures=True)

    async def _encoded(self, key: str, ref: ClipRef) -> Master | bytes:
        """A clip that has no prefixes is kept as its finished file."""
        if ref.cut.floor_s is None:
            return await self._cached(key, lambda: prefix(_transcoded(ref), ref.duration_s), bytes, bytes)
        return await self._cached(key, lambda: _transcoded(ref), Master.to_bytes, Master.from_bytes)

    async def _shared_stills(self, key: str, make: Callable[[], Stills]) -> Stills:
        return await self._stills.get(
            key, lambda: self._cached(key + DERIVED, make, Stills.to_bytes, Stills.from_bytes)
        )

    async def _cached(
        self,
        key: str,
        make: Callable[[], Made],
        dump: Callable[[Made], bytes],
        parse: Callable[[bytes], Made],
    ) -> Made:
        def load() -> Made | None:
            return parse(data) if (data := self._cache.get(key)) else None

        def keep() -> Made:
            made = make()
            self._cache.put(key, dump(made))
            return made

        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._quick, load) or await loop.run_in_executor(self._slow, keep)
