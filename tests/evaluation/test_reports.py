import base64
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from toy import cli

from boosters_eval import DATASETS, ConfigError, ResultCollection, TrainingConfig, compare

HOSTILE = "=<img src=x>|$\\frac$ [a](b) *c* [red]\x1b[2J\r\nnext"


@pytest.fixture(scope="module")
def results():
    settings = {"seeds": 4, "n_estimators": 5, "in_process": True}
    return compare(
        ["diabetes", "iris"], libraries=["xgboost", "lightgbm"], booster_types=["gbdt", "gblinear"], **settings
    )


def with_scores(results, xgboost, lightgbm):
    table = results.table.query("dataset == 'diabetes' and booster == 'gbdt'").copy()
    table["rmse"] = np.column_stack([xgboost, lightgbm]).ravel()
    table.loc[table["rmse"].isna(), ["status", "message"]] = ["failed", "it broke"]
    return replace(results, table=table)


def summary_row(results):
    row = next(line for line in results.to_markdown().splitlines() if line.startswith("| diabetes"))
    return [cell.strip() for cell in row.split("|")[3:6]]


def test_the_summary_marks_the_best_and_whether_its_lead_is_real(results):
    base = np.array([10.0, 11, 12, 13])
    clear = summary_row(with_scores(results, base, base + np.array([2, 2.1, 1.9, 2])))
    assert clear == ["**11.50 ± 1.29**", "13.50 ± 1.27", "▲ significant"]
    assert summary_row(with_scores(results, base, base + np.array([2, -1, 1, -1])))[2] == "not significant"
    assert summary_row(with_scores(results, base, base + np.array([1, 2, 1, 2]) / 1000))[2] == "equivalent"
    assert summary_row(with_scores(results, base, base)) == ["**11.50 ± 1.29**", "**11.50 ± 1.29**", "identical"]


def test_the_direction_is_the_metrics(results):
    analysis = results.analyse(metric="r2")
    [contest] = [c for c in analysis.groups["gbdt"] if c.dataset == "diabetes"]
    assert contest.means[contest.best[0]] == max(contest.means.values())


def test_a_candidate_that_failed_on_the_hard_split_is_not_the_best(results):
    failed = with_scores(results, [10, 10, 10, 50], [11, 11, 11, np.nan])
    assert summary_row(failed)[1:] == ["failed in 1 of 4", "–"]
    assert failed.analyse().findings()[0].startswith("1 of 8 trials failed")
    assert failed.verdicts().empty


def test_copies_of_one_data_set_count_once():
    copies = [replace(DATASETS["iris"], name=f"copy {i}") for i in range(7)]
    results = compare(copies, libraries=["xgboost", "lightgbm"], seeds=1, n_estimators=1, in_process=True)
    assert results.analyse().ranking("gbdt").n_datasets == 1
    assert "<your data: copy 0>" in results.provenance.command


@pytest.mark.parametrize("rows", ["seed == 42", "library == 'lightgbm'", "status == 'skipped'", "seed > 0"])
def test_thin_results_give_words_and_never_nan(results, rows):
    page = replace(results, table=results.table.query(rows)).to_html()
    assert not re.search(r"\b(nan|inf|None)\b", re.sub(r'src="[^"]*"', "", page))
    assert "significantly better than" not in page or rows == "seed > 0"


def test_the_report_has_every_part(results):
    text = results.to_markdown()
    parts = [
        "Date:",
        "Commit:",
        "Machine:",
        "Versions: xgboost",
        "lightgbm has no gblinear",
        "num_leaves=64",
        "AUC",
        "Fit (s)",
    ]
    assert [part for part in parts if part not in text] == []
    command = text.split("```")[1]
    scope = {}
    exec(command.replace("run_suite(SuiteConfig(**settings))", "suite = SuiteConfig(**settings)"), scope)
    assert {c.training.n_estimators for c in scope["suite"].expand()} == {5}
    assert "<table>" in results._repr_html_()


def test_the_page_loads_nothing_and_has_a_dark_side(results):
    page = results.to_html()
    assert not re.search(r"://|<script|<link|@import|url\(", page)
    assert "prefers-color-scheme: dark" in page
    figures = re.findall(r"base64,([^\"]+)", page)
    assert len(figures) == 4
    assert all(ElementTree.fromstring(base64.b64decode(svg)).tag.endswith("svg") for svg in figures)


def test_each_plot_is_a_method_and_a_library_keeps_its_colour(results):
    figures = [results.plot_scores(group="gbdt"), results.plot_differences(), results.plot_cost(), results.plot_ranks()]
    for figure in figures:
        assert isinstance(figure, Figure)
        colours = {(line.get_marker(), line.get_color()) for line in figure.axes[0].lines if line.get_marker() in "s^"}
        assert colours == {("s", "#0072B2"), ("^", "#009E73")}
    with pytest.raises(ConfigError, match="no variants"):
        results.plot_ablation()


@pytest.fixture(scope="module")
def hostile():
    variants = {HOSTILE: TrainingConfig(max_depth=1), "NA": TrainingConfig(max_depth=2)}
    source = replace(DATASETS["iris"], name=HOSTILE, description=HOSTILE)
    return compare(
        source, libraries=["lightgbm"], seeds=2, n_estimators=3, candidates=variants, name=HOSTILE, in_process=True
    )


def test_users_text_stays_text(hostile, here):
    hostile.write_report("r.md", "r.html")
    page, markdown = (here / "r.html").read_text(), (here / "r.md").read_text().split("```")[0]
    for text in (page, markdown, hostile._repr_html_()):
        assert "<img src=x>" not in text
        assert "\x1b" not in text
    assert "[a](b)" not in markdown
    header, _, row = [line for line in markdown.splitlines() if line.startswith("|")][:3]
    assert len(re.findall(r"(?<!\\)\|", header)) == len(re.findall(r"(?<!\\)\|", row)) == 7
    assert "[red]\\x1b[2J" in str(hostile.analyse())
    assert "=<img src=x>|$\\frac$" in "".join(ElementTree.parse(here / "r_files/scores.svg").getroot().itertext())
    assert pd.read_csv(hostile.save("r.csv"))["dataset"][0].startswith("'=")


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_saved_results_give_the_same_report(results, hostile, here, suffix):
    for original in (hostile, results):
        loaded = ResultCollection.load(path := original.save(here / f"r.{suffix}"))
        pd.testing.assert_frame_equal(loaded.table, original.table, check_exact=True)
        assert loaded.to_markdown() == original.to_markdown()
    assert cli("report", path, "-o r.md").exit_code == 0
    assert (here / "r_files/cost.svg").exists()
    path.write_bytes(path.read_bytes()[:-400])
    assert cli("report", path).exit_code == 3
