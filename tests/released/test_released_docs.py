"""The Python, the commands and the suite files that a release's docs showed still work.

Each folder here holds them as that release had them, and never changes. Programs run as they are. Commands run on fewer
rows, with the flags in `SMALLER` added.
"""

import importlib.util
import shlex
import shutil
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import toy_builds
from toy import cli

from boosters_eval import DATASETS
from boosters_eval.datasets.public import shipped
from boosters_eval.runners import RUNNERS

HERE = Path(__file__).parent
PROGRAMS = sorted(HERE.glob("*/*.py.txt"))
SESSIONS = {
    f"{path.parent.name} {lines[0].removeprefix('# ')}": (path.parent, lines[1:])
    for path in HERE.glob("*/commands.txt")
    for lines in map(str.splitlines, path.read_text().split("\n\n"))
}


def case(path):
    is_long = path.name.startswith(("tutorial-", "readme", "suites"))
    return pytest.param(path, id=f"{path.parent.name}/{path.name}", marks=[pytest.mark.nightly] * is_long)


@pytest.mark.parametrize("path", list(map(case, PROGRAMS)))
def test_programs(path, here):
    with mock.patch.dict(DATASETS), mock.patch.dict(RUNNERS):
        exec(compile(path.read_text(), path.name, "exec"), {"__name__": "__main__"})


SMALLER = {  # by a word of the command; of two values of a flag, the last counts
    "compare quick ablation record run": "--trees 3 --seeds 2",
    "tuned": "--tuning-trials 2 --seeds 1",
    "--timing": "--repeats 1 --seeds 1",
    "scaling": "--trees 2 --repeats 1",
    "tuned --timing scaling": "--library lightgbm",
    "builds": "--only quality --dataset diabetes",
}
FEWER_ROWS = {"100000x50": "300x50", "10000,100000,1000000": "200,400", "1000,4000,16000": "100,200", "100000": "300"}


def smaller(line):
    for many, few in FEWER_ROWS.items():
        line = line.replace(many, few)
    words = shlex.split(line)[1:]
    if words[0] == "builds" and words[1] in ("list", "remove"):
        return words
    for triggers, flags in SMALLER.items():
        words += flags.split() * bool(set(triggers.split()) & set(words))
    if "auto" in words:  # that has its own limit, which the small tables keep low
        words += ["--seeds", "auto"]
    in_workers = words[0] in ("builds", "scaling") or {"--timing", "--jobs"} & set(words)
    trains = {"compare", "quick", "ablation", "record", "check", "run"} & set(words)
    return words + ["--in-process"] * bool(trains and not in_workers)


@pytest.fixture
def workplace(here, monkeypatch):
    """A folder with the files that the commands name, and the shipped data sets cut to 400 rows."""
    rng = np.random.default_rng(0)
    sales = pd.DataFrame({"order": range(200), "price": rng.uniform(1, 9, 200).round(2)})
    sales.assign(revenue=(3 * sales["price"] + rng.normal(size=200)).round(2)).to_csv("sales.csv", index=False)
    monkeypatch.setenv("BOOSTERS_EVAL_DATA", str(here))
    with mock.patch.dict(DATASETS), mock.patch.dict(RUNNERS):
        for name in ("california", "california_quantile", "abalone"):
            X, y = shipped(name.partition("_")[0])
            DATASETS[name] = replace(DATASETS[name], loader=lambda X=X, y=y: (X[:4000:10], y[:4000:10]))
        yield here


def make_checkouts(folder, monkeypatch, site):
    toy_builds.plug_in(site)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    sys.modules.pop("stumps_plugin", None)
    commits = toy_builds.repository(folder, ["", "worse"])
    toy_builds.git(folder, "tag", "v1.0", commits[0])
    toy_builds.source(folder / "old-checkout")
    toy_builds.source(folder / "new-checkout", note="new")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(
            name, marks=[pytest.mark.nightly] * name.endswith(("docs/cost.md", "README.md", "README.md, builds"))
        )
        for name in SESSIONS
    ],
)
def test_commands(name, workplace, monkeypatch, tmp_path_factory):
    folder, lines = SESSIONS[name]
    if "--focus boosters" in "".join(lines) and not importlib.util.find_spec("boosters"):
        pytest.skip("boosters has no wheel for this platform")
    for suite in folder.glob("*.toml"):
        shutil.copy(suite, workplace)
    if "old-checkout" in lines[0]:
        make_checkouts(workplace, monkeypatch, tmp_path_factory.mktemp("site"))
    for line in lines:
        words = smaller(line)
        done = cli(" ".join(words))
        assert done.exit_code == 0, f"{line}\n{done.output}"
        for flag, value in pairwise(words):
            assert flag not in ("-o", "--output", "--results") or Path(value).stat().st_size, line
