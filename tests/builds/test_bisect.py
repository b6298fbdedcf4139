import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import ROOT, cli
from toy_builds import git, repository, source, state, wheel

from boosters_eval.builds import bisecting
from boosters_eval.builds.revisions import commits_between
from boosters_eval.status import Status

SMALL = "-d synthetic_reg_small --trees 8 --seeds 2 --jobs 1 --only quality"


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(1, 39), st.sets(st.integers(1, 38), max_size=12))
def test_the_search_never_misses_the_culprit(n, culprit, skipped):
    culprit, asked = min(culprit, n - 1), []

    def ask(i):
        asked.append(i)
        return Status.SKIPPED if i in skipped else Status.REGRESSION if i >= culprit else Status.OK

    found = bisecting.search(n, ask)
    assert culprit in found and set(found[:-1]) <= skipped
    assert len(set(asked)) == len(asked) <= (n - 2).bit_length() + len(skipped & set(asked)) * 2


@pytest.mark.nightly
def test_a_repository_is_bisected_untouched_and_resumed(here, monkeypatch):
    commits = repository(here / "repo", ["", "", "unbuildable", "", "worse", "worse"], package="python")
    source(here / "repo/python", "crash")

    before, judge, judged = state(here / "repo"), bisecting.judge_build, []

    def interrupted_once(reference, build, rules, explain):
        judged.append(commits.index(build.commit))
        if judged == [5, 3, 4]:
            raise KeyboardInterrupt
        return judge(reference, build, rules, explain)

    monkeypatch.setattr(bisecting, "judge_build", interrupted_once)
    command = f"builds bisect --repo repo/python --good {commits[0]} --bad main {SMALL} -o found.json"
    assert cli(command).exit_code == 130
    done = cli(command)
    assert (done.exit_code, done.output.splitlines()[-1]) == (0, f"The first bad build is {commits[4]} Change 4")
    assert judged == [5, 3, 4, 5, 4]
    found, stored = (json.loads(p.read_text()) for p in (here / "found.json", ROOT / "tests/formats/bisection-v1.json"))
    assert [step["answer"] for step in found["steps"]] == ["skipped", "good", "bad"]
    assert found.keys() >= stored.keys() and found["steps"][0].keys() >= stored["steps"][0].keys()
    assert state(here / "repo") == before


@pytest.mark.nightly
def test_a_list_whose_culprit_is_hidden_or_absent(here):
    good, bad = wheel(here / "good"), wheel(here / "bad", "worse")
    hidden = cli("builds bisect", good, source(here / "broken", "unbuildable"), bad, SMALL)
    assert (hidden.exit_code, f"one of: ./broken; ./bad/{bad.name}" in hidden.output) == (2, True), hidden.output
    reversed_ends = cli("builds bisect", bad, good, SMALL)
    assert (reversed_ends.exit_code, "no worse than the good end" in reversed_ends.output) == (3, True)


def test_a_defect_that_no_score_shows_is_sought_by_default(here, monkeypatch):
    monkeypatch.setattr("boosters_eval.audit.regressions.DEFAULT_CASES", 6)
    builds = [wheel(here / str(i), bug, note=i) for i, bug in enumerate(["", "one row", "one row"])]
    done = cli("builds bisect", *builds, SMALL.removesuffix("--only quality"))
    assert done.output.splitlines()[-1] == f"The first bad build is ./1/{builds[1].name}", done.output
    assert "audit/" in done.output and "RMSE" not in done.output


def test_a_merge_stands_for_its_side_branch(here):
    first, _ = repository(here / "repo", ["", ""])
    git(here / "repo", "checkout", "-b", "side", first)
    git(here / "repo", "commit", "--allow-empty", "-m", "Side")
    git(here / "repo", "checkout", "main")
    git(here / "repo", "merge", "side", "-m", "Merge")
    line = commits_between("repo", first, "main")
    assert [(s.name[41:], bool(s.merged)) for s in line] == [("Change 0", False), ("Change 1", False), ("Merge", True)]
    assert [s.name[41:] for s in commits_between("repo", "side", "main")] == ["Side", "Merge"]


@pytest.mark.nightly
def test_a_release_on_a_side_branch_is_bisected_from_the_merge_base(here):
    """The shape of XGBoost. Here the fault is older than the branch, and the release alone was repaired."""
    _, base, _ = repository(here / "repo", ["", "worse", "worse"], package="python")
    git(here / "repo", "checkout", "--detach", base)
    source(here / "repo/python")
    git(here / "repo", "commit", "-am", "Release")
    git(here / "repo", "tag", "v1")
    assert [s.name[41:] for s in commits_between("repo", "v1", "main")] == ["Release", "Change 1", "Change 2"]
    done = cli(f"builds bisect --repo repo/python --good v1 --bad main {SMALL}")
    assert "The merge base is bad already" in done.output, done.output
    assert done.output.splitlines()[-1] == f"The first bad build is {base} Change 1, or one before it"


@pytest.mark.parametrize("words", ["", "a==1", "a==1 a==2 --good x", "--repo . --good x", "--repo repo --good nothing"])
def test_bad_requests_are_exit_3(here, words):
    repository(here / "repo", [""])
    assert cli("builds bisect", words).exit_code == 3
