"""The audit passes the real libraries, and finds, shrinks and reports what we break in them."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from boosters_eval.audit import CHECKS, Case, Defect, compare_correctness, observe_build, run_audit
from boosters_eval.audit.checks import Job, examine
from boosters_eval.audit.conditions import conditions
from boosters_eval.audit.generating import generate_case, generate_cases
from boosters_eval.audit.known import load_defects
from boosters_eval.audit.libraries.lightgbm import LightGBMAdapter
from boosters_eval.audit.libraries.plain import adapter_of
from boosters_eval.audit.losses import LOSSES, AveragePrecision
from boosters_eval.audit.scripts import ending_for, write_script
from boosters_eval.cli import app
from boosters_eval.errors import ConfigError
from boosters_eval.execution.executor import Executor
from boosters_eval.execution.options import RunOptions
from boosters_eval.runners import RUNNERS, LightGBMRunner, Runner, get_runner
from boosters_eval.status import Status

INSTALLED = [name for name, runner in RUNNERS.items() if runner.audit and not runner.unavailable()]
REPLAY = ["start", "leaves", "splits"]


@pytest.fixture
def audit(monkeypatch):
    """Audit an adapter as that of the library `mine`, on three small cases."""
    rng = np.random.RandomState(0)
    X, weights = np.float32(rng.randint(1, 5, (60, 2))), np.float32(rng.uniform(0.2, 3, 60))
    case = Case(X, np.float32(X.sum(axis=1) + rng.normal(size=60)), rounds=2, max_depth=1)
    cases = [replace(case, weights=weights, l1=2.0), replace(case, l2=3.0), replace(case, weights=weights, l2=1.0)]
    monkeypatch.setattr("boosters_eval.audit.run.generate_cases", lambda adapter, seed, count: cases[:count])

    def run(adapter, **options):
        monkeypatch.setitem(RUNNERS, "mine", type("Mine", (LightGBMRunner,), {"name": "mine", "audit": adapter})())
        return run_audit("mine", **{"cases": 3, "checks": REPLAY, "in_process": True} | options)

    return run


def having(result, status):
    return [finding for finding in result.findings if finding.status is status]


class Unweighted(LightGBMAdapter):
    def fit(self, case, **options):
        return super().fit(replace(case, weights=None), **options)


class UnweightedAndUnpenalised(Unweighted):
    def fit(self, case, **options):
        return super().fit(replace(case, l1=0.0), **options)


@pytest.mark.parametrize("library", [name for name in INSTALLED if name != "boosters"])
def test_a_released_library_has_no_new_defect(library):
    result = run_audit(library, cases=2, seed=1, in_process=True)
    assert result.exit_code == 0, having(result, Status.REGRESSION)
    assert {"predictions", "saving", "containers"} <= {finding.check for finding in having(result, Status.OK)}


@pytest.mark.parametrize("library", [name for name in INSTALLED if name in ("xgboost", "lightgbm")])
def test_every_objective_passes_the_replay(library):
    adapter = adapter_of(get_runner(library))
    for index, objective in enumerate(adapter.objectives):
        drawn = generate_case(adapter, 0, 2 * index)
        kept = {name: getattr(drawn, name) for name in ("queries", "objective", "parameter")}
        case = Case(drawn.X[:, :3], drawn.y, rounds=2, max_depth=2, l2=1.0, **kept)
        outcome = examine(Job(adapter, case, ["link", "leaves"]))
        assert not outcome.failures, objective
        assert "leaves" in outcome.ran or objective in ("rank_xendcg", "expectile")


@pytest.mark.parametrize("objective", sorted(set(LOSSES) - {"lambdarank", "rank_pairwise", "rank_map", "rank_xendcg"}))
def test_a_gradient_is_the_slope_of_its_loss(objective):
    rng, classes = np.random.RandomState(0), objective in ("softmax", "softmax_class", "one_vs_all")
    y = np.arange(9.0) % 3 if classes else np.arange(9.0) % 2 if objective == "hinge" else rng.uniform(0.1, 0.9, 9)
    parameter = 3 if classes else 1.4 if objective == "tweedie" else 0.5 if objective == "percentage" else 0.3
    loss = LOSSES[objective](Case(np.zeros((9, 1)), y, objective=objective, parameter=parameter))
    margins, step = rng.normal(scale=0.3, size=(9, loss.outputs)), np.zeros((9, loss.outputs))
    step[4, 0] = 1e-6
    slope = (loss.value(margins + step) - loss.value(margins - step)) / 2e-6 * loss.w.sum()
    scale = 2 if objective == "percentage" else 1  # the absolute error is twice the pinball loss of the median
    if objective != "absolute":
        assert scale * slope == pytest.approx(loss.gradients(margins)[0][4, 0], abs=1e-6)
    else:
        assert np.sign(slope) == loss.gradients(margins)[0][4, 0]


def test_the_change_in_average_precision_is_that_of_swapping():
    def precision(y):
        return (np.cumsum(y) / np.arange(1, len(y) + 1)) @ y / y.sum()

    y = np.array([0.0, 1, 0, 0, 1, 1, 0])
    swaps = AveragePrecision(Case(np.zeros((7, 1)), y)).swaps(y, 7)
    for i, j in zip(*np.triu_indices(7, 1), strict=True):
        swapped = y.copy()
        swapped[[i, j]] = y[[j, i]]
        assert swaps[i, j] == pytest.approx(abs(precision(swapped) - precision(y)))


def test_the_cases_cross_the_sizes_at_which_paths_change():
    met = {name for case in generate_cases(LightGBMAdapter(), seed=5) for name in conditions(case)}
    sizes = {"over 32 categories", "over 256 categories", "over 256 values", "over 65,536 rows", "depth over 30"}
    assert sizes | {"mostly zero columns", "zero weights", "defaults", "booster=linear leaves"} <= met
    assert {f"objective={name}" for name in LightGBMAdapter.objectives if name != "squared"} <= met


@pytest.mark.parametrize(
    ("settings", "native", "check", "symptom"),
    [
        ({"l2": 5.0}, {"lambda_l2": 5.5}, "leaves", "wrong value"),
        ({}, {"max_bin": 4}, "splits", "gain lost"),
        ({}, {"max_depth": 2}, "splits", "gain lost"),
        ({"max_depth": 0, "max_leaves": 6}, {"num_leaves": 5}, "splits", "gain lost"),
        ({"max_depth": 0, "max_leaves": 8}, {"max_depth": 3}, "splits", "wrong order"),
        ({}, {"max_depth": 4}, "limits", "too many levels"),
        ({"min_gain": 30.0}, {"min_gain_to_split": 1}, "child_limits", "too little gain"),
        ({"min_child_weight": 60.0}, {"min_sum_hessian_in_leaf": 1}, "child_limits", "too little weight"),
        ({"monotone": (1, 1, 1)}, {"monotone_constraints": [0, 0, 0]}, "monotone", "not monotone"),
        ({"interactions": ((0,), (1, 2))}, {"interaction_constraints": []}, "limits", "forbidden interaction"),
        ({"subsample": 0.5}, {"bagging_fraction": 0.9}, "sample_size", "wrong share"),
        ({"subsample": 0.5}, {"seed": 1}, "seeds", "seed ignored"),
        ({"booster": "linear leaves", "linear_l2": 50.0}, {"linear_lambda": 0}, "linear_leaves", "not optimal"),
        ({"objective": "lambdarank", "parameter": 5}, {"lambdarank_truncation_level": 6}, "leaves", "wrong value"),
    ],
)
def test_a_setting_that_is_not_honoured_is_found(settings, native, check, symptom):
    class Wrong(LightGBMAdapter):
        def params(self, case):
            return super().params(case) | (native if case.min_gain < 1e9 else {})

    rng = np.random.RandomState(0)
    X = np.float32(rng.randint(1, 9, (300, 3)))
    y = np.float32(np.round(2 + np.sin(X[:, 0]) + np.cos(X[:, 1] * 2) * (X[:, 0] > 6) + rng.rand(300)))
    case = Case(X, y, queries=np.arange(300) // 20 if "parameter" in settings else None, **settings)
    assert (check, symptom) not in examine(Job(LightGBMAdapter(), case, [check])).failures
    assert (check, symptom) in examine(Job(Wrong(), case, [check])).failures


def test_a_defect_is_reported_once_with_a_script_that_fails_until_it_is_fixed(audit, tmp_path):
    result = audit(Unweighted)
    (finding,) = having(result, Status.REGRESSION)
    assert result.exit_code == 1 and finding.message.endswith("only with weights") and finding.cases > 1
    assert "boosters_eval" not in finding.script
    (path,) = result.write_scripts(tmp_path)
    blocked = "import sys; sys.modules.update(dict.fromkeys(['pandas', 'sklearn', 'boosters_eval', 'pyarrow']))"
    done = subprocess.run([sys.executable, "-c", f"{blocked}\n{path.read_text()}"], capture_output=True, text=True)
    assert done.returncode == 1 and finding.message.partition(";")[0] in done.stderr
    exec(finding.script.replace("replace(case, weights=None)", "case"), {"__name__": __name__})


@pytest.mark.parametrize("check", CHECKS)
def test_the_script_of_every_check_is_whole(check):
    case = replace(generate_case(LightGBMAdapter(), 0, 1), rounds=2, max_depth=2)
    script = write_script(LightGBMAdapter(), case, ending_for(check, "none such"), ["a\nraise SystemExit"])
    try:
        exec(script, {"__name__": __name__})
    except Exception as error:
        assert type(error).__name__ == "Unsupported"
    assert script.startswith("# a raise SystemExit\n")


def test_a_known_defect_hides_no_other(audit, tmp_path):
    (tmp_path / "known.toml").write_text(having(audit(Unweighted), Status.REGRESSION)[0].entry)
    known = [load_defects(tmp_path / "known.toml")[0].model_copy(update={"symptoms": (), "bound": 1e9})]
    result = audit(Unweighted, known=known)
    assert result.exit_code == 0 and replace(result, strict=True).exit_code == 1
    (other,) = having(audit(UnweightedAndUnpenalised, known=known, cases=1), Status.REGRESSION)
    assert other.message.endswith("only with l1")
    assert known[0].title in [finding.title for finding in having(audit(LightGBMAdapter, known=known), Status.FIXED)]


@pytest.mark.parametrize("narrower", [{"bound": 1e-9}, {"versions": "<1"}, {"when": ("weights", "colsample")}])
def test_a_known_defect_holds_only_within_its_terms(audit, narrower):
    terms = {"library": "mine", "title": "t", "checks": ["start"], "when": ["weights"], "bound": 1e9}
    assert audit(Unweighted, known=[Defect(**terms)], cases=1, checks="start").exit_code == 0
    assert audit(Unweighted, known=[Defect(**terms | narrower)], cases=1, checks="start").exit_code == 1


@pytest.mark.skipif("boosters" not in INSTALLED, reason="boosters is not installed")
@pytest.mark.parametrize(
    ("check", "settings"),
    [
        ("splits", {"l1": 8.0}),
        ("splits", {"min_rows": 10}),
        ("link", {"objective": "poisson"}),
        ("leaves", {"categorical": (0,)}),
        ("seeds", {"colsample": 0.5}),
        ("contributions", {}),
        ("training_containers", {"seed": 3}),
    ],
)
def test_defects_of_boosters_are_found(check, settings):
    rng, adapter = np.random.RandomState(0), adapter_of(get_runner("boosters"))
    if adapter.version() != "0.1.0":
        pytest.skip("a later boosters may have fixed them")
    X = np.float32(rng.randint(1, 9, (300, 6)) * 2)
    case = Case(X, np.float32(rng.poisson(2 + np.sin(X).sum(axis=1) / 3)), **settings)
    assert [key for key in examine(Job(adapter, case, [check])).failures if key[0] == check]


def test_a_crash_is_a_finding(monkeypatch):
    class Dying(Runner):
        name = "dying"

        def train(self, X, y, config):
            os._exit(3)

        predict = train

    monkeypatch.setitem(RUNNERS, "dying", Dying())
    monkeypatch.setattr("boosters_eval.audit.tracing.shrink", lambda subject, sighting, keeps: sighting)
    result = run_audit("dying", cases=1)
    (finding,) = having(result, Status.REGRESSION)
    assert finding.check == "crash" and "exit code 3" in finding.message and result.exit_code == 1
    assert not having(result, Status.OK)


def test_a_runner_without_an_adapter_gets_the_plain_laws_and_the_rest_is_skipped(monkeypatch):
    class Zeros(Runner):
        name, tasks = "zeros", ("regression",)

        def train(self, X, y, config):
            return 0

        def predict(self, model, X):
            return np.zeros(len(X))

    monkeypatch.setitem(RUNNERS, "zeros", Zeros())
    statuses = run_audit("zeros", cases=2, in_process=True).to_dataframe().set_index("check")["status"]
    assert statuses[["loss", "seeds", "leaves", "saving"]].tolist() == ["new", "passed", "skipped", "skipped"]


class Reformatted(LightGBMAdapter):
    """Saves and loads its own models well, in a format that has changed."""

    def save(self, model, format):
        return super().save(model, format)[::-1]

    def load(self, saved, format, case):
        return super().load(saved[::-1], format, case)


class Slower(LightGBMAdapter):
    """Takes half steps, and says so."""

    def params(self, case):
        return super().params(case) | {"learning_rate": case.learning_rate / 2}

    def definition(self, case):
        definition = super().definition(case)
        return replace(definition, case=replace(definition.case, learning_rate=case.learning_rate / 2))


@pytest.fixture(scope="module")
def old_build():
    with Executor(RunOptions(in_process=True)) as executor:
        yield observe_build(get_runner("lightgbm"), None, executor, cases=3), executor


@pytest.mark.parametrize(
    ("adapter", "check"),
    [(LightGBMAdapter, None), (Unweighted, "start"), (Reformatted, "saved_models"), (Slower, "learning")],
)
def test_a_new_build_against_an_old_one(old_build, adapter, check):
    before, executor = old_build
    before = replace(before, subject=replace(before.subject, adapter=adapter()))
    if check == "start":  # the old build is asked again, and must then pass
        before.subject.examine = old_build[0].subject.examine
    result = compare_correctness(before, None, executor, shrink=False)
    failed = [finding.check for finding in result.findings if finding.status is Status.REGRESSION]
    assert failed[:1] == ([check] if check else []) and result.status is (Status.REGRESSION if check else Status.OK)
    assert result.moved == (adapter in (Unweighted, Slower))


def test_the_command_replays_on_real_data_and_writes_its_reports(tmp_path):
    line = f"audit lightgbm -d iris -j 1 --check leaves --check splits -o {tmp_path}/a.md -o {tmp_path}/a.json"
    done = CliRunner().invoke(app, line)
    assert done.exit_code == 0 and "0 new defects" in done.output and "leaves" in (tmp_path / "a.md").read_text()
    leaves = next(f for f in json.loads((tmp_path / "a.json").read_text())["findings"] if f["check"] == "leaves")
    assert (leaves["status"], leaves["cases"]) == ("passed", 3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[defect]\n", "not valid TOML"),
        ("[[defects]]\n", "only \\[\\[defect\\]\\]"),
        ("format_version = 2\n", "format version"),
        ('[[defect]]\nlibrary = "x"\ntitle = "t"\nchecks = ["leaves"]\n', "defect 1, bound"),
        ('[[defect]]\nlibrary = "x"\ntitle = "t"\nchecks = ["leaves"]\nbound = 1\nwhen = ["wieghts"]', "condition"),
        ('[[defect]]\nlibrary = "lihgtgbm"\ntitle = "t"\nchecks = ["leaves"]\nbound = 1', "did you mean 'lightgbm'"),
    ],
)
def test_a_bad_file_of_known_defects_is_refused(tmp_path, text, words):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(ConfigError, match=words):
        run_audit("lightgbm", known=tmp_path / "known.toml")


def test_the_first_format_of_known_defects_is_read():
    (defect,) = load_defects(Path(__file__).parents[1] / "formats" / "known_defects_v1.toml")
    assert defect.when == ("weights",) and defect.applies_to("lightgbm", "4.7.0")


@pytest.mark.parametrize(
    ("library", "seed", "index", "check"),
    [
        ("boosters", 3, 22, "splits"),
        ("xgboost", 8, 85, "linear_model"),
        ("xgboost", 15, 51, "splits"),
        ("lightgbm", 17, 2, "splits"),
        ("catboost", 2, 86, "leaves"),
        ("sklearn", 23, 4, "splits"),
        ("sklearn", 36, 53, "splits"),
    ],
)
def test_cases_that_once_raised_a_false_alarm(library, seed, index, check):
    if library not in INSTALLED:
        pytest.skip(f"{library} is not installed")
    adapter = adapter_of(get_runner(library))
    outcome = examine(Job(adapter, generate_case(adapter, seed, index), [check]))
    of_l1 = {"gain lost", "gain lost on a feature that had no split higher up", "wrong order"}  # a defect on record
    assert check in outcome.ran
    assert {symptom for _, symptom in outcome.failures} <= (of_l1 if library == "boosters" else set())


def test_a_row_of_weight_zero_moves_lightgbms_median():
    X, y = np.float32([[0], [0], [0], [1], [1], [1]]), np.float32([-100, 0.5, 50, 3, 3, 3])
    case = Case(X, y, np.float32([0, 1, 0, 1, 1, 1]), objective="absolute", rounds=1, learning_rate=1.0)
    assert list(examine(Job(LightGBMAdapter(), case, ["leaves"])).failures) == [("leaves", "wrong quantile")]


def test_slicing_is_not_judged_where_lightgbm_keeps_no_tree_for_a_round():
    adapter = adapter_of(get_runner("lightgbm"))
    for seed, index in ((45, 11), (52, 94)):
        outcome = examine(Job(adapter, generate_case(adapter, seed, index), ["slicing"]))
        assert not outcome.failures and "found no split" in outcome.skipped["slicing"]
