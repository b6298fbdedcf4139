"""Ranking: its metrics against values known independently, and a run from the table to the gate."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from boosters_eval import (
    ConfigError,
    SuiteConfig,
    check_baseline,
    compare,
    compute_metrics,
    make_dataset,
    record_baseline,
    run_suite,
)
from boosters_eval.datasets.synthetic import synthetic_queries
from boosters_eval.metrics import get_metric
from boosters_eval.runners import LightGBMRunner

DATA = synthetic_queries(900, 60)
TABLE = pd.DataFrame(DATA.X[:, :5], columns=list("abcde")).assign(query=[f"q{n}" for n in DATA.groups], label=DATA.y)
OPTIONS = {"task": "ranking", "group": "query", "in_process": True, "quiet": True}


def average_precision(relevant, k):
    precisions = [np.mean(relevant[:rank]) for rank in range(1, min(k, len(relevant)) + 1) if relevant[rank - 1]]
    return sum(precisions) / min(sum(relevant), k)


rows_of_a_query = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=2, max_size=5)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(rows_of_a_query, min_size=1, max_size=3), st.integers(1, 6))
def test_the_metrics_are_means_over_queries_and_over_the_orders_of_tied_rows(queries, k):
    queries, ndcgs, maps, weights = [[(1, 0), (0, 0)], *queries], [], [], []
    for number, rows in enumerate(queries):
        grades, scores = np.array(rows).T
        if grades.any():
            orders = [sorted(order, key=lambda row: -row[1]) for order in permutations(rows)]
            ndcgs.append(ndcg_score([2.0**grades - 1], [scores], k=k))
            maps.append(np.mean([average_precision([grade > 0 for grade, _ in order], k) for order in orders]))
            weights.append(number + 1)
    table = np.array([(*row, number) for number, rows in enumerate(queries) for row in rows], dtype=float)
    y, predicted, groups = np.random.default_rng(0).permutation(table).T
    names = [f"ndcg@{k}", f"map@{k}"]
    found = compute_metrics(y, predicted, "ranking", groups=groups, weights=groups + 1, metrics=names)
    assert list(found.values()) == pytest.approx([np.average(each, weights=weights) for each in (ndcgs, maps)])


def test_a_query_has_the_same_influence_whatever_its_size():
    y, predicted, groups = np.array([1.0, 0, 1, 0, 0, 0]), np.array([1.0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 1, 1])
    influence = get_metric("ndcg@1").by_row(y, predicted, groups=groups)
    assert np.bincount(groups, influence - 0.5) / len(y) == pytest.approx([0.25, -0.25])


def test_queries_stay_whole_in_every_split_and_the_winner_can_be_refitted(monkeypatch):
    seen, train = [], LightGBMRunner.train

    def recorded(self, X, y, config, groups, validation=None):
        seen.extend(part for part in (groups, validation and validation.groups) if part is not None)
        return train(self, X, y, config, groups=groups, validation=validation)

    monkeypatch.setattr(LightGBMRunner, "train", recorded)
    results = compare(
        TABLE,
        "label",
        libraries=["lightgbm", "xgboost", "sklearn"],
        seeds=2,
        curves=True,
        n_estimators=12,
        early_stopping_rounds=3,
        **OPTIONS,
    )
    sizes = TABLE["query"].value_counts().sort_index().to_numpy()
    assert len(seen) > 4 and all((np.bincount(part)[part] == sizes[part]).all() for part in seen)
    rows = results.to_dataframe()
    assert set(rows.query("library == 'sklearn'")["status"]) == {"skipped"}
    ran = rows.query("library != 'sklearn'")
    assert (ran["ndcg"] > ran["floor"] + 0.15).all() and not results.curves().empty
    assert "NDCG@10" in results.to_markdown()
    model = results.refit("lightgbm")
    exec(model.script(), script := {})
    rebuilt = script["fit"](TABLE, TABLE["label"], groups=TABLE["query"])
    np.testing.assert_allclose(script["predict_frame"](rebuilt, TABLE), model.predict(TABLE), atol=1e-6)


@pytest.mark.parametrize("design", ["holdout", "cv:2", "competition", "oob", "bootstrap-cv:2", "time:2"])
def test_every_design_keeps_queries_whole_or_is_refused(design):
    order = np.argsort(DATA.groups, kind="stable")
    roles = {"competition": {"test_rows": int((DATA.groups >= 45).sum())}, "time:2": {"time": DATA.groups[order] // 5}}
    data = make_dataset(DATA.X[order], DATA.y[order], "ranking", groups=DATA.groups[order], **roles.get(design, {}))
    options = {"libraries": ["lightgbm"], "n_estimators": 3, "early_stopping_rounds": 2, "seeds": 1, "design": design}
    if design in ("oob", "bootstrap-cv:2"):
        with pytest.raises(ConfigError, match="group"):
            compare(data, **options)
        return
    predicted = compare(data, **options, in_process=True, quiet=True).predictions()
    for _, fold in predicted.groupby("fold"):
        tested = data.groups[fold["row"]]
        assert len(tested) == np.isin(data.groups, tested).sum()
    assert len(predicted)


def test_tuning():
    options = {"params": "tuned", "tuning_trials": 2, "n_estimators": 5, "seeds": 1}
    rows = compare(TABLE, "label", libraries=["lightgbm"], **options, **OPTIONS).to_dataframe()
    assert (rows["ndcg"] > rows["floor"] + 0.1).all()


def test_the_gate_catches_a_worse_ranker(tmp_path, monkeypatch):
    suite = SuiteConfig("rank", datasets=["synthetic_rank"], n_estimators=5, seeds=3, libraries=["lightgbm"])
    record_baseline(run_suite(suite, in_process=True, quiet=True), tmp_path / "rank.json")
    assert check_baseline(run_suite(suite, in_process=True, quiet=True), tmp_path / "rank.json").exit_code == 0
    predict = LightGBMRunner.predict
    monkeypatch.setattr(LightGBMRunner, "predict", lambda self, model, X: predict(self, model, X) + X[:, 9])
    assert check_baseline(run_suite(suite, in_process=True, quiet=True), tmp_path / "rank.json").exit_code == 1


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"group": None}, "needs the query of each row"),
        (TABLE.assign(label=TABLE["a"]), {}, "grades of relevance"),
        (TABLE, {"metrics": ["ndcg@0"]}, "a whole number from 1"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(ConfigError, match=message):
        compare(table, "label", **OPTIONS | options)
