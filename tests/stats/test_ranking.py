from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from boosters_eval.errors import ConfigError
from boosters_eval.stats import rank_candidates

# The AUCs of Table 6 in Demšar (2006), "Statistical Comparisons of Classifiers over Multiple Data Sets".
DEMSAR = pd.read_csv(Path(__file__).with_name("demsar2006_table6.csv"))
ALTERNATING = np.arange(14) % 2 == 0


@pytest.mark.parametrize(
    ("table", "higher"),
    [
        (DEMSAR, True),
        (DEMSAR.iloc[::-1, [2, 0, 3, 1]], True),
        (1 - DEMSAR, False),
        (DEMSAR.mul(np.where(ALTERNATING, 1, -1), axis=0), ALTERNATING),
        (DEMSAR.mul(np.where(ALTERNATING, 1, -1), axis=0), pd.Series(ALTERNATING)[::-1]),
    ],
)
def test_demsars_example(table, higher):
    result = rank_candidates(table, higher)
    assert result.mean_ranks[DEMSAR.columns].tolist() == approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    assert (result.friedman, result.iman_davenport) == approx((9.279, 3.686), abs=5e-4)
    assert (result.p_value, result.critical_difference) == approx((0.0198, 1.2536), abs=5e-5)
    assert (result.wins.loc["C4.5+m", "C4.5"], result.wins.loc["C4.5", "C4.5+m"]) == (10, 2)
    assert result.enough and result.n_datasets == 14 and not result.notes
    pd.testing.assert_frame_equal(result.wilcoxon, rank_candidates(DEMSAR).wilcoxon, check_like=True)


def test_demsars_critical_difference_at_ten_percent():
    assert rank_candidates(DEMSAR, alpha=0.1).critical_difference == approx(1.1181, abs=5e-5)


def test_demsars_signed_ranks():
    expected = stats.wilcoxon((1000 * (DEMSAR["C4.5"] - DEMSAR["C4.5+m"])).round(), zero_method="zsplit")
    assert expected.statistic == 12
    assert rank_candidates(DEMSAR.iloc[:, :2]).wilcoxon.iloc[0, 1] == approx(expected.pvalue)
    assert rank_candidates(DEMSAR).wilcoxon.iloc[0, 1] == approx(6 * expected.pvalue)


def test_relative_differences_do_not_depend_on_units():
    rescaled = DEMSAR.mul(10.0 ** np.arange(14), axis=0)
    first, second = (rank_candidates(table, relative=True).wilcoxon for table in (DEMSAR, rescaled))
    pd.testing.assert_frame_equal(first, second)


def test_variants_are_no_evidence():
    copies = pd.concat([DEMSAR[:3]] * 5, ignore_index=True)
    result, expected = rank_candidates(copies, families={i: i % 3 for i in range(15)}), rank_candidates(DEMSAR[:3])
    assert (result.n_datasets, result.enough, result.p_value) == (3, False, expected.p_value)
    assert result.wins.equals(expected.wins) and result.wilcoxon.equals(expected.wilcoxon)
    assert "15 rows count as 3" in result.notes[0] and "Too few" in result.notes[-1]


def test_rounding_ties():
    result = rank_candidates({"a": DEMSAR["C4.5"], "b": DEMSAR["C4.5"] * (1 + 1e-8)})
    assert result.mean_ranks.tolist() == [1.5, 1.5] and not result.wins.any(axis=None)
    assert result.p_value == result.wilcoxon.loc["a", "b"] == 1


def test_a_diverged_score_does_not_tie_the_others():
    assert rank_candidates([[0.1, 0.2, 1e30]], False).mean_ranks.tolist() == [1, 2, 3]


def test_unanimous_data_sets_give_the_chance_of_that():
    result = rank_candidates(np.tile([4.0, 3, 2, 1], (8, 1)))
    assert result.iman_davenport is None and result.p_value == approx(24.0**-7)


def test_missing_scores_are_named():
    table = DEMSAR.rename(index={0: "adult"}).assign(broken=np.nan)
    table.iloc[0, 0] = np.nan
    result = rank_candidates(table)
    assert result.mean_ranks.equals(rank_candidates(DEMSAR[1:]).mean_ranks)
    assert result.notes[0].endswith("broken.") and result.notes[1].endswith("adult.")


@pytest.mark.parametrize("table", [{}, DEMSAR[:0], DEMSAR[:1], DEMSAR[["C4.5"]], [[1, None], [None, 1]]])
def test_too_little_to_rank_is_said(table):
    result = rank_candidates(table)
    assert not result.enough and result.notes and result.mean_ranks.notna().all()
    assert result.p_value is result.critical_difference is None


@pytest.mark.parametrize("higher", ["yes", [True], {0: True}])
def test_a_direction_is_needed_for_every_data_set(higher):
    with pytest.raises(ConfigError, match="for each of 14 data sets"):
        rank_candidates(DEMSAR, higher)


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize(("sign", "infinite"), [(1, np.inf), (-1, -np.inf), (-1, np.inf)])
def test_an_infinite_score_ranks_last(sign, infinite, relative):
    table = {"a": [sign] * 6 + [infinite] * 6, "b": [2 * sign] * 12, "c": [infinite] * 12}
    result = rank_candidates(table, sign < 0, relative=relative)
    assert result.mean_ranks.tolist() == [1.75, 1.5, 2.75] and result.n_datasets == 12
    assert result.wilcoxon.loc["b", "c"] == approx(3 * 2 / 2**12) and result.wilcoxon.notna().all(axis=None)
    assert "a on 6, c on 12 of 12" in result.notes[0]
