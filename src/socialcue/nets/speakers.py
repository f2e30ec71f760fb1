"""Tell voices apart with two small networks: pyannote's segmentation, and Resemblyzer's voice encoder."""

import pickle
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.nets.weights import Wheel, loading, once, onnx_session, weights, wheel_weights

Floats = NDArray[np.float32]

SEGMENTATION = "onnx-community/pyannote-segmentation-3.0"
ENCODER = Wheel(
    "resemblyzer",
    "0.1.4",
    "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f",
    ("resemblyzer/pretrained.pt",),
)

WINDOW = 10 * SPEECH_RATE
"""The samples that the segmentation takes at once."""
FRAME = 270
"""The samples from one of its frames to the next."""
FIRST_FRAME = 495
"""The sample in the middle of its first frame."""

_MEL_WINDOW, _MEL_HOP, _MELS = 400, 160, 40
_PIECE = 160
"""The encoder was trained on this many frames, or 1.6 s, at a level of -30 dBFS."""
_LEVEL = 10 ** (-30 / 20)
_LAYERS, _WIDTH = 3, 256


def who_speaks(window: Samples) -> Floats:
    """Give each frame of a window five probabilities: nobody, each of three voices alone, and several.

    The three voices are numbered anew in every window.
    """
    from scipy.special import softmax

    (logits,) = _segmentation().run(None, {"input_values": window[None, None]})[0]
    classes = softmax(logits, axis=1)
    return np.column_stack([classes[:, :4], classes[:, 4:].sum(axis=1)]).astype(np.float32)


def voice_prints(clips: Sequence[Samples]) -> Floats:
    """Return a unit vector for the voice in each clip, so that a dot product says how alike two are."""
    pieces = [(row, piece) for row, clip in enumerate(clips) for piece in _pieces(clip)]
    prints = np.zeros((len(clips), _WIDTH), np.float32)
    if pieces:
        np.add.at(prints, [row for row, _ in pieces], _encoded([piece for _, piece in pieces]))
    return _unit(prints)


def _pieces(clip: Samples) -> list[Floats]:
    """Cut a clip's mel spectrum into pieces of the encoder's length, which overlap by about half."""
    from faster_whisper.feature_extractor import FeatureExtractor
    from scipy.signal.windows import hann

    # Short clips resemble each other more than their own speakers, unless they are repeated.
    clip = np.resize(clip, max(len(clip), _PIECE * _MEL_HOP))
    padded = np.pad(clip * (_LEVEL / (clip.std() or 1)), _MEL_WINDOW // 2)
    frames = sliding_window_view(padded, _MEL_WINDOW)[::_MEL_HOP] * hann(_MEL_WINDOW, sym=False)
    filters = FeatureExtractor.get_mel_filters(SPEECH_RATE, _MEL_WINDOW, _MELS)
    mels = (np.abs(np.fft.rfft(frames)) ** 2 @ filters.T).astype(np.float32)
    spare = len(mels) - _PIECE
    starts = np.linspace(0, spare, 1 + round(2 * spare / _PIECE)).astype(int)
    return [mels[start : start + _PIECE] for start in starts]


def _encoded(pieces: Sequence[Floats]) -> Floats:
    """Run the encoder, an LSTM of three layers, on all the pieces side by side."""
    from scipy.special import expit

    state, steps = _encoder(), np.stack(pieces, axis=1)
    for layer in range(_LAYERS):
        of_input, of_hidden = (state[f"lstm.weight_{kind}_l{layer}"].T for kind in ("ih", "hh"))
        bias = state[f"lstm.bias_ih_l{layer}"] + state[f"lstm.bias_hh_l{layer}"]
        hidden = cell = np.zeros((len(pieces), _WIDTH), np.float32)
        outputs = []
        for step in steps:
            taken, kept, new, given = np.split(step @ of_input + hidden @ of_hidden + bias, 4, axis=1)
            cell = expit(kept) * cell + expit(taken) * np.tanh(new)
            outputs.append(hidden := expit(given) * np.tanh(cell))
        steps = np.stack(outputs)
    return _unit(np.maximum(hidden @ state["linear.weight"].T + state["linear.bias"], 0))


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit


@once
def _segmentation() -> Any:
    folder = weights(SEGMENTATION, ["onnx/model.onnx"])
    with loading(folder, "a speaker segmentation"):
        return onnx_session(folder / "onnx" / "model.onnx")


@once
def _encoder() -> dict[str, Floats]:
    folder = wheel_weights(ENCODER)
    with loading(folder, "a voice encoder"):
        return _read_checkpoint(folder / "pretrained.pt")


def _read_checkpoint(path: Path) -> dict[str, Floats]:
    """Read a model's state from torch's first file format: five pickles, and then each array's bytes."""
    with path.open("rb") as file:
        *_, checkpoint, keys = [_TensorUnpickler(file).load() for _ in range(5)]
        stored = {
            key: np.frombuffer(file.read(4 * int.from_bytes(file.read(8), "little")), "<f4") for key in keys
        }
    return {
        name: stored[key][offset : offset + np.prod(shape, dtype=int)].reshape(shape)
        for name, (key, offset, shape) in checkpoint["model_state"].items()
    }


class _TensorUnpickler(pickle.Unpickler):
    """Reads each tensor as its storage's key, its offset and its shape. It can run no code from the file."""

    def find_class(self, module: str, name: str) -> Any:
        return OrderedDict if name == "OrderedDict" else lambda *arguments: arguments[:3]

    def persistent_load(self, storage: Any) -> Any:
        return storage[2]
