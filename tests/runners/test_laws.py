"""A comparison depends on no unit, origin or name, and every library gets the same columns."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boosters_eval.config import BoosterType, Conditioning, ParamsMode, TrainingConfig
from boosters_eval.data import make_dataset
from boosters_eval.datasets import DATASETS
from boosters_eval.execution.planning.configuring import configure
from boosters_eval.execution.training.fitting import constant_predictions, fit_model
from boosters_eval.metrics import compute_metrics
from boosters_eval.runners import RUNNERS, get_runner
from boosters_eval.suite import ResolvedCandidate

MODELS = [(name, kind) for name, runner in RUNNERS.items() if not runner.unavailable() for kind in runner.booster_types]
every_model = pytest.mark.parametrize(
    ("library", "booster"),
    [pytest.param(name, kind, marks=[pytest.mark.nightly] * (name == "componentwise")) for name, kind in MODELS],
)
a_few = settings(max_examples=4, deadline=None, derandomize=True)

rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": rng.normal(size=900), "b": rng.normal(size=900), "c": rng.choice(list("pqrs"), 900)})
SIGNAL = (np.sin(2 * FRAME["a"]) + FRAME["b"] / 2 + (FRAME["c"] == "q")).to_numpy()
AMOUNT = SIGNAL + rng.normal(scale=0.3, size=900)
COUNT = rng.poisson(np.exp(SIGNAL / 2)).astype(float)
TARGETS = {
    "regression": AMOUNT,
    "quantile": AMOUNT / AMOUNT.std(),
    "binary": AMOUNT > 0,
    "poisson": COUNT,
    "gamma": np.exp(AMOUNT),
    "tweedie": COUNT * rng.gamma(4, size=900),
}
WEIGHTS = rng.permutation(np.linspace(0.2, 1.8, 900))
TRAINING = TrainingConfig(n_estimators=15, learning_rate=0.3, max_depth=3)
TRAIN, TEST = np.arange(600), np.arange(600, 900)


def predict(library, booster, task, X=FRAME, y=None, training=TRAINING, **options):
    data = make_dataset(X, TARGETS[task] if y is None else y, task, **options)
    runner = get_runner(library)
    (setup,), _ = configure([ResolvedCandidate(runner, booster, training)], data, seed=0)
    return fit_model(runner, setup.config, data.take(TRAIN)).predict(data.take(TEST))


def score(task, predicted):
    return next(iter(compute_metrics(TARGETS[task][TEST] * 1.0, predicted, task).values()))


@cache
def plain_score(library, booster, task, weighted=False):
    return score(task, predict(library, booster, task, weights=WEIGHTS if weighted else None))


@every_model
@a_few
@given(st.sampled_from([1e-30, 1e-5, 3e-3, 40.0, 1e25]), st.sampled_from([0, 3e5, -1.7e9]))
def test_the_unit_and_origin_of_a_target(library, booster, unit, origin):
    for task in ("regression", "quantile"):
        predicted = predict(library, booster, task, y=(TARGETS[task] + origin) * unit) / unit - origin
        assert score(task, predicted) == pytest.approx(plain_score(library, booster, task), rel=0.03)


@every_model
@pytest.mark.parametrize("unit", [1e-7, 1e3])
def test_the_unit_of_a_positive_target(library, booster, unit):
    for task in ("poisson", "gamma", "tweedie"):
        if task in get_runner(library).tasks:
            predicted = predict(library, booster, task, y=TARGETS[task] * unit) / unit
            # A rounding error can change which of two close learners is selected, and so the later steps.
            tolerance = 0.05 if library == "componentwise" else 1e-4
            np.testing.assert_allclose(predicted, predict(library, booster, task), rtol=tolerance)


@every_model
@a_few
@given(st.sampled_from([1e-36, 1e-9, 7.0, 1e30]), st.sampled_from([1e-9, 1 / 900, 0.3, 3, 1e12]))
def test_the_unit_of_a_feature_and_the_scale_of_the_weights(library, booster, unit, scale):
    predicted = predict(library, booster, "binary", FRAME.assign(a=FRAME["a"] * unit), weights=WEIGHTS * scale)
    assert score("binary", predicted) == pytest.approx(plain_score(library, booster, "binary", True), rel=0.03)


@every_model
def test_the_names_of_columns_and_labels(library, booster):
    renamed = FRAME.assign(c=FRAME["c"].map(dict(zip("pqrs", "zxyw", strict=True))))
    renamed.columns = ["size [m]", 'say "<b>"', "größe, {x}:\n"]
    predicted = predict(library, booster, "binary", renamed, np.where(TARGETS["binary"], "kept", "left"))
    if library in ("catboost", "sklearn"):  # their own handling of categories is not symmetric in the classes
        assert score("binary", 1 - predicted) == pytest.approx(plain_score(library, booster, "binary"), rel=0.03)
    else:
        np.testing.assert_allclose(1 - predicted, predict(library, booster, "binary"), atol=1e-3)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_penalties_keep_the_users_unit(library):
    def fit(unit):
        training = TRAINING.replace(l1=20 * unit, min_gain=5 * unit**2)
        return predict(library, BoosterType.GBDT, "regression", y=AMOUNT * unit, training=training) / unit

    np.testing.assert_allclose(fit(1e-6), fit(1), atol=1e-4)
    assert not np.allclose(fit(1), predict(library, BoosterType.GBDT, "regression"), atol=0.1)


@pytest.mark.parametrize("name", ["california_quantile", "diabetes", "abalone", "breast_cancer"])
def test_ordinary_data_is_left_alone(name):
    setups, notes = configure(
        [ResolvedCandidate(get_runner("boosters"), kind) for kind in BoosterType], DATASETS[name].load(), 0
    )
    assert {setup.config.conditioning for setup in setups} == {Conditioning()}
    assert notes == []


@pytest.mark.parametrize(("unit", "origin"), [(0.011, 0), (0.051, 0), (1, 1900), (1, 9000)])
def test_a_target_without_noise_near_the_limits_of_conditioning(unit, origin):
    y, training = SIGNAL / SIGNAL.std(), TrainingConfig()

    def error(unit, origin):
        predicted = predict("xgboost", BoosterType.GBDT, "regression", y=y * unit + origin, training=training)
        return np.std((predicted - origin) / unit - y[TEST])

    assert error(unit, origin) == pytest.approx(error(1, 0), rel=0.03)


@pytest.mark.parametrize("scale", [0.3, 2, 1e6])
def test_the_scale_of_the_weights_does_not_change_the_penalties(scale):
    training = TRAINING.replace(l2=50, min_child_weight=30)
    plain, scaled = (
        predict("lightgbm", BoosterType.GBDT, "regression", training=training, weights=WEIGHTS * factor)
        for factor in (1, scale)
    )
    np.testing.assert_allclose(scaled, plain, atol=1e-6)


def test_weights_that_only_leave_rows_out_are_left_alone():
    data = make_dataset(FRAME, AMOUNT, "regression", weights=np.arange(900) % 10 == 0)
    assert configure([ResolvedCandidate(get_runner("xgboost"))], data, 0)[1] == []


def test_conditioning_is_said():
    data = make_dataset(FRAME, AMOUNT + 1.7e9, "regression", weights=np.full(900, 1 / 900))
    (setup,), notes = configure([ResolvedCandidate(get_runner("xgboost"))], data, 0)
    assert setup.translation.native["conditioning"] == {"target_origin": data.y.min(), "weight_scale": 1 / 900}
    assert "measured from 16999999" in notes[0] and "divided by their mean, 0.00111" in notes[1]


def test_everyone_gets_the_same_levels_in_any_order(monkeypatch):
    data = make_dataset(FRAME.assign(ticket=[f"t{n % 400}" for n in range(900)]), AMOUNT, "regression")
    candidates = [ResolvedCandidate(get_runner(name), training=TRAINING) for name in ("xgboost", "lightgbm", "sklearn")]
    setups, (note,) = configure(candidates, data, 0)
    backwards, notes = configure(candidates[::-1], data, 0)
    assert [setup.config for setup in backwards[::-1]] == [setup.config for setup in setups] and notes == [note]
    assert note.level == "warning" and "'ticket' has 400 levels, and sklearn takes 255" in note
    seen = []
    for entrant, setup in zip(candidates, setups, strict=True):
        monkeypatch.setattr(entrant.runner, "train", lambda X, y, config: seen.append(X), raising=False)
        fit_model(entrant.runner, setup.config, data.take(TRAIN))
    assert all(np.array_equal(X, seen[0]) for X in seen) and len(np.unique(seen[0][:, 3])) == 255
    unlimited = [*candidates[:2], ResolvedCandidate(get_runner("sklearn"), params=ParamsMode.DEFAULTS)]
    assert [setup.config.conditioning.max_categories for setup in configure(unlimited, data, 0)[0]] == [None] * 3


@pytest.mark.parametrize("library", [name for name, kind in MODELS if kind is BoosterType.GBDT])
def test_claim_amounts_do_not_diverge(library):
    draw = np.random.default_rng(3)
    claims = np.round((draw.random(900) < 0.06) * draw.lognormal(7, 1.3, 900))
    data = make_dataset(FRAME, claims, "poisson")
    predicted = predict(library, BoosterType.GBDT, "poisson", y=claims, training=TrainingConfig(n_estimators=30))
    constant = constant_predictions(data.take(TRAIN), data.take(TEST))
    model, floor = (compute_metrics(claims[TEST], p, "poisson")["poisson_deviance"] for p in (predicted, constant))
    assert model < 2 * floor
