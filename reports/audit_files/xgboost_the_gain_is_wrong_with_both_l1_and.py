# xgboost 3.1.0: The gain is wrong with both L1 and a limit on the step
# round 0, node 6 gains 1.24462 on feature 1, though a split on feature 1 gains 1.36615; only with l1, max_step
# Parameters: {'objective': 'reg:squarederror', 'seed': 546, 'nthread': 1, 'verbosity': 0, 'eta': 0.45, 'max_depth':
# 3, 'max_bin': 255, 'alpha': 0.7, 'lambda': 0.0, 'min_child_weight': 0.001, 'gamma': 0.0, 'max_delta_step': 0.4}
import json
import numpy as np
import pickle
import re
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from functools import lru_cache
from functools import partial
from numpy import inf, nan

X = np.array(
    [[1.2563008, -3.0, 0.09476616], [0.66728413, 1.0, -0.53528905], [-0.35118154, -2.0, -0.53528905], [0.66728413,
    -2.0, 0.4606241], [-0.2711981, 0.0, 0.4606241], [-0.35118154, 1.0, -0.03797057], [0.66728413, -2.0, 0.3746481],
    [0.66728413, 3.0, -0.3654814], [-0.11727524, -3.0, 0.93545014], [-0.11727524, 3.0, 0.93545014], [-1.0812454,
    3.0, -0.53528905], [0.11774273, 1.0, -0.53528905], [-1.0812454, -1.0, -0.53528905], [-1.0812454, -1.0,
    -0.53528905], [-0.2711981, -3.0, 0.09476616], [0.11774273, 0.0, 0.93545014], [-0.2711981, 3.0, -0.03797057],
    [-0.2711981, 2.0, 0.3746481], [-1.0812454, 0.0, 1.0226849], [-0.2711981, 2.0, -0.03797057], [-0.2711981, -1.0,
    0.09476616], [0.11774273, 1.0, -0.3654814], [0.11774273, -1.0, 1.0226849], [-0.11727524, 1.0, 1.0226849],
    [-1.0812454, -1.0, 0.93545014], [0.66728413, 0.0, -0.3654814], [-0.11727524, 1.0, -0.53528905], [1.4219775, 1.0,
    0.4606241], [-0.2711981, 3.0, 0.93545014], [-0.2711981, 2.0, 0.3746481], [-1.0812454, -2.0, -0.53528905],
    [-0.2711981, 3.0, 0.93545014], [-0.2711981, 2.0, 0.4606241], [0.66728413, -1.0, 1.0226849], [-0.35118154, -3.0,
    0.4606241], [-0.11727524, 2.0, -0.53528905], [1.2563008, 2.0, -0.3654814], [0.11774273, 2.0, 1.0226849],
    [-0.35118154, 2.0, 0.3746481], [1.2563008, 2.0, -0.03797057], [1.4219775, -2.0, -0.53528905], [0.11774273, 1.0,
    0.3746481], [1.2563008, 3.0, -0.53528905], [-1.0812454, -3.0, 1.0226849], [-0.11727524, 1.0, 0.93545014],
    [-0.11727524, -3.0, 1.0226849], [-0.35118154, -1.0, 0.09476616], [0.11774273, -2.0, -0.3654814], [-1.0812454,
    2.0, -0.53528905], [-1.0812454, 2.0, 0.3746481], [-0.2711981, -3.0, 0.93545014], [1.2563008, 1.0, -0.3654814],
    [0.66728413, -2.0, 0.93545014], [-0.2711981, -2.0, 0.4606241], [0.11774273, 3.0, 0.4606241], [-0.35118154, 2.0,
    0.3746481], [-1.0812454, 1.0, 1.0226849], [-1.0812454, 1.0, 0.09476616], [1.4219775, -2.0, -0.53528905],
    [0.11774273, 1.0, 0.3746481], [-0.35118154, -3.0, 1.0226849], [0.66728413, 3.0, 0.3746481], [-0.35118154, -2.0,
    0.3746481], [0.11774273, 3.0, -0.03797057], [-0.2711981, -1.0, -0.3654814], [1.4219775, 1.0, 0.93545014],
    [0.11774273, 1.0, 0.93545014], [1.4219775, 0.0, 0.93545014], [-0.2711981, -1.0, 1.0226849], [0.11774273, 3.0,
    -0.3654814], [-0.11727524, 3.0, 0.3746481], [1.4219775, 3.0, 1.0226849], [-1.0812454, 0.0, 0.09476616],
    [0.66728413, 0.0, -0.53528905], [-0.11727524, -1.0, -0.53528905], [1.2563008, -2.0, 1.0226849], [0.11774273,
    2.0, 0.09476616], [-0.2711981, 1.0, 0.3746481], [0.66728413, -3.0, 0.4606241], [1.4219775, -1.0, -0.3654814],
    [1.4219775, 1.0, -0.53528905], [-1.0812454, -3.0, -0.03797057], [0.11774273, 1.0, 1.0226849], [-0.11727524,
    -2.0, -0.03797057], [-0.2711981, 1.0, 0.09476616], [0.11774273, -3.0, -0.3654814], [-0.11727524, -1.0,
    -0.03797057], [-1.0812454, -1.0, 0.4606241], [0.66728413, 3.0, -0.3654814], [-0.11727524, 1.0, -0.03797057],
    [-0.35118154, 3.0, 0.4606241], [-1.0812454, -2.0, 0.3746481], [0.66728413, -1.0, 0.3746481], [-1.0812454, 2.0,
    0.09476616], [-0.2711981, 1.0, 0.4606241], [-0.11727524, -1.0, 0.4606241], [0.11774273, -2.0, -0.53528905],
    [-0.35118154, 1.0, 0.3746481], [-0.11727524, 2.0, -0.3654814], [-0.35118154, -1.0, 0.93545014], [1.2563008, 0.0,
    1.0226849], [1.4219775, -2.0, -0.3654814], [-0.2711981, 2.0, 0.3746481], [-0.11727524, -3.0, 0.4606241]],
    dtype="float32",
)
y = np.array(
    [1.0, 2.0, 1.0, 5.0, 1.0, 0.0, 3.0, 3.0, 0.0, 1.0, 3.0, 2.0, 0.0, 2.0, 0.0, 1.0, 0.0, 2.0, 0.0, 2.0, 2.0, 1.0,
    0.0, 3.0, 0.0, 1.0, 2.0, 5.0, 4.0, 1.0, 0.0, 4.0, 1.0, 4.0, 3.0, 0.0, 0.0, 1.0, 4.0, 0.0, 1.0, 4.0, 2.0, 0.0,
    2.0, 3.0, 1.0, 2.0, 1.0, 2.0, 0.0, 2.0, 3.0, 0.0, 5.0, 4.0, 2.0, 0.0, 1.0, 0.0, 1.0, 3.0, 0.0, 2.0, 0.0, 4.0,
    6.0, 0.0, 1.0, 2.0, 1.0, 2.0, 1.0, 1.0, 2.0, 4.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0, 3.0, 1.0, 2.0, 2.0, 2.0, 1.0,
    1.0, 1.0, 4.0, 0.0, 1.0, 1.0, 2.0, 0.0, 2.0, 0.0, 2.0, 1.0, 4.0, 1.0, 0.0, 4.0],
    dtype="float32",
)
weights = None
queries = None
settings = {'rounds': 2, 'seed': 546, 'learning_rate': 0.45, 'l1': 0.7, 'max_step': 0.4}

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
    outputs = 1
    quantiles: object = ()
    newton = True

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

    def of_rows(self, m):
        return (m - self.y) ** 2 / 2

    def derivatives(self, m):
        return (m - self.y, np.ones_like(m))

    def predictions(self, m):
        return m

    def mean(self):
        return np.asarray(np.average(self.y, axis=0, weights=self.case.row_weights))

    def start(self):
        return self.mean()

    def value(self, m):
        return float((self.w * self.of_rows(m)).sum() / self.w.sum())

    def gradients(self, m):
        g, h = self.derivatives(m)
        return (self.w * g, self.w * h)

LOSSES: object = {'squared': Loss}

def distinct(column):
    return np.unique(column[~np.isnan(column)])

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}
    dtype: object = np.float32

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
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

    def load(self, saved, format, case):
        raise NotImplementedError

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

def _since(*version):
    import xgboost
    return tuple(map(int, re.findall('\\d+', xgboost.__version__)[:2])) >= version

def _smoothed(loss, levels, m):
    r = m - loss.y
    scale = ((loss.w * np.sqrt(abs(r))).sum(axis=0) / loss.w.sum()) ** 2
    if loss.case.objective == 'absolute':
        return (r * scale / np.hypot(scale, r), scale / np.hypot(scale, r))
    x = np.where(r == 0, 1e-30, r / (0.04 * scale))
    return (scale / 2 * (np.tanh(x) + 1 - 2 * levels), np.maximum(np.tanh(x) / x, 0.0003) / 0.08)

def _curvature(loss, m, g, h):
    objective = loss.case.objective
    if objective == 'hinge':
        return np.asarray(abs(g))
    if objective.startswith('softmax'):
        return np.asarray(abs(g)) if _since(3, 5) else 2 * h
    if objective == 'pseudo_huber' and _since(3, 5):
        return np.asarray(np.cbrt(h))
    if objective == 'tweedie' and _since(3, 5):
        return np.asarray((loss.a * loss.terms(m)[0] + (3 - loss.a) * loss.terms(m)[1]) / 3)
    if objective in ('poisson', 'gamma') and _since(3, 5):
        return np.asarray((2 * h + (loss.y if objective == 'poisson' else 1)) / 3)
    if objective == 'poisson':
        return np.asarray(h * np.exp(0.7 if loss.case.defaults else loss.case.max_step))
    return 2 * h if loss.case.queries is not None else h

def _as_documented(loss):
    objective, textbook = (loss.case.objective, loss.derivatives)
    if loss.quantiles and _since(3, 4):
        loss.derivatives, loss.newton = (partial(_smoothed, loss, np.array(loss.quantiles)), True)
    else:
        loss.derivatives = lambda m: ((both := textbook(m))[0], _curvature(loss, m, *both))
    if loss.case.queries is not None:
        loss.w = loss.w / np.mean([loss.w[rows[0]] for rows in loss.groups()])
    if objective == 'quantiles' and _since(3, 4):
        loss.predictions = np.sort
    loss.predictions = {'hinge': lambda m: 1.0 * (m > 0), 'logit_raw': lambda m: m, 'softmax_class': lambda m: 1.0 * m.argmax(axis=1)[:, None]}.get(objective, loss.predictions)

def _matrix(X, categorical, **labels):
    import xgboost
    named = any((str(kind) == 'category' for kind in getattr(X, 'dtypes', ())))
    types = ['c' if j in categorical else 'q' for j in range(X.shape[1])] if categorical and (not named) else None
    return xgboost.DMatrix(X, feature_types=types, enable_categorical=True, nthread=1, **labels)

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

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

def _read_tree(tree, scale):
    spans = zip(tree['categories_nodes'], tree['categories_segments'], tree['categories_sizes'], strict=True)
    sets = {i: tree['categories'][begin:begin + size] for i, begin, size in spans}

    def node(i):
        value, cover = (np.float32(tree['split_conditions'][i]), tree['sum_hessian'][i])
        if tree['left_children'][i] < 0:
            return Node(i, float(value) * scale, cover=cover)
        children, left = ((node(tree['left_children'][i]), node(tree['right_children'][i])), bool(tree['default_left'][i]))
        if i in sets:
            return Node(i, 0, tree['split_indices'][i], 0, sets[i], not left, children[::-1], cover)
        return Node(i, 0, tree['split_indices'][i], float(np.nextafter(value, np.float32(-np.inf))), None, left, children, cover)
    return node(0)

def in_rounds(trees, outputs):
    return [trees[i:i + outputs] for i in range(0, len(trees), outputs)]

def _start(case, loss):
    if case.objective == 'squared_log' and _since(3, 5):
        return np.expm1(np.average(np.log1p(loss.y), axis=0, weights=case.row_weights))
    from_mean = case.objective == 'expectile' or (case.objective == 'absolute' and loss.newton and (not _since(3, 5)))
    if from_mean or case.objective in ('pseudo_huber', 'squared_log', 'hinge'):
        g, h = loss.gradients(np.zeros_like(loss.y) + (first := (loss.mean() * from_mean)))
        return np.asarray(first - g.sum(axis=0) / h.sum(axis=0))
    closed_form = case.objective in ('squared', 'logistic', 'cross_entropy', 'poisson', 'gamma', 'tweedie')
    if closed_form and _since(3, 0) and (case.positive_weight == 1) or (case.objective.startswith('softmax') and _since(3, 2)):
        return loss.start()
    return None

def _training_matrix(case):
    labels: object = {'label': case.y, 'weight': case.weights}
    if case.queries is not None:
        _, first, sizes = np.unique(case.queries, return_index=True, return_counts=True)
        labels |= {'group': sizes, 'weight': None if case.weights is None else case.weights[first]}
    if case.objective == 'failure_time':
        labels |= {'label_lower_bound': case.y, 'label_upper_bound': case.y}
    return _matrix(case.X, case.categorical, **labels)

_DEFAULTS: object = {'learning_rate': 0.3, 'max_depth': 6, 'max_bins': 256, 'l2': 1.0, 'min_child_weight': 1.0}

def _category_order(case, gradient, hessian, rows):
    step = np.sign(gradient) * np.maximum(abs(gradient) - case.l1, 0) / (hessian + case.l2 + 1e-300)
    least = 0 if _since(3, 4) else case.min_child_weight
    return np.where(hessian < least, 0, np.clip(step, -(case.max_step or np.inf), case.max_step or np.inf))

def _linear_params(case):
    total = float(case.row_weights.sum())
    penalties = {'alpha': case.l1 / total, 'lambda': case.l2 / total}
    return {'eta': case.learning_rate, 'updater': 'coord_descent', 'feature_selector': 'cyclic', **penalties}

def _tree_params(case):
    return {'eta': case.learning_rate, 'max_depth': case.max_depth, 'max_bin': case.max_bins, 'alpha': case.l1, 'lambda': case.l2, 'min_child_weight': case.min_child_weight, 'gamma': case.min_gain, 'max_delta_step': case.max_step, **({'grow_policy': 'lossguide', 'max_leaves': case.max_leaves} if case.max_leaves else {}), **({'max_cat_to_onehot': 4096 if case.one_hot else 1, 'max_cat_threshold': 4096} if case.categorical else {}), **({'monotone_constraints': case.monotone} if case.monotone else {}), **({'interaction_constraints': json.dumps(case.interactions)} if case.interactions else {}), **({'scale_pos_weight': case.positive_weight} if case.positive_weight != 1 else {}), **({'subsample': case.subsample} if case.subsample < 1 else {}), **({'colsample_bytree': case.colsample} if case.colsample < 1 else {})}

class XGBoostAdapter(Adapter):
    objectives = {'squared': ('reg:squarederror', '')}
    variants = {'exact': {'tree_method': 'exact'}, 'approx': {'tree_method': 'approx'}, 'small_cache': {'max_cached_hist_node': 2}, 'dart': {'booster': 'dart', 'rate_drop': 0.5}}

    def params(self, case):
        objective, name = self.objectives[case.objective]
        value = int(case.parameter) if case.parameter % 1 == 0 else case.parameter
        params = {'objective': objective, 'seed': case.seed, 'nthread': case.threads, 'verbosity': 0}
        params |= {name: [value, 0.9] if case.objective == 'quantiles' else value} if name else {}
        params |= {'lambdarank_pair_method': 'topk'} if case.queries is not None else {}
        if case.booster == 'linear':
            return params | {'booster': 'gblinear'} | ({} if case.defaults else _linear_params(case))
        return params | ({} if case.defaults else _tree_params(case)) | dict(self.variants.get(case.variant, {}))

    def fit(self, case, **options):
        import xgboost
        if case.objective == 'expectile' and (not _since(3, 3)):
            raise Unsupported('this version has no expectile loss')
        return (xgboost.train(self.params(case), _training_matrix(case), case.rounds, **options), case.categorical)

    def predict(self, model, X, raw=False, **options):
        found = model[0].predict(_matrix(X, model[1]), output_margin=raw, validate_features=False, **options)
        return np.reshape(found, (X.shape[0], -1)).astype(np.float64)

    def read(self, model, case):
        document = json.loads(model[0].save_raw('json'))
        booster = document['learner']['gradient_booster']
        stored = booster.get('gbtree', booster)['model']
        row = np.full_like(case.X[:1], np.nan)
        if case.booster == 'linear':
            coefficients = np.reshape(stored['weights'], (case.X.shape[1] + 1, -1))[:-1]
            return Linear(self.predict(model, row, raw=True)[0], coefficients)
        scales = booster.get('weight_drop') or stored.get('weight_drop') or [1] * len(stored['trees'])
        trees = [_read_tree(tree, scale) for tree, scale in zip(stored['trees'], scales, strict=True)]
        for tree in stored['trees']:
            tree['split_conditions'] = [0.0] * len(tree['split_conditions'])
        start = self.predict(self.load(json.dumps(document).encode(), 'json', case), row, raw=True)[0]
        return Forest(start, in_rounds(trees, len(start)), np.float32)

    def loss(self, case):
        _as_documented((loss := super().loss(case)))
        return loss

    def definition(self, case):
        loss, levels = (self.loss(case), [len(distinct(x)) for x in case.X.T])
        if case.defaults:
            case = replace(case, **_DEFAULTS, max_step=0.7 * (case.objective == 'poisson' and (not _since(3, 5))))
        exact = [j for j, n in enumerate(levels) if n < case.max_bins or case.variant == 'exact' or j in case.categorical]
        return Definition(case, loss, _start(case, loss), [j for j in exact if not (case.defaults and j in case.categorical)], unreplayable='trees are dropped at random' if case.variant == 'dart' else '', fixed_bins=case.variant not in ('approx', 'exact'), one_hot_columns=case.categorical if case.one_hot else (), splits_off_missing=False, tolerance=0.001 if case.objective == 'cox' else 1e-06, category_order=partial(_category_order, case))

    def load(self, saved, format, case):
        import xgboost
        booster = pickle.loads(saved) if format == 'pickle' else xgboost.Booster({'nthread': 1}, model_file=bytearray(saved))
        return (booster, case.categorical)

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
    def margins(self):
        return self.adapter.predict(self.model, self.case.X, raw=True)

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

def category_sums(sums, definition):
    keys = definition.category_order(*sums)
    order = np.argsort(keys)[:np.count_nonzero(~np.isnan(keys))]
    most, sets = (int(definition.category_share * len(order)), [])
    for end in (order, order[::-1]):
        apart = abs(np.diff(keys[end], append=np.inf)) > 0.0001 * (1 + abs(keys[end]))
        sets.append(np.cumsum(sums[:, end], axis=1)[:, :most][:, apart[:most]])
    return np.hstack(sets)

def newton_step(G, H, case, bounds, l2):
    step = -np.sign(G) * np.maximum(abs(G) - case.l1, 0) / np.maximum(H + l2, 1e-300)
    limit = case.max_step or np.inf
    return np.minimum(np.maximum(step, max(bounds[0], -limit)), min(bounds[1], limit))

def score(G, H, step, case):
    return -(2 * G * step + 2 * case.l1 * abs(step) + (H + case.l2) * step * step)

class Search:

    def __init__(self, definition, forest):
        self.definition, self.case = (definition, definition.case)
        splits = [node for trees in forest.rounds for tree in trees for node in tree.nodes() if node.children]
        self.bins, self.edges = (np.zeros(self.case.X.shape, dtype=np.intp), [])
        for j, x in enumerate(self.case.X.T.astype(np.float64)):
            used = [node.threshold for node in splits if node.feature == j and definition.fixed_bins]
            exact = j in definition.exact_columns or j in self.case.categorical
            self.edges.append(distinct(x) if exact else np.unique(used))
            self.bins[:, j] = np.where(np.isnan(x), -1, np.searchsorted(self.edges[j], x)) + 1
        self.width = max(map(len, self.edges)) + 2
        self.bins += self.width * np.arange(len(self.edges))
        self.signs = np.array(self.case.monotone or [0] * len(self.edges))

    def candidates(self, sums):
        if (numeric := self.case.numeric):
            below, missing = (np.cumsum(sums[:, numeric, 1:], axis=2), sums[:, numeric, :1])
            below = np.where(below[2] > 0, below, np.nan)
            yield (np.array(numeric), np.concatenate([below, below + missing], axis=2) if missing.any() else below)
        for j in set(self.case.categorical) & set(self.definition.exact_columns):
            each = sums[:, j, 1:len(self.edges[j]) + 1]
            sides = each if j in self.definition.one_hot_columns else category_sums(each, self.definition)
            yield (np.array([j]), sides[:, None, (sides[2] < each[2].sum()) | self.definition.splits_off_missing])

    def best_scores(self, rows, g, h, bounds):
        case, bins, columns = (self.case, self.bins[rows].ravel(), len(self.edges))
        values = (np.repeat(g[rows], columns), np.repeat(h[rows], columns), None)
        sums = np.array([np.bincount(bins, v, columns * self.width) for v in values]).reshape(3, columns, -1)
        total, best = (sums[:, 0].sum(axis=1), np.full(columns, -np.inf))
        for features, left in self.candidates(sums):
            G, H, n = np.stack([left, total[:, None, None] - left], axis=1)
            allowed = (n >= max(case.min_rows, 1)) & (H - 1e-05 * total[1] >= case.min_child_weight)
            if self.definition.rows_by_hessian and np.ptp(h[rows]) > 0:
                rounding = np.count_nonzero(sums[2, features], axis=1)[:, None] / 2
                unseen = ~np.isin(features, self.definition.exact_columns)[:, None]
                rounding = rounding + unseen * np.sqrt(min(len(rows), case.max_bins))
                allowed &= H * total[2] >= (max(case.min_rows, 1) + rounding) * total[1]
            with np.errstate(all='ignore'):
                steps = newton_step(G, H, case, bounds, case.l2)
                in_order = (self.signs[features, None] * (steps[1] - steps[0]) > 1e-06) | (self.signs[features, None] == 0)
                scores = np.where(allowed.all(axis=0) & in_order, score(G, H, steps, case).sum(axis=0), -np.inf)
            best[features] = scores.max(axis=1, initial=-np.inf)
        return best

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

@dataclass(frozen=True, eq=False)
class Sums:
    rows: object
    path: object
    G: object
    H: object
    error: object
    bounds: object
    step: object

def _node_sums(tree, g, h, error, definition):
    case, reached = (definition.case, {node: (rows, path) for node, rows, path in tree.walk(definition.case.X)})

    def sums(node, bounds, l2):
        rows, path = reached[node]
        G, H = (g[rows].sum(), h[rows].sum())
        return Sums(rows, path, G, H, error[rows].sum(), bounds, newton_step(G, H, case, bounds, l2))
    nodes = {tree: sums(tree, (-np.inf, np.inf), case.l2)}
    for node in reached:
        if node.children:
            ordered = node.feature in case.categorical and node.feature not in definition.one_hot_columns
            l2, (low, high) = (case.l2 + ordered * definition.category_l2, nodes[node].bounds)
            sides, sign = ([(low, high), (low, high)], case.monotone[node.feature] if case.monotone else 0)
            if sign:
                middle = sum((sums(child, (low, high), l2).step for child in node.children)) / 2
                sides = [(low, middle), (middle, high)][::sign]
            nodes |= {child: sums(child, side, l2) for child, side in zip(node.children, sides, strict=True)}
    return nodes

@dataclass(frozen=True, eq=False)
class Step:
    round: object
    output: object
    g: object
    h: object
    margins: object
    nodes: object

    def where(self, node):
        output = f'output {self.output}, ' if self.margins.shape[1] > 1 else ''
        return f'round {self.round}, {output}{('node' if node.children else 'leaf')} {node.name}'

@lru_cache(maxsize=2)
def replay(fit):
    forest, definition, steps = (fit.forest, fit.definition, [])
    if (reason := (definition.unreplayable or (definition.case.subsample < 1 and 'the rows of a tree are a random sample'))):
        raise Unsupported(reason)
    if any(differences('', '', fit.margins, forest.margins(fit.case.X))):
        raise Unsupported('the trees that were read are not the model that predicts')
    rounds = [*forest.rounds, [Node(name=-1) for _ in forest.start]][:max(fit.case.rounds, len(forest.rounds))]
    for number, (trees, margins) in enumerate(zip(rounds, forest.stages(fit.case.X), strict=False)):
        shift = 3e-07 * (abs(margins).max() + abs(fit.case.y).mean())
        (g, h), (above, _), (below, _) = (definition.loss.gradients(margins + s) for s in (0, shift, -shift))
        h = h * definition.hessian_factor
        error = abs(above - below) + 2 * shift * h + definition.tolerance * abs(g)
        for k, tree in enumerate(trees):
            nodes = _node_sums(tree, g[:, k], h[:, k], error[:, k], definition)
            steps.append(Step(number, k, g[:, k], h[:, k], margins, nodes))
    return steps

def _own_score(sums, bounds, definition):
    case = definition.case
    return float(score(sums.G, sums.H, newton_step(sums.G, sums.H, case, bounds, case.l2), case))

def _open_columns(path, step, definition):
    case, above = (definition.case, {node.feature for node in path})
    groups = [group for group in case.interactions if above <= set(group)]
    columns = {j for group in groups for j in group} if case.interactions else set(range(case.X.shape[1]))
    return sorted(columns & {node.feature for node in step.nodes} if case.colsample < 1 else columns)

def _gain(node, step, definition):
    own, left, right = (step.nodes[each] for each in (node, *node.children))
    scores = [score(sums.G, sums.H, sums.step, definition.case) for sums in (left, right)]
    return float(sum(scores) - _own_score(own, own.bounds, definition))

def _slack(sums, step, gain, definition):
    reach = 2 * abs(step.g[sums.rows]).sum() / max(sums.H, 1e-12) + (not definition.loss.newton)
    return float(0.0002 * (abs(gain) + _own_score(sums, (-np.inf, np.inf), definition)) + 8 * sums.error * reach + 1e-05)

def _check_order(step, waiting, definition):
    gains = {node: _gain(node, step, definition) for node in step.nodes if node.children}
    front = [next(iter(step.nodes))]
    while (splits := sorted((node for node in front if node.children), key=gains.__getitem__)):
        best = splits.pop()
        most = gains[best] + _slack(step.nodes[best], step, gains[best], definition)
        for leaf in front:
            if waiting.get(leaf, -np.inf) > most:
                message = f'{step.where(best)} gains {gains[best]:.6g}, and leaf {leaf.name} {waiting[leaf]:.6g}'
                yield Failure('wrong order', f'{message}, but is not split', 1 - gains[best] / waiting[leaf])
        if splits and gains[splits[-1]] >= 2 * gains[best] - most:
            return
        front = [node for node in (*front, *best.children) if node is not best]

def _least(node, step, definition):
    sums = step.nodes[node]
    unbounded = _own_score(sums, (-np.inf, np.inf), definition) - _own_score(sums, sums.bounds, definition)
    return unbounded + _slack(sums, step, 0, definition)

def _check_tree(step, search, definition):
    case, gains = (definition.case, {})
    waiting: object = {}
    full = 0 < case.max_leaves <= (len(step.nodes) + 1) // 2
    for node, sums in step.nodes.items():
        if len(sums.rows) < 2 - bool(node.children) or 0 < case.max_depth <= len(sums.path):
            continue
        own = _own_score(sums, sums.bounds if node.children else (-np.inf, np.inf), definition)
        gains[node] = search.best_scores(sums.rows, step.g, step.h, sums.bounds) - own
        reached = _gain(node, step, definition) if node.children else case.min_gain
        for j in _open_columns(sums.path, step, definition):
            if (gain := gains[node][j]) <= max(reached, case.min_gain) or gain <= reached + _slack(sums, step, gain, definition):
                continue
            retried = all((gains[above][j] > case.min_gain + _least(above, step, definition) for above in sums.path))
            chosen = f'gains {reached:.6g} on feature {node.feature}' if node.children else 'is not split'
            message = f'{step.where(node)} {chosen}, though a split on feature {j} gains {gain:.6g}'
            symptom = 'gain lost' if retried else 'gain lost on a feature that had no split higher up'
            if node.children or not full:
                yield Failure(symptom, message, 1 - max(reached, 0) / gain if node.children else 1.0)
            elif retried:
                waiting[node] = max(waiting.get(node, 0), gain - _slack(sums, step, gain, definition))
    if waiting and (not case.monotone):
        yield from _check_order(step, waiting, definition)

def check_splits(fit):
    """Each split is the best of those that the library must try, and each leaf that could gain is split."""
    steps, definition = (replay(fit), fit.definition)
    if not definition.greedy or (definition.case.l1 and definition.case.monotone):
        raise Unsupported('the library does not choose these splits by the usual gain')
    search = Search(definition, fit.forest)
    for step in steps:
        yield from _check_tree(step, search, definition)

fit = Fit(XGBoostAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_splits(fit) if failure.symptom == 'gain lost']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
