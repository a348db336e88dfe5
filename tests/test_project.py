"""The project's own set-up: its declared versions, how its tests run, and how git shows a notebook."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
DEPENDENCIES = {need.name: need.specifier for need in map(Requirement, PROJECT["dependencies"])}


def output_of(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("name", ["formulaic", "matplotlib", "numpy", "pandas", "scipy"])
def test_the_tested_floor_is_the_declared_one(name):
    floors = (ROOT / "tools" / "floors.txt").read_text(encoding="utf-8")
    (tested,) = re.findall(rf"^{name}==(.+)", floors, re.MULTILINE)
    (declared,) = (bound.version for bound in DEPENDENCIES[name] if bound.operator == ">=")
    assert Version(tested) == Version(declared)


@pytest.mark.parametrize("page", ["README.md", "docs/building.md", "chapters/getting_started.ipynb"])
def test_the_docs_name_the_pythons_that_the_pins_are_checked_for(page):
    pins = runpy.run_path(ROOT / "tools" / "pins.py")
    named = re.findall(r"Python (3\.\d+) (?:to|til) (3\.\d+)", (ROOT / page).read_text(encoding="utf-8"))
    assert set(named) == {(pins["PYTHONS"][0].rpartition(".")[0], pins["NEWEST_PYTHON"])}


def test_the_tests_of_lib_load_without_playwright_or_sphinx(tmp_path, monkeypatch):
    """`make test-floors` goes on to run them where neither is installed."""
    for name in ("playwright", "sphinx"):
        (tmp_path / f"{name}.py").write_text(f"raise ImportError('{name} is not installed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    output_of(sys.executable, "-m", "pytest", "--collect-only", "lib", "tests/lib", cwd=ROOT)


def test_workers_keep_a_notebooks_cells_together_and_in_order(tmp_path):
    for file in ("conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / file, tmp_path)
    sources = ["step = 0", *(f"step += 1\nassert step == {step}" for step in range(1, 12))]
    cells = [new_code_cell(source, execution_count=1) for source in sources]
    for name in ("a", "b"):
        nbformat.write(new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
    assert "24 passed" in output_of(sys.executable, "-m", "pytest", "-n2", ".", cwd=tmp_path)


@pytest.fixture
def changed_lines(tmp_path, require, monkeypatch):
    """changed_lines(before, after) is what `git diff` shows of a notebook in a clone that make has set up."""
    git, make = require("git", "git"), require("make", "make")
    for name in [name for name in os.environ if name.startswith(("GIT_", "MAKE"))]:
        monkeypatch.delenv(name)
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    for file in ("Makefile", ".gitattributes"):
        shutil.copy(ROOT / file, tmp_path)
    output_of(git, "init", cwd=tmp_path)
    output_of(make, "notebook-diffs", f"PYTHON={sys.executable}", cwd=tmp_path)
    page = tmp_path / "chapters" / "page.ipynb"
    page.parent.mkdir()

    def diff(before, after):
        page.write_text(before, encoding="utf-8")
        output_of(git, "add", page, cwd=tmp_path)
        page.write_text(after, encoding="utf-8")
        shown = output_of(git, "diff", "--no-color", "--no-ext-diff", cwd=page.parent)
        return re.findall(r"^[-+](?![-+]).*", shown, re.MULTILINE)

    return diff


def test_git_shows_changed_text_tags_and_outputs_but_no_json(changed_lines):
    def notebook(word, tag, value):
        shown = {"text/plain": f"odds = {value:.3}", "application/vnd.glmbook.values+json": {"odds": value}}
        cells = [
            new_markdown_cell(f'# Mus\n\n"{word}" $\\mu$', metadata={"tags": [tag]}),
            new_code_cell("glue(odds=odds)", outputs=[new_output("display_data", shown)]),
        ]
        return nbformat.writes(new_notebook(cells=cells))

    before = notebook("Døde", "da", 0.25)
    assert changed_lines(before, notebook("Døde", "da", 0.25 + 1e-15)) == []
    assert changed_lines(before, notebook("Dead", "en", 0.5)) == [
        '-%% markdown {"tags": ["da"]}',
        '+%% markdown {"tags": ["en"]}',
        '-"Døde" $\\mu$',
        '+"Dead" $\\mu$',
        "-| odds = 0.25",
        "+| odds = 0.5",
    ]


def test_git_shows_a_broken_notebook_as_it_is(changed_lines):
    assert changed_lines("{\n", "{\n<<<<<<< HEAD\n") == ["+<<<<<<< HEAD"]
