import ctypes
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time

import psutil
import pytest
from toy import cli, run, script, wait_until

from boosters_eval import SuiteConfig, run_suite
from boosters_eval.execution import progress
from boosters_eval.execution.workers.pool import WorkerPool

SUITE = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"], seeds=3)
COMMAND = [script("boosters-eval"), "compare", "synthetic_reg_small", "--library", "toy", "--params", "matched"]
COMMAND += ["--seeds", "8", "--jobs", "2"]


@pytest.mark.parametrize(
    ("mode", "status", "cause"),
    [
        ("raise", "failed", "RuntimeError: toy exploded"),
        ("nan", "failed", "not finite"),
        ("abort", "failed", "SIGABRT: memory allocation failed"),
        ("hang", "timeout", "time limit of 2 s"),
    ],
)
def test_a_fault_costs_one_trial(toy, mode, status, cause):
    toy.build(mode, seed=43)
    results = run_suite(SUITE, jobs=1, timeout=2 if mode == "hang" else None, in_process=mode in ("raise", "nan"))
    assert results.table["status"].tolist() == ["ok", status, "ok"]
    assert cause in results.table["message"][1]
    assert results.exit_code == 2
    assert cause.split(":")[0] in results.to_markdown()
    assert not any(psutil.pid_exists(pid) for pid, _ in toy.fits() if pid != os.getpid())


def test_each_kind_of_death_has_its_cause():
    def panic():
        raise type("PanicException", (BaseException,), {})("index out of bounds")

    deaths = {
        "PanicException: index out of bounds": panic,
        "SIGSEGV": lambda: ctypes.string_at(0),
        "SIGKILL": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "exit code 7": lambda: os._exit(7),
        "MemoryError": lambda: bytearray(2**60),
    }
    with WorkerPool(jobs=1) as pool:
        faults = [fault for _, fault in pool.map(lambda die: die(), deaths.values())]
    assert all(cause in fault.message for cause, fault in zip(deaths, faults, strict=True))
    assert [fault.out_of_memory for fault in faults] == [False, False, True, False, True]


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


@pytest.mark.parametrize(
    "stop",
    [
        signal.SIGINT,
        signal.SIGKILL,
        *(pytest.param(s, marks=pytest.mark.nightly) for s in (signal.SIGTERM, signal.SIGHUP)),
    ],
)
def test_a_stopped_run_leaves_nothing_behind_and_resumes(toy, here, monkeypatch, stop):
    (temporary := here / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", None)
    toy.build("hang", seed=44)

    def as_in_a_terminal():  # under nohup, or in the background, these tests inherit ignored signals
        for name in (signal.SIGINT, signal.SIGHUP):
            signal.signal(name, signal.SIG_DFL)

    process = subprocess.Popen(
        [*COMMAND[:-1], "1"], stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=as_in_a_terminal
    )
    toy.wait_for_fits(3)
    wait_until(lambda: "2 trials" in cli("cache info").output)
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill() if stop == signal.SIGKILL else os.killpg(process.pid, stop)
    errors = process.communicate(timeout=60)[1]
    wait_until(lambda: not _alive(children), seconds=30)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    if stop == signal.SIGKILL:
        assert list(temporary.glob("*/*/matrix"))
    else:
        assert errors == "Interrupted: 2 finished trials are in the store; run the same again to go on from there\n"
        assert not list(temporary.iterdir())

    toy.fits()
    results = run_suite(SUITE.replace(seeds=2))
    assert results.table["reused"].all() and not toy.fits()
    assert not list(temporary.iterdir())


@pytest.mark.nightly
def test_a_full_temporary_folder_is_one_message(toy):
    def limit_files():  # as a full disk does, this fails the write that would pass the limit
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = run(*COMMAND, preexec_fn=limit_files)
    assert done.returncode == 2
    [message] = done.stderr.splitlines()
    assert "cannot write in the temporary folder" in message and "TMPDIR" in message


@pytest.mark.nightly
def test_a_worker_over_the_memory_limit_is_stopped_and_one_that_grows_is_not_replaced():
    def grow(megabytes):
        sys.kept = [*getattr(sys, "kept", []), b"x" * megabytes * 10**6]
        time.sleep(30 if megabytes == 300 else 0.6)  # loky looks for leaks once a second
        return os.getpid()

    with WorkerPool(jobs=1, memory_mb=600) as pool:
        *pids, fault = (result for _, result in pool.map(grow, [0, 350, 0, 0, 300]))
    assert len(set(pids)) == 1
    assert fault.out_of_memory and "600 MB" in fault.message


def test_a_log_gets_a_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.01)
    with (display := progress.Display()).counting(total=4):
        display.advance()
        wait_until(lambda: re.search(r"1 of 4 fits in \d+ s, about \d+ s left", capsys.readouterr().err), seconds=10)


@pytest.mark.nightly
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
