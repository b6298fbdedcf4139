# boosters 0.1.0: Ignores linear_l1
# round 1, leaf 2 is 0.902 from its normal equations; only with booster=linear leaves, linear_l1
# Parameters: {'objective': ['squared'], 'n_estimators': 2, 'seed': 778, 'linear_leaves': True, 'learning_rate': 0.17,
# 'max_depth': 1, 'max_bins': 255, 'l1': 0.0, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0,
# 'min_gain_to_split': 0.0, 'linear_l1': 5.0, 'linear_l2': 2.0, 'linear_min_samples': 1,
# 'linear_coefficient_threshold': 0.0, 'linear_max_iterations': 2000, 'linear_tolerance': 1e-10}
import json
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from functools import lru_cache
from numpy import inf, nan

X = np.array(
    [[1.0387882], [-0.98007375], [-1.4402374], [-0.24977043], [-0.24977043], [-0.98007375], [-1.4402374],
    [1.0387882], [-0.98007375], [1.0387882], [-0.6983103], [1.5636796]],
    dtype="float32",
)
y = np.array(
    [-0.116632156, 0.39393115, -1.5004672, -2.5546212, -0.8142015, -1.6335213, -0.8385222, 1.2787907, -1.6326511,
    -0.41668144, 0.30365857, 0.20476547],
    dtype="float32",
)
weights = None
queries = None
settings = {'booster': 'linear leaves',
 'rounds': 2,
 'seed': 778,
 'learning_rate': 0.17,
 'max_depth': 1,
 'linear_l1': 5.0,
 'linear_l2': 2.0}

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

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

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

_DEFAULTS: object = {'learning_rate': 0.3, 'max_depth': 6, 'max_bins': 256, 'l2': 1.0, 'min_child_weight': 1.0}

class BoostersAdapter(Adapter):
    objectives = {'squared': ('squared', 'rmse')}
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

    def definition(self, case):
        case = replace(case, **_DEFAULTS) if case.defaults else case
        plain, order = (super().definition(case), np.argsort(case.y))
        median = case.y[order][np.searchsorted(np.cumsum(case.row_weights[order]), case.row_weights.sum() / 2)]
        start = {'hinge': np.zeros(1), 'pseudo_huber': np.array([median])}.get(case.objective, plain.start)
        few = [j for j in case.categorical if case.one_hot or (case.defaults and len(distinct(case.X[:, j])) <= 4)]
        return replace(plain, start=start, one_hot_columns=few, fixed_bins=True)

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

def newton_step(G, H, case, bounds, l2):
    step = -np.sign(G) * np.maximum(abs(G) - case.l1, 0) / np.maximum(H + l2, 1e-300)
    limit = case.max_step or np.inf
    return np.minimum(np.maximum(step, max(bounds[0], -limit)), min(bounds[1], limit))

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

def remaining_step(X, g, h, slopes, l1, l2):
    pull = X.T @ g + l2 * slopes
    pull = np.where(abs(slopes) > 1e-06, abs(pull + l1 * np.sign(slopes)), np.maximum(abs(pull) - l1, 0))
    moves = pull / np.sqrt(((X ** 2).T @ h + l2 + 1e-12) * h.sum())
    return float(max(moves.max(initial=0), abs(g.sum()) / h.sum()))

def check_linear_leaves(fit):
    """Each linear leaf solves its penalised normal equations."""
    case = fit.definition.case
    if case.booster != 'linear leaves' or not fit.definition.loss.newton or case.defaults:
        raise Unsupported('no case has linear leaves that are fitted to convergence')
    for step in replay(fit):
        for node, sums in step.nodes.items():
            features = sorted({above.feature for above in sums.path} - set(case.categorical))
            if node.children or not features or step.round < fit.definition.constant_rounds:
                continue
            rows = sums.rows[~np.isnan(case.X[sums.rows][:, features]).any(axis=1)]
            if np.count_nonzero(step.h[rows] > 1e-06) < 2 * len(features) + 2:
                continue
            fitted = node.outputs(case.X[rows]) / case.learning_rate
            slopes = np.array([node.slopes.get(j, 0) for j in features]) / case.learning_rate
            X, g, h = (case.X[rows][:, features].astype(np.float64), step.g[rows], step.h[rows])
            distance = remaining_step(X, g + h * fitted, h, slopes, case.linear_l1, case.linear_l2)
            if not distance <= (0.002 * abs(g).sum() + sums.error) / h.sum() + 1e-05:
                yield Failure('not optimal', f'{step.where(node)} is {distance:.3g} from its normal equations', distance)

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_linear_leaves(fit) if failure.symptom == 'not optimal']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
