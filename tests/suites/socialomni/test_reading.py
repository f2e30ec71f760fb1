import json
from pathlib import Path

import pytest

from socialcue.core.errors import InputError
from socialcue.suites import load_suite
from socialcue.suites.socialomni import seconds_of, span_of
from tests.support.recordings import SHARED, needs_shared
from tests.support.socialomni import level_1, level_2, write_benchmark


@pytest.mark.parametrize(
    ("spelling", "span_s"),
    [
        ("from 0:06 to 0:12", (6, 12)),
        ("from 0:00 to 0:02 seconds", (0, 2)),
        ("from the 15th second to the 20th second", (15, 20)),
        ("between the 19th and 23th second", (19, 23)),
        ("between second 3 and 5", (3, 5)),
        ("at the 2th and 6th second", (2, 6)),
        ("at 0:05", (5, 5)),
        ("from 0：58 to 1： 02", (58, 62)),
        ("from 0:03to 0:04", (3, 4)),
        ("between the 2 men at 3-4.5s", (3, 4.5)),
        ("to the 2 or 3 men", None),
        ("from 0:12 to 0:06", None),
        ("at 0:99", None),
    ],
)
def test_every_spelling_of_a_span(spelling, span_s):
    assert span_of(f"What happened {spelling}?") == span_s


def test_a_timestamps_third_field_is_hundredths():
    assert [seconds_of(stamp) for stamp in ("00:17:00", "01:02:50", "0:17", "17", 17)] == [
        17,
        62.5,
        17,
        17,
        17,
    ]


def test_both_levels_become_items():
    suite = load_suite(
        write_benchmark([level_1(4)], [level_2(1, metadata={"num_people": 2}), level_2(2, "B")])
    )
    who, yes, no = suite.items
    assert (who.id, who.answer, who.span_s, who.tags["consistency"]) == ("4", "A", (0, 1), "consistent")
    assert who.options == ("Ann says hello.", "Bo says hello.", "Ann says bye.", "Bo says bye.")
    assert who.media == str(Path("benchmark/data/level_1/videos/video_4.mp4").resolve())
    assert (yes.id, yes.at_s, yes.target, yes.tags) == ("video_0001", 1, "guest 1", {"num_people": "2"})
    assert (yes.has_reply, no.should_speak) == (True, False)
    assert "1 of its 2,000 who items and 2 of its 200 when items" in suite.notes["all"]


@pytest.mark.parametrize(
    ("dialogue", "context"),
    [
        ("Fine. How are you?  I  AM fine. And you?", "Fine. How are you?"),
        ("I am fine. Really? I am fine.", "I am fine. Really?"),
        ("İİİ? Iam fine.", "İİİ?"),
        ("Something else.", None),
    ],
)
def test_judges_get_what_precedes_the_last_occurrence_of_the_reference(dialogue, context):
    (item,) = load_suite(write_benchmark(when=[level_2(1, reference=" I am fine.", full_asr=dialogue)])).items
    assert (item.context, item.full_context) == (context, dialogue)


def test_the_core_is_the_default_and_all_are_on_offer():
    folder = write_benchmark(when=[level_2(number) for number in range(1, 210)])
    core = load_suite(folder)
    assert (len(core.items), len(load_suite(folder, all_items=True).items)) == (200, 209)
    assert core.origin["whole"] == "2"
    assert "all" not in core.notes


def test_any_part_of_the_layout_is_recognised_by_content():
    folder = write_benchmark([level_1(1)], [level_2(1)], clip="video")
    parts = ("data", "data/level_1", "data/level_2/annotations.json")
    assert [len(load_suite(folder / part).items) for part in parts] == [2, 1, 1]
    Path("copy.txt").write_text(json.dumps([level_2(1)]))
    for media in (folder, folder / "data/level_2", folder / "data/level_2/videos"):
        assert Path(load_suite("copy.txt", media=media).items[0].media).is_file()


def test_faulty_records_are_named_together():
    folder = write_benchmark(
        [level_1(1, correct_answer="E")], [level_2(2, timestamp="soon"), level_2(3, "C")]
    )
    with pytest.raises(InputError, match=r"(?s)item 1: answer 'E'.*video_0002: .*soon.*video_0003"):
        load_suite(folder)


@needs_shared("socialomni/level1_sample.json", "socialomni/level2_sample.json")
def test_the_real_records():
    items = {item.id: item for item in load_suite(SHARED / "socialomni").items}
    assert len(items) == 11
    assert (items["1999"].span_s, items["video_0001"].at_s) == ((15, 20), 17)
    assert items["video_0001"].target == "the man with his hand on the woman's shoulder"
    assert items["video_0145"].context.endswith("an obedient son to your mother.")
