"""scikit-learn's splitters as designs, against scikit-learn itself."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms

from boosters_eval import make_dataset
from boosters_eval.designs import Holdout, Splitter, as_design, draw_batch, parse_design
from boosters_eval.errors import ConfigError
from boosters_eval.stats.rows import allows_row_test
from boosters_eval.tables import load_table

ROWS = np.arange(36)
X, Y, GROUPS = ROWS[:, None], np.where(ROWS % 3, "no", "yes"), np.array(list("fedcba"))[ROWS // 6]
DATA, GROUPED = make_dataset(X, Y, "binary"), make_dataset(X, Y, "binary", groups=GROUPS)
PAIRS = [(ROWS[1::2], ROWS % 2 == 0), ([0, 2], [1])]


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
    data, groups = (GROUPED, GROUPS) if "Group" in type(splitter).__name__ else (DATA, None)
    design = as_design(splitter).for_data(data)
    expected = [(train.tolist(), test.tolist()) for train, test in splitter.split(X, Y, groups)]
    assert folds(design, 1, data) == folds(saved(design), 2, data) == expected
    assert saved(design) == design == parse_design(design.spec()).for_data(data)
    assert design.unit == "fold" and not allows_row_test(design)
    inner = design.validation_split(design.split(data, 1, 1), 0.3, 1)
    if groups is not None:
        assert not set(groups[inner.train]) & set(groups[inner.test])
    if isinstance(splitter, ms.TimeSeriesSplit):
        assert inner.train.max() < inner.test.min()


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)])
def test_a_splitter_without_a_fixed_state_follows_the_seed(state):
    design = Splitter(ms.KFold(3, shuffle=True, random_state=state))
    assert design.unit == "trial" and folds(design, 1) == folds(design, 1) != folds(design, 2)
    assert sorted(row for _, test in folds(design) for row in test) == list(ROWS)


@pytest.mark.parametrize("splitter", [ms.PredefinedSplit(ROWS % 2), Given(*PAIRS), PAIRS, iter(PAIRS)])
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
        ([0, 1, 1], r"\(train, test\) pairs"),
        ([], r"\(train, test\) pairs"),
        (1, "greater than or equal to 2"),
        (ms.PredefinedSplit([0, 1]), "has 2 rows, but the table has 36"),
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
        as_design(design).for_data(make_dataset(X, Y, "binary", time=-ROWS if "time" in message else None))


def test_a_batch_has_a_limit():
    with pytest.raises(ConfigError, match="at most 1,000,000 trials"):
        draw_batch(Holdout(), DATA, range(10**12))


@pytest.mark.parametrize("form", ["frame", "file"])
def test_given_folds_refer_to_the_table_with_its_rows_without_a_target(form, tmp_path):
    frame = pd.DataFrame({"row": ROWS, "y": np.where(ROWS % 10 == 0, np.nan, ROWS / 7)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    data, given = load_table(frame if form == "frame" else tmp_path / "t.csv"), ms.PredefinedSplit(ROWS // 12 - 1)
    for splitter in (given, list(given.split()), ms.PredefinedSplit((ROWS // 12 - 1)[ROWS % 10 > 0])):
        design = as_design(splitter).for_data(data).for_data(data)
        tested = [design.split(replace(data, source=None), 1, fold).parts()[1].X[:, 0].tolist() for fold in (0, 1)]
        assert tested == [[row for row in range(start, start + 12) if row % 10] for start in (12, 24)]
    with pytest.raises(ConfigError, match="4 rows have no target"):
        as_design(Given(*PAIRS)).for_data(data)
