"""Candidates judged by what their errors cost, against data whose probabilities are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC

from boosters_eval import ConfigError, ResultCollection, compare, make_dataset
from boosters_eval.execution.training.threshold import cheapest_threshold

QUICK = {"in_process": True, "quiet": True, "seeds": 2}
N, PRICES = 3000, {"fp": 1, "fn": 9}
rng = np.random.default_rng(0)
X = pd.DataFrame({"risk": rng.normal(size=N), "amount": rng.uniform(2, 20, N)})
TRUTH = 1 / (1 + np.exp(2 - 2 * X["risk"]))
TABLE = X.assign(loan=np.where(rng.random(N) < TRUTH, "bad", "good"))
CANDIDATES = {
    "calibrated": LogisticRegression(),
    "inflated": LogisticRegression(class_weight={"bad": 9, "good": 1}),
    "svm": LinearSVC(),
    "today": FixedThresholdClassifier(LogisticRegression(), threshold=0.5),
}


@pytest.fixture(scope="module")
def results():
    return compare(TABLE, "loan", ["lightgbm"], candidates=CANDIDATES, error_costs=PRICES, max_depth=2, **QUICK)


def test_each_threshold_is_near_the_best_one_and_so_is_its_cost(results):
    table, rows = results.error_costs().set_index("library"), results.predictions().query("library == 'svm'")
    assert table.loc[["calibrated", "inflated"], "threshold"].tolist() == pytest.approx([0.1, 0.5], abs=0.08)
    best = np.where(rows["y"] == "bad", 9 * (TRUTH[rows["row"]] <= 0.1), TRUTH[rows["row"]] > 0.1).mean()
    assert table["cost"].drop("today").to_numpy() == pytest.approx(best, rel=0.12)
    assert np.isnan(table.loc["today", "threshold"]) and table.loc["today", "cost"] > 1.5 * best
    verdicts = results.verdicts().query("b == 'today'")
    assert set(verdicts["metric"]) == {"cost"} and set(verdicts["test"]) == {"rows"} and len(verdicts) == 4
    assert (verdicts["relative"] < -0.3).all()


def test_the_confusion_matrix_and_the_curve_are_those_of_the_predictions(results):
    one = results.filter(library="lightgbm", seed=42)
    rows, (found,) = one.predictions(), one.error_costs().to_dict("records")
    bad, acted = rows["y"] == "bad", rows["prediction"] > found["threshold"]
    cells = [found[name] for name in ("true_negative", "false_positive", "false_negative", "true_positive")]
    assert cells == pytest.approx(confusion_matrix(bad, acted, normalize="all").ravel())
    assert found["cost"] == pytest.approx(cells[1] + 9 * cells[2]) == one.table["cost"].item()
    assert (found["everyone"], found["no_one"]) == pytest.approx((1 - bad.mean(), 9 * bad.mean()))
    assert one.table["floor"].item() == pytest.approx(found["everyone"])
    curve = one.cost_by_threshold().set_index("threshold")["cost"]
    assert curve[0.3] == pytest.approx(np.where(bad, 9 * (rows["prediction"] <= 0.3), rows["prediction"] > 0.3).mean())


def test_refit_its_script_and_saved_results_keep_the_threshold(results, tmp_path):
    loaded = ResultCollection.load(results.save(tmp_path / "r.parquet"))
    pd.testing.assert_frame_equal(loaded.rescore("cost").table, results.table)
    model = loaded.refit("lightgbm", data=TABLE)
    assert model.threshold == results.error_costs().set_index("library").loc["lightgbm", "threshold"] < 0.25
    chances = model.predict_proba(X)[:, list(model.classes_).index("bad")]
    assert ((model.predict(X) == "bad") == (chances > model.threshold)).all()
    exec(model.script(), script := {})
    assert (script["predict_frame"](script["fit"](X, TABLE["loan"]), X) == model.predict(X)).all()
    assert (results.refit("svm").predict(X) == "bad").mean() == pytest.approx((TRUTH > 0.1).mean(), abs=0.1)
    report = ResultCollection.load(results.save(tmp_path / "r.json")).to_markdown()
    assert "What errors cost" in report and "act on everyone" in report and "False negatives" in report
    assert len(results.plot_error_costs().axes) == 1


def test_results_join_only_under_the_same_prices():
    def run(library, prices):
        return compare(TABLE, "loan", [library], error_costs=prices, max_depth=2, **QUICK)

    first = run("lightgbm", PRICES)
    joined = ResultCollection.concat([first, run("xgboost", PRICES)])
    assert joined.error_costs()["library"].tolist() == ["lightgbm", "xgboost"]
    for prices in ({"fp": 1, "fn": 2}, None):
        with pytest.raises(ConfigError, match="the error costs have changed from"):
            ResultCollection.concat([first, run("xgboost", prices)])


def test_a_column_prices_each_row_and_weights_count():
    table = TABLE.assign(w=rng.integers(1, 4, N), amount=X["amount"].where(TABLE["loan"] == "bad"))
    options = {"libraries": [], "candidates": {"a": LogisticRegression()}, "drop": ["amount"], "weight": "w"}
    results = compare(table, "loan", error_costs={"fp": 2, "fn": "amount"}, **options, **QUICK | {"seeds": 1})
    rows = results.predictions()
    acted, bad = rows["predicted_class"] == "bad", rows["y"] == "bad"
    expected = np.average(
        np.where(bad, ~acted * X["amount"][rows["row"]].to_numpy(), 2 * acted), weights=rows["weight"]
    )
    assert results.table["cost"].item() == pytest.approx(expected)
    assert results.refit("a").threshold == pytest.approx(2 / 13, abs=0.07)


def test_the_test_rows_have_no_say_in_the_threshold():
    def threshold(labels):
        data = make_dataset(X, labels, "binary", positive="bad", test_rows=1000)
        results = compare(
            data, libraries=[], candidates={"a": CANDIDATES["inflated"]}, error_costs=PRICES, **QUICK | {"seeds": 1}
        )
        return results.error_costs()["threshold"].item()

    assert threshold(TABLE["loan"]) == threshold(np.r_[TABLE["loan"][:2000], rng.choice(["bad", "good"], 1000)])


@pytest.mark.parametrize("seed", range(20))
def test_the_cheapest_threshold_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    scores, savings = rng.integers(0, 8, 30).astype(float), rng.normal(size=30)
    best = max(savings[scores > t].sum() for t in range(-1, 8))
    assert savings[scores > cheapest_threshold(scores, savings)].sum() == pytest.approx(best)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("loan", {"error_costs": {"fp": 1}}, "error_costs.*as in fp=1,fn=9"),
        ("loan", {"error_costs": "fp=1,fn=-2"}, "error_costs.*fn must be a number above zero"),
        ("loan", {"error_costs": {"fp": 1, "fn": "amont"}}, "error_costs.*did you mean 'amount'"),
        ("loan", {"error_costs": {"fp": "risk", "fn": 1}}, "error_costs.*'risk' is missing, negative or infinite"),
        ("risk", {"error_costs": PRICES}, "error_costs needs a target with two classes"),
        ("loan", {"metrics": ["cost"]}, "error.costs"),
    ],
)
def test_bad_prices_are_refused(target, options, message):
    with pytest.raises(ConfigError, match=message):
        compare(TABLE, target, ["lightgbm"], **options, **QUICK)
