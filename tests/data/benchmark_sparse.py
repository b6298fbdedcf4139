"""A run on sparse data, beside a plain loop over the libraries: `python tests/data/benchmark_sparse.py [ENTRIES...]`.

Each side is a new process that starts from the saved matrix, imports included. Both fit XGBoost and LightGBM with the
same parameters, one fit at a time on one thread, on two holdouts of a fifth.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from scipy import sparse

ROWS, COLUMNS, SEEDS, TREES, DEPTH = 20_000, 200_000, 2, 10, 3
LIBRARIES = ["xgboost", "lightgbm"]


def documents(entries):
    """Exactly `entries` counts of words, a few of which are common, and a class that depends on the commonest."""
    rng = np.random.default_rng(0)
    words = (COLUMNS ** rng.random(2 * entries)).astype(np.int64) - 1  # Zipf's law
    cells = rng.permutation(np.unique(rng.integers(ROWS, size=2 * entries) * COLUMNS + words))[:entries]
    X = sparse.csr_matrix((rng.geometric(0.7, entries).astype(float), np.divmod(cells, COLUMNS)), (ROWS, COLUMNS))
    signal = X[:, :50] @ rng.normal(size=50)
    return X, (signal + signal.std() / 2 * rng.normal(size=ROWS) > np.median(signal)).astype(int)


def ours(X, y, native):
    from boosters_eval import compare

    results = compare(X, y, LIBRARIES, SEEDS, params="matched", n_estimators=TREES, max_depth=DEPTH, jobs=1, quiet=True)
    assert (results.table["status"] == "ok").all()
    return results.table["logloss"].mean()


def plain(X, y, native):
    import lightgbm
    import xgboost
    from sklearn.metrics import log_loss
    from sklearn.model_selection import train_test_split

    losses = []
    for seed in range(SEEDS):
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=seed, stratify=y)
        rows = xgboost.QuantileDMatrix(X_train, y_train, max_bin=native["xgboost"].get("max_bin"), nthread=1)
        losses.append(log_loss(y_test, xgboost.train(native["xgboost"], rows, TREES).inplace_predict(X_test)))
        model = lightgbm.train(native["lightgbm"], lightgbm.Dataset(X_train, y_train), TREES)
        losses.append(log_loss(y_test, model.predict(X_test, num_threads=1)))
    return np.mean(losses)


def native_parameters(X):
    from boosters_eval import BenchmarkConfig, TrainingConfig
    from boosters_eval.runners import get_runner

    config = BenchmarkConfig(
        task="binary", training=TrainingConfig(n_estimators=TREES, max_depth=DEPTH), sparse_shape=(*X.shape, X.nnz)
    )
    native = {name: get_runner(name).translate(config).native for name in LIBRARIES}
    del native["xgboost"]["num_boost_round"], native["lightgbm"]["num_iterations"]
    return native


def measure(side, folder):
    """Seconds, CPU seconds, the peak of the memory of all its processes in MB, and the mean log loss."""
    before, start, peak = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter(), 0
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"BOOSTERS_EVAL_CACHE": cache}
        run = psutil.Popen([sys.executable, __file__, side, folder], stdout=subprocess.PIPE, env=environment)
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [run, *run.children(recursive=True)]))
            time.sleep(0.25)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return time.perf_counter() - start, cpu, peak / 1e6, float(run.stdout.read().split()[-1])


def main(sizes):
    print("| Entries | Who | Seconds | CPU seconds | Peak, MB | Log loss | Seconds / plain |\n" + "|---" * 7 + "|")
    for entries in sizes:
        with tempfile.TemporaryDirectory() as folder:
            X, y = documents(entries)
            sparse.save_npz(Path(folder, "X.npz"), X, compressed=False)
            Path(folder, "rest.json").write_text(json.dumps([y.tolist(), native_parameters(X)]))
            found = {side: measure(side, folder) for side in ("plain", "ours")}
        for side, (seconds, cpu, peak, loss) in found.items():
            ratio = seconds / found["plain"][0]
            print(
                f"| {X.nnz:,} | {side} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} | {loss:.3f} | {ratio:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] in (["ours"], ["plain"]):
        y, native = json.loads(Path(sys.argv[2], "rest.json").read_text())
        print(globals()[sys.argv[1]](sparse.load_npz(Path(sys.argv[2], "X.npz")), np.array(y), native))
    else:
        main(list(map(int, sys.argv[1:])) or [500_000, 5_000_000])
