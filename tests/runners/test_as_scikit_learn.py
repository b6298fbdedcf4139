"""An estimator scores what scikit-learn gives it, whatever the estimator, scorer, labels and splitter."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GroupKFold,
    KFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from boosters_eval import ConfigError, Metric, ResultCollection, compare, make_dataset
from boosters_eval.metrics import get_metric

pytestmark = pytest.mark.filterwarnings("ignore")
FAST = {"libraries": [], "seeds": 1, "in_process": True, "quiet": True}
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(160, 3)), columns=list("abc"))
SIGNAL, GROUPS = (1.5 * X["a"] + rng.logistic(size=160)).to_numpy(), rng.integers(0, 12, 160)
CAUTIOUS = FixedThresholdClassifier(LogisticRegression(), threshold=0.15)


def target(labels):
    if labels is None:
        return SIGNAL
    return np.array(labels)[np.digitize(SIGNAL, [1] if len(labels) == 2 else [-1, 1])]


def estimators(labels):
    if labels is None:
        return {
            "ridge": Ridge(),
            "huber": make_pipeline(StandardScaler(), HuberRegressor()),
            "knn": KNeighborsRegressor(),
        }
    return {
        "svm": make_pipeline(StandardScaler(), LinearSVC(random_state=0)),
        "ridge": RidgeClassifier(class_weight={labels[0]: 3}),
        "saturated": SGDClassifier(loss="modified_huber", random_state=0),
        "forest": RandomForestClassifier(2, max_depth=3, random_state=0),
        "own rule": CAUTIOUS if len(labels) == 2 else SVC(),
    }


def scorers(labels):
    if labels is None:
        return ["r2", "neg_median_absolute_error", metrics.make_scorer(metrics.mean_pinball_loss, alpha=0.8)]

    def misses(y, picked):
        return np.mean((y == labels[0]) & (picked != labels[0]))

    every = [
        "accuracy",
        "balanced_accuracy",
        "f1_macro",
        "neg_log_loss",
        "matthews_corrcoef",
        metrics.make_scorer(misses),
    ]
    every += [
        metrics.make_scorer(metrics.recall_score, labels=[label], average="macro", pos_label=None)
        for label in labels[:2]
    ]
    if len(labels) > 2:
        return [*every, "roc_auc_ovr", "top_k_accuracy"]
    either = ("decision_function", "predict_proba")
    every += [
        "roc_auc",
        metrics.make_scorer(metrics.average_precision_score, pos_label=labels[0], response_method=either),
    ]
    return every + (
        ["f1", "precision", "average_precision", metrics.make_scorer(metrics.f1_score)] if 1 in labels else []
    )


@pytest.mark.parametrize(
    ("labels", "splitter"),
    [
        ((0, 1), StratifiedKFold(2, shuffle=True, random_state=0)),
        ((1, 2), KFold(2)),
        ((2, 1), ShuffleSplit(1, test_size=0.4, random_state=0)),
        ((-1, 1), ShuffleSplit(1, test_size=0.4, random_state=1)),
        ((True, False), ShuffleSplit(1, test_size=0.4, random_state=2)),
        (("stay", "leave"), GroupKFold(2)),
        (("b", "c", "a"), StratifiedKFold(2)),
        ((30, 1, 2), ShuffleSplit(1, test_size=0.4, random_state=3)),
        (None, TimeSeriesSplit(2)),
    ],
)
def test_every_score_is_that_of_cross_validate(labels, splitter):
    y, groups = target(labels), GROUPS if isinstance(splitter, GroupKFold) else None
    scoring = {get_metric(scorer).name: scorer for scorer in scorers(labels)}
    data = make_dataset(X, y, "multiclass" if labels else "regression", groups=groups)
    table = compare(data, candidates=estimators(labels), design=splitter, metrics=scorers(labels), **FAST).table
    for name, estimator in estimators(labels).items():
        fits = cross_validate(estimator, X, y, groups=groups, cv=splitter, return_estimator=True, return_indices=True)
        tests = [
            (model, X.iloc[rows], y[rows])
            for model, rows in zip(fits["estimator"], fits["indices"]["test"], strict=True)
        ]
        ours = table[table["library"] == name]
        for key, scorer in scoring.items():
            if key in ("neg_log_loss", "roc_auc_ovr") and not hasattr(estimator, "predict_proba"):
                assert ours[key].isna().all()
                continue
            # One scorer at a time: given several, cross_validate shares one response between different pos_labels.
            expected = [metrics.get_scorer(scorer)(*test) for test in tests]
            np.testing.assert_allclose(ours[key], expected, 1e-9, err_msg=f"{name}: {key}")
        if labels and len(labels) == 2:
            np.testing.assert_allclose(ours["auc"], ours["roc_auc"], 1e-9)


@pytest.fixture(scope="module")
def results():
    candidates = {"cautious": CAUTIOUS, "plain": LogisticRegression(), "svm": LinearSVC()}
    table = X.assign(y=target(("no", "yes")), side=X["b"] > 0)
    return compare(table, "y", candidates=candidates, design="cv:2", metrics=["accuracy"], **FAST)


def test_its_own_classes_reach_the_row_test_segments_and_refit(results):
    pair = "a in ('plain', 'cautious') and b in ('plain', 'cautious')"
    (verdict,) = results.verdicts().query(pair).itertuples()
    assert verdict.test == "rows" and verdict.verdict != "identical" and 0 < verdict.p_value < 1
    assert (results.by_segment("side").query(pair)["difference"] > 0.05).all()
    model, new = results.refit("cautious"), X.assign(side=X["b"] > 0)
    assert model.predict(new).tolist() == model.native.predict(new).tolist()
    assert (model.predict(new) == "yes").sum() > (model.predict_proba(new)[:, 1] > 0.5).sum()


def test_its_own_answers_survive_a_parquet_file(results, tmp_path):
    loaded = ResultCollection.load(results.save(tmp_path / "r.parquet"))
    pd.testing.assert_frame_equal(loaded.rescore(["accuracy", "auc"]).table, results.table)
    assert loaded.rescore("neg_log_loss").table.query("library == 'svm'")["neg_log_loss"].isna().all()
    frame = loaded.predictions().query("library == 'cautious'")
    assert ((frame["predicted_class"] == "yes") == (frame["prediction"] >= 0.15)).all()


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (lambda y, p: np.mean((y == "yes") & (p < 0.5)), "is 0 whatever is predicted"),
        (lambda y, p: np.mean(np.where(y == "yes", 9 * (p < 0.5), p >= 0.5)), "does not find the true classes"),
    ],
)
def test_a_metric_that_expects_labels_is_refused(results, function, fault):
    cost = Metric("loss", function, higher_is_better=False)
    with pytest.raises(ConfigError, match=f"{fault}.*class codes 0 to 1"):
        compare(X, target(("no", "yes")), candidates={"a": GaussianNB()}, metrics=["auc", cost], **FAST)
    with pytest.raises(ConfigError, match=fault):
        results.rescore(cost)


def test_a_fitted_model_is_refused_unless_the_test_rows_are_given():
    model = Ridge().fit(X[:100], SIGNAL[:100])
    with pytest.raises(ConfigError, match="today holds a FrozenEstimator"):
        compare(X, SIGNAL, candidates={"today": make_pipeline(FrozenEstimator(model))}, **FAST)
    results = compare(
        make_dataset(X, SIGNAL, "regression", test_rows=60), candidates={"today": FrozenEstimator(model)}, **FAST
    )
    assert results.table["r2"].item() == pytest.approx(model.score(X[100:], SIGNAL[100:]))


def test_without_probabilities_the_default_metric_is_one_that_every_candidate_has():
    results = compare(X, target((0, 1)), candidates={"svm": LinearSVC(), "plain": LogisticRegression()}, **FAST)
    assert set(results.verdicts()["metric"]) == {"auc"} and results.table["logloss"].isna().tolist() == [True, False]
