"""The fast engine skips and predicts, and none of that may change the model."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from boosters_eval import componentwise as cw
from boosters_eval.componentwise.engine import compiled, state

LOSSES = [
    cw.Quadratic(),
    cw.Huber(0.8),
    cw.Expectile(0.8),
    cw.Binomial(),
    cw.Poisson(),
    cw.Absolute(),
    cw.Quantile(0.8),
]


def mixed_model(loss, n_rows=5003, seed=0, **options):
    """Every kind of learner, on correlated, skewed and incomplete columns, with weights."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 8)) + rng.normal(size=(n_rows, 1))).add_prefix("x")
    frame = frame.assign(x1=np.exp(frame.x1), g=rng.integers(0, 12, n_rows), many=rng.integers(0, 400, n_rows))
    f = 0.3 * (np.sin(frame.x0) + np.tanh(frame.x2 * frame.x3) + (frame.g == 3) + 0.3 * np.cos(frame.x4))
    draws = {cw.Binomial: rng.binomial(1, 1 / (1 + np.exp(-3 * f))), cw.Poisson: rng.poisson(np.exp(f))}
    frame["y"] = draws.get(type(loss), f + rng.standard_t(4, n_rows))
    frame.loc[rng.random(n_rows) < 0.1, "x0"] = np.nan
    weights = rng.exponential(size=n_rows) * (rng.random(n_rows) < 0.9)
    model = cw.Compboost(frame, "y", loss, learning_rate=0.3, weights=weights, **options)
    for j in range(6):
        model.add_baselearner(f"x{j}", cw.PSpline(n_knots=5 + 5 * j, degree=1 + j % 3, bins=50 if j == 5 else None))
    model.add_components("x6").add_baselearner("x7", cw.Polynomial(3)).add_baselearner("x4", cw.PSpline(degree=5))
    model.add_baselearner("g", cw.Categorical()).add_baselearner("g", cw.Categorical(per_level=True))
    return model.add_baselearner("many", cw.Categorical()).add_baselearner(("x2", "x3"), cw.Tensor())


def assert_identical(a, b):
    assert a.selected() == b.selected()
    assert a.log.risk.tolist() == b.log.risk.tolist()
    assert (a.predict() == b.predict()).all()


def assert_equivalent(fast, plain):
    assert fast.selected() == plain.selected()
    assert_allclose(fast.log.risk, plain.log.risk, rtol=1e-10)
    assert_allclose(fast.predict(), plain.predict(), atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES, ids=str)
def test_fast_equals_plain_on_any_number_of_threads(loss):
    fast = mixed_model(loss).train(200)
    assert len(set(fast.selected())) >= 5
    assert_equivalent(fast, mixed_model(loss, fast=False).train(200))
    for n_threads in (2, 5):
        assert_identical(fast, mixed_model(loss, n_threads=n_threads).train(200))


@pytest.mark.parametrize("loss", LOSSES, ids=str)
def test_so_it_does_with_centred_learners_and_a_line_search(loss):
    fast, plain = (
        mixed_model(loss, 600, unbiased=True, line_search=True, fast=fast).train(25) for fast in (True, False)
    )
    assert fast.selected() == plain.selected() and len(set(fast.selected())) >= 5
    assert_allclose(fast.predict(), plain.predict(), atol=1e-6)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.sampled_from(LOSSES), st.integers(60, 300), st.integers(0, 1000))
def test_fast_equals_plain_when_small_samples_are_tracked(loss, n_rows, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(state, "TRACKING_ROWS", 0)
        assert_equivalent(*(mixed_model(loss, n_rows, seed, fast=fast).train(60) for fast in (True, False)))


@pytest.mark.parametrize("unbiased", [False, True])
def test_so_it_does_with_many_lines_on_few_rows(unbiased, monkeypatch):
    monkeypatch.setattr(cw.training.lines, "LEAST_LINES", 10)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(5, 2, (40, 30))).add_prefix("x").assign(constant=3.0, g=list("abcd") * 10)
    frame = frame.assign(y=rng.poisson(np.exp((frame.x0 - frame.x1) / 4)), x1=frame.x1.mask(frame.index < 3))
    options = {"loss": cw.Poisson(), "weights": rng.integers(0, 3, 40), "unbiased": unbiased}
    fast, plain = (cw.boost_linear(frame, "y", 40, fast=fast, **options) for fast in (True, False))
    assert len(fast.trainer.booster._selectors[0]._lines._lines.members) == 30 + unbiased  # and the intercept
    assert_equivalent(fast, plain)
    with pytest.warns(match="the last one"):
        assert_allclose(fast.cross_validate(3, 2).risk, plain.cross_validate(3, 2).risk)


def noisy_splines(loss, iterations, **options):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.random((3000, 40))).add_prefix("x")
    frame["y"] = rng.binomial(1, 0.5 + 0.3 * np.sin(6 * frame.x0))
    return cw.boost_splines(frame, "y", iterations, df=4, loss=loss, learning_rate=0.1, **options)


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@pytest.mark.filterwarnings("ignore:the steps overshoot")
def test_no_bound_is_ever_below_its_root(loss):
    unbiased = isinstance(loss, cw.Binomial | cw.Quantile | cw.Huber)
    model = noisy_splines(loss, 1, unbiased=unbiased, line_search=unbiased)
    memory = model.trainer.booster.loop.state
    designs = [term.design(model.data.inbag.frame).T.tocsr() for term in model.terms[-40:]]
    transforms = memory.designs.transforms[unbiased:].reshape(-1, 24, 24)
    for iteration in range(7, 700, 13):
        model.train(iteration)
        roots = np.array([np.linalg.norm(A @ (Z @ memory.rows.wu)) for A, Z in zip(transforms, designs, strict=True)])
        assert (roots <= memory.bounds.upper[-40:] * (1 + 1e-9)).all()


@pytest.mark.parametrize("loss", [cw.Quadratic(), cw.Binomial()], ids=str)
def test_the_cap_on_blocks_changes_only_the_work(loss, monkeypatch):
    models = []
    for max_bytes in (0, 30_000, 10**8):
        monkeypatch.setattr(state, "TRACKING_BYTES", max_bytes)
        models.append(noisy_splines(loss, 1500))
        assert models[-1].trainer.booster.loop.state.tracker.blocks.nbytes <= max_bytes
        assert_identical(models[0], models[-1])
    untracked, _, tracked = (model.trainer.booster.loop.state.tracker.fits.sum() for model in models)
    assert tracked < untracked / 2 and untracked < 40 * 1500


def test_models_train_side_by_side_and_leave_no_thread():
    with ThreadPoolExecutor(2) as pool:
        a, b = pool.map(lambda _: mixed_model(cw.Binomial(), n_threads=2).train(100), range(2))
    assert_identical(a, b)
    assert not [thread for thread in threading.enumerate() if thread.name == "componentwise"]


@pytest.mark.nightly
def test_a_new_process_uses_the_cache_and_threads_beside_openmp():
    noisy_splines(cw.Quadratic(), 1)
    script = """
import sys, numpy as np
from boosters_eval import componentwise as cw
assert "matplotlib" not in sys.modules
import lightgbm, xgboost
X = np.random.default_rng(0).random((6000, 3))
for _ in range(2):
    xgboost.XGBRegressor(n_estimators=2, n_jobs=2).fit(X, X[:, 0])
    lightgbm.LGBMRegressor(n_estimators=2, n_jobs=2, verbose=-1).fit(X, X[:, 0])
    assert cw.ComponentwiseRegressor(iterations=200, n_threads=2).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.99
assert cw.engine.loop.run.stats.cache_hits and not cw.engine.loop.run.stats.cache_misses
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, timeout=120, env=os.environ | {"OMP_WAIT_POLICY": "passive"}
    )


def test_a_kernel_works_where_nothing_can_be_cached():
    namespace = {"__name__": "boosters_eval.without_a_file"}
    exec("def double(x): return 2 * x", namespace)
    double = compiled.kernel(namespace["double"])
    assert double(21) == 42 and double.stats.cache_path is None
