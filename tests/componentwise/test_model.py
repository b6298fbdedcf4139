"""Training, reading and saving a model, with awkward data and with mistakes."""

import json
import pickle
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pytest import approx, raises

from boosters_eval import componentwise as cw
from boosters_eval.errors import BoostersEvalWarning, ConfigError

SAVED = Path(__file__).parents[1] / "formats" / "componentwise-model-v1.json"


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.uniform(-2, 2, 300), "b": rng.random(300), "g": rng.choice(list("uvwxyz"), 300)})
    return frame.assign(y=frame.a**2 + 3 * frame.b + (frame.g == "u") + rng.normal(scale=0.3, size=300))


def one_step(frame, column, learner, **options):
    """A whole step of one learner from zero, which is that learner's own fit to the target."""
    return (
        cw.Compboost(frame, "y", learning_rate=1, offset=0, missing="zero", **options)
        .add_baselearner(column, learner)
        .train(1)
    )


def fit_stump(x, u, w):
    left = x < 0.5
    return np.array([np.sum((w * u)[left]) / np.sum(w[left]), np.sum((w * u)[~left]) / np.sum(w[~left])])


STUMP = cw.CustomLearner(fit_stump, lambda means, x: np.where(x < 0.5, means[0], means[1]))


# Training


def test_continuing_and_rewinding_equal_training_in_one_go(frame):
    whole, pieces = (cw.boost_splines(frame, "y", n, oob_fraction=0.2) for n in (250, 40))
    for iteration in (130, 0, 7, 250):
        pieces.train(iteration)
        assert (pieces.predict(frame) == whole.predict(frame, iteration)).all()
        assert len(pieces.log) == iteration + 1
    assert pieces.log.drop(columns="seconds").equals(whole.log.drop(columns="seconds"))


def test_iteration_zero_is_the_offset(frame):
    model = cw.boost_splines(frame, "y", 0)
    assert_allclose(model.predict(frame), frame.y.mean())
    assert model.coefficients() == {} and model.selected() == [] and not model.importance().any()


def test_a_learner_added_later_competes_from_the_current_iteration(frame):
    model = cw.Compboost(frame, "y", oob_fraction=0.2).add_baselearner("a", cw.PSpline()).train(90).train(50)
    model.add_baselearner("b", cw.PSpline()).train(80)
    assert model.selected()[49:51] == ["a", "b"]
    assert model.log.iloc[-1][["risk", "oob_risk"]].sum() == approx(np.sum((frame.y - model.predict(frame)) ** 2))


def test_an_interruption_keeps_the_steps_and_training_goes_on(frame):
    calls = iter(range(1000))

    def gradient(y, f):
        if next(calls) == 20:
            raise KeyboardInterrupt
        return y - f

    model = cw.boost_splines(frame, "y", 0, loss=cw.CustomLoss(lambda y, f: (y - f) ** 2, gradient), df=4, n_threads=2)
    with raises(KeyboardInterrupt):
        model.train(50)
    assert model.iteration == 20
    assert_allclose(model.train(50).predict(frame), cw.boost_splines(frame, "y", 50, df=4).predict(frame), atol=1e-6)


def test_later_changes_to_the_data_do_not_reach_the_model(frame):
    model, original = cw.boost_splines(frame, "y", 0), frame.copy()
    frame.loc[:, ["a", "y"]] = 0.0
    assert (model.train(20).predict(original) == cw.boost_splines(original, "y", 20).predict(original)).all()


def test_whole_weights_repeat_rows(frame):
    w = np.random.default_rng(1).integers(1, 4, 300)
    weighted, repeated = (
        cw.boost_splines(frame, "y", 100, weights=w),
        cw.boost_splines(frame.loc[frame.index.repeat(w)], "y", 100),
    )
    assert_allclose(weighted.predict(frame), repeated.predict(frame), atol=1e-8)


def test_an_offset_for_each_row_is_an_exposure():
    exposure = np.tile([1.0, 4.0], 50)
    frame = pd.DataFrame({"g": np.repeat(["a", "b"], 50), "t": np.log(exposure), "y": exposure * np.repeat([1, 3], 50)})
    by_name = cw.boost_linear(frame, "y", 500, loss=cw.Poisson(), offset="t", fit_intercept=False)
    assert_allclose(by_name.predict({"g": ["a", "b"], "t": np.log([10, 10])}, response=True), [10, 30])
    by_value = cw.boost_linear(frame[["g", "y"]], "y", 500, loss=cw.Poisson(), offset=frame.t, fit_intercept=True)
    assert_allclose(by_value.predict(frame, offset=frame.t), by_value.predict())
    with raises(ConfigError, match="pass offset="):
        by_value.predict(frame)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1, 1), (1, 2)])
def test_binomial_models_the_second_label(frame, labels):
    high = (frame.y > 3).astype(int)
    model = cw.boost_splines(frame.assign(y=np.array(labels)[high]), "y", 30, loss=cw.Binomial())
    assert (model.predict(frame) == cw.boost_splines(frame.assign(y=high), "y", 30, loss=cw.Binomial()).predict()).all()


def test_a_step_that_is_too_long_is_reported(frame):
    counts = frame.assign(y=np.round(np.exp(2 * frame.y)))
    with raises(ConfigError, match=r"diverged in iteration \d+; lower learning_rate"):
        cw.boost_splines(counts, "y", 100, df=4, loss=cw.Poisson())
    with pytest.warns(BoostersEvalWarning, match="higher than at the start"):
        cw.boost_splines(frame.assign(y=frame.y / 1e4), "y", 5, df=4, loss=cw.Absolute())


# Loggers


@pytest.mark.parametrize(("logger", "risk"), [(cw.InbagRiskLogger, "risk"), (cw.OobRiskLogger, "oob_risk")])
@pytest.mark.parametrize("patience", [1, 7])
def test_a_risk_logger_stops_on_the_first_run_without_improvement(frame, logger, risk, patience):
    full = cw.boost_splines(frame, "y", 600, oob_fraction=0.3).log[risk]
    idle = 1 - full / full.cummin().shift() <= 0.002
    stopper = logger(min_improvement=0.002, patience=patience)
    model = cw.boost_splines(frame, "y", 600, oob_fraction=0.3, loggers=[stopper])
    assert model.stopped_by is stopper
    assert 0 < model.iteration == (idle.rolling(patience).sum() == patience).idxmax()


def test_time_and_iteration_loggers(frame):
    model = cw.boost_splines(frame, "y", None, loggers=[cw.TimeLogger(0.02)])
    assert model.log.seconds.iloc[-2] < 0.02 <= model.log.seconds.iloc[-1]
    assert model.iteration < model.train().iteration
    assert cw.boost_splines(frame, "y", 500, loggers=[cw.IterationLogger(123)]).iteration == 123


@pytest.mark.parametrize("goal", [200, 400, None])
def test_loggers_hold_over_kept_steps(frame, goal):
    model, logger = cw.boost_splines(frame, "y", 300).train(10), cw.IterationLogger(50)
    assert model.add_logger(logger).train(goal).iteration == 50 and model.stopped_by is logger
    assert model.train(20).iteration == 20 and model.stopped_by is None and len(model.steps) == 301


def test_patience_runs_on_from_kept_steps_to_new_ones(frame):
    logger = cw.OobRiskLogger(min_improvement=0.002, patience=7)
    stop = cw.boost_splines(frame, "y", 600, oob_fraction=0.3, loggers=[logger]).iteration
    for kept in (stop - 3, stop, stop + 50):
        model = cw.boost_splines(frame, "y", kept, oob_fraction=0.3).train(10)
        assert model.add_logger(logger).train(600).iteration == stop


def test_trace_prints_every_n_iterations(frame, capsys):
    cw.boost_splines(frame, "y", 30).train(500, trace=150)
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["150", "300", "450"]


def test_a_table_out_of_bag_is_scored_and_changes_nothing(frame):
    train, held_out = frame[frame.a < 1], frame[frame.a >= 1]
    model = cw.boost_splines(train, "y", 100, oob=held_out)
    assert (model.predict(frame) == cw.boost_splines(train, "y", 100).predict(frame)).all()
    assert model.log.oob_risk.iloc[-1] == approx(np.sum((held_out.y - model.predict(held_out)) ** 2))


# Learners


@pytest.mark.parametrize(
    ("column", "learner", "df"),
    [
        ("a", cw.PSpline(), 4),
        ("a", cw.PSpline(degree=5, differences=4), 5),
        ("a", cw.PSpline(n_knots=300, df=9), 9),
        ("a", cw.Polynomial(6, df=3), 3),
        ("g", cw.Categorical(), 4),
        (("a", "b"), cw.Tensor(), 4),
        (("a", "g"), cw.Tensor(df=7), 7),
        (("a", "b"), cw.Tensor(cw.PSpline(4), cw.PSpline(5)), 5),
    ],
)
def test_a_learner_is_the_penalised_fit_with_its_degrees_of_freedom(frame, column, learner, df):
    model = one_step(frame, column, learner)
    (term,) = model.terms
    Z, K = term.design(frame).toarray(), term.basis.roughness()
    S = Z @ np.linalg.solve(Z.T @ Z + term.penalty * (np.diag(K) if K.ndim == 1 else K), Z.T)
    assert np.trace(2 * S - S.T @ S) == approx(df, rel=1e-5)
    assert_allclose(model.predict(), S @ frame.y, atol=1e-5)


def test_a_tensor_finds_an_interaction(frame):
    model = cw.boost_splines(frame.assign(y=frame.a * (frame.b - 0.5)), "y", 0, learning_rate=0.5)
    model.add_baselearner(("a", "b"), cw.Tensor()).train(500)
    assert model.importance().index[0] == "a:b"
    assert model.predict({"a": [1], "b": [0.75], "g": ["u"]})[0] == approx(0.25, abs=0.02)


def test_components_separate_the_line_from_the_curve(frame):
    model = cw.Compboost(frame.assign(y=2 * frame.a + frame.a**2), "y").add_components("a").train(1000)
    line, curve = (model.partial_effect(f"a ({part})", at=frame.a)[1000] for part in ("linear", "nonlinear"))
    assert_allclose([curve.sum(), curve.to_numpy() @ frame.a], 0, atol=1e-8)
    assert np.polyfit(frame.a, line, 1)[0] == approx(np.polyfit(frame.a, 2 * frame.a + frame.a**2, 1)[0], rel=1e-2)
    straight = cw.Compboost(frame.assign(y=2 * frame.a), "y").add_components("a").train(100)
    assert set(straight.selected()) == {"a (linear)"}


def test_binning_equals_rounding_the_column(frame):
    frame.loc[:1, "b"] = [0, 1]
    binned, rounded = one_step(frame, "b", cw.PSpline(bins=11)), one_step(frame.round({"b": 1}), "b", cw.PSpline())
    assert_allclose(binned.predict(frame), rounded.predict(), atol=1e-9)


@pytest.mark.parametrize("compile", [lambda function: function, numba.njit], ids=["python", "numba"])
def test_custom_parts_equal_the_built_in_ones(frame, compile):
    loss = cw.CustomLoss(compile(lambda y, f: (y - f) * (y - f)), compile(lambda y, f: y - f))
    slope = cw.CustomLearner(
        compile(lambda x, u, w: np.sum(w * x * u) / np.sum(w * x * x)), compile(lambda b, x: b[0] * x)
    )
    frame.loc[:9, "b"] = np.nan
    models = [
        cw.Compboost(frame, "y", loss, oob_fraction=0.2).add_baselearner("b", line).add_baselearner("a", cw.PSpline())
        for loss, line in ((loss, slope), (cw.Quadratic(), cw.Polynomial(intercept=False)))
    ]
    custom, built_in = (model.train(150) for model in models)
    assert custom.selected() == built_in.selected() and set(custom.selected()) == {"a", "b", "b (missing)"}
    assert_allclose(custom.log[["risk", "oob_risk"]], built_in.log[["risk", "oob_risk"]], rtol=1e-6)
    assert_allclose(custom.contributions(frame), built_in.contributions(frame), atol=1e-6)


def test_a_model_of_custom_learners_alone(frame):
    assert_allclose(one_step(frame, "b", STUMP).predict(), frame.y.groupby(frame.b < 0.5).transform("mean"))


# Awkward data


@pytest.mark.parametrize("learner", [cw.PSpline(), cw.Polynomial(2), cw.Categorical(), STUMP])
def test_on_request_a_missing_value_is_left_out_and_contributes_nothing(frame, learner):
    frame["b"] = frame.b.round(1).astype("Float64").mask(frame.index < 60)
    model, complete = one_step(frame, "b", learner), one_step(frame[60:], "b", learner)
    assert_allclose(model.predict(), np.r_[np.zeros(60), complete.predict()], atol=1e-9)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("learner", [cw.PSpline(), cw.PSpline(penalty=0), cw.PSpline(penalty=5), cw.Polynomial(5)])
def test_constant_empty_and_two_valued_columns(frame, learner, fast):
    frame = frame.assign(constant=7.0, empty=np.nan, two=frame.b > 0.5)
    assert_allclose(one_step(frame, "constant", learner, fast=fast).predict({"constant": [7, -1e6]})[0], frame.y.mean())
    assert not one_step(frame, "empty", learner, fast=fast).predict({"empty": [np.nan, 1]}).any()
    assert_allclose(one_step(frame, "two", learner, fast=fast).predict(), frame.groupby("two").y.transform("mean"))


@pytest.mark.parametrize("learner", [cw.PSpline(), cw.Polynomial(2)])
def test_a_constant_column_stays_constant_on_new_values(frame, learner):
    assert_allclose(one_step(frame.assign(c=7.0), "c", learner).predict({"c": [-1e6, 8]}), frame.y.mean())


@pytest.mark.filterwarnings("ignore:.*training did not see")
def test_empty_and_unseen_levels_contribute_nothing(frame):
    frame["g"] = pd.Categorical(frame.g, [*"zyxwvu", "empty"])
    for learner in (cw.Categorical(), cw.Categorical(per_level=True), cw.Categorical(penalty=0)):
        predicted = one_step(frame, "g", learner).train(20).predict({"g": ["u", "empty", "unseen", None]})
        assert predicted[0] > 0 and not predicted[1:].any()
    assert not one_step(frame.assign(g=None), "g", cw.Categorical()).predict({"g": ["u"]}).any()


def test_a_factor_with_a_level_for_nearly_every_row():
    frame = pd.DataFrame({"id": np.arange(30_000) // 2, "y": np.arange(30_000.0)})
    assert_allclose(
        one_step(frame, "id", cw.Categorical(penalty=2)).predict(), frame.groupby("id").y.transform("sum") / 4
    )


def test_far_outside_the_range_a_spline_is_its_tangent(frame):
    model, edge = one_step(frame, "a", cw.PSpline()), frame.a.max()
    inside, at_edge, far = model.predict({"a": [edge - 1e-6, edge, edge + 1e12]})
    assert (far - at_edge) / 1e12 == approx((at_edge - inside) / 1e-6, rel=1e-4)


@pytest.mark.parametrize("learner", [cw.PSpline(), cw.Polynomial(3)])
def test_the_unit_of_a_column_does_not_matter(frame, learner):
    expected = one_step(frame, "a", learner).predict()
    dates = pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(frame.a, unit="D")
    for a in (frame.a * 1e-150, frame.a * 1e150, frame.a + 1e6, dates):
        assert_allclose(one_step(frame.assign(a=a), "a", learner).predict(), expected, atol=1e-6)


def test_one_row_and_a_constant_target(frame):
    with pytest.warns(BoostersEvalWarning, match="too few rows"):
        assert_allclose(cw.boost_splines(frame[:1], "y").predict(frame), frame.y[0])
    for loss in (cw.Quadratic(), cw.Huber(), cw.Absolute(), cw.Poisson()):
        assert_allclose(cw.boost_splines(frame.assign(y=3), "y", loss=loss).predict(frame, response=True), 3)


MISTAKES = {
    "did you mean 'y'": lambda f: cw.Compboost(f, "yy"),
    "target 'y' is missing or infinite in 1 of": lambda f: cw.Compboost(f.assign(y=f.y.shift()), "y"),
    "'a' holds an infinite value": lambda f: cw.boost_linear(f.assign(a=np.inf), "y"),
    "'b' holds an infinite value": lambda f: cw.boost_linear(f, "y", 0).predict(f.assign(b=-np.inf)),
    "'g' is not numeric; for two classes": lambda f: cw.Compboost(f, "g"),
    "Binomial needs two classes": lambda f: cw.Compboost(f, "g", cw.Binomial()),
    "only one class": lambda f: cw.Compboost(f.assign(y=1), "y", cw.Binomial()),
    "Poisson needs counts": lambda f: cw.Compboost(f, "a", cw.Poisson()),
    "loss must be a loss": lambda f: cw.Compboost(f, "y", "quadratic"),
    "no rows": lambda f: cw.Compboost(f[:0], "y"),
    "two columns are called": lambda f: cw.Compboost(f[["a", "a", "y"]], "y"),
    "learning_rate must be": lambda f: cw.Compboost(f, "y", learning_rate=0),
    "n_threads must be": lambda f: cw.Compboost(f, "y", n_threads=1.5),
    "oob_fraction must be": lambda f: cw.Compboost(f, "y", oob_fraction=1),
    "distinct row positions": lambda f: cw.Compboost(f, "y", oob=[300]),
    "must not be negative": lambda f: cw.Compboost(f, "y", weights="a"),
    "hold 300 values": lambda f: cw.Compboost(f, "y", weights=[1, 2]),
    "no row in the bag": lambda f: cw.Compboost(f, "y", weights=np.zeros(300)),
    "offset must be a finite number": lambda f: cw.Compboost(f, "y", offset=np.nan),
    "has no learners": lambda f: cw.Compboost(f, "y").train(1),
    "groups is for choosing the iteration": lambda f: cw.boost_linear(f, "y", 5, groups="g"),
    "iterations must be": lambda f: cw.boost_linear(f, "y", -1),
    "iteration must be a whole number from 0 to 5": lambda f: cw.boost_linear(f, "y", 5).predict(f, 6),
    "needs rows out of bag": lambda f: cw.boost_linear(f, "y", loggers=[cw.OobRiskLogger()]),
    "unknown column 'b'": lambda f: cw.boost_linear(f, "y").predict(f[["a", "g"]]),
    "give it a Categorical learner": lambda f: one_step(f, "g", cw.PSpline()),
    "is the target": lambda f: one_step(f, "y", cw.PSpline()),
    "expected a base-learner": lambda f: one_step(f, "a", cw.PSpline),
    "Tensor cannot take 1 columns": lambda f: one_step(f, "a", cw.Tensor()),
    "'a:b': df must exceed 4": lambda f: one_step(f, ("a", "b"), cw.Tensor(cw.PSpline(3), cw.PSpline(3), df=4)),
    "already a learner": lambda f: cw.boost_linear(f, "y").add_baselearner("b", cw.PSpline(), name="a"),
    "df or penalty, not both": lambda f: cw.PSpline(df=4, penalty=1),
    "differences must be": lambda f: cw.PSpline(n_knots=1, degree=1, differences=3),
    "not finite": lambda f: one_step(f, "b", cw.CustomLearner(lambda x, u, w: [np.nan], lambda b, x: b * x)),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(frame, message):
    with raises(ConfigError, match=message):
        MISTAKES[message](frame)


# Reading and saving


@pytest.fixture
def rich_model(frame):
    model = cw.Compboost(frame, "y", cw.Huber(2), learning_rate=0.3, oob_fraction=0.2).add_components("a")
    model.add_baselearner("b", cw.PSpline(4, bins=30)).add_baselearner("g", cw.Categorical(per_level=True))
    return model.add_baselearner(("b", "g"), cw.Tensor(cw.Polynomial(), df=8)).train(40)


def test_contributions_and_importance_add_up(frame, rich_model):
    contributions = rich_model.contributions(frame[5:9], 30)
    assert contributions.index.tolist() == [5, 6, 7, 8]
    assert_allclose(contributions.sum(axis=1), rich_model.predict(frame[5:9], 30))
    assert_allclose(contributions.a, rich_model.partial_effect("a", [30], at=frame.a[5:9])[30])
    for by in ("feature", "learner"):
        assert rich_model.importance(by=by).sum() == approx(rich_model.log.risk[0] - rich_model.log.risk[40])


def test_every_plot_draws_with_any_names(frame):
    odd = frame.rename(columns={"a": r"_$\oops$"}).replace({"g": {"u": r"$\bad$"}})
    model = cw.boost_splines(odd, "y", 0, oob_fraction=0.2).add_baselearner(("b", "g"), cw.Tensor())
    for iteration in (0, 60):
        model.train(iteration)
        axes = (figure := Figure(dpi=20)).subplots(6)
        model.plot_risk(axes[0]), model.plot_importance(ax=axes[1]), model.plot_paths(ax=axes[2])
        for ax, feature in zip(axes[3:], (r"_$\oops$", "g", "b:g"), strict=True):
            model.plot_effect(feature, [0, iteration], ax=ax)
        figure.draw_without_rendering()
    assert [line.get_label() for line in axes[0].lines[:2]] == ["in bag", "out of bag"]
    assert sum(line.get_ydata()[-1] for line in axes[2].lines) == 60


def test_a_loaded_model_is_the_same_at_every_iteration(frame, rich_model, tmp_path):
    loaded = cw.Compboost.load(rich_model.save(tmp_path / "model.json"))
    assert loaded.log.equals(rich_model.log) and loaded.loss == cw.Huber(2)
    new = frame.assign(a=3 * frame.a)
    for iteration in (40, 0, 17):
        assert (loaded.train(iteration).predict(new) == rich_model.predict(new, iteration)).all()
    assert repr(float(frame.y[0])) not in (tmp_path / "model.json").read_text()


def test_a_pickled_model_goes_on_training(rich_model):
    copy = pickle.loads(pickle.dumps(rich_model))
    assert (copy.train(90).predict() == rich_model.train(90).predict()).all()


def test_custom_parts_are_supplied_on_loading(frame, tmp_path):
    loss = cw.CustomLoss(lambda y, f: (y - f) ** 2, lambda y, f: y - f, response=np.negative)
    model = one_step(frame, "b", STUMP, loss=loss)
    path = model.save(tmp_path / "model.json")
    assert (cw.Compboost.load(path, loss, {"b": STUMP}).predict(frame, response=True) == -model.predict()).all()
    with raises(ConfigError, match=r"custom learners \['b'\]"):
        cw.Compboost.load(path)
    with raises(ConfigError, match="load it with loss="):
        cw.Compboost.load(path, custom={"b": STUMP}).predict(frame, response=True)


def test_format_version_1_still_loads(frame, rich_model):
    assert_allclose(cw.Compboost.load(SAVED).predict(frame), rich_model.predict(frame), atol=1e-8)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format_version=99), "newer"),
        (lambda d: d.update(loss="cauchy"), "corrupt"),
        (lambda d: d.update(loss_parameters={"tau": 0.5}), "corrupt"),
        (lambda d: d.pop("terms"), "not a whole file of version 1"),
        (lambda d: d["steps"][1].update(term=99), "does not exist"),
        (lambda d: d["steps"][1].update(update=[float("nan")]), "corrupt"),
        (lambda d: d["terms"][0]["basis"].update(degree=-1), "corrupt"),
        (lambda d: d["terms"][0].update(columns=["a", "b"]), "has 2 columns"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    damage(document := json.loads(SAVED.read_text()))
    (tmp_path / "model.json").write_text(json.dumps(document))
    with raises(ConfigError, match=message):
        cw.Compboost.load(tmp_path / "model.json")
