"""A chapter as a student gets it: one language, plain Markdown, no outputs and no solutions."""

import ast
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from glmbook.notebook.book import chapter_number
from glmbook.notebook.cells import is_exercise_code, stored_cells, tags
from glmbook.notebook.exercises.chapter import Exercise, exercises, recorded
from glmbook.notebook.exercises.counting import dotted
from glmbook.notebook.exercises.feedback import cells_in
from glmbook.notebook.exercises.questions import ChoiceQuestion
from glmbook.notebook.exercises.sources import call_of, rewritten, with_numbers, without_glue
from glmbook.notebook.exercises.targets import Targets
from glmbook.notebook.exercises.versions import current_version
from glmbook.notebook.translation import translate
from glmbook.publish.editions import keep_language
from glmbook.publish.refresh import METADATA
from glmbook.publish.student.prose import Prose
from glmbook.publish.values import fill_notebook

FOR_AUTHORS = {"answer", "given", "glue"}


def text_cell(source: str) -> dict[str, Any]:
    """A Markdown cell."""
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code_cell(source: str, folded: bool = False) -> dict[str, Any]:
    """A code cell that has not been run."""
    metadata = {"jupyter": {"source_hidden": True}} if folded else {}
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": source,
        "outputs": [],
        "execution_count": None,
    }


def notebook_of(cells: Sequence[dict[str, Any]]) -> NotebookNode:
    """A notebook of the cells that are not empty."""
    kept = [{**cell, "id": f"cell-{index}"} for index, cell in enumerate(cells) if cell["source"]]
    content = {"cells": kept, "metadata": METADATA, "nbformat": 4, "nbformat_minor": 5}
    notebook: NotebookNode = from_dict(content)
    return notebook


def stored_edition(path: Path, lang: str) -> NotebookNode:
    """A page in one language, filled in from its stored values without running it."""
    notebook = NotebookNode(cells=cells_in(path, lang))
    fill_notebook(notebook, path.stem)
    keep_language(notebook, lang)
    return notebook


def for_students(source: str, lang: str) -> str:
    """Code that imports `check` rather than the author's tools, and names its language."""

    def change(node: ast.AST) -> str | None:
        match node:
            case ast.ImportFrom("glmbook.notebook", aliases):
                names = {ast.unparse(alias) for alias in aliases} - FOR_AUTHORS | {"check"}
                return f"from glmbook.notebook import {', '.join(sorted(names))}"
        return f'setup("{lang}")' if call_of(node, "setup") else None

    return without_glue(rewritten(source, change))


def requirements(lang: str) -> str:
    """What the notebook needs."""
    return translate(
        "The code needs the book's own package, `glmbook`. Get it from the book's website, as the page "
        "“Getting started” explains.",
        lang,
    )


def instructions(lang: str) -> str:
    """How to use `check`."""
    return translate(
        "Run the cells from the top. In an exercise, replace each `...` with your answer, as a number or an "
        "expression, and run the cell to have it checked. Keep the name before it, and write decimals with a "
        "point: `rate=1.8`, not `rate=1,8`. The worked solutions are in the book.",
        lang,
    )


def given_code(exercise: Exercise, drawn: Mapping[str, Any], tables: bool = True) -> str:
    """The exercise's numbers as plain assignments. Its tables are shown though more code follows, or left out."""
    source = without_glue(with_numbers(exercise.code("given"), drawn))

    def shown(node: ast.AST) -> str | None:
        if not call_of(node, "table"):
            return None
        return f"display({ast.get_source_segment(source, node)})" if tables else ""

    return rewritten(source, shown)


def work_code(given: str, exercise: Exercise, english: Exercise, drawn: Mapping[str, Any], lang: str) -> str:
    """The cell that the student fills in. `english` is as the chapter stores it.

    The given values stand in that very cell, so each run has them, whatever other exercises have been run.
    """
    answers = recorded(exercise.code_cells.values())
    arguments = [f'"{exercise.label}",', *([f"{dict(drawn)!r},"] if drawn else [])]
    for name, asked in exercise.questions.items():
        if isinstance(asked, ChoiceQuestion):
            wanted = " / ".join(f'"{option.letter}"' for option in asked.options)
        else:
            wanted = answers[name].wanted(lang) if name in answers else ""
        arguments.append(f"{name}=...,  # {wanted}")
    arguments.append(f'_version="{current_version(english, answers)}",')
    call = "\n    ".join(["check(", *arguments]) + "\n)"
    return f"{given}\n\n# {translate('Your work', lang)}\n\n\n{call}".lstrip()


def work_cell(exercise: Exercise, english: Exercise, drawn: Mapping[str, Any], lang: str) -> dict[str, Any]:
    """An exercise's cell in a notebook."""
    return code_cell(work_code(given_code(exercise, drawn), exercise, english, drawn, lang))


def student_notebook(edition: NotebookNode, page: str, targets: Targets) -> NotebookNode:
    """The student's notebook of a page, from its edition with the values filled in."""
    lang, prose = targets.lang, Prose(targets, chapter_number(page))
    cells = [cell for cell in edition.cells if "slide" not in tags(cell)]
    by_cell = {id(exercise.text_cell): exercise for exercise in exercises(cells, lang)}
    stored = stored_cells(targets.book / "chapters" / f"{Path(page).name}.ipynb")
    english = {exercise.label: exercise for exercise in exercises(stored, "en")}
    result: list[dict[str, Any]] = []
    for index, cell in enumerate(cells):
        if exercise := by_cell.get(id(cell)):
            result.append(text_cell(prose.markdown(exercise.lead_in)))
            if exercise is next(iter(by_cell.values())):
                result.append(text_cell(f"*{instructions(lang)}*"))
            result.append(text_cell(prose.exercise(exercise, dotted(prose.counting.block("exercise")))))
            result.append(work_cell(exercise, english[exercise.label], {}, lang))
        elif cell.cell_type == "markdown":
            result.append(text_cell(prose.markdown(cell.source)))
        elif cell.cell_type == "code" and _is_needed(cell, cells[index + 1 :]):
            if not any(earlier["cell_type"] == "code" for earlier in result):
                run_all = translate("Choose Run > Run All Cells to see the figures and tables.", lang)
                result.append(text_cell(f"*{run_all} {requirements(lang)}*"))
            folded = bool(tags(cell) & {"hide-input", "remove-input", "remove-cell"})
            result.append(code_cell(for_students(cell.source, lang), folded))
    return notebook_of(result)


def _is_needed(cell: NotebookNode, later: Sequence[NotebookNode]) -> bool:
    """A cell that the page leaves out stays only if a later cell that stays uses a name it may have set."""
    if is_exercise_code(cell):
        return False
    if "remove-cell" not in tags(cell):
        return True
    defined = _names(cell, written=True)
    return any(
        other.cell_type == "code"
        and defined & _names(other, written=False)
        and _is_needed(other, later[i + 1 :])
        for i, other in enumerate(later)
    )


def _names(cell: NotebookNode, written: bool) -> set[str]:
    found = set()
    for node in ast.walk(ast.parse(without_glue(cell.source))):
        match node:
            case ast.Name(name, context) if isinstance(context, ast.Store) == written:
                found.add(name)
            case ast.FunctionDef(name) | ast.ClassDef(name) if written:
                found.add(name)
            case ast.alias(name, other) if written:
                found.add(other or name.partition(".")[0])
            case ast.Subscript(ast.Name(name) | ast.Attribute(ast.Name(name)), _, ast.Store()) if written:
                found.add(name)
    return found
