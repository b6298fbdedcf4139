"""A task that is defined here runs from end to end, without a change to the package."""

import pickle

import numpy as np
import pandas as pd
import pytest

from boosters_eval import ConfigError, Metric, ResultCollection, compare
from boosters_eval.config import BenchmarkConfig
from boosters_eval.runners import RUNNERS, LightGBMRunner, Runner, register_runner
from boosters_eval.tasks import TASKS, Task, register_task

rng = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": rng.normal(size=400)})
TABLE["share"] = rng.beta(5 * np.exp(TABLE["x"]), 5)


def cross_entropy(y, p):
    return float(-np.mean(y * np.log(p) + (1 - y) * np.log1p(-p)))


@pytest.fixture
def proportion():
    """The classes are local, as in a notebook, so a worker cannot import them."""
    metric = Metric("cross_entropy", lambda y, p: -np.mean(y * np.log(p) + (1 - y) * np.log1p(-p)), False)

    @register_task
    class Proportion(Task):
        name, loss, metrics = "proportion", "cross-entropy", (metric, "mae")

        def check_target(self, y):
            if y.min() < 0 or y.max() > 1:
                raise ConfigError("a proportion lies between 0 and 1")

    @register_runner
    class Shares(LightGBMRunner):
        name, tasks = "shares", {"proportion": "cross_entropy"}

    @register_runner
    class Half(Runner):
        name, tasks = "half", ("proportion",)

        def train(self, X, y, config):
            assert config.task is Task("proportion")

        def predict(self, model, X):
            return 0.5 + np.tanh(X[:, 0]) / 100

    yield
    del TASKS["proportion"], RUNNERS["shares"], RUNNERS["half"]


def test_it_runs_in_workers_and_is_judged_reported_saved_and_refitted(proportion, tmp_path):
    libraries = ["shares", "half", "xgboost"]
    results = compare(
        TABLE,
        "share",
        task="proportion",
        libraries=libraries,
        seeds=5,
        params="matched",
        n_estimators=25,
        max_depth=2,
        jobs=1,
        quiet=True,
    )
    rows = results.to_dataframe().groupby("library").first()
    assert rows["status"].to_dict() == {"shares": "ok", "half": "ok", "xgboost": "skipped"}
    assert rows.loc["xgboost", "message"] == "xgboost has no loss for the proportion task"
    first = results.predictions().query("library == 'shares' and seed == 42")
    assert rows.loc["shares", "cross_entropy"] == pytest.approx(cross_entropy(first["y"], first["prediction"]))
    constant = TABLE["share"].drop(first["row"]).mean()
    assert rows.loc["shares", "floor"] == pytest.approx(cross_entropy(first["y"], constant))
    assert results.verdicts()["p_value"].item() < 0.01
    results.save(tmp_path / "results.json")
    results.write_report(tmp_path / "report.md")
    assert "cross_entropy" in ResultCollection.load(tmp_path / "results.json").to_markdown()
    low, high = results.refit("shares").predict(pd.DataFrame({"x": [-1.0, 1.0]}))
    assert (low, high) == pytest.approx((1 / (1 + np.e), np.e / (1 + np.e)), abs=0.08)


def test_it_checks_its_target_and_no_runner_claims_it_unasked(proportion):
    with pytest.raises(ConfigError, match="between 0 and 1"):
        compare(TABLE.assign(share=TABLE["x"]), "share", task="proportion", libraries=["shares"])
    plain = type("Plain", (Runner,), {"name": "plain", "train": print, "predict": print})()
    for runner in (plain, *RUNNERS.values()):
        if runner.name not in ("shares", "half"):
            config = BenchmarkConfig(task="proportion", booster_type=runner.booster_types[0])
            assert runner.unsupported(config) == f"{runner.name} has no loss for the proportion task"


def test_a_task_is_its_name():
    assert Task("binary") is Task.BINARY is pickle.loads(pickle.dumps(Task.BINARY)) and Task.BINARY == "binary"
    assert BenchmarkConfig(task="binary").model_dump_json(exclude_unset=True) == '{"task":"binary"}'


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (int, "not a subclass of Task"),
        (type("Bare", (Task,), {"name": "bare", "loss": "x"}), "needs the attribute 'metrics'"),
        (type("Mine", (Task,), {"name": "binary", "loss": "x", "metrics": ("auc",)}), "is a built-in task"),
    ],
)
def test_what_cannot_be_registered(kind, message):
    with pytest.raises(ConfigError, match=message):
        register_task(kind)
