"""Any scikit-learn estimator as a runner."""

import json
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestRegressor, StackingRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from boosters_eval.config import BenchmarkConfig
from boosters_eval.data import make_dataset
from boosters_eval.errors import BoostersEvalWarning, ConfigError
from boosters_eval.execution.planning.configuring import configure
from boosters_eval.execution.training.fitting import fit_model
from boosters_eval.parity import PROBES
from boosters_eval.runners import EstimatorRunner
from boosters_eval.suite import ResolvedCandidate

ROWS = PROBES["regression"].rows()


def fit_predict(estimator, X=ROWS.X, y=ROWS.y, new=None, weights=None, encode=True, **config):
    runner = EstimatorRunner("mine", estimator, encode=encode)
    model = runner.train(np.float32(X), np.array(y), BenchmarkConfig(**config), weights=weights)
    return runner.predict(model, np.float32(X if new is None else new))


def test_a_clone_is_seeded_unless_it_has_a_seed():
    forest = RandomForestRegressor(2, max_depth=3)
    first, again, other = (fit_predict(make_pipeline(forest), seed=seed) for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert forest.random_state is None and not hasattr(forest, "estimators_")
    np.testing.assert_array_equal(fit_predict(forest.set_params(random_state=1), seed=2), first)


@pytest.mark.parametrize(
    "estimator",
    [
        DummyRegressor(),
        make_pipeline(StandardScaler(), DummyRegressor()),
        GridSearchCV(DummyRegressor(), {}),
        GridSearchCV(make_pipeline(StandardScaler(), DummyRegressor()), {}),
        VotingRegressor([("a", DummyRegressor()), ("b", "drop")]),
        VotingRegressor([("a", DummyRegressor()), ("b", make_pipeline(StandardScaler(), DummyRegressor()))]),
        StackingRegressor([("a", Ridge())], DummyRegressor(), cv=2),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring")
@pytest.mark.parametrize("routing", [False, True])
def test_weights_arrive(estimator, routing):
    weights = np.exp(ROWS.y)
    with config_context(enable_metadata_routing=routing):
        assert fit_predict(estimator, weights=weights)[0] == pytest.approx(np.average(ROWS.y, weights=weights))


def test_probabilities_cover_all_classes():
    X = [[0], [1], [2], [3]]
    assert fit_predict(DummyClassifier(), X, [0, 2, 2, 2], task="multiclass", n_classes=3)[0].tolist() == [
        0.25,
        0,
        0.75,
    ]
    assert fit_predict(DummyClassifier(), X, [0, 0, 0, 1], task="binary").tolist() == [0.25] * 4


def test_a_classifier_without_probabilities_is_sure_of_its_class():
    X = [[0], [1], [8], [9]]
    assert fit_predict(SVC(), X, [0, 0, 1, 1], task="binary").tolist() == [0, 0, 1, 1]
    three = fit_predict(make_pipeline(SVC()), X, [0, 0, 2, 2], task="multiclass", n_classes=3)
    assert three.tolist() == [[1, 0, 0]] * 2 + [[0, 0, 1]] * 2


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


def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"c": rng.choice(list("pqrs"), 200), "a": rng.normal(size=200), "n": rng.integers(0, 9, 200)})
    frame.index = rng.permutation(200) + 1000
    return frame, frame["a"] + (frame["c"] == "q") + rng.normal(size=200), rng.uniform(10, 300, 200)


def through_the_harness(estimator, data):
    runner = EstimatorRunner("mine", estimator)
    (setup,), notes = configure([ResolvedCandidate(runner)], data, seed=0)
    model = fit_model(runner, setup.config, data.take(np.arange(150)))
    return model.predict(data.take(np.arange(150, 200))), [*notes, *model.notes]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ([0], [1, 2]),
        (["c"], ["a", "n"]),
        (make_column_selector(dtype_exclude="number"), make_column_selector(dtype_include=int)),
    ],
)
def test_a_pipeline_scores_as_on_the_users_frame(text, numbers):
    frame, y, weights = table()
    y = y * 1e-6 + 1
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), text), (StandardScaler(), numbers)), Ridge(50))
    predicted, notes = through_the_harness(pipeline, make_dataset(frame, y, "regression", weights=weights))
    expected = pipeline.fit(frame[:150], y[:150], ridge__sample_weight=weights[:150]).predict(frame[150:])
    assert predicted.tolist() == expected.tolist() and notes == []


@pytest.mark.parametrize(("labels", "positive"), [((1, 2), None), ((1, 2), 1), (("stay", "leave"), "leave")])
def test_class_weights_name_the_users_classes(labels, positive):
    frame, y, _ = table()
    y, numbers = pd.Series(np.where(y > 0, *labels), frame.index), frame[["a", "n"]]
    estimator = LogisticRegression(class_weight={labels[0]: 4, labels[1]: 1})
    data = make_dataset(numbers, y, "binary", positive=positive)
    predicted, _ = through_the_harness(estimator, data)
    expected = clone(estimator).fit(numbers[:150], y[:150]).predict_proba(numbers[150:])
    assert predicted.tolist() == expected[:, sorted(labels).index(data.labels[1])].tolist()
    with_text, (note,) = through_the_harness(estimator, make_dataset(frame, y, "binary", positive=positive))
    assert abs(with_text.mean() - predicted.mean()) < 0.05 and "does not accept the table" in note.text


def test_an_estimator_that_wants_codes_gets_them_with_a_note():
    from xgboost import XGBClassifier

    frame, y, _ = table()
    data = make_dataset(frame[["a"]], np.where(y > 0, "up", "down"), "binary", positive="up")
    predicted, (note,) = through_the_harness(XGBClassifier(n_estimators=3, max_depth=1), data)
    assert np.corrcoef(predicted, y[150:])[0, 1] > 0.3 and "codes 0 to K-1" in note.text


def test_a_pipeline_that_selects_columns_fails_rather_than_get_other_ones():
    frame, y, _ = table()
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), [0, 1])), Ridge())
    with pytest.raises(ValueError, match="could not convert string"):
        through_the_harness(pipeline, make_dataset(frame, y, "regression"))


def test_an_estimator_without_weights_is_fitted_without_them_with_a_warning():
    frame, y, weights = table()
    data = make_dataset(frame[["a"]], y, "regression", weights=weights)
    predicted, (note,) = through_the_harness(KNeighborsRegressor(), data)
    assert (
        predicted.tolist()
        == KNeighborsRegressor().fit(frame[["a"]][:150], y[:150]).predict(frame[["a"]][150:]).tolist()
    )
    assert note.level == "warning" and "mine takes no sample weights" in note


def test_a_gap_in_the_test_rows_alone():
    frame, y, _ = table()
    frame.iloc[-1, 1] = np.nan
    with pytest.warns(BoostersEvalWarning, match="filled with the training mean"):
        predicted, _ = through_the_harness(LinearRegression(), make_dataset(frame[["a"]], y, "regression"))
    assert predicted[-1] == pytest.approx(y[:150].mean())


def test_weights_go_where_the_user_routes_them():
    weights = np.exp(ROWS.y)
    with config_context(enable_metadata_routing=True):
        scaler, ridge = StandardScaler().set_fit_request(sample_weight=True), Ridge(99)
        pipeline = make_pipeline(scaler, ridge.set_fit_request(sample_weight=False))
        expected = clone(pipeline).fit(ROWS.X, ROWS.y, sample_weight=weights).predict(ROWS.X)
        np.testing.assert_allclose(fit_predict(pipeline, weights=weights), expected, atol=1e-5)


class Watched(GroupKFold):
    seen: ClassVar[list] = []

    def split(self, X, y=None, groups=None):
        self.seen.append(groups)
        return super().split(X, y, groups)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(Ridge(), {}, cv=Watched(2)),
        make_pipeline(StandardScaler(), GridSearchCV(Ridge(), {}, cv=Watched(2))),
        make_pipeline(StandardScaler(), LassoCV(alphas=[0.1], cv=Watched(2))),
        VotingRegressor([("a", GridSearchCV(Ridge(), {}, cv=Watched(2))), ("b", Ridge())]),
    ],
)
def test_an_inner_cross_validation_gets_the_groups_of_the_training_rows(estimator, routing, weighted):
    frame, y, weights = table()
    data = make_dataset(frame[["a"]], y, "regression", groups=frame["n"], weights=weights if weighted else None)
    Watched.seen.clear()
    with config_context(enable_metadata_routing=routing):
        _, notes = through_the_harness(estimator, data)
    assert notes == [] and [list(groups) for groups in Watched.seen] == [frame["n"][:150].tolist()]


def test_an_inner_cross_validation_that_ignores_the_groups_is_named():
    frame, y, _ = table()
    _, (note,) = through_the_harness(
        GridSearchCV(Ridge(), {}), make_dataset(frame[["a"]], y, "regression", groups=frame["n"])
    )
    assert "ignores the groups" in note.text


def test_a_failing_pipeline_shows_its_own_error():
    frame, y, _ = table()
    pipeline = make_pipeline(FunctionTransformer(lambda X: X[["agee"]]), Ridge())
    with pytest.raises(KeyError, match="agee"):
        through_the_harness(pipeline, make_dataset(frame, y, "regression"))


def test_catboost_gets_the_seed_and_the_threads(tmp_path, monkeypatch):
    catboost = pytest.importorskip("catboost")
    monkeypatch.chdir(tmp_path)
    runner = EstimatorRunner("mine", make_pipeline(catboost.CatBoostRegressor(iterations=2)))
    model = runner.native(runner.train(ROWS.X, ROWS.y, BenchmarkConfig(seed=7)))[-1]
    assert (model.random_seed_, model.get_params()["thread_count"]) == (7, 1) and not list(tmp_path.iterdir())
    own = EstimatorRunner("mine", catboost.CatBoostRegressor(random_state=3))
    assert "random_seed" not in own.settings(BenchmarkConfig())
