import pytest

from socialcue.core.errors import InputError
from tests.support.recordings import frame_number, strength, tones, write_recording
from tests.support.services.analyze import AnalyzeService
from tests.support.services.asking import ask, clip_of, model_of


@pytest.mark.parametrize(
    ("streams", "sees", "hears"),
    [("av", True, True), ("audio", False, True), ("video", True, False), ("none", False, False)],
)
def test_the_clip_itself_is_ablated_since_servers_ignore_the_flags(streams, sees, hears, tmp_path):
    path = write_recording(tmp_path / "call.mp4", 2, samples=tones(2, [(0, 2, 440)]))
    clip = None if streams == "none" else clip_of(path, input=streams)
    with AnalyzeService(lambda call: "<think>Hm.</think>B") as service:
        reply = ask(service.spec(), clip, prompt="Qui parle là ?", system="Be brief.")
    [call] = service.calls
    assert (reply.text, reply.thinking, reply.usage.input_tokens) == ("B", "Hm.", None)
    assert call.prompt == "Be brief.\n\nQui parle là ?"
    assert (call.body["use_video"], call.body["use_audio"]) == (str(sees).lower(), str(hears).lower())
    assert frame_number(call.frames[-1][1]) == (49 if sees else 0)
    assert strength(call.sound, 440) > 0.3 if hears else call.sound is None


def test_parameters_are_passed_on_with_a_warning_that_they_may_do_nothing(caplog):
    with AnalyzeService() as service:
        ask(f"{service.spec()}/analyze", params={"temperature": 0.3})
    assert service.calls[0].body["temperature"] == "0.3"
    assert "config.yaml" in caplog.text


def test_it_has_no_default_address():
    with pytest.raises(InputError, match="needs a URL"):
        model_of("analyze:omnivinci")
