"""What results, baselines and reports must not hold, replace or unpack."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from toy import cli

from boosters_eval import ConfigError, ResultCollection, compare, record_baseline

SMALL = {"libraries": ["lightgbm"], "seeds": 2, "n_estimators": 2, "params": "matched", "in_process": True}
FLAGS = "-l lightgbm --seeds 2 --trees 2 --in-process"


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"price": rng.normal(size=80).round(3), "city": rng.choice(["Secretville", "Hushton"], 80)})
    return table.assign(revenue=(table["price"] + rng.normal(size=80)).round(3))


def everything_in(folder):
    """The text of every file that we wrote, with parquet unpacked."""
    texts = []
    for path in Path(folder).rglob("*.*"):
        table = pq.read_table(path) if path.suffix == ".parquet" else None
        texts.append(f"{table.to_pylist()} {table.schema.metadata}" if table else path.read_text())
    return "\n".join(texts)


def write_all(results):
    for name in ("r.json", "r.csv", "r.parquet"):
        results.save(f"out/{name}")
    results.write_report("out/r.md", "out/r.html")


def test_no_title_path_or_token_reaches_a_file(sales, here, tmp_path_factory, capsys):
    path = tmp_path_factory.mktemp("privatefolder") / "sales.csv"
    path.write_text("Confidential figures\n\n" + sales.to_csv(index=False))
    results = compare(path, "revenue", command=f"boosters-eval compare {path} -l git+https://me:t0ken@x.org/a", **SMALL)
    write_all(results)
    text = everything_in("out")
    assert [word for word in ("Confidential", "privatefolder", "t0ken", "Secretville") if word in text] == []
    assert "Confidential" in capsys.readouterr().out and "revenue" in text
    record_baseline(results, "b.json")
    assert [word for word in ("Confidential", "t0ken", f'"{path}"') if word in (here / "b.json").read_text()] == []
    assert cli("baseline check --baseline b.json --tolerance 0 --in-process").exit_code == 0


def test_files_have_row_numbers_and_no_row_labels_or_quoted_values(sales, here):
    table = sales.set_axis([f"user{i}@example.org" for i in range(80)])
    table.iloc[0, 2], table.iloc[1:, 1] = np.nan, [f"Secretville {i // 2}" for i in range(79)]
    encoder = make_column_transformer((OneHotEncoder(), ["city"]))
    results = compare(table, "revenue", candidates={"mine": make_pipeline(encoder, Ridge())}, design="holdout", **SMALL)
    assert "Secretville" in str(results.analyse())  # the encoder's error names the level that it had not seen
    write_all(results)
    assert [word for word in ("example.org", "Secretville") if word in everything_in("out")] == []
    labels, numbers = (each.predictions()["row"] for each in (results, ResultCollection.load("out/r.parquet")))
    assert labels.tolist() == table.index[numbers].tolist()


def test_no_output_replaces_a_table(sales, here, monkeypatch):
    monkeypatch.setenv("HOME", str(here))
    for name in ("sales.csv", "train"):
        sales.to_csv(name, index=False)
    assert cli("compare sales.csv --results r.parquet", FLAGS).exit_code == 0
    assert cli("baseline record train -o b.json", FLAGS).exit_code == 0
    for command in (
        "report r.parquet --results sales.csv",
        "report r.parquet --results ~/sales.csv",
        "baseline check --baseline b.json -o train",
        "baseline check --baseline b.json -o ~/train",
        "baseline diff b.json b.json -o train",
    ):
        done = cli(command)
        assert (done.exit_code, "will not write" in done.output) == (3, True), command
    assert (here / "sales.csv").read_text() == (here / "train").read_text() == sales.to_csv(index=False)
    assert [cli("report r.parquet --results again.csv").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("column", "ours", "words"),
    [
        (lambda: pa.nulls(3_000_000, pa.int8()), False, "not a boosters-eval results file"),
        (lambda: pa.nulls(3_000_000, pa.int8()), True, "3,000,000 trials"),
        (lambda: pa.DictionaryArray.from_arrays(np.zeros(40_000, "int32"), ["x" * 10**5]), True, "texts unpack"),
    ],
)
def test_a_small_file_that_would_unpack_to_a_huge_one_is_refused(here, column, ours, words):
    header = {"boosters_eval": json.dumps({"format": "boosters-eval-results", "format_version": 3})}
    pq.write_table(pa.table({"dataset": column()}, metadata=header if ours else None), "r.parquet")
    with pytest.raises(ConfigError, match=words):
        ResultCollection.load("r.parquet")


def test_two_estimators_of_one_name_are_not_joined(sales):
    settings = {"seeds": 2, "in_process": True, "libraries": ["lightgbm"], "params": "matched", "n_estimators": 2}
    one, same, other = (compare(sales, candidates={"mine": Ridge(alpha)}, **settings) for alpha in (1, 1, 2))
    assert len(ResultCollection.concat([one, same])) == len(one)
    with pytest.raises(ConfigError, match="name of its own"):
        ResultCollection.concat([one, other])
