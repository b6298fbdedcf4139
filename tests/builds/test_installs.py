import json
from importlib.util import find_spec
from unittest import mock

import pytest
from toy_builds import git, repository, source, state, wheel

from boosters_eval import ConfigError
from boosters_eval.installs import (
    cache,
    cached_builds,
    install,
    installed_build,
    is_build,
    redact,
    remove_builds,
    runner_for,
)


def bug_of(build):
    return (build.folder / "stumps.py").read_text().split("BUG, NOTE = ")[1].split(",")[0].strip("'")


def no_installer():
    return mock.patch.object(cache, "install_into", side_effect=AssertionError("installed again"))


def test_a_wheel_is_installed_once_and_outside_the_environment(here, monkeypatch):
    path = wheel(here / "with space")
    build = install(path)
    assert (build.package, build.version, build.origin, runner_for(build)) == (
        "stumps",
        "1.0",
        f"./with space/{path.name}",
        "stumps",
    )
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
        (".../stumps-1.0-py3-none-any.whl", "name the build again"),
        ("git+file:.@main", "not a revision"),
        ("git+file:.@main#subdirectory=../x", "must lie inside"),
    ],
)
def test_what_cannot_be_installed_says_why_and_leaves_nothing(here, spec, words):
    source(here / "broken", "unbuildable")
    with pytest.raises(ConfigError, match=words):
        install(spec)
    assert not [path for path in cache._home().glob("*") if path.suffix != ".lock"]


def test_a_name_is_not_a_build_even_beside_a_folder_of_that_name(here):
    source(here / "xgboost"), source(here / "mine")
    assert [is_build(text) for text in ("xgboost", "./xgboost", "mine", "lightgmb")] == [False, True, True, False]


def test_removing(here):
    old, new = install(wheel(here / "a")), install(wheel(here / "b", "slow"))
    with pytest.raises(ConfigError, match="unknown cached build"):
        remove_builds([old.fingerprint[:8], "nothing"])
    assert remove_builds([old.fingerprint[:8]]) == [old]
    assert (cached_builds(), old.folder.exists()) == ([new], False)


def test_removing_all_deletes_only_our_own_files(here):
    build = install(wheel(here / "a"))
    home = build.folder.parent
    [record] = home.glob("*.json")
    theirs = [
        "notes.json",
        f"{'0' * len(record.stem)}.json",
        "work-7/a.txt",
        "lib-1.0-0123456789abcdef/lib.py",
        "x/y.json",
    ]
    for name in theirs:
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(json.dumps(json.loads(record.read_text()) | {"folder": "x"}))
    assert remove_builds() == [build]
    left = [path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"]
    assert sorted(left) == sorted(theirs)


def test_compiler_flags_and_the_command_are_part_of_the_key(here, monkeypatch):
    plain = install(source(here / "a"))
    monkeypatch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", "7")
    with no_installer():
        assert install("./a") == plain
        with pytest.raises(AssertionError, match="installed again"):
            install("./a", "make wheel")
    monkeypatch.setenv("CXXFLAGS", "-O0")
    assert "FLAGS = '-O0'" in (install("./a").folder / "stumps.py").read_text()


def test_a_source_folder_behind_a_symbolic_link_is_built_again(here):
    (here / "elsewhere").mkdir()
    (here / "elsewhere/kernel.c").write_text("1")
    source(here / "a").joinpath("native").symlink_to(here / "elsewhere")
    (here / "a/stumps_again.py").symlink_to(here / "a/backend.py")
    (here / "a/loop").symlink_to(here)
    assert (install("./a").folder / "kernel.c").read_text() == "1"
    (here / "elsewhere/kernel.c").write_text("2")
    assert (install("./a").folder / "kernel.c").read_text() == "2"


def test_what_earlier_builds_left_is_not_packed_and_the_folder_is_only_read(here):
    repository(here / "repo", [""], package="python")
    for name, text in {".gitignore": "lib/", "lib/libstumps.so": "", "python/build/deleted.py": ""}.items():
        (here / "repo" / name).parent.mkdir(exist_ok=True)
        (here / "repo" / name).write_text(text)
    (here / "repo/python/build/lib").symlink_to(".")
    (here / "repo/python/stumps_new.py").touch()
    before = state(here / "repo")
    assert {path.name for path in install("repo/python").folder.glob("*.[ps][yo]")} == {"stumps.py", "stumps_new.py"}
    assert state(here / "repo") == before


def test_a_script_builds_each_commit_with_its_own_submodule(here, monkeypatch):
    """The shape of LightGBM: no installable folder, and submodules whose URLs cannot be reached."""
    repo, commits = here / "repo", []
    repository(repo / "core", [""])
    source(repo / "python")
    (repo / "build.sh").write_text(
        "mkdir dist; git describe --tags > core/version.c; cd python\n"
        "python -c 'import backend; backend.build_wheel(\"../dist\")'"
    )
    (repo / ".gitmodules").write_text('[submodule "core"]\npath = core\nurl = https://example.invalid/core.git\n')
    git(repo, "init")
    for version in "12":
        (repo / "core/tree.c").write_text(version)
        for folder in (repo / "core", repo):
            git(folder, "add", "--all")
            git(folder, "commit", "-m", version)
        git(repo, "tag", f"v{version}")
        commits.append(git(repo, "rev-parse", "HEAD"))
    git(repo, "submodule", "absorbgitdirs")
    before = state(repo)
    with pytest.raises(ConfigError, match="give --build-command"):
        install("git+file:repo@v1")
    monkeypatch.setenv("BOOSTERS_EVAL_BUILD_COMMAND", "sh build.sh")
    monkeypatch.setenv("GIT_DIR", str(repo / ".git"))  # as in a git hook
    for spec, version in (("git+file:repo@v1", "1"), ("./repo", "2")):
        build = install(spec)
        assert [(build.folder / name).read_text().strip() for name in ("tree.c", "version.c")] == [
            version,
            f"v{version}",
        ]
        assert (build.commit, build.notes) == (commits[int(version) - 1], ())
    assert state(repo) == before
    monkeypatch.delenv("GIT_DIR")
    git(here, "clone", "repo", "bare of submodules")
    for spec in ("git+file:bare of submodules", "./bare of submodules"):
        assert "without its submodule core" in install(spec).notes[0]


def test_a_partial_clone_is_built(here):
    first, _ = repository(here / "origin", ["slow", ""])
    git(here / "origin", "config", "uploadpack.allowFilter", "true")
    git(here, "clone", "--filter=blob:none", (here / "origin").as_uri(), "partial")
    assert bug_of(install(f"git+file:partial@{first}")) == "slow"


def test_a_remote_repository_is_fetched_and_its_token_is_kept_nowhere(here, monkeypatch):
    [commit] = repository(here / "origin", ["slow"])
    url = "https://me:s3cret@example.invalid/stumps.git"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'url.{here / 'origin'}.insteadOf={url}'")
    monkeypatch.setenv("BOOSTERS_EVAL_OFFLINE", "0")
    build = install(f"stumps @ git+{url}@main")
    assert (build.origin, bug_of(build)) == (f"git+https://example.invalid/stumps.git@{commit}", "slow")
    assert "s3cret" not in repr(build) and not any(b"s3cret" in data for data in state(cache._home()).values())
    monkeypatch.setenv("BOOSTERS_EVAL_OFFLINE", "1")
    with no_installer():
        assert install("git+https://example.invalid/stumps.git@main").commit == commit
    remove_builds()
    assert not [path for path in cache._home().iterdir() if path.is_dir()]


def test_uv_reads_the_projects_settings_and_not_those_above(here, monkeypatch):
    (here / "uv.toml").write_text("this is not TOML")
    source(project := here / "project")
    monkeypatch.setenv("BOOSTERS_EVAL_CACHE", str(here / "cache"))
    monkeypatch.chdir(project)
    assert install(".").package == "stumps"
    settings = f'no-index = true\nfind-links = ["{wheel(here / "index").parent}"]\n'
    (project / "pyproject.toml").write_text(
        f"[tool.uv]\n{settings}override-dependencies = [\"stumps; python_version < '3'\"]"
    )
    assert install("stumps==1.0").origin == "stumps==1.0"


def test_a_member_of_a_uv_workspace_is_built_from_its_root(here):
    """The shape of boosters, whose workspace also has a package with our name."""
    (here / "packages/boosters-eval").mkdir(parents=True)
    (here / "packages/boosters-eval/pyproject.toml").write_text('project = {name = "boosters-eval", version = "0"}')
    (here / "pyproject.toml").write_text(
        'project = {name = "all", version = "0"}\n[tool.uv]\npackage = false\nworkspace.members = ["packages/*"]\n'
        "sources = {stumps.workspace = true, boosters-eval.workspace = true}"
    )
    repository(here, ["slow", ""], package="packages/python")
    assert bug_of(install("git+file:.@HEAD~#subdirectory=packages/python")) == "slow"
    assert not git(here, "status", "--porcelain")


def test_an_undeclared_import_is_named(here):
    assert install(wheel(here / "a")).notes == ()
    (here / "a/stumps.py").write_text("import jinja2")
    assert install("./a").notes == ("stumps 1.0 imports jinja2, but does not declare it as a dependency",)


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("git+https://tok@h.org/a.git@v1#subdirectory=py", "git+https://h.org/a.git@v1#subdirectory=py"),
        ("git+https://me:p@ss@h.org/a.git@v1", "git+https://h.org/a.git@v1"),
        ("git+https://me:p/ss@h.org/a.git@v1", "git+https://h.org/a.git@v1"),
        ("git+ssh://me:pw@h.org/a.git", "git+ssh://h.org/a.git"),
        ("git+ssh://git@h.org/a.git@v1", None),
        ("git+https://h.org:8443/a.git@fix/bins", None),
        ("a @ https://h.org/a.whl?sig=s#sha256=0", "a @ https://h.org/a.whl#sha256=0"),
        ("/srv/Jo Doe/a.whl", ".../a.whl"),
        ("{here}/dist/a.whl", "./dist/a.whl"),
        ("git+file://{here}@fix/bins#subdirectory=a/b", "git+file:.@fix/bins#subdirectory=a/b"),
        ("git+file:///srv/Jo Doe/job@2/lib@v1", "git+file:.../lib@v1"),
        ("run -l /srv/jo/a --library=/srv/jo/b '/srv/Jo Doe/c'", "run -l .../a --library=.../b '.../c'"),
        ('File "/srv/jo/a.py", line 3: /srv/jo/b.so: no symbol', 'File ".../a.py", line 3: .../b.so: no symbol'),
        ("C:\\Users\\jo\\a.whl", ".../a.whl"),
        ("iris/gbdt [x]: 1 / 2, ../lib and ./a/b", None),
    ],
)
def test_tokens_and_absolute_paths_are_removed(here, text, public):
    assert redact(text.format(here=here)) == (public or text) == redact(public or text)
