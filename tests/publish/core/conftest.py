"""Scratch copies of the project and of the tiny book, for tests that change them."""

import os
import shutil
import subprocess
import sys

import nbformat
import pytest

from glmbook.notebook.book import BOOK


@pytest.fixture
def write_page(tmp_path, monkeypatch):
    """write_page(name, *cells) adds a page to a book in tmp_path. A cell is code, or (Danish, English)."""
    monkeypatch.setenv("GLMBOOK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters" / "glossary.csv").write_text("en,da\nodds,odds\n")

    def write(name, *cells):
        notebook = nbformat.v4.new_notebook()
        for cell in cells:
            if isinstance(cell, tuple):
                for lang, text in zip(("da", "en"), cell, strict=False):
                    notebook.cells.append(nbformat.v4.new_markdown_cell(text, metadata={"tags": [lang]}))
            else:
                notebook.cells.append(nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell)
        path = tmp_path / "chapters" / f"{name}.ipynb"
        nbformat.write(notebook, path)
        return path

    return write


@pytest.fixture
def python_in_copy(write_page, tmp_path):
    """Copies the code and data to tmp_path, and gives a function that runs Python on that copy."""
    for folder in ("lib", "glmbook", "data"):
        # Another worker may be writing bytecode at this moment.
        shutil.copytree(BOOK / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("conftest.py", "pyproject.toml", "_config.yml", "chapters/lecture_slides.csv"):
        shutil.copy(BOOK / file, tmp_path / file)

    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


@pytest.fixture
def edit():
    """Replace a text in a file and keep the file's time, as a restored backup would."""

    def replace(path, old, new):
        before, text = path.stat(), path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    return replace
