import threading

import pytest

from socialcue.core.errors import InputError, ServiceError
from socialcue.core.responses import Usage
from socialcue.models.base import Request
from socialcue.routes.base import Needs
from tests.support.recordings import frame_number, strength, tones, write_recording
from tests.support.services.asking import ask, ask_all, clip_of, model_of
from tests.support.services.chat import ChatService

OMNI_ROUTES = ["dashscope", "openrouter", "vllm", "sglang", "llamacpp", "ollama"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    samples = tones(3, [(0, 2, 440), (2, 3, 1200)])
    return write_recording(tmp_path_factory.mktemp("chat") / "call.mp4", 3, samples=samples)


@pytest.mark.parametrize("streams", ["av", "audio", "video"])
@pytest.mark.parametrize("route", OMNI_ROUTES)
def test_the_model_gets_the_streams_asked_for_up_to_the_cut(route, streams, recording):
    with ChatService(route, lambda call: "B, I think") as service:
        reply = ask(service.spec(), clip_of(recording, 2, input=streams), system="Be brief.")
    [call] = service.calls
    assert (reply.text, reply.finish, reply.sent) == ("B, I think", "stop", None)
    assert reply.usage == Usage(input_tokens=1000, output_tokens=20, cached_tokens=100, audio_tokens=60)
    assert (call.prompt, call.system, call.kinds[-1]) == ("Who speaks?", "Be brief.", "text")
    assert [frame_number(pixels) for _, pixels in call.frames[-1:]] == ([] if streams == "audio" else [49])
    if streams == "video":
        assert call.sound is None
    else:
        assert strength(call.sound, 440) > 0.3
        assert strength(call.sound, 1200) < 0.005


@pytest.mark.parametrize("route", ["openai", *OMNI_ROUTES])
def test_every_route_judges_and_takes_the_common_parameters(route):
    params = {"temperature": 0, "max_tokens": 64, "seed": 7, "top_p": None, "max_frames": 4}
    with ChatService(route) as service:
        assert ask(service.spec(), task="judge", params=params).text == "A"
    body = service.calls[0].body
    limit = "max_completion_tokens" if route == "openai" else "max_tokens"
    assert (body["temperature"], body[limit], body["seed"]) == (0, 64, 7)
    assert not body.keys() & {"top_p", "max_frames", "mm_processor_kwargs"}


def test_openai_gets_frames_with_their_times_or_sound_by_model(recording):
    with ChatService("openai") as service:
        ask(service.spec("gpt-4o"), clip_of(recording, 2, input="video"))
        ask(service.spec("gpt-audio-1.5"), clip_of(recording, 2, input="audio"))
    seeing, hearing = service.calls
    assert len(seeing.frames) == 11
    assert all(frame_number(pixels) == round(at_s * 25) for at_s, pixels in seeing.frames)
    assert len(hearing.sound) == 32_000


def test_frames_over_the_limit_are_thinned_over_the_whole_clip_and_that_is_said(recording):
    with ChatService("llamacpp") as service:
        reply = ask(service.spec(), clip_of(recording, 2), params={"max_frames": 3})
    assert [frame_number(pixels) for _, pixels in service.calls[0].frames] == [0, 24, 49]
    assert reply.sent == "thinned to 3 frames over the whole clip"


def test_a_setting_of_the_users_does_not_drop_the_sound_switch(recording):
    with ChatService("vllm") as service:
        ask(service.spec(), clip_of(recording, 1), params={"mm_processor_kwargs": {"max_pixels": 9}})
    assert service.calls[0].body["mm_processor_kwargs"]["max_pixels"] == 9
    assert service.calls[0].sound is not None


def test_a_vllm_that_trusts_no_settings_stops_the_run_with_a_remedy_that_works(recording):
    clip = clip_of(recording, 1)
    with ChatService("vllm", trusts_mm_kwargs=False) as service:
        with pytest.raises(ServiceError, match="--param mm_processor_kwargs=null --param sound_apart=true"):
            ask(service.spec(), clip)
        ask(service.spec(), clip, params={"mm_processor_kwargs": None, "sound_apart": True})
    assert service.calls[0].kinds == ["video_url", "input_audio", "text"]


def test_a_model_that_takes_no_temperature_judges_but_is_not_quietly_tested_without_one(caplog):
    with ChatService("openai") as service:
        model = model_of(service.spec("o3"))
        assert [ask(model, task="judge", params={"temperature": 0}).text for _ in range(2)] == ["A", "A"]
        assert len(service.headers) == 3
        with pytest.raises(ServiceError, match=r"temperature.*--param NAME=null"):
            ask(model, params={"temperature": 0.3})
    assert caplog.text.count("takes no temperature") == 1


@pytest.mark.parametrize(
    ("spec", "needs", "remedy"),
    [
        ("openai:gpt-4o", Needs(sound=True, picture=True), "--input video --with-transcript heard"),
        ("openai:gpt-4o", Needs(sound=True), "--input none --with-transcript heard"),
        ("openai:gpt-audio-1.5", Needs(sound=True, picture=True), "--input audio"),
        ("dashscope:qwen3-omni-flash", Needs(True, True, 151), "150 s of video.*--input audio"),
        ("dashscope:qwen3-omni-flash", Needs(True, False, 1300), "1200 s of sound.*--input none"),
        ("dashscope:qwen-omni-turbo-latest", Needs(True, False, 181), "180 s of sound"),
        ("dashscope:qwen3.5-omni-plus", Needs(True, True, 1000), "--input audio"),
        ("vllm:omni", Needs(params={"max_frames": "many"}), "max_frames"),
    ],
)
def test_what_a_route_cannot_take_is_refused_before_any_call(spec, needs, remedy):
    with pytest.raises(InputError, match=remedy):
        model_of(spec).check(needs)


@pytest.mark.parametrize(
    ("spec", "host", "form", "tokens"),
    [
        ("dashscope:qwen3-omni-flash", "dashscope-intl.aliyuncs.com", "MP4", 61 * 130 + 375),
        ("openrouter:a/b", "openrouter.ai", "MP4 and WAV", 31 * 258 + 960),
        ("vllm:a/b@http://gpu:8000/v1", "gpu:8000", "MP4", 76 * 299 + 750),
        ("ollama:a:4b", "127.0.0.1:11434", "up to 16 JPEG frames and WAV", 16 * 270 + 750),
    ],
)
def test_a_dry_run_needs_no_key(spec, host, form, tokens):
    model, needs = model_of(spec), Needs(sound=True, picture=True, longest_s=30, fps=5)
    model.check(needs)
    assert (model.host, model.form(needs), model.estimate(needs).input_tokens) == (host, form, tokens)


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_url_may_be_written_as_people_copy_it(ending):
    with ChatService() as service:
        assert ask(f"vllm:omni@{service.url}{ending}").text == "A"


def test_the_connection_pool_does_not_cap_the_calls_in_flight():
    everyone = threading.Barrier(110, timeout=30)
    with ChatService("vllm", lambda call: str(everyone.wait())) as service:
        replies = ask_all(model_of(service.spec()), [Request("judge", "?")] * 110)
    assert len({reply.text for reply in replies}) == 110
