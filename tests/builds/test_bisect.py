import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import ROOT, cli
from toy_builds import git, repository, source, wheel

from boosters_eval.builds import bisecting
from boosters_eval.builds.revisions import commits_between

SMALL = "-d synthetic_reg_small --trees 8 --seeds 2 --jobs 1 --only quality"


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(1, 39), st.sets(st.integers(1, 38), max_size=12))
def test_the_search_never_misses_the_culprit(n, culprit, skipped):
    culprit, asked = min(culprit, n - 1), []

    def ask(i):
        asked.append(i)
        return "skipped" if i in skipped else "bad" if i >= culprit else "good"

    found = bisecting.search(n, ask)
    assert culprit in found and set(found[:-1]) <= skipped
    assert len(set(asked)) == len(asked) <= (n - 2).bit_length() + len(skipped & set(asked)) * 2


def test_a_repository_is_bisected_untouched_and_resumed(here, monkeypatch):
    commits = repository(here / "repo", ["", "", "unbuildable", "", "worse", "worse"], package="python")
    source(here / "repo/python", "crash")

    def state():
        return {path: path.read_bytes() for path in (here / "repo").rglob("*") if path.is_file()}

    before, judge, judged = state(), bisecting.judge_builds, []

    def interrupted_once(experiment, good, results, build, explain):
        judged.append(commits.index(build.commit))
        if judged == [5, 3, 4]:
            raise KeyboardInterrupt
        return judge(experiment, good, results, build, explain)

    monkeypatch.setattr(bisecting, "judge_builds", interrupted_once)
    command = f"builds bisect --repo repo/python --good {commits[0]} --bad main {SMALL} -o found.json"
    assert cli(command).exit_code == 130
    done = cli(command)
    assert (done.exit_code, done.output.splitlines()[-1]) == (0, f"The first bad build is {commits[4]} Change 4")
    assert judged == [5, 3, 4, 5, 4]
    found, stored = (json.loads(p.read_text()) for p in (here / "found.json", ROOT / "tests/formats/bisection-v1.json"))
    assert [step["answer"] for step in found["steps"]] == ["skipped", "good", "bad"]
    assert found.keys() >= stored.keys() and found["steps"][0].keys() >= stored["steps"][0].keys()
    assert state() == before


def test_a_list_whose_culprit_is_hidden_or_absent(here):
    good, bad = wheel(here / "good"), wheel(here / "bad", "worse")
    hidden = cli("builds bisect", good, source(here / "broken", "unbuildable"), bad, SMALL)
    assert (hidden.exit_code, f"one of: {here / 'broken'}; {bad}" in hidden.output) == (2, True), hidden.output
    reversed_ends = cli("builds bisect", bad, good, SMALL)
    assert (reversed_ends.exit_code, "no worse than the good end" in reversed_ends.output) == (3, True)


def test_a_merge_stands_for_its_side_branch(here):
    first, _ = repository(here / "repo", ["", ""])
    git(here / "repo", "checkout", "-b", "side", first)
    git(here / "repo", "commit", "--allow-empty", "-m", "Side")
    git(here / "repo", "checkout", "main")
    git(here / "repo", "merge", "side", "-m", "Merge")
    line = commits_between("repo", first, "main")
    assert [(s.name[41:], bool(s.merged)) for s in line] == [("Change 0", False), ("Change 1", False), ("Merge", True)]
    assert [s.name[41:] for s in commits_between("repo", "side", "main")] == ["Side", "Merge"]


@pytest.mark.parametrize("words", ["", "a==1", "a==1 a==2 --good x", "--repo . --good x", "--repo repo --good nothing"])
def test_bad_requests_are_exit_3(here, words):
    repository(here / "repo", [""])
    assert cli("builds bisect", words).exit_code == 3
