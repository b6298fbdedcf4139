"""Scaling: its laws on made-up times, its samples, and its runs into the limits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from toy import cli

from boosters_eval import make_dataset, run_scaling
from boosters_eval.designs import ByGroup
from boosters_eval.errors import ConfigError
from boosters_eval.reports import ScalingReport
from boosters_eval.results import MetricRecord, Provenance
from boosters_eval.scaling import ScalingResult
from boosters_eval.scaling.samples import Sampled


def made_up(laws, rows=(100, 1000, 10_000), threads=(1,), noise=(0.98, 1, 1.02), measure="fit_seconds", higher=False):
    same = {"columns": 5, "status": "ok", "message": "", "predict_seconds": 1, "peak_memory_mb": 9}
    fits = [
        same | {"candidate": name, "rows": n, "threads": t, "fit_seconds": 1, "score": 1, measure: law(n, t) * luck}
        for name, law in laws.items()
        for n in rows
        for t in threads
        for luck in noise
    ]
    metric = MetricRecord(label="<b>$m$", higher_is_better=higher)
    return ScalingResult(pd.DataFrame(fits), "<i>data", metric, Provenance(suite={}, repeats=3))


def test_exponents_and_efficiency_are_those_of_the_law():
    result = made_up({"amdahl": lambda n, t: n**1.3 * (0.2 + 0.8 / t)}, threads=(1, 2, 4))
    np.testing.assert_allclose(result.exponents().query("measure == 'fit_seconds'")["exponent"], [1.3] * 3)
    efficiency = result.efficiency().query("rows == 100")
    np.testing.assert_allclose(efficiency["efficiency"], [1 / 1.2, 1 / 1.6])
    assert (efficiency["low"] < efficiency["efficiency"]).all()


def test_only_a_clear_change_of_order_is_a_crossover():
    laws = {"flat": lambda n, t: 1000, "steep": lambda n, t: n}
    [found] = made_up(laws).crossovers().to_dict("records")
    assert (found["candidate"], found["after"], found["before"]) == ("flat", 100, 10_000)
    assert found["at"] == pytest.approx(1000)
    assert made_up(laws, measure="score", higher=True).crossovers()["candidate"].tolist() == ["steep"]
    assert made_up(laws, noise=(0.1, 1, 10)).crossovers().empty
    assert made_up({"flat": lambda n, t: 1, "nearly": lambda n, t: (n / 1000) ** 0.03}).crossovers().empty


@pytest.mark.nightly
def test_the_report_has_log_axes_and_keeps_text_as_text():
    report = ScalingReport(made_up({"<script>": lambda n, t: n / t}, threads=(1, 2)))
    assert {(ax.get_xscale(), ax.get_yscale()) for ax in report.plot().axes} == {("log", "log")}
    assert not any(
        tag in page for tag in ("<script>", "<i>", "<b>") for page in (report.to_html(), report.to_markdown())
    )


def test_samples_are_nested_and_keep_the_test_groups_apart():
    data = make_dataset(np.arange(400).reshape(200, 2), np.arange(200), "regression", groups=np.arange(200) // 10)
    source = Sampled(ByGroup().split(data, 0), 0)
    small, large = source.sample(20, 2), source.sample(100, 2)
    assert set(small.y[:20]) < set(large.y[:100]) and len(set(large.y)) == len(large)
    assert not set(large.y[:100] // 10) & set(large.y[100:] // 10)


class Limited(RegressorMixin, BaseEstimator):
    """Gives out above 100 rows."""

    def __init__(self, how):
        self.how = how

    def fit(self, X, y):
        import time

        if len(X) > 100 and self.how == "memory":
            raise MemoryError
        if len(X) > 100:
            time.sleep(600)
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)


@pytest.mark.nightly
def test_running_out_is_a_result_and_ends_that_candidates_sizes():
    import sys

    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    candidates = {"hungry": Limited("memory"), "slow": Limited("time")}
    result = run_scaling(rows="50,200,400", libraries=[], candidates=candidates, repeats=2, timeout=3, quiet=True)
    status = result.summary().groupby("candidate")["status"].agg(list).to_dict()
    assert status == {"hungry": ["ok", "out of memory", "not tried"], "slow": ["ok", "timeout", "not tried"]}
    assert result.exit_code == 0 and "hungry ran out of memory at 200 rows" in " ".join(
        ScalingReport(result).findings()
    )


@pytest.mark.nightly
def test_the_command_samples_a_file_and_writes_its_outputs(here):
    X = np.random.default_rng(0).normal(size=(1000, 3))
    pd.DataFrame(X, columns=list("abc")).assign(y=np.sin(3 * X[:, 0])).to_csv("waves.csv", index=False)
    done = cli("scaling waves.csv --rows 30,800 -l lightgbm --trees 30 --repeats 1 -o out.md --results fits.csv")
    assert done.exit_code == 0, done.output
    fits = pd.read_csv("fits.csv")
    assert fits["rows"].tolist() == [30, 800] and fits["score"][1] < fits["score"][0] / 2
    assert "Exponents" in (here / "out.md").read_text() and (here / "out_files/rows.svg").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--rows 70000000000", "rows[0]: should be less than or equal"),
        ("--rows 100,many", "rows[1]: should be a valid integer"),
        ("--columns 3", "at least 5 columns"),
        ("--threads 0", "threads[0]"),
        ("--repeats 800000000", "repeats"),
        ("--trees 70000000000", "n_estimators"),
        ("--rows 10,11,12,13,14,15 --columns 5,6,7,8,9,10 --threads 1,2,3,4,5,6", "216 combinations"),
        ("iris --rows 5000", "the data has 120 to train on"),
        ("--params tuned", "fixed settings"),
        ("--target y", "no meaning for synthetic data"),
        ("--metric auc", "suits the regression task"),
        ("-o report.pdf", ".md or .html"),
    ],
)
def test_bad_input_is_refused_before_any_fit(line, message, here):
    done = cli(f"scaling {line}")
    assert done.exit_code == 3 and message in done.output and "Size 1" not in done.output


def test_a_clean_table_gives_no_warning():
    result = run_scaling("california", rows=[200], libraries=["lightgbm"], n_estimators=2, repeats=1, quiet=True)
    assert "Warning" not in ScalingReport(result).to_markdown()


def test_a_setting_without_effect_is_refused():
    with pytest.raises(ConfigError, match="did you mean 'seed'"):
        run_scaling(seeds=5)
