import sys
from unittest import mock

import pytest
from toy_builds import plug_in

from boosters_eval.runners import RUNNERS


@pytest.fixture(autouse=True)
def stumps_runner(monkeypatch, here, tmp_path_factory):
    """The runner `stumps`, for this process and its children. Its library comes only from builds."""
    plug_in(site := tmp_path_factory.mktemp("site"))
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "uv"))
    sys.modules.pop("stumps_plugin", None)
    with mock.patch.dict(RUNNERS):
        yield
