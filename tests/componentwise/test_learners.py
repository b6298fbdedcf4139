"""Constrained, cyclic, random, varying and signal effects against mboost; knots; tables and dates; saving it all."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pytest import approx, raises

from boosters_eval import componentwise as cw
from boosters_eval.errors import ConfigError

FORMATS = Path(__file__).parents[1] / "formats"
READINGS = [f"s{j}" for j in range(1, 13)]
SHAPES = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
CASES = {
    **{
        shape: [*((name, cw.PSpline(constraint=shape, constrain="steps")) for name in "ab"), ("z", cw.Polynomial())]
        for shape in SHAPES
    },
    "cyclic": [("hour", cw.PSpline(cyclic=True, boundary=(0, 24))), ("a", cw.PSpline())],
    "random": [("id", cw.RandomEffect(df=3)), ("id", cw.RandomEffect(df=3, by="z")), ("b", cw.Polynomial())],
    "varying": [("a", cw.PSpline(by="z")), ("b", cw.PSpline(by="g", df=6)), ("a", cw.PSpline())],
    "signal": [(READINGS, cw.Signal(4)), ("a", cw.PSpline())],
}


def boost(data, learners, iterations=40, target="y", **options):
    model = cw.Compboost(data, target, **{"learning_rate": 0.1} | options)
    for columns, learner in learners:
        model.add_baselearner(columns, learner)
    return model.train(iterations)


def one_step(data, learner, column="a", **options):
    return boost(data, [(column, learner)], 1, learning_rate=1, offset=0, missing="zero", **options)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_a_learner_equals_mboost(data, mboost, name, fast):
    model = boost(data, CASES[name], fast=fast)
    assert model.selected() == [model.terms[k].name for k in mboost[f"{name}.selected"]]
    assert_allclose(model.predict(), mboost[f"{name}.fitted"], atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("column", ["a", "w", "event"])
def test_a_shape_holds_beyond_the_data_and_between_few_values(data, shape, column):
    model, (order, sign) = boost(data, [(column, cw.PSpline(constraint=shape))], line_search=True), SHAPES[shape]
    curve = model.partial_effect(column, at=np.linspace(-3, 7, 200))[40]
    assert (sign * np.diff(curve, order)).min() > -1e-6


def test_a_cyclic_effect_repeats(data):
    curve = boost(data, CASES["cyclic"]).partial_effect("hour", at=[0, 24 - 1e-9, 5, 29, -19, 12])[40].to_numpy()
    assert_allclose(curve[[1, 3, 4]], curve[[0, 2, 2]], atol=1e-8)
    assert curve[0] > curve[5] + 0.5


def test_coefficient_functions_are_recovered_and_drawn():
    rng = np.random.default_rng(0)
    frame, s = pd.DataFrame(rng.normal(size=(400, 12)), columns=READINGS), np.linspace(0, 1, 12)
    frame = frame.assign(a=rng.random(400), z=rng.normal(size=400), g=rng.choice(list("pqr"), 400))
    frame["y"] = np.trapezoid(frame[READINGS] * 5 * s, s) + frame.z * np.sin(4 * frame.a) + (frame.g == "r") * frame.a
    learners = [(READINGS, cw.Signal(positions=s)), ("a", cw.PSpline(by="z")), ("a", cw.Polynomial(by="g"))]
    model = boost(frame, [*learners, ("a", cw.Polynomial())], 400, learning_rate=0.5)
    assert_allclose(model.partial_effect("s1..s12", at=s)[400], 5 * s, atol=0.1)
    assert_allclose(model.partial_effect("a by z", at=s[1:-1])[400], np.sin(4 * s[1:-1]), atol=0.02)
    assert_allclose(model.coefficients(named=True)["a by g"][["q:x", "r:x"]], [0, 1], atol=0.02)
    for ax, feature in zip(Figure().subplots(3), ("s1..s12", "a by z", "a by g"), strict=True):
        model.plot_effect(feature, ax=ax, bands=model.train(20).confidence_bands(feature, resamples=3))
        assert len(ax.collections) == (2 if feature == "a by g" else 1)


def test_quantile_knots_and_a_flat_continuation_tame_a_skewed_column():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.exp(2 * rng.normal(size=1500))})
    frame["y"] = np.tanh(np.log(frame.a)) + rng.normal(scale=0.1, size=1500)
    tame, wild = (
        one_step(frame[:500], cw.PSpline(df=10, **s)) for s in ({"knots": "quantile", "extrapolation": "flat"}, {})
    )
    assert (
        np.std(tame.predict(frame[500:]) - frame.y[500:])
        < 0.11
        < 0.3
        < np.std(wild.predict(frame[500:]) - frame.y[500:])
    )
    assert tame.predict({"a": [1e9]}) == tame.predict({"a": [frame.a[:500].max()]})


@pytest.mark.parametrize("values", [[7.0], [0, 1], [0, 0, 0, 0, 3, 50], [np.nan], [0.3, 0.1 + 0.2, 1e9, np.nan]])
def test_quantile_knots_on_few_values(data, values):
    data["a"] = np.resize(values, len(data))
    expected = data.y.groupby(data.a.round(9)).transform("mean").fillna(0)
    assert_allclose(one_step(data, cw.PSpline(knots="quantile")).predict(), expected, atol=1e-8)


@pytest.mark.parametrize(
    "settings",
    [{}, {"differences": 1, "degree": 1, "df": 20}, {"penalty": 50}, {"df": 200}, {"centered": True, "df": 2}],
)
def test_the_banded_fit_equals_the_dense_one(data, settings, monkeypatch):
    data.loc[:4, "a"] = np.nan
    banded = one_step(data, cw.PSpline(260, **settings), weights="w")
    monkeypatch.setattr(cw.learners.fitters, "MAX_BAND_WIDTH", 1000)
    dense = one_step(data, cw.PSpline(260, **settings), weights="w")
    assert banded.terms[0].penalty == approx(dense.terms[0].penalty, rel=1e-4)
    assert_allclose(banded.predict()[data.w > 0], dense.predict()[data.w > 0], atol=1e-4)


def test_so_it_does_in_an_unbiased_model(data, monkeypatch):
    learners = [("a", cw.PSpline(260, df=6)), ("z", cw.Polynomial())]
    banded = boost(data, learners, unbiased=True)
    monkeypatch.setattr(cw.learners.fitters, "MAX_BAND_WIDTH", 1000)
    assert set(banded.selected()) == {"a", "z"}
    assert_allclose(banded.predict(), boost(data, learners, unbiased=True).predict(), atol=1e-4)


@pytest.mark.parametrize("centered", [False, True])
def test_four_thousand_knots_need_no_square_matrix(data, centered):
    few = one_step(data, cw.PSpline(300, centered=centered)).predict()
    tracemalloc.start()
    many, peak = one_step(data, cw.PSpline(4000, centered=centered)).predict(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 * 8 / 20
    assert_allclose(many, few, atol=1e-3)


DATES = {
    "date objects": lambda days: days.dt.date,
    "periods": lambda days: days.dt.to_period("D"),
    "mixed zones": lambda days: [d.tz_localize("UTC").tz_convert(f"Etc/GMT+{i % 3}") for i, d in enumerate(days)],
    "date32": lambda days: days.astype(pd.ArrowDtype(pa.date32())),
    "arrow timestamps": lambda days: days.astype(pd.ArrowDtype(pa.timestamp("s"))),
}


@pytest.mark.parametrize("kind", DATES)
def test_dates_are_days(data, kind):
    frame = data[["y"]].assign(day=(100 * data.a).round())
    dated = frame.assign(day=DATES[kind](pd.to_datetime(frame.day, unit="D")))
    expected = cw.boost_splines(frame, "y", 100).predict()
    assert_allclose(cw.boost_splines(dated, "y", 100).predict(dated), expected)
    assert_allclose(
        cw.ComponentwiseRegressor(iterations=100, learning_rate=0.05)
        .fit(dated[["day"]], frame.y)
        .predict(dated[["day"]]),
        expected,
    )


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas], ids=["polars", "arrow"])
def test_other_tables(data, convert):
    frame = data[["a", "g", "y"]]
    ours, theirs = (cw.boost_splines(to(frame[:60]), "y", oob=to(frame[60:])) for to in (pd.DataFrame, convert))
    assert (
        theirs.log.oob_risk.equals(ours.log.oob_risk) and (theirs.predict(convert(frame)) == ours.predict(frame)).all()
    )
    X = frame[["a", "g"]]
    assert_allclose(*(cw.ComponentwiseRegressor().fit(to(X), frame.y).predict(to(X)) for to in (pd.DataFrame, convert)))


# Saving

EVERY_KIND = [
    *(learner for name in ("cyclic", "random", "signal") for learner in CASES[name][:-1]),
    ("a", cw.PSpline(3, constraint="decreasing", constrain="steps", knots="quantile", extrapolation="flat")),
    ("b", cw.PSpline(1, by="g", df=5)),
]


def survival_model(data):
    options = {"loss": cw.Cox(), "line_search": True, "learning_rate": 0.5, "oob_fraction": 0.2}
    return boost(data, EVERY_KIND, 12, ("time", "event"), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"loss": cw.Expectile(0.2), "line_search": True},
        {"loss": cw.Gamma(), "target": "amount", "offset": "z", "fit_intercept": True},
        {"loss": cw.NegativeBinomial(2), "target": "count"},
        {"loss": cw.Multinomial(), "target": "w"},
        {"loss": cw.GaussianLSS("noncyclic")},
        {"loss": cw.GammaLSS(), "target": "amount"},
        {"loss": cw.NegativeBinomialLSS(), "target": "count"},
    ],
    ids=lambda options: str(options["loss"]),
)
def test_everything_is_saved(data, options, tmp_path):
    model = boost(data, EVERY_KIND, 15, **options)
    loaded = cw.Compboost.load(model.save(tmp_path / "model.json"))
    assert (loaded.loss, loaded.offset, loaded.nuisance) == (model.loss, model.offset, model.nuisance)
    assert loaded.summary().learners.equals(model.summary().learners) and loaded.log.equals(model.log)
    for iteration, staged in zip((7, 15), loaded.staged_predict(data, [7, 15], response=True), strict=True):
        assert np.array_equal(loaded.predict(data, iteration), model.predict(data, iteration))
        assert_allclose(staged, model.predict(data, iteration, response=True))


def test_survival_curves_outlive_the_data(data, tmp_path):
    model = survival_model(data).train(9)
    curves = model.survival(data)
    for without_data in (cw.Compboost.load(model.save(tmp_path / "model.json")), model.drop_data()):
        assert without_data.survival(data).equals(curves)
        with raises(ConfigError, match="at iteration 9 only"):
            without_data.survival(data, iteration=3)


def test_format_version_2_still_loads(data):
    loaded = cw.Compboost.load(FORMATS / "componentwise-model-v2.json")
    assert_allclose(loaded.survival(data), survival_model(data).survival(data), atol=1e-6)


@pytest.mark.parametrize("offset", [1.5, "z", None])
def test_version_1_keeps_its_offsets_and_custom_learners(offset, tmp_path):
    document = json.loads((FORMATS / "componentwise-model-v1.json").read_text()) | {"offset": offset}
    document["terms"] = [document["terms"][0] | {"name": "own", "basis": None}]
    document["steps"] = [document["steps"][0], document["steps"][1] | {"term": 0, "update": [2.0]}]
    (tmp_path / "model.json").write_text(json.dumps(document))
    model = cw.Compboost.load(tmp_path / "model.json", custom={"own": cw.CustomLearner(print, lambda b, x: b[0] * x)})
    assert model.offset == offset
    assert model.predict({"a": [10], "z": [1.5]}, offset=None if offset else 1.5) == approx(1.5 + 0.3 * 2 * 10)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.pop("terms"), "not a whole file of version 2"),
        (lambda d: d["start"].update(constants=[0, 0]), "2 constants for 1 parameters"),
        (lambda d: d["terms"][0].update(parameter=1), "names parameter 1"),
        (lambda d: d["terms"][0]["basis"].update(n_knots=70_000_000_000), "corrupt"),
        (lambda d: d["terms"][3]["basis"]["means"].pop(), "same length"),
        (lambda d: d["terms"][4]["basis"]["knots"].reverse(), "increasing"),
        (lambda d: d["baseline_hazard"].reverse(), "does not rise"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    damage(document := json.loads((FORMATS / "componentwise-model-v2.json").read_text()))
    (tmp_path / "model.json").write_text(json.dumps(document))
    with raises(ConfigError, match=message):
        cw.Compboost.load(tmp_path / "model.json")


MISTAKES = {
    "n_knots must be a whole number from 0 to 4000": lambda d: cw.PSpline(70_000_000),
    "n_knots must be a whole number from 0 to 250": lambda d: cw.PSpline(300, constraint="convex"),
    "did you mean 'increasing'": lambda d: cw.PSpline(constraint="increase"),
    "both constraint and cyclic": lambda d: cw.PSpline(constraint="convex", cyclic=True),
    "convex PSpline needs uniform knots": lambda d: cw.PSpline(constraint="convex", knots="quantile"),
    "boundary must be": lambda d: cw.PSpline(boundary=(24, 0)),
    "outside the boundary": lambda d: one_step(d, cw.PSpline(boundary=(0, 1))),
    "unknown column 'zz'": lambda d: one_step(d, cw.PSpline(by="zz")),
    "'y' is the target": lambda d: one_step(d, cw.RandomEffect(by="y"), "id"),
    "takes no by and no constraint": lambda d: cw.Tensor(cw.PSpline(constraint="convex")),
    "Signal cannot take 1 columns": lambda d: one_step(d, cw.Signal()),
    "2 positions for 12 columns": lambda d: one_step(d, cw.Signal(positions=[1, 2]), READINGS),
    "lacks a reading": lambda d: one_step(d.assign(s3=np.nan), cw.Signal(), READINGS),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(data, message):
    with raises(ConfigError, match=message):
        MISTAKES[message](data)
