"""The package as a stranger gets it: in a new environment, outside the checkout, with no settings.ini."""

import os
import shutil

import pytest
from toy import ROOT, run

UV = shutil.which(os.environ.get("UV", "uv")) or shutil.which("uv")
PROGRAM = """
import boosters_eval as b
assert "site-packages" in b.__file__
results = b.compare("abalone", libraries=["lightgbm"], seeds=1, n_estimators=5, in_process=True)
assert b.check_baseline(results, b.record_baseline(results, "python.json"), tolerance=0).passed
"""


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not UV, reason="needs uv")
@pytest.mark.parametrize(("python", "source"), [("3.11", "wheel"), ("3.12", "git")])
@pytest.mark.nightly
def test_installed_elsewhere(here, python, source):
    found = run(UV, "python", "find", "--system", "--no-project", python, cwd=ROOT)
    if found.returncode or (source == "git" and not (ROOT / ".git").exists()):
        pytest.skip(f"needs Python {python} and a git checkout")
    succeed(UV, "venv", "--python", found.stdout.strip(), here / "env", cwd=ROOT)
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        succeed(UV, "build", "--out-dir", here / "dist", cwd=ROOT)  # by way of the source distribution
        [package] = (here / "dist").glob("*.whl")
    (here / "locked.txt").write_text(succeed(UV, "export", "--frozen", "--no-hashes", "--no-emit-project", cwd=ROOT))
    install = [UV, "pip", "install", "--python", "env/bin/python", "--no-deps"]
    install += ["--link-mode", "copy"]  # a new hard link would touch the files of the environment that other tests use
    succeed(*install, "--requirement", "locked.txt", package)  # the lock has the small build of XGBoost

    command = here / "env/bin/boosters-eval"
    shown = succeed(command, "quick", "--seeds", "1", "--trees", "10", "-o", "report.md")
    assert "| california | RMSE" in (here / "report.md").read_text()
    assert python != "3.11" or "boosters is not installed" in shown
    succeed(command, "baseline", "record", "--suite", "minimal", "--output", "b.json", "--in-process")
    assert "No regressions" in succeed(command, "baseline", "check", "--baseline", "b.json", "--in-process")
    succeed(here / "env/bin/python", "-c", PROGRAM)
    succeed(command, "init")
    assert (here / "nbs/check.ipynb").stat().st_size > 0
