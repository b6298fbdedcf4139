import importlib.util
import os
import signal
import threading

import numpy as np
import pytest

from boosters_eval import ConfigError, DatasetInfo, ExecutionError, SuiteConfig, TrainingConfig, make_dataset, run_suite
from boosters_eval.baseline import record_baseline, run_check
from boosters_eval.datasets import DATASETS
from boosters_eval.designs import Holdout
from boosters_eval.execution import pool

TOY = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"], seeds=6)
REAL = ["xgboost", "lightgbm", *["boosters"] * bool(importlib.util.find_spec("boosters"))]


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


def test_timing_interleaves_repeats_and_measures_memory(toy):
    suite = TOY.replace(libraries=["toy", "twin"], seeds=2)
    run_suite(suite)
    toy.fits()
    results = run_suite(suite, timing=True, repeats=2)
    assert [seed for _, seed in toy.fits()] == [42] * 6 + [43] * 4  # a warm-up round, then two a split
    assert results.table["peak_memory_mb"].notna().all()
    assert not results.table[["contended", "reused"]].any(axis=None)
    assert "median of 2 fits" in results.to_markdown()


@pytest.mark.parametrize(
    "options",
    [{"jobs": 0}, {"timeout": -1}, {"in_process": True, "jobs": 2}, {"timing": True, "client": "tcp://127.0.0.1:1"}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(ConfigError):
        run_suite("minimal", **options)


@pytest.mark.parametrize(
    "settings", [{"params": "tuned", "tuning_trials": 4}, {"training": {"early_stopping_rounds": 2}}]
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
    assert "tuned: 2 Optuna trials" in results.to_markdown()


@pytest.fixture
def cluster(toy):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as local,
        distributed.Client(local) as client,
    ):
        yield client


def test_dask_gives_the_same_scores_with_a_worker_killed_and_a_library_crashing(toy, cluster):
    toy.build("abort", seed=47, pause=0.3)
    expected = run_suite(TOY, jobs=1).table
    toy.fits()
    victim = next(iter(cluster.run(os.getpid).values()))
    killer = threading.Thread(target=lambda: (toy.wait_for_fits(3), os.kill(victim, signal.SIGKILL)))
    killer.start()
    table = run_suite(TOY, client=cluster.scheduler.address, fresh=True).table
    killer.join()
    assert table["status"].tolist() == ["ok"] * 5 + ["failed"]
    assert table[["rmse", "message"]].equals(expected[["rmse", "message"]])
    assert victim not in cluster.run(os.getpid).values()


def test_dask_workers_with_another_build_cannot_gate_and_with_another_version_are_refused(toy, cluster, here):
    record_baseline(run_suite(TOY, in_process=True), "main.json")
    (here / "other").mkdir()
    (here / "other/toylib.py").write_text((toy.folder / "toylib.py").read_text())
    cluster.run(lambda folder: __import__("sys").path.insert(0, folder), str(here / "other"))
    toy.build("worse")
    with pytest.warns(UserWarning, match="another build"):
        assert run_check("main.json", client=cluster).exit_code == 2

    toy.fits()
    (here / "other/toylib.py").write_text("__version__ = '0.9'")
    with pytest.raises(ExecutionError, match=r"is refused: it has toy 0\.9, not 1\.0"):
        run_suite(TOY, client=cluster)
    assert not toy.fits()
