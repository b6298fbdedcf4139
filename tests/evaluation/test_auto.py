"""`seeds="auto"`: each contest runs until it is decided, and pays for its interim analyses."""

from itertools import count

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from boosters_eval import ResultCollection, SuiteConfig, TrainingConfig, compare, run_suite
from boosters_eval.execution import run
from boosters_eval.stats.sequential import ANALYSES_AT

# Depth 1 is far behind on the synthetic data, and too close to call on diabetes.
SUITE = SuiteConfig(
    name="t",
    datasets=["synthetic_reg_small", "diabetes"],
    seeds="auto",
    libraries=["lightgbm"],
    n_estimators=20,
    candidates={"stumps": TrainingConfig(max_depth=1), "deep": TrainingConfig(max_depth=6)},
)


@pytest.fixture(scope="module")
def results():
    return run_suite(SUITE, in_process=True)


def test_effort_goes_to_the_open_contest_which_gets_a_remedy(results):
    clear, close = results.provenance.looks
    assert (clear.seeds, clear.stop) == ([ANALYSES_AT[0]], "decided") and close.seeds[-1] > ANALYSES_AT[0]
    assert results.table.groupby("dataset", sort=False).size().tolist() == [2 * ANALYSES_AT[0], 2 * close.seeds[-1]]
    verdicts = results.verdicts()
    assert verdicts["verdict"].tolist() == ["worse", "inconclusive"] and verdicts["remedy"].tolist()[0] == ""
    assert "too small to show" in verdicts.loc[1, "remedy"] and "too small to show" in results.to_markdown()
    assert "| Seeds |" in results.to_markdown()


def test_no_later_analysis_takes_back_the_level(results, here):
    fixed = run_suite(SUITE.replace(seeds=ANALYSES_AT[0], datasets=["synthetic_reg_small"]), in_process=True).verdicts()
    paid = results.verdicts().loc[0]
    assert paid["difference"] == fixed.loc[0, "difference"]
    assert paid["p_value"] == pytest.approx(fixed.loc[0, "p_value"] / results.provenance.looks[0].share)
    parts = [results.filter(dataset=name) for name in SUITE.datasets]
    later = [ResultCollection.load(results.save("r.csv")), results.rescore("rmse"), ResultCollection.concat(parts)]
    for each in [*later, parts[0]]:
        assert each.analyse(margin=0.02).verdicts().loc[0, "interval"] == paid["interval"]


@pytest.mark.nightly
def test_a_budget_is_named_and_the_next_run_ends_where_any_other_does(results, monkeypatch):
    with monkeypatch.context() as patch:
        clock = count()
        patch.setattr(run, "time", type("Clock", (), {"monotonic": staticmethod(lambda: next(clock))}))
        cut = run_suite(SUITE.replace(budget=25), jobs=1)  # a tick a trial: it ends within the second batch
    assert [(looks.seeds, looks.stop) for looks in cut.provenance.looks] == [([5], "decided"), ([5], "budget")]
    assert len(cut) == 20 and "The budget cut 1 undecided comparison short, on diabetes" in cut.to_markdown()
    resumed = run_suite(SUITE, jobs=2)
    assert resumed.table["reused"].sum() > 20 and resumed.provenance.looks == results.provenance.looks
    pd.testing.assert_frame_equal(resumed.verdicts(), results.verdicts(), check_exact=True)


def test_a_guest_runs_for_each_of_its_contests_but_each_keeps_its_own_seeds():
    settings = {"libraries": ["xgboost"], "booster_types": ["gbdt", "gblinear"], "n_estimators": 30, "in_process": True}
    analysis = compare(
        "synthetic_reg_small", params="matched", seeds="auto", candidates={"ridge": Ridge()}, **settings
    ).analyse()
    assert len({contest.n_seeds for contest in analysis.contests}) == 2
    assert all(c.scores.shape == (c.looks.seeds[-1], 2) and not c.incomplete for c in analysis.contests)


def test_auto_is_suggested_where_it_would_help(results):
    assert "more seeds are run wherever" in run_suite(SUITE.replace(seeds=3), in_process=True).to_markdown()
    assert "more seeds are run wherever" not in results.to_markdown()


def test_seeds_that_are_added_later_are_not_judged_in_silence(results):
    later = run_suite(SUITE.replace(datasets=["synthetic_reg_small"], seeds=[47, 48]), in_process=True)
    joined = ResultCollection.concat([results, later])
    assert "beyond the last interim analysis: 4 trials." in " ".join(joined.analyse().findings())
    assert joined.verdicts()["n"].tolist() == results.verdicts()["n"].tolist()
