# boosters 0.1.0: Predicts Poisson means on the log scale
# the prediction, row 0, is 0.7561358 and should be 2.130029; only with objective=poisson
# Parameters: {'objective': ['poisson'], 'n_estimators': 1, 'seed': 639, 'learning_rate': 0.3, 'max_depth': 1,
# 'max_bins': 255, 'l1': 0.0, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0, 'min_gain_to_split': 0.0}
import numpy as np
from dataclasses import dataclass
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[1.2944717], [0.8022619], [0.022963192], [0.5526627], [1.2944717], [-0.8405072], [0.022963192], [1.2944717],
    [-0.95570415], [-0.8405072], [0.5526627], [-0.8863233]],
    dtype="float32",
)
y = np.array(
    [1.0, 7.0, 1.0, 0.0, 0.0, 1.0, 3.0, 3.0, 3.0, 3.0, 0.0, 0.0],
    dtype="float32",
)
weights = None
queries = None
settings = {'objective': 'poisson', 'rounds': 1, 'seed': 639, 'max_depth': 1}

# The check, and the calls of the library that it makes. The last lines run it.

class Loss:

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

    def predictions(self, m):
        return m

class Poisson(Loss):

    def predictions(self, m):
        return np.asarray(np.exp(m))

LOSSES: object = {'poisson': Poisson}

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

def _dataset(case):
    import boosters
    return boosters.Dataset(case.X, case.y, case.weights, categorical_features=list(case.categorical))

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

def check_link(fit):
    """Predictions are the margins through the objective's link."""
    right = fit.adapter.loss(fit.case).predictions(fit.margins)
    yield from differences('wrong value', 'the prediction', fit.adapter.predict(fit.model, fit.case.X), right)

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_link(fit) if failure.symptom == 'wrong value']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
