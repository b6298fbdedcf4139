import os
import signal
import subprocess
import sys

import psutil
import pytest
from toy import run, script, wait_until

from boosters_eval import SuiteConfig, run_suite
from boosters_eval.execution.pool import WorkerPool

SUITE = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"], seeds=3)
COMMAND = [script("boosters-eval"), "compare", "synthetic_reg_small", "--library", "toy", "--seeds", "8", "--jobs", "2"]


@pytest.mark.parametrize(
    ("mode", "status", "cause"),
    [
        ("raise", "failed", "RuntimeError: toy exploded"),
        ("panic", "failed", "PanicException: index out of bounds"),
        ("nan", "failed", "not finite"),
        ("abort", "failed", "SIGABRT: memory allocation failed"),
        ("segfault", "failed", "SIGSEGV"),
        ("kill", "failed", "SIGKILL"),
        ("exit", "failed", "exit code 7"),
        ("hang", "timeout", "time limit of 2 s"),
    ],
)
def test_a_fault_costs_one_trial(toy, mode, status, cause):
    toy.build(mode, seed=43)
    results = run_suite(SUITE, jobs=1, timeout=2 if mode == "hang" else None)
    assert results.table["status"].tolist() == ["ok", status, "ok"]
    assert cause in results.table["message"][1]
    assert results.exit_code == 2
    assert cause.split(":")[0] in results.to_markdown()
    assert not any(psutil.pid_exists(pid) for pid, _ in toy.fits())


def test_a_library_that_aborts_on_import_fails_its_trials(toy):
    (toy.folder / "toylib.py").write_text("import os; os.abort()")
    assert "SIGABRT" in run_suite(SUITE.replace(seeds=1)).table["message"][0]


def test_a_real_rust_panic_is_a_row():
    pytest.importorskip("boosters")
    suite = SUITE.replace(libraries=["boosters", "lightgbm"], seeds=1, n_estimators=2)
    table = run_suite(suite.replace(training={"native": {"boosters": {"max_depth": 32}}})).table
    assert table["status"].tolist() == ["failed", "ok"]


def _alive(processes):
    return [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_resumes(toy, stop):
    toy.build("hang", seed=44)
    process = subprocess.Popen([*COMMAND[:-1], "1"], stderr=subprocess.PIPE, text=True, start_new_session=True)
    toy.wait_for_fits(3)
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, stop) if stop == signal.SIGINT else process.kill()
    errors = process.communicate(timeout=60)[1]
    wait_until(lambda: not _alive(children), seconds=30)
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "2 finished trials are in the store; run the same again" in errors
        assert "Traceback" not in errors

    toy.fits()
    results = run_suite(SUITE.replace(seeds=[42, 43, 45]))
    assert [seed for _, seed in toy.fits()] == [45]
    assert results.table["reused"].tolist() == [True, True, False]


def test_a_script_without_a_main_guard_with_its_own_data_and_runner(here):
    (here / "script.py").write_text(
        """
import numpy as np
from boosters_eval import *
from boosters_eval.runners import Runner

@register_runner
class Mean(Runner):
    name = "mean"
    def train(self, X, y, config): return y.mean()
    def predict(self, model, X): return np.full(len(X), model)

print("top of the script")
DATASETS["mine"] = DatasetInfo(loader=lambda: (np.eye(50), np.arange(50.0)), task="regression")
for _ in range(2):
    table = run_suite(SuiteConfig(name="s", datasets=["mine"], libraries=["mean"]), jobs=2).table
    assert np.allclose(table["rmse"], table["floor"]) and not table["reused"].any()
"""
    )
    done = run(sys.executable, "script.py")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("top of the script") == 1


def test_quick_calls_share_one_worker_with_one_thread():
    with WorkerPool(jobs=8) as pool:
        seen = {result for _, result in pool.map(lambda _: (os.getpid(), os.environ["OMP_NUM_THREADS"]), range(5))}
    assert [threads for _, threads in seen] == ["1"]
