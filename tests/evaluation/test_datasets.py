from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from toy import cli

from boosters_eval import DATASETS, FULL_SUITE, DatasetInfo, UnavailableError, compare, run_suite
from boosters_eval.datasets import get_dataset
from boosters_eval.suite import customise

SHAPES = {
    "california": (20_640, 8, 0),
    "adult": (48_842, 14, 2),
    "abalone": (4_177, 8, 0),
    "wine_quality": (4_898, 11, 7),
    "satimage": (6_435, 36, 6),
    "breast_cancer": (569, 30, 2),
    "iris": (150, 4, 3),
    "diabetes": (442, 10, 0),
    "digits": (1_797, 64, 10),
    "concrete": (1_030, 8, 0),
    "ames": (2_930, 73, 0),
    "diamonds": (53_940, 9, 0),
    "protein": (45_730, 9, 0),
    "flights": (30_000, 9, 0),
    "doctor_visits": (5_912, 15, 0),
    "caravan": (5_822, 85, 2),
    "credit": (4_454, 13, 2),
    "splice": (3_190, 60, 3),
    "hpc_jobs": (4_331, 7, 4),
    "synthetic_multi_small": (1_000, 10, 3),
}


@pytest.mark.parametrize("name", SHAPES)
def test_published_shapes(name):
    data = DATASETS[name].load()
    assert (*data.X.shape, len(data.classes)) == SHAPES[name]
    assert data.fingerprint == DATASETS[name].load().fingerprint


@pytest.mark.nightly
def test_every_built_in_data_set_beats_a_constant():
    suite = customise(FULL_SUITE, libraries=["lightgbm"], boosters=["gbdt"], seeds=1, training={"n_estimators": 5})
    results = run_suite(suite, in_process=True)
    skipped = results.table.query("status != 'ok'")
    assert (results.exit_code, skipped["dataset"].tolist()) == (0, ["covertype"])
    assert "BOOSTERS_EVAL_DATA" in skipped["message"].iloc[0]
    floors = results.table.set_index("dataset")["floor"]
    assert all(row.mean < floors[row.dataset] for row in results.summary().itertuples())
    assert results.table.query("dataset == 'satimage'")[["n_train", "n_test"]].values.tolist() == [[4435, 2000]]


def test_labels_of_any_type_and_order_give_the_same_scores():
    X, y = datasets.load_iris(return_X_y=True)
    labels = {"codes": y, "text": np.array(["a", "b", "c"])[y], "gaps": np.array([-5, 2, 10])[y]}
    labels |= {"ordered": pd.Categorical.from_codes(2 - y, ["c", "b", "a"])}
    labels["mixed"] = pd.Series(["(", 1, "a"]).iloc[y]
    sources = [DatasetInfo(lambda y=values: (X, y), "multiclass", name=name) for name, values in labels.items()]
    table = compare(sources, params="matched", libraries=["xgboost"], seeds=1, n_estimators=5, in_process=True).table
    assert (table["status"] == "ok").all()
    assert table["logloss"].nunique() == 1


def test_a_loader_that_crashes_costs_only_its_rows():
    broken = DatasetInfo(lambda: 1 / 0, "regression", name="broken")
    results = compare([broken, "iris"], params="matched", libraries=["lightgbm"], seeds=1, in_process=True)
    assert results.table["status"].tolist() == ["failed", "ok"]
    assert "ZeroDivisionError" in results.to_markdown()


def test_covertype_is_downloaded_once_and_sampled_by_class(monkeypatch):
    frame = pd.DataFrame({"Elevation": np.arange(60_000) % 999, "Cover_Type": np.repeat([1, 2], [54_000, 6_000])})
    with mock.patch.object(datasets, "fetch_covtype", return_value=SimpleNamespace(frame=frame)) as fetch:
        with pytest.raises(UnavailableError, match="offline"):
            DATASETS["covertype"].load()
        assert cli("compare covertype").exit_code == 2
        monkeypatch.setenv("BOOSTERS_EVAL_OFFLINE", "0")
        fetch.side_effect = OSError("no route")
        with pytest.raises(UnavailableError, match="no route"):
            DATASETS["covertype"].load()
        fetch.side_effect = None
        assert sorted(np.bincount(DATASETS["covertype"].load().y.astype(int))) == [5_000, 45_000]
        assert len(DATASETS["covertype_full"].load()) == 60_000
    assert fetch.call_count == 2


def test_datagen_files_appear_as_data_sets(here, monkeypatch):
    monkeypatch.setenv("BOOSTERS_EVAL_DATA", str(here / "data"))
    monkeypatch.setattr("boosters_eval.datasets.synthetic._CHUNK_VALUES", 600)
    for name in ("one", "iris"):
        assert cli(f"datagen --rows 250 --features 6 --task poisson -o data/{name}.parquet").exit_code == 0
    data = get_dataset("one").load()
    assert (data.X.shape, data.task, len(np.unique(data.X, axis=0))) == ((250, 6), "poisson", 250)
    assert data.fingerprint == get_dataset("iris.parquet").load().fingerprint
    assert cli("compare one --results data/one.parquet").exit_code == 3
    assert "one.parquet in the data folder" in cli("list datasets").output
