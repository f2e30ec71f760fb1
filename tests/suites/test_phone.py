"""The bundled `phone` suite says of its sound only what is so."""

from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from socialcue import check, load_suite
from socialcue.media.sound import read_samples
from socialcue.speech.activity import clip_spans

ITEMS = load_suite("phone").items
TURNS = [item for item in ITEMS if item.axis == "when"]
OVERLAPS = [item for item in ITEMS if item.axis == "overlap"]


def test_it_has_no_error():
    assert [finding for finding in check("phone").findings if finding.level == "error"] == []


def test_each_paused_turn_has_a_fluent_twin_in_the_same_recording():
    twins = defaultdict(list)
    for item in TURNS:
        twins[item.twin, item.recording, item.tags["voice"]].append(item.tags["pause"])
    assert Counter(map(tuple, twins.values())) == {
        (kind, "none"): 8 for kind in ("digits", "lookup", "clause")
    }


def test_the_times_of_a_turn_are_those_that_a_listener_finds():
    for item in TURNS:
        spans = clip_spans(read_samples(Path(item.media), 0, item.speech_end_s + 0.5))
        pause_s = max((later[0] - earlier[1] for earlier, later in pairwise(spans)), default=0)
        assert (spans[0][0], spans[-1][1]) == pytest.approx((item.turn_start_s, item.speech_end_s), abs=0.05)
        if item.tags["pause"] == "none":
            assert pause_s < 0.3, item.id
        else:
            assert 0.4 <= float(item.tags["pause_s"]) <= 1.5
            assert pause_s == pytest.approx(float(item.tags["pause_s"]), abs=0.06), item.id


def test_every_kind_of_event_is_there_and_some_are_soft():
    assert set(Counter(item.kind for item in OVERLAPS).values()) == {16}
    levels = defaultdict(list)
    for item in OVERLAPS:
        for media, cut in item.sounds.values():
            levels[item.kind, item.tags["level"]].append(
                read_samples(Path(media), cut.start_s, cut.end_s).std()
            )
    for kind in ("interruption", "backchannel", "aside", "noise"):
        assert 0.003 < min(levels[kind, "soft"]) <= max(levels[kind, "soft"]) < min(levels[kind, "normal"])
