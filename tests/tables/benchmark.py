"""Time and memory of reading a file, beside pandas: `python tests/tables/benchmark.py [FORMAT...]` (Linux)."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from boosters_eval.tables import load_table, read_table

CASES = [
    ("csv", "numbers", 100_000, 50),
    ("csv", "mixed", 200_000, 20),
    ("csv", "numbers", 100, 2_000),
    ("parquet", "numbers", 500_000, 50),
    ("xlsx", "numbers", 400, 50),
]
PANDAS = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel}


def table(content, n_rows, n_columns):
    """Random `float32` values; if mixed, half of the columns are whole numbers or words."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((n_rows, n_columns), np.float32)).add_prefix("x")
    for j in range(0, n_columns // 2 if content == "mixed" else 0, 2):
        frame[f"x{j}"] = rng.integers(0, 10_000, n_rows)
        frame[f"x{j + 1}"] = rng.choice(["north", "south", "east", "west", "centre"], n_rows)
    return frame


def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def seconds(read, path):
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def measure(path):
    """Print the medians of five alternating rounds, and the peak memory of this fresh process's first load."""
    load_table(pd.DataFrame({"x": [1, 2, 3], "y": [0.5, 1, 2]}))
    before = megabytes("VmRSS")
    load_table(path)
    peak = megabytes("VmHWM") - before
    readers = (PANDAS[path.suffix[1:]], read_table, load_table)
    times = np.array([[seconds(read, path) for read in readers] for _ in range(5)])
    _, read, load = np.median(times / times[:, :1], axis=0)
    print(f"{path.stat().st_size / 1e6:.1f} | {np.median(times[:, 0]):.2f} | {read:.1f} | {load:.1f} | {peak:.0f} |")


def main(formats):
    print(
        "| Format | Rows x columns | File, MB | pandas, s | `read_table` / pandas | `load_table` / pandas | Peak, MB |"
    )
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for kind, content, n_rows, n_columns in CASES:
            if kind in formats:
                path, frame = Path(folder, f"table.{kind}"), table(content, n_rows, n_columns)
                getattr(frame, "to_excel" if kind == "xlsx" else f"to_{kind}")(path, index=False)
                print(f"| {kind}, {content} | {n_rows:,} x {n_columns:,} | ", end="", flush=True)
                subprocess.run([sys.executable, __file__, "--measure", path], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]))
    else:
        main(sys.argv[1:] or PANDAS)
