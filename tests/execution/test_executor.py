import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toy import Toy, cli

from boosters_eval import DATASETS, BenchmarkConfig, ConfigError, make_dataset
from boosters_eval.designs import Holdout
from boosters_eval.execution.executor import Executor
from boosters_eval.execution.options import RunOptions
from boosters_eval.execution.store.database import Store, store_path
from boosters_eval.execution.training.trial import Outcome, Trial
from boosters_eval.execution.workers.sharing import share, share_source
from boosters_eval.installs.build import Build, package_fingerprint
from boosters_eval.runners import get_runner

DATA = DATASETS["synthetic_reg_small"].load()


def trial(executor, seed=0, build=None):
    split = Holdout().split(DATA, seed).fingerprint
    return Trial(executor.share(DATA), Holdout(), 0, split, get_runner("toy"), BenchmarkConfig(seed=seed), build=build)


def build_of(here, mode):
    library = Toy(here / mode)
    library.build(mode)
    return Build(mode, library.folder, "toylib", "1.0", mode, package_fingerprint("toylib", library.folder))


def test_batches_share_their_worker_and_stored_trials_come_in_place(toy):
    with Executor(RunOptions(jobs=1)) as executor:
        first = dict(executor.run([trial(executor, seed) for seed in (1, 3)]))
        second = list(executor.run([trial(executor, seed) for seed in range(5)]))
    assert len({pid for pid, _ in toy.fits()}) == 1
    assert [(i, outcome.reused) for i, outcome in second] == [(i, i in (1, 3)) for i in range(5)]
    assert second[3][1].predictions.tobytes() == first[1].predictions.tobytes()
    np.testing.assert_allclose(second[3][1].constant, DATA.y[Holdout().split(DATA, 3).train].mean())


@pytest.mark.nightly
def test_two_builds_of_one_version_are_told_apart_and_a_wrong_import_fails(toy, here):
    better, absent = build_of(here, "better"), build_of(here, "absent")
    with Executor(RunOptions(jobs=1)) as executor:
        trials = [trial(executor, build=build) for build in (None, better, absent)]
        (_, installed), (_, other), (_, fault) = executor.run(trials)
        again = dict(executor.run(trials[:2]))
    np.testing.assert_allclose(installed.predictions - other.predictions, 0.5, atol=1e-5)
    assert installed.version == other.version
    assert installed.fingerprint != other.fingerprint == better.fingerprint
    assert f"was imported from {toy.folder}" in fault.message
    assert again[1].reused and np.array_equal(again[1].predictions, other.predictions)

    (better.folder / "toylib.py").write_text((toy.folder / "toylib.py").read_text() + "# edited")
    with Executor() as executor:
        [(_, fault)] = executor.run([trial(executor, build=better)])
    assert "have changed" in fault.message


@pytest.mark.parametrize("options", [{"in_process": True}, {"client": object()}])
def test_a_build_is_refused_where_it_cannot_run(toy, here, options):
    with Executor(RunOptions(**options)) as executor, pytest.raises(ConfigError, match="the build better"):
        next(executor.run([trial(executor, build=build_of(here, "better"))]))


def test_sharing_carries_every_field_and_the_source_only_if_asked(tmp_path):
    frame = pd.DataFrame({"size": [1.0, 2, 3, 4], "shop": list("abab")}, index=list("wxyz"))
    data = make_dataset(
        frame, [0, 1, 2, 5], "poisson", weights=[1, 2, 1, 2], groups=list("aabb"), exposure=[1, 1, 2, 2]
    )
    shared, rows = share(data, tmp_path), np.array([3, 0])
    taken, expected = shared.take(rows), replace(data.take(rows), source=None)
    np.testing.assert_equal(vars(taken), vars(expected))
    pd.testing.assert_frame_equal(share_source(data, shared).take(rows).raw_features(), frame.iloc[rows])


def outcome(seed):
    return Outcome(np.random.default_rng(seed).normal(size=10_000), np.zeros(10_000), 1.0, 0.1, "1.0")


def test_the_store_stays_within_its_limit_and_has_no_write_ahead_log():
    warned = []
    with closing(Store(store_path(), warned.append, limit_mb=1)) as store:
        for seed in range(30):
            store.put(str(seed), "toy", outcome(seed))
            assert store_path().stat().st_size <= 1e6
        assert store.get("29") and not store.get("0")
    assert "BOOSTERS_EVAL_STORE_MB" in warned[0]
    with closing(sqlite3.connect(store_path())) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() != ("wal",)
    assert "3 trials, 0.2 MB" in cli("cache clear --keep 0.3").output


def test_a_full_store_costs_one_warning_and_keeps_what_it_has():
    warned = []
    with closing(Store(store_path(), warned.append)) as store:
        store.put("first", "toy", outcome(0))
        store._connection.execute("PRAGMA max_page_count=1")  # SQLite then fails as on a full disk
        for seed in (1, 2):
            store.put(str(seed), "toy", outcome(seed))
        assert store.get("first")
    assert len(warned) == 1 and "disk is full" in warned[0]
