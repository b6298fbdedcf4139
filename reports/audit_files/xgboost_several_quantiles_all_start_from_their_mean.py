# xgboost 3.0.5: Several quantiles all start from their mean
# the start of output 0 is 1.44984 and should be 0.0330456 to 0.0585516; only with objective=quantiles
# Parameters: {'objective': 'reg:quantileerror', 'seed': 231, 'nthread': 1, 'verbosity': 0, 'quantile_alpha': [0.7,
# 0.9], 'eta': 0.17, 'max_depth': 1, 'max_bin': 255, 'alpha': 0.0, 'lambda': 0.0, 'min_child_weight': 0.001, 'gamma':
# 0.0, 'max_delta_step': 0.0}
import json
import numpy as np
import pickle
import re
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from functools import partial
from numpy import inf, nan

X = np.array(
    [[-0.15], [-0.65], [-0.15], [-0.15], [-0.9], [0.85], [-0.15], [-0.65], [-0.9], [0.1], [-0.4]],
    dtype="float32",
)
y = np.array(
    [-0.65683407, 0.0435166, 0.033045612, -0.74544644, 0.058551583, -0.053524602, -0.9867885, -1.4025627, 3.2121015,
    1.4023895, -1.1286297],
    dtype="float32",
)
weights = None
queries = None
settings = {'objective': 'quantiles',
 'parameter': 0.7,
 'rounds': 1,
 'seed': 231,
 'learning_rate': 0.17,
 'max_depth': 1}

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

class Quantile(Loss):
    newton = False

    def __init__(self, case):
        super().__init__(case)
        self.quantiles = (self.a, 0.9) if case.objective == 'quantiles' else (self.a or 0.5,)
        self.outputs = len(self.quantiles)

    def of_rows(self, m):
        return np.asarray((m - self.y) * ((m >= self.y) - np.array(self.quantiles)))

    def derivatives(self, m):
        return ((m >= self.y) - np.array(self.quantiles), np.ones_like(m))

    def start(self):
        return None

LOSSES: object = {'quantiles': Quantile}

def distinct(column):
    return np.unique(column[~np.isnan(column)])

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}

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
    objectives = {'quantiles': ('reg:quantileerror', 'quantile_alpha')}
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

def quantile_range(values, weights, level):
    values, weights = (values[weights > 0], weights[weights > 0])
    if not len(values):
        return (-np.inf, np.inf)
    order = np.argsort(values)
    shares = np.cumsum(weights[order]) / weights.sum()
    low, high = np.searchsorted(shares, [level - 1e-05, level + 1e-05]) + np.array([-1, 1])
    return (values[order[max(low, 0)]], values[order[min(high, len(order) - 1)]])

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def _outside(symptom, what, value, right, tolerance):
    gap = max(right[0] - value, value - right[1])
    if not gap <= tolerance + 0.0001 * min(abs(right[0]), abs(right[1])):
        wanted = f'{right[0]:.6g}' if right[0] == right[1] else f'{right[0]:.6g} to {right[1]:.6g}'
        yield Failure(symptom, f'{what} is {value:.6g} and should be {wanted}', gap if gap > 0 else np.inf)

def check_start(fit):
    """The model starts from the best constant, or from the one that the library documents."""
    start, loss, right = (fit.forest.start, fit.definition.loss, fit.definition.start)
    if right is None and (not loss.quantiles):
        raise Unsupported('the library does not define the start of this objective')
    if right is not None and fit.case.objective.startswith('softmax'):
        right = right + np.mean(start - right)
    for k, value in enumerate(start):
        wanted = quantile_range(loss.y[:, 0], loss.w[:, 0], loss.quantiles[k]) if right is None else (right[k], right[k])
        yield from _outside('wrong value', f'the start of output {k}', value, wanted, 1e-05)

fit = Fit(XGBoostAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_start(fit) if failure.symptom == 'wrong value']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
