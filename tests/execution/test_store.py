import sqlite3
import subprocess
from unittest import mock

import numpy as np
import pytest
from toy import cli, script

from boosters_eval import DATASETS, DatasetInfo, Metric, SuiteConfig, run_suite
from boosters_eval.errors import BoostersEvalWarning
from boosters_eval.execution.store.database import store_path
from boosters_eval.execution.workers import worker
from boosters_eval.execution.workers.backends import InProcess, LocalWorkers
from boosters_eval.installs.build import package_files, package_fingerprint

SUITE = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"], seeds=2)


@pytest.fixture(autouse=True)
def without_processes(monkeypatch):
    """The store is used as with workers, but the fits are made here: starting a process costs more than they do."""
    monkeypatch.setattr(LocalWorkers, "start", lambda self: None)
    monkeypatch.setattr(LocalWorkers, "map", InProcess.map)
    monkeypatch.setattr(worker, "STARTED", np.inf)  # unlike a worker, this process holds modules that other tests wrote


def fitted(toy, suite=SUITE, **options):
    results = run_suite(suite, **options)
    fits = len(toy.fits())
    assert results.table["reused"].sum() == len(results) - fits
    return fits


def test_only_what_is_missing_is_fitted(toy):
    first = run_suite(SUITE)
    assert len(toy.fits()) == 2
    assert run_suite(SUITE).table["rmse"].equals(first.table["rmse"])
    assert not toy.fits()
    assert fitted(toy, SUITE.replace(seeds=3, libraries=["toy", "twin"])) == 4
    assert fitted(toy, SUITE.replace(name="other", seeds=[44, 42], libraries=["twin", "toy"])) == 0
    assert fitted(toy, fresh=True) == 2
    assert "6 trials" in cli("cache info").output
    assert cli("cache clear").exit_code == 0
    assert "0 trials" in cli("cache info").output


def test_the_key_covers_parameters_splits_and_the_build(toy):
    before = run_suite(SUITE).table["rmse"]
    toy.fits()
    assert fitted(toy, SUITE.replace(training={"l2": 2})) == 2
    assert fitted(toy, SUITE.replace(design="holdout:0.3")) == 2
    toy.build("nan")  # the same version, size and file time
    assert run_suite(SUITE).exit_code == 2
    toy.fits()
    assert fitted(toy) == 2  # failures are not reused
    toy.build("better")
    assert (run_suite(SUITE).table["rmse"] < before).all()


def test_the_key_covers_the_content_of_the_data(toy):
    X, y, loads = np.random.default_rng(0).normal(size=(50, 2)), np.arange(50.0), []
    with mock.patch.dict(DATASETS, mine=DatasetInfo(lambda: loads.append(1) or (X, y), "regression")):
        suite = SUITE.replace(datasets=["mine"])
        assert (fitted(toy, suite), len(loads), fitted(toy, suite)) == (2, 1, 0)
        X[7, 1] += 1
        assert fitted(toy, suite) == 2


def test_another_metric_needs_no_fit_and_in_process_runs_store_nothing(toy):
    assert fitted(toy, in_process=True) == 2
    assert fitted(toy) == 2
    assert fitted(toy, SUITE.replace(metrics=[Metric("bias", lambda y, p: abs((y - p).mean()), False)])) == 0
    assert fitted(toy, SUITE.replace(metrics=["mae"])) == 0
    assert fitted(toy, in_process=True) == 2


def test_a_fingerprint_covers_native_code_and_our_own(toy):
    assert any(name.endswith((".so", ".dylib", ".dll")) for name in package_files("lightgbm"))
    assert "boosters_eval/config.py" in package_files("boosters_eval")
    package = toy.folder / "editable"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "core.so").write_bytes(b"one")
    before = package_fingerprint("editable")
    (package / "core.so").write_bytes(b"two")
    assert package_fingerprint("editable") not in (before, "")


def test_a_rebuild_during_the_run_is_not_stored(toy):
    library = toy.folder / "toylib.py"
    original = library.read_text() + "\nopen(__file__, 'a').write('# rebuilt')\n"
    library.write_text(original)
    with pytest.warns(BoostersEvalWarning, match="changed during the run"):
        run_suite(SUITE)
    assert "0 trials" in cli("cache info").output


def test_a_new_link_to_a_librarys_file_casts_no_doubt_on_the_run(toy, here):
    library = toy.folder / "toylib.py"  # uv makes such links whenever it installs the same wheel elsewhere
    library.write_text(library.read_text() + f"\nos.link(__file__, {str(here / 'link')!r})\n")
    results = run_suite(SUITE)
    assert (here / "link").exists() and results.exit_code == 0 and not results.provenance.other_builds


@pytest.mark.parametrize("damage", ["garbage", "unwritable", "swapped"])
def test_a_damaged_store_costs_a_warning(toy, monkeypatch, damage):
    path = store_path()
    if damage == "garbage":
        path.write_bytes(b"nonsense" * 1000)
    elif damage == "unwritable":  # no permission stops root, but a file in place of the folder does
        path.touch()
        monkeypatch.setenv("BOOSTERS_EVAL_CACHE", str(path / "below"))
    else:
        run_suite(SUITE)
        connection = sqlite3.connect(path, isolation_level=None)
        connection.execute("UPDATE trials SET outcome = (SELECT max(outcome) FROM trials)")  # sound, but another's
        connection.close()
    with pytest.warns(BoostersEvalWarning, match="the store") as warned:
        results = run_suite(SUITE)
    assert len(warned) == 1
    assert results.exit_code == 0
    assert (results.table["rmse"] > 1).all()


@pytest.mark.nightly
def test_two_runs_share_the_store(toy):
    command = [script("boosters-eval"), "compare", "synthetic_reg_small", "-l", "toy", "--seeds", "30"]
    runs = [subprocess.Popen([*command, "--trees", trees], stderr=subprocess.PIPE, text=True) for trees in "12"]
    assert [(process.communicate()[1], process.returncode) for process in runs] == [("", 0)] * 2
    assert "60 trials" in cli("cache info").output
