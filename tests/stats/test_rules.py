"""The rules that keep a verdict from being wrong: margins, pooled periods, withheld intervals, stopped candidates."""

import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from boosters_eval.designs import GivenPredictions
from boosters_eval.stats import RowAccumulator, compare_candidates, compare_pair, rank_candidates
from boosters_eval.stats.multiple import holm

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(3, 40))


@pytest.mark.parametrize(
    ("metric", "a", "b", "constant"),
    [
        ("accuracy", 0.9996, 0.9929, 0.9929),
        ("auc", 0.9995, 0.9937, 0.5),
        ("r2", 0.9991, 0.9929, 0),
        ("logloss", 0.6898, 0.6929, 0.6931),
    ],
)
def test_one_percent_of_a_score_is_not_negligible_near_its_bounds(metric, a, b, constant):
    a, b = a + 1e-4 * NOISE[0], b + 1e-4 * NOISE[1]
    assert compare_pair(a, b, metric=metric, constant=constant).verdict == "better"
    if metric != "logloss":
        assert compare_pair(a, b, higher_is_better=True).verdict == "better"


def test_the_margin_is_the_same_in_rmse_and_r2_and_in_a_negated_loss():
    a, b = 0.5 + 1e-4 * NOISE[:2]
    margin = compare_pair(a, b, metric="rmse").margin
    assert margin == approx(0.005, rel=1e-3)
    assert compare_pair(1 - a**2, 1 - b**2, metric="r2").margin == approx(2 * 0.5 * margin, rel=1e-3)
    assert compare_pair(-a, -b, metric="neg_root_mean_squared_error").margin == approx(margin)


@pytest.mark.parametrize(("metric", "overlap"), [(None, 0.25), ("logloss", 0.5), ("f1", 1), ("my own", 1)])
def test_the_overlap_suits_the_metric(metric, overlap):
    a, b = 0.5 + 0.01 * NOISE[:2]
    error = (a - b).std(ddof=1) * math.sqrt(1 / 40 + overlap)
    assert compare_pair(a, b, metric=metric).interval == approx(stats.t.interval(0.95, 39, (a - b).mean(), error))


def test_a_calibration_error_within_its_bias_names_no_winner():
    a, b = 0.03 + 1e-3 * NOISE[0], 0.08 + 1e-3 * NOISE[1]
    small, large = (compare_pair(a, b, metric="calibration_error", test_rows=n) for n in (100, 10_000))
    assert (small.verdict, large.verdict) == ("inconclusive", "better") and "biased by up to 0.13" in small.note


def test_many_periods_are_five_observations():
    a, b = 1 + 0.1 * NOISE[:2]
    many = compare_pair(a, b, "time:40", test_train_ratio=0.02)
    five = compare_pair(*(x.reshape(5, 8).mean(axis=1) for x in (a, b)), "time:5", test_train_ratio=0.16)
    assert many.n == 5 and many.interval == approx(five.interval) and "periods that were tested" in many.note
    assert compare_pair(a[:7], b[:7], "time:7").difference == approx((a - b)[:7].mean())


def test_a_withheld_interval_keeps_winners_but_not_equivalence():
    table = {"a": 1 + 1e-3 * NOISE[0], "same": 1 + 1e-3 * NOISE[1], "poor": 2 + 1e-3 * NOISE[2]}
    assert compare_candidates(table).pair("a", "same").verdict == "equivalent"
    result = compare_candidates(table, no_interval={"a": "Outliers."})
    assert [result.pair("a", b).verdict for b in ("same", "poor")] == ["inconclusive", "better"]
    assert result.pair("poor", "a").interval is None and result.pair("poor", "a").note == "Outliers."
    assert result.pair("same", "poor").interval is not None


def test_a_stopped_candidate_is_compared_on_the_shared_splits_at_the_level_it_had():
    table = pd.DataFrame({"a": 1 + 0.01 * NOISE[0], "b": 1.2 + 0.01 * NOISE[1]})
    then = compare_candidates(table[:5], level_share=0.05).pair("b", "a")
    table.loc[5:, "b"] = np.nan
    now = compare_candidates(table, level_share=0.2, stopped={"b": 0.05})
    assert now.pair("b", "a") == then and then.verdict == "worse" and not any("no score" in n for n in now.notes)


def test_many_candidates_get_the_p_values_of_their_pairs_alone():
    table = pd.DataFrame(RNG.normal(np.linspace(1, 3, 150), 0.01, (6, 150))).rename(columns=str)
    table.loc[0, "3"] = np.nan
    result = compare_candidates(table)
    assert len(result.pairs) == 11_175 and sum(map(len, result.order)) == 150
    for a, b in [("0", "149"), ("148", "149"), ("70", "3"), ("120", "100")]:
        assert result.pair(a, b).p_better == approx(compare_pair(table[a], table[b]).p_better)
    assert len(result.pairs._made) == 4


def test_the_signed_rank_tests_of_many_pairs_are_scipys():
    table = pd.DataFrame(RNG.normal(np.arange(7), 2, (9, 7)))
    a, b = np.triu_indices(7, 1)
    expected = holm(np.array([stats.wilcoxon(table[i], table[j]).pvalue for i, j in zip(a, b, strict=True)]))
    assert rank_candidates(table).wilcoxon.to_numpy()[a, b] == approx(expected)


def given(a, b):
    sums = RowAccumulator(["a", "b"], len(a))
    sums.add(np.arange(len(a)), {"a": a, "b": b})
    return compare_pair([a.mean()], [b.mean()], GivenPredictions(), rows=sums.spreads()["a", "b"])


def test_one_held_out_set_gets_the_paired_t_test_on_its_rows():
    a, b = RNG.gamma(2, size=(2, 2000))
    result = given(a, b)
    assert result.interval == approx(tuple(stats.ttest_rel(a, b).confidence_interval()), abs=2e-4)
    assert result.scope == "these models" and "fitted models only" in result.note


def test_equal_scores_of_different_predictions_are_not_identical():
    a = np.tile([0.0, 1], 50)
    assert [given(a, b).verdict for b in (a, 1 - a, a + 1)] == ["identical", "inconclusive", "better"]
    assert compare_pair([1], [2], GivenPredictions()).p_value is None
