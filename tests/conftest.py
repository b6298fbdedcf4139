import importlib
import sys
from unittest import mock

import pytest
from toy import Toy

from boosters_eval.runners import RUNNERS, register_runner


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """No test downloads, shares a cache with another, or sees the developer's data folder."""
    monkeypatch.setenv("BOOSTERS_EVAL_OFFLINE", "1")
    monkeypatch.setenv("BOOSTERS_EVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("MPLBACKEND", "agg")
    for name in ("BOOSTERS_EVAL_DATA", "GITHUB_STEP_SUMMARY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def here(monkeypatch, tmp_path):
    """An empty working directory, with no settings.ini above it."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def toy(monkeypatch, here):
    """The toy library, installed for this process and its children, with the runners `toy` and `twin`."""
    library = Toy(here / "site")
    monkeypatch.syspath_prepend(library.folder)
    monkeypatch.setenv("PYTHONPATH", str(library.folder))
    sys.modules.pop("toy_plugin", None)
    plugin = importlib.import_module("toy_plugin")
    with mock.patch.dict(RUNNERS):
        register_runner(plugin.ToyRunner)
        register_runner(plugin.TwinRunner)
        yield library
