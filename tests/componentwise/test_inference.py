"""Cross-validation, information criteria, stability selection, confidence bands and the summary."""

import threading

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pytest import approx, raises

from boosters_eval import componentwise as cw
from boosters_eval.componentwise.inference import criteria, stability
from boosters_eval.componentwise.inference.cross_validation import make_folds
from boosters_eval.errors import BoostersEvalWarning, ConfigError

pytestmark = pytest.mark.filterwarnings("ignore:the best iteration is the last")
FOLDS = ["fold1", "fold2", "fold3"]


def splines(data, target="y", iterations=40, **options):
    model = cw.Compboost(data, target, **{"learning_rate": 0.1} | options)
    for name in "abz":
        model.add_baselearner(name, cw.PSpline())
    return model.train(iterations)


# Cross-validation


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gaussian", {}),
        ("weighted", {"weights": "w"}),
        ("negbin", {"target": "count", "loss": cw.NegativeBinomial()}),
        ("cox", {"target": ("time", "event"), "loss": cw.Cox()}),
    ],
)
def test_the_risk_equals_cvrisk(data, mboost, name, options, fast):
    folds = data[FOLDS].mul(data.w, axis=0) if name == "weighted" else data[FOLDS]
    result, expected = (
        splines(data, **options, fast=fast).cross_validate(folds=folds),
        mboost[f"{name}.cvrisk"].reshape(3, 41).T,
    )
    assert_allclose(result.risk, expected, rtol=1e-4)
    assert result.best_iteration == expected.mean(axis=1).argmin()


@pytest.mark.parametrize(
    "options", [{"loss": cw.GaussianLSS()}, {"offset": "z", "fit_intercept": True, "line_search": True}]
)
def test_a_fold_is_the_model_with_those_weights(data, options):
    def build(**rows):
        model = cw.Compboost(data, "y", learning_rate=0.3, **options, **rows)
        model.add_baselearner("a", cw.PSpline(constraint="concave")).add_baselearner("id", cw.RandomEffect(penalty=3))
        model.add_baselearner("b", cw.CustomLearner(lambda x, u, w: [w * x @ u / (w * x @ x)], lambda b, x: b[0] * x))
        return model.add_baselearner("a", cw.PSpline(by="z")).add_baselearner("hour", cw.PSpline(300))

    refit = build(weights="fold1", oob=data.fold1 == 0).train(30)
    assert len(set(refit.selected())) >= 3
    assert_allclose(
        build().cross_validate(30, data[["fold1"]]).risk[0], refit.log.oob_risk / (data.fold1 == 0).sum(), rtol=1e-6
    )


@pytest.mark.parametrize("loss", [cw.Poisson(), cw.Quantile(0.3), cw.Expectile(0.7)], ids=str)
def test_compiled_folds_equal_plain_ones(data, loss):
    def risk(fast):
        model = splines(
            data.assign(y=data.amount), iterations=0, loss=loss, offset=data.z / 10, fit_intercept=True, fast=fast
        )
        model.add_baselearner(("a", "b"), cw.Tensor()).add_baselearner("id", cw.Categorical(per_level=True))
        return model.cross_validate(30, 2, method="kfold").risk

    assert_allclose(risk(fast=True), risk(fast=False), rtol=1e-8)


def test_threads_change_nothing_and_the_model_stays_as_it_was(data):
    model = splines(data, oob_fraction=0.2)
    penalties, predictions = [term.penalty for term in model.terms], model.predict()
    one, three = (model.cross_validate(60, 6, groups=data.id, n_threads=n) for n in (1, 3))
    assert one.risk.equals(three.risk) and one.risk.shape == (61, 6)
    assert not one.risk.equals(model.cross_validate(60, 6, groups="id", seed=1).risk)
    assert penalties == [term.penalty for term in model.terms] and (model.predict() == predictions).all()
    assert len(one.plot(Figure().subplots()).lines) == 6 + 2


@pytest.mark.parametrize("method", ["bootstrap", "kfold", "subsampling"])
def test_how_folds_are_drawn(data, method):
    def draw(groups=None, strata=None, weights=None):
        folds = make_folds(cw.Compboost(data, "y", weights=weights).data, 5, method, groups, strata, 0)
        return pd.DataFrame([folds.weights(i) for i in range(5)]).T

    share = {"bootstrap": 1, "kfold": 0.8, "subsampling": 0.5}[method]
    assert (draw().sum() == 80 * share).all() and draw().T.drop_duplicates().shape == (5, 80)
    assert method != "kfold" or (draw().sum(axis=1) == 4).all()
    assert (draw(groups="id").groupby(data.id).nunique() == 1).all(axis=None)
    assert (draw(strata="g").groupby(data.g).sum().sub(share * data.g.value_counts(), axis=0).abs() < 1).all(axis=None)
    assert not draw(weights="w")[data.w == 0].any(axis=None) and not (draw(weights="w")[data.w == 3] % 3).any(axis=None)


def test_a_best_iteration_that_is_the_last_gets_a_warning(data):
    model = splines(data, iterations=3)
    for call in (model.cross_validate, model.aic):
        with pytest.warns(BoostersEvalWarning, match="the best iteration is the last one, 3"):
            assert call().best_iteration == 3


def test_a_failing_fold_is_named_and_stops_the_others(data):
    model, threads = splines(data, "event", 0, loss=cw.Binomial()), threading.active_count()
    with raises(ConfigError, match="in fold 0, the training rows hold only one class"):
        model.cross_validate(1_000_000, np.column_stack([data.event, data[FOLDS]]), n_threads=2)
    assert threading.active_count() == threads


# Information criteria


def test_the_criteria_equal_mboost(data, mboost):
    model = splines(data)
    assert_allclose(model.aic().df, mboost["aic.df"], rtol=1e-5)
    assert_allclose(splines(data, weights="w").aic().values, mboost["aic.weighted"], rtol=1e-5)
    for method in ("corrected", "gMDL"):
        assert_allclose(model.aic(method).values, mboost[f"aic.{method.lower()}"], rtol=1e-5)
        assert model.aic(method).best_iteration == mboost[f"aic.{method.lower()}"].argmin() + 1
    assert model.aic().plot(Figure().subplots()).get_ylabel() == "corrected AIC"


def test_with_more_coefficients_than_rows_the_trace_is_that_of_the_hat_matrix(data, monkeypatch):
    model, hat = splines(data[:30]), np.zeros((30, 30))
    for name in model.selected():
        term = model.terms["abz".index(name)]
        Z = term.design(data[:30]).toarray()
        hat += 0.1 * Z @ np.linalg.solve(Z.T @ Z + term.penalty * term.basis.roughness(), Z.T) @ (np.eye(30) - hat)
    assert model.aic().df[40] == approx(hat.trace()) and len(set(model.selected())) > 1
    monkeypatch.setattr(criteria, "MAX_SIZE", 29)
    with raises(ConfigError, match="at most 29 rows"):
        model.aic()


# Stability selection


def test_the_bounds_equal_stabs(mboost):
    given = [
        (10, None, 1, 50),
        (20, None, 1, 50),
        (None, 0.75, 1, 50),
        (10, 0.9, None, 50),
        (10, None, 1, None),
        (None, 0.75, 1, None),
    ]
    for (*settings, pairs), expected in zip(given, mboost["stabs"].reshape(-1, 3), strict=True):
        q, cutoff = stability.choose_settings(200, *settings, pairs)
        assert [q, cutoff, stability.error_bound(200, q, cutoff, pairs)] == approx(expected, rel=3e-3)


@pytest.mark.parametrize("sampling", ["pairs", "subsampling"])
def test_false_selections_keep_within_the_bound(sampling):
    false, found = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(100, 40))).add_prefix("x")
        model = cw.boost_linear(frame.assign(y=frame.x0 + frame.x1 + rng.normal(size=100)), "y", 0, learning_rate=0.3)
        result = model.stability_selection(q=5, pfer=1, sampling=sampling, resamples=20)
        assert result.frequency.sum() == approx(5) and result.pfer <= 1 + 1e-9
        found.append({"x0", "x1"} <= set(result.selected))
        false.append(len(result.selected) - 2)
    assert all(found) and np.mean(false) <= 1
    assert len(result.plot(7, Figure().subplots()).patches) == 7


def test_stability_selection_says_what_it_could_not_do(data):
    with pytest.warns(BoostersEvalWarning, match="even a cutoff of 1"):
        assert splines(data).stability_selection(q=2, pfer=0.01, resamples=4).cutoff == 1
    with pytest.warns(BoostersEvalWarning, match="4 halves selected fewer than q=2"):
        splines(data).stability_selection(q=2, cutoff=0.9, resamples=4, iterations=1)


# Bands and the summary


def test_bands_cover_a_curve_that_is_not_shrunk():
    covered, at = [], np.linspace(0.1, 0.9, 9)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({"a": np.linspace(0, 1, 200)})
        model = cw.boost_splines(
            frame.assign(y=np.sin(5 * frame.a) + rng.normal(size=200)), "y", 20, df=4, learning_rate=0.5
        )
        bands, truth = (
            model.confidence_bands("a", 0.8, at, resamples=50, undersmooth=1),
            np.sin(5 * at) - np.sin(5 * frame.a).mean(),
        )
        assert_allclose(bands.effect, model.partial_effect("a", at=at)[20])
        covered.append((bands.lower < truth) & (truth < bands.upper))
    assert 0.65 < np.mean(covered) < 0.92


def test_bands_are_drawn_for_a_parameter_and_for_levels(data):
    model = cw.boost_splines(data[["a", "id", "y"]], "y", 5, loss=cw.GaussianLSS(), learning_rate=0.3)
    curve, points = Figure().subplots(2)
    bands = model.confidence_bands("a", parameter="sigma", resamples=5)
    model.plot_effect("a", parameter="sigma", bands=bands, ax=curve)
    assert curve.get_ylabel() == "effect of a on sigma" and (curve.lines[0].get_ydata() == bands.effect).all()
    model = cw.boost_splines(data[["id", "y"]], "y", 5)
    assert len(model.plot_effect("id", bands=True, ax=points).collections[0].get_segments()) == 10


def test_the_summary_keeps_names_as_text(data):
    name = "<script>\x1b[31m"
    model = cw.boost_splines(
        data[["a", "b", "amount"]].rename(columns={"a": name}), "amount", 0, df=4, loss=cw.Gamma(), oob_fraction=0.2
    )
    assert "0 of 2 selected" in str(model.summary()) and model.coefficients(named=True).empty
    summary = model.train(30).summary()
    assert summary.learners.selected.sum() == 30 and summary.learners.share.sum() == approx(1)
    assert f"shape estimated as {model.nuisance:.4g}" in str(summary) and "\x1b" not in str(summary)
    assert "&lt;script&gt;" in model._repr_html_() and "<script>" not in model._repr_html_()
    assert model.coefficients(named=True)[name].tolist() == model.coefficients()[name].tolist()


MISTAKES = {
    "iterations must be a whole number from 1": lambda m, d: m.train(0).cross_validate(),
    "folds must be a whole number from 1 to 10000": lambda m, d: m.cross_validate(folds=800_000_000),
    "folds must be a whole number from 2 to 3": lambda m, d: m.cross_validate(folds=5, method="kfold", groups="g"),
    "folds × iterations": lambda m, d: m.cross_validate(1_000_000, 10_000),
    "with 80 rows and a column for each fold": lambda m, d: m.cross_validate(folds=d[FOLDS].T),
    "not negative": lambda m, d: m.cross_validate(folds=-d[FOLDS]),
    "0 rows are held out": lambda m, d: m.cross_validate(folds=d[FOLDS] + 1),
    "cannot go with a matrix": lambda m, d: m.cross_validate(folds=d[FOLDS], groups="g"),
    "did you mean 'kfold'": lambda m, d: m.cross_validate(method="k-fold"),
    "groups is missing in 1 rows": lambda m, d: m.cross_validate(groups=d.g.shift()),
    "cannot be resampled": lambda m, d: m.drop_data().cross_validate(),
    "aic needs the Quadratic loss": lambda m, d: splines(d, loss=cw.Huber()).aic(),
    "is not linear": lambda m, d: m.add_baselearner("s9", cw.PSpline(constraint="increasing")).train(60).aic(),
    "there are none": lambda m, d: m.train(0).aic(),
    "give two of": lambda m, d: m.stability_selection(q=2),
    "q must be a whole number from 1 to 2": lambda m, d: m.stability_selection(q=10, pfer=1),
    "cutoff must be": lambda m, d: m.stability_selection(q=2, cutoff=0.4),
    "level must be": lambda m, d: m.confidence_bands("a", 95),
    "unknown feature 'age'": lambda m, d: m.confidence_bands("age"),
    "bands must be True": lambda m, d: m.plot_effect("a", bands=0.95),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(data, message):
    with raises(ConfigError, match=message):
        MISTAKES[message](splines(data), data)
