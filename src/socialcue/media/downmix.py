"""Mix channels so that none is dropped, no voice is cancelled, and no sample depends on a later one."""

from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

import numpy as np
from numpy.typing import NDArray

Block = NDArray[np.float32]
"""A block of sound has a row for each instant, and a column for each channel."""

_WINDOWS_PER_S = 32
_WINDOWS_PER_BLOCK = 32
_CANCELLED_UNDER = 0.01
"""A frequency is cancelled if the channels' sum has less than this share of their power."""
_RECENT_WINDOWS, _LOST_WINDOWS = 4, 0.9
"""A voice is being lost if the cancelled shares of the last few windows add up to nearly a whole one."""
_HOLD_WINDOWS = 3 * _WINDOWS_PER_S
_RUMBLE_BINS = 3
"""Below about 90 Hz, a film's effects are often in opposite phase."""
_FAINTEST = 1e-4


def mixed(blocks: Iterable[Block], rate: int) -> Iterator[Block]:
    """Mix the blocks into one channel, in which all of theirs are heard."""
    for block in uncancelled(blocks, rate):
        yield block @ np.full((block.shape[1], 1), 1 / block.shape[1], np.float32)


def uncancelled(blocks: Iterable[Block], rate: int) -> Iterator[Block]:
    """Yield the same channels, but put the loudest in all of them where a mix would cancel a voice."""
    width = rate // _WINDOWS_PER_S
    for block, choices in _choices(blocks, width):
        safe = block.copy() if choices else block
        for window, channel in choices.items():
            rows = slice(window * width, (window + 1) * width)
            safe[rows] = block[rows, channel, None]
        yield safe


def cancels(blocks: Iterable[Block], rate: int) -> bool:
    """Return whether a plain mix of these channels would lose a voice."""
    return any(choices for _, choices in _choices(blocks, rate // _WINDOWS_PER_S))


def may_cancel(moments: Block, width: int) -> bool:
    """Return whether any of these moments, each `width` long, could be of a voice that a mix loses."""
    shares, _ = _measured(moments, width)
    return max(shares) >= _LOST_WINDOWS / _RECENT_WINDOWS


def side_by_side(tracks: list[Iterator[Block]], rate: int) -> Iterator[Block]:
    """Join mono tracks as the channels of one. Silence follows a track that ends early."""
    ended: Block = np.zeros((0, 1), np.float32)
    for columns in zip_longest(*(_regular(track, rate) for track in tracks), fillvalue=ended):
        block = np.zeros((max(map(len, columns)), len(columns)), np.float32)
        for channel, column in enumerate(columns):
            block[: len(column), channel] = column[:, 0]
        yield block


def _choices(blocks: Iterable[Block], width: int) -> Iterator[tuple[Block, dict[int, int]]]:
    """Yield each block with the channel to use in each window that a mix would cancel.

    The choice rests on earlier windows alone, so that no sample depends on a later one.
    """
    for channels, alike in groupby(blocks, lambda block: block.shape[1]):
        if channels == 1:
            yield from ((block, {}) for block in alike)
            continue
        recent, held, loudest = [0.0] * _RECENT_WINDOWS, 0, 0
        for block in _regular(alike, _WINDOWS_PER_BLOCK * width):
            choices = {}
            for window, (share, powers) in enumerate(zip(*_measured(block, width), strict=True)):
                if held:
                    choices[window] = loudest
                recent = [*recent[1:], share]
                held = _HOLD_WINDOWS if sum(recent) >= _LOST_WINDOWS else max(held - 1, 0)
                # A change of channel can click, so a near tie makes none.
                if held and powers[loudest] < max(powers) / 2:
                    loudest = powers.index(max(powers))
            yield block, choices


def _measured(block: Block, width: int) -> tuple[list[float], list[list[float]]]:
    """Return, for each window, the share of its power that a mix would cancel, and each channel's power."""
    whole = np.pad(block, ((0, -len(block) % width), (0, 0))) if len(block) % width else block
    windows = np.ascontiguousarray(whole.T).reshape(block.shape[1], -1, width)
    spectra = np.fft.rfft(windows * np.hanning(width).astype(np.float32), norm="forward")[..., _RUMBLE_BINS:]
    powers = np.abs(spectra) ** 2
    apart = powers.sum(axis=0)
    is_cancelled = np.abs(spectra.sum(axis=0)) ** 2 < _CANCELLED_UNDER * apart
    shares = (apart * is_cancelled).sum(axis=1) / np.maximum(apart.sum(axis=1), _FAINTEST**2)
    return shares.tolist(), powers.sum(axis=2).T.tolist()


def _regular(blocks: Iterable[Block], length: int) -> Iterator[Block]:
    """Regroup the sound into blocks of one length. The last may be shorter."""
    waiting: list[Block] = []
    for block in blocks:
        rest = np.concatenate([*waiting, block])
        while len(rest) >= length:
            yield rest[:length]
            rest = rest[length:]
        waiting = [rest] if len(rest) else []
    yield from waiting
