import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

from boosters_eval import ConfigError, Metric, compute_metrics, make_dataset
from boosters_eval.metrics import METRICS, get_metric, metric_problems, metrics_for, score_rows
from boosters_eval.metrics.catalogue import installed_metrics

rng = np.random.default_rng(0)
WEIGHTS = rng.integers(0, 4, 80)
CASES = {
    "regression": (rng.normal(size=80), rng.normal(size=80)),
    "poisson": (rng.poisson(2, 80), rng.uniform(0.5, 4, 80)),
    "binary": (rng.integers(0, 2, 80), rng.uniform(size=80)),
    "multiclass": (rng.integers(0, 4, 80), rng.dirichlet(np.ones(4), 80)),
    "quantile": (rng.normal(size=80), np.sort(rng.normal(size=(80, 2)))),
    "gamma": (rng.gamma(2, size=80), rng.uniform(0.5, 4, 80)),
    "tweedie": (rng.poisson(1, 80) * rng.gamma(2, size=80), rng.uniform(0.5, 4, 80)),
}


@pytest.mark.parametrize("task", CASES)
def test_a_whole_weight_repeats_its_row(task):
    y, p = CASES[task]
    weighted = compute_metrics(y, p, task, weights=WEIGHTS, quantiles=(0.2, 0.9))
    assert weighted == pytest.approx(
        compute_metrics(y.repeat(WEIGHTS), p.repeat(WEIGHTS, 0), task, quantiles=(0.2, 0.9))
    )
    assert all(weighted[name] != value for name, value in compute_metrics(y, p, task, quantiles=(0.2, 0.9)).items())


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_classes_against_scikit_learn(task):
    y, p = CASES[task]
    expected = {
        "logloss": metrics.log_loss(y, p),
        "auc": metrics.roc_auc_score(y, p, multi_class="ovr"),
        "accuracy": metrics.accuracy_score(y, p > 0.5 if p.ndim == 1 else p.argmax(axis=1)),
    }
    assert compute_metrics(y, p, task) == pytest.approx(expected)
    assert compute_metrics(np.array(list("abcd"))[y], p, task) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, rng.uniform(size=80)])
def test_every_formula_against_scikit_learn(weights):
    def ours(task, y, p):
        return compute_metrics(y, p, task, weights=weights, quantiles=[0.3])

    y, p = CASES["poisson"]
    references = {
        ("regression", "rmse"): metrics.root_mean_squared_error,
        ("regression", "mae"): metrics.mean_absolute_error,
        ("regression", "r2"): metrics.r2_score,
        ("poisson", "poisson_deviance"): metrics.mean_poisson_deviance,
        ("quantile", "pinball"): partial(metrics.mean_pinball_loss, alpha=0.3),
    }
    for (task, name), reference in references.items():
        assert ours(task, y, p)[name] == pytest.approx(reference(y, p, sample_weight=weights), rel=1e-12)
    y, tied = CASES["binary"][0], CASES["binary"][1].round(1)
    assert ours("binary", y, tied)["auc"] == pytest.approx(metrics.roc_auc_score(y, tied, sample_weight=weights))


def test_quantiles_by_hand():
    scores = compute_metrics([0, 1, 2, 10], np.tile([0.5, 3], (4, 1)), "quantile", quantiles=(0.25, 0.5))
    low, high = (0.75 * 0.5 + 0.25 * (0.5 + 1.5 + 9.5)) / 4, 0.5 * (3 + 2 + 1 + 7) / 4
    assert scores == pytest.approx({"pinball": (low + high) / 2, "coverage": 0.5, "coverage_error": 0.125})


def test_one_class_and_certain_errors_give_a_finite_loss():
    scores = compute_metrics([1, 1], [0.0, 1.0], "binary")
    assert scores["logloss"] == pytest.approx(-np.log(1e-7) / 2)
    assert np.isnan(scores["auc"])


@pytest.mark.parametrize(
    ("task", "prediction"),
    [
        ("regression", [1.0]),
        ("regression", np.eye(2)),
        ("binary", [-2, 3]),
        ("multiclass", [0, 1]),
        ("binary", [0.1, np.inf]),
    ],
)
def test_a_prediction_of_the_wrong_kind_is_refused(task, prediction):
    with pytest.raises(ConfigError):
        compute_metrics([0, 1], prediction, task)


def data_of(task, weights=None, **settings):
    y = CASES[task][0]
    return make_dataset(np.zeros((len(y), 1)), y, task, weights=weights, **settings)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_further_metrics_of_classes_against_scikit_learn(task, weights):
    y, p = CASES[task]
    p = p.round(1) if task == "binary" else p
    picked, columns = (p > 0.5, y) if task == "binary" else (p.argmax(axis=1), np.eye(4)[y])
    expected = {
        "brier": metrics.brier_score_loss(y, p, sample_weight=weights),
        "pr_auc": metrics.average_precision_score(columns, p, sample_weight=weights),
        "f1": metrics.f1_score(y, picked, average="binary" if task == "binary" else "macro", sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, picked, sample_weight=weights),
        "mcc": metrics.matthews_corrcoef(y, picked, sample_weight=weights),
    }
    assert compute_metrics(y, p, task, weights=weights, metrics=list(expected)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("task", "name", "reference"),
    [
        ("gamma", "gamma_deviance", metrics.mean_gamma_deviance),
        ("tweedie", "tweedie_deviance", partial(metrics.mean_tweedie_deviance, power=1.2)),
        ("regression", "mape", metrics.mean_absolute_percentage_error),
    ],
)
def test_the_further_metrics_of_amounts_against_scikit_learn(task, name, reference):
    y, p = CASES[task]
    data = data_of(task, WEIGHTS, **({"power": 1.2} if task == "tweedie" else {}))
    assert score_rows(data, None, p, [METRICS[name]]).values[name] == pytest.approx(
        reference(y, p, sample_weight=WEIGHTS)
    )


def test_calibration_error_and_interval_coverage_by_hand():
    scores = compute_metrics([0, 1, 1], [0.21, 0.29, 1.0], "binary", weights=[3, 1, 2], metrics=["calibration_error"])
    assert scores["calibration_error"] == pytest.approx(4 / 6 * abs(0.25 - 0.23))
    three = compute_metrics([0, 1], [[0.8, 0.1, 0.1]] * 2, "multiclass", metrics=["calibration_error"])
    assert three["calibration_error"] == pytest.approx(0.3)
    about = {"weights": [1, 3], "quantiles": (0.1, 0.9), "metrics": ["interval_coverage"]}
    assert compute_metrics([0, 2], [[1, 3]] * 2, "quantile", **about) == {"interval_coverage": 0.75}


@pytest.mark.parametrize("task", CASES)
def test_the_influence_of_a_row_is_the_slope_of_the_score_in_its_weight(task):
    asked = [
        *(METRICS.keys() - {"cost"}),
        "neg_log_loss",
        "neg_root_mean_squared_error",
        "roc_auc" if task == "binary" else "mae",
    ]
    chosen = [m for m in metrics_for(task, asked) if m.influence and (m.name != "mape" or CASES[task][0].all())]
    about = {"quantiles": (0.2, 0.9)} if task == "quantile" else {}
    weights, step, p = (WEIGHTS + 1) / (WEIGHTS + 1).sum(), 1e-7, CASES[task][1]
    found = score_rows(data_of(task, weights, **about), None, p, chosen, influence=True)
    assert list(found.influence) == [metric.name for metric in chosen] and metrics_for(task)[0].influence
    for row in (0, 1, 2):
        nudged = score_rows(data_of(task, (1 - step) * weights + step * np.eye(80)[row], **about), None, p, chosen)
        for name, influence in found.influence.items():
            assert weights @ influence == pytest.approx(found.values[name])
            slope = (nudged.values[name] - found.values[name]) / step
            assert slope == pytest.approx(influence[row] - found.values[name], rel=1e-4, abs=1e-6), name


def test_the_default_metrics_are_the_released_ones():
    assert {task: [metric.name for metric in metrics_for(task)] for task in CASES} == {
        "regression": ["rmse", "mae", "r2"],
        "poisson": ["poisson_deviance", "rmse", "mae"],
        "binary": ["logloss", "auc", "accuracy"],
        "multiclass": ["logloss", "auc", "accuracy"],
        "quantile": ["pinball", "coverage_error", "coverage"],
        "gamma": ["gamma_deviance", "rmse", "mae"],
        "tweedie": ["tweedie_deviance", "rmse", "mae"],
    }


X = rng.normal(size=(80, 2))
CHURN = np.where(X[:, 0] + rng.normal(size=80) > 0.5, "churn", "stay")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_every_scorer_name_scores_as_it_would_on_the_estimator(task):
    y = {"regression": np.exp(X[:, 0] / 4) + 5, "binary": (CHURN == "churn") * 1, "multiclass": CASES[task][0]}[task]
    model = (LinearRegression() if task == "regression" else GaussianNB()).fit(X, y)
    predicted = model.predict(X) if task == "regression" else model.predict_proba(X)
    chosen = [m for m in map(get_metric, metrics.get_scorer_names()) if task in m.tasks and m.name != "f1"]
    scores = score_rows(make_dataset(X, y, task), None, predicted, chosen)
    for metric in chosen:
        scorer = metrics.get_scorer(metric.name)
        if metric.name in scores.reasons:
            with pytest.raises(ValueError):
                scorer(model, X, y)
        else:
            assert scores.values[metric.name] == pytest.approx(scorer(model, X, y)), metric.name
        assert metric.higher_is_better
    assert len(chosen) - len(scores.reasons) >= 12


def cost(y, picked, sample_weight=None):
    return np.average(np.where(y == "churn", 5, 1) * (y != picked), weights=sample_weight)


@pytest.mark.parametrize("positive", ["churn", "stay"])
def test_scorers_see_the_users_labels_and_names_follow_the_positive_class(positive):
    model, data = GaussianNB().fit(X, CHURN), make_dataset(X, CHURN, "binary", weights=WEIGHTS, positive=positive)
    chances = model.predict_proba(X)[:, list(model.classes_).index(positive)]

    def ours(metric):
        metric = pickle.loads(pickle.dumps(get_metric(metric)))
        return score_rows(data, None, chances, [metric]).values[metric.name]

    of_churn = metrics.make_scorer(metrics.average_precision_score, pos_label="churn", response_method="predict_proba")
    own = metrics.make_scorer(cost, greater_is_better=False)
    assert ours(of_churn) == pytest.approx(of_churn(model, X, CHURN, sample_weight=WEIGHTS))
    assert ours(own) == ours(Metric("mine", own, False)) == cost(CHURN, model.predict(X), WEIGHTS)
    assert (get_metric(own).name, get_metric(own).higher_is_better) == ("cost", False)
    precision = metrics.precision_score(CHURN, model.predict(X), pos_label=positive, sample_weight=WEIGHTS)
    assert ours("precision") == ours(metrics.precision_score) == pytest.approx(precision)
    assert ours("average_precision") == pytest.approx(ours("pr_auc"))


def test_a_function_keeps_its_own_settings():
    y, p = CASES["tweedie"]
    deviance = partial(metrics.mean_tweedie_deviance, power=1.9)
    scores = compute_metrics(y, p, "tweedie", power=1.1, metrics=[Metric("own", deviance, False)])
    assert scores["own"] == deviance(y, p)
    macro = get_metric(partial(metrics.f1_score, average="macro"))
    assert (macro.name, macro.higher_is_better) == ("f1_score(average=macro)", True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: get_metric(cost), "is a higher cost better or worse"),
        (lambda: get_metric(3), "must be a name"),
        (lambda: metrics_for("binary", [metrics.make_scorer(cost, tag={k}) for k in (0, 1)]), "two different"),
        (lambda: get_metric(Metric("m", metrics.make_scorer(cost), False)), "contradicts"),
        (lambda: Metric("m", cost, "lower"), "True or False"),
    ],
)
def test_an_unclear_metric_is_refused(make, message):
    with pytest.raises(ConfigError, match=message):
        make()


def test_a_metric_that_fails_or_scribbles_costs_only_its_own_cell():
    def scribble(y, p):
        p[:] = 0
        return np.inf

    own = [Metric("scribble", scribble, False), Metric("broken", lambda y, p: {}["key"], False)]
    y, p = CASES["regression"]
    scores = score_rows(data_of("regression"), np.arange(30), p[:30], metrics_for("regression", own))
    assert scores.reasons == {"scribble": "it is inf on these rows", "broken": "KeyError: 'key'"}
    assert {name: v for name, v in scores.values.items() if not np.isnan(v)} == compute_metrics(
        y[:30], p[:30], "regression"
    )


@pytest.mark.filterwarnings("ignore")
def test_a_split_with_one_class_is_named():
    rows, asked = np.flatnonzero(CHURN == "churn"), ["pr_auc", "mcc", "balanced_accuracy", "roc_auc", "neg_log_loss"]
    scores = score_rows(
        make_dataset(X, CHURN, "binary", positive="stay"), rows, np.full(len(rows), 0.3), metrics_for("binary", asked)
    )
    assert scores.reasons == dict.fromkeys([*asked, "auc"], "the test rows have only one class, 'churn'")
    assert scores.values["logloss"] == pytest.approx(-np.log(0.7))


def test_a_metric_that_cannot_score_the_data_is_found_without_training():
    def problems(task, asked, weights=None):
        return metric_problems(data_of(task, weights), metrics_for(task, asked))

    assert not any(problems(task, [], weights) for task in CASES for weights in (None, WEIGHTS))
    assert list(problems("multiclass", ["precision", "precision_macro"])) == ["precision"]
    assert "target is zero" in problems("poisson", ["mape"])["mape"]
    assert "two quantiles" in problems("quantile", ["interval_coverage"])["interval_coverage"]
    assert "takes no sample_weight" in problems("regression", ["neg_max_error"], WEIGHTS)["neg_max_error"]


def test_built_in_metrics_do_not_import_scikit_learn():
    code = "import sys, boosters_eval.metrics as m; m.metrics_for('binary', ['f1']); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_metric_comes_from_a_module_or_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "our_scores.py").write_text(
        "from boosters_eval import Metric\nfrom sklearn.metrics import make_scorer, max_error\n"
        "WORST = Metric('worst', lambda y, p: abs(y - p).max(), False)\n"
        "largest = make_scorer(max_error, greater_is_better=False)\nplain = lambda y, p: 0\n"
    )
    (info := tmp_path / "our_scores-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: our-scores\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[boosters_eval.metrics]\npeak = our_scores:WORST\n")
    monkeypatch.syspath_prepend(tmp_path)
    installed_metrics.cache_clear()
    try:
        scores = compute_metrics(
            [1, 2], [1, 5], "regression", metrics=["our_scores:WORST", "our_scores:largest", "peak"]
        )
    finally:
        installed_metrics.cache_clear()
    assert scores == {"worst": 3, "largest": 3, "peak": 3}
    for name, message in {
        "our_scores:plain": "better or worse",
        "our_scores:x": "cannot load",
        "a b:": "cannot load",
    }.items():
        with pytest.raises(ConfigError, match=message):
            get_metric(name)
