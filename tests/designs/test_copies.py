"""Copies of rows: when they raise the alarm, and that every design can keep them on one side."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold

from boosters_eval import make_dataset
from boosters_eval.designs import ByGroup, ForwardInTime, Holdout, as_design
from boosters_eval.designs.copies import Copies, check_copies

rng = np.random.default_rng(0)
ORIGINAL = rng.permutation(np.repeat(np.arange(120), rng.integers(1, 5, 120)))
X = np.where(rng.random((120, 4)) < 0.1, np.nan, rng.normal(size=(120, 4)))[ORIGINAL]
TARGETS = {"regression": rng.normal(size=120)[ORIGINAL], "multiclass": rng.integers(0, 3, 120)[ORIGINAL]}
ROWS = np.arange(len(X))


@pytest.mark.parametrize("task", TARGETS)
def test_copies_are_counted_and_raise_the_alarm(task):
    plain = make_dataset(X, TARGETS[task], task)
    data, copies = check_copies(plain, Holdout())
    assert copies == Copies(len(X) - 120, leak=True)
    assert (data.notes[-1].level, data.notes[-1].subject) == ("warning", "copies")
    assert data.fingerprint == plain.fingerprint


def test_a_few_copies_are_counted_without_alarm():
    rows = np.r_[:200, :3]
    data, copies = check_copies(make_dataset(rows[:, None], rows, "regression"), Holdout())
    assert copies == Copies(3) and not data.notes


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
    assert not check_copies(data, Holdout())[1].leak
    kept, _ = check_copies(data, Holdout(), together=True)
    assert kept.together is None and "equal by chance" in kept.notes[-1]


def test_copied_measurements_are_found_among_features_that_coincide():
    data = make_dataset(ORIGINAL[:, None] % 4, TARGETS["regression"], "regression")
    assert check_copies(data, Holdout())[1].leak
    assert len(set(check_copies(data, Holdout(), together=True)[0].together)) == 120


def test_copies_that_never_cross_a_split_do_no_harm():
    data = make_dataset(X, TARGETS["regression"], "regression", groups=ORIGINAL // 3, time=ORIGINAL)
    assert [check_copies(data, design)[1].leak for design in (ByGroup(), ForwardInTime(), Holdout())] == [0, 0, 1]


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize(
    "design", ["holdout", "cv:3", "oob", "bootstrap-cv:3", "group", "time:3", "competition", KFold(3), GroupKFold(3)]
)
def test_every_design_keeps_copies_on_one_side(design, task):
    groups = np.where(ROWS < 5, ROWS, ORIGINAL // 3)  # a few copies lie in other groups
    data = make_dataset(X, TARGETS[task], task, groups=groups, time=ORIGINAL, test_rows=40)
    design = as_design(design).for_data(data)
    data, copies = check_copies(data, design, together=True)
    assert not copies.leak
    for fold in range(design.n_folds):
        split = design.split(data, 1, fold)
        for each in (split, design.validation_split(split, 0.3, 1)):
            assert not set(ORIGINAL[each.train]) & set(ORIGINAL[each.test])
            assert not set(design.units(data)[each.train]) & set(design.units(data)[each.test])
        if design.kind in ("holdout", "cv", "oob", "group"):
            assert set(split.train) | set(split.test) == set(ROWS)


def test_data_without_copies_keeps_its_splits():
    data = make_dataset(ROWS[:, None], ROWS, "regression")
    assert check_copies(data, Holdout(), together=True) == (data, Copies())
    assert Holdout().units(data) is None
