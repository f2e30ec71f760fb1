import base64
import json
import struct
from contextlib import suppress

import av
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from socialcue.agents.wires import Audio, Clear, Mark, WireError, Words
from socialcue.agents.wires.pcm import PcmWire
from socialcue.agents.wires.pipecat import PipecatWire
from socialcue.agents.wires.samples import from_mulaw, to_mulaw
from socialcue.agents.wires.twilio import TwilioWire
from socialcue.core.errors import InputError
from socialcue.media.sound import to_pcm, wav_bytes
from tests.support.speech import sentence

WIRES = {"twilio": TwilioWire, "pipecat": PipecatWire, "pcm": PcmWire}


def pcm(*samples):
    return np.array(samples, "<i2").tobytes()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """Protobuf by hand, so that a mistake in the wire's schema is not repeated here."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def audio_frame(data, rate=24_000, channels=1):
    named = field(1, 77) + field(2, b"OutputAudioRawFrame#1")
    return field(2, named + field(3, data) + field(4, rate) + field(5, channels))


def rtvi(kind, **data):
    return field(4, field(1, json.dumps({"label": "rtvi-ai", "type": kind, "data": data}).encode()))


def media(data):
    return json.dumps({"event": "media", "media": {"payload": base64.b64encode(data).decode()}})


def wav_header(code=1, channels=1, rate=8000, bits=16, size=0xFFFFFFFF):
    form = struct.pack("<IHHIIHH", 16, code, channels, rate, 0, 0, bits)
    return b"RIFF\0\0\0\0WAVEfmt " + form + b"LIST\3\0\0\0abc\0data" + struct.pack("<I", size)


def test_mulaw_decodes_as_ffmpeg_does_and_encodes_to_the_nearest_level():
    codec = av.CodecContext.create("pcm_mulaw", "r")
    codec.sample_rate, codec.layout = 8000, "mono"
    levels = codec.decode(av.Packet(bytes(range(256))))[0].to_ndarray()[0]
    assert from_mulaw(bytes(range(256))) == levels.tobytes()
    samples = np.r_[-32768:32768:7, 32767]
    heard = np.frombuffer(from_mulaw(to_mulaw(pcm(*samples))), "<i2")
    assert (abs(heard - samples) == abs(samples[:, None] - levels).min(axis=1)).all()
    assert to_mulaw(pcm(0)) == b"\xff"


def test_twilio_sends_every_documented_field():
    wire = TwilioWire({"wait": 0.6, "name": "Zoë", "greeting": True, "unset": None})
    sent = [*wire.opening(), wire.encode(bytes(320)), wire.encode(bytes(320)), wire.reached(Mark("end"))]
    connected, *rest = map(json.loads, sent + wire.closing())
    assert connected == {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    call = {"accountSid": wire.account_sid, "callSid": wire.call_sid}
    start = call | {
        "streamSid": wire.stream_sid,
        "tracks": ["inbound"],
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
        "customParameters": {"wait": "0.6", "name": "Zoë", "greeting": "true"},
    }
    silence = {"track": "inbound", "payload": base64.b64encode(b"\xff" * 160).decode()}
    bodies = [
        ("start", start),
        ("media", silence | {"chunk": "1", "timestamp": "0"}),
        ("media", silence | {"chunk": "2", "timestamp": "20"}),
        ("mark", {"name": "end"}),
        ("stop", call),
    ]
    assert rest == [
        {"event": event, "sequenceNumber": str(number), "streamSid": wire.stream_sid, event: body}
        for number, (event, body) in enumerate(bodies, 1)
    ]
    assert wire.call_sid != TwilioWire({}).call_sid


def test_twilio_reads_sound_marks_and_clears_and_ignores_the_rest():
    wire = TwilioWire({})
    assert wire.decode(media(b"\xff\x00\x80")) == [Audio(pcm(0, -32124, 32124), 8000)]
    assert wire.decode(media(wav_header(code=7, bits=8) + b"\x00")) == [Audio(pcm(-32124), 8000)]
    assert wire.decode('{"event": "mark", "mark": {"name": "a"}}') == [Mark("a")]
    assert wire.decode(json.dumps({"event": "clear", "streamSid": wire.stream_sid})) == [Clear()]
    for ignored in (media(b""), '{"event": "dtmf"}', '{"event": []}', '{"type": "metrics"}'):
        assert wire.decode(ignored) == []


def test_pipecat_says_that_it_is_ready_and_sends_frames_of_sound():
    wire = PipecatWire({})
    (opening,) = wire.opening()
    text = opening[opening.index(b'{"') :]
    assert opening == field(4, field(1, text))
    assert json.loads(text).items() >= {"label": "rtvi-ai", "type": "client-ready"}.items()
    assert wire.encode(pcm(1, 2)) == field(2, field(3, pcm(1, 2)) + field(4, 16_000) + field(5, 1))


@pytest.mark.parametrize(
    ("message", "events"),
    [
        (audio_frame(pcm(1, -2)), [Audio(pcm(1, -2), 24_000)]),
        (audio_frame(pcm(10, 30, -32768, -32768), channels=2), [Audio(pcm(20, -32768), 24_000)]),
        (audio_frame(wav_bytes(np.array([[5], [6]]), 22_050)), [Audio(pcm(5, 6), 22_050)]),
        (field(5, b""), [Clear()]),
        (field(1, field(3, "Grüß ".encode())), [Words("Grüß")]),
        (rtvi("bot-tts-text", text="Hello"), [Words("Hello")]),
        (rtvi("bot-llm-text", text="Hello"), []),
        (rtvi("error", error="A retry", fatal=False), []),
        (field(3, field(3, b"what the caller said")), []),
        (field(9, b"a newer kind"), []),
        (audio_frame(b""), []),
    ],
)
def test_pipecat_reads_each_kind_of_frame(message, events):
    assert PipecatWire({}).decode(message) == events


def test_pcm_keeps_samples_whole_across_messages_until_it_is_cleared():
    wire, data = PcmWire({"rate": 24_000, "clear": "flush"}), pcm(1000, -2000, 3000)
    assert (wire.rate, wire.encode(data)) == (24_000, data)
    assert wire.decode(data[:1]) == []
    assert wire.decode(data[1:5]) == [Audio(pcm(1000, -2000), 24_000)]
    assert wire.decode('{"type": "clear"}') == []
    assert wire.decode('{"type": "flush"}') == [Clear()]
    assert wire.decode(data) == [Audio(data, 24_000)]


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_pcm_follows_the_one_header_of_a_streamed_wav_file(size):
    wire = PcmWire({})
    assert wire.decode(wav_header(channels=2, size=size) + pcm(2, 4, 6)) == [Audio(pcm(3), 8000)]
    assert wire.decode(pcm(8)) == [Audio(pcm(7), 8000)]


def test_pcm_never_takes_speech_for_another_wire():
    data, wire = to_pcm(sentence("music")).tobytes(), PcmWire({})
    for piece in (data[start : start + 320] for start in range(0, len(data), 6)):
        assert wire.decode(piece) == [Audio(piece, 16_000)]


@pytest.mark.parametrize(("ours", "theirs"), [(a, b) for a in WIRES for b in WIRES if a != b])
def test_sound_on_another_wire_names_the_route_that_fits(ours, theirs):
    message = {"twilio": media(b"\xff" * 160), "pipecat": audio_frame(bytes(640)), "pcm": bytes(640)}[theirs]
    with pytest.raises(WireError, match=f"Try the {theirs}: route"):
        WIRES[ours]({}).decode(message)


@pytest.mark.parametrize(
    ("route", "message", "cause"),
    [
        ("twilio", "secret", "not a JSON object"),
        ("twilio", "[" * 5000, "not a JSON object"),
        ("twilio", '{"event": "media", "media": "secret"}', "no text in media.payload"),
        ("twilio", '{"event": "media", "media": {"payload": "secret é"}}', "not base64"),
        ("twilio", '{"event": "mark", "mark": {"name": 1}}', "no text in mark.name"),
        ("twilio", '{"event": "clear", "streamSid": "secret"}', "not this call's"),
        ("twilio", media(wav_header() + pcm(1)), "not mono μ-law"),
        ("pipecat", audio_frame(pcm(1, 2))[:-3], "not one of Pipecat's frames"),
        ("pipecat", audio_frame(pcm(1), rate=0), "at 0 Hz"),
        ("pipecat", audio_frame(pcm(1), rate=2**31), "at 2147483648 Hz"),
        ("pipecat", audio_frame(pcm(1), channels=1000), "1000 channels"),
        ("pipecat", rtvi("error", error="secret", fatal=True), "fatal error"),
        ("pcm", wav_header()[:30], "cut short"),
        ("pcm", wav_header(code=3, bits=32), "format 3 in 32 bits"),
        ("pcm", wav_header(channels=0), "0 channels"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_message_is_named_but_not_quoted(route, message, cause):
    with pytest.raises(WireError, match=cause) as caught:
        WIRES[route]({}).decode(message)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("params", [{"rate": r} for r in ("16k", 16, 11_025, True, 1e9)] + [{"clear": ""}])
def test_a_bad_param_is_named(params):
    with pytest.raises(InputError, match=f"--param {next(iter(params))} is"):
        PcmWire(params)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(
        [audio_frame(wav_header() + pcm(1, 2)), wav_header(), rtvi("error"), media(b"abc").encode()]
    ),
    st.integers(0, 90),
    st.binary(max_size=4),
)
def test_a_damaged_message_gives_whole_samples_or_a_wire_error(message, at, damage):
    damaged = message[:at] + damage + message[at + len(damage) :]
    for wire in WIRES.values():
        for form in (damaged, damaged.decode("latin-1")):
            with suppress(WireError):
                sounds = [event for event in wire({}).decode(form) if isinstance(event, Audio)]
                assert all(sound.pcm and len(sound.pcm) % 2 == 0 and sound.rate >= 8000 for sound in sounds)
