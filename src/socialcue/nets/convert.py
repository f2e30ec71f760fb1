"""Turn the hub's safetensors into CTranslate2 models. CTranslate2's own converter would need torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import (
    TransformerDecoderModelSpec,
    TransformerEncoderModelSpec,
    TransformerEncoderSpec,
    WhisperSpec,
)
from ctranslate2.specs.common_spec import Activation
from numpy.typing import NDArray
from safetensors import deserialize
from tokenizers import Tokenizer

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class _Checkpoint:
    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self.config = json.loads((folder / "config.json").read_bytes())
        if self.config["model_type"] != kind:
            raise ValueError(f"it is a {self.config['model_type']} model, not a {kind} model")
        self._tensors: dict[str, Any] = {}
        for file in sorted(folder.glob("model*.safetensors")):
            self._tensors.update(deserialize(file.read_bytes()))  # type: ignore[no-untyped-call]

    def tensor(self, name: str) -> NDArray[np.float32]:
        stored = self._tensors[name]
        values = np.frombuffer(stored["data"], _TYPES[stored["dtype"]]).reshape(stored["shape"])
        if stored["dtype"] == "BF16":
            # numpy lacks this type, which is the upper half of a float32.
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False)

    def has(self, name: str) -> bool:
        return name in self._tensors

    def linear(self, spec: Any, *names: str) -> None:
        """Fill one layer from several that read the same input. A missing bias is zero."""
        parts = [self.tensor(f"{name}.weight") for name in names]
        spec.weight = np.concatenate(parts)
        if any(self.has(f"{name}.bias") for name in names):
            biases = (
                self.tensor(f"{name}.bias") if self.has(f"{name}.bias") else np.zeros(len(part), np.float32)
                for name, part in zip(names, parts, strict=True)
            )
            spec.bias = np.concatenate(list(biases))

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma = self.tensor(f"{name}.weight")
        if self.has(f"{name}.bias"):
            spec.beta = self.tensor(f"{name}.bias")

    def save(self, spec: Any, folder: Path) -> None:
        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokens = {index: token for token, index in tokenizer.get_vocab().items()}
        ids = range(self.config["vocab_size"])
        spec.register_vocabulary([tokens.get(index, f"<unused {index}>") for index in ids])
        self._tensors.clear()
        spec.validate()
        spec.optimize("int8")
        spec.save(str(folder))
        for file in (*self.folder.glob("tokenizer*.json"), *self.folder.glob("preprocessor_config.json")):
            shutil.copy(file, folder)


def whisper(source: Path, folder: Path) -> None:
    checkpoint = _Checkpoint(source, "whisper")
    sizes = ("encoder_layers", "encoder_attention_heads", "decoder_layers", "decoder_attention_heads")
    spec = WhisperSpec(*(checkpoint.config[size] for size in sizes))
    checkpoint.linear(spec.encoder.conv1, "model.encoder.conv1")
    checkpoint.linear(spec.encoder.conv2, "model.encoder.conv2")
    checkpoint.linear(spec.decoder.embeddings, "model.decoder.embed_tokens")
    checkpoint.linear(spec.decoder.projection, "model.decoder.embed_tokens")
    for half, stem in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        half.position_encodings.encodings = checkpoint.tensor(f"{stem}.embed_positions.weight")
        checkpoint.norm(half.layer_norm, f"{stem}.layer_norm")
        for index, layer in enumerate(half.layer):
            name = f"{stem}.layers.{index}"
            _whisper_attention(checkpoint, layer.self_attention, f"{name}.self_attn", ["qkv"])
            if half is spec.decoder:
                _whisper_attention(checkpoint, layer.attention, f"{name}.encoder_attn", ["q", "kv"])
            checkpoint.linear(layer.ffn.linear_0, f"{name}.fc1")
            checkpoint.linear(layer.ffn.linear_1, f"{name}.fc2")
            checkpoint.norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    checkpoint.save(spec, folder)


def _whisper_attention(checkpoint: _Checkpoint, spec: Any, name: str, fused: list[str]) -> None:
    for layer, parts in zip(spec.linear, [*fused, ["out"]], strict=True):
        checkpoint.linear(layer, *(f"{name}.{part}_proj" for part in parts))
    checkpoint.norm(spec.layer_norm, f"{name}_layer_norm")


def llama(source: Path, folder: Path) -> None:
    checkpoint = _Checkpoint(source, "llama")
    config = checkpoint.config
    if config.get("rope_scaling"):
        raise ValueError("its positions are scaled")
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    decoder = spec.decoder
    decoder.scale_embeddings = False
    checkpoint.linear(decoder.embeddings, "model.embed_tokens")
    head = "lm_head" if checkpoint.has("lm_head.weight") else "model.embed_tokens"
    checkpoint.linear(decoder.projection, head)
    checkpoint.norm(decoder.layer_norm, "model.norm")
    for index, layer in enumerate(decoder.layer):
        name, attention = f"model.layers.{index}", layer.self_attention
        checkpoint.norm(attention.layer_norm, f"{name}.input_layernorm")
        checkpoint.linear(attention.linear[0], *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        checkpoint.linear(attention.linear[1], f"{name}.self_attn.o_proj")
        checkpoint.norm(layer.ffn.layer_norm, f"{name}.post_attention_layernorm")
        checkpoint.linear(layer.ffn.linear_0, f"{name}.mlp.gate_proj")
        checkpoint.linear(layer.ffn.linear_0_noact, f"{name}.mlp.up_proj")
        checkpoint.linear(layer.ffn.linear_1, f"{name}.mlp.down_proj")
    checkpoint.save(spec, folder)


def roberta_classifier(source: Path, folder: Path) -> None:
    """Convert a RoBERTa classifier. CTranslate2 has no place for its last layer, which goes in head.npz."""
    checkpoint = _Checkpoint(source, "roberta")
    config = checkpoint.config
    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
    )
    spec = TransformerEncoderModelSpec(encoder, pooling_layer=True, pooling_activation=Activation.Tanh)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    encoder.scale_embeddings = False
    checkpoint.linear(encoder.embeddings[0], "roberta.embeddings.word_embeddings")
    # Positions are counted from after the padding token's id, and every token is of the one type.
    positions, types = (
        checkpoint.tensor(f"roberta.embeddings.{name}_embeddings.weight")
        for name in ("position", "token_type")
    )
    encoder.position_encodings.encodings = positions[config["pad_token_id"] + 1 :] + types[0]
    checkpoint.norm(encoder.layernorm_embedding, "roberta.embeddings.LayerNorm")
    for index, layer in enumerate(encoder.layer):
        name, attention = f"roberta.encoder.layer.{index}", layer.self_attention
        parts = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        checkpoint.linear(attention.linear[0], *parts)
        checkpoint.linear(attention.linear[1], f"{name}.attention.output.dense")
        checkpoint.norm(attention.layer_norm, f"{name}.attention.output.LayerNorm")
        checkpoint.linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        checkpoint.linear(layer.ffn.linear_1, f"{name}.output.dense")
        checkpoint.norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm")
    checkpoint.linear(spec.pooler_dense, "classifier.dense")
    weight, bias = (checkpoint.tensor(f"classifier.out_proj.{part}") for part in ("weight", "bias"))
    np.savez(folder / "head.npz", weight=weight, bias=bias, **config["label2id"])
    checkpoint.save(spec, folder)
