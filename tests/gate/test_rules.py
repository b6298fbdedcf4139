from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from toy import cli

from boosters_eval import (
    DATASETS,
    ConfigError,
    DatasetInfo,
    Metric,
    check_baseline,
    compare,
    load_baseline,
    record_baseline,
)


@pytest.fixture(scope="module")
def results():
    return compare(
        ["diabetes", "iris"],
        params="matched",
        libraries=["xgboost", "lightgbm"],
        seeds=4,
        n_estimators=5,
        in_process=True,
    )


def altered(results, column, values, dataset="diabetes", library="xgboost"):
    table = results.to_dataframe()
    rows = (table["dataset"] == dataset) & (table["library"] == library)
    table.loc[rows, column] = values(table.loc[rows, column].to_numpy()) if callable(values) else values
    return replace(results, table=table)


def check(new, old, **rules):
    return check_baseline(new, old, **rules)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-0.2, 0.2), st.floats(0, 0.2), st.sampled_from([-3.0, 0.5]))
def test_the_rule_in_both_directions_and_for_negative_baselines(results, change, tolerance, r2):
    if abs(abs(change) - tolerance) < 1e-9:
        return
    lower_is_better = check(altered(results, "rmse", lambda v: v * (1 + change)), results, tolerance=tolerance)
    assert lower_is_better.exit_code == (change > tolerance)
    old, new = altered(results, "r2", r2), altered(results, "r2", r2 + change * abs(r2))
    assert check(new, old, tolerance=tolerance, metrics=["r2"]).exit_code == (-change > tolerance)


def test_a_zero_baseline_takes_the_tolerance_as_absolute(results):
    perfect = altered(results, "rmse", 0.0)
    assert check(perfect, perfect, tolerance=0)
    assert check(altered(results, "rmse", 0.01), perfect, tolerance=0.02)
    assert "absolute" in str(check(altered(results, "rmse", 0.03), perfect, tolerance=0.02))


def test_the_evidence_is_scipys_paired_test(results):
    new = altered(results, "rmse", lambda v: v * np.array([1.1, 0.97, 1.04, 0.98]))
    [verdict] = check(new, results).regressions
    before, after = (r.table.query("dataset == 'diabetes' and library == 'xgboost'")["rmse"] for r in (results, new))
    expected = stats.ttest_rel(after, before)
    assert verdict.p_value == pytest.approx(expected.pvalue)
    assert verdict.interval == pytest.approx(np.array(expected.confidence_interval()) / before.mean())
    assert "worse on 2 of 4 seeds" in verdict.evidence()
    assert "within noise" in verdict.evidence()
    assert check(new, results, require_significance=True)


def test_requiring_significance_lets_no_sure_or_untestable_regression_pass(results):
    assert check(altered(results, "rmse", lambda v: v + 5), results, require_significance=True).exit_code == 1
    diverged = altered(results, "rmse", lambda v: v * np.array([1, 1, 1, 50]))  # t is about 1
    assert check(diverged, results, require_significance=True).exit_code == 1
    single = replace(results, table=results.table.query("seed == 42"))
    assert check(altered(single, "rmse", lambda v: v + 5), single, require_significance=True).exit_code == 1


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_score_that_is_not_finite_is_exit_2_beside_a_regression(results, value):
    new = altered(altered(results, "rmse", lambda v: 2 * v), "logloss", lambda v: [value, *v[1:]], dataset="iris")
    result = check(new, results)
    assert (result.exit_code, len(result.regressions), len(result.verdicts)) == (2, 1, 4)


def test_vanished_rows_and_entries_do_not_pass(results):
    for kept in ("library == 'xgboost'", "dataset == 'iris'", "not (library == 'xgboost' and seed == 43)", "seed < 0"):
        assert check(replace(results, table=results.table.query(kept)), results).exit_code == 2


def test_an_entry_that_the_baseline_lacks_is_named(results):
    result = check(results, replace(results, table=results.table.query("library == 'xgboost'")))
    assert "iris/gbdt [lightgbm] is not in the baseline" in str(result)


def test_filters_say_what_they_left_out(results):
    result = check(altered(results, "rmse", 1e9), results, libraries=["lightgbm"], datasets=["diabetes"])
    assert (result.passed, len(result.left_out)) == (True, 3)
    assert "diabetes/gbdt [xgboost]" in str(result)


@pytest.mark.parametrize(
    "rules",
    [
        {"libraries": ["lightgbm", "xgbost"]},
        {"datasets": ["california"]},
        {"metrics": ["pinball"]},
        {"metrics": ["auc"], "datasets": ["diabetes"]},
        {"tolerance": 2},
        {"tolerance": -0.1},
        {"tolerance": float("nan")},
        {"tolerence": 0.1},
    ],
)
def test_rules_that_would_check_nothing_are_refused(results, rules):
    with pytest.raises(ConfigError):
        check(results, results, **rules)


def test_the_default_tolerance_is_in_the_settings(results, here):
    new = altered(results, "rmse", lambda v: v * 1.05)
    assert not check(new, results)
    (here / "settings.ini").write_text("[boosters_eval]\ntolerance = 0.1\n")
    assert check(new, results)


def test_a_data_set_that_is_no_longer_registered_is_exit_2(here):
    with mock.patch.dict(DATASETS, mine=DatasetInfo(lambda: (np.eye(30), np.arange(30.0)), "regression")):
        record_baseline(
            compare(["mine", "iris"], params="matched", libraries=["lightgbm"], seeds=1, in_process=True), "b.json"
        )
    done = cli("baseline check --baseline b.json --in-process")
    assert (done.exit_code, "mine/gbdt [lightgbm]: the data set 'mine'" in done.output) == (2, True)


def test_an_own_metric_is_never_taken_for_the_built_in_one_of_its_name(here):
    settings = {"libraries": ["lightgbm"], "seeds": 1, "n_estimators": 2, "in_process": True}
    total = Metric("mae", lambda y, p: np.abs(y - p).sum(), higher_is_better=False)
    baseline = record_baseline(compare("diabetes", params="matched", metrics=[total], **settings), "b.json")
    assert check_baseline(compare("diabetes", params="matched", metrics=[total], **settings), "b.json", tolerance=0)
    assert check_baseline(compare("diabetes", params="matched", metrics=["mae"], **settings), baseline).exit_code == 3
    done = cli("baseline check --baseline b.json --in-process")
    assert (done.exit_code, "from Python" in done.output) == (3, True)


def test_recording_takes_arguments_and_flags_together(here):
    assert cli("baseline record diabetes -d iris -l lightgbm --trees 2 -o b.json --in-process").exit_code == 0
    assert list(load_baseline("b.json").provenance.datasets) == ["diabetes", "iris"]


def test_a_file_is_recorded_and_checked_from_any_folder(here, monkeypatch):
    (here / "repo").mkdir()
    monkeypatch.chdir(here / "repo")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)).round(3), columns=["a", "revenue", "b"])
    frame.to_csv("sales.csv", sep=";", decimal=",", index=False)
    record = "baseline record sales.csv --target revenue -l lightgbm --design cv:3 --seeds 2 -o baselines/b.json"
    assert cli(record, "--in-process").exit_code == 0
    monkeypatch.chdir(here)
    (here / "repo").rename("clone")
    check_it = "baseline check --baseline clone/baselines/b.json --tolerance 0 --in-process"
    assert cli(check_it).exit_code == 0
    frame.head(59).to_csv("clone/sales.csv", index=False)
    assert cli(check_it).exit_code == 3
    (here / "clone/sales.csv").unlink()
    assert cli(check_it).exit_code == 2
