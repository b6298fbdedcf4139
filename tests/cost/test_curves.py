"""A point on a curve is what a fit of that many rounds would score, and the test rows do not steer it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from boosters_eval import Candidate, ResultCollection, TrainingConfig, compare, make_dataset
from boosters_eval.errors import ConfigError
from boosters_eval.runners import get_runner

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 4))
Y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.3 * rng.normal(size=150)
DATA = {
    "tiny units": make_dataset(X, Y * 1e-7, "regression", weights=rng.uniform(0.5, 2, 150)),
    "classes": make_dataset(X, np.digitize(Y, [-0.5, 0.5]), "multiclass"),
}
HERE = {"in_process": True, "quiet": True}
LIBRARIES = ["boosters", "xgboost", "lightgbm", "sklearn", "catboost", "componentwise"]


@pytest.mark.parametrize("data", DATA)
@pytest.mark.nightly
def test_a_point_equals_a_shorter_fit_or_the_runner_says_why_not(data):
    libraries = [name for name in LIBRARIES if not get_runner(name).unavailable()]
    settings = {"libraries": libraries, "boosters": ["gbdt", "gblinear", "linear_trees"], "seeds": 1, **HERE}
    long = compare(DATA[data], params="matched", n_estimators=8, curves=True, **settings)
    short = (
        compare(DATA[data], params="matched", n_estimators=3, **settings)
        .table.query("status == 'ok'")
        .set_index("candidate")
    )
    metric, curves = long.provenance.datasets["data"].metrics[0], long.curves()
    third = curves[curves["round"] == 3].set_index("candidate")[metric]
    np.testing.assert_allclose(third, short.loc[third.index, metric], rtol=1e-5)
    assert {f"gbdt/{name}" for name in libraries if name != "componentwise"} <= set(third.index)
    said = " ".join(sentence for sentence in long.analyse().findings() if "no curve" in sentence)
    assert all(candidate in said for candidate in short.index.difference(third.index))
    assert (curves.groupby("candidate")["seconds"].diff().dropna() >= 0).all()


@pytest.mark.parametrize("settings", [{"early_stopping_rounds": 3}, {"params": "tuned", "tuning_trials": 1}])
def test_curves_change_no_score_and_end_where_the_fit_did(settings):
    settings = {"libraries": ["lightgbm"], "params": "matched", "seeds": 2, "learning_rate": 0.5, **settings, **HERE}
    plain, curved = (compare(DATA["classes"], curves=asked, **settings) for asked in (False, True))
    assert plain.table["logloss"].equals(curved.table["logloss"])
    last = curved.curves().groupby("seed").last()
    np.testing.assert_allclose(last[["round", "logloss"]], plain.table[["rounds", "logloss"]])
    assert curved.best_rounds()["score"].item() == pytest.approx(plain.table["logloss"].mean())
    with pytest.raises(ConfigError, match="curves=True"):
        plain.curves()


def test_a_higher_is_better_metric_is_read_the_right_way_up():
    rates = {"slow": TrainingConfig(learning_rate=0.01), "fast": TrainingConfig(learning_rate=0.3)}
    settings = {"libraries": ["lightgbm"], "candidates": rates, "seeds": 2, "n_estimators": 20, "metrics": ["r2"]}
    results = compare(DATA["tiny units"], params="matched", curves=True, **settings, **HERE)
    assert results.best_rounds().set_index("label")["state"]["slow"] == "under-trained"
    reached = results.time_to_quality().set_index("label")
    assert reached["round"]["fast"] < reached["round"]["slow"] == 20


def test_a_fit_that_stopped_early_is_not_told_to_stop_early():
    settings = {"libraries": ["lightgbm"], "seeds": 1, "max_depth": 2, "curves": True, **HERE}
    soon = {"lightgbm": {"early_stopping_min_delta": 0.05}}
    stopped = compare(X, Y, params="matched", early_stopping_rounds=1, native=soon, **settings).best_rounds().iloc[0]
    assert stopped["gain_in_last_quarter"] > 0.01 and stopped["state"] == "near the best"
    capped = compare(X, Y, params="matched", n_estimators=8, early_stopping_rounds=5, **settings).best_rounds().iloc[0]
    assert capped["state"] == "under-trained"


def test_an_estimator_has_no_curve_and_the_report_says_so():
    results = compare(
        X, Y, params="matched", libraries=[], candidates={"ols": LinearRegression()}, curves=True, seeds=2, **HERE
    )
    assert "There is no curve for estimator/ols" in results.to_markdown()
    with pytest.raises(ConfigError, match="no curves"):
        results.curves()


@pytest.fixture(scope="module")
def worth_it():
    tuned = Candidate(name="tuned", library="lightgbm", params="tuned")
    space = {"learning_rate": [0.2, 0.5], "max_depth": [2, 3]}
    settings = {"libraries": ["lightgbm"], "candidates": [tuned], "search_space": space, "tuning_trials": 3}
    return compare(
        X, Y, params="matched", seeds=2, n_estimators=10, curves=True, validation_fraction=0.5, **settings, **HERE
    )


def test_one_run_asks_whether_tuning_is_worth_it(worth_it):
    assert len(worth_it.verdicts()) == 1
    assert worth_it.tuning()["variant"].eq("tuned").all() and worth_it.tuning()["trial"].max() == 3


def test_what_was_chosen_is_what_was_fitted_on_all_training_rows(worth_it):
    chosen = worth_it.tuned_parameters().iloc[0]
    values = chosen[["learning_rate", "max_depth", "n_estimators"]].to_dict()
    again = compare(X, Y, libraries=["lightgbm"], seeds=1, **values, **HERE)
    assert again.table["rmse"][0] == worth_it.table.query("variant == 'tuned'")["rmse"].iloc[0]
    assert chosen["native"] == again.provenance.entries[0].native
    assert f"learning_rate={values['learning_rate']:.4g}" in worth_it.to_markdown().replace("\\", "")


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_saved_results_keep_their_curves_and_searches(worth_it, suffix, tmp_path):
    loaded = ResultCollection.load(worth_it.save(tmp_path / f"results.{suffix}"))
    for method in ("curves", "tuning", "tuned_parameters", "time_to_quality"):
        pd.testing.assert_frame_equal(getattr(loaded, method)(), getattr(worth_it, method)(), check_dtype=False)
    before, after = (each.to_markdown().split("Curves", 1)[1] for each in (worth_it, loaded))
    assert before == after and "Tuning" in after
