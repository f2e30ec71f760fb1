import os
import re
import shlex
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_api

from socialcue.core.errors import InputError
from socialcue.suites import load_suite
from socialcue.suites.socialomni import REVISION
from tests.support.manual import marked
from tests.support.recordings import write_recording
from tests.support.runs import socialcue
from tests.support.services.chat import ChatService
from tests.support.socialomni import Hub, level_1, level_2, official_files
from tests.support.tex import compiled


@pytest.fixture
def hub(monkeypatch, tmp_path):
    files = official_files([level_1(n) for n in (1, 2, 3)], [level_2(n) for n in (1, 2)], clip="a video")
    with Hub(files) as hub:
        # The hub's library reads HF_ENDPOINT only when it is imported.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(hf_api.api, "endpoint", hub.url)
        monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path / "cache"))
        yield hub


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


@pytest.mark.slow
def test_the_manual_goes_from_fetch_to_a_compiled_table(hub):
    clip = write_recording("clip.mp4", 1.5, fps=4, size=(64, 48)).read_bytes()
    hub.files = official_files([level_1(1)], [level_2(n, "AB"[n % 4 == 0]) for n in range(200)], clip)
    *commands, last = marked("README.md", "paper") + marked("docs/benchmark.md", "paper")
    with (
        ChatService("vllm", lambda call: "Sleep tight." if "say next" in call.prompt else "A") as model,
        ChatService("openai", lambda call: '{"reason": "It fits.", "score": 50}') as judge,
    ):
        for command in commands:
            command = re.sub(r"vllm:\S+", f"{model.spec()} --no-probe", command)
            printed = socialcue(*shlex.split(re.sub(r"openai:\S+", judge.spec(), command))[1:])
            assert printed.status == 0, printed.err
    text = compiled(last.removeprefix("pdflatex "))
    assert re.search(r"My model +0\.0 +75\.0 +42\.9 +50\.0 +50\.0 +100\.0 +50\.0", text)
    assert re.search(r"Sent: pictures only\s+Gemini 2.5 Pro \(v3\) +– +52\.5", text)
    assert "picture at source quality and 2 fps" in Path("method.txt").read_text()
