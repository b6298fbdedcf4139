"""`init`, and the commands of its workflows, run as GitHub would in a repository with a planted regression."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from toy import ROOT, cli, run
from toy_builds import PLUGIN, git, repository, source

from boosters_eval.cli.project import find_project
from boosters_eval.suite import GATE_SUITE, load_suite

SUITE = 'name = "s"\ndatasets = ["synthetic_reg_small"]\nseeds = 2\nlibraries = ["."]\n[training]\nn_estimators = 8\n'
LIBRARY = '[project]\nname = "{}"\n'


def job(here, workflow, commit, without, **variables):
    """Run a workflow's own steps in a fresh checkout. `without` is replaced, where it would only cost time."""
    checkout = here / f"checkout {len(list(here.glob('checkout*')))}"
    git(here, "clone", "origin", checkout)
    git(checkout, "checkout", "--detach", commit)
    (checkout / "suite.toml").write_text(SUITE)
    [definition] = yaml.safe_load((here / "origin/.github/workflows" / workflow).read_text())["jobs"].values()
    variables |= definition["env"] | {"GITHUB_STEP_SUMMARY": str(checkout / "summary")}
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (checkout / "summary").write_text("An earlier command wrote this.\n")
    for step in definition["steps"]:
        if "run" in step and not step["name"].startswith("Install"):
            done = run("bash", "-e", "-c", step["run"].replace(*without), cwd=checkout, env=os.environ | variables)
            if done.returncode:
                break
    return done, checkout


@pytest.mark.nightly
def test_a_pull_request_fails_for_its_own_regression_with_the_runner_of_its_build(here):
    origin = here / "origin"
    source(origin, "slow")
    (origin / "stumps_runner.py").write_text(PLUGIN)
    with (origin / "pyproject.toml").open("a") as file:
        file.write('[project.entry-points."boosters_eval.runners"]\nown = "stumps_runner:StumpsRunner"\n')
    git(origin, "init", "--initial-branch=main")
    for branch, bug in (("main", "'slow'"), ("fork", "'worse'")):
        git(origin, "checkout", "-B", branch)
        (origin / "stumps.py").write_text((origin / "stumps.py").read_text().replace("= 'slow'", f"= {bug}"))
        git(origin, "add", "--all")
        git(origin, "commit", "-m", branch)
    git(origin, "checkout", "main")
    git(origin, "commit", "--allow-empty", "-m", "Someone else's")
    base = git(origin, "rev-parse", "HEAD")
    git(origin, "merge", "fork", "-m", "Merge")
    assert cli("init origin").exit_code == 0
    quality = ("--suite", "--only quality --suite")
    done, checkout = job(here, "boosters-eval.yml", "main", quality, PYTHONPATH=str(ROOT))
    assert done.returncode == 1, done.stdout + done.stderr
    summary = (checkout / "summary").read_text()
    assert summary.startswith("An earlier command") and "part at round 3 of 8" in summary and base in summary
    assert "synthetic_reg_small/gbdt [own]" in done.stdout
    assert ElementTree.parse(checkout / "reports/builds.xml").getroot()[0].attrib["failures"] == "1"


@pytest.mark.nightly
def test_the_history_has_every_commit_and_names_the_bad_one(here):
    commits = repository(here / "origin", ["", "unbuildable", "worse"])
    assert cli("init origin").exit_code == 0
    runs = [job(here, "boosters-eval-history.yml", commit, ("--timing", "")) for commit in commits[::2]]
    (first, _), (second, checkout) = runs
    assert (first.returncode, second.returncode) == (0, 1), first.stderr + second.stderr
    assert second.stdout.splitlines()[-1].endswith(f"did not build or run: {commits[1]}")
    assert f"(worse) between {commits[0][:10]} and {commits[2][:10]}" in (checkout / "summary").read_text()
    assert len(git(here / "origin", "ls-tree", "boosters-eval-history").splitlines()) == 2


def test_no_workflow_needs_what_a_fork_does_not_get(here):
    assert cli("init --source git+https://s3cret@example.org/boosters-eval@v1").exit_code == 0
    for path in [*here.glob(".github/workflows/*"), *ROOT.glob(".github/workflows/*")]:
        assert yaml.safe_load(text := path.read_text())["jobs"]
        assert not [word for word in ("vars.", "secrets.", "base.sha", "s3cret") if word in text]


@pytest.mark.parametrize(
    ("files", "folder", "package", "command"),
    [
        ({"python-package": "xgboost", "doc": "pages"}, "python-package", "xgboost", ""),
        ({"python-package": "lightgbm"}, ".", "lightgbm", "sh build-python.sh bdist_wheel"),
        ({"packages/a": "a", "packages/boosters-python": "boosters"}, "packages/boosters-python", "boosters", ""),
        ({".": "My.Trees"}, ".", "my_trees", ""),
        ({}, ".", "", ""),
    ],
)
def test_the_package_of_a_repository_is_found(here, files, folder, package, command):
    (here / "build-python.sh").touch()
    (here / "pyproject.toml").write_text("[tool.ruff]")
    for path, name in files.items():
        (here / path).mkdir(parents=True, exist_ok=True)
        (here / path / "pyproject.toml").write_text(LIBRARY.format(name))
    project = find_project(here)
    assert (project.folder, project.package, project.build_command) == (folder, package, command)
    assert cli("init").exit_code == 0
    suite = load_suite("suite.toml")
    assert (suite.datasets, suite.training, suite.seeds) == (GATE_SUITE.datasets, GATE_SUITE.training, GATE_SUITE.seeds)
    assert (here / "my_trees_runner.py").exists() == (package == "my_trees")


def test_the_steps_after_init_gate_a_library_that_we_have_never_seen(here):
    def command(words):
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return run(Path(sys.executable).with_name("boosters-eval"), *words.split(), cwd=here, env=environment)

    repository(here, [""])
    assert "Fill in train and predict in stumps_runner.py" in command("init").stdout
    runner = (here / "stumps_runner.py").read_text()
    runner = runner.replace('raise NotImplementedError("fill in train()', "return stumps.fit(X, y, 8)  #")
    runner = runner.replace(
        'raise NotImplementedError("fill in predict()', "return __import__('stumps').predict(model, X)  #"
    )
    (here / "stumps_runner.py").write_text(runner)
    small = "-d synthetic_reg_small --seeds 1 --jobs 1"
    recorded = command(f"baseline record --suite suite.toml {small} --output baselines/main.json")
    assert recorded.returncode == 0, recorded.stdout + recorded.stderr
    with (here / "stumps.py").open("a") as file:
        file.write("def predict(model, X): return 0 * X[:, 0]\n")
    checked = command("baseline check --baseline baselines/main.json")
    assert checked.returncode == 1, checked.stdout + checked.stderr
