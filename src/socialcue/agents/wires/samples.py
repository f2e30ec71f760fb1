"""Sound as the wires carry it: bare samples or μ-law, perhaps behind a WAV header."""

import struct
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialcue.agents.wires import Audio, Event, WireError
from socialcue.core.errors import InputError

_RATES = range(8_000, 192_001)
_CHANNELS = range(1, 9)
_EXTENSIBLE = 0xFFFE
_WAV_ENCODINGS = {(1, 16): "pcm", (7, 8): "mulaw"}


class Format(NamedTuple):
    rate: int
    channels: int = 1
    encoding: str = "pcm"


def sending_rate(params: Mapping[str, Any]) -> int:
    rate = params.get("rate")
    if rate is None:
        return 16_000
    if not isinstance(rate, int) or rate not in _RATES or rate % 50:
        raise InputError(
            f"--param rate is the samples in a second: a multiple of 50 from {_RATES[0]} to {_RATES[-1]}, "
            "such as 16000."
        )
    return rate


class SampleReader:
    """Joins the pieces of one stream, which may be cut anywhere, even inside a sample."""

    def __init__(self) -> None:
        self._form: Format | None = None
        self._rest = b""

    def read(self, data: bytes, form: Format) -> list[Event]:
        if form.rate not in _RATES:
            raise WireError(f"sound at {form.rate} Hz, where {_RATES[0]} to {_RATES[-1]} can be played")
        if form.channels not in _CHANNELS:
            raise WireError(f"sound in {form.channels} channels, where 1 to {_CHANNELS[-1]} can be played")
        if form.encoding == "mulaw":
            data = from_mulaw(data)
        if form == self._form:
            data = self._rest + data
        whole = len(data) - len(data) % (2 * form.channels)
        pcm, self._rest, self._form = data[:whole], data[whole:], form
        if form.channels > 1:
            mixed = np.frombuffer(pcm, "<i2").reshape(-1, form.channels).mean(axis=1)
            pcm = np.rint(mixed).astype("<i2").tobytes()
        return [Audio(pcm, form.rate)] if pcm else []

    def clear(self) -> None:
        self._rest = b""


def without_header(data: bytes, otherwise: Format) -> tuple[bytes, Format]:
    """Split off any WAV header. The `wave` module refuses μ-law, and a stream's unknown length."""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        return data, otherwise
    form, at = None, 12
    while at + 8 <= len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        at += 8
        if name == b"data" and form:
            return data[at : at + size] if size else data[at:], form
        if name == b"fmt " and len(chunk := data[at : at + size]) >= 16:
            form = _format(chunk)
        at += size + size % 2
    raise WireError("a WAV header that is cut short or damaged")


def _format(chunk: bytes) -> Format:
    code, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", chunk)
    if code == _EXTENSIBLE:
        code = int.from_bytes(chunk[24:26], "little")
    if (code, bits) not in _WAV_ENCODINGS:
        raise WireError(f"WAV sound of format {code} in {bits} bits, which is neither 16-bit PCM nor μ-law")
    return Format(rate, channels, _WAV_ENCODINGS[code, bits])


def from_mulaw(data: bytes) -> bytes:
    return _levels().take(np.frombuffer(data, np.uint8)).tobytes()


def to_mulaw(pcm16: bytes) -> bytes:
    return _codes().take(np.frombuffer(pcm16, "<u2")).tobytes()


@cache
def _levels() -> NDArray[np.int16]:
    """The sample for each code of G.711: inverted bits of sign, exponent (3) and mantissa (4)."""
    bits = 255 - np.arange(256)
    size = (((bits & 15) * 8 + 132) << (bits >> 4 & 7)) - 132
    return np.array(np.where(bits & 128, -size, size), "<i2")


@cache
def _codes() -> NDArray[np.uint8]:
    """The nearest code for each sample, indexed by the sample's bits."""
    samples = np.arange(1 << 16, dtype=np.uint16).view(np.int16).astype(int)
    rising = _levels()[:127:-1].astype(int)
    step = np.searchsorted((rising[:-1] + rising[1:]) / 2, abs(samples))
    return np.where(samples < 0, 127 - step, 255 - step).astype(np.uint8)
