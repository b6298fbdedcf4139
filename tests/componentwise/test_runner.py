"""The component-wise runner, on each task."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from boosters_eval import componentwise as cw
from boosters_eval import make_dataset
from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import ConfigError
from boosters_eval.execution.training.fitting import fit_model
from boosters_eval.runners.base import Validation
from boosters_eval.runners.componentwise import ComponentwiseRunner

RUNNER = ComponentwiseRunner()
X = np.random.default_rng(0).uniform(-1, 1, (4000, 3)).astype(np.float32)
F = np.sin(3 * X[:, 0]) + X[:, 1]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def predictions(y, X=X, weights=None, **config):
    return RUNNER.predict(
        RUNNER.train(X, y, BenchmarkConfig(booster_type="componentwise", **config), weights=weights), X
    )


def test_binary(rng):
    assert np.abs(predictions(rng.binomial(1, expit(2 * F)), task="binary") - expit(2 * F)).mean() < 0.03


def test_multiclass_with_a_class_that_training_lacks(rng):
    truth = softmax(np.column_stack([F, np.full(4000, -np.inf), -F, 0 * F, np.full(4000, -np.inf)]), axis=1)
    predicted = predictions(rng.multinomial(1, truth).argmax(axis=1), task="multiclass", n_classes=5)
    assert_allclose(predicted.sum(axis=1), 1)
    assert np.abs(predicted - truth).mean() < 0.03 and 0 < predicted[:, [1, 4]].max() < 1e-6


@pytest.mark.nightly
def test_quantiles_at_a_large_scale(rng, scale=1e4):
    predicted = predictions(scale * (F + rng.normal(size=4000)), task="quantile", quantiles=(0.1, 0.5, 0.9))
    assert np.abs(predicted / scale - (F[:, None] + [-1.2816, 0, 1.2816])).mean() < 0.12


@pytest.mark.parametrize("scale", [0.2, 1000])
def test_counts_at_any_scale(rng, scale):
    mean = scale * np.exp(F)
    assert np.abs(predictions(rng.poisson(mean), task="poisson") - mean).mean() < 0.15 * mean.mean()


def test_amounts(rng):
    mean = 500 * np.exp(F)
    assert np.abs(predictions(rng.gamma(2, mean / 2), task="gamma") / mean - 1).mean() < 0.06
    assert "no loss for the tweedie" in RUNNER.unsupported(
        BenchmarkConfig(booster_type="componentwise", task="tweedie")
    )


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_it_fits_what_the_estimators_fit(rng, task):
    y, seed = (F + rng.normal(size=4000))[:500], np.random.RandomState(0).randint(2**31 - 1)
    if task == "binary":
        y = (y > 0).astype(int)
        expected = cw.ComponentwiseClassifier().fit(X[:500], y).predict_proba(X[:500])[:, 1]
    else:
        expected = cw.ComponentwiseRegressor().fit(X[:500], y).predict(X[:500])
    assert_allclose(predictions(y, X[:500], task=task, params="defaults", seed=seed), expected, atol=1e-5)


def test_too_few_rounds_get_a_note():
    short, long = (RUNNER.train(X[:500], F[:500], BenchmarkConfig(training={"n_estimators": n})) for n in (1, 3))
    assert RUNNER.rounds(short) == 1 and "still falling after 10 iterations" in RUNNER.notes(short)[0].text
    assert 0 < RUNNER.size(short) < RUNNER.size(long)


def test_a_monotone_column():
    config = BenchmarkConfig(training={"monotone": {"a": 1}, "n_estimators": 5}, feature_names=("a", "b", "c"))
    grid = np.linspace([-1, 0, 0], [1, 0, 0], 50)
    rises = np.diff(RUNNER.predict(RUNNER.train(X[:300], F[:300], config), grid))
    assert rises.min() > -1e-9 and rises.sum() > 1


def test_a_target_that_does_not_vary():
    assert not predictions(np.zeros(4000), task="poisson").any()
    assert (predictions(np.ones(4000), task="binary", n_classes=2) == 1).all()


def test_categories_and_missing_values_carry_signal(rng):
    codes, effects, absent = rng.integers(0, 40, 4000), rng.normal(size=40), rng.random((2, 4000)) < 0.2
    features = np.column_stack([np.where(absent[0], np.nan, codes), np.where(absent[1], np.nan, F), X[:, 2] * np.nan])
    y = np.where(absent[0], 3, effects[codes]) + np.where(absent[1], -4, F)
    assert np.std(predictions(y, features, categorical=(0,)) - y) < 0.1


def test_rows_without_weight_have_no_say():
    counts = np.arange(4000) % 2
    assert np.std(predictions(np.where(counts, F, 50), weights=counts) - F) < 0.05


def test_early_stopping(rng):
    y, config = F + rng.normal(size=4000), BenchmarkConfig(training={"early_stopping_rounds": 3})
    stopped = RUNNER.train(X[:100], y[:100], config, validation=Validation(X[100:], y[100:]))
    assert RUNNER.rounds(stopped) < 50 and np.std(RUNNER.predict(stopped, X) - F) < 0.5


def test_early_stopping_holds_rows_out_if_it_is_given_none(rng):
    config = BenchmarkConfig(training={"n_estimators": 200, "early_stopping_rounds": 2})
    assert RUNNER.rounds(RUNNER.train(X[:200], rng.normal(size=200), config)) < 20


def test_input_is_checked():
    with pytest.raises(ConfigError, match="a binary target needs 2 classes"):
        predictions(np.arange(4000) % 3, task="binary")


def test_translation():
    training = {"n_estimators": 7, "l1": 1, "native": {"componentwise": {"df": 5}, "xgboost": {"eta": 1}}}
    matched = RUNNER.translate(BenchmarkConfig(training=training))
    assert (matched.native["iterations"], matched.native["df"], list(matched.unhonoured)) == (70, 5, ["l1"])
    assert RUNNER.translate(BenchmarkConfig(training=training, params="defaults")).native == {"df": 5}
    with pytest.raises(ConfigError, match=r"native\.componentwise: knots: unknown field; did you mean 'n_knots'"):
        RUNNER.translate(BenchmarkConfig(training={"native": {"componentwise": {"knots": 3}}}))


@pytest.mark.parametrize("related", ["groups", "time", "together"])
def test_its_folds_keep_related_rows_together(rng, related):
    """Each of 40 customers has a level of its own, which the feature identifies but cannot predict for another."""
    customer = np.repeat(np.arange(40), 15)
    y = rng.normal(size=40)[customer] + rng.normal(0, 0.1, 600)
    data = make_dataset(rng.uniform(size=(40, 1))[customer], y, task="regression")
    config = BenchmarkConfig(booster_type="componentwise")
    apart, together = (replace(data, **{"together": None} | codes) for codes in ({}, {related: customer}))
    assert fit_model(RUNNER, config, apart).predict(data).std() > 0.6
    assert fit_model(RUNNER, config, together).predict(data).std() < 0.3
