"""The README and the docs say what the product does."""

import json
import re
import shlex
import sys

import pytest
from toy import ROOT, run
from typer.testing import CliRunner

from boosters_eval import load_suite
from boosters_eval.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(p, id=p.name, marks=[pytest.mark.nightly] * ("additive" in p.name or "componentwise" in p.name))
        for p in PAGES
    ],
)
def test_python_snippets_and_suite_files_work(page, here):
    if code := "\n".join(blocks(page, "python")):
        done = run(sys.executable, "-c", code)
        assert done.returncode == 0, done.stderr
    for text in blocks(page, "toml"):
        if "datasets" in text:
            (here / "suite.toml").write_text(text)
            assert load_suite("suite.toml").expand()


@pytest.mark.parametrize("path", [ROOT / "nbs/index.ipynb", *sorted((ROOT / "nbs/tutorials").glob("*.ipynb"))])
def test_the_tour_and_the_tutorials_are_saved_with_their_outputs(path):
    assert any(cell.get("outputs") for cell in json.loads(path.read_text())["cells"])


@each_page
def test_commands_have_their_flags_and_links_their_files(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if "boosters-eval" in (words := shlex.split(line, comments=True)):
            assert CliRunner().invoke(app, [*words[words.index("boosters-eval") + 1 :], "--help"]).exit_code == 0, line
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
