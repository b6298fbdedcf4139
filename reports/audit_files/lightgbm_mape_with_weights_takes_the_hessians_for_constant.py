# lightgbm 4.7.0: MAPE with weights takes the hessians for constant
# round 0, node 2 gains 0.0393046 on feature 0, though a split on feature 1 gains 0.131433; only with weights,
# objective=percentage
# Parameters: {'objective': 'mape', 'seed': 988, 'num_threads': 1, 'verbosity': -1, 'force_col_wise': True,
# 'learning_rate': 0.3, 'max_depth': 2, 'num_leaves': 8, 'max_bin': 255, 'lambda_l1': 0.0, 'lambda_l2': 0.0,
# 'min_sum_hessian_in_leaf': 0.001, 'min_data_in_leaf': 0, 'min_gain_to_split': 0.0, 'max_delta_step': 0.0,
# 'min_data_in_bin': 1, 'feature_pre_filter': False}
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from functools import lru_cache
from numpy import inf, nan

X = np.array(
    [[-2.7424216, 0.0], [0.35363466, 5.0], [-1.0501951, 5.0], [-1.069442, 1.0], [-0.9351585, 3.0], [1.7874731, 6.0],
    [-0.068858944, 6.0], [1.2551469, 2.0], [0.8127766, 6.0], [-0.5756259, 5.0], [-1.5625358, 1.0], [0.27793863,
    3.0], [-0.69191843, 2.0], [-0.2980647, 1.0], [0.8788452, 2.0], [0.2188735, 5.0], [-0.6821385, 2.0], [-1.0194821,
    5.0], [1.4997195, 4.0], [0.87591976, 3.0]],
    dtype="float32",
)
y = np.array(
    [-0.6336301, -0.1639448, -0.9972537, -1.6172985, -2.3527367, 0.19672883, 1.2429538, 0.43656394, 0.3121421,
    -0.9235136, -2.9153242, -1.3209815, -1.0628061, -1.0954263, 0.104190774, 2.0520732, -2.0347853, -2.0662382,
    0.45635828, 1.3377247],
    dtype="float32",
)
weights = np.array(
    [1.1329328, 2.172857, 0.4693728, 1.0454283, 2.3586662, 1.2442878, 2.6330993, 1.5436629, 0.64905286, 0.6509952,
    0.5667816, 1.2026641, 2.5755308, 1.1664952, 1.4375429, 1.9901003, 2.7335086, 2.9760182, 1.6691877, 0.3604298],
    dtype="float32",
)
queries = None
settings = {'objective': 'percentage', 'rounds': 1, 'seed': 988, 'max_depth': 2}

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

class Absolute(Quantile):

    def derivatives(self, m):
        return (np.sign(m - self.y), np.ones_like(m))

class Percentage(Absolute):

    def __init__(self, case):
        super().__init__(case)
        self.w = self.w / np.maximum(1, abs(self.y))

    def gradients(self, m):
        return (self.w * np.sign(m - self.y), self.case.row_weights[:, None])

LOSSES: object = {'percentage': Percentage}

def distinct(column):
    return np.unique(column[~np.isnan(column)])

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

    def stages(self, X):
        margins = np.tile(np.asarray(self.start, self.dtype), (len(X), 1))
        yield margins.astype(np.float64)
        for trees in self.rounds:
            margins = margins + np.column_stack([tree.predict(X) for tree in trees]).astype(self.dtype)
            yield margins.astype(np.float64)

    def margins(self, X):
        return list(self.stages(X))[-1]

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

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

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

    def derivatives(self, m):
        p = 1 / (1 + np.exp(-m))
        return (p - self.y, p * (1 - p))

    def start(self):
        return np.asarray(np.log(self.mean() / (1 - self.mean())))

class _Intensity(Logistic):

    def __init__(self, case):
        super().__init__(case)
        self.exposure, self.w = (self.w, np.ones_like(self.w))

    def of_rows(self, m):
        rate = self.exposure * np.logaddexp(0, m)
        return np.asarray((1 - self.y) * rate - self.y * np.log(-np.expm1(-rate)))

    def derivatives(self, m):
        p, z = (1 / (1 + np.exp(-m)), -np.expm1(-self.exposure * np.logaddexp(0, m)))
        slope = self.exposure * p
        return (slope * (1 - self.y / z), slope * ((1 - p) * (1 - self.y / z) + slope * self.y * (1 - z) / z ** 2))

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
    objectives = {'percentage': ('mape', '')}
    variants = {'row_wise': {'force_row_wise': True, 'force_col_wise': False}, 'small_pool': {'histogram_pool_size': 0.001}, 'dart': {'boosting': 'dart', 'drop_rate': 0.5, 'skip_drop': 0.0}, 'goss': {'data_sample_strategy': 'goss', 'learning_rate': 0.6, 'bagging_freq': 0, 'bagging_fraction': 1.0}, 'extra_trees': {'extra_trees': True}, 'quantized': {'use_quantized_grad': True, 'num_grad_quant_bins': 16}}
    random_variants = ('dart', 'goss', 'extra_trees', 'quantized')
    dtype = np.float64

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

fit = Fit(LightGBMAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_splits(fit) if failure.symptom == 'gain lost']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
