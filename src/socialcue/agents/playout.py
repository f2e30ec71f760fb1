"""The agent's side of a call, as the caller hears it: queued on arrival, and played at the pace of speech."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable

import numpy as np
from av import AudioFrame, AudioResampler

from socialcue.agents.wires import Audio, Mark
from socialcue.agents.wires.samples import from_mulaw, to_mulaw
from socialcue.core import limits
from socialcue.core.errors import CallError
from socialcue.core.spool import Spool
from socialcue.media.sound import Samples, from_bytes
from socialcue.speech.audible import spoken_spans
from socialcue.speech.garbled import true_format

_LONGEST_QUEUE_S = 120
_MOST_MARKS = 20_000
_AHEAD_S, _AROUND_S = 10.0, 0.6
"""Whether speech is queued is told from the sound around the loudest moment in this much of the queue."""
_MULAW_RATE = 8_000
_KEPT_BYTES = 1_000_000
_SAME_CLEAR_S = 0.02
_JITTER_S = 0.2
"""A stream that comes at the pace of speech can run dry for this long."""
_RESAMPLED_AT_ONCE = 2048
"""A resampler keeps its largest buffers, and any threads, until a full collection long after its call."""


class Playout:
    """Holds the sound, words and marks that an agent sends in one call, on the clock `now_s`."""

    def __init__(self, rate: int, now_s: Callable[[], float]) -> None:
        self._rate, self._now_s = rate, now_s
        self._pcm = Spool()
        """From the start of the call to the end of the queue."""
        self._marks: deque[tuple[float, Mark]] = deque()
        self._resampler: tuple[int, AudioResampler] | None = None
        self._speech_until_s = self._halted_until_s = 0.0
        self._characters = 0
        self._received, self._received_rate = bytearray(), rate
        self._formats: list[str | None] = []
        """What `wrong_format` found, until more sound is kept."""
        self.has_sound = False
        self.words: list[tuple[float, str]] = []
        """Pieces of text, each with the time at which it came."""
        self.voiced_s: list[float] = []
        """For each of those, the soonest that its sound could be played."""
        self.cleared_s: list[float] = []
        """When speech was dropped."""

    @property
    def queued_s(self) -> float:
        return max(len(self._pcm) / 2 / self._rate - self._now_s(), 0)

    def play(self, audio: Audio) -> None:
        if self.queued_s + len(audio.pcm) / 2 / audio.rate > _LONGEST_QUEUE_S:
            raise CallError(
                f"The agent flooded the call: it sent over {_LONGEST_QUEUE_S} s of sound ahead of time."
            )
        if (now_s := self._now_s()) < self._halted_until_s:
            self.cleared_s.pop()  # It dropped nothing after all.
        self.has_sound, self._halted_until_s = True, 0.0
        while (quiet := self._place(now_s) - len(self._pcm)) > 0:
            self._pcm.append(bytes(min(quiet, _KEPT_BYTES)))
        self._pcm.append(self._resampled(audio))
        if len(self._received) < _KEPT_BYTES and audio.pcm.strip(b"\0"):
            self._received += audio.pcm[: min(len(audio.pcm) // 2 * 2, _KEPT_BYTES)]
            self._received_rate, self._formats = audio.rate, []

    def write(self, text: str) -> None:
        self._characters += len(text)
        if self._characters > limits.REPLY_CHARACTERS:
            raise CallError(
                f"The agent flooded the call: it sent over {limits.REPLY_CHARACTERS:,} characters."
            )
        if text:
            self.words.append((self._now_s(), text.encode(errors="replace").decode()))
            self.voiced_s.append(self._now_s() + self.queued_s)

    def mark(self, mark: Mark) -> None:
        self._characters += len(mark.name)
        if len(self._marks) >= _MOST_MARKS or self._characters > limits.REPLY_CHARACTERS:
            raise CallError("The agent flooded the call with marks.")
        self._marks.append((len(self._pcm) / 2 / self._rate, mark))

    def clear(self) -> None:
        now_s = self._now_s()
        is_new = not self.cleared_s or now_s - self.cleared_s[-1] > _SAME_CLEAR_S
        if is_new and self.holds_speech():
            self.cleared_s.append(round(now_s, 3))
        elif is_new and self._is_streaming_speech():
            # An agent that sends at the pace of speech keeps the queue on its own side.
            self.cleared_s.append(round(now_s, 3))
            self._halted_until_s = now_s + _JITTER_S
        self._pcm.truncate(self._place(now_s))
        late = bisect_right(self.voiced_s, now_s)
        self.voiced_s[late:] = [now_s] * (len(self.voiced_s) - late)
        self._marks = deque((0.0, mark) for _, mark in self._marks)
        self._resampler, self._speech_until_s = None, 0.0

    def reached_mark(self) -> Mark | None:
        """Take the next mark from the queue, if it has been played or cleared."""
        return self._marks.popleft()[1] if self._marks and self._marks[0][0] <= self._now_s() else None

    def holds_speech(self) -> bool:
        """Return whether speech is queued. Some agents keep the queue filled with silence or music."""
        now_s = self._now_s()
        if self._speech_until_s <= now_s and self.queued_s:
            ahead = np.abs(self.samples(now_s, now_s + min(self.queued_s, _AHEAD_S)))
            if ahead.any():
                self._speech_until_s = self._end_of_speech_s(now_s + int(ahead.argmax()) / self._rate)
        return self._speech_until_s > now_s

    def forget_received(self) -> None:
        """Leave what has come so far out of `wrong_format`, since a greeting may be made in another way."""
        self._received, self._formats = bytearray(), []

    def wrong_format(self, has_speech: bool = False) -> str | None:
        """Say how the agent's sound seems to be encoded, if that is not how it was played.

        `has_speech` says that speech has been found in it as it was played.
        """
        self._formats = self._formats or [self._wrong_format(has_speech)]
        return self._formats[0]

    def samples(self, start_s: float, end_s: float) -> Samples:
        return self.between(round(start_s * self._rate), round(end_s * self._rate))

    def between(self, first: int, last: int) -> Samples:
        """Return the samples from one index up to another. Silence stands where none was played."""
        return from_bytes(self.pcm(first, last))

    def pcm(self, first: int, last: int) -> bytes:
        return self._pcm.read(2 * first, 2 * last).ljust(2 * (last - first), b"\0")

    def _wrong_format(self, has_speech: bool) -> str | None:
        readings, rate = _readings(bytes(self._received), self._received_rate), self._received_rate
        if not self._received or (found := true_format(readings, rate, has_speech)) is None:
            return None
        return (
            f"Its sound seems to be {found[0]} at {found[1] / 1000:g} kHz, "
            f"but the line takes {next(iter(readings))} at {rate / 1000:g} kHz"
        )

    def _is_streaming_speech(self) -> bool:
        """Return whether sound is still coming, and has lately held speech."""
        now_s = self._now_s()
        if not self.has_sound or len(self._pcm) < self._place(now_s - _JITTER_S) or self._halted_until_s:
            return False
        return bool(self._end_of_speech_s(now_s - _AROUND_S))

    def _end_of_speech_s(self, around_s: float) -> float:
        """Return when the speech around a moment ends, or 0 if there is none."""
        from_s = max(around_s - _AROUND_S, 0)
        spans = spoken_spans(self.samples(from_s, from_s + 2 * _AROUND_S), self._rate)
        return from_s + spans[-1][1] if spans else 0.0

    def _place(self, at_s: float) -> int:
        return 2 * round(at_s * self._rate)

    def _resampled(self, audio: Audio) -> bytes:
        pcm = audio.pcm[: len(audio.pcm) // 2 * 2]
        if audio.rate == self._rate or not pcm:
            return pcm
        if self._resampler is None or self._resampler[0] != audio.rate:
            self._resampler = audio.rate, AudioResampler("s16", "mono", self._rate, threads=1)
        samples, resampled = np.frombuffer(pcm, "<i2"), []
        for first in range(0, len(samples), _RESAMPLED_AT_ONCE):
            frame = AudioFrame.from_ndarray(samples[None, first : first + _RESAMPLED_AT_ONCE], "s16", "mono")
            frame.sample_rate = audio.rate
            resampled += [each.to_ndarray().tobytes() for each in self._resampler[1].resample(frame)]
        return b"".join(resampled)


def _readings(pcm: bytes, rate: int) -> dict[str, Samples]:
    """Read the bytes that came in each usual encoding, starting with the one that was played."""
    # Only sound that came as μ-law passes through μ-law unchanged.
    is_mulaw = rate == _MULAW_RATE and from_mulaw(to_mulaw(pcm)) == pcm
    data = to_mulaw(pcm) if is_mulaw else pcm
    codes = np.frombuffer(data, np.uint8).astype(np.int32)
    exponent, mantissa = (codes ^ 0x55) >> 4 & 7, (codes ^ 0x55) & 15
    a_law = np.where(exponent, (mantissa * 16 + 264) << np.maximum(exponent - 1, 0), mantissa * 16 + 8)
    floats = np.frombuffer(data, "<f4", len(data) // 4)
    readings = {
        "16-bit PCM": np.frombuffer(data, "<i2", len(data) // 2) / 32768,
        "μ-law": np.frombuffer(from_mulaw(data), "<i2") / 32768,
        "A-law": np.where(codes & 128, a_law, -a_law) / 32768,
        "16-bit PCM with its bytes swapped": np.frombuffer(data, ">i2", len(data) // 2) / 32768,
        "8-bit PCM": (codes - 128) / 128,
        "32-bit floats": np.nan_to_num(floats).clip(-1, 1),
    }
    played = "μ-law" if is_mulaw else "16-bit PCM"
    return {name: readings[name].astype(np.float32) for name in (played, *readings)}
