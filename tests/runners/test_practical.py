"""The practical mode: each library's own regularisation, validated rounds, and all the training rows."""

import numpy as np
import pandas as pd
import pytest

from boosters_eval import Candidate, TrainingConfig, compare
from boosters_eval.config import BenchmarkConfig
from boosters_eval.errors import ConfigError
from boosters_eval.runners import LightGBMRunner, get_runner

OPTIONS = {"params": "practical", "seeds": 1, "in_process": True, "quiet": True}
rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"age": rng.normal(size=900), "ticket": [f"t{n}" for n in rng.integers(0, 400, 900)]})
TABLE["y"] = TABLE["age"] + rng.logistic(size=900) > 0


def scores(table=TABLE, **options):
    return compare(table, "y", **OPTIONS | options).to_dataframe()


def test_no_library_memorises_a_column_of_tickets():
    rows = scores(libraries=["xgboost", "lightgbm", "sklearn"])
    assert (rows["logloss"] < rows["floor"]).all()
    matched = scores(libraries=["lightgbm"], params="matched")
    assert (matched["logloss"] > matched["floor"]).all()


def test_rare_levels_are_kept_where_they_are_the_signal():
    shop = np.arange(600) % 60
    table = pd.DataFrame({"shop": [f"s{n}" for n in shop], "y": 5 * np.sin(shop) + rng.normal(size=600)})
    for options in ({}, {"n_estimators": 40}):
        rows = scores(table, libraries=["xgboost"], **options)
        assert rows["rmse"].item() < 0.7 * rows["floor"].item()


def test_the_final_fit_is_lightgbm_as_it_comes_on_all_training_rows(monkeypatch):
    import lightgbm

    calls, train = [], LightGBMRunner.train

    def recorded(self, X, y, config, validation=None):
        calls.append((X, y, validation))
        return train(self, X, y, config, validation=validation)

    monkeypatch.setattr(LightGBMRunner, "train", recorded)
    table = TABLE[["age", "y"]].astype({"age": "float32"})
    results = compare(table, "y", libraries=["lightgbm"], **OPTIONS)
    (row,), (*folds, (X, y, validation)) = results.to_dataframe().itertuples(), calls
    assert len(y) == row.n_train and validation is None and 1 < row.rounds < 100
    assert folds and all(len(part) + len(held.y) == row.n_train for _, part, held in folds)
    own = lightgbm.LGBMClassifier(n_estimators=int(row.rounds), n_jobs=1, verbose=-1).fit(X, y)
    predicted = results.predictions()
    expected = own.predict_proba(table.loc[predicted["row"], ["age"]].to_numpy())[:, 1]
    np.testing.assert_allclose(predicted["prediction"], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("library", "fields", "expected"),
    [
        ("lightgbm", {}, {}),
        ("lightgbm", {"max_depth": 6, "l2": 1}, {"max_depth": 6, "num_leaves": 64, "lambda_l2": 1}),
        ("lightgbm", {"max_leaves": 7}, {"max_depth": -1, "num_leaves": 7}),
        ("xgboost", {"max_leaves": 7}, {"grow_policy": "lossguide", "max_leaves": 7, "max_depth": 0}),
        ("catboost", {"max_depth": 4}, {"depth": 4}),
        ("sklearn", {"l2": 3}, {"l2_regularization": 3}),
    ],
)
def test_only_the_fields_that_were_set_are_passed_on(library, fields, expected):
    runner, config = get_runner(library), BenchmarkConfig(params="practical")
    translation = runner.translate(config.replace(**fields))
    assert translation.native == runner.translate(config).native | expected and not translation.unhonoured
    assert not {"min_data_in_leaf", "min_samples_leaf", "max_cat_to_onehot", "grow_policy"} & set(
        runner.translate(config).native
    )


def test_rounds_that_the_user_sets_are_run():
    candidates = {
        "field": TrainingConfig(n_estimators=60),
        "native": TrainingConfig(native={"lightgbm": {"num_iterations": 61}}),
        "dart": TrainingConfig(native={"lightgbm": {"boosting": "dart"}}),
    }
    rows = scores(TABLE[["age", "y"]], libraries=["lightgbm"], candidates=candidates)
    assert rows["rounds"].tolist() == [60, 61, 100]


def test_a_tiny_table_is_learned():
    table = pd.DataFrame({"x": np.arange(30.0), "y": np.arange(30.0) * 1.5})
    rows = scores(table, libraries=["lightgbm", "sklearn"])
    assert (rows["rmse"] < rows["floor"] / 3).all()


def test_a_constraint_reaches_the_refitted_model_and_is_checked_before_training():
    table = pd.DataFrame({"age": TABLE["age"], "noise": rng.normal(size=900), "y": np.sin(3 * TABLE["age"])})
    options = OPTIONS | {"libraries": ["lightgbm"], "n_estimators": 10}
    candidates = [Candidate(name="all"), Candidate(name="no age", drop=["age"])]
    results = compare(table, "y", training=TrainingConfig(monotone={"age": 1}), candidates=candidates, **options)
    assert results.to_dataframe()["status"].tolist() == ["ok", "ok"]
    steps = np.diff(results.refit("all").predict(pd.DataFrame({"age": np.linspace(-3, 3, 50), "noise": 0.0})))
    assert steps.min() >= 0 and steps.max() > 0
    with pytest.raises(ConfigError, match="unknown column of monotone 'agee'; did you mean 'age'"):
        compare(table, "y", training=TrainingConfig(monotone={"agee": 1}), **options)
