"""A tiny library and its plug-in, which tests can rebuild, sabotage and remove."""

import importlib
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

LIBRARY = """
import ctypes, os, signal, sys, time
import numpy as np

__version__ = "{version}"
MODE, SEED, PAUSE = {mode!r}, {seed!r}, {pause!r}

class PanicException(BaseException): ...

def fit(X, y, seed):
    with open({log!r}, "a") as log:
        print(os.getpid(), seed, file=log)
    time.sleep(PAUSE)
    mode = MODE if SEED in (None, seed) else "fine"
    if mode == "raise": raise RuntimeError("toy exploded")
    if mode == "panic": raise PanicException("index out of bounds")
    if mode == "abort": print("memory allocation failed", file=sys.stderr, flush=True); os.abort()
    if mode == "segfault": ctypes.string_at(0)
    if mode == "kill": os.kill(os.getpid(), signal.SIGKILL)
    if mode == "exit": os._exit(7)
    if mode == "hang": ctypes.PyDLL(None).sleep(600)  # holds the GIL, as native code may
    slopes = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y, rcond=None)[0]
    # A shift of 0.5 leaves room to get better; 0.65 makes the RMSE on synthetic_reg_small about 5% worse.
    slopes[0] += {{"worse": 0.65, "better": 0.0, "nan": np.nan}}.get(mode, 0.5)
    return slopes
"""

PLUGIN = """
from boosters_eval.runners import Runner

class ToyRunner(Runner):
    name = "toy"
    modules = ("toylib",)

    def train(self, X, y, config):
        import toylib
        return toylib.fit(X, y, config.seed)

    def predict(self, model, X):
        return model[0] + X @ model[1:]

class TwinRunner(ToyRunner):
    name = "twin"
"""


class Toy:
    def __init__(self, folder):
        self.folder, self.log = folder, folder.parent / "fits.log"
        info = folder / "toy_plugin-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-plugin\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[boosters_eval.runners]\ntoy = toy_plugin:ToyRunner\n")
        (folder / "toy_plugin.py").write_text(PLUGIN)
        self.build()

    def build(self, mode="fine", seed=None, pause=0, version="1.0"):
        """Rebuild the library, keeping the file's times so that only its content tells."""
        library = self.folder / "toylib.py"
        library.write_text(LIBRARY.format(mode=mode, seed=seed, pause=pause, version=version, log=str(self.log)))
        os.utime(library, (0, 0))
        for stale in self.folder.glob("__pycache__/toylib*"):
            stale.unlink()
        if mode == "absent":
            library.unlink()
        sys.modules.pop("toylib", None)
        importlib.invalidate_caches()

    def fits(self):
        """The (pid, seed) of every fit since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [tuple(map(int, line.split())) for line in lines]

    def wait_for_fits(self, n):
        wait_until(lambda: self.log.exists() and len(self.log.read_text().splitlines()) >= n)


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def script(name):
    return str(Path(sys.executable).with_name(name))


def cli(*words):
    """Run a command in this process; the result has `exit_code` and `output`."""
    from typer.testing import CliRunner

    from boosters_eval.cli import app

    return CliRunner().invoke(
        app, [part for word in words for part in (word.split() if type(word) is str else [str(word)])]
    )


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
