import numpy as np
import pytest
from pytest import approx

from boosters_eval.errors import ConfigError
from boosters_eval.stats import RowSpread, compare_candidates, compare_pair
from boosters_eval.stats.sequential import ANALYSES_AT, is_decided, level_share, needs_more, outlook


def scores(seeds, difference, deviation):
    """Two candidates near 1 whose differences have exactly this mean and standard deviation."""
    noise = np.random.default_rng(seeds).normal(size=seeds)
    return {"a": 1 + difference + deviation * (noise - noise.mean()) / noise.std(ddof=1), "b": np.ones(seeds)}


def contest(seeds, difference, deviation, persistent=0.0, **settings):
    within = deviation**2 / seeds
    rows = {("a", "b"): RowSpread(within + persistent * (1 - 1 / seeds), within, 1000, seeds)}
    return compare_candidates(scores(seeds, difference, deviation), rows=rows, **settings)


def test_a_share_of_the_level_is_a_smaller_alpha():
    table = scores(10, 0.03, 0.01) | {"c": scores(10, 0.05, 0.03)["a"]}
    shared, smaller = compare_candidates(table, level_share=0.2), compare_candidates(table, alpha=0.01)
    for key, pair in shared.pairs.items():
        same = smaller.pairs[key]
        assert pair.verdict == same.verdict and pair.p_value == approx(min(5 * same.p_value, 1))
        assert (*pair.interval, pair.detectable) == approx((*same.interval, same.detectable))
    assert {pair.verdict for pair in shared.pairs.values()} == {"worse", "inconclusive"}


def test_the_looks_spend_the_level_once():
    assert sum(map(level_share, ANALYSES_AT)) == approx(1) and level_share(1, last=1) == 1
    assert level_share(5, last=10) + level_share(10, last=10) == approx(1)
    assert level_share(ANALYSES_AT[1] - 1) == level_share(ANALYSES_AT[1])
    for refused in (lambda: level_share(ANALYSES_AT[-1] + 1), lambda: compare_pair([1, 2], [2, 4], level_share=0)):
        with pytest.raises(ConfigError):
            refused()


@pytest.mark.parametrize(("difference", "deviation", "verdict"), [(0.03, 0.04, "worse"), (0.0, 0.015, "equivalent")])
def test_the_seeds_foreseen_do_decide(difference, deviation, verdict):
    foreseen = outlook(contest(5, difference, deviation).pair("a", "b"), 5)
    assert foreseen.text == f"about {foreseen.seeds} seeds would settle it" and foreseen.worth_more
    decided = contest(foreseen.seeds, difference, deviation).pair("a", "b")
    assert decided.verdict == verdict and outlook(decided, foreseen.seeds) is None
    assert not is_decided(contest(foreseen.seeds // 2, difference, deviation).pair("a", "b"))


def test_a_data_set_that_is_too_small_is_given_up_but_not_at_once():
    early, late = (contest(seeds, 0.005, 0.05, persistent=0.02**2) for seeds in (5, 40))
    assert needs_more(early.pairs.values(), 5) and not needs_more(late.pairs.values(), 40)
    found = outlook(late.pair("a", "b"), 40)
    assert found.text == "this data set is too small to show less than 6%" and found.seeds is None
    assert found.smallest == approx(1.96 * 2**0.5 * 0.02, rel=0.05)


def test_the_last_look_is_the_last():
    last = contest(ANALYSES_AT[-1], 0.012, 0.04, level_share=level_share(ANALYSES_AT[-1]))
    assert outlook(last.pair("a", "b"), ANALYSES_AT[-1], auto=True).seeds > ANALYSES_AT[-1] and not needs_more(
        last.pairs.values(), ANALYSES_AT[-1]
    )


@pytest.mark.parametrize(
    ("table", "design", "remedy"),
    [
        ({"a": [1, np.nan, 1.1, 0.9, 1], "b": [2.0, 2.1, 2, 2, 2.2]}, "holdout", "no score"),
        (scores(5, 0.01, 0.1), "time:5", "a longer history"),
    ],
)
def test_seeds_are_not_spent_where_they_cannot_help(table, design, remedy):
    comparison = compare_candidates(table, design)
    assert not needs_more(comparison.pairs.values(), 5) and remedy in outlook(comparison.pair("a", "b"), 5).text
