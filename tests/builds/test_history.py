import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from toy import ROOT, cli
from toy_builds import repository

from boosters_eval import compare
from boosters_eval.history import add_to_history, load_history
from boosters_eval.history.changes import Sensitivity, find_changes

SCORE, TIME = Sensitivity(0.005, 0.02), Sensitivity(0.1, 0.1, lasting=3, noise=0.03)


@pytest.fixture(scope="module")
def results():
    return compare(
        "diabetes", params="matched", libraries=["lightgbm"], seeds=2, n_estimators=3, in_process=True, quiet=True
    )


def scaled(results, score=1.0, seconds=1.0, **provenance):
    table = results.table.assign(rmse=results.table["rmse"] * score, fit_seconds=seconds, predict_seconds=1.0)
    return replace(results, table=table, provenance=results.provenance.replace(**provenance))


def test_steps_and_drift_are_found_in_the_order_of_the_commits(results, here):
    commits = repository(here / "repo", [""] * 12)
    for i in np.random.default_rng(0).permutation(12):
        run = scaled(results, 1.003**i * (1.05 if i >= 7 else 1), 2 if i >= 4 else 1)
        add_to_history(run, "history", commit=commits[i], repo="repo")
    changes = load_history("history").changes()
    assert changes[["measure", "kind", "after"]].to_numpy().tolist() == [
        ["RMSE", "step", commits[7][:10]],
        ["RMSE", "drift", commits[11][:10]],
        ["training time (s)", "step", commits[4][:10]],
    ]
    assert changes["size"].tolist() == pytest.approx([1.05 * 1.003 - 1, 1.003**10 - 1, 1])
    done = cli("history report history -o trend.html -o trend.json")
    assert f'+5.3% (worse) at {commits[7][:10]} "Change 7"' in done.output
    assert "<img" in (here / "trend.html").read_text()
    assert len(json.loads((here / "trend.json").read_text())["changes"]) == 3


def test_another_machine_or_setup_is_no_step(results, here):
    deeper = compare(
        "diabetes", params="matched", libraries=["lightgbm"], seeds=2, n_estimators=30, in_process=True, quiet=True
    )
    for i in range(12):
        run = scaled(deeper if i >= 9 else results, seconds=3 if i >= 4 else 1, machine="slow" if i >= 4 else "fast")
        add_to_history(replace(run, provenance=run.provenance.replace(created=f"2026-01-{i + 10}")), "history")
    history = load_history("history")
    assert history.changes().empty
    assert history.to_dataframe().groupby(["setup", "machine"]).ngroups == 5


def test_a_release_is_not_filed_under_the_commit_of_the_working_directory(results, here, monkeypatch):
    [commit] = repository(here / "other", [""])
    monkeypatch.chdir(here / "other")
    [run] = add_to_history(scaled(results, commit=commit[:12]), "history").values()
    assert run.revision.label == results.provenance.versions["lightgbm"]


def test_a_failed_run_is_named_and_a_bad_file_is_refused(results, here):
    failed = replace(results, table=results.table.assign(status="failed", message="it <b>crashed</b>"))
    [path] = add_to_history(failed, "history")
    assert "it <b>crashed</b>" in cli("history report history -o t.html").output
    assert "<b>crashed" not in (here / "t.html").read_text()
    path.write_text(path.read_text().replace('"entries"', '"lost"'))
    assert (cli("history report history -o t.html").exit_code, (here / "t.html").exists()) == (3, False)


def test_released_results_and_history_v1(here):
    shutil.copytree(ROOT / "tests/formats/history-v1", "history")
    assert cli("history add", ROOT / "tests/formats/results-v1.json", "--to history --commit 0123abc").exit_code == 3
    assert cli("history add", ROOT / "tests/formats/results-v1.json", "--to history").exit_code == 0
    history = load_history("history")
    assert len(history.runs) == 4
    assert history.changes()[["dataset", "kind"]].to_numpy().tolist() == [["synthetic_reg_small", "step"]]


def test_trends_v1(here):
    assert cli("history report", ROOT / "tests/formats/history-v1", "-o trends.json").exit_code == 0
    stored, written = (
        json.loads(path.read_text(), parse_float=lambda text: round(float(text), 9))
        for path in (ROOT / "tests/formats/trends-v1.json", here / "trends.json")
    )
    assert stored["changes"] and {key: written[key] for key in stored} == stored


def test_noise_is_seldom_a_step_and_a_noisy_ramp_is_drift():
    rng, position = np.random.default_rng(0), np.arange(30)

    def share(level, noise, kind):
        found = [find_changes(level * rng.lognormal(0, noise, 30), TIME) for _ in range(100)]
        return np.mean([any(change.kind == kind for change in changes) for changes in found])

    ramp = 1 + 0.012 * position
    assert max(share(1, 0.18, "step"), share(1, 0.18, "drift"), share(ramp, 0.05, "step")) <= 0.08
    assert min(share(ramp, 0.05, "drift"), share(1 + 0.3 * (position >= 15), 0.05, "step")) >= 0.9


def test_scores_at_zero_or_below_keep_their_direction():
    [step] = find_changes([-0.5, -0.5, -0.6, -0.6], SCORE)
    assert (step.after, step.size) == (2, pytest.approx(-0.2))
    assert find_changes([0, 0, 0], SCORE) == []
