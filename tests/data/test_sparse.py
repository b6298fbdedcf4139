"""Sparse input stays sparse, and means what its dense form means."""

import io
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from boosters_eval import compare, make_dataset, read_table
from boosters_eval.designs import Holdout, plan_splits
from boosters_eval.errors import ConfigError
from boosters_eval.tables import TableOptions, load_arrays, load_table

rng = np.random.default_rng(0)
DENSE = (rng.normal(size=(200, 30)) * (rng.random((200, 30)) < 0.3)).round(2)
Y = (DENSE[:, 1] + rng.normal(size=200) / 10).round(3) + 0.0


def libsvm(path, X, y):
    dump_svmlight_file(X, y, file := io.BytesIO(), zero_based=False)
    path.write_bytes(file.getvalue())
    return path


def test_every_way_to_store_a_matrix_has_one_fingerprint(tmp_path):
    coo = sparse.coo_matrix(DENSE)
    rows, columns = np.tile(coo.row, 2), np.tile(coo.col, 2)
    halves = sparse.coo_array((np.r_[coo.data, coo.data, 0] / 2, (np.r_[rows, 0], np.r_[columns, 0])), DENSE.shape)
    forms = [coo, halves, sparse.csc_array(DENSE), sparse.lil_matrix(DENSE), sparse.csr_array(DENSE, dtype=np.float32)]
    made = [*(load_arrays(X, Y) for X in forms), load_table(libsvm(tmp_path / "train", DENSE, Y))]
    assert len({data.fingerprint for data in made}) == 1 and all(data.sparse for data in made)
    assert_array_equal(made[0].X.toarray(), np.float32(DENSE))
    assert made[0].fingerprint != load_arrays(sparse.csr_array(DENSE[:, ::-1]), Y).fingerprint


def test_memory_follows_the_entries():
    entries = (rng.random(20_000), (np.arange(20_000) // 10, rng.integers(50_000_000, size=20_000)))
    X, y = (
        sparse.coo_array(entries, (2000, 50_000_000)).tocsr()[np.r_[:2000, :500]],
        rng.random(2000)[np.r_[:2000, :500]],
    )
    load_arrays(X[:50], y[:50])
    tracemalloc.start()
    plan = plan_splits(load_arrays(X, y))
    train, test = plan.design.split(plan.data, 1).parts()
    size, _ = len(pickle.dumps(plan.data)), plan.data.fingerprint
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6 and size < 1e6 and train.X.shape[1] == 50_000_000
    assert not set(train.y) & set(test.y), "the repeated rows stay on one side"


def test_rows_that_are_equal_by_chance_are_not_kept_together():
    codes = rng.integers(0, 3, (2000, 3))
    X = sparse.csr_array(np.eye(3)[codes].reshape(2000, -1))
    assert (
        plan_splits(make_dataset(X, codes[:, 0] + rng.normal(size=2000) > 1, "binary"), Holdout()).data.together is None
    )


def test_missing_and_infinite_entries():
    assert make_dataset(sparse.csr_array([[np.nan], [1]]), [0, 1], "binary").has_missing
    assert not make_dataset(sparse.csr_array((2, 1)), [0, 1], "binary").has_missing
    with pytest.raises(ConfigError, match="column 1 holds a value that is infinite"):
        make_dataset(sparse.csr_array([[0, 1e39], [1, 0]]), [0, 1], "binary")


def test_options_and_a_test_file_keep_a_libsvm_file_sparse(tmp_path):
    narrow = DENSE[150:] * (np.arange(30) < 25)
    options = TableOptions(test_file=libsvm(tmp_path / "test", narrow, Y[150:]), drop="feature_3")
    data = load_table(libsvm(tmp_path / "train", DENSE[:150], Y[:150]), options)
    expected = np.delete(np.float32(np.r_[DENSE[:150], narrow]), 2, axis=1)
    assert_array_equal(data.X.toarray(), expected)
    assert data.test_rows == 50 and list(data.feature_names[1:3]) == ["feature_2", "feature_4"]
    assert_array_equal(data.column("feature_3")[:150], DENSE[:150, 2])
    for new in (read_table(tmp_path / "test"), sparse.csr_array(narrow[:, :25]), narrow):
        assert_array_equal(data.encoding.encode(new).toarray(), expected[150:])
    dense = load_table(tmp_path / "train", TableOptions(categorical="feature_1", drop="feature_3"))
    assert_array_equal(dense.encoding.encode(read_table(tmp_path / "test"))[:, 1:], expected[150:, 1:])


def test_sparse_arff(tmp_path):
    text = "@relation r\n@attribute a real\n@attribute b {no,yes}\n@attribute y {u,v,w}\n@data\n"
    text += "{0 2.5,2 w}\n{0 ?,1 yes}\n{2 v}\n{}\n"
    (path := tmp_path / "t.arff").write_text(text)
    data = load_table(path)
    assert_array_equal(data.X.toarray(), [[2.5, 0], [np.nan, 1], [0, 0], [0, 0]])
    assert data.y.tolist() == [2, 0, 1, 0]
    assert data.encoding.encode(pd.DataFrame({"b": ["yes"], "a": [0]})).toarray().tolist() == [[0, 1]]
    assert load_table(path, TableOptions(target="b")).categorical == (1,)


def test_a_model_of_a_libsvm_file_predicts_one_that_lacks_the_last_feature(tmp_path):
    settings = {"seeds": 1, "n_estimators": 10, "params": "matched", "in_process": True, "quiet": True}
    model = compare(libsvm(tmp_path / "train", DENSE, Y), libraries=["lightgbm"], **settings).refit("lightgbm")
    new = DENSE[:20] * (np.arange(30) < 29)
    predicted = model.predict(read_table(libsvm(tmp_path / "new", new, Y[:20])))
    assert_array_equal(predicted, model.predict(sparse.csr_array(new)))
    assert np.corrcoef(predicted, Y[:20])[0, 1] > 0.8
