# boosters 0.1.0: Cannot load its own JSON if a split parts missing values from the rest
# json raises ReadError: JSON parse error: invalid type: null, expected f64 at line 1 column 176; only with missing
# values
# Parameters: {'objective': ['squared'], 'n_estimators': 1, 'seed': 173, 'learning_rate': 0.45, 'max_depth': 3,
# 'max_bins': 255, 'l1': 0.0, 'l2': 0.0, 'min_child_weight': 0.001, 'min_samples_leaf': 0, 'min_gain_to_split': 0.0}
import numpy as np
import pickle
from dataclasses import dataclass
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[-0.57088935], [-0.38433552], [-0.707616], [-0.57088935], [-0.707616], [-0.707616], [-0.08701623],
    [-0.57088935], [0.034350768], [-0.707616], [-1.7413307], [-1.7413307], [-0.08701623], [0.034350768],
    [-0.08701623], [-0.38433552], [-0.57088935], [-0.08701623], [-0.57088935], [nan]],
    dtype="float32",
)
y = np.array(
    [-1.2946273, -0.03857952, 1.7561307, 0.05141018, 0.26841116, 1.0605267, 0.49811697, 0.72397035, -0.029521383,
    -1.5573032, -1.0676475, 2.4153874, 0.99253976, 1.5355512, 1.4746536, 0.77108777, 2.0166264, -0.08991139,
    0.8586962, -1.089404],
    dtype="float32",
)
weights = None
queries = None
settings = {'rounds': 1, 'seed': 173, 'learning_rate': 0.45, 'linear_l2': 2.0}

# The check, and the calls of the library that it makes. The last lines run it.

class Adapter:
    objectives: object = {'squared': 'squared'}
    settings: object = ()
    variants: object = {}
    formats: object = ()

    def fit(self, case):
        raise NotImplementedError

    def predict(self, model, X, raw=False):
        raise NotImplementedError

    def params(self, case):
        return {}

    def save(self, model, format):
        raise NotImplementedError

    def load(self, saved, format, case):
        raise NotImplementedError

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
    settings = (*('weights', 'missing', 'categorical', 'one_hot', 'threads', 'max_depth', 'max_leaves', 'max_bins', 'l1', 'l2'), *('min_child_weight', 'min_rows', 'min_gain', 'subsample', 'colsample', 'linear_l1'))
    variants = {'small_cache': {'cache_size': 2}, 'unbundled': {'enable_bundling': False}}
    formats = ('binary', 'json', 'pickle')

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

    def save(self, model, format):
        return pickle.dumps(model) if format == 'pickle' else bytes(model.to_json_bytes() if format == 'json' else model.to_bytes())

    def load(self, saved, format, case):
        import boosters
        kind = boosters.GBLinearModel if case.booster == 'linear' else boosters.GBDTModel
        return {'pickle': pickle.loads, 'json': kind.from_json_bytes, 'binary': kind.from_bytes}[format](saved)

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
    def new_rows(self):
        rng, X = (np.random.RandomState(0), self.case.X)
        rows = X[rng.randint(len(X), size=120)]
        changed = rng.rand(*rows.shape) < np.repeat([0, 0.3], [40, 80])[:, None]
        others = rows + rng.normal(size=rows.shape) * (np.nan_to_num(X).std(axis=0) + 0.1)
        for j in self.case.categorical:
            others[:, j] = rng.randint(np.nanmax(X[:, j], initial=0) + 40, size=len(rows))
        if 'missing' in self.adapter.settings:
            others[80:] = np.nan
        return np.where(changed, others, rows).astype(np.float32)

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

def check_saving(fit):
    """Every format gives back the same margins and predictions."""
    adapter = fit.adapter
    if not adapter.formats:
        raise Unsupported('the adapter lists no formats')
    X = np.vstack([fit.case.X[:2000], fit.new_rows])
    right = {raw: adapter.predict(fit.model, X, raw) for raw in (True, False)}
    for name in adapter.formats:

        def failures(name=name):
            loaded = adapter.load(adapter.save(fit.model, name), name, fit.case)
            for raw in right:
                what = f'after saving as {name}, the {('margin' if raw else 'prediction')}'
                yield from differences(name, what, adapter.predict(loaded, X, raw), right[raw], 1e-06)
        yield from attempt(name, failures)

fit = Fit(BoostersAdapter(), Case(X, y, weights, queries, **settings))
failures = [failure for failure in check_saving(fit) if failure.symptom == 'json raises']
assert not failures, max(failures, key=lambda failure: failure.deviation).message
