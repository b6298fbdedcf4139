import math
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from boosters_eval.data import make_dataset
from boosters_eval.designs import DESIGNS, ByGroup, CrossValidation, ForwardInTime, Holdout, Simulation, draw_batch
from boosters_eval.errors import ConfigError
from boosters_eval.stats import compare_pair

RNG = np.random.default_rng(0)
B = RNG.normal(1, 0.1, 20)
A = B + RNG.normal(-0.03, 0.04, 20)


def test_the_plain_test_is_scipys():
    result, expected = compare_pair(A, B, alpha=0.1), stats.ttest_rel(A, B)
    assert result.plain_p_value == approx(expected.pvalue)
    assert result.plain_interval == approx(tuple(expected.confidence_interval(0.9)))
    assert result.plain_p_better == approx(stats.ttest_rel(A, B, alternative="less").pvalue)
    assert result.effect_size == approx(expected.statistic / math.sqrt(20))
    assert result.relative == approx(A.mean() / B.mean() - 1)


@pytest.mark.parametrize(
    ("design", "ratio", "overlap", "scope"),
    [
        (Holdout(0.2), None, 1 / 4, "new data"),
        (Holdout(0.2), 0.3, 0.3, "new data"),
        (CrossValidation(10), None, 1 / 9, "new data"),
        ("oob", 0.368, 0.36788 / 0.63212, "new data"),
        (Simulation(fresh_test=True), 20, 0, "new data"),
        (Simulation(), 20, 0, "these rows"),
        ("competition", 0.5, 0, "these rows"),
        ("learning-sample", 1, 0, "optimistic"),
    ],
)
def test_the_design_picks_the_test(design, ratio, overlap, scope):
    result = compare_pair(A, B, design, test_train_ratio=ratio)
    t = stats.t(19, (A - B).mean(), math.sqrt((A - B).var(ddof=1) * (1 / 20 + overlap)))
    assert result.interval == approx(t.interval(0.95), rel=1e-4)
    assert (result.p_better, result.p_worse, result.p_value) == approx((t.sf(0), t.cdf(0), 2 * t.sf(0)), rel=1e-4)
    assert result.scope == scope and (scope == "new data" or scope in result.note)


def test_seeds_that_repeat_the_same_periods_are_no_evidence():
    once, often = (compare_pair(np.tile(A[:5], n), np.tile(B[:5], n), ForwardInTime(5)) for n in (1, 30))
    assert often.n == 5 and (often.p_value, often.plain_p_value) == approx((once.p_value, once.plain_p_value))
    alone = compare_pair(A, B, ForwardInTime(1))
    assert alone.verdict == "inconclusive" and "more folds" in alone.note


def test_seeds_that_repeat_two_groups_are_no_evidence():
    a, b = [0.8, 0.7] * 15, [1.0, 1.0] * 15
    assert compare_pair(a, b, ByGroup(), n_groups=2).verdict == "inconclusive"
    assert compare_pair(a, b, ByGroup()).verdict == "inconclusive"


def test_a_bootstrap_sample_is_one_observation_however_its_folds_are_indexed():
    index = pd.MultiIndex.from_product([[7, 8, 9, 10], range(5)], names=["seed", "fold"])
    a, b = pd.Series(A, index).swaplevel(), pd.Series(B, index).swaplevel()
    expected = stats.ttest_rel(A.reshape(4, 5).mean(axis=1), B.reshape(4, 5).mean(axis=1)).pvalue
    for pair in ((A, B), (a.sample(frac=1, random_state=0), b)):
        result = compare_pair(*pair, "bootstrap-cv")
        assert result.n == 4 and result.plain_p_value == approx(expected)


def test_series_are_paired_by_label():
    result = compare_pair(pd.Series(A)[:0:-1], pd.Series(B))
    assert result.n == 19 and result.p_value == approx(compare_pair(A[1:], B[1:]).p_value)
    assert compare_pair(pd.Series(A), pd.Series(B, range(20, 40))) == compare_pair(A, B)


@pytest.mark.parametrize(
    ("a", "b", "verdict", "words"),
    [
        (A - 0.2, B, "better", ""),
        (A + 0.2, B, "worse", ""),
        (B + (A - B) / 100, B, "equivalent", ""),
        (B * 0.999, B, "equivalent", "excludes zero but lies within the margin of 0.0098"),
        (B, B, "identical", "equal."),
        (B * (1 - 1e-8), B, "identical", "up to rounding"),
        ([0, 0], [0, 0], "identical", "equal."),
        ([1], [2], "inconclusive", "One sample"),
        ([], [], "inconclusive", "No sample"),
        ([1, None], [np.nan, 2], "inconclusive", "no score for a in 1 and b in 1"),
        ([np.inf, *(A[1:] - 0.2)], B, "inconclusive", "a failed where the other did not"),
        ([np.nan, *(A[1:] + 0.2)], B, "worse", "no score for a in 1;"),
        ([np.inf, *(A[1:] - 0.2)], [np.nan, *B[1:]], "better", "no score for a in 1 and b in 1"),
        (B, [np.nan, *(B[1:] * 0.999)], "inconclusive", "b failed where"),
        ([0.5] + [np.nan] * 4, [0.5, 0.6, 0.7, 0.5, 0.4], "inconclusive", "a failed where"),
        (B[:3] - 0.1, B[:3], "inconclusive", "same in every sample"),
        (B - 0.1, B, "better", "same in every sample"),
        ([1e200, *A[1:]], B, "inconclusive", ""),
    ],
)
def test_verdicts(a, b, verdict, words):
    result = compare_pair(a, b)
    assert result.verdict == verdict and words in result.note


def test_rounding_makes_no_winner_even_without_a_margin():
    b = np.tile(B, 50)
    a = b * (1 - 1e-7)
    a[0] = b[0] * (1 - 1e-5)
    assert compare_pair(a, b, "competition", margin=0).verdict == "inconclusive"


def test_a_constant_shift_is_no_certainty_but_fails_a_gate():
    result = compare_pair(B[:5] + 0.1, B[:5])
    assert result.p_value > 0.01 and result.effect_size is None and 0 < result.plain_p_value < 0.05


@pytest.mark.parametrize("n", [2, 3, 5, 20])
def test_the_detectable_difference_is_found_four_times_in_five(n):
    result = compare_pair(A[:n], B[:n])
    error = (A - B)[:n].std(ddof=1) * math.sqrt(1 / n + 1 / 4)
    assert stats.nct.sf(stats.t.isf(0.025, n - 1), n - 1, result.detectable / error) == approx(0.8, abs=1e-4)


scores = st.one_of(st.floats(-1e6, 1e6, width=32), st.sampled_from([0, 1, 1.001, 1.002, 2, math.nan, math.inf]))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(scores, scores), max_size=10), st.sampled_from(list(DESIGNS)), st.booleans())
def test_laws(rows, kind, higher):
    design = DESIGNS[kind]()
    a, b = np.array(rows * design.n_folds).reshape(-1, 2).T
    result = compare_pair(a, b, design, higher)
    numbers = [value for value in asdict(result).values() if isinstance(value, float | tuple)]
    assert all(np.isfinite(value).all() for value in numbers)
    mirrored = {"better": "worse", "worse": "better"}.get(result.verdict, result.verdict)
    assert compare_pair(b, a, design, higher).verdict == mirrored
    if (np.isfinite(a) == np.isfinite(b)).all():  # a failure is bad in either direction
        assert compare_pair(a, b, design, not higher).verdict == mirrored
    assert compare_pair(a * 1024, b * 1024, design, higher).verdict == result.verdict
    if (np.isfinite(b) & ~np.isfinite(a)).any():
        assert result.verdict in ("worse", "inconclusive")
    if result.interval and result.verdict != "equivalent" and "failed where" not in result.note:
        assert (result.verdict in ("better", "worse")) == (not result.interval[0] <= 0 <= result.interval[1])


@pytest.mark.parametrize(
    "design", [Holdout(), CrossValidation(), DESIGNS["oob"](), DESIGNS["bootstrap-cv"]()], ids=repr
)
def test_equal_candidates_rarely_get_a_winner_where_the_plain_test_often_names_one(design):
    def using(j):
        def fit_predict(X, y, weights, X_test):
            x = X[..., j]
            return ((weights * x * y).sum(axis=1) / (weights * x * x).sum(axis=1))[:, None] * X_test[..., j]

        return fit_predict

    def draw():
        X = rng.normal(size=(100, 2))
        return make_dataset(X, X.sum(axis=1) + rng.normal(size=100), "regression")

    rng = np.random.default_rng(1)
    batch = draw_batch(design, draw(), range(30))
    tables = (batch.on(draw()).score({"a": using(0), "b": using(1)}) for _ in range(300))
    results = [compare_pair(table["a"], table["b"], design, margin=0) for table in tables]
    assert sum(result.verdict in ("better", "worse") for result in results) <= stats.binom.isf(0.01, 300, 0.05)
    assert np.mean([result.plain_p_value < 0.05 for result in results]) > 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": A[:3]}, "a has 3 and b has 20"),
        ({"a": ["x"] * 20}, "a must hold numbers"),
        ({"a": A.reshape(4, 5)}, "flat list"),
        ({"alpha": 0.95}, "alpha must lie"),
        ({"margin": 5}, "0.01 for 1%"),
        ({"higher_is_better": "no"}, "True or False"),
        ({"test_train_ratio": math.nan}, "positive number"),
        ({"n_groups": 1}, "at least 2"),
        ({"design": "time:3"}, "3 scores for each seed"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(ConfigError, match=message):
        compare_pair(**({"a": A, "b": B} | arguments))
