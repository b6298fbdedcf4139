"""Verdicts of whole runs: what is withheld, what is dropped, and what a difference is a share of."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from boosters_eval import ResultCollection, TrainingConfig, compare
from boosters_eval.judging import stopping

QUICK = {"in_process": True, "quiet": True, "params": "matched", "design": "holdout"}
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(800, 2)), columns=["u", "v"])


def of_estimators(y, candidates, **settings):
    return compare(X.assign(y=y), "y", libraries=[], candidates=candidates, **QUICK | {"seeds": 5} | settings)


def test_heavy_tails_cost_the_interval_and_the_equivalence_in_every_format(here):
    lines = {"line": LinearRegression(), "ridge": Ridge(1)}
    light = of_estimators(X["u"] + RNG.normal(size=800), lines).verdicts().loc[0]
    assert light["verdict"] == "equivalent"
    heavy = of_estimators(X["u"] + RNG.normal(size=800) + 20 * (np.arange(800) % 100 == 0), lines)
    for results in (heavy, ResultCollection.load(heavy.save("r.csv"))):
        row = results.verdicts().loc[0]
        assert row["verdict"] == "inconclusive" and row["interval"] is None and "such as MAE" in row["note"]
        assert results.analyse(metric="mae").verdicts().loc[0, "interval"] is not None
    assert "A few outliers" in heavy.to_markdown()


def test_f1_has_no_interval_while_a_candidate_predicts_few_positives():
    y = X["u"] + RNG.normal(size=800) > 1.7
    models = {"timid": LogisticRegression(C=0.01), "bold": LogisticRegression(class_weight="balanced")}
    results = of_estimators(y, models, metrics=["f1", "pr_auc"])
    row = results.verdicts().loc[0]
    assert (row["verdict"], row["interval"]) == ("worse", None) and "timid predicts one of the classes" in row["note"]
    assert results.analyse(metric="pr_auc").verdicts().loc[0, "test"] == "rows"


def test_the_auc_of_fifteen_positives_has_no_interval_but_their_log_loss_has():
    signal = X["u"] + RNG.normal(size=800)
    models = {"weak": LogisticRegression(C=0.01), "free": LogisticRegression()}
    results = of_estimators(signal.rank() > 785, models, design="cv:3", seeds=1)
    assert results.verdicts().loc[0, "interval"] is not None
    assert "Only 15 of the 800 tested rows" in results.analyse(metric="auc").contests[0].no_interval["weak"]


def test_a_gain_is_a_share_of_the_losers_loss_and_every_metric_knows_its_constant():
    models = {"weak": Ridge(1000), "line": LinearRegression()}
    results = of_estimators(X["u"] + RNG.normal(0, 0.3, 800), models)
    means = results.table.groupby("library")[["rmse", "r2"]].mean()
    for metric, losses, name in (("rmse", means["rmse"], "RMSE"), ("r2", 1 - means["r2"], "1 − R²")):
        [contest] = results.analyse(metric=metric).contests
        gain = 1 - losses["line"] / losses["weak"]
        assert contest.gap("weak", "line").size == approx(gain) == -contest.gap("line", "weak").size
        assert contest.loss_name == name
    assert contest.floor == approx(0, abs=0.03)


def test_seeds_are_not_repeated_forward_in_time():
    lines = {"line": LinearRegression(), "ridge": Ridge(100)}
    table = X.assign(y=X["u"] + RNG.normal(size=800), day=np.arange(800))
    settings = QUICK | {"design": "time:10", "seeds": "auto"}
    results = compare(table, "y", time="day", libraries=[], candidates=lines, **settings)
    assert len(results) == 20 and results.provenance.looks[0].share == 1 and results.verdicts().loc[0, "n"] == 5


GRID = {"poor": TrainingConfig(n_estimators=2)} | {
    f"d{d}": TrainingConfig(n_estimators=15, max_depth=d) for d in (7, 8)
}


def race(candidates=GRID, **settings):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stopping, "_CELLS_FOR_ALL_SEEDS", 100)  # so that the limit is 10 seeds
        return compare("concrete", libraries=["lightgbm"], candidates=candidates, seeds="auto", **QUICK | settings)


@pytest.fixture(scope="module")
def raced():
    return race(margin=0.001)


def test_a_lost_cause_is_dropped_and_compared_on_the_splits_that_it_shares(raced, here):
    table = raced.table.pivot(index="seed", columns="variant", values="rmse")
    assert table["poor"].count() == 5 < table["d7"].count() == table["d8"].count()
    for results in (raced, ResultCollection.load(raced.save("r.json")), raced.rescore("rmse")):
        [contest] = results.analyse().contests
        best, pair = contest.best[0], contest.gaps["poor"].pair
        assert (pair.verdict, pair.n, pair.test, contest.incomplete) == ("worse", 5, "rows", {})
        assert pair.difference == approx((table["poor"] - table[best]).mean())
        assert contest.means["poor"] - contest.means[best] == approx(pair.difference)
        assert results.summary().set_index("variant")["mean"].to_dict() == approx(contest.means)
        assert len(contest.shared.scores.dropna()) == 5


def test_every_study_and_report_takes_a_dropped_candidate(raced):
    assert "once shown worse than another: poor" in raced.to_markdown() and "missing" not in str(raced.analyse())
    halves = raced.by_segment(np.arange(1030) % 2)
    assert set(halves.query("b == 'poor'")["verdict"]) == {"better"} and set(halves["test"]) == {"rows"}


def test_every_pair_can_be_asked_for(raced):
    every = race(margin=0.001, pairs="all")
    assert every.table.groupby("variant").size().nunique() == 1 and len(every) > len(raced)


def test_a_candidate_added_later_joins_on_the_seeds_that_all_have(raced):
    later = race({"later": TrainingConfig(n_estimators=40)}, margin=0.001)
    [contest] = ResultCollection.concat([raced, later]).analyse().contests
    assert contest.best == ["later"] and contest.n_seeds == 5 and contest.looks.share == 0.05


def test_headline_wins_are_corrected_for_the_number_of_contests():
    rounds = {"one": TrainingConfig(n_estimators=1), "five": TrainingConfig(n_estimators=5)}
    run = compare(["diabetes", "iris"], libraries=["lightgbm"], candidates=rounds, seeds=3, **QUICK).analyse()
    levels = [
        each.comparison.pair("one", "five").confidence for each in (run.contests[0], run.corrected(run.contests[0]))
    ]
    assert levels == approx([0.95, 0.975])
