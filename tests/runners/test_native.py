"""A native parameter takes effect, or is an error."""

import shutil

import numpy as np
import pytest

from boosters_eval import compare
from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import ConfigError, UnavailableError
from boosters_eval.parity import PROBES
from boosters_eval.runners import EstimatorRunner, LightGBMRunner, Validation, get_runner
from boosters_eval.tasks import Task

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


STOPPERS = [
    ("boosters", {"early_stopping_rounds": 3}),
    ("xgboost", {"early_stopping_rounds": 3}),
    ("lightgbm", {"early_stopping_round": 3}),
    ("lightgbm", {"n_iter_no_change": 3}),
    ("sklearn", {"n_iter_no_change": 3}),
    ("sklearn", {"early_stopping": True}),
    ("catboost", {"early_stopping_rounds": 3}),
    ("catboost", {"od_wait": 3}),
    ("catboost", {"od_type": "Iter"}),
    ("componentwise", {"patience": 3}),
]


@pytest.mark.parametrize(("library", "native"), STOPPERS)
def test_a_native_patience_alone_is_refused(library, native):
    with pytest.raises(ConfigError, match=f"'{next(iter(native))}' needs rows to stop on; .* early_stopping_rounds"):
        get_runner(library).check(BenchmarkConfig(training={"native": {library: native}}))


@pytest.mark.parametrize("params", ["matched", "defaults"])
@pytest.mark.parametrize(("library", "native"), STOPPERS)
def test_with_the_field_a_native_patience_stops_on_the_rows_that_it_is_given(library, native, params):
    if (runner := get_runner(library)).unavailable():
        pytest.skip(f"{library} is not installed")
    training = {"early_stopping_rounds": 5, "native": {library: native}}
    config = BenchmarkConfig(booster_type=runner.booster_types[0], params=params, training=training)
    assert "early_stopping_rounds" not in runner.translate(config).unhonoured  # or a trial would hold nothing out
    assert runner.rounds(runner.train(ROWS.X, ROWS.y, config, validation=Validation(ROWS.X, -ROWS.y))) <= 1


def test_a_run_with_a_native_patience_never_stops_on_random_rows(monkeypatch):
    monkeypatch.delattr("boosters_eval.runners.rows._hold_out")
    options = {"libraries": ["xgboost"], "native": {"xgboost": {"early_stopping_rounds": 3}}, "in_process": True}
    with pytest.raises(ConfigError, match="needs rows to stop on"):
        compare("diabetes", params="matched", seeds=1, **options)
    (row,) = (
        compare("diabetes", params="matched", seeds=1, early_stopping_rounds=100, **options).to_dataframe().itertuples()
    )
    assert row.status == "ok" and row.rounds < 100


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
@pytest.mark.parametrize("booster", ["gbdt", "gblinear"])
@pytest.mark.parametrize("device", ["cuda", "cuda:0", "gpu"])
def test_xgboost_does_not_train_on_the_cpu_when_it_is_asked_for_a_gpu(booster, device):
    with pytest.raises(UnavailableError, match="finds no such GPU"):
        fit("xgboost", {"device": device}, booster)


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
@pytest.mark.parametrize(
    ("library", "booster", "native"),
    [
        ("lightgbm", "gbdt", {"device": "cuda"}),
        ("lightgbm", "linear_trees", {"device_type": "cuda"}),
        ("catboost", "gbdt", {"task_type": "GPU"}),
    ],
)
def test_nor_do_the_others(library, booster, native):
    with pytest.raises(Exception, match=r"CUDA|GPU"):
        fit(library, native, booster)


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
@pytest.mark.filterwarnings("ignore")
def test_nor_does_xgboosts_own_estimator():
    from xgboost import XGBRegressor

    with pytest.raises(UnavailableError, match="finds no such GPU"):
        EstimatorRunner("gpu", XGBRegressor(n_estimators=1, device="cuda")).train(ROWS.X, ROWS.y, BenchmarkConfig())
