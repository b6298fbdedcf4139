"""A native parameter takes effect, or is an error."""

import numpy as np
import pytest

from boosters_eval.config import BenchmarkConfig, Task
from boosters_eval.errors import ConfigError
from boosters_eval.parity import PROBES
from boosters_eval.runners import LightGBMRunner, get_runner

ROWS = PROBES["regression"].rows()


def fit(library, native, booster="gbdt", **fields):
    pytest.importorskip(library)
    runner = get_runner(library)
    training = {"n_estimators": 3, "native": {library: native}} | fields
    return runner.predict(
        runner.train(ROWS.X, ROWS.y, BenchmarkConfig(booster_type=booster, training=training)), ROWS.X
    )


@pytest.mark.parametrize(
    ("library", "native", "fields"),
    [
        ("boosters", {"l2": 50}, {"l2": 50}),
        ("boosters", {"growth_strategy": "leafwise", "n_leaves": 4}, {"growth_strategy": "leafwise", "max_leaves": 4}),
        ("xgboost", {"eta": 0.5, "lambda": 50, "n_estimators": 2}, {"learning_rate": 0.5, "l2": 50, "n_estimators": 2}),
        ("xgboost", {"min_split_loss": 30, "eval_metric": "mae"}, {"min_gain": 30}),
        ("lightgbm", {"reg_lambda": 50, "n_estimators": 2}, {"l2": 50, "n_estimators": 2}),
        ("sklearn", {"l2_regularization": 50}, {"l2": 50}),
        ("catboost", {"reg_lambda": 50, "max_depth": 2}, {"l2": 50, "max_depth": 2}),
    ],
)
def test_a_native_parameter_or_its_alias_wins(library, native, fields):
    np.testing.assert_array_equal(fit(library, native), fit(library, {}, **fields))
    assert not np.allclose(fit(library, native), fit(library, {}))


@pytest.mark.parametrize(
    ("library", "native"),
    [
        ("boosters", {"objective": ["huber", 0.1]}),
        ("xgboost", {"objective": "reg:pseudohubererror", "huber_slope": 3}),
        ("xgboost", {"tree_method": "exact", "colsample_bylevel": 0.3}),
        ("lightgbm", {"extra_trees": True}),
    ],
)
def test_parameters_that_we_never_set(library, native):
    assert not np.allclose(fit(library, native), fit(library, {}))


@pytest.mark.parametrize(
    ("library", "booster", "native", "message"),
    [
        ("boosters", "gblinear", {"max_depth": 3}, "unknown native parameter of boosters"),
        ("boosters", "gbdt", {"growth_strategy": "leafwize"}, "did you mean 'Leafwise'"),
        ("boosters", "linear_trees", {"linear_l1": 1}, "ignores it"),
        ("xgboost", "gbdt", {"max_dept": 3, "verbosity": 0}, "did you mean 'max_depth'"),
        ("xgboost", "gblinear", {"max_depth": 3}, "no use for 'max_depth'"),
        ("xgboost", "gbdt", {"eta": 0.2, "learning_rate": 0.3}, "the same parameter"),
        ("xgboost", "gbdt", {"subsample": 7}, "subsample"),
        ("lightgbm", "gbdt", {"num_leafs": 3}, "unknown native parameter of lightgbm"),
        ("lightgbm", "gbdt", {"boosting": "dart", "boosting_type": "gbdt"}, "the same parameter"),
        ("lightgbm", "gbdt", {"cat_feature": [0]}, "comes from the data"),
        ("sklearn", "gbdt", {"max_iters": 3}, "did you mean 'max_iter'"),
        ("catboost", "gbdt", {"dept": 3}, "did you mean 'depth'"),
    ],
)
def test_a_parameter_that_would_be_ignored_is_an_error(library, booster, native, message):
    with pytest.raises(ConfigError, match=message):
        fit(library, native, booster)


def test_lightgbm_has_no_alias_of_ours_that_we_lack():
    from lightgbm.basic import _ConfigAliases

    runner, aliases = LightGBMRunner(), _ConfigAliases._get_all_param_aliases()
    for task in Task:
        config = BenchmarkConfig(task=task, booster_type="linear_trees", training={"early_stopping_rounds": 2})
        for name in runner.translate(config).native:
            assert {name, *runner.aliases.get(name, "").split()} == set(aliases[name])
