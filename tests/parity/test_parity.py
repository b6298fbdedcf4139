"""The parity check passes on the real libraries, and fails on sabotaged ones."""

import os
import time
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from boosters_eval.errors import UnavailableError
from boosters_eval.parity import PROBES, ParityResult, run_parity
from boosters_eval.parity.run import _bare, fit_probe
from boosters_eval.parity.verdicts import judge
from boosters_eval.runners import RUNNERS, LightGBMRunner, Runner, Translation, get_runner

pytestmark = pytest.mark.filterwarnings("ignore:.*count as missing")
INSTALLED = [name for name, runner in RUNNERS.items() if not runner.unavailable()]
needs_boosters = pytest.mark.skipif("boosters" not in INSTALLED, reason="boosters is not installed")


@cache
def honest(library, probe):
    return fit_probe((get_runner(library), PROBES[probe], True))


def verdicts(probe, *outcomes, without=()):
    """The probe's rows for the installed libraries and for further `outcomes`, without a worker process."""
    outcomes = [*(honest(library, probe) for library in INSTALLED if library not in without), *outcomes]
    return list(judge(PROBES[probe], [outcome[0] for outcome in outcomes if not isinstance(outcome, str)]))


@pytest.mark.parametrize("probe", PROBES)
def test_no_new_difference(probe):
    rows = verdicts(probe)
    assert rows and [row for row in rows if row.word == "new"] == []


@needs_boosters
@pytest.mark.parametrize(
    ("probe", "reason"),
    [
        ("mostly_zero", "90% zeros"),
        ("min_rows", "counts bins"),
        ("categorical_codes", "exactly 0 to K-1"),
        ("categorical_missing", "category is missing"),
        ("categorical_many", "256 categories"),
        ("repeat_colsample", "ignores the seed"),
        ("l1", "L1 out of the gain"),
        ("linear_trees_flat", "ignores linear_l1"),
        ("gblinear_correlated", "diverges"),
        ("poisson", "log scale"),
    ],
)
def test_the_defects_of_boosters_are_rediscovered(probe, reason):
    bare = fit_probe((_bare(get_runner("boosters")), PROBES[probe], False))
    rows = [row for row in verdicts(probe, bare, without=["boosters"]) if "boosters" in row.libraries]
    assert rows and all(row.word == "known" and row.difference > 0.1 and reason in row.reason for row in rows)
    assert get_runner("boosters").workarounds


def sabotaged(library, parameter, factor):
    class Sabotaged(type(get_runner(library))):
        name = "sabotaged"

        def translate(self, config):
            translation = super().translate(config)
            return replace(translation, native=translation.native | {parameter: translation.native[parameter] * factor})

    return Sabotaged()


@needs_boosters
@pytest.mark.parametrize(
    ("library", "parameter", "factor", "probe"),
    [
        ("xgboost", "learning_rate", 1.001, "regression"),
        ("xgboost", "reg_lambda", 0.5, "l2_multiclass_stumps"),
        ("xgboost", "reg_alpha", 2, "l1_one_split"),
        ("xgboost", "gamma", 2, "min_gain_multiclass_stumps"),
        ("xgboost", "min_child_weight", 0.5, "min_child_weight"),
        ("lightgbm", "lambda_l2", 2 / 3, "l2_multiclass_stumps"),
        ("lightgbm", "min_gain_to_split", 1.5, "min_gain_stumps"),
        ("lightgbm", "min_gain_to_split", 1.5, "min_gain_multiclass_stumps"),
        ("lightgbm", "learning_rate", 3, "l2"),  # beyond the bound of a known difference
        ("lightgbm", "linear_lambda", 2 / 3, "linear_trees_multiclass"),
        ("boosters", "min_gain_to_split", 4, "min_gain"),
        ("boosters", "l1", 0.9, "l1_one_split"),  # within that of its known difference on `l1`
        ("boosters", "sparsity_threshold", 0.9, "mostly_zero"),  # known only without the workarounds
    ],
)
def test_a_sabotaged_runner_is_the_odd_one_out(library, parameter, factor, probe):
    rows = verdicts(probe, fit_probe((sabotaged(library, parameter, factor), PROBES[probe], True)))
    assert {row.odd_one_out for row in rows if row.word == "new"} == {"sabotaged"}
    assert ParityResult(tuple(rows), {}).exit_code == 1


def test_two_libraries_do_not_say_which_is_wrong():
    wrong = fit_probe((sabotaged("xgboost", "learning_rate", 2), PROBES["binary"], True))
    (row,) = verdicts("binary", wrong, without=set(INSTALLED) - {"lightgbm"})
    assert (row.word, row.odd_one_out) == ("new", "")


@pytest.mark.nightly
def test_crashes_and_hangs_cost_rows(monkeypatch):
    class Panic(BaseException):
        pass

    def panic(X):
        raise Panic("index out of bounds")

    behaviours = {
        "steady": lambda X: X[:, 0],
        "random": lambda X: np.random.default_rng().random(len(X)),
        "nan": lambda X: np.full(len(X), np.nan),
        "column": lambda X: X[:, :1],
        "panics": panic,
        "hangs": lambda X: time.sleep(600),
    }

    class Fake(Runner):
        def __init__(self, name, behaviour):
            self.name, self.behaviour = name, behaviour

        def translate(self, config):
            return Translation()

        def train(self, X, y, config):
            if self.name == "dies" and config == PROBES["repeat"].config:
                os._exit(3)

        def predict(self, model, X):
            return self.behaviour(X)

    behaviours["dies"] = behaviours["steady"]
    for name, behaviour in behaviours.items():
        monkeypatch.setitem(RUNNERS, name, Fake(name, behaviour))
    result = run_parity(list(behaviours), probes=["regression", "repeat", "weights"], timeout=1.5)
    rows = result.to_dataframe().set_index(["probe", "pair"])
    for key, status, reason in [
        (("regression", "steady vs dies"), "agree", ""),
        (("regression", "nan"), "failed", "not all finite"),
        (("regression", "column"), "failed", "shape (1200, 1)"),
        (("regression", "panics"), "failed", "index out of bounds"),
        (("repeat", "dies"), "failed", "died"),
        (("repeat", "random vs random"), "new", "one seed"),
        (("weights", "steady"), "skipped", "takes no weights"),
    ]:
        assert rows.loc[key, "status"] == status and reason in rows.loc[key, "reason"]
    assert rows.xs("hangs", level="pair")["reason"].str.contains("time limit").sum() == 1
    assert result.exit_code == 2


def test_a_missing_library_is_an_error_only_if_named(monkeypatch):
    absent = type("Absent", (LightGBMRunner,), {"name": "absent", "modules": ("no_such_library",)})()
    monkeypatch.setitem(RUNNERS, "absent", absent)
    with pytest.raises(UnavailableError, match="no_such_library is not installed"):
        run_parity(["absent", "xgboost"])
    monkeypatch.setattr("boosters_eval.parity.run.runner_names", lambda: ["absent"])
    result = run_parity()
    assert result.to_dataframe()["status"].tolist() == ["skipped"] and result.exit_code == 2
