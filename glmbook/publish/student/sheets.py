"""An exercise sheet to print, its notebook, and its key."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from glmbook.notebook.cells import as_json, visible_outputs
from glmbook.notebook.exercises import wording
from glmbook.notebook.exercises.chapter import Exercise, exercises, glued, recorded
from glmbook.notebook.exercises.feedback import cells_in, chapter_values
from glmbook.notebook.exercises.marking import Expected
from glmbook.notebook.exercises.sources import import_statements, with_numbers
from glmbook.notebook.exercises.targets import Targets
from glmbook.notebook.placeholders import fill
from glmbook.notebook.rendering import render
from glmbook.notebook.translation import translate
from glmbook.publish import execution
from glmbook.publish.assets import MATHJAX_STANDALONE
from glmbook.publish.exercises.assembly import solution_code
from glmbook.publish.exercises.variants import draw
from glmbook.publish.student.notebooks import (
    code_cell,
    for_students,
    instructions,
    notebook_of,
    requirements,
    text_cell,
    work_cell,
)
from glmbook.publish.student.prose import Prose


def _formula(latex: str, options: dict[str, Any]) -> str:
    return str(escape(rf"\[{latex}\]" if options["display_mode"] else rf"\({latex}\)"))


_MARKDOWN = (
    MarkdownIt()
    .enable("table")
    .use(deflist_plugin)
    .use(dollarmath_plugin, double_inline=True, renderer=_formula)
)


@dataclass(frozen=True)
class Item:
    """An exercise on a sheet, with its values filled in and its cells run."""

    number: str
    exercise: Exercise
    english: Exercise
    drawn: dict[str, Any]

    @property
    def answers(self) -> dict[str, Expected]:
        """The right values for this sheet's numbers."""
        return recorded(self.exercise.code_cells.values())

    @property
    def code(self) -> str:
        """The solution's code."""
        solution = self.exercise.code("solution")
        return solution and solution_code(self.exercise.code("given"), solution, self.drawn)

    def outputs(self, kind: str) -> list[NotebookNode]:
        """What the "given" or "solution" cell shows."""
        return visible_outputs(self.exercise.code_cells[kind]) if kind in self.exercise.code_cells else []


def items(page: Path, chosen: dict[str, str], lang: str, seed: int | None) -> Iterator[Item]:
    """The exercises of a page that are chosen, as {label: number}. Only their own cells are run."""
    cells = cells_in(page, lang)
    picked = [exercise for exercise in exercises(cells, lang) if exercise.label in chosen]
    english = {exercise.label: exercise for exercise in exercises(cells, "en")}
    drawn = [draw(one, seed).drawn if seed is not None and one.code("given") else {} for one in picked]
    own = [
        (cell, numbers)
        for one, numbers in zip(picked, drawn, strict=True)
        for cell in one.code_cells.values()
    ]
    if own:
        sources = [
            picked[0].imports,
            *(with_numbers(cell.source, numbers, glued=True) for cell, numbers in own),
        ]
        notebook = notebook_of([code_cell(source or "pass") for source in sources])
        execution.run(notebook, lang, name=f"the sheet's exercises from {page.stem}")
        for (cell, _), done in zip(own, notebook.cells[1:], strict=True):
            cell.outputs = done.outputs
    for one in picked:
        values = chapter_values(cells) | glued(one.code_cells.values())
        one.text_cell.source = fill(one.text_cell.source, values, lang)
    filled = (exercise for exercise in exercises(cells, lang) if exercise.label in chosen)
    for exercise, numbers in zip(filled, drawn, strict=True):
        yield Item(chosen[exercise.label], exercise, english[exercise.label], numbers)


def _subtitle(seed: int | None, lang: str) -> str:
    book = translate("Generalized linear and hierarchical models", lang)
    return book if seed is None else f"{book} · {translate('Variant {seed}', lang).format(seed=seed)}"


def printable(sheet: Sequence[Item], targets: Targets, seed: int | None, key: bool) -> str:
    """The sheet or its key as one HTML file that needs nothing else."""
    lang, prose = targets.lang, Prose(targets)
    return render(
        "sheet.html",
        "glmbook.publish.student",
        lang=lang,
        key=key,
        title=translate("Key to the exercise sheet", lang) if key else translate("Exercise sheet", lang),
        subtitle=_subtitle(seed, lang),
        name=translate("Name", lang),
        items=sheet,
        wording=wording,
        blocks=lambda text: Markup(_MARKDOWN.render(prose.markdown(text))),
        line=lambda text: Markup(_MARKDOWN.renderInline(prose.markdown(text))),
        mathjax=MATHJAX_STANDALONE.read_text(encoding="utf-8"),
    )


def sheet_notebook(sheet: Sequence[Item], targets: Targets, seed: int | None) -> str:
    """The sheet as a notebook, whose checks carry the fresh numbers but no answers."""
    lang, prose = targets.lang, Prose(targets)
    notes = f"*{requirements(lang)} {instructions(lang)}*"
    title = f"# {translate('Exercise sheet', lang)}\n\n{_subtitle(seed, lang)}\n\n{notes}"
    cells, imported = [text_cell(title)], ""
    for item in sheet:
        if (imports := for_students(_imports(item.exercise.imports), lang)) != imported:
            cells.append(code_cell(imported := imports))
        cells.append(text_cell(prose.exercise(item.exercise, item.number)))
        cells.append(work_cell(item.exercise, item.english, item.drawn, lang))
    return as_json(notebook_of(cells))


def _imports(first_cell: str) -> str:
    return "\n".join([*map(ast.unparse, import_statements(first_cell)), "", "setup()"])
