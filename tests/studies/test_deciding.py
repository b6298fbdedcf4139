"""From results to a decision: curves, verdicts by segment, and the model to take away."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from boosters_eval import ResultCollection, compare, make_dataset
from boosters_eval.errors import ConfigError
from boosters_eval.runners import get_runner
from boosters_eval.studies.segments import segments_of

QUICK = {"in_process": True, "quiet": True, "seeds": 2}
N = 400
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "plan": pd.Categorical(rng.choice(["basic", "it's\n'plus'", "pro"], N)),
        "calls": rng.poisson(3, N),
        "spend": np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N)),
        "size": pd.Categorical(rng.choice(["S", "M", "L"], N), ["S", "M", "L"], ordered=True),
        "seen": pd.Timestamp("2024-05-01") + pd.to_timedelta(rng.permutation(N), unit="s"),
        "band": pd.cut(rng.random(N), 3).as_unordered(),
    },
    index=[f"c{i}" for i in range(N)],
)
SIGNAL = (X["plan"] == "pro") + X["calls"] / 3 + X["size"].cat.codes / 2 + X["seen"].rank() / N + rng.normal(0, 0.5, N)
CHURN = pd.Series(np.where(SIGNAL > 2.8, "left", "stayed"), X.index)
WEIGHTS = rng.uniform(0.5, 2, N)
TABLE = X.assign(w=WEIGHTS, region=rng.choice(["north", "south"], N), status=CHURN)[["status", *X, "w", "region"]]
PIPELINE = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["plan"]),
        ("passthrough", make_column_selector(dtype_include="int64")),
    ),
    LogisticRegression(),
)


def new_rows():
    """In another order, with an unseen level, gaps, plain text for categories and one more column."""
    rows = X.iloc[:20, ::-1].astype({"plan": object, "size": object}).assign(extra=1)
    rows.loc["c0", "plan"], rows.loc["c1", ["plan", "size", "spend", "seen"]] = "never seen", None
    return rows


@pytest.fixture(scope="module")
def churn():
    options = {"positive": "left", "weight": "w", "drop": ["region"], "n_estimators": 15}
    return compare(TABLE, "status", libraries=["lightgbm"], candidates={"mine": PIPELINE}, **options, **QUICK)


def test_curves_are_those_of_scikit_learn(churn):
    one = churn.filter(library="mine", seed=42)
    rows = one.predictions()
    y, p, w = rows["y"] == "left", rows["prediction"], rows["weight"]
    false, true, _ = metrics.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
    curve = one.roc()
    assert_allclose(curve["true_positive_rate"], np.interp(curve["false_positive_rate"], false, true))
    precision, recall, _ = metrics.precision_recall_curve(y, p, sample_weight=w)
    curve = one.precision_recall().iloc[1:]
    assert_allclose(curve["precision"], [precision[recall >= r - 1e-12][-1] for r in curve["recall"]])
    bins = one.calibration(bins=4)
    part = np.searchsorted(np.quantile(p, [0.25, 0.5, 0.75]), p)
    assert_allclose(bins["observed"], [np.average(y[part == k], weights=w[part == k]) for k in np.unique(part)])
    assert_allclose(one.calibration(bins=1, label="stayed")["observed"], 1 - np.average(y, weights=w))
    with pytest.raises(ConfigError, match="tasks regression"):
        one.residuals()


def test_a_segment_is_scored_on_its_own_rows(churn):
    table = churn.by_segment("region").set_index("segment")
    rows = churn.predictions().assign(region=lambda frame: TABLE.loc[frame["row"], "region"].to_numpy())
    for region, line in table.iterrows():
        own = rows[(rows["region"] == region) & (rows["library"] == line["a"])]
        losses = [
            metrics.log_loss(split["y"] == "left", split["prediction"], sample_weight=split["weight"])
            for _, split in own.groupby("seed")
        ]
        assert (line["score_a"], line["rows"]) == (pytest.approx(np.mean(losses)), own["row"].nunique())
    assert churn.by_segment(TABLE["region"][::-1]).equals(churn.by_segment("region"))


def test_one_segment_is_the_whole_and_more_are_corrected(churn):
    [whole] = churn.verdicts().to_dict("records")
    [one] = churn.by_segment(np.zeros(N)).to_dict("records")
    assert (one["p_value"], one["high"] - one["low"]) == pytest.approx((whole["p_value"], np.ptp(whole["interval"])))
    north = TABLE["region"] == "north"
    two = churn.by_segment(north).set_index("segment").loc[True]
    alone = churn.by_segment(np.where(north, -1, np.arange(N) % 11)).iloc[0]  # the others are too small to judge
    assert two["p_value"] == pytest.approx(min(1, 2 * alone["p_value"])) and two["low"] < alone["low"]


def test_segments_of_numbers_gaps_and_ordered_levels(churn):
    assert churn.by_segment("size")["segment"].tolist() == ["S", "M", "L"]
    numbered = make_dataset(pd.DataFrame({"n": range(N)}), SIGNAL.to_numpy(), "regression")
    assert segments_of(numbered, "n")[1][1] == "80 to 159"
    assert churn.by_segment("seen")["segment"][0] == "2024-05-01 to 2024-05-01 00:01:19"
    spend = churn.by_segment("spend", metric="auc")
    assert len(spend) == 6 and spend["segment"].iloc[-1] == "(missing)"
    assert spend["verdict"].iloc[-1] == "inconclusive" and "Fewer than 30" in spend["note"].iloc[-1]
    with pytest.raises(ConfigError, match="did you mean 'plan'"):
        churn.by_segment("plam")
    with pytest.raises(ConfigError, match="200 levels"):
        churn.by_segment(X.index.to_numpy())


def test_segments_find_opposite_winners():
    frame = pd.DataFrame({"x": rng.uniform(-1, 1, 1500), "step": rng.random(1500) < 0.5})
    y = np.where(frame["step"], np.sign(frame["x"]), 1.5 * frame["x"]) + rng.normal(0, 0.3, 1500)
    estimators = {"line": LinearRegression(), "stump": DecisionTreeRegressor(max_depth=1)}
    results = compare(frame, y, libraries=[], candidates=estimators, **QUICK | {"seeds": 5})
    table = results.by_segment("step")
    assert np.where(table["verdict"] == "better", table["a"], table["b"]).tolist() == ["line", "stump"]
    assert set(table["verdict"]) == {"better", "worse"}


def test_a_refitted_pipeline_is_the_one_that_the_user_would_fit(churn):
    own = clone(PIPELINE).fit(X, CHURN, logisticregression__sample_weight=WEIGHTS)
    model, rows = churn.refit("mine"), new_rows()
    assert model.classes_.tolist() == ["stayed", "left"]
    assert_allclose(model.predict_proba(rows), own.predict_proba(rows[X.columns])[:, ::-1])
    assert_array_equal(model.predict(rows), own.predict(rows[X.columns]))
    assert_allclose(model.native[-1].coef_, own[-1].coef_)
    with pytest.raises(ConfigError, match="no script"):
        model.script()


def test_saved_results_take_their_data_and_check_it(churn, tmp_path):
    churn.save(tmp_path / "run.parquet")
    loaded = ResultCollection.load(tmp_path / "run.parquet")
    expected = churn.refit("lightgbm").predict_proba(X)
    model = pickle.loads(pickle.dumps(loaded.refit("lightgbm", data=TABLE)))
    assert_array_equal(model.predict_proba(X), expected)
    assert_array_equal(model.predict_proba(pl.from_pandas(X.astype({"band": str}))), expected)
    assert loaded.by_segment("region", data=TABLE).equals(churn.by_segment("region"))
    assert loaded.refit("mine", data=TABLE, estimator=PIPELINE).predict(X).shape == (N,)
    for keywords, message in [({}, "as data="), ({"data": TABLE[::-1]}, "not the data"), ({"data": TABLE[1:]}, "399")]:
        with pytest.raises(ConfigError, match=message):
            loaded.refit("lightgbm", **keywords)
        with pytest.raises(ConfigError, match=message):
            loaded.by_segment("plan", **keywords)
    with pytest.raises(ConfigError, match="as estimator="):
        loaded.refit("mine", data=TABLE)


CASES = {
    "lightgbm": ("multiclass", pd.qcut(SIGNAL, 3, labels=[30, 10, 20]).astype(int), {"weights": WEIGHTS}),
    "xgboost": ("regression", 1e9 + SIGNAL, {}),
    "boosters": ("binary", CHURN, {"positive": "left"}),
    "sklearn": ("poisson", rng.poisson(np.exp(SIGNAL / 2) * WEIGHTS), {"exposure": WEIGHTS}),
}
RUN_SCRIPTS = """
import pickle, sys
sys.modules["boosters_eval"] = None
answers = []
for script, X, y, roles, new, more in pickle.load(sys.stdin.buffer):
    module = {}
    exec(script, module)
    answers.append(module["predict_frame"](module["fit"](X, y, **roles), new, **more))
pickle.dump(answers, open(sys.argv[1], "wb"))
"""


def test_the_script_rebuilds_the_model_without_this_package(tmp_path):
    jobs, expected = [], []
    for library, (task, y, roles) in CASES.items():
        if not get_runner(library).unavailable():
            results = compare(
                make_dataset(X, y, task, **roles), libraries=[library], n_estimators=30, **QUICK | {"seeds": 1}
            )
            model = results.refit(library)
            more = {"exposure": np.arange(1.0, 21)} if "exposure" in roles else {}
            given = {name: values for name, values in roles.items() if name != "positive"}
            jobs.append((model.script(), X, y, given, new_rows(), more))
            expected.append(model.predict(new_rows(), **more))
            if task == "regression":
                assert np.sqrt(np.mean((model.predict(X) - y) ** 2)) < 0.6 * SIGNAL.std()
            elif task == "poisson":
                assert_allclose(model.predict(X, exposure=2), 2 * model.predict(X, offset=0), rtol=1e-6)
                assert_array_equal(model.predict(X.assign(e=WEIGHTS), exposure="e"), model.predict(X, exposure=WEIGHTS))
                with pytest.raises(ConfigError, match="exposure=1 for the rate"):
                    model.predict(X)
            else:
                assert np.mean(model.predict(X) == y) > 0.75
    subprocess.run([sys.executable, "-c", RUN_SCRIPTS, tmp_path / "out"], input=pickle.dumps(jobs), check=True)
    for answer, wanted in zip(pickle.loads((tmp_path / "out").read_bytes()), expected, strict=True):
        if wanted.dtype.kind == "f":
            assert_allclose(answer, wanted, rtol=0, atol=1e-5)
        else:
            assert_array_equal(answer, wanted)


def test_refit_takes_what_the_splits_chose():
    data, quick = make_dataset(X, SIGNAL, "regression"), QUICK | {"libraries": ["lightgbm"]}
    stopped = compare(data, n_estimators=500, early_stopping_rounds=3, **quick)
    assert stopped.refit("lightgbm").native.num_trees() == round(stopped.table["rounds"].median()) < 500
    tuned = compare(data, params="tuned", tuning_trials=2, n_estimators=60, **quick | {"seeds": 1})
    chosen, model = json.loads(tuned.table["tuned"][0]), tuned.refit("lightgbm")
    assert model.config.training.model_dump(include=set(chosen)) == chosen
    assert model.native.num_trees() == chosen["n_estimators"]


def test_a_classifier_without_probabilities_is_named_in_the_findings():
    results = compare(X[["calls"]], CHURN, libraries=[], candidates={"ridge": RidgeClassifier()}, **QUICK)
    assert "ridge has no predict_proba" in results.to_markdown().partition("## Summary")[0]
