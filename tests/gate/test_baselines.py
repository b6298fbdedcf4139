"""Baselines that were merged badly, recorded by the release, or recorded with seeds that differ."""

import json
from dataclasses import replace
from importlib.metadata import version

import pytest
from toy import ROOT, cli

from boosters_eval import ConfigError, check_baseline, compare, load_baseline, record_baseline
from boosters_eval.baseline import rerun, run_check
from boosters_eval.baseline.gate import judge_run

FORMATS = ROOT / "tests/formats"
RELEASED = ["baseline-v1-filtered.json", "baseline-v1-skipped.json", "baseline-v1-quick.json"]


@pytest.fixture(scope="module")
def results():
    return compare(
        ["diabetes", "iris"],
        params="matched",
        libraries=["xgboost", "lightgbm"],
        seeds=4,
        n_estimators=3,
        in_process=True,
    )


def without_entry(path, i):
    document = json.loads(path.read_text())
    del document["entries"][i]
    return json.dumps(document)


@pytest.mark.parametrize("name", [*RELEASED, "baseline-v1.json", "baseline-v2.json"])
def test_a_stored_baseline_opens_whole_and_not_with_an_entry_lost(here, name):
    entries = load_baseline(FORMATS / name).provenance.entries
    for i, entry in enumerate(entries):
        (here / "merged.json").write_text(without_entry(FORMATS / name, i))
        with pytest.raises(ConfigError, match="lacks") as refused:
            load_baseline("merged.json")
        assert entry.dataset in str(refused.value) and entry.library in str(refused.value)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_baseline_passes_with_no_tolerance(name):
    """The scores are those of these versions on Linux; with others, a difference would not be ours."""
    from boosters_eval.installs import installed_build

    baseline = load_baseline(FORMATS / name).provenance
    recorded = {entry.library: installed_build(entry.library) for entry in baseline.entries}
    same = [library for library, build in recorded.items() if build and build.version == baseline.versions[library]]
    if not same:
        pytest.skip("none of the recorded versions is installed")
    result = run_check(FORMATS / name, tolerance=0, libraries=same, in_process=True)
    assert {verdict.change for verdict in result.verdicts} == {0}, str(result)


def test_a_key_twice_is_exit_3(results, here):
    record_baseline(results, "b.json")
    (here / "b.json").write_text(
        (here / "b.json").read_text().replace('"rmse": {\n          "42"', '"rmse": {"42": 1.0, "42"')
    )
    done = cli("baseline check --baseline b.json")
    assert (done.exit_code, "'42' is there twice" in done.output) == (3, True)


def test_part_of_a_run_is_recorded_with_what_it_lacks(results, here):
    record_baseline(replace(results, table=results.table.query("dataset == 'iris' or library == 'xgboost'")), "b.json")
    result = check_baseline(results, "b.json", tolerance=0)
    assert result.passed and "diabetes/gbdt [lightgbm] was not among the results" in str(result)


def test_seeds_that_auto_chose_are_rerun_exactly(results, here, monkeypatch):
    table = results.table.query("seed < 44 or (dataset == 'iris' and library == 'xgboost')")
    provenance = results.provenance.replace(suite=results.provenance.suite | {"seeds": "auto", "budget": 60})
    record_baseline(uneven := replace(results, table=table, provenance=provenance), "b.json")
    ran = []
    monkeypatch.setattr(rerun, "judge_run", lambda old, new, rules: ran.append(new.table) or judge_run(old, new, rules))
    assert run_check("b.json", tolerance=0, in_process=True).passed
    assert sorted(ran[0][["dataset", "library", "seed"]].values.tolist()) == sorted(
        table[["dataset", "library", "seed"]].values.tolist()
    )
    assert check_baseline(results, "b.json", tolerance=0).passed
    assert check_baseline(replace(uneven, table=table.query("seed < 44")), "b.json").exit_code == 3


def test_scores_of_an_earlier_way_of_tuning_are_not_comparable(results, here):
    record_baseline(results, "now.json")
    document = json.loads((here / "now.json").read_text().replace('"params": "matched"', '"params": "tuned"'))
    (here / "now.json").write_text(json.dumps(document))
    (here / "released.json").write_text(json.dumps(document | {"format_version": 2}))
    assert [check_baseline(load_baseline("now.json"), old).exit_code for old in ("now.json", "released.json")] == [0, 3]


def test_a_check_names_its_builds_and_a_command_for_the_worst_entry(toy, here):
    assert cli("baseline record synthetic_reg_small diabetes -l toy --seeds 2 -o b.json --in-process").exit_code == 0
    check = "baseline check --baseline b.json --in-process -o c.json"
    assert "the same files as in the baseline" in cli(check).output
    toy.build("worse")
    done = cli(check)
    [build] = json.loads((here / "c.json").read_text())["builds"]
    assert (build["version"], build["origin"]) == ("1.0", "./site/toylib.py")
    assert f"fingerprint {build['fingerprint'][:12]}: a new build" in done.output
    assert "only on synthetic_reg_small" in done.output
    assert done.output.endswith("--tolerance 0.02 --entry 'synthetic_reg_small/gbdt [toy]'\n")
    toy.fits()
    assert run_check("b.json", entries=["synthetic_reg_small/gbdt [toy]"], in_process=True).exit_code == 1
    assert len(toy.fits()) == 2


def test_a_check_that_is_stopped_leaves_no_passing_report(results, here, monkeypatch):
    record_baseline(results, "b.json")
    assert cli("baseline diff b.json b.json -o c.json -o c.md").exit_code == 0
    seen = []

    def stopped(*_, **__):
        seen.append((json.loads((here / "c.json").read_text())["passed"], "passed" in (here / "c.md").read_text()))
        raise KeyboardInterrupt

    monkeypatch.setattr(rerun, "execute", stopped)
    assert cli("baseline check --baseline b.json -o c.json -o c.md").exit_code == 130
    assert seen == [(False, False)]


def test_the_summary_of_a_step_is_added_to(results, here, monkeypatch):
    record_baseline(results, "b.json")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(here / "summary"))
    (here / "summary").write_text("Built in 3 minutes.")
    cli("baseline diff b.json b.json -o summary")
    assert (here / "summary").read_text().startswith("Built in 3 minutes.\n\n# Quality gate: passed")


def test_a_baseline_reruns_with_the_defaults_that_it_was_recorded_with(here):
    """Today its dates would be split in time, its weights divided by their mean, and its other class positive."""
    for name in ("baseline-v2-defaults.json", "days.csv"):
        (here / name).write_bytes((FORMATS / name).read_bytes())
    same_version = load_baseline("baseline-v2-defaults.json").provenance.versions["lightgbm"] == version("lightgbm")
    check = f"baseline check --baseline baseline-v2-defaults.json --in-process --tolerance {0 if same_version else 0.1}"
    assert (done := cli(check)).exit_code == 0, done.output
    assert cli("baseline record --like baseline-v2-defaults.json -o today.json --in-process").exit_code == 0
    today = load_baseline("today.json").provenance.datasets
    assert (today["dated"].design.kind, today["classes"].classes[1]) == ("time", "bad")
    assert cli("baseline diff baseline-v2-defaults.json today.json").exit_code == 3


def test_a_baseline_that_cannot_be_rerun_gives_the_command_that_records_it_again(here):
    assert cli("baseline record iris -l lightgbm --seeds 1 --trees 2 -o b.json --in-process").exit_code == 0
    (here / "b.json").write_text((here / "b.json").read_text().replace('"method": ""', '"method": "an earlier one"'))
    done = cli("baseline check --baseline b.json --in-process")
    command = done.output.split("to record it again: boosters-eval ")[1].splitlines()[0]
    assert (done.exit_code, cli(command, "--in-process").exit_code) == (3, 0)
    assert cli("baseline check --baseline b.json --in-process --tolerance 0").exit_code == 0
