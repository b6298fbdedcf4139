"""Finding runners by name, without importing their libraries."""

import subprocess
import sys

import cloudpickle
import pytest

from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import BoostersEvalWarning, ConfigError, UnavailableError
from boosters_eval.runners import RUNNERS, Runner, XGBoostRunner, get_runner, register_runner, runner_names


@pytest.fixture(autouse=True)
def restored():
    before = dict(RUNNERS)
    yield
    RUNNERS.clear()
    RUNNERS.update(before)


def test_planning_imports_no_library():
    script = """
import sys
from boosters_eval.config import BenchmarkConfig
from boosters_eval.runners import get_runner, runner_names
for runner in map(get_runner, runner_names()):
    config = BenchmarkConfig(training={"n_threads": 0, "native": {runner.name: {"learning_rate": 1}}})
    runner.translate(config), runner.unsupported(config), runner.unavailable()
print(sorted({"boosters", "xgboost", "lightgbm", "catboost", "sklearn", "numba"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_built_in_runners_travel_to_workers():
    assert runner_names() == ["boosters", "xgboost", "lightgbm", "sklearn", "catboost", "componentwise"]
    for runner in map(get_runner, runner_names()):
        config = BenchmarkConfig(booster_type=runner.booster_types[0])
        assert cloudpickle.loads(cloudpickle.dumps(runner)).translate(config) == runner.translate(config)


def test_registering():
    @register_runner
    class Mine(XGBoostRunner):
        name = "mine"

    assert type(get_runner("mine")) is Mine and runner_names()[-1] == "mine"
    assert register_runner(instance := Mine()) is instance is get_runner("mine")
    with pytest.warns(BoostersEvalWarning, match="replaces the built-in runner 'xgboost'"):
        register_runner(type("Nameless", (XGBoostRunner,), {}))


@pytest.mark.parametrize(
    ("runner", "message"),
    [
        (object(), "is not a Runner"),
        (type("Half", (Runner,), {"name": "half", "train": print}), "predict"),
        (type("Nameless", (Runner,), {"train": print, "predict": print}), "needs a name"),
    ],
)
def test_what_cannot_be_registered(runner, message):
    with pytest.raises(ConfigError, match=message):
        register_runner(runner)


def test_plug_ins(tmp_path, monkeypatch):
    (info := tmp_path / "plug-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plug\nVersion: 1.0\n")
    points = "good = plug_good:Good\nbroken = plug_broken:Runner\nxgboost = plug_good:Good\n"
    (info / "entry_points.txt").write_text(f"[boosters_eval.runners]\n{points}")
    (tmp_path / "plug_good.py").write_text("import boosters_eval.runners as r\nclass Good(r.LightGBMRunner): pass\n")
    (tmp_path / "plug_broken.py").write_text("raise SystemExit('no licence')\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(BoostersEvalWarning, match="another runner is named 'xgboost'"):
        assert runner_names()[-2:] == ["good", "broken"]
        good, broken = get_runner("good"), get_runner("broken")
    assert (good.name, good.unavailable(), type(get_runner("xgboost"))) == ("good", None, XGBoostRunner)
    assert "SystemExit: no licence" in broken.unavailable()
    with pytest.raises(UnavailableError, match="plug_broken"):
        broken.train(None, None, BenchmarkConfig())
