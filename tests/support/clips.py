"""Clips of a file, as a run would cut them."""

import asyncio

from socialcue.core.blocking import run_blocking
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.media import cutter
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import identify


def reference(path, start_s=0.0, end_s=None, floor_s=None, **settings):
    source = identify(path)
    cut = Cut(start_s=start_s, end_s=end_s, floor_s=floor_s)
    return ClipRef(source=source, cut=cut, rendering=Rendering.of(source.info, Settings(**settings)))


def clip_of(*args, **kwargs):
    return cut(reference(*args, **kwargs))


def cut(ref):
    return cut_all([ref])[0]


def cut_all(refs, most_frames=None):
    async def work():
        shop = cutter.Cutter(4)
        try:
            return await asyncio.gather(*(shop.cut(ref, most_frames) for ref in refs))
        finally:
            shop.close()

    return run_blocking(work())
