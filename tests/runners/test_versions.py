"""XGBoost 3.5 gets the true hessians from us. An older one is told that it is 3.5, so the code runs on either."""

import time

import numpy as np
import pytest
import xgboost

from boosters_eval.data import make_dataset
from boosters_eval.execution.training.fitting import fit_model
from boosters_eval.parity import PROBES
from boosters_eval.runners import XGBoostRunner, get_runner


@pytest.fixture(autouse=True)
def objectives(monkeypatch):
    """The custom objective of each call of `xgboost.train`. The clock counts 100 s with one, and 1 s without."""
    calls, train = [], xgboost.train

    def recorded(*arguments, obj=None, **options):
        calls.append(obj)
        return train(*arguments, obj=obj, **options)

    monkeypatch.setattr(xgboost, "__version__", "3.5.0")
    monkeypatch.setattr(xgboost, "train", recorded)
    monkeypatch.setattr(time, "perf_counter", lambda: sum(100.0 if obj else 1.0 for obj in calls))
    return calls


@pytest.mark.parametrize("name", ["multiclass", "poisson", "gamma", "exposure_tweedie", "early_stopping_poisson"])
def test_it_fits_lightgbms_model(name, objectives):
    ours, theirs = (PROBES[name].predictions(get_runner(library)) for library in ("xgboost", "lightgbm"))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    assert objectives[0] is not None


def test_the_time_is_that_of_its_own_objective_and_the_script_gives_the_model():
    probe = PROBES["multiclass"]
    rows = probe.rows()
    data = make_dataset(rows.X, rows.y, "multiclass", weights=1 + rows.X[:, 0])
    model = fit_model(get_runner("xgboost"), probe.config, data)
    assert model.seconds == 1
    exec(model.script(), script := {})
    rebuilt = script["train"](data.X, data.y, data.weights)
    np.testing.assert_allclose(script["predict"](rebuilt, data.X), model.predict(data), atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "workarounds", "replaced"),
    [
        ({"task": "poisson"}, True, True),
        ({"task": "poisson"}, False, False),
        ({"task": "poisson", "library_version": "3.4.1"}, True, False),
        ({"task": "poisson", "params": "practical"}, True, False),
        ({"task": "poisson", "native": {"xgboost": {"objective": "reg:tweedie"}}}, True, False),
        ({"task": "tweedie", "power": 1.5}, True, False),
        ({"task": "binary"}, True, False),
    ],
)
def test_the_report_says_when_the_objective_is_replaced(settings, workarounds, replaced):
    config = PROBES["poisson"].config.replace(**{"library_version": "3.5.0"} | settings)
    assert len(XGBoostRunner(workarounds=workarounds).caveats(config)) == replaced
