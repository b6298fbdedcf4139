"""From results to a decision: curves, verdicts by segment, and the model to take away."""

import json
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

from boosters_eval import ResultCollection, compare, make_dataset, read_table
from boosters_eval.errors import BoostersEvalWarning, ConfigError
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
    return compare(
        TABLE, "status", params="matched", libraries=["lightgbm"], candidates={"mine": PIPELINE}, **options, **QUICK
    )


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
    results = compare(frame, y, params="matched", libraries=[], candidates=estimators, **QUICK | {"seeds": 5})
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
                make_dataset(X, y, task, **roles),
                params="matched",
                libraries=[library],
                n_estimators=30,
                **QUICK | {"seeds": 1},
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
    data, quick = make_dataset(X.drop(columns="seen"), SIGNAL, "regression"), QUICK | {"libraries": ["lightgbm"]}
    stopped = compare(data, params="matched", n_estimators=500, early_stopping_rounds=3, **quick)
    assert stopped.refit("lightgbm").native.num_trees() == round(stopped.table["rounds"].median()) < 500
    tuned = compare(data, params="tuned", tuning_trials=2, n_estimators=60, **quick | {"seeds": 1})
    chosen, model = json.loads(tuned.table["tuned"][0]), tuned.refit("lightgbm")
    assert model.config.training.model_dump(include=set(chosen)) == chosen
    assert model.native.num_trees() == chosen["n_estimators"]


def test_a_classifier_without_probabilities_is_named_in_the_findings():
    results = compare(
        X[["calls"]], CHURN, params="matched", libraries=[], candidates={"ridge": RidgeClassifier()}, **QUICK
    )
    assert "ridge has no predict_proba" in results.to_markdown().partition("## Summary")[0]


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([0] * 340 + list(range(1, 61)), ["0", "1 to 60"]),
        (list(range(60)) + [100] * 340, ["0 to 59", "100"]),
        (list(range(-30, 0)) + [0] * 340 + list(range(1, 30)) + [None], ["-30 to -1", "0", "1 to 29", "(missing)"]),
    ],
)
def test_a_value_that_most_rows_have_is_a_segment_of_its_own(values, levels):
    data = make_dataset(X, SIGNAL, "regression")
    assert segments_of(data, np.array(values, dtype=float))[1] == levels


@pytest.fixture(scope="module")
def postal(tmp_path_factory):
    table = pd.DataFrame(
        {"zip": rng.choice(["01234", "02139", "90210"], N), "shop": rng.integers(0, 40, N), "x": rng.random(N)}
    )
    table["y"] = table["zip"].map({"01234": 0, "02139": 10, "90210": 5}) + table["shop"] % 2
    table.to_csv(path := tmp_path_factory.mktemp("postal") / "t.csv", index=False)
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["zip"]), (FunctionTransformer(lambda x: x % 2), ["shop"])
    )
    candidates = {"mine": make_pipeline(columns, LinearRegression()), "bare": LinearRegression()}
    return path, compare(
        path, "y", ["lightgbm"], group="shop", task="regression", candidates=candidates, **QUICK | {"seeds": 1}
    )


@pytest.mark.parametrize("name", ["lightgbm", "mine"])
def test_codes_that_pandas_reads_as_numbers_are_recognised(postal, name):
    path, results = postal
    model, text, numbers = results.refit(name), pd.read_csv(path, dtype={"zip": str}), pd.read_csv(path)
    expected = model.predict(text)
    assert np.abs(expected - text["y"]).max() < (1e-6 if name == "mine" else 1.5)  # only the pipeline gets the group
    for table in (numbers, numbers.astype({"zip": float}), numbers.astype({"zip": "category"}), pl.read_csv(path)):
        assert_array_equal(model.predict(table), expected)
    with pytest.warns(BoostersEvalWarning, match="column 'zip', 400 of 400 values are levels that training did not"):
        model.predict(text.assign(zip="D-" + text["zip"]))
    if name == "mine":
        assert results.refit("bare").native.feature_names_in_.tolist() == ["zip", "x"]
    else:
        exec(model.script(), script := {})
        assert_allclose(script["predict_frame"](script["fit"](numbers, numbers["y"]), numbers), expected, atol=1e-6)


def test_an_estimator_gets_an_unseen_level_as_it_is():
    table = pd.DataFrame({"c": pd.Categorical(rng.choice(["a", "b", None], N))})
    pipeline, y = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LinearRegression()), 10.0 * table["c"].isna()
    model = compare(
        table, y, params="matched", libraries=[], candidates={"mine": pipeline}, task="regression", **QUICK
    ).refit("mine")
    new = pd.DataFrame({"c": pd.Categorical(["new", "a", None])})
    assert_allclose(model.predict(new), pipeline.fit(table, y).predict(new), atol=1e-9)


def test_scikit_learns_scorers_read_the_probabilities_rightly_whichever_class_is_positive(churn):
    labels = np.where(SIGNAL.quantile(0.7) < SIGNAL, "bad", "good")
    model = compare(X, labels, ["lightgbm"], n_estimators=10, **QUICK | {"seeds": 1}).refit("lightgbm")
    assert (model.positive_class, model.classes_.tolist()) == ("bad", ["bad", "good"])
    auc = metrics.get_scorer("roc_auc")
    assert auc(model, X, labels) > 0.9 and auc(churn.refit("lightgbm").with_sorted_classes(), X, CHURN) > 0.9
    exec(model.script(), script := {})
    rebuilt = script["fit"](X, labels)
    assert_allclose(script["predict_proba"](rebuilt, X), model.predict_proba(X), atol=1e-6)
    assert_array_equal(script["predict_frame"](rebuilt, X), model.predict(X))


@pytest.mark.filterwarnings("ignore:scikit-learn's scorers")
def test_a_refitted_model_works_in_the_inspection_tools(churn):
    model, table = churn.refit("lightgbm"), X.astype({"calls": float})
    found = permutation_importance(model, table, CHURN, n_repeats=1, random_state=0).importances_mean
    assert found[1] > 0.05 > found[-1] and list(model.feature_names_in_) == list(X)
    low, high = partial_dependence(model, table, ["calls"], custom_values={"calls": [1, 6]})["average"][0]
    assert high - low == pytest.approx(
        np.diff([model.predict_proba(X.assign(calls=k))[:, 1].mean() for k in (1, 6)])[0]
    )
    with pytest.raises(ConfigError, match="fitted already"):
        model.fit(X, CHURN)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.nightly
def test_refit_and_its_script_rank_and_stay_sparse(library):
    from lightgbm import LGBMRanker
    from xgboost import XGBRanker

    signal, queries = rng.random((N, 2)), rng.integers(0, 40, N)
    matrix = sparse.hstack([sparse.random(N, 100_000, 1e-5, rng=0), signal], format="csr")
    grades = (3 * signal[:, 0]).astype(int)
    kinds = set()
    watched = FunctionTransformer(lambda X: kinds.add(sparse.issparse(X)) or X[:, -2:])
    ranker = {"lightgbm": LGBMRanker(n_estimators=5, verbose=-1), "xgboost": XGBRanker(n_estimators=5)}[library]
    data, candidates = make_dataset(matrix, grades, "ranking", groups=queries), {"mine": make_pipeline(watched, ranker)}
    results = compare(data, libraries=[library], candidates=candidates, n_estimators=5, **QUICK | {"seeds": 1})
    assert results.table["ndcg"].min() > 0.95 and len(results.table) == 2
    assert np.corrcoef(results.refit("mine").predict(matrix), grades)[0, 1] > 0.8 and kinds == {True}
    model = results.refit(library)
    exec(model.script(), script := {})
    tracemalloc.start()
    answers = model.predict(matrix), script["predict_frame"](script["fit"](matrix, grades, groups=queries), matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(*answers, atol=1e-5)
    assert peak < 2 * N * 100_000  # half of the dense matrix


def test_an_estimator_that_refuses_a_sparse_matrix_gets_a_dense_one_only_if_that_is_small():
    def trial(columns):
        matrix = sparse.random(N, columns, 2 / columns, rng=0, format="csr")
        return compare(matrix, CHURN.to_numpy(), [], candidates={"bayes": GaussianNB()}, **QUICK).table.iloc[0]

    assert "so it gets a dense one" in trial(10)["message"] and "dense data is required" in trial(100_000)["message"]


def test_a_libsvm_file_need_not_mention_the_last_feature(tmp_path):
    values = rng.normal(size=(200, 5)).round(2)
    labels, new = (values[:, 1] > 0) * 2 - 1, values * [1, 1, 1, 1, 0]
    for name, each in {"train": values, "new": new}.items():
        dump_svmlight_file(each, labels, str(tmp_path / name), zero_based=False)
    model = compare(tmp_path / "train", libraries=["lightgbm"], n_estimators=10, **QUICK).refit("lightgbm")
    assert_array_equal(model.predict_proba(read_table(tmp_path / "new")), model.predict_proba(sparse.csr_matrix(new)))


def test_refit_and_its_script_reproduce_a_practical_candidate_with_fewer_columns():
    table = X.drop(columns="seen").assign(shop=rng.integers(0, 150, N).astype(str), last=SIGNAL + 1, y=SIGNAL)
    candidates = {
        "blind": {"drop": ["last", "calls"]},
        "half": {"train_fraction": 0.5},
        "naive": {"prediction": "last"},
    }
    options = {"params": "practical", "seeds": 1, "learning_rate": 0.3, "categorical": ["shop"]}
    results = compare(table, "y", ["lightgbm"], candidates=candidates, **QUICK | options)
    model, new = results.refit("blind"), table.drop(columns=["last", "calls", "y"])
    assert list(model.feature_names_in_) == list(new) and 5 < model.native.num_trees() < 100
    exec(model.script(), script := {})
    assert_allclose(script["predict_frame"](script["fit"](new, table["y"]), new), model.predict(new), atol=1e-5)
    with pytest.warns(BoostersEvalWarning, match="50% of the training rows, and is fitted on all"):
        results.refit("half")
    with pytest.raises(ConfigError, match="nothing to fit"):
        results.refit("naive")
