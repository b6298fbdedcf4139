import base64
import re
import warnings
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from toy import cli

from boosters_eval import DATASETS, ConfigError, ResultCollection, TrainingConfig, compare
from boosters_eval.errors import BoostersEvalWarning
from boosters_eval.text import markdown_text

HOSTILE = "=<img src=x>|$\\frac$ [a](b) *c* [red]\x1b[2J\r\nnext"


@pytest.fixture(scope="module")
def results():
    settings = {"seeds": 4, "n_estimators": 5, "in_process": True}
    return compare(
        ["diabetes", "iris"],
        params="matched",
        libraries=["xgboost", "lightgbm"],
        booster_types=["gbdt", "gblinear"],
        **settings,
    )


def with_scores(results, xgboost, lightgbm):
    table = results.table.query("dataset == 'diabetes' and booster == 'gbdt'").copy()
    table["rmse"] = np.column_stack([xgboost, lightgbm]).ravel()
    table.loc[table["rmse"].isna(), ["status", "message"]] = ["failed", "it broke"]
    return replace(results.filter(dataset="diabetes", booster="gbdt"), table=table)


def table_row(results, name="lightgbm"):
    """The score, the distance behind the best and the verdict of a candidate."""
    row = next(line for line in results.to_markdown().splitlines() if line.startswith(f"| {name} |"))
    return [cell.strip() for cell in row.split("|")[2:5]]


def answer(results):
    return next(text for text in results.analyse().findings() if text.startswith("Use "))


BASE = np.array([10.0, 11, 12, 13])


@pytest.mark.parametrize(
    ("behind", "words", "verdict"),
    [
        ([2, 2.1, 1.9, 2], "(RMSE 11.50). Its RMSE is 15% lower than that of lightgbm (95% interval 13 to", "worse"),
        (
            [2, -1, 1, -1],
            "which has the best mean RMSE (11.50). There is no clear difference from lightgbm: the",
            "undecided",
        ),
        ([0.001, 0.002, 0.001, 0.002], "It is as accurate as lightgbm (within 0.0", "equivalent"),
        ([0, 0, 0, 0], "It has the same scores as lightgbm.", "best mean"),
    ],
)
def test_the_answer_and_the_table_say_what_to_use_and_how_sure_that_is(results, behind, words, verdict):
    made = with_scores(results, BASE, BASE + behind)
    assert words in answer(made) and table_row(made)[2] == verdict and made.best() == "gbdt/xgboost"


def test_a_gain_is_a_share_of_the_losers_loss(results):
    assert "52% lower" in answer(with_scores(results, 0.192 + BASE / 1e6, 0.401 - BASE / 1e6))


def test_a_much_faster_candidate_is_chosen_only_if_it_is_as_accurate(results):
    def timed(made):
        return replace(made, table=made.table.assign(fit_seconds=np.where(made.table["library"] == "lightgbm", 1, 2.0)))

    level, worse = (timed(with_scores(results, BASE, BASE + k * np.array([1, 1.1, 0.9, 1]))) for k in (0.001, 2))
    assert (level.best(), worse.best()) == ("gbdt/lightgbm", "gbdt/xgboost")
    assert answer(level).startswith("Use lightgbm") and answer(level).endswith("and trains in 50% of the time.")
    assert type(level.refit().native).__module__.startswith("lightgbm")


def test_advice_names_keywords_in_python_and_flags_on_the_command_line(results, here):
    undecided = with_scores(results, BASE, BASE + np.array([2, -1, 1, -1]))
    assert "seeds='auto'" in undecided.to_markdown() and "--seeds" not in undecided.to_markdown()
    assert "--seeds auto" in cli("report", undecided.save("r.json")).output


def test_warnings_come_first_and_once_and_all_else_is_folded(results):
    text = with_scores(results, [10, 10, 10, 50], [11, 11, 11, np.nan]).to_markdown()
    title, first, second, *_ = text.split("\n\n")
    assert title.startswith("# Which model") and second.startswith("Use xgboost")
    assert first.startswith("> **Warning:** 1 of 8 trials failed") and text.count("1 of 8 trials failed") == 1
    assert text.split("<details>")[0].count("\n| --- |") == 1 and "\n## " not in text


def test_many_data_sets_lead_with_a_grid():
    rounds = {"one": TrainingConfig(n_estimators=1), "many": TrainingConfig(n_estimators=20)}
    names = ["iris", "breast_cancer", "synthetic_reg_small", "synthetic_bin_small"]
    many = compare(names, libraries=["lightgbm"], candidates=rounds, params="matched", seeds=5, in_process=True)
    first_screen = many.to_markdown().split("<details>")[0]
    assert "| many | 1.00 |  | 4–0–0 (0) |" in first_screen and "| one | 2.00 | 0–0–4 (0) |  |" in first_screen
    assert many.best() == many.best("iris") == "gbdt/lightgbm/many"


def test_the_direction_is_the_metrics(results):
    analysis = results.analyse(metric="r2")
    [contest] = [c for c in analysis.groups["gbdt"] if c.dataset == "diabetes"]
    assert contest.means[contest.best[0]] == max(contest.means.values())


def test_a_candidate_that_failed_on_the_hard_split_is_not_the_best(results):
    failed = with_scores(results, [10, 10, 10, 50], [11, 11, 11, np.nan])
    assert table_row(failed)[0] == "failed in 1 of 4"
    assert failed.analyse().findings()[0].startswith("1 of 8 trials failed")
    with pytest.warns(BoostersEvalWarning, match="lightgbm on diabetes"):
        assert failed.verdicts().empty


def test_a_candidate_that_lacks_a_row_is_named(results):
    cut = replace(results, table=results.table.drop(index=0))
    assert "Not ranked, as a trial is missing from the table: xgboost (gbdt) on diabetes." in cut.analyse().findings()
    assert "missing in 1 of 4" in cut.to_markdown()


def test_the_focus_gives_losses_first_and_the_same_gaps_as_the_summary(results):
    base = np.array([10.0, 11, 12, 13])
    behind = with_scores(results, base, base + np.array([2, 2.1, 1.9, 2]))
    both = replace(results, table=pd.concat([results.table.query("dataset == 'iris'"), behind.table]))
    text = both.analyse(focus="lightgbm", title="Our side").to_markdown()
    assert text.startswith("# Our side") and "It loses on diabetes (gbdt) to xgboost by 15% (13 to 16%)" in text
    assert text.split("| Data set |")[1].splitlines()[2].startswith("| diabetes (gbdt) | **loses** | behind 15%")
    assert "It wins on diabetes (gbdt) over lightgbm by 15%" in both.analyse(focus="xgboost").to_markdown()
    with pytest.raises(ConfigError, match="did you mean 'lightgbm'"):
        both.analyse(focus="lightgmb")


def test_a_degenerate_model_is_left_out_of_the_ranking():
    variants = {"stuck": TrainingConfig(min_gain=1e12), "wild": TrainingConfig(learning_rate=3), "fine": {}}
    analysis = compare(
        "diabetes",
        seeds=5,
        params="matched",
        libraries=["xgboost"],
        candidates=variants,
        n_estimators=10,
        in_process=True,
    ).analyse()
    text = " ".join(analysis.findings())
    assert "lower than" not in text and "which is the only one with a usable model" in text
    assert re.search(r"stuck predicts the same.*min_gain.*wild has diverged.*learning.rate", text)
    assert analysis.verdicts()["note"].str.contains("is not ranked").all()


def test_predictions_that_overflow_and_a_degenerate_estimator_get_a_cause():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 3)), rng.gamma(0.3, 1000, 300) * (rng.random(300) < 0.3)
    wild = {"task": "tweedie", "learning_rate": 5, "n_estimators": 50, "seeds": 1, "in_process": True}
    results = compare(X, y, params="matched", libraries=["xgboost"], candidates={"flat": DummyRegressor()}, **wild)
    assert re.search(r"Likely cause: .*learning.rate", results.to_markdown())
    assert re.search(r"flat predicts the same.*learned nothing", " ".join(results.analyse().findings()))


def test_a_row_that_decides_a_score_is_named_and_a_lone_estimator_is_told_so():
    table = pd.DataFrame({"x": np.arange(400.0)}, index=np.arange(400) + 1000)
    table["y"] = table["x"] + np.random.default_rng(0).normal(size=400) + 300 * (table.index == 1007)
    with pytest.warns(BoostersEvalWarning, match="only line runs"):
        results = compare(table, candidates={"line": LinearRegression()}, design="cv:2", seeds=1, in_process=True)
    assert "position 7 makes up to 100% of the loss (line)" in " ".join(results.analyse().findings())


@pytest.mark.nightly
def test_fifty_candidates_with_long_names_give_a_report_that_can_be_read(here):
    variants = {f"{'a long name ' * 12}{i}": TrainingConfig(learning_rate=0.1 + i / 100) for i in range(50)}
    many = compare(
        "diabetes",
        params="matched",
        libraries=["lightgbm"],
        seeds=2,
        candidates=variants,
        n_estimators=2,
        in_process=True,
    )
    with warnings.catch_warnings(action="error"):  # matplotlib warns when labels squeeze the axes to nothing
        many.write_report("r.md")
    assert len((here / "r.md").read_text().splitlines()) < 700 and len(str(many.analyse()).splitlines()) < 70


@pytest.mark.parametrize(
    "name", ["@ann", "see https://example.org/x", "www.example.org", "a@b.org", ":tada:", "fix #12"]
)
def test_github_makes_no_link_mention_or_picture_of_a_name(name):
    html = MarkdownIt("commonmark").render(markdown_text(f"`{name}, |{name}"))
    assert re.sub("</?(p|code)>", "", html).strip() == f"`{name}, |{name}"
    assert not re.search(r"@\w|://|www\.|:\w+:|#\d", re.sub("<code>.*?</code>", "", html))


def test_copies_of_one_data_set_count_once():
    copies = [replace(DATASETS["iris"], name=f"copy {i}") for i in range(7)]
    results = compare(
        copies, params="matched", libraries=["xgboost", "lightgbm"], seeds=1, n_estimators=1, in_process=True
    )
    assert results.analyse().ranking("gbdt").n_datasets == 1
    assert "<your data: copy 0>" in results.provenance.command


@pytest.mark.parametrize("rows", ["seed == 42", "library == 'lightgbm'", "status == 'skipped'", "seed > 0"])
def test_thin_results_give_words_and_never_nan(results, rows):
    page = replace(results, table=results.table.query(rows)).to_html()
    assert not re.search(r"\b(nan|inf|None)\b", re.sub(r'src="[^"]*"', "", page))
    assert "lower than that of" not in page or rows == "seed > 0"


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
    assert len(figures) >= 5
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
        source,
        params="matched",
        libraries=["lightgbm"],
        seeds=2,
        n_estimators=3,
        candidates=variants,
        name=HOSTILE,
        in_process=True,
    )


def test_users_text_stays_text(hostile, here):
    hostile.write_report("r.md", "r.html")
    page, markdown = (here / "r.html").read_text(), (here / "r.md").read_text().split("```")[0]
    for text in (page, markdown, hostile._repr_html_()):
        assert "<img src=x>" not in text
        assert "\x1b" not in text
    assert "[a](b)" not in markdown
    header, _, row = [line for line in markdown.splitlines() if line.startswith("|")][:3]
    assert len(re.findall(r"(?<!\\)\|", header)) == len(re.findall(r"(?<!\\)\|", row)) == 6
    assert "[red]\\x1b[2J" in str(hostile.analyse())
    assert "=<img src=x>|$\\frac$" in "".join(ElementTree.parse(here / "r_files/scores.svg").getroot().itertext())
    assert pd.read_csv(hostile.save("r.csv"))["dataset"][0].startswith("'=")


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
def test_saved_results_give_the_same_report(results, hostile, here, suffix):
    for original in (hostile, results):
        loaded = ResultCollection.load(path := original.save(here / f"r.{suffix}"))
        pd.testing.assert_frame_equal(loaded.table, original.table, check_exact=True)
        expected = original if suffix == "parquet" else replace(original, kept=None)  # the others have no predictions
        assert loaded.to_markdown() == expected.to_markdown()
    assert cli("report", path, "-o r.md").exit_code == 0
    assert (here / "r_files/cost.svg").exists()
    path.write_bytes(path.read_bytes()[:-400])
    assert cli("report", path).exit_code == 3
