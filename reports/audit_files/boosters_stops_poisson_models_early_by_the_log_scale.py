# boosters 0.1.0: Stops Poisson models early by the log scale
# early stopping keeps 1 rounds and should keep 3; only with weights, objective=poisson, l1
# Parameters: {'objective': ['poisson'], 'n_estimators': 1, 'seed': 307, 'learning_rate': 0.3, 'max_depth': 1,
# 'max_bins': 255, 'l1': 4.3, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0, 'min_gain_to_split': 0.0}
import json
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[1.927854], [1.1926159], [0.66863126], [-0.97875476], [0.60460216], [-0.0792981], [0.08062936], [0.10529532],
    [1.3178694], [0.38321364], [0.27370846], [0.007815887], [0.06052855], [1.4240544], [0.46543047], [1.1442307],
    [-1.1437142], [1.1471014], [0.14594534], [-2.0972733], [1.44464], [-0.71221864], [0.86903435], [1.4344602],
    [-0.04678006], [0.5249995], [-0.31381497], [1.8415236], [1.0372356], [1.3110029], [-0.03934263], [-0.788733],
    [1.1820687]],
    dtype="float32",
)
y = np.array(
    [2.0, 2.0, 0.0, 0.0, 3.0, 4.0, 1.0, 2.0, 2.0, 5.0, 2.0, 1.0, 2.0, 5.0, 4.0, 2.0, 0.0, 4.0, 4.0, 2.0, 4.0, 0.0,
    1.0, 1.0, 0.0, 4.0, 2.0, 0.0, 3.0, 4.0, 0.0, 0.0, 3.0],
    dtype="float32",
)
weights = np.array(
    [2.9412022, 0.9847745, 0.8051409, 2.780231, 1.4597131, 2.772701, 1.9011164, 0.6359474, 1.4794215, 0.47696877,
    0.57971317, 1.213949, 0.7539831, 1.6352435, 0.5677613, 0.7149661, 0.50257605, 2.8647292, 1.461583, 2.6626794,
    1.8751819, 1.5845252, 0.85921663, 0.4098015, 2.2790425, 1.3848715, 2.8460076, 1.4525927, 0.88645786, 2.576966,
    2.3583329, 1.2999369, 2.6562004],
    dtype="float32",
)
queries = None
settings = {'objective': 'poisson', 'rounds': 1, 'seed': 307, 'max_depth': 1, 'l1': 4.3}

# The check, and the calls of the library that it makes. The last lines run it.

class Unsupported(Exception):
    pass

class Loss:
    outputs = 1

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

    def of_rows(self, m):
        return (m - self.y) ** 2 / 2

    def mean(self):
        return np.asarray(np.average(self.y, axis=0, weights=self.case.row_weights))

    def start(self):
        return self.mean()

    def value(self, m):
        return float((self.w * self.of_rows(m)).sum() / self.w.sum())

class Poisson(Loss):

    def of_rows(self, m):
        return np.asarray(np.exp(m) - self.y * m)

    def start(self):
        return np.asarray(np.log(self.mean()))

LOSSES: object = {'poisson': Poisson}

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}
    random_variants: object = ()
    dtype: object = np.float32

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
        raise NotImplementedError

    def params(self, case):
        return {}

    def loss(self, case):
        return LOSSES[case.objective](case)

    def read(self, model, case):
        raise Unsupported('the adapter does not read the model into the neutral form')

    def best_rounds(self, case, validation, patience):
        raise Unsupported('the adapter does not stop early')

@dataclass(frozen=True, eq=False)
class Forest:
    start: object
    rounds: object
    dtype: object = np.float64

    def stages(self, X):
        margins = np.tile(np.asarray(self.start, self.dtype), (len(X), 1))
        yield margins.astype(np.float64)
        for trees in self.rounds:
            margins = margins + np.column_stack([tree.predict(X) for tree in trees]).astype(self.dtype)
            yield margins.astype(np.float64)

def _dataset(case):
    import boosters
    return boosters.Dataset(case.X, case.y, case.weights, categorical_features=list(case.categorical))

@dataclass(frozen=True, eq=False)
class Linear:
    intercept: object
    coefficients: object

@dataclass(eq=False)
class Node:
    name: object = 0
    value: object = 0.0
    feature: object = -1
    threshold: object = 0.0
    categories: object = None
    missing_left: object = False
    children: object = ()
    cover: object = None
    intercept: object = None
    slopes: object = field(default_factory=dict)

    def goes_left(self, values):
        x = values.astype(np.float64)
        left = x <= self.threshold if self.categories is None else np.isin(x, self.categories)
        return np.where(np.isnan(x), self.missing_left, left)

    def walk(self, X):
        waiting: object = [(self, np.arange(len(X)), ())]
        while waiting:
            node, rows, path = waiting.pop()
            yield (node, rows, path)
            if node.children:
                left = node.goes_left(X[rows, node.feature])
                waiting += [(node.children[1], rows[~left], (*path, node)), (node.children[0], rows[left], (*path, node))]

    def outputs(self, X):
        if self.intercept is None:
            return self.value
        x = X[:, list(self.slopes)].astype(np.float64)
        return np.where(np.isnan(x).any(axis=1), self.value, self.intercept + x @ list(self.slopes.values()))

    def predict(self, X):
        result = np.zeros(len(X))
        for node, rows, _ in self.walk(X):
            if not node.children:
                result[rows] = node.value if node.intercept is None else node.outputs(X[rows])
        return result

def _read_tree(tree):
    sets, lines = (dict(zip(*tree.get(name, {}).values(), strict=True)) for name in ('categories', 'linear_coefficients'))

    def node(i):
        cover = tree['covers'][i] if tree.get('covers') else None
        if tree['children_left'][i] == 0:
            leaf = Node(i, np.nan if (value := tree['leaf_values']['values'][i]) is None else value, cover=cover)
            if i in lines:
                features, slopes = np.reshape(lines[i][1:], (2, -1))
                leaf.intercept, leaf.slopes = (lines[i][0], dict(zip(map(int, features), slopes, strict=True)))
            return leaf
        children, left = ((node(tree['children_left'][i]), node(tree['children_right'][i])), tree['default_left'][i])
        if i in sets:
            return Node(i, 0, tree['split_indices'][i], 0, sets[i], not left, children[::-1], cover)
        threshold = np.float32(np.inf if tree['thresholds'][i] is None else tree['thresholds'][i])
        return Node(i, 0, tree['split_indices'][i], float(np.nextafter(threshold, np.float32(-np.inf))), None, left, children, cover)
    return node(0)

def in_rounds(trees, outputs):
    return [trees[i:i + outputs] for i in range(0, len(trees), outputs)]

def _linear_params(case):
    total = float(case.row_weights.sum())
    return {'learning_rate': case.learning_rate, 'l1': case.l1 / total, 'l2': case.l2 / total, 'update_strategy': 'Sequential'}

def _tree_params(case):
    linear = {'linear_l1': case.linear_l1, 'linear_l2': case.linear_l2, 'linear_min_samples': 1}
    linear |= {'linear_coefficient_threshold': 0.0, 'linear_max_iterations': 2000, 'linear_tolerance': 1e-10}
    return {'learning_rate': case.learning_rate, **({'growth_strategy': 'Leafwise', 'n_leaves': case.max_leaves} if case.max_leaves else {'max_depth': case.max_depth}), 'max_bins': case.max_bins, 'l1': case.l1, 'l2': case.l2, 'min_child_weight': case.min_child_weight, 'min_samples_leaf': case.min_rows, 'min_gain_to_split': case.min_gain / 4, **({'max_onehot_cats': 4096 if case.one_hot else 1} if case.categorical else {}), **({'subsample': case.subsample} if case.subsample < 1 else {}), **({'colsample_bytree': case.colsample} if case.colsample < 1 else {}), **(linear if case.booster == 'linear leaves' else {})}

class BoostersAdapter(Adapter):
    objectives = {'poisson': ('poisson', 'poisson_deviance')}
    variants = {'small_cache': {'cache_size': 2}, 'unbundled': {'enable_bundling': False}}

    def params(self, case):
        a = case.parameter
        arguments = {'softmax': [int(a)], 'quantile': [[a]], 'quantiles': [[a, 0.9]], 'pseudo_huber': [a]}
        objective = [self.objectives[case.objective][0], *arguments.get(case.objective, [])]
        params = {'objective': objective, 'n_estimators': case.rounds, 'seed': case.seed}
        params |= {'linear_leaves': True} if case.booster == 'linear leaves' else {}
        params |= {} if case.defaults else (_linear_params if case.booster == 'linear' else _tree_params)(case)
        return params | dict(self.variants.get(case.variant, {}))

    def fit(self, case, validation=None, **options):
        import boosters
        params, kind = (self.params(case) | options, 'GBLinear' if case.booster == 'linear' else 'GBDT')
        params['objective'] = getattr(boosters.Objective, params['objective'][0])(*params['objective'][1:])
        for name, choices in (('growth_strategy', 'GrowthStrategy'), ('update_strategy', 'GBLinearUpdateStrategy')):
            if name in params:
                params[name] = getattr(getattr(boosters, choices), params[name])
        config = getattr(boosters, f'{kind}Config')(**params)
        return getattr(boosters, f'{kind}Model').train(_dataset(case), config, validation, n_threads=case.threads)

    def predict(self, model, X, raw=False):
        import boosters
        found = (model.predict_raw if raw else model.predict)(boosters.Dataset(X), n_threads=1)
        return np.reshape(found, (X.shape[0], -1)).astype(np.float64)

    def read(self, model, case):
        if case.booster == 'linear':
            return Linear(np.ravel(model.intercept_), np.reshape(model.coef_, (case.X.shape[1], -1)))
        forest = json.loads(model.to_json_bytes())['model']['forest']
        trees = [_read_tree(tree) for tree in forest['trees']]
        return Forest(np.array(forest['base_score']), in_rounds(trees, forest['n_groups']), np.float32)

    def best_rounds(self, case, validation, patience):
        import boosters
        metric = getattr(boosters.Metric, self.objectives[case.objective][1])()
        model = self.fit(case, _dataset(validation), metric=metric, early_stopping_rounds=patience)
        return int(model.n_trees // self.loss(case).outputs)

@dataclass(frozen=True, eq=False)
class Case:
    X: object
    y: object
    weights: object = None
    queries: object = None
    categorical: object = ()
    objective: object = 'squared'
    parameter: object = 0.0
    booster: object = 'trees'
    defaults: object = False
    variant: object = ''
    rounds: object = 3
    seed: object = 0
    threads: object = 1
    learning_rate: object = 0.3
    max_depth: object = 3
    max_leaves: object = 0
    max_bins: object = 255
    l1: object = 0.0
    l2: object = 0.0
    min_child_weight: object = 0.001
    min_rows: object = 0
    min_gain: object = 0.0
    max_step: object = 0.0
    one_hot: object = False
    monotone: object = ()
    interactions: object = ()
    positive_weight: object = 1.0
    subsample: object = 1.0
    colsample: object = 1.0
    linear_l1: object = 0.0
    linear_l2: object = 1.0

    @property
    def row_weights(self):
        return np.ones(len(self.y)) if self.weights is None else self.weights.astype(np.float64)

class Fit:

    def __init__(self, adapter, case, model=None):
        self.adapter, self.case = (adapter, case)
        self.model = adapter.fit(case) if model is None else model

    @cached_property
    def neutral(self):
        return self.adapter.read(self.model, self.case)

    @property
    def forest(self):
        if self.case.booster == 'linear' or not isinstance(self.neutral, Forest):
            raise Unsupported('a linear model has no trees')
        return self.neutral

def is_random(case):
    return case.subsample < 1 or case.colsample < 1

def _require_one_model(fit):
    if is_random(fit.case) or fit.case.variant in fit.adapter.random_variants:
        raise Unsupported('the model is random')

def with_rows(case, rows):
    arrays = {name: getattr(case, name) for name in ('X', 'y', 'weights', 'queries')}
    return replace(case, **{name: array[rows] for name, array in arrays.items() if array is not None})

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def stopping_round(losses, patience):
    best = 0
    for i, loss in enumerate(losses[1:], start=1):
        if abs(loss - losses[best]) < 1e-05 * (1 + abs(loss)):
            raise Unsupported('two rounds tie on the validation rows')
        if loss < losses[best]:
            best = i
        elif i - best >= patience:
            break
    return best + 1

def check_early_stopping(fit):
    """Early stopping keeps the round with the least validation loss."""
    case, rows = (fit.case, np.arange(min(len(fit.case.y), 600)))
    _require_one_model(fit)
    usual = case.objective in ('squared', 'logistic', 'softmax', 'poisson') and case.positive_weight == 1
    if not usual or case.booster != 'trees' or case.defaults or (len(rows) < 30):
        raise Unsupported('early stopping is tried on trees with the four usual objectives')
    training, validation = (replace(with_rows(case, rows[::2]), rounds=10, learning_rate=0.7), with_rows(case, rows[1::2]))
    found, loss = (fit.adapter.best_rounds(training, validation, 2), fit.adapter.loss(validation))
    losses = [loss.value(margins) for margins in Fit(fit.adapter, training).forest.stages(validation.X)][1:]
    if len(losses) == training.rounds and max(losses) < 1000.0 and (found != (right := stopping_round(losses, 2))):
        yield Failure('wrong round', f'early stopping keeps {found} rounds and should keep {right}', abs(found - right))

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_early_stopping(fit) if failure.symptom == 'wrong round']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
