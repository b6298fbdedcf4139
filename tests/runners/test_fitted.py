"""A fitted model: its scale, its exposure, its stages, its script, and what its runner declares."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from boosters_eval.config import BenchmarkConfig, BoosterType, TrainingConfig
from boosters_eval.data import make_dataset
from boosters_eval.errors import ConfigError, ExecutionError, UnavailableError
from boosters_eval.execution.planning.configuring import configure
from boosters_eval.execution.training.fitting import fit_model
from boosters_eval.installs import Build
from boosters_eval.runners import LightGBMRunner, Runner, get_runner
from boosters_eval.runners.base import accepts
from boosters_eval.runners.causes import likely_cause
from boosters_eval.suite import ResolvedCandidate

LIBRARIES = [n for n in ("boosters", "xgboost", "lightgbm", "sklearn", "catboost") if not get_runner(n).unavailable()]
CASES = [(n, kind, task) for n in LIBRARIES for kind in get_runner(n).booster_types for task in get_runner(n).tasks]

rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"age [y]": rng.normal(size=300), "b": rng.normal(size=300), "c": rng.choice(list("pqrs"), 300)})
SIGNAL = (np.sin(2 * FRAME["age [y]"]) + FRAME["b"] / 2 + (FRAME["c"] == "q")).to_numpy()
GAPS = FRAME.mask(rng.random(FRAME.shape) < 0.05)
YEARS, WEIGHTS = rng.uniform(100, 900, 300), rng.uniform(0.001, 0.01, 300)
COUNTS = rng.poisson(YEARS / 200 * np.exp(SIGNAL / 2))
QUERIES = np.arange(300) % 25
TARGETS = {
    "regression": (SIGNAL * 1e-6 + 1, {}),
    "quantile": (SIGNAL * 1e3, {"quantiles": (0.2, 0.7)}),
    "binary": (SIGNAL > 0, {}),
    "multiclass": (np.digitize(SIGNAL, [-0.5, 0.5]), {}),
    "poisson": (COUNTS, {"exposure": YEARS}),
    "gamma": (COUNTS + 0.5, {"exposure": YEARS}),
    "ranking": (np.digitize(SIGNAL, [-0.5, 0.5]), {"groups": QUERIES, "weights": 1 + QUERIES % 3}),
    "tweedie": (COUNTS * 30.5, {"exposure": YEARS, "power": 1.3}),
}


def awkward(task):
    y, options = TARGETS[task]
    return make_dataset(GAPS, y, task, **{"weights": WEIGHTS} | options)


def fit(runner, data, booster="gbdt", **fields):
    runner = get_runner(runner) if isinstance(runner, str) else runner
    training = TrainingConfig(**{"n_estimators": 6, "max_depth": 3, "learning_rate": 0.3} | fields)
    (setup,), _ = configure([ResolvedCandidate(runner, BoosterType(booster), training)], data, seed=1)
    return fit_model(runner, setup.config, data)


def assert_same(first, second, spread):
    np.testing.assert_allclose(first, second, rtol=0, atol=2e-5 * np.std(spread))


@pytest.mark.parametrize(("library", "booster", "task"), CASES)
def test_a_stage_and_a_script_are_the_model(library, booster, task):
    data = awkward(task)
    if (booster, task) == ("gblinear", "ranking"):
        weighted = BenchmarkConfig(task=task, booster_type=booster, weighted=True)
        assert "queries have weights" in get_runner(library).unsupported(weighted)
        data = make_dataset(GAPS, TARGETS[task][0], task, groups=QUERIES)
    model = fit(library, data, booster)
    predicted, code = model.predict(data), model.script()
    assert np.isfinite(predicted).all() and np.std(predicted) > 0
    assert "boosters_eval" not in code and model.size() > 50
    exec(code, script := {})
    rebuilt = script["train"](data.X, data.y, data.weights, data.exposure, data.groups)
    assert_same(script["predict"](rebuilt, data.X, data.exposure), predicted, data.y)
    if model.runner.unstaged(model.config):
        assert booster != "gbdt"
        with pytest.raises(ExecutionError, match="no staged predictions"):
            model.staged(data, [2])
    else:
        early, last = model.staged(data, [2, 6])
        assert_same(early, fit(library, data, booster, n_estimators=2).predict(data), data.y)
        assert_same(last, predicted, data.y)


@pytest.mark.parametrize(
    ("library", "native"),
    [("xgboost", {"booster": "dart"}), ("lightgbm", {"boosting": "dart"}), ("catboost", {"model_shrink_rate": 0.1})],
)
def test_a_model_that_changes_its_earlier_trees_has_no_stages(library, native):
    assert "earlier trees" in get_runner(library).unstaged(BenchmarkConfig(native={library: native}))


@pytest.mark.parametrize(("task", "power"), [("poisson", 1), ("tweedie", 1.3), ("gamma", 2)])
def test_an_exposure_is_lightgbms_own_offset(task, power):
    import lightgbm

    y, options = TARGETS[task]
    X = FRAME.iloc[:, :2].round().to_numpy()
    data = make_dataset(X, y, task, **options)
    rate = np.sum(y * YEARS ** (1 - power)) / np.sum(YEARS ** (2 - power))
    params = {"objective": task, "max_depth": 3, "learning_rate": 0.3, "num_threads": 1, "verbosity": -1}
    params |= {"min_data_in_leaf": 0, "min_data_in_bin": 1, "min_sum_hessian_in_leaf": 1e-12}
    params |= {"tweedie_variance_power": power} if task == "tweedie" else {"poisson_max_delta_step": 1e-12}
    own = lightgbm.train(params, lightgbm.Dataset(X, y, init_score=np.log(rate * YEARS)), 6)
    model = fit("xgboost", data, l2=0, min_child_weight=0)
    np.testing.assert_allclose(model.predict(data), rate * YEARS * own.predict(X), rtol=1e-4)
    np.testing.assert_allclose(model.predict(replace(data, exposure=None)) * YEARS, model.predict(data))


@pytest.mark.parametrize(
    ("library", "native"),
    [
        ("boosters", {"objective": "Poisson"}),
        ("boosters", {"objective": ["poisson"]}),
        ("catboost", {"objective": "Poisson"}),
        ("catboost", {"loss_function": "Tweedie:variance_power=1.5"}),
        ("xgboost", {"objective": "reg:tweedie"}),
        ("lightgbm", {"objective": "gamma"}),
        ("sklearn", {"loss": "poisson"}),
    ],
)
def test_a_native_log_link_is_undone(library, native):
    pytest.importorskip(library)
    data = make_dataset([[0], [1]] * 50, [100, 200] * 50, "regression")
    np.testing.assert_allclose(
        fit(library, data, n_estimators=40, native={library: native}).predict(data), data.y, rtol=0.01
    )


@pytest.mark.parametrize(
    ("library", "native"), [("boosters", {"objective": "squared"}), ("catboost", {"objective": "RMSE"})]
)
def test_a_native_loss_without_a_link_gets_none(library, native):
    pytest.importorskip(library)
    data = make_dataset([[0], [1]] * 50, [1, 7] * 50, "poisson")
    np.testing.assert_allclose(
        fit(library, data, n_estimators=40, native={library: native}).predict(data), data.y, rtol=0.01
    )


@pytest.mark.parametrize("library", [name for name in LIBRARIES if name != "boosters"])
def test_a_constraint_by_name(library):
    name = "monotonic_cst" if library == "sklearn" else "monotone_constraints"
    data = make_dataset(FRAME.iloc[:, [1, 0]], SIGNAL, "regression")
    grid = make_dataset(np.c_[np.zeros(50), np.linspace(-3, 3, 50)], np.arange(50), "regression")
    native = {name: {"age [y]": 1}} | ({"grow_policy": "SymmetricTree"} if library == "catboost" else {})
    assert np.diff(fit(library, data).predict(grid)).min() < -0.1
    steps = np.diff(fit(library, data, native={library: native}).predict(grid))
    assert steps.min() >= 0 and steps.max() > 0.1
    with pytest.raises(ConfigError, match="did you mean 'age \\[y\\]'"):
        fit(library, data, native={library: {name: {"age [j]": 1}}})


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "sklearn"])
def test_interactions_by_name(library):
    name = "interaction_cst" if library == "sklearn" else "interaction_constraints"
    data = make_dataset(FRAME.iloc[:, :2], 4.0 * (FRAME.iloc[:, :2] > 0).all(axis=1), "regression")
    corners = make_dataset([[1, 1], [-1, -1], [1, -1], [-1, 1]], np.arange(4), "regression")
    additive = fit(library, data, native={library: {name: [["age [y]"], ["b"]]}})
    assert (
        abs(additive.predict(corners) @ [1, 1, -1, -1])
        < 1e-5
        < 1
        < fit(library, data).predict(corners) @ [1, 1, -1, -1]
    )


def test_the_native_model_knows_the_names():
    data = awkward("binary")
    assert (
        fit("xgboost", data).native.feature_names
        == fit("lightgbm", data).native.feature_name()
        == ["age__y_", "b", "c"]
    )


class Swallows(Runner):
    name = "swallows"

    def train(self, X, y, config, **options):
        return np.average(y, weights=options.get("weights"))

    def predict(self, model, X):
        return np.full(len(X), model)


def test_only_a_declaration_or_a_named_keyword_proves_that_weights_are_used():
    data = make_dataset([[0], [1]], [0, 4], "regression", weights=[0.5, 1.5])
    with pytest.raises(ExecutionError, match="declare takes_weights"):
        fit(Swallows(), data)
    uses, declines = (type("Declared", (Swallows,), {"takes_weights": claim})() for claim in (True, False))
    assert (fit(uses, data).predict(data)[0], fit(declines, data).predict(data)[0]) == (3, 2)
    (setup, _), (note,) = configure(
        [ResolvedCandidate(runner, training=TrainingConfig(early_stopping_rounds=3)) for runner in (uses, declines)],
        data,
        0,
    )
    assert note.level == "warning" and "fitted without the weights" in note
    assert setup.config.early_stopping_rounds is None and "early_stopping_rounds" in setup.translation.unhonoured


def test_a_subclass_claims_no_keyword_that_its_train_lacks():
    class Narrow(LightGBMRunner):
        def train(self, X, y, config, weights=None): ...

    assert accepts(Narrow(), "weights") and not accepts(Narrow(), "validation")


def test_a_version_outside_the_translation(monkeypatch):
    runner = get_runner("xgboost")
    candidates = [ResolvedCandidate(runner, build=Build("old", None, "xgboost", "3.1.3", "", ""))]
    assert configure(candidates, awkward("multiclass"), 0)[0][0].skipped is None  # there is no model to match
    candidates.append(ResolvedCandidate(get_runner("lightgbm")))
    assert "use 3.2 or later" in configure(candidates, awkward("multiclass"), 0)[0][0].skipped
    assert configure(candidates, awkward("binary"), 0)[0][0].skipped is None
    monkeypatch.setattr("xgboost.__version__", "3.1.3")
    with pytest.raises(UnavailableError, match=r"XGBoost 3\.1\.3 fits another multiclass model"):
        runner.train([[0], [1], [2]], [0, 1, 2], BenchmarkConfig(task="multiclass"))


@pytest.mark.parametrize("fields", [{"min_child_weight": 200}, {"min_gain": 1e6}, {"l1": 1e6}, {"l2": 1e15}])
def test_the_cause_of_a_constant_model_is_the_setting_that_made_it(fields):
    data = make_dataset(FRAME, SIGNAL, "regression")
    model = fit("xgboost", data, **fields)
    assert np.ptp(model.predict(data)) < 1e-6
    assert f"{next(iter(fields))}=" in likely_cause("constant", model.config, data, len(data))
