# xgboost 3.1.0: Takes a frame of pandas 3 for an array, and fails on its categories
# raises ValueError: could not convert string to float: 'c000002'; only with categories
# Parameters: {'objective': 'reg:squarederror', 'seed': 384, 'nthread': 1, 'verbosity': 0, 'eta': 0.3, 'max_depth': 1,
# 'max_bin': 255, 'alpha': 0.0, 'lambda': 0.0, 'min_child_weight': 0.001, 'gamma': 0.0, 'max_delta_step': 0.0,
# 'max_cat_to_onehot': 1, 'max_cat_threshold': 4096}
import json
import numpy as np
import re
from dataclasses import dataclass
from dataclasses import replace
from numpy import inf, nan

X = np.array(
    [[2.0], [1.0], [2.0], [1.0], [1.0], [2.0], [1.0], [2.0], [1.0], [0.0], [0.0], [1.0], [1.0]],
    dtype="float32",
)
y = np.array(
    [2.4444923, -1.1662251, 1.5609255, 0.8461262, 0.013367595, -1.2643576, -2.2853694, -0.19651623, 0.26681063,
    1.3372698, 1.7520522, -1.4062805, -0.616667],
    dtype="float32",
)
weights = None
queries = None
settings = {'categorical': (0,), 'rounds': 1, 'seed': 384, 'max_depth': 1}

# The check, and the calls of the library that it makes. The last lines run it.

class Adapter:
    objectives: object = {'squared': 'squared'}
    variants: object = {}

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
        raise NotImplementedError

    def params(self, case):
        return {}

    def relates_categories(self):
        return False

def _since(*version):
    import xgboost
    return tuple(map(int, re.findall('\\d+', xgboost.__version__)[:2])) >= version

class Unsupported(Exception):
    pass

def _matrix(X, categorical, **labels):
    import xgboost
    named = any((str(kind) == 'category' for kind in getattr(X, 'dtypes', ())))
    types = ['c' if j in categorical else 'q' for j in range(X.shape[1])] if categorical and (not named) else None
    return xgboost.DMatrix(X, feature_types=types, enable_categorical=True, nthread=1, **labels)

def _training_matrix(case):
    labels: object = {'label': case.y, 'weight': case.weights}
    if case.queries is not None:
        _, first, sizes = np.unique(case.queries, return_index=True, return_counts=True)
        labels |= {'group': sizes, 'weight': None if case.weights is None else case.weights[first]}
    if case.objective == 'failure_time':
        labels |= {'label_lower_bound': case.y, 'label_upper_bound': case.y}
    return _matrix(case.X, case.categorical, **labels)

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

    def relates_categories(self):
        return _since(3, 1)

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

def with_rows(case, rows):
    arrays = {name: getattr(case, name) for name in ('X', 'y', 'weights', 'queries')}
    return replace(case, **{name: array[rows] for name, array in arrays.items() if array is not None})

def distinct(column):
    return np.unique(column[~np.isnan(column)])

def as_frame(X, case, order):
    import pandas
    frame = pandas.DataFrame({f'x{j}': column for j, column in enumerate(X.T)})
    for j in case.categorical:
        values = distinct(X[:, j])
        codes = np.searchsorted(values, X[:, j]) if order == 1 else len(values) - 1 - np.searchsorted(values, X[:, j])
        names = [f'c{value:06.0f}' for value in values[::order]]
        frame[f'x{j}'] = pandas.Categorical.from_codes(np.where(np.isnan(X[:, j]), -1, codes), pandas.Index(names, dtype=object))
    return frame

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

def check_categories(fit):
    """Margins do not depend on the order of a frame's categories, nor on which of them the frame has."""
    case = with_rows(fit.case, np.arange(min(len(fit.case.y), 2000)))
    if not case.categorical or not fit.adapter.relates_categories():
        raise Unsupported('no case has categories that the library relates by value')
    model = fit.adapter.fit(replace(case, X=as_frame(case.X, case, 1)))
    right = fit.adapter.predict(model, as_frame(case.X, case, 1), raw=True)
    found = fit.adapter.predict(model, as_frame(case.X[:30], case, -1), raw=True)
    yield from differences('wrong value', 'with categories in another order, the margin', found, right[:30])

fit = Fit(XGBoostAdapter(), Case(X, y, weights, queries, **settings))
list(check_categories(fit))
