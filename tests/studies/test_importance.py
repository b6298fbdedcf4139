"""Permutation importance against known values, and the warning of a leak."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from typer.testing import CliRunner

from boosters_eval import ConfigError, ResultCollection, compare, make_dataset
from boosters_eval.cli import app

QUICK = {"in_process": True, "quiet": True, "seeds": 2, "importance": True}
LINE = {"libraries": [], "candidates": {"line": LinearRegression()}, "metrics": ["neg_mean_squared_error"]}
N = 1200
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(N, 4)), columns=["a", "b", "c", "noise"])
SIGNAL = X["a"] + X["b"] + X["c"]
AMOUNT = (X @ [2, 1, 0.5, 0] + rng.normal(0, 0.3, N)).to_numpy()
LEFT = SIGNAL + rng.logistic(size=N) > 0


@pytest.mark.parametrize("form", [pd.DataFrame, np.array, pl.from_pandas, pa.Table.from_pandas, sparse.csr_matrix])
def test_shuffling_adds_twice_the_squared_slope_to_the_squared_error(form):
    data = make_dataset(form(X), AMOUNT, "regression")
    table = compare(data, **LINE, **QUICK | {"seeds": 1}, design="holdout:0.5").importance()
    assert table["feature"].tolist() == list(data.feature_names)
    assert table["importance"].tolist() == pytest.approx([8, 2, 0.5, 0], rel=0.3, abs=0.03)
    assert (table["low"][:3] > 0).all() and ((table["high"] - table["low"])[:3] < 1.2 * table["importance"][:3]).all()


@pytest.mark.parametrize(
    ("extra", "suspect"),
    [
        ({}, None),
        ({"score": LEFT + rng.normal(0, 0.2, N)}, "'score' makes"),
        ({"label": LEFT, "label again": LEFT}, "almost perfectly"),
    ],
)
def test_a_leak_comes_first_in_the_report(extra, suspect, tmp_path):
    results = compare(X.assign(**extra), LEFT, ["lightgbm"], params="matched", n_estimators=50, max_depth=2, **QUICK)
    first, *others = map(str, ResultCollection.load(results.save(tmp_path / "r.json")).analyse().findings())
    assert not any("Possible leak" in text for text in others) and ("Possible leak" in first) == bool(suspect)
    assert suspect is None or suspect in first


def test_a_candidate_is_measured_on_its_own_columns_and_a_column_is_not():
    candidates = {"few": {"estimator": LogisticRegression(), "columns": ["b", "noise"]}, "today": {"prediction": "p"}}
    table = X.assign(p=1 / (1 + np.exp(-X["a"])), y=LEFT)
    results = compare(table, "y", [], candidates=candidates, **QUICK)
    assert results.importance()[["library", "feature"]].values.tolist() == [["few", "b"], ["few", "noise"]]
    assert [label.get_text() for label in results.plot_importance().axes[0].get_yticklabels()] == ["b", "noise"]


def test_both_questions_work_from_a_suite_file_and_from_flags(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X[:300].assign(y=LEFT).to_csv("t.csv", index=False)
    (tmp_path / "s.toml").write_text(
        'name = "s"\ndatasets = [{ path = "t.csv" }]\nimportance = true\nerror_costs = { fp = 1, fn = 3 }\n'
    )
    common = ["-l", "lightgbm", "--seeds", "1", "--trees", "5", "--params", "matched", "--in-process"]
    for i, start in enumerate([["run", "s.toml"], ["compare", "t.csv", "--importance", "--error-costs", "fp=1,fn=3"]]):
        assert CliRunner().invoke(app, [*start, *common, "--results", f"{i}.json"]).exit_code == 0
    first, second = (ResultCollection.load(f"{i}.json") for i in (0, 1))
    assert first.importance().equals(second.importance()) and first.error_costs().equals(second.error_costs())
    assert "What the models rely on" in first.to_markdown()


def test_what_cannot_be_measured_is_refused():
    with pytest.raises(ConfigError, match=r"importance .* at most 1,000"):
        compare(rng.normal(size=(40, 1001)), rng.normal(size=40), **LINE, **QUICK)
    with pytest.raises(ConfigError, match="importance=True"):
        compare(X, SIGNAL, **LINE, **QUICK | {"importance": False}).importance()
