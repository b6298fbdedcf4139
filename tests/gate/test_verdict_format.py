"""Scripts read the JSON of a check, so every key that a release wrote keeps its place and its value."""

import json

from toy import ROOT, cli

FORMATS = ROOT / "tests/formats"


def test_check_v1(here):
    after = json.loads((FORMATS / "baseline-v1.json").read_text())
    for scores in after["entries"][0]["scores"].values():
        scores.update({split: 1.1 * score for split, score in scores.items()})
    after["versions"]["xgboost"] = "3.5.0"
    (here / "after.json").write_text(json.dumps(after))
    cli("baseline diff", FORMATS / "baseline-v1.json", "after.json -l lightgbm --metric rmse -o check.json")
    released, written = (
        json.loads(path.read_text(), parse_float=lambda text: round(float(text), 9))
        for path in (FORMATS / "check-v1.json", here / "check.json")
    )
    assert released["exit_code"] == 1
    assert {key: written[key] for key in released} == released
