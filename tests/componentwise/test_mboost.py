"""Twenty fits made by mboost 2.9.11 (R 4.4.3) on simulated data, which both engines must reproduce."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from boosters_eval import componentwise as cw

FOLDER = Path(__file__).parent / "mboost"
CASES = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
TRAIN, NEW = (pd.read_csv(FOLDER / f"sim_{name}.csv") for name in ("train", "new"))
LOSSES = {
    "gaussian": cw.Quadratic,
    "laplace": cw.Absolute,
    "quantile": cw.Quantile,
    "huber": cw.Huber,
    "binomial": cw.Binomial,
    "binomial_half_logit": cw.Binomial,
    "poisson": cw.Poisson,
}
WITH_DF = [name for name, case in CASES.items() if any("df" in learner for learner in case["learners"])]


def learner_of(spec, from_df):
    flexibility = {"df": spec["df"]} if from_df and "df" in spec else {"penalty": spec.get("lambda")}
    if spec["kind"] == "pspline":
        return cw.PSpline(spec["n_knots"], spec["degree"], spec["differences"], **flexibility)
    if spec["kind"] == "ridge_factor":
        return cw.Categorical(**flexibility)
    if spec["kind"] == "level":
        return cw.Categorical(per_level=True)
    return cw.Polynomial(spec.get("degree", 1), spec["intercept"])


def fit(case, from_df=False, **options):
    """The model, and the factor from its link scale to mboost's, which is half the log-odds in one case."""
    half = case["loss"]["name"] == "binomial_half_logit"
    name, *parameters = case["loss"].values()
    settings = {
        "loss": LOSSES[name](*parameters),
        "learning_rate": case["learning_rate"] * (4 / np.log(2) if half else 1),
        "weights": case["weights"],
        "offset": case["offset"] if name == "quantile" and case["offset_rule"] == "median" else None,
        "df_definition": case["df_definition"],
    }
    model = cw.Compboost(TRAIN, case["target"], **settings | options)
    for column, spec in {spec["column"]: spec for spec in case["learners"]}.items():
        model.add_baselearner(column, learner_of(spec, from_df))
    return model.train(case["iterations"]), 0.5 if half else 1


def check(case, model, scale, atol, risk_rtol):
    assert model.selected() == case["selected"]
    assert scale * model.offset == pytest.approx(case["offset"], abs=1e-12)
    assert_allclose(model.log.risk, case["risk"], rtol=risk_rtol)
    for key, frame in (("fitted", TRAIN), ("predicted", NEW)):
        for iteration, expected in case[key].items():
            assert_allclose(scale * model.predict(frame, int(iteration)), expected, atol=atol, rtol=0)


def test_all_cases_are_here():
    assert len(CASES) == 20


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_with_the_recorded_penalties(name, fast):
    model, scale = fit(CASES[name], fast=fast)
    check(CASES[name], model, scale, atol=1e-8, risk_rtol=1e-9)
    coefficients = model.coefficients()
    for spec in CASES[name]["learners"]:
        assert_allclose(scale * coefficients.get(spec["name"], 0), spec["coef"], atol=1e-8, rtol=0)


@pytest.mark.parametrize("name", WITH_DF)
def test_with_penalties_from_degrees_of_freedom(name):
    model, scale = fit(CASES[name], from_df=True)
    check(CASES[name], model, scale, atol=1e-4, risk_rtol=1e-6)
    expected = [spec.get("lambda", 0) for spec in CASES[name]["learners"]]
    assert_allclose([term.penalty for term in model.terms], expected, rtol=1e-4)


@pytest.mark.parametrize("oob", [TRAIN.w_inbag == 0, np.flatnonzero(TRAIN.w_inbag == 0)])
def test_out_of_bag_risk(oob):
    case = CASES["19_out_of_bag"]
    model, scale = fit(case, weights=None, oob=oob)
    check(case, model, scale, atol=1e-8, risk_rtol=1e-9)
    assert_allclose(model.log.oob_risk, case["oob_risk"], rtol=1e-9)
    assert model.best_iteration == np.argmin(case["oob_risk"])
