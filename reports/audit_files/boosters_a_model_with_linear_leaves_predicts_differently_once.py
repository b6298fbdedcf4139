# boosters 0.1.0: A model with linear leaves predicts differently once saved and loaded
# the margin of the new rows, row 1, is -2.301028 and should be -1.884552; only with booster=linear leaves, l2, depth
# over 6
# Parameters: {'objective': ['squared'], 'n_estimators': 2, 'seed': 127, 'linear_leaves': True, 'learning_rate': 0.45,
# 'max_depth': 10, 'max_bins': 255, 'l1': 0.0, 'l2': 1.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0,
# 'min_gain_to_split': 0.0, 'linear_l1': 0.0, 'linear_l2': 20.0, 'linear_min_samples': 1,
# 'linear_coefficient_threshold': 0.0, 'linear_max_iterations': 2000, 'linear_tolerance': 1e-10}
import json
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[-0.15], [-0.65], [0.35], [0.85], [-0.15], [-0.9], [0.6], [-0.65], [0.35], [-0.15], [0.1], [0.6], [-0.15]],
    dtype="float32",
)
y = np.array(
    [-0.7519742, -1.887374, 0.3359554, -0.25029448, -1.2234771, -3.31908, 0.66671085, -0.8481341, -0.75769913,
    -1.3079052, -1.0360305, 0.23652188, -1.9561642],
    dtype="float32",
)
weights = None
queries = None
settings = {'booster': 'linear leaves',
 'rounds': 2,
 'seed': 127,
 'learning_rate': 0.45,
 'max_depth': 10,
 'l2': 1.0,
 'linear_l2': 20.0}

# The check, and the calls of the library that it makes. The last lines run it.

class Unsupported(Exception):
    pass

class Adapter:
    objectives: object = {'squared': 'squared'}
    settings: object = ()
    variants: object = {}
    dtype: object = np.float32
    takes_infinity = True

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
        raise NotImplementedError

    def params(self, case):
        return {}

    def read(self, model, case):
        raise Unsupported('the adapter does not read the model into the neutral form')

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

    def margins(self, X):
        return list(self.stages(X))[-1]

def _dataset(case):
    import boosters
    return boosters.Dataset(case.X, case.y, case.weights, categorical_features=list(case.categorical))

@dataclass(frozen=True, eq=False)
class Linear:
    intercept: object
    coefficients: object

    def margins(self, X):
        margins: object = self.intercept + np.nan_to_num(X.astype(np.float64)) @ self.coefficients
        return margins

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
    objectives = {'squared': ('squared', 'rmse')}
    settings = (*('weights', 'missing', 'categorical', 'one_hot', 'threads', 'max_depth', 'max_leaves', 'max_bins', 'l1', 'l2'), *('min_child_weight', 'min_rows', 'min_gain', 'subsample', 'colsample', 'linear_l1'))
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
    def margins(self):
        return self.adapter.predict(self.model, self.case.X, raw=True)

    @cached_property
    def neutral(self):
        return self.adapter.read(self.model, self.case)

    @property
    def forest(self):
        if self.case.booster == 'linear' or not isinstance(self.neutral, Forest):
            raise Unsupported('a linear model has no trees')
        return self.neutral

    @cached_property
    def new_rows(self):
        rng, X = (np.random.RandomState(0), self.case.X)
        rows = X[rng.randint(len(X), size=120)]
        changed = rng.rand(*rows.shape) < np.repeat([0, 0.3], [40, 80])[:, None]
        others = rows + rng.normal(size=rows.shape) * (np.nan_to_num(X).std(axis=0) + 0.1)
        for j in self.case.categorical:
            others[:, j] = rng.randint(np.nanmax(X[:, j], initial=0) + 40, size=len(rows))
        if 'missing' in self.adapter.settings:
            others[80:] = np.nan
        return np.where(changed, others, rows).astype(np.float32)

def edge_rows(fit):
    dtype, X = (fit.adapter.dtype, fit.case.X[:2000])
    edges = [X[:1].astype(dtype)]
    for node, rows, _ in (reached for trees in fit.forest.rounds for tree in trees for reached in tree.walk(X)):
        if node.children and node.categories is None and len(rows) and (1e-30 < abs(node.threshold) < 1e+30):
            values = [node.threshold, *np.nextafter(dtype(node.threshold), dtype([-np.inf, np.inf]))]
            if fit.adapter.takes_infinity and fit.case.booster == 'trees':
                values += [-np.inf, np.inf]
            edges.append(np.tile(X[rows[0]].astype(dtype), (len(values), 1)))
            edges[-1][:, node.feature] = values
    return np.vstack(edges)

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def differences(symptom, what, found, right, tolerance=1e-05):
    if found.shape != right.shape:
        yield Failure(symptom, f'{what} has the shape {found.shape} and should have {right.shape}')
        return
    with np.errstate(invalid='ignore'):
        same = (found == right) | np.isnan(found) & np.isnan(right)
        gaps = np.where(same, 0, np.nan_to_num(abs(found - right), nan=np.inf, posinf=np.inf))
    if gaps.max(initial=0) > tolerance * abs(right[np.isfinite(right)]).max(initial=0.1):
        at = np.unravel_index(gaps.argmax(), gaps.shape)
        yield Failure(symptom, f'{what}, row {at[0]}, is {found[at]:.7g} and should be {right[at]:.7g}', float(gaps[at]))

def check_predictions(fit):
    """The library's margins are those of a plain walk through its model."""
    tables = {'training rows': fit.case.X, 'new rows': fit.new_rows}
    if isinstance(fit.neutral, Forest):
        tables['thresholds'] = edge_rows(fit)
    for name, X in tables.items():
        found = fit.adapter.predict(fit.model, X, raw=True)
        yield from differences(name, f'the margin of the {name}', found, fit.neutral.margins(X))

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_predictions(fit) if failure.symptom == 'new rows']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
