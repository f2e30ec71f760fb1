"""Hash a new run's recordings ahead of its calls, so that the first call does not wait for them all."""

import asyncio
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile

from socialcue.media.cutter import cores
from socialcue.media.inspect import Source, hashed
from socialcue.store.manifest import media_digest
from socialcue.store.sqlite import Store

_FILES_AHEAD = 8
"""More would take the cores from the first calls, and a file would leave memory before it is cut."""


class Hashing:
    """A recording joins `sources`, and the store, before any call about it is made."""

    def __init__(self, planned: Mapping[str, Source], store: Store) -> None:
        self.sources = {path: source for path, source in planned.items() if source.digest}
        self._planned = planned
        self._store = store
        self._pool = ThreadPoolExecutor(max(cores() - 1, 1), "socialcue-hash")
        self._unhashed = deque(source for source in planned.values() if not source.digest)
        self._started: deque[Future[Source]] = deque()
        self._start_more()

    @property
    def digest(self) -> str | None:
        """Give the hash of all the media, or None while some is still being hashed."""
        return None if self._started else media_digest(self.sources)

    async def wait_for(self, paths: Iterable[str]) -> None:
        for path in paths:
            while path in self._planned and path not in self.sources:
                if not self._started[0].done():
                    await asyncio.wrap_future(self._started[0])
                self._store_finished()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _start_more(self) -> None:
        while self._unhashed and len(self._started) < _FILES_AHEAD:
            self._started.append(self._pool.submit(hashed, self._unhashed.popleft()))

    def _store_finished(self) -> None:
        done = [future.result() for future in takewhile(Future.done, self._started)]
        finished = {source.path: source for source in done}
        self._store.add_sources(finished)
        self.sources |= finished
        for _ in done:
            self._started.popleft()
        self._start_more()
        if not self._started and (manifest := self._store.manifest()):
            self._store.set_manifest(manifest.replace(media_digest=self.digest))
