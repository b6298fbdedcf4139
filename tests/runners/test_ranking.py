"""The runners' side of ranking, against the real libraries."""

import numpy as np
import pytest

from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import ConfigError
from boosters_eval.runners import Validation, get_runner

RANKERS = [name for name in ("xgboost", "lightgbm", "catboost") if not get_runner(name).unavailable()]
CONFIG = BenchmarkConfig(task="ranking", n_estimators=8, max_depth=3, learning_rate=0.3, l2=0, min_child_weight=1e-3)


def queries(seed=0):
    """Rows of 40 queries, in no order."""
    rng = np.random.default_rng(seed)
    X, groups = np.float32(rng.integers(0, 8, (900, 4))), rng.integers(0, 40, 900) * 7
    y = np.digitize(np.sin(X[:, 0]) + X[:, 1] / 4 + rng.normal(scale=0.5, size=900), [0.5, 1.3, 2])
    return Validation(X, y, 1 + groups % 5 / 2, groups)


def scores(library, rows, config=CONFIG, weighted=False):
    runner = get_runner(library)
    model = runner.train(rows.X, rows.y, config, groups=rows.groups, weights=rows.weights if weighted else None)
    return runner.predict(model, queries().X)


@pytest.mark.parametrize("weighted", [False, True])
def test_xgboost_and_lightgbm_fit_the_same_lambdamart(weighted):
    first, second = (scores(library, queries(), weighted=weighted) for library in ("xgboost", "lightgbm"))
    assert first.std() > 0.5
    np.testing.assert_allclose(first - first.mean(), second - second.mean(), atol=2e-4)


@pytest.mark.parametrize("library", RANKERS)
def test_the_rows_of_a_query_need_not_be_adjacent(library):
    rows = queries()
    predicted = scores(library, rows)
    np.testing.assert_array_equal(predicted, scores(library, rows.take(np.argsort(rows.groups, kind="stable"))))
    assert np.corrcoef(predicted, rows.y)[0, 1] > 0.6


@pytest.mark.parametrize("library", RANKERS)
def test_early_stopping_is_not_misled_by_rows_that_are_sorted_by_relevance(library):
    runner, rows, held = get_runner(library), queries(), queries(seed=1)
    config = CONFIG.replace(n_estimators=30, max_depth=1, early_stopping_rounds=10)
    held = held.take(np.argsort(-held.y, kind="stable"))
    model = runner.train(rows.X, rows.y, config, groups=rows.groups, weights=rows.weights, validation=held)
    assert runner.rounds(model) > 3


def test_what_is_refused_or_said():
    rows, runner = queries(), get_runner("lightgbm")
    with pytest.raises(ConfigError, match="needs the query of each row"):
        runner.train(rows.X, rows.y, CONFIG)
    with pytest.raises(ConfigError, match="a weight belongs to a query"):
        runner.train(rows.X, rows.y, CONFIG, groups=rows.groups, weights=1 + rows.X[:, 0])
    assert get_runner("boosters").unsupported(CONFIG) == "boosters has no loss for the ranking task"
    assert "its own loss, YetiRank" in get_runner("catboost").caveats(CONFIG)[0].text
