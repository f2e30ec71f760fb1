"""Turn clip references into clips, in parallel and with each span encoded once."""

import asyncio
import os
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

from socialcue.core.record import fingerprint
from socialcue.media.cache import MasterCache
from socialcue.media.clip import Clip, ClipRef
from socialcue.media.master import Master, encode_master, master_of, prefix
from socialcue.media.remux import can_remux, remux

_METHOD = 1
"""Part of every cache key. Raise it when the same reference would give another master."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cut(ref: ClipRef) -> Clip:
    """One clip, now, with no cache."""
    return remux(ref) if can_remux(ref) else prefix(encode_master(master_of(ref)), ref.duration_s)


class Cutter:
    def __init__(self, items_at_once: int) -> None:
        self._keep = items_at_once
        self._masters: OrderedDict[str, asyncio.Future[Master]] = OrderedDict()
        self._cache = MasterCache()
        # Two pools, or a cheap prefix would wait behind every transcode while the service sits idle.
        self._slow = ThreadPoolExecutor(cores(), "socialcue-transcode")
        self._quick = ThreadPoolExecutor(cores(), "socialcue-prefix")

    async def cut(self, ref: ClipRef) -> Clip:
        loop = asyncio.get_running_loop()
        if can_remux(ref):
            return await loop.run_in_executor(self._quick, remux, ref)
        whole = master_of(ref)
        key = fingerprint([_METHOD, whole.identity()])
        if key not in self._masters:
            self._masters[key] = asyncio.ensure_future(self._master(key, whole))
        self._masters.move_to_end(key)
        pending = self._masters[key]
        if len(self._masters) > self._keep:
            self._masters.popitem(last=False)
        return await loop.run_in_executor(self._quick, prefix, await pending, ref.duration_s)

    def close(self) -> None:
        for pool in (self._slow, self._quick):
            pool.shutdown(wait=False, cancel_futures=True)

    async def _master(self, key: str, ref: ClipRef) -> Master:
        loop = asyncio.get_running_loop()
        cached = await loop.run_in_executor(self._quick, self._cache.get, key)
        return cached or await loop.run_in_executor(self._slow, self._encode, key, ref)

    def _encode(self, key: str, ref: ClipRef) -> Master:
        master = encode_master(ref)
        self._cache.put(key, master)
        return master
