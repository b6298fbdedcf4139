"""Losses beyond the released ones, against mboost and gamboostLSS; the line search; the intercept."""

import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx, raises
from scipy import stats

from boosters_eval import componentwise as cw
from boosters_eval.errors import BoostersEvalWarning, ConfigError

pytestmark = pytest.mark.filterwarnings("error::boosters_eval.errors.BoostersEvalWarning")
HERE = Path(__file__).parent
SURVIVAL = ("time", "event")
FAMILIES = {
    "expectile": {"target": "y", "loss": cw.Expectile(0.8), "offset": 2},
    "gamma": {"target": "amount", "loss": cw.Gamma()},
    "negbin": {"target": "count", "loss": cw.NegativeBinomial()},
    "cox": {"target": SURVIVAL, "loss": cw.Cox()},
    "cox_weighted": {"target": SURVIVAL, "loss": cw.Cox(), "weights": "w"},
}


def splines(data, target, iterations=40, **options):
    model = cw.Compboost(data, target, **{"learning_rate": 0.1} | options)
    for name in "abz":
        model.add_baselearner(name, cw.PSpline())
    return model.train(iterations)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_equals_mboost(data, mboost, name, fast):
    model = splines(data, **FAMILIES[name], fast=fast)
    assert ["abz".index(winner) for winner in model.selected()] == mboost[f"{name}.selected"].tolist()
    assert_allclose(model.predict(), mboost[f"{name}.fitted"], atol=1e-4)
    left_out = np.log(data.amount).sum() if name == "gamma" else 0  # mboost's Gamma density lacks the factor 1 / y
    assert_allclose(model.log.risk - left_out, mboost[f"{name}.risk"], rtol=1e-5)
    if f"{name}.nuisance" in mboost:
        assert model.nuisance == approx(mboost[f"{name}.nuisance"][-1], rel=1e-4)


def test_survival_curves_equal_mboost(data, mboost):
    model = splines(data, **FAMILIES["cox"])
    curves = model.survival(data[:2])
    assert curves.index.tolist() == mboost["cox.times"].tolist()
    assert_allclose(curves.T.to_numpy().ravel(), mboost["cox.survival"], atol=1e-5)
    assert model.survival(data[:2], [0, 1.5, 999])[0].tolist() == [1, curves[0][1], curves[0].iloc[-1]]


def test_weights_repeat_rows_in_a_survival_curve(data):
    data = data[data.w > 0]
    weighted, repeated = (
        splines(data, **FAMILIES["cox_weighted"]),
        splines(data.loc[data.index.repeat(data.w)], **FAMILIES["cox"]),
    )
    assert_allclose(weighted.survival(data), repeated.survival(data), atol=1e-8)


@pytest.mark.parametrize("method", ["cyclic", "noncyclic"])
def test_multinomial_ends_where_mboost_does(data, mboost, method):
    model = cw.boost_linear(data[["b", "g"]], "g", 200, loss=cw.Multinomial(method), learning_rate=2)
    probabilities = model.predict(response=True)
    assert list(probabilities) == ["p", "q", "r"]
    assert_allclose(probabilities.T.to_numpy().ravel(), mboost["multinomial.probabilities"], atol=1e-6)


@pytest.mark.parametrize(
    ("family", "loss", "risk"),
    [
        ("gaussian", cw.GaussianLSS(), 330.409747),
        ("gamma", cw.GammaLSS(), 346.511319),
        ("negbin", cw.NegativeBinomialLSS(), 354.882614),
    ],
)
def test_location_and_scale_equal_gamboostlss(family, loss, risk):
    """gamboostlss.csv holds fits by gamboostLSS 2.1-0, from its own starts: 150 cyclic iterations at a rate of 0.1."""
    train, expected = pd.read_csv(HERE / "mboost/sim_train.csv"), pd.read_csv(HERE / "reference/gamboostlss.csv")
    y = {"gaussian": train.y, "gamma": train.y_count + 0.5, "negbin": train.y_count}[family]
    frame = train[["x_unif", "x_skew", "x_noise"]].assign(y=y)
    with pytest.warns(match="overshoot") if family == "gamma" else nullcontext():  # as they do in gamboostLSS
        model = cw.boost_splines(frame, "y", 150, df=4, loss=loss, learning_rate=0.1)
    assert_allclose(model.predict()[["mu", "sigma"]], expected[[f"{family}_mu", f"{family}_sigma"]], atol=1e-4)
    assert model.log.risk.iloc[-1] == approx(risk, rel=1e-6) and len(model.selected()) == 300


def test_the_noncyclic_method_keeps_the_better_step(data):
    """Each step is redone by models that have learners for one parameter only, and are given the other's fit."""

    class Resumed(cw.GaussianLSS):
        def value(self, y, f):
            return super().value(y, f + so_far)

        def partial_gradient(self, y, f, parameter):
            return super().partial_gradient(y, f + so_far, parameter)

    model = splines(data, "y", 12, loss=cw.GaussianLSS("noncyclic"), learning_rate=0.3)
    assert {name.split(":")[0] for name in model.selected()} == {"mu", "sigma"}
    for iteration in range(12):
        so_far, risks = model.predict(iteration=iteration).to_numpy(), []
        for parameter in ("mu", "sigma"):
            single = cw.Compboost(data, "y", Resumed(), 0.3, offset={"mu": 0, "sigma": 0})
            for name in "abz":
                single.add_baselearner(name, cw.PSpline(), parameter=parameter)
            risks.append(single.train(1).log.risk[1])
        assert model.log.risk[iteration + 1] == approx(min(risks))


@pytest.mark.parametrize("loss", [cw.GaussianLSS(), cw.GammaLSS("noncyclic"), cw.NegativeBinomialLSS()], ids=str)
def test_predictive_quantiles_are_those_of_the_truth(loss):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(-1, 1, (3000, 2)), columns=["a", "b"])
    mean, shape = np.exp(3 + frame.a / 2), np.exp(1.5 + frame.b)
    truth = {
        cw.GaussianLSS: stats.norm(30 + 5 * frame.a, shape),
        cw.GammaLSS: stats.gamma(shape, scale=mean / shape),
        cw.NegativeBinomialLSS: stats.nbinom(shape, shape / (shape + mean)),
    }[type(loss)]
    model = cw.boost_linear(
        frame.assign(y=truth.rvs(random_state=rng)), "y", 15, loss=loss, learning_rate=0.7, line_search=True
    )
    quantiles = model.predict_quantiles(frame, [0.1, 0.9])
    for level in (0.1, 0.9):
        assert np.mean(np.abs(quantiles[level] / truth.ppf(level) - 1)) < 0.06
    assert_allclose(model.contributions(frame)["sigma"].sum(axis=1), model.predict(frame).sigma)
    assert model.partial_effect("b", at=[0, 1], parameter="sigma")[15].diff()[1] == approx(1, abs=0.15)
    assert model.importance(by="parameter").sum() == approx(-np.diff(model.log.risk).sum())


def test_quantiles_use_the_nuisance_of_their_iteration(data):
    model = splines(data, **FAMILIES["gamma"])
    early = model.predict_quantiles(data, 0.9, iteration=5)[0.9]
    shape, mean = model.train(5).nuisance, model.predict(data, response=True)
    assert_allclose(early, stats.gamma(shape, scale=mean / shape).ppf(0.9))


def test_counts_that_are_not_overdispersed_become_poisson(data):
    data["count"] = (data.b > 0) + 1
    negative_binomial, poisson = (splines(data, "count", loss=loss) for loss in (cw.NegativeBinomial(), cw.Poisson()))
    assert_allclose(negative_binomial.predict(), poisson.predict(), atol=1e-4)


@pytest.mark.parametrize("options", [FAMILIES["negbin"], FAMILIES["cox"], {"target": "g", "loss": cw.Multinomial()}])
def test_rows_out_of_bag_and_continuing(data, options):
    whole = splines(data[:60], **options, oob=data[60:], n_threads=2)
    pieces = splines(data[:60], iterations=15, **options, oob=data[60:]).train(3).train(40)
    assert whole.log.drop(columns="seconds").equals(pieces.log.drop(columns="seconds"))
    if options["target"] == "count":
        mean, size = whole.predict(data[60:], response=True), whole.nuisance
        assert whole.log.oob_risk[40] == approx(
            -stats.nbinom(size, size / (size + mean)).logpmf(data["count"][60:]).sum()
        )


def test_zero_weights_mark_the_rows_out_of_bag_as_in_mboost(data, mboost):
    model = splines(data, "y", weights=data.w, oob=data.w == 0)
    assert_allclose(model.predict(), mboost["oob.fitted"], atol=1e-4)
    assert_allclose(model.log.oob_risk, mboost["oob.risk"], rtol=1e-5)


# The length of a step


@pytest.mark.parametrize(
    "loss", [cw.Absolute(), cw.Quantile(0.7), cw.Huber(), cw.GaussianLSS(), cw.GaussianLSS("noncyclic")], ids=str
)
def test_a_target_in_dollars_gets_a_warning_or_a_line_search(data, loss):
    dollars = data.assign(y=1e5 * (np.sin(1.5 * data.a) + data.hour / 50))
    with pytest.warns(BoostersEvalWarning, match="hardly moved"):
        splines(dollars, "y", loss=loss)
    predicted = np.column_stack([splines(dollars, "y", loss=loss, line_search=True, learning_rate=0.3).predict()])
    assert np.var(dollars.y - predicted[:, 0]) < 0.2 * np.var(dollars.y)


def test_a_target_of_noise_gets_no_warning(data):
    for loss in (cw.Quadratic(), cw.Absolute(), cw.GaussianLSS()):
        with warnings.catch_warnings(record=True) as caught:
            cw.boost_splines(data[["hour"]].assign(y=data.b), "y", 300, loss=loss)
        assert not caught


def test_steps_that_overshoot_get_a_warning(data):
    precise = data.assign(amount=np.exp(np.sin(data.a) + data.hour / 500))
    with pytest.warns(BoostersEvalWarning, match="overshoot"):
        splines(precise, "amount", 100, loss=cw.Gamma())
    assert splines(precise, "amount", 100, loss=cw.Gamma(), line_search=True).nuisance > 200


def test_a_whole_searched_step_ends_at_the_least_risk(data):
    own = cw.CustomLearner(lambda x, u, w: [np.sum(w * x * u) / np.sum(w * x * x)], lambda b, x: b[0] * x)
    for learner in (cw.PSpline(), own):
        model = cw.Compboost(data, "count", cw.Poisson(), 1, line_search=True).add_baselearner("b", learner).train(1)
        step, residual = model.predict() - model.offset, data["count"] - model.predict(response=True)
        assert np.abs(step).max() > 0.1 and step @ residual == approx(0, abs=1e-6)


@pytest.mark.parametrize("loss", [cw.Poisson(), cw.NegativeBinomial(), cw.NegativeBinomialLSS()], ids=str)
def test_an_exposure_gets_an_intercept_or_a_warning(data, loss):
    data["log_years"] = np.log(10 + data.hour)
    with pytest.warns(BoostersEvalWarning, match="no intercept"):
        cw.Compboost(data, "count", loss, offset="log_years")
    assert cw.Compboost(data, "count", loss, offset="log_years", fit_intercept=False).intercept == 0
    model = cw.Compboost(data, "count", loss, offset="log_years", fit_intercept=True)
    expected = np.column_stack([model.predict(data, response=True)])[:, 0]
    assert expected.sum() == approx(data["count"].sum(), rel=1e-9 if loss == cw.Poisson() else 0.15)
    assert_allclose(expected, np.exp(model.intercept + data.log_years))


MISTAKES = {
    r"takes target=\(time, event\)": lambda d: cw.Compboost(d, "time", cw.Cox()),
    "every other loss the name of one column": lambda d: cw.Compboost(d, SURVIVAL),
    "event column must hold": lambda d: cw.Compboost(d, ("time", "w"), cw.Cox()),
    "must not be negative": lambda d: cw.Compboost(d, ("b", "event"), cw.Cox()),
    "Cox needs an event": lambda d: cw.Compboost(d.assign(event=0), SURVIVAL, cw.Cox()),
    "'event' is the target": lambda d: cw.Compboost(d, SURVIVAL, cw.Cox()).add_components("event"),
    "need a model with loss=Cox": lambda d: splines(d, "y").survival(),
    "above zero": lambda d: cw.Compboost(d, "count", cw.GammaLSS()),
    "needs counts": lambda d: cw.Compboost(d, "b", cw.NegativeBinomial()),
    "no scale to model": lambda d: cw.Compboost(d.assign(y=1), "y", cw.GaussianLSS()),
    "needs 2 to 200 classes": lambda d: cw.Compboost(d.assign(g="p"), "g", cw.Multinomial()),
    "a constant for each class": lambda d: cw.Compboost(d, "g", cw.Multinomial(), offset="b"),
    "did you mean 'sigma'": lambda d: splines(d, "y", loss=cw.GaussianLSS()).partial_effect("a", parameter="sigm"),
    "did you mean 'noncyclic'": lambda d: cw.GaussianLSS("non-cyclic"),
    "gives no distribution": lambda d: splines(d, "y").predict_quantiles(),
    "a quantile must be": lambda d: splines(d, **FAMILIES["gamma"]).predict_quantiles(d, [90]),
    "fit_intercept is for": lambda d: cw.Compboost(d, "y", offset=1, fit_intercept=True),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(data, message):
    with raises(ConfigError, match=message):
        MISTAKES[message](data)
