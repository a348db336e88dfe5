"""A page's code as its script gets it."""

from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from glmbook.notebook.cells import is_code_shown, is_exercise_code, stored_cells
from glmbook.notebook.exercises.chapter import exercises
from glmbook.notebook.exercises.sources import without_glue
from glmbook.publish.student.notebooks import for_students, given_code, work_code


def page_cells(notebook: NotebookNode, path: Path, lang: str) -> list[dict[str, Any]]:
    """The cells of an edition whose exercises are prepared, with a work cell for each exercise.

    Each shown cell is given a tag, by which the script finds it in the page.
    """
    stored = {one.label: one for one in exercises(stored_cells(path), "en")}
    by_text = {id(one.text_cell): stored.get(one.label) for one in exercises(notebook.cells, lang)}
    found: list[dict[str, Any]] = []
    for index, cell in enumerate(notebook.cells):
        if exercise := by_text.get(id(cell)):
            source = work_code(given_code(exercise, {}, tables=False), exercise, exercise, {}, lang)
            if not exercise.questions:
                source = source.rpartition("\ncheck(")[0]
            found.append({"id": exercise.label, "source": source, "private": True, "work": True})
        elif cell.cell_type == "code":
            name, shown = cell.get("id", str(index)), is_code_shown(cell)
            if shown:
                cell.metadata.tags = [*cell.metadata.get("tags", []), f"python-{name}"]
            if not is_exercise_code(cell):
                source = cell.source if shown else without_glue(cell.source)
                found.append({"id": name, "source": source, "inNotebook": for_students(cell.source, lang)})
            elif shown:
                found.append({"id": name, "source": cell.source, "private": True})
    return [cell for cell in found if cell["source"]]
