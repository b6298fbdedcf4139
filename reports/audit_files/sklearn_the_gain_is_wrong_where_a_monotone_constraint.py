# sklearn 1.10.0: The gain is wrong where a monotone constraint clips a child
# round 0, node 12 gains 1.07013 on feature 1, though a split on feature 1 gains 1.15811; only with monotone, depth
# over 6
# Parameters: {'loss': 'squared_error', 'max_iter': 1, 'random_state': 607, 'early_stopping': False,
# 'categorical_features': None, 'learning_rate': 0.17, 'max_depth': 10, 'max_leaf_nodes': None, 'max_bins': 255,
# 'l2_regularization': 0.0, 'min_samples_leaf': 1, 'monotonic_cst': [1, 0], 'interaction_cst': None}
import numpy as np
from dataclasses import dataclass
from dataclasses import field
from dataclasses import replace
from functools import cached_property
from functools import lru_cache
from numpy import inf, nan

X = np.array(
    [[-0.07052754, -1.2444402], [0.2753003, -0.3138044], [0.6024683, -1.4682106], [-0.07052754, -0.3138044],
    [-1.2341251, -0.3138044], [0.6024683, 0.49746817], [-0.9676688, -0.3138044], [1.4793015, 0.49746817],
    [0.2753003, -1.4682106], [0.2753003, -1.4682106], [0.2753003, -0.41381902], [0.2753003, 0.49746817],
    [-0.9676688, 0.6469296], [-0.9676688, -1.4682106], [0.2753003, -0.41381902], [-0.07052754, 0.26636824],
    [0.42276385, 0.6469296], [-1.2341251, -1.2444402]],
    dtype="float32",
)
y = np.array(
    [-0.49162874, 0.95554215, 1.0308843, -0.36739632, -0.7730999, 1.666784, -0.9346012, 0.25027025, 1.9885375,
    0.377724, 1.9022106, 0.05610371, -2.1214035, -1.1777154, 1.4773328, 2.2841852, 0.4018627, -1.4984987],
    dtype="float32",
)
weights = None
queries = None
settings = {'rounds': 1, 'seed': 607, 'learning_rate': 0.17, 'max_depth': 10, 'monotone': (1, 0)}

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
    dtype = np.float64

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

    def predict(self, model, X, raw=False):
        if raw:
            return np.asarray(model._raw_predict(X))
        found = model.predict_proba(X) if hasattr(model, 'classes_') else model.predict(X)[:, None]
        return np.asarray(found[:, 1:] if found.shape[1] == 2 else found)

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

fit = Fit(SklearnAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_splits(fit) if failure.symptom == 'gain lost']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
