# sklearn 1.10.0: Interaction constraints name the wrong columns if some are categorical
# a tree of round 0 combines the features [0, 2]; only with categories, interactions
# Parameters: {'loss': 'squared_error', 'max_iter': 1, 'random_state': 332, 'early_stopping': False,
# 'categorical_features': [1], 'learning_rate': 0.45, 'max_depth': 3, 'max_leaf_nodes': None, 'max_bins': 255,
# 'l2_regularization': 0.0, 'min_samples_leaf': 1, 'monotonic_cst': None, 'interaction_cst': ((0,), (1, 2))}
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[0.6, 5.0, -1.0909624], [0.35, 6.0, 0.16521272], [-0.15, 0.0, 0.93135315], [-0.65, 4.0, 0.93135315], [-0.15,
    2.0, -0.052032486], [-0.4, 4.0, 0.93135315], [-0.65, 6.0, -0.052032486], [-0.9, 0.0, -0.3867133], [0.35, 3.0,
    0.16521272], [-0.4, 1.0, -1.0909624], [0.35, 1.0, 0.93135315], [-0.15, 1.0, 1.1765932], [-0.4, 1.0, 0.16521272],
    [0.1, 1.0, 0.93135315], [0.35, 6.0, 0.25651774], [0.85, 2.0, 0.16521272], [0.35, 4.0, 0.16521272]],
    dtype="float32",
)
y = np.array(
    [2.0, 1.0, 0.0, 2.0, 1.0, 0.0, 0.0, 1.0, 2.0, 0.0, 2.0, 2.0, 0.0, 1.0, 2.0, 2.0, 2.0],
    dtype="float32",
)
weights = None
queries = None
settings = {'categorical': (1,), 'rounds': 1, 'seed': 332, 'learning_rate': 0.45, 'interactions': ((0,), (1, 2))}

# The check, and the calls of the library that it makes. The last lines run it.

def by_mean(gradient, hessian, rows):
    return np.asarray(np.divide(gradient, hessian, out=np.full(len(rows), np.nan), where=hessian > 0))

@dataclass(frozen=True)
class Definition:
    case: object
    loss: object
    start: object
    exact_columns: object
    hessian_factor: object = 1.0
    unreplayable: object = ''
    greedy: object = True
    fixed_bins: object = True
    splits_off_missing: object = True
    cover: object = 'hessian'
    rows_by_hessian: object = False
    one_hot_columns: object = ()
    category_order: object = by_mean
    category_share: object = 1.0
    category_l2: object = 0.0
    constant_rounds: object = 1
    tolerance: object = 1e-06

class Unsupported(Exception):
    pass

class Loss:

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

    def mean(self):
        return np.asarray(np.average(self.y, axis=0, weights=self.case.row_weights))

    def start(self):
        return self.mean()

LOSSES: object = {'squared': Loss}

def distinct(column):
    return np.unique(column[~np.isnan(column)])

class Adapter:
    objectives: object = {'squared': 'squared'}

    def fit(self, case):
        raise NotImplementedError

    def params(self, case):
        return {}

    def loss(self, case):
        return LOSSES[case.objective](case)

    def definition(self, case):
        exact = [j for j in range(case.X.shape[1]) if len(distinct(case.X[:, j])) < case.max_bins]
        return Definition(case, self.loss(case), self.loss(case).start(), exact)

    def read(self, model, case):
        raise Unsupported('the adapter does not read the model into the neutral form')

@dataclass(frozen=True, eq=False)
class Forest:
    start: object
    rounds: object
    dtype: object = np.float64

def _category_order(gradient, hessian, rows):
    return np.where(hessian * rows.sum() >= 10 * hessian.sum(), gradient / (hessian + 10), np.nan)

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

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

def _read_tree(predictor, case):
    columns = [*case.categorical, *case.numeric]

    def node(i):
        stored = predictor.nodes[i]
        if stored['is_leaf']:
            return Node(i, float(stored['value']), cover=float(stored['count']))
        j, left = (columns[stored['feature_idx']], bool(stored['missing_go_to_left']))
        children = (node(int(stored['left'])), node(int(stored['right'])))
        if not stored['is_categorical']:
            return Node(i, 0, j, float(stored['num_threshold']), None, left, children, float(stored['count']))
        words = predictor.raw_left_cat_bitsets[stored['bitset_idx']]
        listed = [c for k, c in enumerate(distinct(case.X[:, j])) if bool(words[k // 32] >> k % 32 & 1) != left]
        return Node(i, 0, j, 0, listed, False, children[::-1] if left else children, float(stored['count']))
    return node(0)

class SklearnAdapter(Adapter):
    objectives = {'squared': 'squared_error'}

    def params(self, case):
        params = {'loss': self.objectives[case.objective], 'max_iter': case.rounds, 'random_state': case.seed}
        params |= {'early_stopping': False, 'categorical_features': list(case.categorical) or None}
        params |= {'quantile': case.parameter} if case.objective == 'quantile' else {}
        settings = {'learning_rate': case.learning_rate, 'max_depth': case.max_depth or None, 'max_leaf_nodes': case.max_leaves or None, 'max_bins': case.max_bins, 'l2_regularization': case.l2, 'min_samples_leaf': case.min_rows or 1, 'monotonic_cst': list(case.monotone) or None, 'interaction_cst': case.interactions or None}
        return params if case.defaults else params | settings

    def fit(self, case, model=None):
        from sklearn import ensemble
        from threadpoolctl import threadpool_limits
        kind = 'Classifier' if self.objectives[case.objective] == 'log_loss' else 'Regressor'
        model = getattr(ensemble, f'HistGradientBoosting{kind}')(**self.params(case)) if model is None else model
        if case.threads == 1:
            return model.fit(case.X, case.y, case.weights)
        with threadpool_limits(case.threads):
            return model.fit(case.X, case.y, case.weights)

    def read(self, model, case):
        rounds = [[_read_tree(tree, case) for tree in trees] for trees in model._predictors]
        return Forest(np.ravel(model._baseline_prediction), rounds)

    def definition(self, case):
        case = replace(case, learning_rate=0.1, max_depth=0, max_leaves=31, min_rows=20) if case.defaults else case
        plain, gaps = (super().definition(case), np.isnan(case.X).any(axis=0))
        counted = case.X[case.row_weights > 0]
        exact = [j for j in plain.exact_columns if len(distinct(counted[:, j])) == len(distinct(case.X[:, j]))]
        exact = [j for j in exact if not (j in case.categorical and gaps[j])]
        return replace(plain, exact_columns=exact, cover='rows', category_order=_category_order, category_share=0.499)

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

    @property
    def numeric(self):
        return [j for j in range(self.X.shape[1]) if j not in self.categorical]

class Fit:

    def __init__(self, adapter, case, model=None):
        self.adapter, self.case = (adapter, case)
        self.model = adapter.fit(case) if model is None else model

    @cached_property
    def definition(self):
        return self.adapter.definition(self.case)

    @cached_property
    def neutral(self):
        return self.adapter.read(self.model, self.case)

    @property
    def forest(self):
        if self.case.booster == 'linear' or not isinstance(self.neutral, Forest):
            raise Unsupported('a linear model has no trees')
        return self.neutral

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def check_limits(fit):
    """Rounds, depth, leaves, bins, sampled columns and interaction constraints are within their limits."""
    case, forest = (fit.definition.case, fit.forest)
    sizes = [('rounds', 'the model', len(forest.rounds), case.rounds)]
    splits = [node for trees in forest.rounds for tree in trees for node in tree.nodes() if node.children]
    for j in case.numeric if fit.definition.fixed_bins else ():
        sizes.append(('thresholds', f'feature {j}', len({n.threshold for n in splits if n.feature == j}), case.max_bins))
    for number, trees in enumerate(forest.rounds):
        for tree in trees:
            paths = [[n.feature for n in path] for node, _, path in tree.walk(case.X[:0]) if not node.children]
            where, columns = (f'a tree of round {number}', int(np.ceil(case.colsample * case.X.shape[1])))
            sizes += [('levels', where, max(map(len, paths)), case.max_depth), ('leaves', where, len(paths), case.max_leaves)]
            sizes.append(('features', where, len({j for path in paths for j in path}), columns))
            for path in paths if case.interactions else ():
                if not any((set(path) <= set(group) for group in case.interactions)):
                    yield Failure('forbidden interaction', f'{where} combines the features {sorted(set(path))}', 1.0)
    for noun, where, size, limit in sizes:
        if 0 < limit < size:
            yield Failure(f'too many {noun}', f'{where} has {size} {noun}, and the limit is {limit}', size - limit)

fit = Fit(SklearnAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_limits(fit) if failure.symptom == 'forbidden interaction']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
