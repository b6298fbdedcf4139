"""Files that a release wrote must open whole in every later one. The files in tests/formats never change."""

import pytest
from toy import ROOT, cli

from boosters_eval import ResultCollection, check_baseline, load_baseline, load_suite

FORMATS = ROOT / "tests/formats"


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet"])
def test_results_v1(suffix):
    results = ResultCollection.load(FORMATS / f"results-v1.{suffix}")
    assert results.tally() == "8 trials ok (0 reused)"
    assert results.provenance.datasets["shops"].design.n_folds == 2
    assert "shallow" in results.to_markdown()
    (pair,) = results.verdicts().itertuples()
    assert (pair.a, pair.b, pair.verdict, pair.test) == ("shallow", "extra", "inconclusive", "splits")
    low, high = -1.82977947778, 2.33285761445  # as the release judged it, by a test that was less cautious
    assert pair.difference == pytest.approx((low + high) / 2) and pair.interval[0] < low < high < pair.interval[1]
    check = check_baseline(results, FORMATS / "baseline-v1.json", tolerance=0, metrics=["rmse", "r2"])
    assert [verdict.change for verdict in check.verdicts] == [0] * 6


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet"])
def test_results_v2(suffix):
    results = ResultCollection.load(FORMATS / f"results-v2.{suffix}")
    (pair,) = results.verdicts().itertuples()
    assert (pair.a, pair.b, pair.verdict, pair.test) == ("shallow", "extra", "inconclusive", "rows")
    assert pair.interval == pytest.approx((-0.55396731975, 1.87054630454))
    assert results.provenance.looks[0].seeds[0] == 5 and set(results.curves()["round"]) >= {1, 5}
    if suffix == "parquet":
        first = results.predictions().query("variant == 'shallow' and seed == 42 and fold == 0")
        assert ((first["y"] - first["prediction"]) ** 2).mean() ** 0.5 == pytest.approx(results.table.loc[0, "rmse"])


@pytest.mark.parametrize("suffix", ["json", "csv", "parquet"])
def test_results_and_baseline_v3(suffix):
    results = ResultCollection.load(FORMATS / f"results-v3.{suffix}")
    assert results.tally() == "6 trials ok (0 reused)" and results.provenance.datasets["days"].target == "risk"
    assert results.verdicts()[["a", "b", "test"]].values.tolist() == [["lightgbm", "mine", "rows"]]
    check = check_baseline(results, FORMATS / "baseline-v3.json", tolerance=0)
    assert [verdict.change for verdict in check.verdicts] == [0, 0]
    if suffix == "parquet":  # the estimator's own threshold is kept
        assert results.rescore("accuracy").table["accuracy"].equals(results.table["accuracy"])


def test_suite_v1():
    suite = load_suite(FORMATS / "suite-v1.toml")
    assert [candidate.key[1:] for candidate in suite.expand()] == [("xgboost", "shallow"), ("lightgbm", "extra")]
    assert (suite.datasets[0].target, suite.seeds, suite.metrics) == ("revenue", [1, 2], ["mae"])


def test_baseline_v1_still_names_the_same_data_splits_and_parameters():
    assert len(load_baseline(FORMATS / "baseline-v1.json").provenance.entries) == 2
    done = cli("baseline check --tolerance 0.5 --in-process --baseline", FORMATS / "baseline-v1.json")
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize("name", ["minimal", "quick"])
def test_the_committed_baselines_are_those_of_their_suites(name):
    baseline, suite = load_baseline(ROOT / f"baselines/{name}.json").provenance, load_suite(name)
    assert {entry.key[:3] for entry in baseline.entries} == {
        (d, *c.key[:2]) for d in suite.datasets for c in suite.expand()
    }
    assert baseline.suite["seeds"] == suite.seeds
