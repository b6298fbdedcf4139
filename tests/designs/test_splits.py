import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boosters_eval.data import digest, make_dataset
from boosters_eval.designs import (
    DESIGNS,
    BootstrapCrossValidation,
    ByGroup,
    Competition,
    CrossValidation,
    ForwardInTime,
    Holdout,
    LearningSample,
    OutOfBag,
    Simulation,
)
from boosters_eval.errors import ConfigError

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
every_design = pytest.mark.parametrize("design", [design() for design in DESIGNS.values()], ids=list(DESIGNS))


def process(n, rng):
    X = rng.random((n, 2))
    return X, (X[:, 0] > 0.7).astype(int)


ROWS = np.arange(200)
DATA = make_dataset(
    *process(200, np.random.default_rng(0)),
    "binary",
    groups=ROWS % 20,
    time=ROWS * 7 % 50,
    test_rows=40,
    process=process,
)


def numbers(n, **columns):
    return make_dataset(np.zeros((n, 1)), np.arange(n), "regression", **columns)


def classes(counts):
    return make_dataset(np.zeros((sum(counts), 1)), np.repeat(range(len(counts)), counts), "multiclass")


@every_design
def test_a_split_depends_on_its_seed_alone(design):
    first = design.split(DATA, 1).fingerprint
    assert pickle.loads(pickle.dumps(design)).split(DATA, 1).fingerprint == first
    assert (design.split(DATA, 2).fingerprint == first) == isinstance(design, ForwardInTime)


PINNED = "fa177fb85a6ef7665fddc762da694bb4"


def test_the_rows_of_a_seed_never_change():
    """Baselines hold fingerprints of splits, so another draw would make every one of them incomparable."""
    resampling = [design() for kind, design in DESIGNS.items() if kind not in ("simulation", "group-cv")]
    splits = [design.split(DATA, 42) for design in resampling]
    assert digest([(split.train.tolist(), split.test.tolist()) for split in splits]) == PINNED


@every_design
def test_nothing_leaks_into_training_or_validation(design):
    data = DATA if {"groups", "time"} & set(design.uses) else replace(DATA, groups=None, time=None)
    for fold in range(design.n_folds):
        split = design.split(data, 3, fold)
        inner = design.validation_split(split, 0.25, 3)
        assert bool(set(split.train) & set(split.test)) == isinstance(design, LearningSample)
        assert not set(inner.train) & set(inner.test)
        assert sorted([*inner.train, *inner.test]) == sorted(split.train)
        assert len(inner.test) / len(split.train) == pytest.approx(0.25, abs=0.08)
        for cut in (split, inner):
            if "groups" in design.uses:
                assert not set(DATA.groups[cut.train]) & set(DATA.groups[cut.test])
            if isinstance(design, ForwardInTime):
                assert DATA.time[cut.train].max() < DATA.time[cut.test].min()


@quick
@given(st.lists(st.integers(1, 25), min_size=1, max_size=8), st.floats(0.01, 0.99), st.integers(0, 2**31))
def test_every_class_is_left_to_train_on(counts, fraction, seed):
    data = classes([*counts, 2])
    for design in (Holdout(fraction), OutOfBag(), LearningSample()):
        split = design.split(data, seed)
        assert len(split.test) and set(data.y[split.train]) == set(data.y)


@pytest.mark.parametrize(("n", "fraction", "size"), [(100, 0.2, 20), (100, 0.07, 7), (569, 0.2, 114), (2, 0.9, 1)])
def test_a_holdout_has_the_size_that_scikit_learn_gives(n, fraction, size):
    assert len(Holdout(fraction).split(numbers(n), 0).test) == size


def test_a_holdout_tests_a_class_of_two_rows_and_keeps_proportions():
    data = classes([60, 38, 2])
    for seed in range(20):
        assert np.bincount(data.y[Holdout().split(data, seed).test].astype(int)).tolist() == [12, 7, 1]


def test_every_row_is_as_likely_to_be_tested():
    data = classes([10, 10])
    tested = np.bincount(np.concatenate([Holdout().split(data, seed).test for seed in range(1000)]))
    assert np.abs(tested - 200).max() < 4 * np.sqrt(1000 * 0.2 * 0.8)


@quick
@given(st.lists(st.integers(1, 25), min_size=1, max_size=6), st.integers(2, 6), st.integers(0, 2**31))
def test_folds_partition_the_rows_evenly(counts, folds, seed):
    data = classes([*counts, 6])
    tests = [CrossValidation(folds).split(data, seed, fold).test for fold in range(folds)]
    assert sorted(np.concatenate(tests)) == list(range(len(data)))
    by_class = np.array([np.bincount(data.y[rows].astype(int), minlength=len(data.classes)) for rows in tests])
    assert np.ptp(by_class, axis=0).max() <= 1 and np.ptp(by_class.sum(axis=1)) <= 1


def test_the_folds_of_a_bootstrap_sample_make_up_that_sample():
    splits = [BootstrapCrossValidation(4).split(DATA, 5, fold) for fold in range(4)]
    sample = sorted(np.concatenate([split.test for split in splits]))
    assert len(set(sample)) < len(sample) == len(DATA)
    assert all(sorted([*split.train, *split.test]) == sample for split in splits)


@quick
@given(st.lists(st.integers(0, 12), max_size=60), st.integers(1, 5), st.floats(0.05, 0.95))
def test_periods_follow_each_other_and_never_cut_a_tie(times, folds, fraction):
    time = np.array([*times, *range(folds + 1)])
    data, design = numbers(len(time), time=time), ForwardInTime(folds, test_fraction=fraction)
    splits = [design.split(data, 0, fold) for fold in range(folds)]
    known = set(splits[0].train)
    for split in splits:
        assert set(split.train) == known and time[split.train].max() < time[split.test].min()
        known |= set(split.test)
    assert len(known) == len(data)


def test_a_simulation_shares_its_test_sample_unless_asked():
    def test_rows(design, seed):
        return design.split(DATA, seed).parts()[1].fingerprint

    shared, fresh = Simulation(n_test=50), Simulation(n_test=50, fresh_test=True)
    assert test_rows(shared, 1) == test_rows(shared, 2) != test_rows(shared.replace(test_seed=1), 1)
    assert test_rows(fresh, 1) == test_rows(fresh, 1) != test_rows(fresh, 2)


@pytest.mark.parametrize("design", [Simulation(n_test=200), Simulation(n_test=200, fresh_test=True)])
def test_simulated_rows_are_new(design):
    """The data set itself came from `default_rng(0)`."""
    rows = np.concatenate([DATA.X, design.split(DATA, 0).data.X])
    assert len(np.unique(rows, axis=0)) == 600


def test_a_simulation_keeps_the_codes_of_classes_and_categories():
    def colours(n, rng):
        colour = rng.choice(["blue", "red"] if n > 10 else ["red"], n)
        return pd.DataFrame({"colour": colour, "size": rng.random(n)}), np.where(colour == "red", "c", "b")

    data = make_dataset(pd.DataFrame({"colour": ["red"] * 3, "size": 1.0}), ["a", "b", "c"], "multiclass")
    fresh = Simulation(5, n_test=50, process=colours).split(data, 0).data
    assert (fresh.task, fresh.classes, fresh.categorical) == ("multiclass", ("a", "b", "c"), (0,))
    assert set(zip(fresh.X[:, 0], fresh.y, strict=True)) == {(0, 1), (1, 2)}


@pytest.mark.parametrize(
    ("design", "data", "cause"),
    [
        (Holdout(), classes([1, 1, 1]), "too small"),
        (CrossValidation(5), numbers(4), "a row for each fold"),
        (BootstrapCrossValidation(5), numbers(4), "a distinct row for each fold"),
        (OutOfBag(), classes([1, 1]), "a class with two rows"),
        (Competition(), numbers(9), "comes with a test set"),
        (ByGroup(), numbers(9), "group column"),
        (ByGroup(), numbers(9, groups=[1] * 9), "at least 2 groups"),
        (ForwardInTime(), numbers(9), "time column"),
        (ForwardInTime(1), numbers(9, time=[1] * 9), "2 distinct times"),
        (Simulation(), numbers(9), "needs a process"),
        (Simulation(process=lambda n, rng: rng.random(n)), numbers(9), r"must return \(X, y\)"),
        (Simulation(process=lambda n, rng: process(5, rng)), numbers(9), "each with 9 rows"),
        (Simulation(), replace(DATA, classes=("no", "yes")), "same labels"),
    ],
)
def test_unfit_data_is_refused_with_the_cause(design, data, cause):
    with pytest.raises(ConfigError, match=cause):
        design.split(data, 0)


@pytest.mark.parametrize("design", [Holdout(), ByGroup(), ForwardInTime(1)])
def test_a_training_split_may_be_too_small_for_validation(design):
    split = design.split(numbers(2, groups=[0, 1], time=[0, 1]), 0)
    with pytest.raises(ConfigError, match="to spare any for validation"):
        design.validation_split(split, 0.2, 0)
