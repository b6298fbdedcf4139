"""The gate against a library that is made worse, better, broken or absent, and against bad files."""

import json
from xml.etree import ElementTree

import pytest
from toy import ROOT, cli, run, script

from boosters_eval import SuiteConfig, record_baseline, run_suite
from boosters_eval.notebooks import run_gate, write_gate

ENTRY = "synthetic_reg_small/gbdt [toy]"
SABOTAGE = [
    ("fine", 0, "No regressions in 1 config (tolerance 0%)"),
    ("worse", 1, f"Regression detected in 1 config:\n  {ENTRY}: RMSE"),
    ("better", 0, f"Improved in 1 config:\n  {ENTRY}"),
    ("raise", 2, f"{ENTRY}: failed in 3 of 3 trials: RuntimeError: toy exploded"),
    ("abort", 2, f"{ENTRY}: failed in 1 of 3 trials: the worker process died of SIGABRT"),
    ("nan", 2, f"{ENTRY}: failed in 3 of 3 trials"),
    ("absent", 2, f"{ENTRY}: failed in 3 of 3 trials: toylib is not installed"),
]
UNDER_PAPERMILL = ("worse", "abort")  # one for each exit code of a failure; `make gate` runs a check that passes


@pytest.fixture
def baseline(toy, here):
    suite = SuiteConfig(name="t", datasets=["synthetic_reg_small"], libraries=["toy"], seeds=3)
    record_baseline(run_suite(suite, in_process=True), here / "main.json")
    toy.fits()
    return here / "main.json"


def sabotage(toy, mode):
    toy.build(mode, seed=44 if mode == "abort" else None)
    return "0" if mode == "fine" else "0.02"


def notebook(*parameters):
    return run(
        script("papermill"),
        ROOT / "nbs/check.ipynb",
        "-p",
        "baseline",
        "main.json",
        "-p",
        "audit",
        "False",
        *parameters,
    )


@pytest.mark.parametrize(("mode", "code", "words"), SABOTAGE)
def test_the_command(toy, baseline, here, mode, code, words):
    done = cli("baseline check --baseline main.json --tolerance", sabotage(toy, mode), "-o c.json -o c.xml -o summary")
    assert (done.exit_code, words in done.output) == (code, True), done.output
    assert json.loads((here / "c.json").read_text())["exit_code"] == code
    junit = ElementTree.parse(here / "c.xml").getroot()[0].attrib
    assert (junit["tests"], junit["failures"], junit["errors"]) == ("1", str(int(code == 1)), str(int(code == 2)))
    assert ("Quality gate: passed" in (here / "summary").read_text()) == (code == 0)


@pytest.mark.parametrize(("mode", "code", "words"), [c for c in SABOTAGE if c[0] not in UNDER_PAPERMILL])
@pytest.mark.nightly
def test_the_notebooks_code(toy, baseline, here, capsys, mode, code, words):
    assert write_gate(run_gate({"baseline": "main.json", "tolerance": float(sabotage(toy, mode))})) == code
    assert words in capsys.readouterr().out
    assert ENTRY in (here / "reports/check.html").read_text()


@pytest.mark.parametrize(
    ("mode", "code", "words"),
    [pytest.param(*c, marks=[pytest.mark.nightly] * (c[0] == "abort")) for c in SABOTAGE if c[0] in UNDER_PAPERMILL],
)
def test_the_notebook(toy, baseline, here, mode, code, words):
    done = notebook("-p", "tolerance", sabotage(toy, mode))
    assert (done.returncode, words in done.stdout) == (code, True), done.stdout + done.stderr
    assert ENTRY in (here / "reports/check.html").read_text()
    assert "synthetic_reg_small/gbdt" in (here / "reports/check.md").read_text()


def edited(change):
    def edit(text):
        change(document := json.loads(text))
        return json.dumps(document)

    return edit


def data(document):
    return document["datasets"]["synthetic_reg_small"]


def scores(document):
    return document["entries"][0]["scores"]["rmse"]


BAD_FILES = {
    "missing": (None, "cannot read baseline"),
    "empty": (lambda text: "", "is empty"),
    "cut short": (lambda text: text[:300], "corrupt"),
    "other JSON": (lambda text: "[]", "not a boosters-eval baseline"),
    "newer": (edited(lambda d: d.update(format_version=99)), "newer"),
    "no entries": (edited(lambda d: d.update(entries=[])), "no entries"),
    "entry twice": (edited(lambda d: d["entries"].append(d["entries"][0])), "twice"),
    "NaN score": (edited(lambda d: scores(d).update({"42": float("nan")})), "corrupt"),
    "null score": (edited(lambda d: scores(d).update({"42": None})), "lacks a finite rmse"),
    "lost score": (edited(lambda d: scores(d).pop("42")), "lacks rmse"),
    "direction": (edited(lambda d: d["metrics"]["rmse"].update(higher_is_better=True)), "wrong direction"),
    "data": (edited(lambda d: data(d).update(fingerprint="0")), f"{ENTRY}: the data has changed"),
    "splits": (edited(lambda d: data(d)["splits"].update({"43": "0"})), f"{ENTRY}: the splits have changed"),
    "seeds": (edited(lambda d: d["suite"].update(seeds=[42, 43])), f"{ENTRY}: the splits have changed"),
    "parameters": (edited(lambda d: d["suite"].update(max_depth=3)), "max_depth was 6, now 3"),
}


def spoil(path, case):
    edit, words = BAD_FILES[case]
    path.write_text(edit(path.read_text())) if edit else path.unlink()
    return words


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_exit_3_even_when_only_reporting(baseline, here, case):
    words = spoil(baseline, case)
    (here / "c.json").write_text('{"passed": true}')
    done = cli("baseline check --baseline main.json --no-fail-on-regression --in-process -o c.json")
    assert (done.exit_code, words in done.output) == (3, True), done.output
    assert not json.loads((here / "c.json").read_text())["passed"]


@pytest.mark.parametrize("case", BAD_FILES)
@pytest.mark.nightly
def test_a_bad_file_is_exit_3_in_the_notebooks_code(baseline, capsys, case):
    words = spoil(baseline, case)
    assert write_gate(run_gate({"baseline": "main.json"})) == 3
    assert words in capsys.readouterr().out


@pytest.mark.nightly
def test_a_bad_parameter_is_exit_3_under_papermill(baseline):
    mistyped = notebook("-p", "tolerence", "0.5")
    assert (mistyped.returncode, "did you mean 'tolerance'" in mistyped.stdout) == (3, True)


def test_only_reporting_hides_a_regression_but_no_error(toy, baseline):
    for mode, code in {"worse": 0, "raise": 2}.items():
        toy.build(mode)
        done = cli("baseline check --baseline main.json --no-fail-on-regression --in-process")
        assert (done.exit_code, ENTRY in done.output, "✅" in done.output) == (code, True, False)


@pytest.mark.nightly
def test_a_hang_is_exit_2(toy, baseline):
    toy.build("hang", seed=44)
    done = cli("baseline check --baseline main.json --timeout 2")
    assert (done.exit_code, f"{ENTRY}: timeout" in done.output) == (2, True)


def test_record_and_check_never_use_the_store(toy):
    assert cli("compare synthetic_reg_small -l toy --seeds 2").exit_code == 0
    assert cli("baseline record synthetic_reg_small -l toy --seeds 2 -o b.json").exit_code == 0
    assert cli("baseline check --baseline b.json").exit_code == 0
    assert len(toy.fits()) == 6


def test_a_failed_recording_leaves_the_file_alone(toy, baseline):
    before = baseline.read_bytes()
    toy.build("raise", seed=43)
    done = cli("baseline record synthetic_reg_small -l toy -o main.json --in-process")
    assert (done.exit_code, ENTRY in done.output, baseline.read_bytes()) == (2, True, before)


def test_diff_compares_without_training(toy, baseline):
    toy.build("worse", version="2.0")
    cli("baseline record synthetic_reg_small -l toy --seeds 3 -o new.json --in-process")
    toy.fits()
    done = cli("baseline diff main.json new.json")
    assert (done.exit_code, "toy 1.0 → 2.0" in done.output, "worse on 3 of 3 seeds" in done.output) == (1, True, True)
    assert cli("baseline diff new.json main.json").exit_code == 0
    assert not toy.fits()


@pytest.mark.nightly
def test_a_real_library_made_worse(here, monkeypatch):
    lightgbm = pytest.importorskip("lightgbm")
    assert cli("baseline record --suite minimal -l lightgbm -l xgboost -o b.json --in-process").exit_code == 0
    assert cli("baseline check --baseline b.json --tolerance 0").exit_code == 0
    predict = lightgbm.Booster.predict
    monkeypatch.setattr(lightgbm.Booster, "predict", lambda *a, **k: 0.8 * predict(*a, **k))
    done = cli("baseline check --baseline b.json --in-process")
    assert (done.exit_code, "[lightgbm]" in done.output, "[xgboost]" in done.output) == (1, True, False)
