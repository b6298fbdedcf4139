import json
import os
import pty
import subprocess
import sys

import pandas as pd
import pytest
from toy import ROOT, cli, run, script

from boosters_eval.cli.flags import TableFlags
from boosters_eval.tables import TableOptions


def test_help_and_the_bare_package_load_no_heavy_library():
    probe = (
        "import sys, boosters_eval, boosters_eval.papermill_hook, boosters_eval.cli as c\n"
        "try: c.app(['compare', '--help'])\n"
        "except SystemExit: print({'numpy', 'pandas', 'sklearn', 'papermill', 'matplotlib'} & set(sys.modules))"
    )
    assert run(sys.executable, "-c", probe).stdout.endswith("set()\n")
    assert "baseline" in run(sys.executable, "-m", "boosters_eval", "--help").stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("quik", "quick"),
        ("quick --sedes 3", "--seeds"),
        ("quick --seeds 0", "seeds"),
        ("quick --seeds x", "--seeds"),
        ("quick --lr -0.1", "learning_rate"),
        ("quick --lr nan", "learning_rate"),
        ("quick --trees 0", "--trees"),
        ("quick --jobs 0", "jobs"),
        ("quick --repeats 2", "--timing"),
        ("quick -l xgbost", "did you mean 'xgboost'"),
        ("quick -d califonia", "did you mean 'california'"),
        ("quick -b gblinaer", "did you mean 'gblinear'"),
        ("quick --design holdot", "did you mean 'holdout'"),
        ("quick --design group", "group"),
        ("quick --params default", "did you mean 'defaults'"),
        ("quick --metric pinball", "applies to none"),
        ("quick -o file/r.md", "cannot write"),
        ("quick -o r.pdf", ".md or .html"),
        ("quick --results r.txt", ".csv"),
        ("run ful", "did you mean 'full'"),
        ("run none.toml", "cannot read"),
        ("ablation grwth", "did you mean 'growth'"),
        ("ablation booster -b componentwise", "no candidate"),
        ("compare", "name a data set"),
        ("compare none.csv", "none.csv"),
        ("compare file", "empty"),
        ("compare d.csv --target revenu", "did you mean 'revenue'"),
        ("compare d.csv --results d.csv", "also an input"),
        ("report none.json", "cannot read"),
        ("list dataset", "datasets"),
        ("baseline record --suite quick -o file/b.json", "cannot write"),
        ("baseline check --baseline b.json -o b.json", "also an input"),
        ("parity -l xgbost", "did you mean 'xgboost'"),
    ],
)
def test_a_mistake_is_exit_3_before_any_training(here, monkeypatch, line, words):
    monkeypatch.setattr("boosters_eval.execution.run._complete", lambda *_: pytest.fail("it trained"))
    (here / "file").touch()
    (here / "d.csv").write_text("size,revenue\n1,2\n3,4\n")
    done = cli(line)
    assert (done.exit_code, words in done.output, "Traceback" in done.output) == (3, True, False), done.output


def test_a_failed_trial_is_exit_2_with_the_report_written(toy, here):
    toy.build("raise", seed=43)
    line = "compare synthetic_reg_small -l toy --seeds 3 -o r.md --results r.csv --in-process"
    quiet, verbose = cli(line), cli(line, "--verbose")
    assert (quiet.exit_code, "Traceback" in quiet.output, "toylib.py" in verbose.output) == (2, False, True)
    assert pd.read_csv("r.csv")["status"].tolist() == ["ok", "failed", "ok"]
    assert "toy exploded" in (here / "r.md").read_text()


def test_an_ablation_gives_each_variant_a_row(here):
    done = cli("ablation growth -d synthetic_reg_small -l lightgbm --seeds 2 --trees 5 --in-process -o a.md")
    assert done.exit_code == 0
    assert all(f"\n| {variant} | " in (here / "a.md").read_text() for variant in ("depthwise", "leafwise"))
    assert (here / "a_files/ablation.svg").exists()


def test_every_way_to_read_a_table_has_its_flag():
    assert set(vars(TableFlags())) == set(TableOptions.model_fields)


@pytest.mark.nightly
def test_listing_and_parity():
    assert all(
        word in cli("list", what).output for what, word in {"suites": "threading", "libraries": "gblinear"}.items()
    )
    done = cli("parity -l xgboost -l lightgbm --probe regression")
    assert (done.exit_code, "1 agree" in done.output) == (0, True)


def under_a_pty(*command):
    leader, follower = pty.openpty()
    process = subprocess.Popen(
        command, stdin=follower, stdout=follower, stderr=follower, env=os.environ | {"TERM": "xterm"}
    )
    os.close(follower)
    chunks = []
    try:
        while chunk := os.read(leader, 4096):
            chunks.append(chunk)
    except OSError:  # Linux ends a pty's output with an error
        pass
    os.close(leader)
    return process.wait(), b"".join(chunks).decode()


@pytest.mark.nightly
def test_the_terminal_shows_a_bar_and_the_summary(here):
    code, shown = under_a_pty(script("boosters-eval"), "minimal", "-l", "lightgbm", "-o", "r.md")
    assert (code, "] 0 of 4 fits" in shown, "Which model is best" in shown) == (0, True, True)
    assert "boosters-eval minimal -l lightgbm -o r.md" in (here / "r.md").read_text()


def test_papermill_works_as_typed_in_a_terminal(here):
    assert cli("init").exit_code == 0
    source = (here / "nbs/report.ipynb").read_bytes()
    narrowed = "-p libraries xgboost,lightgbm -p boosters gbdt -p datasets iris,diabetes -p seeds 2"
    code, shown = under_a_pty(script("papermill"), *f"nbs/report.ipynb -p suite full {narrowed}".split())
    assert (code, "8 trials ok" in shown) == (0, True), shown
    assert f"papermill nbs/report.ipynb -p suite full {narrowed}" in (here / "reports/full.md").read_text()
    assert (here / "reports/full.html").exists()

    piped = run(script("papermill"), "nbs/report.ipynb", "-p", "suit", "full", input="")
    assert (piped.returncode, "did you mean 'suite'" in piped.stderr, "Traceback" in piped.stderr) == (3, True, False)
    assert (here / "nbs/report.ipynb").read_bytes() == source


@pytest.mark.nightly
def test_the_hook_leaves_other_notebooks_alone(here):
    (here / "report.ipynb").write_text("{}")
    code, shown = under_a_pty(script("papermill"), "report.ipynb")
    assert (code, "OUTPUT_PATH" in shown) == (2, True)


@pytest.mark.parametrize(
    "path", [ROOT / "nbs/report.ipynb", ROOT / "nbs/check.ipynb", *(ROOT / "nbs/studies").glob("*.ipynb")]
)
def test_papermill_notebooks_keep_their_parameters_tag(path):
    assert sum("parameters" in cell["metadata"].get("tags", []) for cell in json.loads(path.read_text())["cells"]) == 1


def test_a_refusal_imports_nothing_that_only_a_report_needs():
    done = run(sys.executable, "-X", "importtime", "-m", "boosters_eval", "quick", "--seeds", "900000")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 3 and "pandas" in imported
    assert not imported & {"matplotlib", "scipy.stats", "sklearn"}
