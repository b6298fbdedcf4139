"""How long `builds compare` takes, and how often it errs, on altered wheels of LightGBM. Run it on an idle machine.

    python tests/builds/benchmark.py default 1    the whole default comparison of two wheels that differ by a comment
    python tests/builds/benchmark.py equal 50     time and memory of those two, on one small entry
    python tests/builds/benchmark.py slower 20    the same, where the new wheel spends 20% more time in each fit

The builds are installed before the clock starts, and no score comes from the store.
"""

import os
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

from boosters_eval.builds import compare_builds
from boosters_eval.installs import install
from boosters_eval.installs.build import package_files

ONE_ENTRY = {"data": "synthetic_reg_small", "seeds": 1, "n_estimators": 30, "aspects": ["time", "memory"]}
INFO = "lightgbm-4.99.dist-info"
SLOWER = """
import time as _time
_train = train
def train(*arguments, **options):
    started = _time.thread_time()
    model = _train(*arguments, **options)
    until = started + 1.2 * (_time.thread_time() - started)
    while _time.thread_time() < until:
        sum(range(1000))
    return model
"""


def wheel(folder, addition):
    folder.mkdir()
    with zipfile.ZipFile(path := folder / "lightgbm-4.99-py3-none-any.whl", "w") as archive:
        for name, file in package_files("lightgbm").items():
            content = file.read_bytes()
            if name == "lightgbm/__init__.py":
                content += addition.encode()
            archive.writestr(name, content)
        archive.writestr(f"{INFO}/METADATA", "Metadata-Version: 2.1\nName: lightgbm\nVersion: 4.99\n")
        archive.writestr(f"{INFO}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{INFO}/RECORD", "".join(f"{name},,\n" for name in [*archive.namelist(), f"{INFO}/RECORD"]))
    return path


def comparisons(folder, addition, settings, times):
    old, new, outcomes = wheel(folder / "old", "# old\n"), wheel(folder / "new", addition), Counter()
    install(old), install(new)
    for _ in range(times):
        started, result = time.perf_counter(), compare_builds(old, new, fresh=True, quiet=True, **settings)
        fits = [verdict for verdict in result.verdicts if verdict.metric == "fit_seconds"]
        changes = sorted(f"{verdict.change:+.3f}" for verdict in fits if verdict.change is not None)
        outcomes[f"exit {result.exit_code}"] += 1
        print(
            f"exit {result.exit_code} in {time.perf_counter() - started:.0f} s at load {os.getloadavg()[0]:.1f};",
            f"{max((verdict.sessions for verdict in fits), default=0)} sessions; training {' '.join(changes)};",
            dict(Counter(str(verdict.status) for verdict in result.verdicts)),
            flush=True,
        )
    print(dict(outcomes))


if __name__ == "__main__":
    kind, times = sys.argv[1], int(sys.argv[2])
    with tempfile.TemporaryDirectory() as name:
        os.environ["BOOSTERS_EVAL_CACHE"] = f"{name}/cache"
        addition = {"default": "# new\n", "equal": "# new\n", "slower": SLOWER}[kind]
        comparisons(Path(name), addition, {} if kind == "default" else ONE_ENTRY, times)
