"""What every built-in runner does with each task and each kind of input."""

import os
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import BoostersEvalWarning, ConfigError
from boosters_eval.parity import PROBES
from boosters_eval.runners import Validation, get_runner
from boosters_eval.runners.encoders import Expand, Recode
from boosters_eval.tasks import Task

LIBRARIES = [n for n in ("boosters", "xgboost", "lightgbm", "sklearn", "catboost") if not get_runner(n).unavailable()]
MODELS = [(name, str(booster)) for name in LIBRARIES for booster in get_runner(name).booster_types]
SMALL = {"n_estimators": 8, "max_depth": 3, "learning_rate": 0.5}


def fit_predict(library, X, y, new=None, weights=None, **config):
    runner = get_runner(library)
    model = runner.train(X, y, BenchmarkConfig(**{"training": SMALL} | config), weights=weights)
    return runner.predict(model, X if new is None else new)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("library", "booster", "task"),
    [(*model, task) for model in MODELS for task in Task if task in get_runner(model[0]).tasks and task.unit == "row"],
)
def test_each_task_learns_in_silence(library, booster, task, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, before = PROBES["regression" if task is Task.QUANTILE else task].rows(), dict(os.environ)
    X = np.where(np.random.default_rng(0).random(rows.X.shape) < 0.05, np.nan, rows.X)
    X.flags.writeable = False
    training = SMALL | {"early_stopping_rounds": 3}
    config = {"task": task, "booster_type": booster, "categorical": (1,), "training": training}
    predicted = fit_predict(library, X, rows.y, weights=1 + rows.X[:, 0], **config)
    assert predicted.shape == ((len(X), 3) if task is Task.MULTICLASS else (len(X),))
    assert np.corrcoef(predicted @ [0, 1, 2] if predicted.ndim == 2 else predicted, rows.y)[0, 1] > 0.15
    if task.is_classification or task.has_log_link:
        assert predicted.min() > 0
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())
    assert os.environ.get("RAYON_NUM_THREADS") == before.get("RAYON_NUM_THREADS")


@pytest.mark.parametrize(("library", "booster"), MODELS)
def test_several_quantiles_cover_their_shares(library, booster):
    rows, training = PROBES["quantile"].rows(), {"n_estimators": 60, "learning_rate": 0.3, "max_depth": 1}
    config = {"task": "quantile", "quantiles": (0.1, 0.5, 0.8), "booster_type": booster, "training": training}
    below = rows.y[:, None] <= fit_predict(library, rows.X, rows.y, **config)
    np.testing.assert_allclose(below.mean(axis=0), [0.1, 0.5, 0.8], atol=0.04)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_class_or_category_that_training_lacks(library):
    X, y = np.float32([[3], [8]] * 40), np.array([1, 3] * 40)
    runner, training = get_runner(library), SMALL | {"early_stopping_rounds": 2, "min_child_weight": 0}
    config = BenchmarkConfig(task="multiclass", n_classes=4, categorical=(0,), training=training)
    model = runner.train(X, y, config, validation=Validation(np.float32([[3], [8], [5]] * 9), np.array([1, 3, 0] * 9)))
    predicted = runner.predict(model, np.float32([[3], [8], [5], [np.nan]]))
    np.testing.assert_allclose(predicted.sum(axis=1), 1, atol=1e-5)
    assert predicted.shape == (4, 4) and predicted[:2].argmax(axis=1).tolist() == [1, 3]
    np.testing.assert_array_equal(predicted[2], predicted[3])


@pytest.mark.parametrize(("library", "booster"), [model for model in MODELS if model != ("boosters", "gblinear")])
@pytest.mark.parametrize("task", ["regression", "poisson"])
def test_early_stopping_keeps_the_best_round(library, booster, task):
    runner, rows, held = get_runner(library), PROBES[task].rows(), PROBES[task].rows(seed=1)
    training = {"n_estimators": 40, "learning_rate": 0.7, "max_depth": 3}
    config = BenchmarkConfig(task=task, booster_type=booster, training=training | {"early_stopping_rounds": 2})
    stopped = runner.train(rows.X, rows.y, config, validation=held)
    rounds = runner.rounds(stopped)
    assert 1 <= rounds < 38
    plain = runner.train(rows.X, rows.y, config.replace(training=training | {"n_estimators": rounds}))
    assert runner.rounds(plain) == rounds
    np.testing.assert_allclose(runner.predict(stopped, held.X), runner.predict(plain, held.X), atol=1e-5)


@pytest.mark.parametrize("library", [name for name in ("boosters", "sklearn") if name in LIBRARIES])
def test_pooling_rare_categories_is_announced(library):
    with pytest.warns(BoostersEvalWarning, match="rarest of column 0 count as missing"):
        predicted = PROBES["categorical_many"].predictions(get_runner(library))
    np.testing.assert_allclose(predicted, PROBES["categorical_many"].rows().y, atol=1e-5)


@pytest.mark.parametrize("library", LIBRARIES)
def test_more_leaves_than_rows(library):
    training = {"n_estimators": 1, "learning_rate": 1, "l2": 0, "growth_strategy": "leafwise", "max_depth": 40}
    predicted = fit_predict(library, [[0], [1], [2]], [5, 1, 9], training=training)
    np.testing.assert_allclose(predicted, [5, 1, 9], atol=1e-5)


@pytest.mark.parametrize(
    ("X", "y", "extra", "message"),
    [
        ([[0], [1]], [1, np.nan], {}, "finite numbers"),
        ([[0], [1]], [1, 2, 3], {}, "one value for each of 2 rows"),
        ([0, 1], [1, 2], {}, "must be a table"),
        (np.float32([[0], [np.inf]]), [1, 2], {}, "infinite"),
        ([[0], [1]], [0, 5], {"task": "multiclass", "n_classes": 3}, "codes 0 to 2"),
        ([[0], [1], [2]], ["a", "b", "a"], {"task": "binary"}, "classes are coded 0 to K-1"),
        ([[0], [1], [2]], [0, 1, 2], {"task": "binary"}, "is it multiclass"),
        ([[0], [1], [2]], [1, 2, 3], {"task": "multiclass"}, "code the classes 0 to K-1, or give n_classes"),
        ([[0], [1]], [1, -1], {"task": "poisson"}, "cannot be negative"),
        ([[0], [1]], [1, 0], {"task": "gamma"}, "use the tweedie task"),
        ([[0], [1]], [1, 2], {"feature_names": ("a", "b")}, "has 2 names"),
        ([[0], [1]], [1, 2], {"weights": [1, -1]}, "weights cannot be negative"),
        ([[0], [1]], [1, 2], {"categorical": (1,)}, "X has 1 columns"),
        ([[0], [1]], [1, 2], {"new": [[0, 1]]}, "the 1 columns of training"),
        ([[0], [1]], [1, 2], {"new": [["a"]]}, "use compare or make_dataset"),
        ([[0], [1]], [1, 2], {"booster_type": "linear_trees"}, "xgboost has no linear_trees booster"),
    ],
)
def test_bad_input(X, y, extra, message):
    with pytest.raises(ConfigError, match=message):
        fit_predict("xgboost", X, y, **extra)


# scikit-learn and CatBoost make copies of their own in NumPy.
@pytest.mark.parametrize("library", [name for name in LIBRARIES if name not in ("sklearn", "catboost")])
def test_the_matrix_is_not_copied(library):
    X = np.random.default_rng(0).integers(0, 9, (10_000, 50)).astype(np.float32)
    config = {"training": {"n_estimators": 1, "max_depth": 1}, "categorical": (1,)}
    fit_predict(library, X[:99], X[:99, 0], **config)
    tracemalloc.start()
    try:
        fit_predict(library, X, X[:, 0], **config)
        assert tracemalloc.get_traced_memory()[1] < X.nbytes
    finally:
        tracemalloc.stop()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([-3.0, 0.0, 1.0, 2.5, 70.0, np.nan]), min_size=1), st.sampled_from([None, 2, 3]))
def test_codes_have_no_gaps_and_each_row_has_one_indicator(values, limit):
    X = np.float32(values)[:, None]
    codes = np.unique(Recode(X, [0], limit)(X))
    assert codes.tolist() == list(range(min(len(np.unique(X)), limit or 9)))
    assert Expand(X, [0], standardise=False)(X).sum(axis=1).tolist() == [1] * len(X)


@pytest.mark.parametrize(("library", "booster"), MODELS)
def test_large_counts(library, booster):
    X, y = np.float32([[0], [1]] * 50), [4000, 6000] * 50
    predicted = fit_predict(library, X, y, task="poisson", booster_type=booster)
    np.testing.assert_allclose(predicted, y, rtol=0.01)
