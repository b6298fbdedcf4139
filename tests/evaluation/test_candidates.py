"""Candidates that differ in their columns and rows, and columns as candidates, against truths known by construction."""

import dataclasses
import traceback
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from toy import cli

from boosters_eval import (
    FULL_SUITE,
    QUICK_SUITE,
    Candidate,
    ConfigError,
    SuiteConfig,
    TrainingConfig,
    compare,
    make_dataset,
    run_suite,
)
from boosters_eval.designs import ByGroup, Holdout
from boosters_eval.execution.training.sampling import sampled

QUICK = {"libraries": ["lightgbm"], "params": "matched", "n_estimators": 20, "seeds": 2, "in_process": True}


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"noise": rng.normal(size=400), "shop": rng.choice(list("abc"), 400), "x": rng.normal(size=400)}
    )
    y = 3 * frame["x"] + 4 * (frame["shop"] == "a") + rng.normal(size=400)
    return frame.assign(last=y + 0.123456789, y=y)


def scores(results, variant):
    return results.table.query("variant == @variant")["rmse"].tolist()


def test_a_candidate_with_fewer_columns_scores_as_a_table_without_them(sales):
    candidates = {
        "all": {},
        "dropped": Candidate(drop=["noise", "last"]),
        "named": Candidate(columns=["x", "shop"]),
        "linear": Candidate(estimator=LinearRegression(), columns=["x"]),
    }
    results = compare(sales, candidates=candidates, **QUICK)
    assert scores(results, "dropped") == scores(results, "named") != scores(results, "all")
    assert scores(results, "named") == scores(compare(sales[["shop", "x", "y"]], **QUICK), "")
    alone = compare(sales[["x", "y"]], candidates={"linear": LinearRegression()}, seeds=2, in_process=True)
    assert scores(results, "linear") == pytest.approx(scores(alone, "linear"))


def test_a_column_is_scored_as_it_is_beside_the_libraries(sales):
    naive = [Candidate(name="last year", prediction="last")]
    results = compare(sales, candidates=naive, drop=["last"], **QUICK | {"in_process": False})
    assert scores(results, "last year") == pytest.approx([0.123456789] * 2, rel=1e-9)
    assert len(results.verdicts()) == 1
    assert len(SuiteConfig("t", "", ["iris"], candidates=naive).expand()) == 4


def test_a_column_of_classes_is_scored_by_accuracy_and_warns_of_log_loss(sales):
    labels = pd.Series(np.where(sales["y"] > 1, "high", "low"))
    table = sales[["x"]].assign(rule=labels.where(sales["shop"] != "b", "low"), y=labels)
    with pytest.warns(UserWarning, match="holds classes, and logloss scores probabilities"):
        results = compare(table, drop=["rule"], naive="rule", **QUICK)
    rows = results.kept.rows("data", 42, 0).positions
    assert results.table["accuracy"][1] == pytest.approx((table["rule"] == labels)[rows].mean())


def test_a_column_predicts_counts_and_not_rates():
    frame = pd.DataFrame({"x": np.arange(60.0), "years": np.linspace(0.5, 3, 60), "claims": np.arange(60) % 4 + 1})
    results = compare(frame.assign(known=frame["claims"]), "claims", exposure="years", naive="known", **QUICK)
    assert scores(results, "known") == pytest.approx([0, 0], abs=1e-9)


@pytest.mark.parametrize(("design", "groups"), [(Holdout(), None), (ByGroup(), np.arange(600) // 6)])
def test_samples_are_nested_keep_groups_whole_and_lose_no_class(design, groups):
    y = np.r_[np.zeros(594), np.ones(6)] if groups is None else groups % 2
    data = make_dataset(np.arange(600.0)[:, None], y, "binary", groups=groups)
    for seed in range(5):
        whole = design.split(data, seed)
        parts = [sampled(whole, design, fraction, seed).train for fraction in (0.05, 0.25, 0.5, 1)]
        assert all(set(small) < set(large) for small, large in pairwise(parts))
        assert len(parts[2]) == pytest.approx(240, abs=6) and set(data.y[parts[0]]) == {0, 1}
        assert groups is None or set(np.bincount(groups[parts[1]])) == {0, 6}


def test_a_fraction_is_what_is_trained_on_and_the_constant_stays_the_same(sales):
    class Counting(LinearRegression):
        def fit(self, X, y):
            self.rows_ = len(X)
            return self

        def predict(self, X):
            return np.full(len(X), float(self.rows_))

    results = compare(sales, candidates={"c": Counting()}, train_fractions=[0.25], seeds=2, in_process=True)
    assert results.table["n_train"].tolist() == [320, 80] * 2
    assert set(results.kept.of("data", "estimator/c on 25% of the rows", 42, 0)) == {80}
    assert results.table.groupby("seed")["floor"].nunique().eq(1).all()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"without": ["shopp"]}, "unknown feature 'shopp'; did you mean 'shop'"),
        ({"without": "noise,shop,x,last"}, "drops every feature"),
        ({"train_fractions": [0, 0.5]}, "train_fractions must be above 0"),
        ({"candidates": [{"name": "a", "drop": "x", "columns": "x"}]}, "drop or columns, not both"),
        ({"candidates": [{"drop": "x"}]}, "needs a name"),
        ({"naive": "lst"}, "prediction of the candidate 'lst'.*did you mean 'last'"),
        ({"naive": "shop"}, "does not hold numbers"),
        ({"naive": "holes"}, "'holes' is missing in .* test rows; fill it in"),
        ({"cv": 5, "design": "oob"}, "give only one"),
    ],
)
def test_bad_input_is_refused_before_training(sales, monkeypatch, settings, words):
    monkeypatch.setattr("boosters_eval.execution.run._complete", lambda *_: pytest.fail("it trained"))
    table = sales.assign(holes=sales["x"].where(sales["x"] > 0)) if "naive" in settings else sales
    with pytest.raises(ConfigError, match=words):
        compare(table, "y", **QUICK, **settings)


def test_a_data_set_has_its_own_training_settings():
    suite = SuiteConfig("t", "", ["iris", "diabetes"], 3, 2, libraries=["lightgbm"])
    own = {"iris": TrainingConfig(n_estimators=5, max_depth=4)}
    suite = suite.replace(dataset_training=own, candidates={"plain": {}, "stumps": TrainingConfig(max_depth=1)})
    entries = run_suite(suite, in_process=True).provenance.entries
    assert [(e.training["n_estimators"], e.training["max_depth"]) for e in entries] == [(5, 4), (5, 1), (3, 2), (3, 1)]


def test_a_suite_takes_eight_arguments_by_position_and_reads_its_sizes():
    suite = SuiteConfig("t", "text", ["iris"], 7, 3, [1, 2], ["xgboost"], ["gblinear"])
    assert (suite.n_estimators, suite.max_depth, suite.seeds, suite.libraries) == (7, 3, [1, 2], ["xgboost"])
    assert SuiteConfig("t", "", ["iris"], training=TrainingConfig(n_estimators=500)).n_estimators == 500


@pytest.mark.parametrize("replace", [dataclasses.replace, SuiteConfig.replace])
def test_what_a_copy_names_is_required(replace):
    assert not replace(QUICK_SUITE, libraries=["boosters"]).may_skip("boosters")
    narrowed = replace(replace(FULL_SUITE, seeds=[1]), datasets=["covertype"])
    assert narrowed.may_skip("boosters") and not narrowed.may_skip("covertype")


def test_pdb_opens_where_a_trial_raises(toy, monkeypatch):
    frames = []
    monkeypatch.setattr("pdb.post_mortem", lambda tb: frames.extend(f.name for f in traceback.extract_tb(tb)))
    toy.build("raise")
    assert cli("run minimal -d synthetic_reg_small -l toy --seeds 1 --pdb").exit_code == 2
    assert frames[-1] == "fit"
