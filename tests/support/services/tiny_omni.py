"""Models that hear, with few and random weights, saved as the real ones are. Needs torch."""

import sys
from pathlib import Path

_TOKENS = {
    "image_token": "<|IMAGE|>",
    "audio_token": "<|AUDIO|>",
    "video_token": "<|VIDEO|>",
    "vision_bos_token": "<|vision_bos|>",
    "vision_eos_token": "<|vision_eos|>",
    "audio_bos_token": "<|audio_bos|>",
    "audio_eos_token": "<|audio_eos|>",
}
_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
    "{% if part.type == 'video' %}<|vision_bos|><|VIDEO|><|vision_eos|>"
    "{% elif part.type == 'audio' %}<|audio_bos|><|AUDIO|><|audio_eos|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>{% endfor %}assistant:"
)


def save_tiny_omni(folder, family):
    """`family` is the prefix of the classes: Qwen2_5Omni or Qwen3OmniMoe."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    vocabulary = {character: index for index, character in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = transformers.Qwen2Tokenizer(
        vocabulary, [], eos_token="<|im_end|>", extra_special_tokens=_TOKENS
    )
    ids = {name: tokenizer.convert_tokens_to_ids(token) for name, token in _TOKENS.items()}
    patch = {"patch_size": 14 if family == "Qwen2_5Omni" else 16}
    getattr(transformers, f"{family}Processor")(
        image_processor=transformers.Qwen2VLImageProcessor(**patch),
        video_processor=transformers.Qwen2VLVideoProcessor(**patch),
        feature_extractor=transformers.WhisperFeatureExtractor(feature_size=128, chunk_length=2),
        tokenizer=tokenizer,
        chat_template=_TEMPLATE,
    ).save_pretrained(folder)

    text = {"vocab_size": len(tokenizer), "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 2}
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [4, 2, 2]}
    audio = {"d_model": 16, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 16}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, **patch}
    if family == "Qwen3OmniMoe":
        text |= {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 16}
        audio |= {"downsample_hidden_size": 4, "n_window": 50}
        vision |= {"deepstack_visual_indexes": [0]}
    thinker = {
        "text_config": text,
        "audio_config": {**audio, "output_dim": 32},
        "vision_config": {**vision, "out_hidden_size": 32},
        **{f"{kind}_token_id": ids[f"{kind}_token"] for kind in ("image", "audio", "video")},
        **{f"{kind}_start_token_id": ids[f"{kind}_bos_token"] for kind in ("audio", "vision")},
        "audio_end_token_id": ids["audio_eos_token"],
        "position_id_per_seconds": 25 if family == "Qwen2_5Omni" else 13,
    }
    config = getattr(transformers, f"{family}Config")(thinker_config=thinker, enable_audio_output=False)
    torch.manual_seed(0)
    getattr(transformers, f"{family}ForConditionalGeneration")(config).save_pretrained(folder)
    if family == "Qwen2_5Omni":
        torch.save({}, folder / "spk_dict.pt")
    return folder


def save_tiny_listener(folder, family):
    """`family` is the prefix of the classes: Gemma3n, Gemma4, Phi4Multimodal or Qwen2Audio."""
    import torch
    import transformers
    from tokenizers.pre_tokenizers import ByteLevel

    vocabulary = {character: index for index, character in enumerate(sorted(ByteLevel.alphabet()))}
    names = ("boi", "eoi", "image", "boa", "eoa", "audio", "audio_bos", "audio_eos")
    tokens = {f"{name}_token": f"<|{name}|>" for name in names}
    tokenizer = transformers.Qwen2Tokenizer(vocabulary, [], eos_token="<|end|>", extra_special_tokens=tokens)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|video|>"]})
    ids = {f"{name}_token_id": tokenizer.convert_tokens_to_ids(f"<|{name}|>") for name in (*names, "video")}
    make = {"Gemma3n": _gemma3n, "Gemma4": _gemma4, "Phi4Multimodal": _phi4, "Qwen2Audio": _qwen2_audio}
    text = {"vocab_size": len(tokenizer), "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 2}
    readers, settings = make[family](transformers, text, ids)
    template = (
        "{% for message in messages %}{{ message.role }}:{% for part in message.content %}"
        "{{ part.text if part.type == 'text' else '<|' + part.type + '|>' }}{% endfor %}{% endfor %}"
    )
    processor = getattr(transformers, f"{family}Processor")(**readers, tokenizer=tokenizer)
    processor.chat_template = template
    processor.save_pretrained(folder)
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**settings)
    net = transformers.AutoModelForMultimodalLM.from_config(config)
    net.save_pretrained(folder)
    for adapter in ("speech", "vision") if family == "Phi4Multimodal" else ():
        from peft import LoraConfig

        net.add_adapter(LoraConfig(r=2, target_modules=["qkv_proj"], init_lora_weights=False), adapter)
        net.set_adapter(adapter)
        net.save_pretrained(folder / f"{adapter}-lora")
    return folder


def _gemma3n(transformers, text, ids):
    readers = {
        "feature_extractor": transformers.Gemma3nAudioFeatureExtractor(),
        "image_processor": transformers.SiglipImageProcessor(size={"height": 64, "width": 64}),
    }
    text |= {"head_dim": 16, "num_kv_shared_layers": 0, "laurel_rank": 4, "hidden_size_per_layer_input": 4}
    text |= {"vocab_size_per_layer_input": ids["boi_token_id"], "activation_sparsity_pattern": [0.0, 0.0]}
    text["layer_types"] = ["sliding_attention", "full_attention"]
    vision = {
        "model_args": {"channel_multiplier": 0.05},
        "vocab_offset": ids["eoi_token_id"],
        "vocab_size": 4,
    }
    audio = {"hidden_size": 16, "conf_num_hidden_layers": 1, "sscp_conv_channel_size": (4, 4)}
    audio |= {"vocab_offset": ids["eoa_token_id"], "vocab_size": 8}
    own = {name: ids[name] for name in ("image_token_id", "audio_token_id")}
    return readers, {"text_config": text, "vision_config": vision, "audio_config": audio, **own}


def _gemma4(transformers, text, ids):
    readers = {
        "feature_extractor": transformers.Gemma4AudioFeatureExtractor(),
        "image_processor": transformers.Gemma4ImageProcessor(),
        "video_processor": transformers.Gemma4VideoProcessor(),
    }
    text |= {
        "head_dim": 16,
        "vocab_size_per_layer_input": text["vocab_size"],
        "hidden_size_per_layer_input": 4,
    }
    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    vision = {**small, "intermediate_size": 16, "num_key_value_heads": 2, "head_dim": 8}
    audio = {**small, "output_proj_dims": 16, "subsampling_conv_channels": (128, 4)}
    own = {name: ids[name] for name in ("image_token_id", "audio_token_id", "video_token_id")}
    return readers, {"text_config": text, "vision_config": vision, "audio_config": audio, **own}


def _phi4(transformers, text, ids):
    readers = {
        "image_processor": transformers.Phi4MultimodalImageProcessor(),
        "audio_processor": transformers.Phi4MultimodalFeatureExtractor(),
    }
    small = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    vision = {**small, "num_hidden_layers": 2, "image_token_id": ids["image_token_id"]}
    audio = {**small, "num_blocks": 1, "audio_token_id": ids["audio_token_id"], "nemo_conv_channels": 4}
    audio |= {"ext_pw_out_channel": 16, "depthwise_separable_out_channel": 16}
    text |= {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return readers, {**text, "vision_config": vision, "audio_config": audio}


def _qwen2_audio(transformers, text, ids):
    readers = {"feature_extractor": transformers.WhisperFeatureExtractor(feature_size=128)}
    audio = {"d_model": 16, "encoder_layers": 1, "encoder_attention_heads": 2, "encoder_ffn_dim": 16}
    return readers, {"text_config": text, "audio_config": audio, "audio_token_index": ids["audio_token_id"]}


if __name__ == "__main__":
    save_tiny_omni(Path(sys.argv[1]), sys.argv[2])
