"""What judging costs and saves. Run `python tests/stats/benchmark.py` with one of:

- `candidates 50 100 500`: CPU seconds of a run and its report, for so many ridge regressions on two small data sets.
- `dropping credit abalone`: the fits of `auto` among ten settings of LightGBM, for the best and for all pairs.
- `decided`: the gbdt pairs that `auto` decides on the full suite's data sets of 4,000 rows or more.
"""

import sys
import time
from itertools import product

import numpy as np
from sklearn.linear_model import Ridge

from boosters_eval import FULL_SUITE, TrainingConfig, compare
from boosters_eval.datasets import get_dataset

MATCHED = {"params": "matched", "seeds": "auto", "quiet": True}


def candidates(*counts):
    for i, n in enumerate([3, *map(int, counts)]):  # the first pays for the imports
        ridges = {f"ridge {j}": Ridge(penalty) for j, penalty in enumerate(np.geomspace(1e-2, 1e3, n))}
        start = time.process_time()
        results = compare(
            ["diabetes", "concrete"], libraries=[], candidates=ridges, seeds=5, in_process=True, quiet=True
        )
        ran = time.process_time()
        results.to_markdown()
        if i:
            print(f"{n} candidates: run {ran - start:.1f} s, report {time.process_time() - ran:.1f} s", flush=True)


def dropping(*datasets):
    grid = product((2, 3, 4, 6, 8), (0.05, 0.2))
    settings = {f"{depth}, {rate}": TrainingConfig(max_depth=depth, learning_rate=rate) for depth, rate in grid}
    for name, pairs in product(datasets, ("best", "all")):
        results = compare(name, libraries=["lightgbm"], candidates=settings, pairs=pairs, **MATCHED)
        [contest] = results.analyse().contests
        print(
            f"{name}, pairs={pairs}: {len(results)} fits, best {contest.best[0]}, dropped {contest.dropped}", flush=True
        )


def decided():
    counts = []
    for name in FULL_SUITE.datasets:
        if len(get_dataset(name).load()) >= 4000:
            [contest] = (
                compare(name, pairs="all", libraries=["boosters", "xgboost", "lightgbm"], **MATCHED).analyse().contests
            )
            counts.append(contest.comparison.n_decided)
            print(
                f"{name}: {counts[-1]} of 3 at {contest.n_seeds} seeds", *set(contest.no_interval.values()), flush=True
            )
    print(f"{sum(counts)} of {3 * len(counts)} pairs")


if __name__ == "__main__":
    {"candidates": candidates, "dropping": dropping, "decided": decided}[sys.argv[1]](*sys.argv[2:])
