"""Strata, ties, curves and concordance against R's survival 3.8, by `reference/survival.R`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx, raises

from boosters_eval import componentwise as cw
from boosters_eval.errors import ConfigError

FITS = json.loads((Path(__file__).parent / "reference/survival.json").read_text())
TARGET = ("time", "event")


@pytest.mark.parametrize("case", FITS)
def test_a_model_equals_coxph(data, case, tmp_path):
    (ties, stratified, weighted), expected, rows = case.split(), FITS[case], data[data.w > 0]
    loss, weights = cw.Cox(ties, "g" if stratified == "TRUE" else None), "w" if weighted == "TRUE" else None
    model = cw.Compboost(rows, TARGET, loss, weights=weights).add_covariates(["a", "b", "z"]).train(1)
    assert [slopes[1] for slopes in model.coefficients().values()] == approx(expected["slopes"], abs=1e-6)
    assert_allclose(-model.log.risk, expected["loglik"], rtol=1e-9)
    loaded = cw.Compboost.load(model.save(tmp_path / "model.json"))
    assert_allclose(loaded.survival(rows[:5], [1, 2, 4]).T.to_numpy().ravel(), expected["survival"], atol=1e-6)
    assert [model.concordance()] == approx(expected["concordance"])
    assert loaded.concordance(rows, target=TARGET, weights=weights) == model.concordance() and loaded.loss == loss


def test_boosting_with_strata_arrives_there_too(data):
    rows = data.query("w > 0")[["a", "b", "z", "g", *TARGET]]
    model = cw.boost_linear(rows, TARGET, 40, loss=cw.Cox("efron", "g"), learning_rate=1, line_search=True)
    assert [slopes[1] for slopes in model.coefficients().values()] == approx(
        FITS["efron TRUE FALSE"]["slopes"], abs=1e-4
    )


def test_stopping_by_concordance(data):
    rows, loss = data[["a", "b", "g", *TARGET]], cw.Cox("efron", "g")
    model = cw.boost_linear(rows, TARGET, 10, loss=loss, metric="concordance", oob=np.arange(30))
    assert -model.log.oob_risk[10] == approx(model.concordance(rows[:30]))
    assert list(model.survival(rows[30:33])) == [30, 31, 32]
    assert cw.boost_linear(rows, TARGET, loss=loss, metric="concordance").validation.least_risk < -0.55


def test_mistakes_with_strata(data):
    model = cw.Compboost(data, TARGET, cw.Cox(strata="g"))
    with raises(ConfigError, match="did not see the strata 'new'"):
        model.survival(data.assign(g="new"))
    with raises(ConfigError, match="'g' is missing in 1 rows"):
        cw.Compboost(data.assign(g=data.g.shift()), TARGET, model.loss)
    with raises(ConfigError, match="did you mean 'efron'"):
        cw.Cox("Efron")
