import json

import pytest

from boosters_eval.designs import (
    DESIGNS,
    AnyDesign,
    BootstrapCrossValidation,
    ByGroup,
    CrossValidation,
    ForwardInTime,
    Holdout,
    OutOfBag,
    Simulation,
    parse_design,
)
from boosters_eval.errors import ConfigError
from boosters_eval.validation import Model


class Suite(Model):
    design: AnyDesign = Holdout()


CHANGED = [
    Holdout(1 / 3),
    CrossValidation(10),
    BootstrapCrossValidation(folds=3),
    ByGroup(0.5),
    ForwardInTime(test_fraction=0.3),
    Simulation(50, n_test=2000, fresh_test=True, test_seed=3),
]


@pytest.mark.parametrize("design", [*(design() for design in DESIGNS.values()), *CHANGED], ids=repr)
def test_text_and_json_give_the_design_back(design):
    assert parse_design(design.spec()) == design
    stored = Suite(design=design).model_dump_json()
    assert set(json.loads(stored)["design"]) == {"kind", *type(design).model_fields} - {"process"}
    loaded = Suite.model_validate_json(stored).design
    assert loaded == design and hash(loaded) == hash(design)


def test_designs_of_different_kinds_differ():
    assert Holdout(0.2) == Holdout() != ByGroup(0.2)


def test_a_process_is_kept_in_memory_but_not_stored():
    suite = Suite(design=Simulation(process=print))
    assert suite.replace().design.process is print
    assert Suite(**suite.model_dump(mode="json")).design == Simulation()


@pytest.mark.parametrize(
    ("text", "design"),
    [
        ("cv:10", CrossValidation(10)),
        (" Cross-Validation : folds = 3 ", CrossValidation(3)),
        ("out_of_bag", OutOfBag()),
        ("time:3,test-fraction=0.4", ForwardInTime(3, test_fraction=0.4)),
    ],
)
def test_spellings(text, design):
    assert parse_design(text) == design


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("holdot", "did you mean 'holdout'"),
        ("", "choose from holdout, cv"),
        ("holdout:20", "test_fraction: should be less than 1"),
        ("holdout:nan", "test_fraction"),
        ("cv:2.5", "folds: should be a valid integer"),
        ("cv:3,4", "only folds by position"),
        ("cv:3,folds=4", "only once"),
        ("cv:folds=3,folds=4", "given twice"),
        ("oob:3", "takes no settings"),
        ({"kind": "cv", "fold": 3}, r"design\.fold: unknown field; did you mean 'folds'"),
        ({"kind": "kfold"}, "unknown design 'kfold'"),
        ({"folds": 3}, "with a 'kind'"),
        (Holdout, r"such as Holdout\(\)"),
    ],
)
def test_mistakes_are_named(value, message):
    with pytest.raises(ConfigError, match=message):
        Suite(design=value)
