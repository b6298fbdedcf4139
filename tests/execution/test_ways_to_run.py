import importlib.util
import sys

import numpy as np
import pytest

from boosters_eval import ConfigError, DatasetInfo, SuiteConfig, TrainingConfig, make_dataset, run_suite
from boosters_eval.datasets import DATASETS
from boosters_eval.designs import Holdout
from boosters_eval.execution.executor import Executor
from boosters_eval.execution.options import RunOptions
from boosters_eval.execution.run import Evaluation
from boosters_eval.execution.workers import pool

REAL = [name for name in ("xgboost", "lightgbm", "boosters") if importlib.util.find_spec(name)]


def test_scores_are_identical_for_any_number_of_jobs(monkeypatch):
    monkeypatch.setattr(pool, "_STARTUP_COST", 1e-9)
    suite = SuiteConfig(name="t", datasets=["abalone", "iris"], libraries=REAL, seeds=2, n_estimators=10)
    suite = suite.replace(training={"subsample": 0.8})
    one, two, own = (
        run_suite(suite, fresh=True, **way).table for way in ({"jobs": 1}, {"jobs": 2}, {"in_process": True})
    )
    scores = ["poisson_deviance", "logloss", "split"]
    assert (one["status"] == "ok").all()
    assert one[scores].equals(two[scores])
    assert one[scores].equals(own[scores])
    assert two["contended"].any()
    assert not one["contended"].any()


@pytest.mark.parametrize(
    "options",
    [
        {"jobs": 0},
        {"timing": True, "repeats": 800_000_000},
        {"timeout": -1},
        {"in_process": True, "jobs": 2},
        {"timing": True, "client": "tcp://127.0.0.1:1"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(ConfigError):
        run_suite("minimal", **options)


@pytest.mark.parametrize(
    "settings",
    [
        {
            "params": "tuned",
            "tuning_trials": 3,
            "training": {"validation_fraction": 0.5, "max_bins": 16, "learning_rate": 0.2},
        },
        {"training": {"early_stopping_rounds": 2}},
    ],
)
def test_test_rows_influence_neither_tuning_nor_stopping(settings):
    data = DATASETS["diabetes"].load()
    test = Holdout().split(data, 42).test

    def outcome(rows):
        X, y = data.X.copy(), data.y.copy()
        X[rows], y[rows] = np.random.default_rng(0).normal(size=(len(rows), 10)), -1000
        source = DatasetInfo(lambda: make_dataset(X, y, "regression"), name="d")
        suite = SuiteConfig(name="t", datasets=[source], libraries=REAL, n_estimators=60, **settings)
        return run_suite(suite, in_process=True).table

    clean, spoilt_test, spoilt_train = outcome([]), outcome(test), outcome(np.setdiff1d(np.arange(200), test))
    assert clean[["tuned", "rounds"]].equals(spoilt_test[["tuned", "rounds"]])
    assert (spoilt_test["rmse"] > 10 * clean["rmse"]).all()
    assert not clean[["tuned", "rounds"]].equals(spoilt_train[["tuned", "rounds"]])
    assert (clean["rounds"] < 60).any()


def test_tuning_holds_what_the_user_set():
    training = TrainingConfig(learning_rate=0.3)
    suite = SuiteConfig(
        name="t", datasets=["iris"], libraries=["lightgbm"], params="tuned", tuning_trials=2, training=training
    )
    results = run_suite(suite, in_process=True)
    assert "learning_rate" not in results.table["tuned"][0]
    assert "an Optuna search of 2 trials" in results.to_markdown()


@pytest.mark.nightly
def test_a_worker_skips_scikit_learn_for_native_fits_and_still_serves_the_libraries_estimators():
    from lightgbm import LGBMRegressor

    native = SuiteConfig(name="t", datasets=["diabetes"], libraries=["lightgbm", "xgboost"], n_estimators=2)
    wrapped = native.replace(libraries=[], candidates={"wrapped": LGBMRegressor(n_estimators=2)})
    with Executor(RunOptions(jobs=1)) as executor:
        assert Evaluation(native, executor).run().exit_code == 0
        assert list(executor._workers.pool.map(lambda name: name in sys.modules, ["sklearn"])) == [(0, False)]
        assert Evaluation(wrapped, executor).run().exit_code == 0
