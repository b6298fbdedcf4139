"""The command line, the report notebook and `compare` make the same suite of the same request."""

import dataclasses
import inspect
import json

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from toy import ROOT, cli

from boosters_eval import (
    QUICK_SUITE,
    BenchmarkConfig,
    Candidate,
    ConfigError,
    SuiteConfig,
    TrainingConfig,
    compare,
    make_dataset,
    run_suite,
)
from boosters_eval.cli.flags import SuiteFlags
from boosters_eval.execution import request
from boosters_eval.judging.groups import arrange
from boosters_eval.notebooks import run_report

VARIANTS = """
datasets = ["iris"]
libraries = ["xgboost"]
candidates = [{name = "two", training = {max_depth = 2}}, {name = "eight", training = {max_depth = 8}}]
"""
TIED = 'datasets = ["iris"]\ncandidates = [{name = "a", library = "xgboost"}, {name = "b", library = "lightgbm"}]'


class Asked(BaseException):
    pass


@pytest.fixture
def asked(here, monkeypatch):
    """The suite that a call would run."""

    def stop(suite, options):
        raise Asked(suite)

    def suite_of(call, *arguments, **settings):
        with pytest.raises(Asked) as caught:
            call(*arguments, **settings)
        return caught.value.args[0]

    monkeypatch.setattr(request, "execute", stop)
    (here / "variants.toml").write_text(VARIANTS)
    (here / "tied.toml").write_text(TIED)
    return suite_of


def depths(suite):
    return [c.training.max_depth for c in suite.expand()]


def libraries(suite):
    return [c.key[1] for c in suite.expand()]


@pytest.mark.parametrize(
    ("suite", "flags", "settings", "look", "expected"),
    [
        ("quick", "--depth 3", {"max_depth": 3}, depths, [3, 3, 3]),
        ("variants.toml", "--depth 3", {"max_depth": 3}, depths, [2, 8]),
        ("variants.toml", "--trees 7", {"n_estimators": 7}, lambda s: s.expand()[1].training.n_estimators, 7),
        ("tied.toml", "-l xgboost", {"libraries": "xgboost"}, libraries, ["xgboost"]),
        ("tied.toml", "-l xgboost -l sklearn", {"libraries": "xgboost,sklearn"}, libraries, ["sklearn", "xgboost"]),
        ("quick", "-l xgboost>=3.1,<3.3", {"libraries": "xgboost>=3.1,<3.3"}, libraries, ["xgboost>=3.1,<3.3"]),
        ("quick", "--seeds 1,2", {"seeds": "1,2"}, lambda s: s.seeds, [1, 2]),
        ("quick", "--monotone a=1,b=-1", {"monotone": "a=1,b=-1"}, lambda s: s.overrides.monotone, {"a": 1, "b": -1}),
        ("quick", "--seeds 2", {"seeds": 2}, lambda s: s.seeds, [42, 43]),
        (
            "quick",
            "--seeds auto --budget 9",
            {"seeds": "auto", "budget": 9},
            lambda s: (s.seeds, s.budget),
            ("auto", 9),
        ),
        ("full", "-b gblinear -d iris", {"boosters": "gblinear", "datasets": "iris"}, lambda s: len(s.expand()), 3),
        ("quick", "--margin 0 --title T", {"margin": 0, "title": "T"}, lambda s: (s.margin, s.title), (0, "T")),
    ],
)
def test_one_request_down_all_three_ways(asked, suite, flags, settings, look, expected):
    typed = asked(cli, "run", suite, flags)
    assert typed == asked(run_report, {"suite": suite, **settings}) == asked(compare, suite=suite, **settings)
    assert look(typed) == expected


def test_compare_with_variants_agrees_with_a_suite_of_them(asked):
    variants = {"two": TrainingConfig(max_depth=2), "eight": TrainingConfig(max_depth=8), "plain": {}}
    assert depths(asked(compare, "iris", libraries=["xgboost"], candidates=variants, max_depth=3)) == [2, 8, 3]


def test_a_single_setting_wins_over_training(asked):
    training = TrainingConfig(max_depth=9, learning_rate=0.01, l2=7)
    suite = asked(compare, "iris", max_depth=3, learning_rate=0.3, training=training)
    assert suite.expand()[0].training.given() == {"max_depth": 3, "learning_rate": 0.3, "l2": 7}


def test_the_candidates_of_a_request_run_beside_its_libraries(asked):
    added = {"libraries": ["xgboost"], "candidates": {"ridge": Ridge()}}
    assert libraries(asked(compare, "iris", **added)) == libraries(asked(compare, suite="quick", **added))
    assert libraries(asked(compare, "iris", **added)) == ["xgboost", "ridge"]


def test_every_flag_of_a_run_is_a_parameter_of_the_notebook(asked):
    cells = json.loads((ROOT / "nbs/report.ipynb").read_text())["cells"]
    [source] = [cell["source"] for cell in cells if "parameters" in cell["metadata"].get("tags", [])]
    exec("".join(source), parameters := {})
    assert {*vars(SuiteFlags()), "focus", "title", "margin"} <= parameters.keys()
    assert asked(run_report, parameters).name == "minimal"


def test_compare_shows_its_keywords_and_takes_arrays():
    assert {"design", "max_depth", "candidates", "budget"} <= inspect.signature(compare).parameters.keys()
    X = np.random.default_rng(0).normal(size=(100, 2))
    settings = {"libraries": ["lightgbm"], "seeds": 2, "n_estimators": 3, "in_process": True}
    ways = compare(X, X[:, 0], **settings), compare(make_dataset(X, X[:, 0], "regression"), **settings)
    assert ways[0].table["rmse"].tolist() == ways[1].table["rmse"].tolist()
    with pytest.raises(ConfigError, match=r"compare\(X, y\)"):
        compare(X, **settings)


def test_what_users_write_works():
    assert BenchmarkConfig().n_estimators == 100
    changed = dataclasses.replace(QUICK_SUITE, seeds=[1])
    assert changed == QUICK_SUITE.replace(seeds=[1]) and "design" not in changed.given()


@pytest.mark.parametrize(
    "flags",
    ["--trees 70000000000", "--seeds 900000", "--depth 500000000", "--timing --repeats 800000000", "--budget 5"],
)
def test_the_absurd_is_refused(flags):
    assert cli("quick", flags).exit_code == 3


def pairs(**fields):
    fields = {"libraries": ["xgboost", "lightgbm"], "n_estimators": 2} | fields
    verdicts = run_suite(SuiteConfig(name="t", datasets=["diabetes"], **fields), in_process=True).verdicts()
    return set(zip(verdicts["group"], verdicts["a"], verdicts["b"], strict=True))


def test_who_meets_whom():
    variants = {"old": TrainingConfig(l2=1), "new": TrainingConfig(l2=9)}
    within = pairs(candidates=variants)
    assert within == {("xgboost", "old", "new"), ("lightgbm", "old", "new")}
    assert {pair for pair in pairs(candidates=variants | {"ridge": Ridge()}) if "ridge" not in pair} == within
    assert pairs(candidates=variants, meet="variant") == {
        ("old", "xgboost", "lightgbm"),
        ("new", "xgboost", "lightgbm"),
    }
    tied = [Candidate(name=name, library=library) for name in variants for library in ("xgboost", "lightgbm")]
    assert len(pairs(candidates=tied, libraries=[])) == 6


@pytest.mark.parametrize("meet", [None, "booster", "library", "variant", "all"])
def test_every_candidate_is_in_a_group_under_a_label_of_its_own(meet):
    from boosters_eval.results import CandidateRecord

    rng = np.random.default_rng(0)
    for _ in range(200):
        keys = {tuple(rng.choice(["a", "b", ""][: 2 + (i == 2)]).item() for i in range(3)) for _ in range(5)}
        records = [
            CandidateRecord(booster=b, library=library, variant=v, name=v, tied=rng.random() < 0.3)
            for b, library, v in sorted(keys)
        ]
        groups = arrange(records, meet)[1].values()
        assert {member for labels in groups for member in labels} == {record.id for record in records}
        assert all(len(set(labels.values())) == len(labels) for labels in groups)


@pytest.mark.parametrize(
    ("flags", "settings", "expected"),
    [
        ("", {}, ("practical", "auto")),
        ("--params matched --seeds 2", {"params": "matched", "seeds": 2}, ("matched", [42, 43])),
        ("--params tuned", {"params": "tuned"}, ("tuned", [42, 43, 44, 45, 46])),
        ("--timing", {"timing": True}, ("practical", [42, 43, 44, 45, 46])),
        ("--params tuned --budget 9", {"params": "tuned", "budget": 9}, ("tuned", "auto")),
    ],
)
def test_compare_is_practical_and_automatic_while_suites_and_baselines_stay_matched(asked, flags, settings, expected):
    for suite in (asked(cli, "compare iris", flags), asked(compare, "iris", **settings)):
        assert (suite.params, suite.seeds) == expected
    for suite in (asked(compare, suite="quick"), asked(cli, "baseline record iris -o b.json")):
        assert suite.params == "matched" and suite.seeds != "auto"
