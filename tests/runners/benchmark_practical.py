"""Compare the parameter modes on the arena's tables, and on any others.

    python tests/runners/benchmark_practical.py [--rows 8000] [--seeds 2] [--table FILE:TARGET[:EXPOSURE]]...

For each table and library it prints the mean loss of each mode, and of the constant, over the seeds. `defaults` runs
only where `practical` loses to the constant.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd

from boosters_eval import compare
from boosters_eval.datasets import DATASETS
from boosters_eval.metrics import metrics_for
from boosters_eval.suite import SUITES
from boosters_eval.tables import TableOptions, load_table


def tables(arguments):
    for text in arguments.table:
        path, target, *exposure = text.split(":")
        options = {"target": target} | ({"exposure": exposure[0]} if exposure else {})
        yield path.rpartition("/")[2], load_table(path, TableOptions(**options))
    for name in SUITES["arena"].datasets if arguments.arena else ():
        data = DATASETS[name].load()
        rows = np.sort(np.random.default_rng(0).permutation(len(data))[: arguments.rows])
        yield name, data.take(rows)


def losses(data, mode, arguments):
    started = time.process_time()
    options = {"seeds": arguments.seeds, "libraries": arguments.libraries, "in_process": True, "quiet": True}
    rows = compare(data, params=mode, **options).to_dataframe()
    means = (
        rows.groupby("library")[[metrics_for(data.task)[0].name, "floor"]].mean().set_axis([mode, "constant"], axis=1)
    )
    return means, time.process_time() - started


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=8000, help="the most rows of an arena table")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--libraries", nargs="+", default=["boosters", "xgboost", "lightgbm"])
    parser.add_argument("--table", action="append", default=[])
    parser.add_argument("--no-arena", dest="arena", action="store_false")
    arguments, parts = parser.parse_args(), {}
    warnings.simplefilter("ignore")
    for name, data in tables(arguments):
        (part, before), (practical, after) = (losses(data, mode, arguments) for mode in ("matched", "practical"))
        parts[name] = part = part.assign(practical=practical["practical"])
        if (part["practical"] > part["constant"]).any():
            part["defaults"] = losses(data, "defaults", arguments)[0]["defaults"]
        print(f"{name}: {before:.1f} s of CPU for matched, {after:.1f} s for practical\n{part.round(4)}", flush=True)
    table = pd.concat(parts)
    ratios = np.log(table["practical"] / table["matched"])
    print("practical / matched, geometric mean:", np.exp(ratios.mean()).round(3))
    print(np.exp(ratios.groupby("library").mean()).round(3).to_string())
    print("worse than the constant:", {m: int((table[m] > table["constant"]).sum()) for m in ("matched", "practical")})


if __name__ == "__main__":
    main()
