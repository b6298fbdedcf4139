"""Estimators, runners and data sets that are named as `module:name`, or by an entry point."""

import sys

import pytest

from boosters_eval import ConfigError, compare
from boosters_eval.config import BenchmarkConfig
from boosters_eval.datasets import all_datasets, get_dataset
from boosters_eval.runners import get_runner

ESTIMATORS = "from sklearn.tree import DecisionTreeClassifier as OwnClassifier, DecisionTreeRegressor as OwnRegressor\n"
OTHERS = """
import numpy as np
from boosters_eval import DatasetInfo
from boosters_eval.runners import LightGBMRunner

class OwnRunner(LightGBMRunner): ...

def steps():
    X = np.random.default_rng(0).normal(size=(200, 2))
    return X, X[:, 0].round(1) * 10.5

SHORT = DatasetInfo(steps, "regression", training={"n_estimators": 3})
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "own_trees.py").write_text(ESTIMATORS)
    (tmp_path / "own_code.py").write_text(OTHERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if folder])
    yield
    for name in ("own_trees", "own_code"):
        sys.modules.pop(name, None)


def test_modules_of_the_working_directory_run_in_workers():
    libraries = ["own_trees:OwnRegressor+OwnClassifier", "own_code:OwnRunner"]
    rows = compare(["own_code:SHORT", "iris"], libraries=libraries, seeds=1, quiet=True).to_dataframe()
    assert rows["status"].tolist() == ["ok"] * 4 and "own_trees" not in sys.modules
    rows = rows.set_index(["dataset", "library"])
    assert (
        rows.loc[("own_code:SHORT", libraries[0]), "r2"] > 0.95 and rows.loc[("iris", libraries[0]), "accuracy"] > 0.8
    )
    assert rows.loc[("own_code:SHORT", libraries[1]), "rounds"] == 3


@pytest.mark.parametrize("name", ["own_trees:OwnRegressor", "sklearn.linear_model:Ridge"])
def test_an_estimator_is_skipped_for_a_task_that_it_does_not_suit(name):
    assert "this is a binary task" in get_runner(name).unsupported(BenchmarkConfig(task="binary"))
    assert get_runner(name).unsupported(BenchmarkConfig()) is None


def test_a_data_set_from_a_function_or_an_entry_point(tmp_path, monkeypatch):
    assert get_dataset("own_code:steps").load().task == "regression"
    (info := tmp_path / "site" / "own-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[boosters_eval.datasets]\nshort = own_code:SHORT\nbroken = nowhere:x\n")
    monkeypatch.syspath_prepend(info.parent)
    assert {"short", "broken"} <= set(all_datasets()) and get_dataset("short").training.n_estimators == 3
    with pytest.raises(ConfigError, match="cannot load the data set 'nowhere:x'"):
        get_dataset("broken")


@pytest.mark.parametrize(
    ("data", "library", "message"),
    [
        ("own_code:stpes", "lightgbm", "has no attribute 'stpes'"),
        ("own_code:np", "lightgbm", "must be a DatasetInfo or a function"),
        ("iris", "own_code:OtherRunner", "cannot load the runner"),
    ],
)
def test_a_wrong_name(data, library, message):
    with pytest.raises(ConfigError, match=message):
        compare(data, libraries=[library], seeds=1, in_process=True, quiet=True)
