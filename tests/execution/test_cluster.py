"""A Dask cluster on this machine. Each run that could hang is made in a thread or a process with a time limit."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import Future

import numpy as np
import psutil
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from toy import cli, script, wait_until

from boosters_eval import ExecutionError, SuiteConfig, compare, run_suite
from boosters_eval.baseline import record_baseline, run_check
from boosters_eval.execution.workers import cluster

distributed = pytest.importorskip("distributed")
TOY = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"], seeds=6)
LOCAL = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def in_background(function, *arguments, **options):
    future = Future()

    def call():
        try:
            future.set_result(function(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future


def wait_for_stored(n):
    wait_until(lambda: time.sleep(0.2) or f" {n} trials" in cli("cache info").output)


@pytest.fixture
def temporary(here, monkeypatch):
    (here / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(here / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return here / "tmp"


@pytest.fixture
def scheduler(toy, temporary):
    """A scheduler with no workers yet."""
    with distributed.LocalCluster(n_workers=0, **LOCAL) as local, distributed.Client(local) as client:
        yield client


@pytest.fixture
def start_worker(scheduler):
    """Starts a worker that nobody restarts."""
    started = []

    def start(before=""):
        words = [scheduler.scheduler.address, "--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
        program = f"import sys\n{before}\nfrom distributed.cli.dask_worker import main\nmain()"
        started.append(subprocess.Popen([sys.executable, "-c", program, *words], stderr=subprocess.DEVNULL))
        wait_until(lambda: len(scheduler.nthreads()) == sum(process.poll() is None for process in started))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.nightly
def test_a_killed_worker_and_a_crashing_library_change_no_score(toy, scheduler, start_worker, temporary):
    expected = run_suite(TOY, in_process=True).table
    toy.fits()
    toy.build("abort", seed=47, pause=0.2)
    victim, _ = start_worker(), start_worker()
    run = in_background(run_suite, TOY, client=scheduler.scheduler.address, fresh=True)
    toy.wait_for_fits(3)
    victim.kill()
    table = run.result(timeout=120).table
    assert table["status"].tolist() == ["ok"] * 5 + ["failed"]
    assert table["rmse"][:5].equals(expected["rmse"][:5]) and "SIGABRT" in table["message"][5]
    assert not list(temporary.glob("boosters-eval-*"))


@pytest.mark.nightly
def test_another_build_cannot_gate_and_another_version_is_refused(toy, scheduler, start_worker, here, temporary):
    record_baseline(run_suite(TOY, in_process=True), "main.json")
    (here / "other").mkdir()
    (here / "other/toylib.py").write_text((toy.folder / "toylib.py").read_text())
    start_worker(f"sys.path.insert(0, {str(here / 'other')!r})")
    toy.build("worse")
    with pytest.warns(UserWarning, match="another build"):
        assert in_background(run_check, "main.json", client=scheduler).result(timeout=120).exit_code == 2

    toy.fits()
    (here / "other/toylib.py").write_text("__version__ = '0.9'")
    with pytest.raises(ExecutionError, match=r"is refused: it has toy 0\.9, not 1\.0"):
        in_background(run_suite, TOY, client=scheduler).result(timeout=120)
    assert not toy.fits()
    assert not list(temporary.glob("boosters-eval-*"))


@pytest.mark.filterwarnings("ignore:the Dask cluster")
@pytest.mark.nightly
def test_losing_the_last_worker_ends_the_run_and_keeps_what_finished(toy, scheduler, start_worker, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_WAIT", 1)
    toy.build("hang", seed=44)
    worker = start_worker()
    run = in_background(run_suite, TOY.replace(seeds=3), client=scheduler)
    wait_for_stored(2)
    worker.kill()
    results = run.result(timeout=60)
    assert results.exit_code == 2
    assert results.table["status"].tolist() == ["ok", "ok", "failed"]
    assert "no running worker for 1 s" in results.table["message"][2]


def test_a_worker_that_lacks_the_package_or_dies_while_checked_is_an_error(scheduler, start_worker, monkeypatch, here):
    monkeypatch.setattr(cluster, "WORKER_WAIT", 1)
    monkeypatch.setattr(cluster, "installed", lambda runners: {})
    start_worker("sys.modules['boosters_eval'] = None")
    with pytest.raises(ExecutionError, match=r"refused.*boosters_eval.*install boosters-eval"):
        in_background(run_suite, TOY, client=scheduler).result(timeout=60)

    (here / "boosters_eval.py").write_text("import os; os._exit(1)")
    scheduler.run(
        eval, f"__import__('sys').modules.pop('boosters_eval'), __import__('sys').path.insert(0, {str(here)!r})"
    )
    with pytest.raises(ExecutionError, match="no running worker for 1 s"):
        in_background(run_suite, TOY, client=scheduler).result(timeout=60)


@pytest.mark.nightly
def test_a_lost_scheduler_gives_one_message_and_leaves_no_data(toy, here, temporary):
    toy.build("hang", seed=43)
    program = f"""
import distributed, subprocess, sys, time
local = distributed.LocalCluster(n_workers=0, **{LOCAL!r})
open("address", "w").write(local.scheduler_address + "\\n")
time.sleep(300)
"""
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL) as host:
        started = [host]
        try:
            wait_until(lambda: (here / "address").exists() and (here / "address").read_text().endswith("\n"))
            address = (here / "address").read_text().strip()
            words = ["worker", address, "--no-nanny", "--no-dashboard", "--nthreads=1", "--host=127.0.0.1"]
            started.append(subprocess.Popen([script("dask"), *words], stderr=subprocess.DEVNULL))
            words = f"compare synthetic_reg_small -l toy --seeds 2 --scheduler {address}".split()
            started.append(
                run := subprocess.Popen([script("boosters-eval"), *words], stdout=subprocess.PIPE, text=True)
            )
            toy.wait_for_fits(2)
            wait_for_stored(1)
            os.kill(host.pid, signal.SIGKILL)
            shown = run.communicate(timeout=90)[0]
            wait_until(lambda: not list(temporary.glob("boosters-eval-*")), seconds=30)
        finally:
            for process in started:
                process.kill()
    assert run.returncode == 2 and " 1 trials" in cli("cache info").output
    lines = [line for line in shown.splitlines() if line.startswith("Warning: the Dask scheduler was lost")]
    assert len(lines) == 1, shown
    assert not any(psutil.pid_exists(pid) for pid, _ in toy.fits())


@pytest.mark.nightly
def test_a_sparse_matrix_reaches_a_dask_worker_as_it_is(scheduler, start_worker):
    X = sparse.hstack([sparse.csr_array(np.arange(60.0)[:, None]), sparse.csr_array((60, 10**6))], format="csr")

    class SparseOnly(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            assert sparse.issparse(X)
            return self

        def predict(self, X):
            return X[:, [0]].toarray().ravel()

    start_worker()
    results = compare(X, np.arange(60.0), candidates={"checks": SparseOnly()}, seeds=1, client=scheduler)
    assert results.table["rmse"].tolist() == [0]
