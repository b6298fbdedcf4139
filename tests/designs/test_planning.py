"""Rows are split as they will be met in use: found times and groups, and declared ones under every design."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms

from boosters_eval import make_dataset
from boosters_eval.designs import DESIGNS, ByGroup, ForwardInTime, Holdout, as_design, as_recorded, plan_splits
from boosters_eval.errors import ConfigError
from boosters_eval.tables import TableOptions, load_table

N = 1000
rng = np.random.default_rng(0)
DAY, WHO, X, NOISE = rng.integers(0, 500, N), rng.integers(0, 100, N), rng.normal(size=N), rng.normal(size=N)
DATE = pd.Timestamp("2022-01-01") + pd.to_timedelta(DAY, "D")
DRIFT, EFFECT, INCOME = rng.normal(size=500).cumsum()[DAY] / 5, rng.normal(size=100)[WHO], rng.normal(size=100)[WHO]
NAME = np.array([f"c{i}" for i in range(100)])[WHO]


def table(effect, **columns):
    return pd.DataFrame({**columns, "x": X, "y": X + NOISE + effect})


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    ("frame", "role"),
    [
        (table(DRIFT, when=DATE), {"time": "when"}),
        (table(DRIFT, when=DATE.astype(str), born=DATE - pd.Timedelta(days=9000)), {"time": "when"}),
        (table(DRIFT, timestamp=1_700_000_000 + 86_400 * DAY), {"time": "timestamp"}),
        (table(DRIFT, date=DATE.strftime("%Y%m%d").astype(int)), {"time": "date"}),
        (table(EFFECT, customer=NAME, when=DATE), {"group": "customer"}),
        (table(EFFECT, StoreID=10**9 + WHO, income=(1000 * INCOME).round()), {"group": "StoreID"}),
        (table(EFFECT, who=NAME, income=INCOME), {"group": "who"}),
        (table(EFFECT, user=WHO, email=NAME, since=pd.to_datetime(19_000 + WHO, unit="D")), {"group": "user"}),
    ],
)
def test_what_is_found_is_used_as_if_it_had_been_named(frame, role, classes):
    frame = frame.assign(y=pd.qcut(frame["y"], classes, labels=False)) if classes else frame
    plan, named = plan_splits(load_table(frame)), plan_splits(load_table(frame, TableOptions(**role)))
    assert plan.design == named.design == (ForwardInTime() if "time" in role else ByGroup())
    assert plan.data.fingerprint == named.data.fingerprint
    assert repr(*role.values()) in plan.notes[0].text and "--design holdout" in plan.notes[0].text
    assert as_recorded(load_table(frame), plan.design, plan.data.fingerprint).fingerprint == plan.data.fingerprint
    chosen = plan_splits(load_table(frame), Holdout())
    assert chosen.design == Holdout() and chosen.notes[0].level == "warning"


def test_an_index_of_dates_is_a_time():
    plan = plan_splits(load_table(table(DRIFT).set_axis(DATE)))
    assert plan.design == ForwardInTime() and (plan.data.time == DAY + 18_993).all()


def test_sales_of_the_same_shops_are_split_in_time_though_the_shops_hide_the_season():
    shop, week = np.tile(np.arange(40), 100), np.repeat(np.arange(100), 40)
    sales = 50 * rng.normal(size=40)[shop] + 3 * np.sin(week / 8) + rng.normal(size=4000)
    frame = pd.DataFrame({"shop_id": shop, "week": pd.to_datetime(7 * week, unit="D"), "sales": sales})
    plan = plan_splits(load_table(frame))
    assert plan.design == ForwardInTime() and plan.data.feature_names == ("shop_id",)


@pytest.mark.parametrize("seed", range(10))
def test_independent_rows_are_split_at_random(seed):
    rng = np.random.default_rng(seed + 1)  # 0 made the columns
    age, level = rng.integers(18, 80, N), rng.integers(0, 100, N)
    columns = {"when": DATE, "born": DATE[::-1], "customer_id": WHO, "row_id": np.arange(N), "age": age}
    columns |= {"birth_year": 2024 - age, "City": NAME[level], "lat": INCOME[level], "job": NAME[::-1]}
    effect = np.sin(age / 5) + EFFECT[level] + EFFECT[::-1] + rng.normal(size=N) - NOISE
    plan = plan_splits(load_table(table(effect, **columns)))
    assert (plan.design, plan.notes) == (Holdout(), [])


@pytest.mark.parametrize(
    ("frame", "calls"),
    [
        (table(DRIFT, DateOfBirth=DATE), ["time='DateOfBirth'"]),
        (table(DRIFT, d=pd.to_datetime(40 * DAY - 10_000, unit="D")), ["time='d'"]),
        (table(DRIFT, ordered=DATE, shipped=DATE + pd.Timedelta(days=2)), ["time='ordered'", "time='shipped'"]),
        (table(EFFECT + EFFECT[::-1], user=WHO, item_id=WHO[::-1]), ["group='user'", "group='item_id'"]),
        (table(EFFECT + DRIFT, user=WHO, when=DATE), ["time='when'", "group='user'"]),
        (table(DRIFT, when=DATE.where(np.arange(N) > 3)), ["some rows lack it"]),
    ],
)
def test_where_the_table_cannot_tell_the_calls_are_given(frame, calls):
    with pytest.raises(ConfigError, match="design='holdout'") as refusal:
        plan_splits(load_table(frame))
    assert all(call in str(refusal.value) for call in calls)
    assert plan_splits(load_table(frame), Holdout()).design == Holdout()


def test_a_design_that_needs_a_time_takes_the_only_date():
    assert plan_splits(load_table(table(0, when=DATE)), ForwardInTime(3)).data.feature_names == ("x",)
    with pytest.raises(ConfigError, match="name a time column"):
        plan_splits(load_table(table(0, a=DATE, b=DATE[::-1])), ForwardInTime(3))


SPLITTERS = [ms.KFold(3), ms.ShuffleSplit(2), ms.GroupKFold(3), ms.TimeSeriesSplit(3), 5, "5"]
USABLE = {
    ("groups",): {"holdout", "cv", "5", "group", "group-cv", "GroupKFold"},
    ("time",): {"holdout", "cv", "5", "time", "TimeSeriesSplit"},
    ("groups", "time"): {"holdout", "cv", "5", "time"},
}


@pytest.mark.parametrize("roles", USABLE)
@pytest.mark.parametrize("asked", [*DESIGNS, *SPLITTERS], ids=str)
def test_every_design_keeps_groups_apart_and_time_in_order_or_is_refused(asked, roles):
    order = np.argsort(DAY)
    columns = {role: {"groups": WHO, "time": DAY}[role][order] for role in roles}
    data = make_dataset(X[:, None], NOISE, "regression", **columns)
    if str(asked).partition("(")[0] not in USABLE[roles]:
        with pytest.raises(ConfigError):
            plan_splits(data, as_design(asked))
        return
    design = plan_splits(data, as_design(asked)).design
    for fold in range(design.n_folds):
        split = design.split(data, 7, fold)
        for each in (split, design.validation_split(split, 0.2, 7)):
            assert "groups" not in roles or not set(data.groups[each.train]) & set(data.groups[each.test])
            assert "time" not in roles or data.time[each.train].max() <= data.time[each.test].min()


def test_a_given_test_set_must_respect_the_groups_too():
    def plan(groups):
        return plan_splits(make_dataset(X[:, None], NOISE, "regression", groups=groups, test_rows=200))

    with pytest.raises(ConfigError, match="one group on both sides"):
        plan(WHO)
    apart = plan(np.arange(N) // 10)
    inner = apart.design.validation_split(apart.design.split(apart.data, 1), 0.2, 1)
    assert apart.design.kind == "competition" and not set(inner.train // 10) & set(inner.test // 10)


@pytest.mark.parametrize(("unit", "gap", "horizon"), [("D", "4W", "7D"), ("h", "28h", "420min"), (None, 28, 7)])
def test_gap_and_horizon(unit, gap, horizon):
    steps = np.repeat(np.arange(100), 3)
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(steps, unit) if unit else steps
    data = make_dataset(X[:300, None], NOISE[:300], "regression", time=time)
    design = as_design(f"time:3,gap={gap},horizon={horizon}").for_data(data)
    assert as_design(design.spec()) == design
    for fold, first in enumerate((79, 86, 93)):
        split = design.split(data, 1, fold)
        assert set(steps[split.test]) == set(range(first, first + 7)) and set(steps[split.train]) == set(
            range(first - 28)
        )
        inner = design.validation_split(split, 0.1, 1)
        assert steps[inner.test].min() - steps[inner.train].max() == 29


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gap=3M", "such as 4W"),
        ("gap=-1", "such as 4W"),
        ("gap=28D", "needs dates"),
        ("gap=400", "no rows to train on"),
        ("horizon=100", "no rows to train on"),
        ("horizon=0", "has no rows"),
        ("horizon=7,test_fraction=0.3", "not both"),
    ],
)
def test_a_bad_gap_or_horizon_is_refused(text, message):
    with pytest.raises(ConfigError, match=message):
        as_design(f"time:5,{text}").for_data(make_dataset(X[:, None], NOISE, "regression", time=DAY))


@pytest.mark.parametrize("copies", ["anywhere", "together", "auto"])
@pytest.mark.parametrize("positive", ["bad", "good"])
def test_a_run_can_be_repeated_under_other_defaults(positive, copies):
    frame = pd.concat([table(DRIFT, when=DATE).assign(y=np.where(DRIFT > 1, "bad", "good"))] * 2)
    run = plan_splits(load_table(frame, TableOptions(positive=positive)), Holdout(), copies)
    again = as_recorded(load_table(frame), run.design, run.data.fingerprint)
    assert again.labels == run.data.labels
    assert plan_splits(again, run.design, "anywhere").data.fingerprint == run.data.fingerprint


@pytest.mark.parametrize("design", [None, "holdout", "cv:3", "time"])
def test_queries_stay_whole(design):
    queries = np.r_[WHO[:800] % 80, 80 + WHO[800:] % 20]
    columns = {"time": queries // 2} if design == "time" else {"test_rows": 200}
    data = make_dataset(WHO[:, None] % 7, DAY % 3, "ranking", groups=queries, **columns)
    plan = plan_splits(data, design and as_design(design))
    assert plan.design.units(plan.data) is data.groups
    split = plan.design.split(plan.data, 1)
    inner = plan.design.validation_split(split, 0.2, 1)
    for rows in (split.train, split.test, inner.train, inner.test):
        assert sorted(rows) == list(np.flatnonzero(np.isin(queries, queries[rows])))


def test_a_column_that_is_found_can_stay_a_feature():
    frame = table(DRIFT, when=DATE)
    assert plan_splits(load_table(frame, TableOptions(keep="when"))).data.feature_names == ("when", "x")
    with pytest.raises(ConfigError, match="keep='when'"):
        plan_splits(load_table(frame)).data.with_columns(["when"])


def test_a_row_number_that_gives_the_target_away_is_no_feature():
    frame = table(0).sort_values("y").assign(Id=np.arange(N))[["Id", "x", "y"]]
    plan = plan_splits(load_table(frame), as_design(5))
    assert plan.data.feature_names == ("x",) and "--keep" in plan.notes[0].text
    assert list(plan.data.raw_features(roles=True)) == ["x", "Id"]
    kept = plan_splits(load_table(frame, TableOptions(keep="Id")))
    for run in (plan, kept):
        again = as_recorded(load_table(frame), run.design, run.data.fingerprint)
        assert plan_splits(again, run.design).data.feature_names == run.data.feature_names
    assert kept.data.feature_names == ("Id", "x")
