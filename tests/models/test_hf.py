from importlib.util import find_spec

import numpy as np
import pytest
from safetensors.numpy import load_file

from socialcue.core.errors import InputError, ServiceError
from socialcue.models.base import Request
from socialcue.routes.base import Needs
from tests.support.recordings import tones, write_recording
from tests.support.runs import socialcue
from tests.support.services.asking import ask, ask_all, clip_of, model_of
from tests.support.services.tiny_omni import save_tiny_listener, save_tiny_omni

SMOL_VLM = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="the hf extra is not installed")


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("socialcue.models.hf.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install '.\[hf\]'"):
        model_of(SMOL_VLM).check(Needs())


@pytest.mark.parametrize(
    ("config", "needs", "remedy"),
    [
        ('{"vision_config": {}}', Needs(sound=True, picture=True), "takes no sound. Use --input video"),
        ('{"model_type": "llama"}', Needs(picture=True), "--input none --with-transcript heard"),
        ('{"vision_config": {}, "audio_config": null}', Needs(sound=True), "takes no sound"),
        ('{"audio_config": {}}', Needs(sound=True, picture=True), "takes no picture. Use --input audio"),
        ('{"model_type": "phi4mm", "auto_map": {}}', Needs(sound=True), "own code can be served by vLLM"),
        ("not JSON", Needs(picture=True), "Cannot read the config.json"),
    ],
)
def test_a_stream_that_the_model_lacks_is_refused_before_it_is_loaded(
    config, needs, remedy, tmp_path, monkeypatch
):
    monkeypatch.setattr("socialcue.models.hf.find_spec", lambda name: True)
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(InputError, match=remedy):
        model_of(f"hf:{tmp_path}").check(needs)


@pytest.mark.slow
@needs_torch
def test_the_probe_reports_that_a_real_video_model_sees_and_does_not_hear():
    shown = socialcue("probe", "--model", SMOL_VLM, "--param", "max_frames=2", "--param", "max_tokens=16")
    assert shown.status == 1
    assert "sees: 4 of 4" in shown.out
    assert "does not hear" in shown.out


@pytest.mark.slow
@needs_torch
def test_a_real_language_model_takes_text_and_the_common_parameters():
    model = model_of("hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    question = "What is the capital of France?"
    requests = [Request("judge", question, params={"temperature": 0, "max_tokens": n}) for n in (2, 40)]
    short, whole = ask_all(model, requests)
    assert (short.finish, short.usage.output_tokens) == ("truncated", 2)
    assert "Paris" in whole.text
    with pytest.raises(ServiceError, match="not_a_setting"):
        ask(model, params={"not_a_setting": 1})


@pytest.mark.slow
@needs_torch
@pytest.mark.parametrize(("family", "tokens_per_s"), [("Qwen2_5Omni", 25), ("Qwen3OmniMoe", 13)])
def test_qwen_omni_gets_all_the_sound_woven_into_the_picture(family, tokens_per_s, tmp_path, monkeypatch):
    import transformers

    model = model_of(f"hf:{save_tiny_omni(tmp_path / 'omni', family)}")
    thinker = getattr(transformers, f"{family}ThinkerForConditionalGeneration")
    calls, generate = [], thinker.generate

    def spy(self, **arguments):
        calls.append((self, arguments))
        return generate(self, **arguments)

    monkeypatch.setattr(thinker, "generate", spy)
    # Twice as long as the window at which this processor would cut the sound by default.
    path = write_recording(tmp_path / "call.mp4", 4, samples=tones(4, [(3, 4, 440)]))
    clips = [clip_of(path, input=streams) for streams in ("av", "audio", "video")]
    params = {"max_tokens": 3, "max_frames": 8, "temperature": 0.3}
    for clip in [*clips, None]:
        assert ask(model, clip, system="Be brief.", params=params).usage.output_tokens in (1, 2, 3)

    net, av = calls[0]
    config, saved = net.config, load_file(tmp_path / "omni" / "model.safetensors")
    loaded = {weight.detach().numpy().tobytes() for weight in net.parameters()}
    assert all(weight.tobytes() in loaded for name, weight in saved.items() if "experts" not in name)
    heard = [int((arguments["input_ids"] == config.audio_token_id).sum()) for _, arguments in calls]
    assert heard == [4 * tokens_per_s, 4 * tokens_per_s, 0, 0]
    assert [arguments["use_audio_in_video"] for _, arguments in calls] == [True, False, False, False]
    assert av["video_second_per_grid"].tolist() == [1.0]
    tokens = av["input_ids"][0].tolist()
    assert config.video_token_id in tokens[tokens.index(config.audio_token_id) :]


@pytest.mark.slow
@needs_torch
@pytest.mark.parametrize("family", ["Gemma3n", "Gemma4", "Phi4Multimodal", "Qwen2Audio"])
def test_the_end_of_a_long_clip_reaches_any_model_that_takes_its_streams(family, tmp_path, monkeypatch):
    from transformers import GenerationMixin

    model = model_of(f"hf:{save_tiny_listener(tmp_path / 'model', family)}")
    logits, adapters, generate = [], [], GenerationMixin.generate

    def spy(self, **arguments):
        made = generate(self, **arguments, output_logits=True, return_dict_in_generate=True)
        logits.append(tuple(made.logits[0][0].tolist()))
        layer = next((each for each in self.modules() if hasattr(each, "lora_A")), None)
        adapters.append(layer and not layer.disable_adapters and layer.active_adapters)
        return made.sequences

    def clip(name, hertz=440, last_frame=0, streams="audio" if family == "Qwen2Audio" else "av"):
        def draw(index, size):
            return np.full((size[1], size[0], 3), last_frame if index == 32 else 0, np.uint8)

        sound = tones(33, [(32, 33, hertz)])
        return clip_of(write_recording(tmp_path / name, 33, fps=1, draw=draw, samples=sound), input=streams)

    monkeypatch.setattr(GenerationMixin, "generate", spy)
    clips = [clip("a.mkv"), clip("a.mkv"), clip("b.mkv", hertz=2000), clip("c.mkv", last_frame=255)]
    clips += [clip("a.mkv", streams="audio"), None]
    params = {"max_tokens": 1, "max_frames": 2, "temperature": 0}
    for each in clips:
        reply = ask(model, each, params=params)
        assert ("sound in pieces of up to 30 s" in (reply.sent or "")) == bool(each)

    plain, again, other_sound, other_picture, *_ = logits
    assert plain == again != other_sound
    assert (plain != other_picture) == (family != "Qwen2Audio")
    if family == "Phi4Multimodal":
        assert adapters[-3:] == [["vision"], ["speech"], False]
