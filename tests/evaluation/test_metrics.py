from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from boosters_eval import ConfigError, compute_metrics

rng = np.random.default_rng(0)
WEIGHTS = rng.integers(0, 4, 80)
CASES = {
    "regression": (rng.normal(size=80), rng.normal(size=80)),
    "poisson": (rng.poisson(2, 80), rng.uniform(0.5, 4, 80)),
    "binary": (rng.integers(0, 2, 80), rng.uniform(size=80)),
    "multiclass": (rng.integers(0, 4, 80), rng.dirichlet(np.ones(4), 80)),
    "quantile": (rng.normal(size=80), np.sort(rng.normal(size=(80, 2)))),
}


@pytest.mark.parametrize("task", CASES)
def test_a_whole_weight_repeats_its_row(task):
    y, p = CASES[task]
    weighted = compute_metrics(y, p, task, weights=WEIGHTS, quantiles=(0.2, 0.9))
    assert weighted == pytest.approx(
        compute_metrics(y.repeat(WEIGHTS), p.repeat(WEIGHTS, 0), task, quantiles=(0.2, 0.9))
    )
    assert all(weighted[name] != value for name, value in compute_metrics(y, p, task, quantiles=(0.2, 0.9)).items())


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_classes_against_scikit_learn(task):
    y, p = CASES[task]
    expected = {
        "logloss": metrics.log_loss(y, p),
        "auc": metrics.roc_auc_score(y, p, multi_class="ovr"),
        "accuracy": metrics.accuracy_score(y, p > 0.5 if p.ndim == 1 else p.argmax(axis=1)),
    }
    assert compute_metrics(y, p, task) == pytest.approx(expected)
    assert compute_metrics(np.array(list("abcd"))[y], p, task) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, rng.uniform(size=80)])
def test_every_formula_against_scikit_learn(weights):
    def ours(task, y, p):
        return compute_metrics(y, p, task, weights=weights, quantiles=[0.3])

    y, p = CASES["poisson"]
    references = {
        ("regression", "rmse"): metrics.root_mean_squared_error,
        ("regression", "mae"): metrics.mean_absolute_error,
        ("regression", "r2"): metrics.r2_score,
        ("poisson", "poisson_deviance"): metrics.mean_poisson_deviance,
        ("quantile", "pinball"): partial(metrics.mean_pinball_loss, alpha=0.3),
    }
    for (task, name), reference in references.items():
        assert ours(task, y, p)[name] == pytest.approx(reference(y, p, sample_weight=weights), rel=1e-12)
    y, tied = CASES["binary"][0], CASES["binary"][1].round(1)
    assert ours("binary", y, tied)["auc"] == pytest.approx(metrics.roc_auc_score(y, tied, sample_weight=weights))


def test_quantiles_by_hand():
    scores = compute_metrics([0, 1, 2, 10], np.tile([0.5, 3], (4, 1)), "quantile", quantiles=(0.25, 0.5))
    low, high = (0.75 * 0.5 + 0.25 * (0.5 + 1.5 + 9.5)) / 4, 0.5 * (3 + 2 + 1 + 7) / 4
    assert scores == pytest.approx({"pinball": (low + high) / 2, "coverage": 0.5, "coverage_error": 0.125})


def test_one_class_and_certain_errors_give_a_finite_loss():
    scores = compute_metrics([1, 1], [0.0, 1.0], "binary")
    assert scores["logloss"] == pytest.approx(-np.log(1e-7) / 2)
    assert np.isnan(scores["auc"])


@pytest.mark.parametrize(
    ("task", "prediction"),
    [
        ("regression", [1.0]),
        ("regression", np.eye(2)),
        ("binary", [-2, 3]),
        ("multiclass", [0, 1]),
        ("binary", [0.1, np.inf]),
    ],
)
def test_a_prediction_of_the_wrong_kind_is_refused(task, prediction):
    with pytest.raises(ConfigError):
        compute_metrics([0, 1], prediction, task)
