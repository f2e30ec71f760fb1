"""Turn clip references into clips, in parallel and with each span encoded once."""

import asyncio
import io
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import OutputContainer
from av.stream import Stream
from pydantic import ConfigDict, TypeAdapter

from socialcue.core.record import fingerprint
from socialcue.media.boxes import without_metadata
from socialcue.media.cache import DERIVED, ClipCache
from socialcue.media.clip import Clip, ClipRef
from socialcue.media.container import opened, picture_stream, sound_streams
from socialcue.media.downmix import may_cancel
from socialcue.media.encode import AAC_FRAME, aac_samples, write_mp4
from socialcue.media.inspect import inspect, staying_unchanged
from socialcue.media.master import Master, encode_master, master_of, prefix
from socialcue.media.sound import SPEECH_RATE, sides_cancel
from socialcue.media.stills import (
    ClipWithStills,
    Stills,
    fits_memory,
    prefix_with_stills,
    stills_of_master,
    with_speech,
)

_METHOD = 3
"""This version is part of every cache key. Raise it when a reference would give other bytes."""

Made = TypeVar("Made")

_SAMPLED_EVERY_S = 0.5


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _transcoded(ref: ClipRef) -> Master:
    with staying_unchanged(ref.source):
        return encode_master(ref)


def _copied(ref: ClipRef) -> tuple[ClipRef, bytes | None]:
    """Check that the recording is unchanged, and return the reference with its bytes if it can be copied."""
    with staying_unchanged(ref.source):
        if ref.source.info.sound_tracks is None:
            ref = ref.replace(source=ref.source.replace(info=inspect(Path(ref.source.path))))
        return ref, _remuxed(ref)


@cache
def _codec(kind: Any) -> TypeAdapter[tuple[Any]]:
    # The tuple only carries the setting, which pydantic will not attach to a bare dataclass.
    return TypeAdapter(tuple[kind], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


class Cutter:
    """A maker of clips, which shares the work on each span between all the requests that need it."""

    def __init__(self, items_at_once: int) -> None:
        # With no room to spare, an item that has just ended would push out one that is still being swept.
        keep = items_at_once + items_at_once // 4
        self._work_on: Callable[[str], dict[str, asyncio.Future[Any]]] = lru_cache(keep)(lambda _key: {})
        self._cache = ClipCache()
        # Two pools, or a cheap prefix would wait behind every transcode while the service sits idle.
        self._slow = ThreadPoolExecutor(cores(), "socialcue-transcode")
        self._quick = ThreadPoolExecutor(cores(), "socialcue-prefix")

    async def cut(self, ref: ClipRef, most_frames: int | None = None) -> Clip:
        """Make a clip. With `most_frames`, it comes with that many JPEG frames and its sound decoded."""
        loop = asyncio.get_running_loop()
        ref, copy = await loop.run_in_executor(self._quick, _copied, ref)
        most_frames = most_frames if ref.rendering.picture else None
        if ref.cut.floor_s is None:
            mp4 = copy or await self._once(ref, bytes, lambda: prefix(_transcoded(ref), ref.duration_s))
            clip = ref.holding(mp4)
            if not most_frames:
                return clip
            made = await self._once(ref, Stills, lambda: with_speech(clip, most_frames), f"-{most_frames}")
            return ClipWithStills.of(clip, made, clip.mp4)
        span = master_of(ref)
        master = await self._once(span, Master, lambda: _transcoded(span))
        if most_frames and fits_memory(span):
            made = await self._once(span, Stills, lambda: stills_of_master(master, span))
            return await loop.run_in_executor(self._quick, prefix_with_stills, master, made, ref)
        return ref.holding(await loop.run_in_executor(self._quick, prefix, master, ref.duration_s))

    def close(self) -> None:
        for pool in (self._slow, self._quick):
            pool.shutdown(wait=False, cancel_futures=True)

    def _once(
        self, span: ClipRef, kind: type[Made], make: Callable[[], Made], ending: str = ""
    ) -> Awaitable[Made]:
        """Get a span's encoding or stills from memory, the cache or `make`, once however many wait."""
        span_key = fingerprint([_METHOD, span.identity()])
        key, work = span_key + ending + DERIVED * (kind is Stills), self._work_on(span_key)
        if key not in work:
            work[key] = asyncio.ensure_future(self._cached(key, kind, make))
        return work[key]

    async def _cached(self, key: str, kind: Any, make: Callable[[], Any]) -> Any:
        def load() -> Any:
            data = self._cache.get(key)
            return _codec(kind).validate_json(data)[0] if data and kind is not bytes else data

        def keep() -> Any:
            made = make()
            self._cache.put(key, made if kind is bytes else _codec(kind).dump_json((made,)))
            return made

        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._quick, load) or await loop.run_in_executor(self._slow, keep)


def _remuxed(ref: ClipRef) -> bytes | None:
    """Copy a whole recording without its metadata and other tracks. Return None if it must be encoded.

    It must be encoded, too, if a service's own mix of the copy's channels would lose a voice.
    """
    info, cut, rendering, path = ref.source.info, ref.cut, ref.rendering, Path(ref.source.path)
    # A copy that stops early would carry frames from after the cut.
    is_whole = cut.start_s == 0 and cut.floor_s is None and not cut.channel and ref.end_s >= info.duration_s
    if not (is_whole and info.portable and rendering.is_source) or rendering.masked or rendering.fps:
        return None

    def fill(output: OutputContainer) -> None:
        with opened(path) as source:
            picture = picture_stream(source) if rendering.picture else None
            streams: list[Stream] = [picture] if picture else []
            streams += sound_streams(source) if rendering.sound else []
            copies = {stream.index: output.add_stream_from_template(stream, True) for stream in streams}
            for packet in source.demux(streams):
                if packet.size:
                    packet.stream = copies[packet.stream_index]
                    output.mux_one(packet)

    # Blanking the metadata in place is many times quicker than copying each packet.
    is_all_sent = info.tracks == rendering.sound + rendering.picture
    copy = (is_all_sent and without_metadata(path)) or write_mp4(fill)
    # Decoding all of the sound takes far longer than the copy, so a sample of it is tried first.
    is_stereo = rendering.sound and info.channels == 2
    return None if is_stereo and _may_cancel(copy) and sides_cancel(path, SPEECH_RATE) else copy


def _may_cancel(mp4: bytes) -> bool:
    """Return whether a sample of the stereo sound shows any sign of a voice that a mix would cancel."""
    with opened(io.BytesIO(mp4), is_plain_mp4=True) as container:
        (stream,) = sound_streams(container)
        index, step = stream.index_entries, max(round(_SAMPLED_EVERY_S * stream.rate / AAC_FRAME), 2)
        # A packet decodes correctly only after the one before it.
        pairs = [index[at + second] for at in range(0, len(index) - 1, step) for second in (0, 1)]
        packets = [mp4[entry.pos : entry.pos + entry.size] for entry in pairs]
        decoder = av.CodecContext.create("aac", "r")
        decoder.extradata = stream.codec_context.extradata
    try:
        frames = decoder.decode(av.Packet(b"".join(packets)))
    except av.FFmpegError:
        return True
    sampled = frames[1::2]
    if len(frames) != len(packets) or len({(frame.samples, frame.layout.name) for frame in sampled}) != 1:
        return True
    return may_cancel(aac_samples(sampled), sampled[0].samples)
