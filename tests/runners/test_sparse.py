"""A runner fits to a sparse matrix the model of its dense form, or says how it differs."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import UnavailableError
from boosters_eval.runners import RUNNERS, get_runner

MODELS = [(name, kind) for name, runner in RUNNERS.items() if not runner.unavailable() for kind in runner.booster_types]
CONFIG = BenchmarkConfig(n_estimators=5, max_depth=3, learning_rate=0.5)
WIDE = (20_000, 200_000, 500_000)

rng = np.random.default_rng(0)
DENSE = np.float32(rng.integers(-3, 4, (400, 6)) * (rng.random((400, 6)) < 0.4))
TARGET = DENSE[:, 0] + (DENSE[:, 1] == 0) + rng.normal(scale=0.1, size=400)


def predictions(library, X, new, config=CONFIG):
    runner = get_runner(library)
    return runner.predict(runner.train(X, TARGET, config), new)


@pytest.mark.parametrize(("library", "booster"), MODELS)
def test_a_small_sparse_matrix_gives_the_model_of_its_dense_form(library, booster):
    config, X = CONFIG.replace(booster_type=booster), sparse.coo_array(DENSE)
    expected = predictions(library, DENSE, DENSE, config)
    assert expected.std() > 0.5
    for new in (X, DENSE):
        np.testing.assert_allclose(predictions(library, X, new, config), expected, atol=1e-5)


def test_xgboosts_trees_say_that_zeros_are_missing_and_predict_so_from_either_form():
    config, X = CONFIG.replace(sparse_shape=WIDE), sparse.csr_array(DENSE)
    predicted = predictions("xgboost", X, X, config)
    with_nan = np.where(DENSE == 0, np.nan, DENSE)
    np.testing.assert_allclose(predicted, predictions("xgboost", with_nan, with_nan), atol=1e-6)
    np.testing.assert_array_equal(predicted, predictions("xgboost", X, DENSE, config))
    assert "for a missing value" in get_runner("xgboost").caveats(config)[0].text
    assert get_runner("xgboost").caveats(CONFIG.replace(sparse_shape=(400, 6, 900))) == []


def test_a_sparse_linear_model_converges_to_the_dense_one():
    config = CONFIG.replace(booster_type="gblinear", n_estimators=100, l2=50)
    predicted = predictions("xgboost", sparse.csr_array(DENSE), DENSE, config.replace(sparse_shape=WIDE))
    np.testing.assert_allclose(predicted, predictions("xgboost", DENSE, DENSE, config), atol=1e-3)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_wide_matrix_is_not_made_dense_and_its_script_gives_the_model(library):
    runner, X = get_runner(library), sparse.hstack([DENSE, sparse.csr_array((400, 30_000))], format="csr")
    runner.version()
    tracemalloc.start()
    try:
        predicted = runner.predict(model := runner.train(X, TARGET, CONFIG), X)
        assert tracemalloc.get_traced_memory()[1] < 2 * 400 * 30_000  # half of the dense form
    finally:
        tracemalloc.stop()
    exec(runner.script(model).code(), script := {})
    np.testing.assert_allclose(script["predict"](script["train"](X, TARGET), X), predicted, atol=1e-6)
    with pytest.raises(UnavailableError, match="sklearn needs a dense matrix"):
        predictions("sklearn", X, X)


@pytest.mark.parametrize(("library", "booster"), MODELS)
def test_who_is_skipped_above_the_limit(library, booster):
    reason = get_runner(library).unsupported(BenchmarkConfig(booster_type=booster, sparse_shape=WIDE))
    takes_sparse = library in ("xgboost", "lightgbm", "catboost") and booster != "linear_trees"
    assert reason is None if takes_sparse else "20,000 x 200,000 cells" in reason
