"""A sparse matrix stays sparse on its way to a worker, and the store tells two of them apart."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from boosters_eval import compare, make_dataset
from boosters_eval.execution.workers.sharing import share

X = sparse.random_array((300, 5_000_000), density=2e-7, rng=0, format="csr")  # 6 GB if it were dense
X = sparse.hstack([sparse.csr_array(np.arange(300.0)[:, None] % 2), X], format="csr")
y = 3 * X[:, [0]].toarray().ravel() + np.random.default_rng(0).normal(0, 0.1, 300)


def test_the_shared_files_follow_the_entries(tmp_path):
    shared, rows = share(make_dataset(X, y, "regression"), tmp_path), np.array([7, 3, 3])
    assert sum(file.path.stat().st_size for file in shared.files.values()) < 50_000
    assert abs(shared.take(rows).X - X[rows].astype(np.float32)).sum() == 0


@pytest.mark.nightly
def test_workers_fit_sparse_rows_and_the_store_sees_a_moved_entry():
    narrow, settings = X[:, :50], {"libraries": ["lightgbm"], "seeds": 1, "params": "matched", "max_depth": 2}
    first = compare(narrow, y, candidates={"ridge": Ridge(alpha=0.01)}, **settings).table
    assert first["rmse"].tolist() == pytest.approx([0.1, 0.1], abs=0.03)
    assert compare(narrow, y, **settings).table["reused"].all()
    assert not compare(narrow[:, ::-1], y, **settings).table["reused"].any()
