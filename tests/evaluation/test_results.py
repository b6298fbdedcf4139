"""Kept predictions, and the results that are made from them without training."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss, make_scorer, recall_score
from toy import cli

from boosters_eval import ConfigError, Metric, ResultCollection, compare
from boosters_eval.results import save_run

SMALL = {"params": "matched", "n_estimators": 5, "in_process": True, "quiet": True}
BOTH = ["xgboost", "lightgbm"]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"], index=[f"c{i}" for i in rng.permutation(300)])
    return table.assign(churn=np.where(table["a"] + rng.normal(size=300) > 1, "leaves", "stays"))


@pytest.fixture(scope="module")
def results(frame):
    return compare(frame, "churn", BOTH, seeds=5, positive="leaves", **SMALL)


def test_predictions_have_the_users_rows_and_labels_and_give_the_scores(frame, results):
    predictions = results.predictions()
    assert predictions["y"].tolist() == frame.loc[predictions["row"], "churn"].tolist()
    for (candidate, seed), rows in predictions.groupby(["candidate", "seed"]):
        [score] = results.table[(results.table["candidate"] == candidate) & (results.table["seed"] == seed)]["logloss"]
        assert score == pytest.approx(log_loss(rows["y"] == "leaves", rows["prediction"].astype(float)))
    assert "Positive class: 'leaves'" in results.to_markdown()


def test_classes_and_quantiles_have_a_column_each():
    results = compare(["iris", "california_quantile"], libraries=["lightgbm"], seeds=1, **SMALL)
    iris, quantiles = (results.filter(dataset=name).predictions() for name in results.provenance.datasets)
    assert (iris["prediction"] == iris["y"]).mean() == results.table.loc[0, "accuracy"]
    assert np.allclose(iris.filter(like="p_").sum(axis=1), 1)
    assert list(quantiles.filter(like="q_")) == ["q_0.1", "q_0.5", "q_0.9"]


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_every_format_gives_the_runs_verdicts_in_every_metric(results, here, suffix):
    loaded = ResultCollection.load(results.save(f"r.{suffix}"))
    for metric, test in {"logloss": "rows", "auc": "rows"}.items():
        verdicts = loaded.analyse(metric=metric).verdicts()
        pd.testing.assert_frame_equal(verdicts, results.analyse(metric=metric).verdicts(), check_exact=True)
        assert verdicts["test"].tolist() == [test]
    if suffix == "parquet":
        without_rows = (each.predictions().drop(columns="row") for each in (loaded, results))
        pd.testing.assert_frame_equal(*without_rows, check_dtype=False)
        assert "Brier" in cli("report r.parquet --metric brier").output
    else:
        with pytest.raises(ConfigError, match="parquet"):
            loaded.rescore("brier")


def test_a_table_that_was_changed_by_hand_is_not_judged_from_stale_rows(results):
    edited = replace(results, table=results.table.assign(logloss=results.table["logloss"] + np.arange(10) / 100))
    assert edited.verdicts()["test"].tolist() == ["splits"]


def test_results_survive_pickling(results):
    assert pickle.loads(pickle.dumps(results)).predictions().equals(results.predictions())


def test_rescore_equals_a_run_with_that_metric(frame, results):
    metrics = ["pr_auc", make_scorer(recall_score, pos_label="stays")]
    rescored, run = (
        results.rescore(metrics),
        compare(frame, "churn", BOTH, seeds=5, positive="leaves", metrics=metrics, **SMALL),
    )
    pd.testing.assert_frame_equal(rescored.verdicts(), run.verdicts())
    assert rescored.table["floor"].equals(run.table["floor"]) and "pr_auc" not in results.table
    rows = results.predictions().query("library == 'xgboost' and seed == 42")
    assert rescored.table.loc[0, "pr_auc"] == pytest.approx(
        average_precision_score(rows["y"] == "leaves", rows["prediction"])
    )


def test_another_metric_trains_nothing(toy):
    compare("synthetic_reg_small", params="matched", libraries=["toy"], seeds=2)
    assert len(toy.fits()) == 2
    own = Metric("worst", lambda y, predicted: np.abs(y - predicted).max(), higher_is_better=False)
    assert (
        compare("synthetic_reg_small", params="matched", libraries=["toy"], seeds=2, metrics=[own])
        .table["worst"]
        .notna()
        .all()
    )
    assert not toy.fits()


def test_a_split_with_one_class_is_not_blamed_on_a_library(frame):
    rare = frame.assign(shop=np.arange(300) // 30, churn=np.where(np.arange(300) < 150, frame["churn"], "stays"))
    results = compare(rare, "churn", BOTH, 12, group="shop", metrics=["auc"], **SMALL)
    assert results.exit_code == 0 and results.table["message"].str.contains("only one class").any()
    assert any("left out for all candidates" in sentence for sentence in results.analyse().findings())
    assert results.verdicts().loc[0, "n"] == results.table["auc"].notna().sum() / 2


def test_a_candidate_added_tomorrow_meets_todays(frame, results, here):
    mine = {"mine": LogisticRegression()}
    tomorrow = compare(frame, "churn", seeds=5, positive="leaves", candidates=mine, **SMALL)
    joined = ResultCollection.concat([ResultCollection.load(results.save("today.parquet")), tomorrow])
    together = compare(frame, "churn", BOTH, seeds=5, positive="leaves", candidates=mine, **SMALL)
    pd.testing.assert_frame_equal(joined.verdicts(), together.verdicts())
    assert joined.filter(library=BOTH).verdicts()["interval"].equals(results.verdicts()["interval"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"positive": "stays"}, "positive class has changed"),
        ({"design": "cv:2"}, "design"),
        ({"seeds": 3}, "lacks the seeds"),
        ({"libraries": ["xgboost"], "max_depth": 2}, "max_depth was"),
    ],
)
def test_concat_refuses_what_is_not_comparable(frame, results, change, words):
    other = compare(frame, "churn", **{"libraries": ["sklearn"], "positive": "leaves", "seeds": 5} | SMALL | change)
    with pytest.raises(ConfigError, match=words):
        ResultCollection.concat([results, other])


def test_results_that_cannot_be_written_where_asked_can_still_be_had(here, monkeypatch):

    def full_disk(run, path):
        if path.name == "r.csv":
            raise ConfigError("cannot write r.csv: No space left on device")
        return save_run(run, path)

    monkeypatch.setattr("boosters_eval.reports.delivery.save_run", full_disk)
    done = cli("compare iris -l lightgbm --seeds 2 --trees 2 --in-process --results r.csv -o r.md")
    assert done.exit_code == 2 and (here / "r.md").exists()
    assert len(ResultCollection.load(done.output.split("results are in ")[1].split(",")[0])) == 2


def test_a_run_that_fails_leaves_no_earlier_report_in_place(here):
    (here / "r.md").write_text("all is well")
    assert cli("compare no-such.csv -o r.md").exit_code == 3
    assert not (here / "r.md").exists() and (here / "r.md.previous").read_text() == "all is well"
