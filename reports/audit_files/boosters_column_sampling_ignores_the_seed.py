# boosters 0.1.0: Column sampling ignores the seed
# in a second fit, the margin, row 2, is 0.6584616 and should be 0.8111888; only with colsample
# Parameters: {'objective': ['squared'], 'n_estimators': 1, 'seed': 48, 'learning_rate': 0.3, 'max_depth': 1,
# 'max_bins': 255, 'l1': 0.0, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0, 'min_gain_to_split': 0.0,
# 'colsample_bytree': 0.6}
import numpy as np
from dataclasses import dataclass
from dataclasses import replace
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[-0.976198, -0.5047894, 0.0], [-1.2734289, -0.5047894, 0.0], [-0.976198, 0.23161799, 0.0], [-1.2734289,
    0.18300559, 1.0], [1.7290622, -0.15635894, 2.0], [1.4270405, 0.8982804, 0.0], [0.31215858, 0.18300559, 1.0],
    [0.94709986, 1.446794, -1.0], [0.31215858, 1.446794, 3.0], [-0.3701798, -0.15635894, 3.0], [0.31215858,
    0.23161799, 3.0], [-0.976198, 1.9120103, -2.0], [1.7290622, 2.1897693, 0.0]],
    dtype="float32",
)
y = np.array(
    [0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0],
    dtype="float32",
)
weights = None
queries = None
settings = {'rounds': 1, 'seed': 48, 'max_depth': 1, 'colsample': 0.6}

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

def is_random(case):
    return case.subsample < 1 or case.colsample < 1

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

def check_seeds(fit):
    """One seed gives one model. With sampling, five other seeds do not all give that model too."""
    for _ in range(4 if is_random(fit.case) else 1):
        yield from differences('not repeatable', 'in a second fit, the margin', Fit(fit.adapter, fit.case).margins, fit.margins)
    others = (Fit(fit.adapter, replace(fit.case, seed=fit.case.seed + 1 + i)) for i in range(5))
    varied = len(np.unique(fit.margins[:, 0])) > 4 and (fit.case.subsample < 1 or fit.case.X.shape[1] > 3)
    if is_random(fit.case) and varied and all((np.array_equal(other.margins, fit.margins) for other in others)):
        yield Failure('seed ignored', 'six seeds give the same model, though rows or columns are sampled', 1.0)

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_seeds(fit) if failure.symptom == 'not repeatable']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
