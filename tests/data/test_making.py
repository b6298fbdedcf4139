"""What a frame becomes, and the way back to it."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from boosters_eval import make_dataset
from boosters_eval.errors import ConfigError

DAYS = [dt.date(2024, 1, 1) + dt.timedelta(days=3 * i) for i in range(6)]
Y = np.arange(6.0)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(DAYS),
        pd.Series([DAYS[0], *map(pd.Timestamp, DAYS[1:])], dtype=object),
        pd.Series(pd.PeriodIndex(DAYS, freq="D")),
        pd.Series(list(pd.PeriodIndex(DAYS, freq="D")), dtype=object),
        pd.Series(DAYS, dtype="date32[pyarrow]"),
        pd.Series(pd.to_datetime(DAYS)).astype("timestamp[ms][pyarrow]"),
        pd.Series(pd.to_datetime(DAYS, utc=True)).astype("timestamp[ns, tz=Asia/Tokyo][pyarrow]"),
        pd.Series([pd.Timestamp(d, tz="UTC").tz_convert(["Asia/Tokyo", "Europe/Oslo"][d.day % 2]) for d in DAYS]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_every_type_of_date_is_days_since_1970(column):
    data = make_dataset(pd.DataFrame({"day": column.mask(Y == 2)}), Y, "regression", time=column)
    days = 19_723 + 3 * Y
    assert data.categorical == ()
    assert_array_equal(data.X[:, 0], np.where(Y == 2, np.nan, days))
    assert_array_equal(data.time, days)
    assert_array_equal(data.encoding.encode(pd.DataFrame({"day": pd.to_datetime(DAYS)}))[:, 0], days)


@pytest.mark.parametrize(
    "column",
    [
        [dt.time(6), dt.time(18), None],
        [dt.timedelta(hours=6), dt.timedelta(hours=18), None],
        pd.array([dt.timedelta(hours=6), dt.timedelta(hours=18), None], dtype="duration[s][pyarrow]"),
        pd.array([dt.time(6), dt.time(18), None], dtype="time64[us][pyarrow]"),
    ],
)
def test_durations_and_times_of_day_are_days(column):
    assert_array_equal(make_dataset(pd.DataFrame({"t": column}), Y[:3], "regression").X[:, 0], [0.25, 0.75, np.nan])


@pytest.mark.parametrize("n", [5, 600, 200_000])
@pytest.mark.parametrize("form", ["dates", "frame", "array", "outlier"])
def test_values_far_from_zero_stay_distinct_and_in_order(form, n):
    seconds = 1_700_000_000 + np.arange(n)
    if form == "outlier":
        seconds[0] = 0
    X = pd.DataFrame({"t": pd.to_datetime(seconds, unit="s") if form == "dates" else seconds})
    X = X.to_numpy() if form == "array" else X
    data = make_dataset(X, np.arange(n), "regression")
    assert (np.diff(data.X[:, 0]) > 0).all()
    assert [note.subject for note in data.notes] == ["column"]
    assert_array_equal(data.encoding.encode(X[-2:]), data.X[-2:])


def test_ordinary_columns_are_only_rounded():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(100, 1, 50_000), rng.integers(2000, 2003, 50_000), rng.normal(45, 0.01, 50_000).round(3)]
    for table in (X, pd.DataFrame(X)):
        assert_array_equal(make_dataset(table, X[:, 0], "regression").X, X.astype(np.float32))


def test_arrays_are_not_copied_for_the_source():
    X = np.ones((6, 2), dtype=np.float32)
    data = make_dataset(X, Y, "regression")
    assert data.X is X and data.source.table is X


def test_ordered_categories_keep_their_order():
    size = pd.Categorical(["S", "L", "M", "L", None, "S"], ["S", "M", "L"], ordered=True)
    risk = pd.Categorical(["low", "high"] * 3, ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"size": size})
    arrow = pa.table(frame)
    for table in (frame, arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype)):
        data = make_dataset(table, risk, "binary")
        assert data.categorical == () and data.classes == ("low", "high")
        assert_array_equal(data.X[:, 0], [0, 2, 1, 2, np.nan, 0])


@pytest.mark.parametrize("library", [pl.DataFrame, pa.table])
def test_polars_and_arrow_give_the_data_of_pandas(library):
    columns = {"n": [1, None, 3, 4, 5, 6], "c": list("abcabc"), "b": [True, None, False] * 2, "d": DAYS}
    roles = {"y": list("xyxyxy"), "w": Y + 1}
    table, others = library(columns), library(roles)
    data = make_dataset(table, others["y"], "binary", weights=others["w"])
    expected = make_dataset(pd.DataFrame(columns), roles["y"], "binary", weights=roles["w"])
    assert (data.fingerprint, data.feature_names) == (expected.fingerprint, expected.feature_names)
    part = data.take(np.array([3, 0])).raw_features()
    assert type(part) is type(table)
    assert_array_equal(data.encoding.encode(part), data.X[[3, 0]])
    assert pickle.loads(pickle.dumps(data)).raw_features().equals(table)
    with pytest.raises(ConfigError, match="collect"):
        make_dataset(pl.LazyFrame(columns), Y, "regression")


@pytest.mark.parametrize("role", ["y", "weights", "groups", "time", "exposure"])
def test_a_series_in_another_order_is_aligned_or_refused(role):
    def made(X, column):
        return make_dataset(X, task="poisson", **{"y": Y} | {role: column})

    frame = pd.DataFrame({"x": Y}, index=list("abcdef"))
    column = frame["x"] + 1
    expected = made(frame, column).fingerprint
    assert made(frame, column[::-1]).fingerprint == expected
    assert made(frame, column.reset_index(drop=True)).fingerprint == expected
    assert made(frame.reset_index(drop=True), column).fingerprint == expected
    with pytest.raises(ConfigError, match=r"\.loc\[X\.index\]"):
        made(frame.reset_index(drop=True), column.reset_index(drop=True)[::-1])
    with pytest.raises(ConfigError, match="another index"):
        made(frame, column.rename({"a": "z"}))


@pytest.mark.parametrize(
    ("labels", "positive"), [(["a", "b"], "a"), ([1, 2], 1), ([1.0, 2.0], "1"), ([False, True], "false"), ([0, 1], 0)]
)
def test_the_positive_class_has_code_one(labels, positive):
    data = make_dataset(np.eye(6), labels * 3, "binary", positive=positive)
    assert data.y.tolist() == [1, 0] * 3 and data.labels == tuple(labels[::-1])
    assert data.raw_target().tolist() == labels * 3
    assert data.notes[0].startswith(f"Positive class: '{labels[0]}'")


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [("good", "bad", "bad"), ("a", "b", "b"), (2, 3, 3), (1, 0, 1), (1.0, 2.0, 1), (1, -1, 1), (True, False, True)]
    + [(yes, no, yes) for yes, no in (("Yes", "No"), ("yes", "zero"), ("TRUE", "FALSE"), ("Y", "N"), ("1", "2"))],
)
def test_the_positive_class_says_yes_or_is_the_rarer(common, rare, positive):
    y = [common] * 4 + [rare] * 2
    for target in (y, pd.Categorical(y, [rare, common], ordered=True)):
        data = make_dataset(np.eye(6), target, "binary")
        assert data.labels[1] == positive and data.y.tolist() == [label == positive for label in y]


def test_an_offset_is_a_log_exposure():
    data = make_dataset(np.eye(6), Y, "poisson", offset=np.log(Y + 1))
    assert_allclose(data.take(np.array([5, 1])).exposure, [6, 2])
    assert data.fingerprint != make_dataset(np.eye(6), Y, "poisson").fingerprint
    assert len({make_dataset(np.eye(6), Y, "tweedie", power=p).fingerprint for p in (None, 1.5, 1.2)}) == 2


@pytest.mark.parametrize(
    ("task", "keywords", "message"),
    [
        ("poisson", {"exposure": Y}, "must be positive"),
        ("poisson", {"exposure": Y + 1, "offset": Y}, "not both"),
        ("poisson", {"offset": Y * 365}, "did you mean exposure"),
        ("regression", {"offset": Y}, "needs the poisson"),
        ("poisson", {"power": 1.5}, "needs the tweedie"),
        ("tweedie", {"power": 2}, "between 1"),
        ("gamma", {}, "use the tweedie"),
        ("regression", {"positive": 1}, "has none"),
        ("multiclass", {"positive": 1}, "this has 6"),
    ],
)
def test_bad_roles_are_refused(task, keywords, message):
    with pytest.raises(ConfigError, match=message):
        make_dataset(np.eye(6), Y, task, **keywords)


def test_the_source_survives_take():
    frame = pd.DataFrame({"n": Y / 3, "c": pd.Categorical(list("abcabc"))}, index=list("uvwxyz"))
    data = make_dataset(frame, [2, 1] * 3, "binary")
    part = data.take(np.array([5, 4, 4, 0])).take(np.array([True, False, True, True]))
    pd.testing.assert_frame_equal(part.raw_features(), frame.loc[["z", "y", "u"]])
    assert part.raw_target().to_dict() == {"z": 1, "y": 2, "u": 2}
    matrix = make_dataset(sparse.coo_matrix(np.eye(6)), Y, "regression").take(np.array([1]))
    assert_array_equal(matrix.raw_features().toarray(), matrix.X.toarray())


def test_names_and_types_do_not_change_the_fingerprint():
    frame = pd.DataFrame({"n": Y, "c": list("abcabc")})
    variants = [
        frame,
        frame.rename(columns=str.upper),
        frame.astype({"c": "category"}),
        frame.assign(n=Y * (1 + 1e-12)),
    ]
    made = [make_dataset(each, [0, 1] * 3, "binary") for each in variants] + [
        make_dataset(frame, ["n", "y"] * 3, "binary")
    ]
    assert len({data.fingerprint for data in made}) == 1


def test_new_rows_of_another_type_are_refused_by_name():
    encoding = make_dataset(pd.DataFrame({"n": Y, "d": DAYS}), Y, "regression").encoding
    with pytest.raises(ConfigError, match="'n' held numbers in training, but now holds categories"):
        encoding.encode(pd.DataFrame({"n": ["a"], "d": DAYS[:1]}))
    with pytest.raises(ConfigError, match="'d' held dates in training, but now holds numbers"):
        encoding.encode(pd.DataFrame({"n": [1], "d": [2024]}))
