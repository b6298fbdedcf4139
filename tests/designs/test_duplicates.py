"""Duplicate rows: which are real, and that every design keeps those on one side."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

from boosters_eval import make_dataset
from boosters_eval.designs import ByGroup, ForwardInTime, Holdout, as_design
from boosters_eval.designs.duplicates import handle_duplicates

rng = np.random.default_rng(0)
ORIGINAL = rng.permutation(np.repeat(np.arange(120), rng.integers(1, 5, 120)))
X = np.where(rng.random((120, 4)) < 0.1, np.nan, rng.normal(size=(120, 4)))[ORIGINAL]
TARGETS = {"regression": rng.normal(size=120)[ORIGINAL], "multiclass": rng.integers(0, 3, 120)[ORIGINAL]}
ROWS = np.arange(len(X))


def leaks(data, design=None):
    return handle_duplicates(data, design or Holdout(), "anywhere")[2]


@pytest.mark.parametrize("task", TARGETS)
def test_duplicates_that_may_go_anywhere_raise_the_alarm(task):
    plain = make_dataset(X, TARGETS[task], task)
    data, (note,), leak = handle_duplicates(plain, Holdout(), "anywhere")
    assert leak and (note.level, note.subject) == ("warning", "copies") and f"{len(X) - 120} of" in note.text
    assert data.fingerprint == plain.fingerprint


def test_a_few_duplicates_stay_together_but_leave_a_splitters_folds_alone():
    rows = np.r_[:200, :3]
    data = make_dataset(rows[:, None] + rng.normal(size=(200, 3))[rows], rows, "regression")
    assert handle_duplicates(data, Holdout())[0].together.tolist() == rows.tolist()
    assert handle_duplicates(data, as_design(KFold(3))) == (data, [], False)


def test_a_common_value_is_not_kept_together():
    features = np.r_[X, np.zeros((200, 4))]
    data = make_dataset(features, np.r_[TARGETS["regression"], np.zeros(200)], "regression")
    assert len(set(handle_duplicates(data, Holdout())[0].together)) == 120 + 200


@pytest.mark.parametrize("n", [200, 5000])
@pytest.mark.parametrize("form", ["codes", "dummies"])
@pytest.mark.parametrize("target", ["noisy", "exact", "exact number", "counts", "claims"])
def test_rows_that_coincide_raise_no_alarm(n, form, target):
    rng = np.random.default_rng(n)
    codes = rng.integers(0, 3, (n, 4))
    signal = codes[:, 0] - codes[:, 1] + codes[:, 2] / 2
    y, task = {
        "noisy": (signal + rng.normal(size=n) > 0, "binary"),
        "exact": (signal > 0, "binary"),
        "exact number": (signal, "regression"),
        "counts": (rng.poisson(np.exp(signal)), "poisson"),
        "claims": (rng.gamma(2, size=n) * (signal + rng.normal(size=n) > 1), "tweedie"),
    }[target]
    data = make_dataset(codes if form == "codes" else np.eye(3)[codes].reshape(n, -1), y, task)
    assert not leaks(data)
    for rule in ("auto", "together"):
        kept, notes, leak = handle_duplicates(data, Holdout(), rule)
        assert kept.together is None and "chance" in notes[-1].text and not leak


def test_repeated_measurements_are_found_among_features_that_coincide():
    data = make_dataset(ORIGINAL[:, None] % 4, TARGETS["regression"], "regression")
    assert leaks(data) and len(set(handle_duplicates(data, Holdout())[0].together)) == 120


def test_duplicates_that_never_cross_a_split_do_no_harm():
    data = make_dataset(X, TARGETS["regression"], "regression", groups=ORIGINAL // 3, time=ORIGINAL)
    assert [leaks(data, design) for design in (ByGroup(), ForwardInTime(), Holdout())] == [0, 0, 1]


@pytest.mark.parametrize("rule", ["auto", "together"])
@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize(
    "design", ["holdout", "cv:3", "oob", "bootstrap-cv:3", "group", "group-cv", "competition", KFold(3), GroupKFold(3)]
)
def test_every_design_keeps_duplicates_on_one_side(design, task, rule):
    groups = (
        np.where(ROWS < 8, ROWS, ORIGINAL // 3) if "group" in str(design).lower() else None
    )  # some duplicates cross
    data = make_dataset(X, TARGETS[task], task, groups=groups, test_rows=40)
    design = as_design(design).for_data(data)
    data, _, leak = handle_duplicates(data, design, rule)
    assert not leak
    for fold in range(design.n_folds):
        split = design.split(data, 1, fold)
        for each in (split, design.validation_split(split, 0.3, 1)):
            assert not set(ORIGINAL[each.train]) & set(ORIGINAL[each.test])
            assert not set(design.units(data)[each.train]) & set(design.units(data)[each.test])
        if design.kind in ("holdout", "cv", "oob"):
            assert set(split.train) | set(split.test) == set(ROWS)


def test_data_without_duplicates_keeps_its_splits():
    data = make_dataset(ROWS[:, None], ROWS, "regression")
    assert handle_duplicates(data, Holdout()) == (data, [], False)
    assert Holdout().units(data) is None
