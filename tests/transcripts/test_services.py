"""The speech services' own output gives the same turns as captions would."""

import json
import random
import re
from contextlib import suppress

import pytest

from socialcue.core.errors import InputError
from socialcue.transcripts import NoSpeechError, is_transcript, read_transcript
from tests.support import speech_services as services
from tests.support.recordings import SHARED, needs_shared
from tests.support.speech_services import CALL, SPEAKERS
from tests.support.transcripts import brief, read_files, srt

every_service = pytest.mark.parametrize("write", SPEAKERS)
WITHOUT_WORD_TIMES = (services.openai, services.insanely_fast_whisper, services.call_analytics_without_items)


def expected(names, call=CALL):
    return [(names[who], *rest) for who, *rest in call]


def speakers(turns):
    return [turn.speaker for turn in turns]


@every_service
@pytest.mark.parametrize("sort_keys", [False, True])
def test_every_service_gives_the_same_turns(tmp_path, write, sort_keys):
    turns = read_files(tmp_path, a=json.dumps(write(CALL), sort_keys=sort_keys, indent=1))
    assert brief(turns) == expected(SPEAKERS[write])
    if write not in WITHOUT_WORD_TIMES:
        times = [(word.start_s, word.end_s) for turn in turns for word in turn.words]
        assert times == [word[1:3] for word in services.all_words(CALL)]


@every_service
def test_a_call_whose_text_fills_the_head_of_the_file_is_recognised(tmp_path, write):
    call = [(n % 2, 2 * n, 2 * n + 1, "long" * 200) for n in range(200)]
    (tmp_path / "a.json").write_text(json.dumps(write(call)))
    assert is_transcript(tmp_path / "a.json")


@pytest.mark.parametrize(
    "content",
    [
        {"audio_url": "bike.wav", "speaker_labels": True},
        {"results": [{"question": "Which?", "alternatives": ["this", "that"]}]},
        {"status": "completed", "timestamp": "2026-03-01", "speakers": [{"speaker": "Ann"}]},
    ],
)
def test_other_json_beside_a_call_is_not_a_transcript(tmp_path, content):
    (tmp_path / "a.json").write_text(json.dumps(content))
    assert not is_transcript(tmp_path / "a.json")


def test_people_who_share_a_channel_keep_it_in_their_names(tmp_path):
    document = services.deepgram_channels(CALL)
    for word in document["results"]["channels"][0]["alternatives"][0]["words"][-4:]:
        word["speaker"] = 1
    assert speakers(read_files(tmp_path, a=document)) == [
        *("left speaker 0", "right", "left speaker 0", "left speaker 1", "right")
    ]


def test_more_than_two_channels_are_numbered_from_one(tmp_path):
    call = [*CALL, (2, 63, 63.5, "Next, please.")]
    turns = read_files(tmp_path, a=services.deepgram_channels(call))
    assert brief(turns) == expected(("channel 1", "channel 2", "channel 3"), call)


def test_two_channels_that_hold_one_mix_are_read_once(tmp_path):
    document = services.deepgram(CALL)
    document["results"]["channels"] *= 2
    assert brief(read_files(tmp_path, a=document)) == expected(("speaker 0", "speaker 1"))


@pytest.mark.parametrize("write", [services.azure_batch, services.deepgram])
def test_whole_numbers_written_with_a_point_and_any_status_give_the_same_turns(tmp_path, write):
    text = json.dumps(write(CALL))
    changed = re.sub(r'("(?:speaker|channel)": \d)', r"\1.0", text).replace("Success", "success")
    assert changed != text
    assert read_files(tmp_path, a=changed) == read_files(tmp_path, a=text)


def test_redacted_speech_is_no_pause(tmp_path):
    call = [(0, 0, 1, "Your card number, please?"), (1, 2, 7, "[PII]."), (0, 8, 9, "[NOISE]")]
    turns = read_files(tmp_path, a=services.amazon(call))
    assert brief(turns)[1:] == [("spk_1", 2, 7, "REDACTED.")]


def test_an_opening_mark_joins_the_word_after_it(tmp_path):
    document = services.rev([(0, 0, 1, "Hola."), (1, 2, 3, "Quién es?")])
    document["monologues"][1]["elements"].insert(0, {"type": "punct", "value": "¿"})
    assert [turn.text for turn in read_files(tmp_path, a=document)] == ["Hola.", "¿Quién es?"]


def test_a_batch_of_recordings_gives_the_one_that_is_named(tmp_path):
    document = services.google_v2_batch_from_python(CALL)
    [other] = services.google_v2_batch_from_python(CALL[:2])["results"].values()
    document["results"]["gs://calls/other.wav"] = other
    assert brief(read_files(tmp_path, "other", a=document)) == expected(services.SIDES, CALL[:2])


def test_a_chunk_with_no_end_lasts_as_long_as_its_words_or_until_the_next(tmp_path):
    call = [(0, 0, None, CALL[0][3]), (1, 1.5, None, "Hello there.")]
    document = services.insanely_fast_whisper(call)
    assert brief(read_files(tmp_path, a=document)) == [
        ("SPEAKER_00", 0, 1.5, CALL[0][3]),
        ("SPEAKER_01", 1.5, 2.3, "Hello there."),
    ]
    assert speakers(read_files(tmp_path, a=document | {"speakers": []})) == [None, None]


def test_deepgram_s_captions_name_a_speaker_only_at_a_change(tmp_path):
    rows = [
        (None, start_s, end_s, text if n and CALL[n - 1][0] == who else f"[speaker {who}]\n{text}")
        for n, (who, start_s, end_s, text) in enumerate(CALL)
    ]
    assert brief(read_files(tmp_path, a=srt(rows))) == expected(("speaker 0", "speaker 1"))


@pytest.mark.parametrize(
    ("write", "old", "new", "reason"),
    [
        (services.deepgram, '"end": 0.5, ', "", "entry 2: 'end' is missing. Save the output of Deepgram"),
        (services.rev, '"value": "Good"', '"value": 7', "entry 1: a field has the wrong kind of value"),
        (services.amazon, '"end_time": "0.5"', '"end_time": "soon"', "entry 2: the end time 'soon' is not"),
        (services.google_v2, '"words"', '"other"', "has no times. Ask Google for the time of each word."),
        (services.assemblyai, '"completed"', '"error"', "is a job whose status is 'error'"),
    ],
)
def test_refused(tmp_path, write, old, new, reason):
    with pytest.raises(InputError, match=re.escape(reason)):
        read_files(tmp_path, a=json.dumps(write(CALL)).replace(old, new))


@pytest.mark.parametrize("write", [services.amazon, services.deepgram, services.azure_batch, services.rev])
def test_a_call_in_which_nobody_speaks(tmp_path, write):
    with pytest.raises(NoSpeechError):
        read_files(tmp_path, a=write([]))


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@every_service
def test_a_wrong_value_anywhere_is_read_or_refused_and_never_crashes(tmp_path, write):
    draw = random.Random(0)
    for _ in range(15):
        document = write(CALL[:2])
        holder, key = draw.choice(list(places(document)))
        holder[key] = draw.choice([None, [], {}, [[1]], "x", -1, 1e999, 10**400, True])
        with suppress(InputError):
            assert all(0 <= turn.start_s <= turn.end_s for turn in read_files(tmp_path, a=document))


@needs_shared("field", "call")
@pytest.mark.parametrize(
    ("name", "agent", "caller"),
    [
        ("aws-transcribe.json", "spk_0", "spk_1"),
        ("aws-transcribe-channels.json", "left", "right"),
        ("azure-batch.json", "speaker 1", "speaker 2"),
        ("deepgram.json", "speaker 0", "speaker 1"),
        ("deepgram-multichannel.json", "left", "right"),
        ("deepgram-captions.srt", "speaker 0", "speaker 1"),
        ("insanely-fast-whisper.json", "SPEAKER_00", "SPEAKER_01"),
    ],
)
def test_the_bank_call_gives_the_turns_of_its_captions(name, agent, caller):
    names = {"agent": agent, "caller": caller}
    *turns, last = expected(names, brief(read_transcript([SHARED / "call" / "bank-call.vtt"])))
    # Amazon's files add full stops, and Whisper's gives the last turn no end.
    found = [(*row[:3], row[3].rstrip(".")) for row in brief(read_transcript([SHARED / "field" / name]))]
    assert found == [*turns, pytest.approx(last, abs=0.05)]


@pytest.mark.parametrize("wrap", [lambda call: call, lambda call: {"event": "call_ended", "call": call}])
def test_retells_call_is_read_from_its_api_or_its_webhook(tmp_path, wrap):
    said = [
        {
            "role": "agent",
            "words": [{"word": "Good ", "start": 0.5, "end": 0.8}, {"word": "day.", "start": 0.8, "end": 1}],
        },
        {"role": "agent", "content": "", "words": []},
        {"role": "user", "words": [{"word": "Hello.", "start": 2, "end": 2.4}]},
    ]
    (tmp_path / "a.json").write_text(json.dumps(wrap({"call_id": "a", "transcript_object": said})))
    assert is_transcript(tmp_path / "a.json")
    turns = read_transcript([tmp_path / "a.json"])
    assert brief(turns) == [("agent", 0.5, 1, "Good day."), ("user", 2, 2.4, "Hello.")]
