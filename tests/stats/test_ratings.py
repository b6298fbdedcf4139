"""Ratings equal TabArena's, and obey the laws that they should."""

import numpy as np
import pandas as pd
import pytest

from boosters_eval.errors import ConfigError
from boosters_eval.stats.ratings import rate_candidates

# From bencheval 0.1.0: BenchmarkEvaluator(seed_column="seed").leaderboard of `errors`, with 4,000 bootstrap rounds.
BENCHEVAL = pd.DataFrame(
    [
        [1121.886892, 1027.5, 1245.2, 0.687500, 0.059756],
        [1084.893998, 1006.3, 1174.2, 0.631101, 0.084677],
        [1082.788599, 990.1, 1200.8, 0.627827, 0.082592],
        [893.531675, 737.9, 1012.9, 0.330357, 0.158151],
        [816.898837, 653.0, 933.6, 0.223214, 0.189855],
    ],
    list("acbde"),
    ["elo", "elo_low", "elo_high", "win_rate", "distance"],
)


@pytest.fixture
def errors():
    """14 data sets with 2 to 5 splits each, and with ties."""
    rng = np.random.default_rng(16)
    dataset = np.repeat(np.arange(14), rng.integers(2, 6, 14))
    logs = rng.normal([0, 0.03, 0.05, 0.1, 0.2], 0.1, (14, 5))[dataset] + rng.normal(0, 0.03, (len(dataset), 5))
    return pd.DataFrame(np.exp(logs).round(2) * 10.0 ** (dataset[:, None] % 4), dataset, list("abcde"))


def test_the_figures_are_bencheval_s(errors):
    table = rate_candidates(errors, resamples=4000).table
    exact, drawn = ["elo", "win_rate", "distance"], ["elo_low", "elo_high"]
    pd.testing.assert_frame_equal(table[exact], BENCHEVAL[exact], rtol=0, atol=1e-5)
    # The two bootstraps draw different resamples, and each end has a standard error of about 3 points.
    pd.testing.assert_frame_equal(table[drawn], BENCHEVAL[drawn], rtol=0, atol=12)


def test_units_order_and_repeated_splits_change_nothing(errors):
    changed = pd.concat([errors, errors.loc[[3]]]).iloc[::-1, ::-1]
    changed = changed.mul(7.0**changed.index, axis=0)
    pd.testing.assert_frame_equal(rate_candidates(changed).table, rate_candidates(errors).table)


def test_wins_are_shared_between_each_pair(errors):
    ratings = rate_candidates(errors)
    np.testing.assert_allclose(ratings.wins + ratings.wins.T, 1)
    np.testing.assert_allclose((ratings.wins.sum(axis=1) - 0.5) / 4, ratings.table["win_rate"])


def test_a_failure_loses_and_a_gap_costs_its_data_set(errors):
    errors["a"] = np.inf
    errors.iloc[0, 1] = np.nan
    ratings = rate_candidates(errors)
    assert ratings.table.iloc[-1][["win_rate", "distance"]].to_dict() == pytest.approx({"win_rate": 0, "distance": 1})
    assert ratings.n_datasets == 13 and np.isfinite(ratings.table).all(axis=None)
    said = " ".join(ratings.notes)
    assert "has a score: 0." in said and "counts as lost: a on" in said and "never lost" in said


def test_negative_errors_have_ratings_but_no_distance(errors):
    table = rate_candidates(errors - 5).table
    assert table["distance"].isna().all() and table["elo"].to_numpy() == pytest.approx(BENCHEVAL["elo"])


def test_refusals(errors):
    with pytest.raises(ConfigError, match="two candidates"):
        rate_candidates(errors[["a"]])
    with pytest.raises(ConfigError, match="resamples must lie"):
        rate_candidates(errors, resamples=10**9)
