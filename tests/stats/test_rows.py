import json
import math
import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from boosters_eval.designs import Holdout
from boosters_eval.errors import ConfigError
from boosters_eval.stats import RowAccumulator, RowSpread, Scope, compare_candidates, compare_pair

N_ROWS, N_SPLITS = 60, 7


def experiment(seed=0):
    """The test rows of each split, three candidates' losses on them, and the weights of all rows."""
    rng = np.random.default_rng(seed)
    of_the_row = rng.normal(size=(3, N_ROWS))
    rows = [rng.choice(N_ROWS, rng.integers(15, 25), replace=False) for _ in range(N_SPLITS)]
    losses = [dict(zip("abc", 5 + of_the_row[:, r] + rng.normal(size=(3, len(r))), strict=True)) for r in rows]
    return rows, losses, rng.uniform(0.1, 2, N_ROWS)


def summed(rows, losses, weights, units=None):
    sums = RowAccumulator(list("abc"), N_ROWS, units)
    for r, loss in zip(rows, losses, strict=True):
        sums.add(r, loss, weights[r])
    scores = {c: [np.average(loss[c], weights=weights[r]) for r, loss in zip(rows, losses, strict=True)] for c in "ab"}
    return scores, sums.spreads()


@pytest.mark.parametrize("units", [np.arange(N_ROWS), np.arange(N_ROWS) // 4])
def test_the_test_is_its_formula_on_the_whole_matrix(units):
    rows, losses, weights = experiment()
    scores, spreads = summed(rows, losses, weights, units)
    s = np.subtract(scores["a"], scores["b"])
    e = np.zeros((N_SPLITS, units.max() + 1))
    for b, (r, loss) in enumerate(zip(rows, losses, strict=True)):
        np.add.at(e[b], units[r], weights[r] / weights[r].sum() * (loss["a"] - loss["b"] - s.mean()) / N_SPLITS)
    r = e.sum(axis=0)
    R, C, S, nu = (r**2).sum(), (e**2).sum(), s.var(ddof=1) / N_SPLITS, 2 * (r**2).sum() ** 2 / (r**4).sum()
    assert spreads["a", "b"] == approx((R, C, nu, N_SPLITS))

    Q = R + max(R - C, 0)
    df = (S + Q) ** 2 / (S**2 / (N_SPLITS - 1) + Q**2 / nu)
    result = compare_pair(scores["a"], scores["b"], rows=spreads["a", "b"])
    assert result.test == "rows"
    assert result.interval == approx(stats.t.interval(0.95, df, s.mean(), math.sqrt(S + Q)))


def test_the_units_of_losses_and_weights_and_the_order_of_splits_have_no_say():
    rows, losses, weights = experiment()
    total, within, df, _ = summed(rows, losses, weights)[1]["a", "c"]
    moved = [{name: 1e-9 * (values + 100) for name, values in loss.items()} for loss in losses]
    other = summed(rows[::-1], moved[::-1], 1e6 * weights)[1]["a", "c"]
    assert other == approx((total * 1e-18, within * 1e-18, df, N_SPLITS), rel=1e-6, abs=0)


def test_copies_kept_as_one_unit_add_no_evidence():
    rows, losses, weights = experiment()
    sums = RowAccumulator(list("abc"), 2 * N_ROWS, np.tile(np.arange(N_ROWS), 2))
    for r, loss in zip(rows, losses, strict=True):
        sums.add(np.r_[r, r + N_ROWS], {name: np.tile(v, 2) for name, v in loss.items()}, np.tile(weights[r], 2))
    assert sums.spreads()["a", "b"] == approx(summed(rows, losses, weights)[1]["a", "b"])


@pytest.mark.parametrize("spoil", [dict.pop, lambda loss, name: loss[name].fill(np.nan)])
def test_a_candidate_that_misses_a_split_costs_only_its_own_pairs(spoil):
    rows, losses, weights = experiment()
    whole = summed(rows, losses, weights)[1]
    spoil(losses[3], "c")
    assert summed(rows, losses, weights)[1] == {("a", "b"): approx(whole["a", "b"])}


def test_a_stored_spread_gives_the_same_verdict_in_either_order():
    scores, spreads = summed(*experiment())
    stored = RowSpread(*json.loads(json.dumps(spreads["a", "b"])))
    one, other = (compare_candidates(scores, rows=rows) for rows in (spreads, {("b", "a"): stored}))
    assert one.pair("a", "b") == other.pair("a", "b") and one.pair("b", "a").test == "rows"
    assert one.pair("a", "b").interval == approx(-np.flip(one.pair("b", "a").interval))


class Subclass(Holdout):
    pass


@pytest.mark.parametrize("design", ["competition", "simulation:fresh_test=true", "time:7", Subclass()])
def test_other_designs_keep_the_test_from_the_splits(design):
    scores, spreads = summed(*experiment())
    result = compare_pair(*scores.values(), design, rows=spreads["a", "b"])
    assert result == compare_pair(*scores.values(), design) and result.test == "splits"


@pytest.mark.parametrize(("n_groups", "test"), [(None, "splits"), (24, "splits"), (25, "rows")])
def test_few_groups_keep_the_test_from_the_splits(n_groups, test):
    scores, spreads = summed(*experiment())
    assert compare_pair(*scores.values(), "group", rows=spreads["a", "b"], n_groups=n_groups).test == test


def test_a_spread_of_other_splits_is_not_used():
    scores, spreads = summed(*experiment())
    a, b = scores["a"], [np.nan, *scores["b"][1:]]
    assert compare_pair(a, b, rows=spreads["a", "b"]) == compare_pair(a, b)


def test_equal_losses_are_identical_and_a_constant_shift_is_no_proof():
    rows, losses, weights = experiment()
    for shift, verdict in ((0, "identical"), (0.5, "inconclusive")):
        shifted = [{**loss, "b": loss["a"] + shift} for loss in losses[:3]]
        scores, spreads = summed(rows[:3], shifted, weights)
        assert compare_pair(*scores.values(), rows=spreads["a", "b"]).verdict == verdict


def test_the_scope_can_be_narrowed():
    result = compare_candidates(summed(*experiment())[0], scope=Scope.THESE_ROWS)
    assert result.scope == result.pair("a", "b").scope == "these rows" and "these rows only" in result.notes[0]


def test_memory_does_not_grow_with_the_splits():
    rng, sums = np.random.default_rng(0), RowAccumulator(list("abc"), 5000)
    tracemalloc.start()
    for _ in range(100):
        sums.add(rng.choice(5000, 1000, replace=False), dict(zip("abc", rng.normal(size=(3, 1000)), strict=True)))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 100_000  # the losses alone were 2.4 MB


def test_an_influence_of_the_wrong_length_is_refused():
    with pytest.raises(ConfigError, match="there are 3 rows"):
        RowAccumulator(["a"], 5).add(np.arange(3), {"a": np.ones(1)})
