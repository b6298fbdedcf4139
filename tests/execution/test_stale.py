"""A stored trial is reused only if all that it ran is unchanged. These tests need real workers."""

import importlib
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from toy import run

from boosters_eval import Metric, SuiteConfig, compare, register_runner, run_suite
from boosters_eval.errors import BoostersEvalWarning
from boosters_eval.execution.executor import Executor
from boosters_eval.execution.options import RunOptions
from boosters_eval.execution.run import Evaluation
from boosters_eval.execution.store.database import Store, store_path
from boosters_eval.execution.store.fingerprints import estimator_fingerprint
from boosters_eval.execution.store.reuse import trial_key
from boosters_eval.runners import RUNNERS

SUITE = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"])
PLUGIN = """
import os
from pathlib import Path
from toy_plugin import ToyRunner

class Shifted(ToyRunner):
    name = "shifted"

    def predict(self, model, X):
        import shift_helper
        shift = shift_helper.SHIFT + float(Path({!r}).read_text()) + float(os.getenv("SHIFT", 0))
        return super().predict(model, X) + shift
"""


def test_an_edit_to_a_helper_module_a_file_or_a_variable_that_a_runner_reads_is_seen(toy, here, monkeypatch):
    helper, settings = toy.folder / "shift_helper.py", here / "shift.txt"
    helper.write_text("SHIFT = 0")
    settings.write_text("0")
    (toy.folder / "shifted_plugin.py").write_text(PLUGIN.format(str(settings)))
    importlib.invalidate_caches()
    with mock.patch.dict(RUNNERS):
        register_runner(importlib.import_module("shifted_plugin").Shifted)
        rows = []
        for file, text in [(None, ""), (None, ""), (helper, "SHIFT = 100"), (settings, "-100")]:
            if file:
                file.write_text(text)
            rows.append(run_suite(SUITE.replace(libraries=["shifted"])).table.iloc[0])
        for variable in ("NOT_READ", "SHIFT"):
            monkeypatch.setenv(variable, "100")
            rows.append(run_suite(SUITE.replace(libraries=["shifted"])).table.iloc[0])
    del sys.modules["shifted_plugin"]
    assert [row["reused"] for row in rows] == [False, True, False, False, True, False]
    assert rows[5]["rmse"] > 99
    assert rows[2]["rmse"] > 99 and rows[3]["rmse"] == pytest.approx(rows[0]["rmse"], rel=1e-4)


def test_a_trial_of_our_own_runners_is_reused_from_another_terminal(monkeypatch):
    suite, reused = SUITE.replace(libraries=["componentwise"], seeds=1, n_estimators=2), []
    for terminal in ("xterm", "dumb"):
        monkeypatch.setenv("TERM", terminal)
        reused += run_suite(suite).table.query("status == 'ok'")["reused"].tolist()
    assert reused == [False, True]


def test_a_library_that_is_edited_during_a_run_never_reaches_the_store(toy):
    with Executor(RunOptions(jobs=1)) as executor:
        evaluation = Evaluation(SUITE, executor)
        executor._cache.find([slot.trial for slot in evaluation.plan.slots])  # the library is hashed here
        toy.build("worse")
        with pytest.warns(BoostersEvalWarning, match="changed during the run"):
            assert list(evaluation.run().provenance.other_builds) == ["toy"]
        with closing(Store(store_path(), pytest.fail)) as store:  # as a kill would leave it
            assert not store.contents()


@dataclass(frozen=True)
class Power:
    exponent: float = 2

    def __call__(self, y_true, y_pred):
        return float(np.mean(np.abs(y_true - y_pred) ** self.exponent))


def test_a_trial_that_runs_a_users_metric_has_no_key():
    with Executor(RunOptions(in_process=True)) as executor:
        suite = SUITE.replace(libraries=["lightgbm"], params="tuned", tuning_trials=2)
        [slot] = Evaluation(suite, executor).plan.slots
    own = (Metric("power", Power(), higher_is_better=False),)
    assert trial_key(slot.trial, "code") and trial_key(replace(slot.trial, metrics=own, search=None), "code")
    assert trial_key(replace(slot.trial, metrics=own), "code") is None
    assert trial_key(replace(slot.trial, metrics=own, search=None, curves=True), "code") is None


def test_scikit_learns_configuration_reaches_the_workers_and_estimators_have_fingerprints():
    by_name = make_pipeline(StandardScaler(), make_column_transformer(("passthrough", ["bmi"])), Ridge())
    with sklearn.config_context(transform_output="pandas"):  # without it the scaler loses the names
        results = compare(
            load_diabetes(as_frame=True).frame, candidates={"by name": by_name, "ridge": Ridge()}, seeds=1
        )
    assert results.table["status"].tolist() == ["ok", "ok"]
    assert results.provenance.candidates["estimator/ridge"].fingerprint == estimator_fingerprint(Ridge())


def test_an_estimators_fingerprint_follows_its_definition_and_not_the_process():
    def scaled(factor):
        return make_pipeline(FunctionTransformer(lambda X: X * factor), Ridge())

    different = [Ridge(), Ridge(2), Ridge(np.array([1.0])), Ridge(np.array([2.0])), scaled(1), scaled(2)]
    assert len(set(map(estimator_fingerprint, different))) == len(different)
    assert estimator_fingerprint(Ridge().fit([[0], [1]], [0, 1])) == estimator_fingerprint(Ridge())
    program = """
from sklearn.linear_model import Ridge
from boosters_eval.execution.store.fingerprints import estimator_fingerprint
print(estimator_fingerprint(Ridge(solver={"a", "b", "c"})))"""
    assert run(sys.executable, "-c", program).stdout.strip() == estimator_fingerprint(Ridge(solver={"c", "b", "a"}))
