"""Paired costs. No test here depends on a real clock: a scripted backend, or simulated times, stand in for it."""

import numpy as np
import pandas as pd
import pytest

from boosters_eval import ConfigError, ResultCollection, SuiteConfig, TrainingConfig, compare, run_suite
from boosters_eval.execution.costs import Costs, Schedule, measure_costs
from boosters_eval.execution.workers.pool import Fault
from boosters_eval.stats.ratios import LOOKS, paired_ratio


class Machine:
    """Gives each 'trial', which is its true seconds, the noise of a shared machine and the luck of its process."""

    def __init__(self, seed=0):
        self.rng, self.orders, self.renewals = np.random.default_rng(seed), [], 0

    def renew(self):
        self.luck, self.renewals = {}, self.renewals + 1
        return True

    def map(self, function, trials):
        self.orders.append(list(trials))
        speed = self.rng.lognormal(0, 0.18)
        for i, trial in enumerate(trials):
            luck = self.luck.setdefault(trial, self.rng.lognormal(0, 0.015))
            seconds = trial * speed * luck * self.rng.lognormal(0, 0.05)
            yield i, Fault("failed", "crash") if trial < 0 else {"fit_seconds": seconds, "predict_seconds": seconds}

    warm_up = map


def gate(costs):
    ratio = costs.ratio("fit_seconds", 1, 0)
    return not ratio.low <= 1.1 < ratio.high


def test_each_contest_is_measured_until_it_is_decided_in_alternating_order():
    machine = Machine()
    far, near = measure_costs(machine, [[[0.1, 0.3]], [[0.1001, 0.11]]], gate, Schedule(), lambda _: None)
    assert far.sessions == LOOKS[0] < near.sessions == machine.renewals
    assert far.ratio("fit_seconds", 1, 0).value == pytest.approx(3, rel=0.1)
    assert machine.orders[1:5] == [[0.1, 0.3], [0.3, 0.1]] * 2
    assert far.table(0)["session"].nunique() == far.sessions


def test_a_candidate_that_fails_is_named_and_the_others_go_on():
    [costs] = measure_costs(Machine(), [[[0.1, -1, 0.3]]], Costs.times_decided, Schedule(), lambda _: None)
    assert list(costs.faults) == [1]
    assert costs.ratio("fit_seconds", 2, 0).low > 1.1 and not costs.ratio("fit_seconds", 1, 0).sessions


def test_the_interval_holds_at_all_looks_though_processes_have_luck():
    rng, sessions, missed = np.random.default_rng(1), np.repeat(np.arange(LOOKS[-1]), 4), 0
    for _ in range(200):
        times = rng.lognormal(0, 0.08, len(sessions)) * rng.lognormal(0, 0.05, LOOKS[-1])[sessions]
        ratios = (paired_ratio(times[: 4 * n], 1, sessions[: 4 * n]) for n in LOOKS)
        missed += any(not ratio.low <= 1 <= ratio.high for ratio in ratios)
    assert missed <= 16  # 5%, and two standard errors


def test_the_interval_is_students_on_the_sessions_medians():
    ratio = paired_ratio(np.exp([0.1, 0.1, 9, 0.2, 0.2, 0.2, 0.3, 0.3, -9]), 1, np.repeat([0, 1, 2], 3))
    half = 9.925 * 0.1 / np.sqrt(3)  # t for 2 degrees of freedom at 99.5%, from a table
    assert np.log([ratio.value, ratio.low, ratio.high]) == pytest.approx([0.2, 0.2 - half, 0.2 + half], abs=1e-4)


@pytest.mark.nightly
def test_a_timed_run_measures_in_new_processes_and_takes_nothing_from_the_store(toy):
    suite = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy", "twin"], seeds=2)
    scores = run_suite(suite).table["rmse"]
    toy.fits()
    results = run_suite(suite, timing=True, repeats=2)
    pids, seeds = zip(*toy.fits(), strict=True)
    assert seeds == (42, 42, 43, 43) + (42, 42, 42, 42, 43, 43) * 2  # the predictions; then a warm-up, and each split
    assert [pids.count(pid) for pid in dict.fromkeys(pids)] == [4, 6, 6]
    assert results.table["rmse"].equals(scores)
    assert results.table["peak_memory_mb"].notna().all()
    assert not results.table[["contended", "reused"]].any(axis=None)


def test_costs_reach_the_frames_and_the_report_and_survive_saving(here):
    rounds = {"short": TrainingConfig(n_estimators=2), "long": TrainingConfig(n_estimators=40)}
    with pytest.warns(UserWarning, match="no intervals or verdicts"):
        results = compare(
            "iris",
            params="matched",
            libraries=["lightgbm"],
            candidates=rounds,
            seeds=2,
            timing=True,
            repeats=2,
            in_process=True,
        )
    costs = results.costs().set_index(["label", "cost"])
    assert costs["value"].notna().all() and len(costs) == 12
    assert costs.loc[("short", "size"), "ratio"] < 0.2
    assert set(costs.loc["short", "verdict"]) == {"inconclusive"}  # one process is one observation
    assert "Model size" in results.to_markdown()
    assert results.frontier()["beaten_by"].tolist() == ["", ""] and len(results.plot_frontier().axes[0].lines) == 2
    for name in ("r.csv", "r.json", "r.parquet"):
        results.save(name)
        pd.testing.assert_frame_equal(ResultCollection.load(name).costs(), results.costs())
    with pytest.raises(ConfigError, match="run with --timing"):
        compare(
            "synthetic_reg_small", params="matched", libraries=["lightgbm"], seeds=1, n_estimators=1, in_process=True
        ).costs()
