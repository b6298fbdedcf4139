"""What a model says about its features must be true of them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from pytest import approx, raises, warns

from boosters_eval import componentwise as cw
from boosters_eval.errors import BoostersEvalWarning, ConfigError

pytestmark = pytest.mark.filterwarnings("error::boosters_eval.errors.BoostersEvalWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def by_hand(frame, learners, iterations, **options):
    model = cw.Compboost(frame, "y", **{"learning_rate": 0.1} | options)
    for columns, learner in learners:
        model.add_baselearner(columns, learner)
    return model.train(iterations)


@pytest.mark.parametrize("kind", ["number", "level"])
@pytest.mark.parametrize("build", ["splines", "lines", "by hand"])
def test_being_missing_is_credited_to_its_own_column(rng, kind, build):
    lab, untested = rng.integers(0, 4, 1000), rng.random(1000) < 0.3
    frame = pd.DataFrame({"lab": pd.Series(lab if kind == "number" else np.array(list("abcd"))[lab]).mask(untested)})
    frame = frame.assign(noise=rng.normal(size=1000), y=np.where(untested, 7, lab) + rng.normal(size=1000))
    if build == "by hand":
        learners = [("noise", cw.PSpline()), ("lab", cw.PSpline() if kind == "number" else cw.Categorical())]
        model = by_hand(frame, learners, 150)
    else:
        model = (cw.boost_splines if build == "splines" else cw.boost_linear)(frame, "y")
    assert model.importance()["noise"] < 0.01 * model.importance().sum()
    effects = model.contributions().lab
    assert effects[untested].mean() - effects[~untested].mean() == approx(7 - 1.5, abs=0.2)


@pytest.mark.parametrize("unbiased", [False, True])
def test_effects_are_centred(rng, unbiased, tmp_path):
    frame, w = pd.DataFrame({"x": rng.normal(size=800), "g": rng.choice(list("aaabc"), 800)}), rng.integers(1, 4, 800)
    frame["y"] = rng.logistic(size=800) < 2 * frame.x + (frame.g == "b") - 3
    learners = [("x", cw.PSpline()), ("g", cw.Categorical())]
    model = by_hand(frame, learners, 100, loss=cw.Binomial(), weights=w, line_search=True, unbiased=unbiased)
    for own in (cw.Compboost.load(model.save(tmp_path / "model.json")), model):
        for iteration in (10, 100):
            parts = own.contributions(frame, iteration)
            assert_allclose(w @ parts.drop(columns="(offset)"), 0, atol=1e-8)
            assert_allclose(parts.sum(axis=1), model.predict(frame, iteration))
        assert_allclose(own.partial_effect("x", at=frame.x)[100], parts.x, atol=1e-12)
    assert list(parts) == ["(offset)", "x", "g"] and parts["(offset)"][0] < model.offset - 0.5
    assert model.importance().sum() == approx(model.log.risk[0] - model.log.risk[100])
    if unbiased:
        assert model.contributions({"x": [np.nan], "g": [None]}).iloc[0, 1:].tolist() == [0, 0]


@pytest.mark.parametrize("df", [None, 8])
def test_an_interaction_holds_no_main_effect(rng, df):
    X = pd.DataFrame({"a": rng.uniform(0, 2, 1000), "b": rng.uniform(0, 2, 1000)})
    y = X.a * X.b + rng.normal(scale=0.1, size=1000)
    model = cw.ComponentwiseRegressor(interactions=1, df=df, iterations=300).fit(X, y).model_
    parts = model.contributions(X)
    for effect, truth in ((parts.a, X.a - 1), (parts.b, X.b - 1), (parts.iloc[:, -1], (X.a - 1) * (X.b - 1))):
        assert np.std(effect - truth) < 0.07


@pytest.mark.parametrize("shortcut", [cw.boost_splines, cw.boost_linear])
def test_no_kind_of_column_wins_more_often_by_luck(rng, shortcut):
    frame = pd.DataFrame({"number": rng.normal(size=200), "y": rng.normal(size=200)})
    frame = frame.assign(**{f"levels{k}": pd.Categorical(rng.integers(k, size=200)) for k in (2, 4, 20)})
    model = shortcut(frame, "y", 1)
    loop, noise = model.trainer.booster.loop.state.designs, rng.normal(size=(2000, 200))
    selector = cw.engine.state.Loop(loop, np.ones(200), 1.0)
    wins = Counter(model.terms[selector.select(u - u.mean())[1]].name for u in noise)
    assert len(wins) == 4 and min(wins.values()) / 2000 > 0.2 and max(wins.values()) / 2000 < 0.31


@pytest.mark.parametrize("settings", [{}, {"learner": "linear"}, {"iterations": 200}], ids=str)
def test_an_effect_of_many_levels_is_recovered(rng, settings):
    effects, centre = rng.normal(size=200), rng.integers(200, size=5000)
    X = pd.DataFrame({"centre": pd.Categorical(centre), "x": rng.normal(size=5000)})
    model = cw.ComponentwiseRegressor(**settings).fit(X, effects[centre] + 0.5 * X.x + rng.normal(size=5000)).model_
    assert np.polyfit(effects[centre], model.contributions(X).centre, 1)[0] > 0.88  # at best 25 / 26


@pytest.mark.parametrize("options", [{}, {"unbiased": True, "line_search": True}, {"learning_rate": 1.5}], ids=str)
def test_a_monotone_fit_can_take_an_overshoot_back(rng, options):
    frame = pd.DataFrame({"x": rng.random(300)})
    frame["z"] = frame.x + rng.normal(0, 0.1, 300)
    frame["y"] = 2 * np.maximum(frame.x - 0.5, 0) + 3 * frame.z + rng.normal(0, 0.1, 300)
    learners = [("x", cw.PSpline(8, constraint="increasing")), ("z", cw.Polynomial())]
    model = by_hand(frame, learners, 200, **{"learning_rate": 0.5} | options)
    model.trainer = None  # continuing must find the coefficients so far
    curves = model.train(400).partial_effect("x", [3, 30, 201, 400], np.linspace(0, 1, 50))
    assert np.diff(curves, axis=0).min() > -1e-8
    assert np.ptp(curves[400]) == approx(1, abs=0.15) and model.coefficients()["z"][1] == approx(3, abs=0.15)


@pytest.mark.parametrize(
    ("columns", "learner"),
    [
        ("g", cw.Categorical()),
        ("g", cw.Categorical(per_level=True)),
        (("x", "g"), cw.Tensor()),
        ("x", cw.PSpline(by="g")),
    ],
)
def test_an_unseen_level_gets_a_warning(rng, columns, learner):
    frame = pd.DataFrame({"x": rng.random(90), "g": list("abc") * 30, "y": rng.random(90)})
    model = by_hand(frame, [(columns, learner)], 1)
    model.predict({"x": [0.5] * 4, "g": [*"abc", None]})
    for call in (model.predict, model.contributions):
        with warns(BoostersEvalWarning, match=r"'g' has 1 level that training did not see \('B'\)"):
            call({"x": [0.5, 0.5], "g": ["a", "B"]})


@pytest.mark.parametrize(
    "text", [lambda x: f"{x:.2f}", lambda x: f"{x:.2f}".replace(".", ","), lambda x: f"{99 * x:.0f}"]
)
def test_numbers_that_were_read_as_text_get_a_warning(rng, text):
    frame = pd.DataFrame({"y": rng.random(100)})
    frame["crp"] = ["<0.1", *map(text, frame.y[1:])]
    with warns(BoostersEvalWarning, match="'crp' holds numbers as text .*'<0.1'"):
        cw.ComponentwiseRegressor(iterations=1).fit(frame[["crp"]], frame.y)
    with warns(BoostersEvalWarning, match="'crp' holds numbers as text"):
        cw.boost_linear(frame, "y", 1)
    cw.boost_linear(frame.astype({"crp": "category"}), "y", 1)


def test_the_page_of_effects_and_the_waterfall(rng):
    X = pd.DataFrame({r"$\bad$": rng.lognormal(size=400), "g": [f"level {k}" for k in rng.integers(30, size=400)]})
    y = np.log(X.iloc[:, 0]) * (1 + (X.g < "level 2")) + (X.g == "level 3") + rng.normal(size=400) > 0
    X.iloc[:40, 0] = np.nan
    model = cw.ComponentwiseClassifier(iterations=150, interactions=1).fit(X, y).models_[0]
    page = model.plot_effects()
    page.draw_without_rendering()
    curve, levels = (
        next(ax for ax in page.axes if ax.get_title("left").startswith(name)) for name in (r"\$\bad\$: ", "g:")
    )
    assert len(curve.collections[0].get_segments()) == 200 and curve.get_legend().texts[0].get_text() == "missing"
    assert levels.get_xlabel() == "the 12 most common of 30 levels"
    assert f"{X.g.mode()[0]} ({X.g.value_counts().max()})" in [label.get_text() for label in levels.get_xticklabels()]

    ax = model.plot_waterfall(X.iloc[0], top=2)
    ax.figure.draw_without_rendering()
    assert ax.get_yticklabels()[-1].get_text() == "1 other feature"
    assert ax.patches[-1].get_x() + ax.patches[-1].get_width() == approx(model.predict(X[:1])[0])
    with raises(ConfigError, match="one row, not 400"):
        model.plot_waterfall(X)
    pyplot.close("all")
