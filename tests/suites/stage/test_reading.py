from pathlib import Path

import pytest

from socialcue.core.errors import InputError
from socialcue.suites.stage.script import read_scripts
from tests.support.scenes import CAST, write_script

GOOD = """\
factor: shot
cast:
  ana: {voice: kristin, wears: green jacket}
  ben: {voice: john, wears: red shirt}
lines:
  - speaker: ana
    say: Is it raining?
    when: {target: ben, should_speak: yes, reply: It is.}
  - speaker: ben
    say: No
    shot: speaker
  - speaker: ben
    say: It has stopped.
    who: yes
    twins:
      near: {shot: speaker}
      away: {shot: reaction}
"""


def read(text):
    Path("scene.yaml").write_text(text)
    return read_scripts(Path("scene.yaml"))[Path("scene.yaml")]


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("speaker: ana", "speaker: anna", 6, "unknown speaker 'anna'. Did you mean 'ana'?"),
        ("    shot: speaker", "    shot: zoom", 11, "unknown shot 'zoom'. Choose from: speaker, wide"),
        ("shot: reaction", "shot: reacton", 17, "unknown shot 'reacton'. Did you mean 'reaction'?"),
        ("voice: john", "voice: jon", 4, "unknown voice 'jon'. Did you mean 'john'?"),
        ("    shot: speaker", "    shoot: speaker", 11, "unknown key 'shoot'. Did you mean 'shot'?"),
        ("    twins:", "    twin:", 15, "Did you mean 'twins'?"),
        ("lines:", "line:", 5, "unknown key 'line'. Did you mean 'lines'?"),
        ("wears: red", "wear: red", 4, "unknown key 'wear'. Did you mean 'wears'?"),
        ("target: ben", "target: bob", 8, "unknown speaker 'bob'"),
        ("target: ben", "target: ana", 8, "ana is the one who says this line"),
        ("{shot: reaction}", "{over: {speaker: eve, say: Oh}}", 17, "unknown speaker 'eve'"),
        ("It is.", "Yes, it is.", 8, "text with a comma needs quotes"),
        ("should_speak: yes", "should_speak: no", 8, "a reply needs should_speak: yes"),
        ("should_speak: yes, ", "", 8, "'should_speak' is missing"),
        ("red shirt", "green shirt", 4, "ana already has the colour green"),
        ("red shirt", "shirt", 4, "a colour and a garment"),
        ("voice: john", "voice: kristin", 4, "ana already has the voice kristin"),
        ("say: No", "say: ...", 10, "no word to say"),
        ("say: No", "say: No: never", 10, "not valid YAML"),
        ("say: No", "say: No\n    say: Yes", 11, "'say' is given twice"),
        ("say: No", "say: No\n    only: far", 11, "unknown twin 'far'"),
        ("say: No", "say: No\n    pause_s: long", 11, "'pause_s' should be a valid number"),
        ("say: No", "say: No\n    why: {question: Q, options: [a, b], answer: A}", 11, "not an option"),
        ("    shot: speaker", "    twins: {near: {}, awy: {}}", 17, "unknown twin 'away'"),
        ("factor: shot", "set: home", 15, "twins need a 'factor'"),
        ("away: {shot: reaction}", "away: reaction", 15, "each twin's name and keys"),
        ("raining?", "raining?\n    pause_s: 0.2", 8, "pause_s of at least 0.4"),
        ("raining?", "raining?\n    shot: speaker", 9, "ben has not been on screen"),
        ("    shot: speaker", "    shot: off screen", 14, "ben has not been seen speaking"),
    ],
)
def test_a_mistake_is_reported_with_its_line(old, new, line, message):
    with pytest.raises(InputError) as raised:
        read(GOOD.replace(old, new))
    reports = [report for report in str(raised.value).splitlines() if message in report]
    assert len(reports) == 1
    assert f"scene.yaml, line {line}: " in reports[0]


@pytest.mark.parametrize("text", ["", "- a\n- b", "Just words.", "a: &a [*a]", "\0\1\2"])
def test_a_file_of_another_kind_is_refused(text):
    with pytest.raises(InputError, match=r"scene\.yaml"):
        read(text)


def test_mistakes_in_a_folder_are_reported_together():
    write_script("- {speaker: eve, say: Hello}", name="scenes/a.yaml")
    write_script("- {speaker: ana, say: Hello, tone: shrill}", name="scenes/b.YML")
    with pytest.raises(InputError, match=r"(?s)a\.yaml, line 5.*b\.YML, line 5"):
        read_scripts(Path("scenes"))


def test_two_scripts_may_not_share_a_name():
    for name in ("a.yaml", "a.yml"):
        write_script("- {speaker: ana, say: Hello}", name=f"scenes/{name}")
    with pytest.raises(InputError, match="same scene"):
        read_scripts(Path("scenes"))


def test_words_that_yaml_takes_for_other_values_stay_words():
    assert read(GOOD)["near"].lines[1].say == "No"
    assert read(GOOD.replace("say: No", "say: 10:30"))["near"].lines[1].say == "10:30"


def test_a_script_saved_on_windows_reads_the_same():
    expected = read(GOOD)
    Path("scene.yaml").write_bytes(GOOD.replace("\n", "\r\n").encode("utf-16"))
    assert read_scripts(Path("scene.yaml"))[Path("scene.yaml")] == expected


def test_a_twin_changes_only_the_keys_that_it_names():
    lines = """
        - speaker: ana
          when: {target: ben}
          twins:
            done: {say: I left., when: {should_speak: yes}}
            going: {say: I left the, when: {should_speak: no}}
        - {speaker: ana, say: house., only: going}
    """
    (scenes,) = read_scripts(write_script(lines, f"factor: pause\n{CAST}")).values()
    done, going = scenes.values()
    assert (done.transcript(), going.transcript()) == ("I left.", "I left the house.")
    assert done.lines[0].when.to_data() == {"target": "ben", "should_speak": True}
    assert going.lines[0].when.to_data() == {"target": "ben", "should_speak": False}
