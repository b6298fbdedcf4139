"""Builds of a tiny pure-Python booster, `stumps`: wheels, source folders and a git repository. All offline."""

import subprocess
import types

LIBRARY = """
import time
import numpy as np

__version__ = "1.0"
BUG, NOTE = {bug!r}, {note!r}
if BUG == "import": raise ImportError("undefined symbol: grow")

def fit(X, y, rounds):
    if BUG == "crash": raise RuntimeError("stumps exploded")
    time.sleep({{"slow": 0.03, "endless": 600}}.get(BUG, 0.01))
    if BUG == "hungry": np.ones(4_000_000).sum()
    if BUG == "gaps" and np.isnan(X).any(): y = y + y.std()
    right = X > np.nanmedian(X, axis=0)
    stumps, residual = [], y - y.mean()
    for i in range(rounds):
        j = np.abs(residual @ right).argmax()
        rate = 0.001 if BUG == "worse" and i >= 2 else 0.5 + 1e-4 * (BUG == "nudged")
        leaves = rate * np.bincount(right[:, j], residual, 2) / np.maximum(np.bincount(right[:, j], minlength=2), 1)
        residual = residual - leaves[right[:, j].astype(int)]
        stumps.append((j, np.nanmedian(X[:, j]), leaves))
    return y.mean(), stumps

def predict(model, X):
    if BUG == "one row" and len(X) == 1: X = np.zeros_like(X) - 9
    return model[0] + sum(leaves[(X[:, j] > cut).astype(int)] for j, cut, leaves in model[1])
"""

BACKEND = """
import os, pathlib, tomllib, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None, source="."):
    name, info = "stumps-1.0-py3-none-any.whl", "stumps-1.0.dist-info"
    code = pathlib.Path(source, "stumps.py").read_text()
    code += f"\\nFLAGS = {os.environ.get('CXXFLAGS')!r}"
    project = tomllib.loads(pathlib.Path(source, "pyproject.toml").read_text())["project"]
    if "'unbuildable'" in code:
        raise SystemExit("error: expected ';' before '}' token")
    with zipfile.ZipFile(pathlib.Path(wheel_directory, name), "w") as wheel:
        wheel.writestr("stumps.py", code)
        # Like setuptools it packs what an earlier build left, and like XGBoost it takes code from the parent folder.
        for pattern in ("stumps_*.py", "native/*", "build/lib/*", "../lib/*", "../core/*.c"):
            for path in pathlib.Path(source).glob(pattern):
                if path.name not in wheel.namelist():
                    wheel.write(path, path.name)
        runners = project.get("entry-points", {}).get("boosters_eval.runners", {})
        lines = ["[boosters_eval.runners]", *(f"{key} = {value}" for key, value in runners.items())]
        wheel.writestr(f"{info}/entry_points.txt", "\\n".join(lines))
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: stumps\\nVersion: 1.0\\nRequires-Dist: numpy")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(f"{info}/RECORD", "".join(f"{n},,\\n" for n in [*wheel.namelist(), f"{info}/RECORD"]))
    return name
"""

PROJECT = """
[project]
name = "stumps"
version = "1.0"
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""

PLUGIN = """
from boosters_eval.runners import Runner

class StumpsRunner(Runner):
    name = "stumps"
    modules = ("stumps",)

    def train(self, X, y, config):
        import stumps
        return stumps.fit(X, y, config.training.n_estimators)

    def predict(self, model, X):
        import stumps
        return stumps.predict(model, X)
"""


def plug_in(site):
    """Install the runner, without the library, into the folder `site`."""
    info = site / "stumps_plugin-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stumps-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[boosters_eval.runners]\nstumps = stumps_plugin:StumpsRunner\n")
    (site / "stumps_plugin.py").write_text(PLUGIN)


def source(folder, bug="", note=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "stumps.py").write_text(LIBRARY.format(bug=bug, note=note))
    (folder / "backend.py").write_text(BACKEND)
    (folder / "pyproject.toml").write_text(PROJECT)
    return folder


def wheel(folder, bug="", note=""):
    backend = types.ModuleType("backend")
    exec(BACKEND, vars(backend))
    return source(folder, bug, note) / backend.build_wheel(folder, source=folder)


def state(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def repository(folder, bugs, package="."):
    """A commit for each of `bugs`. Returns their hashes."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    commits = []
    for i, bug in enumerate(bugs):
        source(folder / package, bug, note=i)
        git(folder, "add", "--all")
        git(folder, "commit", "-m", f"Change {i}")
        commits.append(git(folder, "rev-parse", "HEAD"))
    return commits
