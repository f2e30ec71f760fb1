import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from socialcue.core.errors import InputError
from socialcue.suites import load_suite
from socialcue.suites.socialomni import REVISION
from tests.support.runs import socialcue


def ids(suite):
    return [item.id for item in load_suite(suite).items]


def test_a_fetched_benchmark_is_found_by_its_name(hub):
    printed = socialcue("fetch", "socialomni")
    assert printed.status == 0
    assert "3 who items, 2 when items" in printed.out
    assert "datasets/alexisty/SocialOmni" in printed.out
    suite = load_suite("socialomni")
    assert suite.origin["revision"] == REVISION
    assert [Path(item.media).read_text() for item in suite.items] == ["a video"] * 5


def test_a_part_holds_what_was_asked_for_and_can_be_added_to(hub):
    socialcue("fetch", "socialomni", "--level", 1, "--first", 2, "--out", "part")
    assert ids("part") == ["1", "2"]
    assert len(hub.downloads) == 3
    assert "2 of its 2,000 who items" in load_suite("part").notes["all"]
    socialcue("fetch", "socialomni", "--first", 1, "--out", "part")
    assert ids("part") == ["1", "2", "video_0001"]
    assert len(hub.downloads) == 5


def test_a_stopped_download_resumes_and_mends_a_damaged_clip(hub):
    hub.refused = {"data/level_2/videos/video_0002.mp4"}
    stopped = socialcue("fetch", "socialomni", "--out", "all")
    assert (stopped.status, "the same command resumes" in stopped.err) == (3, True)
    with pytest.raises(InputError, match="unfinished"):
        load_suite("all")
    Path("all/data/level_1/videos/video_1.mp4").write_text("a v")
    hub.refused, hub.downloads = set(), []
    assert socialcue("fetch", "socialomni", "--out", "all").status == 0
    assert sorted(Path(name).name for name in hub.downloads) == ["video_0002.mp4", "video_1.mp4"]
    assert len(ids("all")) == 5


def test_labels_that_someone_corrected_are_not_fetched_again(hub):
    socialcue("fetch", "socialomni", "--level", 1, "--out", "all")
    [labels] = Path("all/data/level_1").glob("*.json")
    labels.write_text(corrected := labels.read_text() + "\n\n")
    os.utime(labels, (time.time() + 60,) * 2)
    assert socialcue("fetch", "socialomni", "--out", "all").status == 0
    assert labels.read_text() == corrected


def test_a_clip_that_the_data_set_lacks_is_unavailable(hub):
    del hub.files["data/level_1/videos/video_2.mp4"]
    assert "video_2.mp4" in socialcue("fetch", "socialomni", "--out", "all").err
    assert [item.id for item in load_suite("all").items if item.unavailable] == ["2"]


@pytest.mark.filterwarnings("ignore:Not enough free disk")
def test_free_disk_is_checked_before_any_clip(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    printed = socialcue("fetch", "socialomni")
    assert (printed.status, "Free some space" in printed.err) == (2, True)
    assert not any("videos" in name for name in hub.downloads)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["social-omni"], "Did you mean 'socialomni'"),
        (["socialomni", "--level", 3], "no level 3"),
        (["socialomni", "--first", 0], "at least 1"),
    ],
)
def test_mistakes_are_named(hub, arguments, message):
    printed = socialcue("fetch", *arguments)
    assert (printed.status, message in printed.err) == (2, True)
