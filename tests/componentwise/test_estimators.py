"""The scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from boosters_eval import componentwise as cw
from boosters_eval.componentwise import ComponentwiseClassifier, ComponentwiseRegressor, Quantile

ESTIMATORS = [ComponentwiseRegressor(learner="linear"), ComponentwiseClassifier(iterations=50)]


@pytest.mark.filterwarnings("ignore:there are too few rows", "ignore:the held-out risk was still falling")
@parametrize_with_checks(ESTIMATORS)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), ComponentwiseClassifier(learner="linear"))
    search = GridSearchCV(pipeline, {"componentwiseclassifier__iterations": [0, 100]}, cv=3)
    search.fit(*load_wine(return_X_y=True))
    assert search.best_params_ == {"componentwiseclassifier__iterations": 100} and search.best_score_ > 0.93


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"y": rng.random(400), "g": rng.choice(["a", "b", None], 400)}, index=np.arange(400) // 2)
    return X, 2 * X.y + 3 * (X.g == "a") + rng.normal(scale=0.5, size=400)


def test_a_frame_with_categories_and_a_quantile_loss(table):
    X, y = table
    model = ComponentwiseRegressor(loss=Quantile(0.9), iterations=1000).fit(X, y)
    assert np.mean(y <= model.predict(X)) == pytest.approx(0.9, abs=0.03)
    assert model.feature_importances_.sum() == pytest.approx(1) and model.feature_importances_.argmax() == 1


def test_early_stopping_goes_back_to_the_best_iteration(table):
    model = ComponentwiseRegressor(iterations=5000, oob_fraction=0.3, patience=10).fit(*table).model_
    assert 0 < model.iteration == model.best_iteration == len(model.steps) - 11


@pytest.mark.parametrize(
    "loss",
    [cw.Absolute(), cw.Quantile(0.7), cw.Huber(), cw.Expectile(0.7), cw.Poisson(), cw.Gamma(), cw.GaussianLSS()],
    ids=str,
)
def test_the_same_model_in_any_unit(table, loss):
    X, y = table[0], table[1] + 2
    model = clone(ComponentwiseRegressor(loss=loss, iterations=60))
    expected = model.fit(X, y).predict(X)
    assert model.score(X, y) > 0.5
    for unit in (1e-4, 1e5):
        assert_allclose(model.fit(X, unit * y).predict(X) / unit, expected, rtol=1e-5)


def test_a_delta_or_a_large_rate_that_was_given_is_in_the_unit_of_the_target(table):
    X, y = table
    assert ComponentwiseRegressor(loss=cw.Huber(1), iterations=5).fit(X, 1e5 * y).model_.loss.delta == 1
    assert ComponentwiseRegressor(loss=cw.Absolute(), learning_rate=1e4).fit(X, 1e5 * y).score(X, 1e5 * y) > 0.8


@pytest.mark.parametrize("cv", [3, KFold(4)], ids=str)
def test_iterations_by_resampling(table, cv):
    X, y = table[0].assign(**dict(zip("abcdef", np.random.default_rng(1).random((6, 400)), strict=True))), table[1]
    assert 3 < ComponentwiseRegressor(iterations=1000, cv=cv).fit(X, y).model_.iteration < 100
    assert 3 < ComponentwiseClassifier(iterations=1500, cv=cv).fit(X, y > 3.5).models_[0].iteration < 500


def test_the_strongest_interactions_are_added():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (1000, 5)), columns=list("abcde")).assign(g=rng.choice(["p", "q"], 1000))
    y = 3 * X.a * X.c + np.where(X.g == "p", X.e, -X.e) + X.b + rng.normal(scale=0.1, size=1000)
    model = ComponentwiseRegressor(interactions=2, iterations=500).fit(X[:700], y[:700])
    assert [set(term.columns) for term in model.model_.terms[7:]] == [{"a", "c"}, {"e", "g"}]
    assert model.score(X[700:], y[700:]) > 0.95 and model.feature_importances_[3] < 0.01 < model.feature_importances_[2]
    classifier = ComponentwiseClassifier(interactions=2, oob_fraction=0.2).fit(X[:700], y[:700] > 0)
    assert classifier.score(X[700:], y[700:] > 0) > 0.85
