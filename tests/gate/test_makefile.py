import shutil

import pytest
from toy import ROOT, run


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("target", ["gate", "test", "report", "baselines"])
def test_no_target_replaces_a_library_that_is_there(here, monkeypatch, target):
    monkeypatch.delenv("UV_PROJECT_ENVIRONMENT", raising=False)
    for name in ("boosters-0.2.dev0", "xgboost-3.5.0"):
        (here / f".venv/lib/python3.12/site-packages/{name}.dist-info").mkdir(parents=True)
    (here / "uv").write_text("#!/bin/sh\n")
    (here / "uv").chmod(0o755)
    lines = run("make", "-n", "-f", ROOT / "Makefile", target, "UV=./uv").stdout.splitlines()
    [sync] = [line for line in lines if "uv sync" in line]
    assert "--inexact" in sync
    assert [word.strip() for word in sync.split("--no-install-package")[1:]] == ["boosters", "xgboost", "xgboost_cpu"]
    assert all("uv run --no-sync" in line for line in lines if "uv run" in line)
