# lightgbm 4.7.0: Quantised gradients can stop training with an empty child
# raises LightGBMError: Check failed: (best_split_info.left_count) > (0) at /__w/LightGBM/LightGBM/lightgbm-
# python/src/treelearner/serial_tree_learner.cpp, line 882 .; only with objective=cross_entropy, variant=quantized,
# subsample
# Parameters: {'objective': 'cross_entropy', 'seed': 819, 'num_threads': 1, 'verbosity': -1, 'force_col_wise': True,
# 'learning_rate': 0.3, 'max_depth': 3, 'num_leaves': 16, 'max_bin': 255, 'lambda_l1': 0.0, 'lambda_l2': 0.0,
# 'min_sum_hessian_in_leaf': 0.001, 'min_data_in_leaf': 0, 'min_gain_to_split': 0.0, 'max_delta_step': 0.0,
# 'min_data_in_bin': 1, 'feature_pre_filter': False, 'bagging_fraction': 0.6, 'bagging_freq': 1, 'use_quantized_grad':
# True, 'num_grad_quant_bins': 16}
import numpy as np
from dataclasses import dataclass
from functools import cached_property
from numpy import inf, nan

X = np.array(
    [[0.79032624, 7.0], [0.79032624, 1.0], [1.2273558, 7.0], [0.5325096, 1.0], [0.79032624, 4.0], [0.79032624, 4.0],
    [-0.3894058, 4.0], [-0.3894058, 7.0], [1.3910275, 4.0], [-1.6512142, 1.0], [1.3910275, 1.0], [1.3910275, 1.0],
    [-0.3894058, 4.0], [-0.3894058, 4.0], [0.9046164, 4.0], [1.2273558, 1.0], [1.3910275, 1.0], [0.79032624, 4.0],
    [-1.6512142, 4.0], [0.79032624, 1.0], [0.9046164, 7.0], [0.9046164, 4.0], [0.9046164, 4.0], [1.2273558, 7.0],
    [0.79032624, 4.0]],
    dtype="float32",
)
y = np.array(
    [0.30067056, 0.81042784, 0.76644915, 0.5929589, 0.13146463, 0.60759354, 0.2732456, 0.19163471, 0.55089,
    0.17611931, 0.44327995, 0.79124683, 0.66923475, 0.056431934, 0.40190062, 0.7601659, 0.5596687, 0.30305752,
    0.15087053, 0.66306174, 0.41285798, 0.4246682, 0.44587532, 0.32503194, 0.82384783],
    dtype="float32",
)
weights = None
queries = None
settings = {'objective': 'cross_entropy', 'variant': 'quantized', 'rounds': 2, 'seed': 819, 'subsample': 0.6}

# The check, and the calls of the library that it makes. The last lines run it.

class Loss:
    outputs = 1

    def __init__(self, case):
        self.case, self.a = (case, case.parameter)
        self.y, self.w = (case.y.astype(np.float64)[:, None], case.row_weights[:, None])

class Logistic(Loss):

    def __init__(self, case):
        super().__init__(case)
        self.w = self.w * np.where(self.y == 1, case.positive_weight, 1)

LOSSES: object = {'cross_entropy': Logistic}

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

def _dataset(case, **options):
    import lightgbm
    sizes = None if case.queries is None else np.unique(case.queries, return_counts=True)[1]
    return lightgbm.Dataset(case.X, case.y, weight=case.weights, group=sizes, categorical_feature=list(case.categorical), **options)

class _Intensity(Logistic):

    def __init__(self, case):
        super().__init__(case)
        self.exposure, self.w = (self.w, np.ones_like(self.w))

def _tree_params(case):
    return {'learning_rate': case.learning_rate, 'max_depth': case.max_depth or -1, 'num_leaves': case.max_leaves or min(2 ** (case.max_depth + 1), 2048), 'max_bin': case.max_bins, 'lambda_l1': case.l1, 'lambda_l2': case.l2, 'min_sum_hessian_in_leaf': case.min_child_weight, 'min_data_in_leaf': case.min_rows, 'min_gain_to_split': case.min_gain, 'max_delta_step': case.max_step, 'min_data_in_bin': 1, 'feature_pre_filter': False, **({'max_cat_to_onehot': 4096 if case.one_hot else 1, 'max_cat_threshold': 4096} if case.categorical else {}), **({'cat_l2': 0, 'cat_smooth': 1e-09, 'min_data_per_group': 1} if case.categorical else {}), **({'monotone_constraints': list(case.monotone)} if case.monotone else {}), **({'interaction_constraints': [list(group) for group in case.interactions]} if case.interactions else {}), **({'scale_pos_weight': case.positive_weight} if case.positive_weight != 1 else {}), **({'bagging_fraction': case.subsample, 'bagging_freq': 1} if case.subsample < 1 else {}), **({'feature_fraction': case.colsample} if case.colsample < 1 else {}), **({'linear_lambda': case.linear_l2} if case.booster == 'linear leaves' else {})}

class LightGBMAdapter(Adapter):
    objectives = {'cross_entropy': ('cross_entropy', '')}
    variants = {'row_wise': {'force_row_wise': True, 'force_col_wise': False}, 'small_pool': {'histogram_pool_size': 0.001}, 'dart': {'boosting': 'dart', 'drop_rate': 0.5, 'skip_drop': 0.0}, 'goss': {'data_sample_strategy': 'goss', 'learning_rate': 0.6, 'bagging_freq': 0, 'bagging_fraction': 1.0}, 'extra_trees': {'extra_trees': True}, 'quantized': {'use_quantized_grad': True, 'num_grad_quant_bins': 16}}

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

    def loss(self, case):
        return _Intensity(case) if case.objective == 'cross_entropy_lambda' else super().loss(case)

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

def check_fit(fit):
    """The library trains, and gives a finite margin for each row and output."""
    if fit.margins.shape != (shape := (len(fit.case.y), fit.adapter.loss(fit.case).outputs)):
        yield Failure('wrong shape', f'the margins have the shape {fit.margins.shape} and should have {shape}')
    elif not np.isfinite(fit.margins).all():
        yield Failure('not finite', 'the margins of the training rows are not all finite')

fit = Fit(LightGBMAdapter(), Case(X, y, weights, queries, **settings))
list(check_fit(fit))
