"""The clips and calls of the worst failures, cut again from their files, up to a budget."""

from base64 import b64encode
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Cut, Span
from socialcue.media.clip import ClipRef
from socialcue.media.cutter import Cutter
from socialcue.media.encode import encode_sound, mux
from socialcue.media.sound import read_pcm
from socialcue.report.page.conversations import Conversation
from socialcue.report.page.failures import ListedFailure
from socialcue.report.runs import NamedRun

MOVED = "No clip: the recording has moved or changed since the run."
_NONE_SENT = "No clip: none was sent to the model."
_NOT_KEPT = "No sound: the run kept no recording of this call."
_IMPORTED = "No clip: these answers were imported, and what was sent is not known."
_UNREADABLE = "No clip: the recording could not be cut."
_NO_ROOM = "No clip: the report's budget for clips was full. A larger --clip-budget embeds more."
_MISSES = 3
"""Cutting costs time, so it stops once this many clips have not fitted."""
_CALL_RATE = 8000
"""A phone line's, at which twice as many calls fit."""


class EmbeddedClips:
    def __init__(self, budget_mb: float) -> None:
        self.urls: list[str] = []
        """Data URLs."""
        self._room_bytes = budget_mb * 1e6
        self._misses = 0 if budget_mb else _MISSES
        self._known: dict[str, int | str] = {}

    async def place(self, failures: Sequence[ListedFailure]) -> list[int | str]:
        """Embed each failure's clip, and return its index or a note that says why it has none."""
        with closing(Cutter(items_at_once=8)) as cutter:
            return [await self._clip_of(failure, cutter) for failure in failures]

    async def of_conversations(self, talks: Sequence[Conversation]) -> dict[Conversation, str]:
        """Give each conversation's whole sound as a data URL, or a note that says why it has none."""
        sounds = {}
        for talk in sorted(talks, key=lambda talk: -len(talk.faulty)):
            kept = await self.of_call(
                talk.run, talk.turns[0].item, talk.holder, (0, talk.timeline.duration_s)
            )
            sounds[talk] = self.urls[kept] if isinstance(kept, int) else kept
        return sounds

    async def _clip_of(self, failure: ListedFailure, cutter: Cutter) -> int | str:
        run, exchange, chart = failure.run, failure.exchange, failure.chart
        if chart and chart.speech:
            return await self.of_call(run, failure.item, failure.outcome, chart.shown)
        sent = ((chart and chart.played) or exchange.cut) if exchange and exchange.cut else None
        if sent and chart and chart.clip_start_s:
            sent = sent.replace(start_s=round(failure.item.start_s + chart.clip_start_s, 6))
        return await self.of_item(run, failure.item, sent, cutter)

    async def of_call(self, run: NamedRun, item: Item, outcome: Outcome, shown: Span) -> int | str:
        """Embed a stretch of an item's call. Return its index, or a note that says why there is none."""
        if (found := run.record.sound_of_call(item, outcome)) is None:
            return MOVED if outcome.at_s is not None else _NOT_KEPT
        path, span = found[0], (found[1] + shown[0], found[1] + shown[1])
        return await self._embed([str(path), span], partial(_call_url, path, span))

    async def of_item(self, run: NamedRun, item: Item, cut: Cut | None, cutter: Cutter) -> int | str:
        """Embed a clip as it was sent. Return its index, or a note that says why there is none."""
        record = run.record
        if record.manifest.imported:
            return _IMPORTED
        if cut is None or record.manifest.settings.input == "none":
            return _NONE_SENT
        if (ref := record.clip_ref(item, cut)) is None:
            return MOVED
        if not (ref.rendering.sound or ref.rendering.picture):
            return _NONE_SENT
        if ref.cut.floor_s is None and ref.end_s > ref.source.info.duration_s:
            ref = ref.replace(cut=ref.cut.replace(end_s=None))
        return await self._embed(ref.identity(), partial(_clip_url, ref, cutter))

    async def _embed(self, identity: object, cut: Callable[[], Awaitable[str]]) -> int | str:
        if (key := fingerprint(identity)) not in self._known:
            try:
                self._known[key] = self._kept(await cut()) if self._misses < _MISSES else _NO_ROOM
            except InputError:
                self._known[key] = _UNREADABLE
        return self._known[key]

    def _kept(self, url: str) -> int | str:
        if len(url) > self._room_bytes:
            self._misses += 1
            return _NO_ROOM
        self._room_bytes -= len(url)
        self.urls.append(url)
        return len(self.urls) - 1


async def _clip_url(ref: ClipRef, cutter: Cutter) -> str:
    clip = await cutter.cut(ref)
    return _data_url("video" if clip.has_picture else "audio", clip.mp4())


async def _call_url(path: Path, span: Span) -> str:
    """Encode a stretch of a call as a data URL, in which each side keeps its own channel."""
    pcm = read_pcm(path, *span, _CALL_RATE, channels=2)
    return _data_url("audio", mux(None, encode_sound(pcm, _CALL_RATE), len(pcm) / _CALL_RATE))


def _data_url(kind: str, mp4: bytes) -> str:
    return f"data:{kind}/mp4;base64,{b64encode(mp4).decode()}"
