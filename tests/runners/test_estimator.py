"""Any scikit-learn estimator as a runner."""

import json

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from boosters_eval import compare
from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import BoostersEvalWarning, ConfigError
from boosters_eval.parity import PROBES
from boosters_eval.runners import EstimatorRunner

ROWS = PROBES["regression"].rows()


def fit_predict(estimator, X=ROWS.X, y=ROWS.y, new=None, weights=None, encode=True, **config):
    runner = EstimatorRunner("mine", estimator, encode=encode)
    return runner.predict(runner.train(X, y, BenchmarkConfig(**config), weights=weights), X if new is None else new)


def test_a_clone_is_seeded_unless_it_has_a_seed():
    forest = RandomForestRegressor(2, max_depth=3)
    first, again, other = (fit_predict(make_pipeline(forest), seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert forest.random_state is None and not hasattr(forest, "estimators_")
    np.testing.assert_array_equal(fit_predict(forest.set_params(random_state=1), seed=2), first)


@pytest.mark.parametrize(
    "estimator",
    [DummyRegressor(), make_pipeline(StandardScaler(), DummyRegressor()), GridSearchCV(DummyRegressor(), {})],
)
def test_weights_arrive(estimator):
    weights = np.exp(ROWS.y)
    assert fit_predict(estimator, weights=weights)[0] == pytest.approx(np.average(ROWS.y, weights=weights))


def test_probabilities_cover_all_classes():
    X = [[0], [1], [2], [3]]
    assert fit_predict(DummyClassifier(), X, [0, 2, 2, 2], task="multiclass", n_classes=3)[0].tolist() == [
        0.25,
        0,
        0.75,
    ]
    assert fit_predict(DummyClassifier(), X, ["no", "no", "no", "yes"], task="binary").tolist() == [0.25] * 4


def test_a_classifier_without_probabilities_is_sure_of_its_class():
    X = [[0], [1], [8], [9]]
    with pytest.warns(BoostersEvalWarning, match="compare by accuracy"):
        assert fit_predict(SVC(), X, ["no", "no", "yes", "yes"], task="binary").tolist() == [0, 0, 1, 1]
        three = fit_predict(make_pipeline(SVC()), X, [0, 0, 2, 2], task="multiclass", n_classes=3)
    assert three.tolist() == [[1, 0, 0]] * 2 + [[0, 0, 1]] * 2


@pytest.mark.filterwarnings("always:svc has no predict_proba")
def test_a_classifier_without_probabilities_is_scored_with_a_warning():
    table = compare("iris", libraries=["sklearn"], candidates={"svc": SVC()}, seeds=2, in_process=True).to_dataframe()
    rows = table[table["library"] == "svc"]
    assert rows["status"].tolist() == ["ok"] * 2 and rows["accuracy"].min() > 0.85
    assert rows["message"].str.contains("compare by accuracy").all()


def test_missing_numbers_are_filled_only_for_an_estimator_that_needs_it():
    X, y = [[0], [2], [np.nan]], [0, 2, 10]
    np.testing.assert_allclose(fit_predict(LinearRegression(), X, y), y, atol=1e-4)
    np.testing.assert_allclose(fit_predict(LinearRegression(), X[:2], y[:2], new=[[np.nan]]), 1, atol=1e-4)
    imputing = make_pipeline(SimpleImputer(strategy="constant", fill_value=10), LinearRegression())
    np.testing.assert_allclose(fit_predict(imputing, X, y, new=[[5]]), 5, atol=1e-4)


def test_codes_can_be_left_in_place():
    X, y = [[0], [1], [2]], [0, 3, 0]
    np.testing.assert_allclose(fit_predict(LinearRegression(), X, y, categorical=(0,)), y, atol=1e-4)
    np.testing.assert_allclose(fit_predict(LinearRegression(), X, y, categorical=(0,), encode=False), 1, atol=1e-4)


def test_translation():
    runner = EstimatorRunner("mine", make_pipeline(FunctionTransformer(lambda X: X), SimpleImputer(), Ridge()))
    config = BenchmarkConfig(seed=7, training={"l2": 3, "native": {"mine": {"ridge__alpha": 9}}})
    translation = runner.translate(config)
    assert " at 0x" not in json.dumps(translation.native, allow_nan=False)
    assert (translation.native["ridge__alpha"], translation.native["ridge__random_state"]) == (9, 7)
    assert list(translation.unhonoured) == ["l2"]


@pytest.mark.parametrize(
    ("estimator", "config", "message"),
    [
        (Ridge, {}, "such as Ridge()"),
        (Ridge(), {"task": "binary"}, "is not a classifier"),
        (LogisticRegression(), {}, "is a classifier"),
        (Ridge(), {"task": "quantile", "quantiles": (0.1, 0.9)}, "2 quantiles"),
        (Ridge(), {"training": {"native": {"mine": {"alfa": 1}}}}, "did you mean 'alpha'"),
    ],
)
def test_refusals(estimator, config, message):
    with pytest.raises(ConfigError, match=message):
        fit_predict(estimator, **config)
