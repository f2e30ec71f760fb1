"""Run a transformers model in this process: one that hears, sees, does both, or only reads."""

import asyncio
import json
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image

from socialcue.core.console import stderr
from socialcue.core.errors import CallError, InputError, ServiceError, missing_extra
from socialcue.core.paths import typed_path
from socialcue.core.questions import Reply
from socialcue.core.responses import Usage
from socialcue.files.text import read_text
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.models import fitting, qwen
from socialcue.models.base import Model, PaperInput, Request, needs_of, reply_of
from socialcue.routes.base import Needs
from socialcue.routes.params import ClipParams, for_service

# The thinker is the half of an omni model that writes. The half that speaks is not loaded.
_THINKERS = {
    "qwen2_5_omni": "Qwen2_5OmniThinkerForConditionalGeneration",
    "qwen3_omni_moe": "Qwen3OmniMoeThinkerForConditionalGeneration",
}
_PHI_ADAPTERS = ("vision", "speech")
"""Phi-4-multimodal keeps what it has learnt of each stream beside its weights, in a folder NAME-lora."""
_MAX_FRAMES, _QWEN_MAX_FRAMES = 32, 64
_MAX_TOKENS = 1024
_OWN_CODE = "A model that brings its own code can be served by vLLM, or wrapped as python:MODULE:OBJECT."
_LONGEST_PIECE_S = 30
"""Gemma's and Whisper's feature extractors silently drop what follows."""


class ProcessorInput(NamedTuple):
    request: Request
    sound: Sequence[Samples] = ()
    """The clip's sound, in pieces that follow each other."""
    frames: Sequence[tuple[float, Image]] = ()
    most_pixels: int | None = None
    """How far a frame must shrink to fit Qwen's context."""
    sent: str | None = None


class TransformersModel(Model[ProcessorInput]):
    probed = True
    most_at_once = 1
    usual_fix = "Test a model that does not hear with --input video --with-transcript heard."

    def check(self, needs: Needs) -> None:
        ClipParams.of(needs.params)
        if not all(map(find_spec, ("torch", "transformers", "accelerate"))):
            raise missing_extra("The hf route", "hf")
        if self.spec.url or not self.spec.name:
            raise InputError("hf takes a model's name on the Hugging Face hub, or its folder, and no URL.")
        if lack := self._lack(needs):
            own_code = f" Its config.json may not tell. {_OWN_CODE}" if "auto_map" in self._config else ""
            raise InputError(f"{self.spec.label} {lack}{own_code}")
        if (needs.sound or needs.picture) and self._is_qwen_omni:
            qwen.check_context(self.spec.label, needs, _QWEN_MAX_FRAMES)
        fitting.check_rate_kept(self.spec.label, needs, self._most_frames(needs.params))

    def paper_input(self) -> PaperInput:
        return qwen.PAPER_INPUT if self._is_qwen_omni else PaperInput(qwen.PAPER_INPUT.fps)

    def form(self, needs: Needs) -> str:
        frames = [f"up to {self._most_frames(needs.params)} frames"] if needs.picture else []
        return " and ".join(frames + ["sound"] * needs.sound) or "text"

    async def start(self) -> None:
        self.check(Needs())
        self._busy, self._closing = threading.Lock(), threading.Event()
        await asyncio.to_thread(self._load)

    async def close(self) -> None:
        if hasattr(self, "_net"):
            self._closing.set()
            del self._net

    def pack(self, request: Request) -> ProcessorInput:
        if (clip := request.clip) is None:
            return ProcessorInput(request)
        self.check(Needs(clip.has_sound, clip.has_picture))
        sound: list[Samples] = []
        if clip.has_sound:
            pieces = 1 if self._is_qwen_omni else ceil(clip.duration_s / _LONGEST_PIECE_S)
            sound = np.array_split(clip.samples(), pieces)
        notes: list[str | None] = [f"sound in pieces of up to {_LONGEST_PIECE_S} s" if sound[1:] else None]
        frames: list[tuple[float, Image]] = []
        most, most_pixels = self._most_frames(request.params), None
        if clip.has_picture and self._is_qwen_omni:
            needs = needs_of(clip, request)
            sampling = qwen.Sampling.of(needs, fitting.frame_count(clip.duration_s, clip.fps) + 1, most)
            most = sampling.frames
            if sampling.is_shrunk:
                most_pixels = sampling.max_pixels
                notes.append(qwen.shrunk(sampling))
        if clip.has_picture:
            frames, thinned = fitting.fitted_frames(clip, most)
            notes.append(thinned)
        return ProcessorInput(request, sound, frames, most_pixels, "; ".join(filter(None, notes)) or None)

    async def send(self, payload: ProcessorInput) -> Reply:
        import torch
        from jinja2 import TemplateError

        try:
            return await asyncio.to_thread(self._generate, payload)
        except torch.OutOfMemoryError:
            raise CallError(
                f"{self.spec.label} ran out of memory. Lower --max-side, or --param max_frames=N."
            ) from None
        except RuntimeError as error:
            raise CallError(f"{self.spec.label} failed: {error}") from None
        except (TemplateError, TypeError, ValueError) as error:
            raise ServiceError(
                f"{self.spec.label} cannot take this request: {error} Check --param, --system and --input."
            ) from None

    @cached_property
    def _source(self) -> str:
        folder = typed_path(self.spec.name)
        return str(folder) if folder.is_dir() else self.spec.name

    @cached_property
    def _config(self) -> dict[str, Any]:
        """Read config.json without transformers, which takes seconds to import."""
        from httpx2 import HTTPError
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        try:
            path: Any = Path(self._source) / "config.json"
            if not path.is_file():
                path = try_to_load_from_cache(self._source, "config.json")
                path = path if isinstance(path, str) else hf_hub_download(self._source, "config.json")
            return dict(json.loads(read_text(Path(path))))
        except (OSError, ValueError, HTTPError) as error:
            raise InputError(
                f"Cannot read the config.json of {self.spec.name} ({type(error).__name__}). Name a model on "
                "the Hugging Face hub or its folder. A gated model needs HF_TOKEN."
            ) from None

    @property
    def _is_qwen_omni(self) -> bool:
        return self._config.get("model_type") in _THINKERS

    @property
    def _is_phi(self) -> bool:
        return self._config.get("model_type") == "phi4_multimodal"

    @property
    def _hears(self) -> bool:
        return self._is_qwen_omni or self._config.get("audio_config") is not None

    @property
    def _sees(self) -> bool:
        return self._is_qwen_omni or self._config.get("vision_config") is not None

    @property
    def _only_reads(self) -> bool:
        return not (self._hears or self._sees)

    def _lack(self, needs: Needs) -> str | None:
        """Say which of the needed streams the model lacks, and how to test it all the same."""
        if needs.picture and not self._sees:
            if self._hears:
                return "takes no picture. Use --input audio."
            return "reads text only. Use --input none --with-transcript heard."
        if needs.sound and not self._hears:
            return (
                f"takes no sound. Use --input {'video' if needs.picture else 'none'} --with-transcript heard."
            )
        return None

    def _most_frames(self, params: Mapping[str, Any]) -> int:
        return ClipParams.of(params).max_frames or (_QWEN_MAX_FRAMES if self._is_qwen_omni else _MAX_FRAMES)

    def _load(self) -> None:
        import torch
        import transformers

        if not stderr.is_terminal:
            transformers.logging.disable_progress_bar()
        usual = "AutoModelForCausalLM" if self._only_reads else "AutoModelForMultimodalLM"
        name = _THINKERS.get(self._config.get("model_type", ""), usual)
        reader = transformers.AutoTokenizer if self._only_reads else transformers.AutoProcessor
        # Most CPUs are far slower in half precision.
        dtype = "auto" if torch.accelerator.is_available() else torch.float32
        try:
            self._processor = reader.from_pretrained(self._source, trust_remote_code=False)
            self._net = getattr(transformers, name).from_pretrained(
                self._source, dtype=dtype, device_map="auto", trust_remote_code=False
            )
            if self._is_phi:
                # Its processor drops the template that is saved with it.
                self._processor.chat_template = self._processor.tokenizer.chat_template
                for each in _PHI_ADAPTERS:
                    self._net.load_adapter(self._source, each, adapter_kwargs={"subfolder": f"{each}-lora"})
        except (ImportError, OSError, ValueError) as error:
            raise ServiceError(
                f"Cannot load {self.spec.label}: {' '.join(str(error).split()):.300} {_OWN_CODE}"
            ) from None

    def _generate(self, payload: ProcessorInput) -> Reply:
        request = payload.request
        parts, media = self._media(payload)
        tokenizer = getattr(self._processor, "tokenizer", self._processor)
        settings = for_service(request.params, {"max_tokens": "max_new_tokens"})
        settings.setdefault("max_new_tokens", _MAX_TOKENS)
        if "temperature" in settings:
            settings.setdefault("do_sample", bool(settings["temperature"]))
            settings["temperature"] = settings["temperature"] or None
        if self._is_qwen_omni:
            settings |= {
                "use_audio_in_video": "load_audio_from_video" in media,
                "eos_token_id": tokenizer.eos_token_id,
            }
        with self._busy:
            net = self._net
            if self._is_phi:
                _choose_adapter(net, payload)
            prompt = self._processor.apply_chat_template(
                self._messages(request, parts), add_generation_prompt=True, tokenize=False
            )
            # Some processors' templates leave the first token to the tokenizer.
            add_first = not self._only_reads and not prompt.startswith(tokenizer.bos_token or "")
            inputs = self._processor(text=prompt, return_tensors="pt", add_special_tokens=add_first, **media)
            inputs = {name: _placed(value, net) for name, value in inputs.items() if name != "video_metadata"}
            length = inputs["input_ids"].shape[1]
            stop = [lambda *_, **__: self._closing.is_set()]
            tokens = net.generate(**inputs, **settings, stopping_criteria=stop)[0, length:].tolist()
        cut_off = len(tokens) >= settings["max_new_tokens"] and tokens[-1] not in tokenizer.all_special_ids
        text = tokenizer.decode(tokens, skip_special_tokens=True)
        if prompt.rstrip().endswith("<think>"):
            text = f"<think>{text}"
        usage = Usage(input_tokens=length, output_tokens=len(tokens))
        return reply_of(text, "truncated" if cut_off else "stop", usage).replace(sent=payload.sent)

    def _media(self, payload: ProcessorInput) -> tuple[list[dict[str, str]], dict[str, Any]]:
        """Return the clip's parts of the message, and the processor's arguments that fill them."""
        parts: list[dict[str, str]] = []
        media: dict[str, Any] = {}
        if payload.frames and hasattr(self._processor, "video_processor"):
            parts.append({"type": "video"})
            media |= self._video(payload)
        elif payload.frames:
            # Such a processor ignores `videos`, or refuses it.
            for at_s, _ in payload.frames:
                parts += [{"type": "text", "text": f"[{at_s:.2f} s]"}, {"type": "image"}]
            media["images"] = [[image for _, image in payload.frames]]
        if payload.sound:
            # Qwen2.5-Omni's processor would otherwise drop what follows 300 s.
            options = {"sampling_rate": SPEECH_RATE} | ({"truncation": False} if self._is_qwen_omni else {})
            media |= {"audio": payload.sound, "audio_kwargs": options}
            if payload.frames and self._is_qwen_omni:
                # The sound then has no part of its own: the processor weaves it into the video's.
                media |= {"load_audio_from_video": True, "audio_from_video_indices": [0]}
            else:
                parts += [{"type": "audio"}] * len(payload.sound)
        return parts, media

    def _video(self, payload: ProcessorInput) -> dict[str, Any]:
        assert payload.request.clip
        frames, duration_s = payload.frames, payload.request.clip.duration_s
        # Processors work out each frame's time from its index and the rate, so both count milliseconds.
        metadata = {
            "fps": 1000,
            "duration": duration_s,
            "total_num_frames": round(duration_s * 1000),
            "frames_indices": [round(at_s * 1000) for at_s, _ in frames],
        }
        options = {"do_sample_frames": False, "video_metadata": [metadata]}
        if self._is_qwen_omni:
            options["fps"] = len(frames) / duration_s
        if payload.most_pixels:
            options["size"] = {"shortest_edge": 1, "longest_edge": payload.most_pixels}
        return {"videos": [np.stack([np.asarray(image) for _, image in frames])], "videos_kwargs": options}

    def _messages(self, request: Request, clip: Sequence[dict[str, str]]) -> list[dict[str, Any]]:
        texts = {"system": request.system, "user": request.prompt}
        if self._only_reads:
            return [{"role": role, "content": text} for role, text in texts.items() if text]
        return [
            {"role": role, "content": [*(clip if role == "user" else ()), {"type": "text", "text": text}]}
            for role, text in texts.items()
            if text
        ]


def _choose_adapter(net: Any, payload: ProcessorInput) -> None:
    """Switch Phi-4-multimodal to a request's streams. Its vision adapter serves a picture with sound too."""
    if payload.frames or payload.sound:
        net.enable_adapters()
        net.set_adapter("vision" if payload.frames else "speech")
    else:
        net.disable_adapters()


def _placed(tensor: Any, net: Any) -> Any:
    """Move a tensor to the model's device. Pictures and sound take its precision, but times keep theirs."""
    features = tensor.is_floating_point() and tensor.ndim > 1
    return tensor.to(net.device, net.dtype if features else None)
