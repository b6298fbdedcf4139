"""The scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from boosters_eval.componentwise import ComponentwiseClassifier, ComponentwiseRegressor, Quantile

ESTIMATORS = [ComponentwiseRegressor(), ComponentwiseClassifier()]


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
