"""Tuning: its folds, its budget, its space, and the fit that follows."""

import time
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from boosters_eval import BenchmarkConfig, make_dataset
from boosters_eval.designs import ByGroup, ForwardInTime, Holdout, OutOfBag
from boosters_eval.errors import BoostersEvalWarning, ConfigError, ExecutionError
from boosters_eval.execution.training.fitting import fit_model
from boosters_eval.execution.training.folds import validation_folds
from boosters_eval.execution.training.practical import starting_config, tuned_config
from boosters_eval.execution.training.tuning import search_space, tune
from boosters_eval.metrics import METRICS
from boosters_eval.runners import Runner, Translation, get_runner
from boosters_eval.runners.binning import binning_once
from boosters_eval.suite.search import Search, parse_space

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3))
DATA = make_dataset(X, X[:, 0], "regression", groups=np.arange(200) // 10, time=np.arange(200) // 2)


class Shrunk(Runner):
    """Predicts the first feature times the learning rate, so the best rate is 1."""

    name, stops_early = "shrunk", False

    def __init__(self, before=lambda config: None):
        self.before = before

    def translate(self, config):
        return Translation()

    def train(self, X, y, config):
        self.before(config)
        return config.training.learning_rate

    def predict(self, model, X):
        return model * X[:, 0]


def search(runner, metric="rmse", config=None, **budget):
    split = Holdout().split(DATA, 0)
    folds = validation_folds(Holdout(), split, 0.5, 0)
    return tune(runner, config or BenchmarkConfig(), split.parts()[0], folds, METRICS[metric], Search(**budget))


@pytest.mark.parametrize("design", [Holdout(), OutOfBag(), ByGroup(), ForwardInTime()], ids=lambda d: d.kind)
def test_folds_keep_apart_what_the_design_keeps_apart(design):
    split = design.split(DATA, 1, design.n_folds - 1)
    folds = validation_folds(design, split, 0.2, 1)
    held = np.concatenate([fold.validation for fold in folds])
    assert len(folds) == (2 if design.kind == "time" else 5) and len(set(held)) == len(held)
    for fold in folds:
        train, validation = split.train[fold.train], split.train[fold.validation]
        assert not set(train) & set(validation)
        if design.kind == "group":
            assert not set(DATA.groups[train]) & set(DATA.groups[validation])
        if design.kind == "time":
            assert DATA.time[train].max() < DATA.time[validation].min()


def test_every_fold_trains_on_every_class():
    data = make_dataset(X[:41], [0] * 20 + [1] * 20 + [2], "multiclass")
    split = Holdout().split(data, 0)
    folds = validation_folds(Holdout(), split, 0.2, 0)
    assert len(folds) > 1 and all(set(data.y[split.train[fold.train]]) == {0, 1, 2} for fold in folds)


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_the_search_stays_in_the_users_space_and_finds_its_best(metric):
    tuning = search(Shrunk(), metric, trials=25, space={"learning_rate": [0.5, 2]})
    rates = [attempt.values["learning_rate"] for attempt in tuning.attempts]
    assert len(rates) == 25 and rates[0] == min(rates) == 0.5 and max(rates) <= 2
    assert tuning.chosen == {"learning_rate": pytest.approx(1, abs=0.1)}


class Metered(Shrunk):
    """Takes a simulated millisecond a round for each level of depth and 1,000 rows, and stops after `useful` rounds."""

    stops_early = True

    def __init__(self, useful):
        self.useful, self.clock, self.rows = useful, 0.0, []

    def train(self, X, y, config, validation=None):
        rounds = min(config.n_estimators, self.useful) if validation else config.n_estimators
        self.clock += 1e-6 * rounds * config.max_depth * len(X)
        self.rows.append(len(X))
        return config.max_depth, rounds

    def rounds(self, model):
        return model[1]

    def predict(self, model, X):
        return X[:, 0] + 1 / model[1] + 0.01 * abs(model[0] - 9)


@pytest.mark.parametrize(("rows", "useful"), [(500, 50), (20_000, 100), (20_000, 10**6), (200_000, 300)])
def test_the_search_and_the_final_fit_keep_to_the_budget(monkeypatch, rows, useful):
    x = np.random.default_rng(0).normal(size=(rows, 1))
    split, runner = Holdout().split(make_dataset(x, x[:, 0], "regression"), 0), Metered(useful)
    monkeypatch.setattr(time, "perf_counter", lambda: runner.clock)
    config, train = starting_config(BenchmarkConfig()), split.parts()[0]
    folds = validation_folds(Holdout(), split, 0.2, 0)
    tuning = tune(runner, config, train, folds, METRICS["rmse"], Search(seconds=20 if rows < 1000 else 100))
    searched, budget = max(runner.rows), 20 if rows < 1000 else 100
    fit_model(runner, tuned_config(config, tuning.chosen), train)
    assert 0.7 * budget < runner.clock < 1.25 * budget and len(tuning.attempts) >= 3
    assert searched <= 50_000 and runner.rows[-1] == len(train)


def test_a_setting_that_is_behind_is_given_up_and_the_final_fit_is_slower():
    split, runner = Holdout().split(DATA, 0), Metered(useful=40)
    folds, config = validation_folds(Holdout(), split, 0.2, 0), starting_config(BenchmarkConfig())
    tuning = tune(runner, config, split.parts()[0], folds, METRICS["rmse"], Search(trials=10))
    assert len(runner.rows) < 0.7 * 10 * len(folds)
    assert (tuning.chosen["n_estimators"], tuning.chosen["learning_rate"]) == (40 * 1.25 * 3, 0.0333)
    fixed = tune(runner, config.replace(learning_rate=0.2), split.parts()[0], folds, METRICS["rmse"], Search(trials=2))
    assert fixed.chosen["n_estimators"] == 50 and "learning_rate" not in fixed.chosen


@pytest.mark.parametrize(("seconds", "trials", "most"), [(12, None, 8), (12, 2, 2), (0.5, None, 1)])
def test_a_runner_without_early_stopping_starts_no_fit_after_the_time(monkeypatch, seconds, trials, most):
    fits = []
    monkeypatch.setattr(time, "perf_counter", lambda: len(fits))  # each fit takes a second, and a trial has two
    assert most / 2 <= len(search(Shrunk(fits.append), seconds=seconds, trials=trials).attempts) <= most
    assert len(fits) <= max(seconds, 2)


def test_a_failed_trial_is_recorded_and_the_search_goes_on():
    def fragile(config):
        if config.training.learning_rate > 1:
            raise RuntimeError("too fast")

    tuning = search(Shrunk(fragile), trials=12, space={"learning_rate": [0.1, 0.9, 1.1]})
    assert {attempt.message for attempt in tuning.attempts} == {"", "RuntimeError: too fast"}
    assert tuning.chosen == {"learning_rate": 0.9}
    with pytest.raises(ExecutionError, match=r"every trial .* too fast"):
        search(Shrunk(fragile), trials=2, space={"learning_rate": [2, 3]})


def test_a_runner_searches_what_it_honours_and_says_what_it_does_not():
    xgboost, config = get_runner("xgboost"), starting_config(BenchmarkConfig(n_estimators=5))
    space = {"max_leaves": [4, 8], "native.xgboost.max_delta_step": [0.0, 2], "native.lightgbm.path_smooth": [0, 1]}
    with pytest.warns(BoostersEvalWarning, match="max_leaves is not searched"):
        assert set(search(xgboost, config=config, trials=1, space=space).chosen) == {
            "native.xgboost.max_delta_step",
            "n_estimators",
        }
    assert "max_leaves" in search_space(xgboost, config, space | {"growth_strategy": ["depthwise", "leafwise"]})
    assert "n_estimators" in search_space(Shrunk(), BenchmarkConfig())


def test_a_native_parameter_that_stops_early_keeps_its_validation_rows():
    config = starting_config(BenchmarkConfig(n_estimators=5, native={"lightgbm": {"early_stopping_round": 2}}))
    assert "n_estimators" not in search(get_runner("lightgbm"), config=config, trials=1).chosen


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth=1:3", "did you mean 'max_depth'"),
        ("n_threads=1:4", "unknown setting to search"),
        ("max_depth=8:3", "from low to high"),
        ("max_depth=1.5:3", "max_depth: should be a valid integer"),
        ("l2=0:Infinity", "finite number"),
        ("n_estimators=1:70000000000", "n_estimators: should be"),
        ("growth_strategy=depthwise,sideways", "growth_strategy"),
        ("max_depth", "NAME=LOW:HIGH"),
    ],
)
def test_a_bad_space_is_refused(text, message):
    with pytest.raises(ConfigError, match=message):
        parse_space([text])


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
@pytest.mark.parametrize("kind", ["regression", "binary", "multiclass", "poisson", "ranking", "sparse"])
def test_sharing_the_bins_changes_no_prediction(library, kind):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(600, 3))).add_prefix("x").assign(level=rng.choice(list("abcde"), 600))
    y = np.digitize(table["x0"] + (table["level"] == "b"), [0] if kind == "binary" else [-0.5, 0.5])
    table.loc[::9, "x1"] = np.nan
    if kind == "sparse":
        data = make_dataset(sparse.csr_array(table[["x0", "x2"]].clip(lower=0).to_numpy()), y, "regression")
    elif kind == "ranking":
        data = make_dataset(table, y, kind, groups=np.arange(600) // 20)
    else:
        data = make_dataset(table, y, kind, weights=rng.uniform(0.5, 2, 600))
    parts, runner = (data.take(np.arange(400)), data.take(np.arange(400, 600))), get_runner(library)
    start = BenchmarkConfig(task=data.task, categorical=data.categorical, params="practical", n_estimators=6)
    settings = [{}, {"max_depth": 2, "l2": 5.0, "subsample": 0.7}, {"max_bins": 4}, {"learning_rate": 0.5}]

    def predictions():
        configs = [tuned_config(starting_config(start), values) for values in settings]
        return np.array([fit_model(runner, config, *parts).predict(parts[1]) for config in configs])

    with binning_once():
        shared = predictions()
    assert np.array_equal(shared, predictions()) and not np.allclose(shared[0], shared[2])


def test_a_search_bins_each_fold_once():
    import lightgbm

    with mock.patch.object(lightgbm, "Dataset", wraps=lightgbm.Dataset) as made:
        found = search(get_runner("lightgbm"), config=starting_config(BenchmarkConfig(params="practical")), trials=6)
    assert len(found.attempts) == 6 and made.call_count == 2
