"""The arena's data, and ratings from a real run."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

from boosters_eval import DATASETS, ConfigError, ResultCollection, TrainingConfig, compare
from boosters_eval.errors import BoostersEvalWarning
from boosters_eval.stats import rate_candidates
from boosters_eval.suite import load_suite

SMALL = ["diabetes", "concrete", "breast_cancer", "credit", "iris", "hpc_jobs"]


def test_the_arena_has_independent_data_of_every_kind():
    suite = load_suite("arena")
    infos = [DATASETS[name] for name in suite.datasets]
    assert len({info.family or name for name, info in zip(suite.datasets, infos, strict=True)}) == len(infos) >= 15
    assert {str(info.task) for info in infos} == {"regression", "binary", "multiclass", "poisson"}
    assert {str(candidate.params) for candidate in suite.expand()} == {"defaults", "practical", "tuned"}
    assert not any(candidate.training.given() for candidate in suite.expand())
    assert all(suite.may_skip(library) for library in suite.libraries)


def test_every_shipped_file_is_credited_and_all_are_small():
    folder = files("boosters_eval.datasets") / "files"
    shipped = [path for path in folder.iterdir() if path.name.endswith(".parquet")]
    credits = (folder / "SOURCES.md").read_text()
    assert len(shipped) == 19 and all(f"| `{path.name.removesuffix('.parquet')}` |" in credits for path in shipped)
    assert sum(len(path.read_bytes()) for path in shipped) < 10e6


@pytest.fixture(scope="module")
def results():
    datasets = [*SMALL, replace(DATASETS["iris"], name="iris again")]
    depths = {name: TrainingConfig(max_depth=depth) for name, depth in {"<i>stump": 1, "two": 2, "four": 4}.items()}
    return compare(
        datasets, params="matched", libraries="lightgbm", candidates=depths, n_estimators=5, seeds=2, in_process=True
    )


def errors_of(results):
    table = results.table[results.table["dataset"] != "iris again"]
    table = table.assign(error=table["rmse"].fillna(table["logloss"]))
    return table.pivot(index=["dataset", "seed"], columns="variant", values="error")


@pytest.mark.filterwarnings("ignore:Some candidates never lost")
def test_a_run_is_rated_by_its_errors_and_a_copy_counts_once(results):
    found = results.ratings().set_index("label")
    expected = rate_candidates(errors_of(results)).table
    np.testing.assert_allclose(found.loc[expected.index, expected.columns], expected)
    assert set(found["n_datasets"]) == {6} and found.index[-1] == "<i>stump"


def test_a_score_becomes_what_it_lacks_of_one(results):
    from boosters_eval.studies.ratings import ratings

    binary = results.filter(dataset=["breast_cancer", "credit"])
    auc = binary.rescore(["auc"]).table.pivot(index=["dataset", "seed"], columns="variant", values="auc")
    found = ratings(binary.rescore(["auc"]).analyse()).set_index("label")["distance"]
    expected = (1 - (1 - auc).rdiv((1 - auc).min(axis=1), axis=0)).mean()
    np.testing.assert_allclose(found[expected.index], expected)


def test_the_report_has_the_section_from_six_data_sets_on(results):
    page = results.to_markdown()
    assert "Ratings across 6 independent data sets" in page and "highest Elo rating" in page
    assert "<i>stump" not in "".join(page.split("```")[::2])  # in a code block it stays text
    assert "Elo" not in results.filter(dataset=SMALL[:5]).to_markdown()
    assert len(results.plot_ratings().axes) == 2
    with pytest.raises(ConfigError, match="two independent data sets"):
        results.filter(dataset=["iris", "iris again"]).ratings()


def test_a_failure_is_a_loss_and_a_skip_costs_the_data_set(results):
    table = results.table.copy()
    hit = (table["dataset"] == "concrete") & (table["variant"] == "four")
    table.loc[hit, ["status", "rmse"]] = "failed", np.nan
    with pytest.warns(BoostersEvalWarning, match="counts as lost: four on 2"):
        found = ResultCollection(table, results.provenance).ratings().set_index("label")
    expected = rate_candidates(errors_of(replace(results, table=table)).fillna(np.inf)).table
    np.testing.assert_allclose(found["elo"][expected.index], expected["elo"])
    table.loc[hit, "status"] = "skipped"
    with pytest.warns(BoostersEvalWarning, match="not every candidate ran there: concrete"):
        assert set(ResultCollection(table, results.provenance).ratings()["n_datasets"]) == {5}
