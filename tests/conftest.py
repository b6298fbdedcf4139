import pytest


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test downloads, shares a cache with another, or sees the developer's data folder."""
    monkeypatch.setenv("BOOSTERS_EVAL_OFFLINE", "1")
    monkeypatch.setenv("BOOSTERS_EVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name in ("BOOSTERS_EVAL_DATA", "GITHUB_STEP_SUMMARY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
