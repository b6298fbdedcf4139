"""Models that are given no settings; metrics, groups, monotone and mandatory columns."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx, raises, warns
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, QuantileRegressor

from boosters_eval import componentwise as cw
from boosters_eval.datasets.public import shipped
from boosters_eval.errors import BoostersEvalWarning, ConfigError

pytestmark = pytest.mark.filterwarnings("error::boosters_eval.errors.BoostersEvalWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.normal(size=(400, 3)), columns=list("abc"))


def rmse(model, X, y):
    return metrics.root_mean_squared_error(y, model.predict(X))


def test_california_needs_no_tuning():
    X, y = shipped("california")
    test = np.arange(len(y)) % 5 == 0
    model = cw.ComponentwiseRegressor().fit(X[~test], y[~test])
    assert rmse(model, X[test], y[test]) < 0.8 * rmse(LinearRegression().fit(X[~test], y[~test]), X[test], y[test])
    assert model.predict(X[test]).min() > -2  # the target is from 0.15 to 5


def test_a_linear_truth_costs_little(rng):
    X = np.column_stack([rng.normal(size=(2200, 4)), rng.lognormal(size=2200)])
    y = X @ [3, -2, 1, 1, 2] + rng.normal(scale=0.3, size=2200)
    ours, lines = (
        rmse(model.fit(X[:200], y[:200]), X[200:], y[200:])
        for model in (cw.ComponentwiseRegressor(), LinearRegression())
    )
    assert ours < 1.03 * lines


def test_rare_events_get_their_slopes(rng):
    X = pd.DataFrame(rng.normal(size=(10_000, 3)), columns=list("abc"))
    y = rng.logistic(size=10_000) < X @ [1, 0.7, 0.5] - 5
    model = cw.boost_linear(X.assign(y=y), "y", loss=cw.Binomial())
    assert [model.coefficients()[name][1] for name in X] == approx(LogisticRegression().fit(X, y).coef_[0], abs=0.1)
    assert model.predict(response=True).mean() == approx(y.mean(), rel=0.1)


@pytest.mark.parametrize("loss", [cw.Quantile(0.8), cw.Poisson(), cw.Gamma()], ids=str)
def test_the_steps_suit_the_loss_in_any_unit(rng, X, loss):
    y = 1e5 * (np.exp(X.a / 2) + rng.gamma(2, 0.05, 400))
    model = cw.boost_splines(X[["a"]].assign(y=y), "y", loss=loss)
    assert metrics.r2_score(y, model.predict(response=True)) > 0.95


def test_noise_gets_next_to_no_model(rng, X):
    assert np.std(cw.boost_splines(X.assign(y=rng.normal(size=400)), "y").predict()) < 0.12


def test_a_class_of_one_row_and_a_limit(rng, X):
    assert cw.ComponentwiseClassifier(learner="linear").fit(X, np.arange(400) == 7).predict_proba(X)[:, 1].mean() < 0.02
    with warns(BoostersEvalWarning, match="still falling after 3 iterations"):
        cw.ComponentwiseRegressor(iterations=3, cv=2).fit(X, X.sum(axis=1))


def test_with_df_the_learners_are_those_of_mboost(X):
    frame = X.assign(y=np.sin(X.a) + X.b)
    by_hand = cw.Compboost(frame, "y")
    for name in X:
        by_hand.add_baselearner(name, cw.PSpline(df=5))
    assert (cw.boost_splines(frame, "y", 50, df=5).predict() == by_hand.train(50).predict()).all()


def test_so_they_are_on_request(X):
    by_hand = cw.Compboost(X.assign(y=X.a > X.b), "y", cw.Binomial(), learning_rate=0.4)
    for name in X:
        by_hand.add_baselearner(name, cw.Polynomial())
    model = cw.ComponentwiseClassifier(learner="linear", iterations=50, unbiased=False).fit(X, X.a > X.b)
    assert (model.decision_function(X) == by_hand.train(50).predict()).all()


def test_bands_cover_a_line_and_a_peak():
    at, covered = np.linspace(0.05, 0.95, 19), []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.random((300, 2)), columns=["line", "peak"])
        effects = {"line": lambda x: 2 * x, "peak": lambda x: 2 * np.exp(-(((x - 0.5) / 0.1) ** 2))}
        y = sum(effect(frame[name]) for name, effect in effects.items()) + rng.normal(size=300)
        model = cw.boost_splines(frame.assign(y=y), "y")
        for name, effect in effects.items():
            bands, truth = model.confidence_bands(name, at=at, resamples=40), effect(at) - effect(frame[name]).mean()
            covered.append((bands.lower <= truth) & (truth <= bands.upper))
            assert (bands.upper - bands.lower).mean() < 1.2
    assert np.mean(covered[::2]) > 0.85 and np.mean(covered[1::2]) > 0.85


@pytest.mark.parametrize("settings", [{}, {"cv": 4}, {"oob_fraction": 0.5}], ids=str)
def test_groups_keep_a_model_from_memorising_them(rng, settings):
    groups = np.repeat(np.arange(30), 10)
    X, y = rng.random((30, 8))[groups], rng.normal(size=30)[groups] + rng.normal(scale=0.3, size=300)
    model = cw.ComponentwiseRegressor(**settings)
    assert model.fit(X, y, groups=groups).score(X, y) < 0.5 < 0.8 < model.fit(X, y).score(X, y)


@pytest.mark.parametrize(
    "settings",
    [
        {"monotone": {"a": 1, "b": "decreasing"}},
        {"monotone": [1, -1, 0], "learner": "linear"},
        {"monotone": {0: 1, 1: -1}, "interactions": 1},
    ],
    ids=str,
)
def test_monotone_columns(rng, X, settings):
    y = X.a + np.sin(3 * X.a) + X.b + X.a * X.c + rng.normal(size=400)
    model = cw.ComponentwiseRegressor(iterations=60, **settings).fit(X, y)
    grid = pd.DataFrame(0.0, range(100), X.columns).assign(c=-2.0)
    rises, falls = (np.diff(model.predict(grid.assign(**{name: np.linspace(-5, 5, 100)}))) for name in "ab")
    assert rises.min() > -1e-8 and rises.sum() > 2 and falls.max() < 1e-8


@pytest.mark.parametrize(
    ("loss", "reference"),
    [
        (cw.Poisson(), PoissonRegressor(alpha=0, tol=1e-10)),
        (cw.Quantile(0.7), QuantileRegressor(quantile=0.7, alpha=0)),
    ],
    ids=["poisson", "quantile"],
)
def test_mandatory_covariates_are_not_shrunk(rng, X, loss, reference):
    X["g"] = rng.choice(list("pqr"), 400)
    y = rng.gamma(5, np.exp(0.3 * X.a + (X.g == "q")))
    model = cw.boost_splines(X.assign(y=y), "y", 5, loss=loss, mandatory=["a", "g"])
    dummies = pd.get_dummies(X[["a", "g"]], drop_first=True, dtype=float)
    expected = reference.fit(dummies, y).predict(dummies)
    link = np.log(expected) if loss == cw.Poisson() else expected
    assert model.log.risk[1] == approx(loss.risk(y, link, np.ones(400)), rel=1e-9 if loss == cw.Poisson() else 2e-3)
    assert not {"a", "g"} & set(model.selected())
    assert set(model.stability_selection(q=1, cutoff=0.9, resamples=2).frequency.index) == {"b", "c"}


def test_mandatory_covariates_stay_when_nothing_else_helps(rng, X):
    model = cw.boost_linear(X.assign(y=rng.normal(size=400)), "y", mandatory="a")
    assert model.iteration >= 1 and "a" in model.coefficients()


def test_a_fold_refits_the_covariates(rng, X):
    frame, held_out = X.assign(y=X.a + np.sin(X.b) + rng.normal(size=400)), np.arange(400) < 100
    options = {"mandatory": "a", "learning_rate": 0.3}
    refit = cw.boost_splines(frame, "y", 10, weights=1.0 * ~held_out, oob=held_out, **options)
    risks = cw.boost_splines(frame, "y", 0, **options).cross_validate(40, ~held_out[:, None]).risk[0]
    assert_allclose(risks[:11], refit.log.oob_risk / 100)
    assert refit.log.oob_risk[10] == approx(np.sum((frame.y - refit.predict(frame))[held_out] ** 2))


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        ("auc", metrics.roc_auc_score),
        ("accuracy", lambda y, p: metrics.accuracy_score(y, p > 0.5)),
        (
            metrics.make_scorer(metrics.brier_score_loss, greater_is_better=False, response_method="predict_proba"),
            lambda y, p: -metrics.brier_score_loss(y, p),
        ),
    ],
    ids=["auc", "accuracy", "scorer"],
)
def test_a_metric_chooses_the_iteration(rng, X, metric, score):
    frame, held_out = X.assign(y=rng.logistic(size=400) < X.a + X.b), np.arange(400) < 150
    options = {"loss": cw.Binomial(), "metric": metric}
    model = cw.boost_linear(frame, "y", 25, oob=held_out, **options)
    scores = [score(frame.y[held_out], p) for p in model.staged_predict(frame[held_out], range(26), response=True)]
    assert_allclose(-model.log.oob_risk, scores)
    assert scores[model.best_iteration] == approx(max(scores))
    with warnings.catch_warnings(action="ignore"):  # that the last iteration is the best
        risks = cw.boost_linear(frame, "y", 0, **options).cross_validate(5, ~held_out[:, None]).risk[0]
    assert_allclose(-risks, scores[:6])


def test_an_estimator_stops_by_its_metric(rng, X):
    model = (
        cw.ComponentwiseClassifier(learner="linear", metric="auc").fit(X, rng.logistic(size=400) < X.a + X.b).models_[0]
    )
    assert -0.9 < model.validation.least_risk < -0.7 and "scored by auc" in str(model.summary())


MISTAKES = {
    "unknown feature 'aa'; did you mean 'a'": {"monotone": {"aa": 1}},
    "must be 1, -1, 0": {"monotone": {"a": 2}},
    "hold 4 directions": {"monotone": [1]},
    "'g' is not numeric, so its effect cannot be monotone": {"monotone": {"g": 1}},
    "cannot be monotone too": {"monotone": {"a": 1}, "mandatory": ["a"]},
    "unknown feature 'age'": {"mandatory": ["age"]},
    "unknown metric 'r3'": {"metric": "r3"},
    "needs loss=Binomial": {"metric": "auc"},
    "is for loss=Cox": {"metric": "concordance"},
    "metric accuracy cannot be computed": {"metric": "accuracy"},
    "iterations must be a whole number": {"iterations": "many"},
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(X, message):
    with raises(ConfigError, match=message):
        cw.ComponentwiseRegressor(**MISTAKES[message]).fit(X.assign(g="p"), X.a)
