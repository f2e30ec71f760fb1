"""Match each of a model's steps with the nearest step of the reference."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialcue.axes.parts import ItemContext
from socialcue.axes.rules import rule_version
from socialcue.core.items import Step
from socialcue.core.outcomes import Match
from socialcue.nets import embeddings

_RULE_VERSION = rule_version(__file__)
_MOST_ITEMS = 256
"""In one batch. More would save no time, and would keep Ctrl-C waiting."""
_DECIMALS = 6
"""What lies beyond is the network's rounding."""


class Alignment(NamedTuple):
    trace_cosine: float
    matches: tuple[Match, ...]


class _Batched:
    """One item's texts. The first item to get a thread embeds those of all that wait, which is faster."""

    _waiting: dict["_Batched", None] = {}
    _lock = threading.Lock()

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._vectors: NDArray[np.float32] | None = None

    def __enter__(self) -> "_Batched":
        self._waiting[self] = None
        return self

    def __exit__(self, *_: object) -> None:
        self._waiting.pop(self, None)

    def vectors(self) -> NDArray[np.float32]:
        with self._lock:
            if self._vectors is None:
                others = [each for each in list(self._waiting) if each._vectors is None]
                batch = [self, *others[:_MOST_ITEMS]]
                texts = list(dict.fromkeys(text for each in batch for text in each._texts))
                found = dict(zip(texts, embeddings.embed(texts), strict=True))
                for each in batch:
                    each._vectors = np.array([found[text] for text in each._texts])
        assert self._vectors is not None
        return self._vectors


async def align(steps: Sequence[Step], reference: Sequence[Step], context: ItemContext) -> Alignment | None:
    """None in a dry run."""
    if not steps:
        return Alignment(0.0, ())
    texts = [step.text for step in (*steps, *reference)]
    with _Batched(texts) as batched:
        inputs = [_RULE_VERSION, len(steps), texts]
        found = await context.compute("alignment", inputs, lambda: _cosines(batched.vectors(), len(steps)))
    if found is None:
        return None
    return Alignment(
        found["trace"], tuple(Match(step=step, cosine=cosine) for step, cosine in found["steps"])
    )


def _cosines(vectors: NDArray[np.float32], count: int) -> dict[str, Any]:
    """The first `count` vectors are the model's steps, and the rest the reference's."""
    exact = vectors.astype(float)
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    given, wanted = exact[:count], exact[count:]
    cosines = (given @ wanted.T).round(_DECIMALS)
    first, second = given.mean(axis=0), wanted.mean(axis=0)
    return {
        "trace": round(float(first @ second / np.sqrt((first @ first) * (second @ second))), _DECIMALS),
        "steps": list(zip(cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)),
    }
