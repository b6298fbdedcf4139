"""Two builds of a library with a planted fault. Whether a slowdown is seen is the benchmark's question."""

import json
import shlex
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from cost_rule import rates
from toy import cli
from toy_builds import wheel

from boosters_eval import ConfigError
from boosters_eval.builds import compare_builds
from boosters_eval.builds.costs import judge_costs
from boosters_eval.datasets import DATASETS
from boosters_eval.execution.costs import Costs
from boosters_eval.execution.executor import Executor
from boosters_eval.notebooks import audit_gate, run_gate, write_gate
from boosters_eval.results import EntryKey
from boosters_eval.runners import get_runner
from boosters_eval.suite import GATE_SUITE
from boosters_eval.tasks import Task

SMALL = "-d synthetic_reg_small --trees 8 --seeds 2 --jobs 1"


@pytest.mark.nightly
def test_a_fault_with_missing_values_is_traced_and_rerun(here):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["a", "b", "y"]).eval("y = a + y / 9")
    frame.to_csv("whole.csv", index=False)
    frame.assign(b=frame["b"].where(frame["b"] > -1)).to_csv("with gaps.csv", index=False)
    old, new = wheel(here / "old"), wheel(here / "new", "gaps")
    flags = "-t y -d whole.csv --booster gbdt --trees 8 --seeds 2 --jobs 1 --only quality --only predictions"
    done = cli("builds compare", old, new, flags, "-o c.json -o c.xml -o c.md -d", here / "with gaps.csv")
    assert done.exit_code == 1, done.output
    assert "only with missing values" in done.output and "part at round 1 of 8" in done.output
    verdict = json.loads((here / "c.json").read_text())
    statuses = {(v["dataset"], v["metric"]): v["status"] for v in verdict["verdicts"]}
    assert statuses == {
        ("whole", "rmse"): "ok",
        ("whole", "predictions"): "ok",
        ("with gaps", "rmse"): "regression",
        ("with gaps", "predictions"): "moved",
    }
    assert len({build["fingerprint"] for build in verdict["builds"]}) == 2
    assert ElementTree.parse("c.xml").getroot()[0].attrib.items() >= {"tests": "4", "failures": "1"}.items()
    assert "| identical |" in (here / "c.md").read_text()

    words = shlex.split(done.output.splitlines()[-1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("boosters_eval.builds.comparing._clues", lambda *_: [])
        again = cli(*map(Path, words[1:]))
    assert (again.exit_code, "whole/gbdt" in again.output) == (1, False), again.output


def test_what_was_asked_for_and_cannot_run_is_exit_2_and_the_rest_is_skipped_aloud(here):
    old = wheel(here / "old")
    command = ["builds compare", old, old, SMALL, "--only quality -o c.xml"]
    passed = cli(*command)
    assert (passed.exit_code, "stumps has no gblinear booster" in passed.output) == (0, True), passed.output
    assert ElementTree.parse("c.xml").getroot()[0].attrib.items() >= {"tests": "3", "skipped": "2"}.items()
    assert cli(*command, "--booster gbdt --booster gblinear").exit_code == 2
    with mock.patch.object(type(get_runner("stumps")), "tasks", ["regression"]):
        dropped = cli(*command, "-d iris")
    assert (dropped.exit_code, "no loss for the multiclass task" in dropped.output) == (2, True), dropped.output


def test_the_default_suite_has_every_task_and_kind_of_data():
    data = [DATASETS[name].load() for name in GATE_SUITE.datasets]
    assert {each.task for each in data} == set(Task)
    assert all(map(any, zip(*((d.weights is not None, d.has_missing, d.categorical) for d in data), strict=True)))


@pytest.mark.nightly
def test_a_build_that_has_failed_is_not_timed_and_its_reports_hold_no_path(here, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(Executor, "measure", None)
    elsewhere = tmp_path_factory.mktemp("private")
    old, new = wheel(elsewhere / "old"), wheel(elsewhere / "new", "worse")
    done = cli("builds compare", old, new, SMALL, "-o c.json -o c.xml -o c.md -o c.html")
    assert (done.exit_code, "time and memory were not measured" in done.output) == (1, True), done.output
    assert str(new) in done.output.splitlines()[-1]
    assert not [path for path in here.glob("c.*") if elsewhere.name in path.read_text()]


@pytest.mark.nightly
def test_moved_predictions_fail_only_when_they_must_be_the_same(here, monkeypatch):
    monkeypatch.setattr("boosters_eval.builds.comparing._clues", lambda *_: [])
    only = "--only predictions --entry", Path("synthetic_reg_small/gbdt [stumps]")
    command = ["builds compare", wheel(here / "old"), wheel(here / "new", "nudged"), SMALL, *only]
    assert [cli(*command, flag).exit_code for flag in ("", "--same-predictions")] == [0, 1]


@pytest.mark.nightly
def test_a_hungrier_build_is_exit_1(here):
    result = compare_builds(
        wheel(here / "old"), wheel(here / "new", "hungry"), data="synthetic_reg_small", seeds=1, aspects=["memory"]
    )
    [verdict] = result.regressions
    assert (result.exit_code, verdict.current - verdict.baseline) == (1, pytest.approx(32, abs=4))


@pytest.mark.nightly
def test_a_crash_is_exit_2_and_a_failed_install_exit_3(here):
    old = wheel(here / "old")
    crashed = cli("builds compare", old, wheel(here / "new", "import"), SMALL, "--no-fail-on-regression -o c.json")
    assert (crashed.exit_code, "the new build: failed" in crashed.output) == (2, True), crashed.output
    missing = cli("builds compare", old, "stumps==2.0 -o c.json")
    assert (missing.exit_code, json.loads((here / "c.json").read_text())["exit_code"]) == (3, 3)


@pytest.mark.nightly
def test_a_build_that_never_ends_is_exit_2_without_being_told_a_limit(here, monkeypatch):
    monkeypatch.setattr("boosters_eval.builds.comparing._LEAST_LIMIT", 1)
    result = compare_builds(wheel(here / "old"), wheel(here / "new", "endless"), data="synthetic_reg_small", seeds=1)
    assert (result.exit_code, "the new build: timeout" in str(result)) == (2, True), str(result)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"client": object()}, "local workers"),
        ({"in_process": True}, "local workers"),
        ({"time_tolerance": 10}, "such as 0.1"),
        ({"aspects": ["speed"]}, "aspects"),
        ({"aspects": ["time"], "same_predictions": True}, "includes predictions"),
        ({"entries": ["california/gbdt [stump]"]}, "did you mean"),
        ({"libraries": ["xgboost"]}, "no other library"),
        ({"seeds": 900_000}, "seeds"),
        ({"seeds": "auto"}, "no --seeds auto"),
        ({"curves": True}, "--curves"),
    ],
)
def test_what_cannot_be_compared_is_refused(here, settings, words):
    with pytest.raises(ConfigError, match=words):
        compare_builds(wheel(here / "old"), wheel(here / "new"), **settings)


def test_builds_of_two_libraries_are_refused(here):
    with pytest.raises(ConfigError, match="lightgbm and stumps"):
        compare_builds("lightgbm", wheel(here / "new"))


@pytest.mark.parametrize(
    ("cost", "old", "ratios", "status"),
    [
        ("fit_seconds", 1.0, [1.19, 1.2, 1.21, 1.2], "regression"),
        ("fit_seconds", 1.0, [1.04, 1.05, 1.06, 1.05], "ok"),
        ("fit_seconds", 1.0, [0.8, 1.6, 1.0, 1.4], "not decided"),
        ("fit_seconds", 1.0, [0.5, 0.51, 0.5, 0.49], "improved"),
        ("predict_seconds", 1e-5, [2, 2.01, 2, 1.99], "ok"),
        ("peak_memory_mb", 2.0, [2, 2, 2, 2], "ok"),
        ("peak_memory_mb", 200.0, [1.2, 1.2, 1.2, 1.2], "regression"),
    ],
)
def test_the_rule_for_costs(cost, old, ratios, status):
    sides = [[old] * len(ratios), [old * ratio for ratio in ratios]]
    rows = {(0, side): [{"session": i, "turn": i, cost: x} for i, x in enumerate(sides[side])] for side in (0, 1)}
    assert judge_costs(EntryKey("d", "gbdt", "stumps", ""), Costs(rows), {cost: 0.1})[0].status == status


def test_the_error_rates_of_the_rule_for_costs():
    false_alarms, sessions = rates(20, 0, 0, "shared", repeats=100)
    assert false_alarms <= 0.02 and sessions < 5
    assert rates(20, 1, 0.2, "shared", repeats=100)[0] >= 0.95


@pytest.mark.nightly
def test_a_check_takes_a_build_in_place_of_its_library(here):
    good, bad = wheel(here / "good"), wheel(here / "bad", "worse")
    assert cli("baseline record", SMALL, "-o b.json -l", good).exit_code == 0
    done = cli("baseline check --baseline b.json -l", bad)
    assert (done.exit_code, f"stumps 1.0 from ./bad/{bad.name}" in done.output) == (1, True), done.output
    assert f"/bad/{bad.name}" in done.output.splitlines()[-1]


@pytest.mark.nightly
def test_the_check_notebook_audits_the_build_that_it_checked(here, monkeypatch):
    monkeypatch.setattr("boosters_eval.audit.run.DEFAULT_CASES", 6)
    assert cli("baseline record", SMALL, "-o b.json -l", wheel(here / "bad", "one row")).exit_code == 0
    scored = run_gate(parameters := {"baseline": "b.json", "jobs": 1})
    assert scored.result.passed and audit_gate(scored, parameters | {"audit": False}) is scored
    assert write_gate(audit_gate(scored, parameters)) == 1
    assert "audit/batches" in (here / "reports/check.md").read_text()


def test_listing_and_removing(here):
    from boosters_eval.installs import install

    build = install(wheel(here / "old"))
    assert build.fingerprint[:12] in cli("builds list").output
    assert [cli(f"builds remove {words}").exit_code for words in ("", "lightgbm", "stumps")] == [3, 3, 0]
    assert "No builds" in cli("builds list").output
