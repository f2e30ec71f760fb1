import pytest
from huggingface_hub import constants, hf_api

from tests.support.leaderboard import GitHub
from tests.support.socialomni import Hub, level_1, level_2, official_files


@pytest.fixture
def github(monkeypatch, tmp_path):
    with GitHub() as site:
        monkeypatch.setenv("SOCIALCUE_GITHUB_URL", site.url)
        monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path / "cache"))
        site.pin(monkeypatch)
        yield site


@pytest.fixture
def hub(monkeypatch, github):
    files = official_files([level_1(n) for n in (1, 2, 3)], [level_2(n) for n in (1, 2)], clip="a video")
    github.publish([level_1(n) for n in (1, 2, 3)], [level_2(n) for n in (1, 2)])
    with Hub(files) as hub:
        # The hub's library reads HF_ENDPOINT only when it is imported.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(hf_api.api, "endpoint", hub.url)
        yield hub
