import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import max_error
from toy import cli

from boosters_eval import Candidate, ConfigError, Metric, SuiteConfig, TrainingConfig, compare, load_suite, run_suite
from boosters_eval.designs import DESIGNS, Simulation
from boosters_eval.runners import BoostersRunner
from boosters_eval.suite import SUITES, customise, suite_to_dict


def test_each_layer_overrides_only_what_it_sets():
    suite = SuiteConfig(
        name="t",
        datasets=["iris"],
        libraries=["xgboost"],
        n_estimators=7,
        max_depth=2,
        training=TrainingConfig(max_depth=3, l2=5, learning_rate=0.5),
        candidates={"v": TrainingConfig(l2=1, learning_rate=0.4)},
    )
    [candidate] = customise(suite, training={"learning_rate": 0.3}).expand()
    assert candidate.training.given() == {"n_estimators": 7, "max_depth": 3, "l2": 1, "learning_rate": 0.3}


@pytest.mark.parametrize("name", SUITES)
def test_a_built_in_suite_survives_json(name):
    assert SuiteConfig(**json.loads(json.dumps(suite_to_dict(SUITES[name])))).expand() == SUITES[name].expand()


def test_flags_narrow_a_suite_of_tied_candidates():
    tied = [Candidate(name="a", library="xgboost"), Candidate(name="b", library="lightgbm")]
    suite = SuiteConfig(name="t", datasets=["iris"], candidates=tied)
    assert [c.key for c in customise(suite, libraries=["xgboost"]).expand()] == [("gbdt", "xgboost", "a")]
    assert [c.key for c in customise(suite, seeds=2).expand()] == [c.key for c in suite.expand()]


def test_a_size_that_is_set_to_its_default_counts_as_set():
    suite = SuiteConfig(name="t", datasets=["iris"], max_depth=6)
    assert SuiteConfig(**suite_to_dict(suite)).expand()[0].training.given() == {"max_depth": 6}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ablation depth --depth 3", "max_depth=3 has no effect"),
        ("ablation depth --params defaults", "give lightgbm the same parameters"),
        ("minimal --tuning-trials 5", "tuning_trials has no effect"),
    ],
)
def test_a_setting_without_effect_opens_the_report(here, line, words):
    assert cli(line, "-d iris -l lightgbm --trees 2 --seeds 1 --in-process --results r.json").exit_code == 0
    assert words in cli("report r.json").output


def test_a_missing_library_is_skipped_only_if_nobody_named_it(monkeypatch):
    monkeypatch.setattr(BoostersRunner, "modules", ("no_such_module",))
    skipped = cli("minimal --trees 2 --seeds 1 --in-process")
    assert (skipped.exit_code, "no_such_module is not installed" in skipped.output) == (0, True)
    assert cli("minimal --trees 2 --seeds 1 --in-process -l boosters -l lightgbm").exit_code == 2
    assert cli("minimal -l lightgbm -b gblinear").exit_code == 2  # nothing ran


def test_estimators_and_own_measures_beside_libraries():
    results = compare(
        "diabetes",
        seeds=5,
        params="matched",
        libraries=["lightgbm"],
        candidates={"ridge": Ridge(), "mean": DummyRegressor()},
        metrics=[Metric("worst", max_error, higher_is_better=False)],
        n_estimators=10,
    )
    mean = results.table.query("library == 'mean'")
    assert np.allclose(mean["worst"], mean["floor"])
    assert results.summary()["metric"].tolist() == ["worst"] * 3
    assert len(results.verdicts()) == 3


@pytest.mark.parametrize("kind", DESIGNS)
def test_every_design_goes_from_flag_to_report(here, kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": rng.integers(0, 20, 200), "day": np.arange(200), "x": rng.normal(size=200)})
    frame.assign(y=frame["x"] + rng.normal(size=200)).to_csv("d.csv", index=False)
    data = {
        "group-cv": "d.csv --group shop --design cv",
        "group": "d.csv --group shop",
        "time": "d.csv --time day",
        "competition": "d.csv --test-file d.csv --copies anywhere",
    }
    command = f"compare {data.get(kind, 'synthetic_reg_small')} -l xgboost -l lightgbm --trees 3 --seeds 2 --in-process"
    done = cli(command, "" if kind in data else f"--design {kind}", "--results r.json")
    assert done.exit_code == 0, done.output
    assert json.loads((here / "r.json").read_text())["provenance"]["datasets"].popitem()[1]["design"]["kind"] == kind
    assert ("optimistic" in done.output) == (kind == "learning-sample")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('datasets = ["irs"]', r"datasets\[0\]: unknown dataset 'irs'"),
        ('datasets = ["iris"]\nlibraries = ["xgbost"]', r"libraries\[0\]: .*did you mean 'xgboost'"),
        ('datasets = ["iris"]\nsead = 3', "sead: unknown field; did you mean 'seeds'"),
        ('datasets = ["iris"]\nseeds = 0', "seeds: "),
        ('datasets = ["iris"]\nmetrics = ["aug"]', r"metrics\[0\]: unknown metric"),
        ('datasets = ["iris"]\ndesign = {kind = "cv", fold = 3}', r"design\.fold: unknown field"),
        ('datasets = [{path = "a.csv", targt = "y"}]', r"datasets\[0\]\.targt: unknown field"),
        ('datasets = ["iris"]\n[training]\nlearning_rate = -1', r"training\.learning_rate: "),
        ('datasets = ["iris"]\n[training.native.xgbost]\neta = 1', r"training\.native: "),
        ('datasets = ["iris"]\nformat_version = 2', "format_version: "),
        ("datasets = [", "s.toml: "),
    ],
)
def test_a_mistake_in_a_suite_file_names_its_key(here, text, words):
    (here / "s.toml").write_text(text)
    with pytest.raises(ConfigError, match=words):
        load_suite("s.toml")


def test_a_designs_own_process_does_not_pass_for_real_data():
    design = Simulation(50, process=lambda n, rng: (rng.normal(size=(n, 2)), rng.normal(size=n)))
    settings = {"design": design, "libraries": ["lightgbm"], "seeds": 1, "n_estimators": 1, "in_process": True}
    assert "rows are not used" in compare("diabetes", params="matched", **settings).to_markdown()
    with pytest.raises(ConfigError, match="only one data set"):
        compare(["diabetes", "california"], params="matched", **settings)


def test_an_unknown_native_parameter_is_refused_before_training():
    suite = SuiteConfig(
        name="t", datasets=["iris"], libraries=["lightgbm"], training={"native": {"lightgbm": {"nonsense": 1}}}
    )
    with pytest.raises(ConfigError, match="nonsense"):
        run_suite(suite)
