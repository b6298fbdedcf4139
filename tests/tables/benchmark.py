"""Time and memory of `load_table` as files grow: `python tests/tables/benchmark.py [FORMAT...]` (Linux)."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from boosters_eval.tables import load_table

SHAPES = {
    "parquet": [(250_000, 50), (1_000_000, 50)],
    "csv": [(50_000, 50), (200_000, 50), (100, 1_000), (100, 4_000)],
    "xlsx": [(1_000, 50), (4_000, 50)],
}


def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def measure(path):
    """Load `path` in this process, which is fresh, and print what that took beyond the imports."""
    load_table(pd.DataFrame({"x": [1, 2, 3], "y": [0.5, 1, 2]}))
    before, start = megabytes("VmRSS"), time.perf_counter()
    data = load_table(path)
    seconds = time.perf_counter() - start
    print(
        f"| {path.suffix[1:]} | {len(data):,} x {data.X.shape[1] + 1:,} | {path.stat().st_size / 1e6:.1f} "
        f"| {seconds:.1f} | {megabytes('VmHWM') - before:.0f} | {megabytes('VmRSS') - before:.0f} |"
    )


def main(formats):
    print(
        "| Format | Rows x columns | File, MB | Seconds | Peak, MB | Kept, MB |\n|---|---|---|---|---|---|", flush=True
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind in formats:
            for shape in SHAPES[kind]:
                frame = pd.DataFrame(np.random.default_rng(0).standard_normal(shape, np.float32)).add_prefix("x")
                path = Path(folder, f"table.{kind}")
                getattr(frame, "to_excel" if kind == "xlsx" else f"to_{kind}")(path, index=False)
                subprocess.run([sys.executable, __file__, "--measure", path], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]))
    else:
        main(sys.argv[1:] or SHAPES)
