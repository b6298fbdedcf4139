# boosters 0.1.0: One NaN label makes every prediction NaN
# a NaN label is accepted, and the margins are then not finite
# Parameters: {'objective': ['squared'], 'n_estimators': 1, 'seed': 201, 'learning_rate': 0.17, 'max_depth': 1,
# 'max_bins': 255, 'l1': 0.0, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0, 'min_gain_to_split': 0.0}
import numpy as np
from dataclasses import dataclass
from dataclasses import replace
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[-0.53739446], [0.2981201], [-0.53739446], [1.1259933], [-0.60797393], [0.2981201], [-1.2354019], [0.2981201],
    [1.1259933], [0.2981201], [1.043595], [-1.2354019]],
    dtype="float32",
)
y = np.array(
    [0.26500064, 0.15966934, 0.32544947, 1.7537155, 0.38127008, 0.8388973, 0.04992392, -0.030447142, 0.526221,
    0.30687413, 0.7234705, -0.7436915],
    dtype="float32",
)
weights = None
queries = None
settings = {'rounds': 1, 'seed': 201, 'learning_rate': 0.17, 'max_depth': 1}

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

class Unsupported(Exception):
    pass

@dataclass(frozen=True)
class Failure:
    symptom: object
    message: object
    deviation: object = np.inf

def attempt(symptom, failures):
    try:
        yield from failures()
    except (Unsupported, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:
        text = ' '.join(str(error).split('Stack trace')[0].split())[:300]
        yield Failure(f'{symptom} raises'.strip(), f'{symptom} raises {type(error).__name__}: {text}'.strip())

def check_labels(fit):
    """An impossible label is refused with an ordinary exception, or at least leaves the other rows' model finite."""
    if fit.case.objective not in ('squared', 'softmax') or fit.case.booster != 'trees':
        raise Unsupported('labels are tried on trees for the squared error and softmax')
    y = fit.case.y.copy()
    y[0], label = (np.nan, 'a NaN label') if fit.case.objective == 'squared' else (fit.case.parameter, 'a class too many')

    def failures():
        try:
            margins = Fit(fit.adapter, replace(fit.case, y=y)).margins
        except Exception:
            return
        if not np.isfinite(margins).all():
            yield Failure(label, f'{label} is accepted, and the margins are then not finite')
    yield from attempt(label, failures)

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_labels(fit) if failure.symptom == 'a NaN label']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
