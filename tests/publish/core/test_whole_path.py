"""From changed sources to changed results, on a scratch copy of the project and on its wheel."""

import os
import subprocess
import sys

import nbformat
import pytest

from glmbook.publish.refresh import refresh
from glmbook.publish.student.wheel import write_wheel

IMPORTS = "import lib\nfrom glmbook.notebook import glue, setup, table, tr\n\nsetup()"
GLMBOOK = ("-c", "import sys; from glmbook.publish.cli import main; sys.exit(main())")


def test_no_change_leaves_a_stale_page(write_page, python_in_copy, edit, tmp_path):
    (tmp_path / "lib" / "probe.py").write_text("FACTOR = 2\n")
    code = "from lib.probe import FACTOR\nglue(n=FACTOR * lib.load('mice').fetuses[0], word=tr('Pitfall'))"
    write_page("01_a", ("# A\n\n@{word} @{n}.", "# A"), IMPORTS, code)

    def page():
        result = python_in_copy(*GLMBOOK, "build", "--only", "1", "--lang", "da")
        assert result.returncode == 0, result.stderr
        return (tmp_path / "_build/draft/da/chapters/01_a.html").read_text(encoding="utf-8")

    assert "Faldgrube 594." in page()
    edit(tmp_path / "data" / "mice.csv", "297", "298")
    assert "Faldgrube 596." in page()
    edit(tmp_path / "lib" / "probe.py", "2", "10")
    assert "Faldgrube 2980." in page()
    edit(tmp_path / "glmbook/notebook/locale/da/site.po", "Faldgrube", "Fejlkilde")
    assert "Fejlkilde 2980." in page()


def test_nbval_fails_on_a_changed_digit_and_on_cleared_outputs(write_page, python_in_copy, edit, tmp_path):
    stored = write_page("01_stored", IMPORTS, "table(lib.load('mice'))")
    refresh(stored)
    notebook = nbformat.read(stored, 4)
    for cell in notebook.cells:
        cell.outputs = []
    write_page("02_emptied", *notebook.cells)
    write_page("03_cleared", "6 * 7")

    report = python_in_copy("-m", "pytest", "chapters", "-v").stdout
    assert "01_stored::ipynb::Cell 1 PASSED" in report
    assert "02_emptied::ipynb::Cell 1 FAILED" in report
    assert "03_cleared::ipynb::Cell 0 ERROR" in report

    edit(tmp_path / "data" / "mice.csv", "297", "298")
    assert "01_stored::ipynb::Cell 1 FAILED" in python_in_copy("-m", "pytest", str(stored), "-v").stdout


def test_the_wheel_builds_the_book_outside_the_checkout(tmp_path):
    installed, work = tmp_path / "installed", tmp_path / "work"
    work.mkdir()
    environment = {**os.environ, "PYTHONPATH": str(installed), "GLMBOOK_CACHE": str(work / "cache")}

    def python(*arguments):
        result = subprocess.run(
            [sys.executable, *arguments], cwd=work, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    def contents():
        return {path: path.stat().st_mtime_ns for path in installed.rglob("*.*") if path.suffix != ".pyc"}

    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        installed,
        write_wheel(tmp_path),
    )
    before = contents()
    script = (
        "import lib; from glmbook.notebook.book import BOOK; from lib.inputs.datasets import DATA;"
        "fit = lib.glm('dead ~ dose', lib.load('mice'), 'binomial', trials='fetuses');"
        "print(BOOK, DATA, *fit.coef, fit.deviance)"
    )
    book, data, *numbers = python("-c", script)
    assert (book, data) == (str(installed / "glmbook" / "book"), str(installed / "lib" / "data"))
    assert list(map(float, numbers)) == pytest.approx([-3.2479337, 0.0063890688, 5.7774778], rel=1e-7)

    python(installed / "bin" / "glmbook", "build", "--only", "1", "--lang", "da")
    page = work / "_build/draft/da/chapters/01_why_not_least_squares.html"
    assert "Hvorfor ikke mindste kvadraters metode?" in page.read_text(encoding="utf-8")
    assert contents() == before
