"""scikit-learn's splitters as designs, against scikit-learn itself."""

import json

import numpy as np
import pytest
from sklearn import model_selection as ms

from boosters_eval import make_dataset
from boosters_eval.designs import Holdout, Splitter, as_design, draw_batch, parse_design
from boosters_eval.errors import ConfigError
from boosters_eval.stats.rows import allows_row_test

ROWS = np.arange(36)
X, Y, GROUPS = ROWS[:, None], np.where(ROWS % 3, "no", "yes"), np.array(list("fedcba"))[ROWS // 6]
DATA = make_dataset(X, Y, "binary", groups=GROUPS)


class Given:
    def __init__(self, *splits):
        self.splits = splits

    def get_n_splits(self, X=None, y=None, groups=None):
        return len(self.splits)

    def split(self, X, y=None, groups=None):
        return iter(self.splits)


def saved(design):
    return as_design(json.loads(json.dumps({"kind": design.kind, **design.model_dump()})))


def folds(design, seed=1, data=DATA):
    splits = [design.split(data, seed, fold) for fold in range(design.n_folds)]
    return [(split.train.tolist(), split.test.tolist()) for split in splits]


@pytest.mark.parametrize(
    "splitter",
    [
        ms.KFold(4),
        ms.StratifiedKFold(3, shuffle=True, random_state=1),
        ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=2),
        ms.StratifiedShuffleSplit(3, test_size=0.25, random_state=3),
        ms.GroupKFold(3),
        ms.GroupShuffleSplit(3, random_state=4),
        ms.LeaveOneGroupOut(),
        ms.LeaveOneOut(),
        ms.TimeSeriesSplit(3, gap=2),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_the_folds_are_those_of_scikit_learn_and_survive_saving(splitter):
    design = as_design(splitter).for_data(DATA)
    groups = GROUPS if "Group" in type(splitter).__name__ else None
    expected = [(train.tolist(), test.tolist()) for train, test in splitter.split(X, Y, groups)]
    assert folds(design) == folds(saved(design), seed=2) == expected
    assert saved(design) == design == parse_design(design.spec()).for_data(DATA)
    assert design.unit == "fold" and not allows_row_test(design)
    inner = design.validation_split(design.split(DATA, 1, 1), 0.3, 1)
    if groups is not None:
        assert not set(groups[inner.train]) & set(groups[inner.test])
    if isinstance(splitter, ms.TimeSeriesSplit):
        assert inner.train.max() < inner.test.min()


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_a_splitter_without_a_fixed_state_follows_the_seed(state):
    design = Splitter(ms.KFold(3, shuffle=True, random_state=state))
    assert design.unit == "trial" and folds(design, 1) == folds(design, 1) != folds(design, 2)
    assert sorted(row for _, test in folds(design) for row in test) == list(ROWS)


@pytest.mark.parametrize("splitter", [ms.PredefinedSplit(ROWS % 2), Given((ROWS[1::2], ROWS[::2]), ([0, 2], [1]))])
def test_any_other_splitter_runs_and_is_saved_without_its_code(splitter):
    design = as_design(splitter).for_data(DATA)
    assert folds(design)[0] == (ROWS[1::2].tolist(), ROWS[::2].tolist())
    assert (saved(design), saved(design).overlap(), saved(design).n_folds) == (design, design.overlap(), 2)
    with pytest.raises(ConfigError, match="give the splitter itself"):
        folds(saved(design))


def test_one_test_set_speaks_only_of_its_rows():
    assert Splitter(Given(([0, 1], [5]), ([2, 3], [5]))).for_data(DATA).scope == "these rows"


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (Given(([0, 1], [1, 2])), "a row on both sides"),
        (Given(([0, 1], [99])), "cannot split this data"),
        (ms.KFold(50), "cannot split this data"),
        (ms.LeavePOut(18), "1 to 1,000 splits"),
        (ms.GroupKFold(2), "name a group column"),
        (ms.TimeSeriesSplit(), "order of time"),
        ("splitter:KFlod", "did you mean 'KFold'"),
        ("splitter:train_test_split", "unknown splitter"),
        ("splitter:KFold,folds=3", "folds"),
        ("splitter:KFold,n_splits=900000000", "1,000"),
        ("cv:900000000", "10,000"),
        ("time:900000000", "10,000"),
        ("bootstrap-cv:900000000", "10,000"),
        ("simulation:90000000000", "100,000,000"),
    ],
)
def test_what_cannot_work_is_refused(design, message):
    with pytest.raises(ConfigError, match=message):
        as_design(design).for_data(make_dataset(X, Y, "binary", time=-ROWS))


def test_a_batch_has_a_limit():
    with pytest.raises(ConfigError, match="at most 1,000,000 trials"):
        draw_batch(Holdout(), DATA, range(10**12))
