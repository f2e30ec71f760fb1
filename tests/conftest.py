import pytest


@pytest.fixture(autouse=True)
def _no_ambient_state(monkeypatch, tmp_path):
    """A test must not find the developer's keys, nor fill their clip cache."""
    for vendor in ("OPENAI", "GEMINI", "GOOGLE", "DASHSCOPE", "OPENROUTER"):
        monkeypatch.delenv(f"{vendor}_API_KEY", raising=False)
    monkeypatch.setenv("SOCIALCUE_CLIP_CACHE_MB", "0")
    monkeypatch.setenv("COLUMNS", "140")
    monkeypatch.chdir(tmp_path)
