"""Tell whether one sentence contradicts another, with a small entailment model on CTranslate2."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from socialcue.media.cutter import cores
from socialcue.nets.weights import loading, once, weights

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"

_MOST_TOKENS = 256
"""A pair of texts is cut to this length, from the end of the longer one."""


def contradiction(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """Return, for each premise and claim, the probability that the claim contradicts the premise."""
    from scipy.special import softmax

    tokenizer, encoder, head = _load(MODEL)
    if not pairs:  # Only after loading, which is how a run finds out early that the model cannot be had.
        return []
    ids = [tokenizer.encode(*pair).ids for pair in pairs]
    logits = np.array(encoder.forward_batch(ids).pooler_output, float) @ head["weight"].T + head["bias"]
    return list(map(float, softmax(logits, axis=1)[:, head["contradiction"]]))


@once
def _load(name: str) -> tuple[Any, Any, dict[str, Any]]:
    from ctranslate2 import Encoder
    from tokenizers import Tokenizer

    from socialcue.nets import convert

    folder = weights(name, ["config.json", "tokenizer.json", "model.safetensors"], convert.roberta_classifier)
    with loading(folder, "an entailment model"), np.load(folder / "head.npz") as head:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MOST_TOKENS)
        encoder = Encoder(str(folder), compute_type="int8", inter_threads=cores(), intra_threads=1)
        return tokenizer, encoder, dict(head)
