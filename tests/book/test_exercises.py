"""The real book's exercises, and its student notebooks as a student runs them."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import nbformat
import pytest
from bs4 import BeautifulSoup

from glmbook.notebook.book import BOOK, LANGUAGES, all_pages, chapter_number
from glmbook.notebook.cells import read_notebook, stored_cells
from glmbook.notebook.exercises.chapter import exercises, recorded
from glmbook.notebook.exercises.feedback import marks
from glmbook.notebook.exercises.running import run
from glmbook.notebook.exercises.targets import Targets
from glmbook.publish import execution
from glmbook.publish.exercises.assembly import solution_code
from glmbook.publish.exercises.audit import problems
from glmbook.publish.student.wheel import write_wheel

CHAPTERS = [page for page in all_pages() if chapter_number(page)]
each_chapter = pytest.mark.parametrize("page", CHAPTERS, ids=lambda page: page.stem)
GLUE_EVERY_NUMBER = """
import numpy
for _name, _value in list(globals().items()):
    if isinstance(_value, int | float | numpy.number | numpy.ndarray) and numpy.size(_value) == 1:
        if numpy.isfinite(_value):
            glue(**{_name: _value})
"""


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """A folder with the wheel installed in it, and the notebooks that this copy writes."""
    home = tmp_path_factory.mktemp("student")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps"]
    subprocess.run([*pip, "--target", home / "packages", write_wheel(home)], check=True)
    script = "import sys; from glmbook.publish.cli import main; sys.exit(main())"
    for lang in LANGUAGES:
        subprocess.run(
            [sys.executable, "-c", script, "lab", lang, "--lang", lang, "--no-open"],
            cwd=home,
            env={**os.environ, "PYTHONPATH": str(home / "packages")},
            check=True,
        )
    return home


@each_chapter
def test_solutions_run_alone_and_agree_with_their_text(page):
    assert problems(page) == []


@each_chapter
def test_the_code_that_readers_are_shown_runs_and_reaches_the_answers(page):
    for exercise in exercises(stored_cells(page), "en"):
        shown = solution_code(exercise.code("given"), exercise.code("solution"), {})
        cell = nbformat.v4.new_code_cell(shown + GLUE_EVERY_NUMBER)
        numbers = run(replace(exercise, code_cells={"solution": cell})).values.values()
        for name, answer in recorded(exercise.code_cells.values()).items():
            assert pytest.approx(answer.value, rel=1e-4) in numbers, f"{exercise.label}: {name}"


@each_chapter
def test_check_accepts_each_solution_and_rejects_a_wrong_answer(page):
    for exercise in exercises(stored_cells(page), "da"):
        right = {name: answer.value for name, answer in recorded(exercise.code_cells.values()).items()}
        wrong = {name: -2 * value + 0.123 for name, value in right.items()}
        for entries, accepted in [(right, True), (wrong, False)]:
            found = marks(exercise.label, entries, None, BOOK, "da")
            assert all((found[name].verdict == "right") == accepted for name in entries), exercise.label


@each_chapter
def test_notebooks_run_from_the_installed_wheel(student, page):
    # The editions share their code, so the chapters take turns at the two languages.
    lang = LANGUAGES[chapter_number(page) % 2]
    notebook = read_notebook(student / lang / page.name)
    notebook.cells.append(
        nbformat.v4.new_code_cell("import glmbook, lib; print(glmbook.__file__, lib.__file__)")
    )
    environment = {"PYTHONPATH": str(student / "packages"), "GLMBOOK_FIGURES": "none"}
    execution.run(notebook, "en", name=page.stem, environment=environment)
    assert notebook.cells[-1].outputs[0].text.count(str(student)) == 2


@each_chapter
@pytest.mark.parametrize("lang", LANGUAGES)
def test_notebooks_hold_no_myst_and_no_solution(student, page, lang):
    text = "\n".join(cell.source for cell in read_notebook(student / lang / page.name).cells)
    assert not re.findall(r":::|\{[a-z:]+\}`|@\{|^\(\S+\)=|\b(?:glue|given|answer)\(", text, re.MULTILINE)
    for exercise in exercises(stored_cells(page), lang):
        assert f'"{exercise.label}"' in text
        assert exercise.solution not in text


@pytest.mark.parametrize("lang", LANGUAGES)
def test_notebooks_have_the_sites_numbers_and_values(site, student, lang):
    targets, compared = Targets(BOOK, lang), 0
    for page in CHAPTERS:
        written, offered = (folder / page.name for folder in (student / lang, site / lang / "notebooks"))
        assert written.read_text(encoding="utf-8") == offered.read_text(encoding="utf-8")
        html = (site / lang / "chapters" / f"{page.stem}.html").read_text(encoding="utf-8")
        for number in BeautifulSoup(html, "html.parser").select("a[href] > .glm-number"):
            assert targets[number.parent["href"].partition("#")[2]].number == number.text
            compared += 1
    assert compared
