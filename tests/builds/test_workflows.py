"""The commands of the workflows that `init` writes, run as GitHub would in a repository with a planted regression."""

import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from toy import cli, run
from toy_builds import git, repository

SUITE = 'name = "s"\ndatasets = ["synthetic_reg_small"]\nseeds = 2\n[training]\nn_estimators = 8\n'


@pytest.fixture
def commits(here):
    commits = repository(here / "origin", ["", "worse"])
    assert cli("init origin").exit_code == 0
    return commits


def job(here, workflow, commit, without="", **variables):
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
        if "run" in step and step["name"] != "Install boosters-eval":
            done = run("bash", "-e", "-c", step["run"].replace(*without), cwd=checkout, env=os.environ | variables)
            if done.returncode:
                break
    return done, checkout


def test_a_pull_request_with_a_regression_fails(here, commits):
    quality = ("--suite", "--only quality --suite")
    done, checkout = job(here, "boosters-eval.yml", commits[1], quality, BASE=commits[0])
    assert done.returncode == 1, done.stdout + done.stderr
    summary = (checkout / "summary").read_text()
    assert summary.startswith("An earlier command") and "part at round 3 of 8" in summary
    assert ElementTree.parse(checkout / "reports/builds.xml").getroot()[0].attrib["failures"] == "1"


def test_the_history_is_kept_on_a_branch_and_names_the_commit(here, commits):
    for commit in commits:
        done, checkout = job(here, "boosters-eval-history.yml", commit, ("--timing", ""))
        assert done.returncode == 0, done.stdout + done.stderr
    assert f"(worse) at {commits[1][:10]}" in (checkout / "summary").read_text()
    assert len(git(here / "origin", "ls-tree", "boosters-eval-history").splitlines()) == 2
