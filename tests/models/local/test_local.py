import asyncio
import json

import pytest

from socialcue.core.errors import InputError
from socialcue.core.settings import Execution, Settings
from socialcue.core.spec import Spec
from socialcue.models.base import Request
from socialcue.models.local import turns
from socialcue.models.local.params import LocalParams
from socialcue.nets.speech import QUICK_WHISPER
from socialcue.routes.base import Access, Needs
from socialcue.runs.subjects import judge_models, open_route
from tests.support.recordings import tones
from tests.support.speech import clip_of, deeper, sentence, sequence

WORDS = ("window", "garden", "coffee", "music")


def local(spec="local"):
    return open_route(Spec.parse(spec), Access())


def ask(task, samples=None, prompt="?", size=None, **fields):
    model, clip = local(), None if samples is None else clip_of(samples, size)
    request = Request(task, prompt, clip, params={"whisper": QUICK_WHISPER}, **fields)
    return asyncio.run(model.send(model.pack(request))).text


def crossed(speakers, words):
    return tuple(f'{speaker} says "The word is {word}."' for speaker in speakers for word in words)


@pytest.mark.parametrize(("last", "expected"), [(sentence("garden"), "B"), (deeper(sentence("garden")), "D")])
def test_who_binds_the_words_to_the_voice_of_an_anchor(last, expected):
    samples, spans = sequence(0.3, sentence("window"), 0.5, deeper(sentence("music")), 0.5, last, 0.3)
    speakers = [f"The person who speaks from {start:.1f} s to {end:.1f} s" for start, end in spans[:2]]
    assert ask("who", samples, options=crossed(speakers, ["window", "garden"]), span_s=spans[2]) == expected


@pytest.mark.parametrize(
    ("voice", "expected"), [(sentence("garden"), "D"), (deeper(sentence("garden")), "B")]
)
def test_who_tells_a_man_from_a_woman_by_pitch(voice, expected):
    options = crossed(["The man beside the woman", "The woman in green"], ["coffee", "garden"])
    assert ask("who", sequence(0.3, voice, 0.3)[0], options=options) == expected


def test_twins_that_differ_in_the_picture_get_one_answer():
    samples, options = (
        sequence(0.3, sentence("garden"), 0.3)[0],
        crossed(["Red", "Blue"], ["coffee", "garden"]),
    )
    answers = {ask("who", samples, options=options, size=size) for size in (None, (64, 36), (640, 360))}
    assert answers in ({"B"}, {"D"})


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which word is spoken first?", "D"),
        ("Which word is spoken last?", "A"),
        ("Which word is spoken from 20 s to 25 s?", "C"),
    ],
)
@pytest.mark.slow
def test_a_plain_question_on_a_long_clip(question, expected):
    samples, _ = sequence(1, sentence("music"), 19, sentence("coffee"), 20, sentence("window"), 0.3)
    assert ask("who", samples, question=question, options=WORDS) == expected


def test_with_nothing_to_hear_it_guesses_evenly_and_repeatably():
    def guesses(task, **fields):
        return [ask(task, prompt=str(n), **fields) for n in range(40)]

    assert guesses("who", options=WORDS) == guesses("who", options=WORDS)
    assert set(guesses("who", options=WORDS)) == set("ABCD")
    assert set(guesses("when", options=("Yes", "No"))) == set("AB")
    assert json.loads(ask("why", options=WORDS))["steps"] == []


def test_a_transcript_stands_in_for_the_sound():
    assert ask("who", options=WORDS, transcript="Some coffee, please.") == "C"
    assert [ask("when", transcript=text) for text in ("Are you coming?", "I went to the")] == ["A", "B"]


def test_a_finished_sentence_ends_the_turn_after_a_breath():
    assert ask("when", sequence(9, sentence("coffee"), 0.3)[0]) == "A"


def test_unfinished_words_hold_the_floor_until_the_silence_is_long(monkeypatch):
    monkeypatch.setattr(turns, "english_text", lambda *_: "I wanted to ask about the.")
    assert [ask("when", sequence(sentence("coffee"), s)[0]) for s in (0.3, 0.9, 1.5, 15)] == list("BBAA")
    assert turns.turn_is_over(sequence(sentence("coffee"), 0.9)[0], LocalParams(silence_s=0.6))


def test_whisper_is_not_run_while_someone_speaks_or_before_anyone_has(monkeypatch):
    monkeypatch.setattr(turns, "english_text", lambda *_: pytest.fail("Whisper ran"))
    assert ask("when", sequence(1, sentence("coffee")[:8000])[0]) == "B"
    assert ask("when", tones(3)) == "B"


@pytest.mark.parametrize("text", ["Who is it for?", "That's all.", "Look out!", 'She said "no."'])
def test_finished_words(text):
    assert turns.sounds_finished(text)


@pytest.mark.parametrize(
    "text", ["", "I was thinking...", "Well,", "We could go, but.", "It is, um.", "I need"]
)
def test_unfinished_words(text):
    assert not turns.sounds_finished(text)


@pytest.mark.slow
def test_how_is_one_utterance_that_follows_what_was_said():
    heard = (
        "Do you want to come to dinner on Friday?",
        "My mother went into hospital last night and I can't sleep.",
    )
    invited, told = (ask("how", transcript=text) for text in heard)
    assert "sorry" in told.lower()
    assert "sorry" not in invited.lower()
    assert all(1 < len(reply.split()) < 30 and "\n" not in reply for reply in (invited, told))
    assert ask("how", sequence(9, sentence("coffee"), 0.3)[0]) == ask("how", transcript="The word is coffee.")


@pytest.mark.slow
def test_why_cites_only_what_it_heard():
    samples, _ = sequence(0.3, sentence("music"), 1.2, sentence("window"), 1.2, sentence("coffee") / 3, 0.3)
    options = ("She is late for the train.", "She wants a cup of espresso.")
    reply = json.loads(ask("why", samples, question="What is on her mind?", options=options))
    assert reply["answer"] == "B"
    quoted = {
        step["text"].split('"')[1].lower().strip(".") for step in reply["steps"] if "verbal" in step["tags"]
    }
    assert "the word is coffee" in quoted
    assert quoted <= {f"the word is {word}" for word in ("music", "window", "coffee")}
    assert reply["steps"][-1]["tags"] == ["vocal"]
    assert "quieter" in reply["steps"][-1]["text"]
    assert {tag for step in reply["steps"] for tag in step["tags"]} == {"verbal", "vocal"}


def test_it_refuses_to_judge():
    with pytest.raises(InputError, match="cannot judge"):
        judge_models(["local"], Settings(), Execution())


def test_only_a_misspelt_parameter_is_refused():
    local().check(Needs(params={"temperature": 0.3, "max_tokens": 9, "max_new_tokens": 9, "thinking": False}))
    with pytest.raises(InputError, match="did you mean 'whisper'"):
        local().check(Needs(params={"wisper": "x"}))


def test_a_name_after_local_gets_the_remedy():
    with pytest.raises(InputError, match="--param whisper="):
        local("local:whisper-small")
