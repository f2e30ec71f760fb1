"""Embed sentences with all-MiniLM-L6-v2, through ONNX."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from socialcue.nets.weights import loading, once, onnx_session, weights

MODEL = "Xenova/all-MiniLM-L6-v2"

_WIDTH = 384
_MOST_TOKENS = 256
"""The model was trained on texts of this length. The rest of a longer text is left out."""
_BATCH_TOKENS = 1024


def embed(texts: Sequence[str]) -> NDArray[np.float32]:
    """Return a unit vector for each text, so that a dot product is a cosine."""
    vectors = np.zeros((len(texts), _WIDTH), np.float32)
    if not texts:
        return vectors
    tokenizer, session = _load(MODEL)
    # A reply cut in the middle of an emoji holds half a surrogate pair, which the tokenizer refuses.
    tokens = [tokenizer.encode(text.encode(errors="replace").decode()).ids for text in texts]
    by_length = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
    # A batch holds texts of one length, so no time goes on padding.
    for length, group in groupby(by_length, key=lambda row: len(tokens[row])):
        rows, size = list(group), _BATCH_TOKENS // length
        for batch in (rows[first : first + size] for first in range(0, len(rows), size)):
            ids = np.array([tokens[row] for row in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
            vectors[batch] = session.run(None, inputs)[0].mean(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


@once
def _load(name: str) -> tuple[Any, Any]:
    from tokenizers import Tokenizer

    folder = weights(name, ["onnx/model.onnx", "tokenizer.json"])
    with loading(folder, "an embedding model"):
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        session = onnx_session(folder / "onnx" / "model.onnx")
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer, session
