"""A monotone constraint holds, or is reported as not honoured."""

import numpy as np
import pytest

from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import ConfigError
from boosters_eval.runners import RUNNERS, get_runner

LIBRARIES = [name for name in ("xgboost", "lightgbm", "sklearn", "catboost") if not RUNNERS[name].unavailable()]
rng = np.random.default_rng(0)
X = np.c_[rng.normal(size=400), rng.integers(0, 4, 400), rng.normal(size=400)]
SIGNAL = np.sin(2 * X[:, 0]) - np.sin(2 * X[:, 2]) + (X[:, 1] == 2)
TARGETS = {"regression": SIGNAL, "binary": SIGNAL > 0.3, "poisson": np.round(np.exp(SIGNAL))}
CONFIG = BenchmarkConfig(feature_names=("age", "job", "price"), categorical=(1,), n_estimators=15, learning_rate=0.3)
SIGNS = {"age": 1, "price": -1}


def steps(runner, model, column):
    """How the predictions for 20 rows move as one column rises."""
    grid = np.repeat(X[:20], 30, axis=0)
    grid[:, column] = np.tile(np.linspace(-3, 3, 30), 20)
    return np.diff(runner.predict(model, grid).reshape(20, 30))


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("library", LIBRARIES)
def test_the_constraint_holds(library, task):
    runner, config = get_runner(library), CONFIG.replace(task=task, params="practical")
    assert steps(runner, runner.train(X, TARGETS[task], config), 0).min() < -0.01
    model = runner.train(X, TARGETS[task], config.replace(monotone=SIGNS))
    for rises in (steps(runner, model, 0), -steps(runner, model, 2)):
        assert rises.min() >= -1e-7 and rises.max() > 0.01


@pytest.mark.parametrize(
    ("library", "settings", "honoured"),
    [
        ("lightgbm", {}, True),
        ("xgboost", {"params": "defaults"}, True),
        ("catboost", {"params": "defaults"}, True),
        ("catboost", {}, False),
        ("boosters", {"params": "practical"}, False),
        ("componentwise", {"booster_type": "componentwise"}, True),
        ("componentwise", {"booster_type": "componentwise", "task": "multiclass"}, False),
        ("xgboost", {"booster_type": "gblinear"}, False),
        ("lightgbm", {"booster_type": "linear_trees"}, False),
        ("lightgbm", {"task": "quantile"}, False),
        ("sklearn", {"task": "multiclass"}, False),
    ],
)
def test_where_it_cannot_hold_that_is_said(library, settings, honoured):
    translation = get_runner(library).translate(CONFIG.replace(monotone=SIGNS, **settings))
    assert ("monotone" not in translation.unhonoured) == honoured == ([1, 0, -1] in translation.native.values())


@pytest.mark.parametrize(
    ("monotone", "message"),
    [({"prize": 1}, "did you mean 'price'"), ({"job": 1}, "without an order"), ({"age": 2}, "should be -1, 0 or 1")],
)
def test_bad_constraints(monotone, message):
    with pytest.raises(ConfigError, match=message):
        get_runner("lightgbm").translate(CONFIG.replace(monotone=monotone))
