import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error

from boosters_eval.data import make_dataset
from boosters_eval.designs import DESIGNS, Holdout, OutOfBag, Simulation, draw_batch
from boosters_eval.errors import ConfigError


def process(n, rng):
    X = rng.normal(size=(n, 1))
    return X, 2 * X[:, 0] + rng.normal(size=n)


def dataset(seed, uses=()):
    rng, rows = np.random.default_rng(seed), np.arange(40)
    columns = {"weights": rng.uniform(0.5, 2, 40)} | {role: rows // 2 for role in ("groups", "time") if role in uses}
    return make_dataset(*process(40, rng), "regression", test_rows=10, process=process, **columns)


def slope(X, y, weights, X_test):
    x = X[..., 0]
    return ((weights * x * y).sum(axis=1) / (weights * x * x).sum(axis=1))[:, None] * X_test[..., 0]


@pytest.mark.parametrize("kind", [kind for kind in DESIGNS if kind != "simulation"])
def test_a_batch_scores_as_scikit_learn_does_split_by_split(kind):
    design = DESIGNS[kind]()
    data = dataset(1, design.uses)
    batch = draw_batch(design, dataset(0, design.uses), [4, 2]).on(data)
    scores = batch.score({"slope": slope}, loss=lambda y, predictions: np.abs(y - predictions))["slope"]
    assert len(scores) == 2 * design.n_folds
    for (seed, fold), score in scores.items():
        train, test = design.split(data, seed, fold).parts()
        model = LinearRegression(fit_intercept=False).fit(train.X, train.y, train.weights)
        expected = mean_absolute_error(test.y, model.predict(test.X), sample_weight=test.weights)
        assert score == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("fresh_test", [False, True])
def test_a_simulated_batch_has_the_risk_of_least_squares(fresh_test):
    """With one normal feature and n rows, the expected squared error is 1 + 1 / (n - 2)."""
    batch = draw_batch(Simulation(10, n_test=3000, fresh_test=fresh_test), dataset(0), range(200))
    scores = batch.score({"slope": slope})["slope"]
    assert scores.nunique() == 200 and len(batch.test) == (200 if fresh_test else 1)
    assert scores.mean() == pytest.approx(1 + 1 / 8, abs=0.08)


def test_mistakes_are_named():
    with pytest.raises(ConfigError, match="each only once"):
        draw_batch(Holdout(), dataset(0), [1, 1])
    with pytest.raises(ConfigError, match="flat must predict with shape"):
        draw_batch(OutOfBag(), dataset(0), range(3)).score({"flat": lambda *_: np.zeros(40)})
    with pytest.raises(ConfigError, match="draws its own rows"):
        draw_batch(Simulation(n_test=5), dataset(0), [1]).on(dataset(1))
