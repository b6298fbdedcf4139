from importlib.util import find_spec
from unittest import mock

import pytest
from toy_builds import git, repository, source, wheel

from boosters_eval import ConfigError
from boosters_eval.installs import cache, cached_builds, install, installed_build, is_build, remove_builds, runner_for


def bug_of(build):
    return (build.folder / "stumps.py").read_text().split("BUG, NOTE = ")[1].split(",")[0].strip("'")


def no_installer():
    return mock.patch.object(cache, "_uv_install", side_effect=AssertionError("installed again"))


def test_a_wheel_is_installed_once_and_outside_the_environment(here, monkeypatch):
    path = wheel(here / "with space")
    build = install(path)
    assert (build.package, build.version, build.origin, runner_for(build)) == ("stumps", "1.0", str(path), "stumps")
    assert find_spec("stumps") is None
    with no_installer():
        assert install(path) == build
    monkeypatch.syspath_prepend(build.folder)
    same_files = installed_build("stumps")
    assert (same_files.fingerprint, same_files.origin, same_files.folder) == (build.fingerprint, build.origin, None)


def test_files_that_changed_in_the_cache_are_installed_again(here):
    path = wheel(here / "a", "slow")
    (install(path).folder / "stumps.py").write_text("")
    assert bug_of(install(path)) == "slow"


def test_a_source_folder_is_built_again_when_its_repository_changes(here):
    [commit] = repository(here / "repo", [""], package="python")
    assert install("repo/python").commit == commit
    with no_installer():
        install("repo/python")
        (here / "repo/native.c").touch()
        with pytest.raises(AssertionError, match="installed again"):
            install("repo/python")
    source(here / "repo/python", "worse")
    edited = install("repo/python")
    assert (bug_of(edited), edited.commit) == ("worse", f"{commit}-dirty")


def test_a_branch_is_followed_and_a_commit_is_not(here):
    first, second = repository(here / "repo", ["", "slow"])
    url = f"git+{(here / 'repo').as_uri()}"
    assert (install(f"{url}@main").commit, bug_of(install(f"{url}@{first}"))) == (second, "")
    source(here / "repo", "worse")
    git(here / "repo", "commit", "-am", "More")
    assert bug_of(install(f"{url}@main")) == "worse"
    with no_installer():
        assert install(f"{url}@{first}").commit == first


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("./broken", "expected ';' before"),
        ("stumps==1.0", "only local and cached builds"),
        ("dist/none.whl", "no such file"),
        ("./", "no pyproject.toml"),
        ("--index-url=x", "is not a build"),
    ],
)
def test_what_cannot_be_installed_says_why_and_leaves_nothing(here, spec, words):
    source(here / "broken", "unbuildable")
    with pytest.raises(ConfigError, match=words):
        install(spec)
    assert not list(cache._home().glob("*"))


def test_a_name_is_not_a_build_even_beside_a_folder_of_that_name(here):
    source(here / "xgboost"), source(here / "mine")
    assert [is_build(text) for text in ("xgboost", "./xgboost", "mine", "lightgmb")] == [False, True, True, False]


def test_removing(here):
    old, new = install(wheel(here / "a")), install(wheel(here / "b", "slow"))
    with pytest.raises(ConfigError, match="unknown cached build"):
        remove_builds([old.fingerprint[:8], "nothing"])
    assert remove_builds([old.fingerprint[:8]]) == [old]
    assert (cached_builds(), old.folder.exists()) == ([new], False)
