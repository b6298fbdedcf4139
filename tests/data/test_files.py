"""Writing never costs a user a file, its permissions, or a stray temporary file."""

import os
import subprocess
import sys

import pytest

from boosters_eval.errors import ConfigError
from boosters_eval.files import atomic_path, protect_inputs, remove_previous, rename_previous, write_file
from boosters_eval.suite import load_suite


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("renamed", [False, True])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode, renamed):
    write_file(path := tmp_path / "r.md", "old").chmod(mode)
    if renamed:
        rename_previous(path)
    with atomic_path(path) as temporary:
        temporary.write_text("new")
        assert temporary.stat().st_mode & 0o077 == 0
    assert path.stat().st_mode & 0o777 == mode


def test_the_next_write_removes_what_a_killed_one_left_but_not_a_live_one(tmp_path):
    code = "import os, sys, boosters_eval.files as f\nwith f.atomic_path(sys.argv[1]): os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", code, tmp_path / "killed"])
    assert len(list(tmp_path.iterdir())) == 1
    with atomic_path(tmp_path / "slow") as slow:
        slow.write_text("half")
        write_file(tmp_path / "quick", "done")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"slow": "half", "quick": "done"}


@pytest.mark.parametrize("exists", [False, True])
def test_a_previous_file_that_the_run_did_not_make_stays(tmp_path, exists):
    path, own = tmp_path / "r.md", write_file(tmp_path / "r.md.previous", "mine")
    if exists:
        path.write_text("old")
    rename_previous(path)
    write_file(path, "new")
    remove_previous(path)
    assert sorted(tmp_path.iterdir()) == [path, own] and own.read_text() == "mine"


def test_an_input_is_protected_under_every_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert write_file("~/data/train", "1 1:2").expanduser().is_file()
    os.symlink("data", "soft")
    os.link("data/train", "hard")
    for output in ("~/data/train", "soft/train", "hard", "soft/../data/train", "data/train.query"):
        for source in ("~/data/train", "data/train"):
            with pytest.raises(ConfigError, match="also an input"):
                protect_inputs([output], [None, source])
    with pytest.raises(ConfigError, match="also an input"):
        protect_inputs(["soft/results.parquet"], ["data"])
    protect_inputs(["data/report.md", "train"], ["data", "data/train"])


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "a = " + "{b = " * 5000, "a." * 5000 + "a = 1"], ids="[{.")
def test_a_deeply_nested_suite_file_is_refused(tmp_path, text):
    with pytest.raises(ConfigError, match="nested"):
        load_suite(write_file(tmp_path / "deep.toml", text))
