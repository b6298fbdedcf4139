"""From a table to a data set: roles, task, notes and warnings."""

import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import datasets

from boosters_eval.columns import to_frame
from boosters_eval.data import make_dataset
from boosters_eval.data.dataset import with_role
from boosters_eval.errors import ConfigError
from boosters_eval.tables import TableOptions, load_arrays, load_table

N = 120


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 9000, N), unit="h"),
            "city": rng.choice(["Oslo", "Zürich", "Lima", None], N),
            "shop": rng.integers(1, 15, N),
            "price": np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N).round(1)),
            "member": rng.random(N) < 0.5,
            "revenue": rng.gamma(2, size=N).round(3),
        }
    )


def load(source, **options):
    return load_table(source, TableOptions(**options))


def warned(source, **options):
    return "\n".join(f"{n.text} {n.detail}" for n in load(source, **options).notes if n.level == "warning")


def test_it_agrees_with_the_plain_conversion_and_leaves_the_frame_alone(frame):
    before = frame.copy()
    data, plain = load(frame), make_dataset(frame.iloc[:, :-1], frame["revenue"], "regression")
    np.testing.assert_array_equal(data.X, plain.X)
    np.testing.assert_array_equal(data.y, frame["revenue"])
    assert (data.feature_names, data.categorical) == (plain.feature_names, (1,))
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"target": "member"},
        {"target": "city", "weight": "revenue", "group": "shop", "time": "day"},
        {"categorical": ["shop", "price"]},
    ],
)
def test_every_form_has_one_fingerprint(frame, tmp_path, options):
    frame.to_csv(tmp_path / "a.csv")
    frame.to_csv(tmp_path / "b.csv.gz", sep=";", decimal=",", na_rep="?", date_format="%d.%m.%Y %H:%M", index=False)
    frame.to_excel(tmp_path / "c.xlsx", index=False, startrow=2, startcol=1)
    frame.to_parquet(tmp_path / "d.parquet")
    narrow = frame.astype({"city": "category", "price": "float32", "revenue": "float32", "shop": "float64"})
    narrow.to_parquet(tmp_path / "e.parquet")
    frames = [
        frame,
        narrow,
        frame.astype(object),
        frame.astype(str),
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.set_axis([7] * N),
        frame.assign(day=frame["day"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        frame.assign(revenue=[Decimal(str(value)) for value in frame["revenue"]]),
    ]
    prints = [load(source, **options).fingerprint for source in (*frames, *sorted(tmp_path.iterdir()))]
    assert prints == [prints[0]] * 14


def test_declared_categories_stay_categories(frame, tmp_path):
    declared = frame.astype({"shop": "category"})
    declared.to_parquet(tmp_path / "a.parquet")
    sources = (declared, tmp_path / "a.parquet")
    assert {load(source).fingerprint for source in sources} == {load(frame, categorical="shop").fingerprint}


def test_dates_far_from_now(frame):
    data = load(frame.assign(day=["9999-12-31", "1500-01-01"] * (N // 2)))
    assert data.X[:2, 0].tolist() == np.array(["9999-12-31", "1500-01-01"], "datetime64[D]").astype(int).tolist()


def test_the_notes_say_what_was_understood(frame, tmp_path):
    frame.loc[:2, "revenue"] = np.nan
    frame.assign(void=np.nan).iloc[:, [0, 6, 1, 2, 3, 4, 5]].to_csv(tmp_path / "sales.csv", index=False)
    data = load(tmp_path / "sales.csv", drop=["day"])
    said = "\n".join(data.notes)
    gaps = frame[3:].isna().sum()
    for part in (
        "117 rows and 4 features",
        "separated by commas",
        "Target: 'revenue', the last column",
        "Task: regression",
        "1 categorical feature: 'city'",
        f"{gaps.sum()} missing values: 'city' ({gaps['city']})",
        "Dropped 3 rows without a target",
        "Dropped as asked: 'day'",
        "Dropped for having no values: 'void'",
    ):
        assert part in said
    assert str(tmp_path) not in said and "Warning" not in said
    assert data.fingerprint == load(frame[3:].drop(columns="day")).fingerprint and data.X.flags.c_contiguous


@pytest.mark.parametrize(
    ("cycle", "options", "task", "classes"),
    [
        ([0.0, 1.0], {}, "binary", ("0", "1")),
        ([True, False, None], {}, "binary", ("False", "True")),
        (["b", "a", "c"], {}, "multiclass", ("a", "b", "c")),
        ([8, 9, 10, None], {}, "multiclass", ("8", "9", "10")),
        ([8, 9, 10], {"task": "poisson"}, "poisson", ()),
        ([100, 250, 900], {}, "regression", ()),
        ([0.5, 1.5, 2.5], {}, "regression", ()),
        ([0.5, 1.5, 2.5], {"task": "multiclass"}, "multiclass", ("0.5", "1.5", "2.5")),
        (["1"] * 10 + ["2", "other"], {"task": "multiclass"}, "multiclass", ("1", "2", "other")),
        (["None", "1", "2"], {}, "multiclass", ("1", "2", "None")),
        (["None", "1"], {}, "binary", ("None", "1")),
        (["None", "1", "2"], {"task": "multiclass"}, "multiclass", ("1", "2", "None")),
        (["None", "1", "2"], {"categorical": "revenue"}, "multiclass", ("1", "2", "None")),
        (["None", "1", "2"], {"missing": "None"}, "binary", ("2", "1")),
        (["NA", "1", "2"], {"missing": -999}, "binary", ("2", "1")),
        (["None", "0.5", "1.5", "2.5"], {}, "regression", ()),
        (range(40), {}, "regression", ()),
        (range(40), {"quantiles": (0.1, 0.9)}, "quantile", ()),
    ],
)
def test_task(frame, cycle, options, task, classes):
    data = load(frame.assign(revenue=list(cycle) * (N // len(cycle))), **options)
    assert (data.task, data.classes, data.quantiles) == (task, classes, options.get("quantiles", (0.5,)))


def test_names_and_positions(frame):
    assert len({load(frame, target=target).fingerprint for target in ("shop", "SHOP", 2, "2", -4, "-4")}) == 1
    assert "2" not in load(frame.rename(columns={"member": 2}), target="2").feature_names
    assert load(frame, weight="revenue").task == "binary"  # The last column without another role.


def test_a_number_that_is_a_name_is_no_position():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5)), columns=[1, 2, 3, 4, 5])
    data = load(frame, target=3, drop=[1])
    assert data.feature_names == ("2", "4", "5") and list(data.y) == list(frame[3])


def test_none_is_a_class(frame):
    grades = ["none", "1", "2"] * (N // 3)
    assert len(load(frame.assign(revenue=pd.Categorical(grades)))) == N
    assert "'none' is a class of the target (--missing 'none'" in warned(frame.assign(revenue=grades))


def months(form):
    return [form.format(y=2020 + i // 12, m=i % 12 + 1) for i in range(N)]


@pytest.mark.parametrize(
    ("form", "span"),
    [
        ("{m:02}.{y}", "2020-01-01 to 2029-12-01"),
        ("{m}/{y}", "2020-01-01 to 2029-12-01"),
        ("{y}.{m:02}", "2020.01 to 2029.12"),
    ],
)
def test_months_as_the_time_are_in_order(frame, form, span):
    data = load(frame.assign(day=months(form)), time="day")
    assert (np.diff(data.time) > 0).all() and f"It runs from {span}." in [note.detail for note in data.notes]


@pytest.mark.parametrize("dtype", [str, float])
@pytest.mark.parametrize("form", ["{y}.{m}", "{m}.{y}"])
def test_months_that_are_out_of_order_as_numbers(frame, form, dtype):
    frame["day"] = [dtype(month) for month in months(form)]
    with pytest.raises(ConfigError, match=r"index \d+: the time .* may be a month.* --numeric"):
        load(frame, time="day")
    assert list(load(frame, time="day", numeric="day").time) == list(frame["day"].astype(float))


def test_roles_are_not_features(frame):
    data = load(frame.set_index("day"), target="member", weight="revenue", group="shop", time="day")
    assert data.feature_names == ("city", "price")
    np.testing.assert_array_equal(data.weights, frame["revenue"])
    np.testing.assert_array_equal(data.groups, frame["shop"].rank(method="dense") - 1)
    np.testing.assert_allclose(data.time, (frame["day"] - pd.Timestamp("1970")) / pd.Timedelta(days=1))


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"target": "revenu"}, "did you mean 'revenue'"),
        ({}, {"target": 6}, "positions run from 0 to 5"),
        ({}, {"drop": ["cty"]}, "--drop: unknown column 'cty'"),
        ({"revenue": 3}, {}, "only one value"),
        ({"revenue": np.nan}, {}, "has no values"),
        ({"revenue": [np.inf, *range(N - 1)]}, {}, "index 0: the target 'revenue' is infinite"),
        ({"price": [*range(N - 1), 1e39]}, {}, "index 119: 1e.39 in column 'price'"),
        ({"revenue": [f"c{i}" for i in range(N)]}, {}, "another class in every row"),
        ({}, {"target": "city", "task": "regression"}, "holds text"),
        ({}, {"target": "city", "task": "binary"}, "3 classes"),
        ({}, {"task": "regression", "quantiles": 0.5}, "--quantiles needs"),
        ({}, {"target": "shop", "drop": 2}, "both --drop and --target"),
        ({}, {"categorical": 2, "numeric": "shop"}, "both --categorical and --numeric"),
        ({}, {"drop": [0, 1, 2, 3, 4]}, "at least one feature"),
        ({}, {"group": "city"}, "the group 'city' is missing"),
        ({"city": "x"}, {"time": "city"}, "not a number or a date"),
        ({"shop": -1}, {"weight": "shop"}, "is negative"),
        ({}, {"separator": "ab"}, "one ASCII character"),
        ({}, {"encoding": "klingon"}, "unknown encoding"),
        ({}, {"quantiles": (0.9, 0.1)}, "must increase"),
    ],
)
def test_refusals(frame, changes, options, message):
    with pytest.raises(ConfigError, match=message):
        load(frame.assign(**changes), **options)


def test_too_many_classes():
    with pytest.raises(ConfigError, match="limit of 1,000 classes"):
        load(pd.DataFrame({"x": 1, "y": [f"c{i}" for i in range(1001)] * 2}))


@pytest.mark.parametrize("write", ["to_csv", "to_parquet", "to_excel"])
def test_a_test_file_is_matched_by_name(frame, tmp_path, write):
    frame.loc[[5, 110], "revenue"] = np.nan
    frame[:100].assign(id=1).to_csv(tmp_path / "train.csv", index=False)
    getattr(frame[100:].iloc[:, ::-1].assign(more=1), write)(path := tmp_path / "test.xlsx", index=False)
    data = load(tmp_path / "train.csv", test_file=path, drop="id")
    np.testing.assert_array_equal(data.X, load(frame).X)
    assert data.test_rows == 19 and "only the test file has them: 'more'" in "\n".join(data.notes)
    with pytest.raises(ConfigError, match="lacks 'id'"):
        load(tmp_path / "train.csv", test_file=path, target="revenue")


def test_a_test_file_shares_the_reading_of_each_column(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("size;code;y\n0,5;A;no\n2;7;yes\n3;B;no\n")
    test.write_text("size;code;y\n1.250;7;yes\n")
    assert load(train, test_file=test).X[[1, 3]].tolist() == [[2, 0], [1250, 0]]
    test.write_text("size;code;y\n1;7;yes.\n")
    with pytest.raises(ConfigError, match="spelled nearly alike"):
        load(train, test_file=test)
    test.write_text("size;code;y\n1;7;ja\n")
    with pytest.raises(ConfigError, match="shares no class"):
        load(train, test_file=test)


def test_a_test_file_has_a_header_if_the_training_file_has(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("red,yes\nblue,no\nred,no\nblue,yes\n")
    test.write_text("red,yes\nblue,no\n")
    assert load(train, test_file=test).test_rows == 2


def test_warnings(frame):
    rng, y = np.random.default_rng(1), frame["revenue"]
    ids = {"row": rng.permutation(N), "name": [f"n{i}" for i in range(N)], "userId": rng.integers(0, 10**6, N)}
    assert "'row', 'name', 'userId' looks like an identifier" in warned(frame.assign(**ids), target="revenue")
    assert "'tax' gives the target away" in warned(frame.assign(tax=-np.log(y)), target="revenue")
    leaks = frame.assign(copy=frame["member"].map({True: "a", False: "b"}), gap=y.where(frame["member"]))
    assert "'copy', 'gap' gives the target away" in warned(leaks, target="member")
    assert "class 'Rome' (2 rows)" in warned(frame.assign(city=["Rome"] * 2 + list(frame["city"][2:])), target="city")
    assert "different. 'OSLO', 'Oslo'" in warned(frame.assign(city=["OSLO", *frame["city"][1:]]))


def test_classes_that_are_spelled_alike_need_a_decision(frame):
    frame["revenue"] = ["yes", "Yes", "no"] * (N // 3)
    with pytest.raises(ConfigError, match="'yes', 'Yes', which are spelled nearly alike"):
        load(frame)
    assert len(load(frame, task="multiclass").classes) == 3


def test_a_total_without_a_label_is_dropped(frame):
    total = pd.DataFrame({"revenue": [frame["revenue"].sum()]}, index=[N])
    data = load(pd.concat([frame, total]))
    assert list(data.y) == list(frame["revenue"]) and any("a total" in note.text for note in data.notes)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_sound_data_draws_no_warning(name):
    assert not warned(getattr(datasets, f"load_{name}")(as_frame=True).frame)


def test_a_rare_class_makes_no_leak():
    rng = np.random.default_rng(0)
    assert not warned(pd.DataFrame({"x": rng.normal(size=20_000), "y": np.arange(20_000) < 25}))


def test_the_matrix_is_not_copied(tmp_path):
    matrix = np.random.default_rng(0).random((100_000, 50), dtype=np.float32)
    pd.DataFrame(matrix).rename(columns=str).to_parquet(tmp_path / "large.parquet", use_dictionary=False)
    load(pd.DataFrame(matrix[:30]))
    tracemalloc.start()
    data = load(tmp_path / "large.parquet")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(data.X, matrix[:, :-1])
    assert peak < 1.5 * matrix.nbytes and np.shares_memory(data.X, data.source.table.to_numpy())


def test_counts_that_are_taken_for_classes_get_a_hint(frame):
    counts = frame.assign(revenue=np.random.default_rng(0).poisson(0.7, N).clip(max=3))
    (hint,) = [note for note in load(counts).notes if "0 to 3" in note]
    assert (hint.level, hint.subject) == ("warning", "target") and "--task poisson" in hint
    assert "poisson" not in warned(counts, task="multiclass")
    for name, task in {"numclaims": "poisson", "ChildCount": "poisson", "country": "multiclass"}.items():
        assert load(counts.rename(columns={"revenue": name})).task == task


def test_exposure_offset_power_and_positive(frame):
    frame = frame.assign(years=frame["revenue"] + 0.1).drop(columns="revenue")
    data = load(frame, target="shop", exposure="years")
    assert data.task == "poisson" and "years" not in data.feature_names
    np.testing.assert_array_equal(data.exposure, frame["years"])
    logs = load(frame.assign(years=np.log(frame["years"])), target="shop", offset="years", power=1.2)
    assert (logs.task, logs.power) == ("tweedie", 1.2)
    np.testing.assert_allclose(logs.exposure, data.exposure)
    np.testing.assert_array_equal(load(frame, target="member", positive="false").y, ~frame["member"])
    with pytest.raises(ConfigError, match="index 0: the exposure 'years' is not positive"):
        load(frame.assign(years=0), target="shop", exposure="years")


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow(frame, convert):
    frame.loc[3, "revenue"] = np.nan
    data = load(table := convert(frame), drop="shop")
    assert data.fingerprint == load(frame, drop="shop").fingerprint
    assert type(data.raw_features()) is type(table) and data.raw_features().shape == (N - 1, 4)


def test_ordered_categories_keep_their_order(frame, tmp_path):
    sizes = pd.Categorical.from_codes(np.arange(N) % 3, ["small", "medium", "large"], ordered=True)
    frame.assign(city=sizes).to_parquet(tmp_path / "a.parquet")
    for source in (frame.assign(city=sizes), tmp_path / "a.parquet"):
        assert load(source).X[:3, 1].tolist() == [0, 1, 2] and load(source).categorical == ()
        assert load(source, categorical="city").categorical == (1,)
        assert load(source, target="city").classes == ("small", "medium", "large")


def test_an_estimator_gets_the_frame_as_the_user_has_it(frame):
    frame = frame.assign(day=frame["day"].astype(str), void=np.nan, revenue=[1.0, 2.0, None] * (N // 3))
    frame = frame.rename(columns={"price": "unit  price"}).set_axis([f"r{i}" for i in range(N)])
    data = load(frame, target="revenue", group="shop")
    kept = frame.dropna(subset="revenue")
    pd.testing.assert_frame_equal(data.raw_features(), kept.drop(columns=["shop", "revenue"]))
    pd.testing.assert_series_equal(data.raw_target(), kept["revenue"])
    assert [type(label) for label in data.labels] == [float, float] and list(data.source.others) == ["shop"]
    pd.testing.assert_frame_equal(data.encoding.select(kept.iloc[:, ::-1]), data.raw_features())
    np.testing.assert_array_equal(data.encoding.encode(kept.iloc[:, ::-1]), data.X)


def test_one_new_row_is_read_as_the_file_was(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(
        "day;price;zip;land;size;y\n31/01/2024;0,5;01234;DE;1.50;1\n13/02/2024;3;7;?;big;\n"
        "01/02/2024;1.250;98765;NA;1.5;2\n02/02/2024;?;01234;US;small;4\n"
    )
    data = load(path, categorical="size")
    encoding = pickle.loads(pickle.dumps(data.encoding))
    raw = pd.read_csv(path, sep=";", dtype=str, keep_default_na=False)
    assert data.row_labels.tolist() == [0, 2, 3] and data.X[1, 1] == 1250
    for row, expected in zip(data.row_labels, data.X, strict=True):
        np.testing.assert_array_equal(encoding.encode(raw.loc[[row]])[0], expected)
    np.testing.assert_array_equal(encoding.encode(data.raw_features()), data.X)


def test_features_and_target_given_apart(frame):
    X, y = frame.drop(columns="revenue").set_axis(range(N, 0, -1)), frame["revenue"].set_axis(range(N, 0, -1))
    data = load_arrays(X, y.sort_index(), TableOptions(drop=-1, group="shop"))
    assert data.fingerprint == load(frame, drop="member", group="shop").fingerprint
    assert load_arrays(pl.from_pandas(X), list(y)).fingerprint == load(frame).fingerprint
    for matrix in (np.eye(N), sparse.eye(N, format="csr")):
        data = load_arrays(matrix, np.arange(N) % 3)
        assert data.task == "multiclass" and type(data.raw_features()) is type(matrix)
    with pytest.raises(ConfigError, match="weight needs X to be a DataFrame"):
        load_arrays(np.eye(N), y, TableOptions(weight=0))
    with pytest.raises(ConfigError, match="one value for each of 120 rows"):
        load_arrays(X, y[:5])


@pytest.fixture(params=["pandas", "text", "polars", "arrow", "file"])
def given(request, frame, tmp_path):
    frame.loc[[0, 7], "revenue"] = np.nan
    frame.to_csv(tmp_path / "a.csv", index=False)
    forms = {"pandas": frame, "text": frame.astype({"day": str}), "file": tmp_path / "a.csv"}
    return (forms | {"polars": pl.from_pandas(frame), "arrow": pa.table(frame)})[request.param]


def test_any_column_can_be_had_and_features_left_out(given, frame):
    data, rows = load(given, drop="price", group="shop").take(np.array([6, 0])), [8, 1]
    assert data.row_numbers.tolist() == rows
    for name in ("price", "shop", "member"):
        np.testing.assert_array_equal(data.column(name), frame[name][rows])
    fewer = data.with_columns(["member", "city"])
    assert (fewer.feature_names, fewer.categorical) == (("city", "member"), (0,))
    assert list(to_frame(fewer.raw_features())) == ["city", "member"]
    np.testing.assert_array_equal(fewer.X, data.X[:, 1:])
    np.testing.assert_array_equal(fewer.encoding.encode(frame.loc[rows]), fewer.X)
    with pytest.raises(ConfigError, match="did you mean 'price'"):
        data.column("prize")


def test_a_pipeline_can_have_the_time_and_the_group(given, frame):
    declared = load(given, time="day", group="shop")
    later = with_role(with_role(load(given), "group", "shop"), "time", "day")
    assert declared.fingerprint == later.fingerprint and declared.dated and later.dated
    for data in (declared, later):
        table = data.take(np.array([6, 0])).raw_features(roles=True)
        assert type(table) is type(data.raw_features())
        for each in (to_frame(table), data.encoding.select(frame.loc[[8, 1]], roles=True)):
            assert list(each) == ["city", "price", "member", "shop", "day"]
            assert list(pd.to_datetime(each["day"])) == list(frame["day"][[8, 1]])
            assert list(each["shop"]) == list(frame["shop"][[8, 1]])


def test_the_time_and_the_group_can_be_features_too(given):
    data = load(given, time="day", group="shop", keep=["day", "shop"])
    np.testing.assert_array_equal(data.X, load(given).X)
    assert data.time is not None and data.raw_features(roles=True).shape == data.X.shape
    with pytest.raises(ConfigError, match="both --weight and --keep"):
        load(given, weight="shop", keep="shop")


def test_stored_notes_quote_nothing_but_names_and_classes(tmp_path):
    rows = [
        f"{['Secret', 'secret'][i % 2]},{i} secrets,{i if i else 'secret'},2024-W01,13/03/{47 + i},{i % 3}.5"
        for i in range(20)
    ]
    rows[3:3] = ["# secret comment", "Total secret,1 secrets,1,2024-W01,13/03/47,1"]
    top = "Secret title\n\na,b,c,d,e,y\n(secret),(secret),(secret),(secret),(secret),(secret)\n"
    (path := tmp_path / "secret.csv").write_text(top + "\n".join(rows) + "\n\nSource: the secret of ours\n")
    pd.read_csv(path, skiprows=2, comment="#")[1:-1].to_excel(
        tmp_path / "secret.xlsx", sheet_name="Secret", index=False
    )
    for data in (load(path, numeric="c", time="e", test_file=path), load(tmp_path / "secret.xlsx", numeric="c")):
        stored, shown = (" ".join(getattr(note, part) for note in data.notes).lower() for part in ("text", "detail"))
        for private in ("secret", "2024-w01", "13/03"):
            assert private in shown and private not in stored


@pytest.mark.parametrize("how", ["qid", "file"])
def test_queries_are_the_groups_of_a_ranking_task(tmp_path, how):
    for name, n in (("train", 12), ("test", 6)):
        queries = np.arange(n) // 3
        datasets.dump_svmlight_file(
            np.eye(n), np.arange(n) % 3, str(tmp_path / name), query_id=queries if how == "qid" else None
        )
        if how == "file":
            (tmp_path / f"{name}.query").write_text("3\n" * (n // 3))
    data = load(tmp_path / "train", test_file=tmp_path / "test")
    assert (data.task, data.X.shape, data.test_rows) == ("ranking", (18, 12), 6)
    assert data.groups.tolist() == list(np.arange(18) // 3) and data.y.tolist() == [0, 1, 2] * 6
    assert load(tmp_path / "train", task="regression").groups is not None
    assert (load(tmp_path / "train", drop="qid").groups, load(tmp_path / "train", drop="qid").task) == (
        None,
        "regression",
    )
    (tmp_path / "test.query").write_text("3\n2\n")
    with pytest.raises(ConfigError, match=r"counts 5 rows|remove one of them"):
        load(tmp_path / "test")
