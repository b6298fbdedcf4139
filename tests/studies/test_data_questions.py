"""Features, the learning curve and the naive forecast, on a table whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from toy import cli

from boosters_eval import Candidate, ConfigError, ResultCollection, compare

SUITE = """
datasets = [{ path = "sales.csv", target = "y", drop = ["<b>guess"] }]
libraries = ["lightgbm"]
n_estimators = 20
seeds = 5
candidates = [
    { name = "plain" },
    { name = "no x", drop = ["x0"] },
    { name = "tenth", train_fraction = 0.1 },
    { name = "guess", prediction = "<b>guess" },
]
"""


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 10))).add_prefix("x")
    y = 2 * frame["x0"] + rng.normal(size=2000)
    return frame.assign(**{"<b>guess": y + rng.normal(0, 0.5, 2000), "y": y})


@pytest.fixture(scope="module")
def results(table):
    def linear(**data):
        return Candidate(estimator=LinearRegression(), **data)

    candidates = {"linear": linear(), "no x0": linear(drop="x0"), "only x0": linear(columns="x0")}
    candidates |= {"few": linear(train_fraction=0.02), "half": linear(train_fraction=0.5)}
    candidates |= {"other": Candidate(estimator=LinearRegression(fit_intercept=False), drop="x1")}
    return compare(table, drop=["<b>guess"], candidates=candidates, naive="<b>guess", seeds=10, in_process=True)


def test_the_worth_of_a_feature_is_that_of_the_law(results):
    sets = results.feature_sets().set_index("label")
    assert sets["verdict"].to_dict() == {"no x0": "worse", "only x0": "equivalent"}  # "other" is another model
    assert sets.loc["no x0", "low"] < 1 - 1 / np.sqrt(5) < sets.loc["no x0", "high"]


def test_the_learning_curve_is_that_of_least_squares(results):
    curve = results.learning_curve()
    assert curve["n_train"].tolist() == [32, 800, 1600] and curve["last_doubling"].tolist() == [False, True, False]
    expected = np.sqrt((1 + 1 / curve["n_train"]) * (1 + 10 / (curve["n_train"] - 12)))
    assert curve["score"].tolist() == pytest.approx(expected.tolist(), rel=0.08)
    assert curve["verdict"][0] == "worse" and (curve["score_low"] <= curve["score"]).all()


def test_a_better_column_beats_the_model_also_after_saving(results, here):
    [row] = results.against_naive().to_dict("records")
    assert (row["model"], row["verdict"]) == ("linear", "worse") and row["low"] < 0.5 < row["high"]
    loaded = ResultCollection.load(results.save("r.csv"))
    for frame in ("against_naive", "feature_sets", "learning_curve"):
        pd.testing.assert_frame_equal(getattr(loaded, frame)(), getattr(results, frame)())
    assert "beats the model" in " ".join(loaded.analyse().findings())


def test_all_three_work_from_a_suite_file_and_from_flags(table, here):
    table[:400].to_csv("sales.csv", index=False)
    (here / "s.toml").write_text(SUITE)
    done = cli("run s.toml --in-process -o r.md")
    assert done.exit_code == 0 and "lower with all features than without x0" in " ".join(done.output.split())
    page = (here / "r.md").read_text()
    assert all(title in page for title in ("Against the naive forecast", "Features", "Learning curve"))
    assert "&lt;b>guess" in page and (here / "r_files/learning-curve.svg").exists()
    done = cli("compare sales.csv -l lightgbm --trees 20 --seeds 5 --in-process --without x0,<b>guess --results r.json")
    assert done.exit_code == 0, done.output
    assert ResultCollection.load("r.json").feature_sets()["verdict"].tolist() == ["worse"]
    with pytest.raises(ConfigError, match="train_fractions="):
        ResultCollection.load("r.json").plot_learning_curve()
