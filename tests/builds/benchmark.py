"""How often `builds compare` errs on altered wheels of LightGBM, and whether `builds bisect` finds a commit.

    python tests/builds/benchmark.py equal 50     two wheels that differ by a comment
    python tests/builds/benchmark.py slower 20    the new wheel spends 20% more time in each fit
    python tests/builds/benchmark.py bisect 1     30 commits, of which one lowers the learning rate

Each comparison judges all four aspects with the default tolerances, on one small entry. The load is printed, since the
answers depend on how busy the machine is. Most of the time goes into starting processes, so both wheels are kept from
importing scikit-learn, which no fit uses.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

from boosters_eval.builds import bisect_builds, compare_builds
from boosters_eval.installs.build import package_files

SETTINGS = {"data": "synthetic_reg_small", "seeds": 1, "n_estimators": 30, "jobs": 1, "quiet": True}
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
WORSE = """
_train = train
def train(params, *arguments, **options):
    return _train(params | {"learning_rate": 0.2 * params["learning_rate"]}, *arguments, **options)
"""
PROJECT = """
[project]
name = "lightgbm"
version = "4.99"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""


def wheel(folder, addition):
    folder.mkdir()
    with zipfile.ZipFile(path := folder / "lightgbm-4.99-py3-none-any.whl", "w") as archive:
        for name, file in package_files("lightgbm").items():
            content = file.read_bytes()
            if name == "lightgbm/__init__.py":
                content += addition.encode()
            if name == "lightgbm/compat.py":
                content = content.replace(b"from sklearn", b"from no_sklearn")
            archive.writestr(name, content)
        archive.writestr(f"{INFO}/METADATA", "Metadata-Version: 2.1\nName: lightgbm\nVersion: 4.99\n")
        archive.writestr(f"{INFO}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{INFO}/RECORD", "".join(f"{name},,\n" for name in [*archive.namelist(), f"{INFO}/RECORD"]))
    return path


def comparisons(folder, addition, times):
    old, new = wheel(folder / "old", "# old\n"), wheel(folder / "new", addition)
    outcomes = Counter()
    for _ in range(times):
        started, result = time.perf_counter(), compare_builds(old, new, **SETTINGS)
        [training] = [verdict for verdict in result.verdicts if verdict.metric == "fit_seconds"]
        others = [f"{v.metric} {v.status}" for v in result.verdicts if v is not training and v.status != "ok"]
        outcomes[f"exit {result.exit_code}, training time {training.status}"] += 1
        print(
            f"exit {result.exit_code}; training {training.status} {training.change:+.3f} of {training.baseline:.3f} s, "
            f"{training.evidence()}; "
            f"{time.perf_counter() - started:.0f} s; load {os.getloadavg()[0]:.1f}",
            *others,
            sep="; ",
            flush=True,
        )
    print(dict(outcomes))


def bisection(repo):
    shutil.copytree(package_files("lightgbm")["lightgbm/__init__.py"].parent, repo / "lightgbm")
    (repo / "pyproject.toml").write_text(PROJECT)
    (repo / ".gitignore").write_text("__pycache__\n")
    git, planted = ["git", "-C", repo, "-c", "user.name=benchmark", "-c", "user.email="], random.randint(1, 30)
    subprocess.run([*git, "init", "--quiet", "--initial-branch=main"], check=True)
    for i in range(31):
        with (repo / "lightgbm/__init__.py").open("a") as file:
            file.write(WORSE if i == planted else f"# {i}\n")
        subprocess.run([*git, "add", "--all"], check=True)
        subprocess.run([*git, "commit", "--quiet", "-m", f"Change {i}"], check=True)
    started = time.perf_counter()
    found = bisect_builds(repo=repo, good="HEAD~30", aspects=["quality"], **SETTINGS)
    print(f"planted: Change {planted}. {found} ({len(found.steps)} steps, {time.perf_counter() - started:.0f} s)")


if __name__ == "__main__":
    kind, times = sys.argv[1], int(sys.argv[2])
    with tempfile.TemporaryDirectory() as name:
        os.environ["BOOSTERS_EVAL_CACHE"] = f"{name}/cache"
        if kind == "bisect":
            for i in range(times):
                bisection(Path(name) / f"repo-{i}")
        else:
            comparisons(Path(name), {"equal": "# new\n", "slower": SLOWER}[kind], times)
