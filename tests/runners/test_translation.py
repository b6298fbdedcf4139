"""The translation, against the real libraries, on the probes of the parity check."""

import json
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from boosters_eval.config import BenchmarkConfig, TrainingConfig
from boosters_eval.parity import PROBES
from boosters_eval.runners import get_runner
from boosters_eval.tasks import Task

LIBRARIES = ["boosters", "xgboost", "lightgbm", "sklearn", "catboost"]
INSTALLED = [name for name in LIBRARIES if not get_runner(name).unavailable()]
MODELS = [(name, str(booster)) for name in INSTALLED for booster in get_runner(name).booster_types]


@pytest.mark.parametrize(
    "name", ["regression", "binary", "multiclass", "poisson", "leafwise_multiclass", "weights_binary", "missing"]
)
def test_libraries_agree(name):
    predictions = [PROBES[name].predictions(get_runner(library)) for library in INSTALLED if library != "catboost"]
    assert predictions[0].std(axis=0).min() > 0.1
    for first, second in combinations(predictions, 2):
        np.testing.assert_allclose(first, second, atol=1e-5, rtol=0)


# For each field: the settings under which it matters, and another value for it.
STOPPING = {"early_stopping_rounds": 2, "n_estimators": 40, "learning_rate": 0.9}
CHANGES = {
    "n_estimators": ({}, 6),
    "learning_rate": ({}, 0.2),
    "max_depth": ({}, 2),
    "max_leaves": ({"growth_strategy": "leafwise"}, 5),
    "growth_strategy": ({}, "leafwise"),
    "l1": ({}, 30.0),
    "l2": ({}, 30.0),
    "min_child_weight": ({}, 100.0),
    "min_gain": ({}, 40.0),
    "subsample": ({}, 0.5),
    "colsample": ({}, 0.4),
    "max_bins": ({}, 4),
    "linear_l2": ({}, 300.0),
    "early_stopping_rounds": (STOPPING | {"early_stopping_rounds": None}, 2),
    "validation_fraction": (STOPPING, 0.5),
}


@cache
def predictions(library, booster, seed=0, **fields):
    runner, rows = get_runner(library), PROBES["regression"].rows()
    config = BenchmarkConfig(booster_type=booster, seed=seed, training={"n_estimators": 4, "max_depth": 4} | fields)
    return runner.predict(runner.train(rows.X, rows.y, config), rows.X)


def test_every_field_is_tried():
    assert set(CHANGES) | {"n_threads", "native", "monotone"} == set(TrainingConfig.model_fields)


@pytest.mark.parametrize("field", CHANGES)
@pytest.mark.parametrize(("library", "booster"), MODELS)
def test_a_field_changes_the_model_or_is_reported(library, booster, field):
    context, value = CHANGES[field]
    changed = context | {field: value}
    reported = get_runner(library).translate(BenchmarkConfig(booster_type=booster, training=changed)).unhonoured
    if field in reported:
        assert len(reported[field]) > 10
    else:
        assert np.abs(predictions(library, booster, **changed) - predictions(library, booster, **context)).max() > 1e-4


@pytest.mark.parametrize("library", [name for name in INSTALLED if name != "sklearn"])
def test_the_seed_draws_the_sample_of_rows(library):
    first, second = (predictions(library, "gbdt", seed, subsample=0.5) for seed in (0, 1))
    assert np.abs(first - second).max() > 1e-3


@pytest.mark.parametrize(
    ("library", "booster", "fields", "expected"),
    [
        ("xgboost", "gbdt", {}, set()),
        ("boosters", "gblinear", {"max_depth": 6, "l1": 1}, set()),
        ("boosters", "gblinear", {"max_depth": 3, "subsample": 0.5}, {"max_depth", "subsample"}),
        ("boosters", "gbdt", {"l1": 1, "colsample": 0.5, "subsample": 0.5}, {"l1", "colsample"}),
        ("lightgbm", "gbdt", {"max_leaves": 9, "linear_l2": 2}, {"max_leaves", "linear_l2"}),
        ("lightgbm", "gbdt", {"growth_strategy": "leafwise", "max_leaves": 9, "max_depth": 3}, {"max_depth"}),
        ("lightgbm", "linear_trees", {"growth_strategy": "leafwise", "max_depth": 3, "linear_l2": 2}, set()),
        ("lightgbm", "gbdt", {"max_depth": 18, "validation_fraction": 0.3}, {"max_depth", "validation_fraction"}),
        ("xgboost", "gbdt", {"l2": 3, "l1": 1, "native": {"xgboost": {"lambda": 5}, "lightgbm": {"a": 1}}}, {"l2"}),
        ("sklearn", "gbdt", {"max_bins": 300}, {"min_child_weight", "max_bins"}),
        ("catboost", "gbdt", {"max_depth": 17}, {"min_child_weight", "max_depth"}),
    ],
)
def test_unhonoured_fields(library, booster, fields, expected):
    translation = get_runner(library).translate(BenchmarkConfig(booster_type=booster, training=fields))
    assert set(translation.unhonoured) == expected


@pytest.mark.parametrize("library", LIBRARIES)
def test_translations_are_json(library):
    runner = get_runner(library)
    for task in Task:
        for booster in runner.booster_types:
            config = BenchmarkConfig(task=task, booster_type=booster, training={"early_stopping_rounds": 3})
            native = runner.translate(config).native
            assert json.loads(json.dumps(native, allow_nan=False)) == native


@pytest.mark.parametrize("library", ["boosters", "xgboost", "lightgbm", "sklearn"])
def test_defaults_is_the_library_as_it_comes(library):
    module, runner, rows = pytest.importorskip(library), get_runner(library), PROBES["mostly_zero"].rows()
    config = BenchmarkConfig(params="defaults", training={"n_estimators": 3, "max_depth": 6, "n_threads": 1})
    assert set(runner.translate(config).unhonoured) == {"n_estimators", "max_depth"}
    if library == "boosters":
        model = module.GBDTModel.train(module.Dataset(rows.X, rows.y), n_threads=1)
        expected = model.predict(module.Dataset(rows.X), n_threads=1)[:, 0]
    elif library == "sklearn":
        from sklearn.ensemble import HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            expected = HistGradientBoostingRegressor().fit(rows.X, rows.y).predict(rows.X)
    else:
        own = module.XGBRegressor(n_jobs=1) if library == "xgboost" else module.LGBMRegressor(n_jobs=1, verbose=-1)
        expected = own.fit(rows.X, rows.y).predict(rows.X)
    np.testing.assert_allclose(runner.predict(runner.train(rows.X, rows.y, config), rows.X), expected, atol=1e-6)


@pytest.mark.parametrize("library", [name for name in ("boosters", "xgboost") if name in INSTALLED])
def test_gblinear_converges_to_ridge_on_standardised_features(library):
    from sklearn.linear_model import Ridge
    from sklearn.preprocessing import scale

    runner, rows = get_runner(library), PROBES["regression"].rows()
    config = BenchmarkConfig(booster_type="gblinear", training={"l2": 300, "learning_rate": 0.5})
    X = rows.X * [1, 10, 100, 1, 1] + 1000
    expected = Ridge(alpha=300).fit(scale(X), rows.y).predict(scale(X))
    np.testing.assert_allclose(runner.predict(runner.train(X, rows.y, config), X), expected, atol=1e-3)
