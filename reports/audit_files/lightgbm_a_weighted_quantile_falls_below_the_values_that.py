# lightgbm 4.6.0: A weighted quantile falls below the values that it should lie between
# the start of output 0 is 0.161037 and should be 0.197758 to 0.350848; only with weights, objective=absolute
# Parameters: {'objective': 'regression_l1', 'seed': 976, 'num_threads': 1, 'verbosity': -1, 'force_col_wise': True,
# 'learning_rate': 0.45, 'max_depth': 1, 'num_leaves': 4, 'max_bin': 255, 'lambda_l1': 0.0, 'lambda_l2': 0.0,
# 'min_sum_hessian_in_leaf': 0.001, 'min_data_in_leaf': 0, 'min_gain_to_split': 0.0, 'max_delta_step': 0.0,
# 'min_data_in_bin': 1, 'feature_pre_filter': False}
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[1.8831261], [-0.04206162], [-0.25085858], [1.8831261], [1.1431509], [-0.04206162], [-0.25085858],
    [-1.2274988], [-0.04206162], [-0.3850017], [-0.25085858], [-0.25085858], [-0.04206162], [1.8831261]],
    dtype="float32",
)
y = np.array(
    [2.044027, 1.0041696, -0.014803698, 1.3648044, 0.15688826, 0.35084805, 0.19775847, -2.219417, -1.6258616,
    -0.44515538, -0.89734864, 0.35776114, 0.2712019, -0.434587],
    dtype="float32",
)
weights = np.array(
    [2.0, 1.0, 2.0, 2.0, 1.0, 3.0, 1.0, 1.0, 1.0, 1.0, 3.0, 3.0, 2.0, 2.0],
    dtype="float64",
)
queries = None
settings = {'objective': 'absolute', 'rounds': 1, 'seed': 976, 'learning_rate': 0.45, 'max_depth': 1}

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

class Quantile(Loss):

    def __init__(self, case):
        super().__init__(case)
        self.quantiles = (self.a, 0.9) if case.objective == 'quantiles' else (self.a or 0.5,)
        self.outputs = len(self.quantiles)

    def of_rows(self, m):
        return np.asarray((m - self.y) * ((m >= self.y) - np.array(self.quantiles)))

    def start(self):
        return None

class Absolute(Quantile):
    pass

LOSSES: object = {'absolute': Absolute}

def distinct(column):
    return np.unique(column[~np.isnan(column)])

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}
    random_variants: object = ()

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

@dataclass(frozen=True, eq=False)
class Forest:
    start: object
    rounds: object
    dtype: object = np.float64

def _dataset(case, **options):
    import lightgbm
    sizes = None if case.queries is None else np.unique(case.queries, return_counts=True)[1]
    return lightgbm.Dataset(case.X, case.y, weight=case.weights, group=sizes, categorical_feature=list(case.categorical), **options)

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

def _read_tree(text, start):
    fields = {name: [float(x) for x in values.split()] for name, _, values in (line.partition('=') for line in text.splitlines()[1:])}
    ends = np.cumsum([0, *fields.get('num_features', [])]).astype(int)

    def node(i):
        if i < 0:
            leaf = Node(~i, fields['leaf_value'][~i] - start, cover=(fields['leaf_count'] or [0])[~i])
            if fields.get('leaf_const'):
                terms = (fields[name][ends[~i]:ends[~i + 1]] for name in ('leaf_features', 'leaf_coeff'))
                leaf.intercept, leaf.slopes = (fields['leaf_const'][~i] - start, {int(j): b for j, b in zip(*terms, strict=True)})
            return leaf
        kind, threshold = (int(fields['decision_type'][i]), fields['threshold'][i])
        split = Node(i, 0, int(fields['split_feature'][i]), threshold, cover=fields['internal_count'][i])
        split.children = (node(int(fields['left_child'][i])), node(int(fields['right_child'][i])))
        if kind & 1:
            begin, end = (int(at) for at in fields['cat_boundaries'][int(threshold):][:2])
            words = enumerate(fields['cat_threshold'][begin:end])
            split.categories = [32 * at + bit for at, word in words for bit in range(32) if int(word) >> bit & 1]
        else:
            split.missing_left = bool(kind & 2) if kind >> 2 == 2 else threshold >= 0
        return split
    return node(0 if fields['num_leaves'][0] > 1 else -1)

def in_rounds(trees, outputs):
    return [trees[i:i + outputs] for i in range(0, len(trees), outputs)]

class Logistic(Loss):

    def __init__(self, case):
        super().__init__(case)
        self.w = self.w * np.where(self.y == 1, case.positive_weight, 1)

    def of_rows(self, m):
        return np.asarray(np.logaddexp(0, m) - self.y * m)

    def start(self):
        return np.asarray(np.log(self.mean() / (1 - self.mean())))

class _Intensity(Logistic):

    def __init__(self, case):
        super().__init__(case)
        self.exposure, self.w = (self.w, np.ones_like(self.w))

    def of_rows(self, m):
        rate = self.exposure * np.logaddexp(0, m)
        return np.asarray((1 - self.y) * rate - self.y * np.log(-np.expm1(-rate)))

    def start(self):
        return np.asarray(np.log(np.expm1(self.mean())))

def _category_order(gradient, hessian, rows):
    counted = hessian * len(rows[rows > 0]) > 0
    return np.where(counted & (hessian * rows.sum() > 0.5 * hessian.sum()), gradient / (hessian + 1e-300), np.nan)

def _tree_params(case):
    return {'learning_rate': case.learning_rate, 'max_depth': case.max_depth or -1, 'num_leaves': case.max_leaves or min(2 ** (case.max_depth + 1), 2048), 'max_bin': case.max_bins, 'lambda_l1': case.l1, 'lambda_l2': case.l2, 'min_sum_hessian_in_leaf': case.min_child_weight, 'min_data_in_leaf': case.min_rows, 'min_gain_to_split': case.min_gain, 'max_delta_step': case.max_step, 'min_data_in_bin': 1, 'feature_pre_filter': False, **({'max_cat_to_onehot': 4096 if case.one_hot else 1, 'max_cat_threshold': 4096} if case.categorical else {}), **({'cat_l2': 0, 'cat_smooth': 1e-09, 'min_data_per_group': 1} if case.categorical else {}), **({'monotone_constraints': list(case.monotone)} if case.monotone else {}), **({'interaction_constraints': [list(group) for group in case.interactions]} if case.interactions else {}), **({'scale_pos_weight': case.positive_weight} if case.positive_weight != 1 else {}), **({'bagging_fraction': case.subsample, 'bagging_freq': 1} if case.subsample < 1 else {}), **({'feature_fraction': case.colsample} if case.colsample < 1 else {}), **({'linear_lambda': case.linear_l2} if case.booster == 'linear leaves' else {})}

_DEFAULTS: object = {'learning_rate': 0.1, 'max_depth': 0, 'max_leaves': 31, 'min_rows': 20, 'linear_l2': 0.0}

def _is_exact(x, case, categorical):
    values, rows = np.unique(x[~np.isnan(x)], return_counts=True)
    if len(x) > 200000 or len(values) + 2 > case.max_bins or (case.defaults and (categorical or rows.min(initial=3) < 3)):
        return False
    sides = [values < 0, values > 0]
    return all((side.sum() <= (case.max_bins - 2) * rows[side].sum() // max(rows[values != 0].sum(), 1) for side in sides))

class LightGBMAdapter(Adapter):
    objectives = {'absolute': ('regression_l1', '')}
    variants = {'row_wise': {'force_row_wise': True, 'force_col_wise': False}, 'small_pool': {'histogram_pool_size': 0.001}, 'dart': {'boosting': 'dart', 'drop_rate': 0.5, 'skip_drop': 0.0}, 'goss': {'data_sample_strategy': 'goss', 'learning_rate': 0.6, 'bagging_freq': 0, 'bagging_fraction': 1.0}, 'extra_trees': {'extra_trees': True}, 'quantized': {'use_quantized_grad': True, 'num_grad_quant_bins': 16}}
    random_variants = ('dart', 'goss', 'extra_trees', 'quantized')

    def params(self, case):
        objective, name = self.objectives[case.objective]
        params = {'objective': objective, 'seed': case.seed, 'num_threads': case.threads, 'verbosity': -1}
        params |= {name: int(case.parameter) if case.parameter % 1 == 0 else case.parameter} if name else {}
        params |= {'linear_tree': True} if case.booster == 'linear leaves' else {}
        params |= {'force_col_wise': True}
        return params | ({} if case.defaults else _tree_params(case)) | dict(self.variants.get(case.variant, {}))

    def fit(self, case, **options):
        import lightgbm
        return lightgbm.train(self.params(case), _dataset(case), case.rounds, keep_training_booster=True, **options)

    def predict(self, model, X, raw=False, **options):
        return np.reshape(model.predict(X, raw_score=raw, num_threads=1, **options), (X.shape[0], -1))

    def read(self, model, case):
        constant = self.fit(replace(case, defaults=False, variant='', booster='trees', rounds=1, min_gain=1e+300))
        start = self.predict(constant, case.X[:1], raw=True)[0] * (case.variant != 'dart')
        texts = model.model_to_string().split('end of trees')[0].split('\nTree=')[1:]
        trees = [_read_tree(text, start[i] if i < len(start) else 0) for i, text in enumerate(texts)]
        return Forest(start, in_rounds(trees, len(start)))

    def loss(self, case):
        return _Intensity(case) if case.objective == 'cross_entropy_lambda' else super().loss(case)

    def definition(self, case):
        loss, random = (self.loss(case), case.variant in self.random_variants or case.objective == 'rank_xendcg')
        levels = {j: len(distinct(case.X[:, j])) for j in case.categorical}
        return Definition(replace(case, **_DEFAULTS) if case.defaults else case, loss, np.zeros(loss.outputs) if case.variant == 'dart' else loss.start(), [j for j, x in enumerate(case.X.T) if _is_exact(x, case, j in levels)], hessian_factor={'softmax': loss.outputs / max(loss.outputs - 1, 1), 'poisson': np.exp(0.7)}.get(case.objective, 1), unreplayable='its gradients or splits are random' if random else '', cover='rows', rows_by_hessian=True, one_hot_columns=[j for j in levels if case.one_hot or (case.defaults and levels[j] < 4)], category_order=_category_order, category_share=0.5, category_l2=10.0 if case.defaults else 0.0, tolerance=0.0001 if case.queries is not None else 1e-06)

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

fit = Fit(LightGBMAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_start(fit) if failure.symptom == 'wrong value']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
