"""Typed scripts of conversations, and the bundled meetings."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from socialcue import check, load_suite, stage
from socialcue.core.errors import InputError
from socialcue.media.sound import SPEECH_RATE, read_samples, to_pcm, wav_bytes
from socialcue.speech.activity import clip_spans
from socialcue.speech.audible import sound_spans
from socialcue.suites import BUNDLED
from socialcue.suites.stage import MEETING_SCRIPT
from tests.support.scenes import hum, write_script

GOOD = """\
conversations:
  - name: balance
    voice: john
    turns:
      - say: My name is John Carter.
      - {say: "Four seven one two [0.7] nine three eight six.", tags: {kind: digits}}
      - {say: "Honey, can you let the dog out?", expect: silence}
      - {say: What is my balance?, reply_has: [dollars], reply_lacks: [happy to hear]}
      - {voice: cori, say: Ask about the fee too., expect: silence}
"""
MEETING = load_suite("meeting").items


@pytest.fixture(autouse=True)
def spoken(monkeypatch, tmp_path):
    """Hum in place of Piper, into a cache of the test's own, and list what was said."""
    said = []
    monkeypatch.setattr(
        "socialcue.suites.stage.speaking.speak", lambda *line: said.append(line[:2]) or hum(*line)
    )
    monkeypatch.setattr("socialcue.suites.stage.speaking.cache_folder", lambda name: tmp_path / name)
    return said


def items_of(text):
    Path("script.yaml").write_text(text, "utf-8")
    return load_suite("script.yaml").items


def sound_of(item):
    return read_samples(Path(item.media), item.turn_start_s, item.speech_end_s)


def test_each_turn_is_an_item_of_one_conversation(spoken):
    items = items_of(GOOD)
    assert [(each.id, each.conversation, each.tags["turn"], each.label) for each in items] == [
        (f"balance-{turn}", "balance", str(turn), label)
        for turn, label in enumerate(["yes", "yes", "no", "yes", "no"], 1)
    ]
    assert (items[3].caller_words, items[3].reply_has, items[3].reply_lacks) == (
        "What is my balance?",
        ("dollars",),
        ("happy to hear",),
    )
    assert items[1].tags == {"voice": "john", "kind": "digits", "turn": "2"}
    assert spoken[-1] == ("cori", "Ask about the fee too.")
    assert check("script.yaml").findings == ()


@pytest.mark.parametrize("pause", ["[0.7]", "[0,7]", "[ .7 s ]", "[700ms]", "[0.3] [0.4]", "[0.7] [Cori]"])
def test_a_pause_lasts_as_long_as_it_says(pause):
    item = items_of(GOOD.replace("[0.7]", pause))[1]
    spans = sound_spans(read_samples(Path(item.media), item.turn_start_s - 0.3, item.at_s), SPEECH_RATE)
    assert np.ravel(spans) == pytest.approx([0.3, 1.3, 2.0, 3.0], abs=0.04)
    assert item.caller_words == "Four seven one two nine three eight six."


def test_a_reply_is_in_later_clips_and_in_no_turn():
    first, second = items_of("conversations: [{name: a, turns: [{say: Hi, reply: How can I help}, Bye]}]")
    between = read_samples(Path(first.media), first.speech_end_s + 0.05, second.turn_start_s - 0.05)
    ((start_s, end_s),) = sound_spans(between, SPEECH_RATE)
    assert (end_s - start_s, first.reference) == (pytest.approx(1, abs=0.05), "How can I help")
    assert first.at_s < first.speech_end_s + start_s


def test_an_edit_leaves_the_sound_of_earlier_runs_and_other_conversations():
    two = GOOD + "  - {name: Balance!, turns: [Hello there]}\n"
    before = items_of(two)
    stamp = Path(before[0].media).stat().st_mtime_ns
    after = items_of(two.replace("Hello there", "Hello"))
    assert (after[:5], Path(after[0].media).stat().st_mtime_ns) == (before[:5], stamp)
    assert [len(sound_of(each[-1])) for each in (before, after)] == [8000, 4000]
    assert Path(after[0].media).name != Path(after[-1].media).name


def write_stereo(path):
    """Write real speech on the right, from 1 s to 3.4 s, and nothing on the left."""
    speech = np.pad(read_samples(BUNDLED / "reply.ogg", 0, 2.5), SPEECH_RATE)
    Path(path).write_bytes(wav_bytes(to_pcm(np.stack([0 * speech, speech], 1)), SPEECH_RATE))


def test_a_recording_is_played_from_its_first_word_to_its_last(spoken):
    Path("tests").mkdir()
    write_stereo("tests/caller.wav")
    turns = "[{play: caller.wav, channel: right, words: Of course}, {play: caller.wav, end_s: 1.85}]"
    Path("tests/a.YML").write_text(f"conversations: [{{name: a, turns: {turns}}}]")
    suite = load_suite("tests/a.YML")
    lengths_s = [len(sound_of(item)) / SPEECH_RATE for item in suite.items]
    assert lengths_s == pytest.approx([2.4, 0.68], abs=0.08)
    assert (suite.items[0].caller_words, suite.notes, spoken) == ("Of course", {}, [])


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("conversations:", "conversation:", 1, "Did you mean 'conversations'?"),
        ("turns:", "turn:", 4, "Did you mean 'turns'?"),
        ("- name: balance\n    voice", "- voice", 2, "'name' is missing"),
        ("voice: john", "voice: jon", 3, "Did you mean 'john'?"),
        ("- say: My", "- sya: My", 5, "Did you mean 'say'?"),
        ("reply_has", "reply_hass", 8, "Did you mean 'reply_has'?"),
        ("too., expect: silence", "too., expect: silent", 9, "Did you mean 'silence'?"),
        ('"Honey, can you let the dog out?"', "Honey, can you", 7, "a comma needs quotes"),
        ('"Four seven one two [0.7] nine three eight six."', "Four [0.7] nine", 6, "put quotes around"),
        ('eight six."', "eight six.", 6, "close each quote"),
        ("My name is John Carter.", "It is order #5 please", 5, "dropped as a comment"),
        ("My name is John Carter.", "Press #1", 5, "dropped as a comment"),
        ("[dollars]", "[$1,200]", 8, "split a number"),
        ("My name is John Carter.", "[1]", 5, "in quotes if it starts with a bracket"),
        ("My name is John Carter.", "", 5, "no word to say"),
        ("[0.7]", "[laughs]", 6, "no pause and no voice"),
        ("[0.7]", "[0.7", 6, "has no partner"),
        ("[0.7] nine", "[norman] Yes [john]", 6, "norman babbles"),
        ("[0.7]", "[700]", 6, "over 30 seconds"),
        ("eight six.", "eight six [2]", 6, "ends in a pause"),
        ("kind: digits", "turn: digits", 6, "numbers the turns"),
        ("[dollars]", "[dollars], expect: silence", 8, "expects silence"),
        ("[dollars]", "[Happy to hear]", 8, "in both"),
        ("[dollars]", "[$]", 8, "holds no word"),
        ("voice: cori,", "play: a.wav,", 9, "not both"),
        ("voice: cori,", "end_s: 2,", 9, "goes only with 'play'"),
        ("say: Ask about the fee too.,", "", 9, "needs 'say'"),
        ("say: Ask about the fee too.", "play: lost.wav", 9, "lost.wav does not exist"),
        ("say: Ask about the fee too.", "play: ~lost.wav", 9, "~lost.wav does not exist"),
        ("say: Ask about the fee too.", "play: script.yaml", 9, "script.yaml"),
        ("say: Ask about the fee too.", "play: a.wav, channel: left", 9, "nothing can be heard"),
        ("say: Ask about the fee too.", "play: a.wav, end_s: 9", 9, "lasts only 4.50 s"),
        ("conversations:", "conversations:\n  - {name: Balance, turns: [Hi]}", 3, "Rename one"),
        ("conversations:", "conversations:\n  - {name: a, turns: []}", 2, "'turns' is empty"),
        ("    voice", "\tvoice", 3, "Indent with spaces"),
        (GOOD, "- say: Hello", 1, "starts with 'conversations:'"),
        (GOOD, "", 1, "starts with 'conversations:'"),
    ],
)
def test_a_mistake_gets_one_message_with_its_line_before_anything_is_spoken(old, new, line, message, spoken):
    write_stereo("a.wav")
    with pytest.raises(InputError) as raised:
        items_of(GOOD.replace(old, new))
    (report,) = str(raised.value).splitlines()
    assert (report.startswith(f"script.yaml, line {line}: "), message in report, spoken) == (True, True, [])


def test_a_script_pasted_from_a_page_reads_the_same():
    assert items_of(f"```yaml\n{GOOD}```\n".replace(" ", "\xa0").replace("\n", "\r\n")) == items_of(GOOD)


def test_comments_and_numbers_that_are_not_in_doubt_are_read():
    typed = GOOD.replace("voice: john", "voice: john #deep").replace("[dollars]", '["$1,200", 100, 200]')
    items = items_of(typed.replace("John Carter.", "on cheque 1,200 # 1st turn"))
    assert items[0].caller_words == "My name is on cheque 1,200"
    assert items[3].reply_has == ("$1,200", "100", "200")


def test_endless_nesting_is_refused():
    with pytest.raises(InputError, match=r"script\.yaml"):
        items_of("[" * 100_000)


def test_a_scene_is_sent_to_stage():
    with pytest.raises(InputError, match=r"socialcue stage scene\.yaml"):
        load_suite(write_script("- {speaker: ana, say: Hello}"))


def test_stage_writes_a_folder_that_needs_no_cache():
    typed = items_of(GOOD)
    stage("script.yaml", "staged")
    staged = load_suite("staged").items
    assert [item.replace(media="") for item in staged] == [item.replace(media="") for item in typed]
    assert Path("staged/clips/balance.wav").read_bytes() == Path(typed[0].media).read_bytes()
    with pytest.raises(InputError, match="names no assistant"):
        stage("script.yaml", "staged", name="Ada")


def test_a_tilde_in_the_output_folder_means_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    items_of(GOOD)
    stage("script.yaml", "~/staged")
    assert (tmp_path / "home" / "staged" / "suite.json").is_file()


@pytest.mark.parametrize(("name", "colleague"), [("Mister Jeeves", "Kristin"), ("kristin", "Nova")])
def test_the_meetings_take_another_name(name, colleague):
    items = stage("meeting", "mine", name=name).items
    assert [item.caller_words for item in items] == [
        item.caller_words.replace("Nova", "@").replace("Kristin", colleague).replace("@", name)
        for item in MEETING
    ]
    assert {item.target for item in items} == {f"the assistant called {name}"}


@pytest.mark.parametrize("name", ["", "[2]", "a\\1"])
def test_a_name_must_be_words(name):
    with pytest.raises(InputError, match="--name"):
        stage("meeting", "mine", name=name)


def test_the_bundled_meetings_are_those_of_their_script():
    fields = {"id", "tags", "twin", "should_speak", "caller_words", "reference", "target"}
    bundled, typed = (
        [item.model_dump(include=fields) for item in items]
        for items in (MEETING, load_suite(MEETING_SCRIPT).items)
    )
    assert bundled == typed


def test_each_turn_of_the_meetings_has_a_twin_with_the_other_label():
    twins = defaultdict(list)
    for item in MEETING:
        twins[item.twin, item.tags["kind"], item.tags["voice"], item.tags["turn"]].append(item.label)
    assert Counter(tuple(sorted(labels)) for labels in twins.values()) == {("no", "yes"): 40}
    assert len({item.conversation for item in MEETING}) == 16
    assert check("meeting").findings == ()


def test_the_times_of_the_meetings_are_those_that_a_listener_finds():
    for item in MEETING[::7]:
        spans = clip_spans(read_samples(Path(item.media), item.turn_start_s - 0.3, item.at_s + 0.3))
        length_s = item.speech_end_s - item.turn_start_s
        assert (spans[0][0], spans[-1][1]) == pytest.approx((0.3, 0.3 + length_s), abs=0.1), item.id
