"""Predictions that were made elsewhere, against scikit-learn's scores and SciPy's test."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics
from toy import cli

from boosters_eval import ConfigError, ResultCollection, compare_predictions

rng = np.random.default_rng(0)
N = 600
SIGNAL, NOISE = rng.normal(size=(2, N))
Y, GOOD, POOR = SIGNAL + NOISE, SIGNAL, 0.3 * SIGNAL
FOLDS = np.arange(N) % 3


def test_the_interval_is_that_of_the_paired_t_test_on_the_rows():
    results = compare_predictions(Y, {"good": GOOD, "poor": POOR}, metrics=["mae"])
    [pair] = results.verdicts().itertuples()
    expected = stats.ttest_rel(abs(Y - GOOD), abs(Y - POOR)).confidence_interval()
    assert pair.verdict == "better" and pair.interval == pytest.approx(tuple(expected), rel=0.03)
    assert results.best() == "prediction/good" and "fitted models" in results.to_markdown()


def test_folds_and_weights_give_scikit_learns_scores():
    weights = rng.uniform(0.5, 2, N)
    table = compare_predictions(Y, {"good": GOOD, "poor": POOR}, fold=FOLDS + 7, weight=weights).to_dataframe()
    held = FOLDS == 1
    expected = metrics.root_mean_squared_error(Y[held], POOR[held], sample_weight=weights[held])
    assert table.query("fold == 1 and library == 'poor'")["rmse"].item() == pytest.approx(expected)


def test_repeated_rows_of_a_group_add_no_evidence():
    def width(times, **more):
        given = {"good": GOOD.repeat(times), "poor": POOR.repeat(times)}
        return np.ptp(compare_predictions(Y.repeat(times), given, **more).verdicts()["interval"][0])

    assert width(4, group=np.arange(N).repeat(4)) == pytest.approx(width(1), rel=0.05)
    assert width(4) == pytest.approx(width(1) / 2, rel=0.05)


def test_probabilities_belong_to_the_right_class():
    y = np.where(Y > 1, "bad", "good")  # the rarer class is positive, and it is not scikit-learn's second
    p, q = expit(GOOD - 1), expit(POOR - 1)
    expected = metrics.log_loss(y == "bad", p)
    with pytest.raises(ConfigError, match="of which class"):
        compare_predictions(y, {"p": p, "q": q})
    for given, more in (
        ({"p": p, "q": q}, {"positive": "bad"}),
        ({"p": 1 - p, "q": 1 - q}, {"positive": "good"}),
        ({"p": np.c_[p, 1 - p], "q": np.c_[q, 1 - q]}, {}),
        ({"p": pd.DataFrame({"good": 1 - p, "bad": p}), "q": np.c_[q, 1 - q]}, {}),
    ):
        assert compare_predictions(y, given, **more).table["logloss"][0] == pytest.approx(expected)


def test_classes_and_decision_values_get_a_metric_that_suits_them():
    y = Y > 0
    by_class = compare_predictions(y, {"a": GOOD > 0, "b": expit(POOR)}).summary()
    assert (by_class["metric"][0], by_class["mean"][0]) == ("accuracy", pytest.approx(np.mean(y == (GOOD > 0))))
    by_order = compare_predictions(y, {"a": 5 * GOOD, "b": expit(POOR)}).summary()
    assert (by_order["metric"][0], by_order["mean"][0]) == ("auc", pytest.approx(metrics.roc_auc_score(y, GOOD)))


def test_a_file_gives_segments_plots_and_saved_results(here):
    classes, logits = np.array(["a", "b", "c"]), rng.normal(size=(N, 3))
    y = classes[(logits + rng.gumbel(size=(N, 3))).argmax(axis=1)]
    table = pd.DataFrame({"y": y, "fold": FOLDS, "region": np.where(SIGNAL > 0, "north", "south")})
    for name, scale in (("sharp", 1), ("flat", 0.2)):
        table[[f"{name}_{label}" for label in "cab"]] = softmax(scale * logits, axis=1)[:, [2, 0, 1]]
    table.to_csv("oof.csv", index=False)
    done = cli("judge oof.csv --target y --prediction sharp -p flat --fold fold -o r.html --results r.parquet")
    assert done.exit_code == 0 and "Use sharp" in done.output, done.output
    expected = metrics.log_loss(y[FOLDS == 0], softmax(logits, axis=1)[FOLDS == 0])
    assert ResultCollection.load("r.parquet").table["logloss"][0] == pytest.approx(expected)
    results = compare_predictions("y", ["sharp", "flat"], "fold", data=table)
    assert results.by_segment("region")[["segment", "verdict"]].values.tolist() == [
        ["north", "better"],
        ["south", "better"],
    ]
    assert results.plot_calibration().axes
    with pytest.raises(ConfigError):
        results.refit()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"predictions": {"a": GOOD}}, "at least two"),
        ({"predictions": {"a": GOOD, "b": POOR[1:]}}, "'b' must have one value for each of 600 rows"),
        ({"predictions": {"a": GOOD, "b": np.r_[np.nan, POOR[1:]]}}, "'b' is missing in 1 of 600"),
        ({"predictions": {"a": GOOD, "b": np.r_[np.inf, POOR[1:]]}}, "'b' cannot be scored"),
        ({"fold": "fold"}, "fold: 'fold' names a column"),
        ({"group": "shop", "data": pd.DataFrame({"shops": FOLDS})}, "group: unknown column 'shop'; did you mean"),
        ({"metrics": ["auc"]}, "auc"),
    ],
)
def test_bad_input_names_the_argument(arguments, words):
    with pytest.raises(ConfigError, match=words):
        compare_predictions(**{"y": Y, "predictions": {"a": GOOD, "b": POOR}} | arguments)
