from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from boosters_eval.errors import ConfigError
from boosters_eval.stats import compare_candidates, compare_pair


def table_of(means, n=10, noise=0.02, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(1, 0.1, (n, 1)) + rng.normal(means, noise, (n, len(means)))
    return pd.DataFrame(scores, columns=list("abcdef")[: len(means)])


def test_pairs_carry_holms_correction():
    table = table_of([0, 0.03, 0.08])
    result = compare_candidates(table)
    alone = {(a, b): compare_pair(table[a], table[b]) for a, b in result.pairs}
    keys = sorted(alone, key=lambda key: alone[key].p_value)
    expected = np.maximum.accumulate([alone[key].p_value * m for key, m in zip(keys, (3, 2, 1), strict=True)])
    assert [result.pairs[key].p_value for key in keys] == approx(expected)
    assert all(result.pairs[key].detectable > alone[key].detectable for key in keys)
    assert all(result.pair(a, b).p_better == result.pair(b, a).p_worse == alone[a, b].p_better for a, b in keys)


def test_an_interval_never_contradicts_its_verdict():
    seen = set()
    for seed in range(40):
        for pair in compare_candidates(table_of([0, 0.002, 0.01, 0.02], noise=0.004, seed=seed)).pairs.values():
            (low, high), verdict = pair.interval, pair.verdict
            excludes_zero, within = not low <= 0 <= high, -pair.margin < low and high < pair.margin
            assert {"equivalent": within, "inconclusive": not (within or excludes_zero)}.get(verdict, excludes_zero)
            assert 0.95 <= pair.confidence <= 1 - 0.05 / 6
            seen.add(verdict)
    assert seen == {"better", "equivalent", "inconclusive"}


def test_neither_column_order_nor_direction_matters():
    table = table_of([0.3, 0, 0.001, 0.15])
    expected = compare_candidates(table)
    assert [sorted(tier) for tier in expected.order] == [["b", "c"], ["d"], ["a"]]
    for columns in list(permutations(table))[::5]:
        result = compare_candidates(-table[list(columns)], higher_is_better=True)
        assert result.order == expected.order
        assert all(result.pair(*key).verdict == pair.verdict for key, pair in expected.pairs.items())


def test_the_order_claims_no_more_than_the_pairs():
    table = table_of([0, 0.1, 0.2])
    table["b"] += np.tile([0.5, -0.5], 5)
    result = compare_candidates(table)
    assert result.order == [["a", "b", "c"]] and result.notes[0].startswith("a is better than c")


@pytest.mark.parametrize(("n", "n_resamples", "tolerance"), [(4, np.inf, 1e-12), (15, 20_000, 0.02)])
def test_the_global_test_is_scipys(n, n_resamples, tolerance):
    def statistic(*columns, axis):
        return np.var([column.mean(axis=axis) for column in columns], axis=0)

    table = table_of([0, 0.005, 0.01], n)
    options = {"permutation_type": "samples", "alternative": "greater", "n_resamples": n_resamples, "random_state": 0}
    expected = stats.permutation_test(table.to_numpy().T, statistic, **options).pvalue
    p_value = compare_candidates(table).global_p_value
    assert p_value == approx(expected, abs=tolerance)
    assert compare_candidates(table[["c", "a", "b"]]).global_p_value == p_value


def test_rounding_is_no_difference_for_the_global_test():
    scores = table_of([0], 30)["a"]
    result = compare_candidates({"a": scores, "b": scores * (1 + 1e-8)})
    assert result.global_p_value == 1 and result.order == [["a", "b"]]


def test_a_failed_candidate_does_not_spoil_the_others():
    table = table_of([0, 0.2]).assign(broken=np.nan)
    result = compare_candidates(table)
    assert result.order == [["a"], ["b"]] and result.global_p_value == 2 / 2**10
    assert result.pair("a", "b").p_value == compare_pair(table["a"], table["b"]).p_value
    assert result.pair("a", "broken").verdict == "inconclusive"
    assert result.notes == ["broken has no score in 10 of 10 trials."]


@pytest.mark.parametrize("design", ["holdout", "time:1"])
@pytest.mark.parametrize(
    ("table", "order"),
    [({}, []), ({"a": [np.nan]}, []), ({"a": [1, 2]}, [["a"]]), ({"a": [2], "b": [1]}, [["b", "a"]])],
)
def test_too_little_to_compare_is_said(table, order, design):
    result = compare_candidates(table, design)
    assert result.order == order and result.global_p_value is None and "Fewer than two" in result.notes[-1]


def test_mistakes_are_named():
    with pytest.raises(ConfigError, match="two candidates are called 'a'"):
        compare_candidates(table_of([0, 0]).set_axis(["a", "a"], axis=1))
    with pytest.raises(ConfigError, match="one column for each candidate"):
        compare_candidates({"a": [1, 2], "b": [1]})


def test_a_candidate_that_diverged_gets_no_tier_above_one_that_did_not():
    result = compare_candidates({"a": [0.5, 0.51, 0.49, np.inf, np.inf, 0.5], "b": [0.6, 0.62, 0.58, 0.6, 0.61, 0.6]})
    assert len(result.order) == 1 and result.notes == ["a has no score in 2 of 6 trials."]
    assert result.pair("a", "b").verdict == result.pair("b", "a").verdict == "inconclusive"
