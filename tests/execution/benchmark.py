"""Start-up, memory and tuning, each beside a reference in the same run. Use an idle machine.

python tests/execution/benchmark.py start OTHER_CHECKOUT [ROUNDS]
python tests/execution/benchmark.py memory [LIBRARY] [COLUMNS] [ROWS,ROWS]
python tests/execution/benchmark.py trials OTHER_CHECKOUT [DATASET,...] [SEEDS]
python tests/execution/benchmark.py flaml [SECONDS] [DATASET,...] [SEEDS]      (needs `pip install flaml`)
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

HERE = Path(__file__).resolve().parents[2]


def measure(checkout, folder, *arguments, memory=False):
    """Run Python on a checkout; return its seconds, its output and, if asked, the peak of all its processes in MB."""
    env = os.environ | {"PYTHONPATH": str(Path(checkout).resolve()), "OMP_NUM_THREADS": "1"}
    env["BOOSTERS_EVAL_CACHE"] = str(Path(folder, "cache", str(abs(hash(str(checkout))))))
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *arguments], cwd=folder, env=env, stdout=subprocess.PIPE, text=True)
    while memory and process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return time.perf_counter() - started, output, peak / 1e6


def check_checkout(folder, checkout):
    """An editable install must not stand in for the checkout that is meant."""
    found = measure(checkout, folder, "-c", "import boosters_eval; print(boosters_eval.__file__)")[1].strip()
    assert Path(found).is_relative_to(Path(checkout).resolve()), f"{found} is imported instead of {checkout}"


def start(folder, other, rounds="5"):
    """One tree on iris, and the quick suite from the store; idle, and beside one busy process."""
    commands = {"one tree": "compare iris --trees 1 --seeds 1 --params matched --fresh", "quick, stored": "quick"}
    rows = []
    for checkout in (HERE, other):
        measure(checkout, folder, "-m", "boosters_eval", "quick")
    for busy in (False, True):
        spinner = subprocess.Popen([sys.executable, "-c", "while True: pass" if busy else ""])
        try:
            for _ in range(int(rounds)):
                for name, command in commands.items():
                    new, old = (measure(c, folder, "-m", "boosters_eval", *command.split())[0] for c in (HERE, other))
                    rows.append({"case": name, "busy": busy, "seconds": new, "other": old, "ratio": new / old})
        finally:
            spinner.kill()
    return pd.DataFrame(rows).groupby(["case", "busy"]).median()


ALONE = """
import sys, numpy as np
from boosters_eval.config import BenchmarkConfig
from boosters_eval.execution.training.memory import peak_memory
from boosters_eval.runners import get_runner
X, y, runner = np.load("X.npy"), np.load("y.npy"), get_runner(sys.argv[1])
runner.version()
with peak_memory() as peak:
    runner.train(X, y, BenchmarkConfig(n_estimators=2))
    print(peak())
"""


def memory(folder, library="xgboost", columns="50", sizes="1000000,10000000"):
    """The peak with one job, less what the library itself takes on the training rows: a fixed part and a slope."""
    from boosters_eval.datasets import write_synthetic

    rows = []
    for n in map(int, sizes.split(",")):
        write_synthetic(Path(folder, f"{n}.parquet"), n, features=int(columns))
        table = pd.read_parquet(Path(folder, f"{n}.parquet"))[: n * 4 // 5]
        np.save(Path(folder, "X.npy"), np.ascontiguousarray(table.iloc[:, :-1].to_numpy(np.float32)))
        np.save(Path(folder, "y.npy"), table.iloc[:, -1].to_numpy(np.float64))
        del table
        own = float(measure(HERE, folder, "-c", ALONE, library)[1])
        command = f"compare {n}.parquet -l {library} --trees 2 --seeds 1 --params matched --jobs 1".split()
        peak = measure(HERE, folder, "-m", "boosters_eval", *command, memory=True)[2]
        rows.append({"rows": n, "data MB": n * (4 * int(columns) + 8) / 1e6, "peak MB": peak, "library MB": own})
    found = pd.DataFrame(rows)
    slope, fixed = np.polyfit(found["data MB"], found["peak MB"] - found["library MB"], 1)
    return found.assign(**{"fixed MB": fixed, "growing / data": slope})


# The clocks count the process's own CPU time, so that other work on the machine does not shorten a budget.
TUNED = """
import json, sys, time, warnings
time.perf_counter = time.process_time
warnings.simplefilter("ignore")
import lightgbm, optuna
from boosters_eval import compare
for name in sys.argv[1].split(","):
    for seed in range(42, 42 + int(sys.argv[2])):
        began = time.process_time()
        how = {"params": "tuned", "copies": "anywhere", "in_process": True, "quiet": True} | json.loads(sys.argv[3])
        run = compare(name, libraries=["lightgbm"], seeds=[seed], **how)
        score, trials = float(run.summary()["mean"][0]), len(run.tuning())
        print(json.dumps([name, seed, score, time.process_time() - began, trials]))
"""
FLAML = """
import json, sys, time, warnings
time.time = time.process_time
warnings.simplefilter("ignore")
import lightgbm, pandas as pd
from flaml import AutoML
from boosters_eval import DATASETS, compute_metrics
from boosters_eval.designs import Holdout
for name in sys.argv[1].split(","):
    data = DATASETS[name].load()
    for seed in range(42, 42 + int(sys.argv[2])):
        train, test = Holdout().split(data, seed).parts()
        kinds = dict.fromkeys(map(str, data.categorical), "category")
        X, X_test = (pd.DataFrame(part.X).rename(columns=str).astype(kinds) for part in (train, test))
        task, metric = ("classification", "log_loss") if data.classes else ("regression", "rmse")
        began, model = time.process_time(), AutoML()
        how = {"estimator_list": ["lgbm"], "time_budget": float(sys.argv[3]), "n_jobs": 1, "verbose": 0, "seed": seed}
        model.fit(X, train.y.astype(int) if data.classes else train.y, task=task, metric=metric, **how)
        predicted = model.predict_proba(X_test) if data.classes else model.predict(X_test)
        seconds = time.process_time() - began
        score = compute_metrics(test.y, predicted, data.task)["logloss" if data.classes else "rmse"]
        print(json.dumps([name, seed, score, seconds, len(model.config_history)]))
"""


def side_by_side(ours, theirs):
    """Mean scores and seconds, and the verdict on our score by the corrected paired t-test."""
    from boosters_eval.stats import compare_pair

    columns = ["dataset", "seed", "score", "seconds", "trials"]
    a, b = (pd.DataFrame(map(json.loads, text.splitlines()), columns=columns) for text in (ours, theirs))
    both = a.merge(b, on=["dataset", "seed"], suffixes=("", " other")).groupby("dataset", sort=False)
    verdicts = {name: compare_pair(list(part["score"]), list(part["score other"])).verdict for name, part in both}
    means = both.mean().drop(columns=["seed", "trials other"])
    return means.assign(longest=both["seconds"].max(), verdict=pd.Series(verdicts))


def trials(folder, other, names="concrete,credit,california", seeds="3"):
    """Twenty trials, here and in another checkout."""
    return side_by_side(*(measure(c, folder, "-c", TUNED, names, seeds, "{}")[1] for c in (HERE, other)))


def flaml(folder, seconds="5", names="concrete,credit,california,protein", seeds="3"):
    """Equal budgets of time, here and for FLAML's LightGBM."""
    ours = measure(HERE, folder, "-c", TUNED, names, seeds, json.dumps({"tuning_seconds": float(seconds)}))[1]
    paths = [path for path in sys.path if Path(path, "flaml").is_dir()]
    return side_by_side(
        ours, measure(HERE, folder, "-c", f"import sys; sys.path += {paths}\n{FLAML}", names, seeds, seconds)[1]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        study = {"start": start, "memory": memory, "trials": trials, "flaml": flaml}[sys.argv[1]]
        for checkout in (HERE, *sys.argv[2:3]) if study in (start, trials) else (HERE,):
            check_checkout(scratch, checkout)
        print(study(scratch, *sys.argv[2:]).round(4).to_string())
