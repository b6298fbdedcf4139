"""The exported tables predict without the package, and so does the newest format of saved models."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from boosters_eval import componentwise as cw
from boosters_eval.errors import ConfigError

pytestmark = pytest.mark.filterwarnings("ignore:.*training did not see")


def factor(line, rows):
    """The rule of the docs, for one column of one line."""
    if "column" not in line:
        return np.ones(len(rows))
    x = rows[line["column"]]
    if "level" in line or "missing" in line:
        return x == line["level"] if "level" in line else x.isna() == line["missing"]
    if "period" in line:
        x = line["lower"] + (x - line["lower"]) % line["period"]
    return np.where(
        (line["lower"] <= x) & (x < line["upper"]), ((x - line["origin"]) / line["scale"]) ** line["power"], 0
    )


def from_csv(model, rows, parameter=None):
    text = pd.concat(model.to_tables().values()).to_csv(index=False)
    table, total = pd.read_csv(io.StringIO(text)), 0
    for line in table.to_dict("records"):
        line = {name: value for name, value in line.items() if pd.notna(value)}
        second = {name.removesuffix("_2"): value for name, value in line.items() if name.endswith("_2")}
        if line.get("parameter") == parameter:
            total += line["coefficient"] * np.asarray(factor(line, rows)) * np.asarray(factor(second, rows))
    return total


LEARNERS = [
    ("a", cw.PSpline(5)),
    ("a", cw.PSpline(4, knots="quantile")),
    ("a", cw.PSpline(6, 1, 1, knots="quantile", extrapolation="flat")),
    ("w", cw.PSpline(3, bins=4)),
    ("w", cw.Polynomial(2, bins=4)),
    ("a", cw.Polynomial(3, intercept=False)),
    ("hour", cw.PSpline(4, cyclic=True, boundary=(0, 24))),
    ("id", cw.Categorical(per_level=True)),
    ("id", cw.RandomEffect(by="z")),
    ("a", cw.PSpline(1, by="g", df=6)),
    (("a", "g"), cw.Tensor(cw.PSpline(2, 2, 1))),
    (("a", "b"), cw.Tensor(cw.PSpline(2, 1, 1), cw.Polynomial())),
    (["s1", "s2", "s3", "s4"], cw.Signal(1)),
]


@pytest.mark.parametrize(("columns", "learner"), LEARNERS, ids=str)
def test_the_tables_reproduce_the_predictions(data, columns, learner):
    data.loc[:5, ["a", "id"]] = None
    model = cw.Compboost(data, "y", offset="z", fit_intercept=True, learning_rate=0.5)
    model.add_baselearner(columns, learner).train(8)
    new = pd.concat([data, data.assign(a=3 * data.a - 4, hour=3 * data.hour - 9, w=data.w - 0.5, g="new")])
    assert np.ptp(model.predict(data) - data.z) > 0.01
    assert_allclose(from_csv(model, new), model.predict(new), atol=1e-9)


def test_several_parameters_and_a_custom_learner(data):
    model = cw.boost_linear(data[["a", "id", "y"]], "y", 20, loss=cw.GaussianLSS())
    assert_allclose(from_csv(model, data, "sigma"), model.predict(data).sigma)
    model = cw.Compboost(data, "y").add_baselearner("a", cw.CustomLearner(lambda x, u, w: [1], lambda b, x: x))
    with pytest.raises(ConfigError, match="cannot be written as a table"), pytest.warns(match="risk is higher"):
        model.train(30).to_tables()


def version_3_model(data):
    rows = data[["a", "b", "z", "g", "id", "time", "event"]].assign(b=data.b.mask(data.y > 2))
    options = {"loss": cw.Cox("efron", "g"), "metric": "concordance", "mandatory": "z", "oob_fraction": 0.2}
    return rows, cw.boost_splines(
        rows, ("time", "event"), 12, n_knots=2, line_search=True, learning_rate=0.5, **options
    )


def test_format_version_3_still_loads(data):
    rows, model = version_3_model(data)
    loaded = cw.Compboost.load(Path(__file__).parents[1] / "formats/componentwise-model-v3.json")
    assert_allclose(loaded.survival(rows), model.survival(rows), atol=1e-6)
    assert_allclose(loaded.contributions(rows), model.contributions(rows), atol=1e-6)
