"""A chapter's exercises, read from its notebook."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode

from glmbook.notebook.cells import records, tags
from glmbook.notebook.exercises.authoring import ANSWER_MIME
from glmbook.notebook.exercises.marking import Expected
from glmbook.notebook.exercises.myst import Span, blocks, outline
from glmbook.notebook.exercises.questions import ExerciseError, Question, read_question
from glmbook.notebook.values import VALUES_MIME


def _opening(cell: NotebookNode) -> Span | None:
    found = outline(cell.source, "directive") if "{exercise}" in cell.source else []
    return next((span for span in found if span.name == "exercise"), None)


def is_exercise(cell: NotebookNode) -> bool:
    """Whether a cell holds the text of an exercise."""
    return cell.cell_type == "markdown" and bool(_opening(cell))


def glued(cells: Iterable[NotebookNode]) -> dict[str, Any]:
    """The values in the cells' outputs."""
    return {name: value for bundle in records(cells, VALUES_MIME) for name, value in bundle.items()}


def recorded(cells: Iterable[NotebookNode]) -> dict[str, Expected]:
    """The answers in the cells' outputs."""
    return {bundle["name"]: Expected(**bundle) for bundle in records(cells, ANSWER_MIME)}


def own_cells(cells: Sequence[NotebookNode], index: int) -> dict[str, NotebookNode]:
    """The "given" and "solution" cells, if any, of the exercise whose text is at `index`."""
    rest = list(cells[index + 1 :])
    if rest and "da" in tags(cells[index]) and "en" in tags(rest[0]):
        del rest[0]
    found: dict[str, NotebookNode] = {}
    for kind in ("given", "solution"):
        if rest and kind in tags(rest[0]):
            found[kind] = rest.pop(0)
    return found


@dataclass(frozen=True)
class Exercise:
    """One exercise in one language. Its texts are MyST, with ``@{values}`` still to be filled in."""

    label: str
    title: str
    level: int
    lead_in: str
    parts: list[str | Question]
    hint: str
    solution: str
    imports: str
    text_cell: NotebookNode
    code_cells: dict[str, NotebookNode]

    @property
    def questions(self) -> dict[str, Question]:
        """The questions by name, in order."""
        return {part.name: part for part in self.parts if not isinstance(part, str)}

    def code(self, kind: str) -> str:
        """The source of the "given" or "solution" cell, or nothing."""
        return str(self.code_cells[kind].source) if kind in self.code_cells else ""


def exercises(cells: Sequence[NotebookNode], lang: str, label: str = "") -> list[Exercise]:
    """The exercises among a chapter's cells, or only the one with this label."""
    indices = [index for index, cell in enumerate(cells) if lang in tags(cell) and label in cell.source]
    found = [_read(cells, index) for index in indices if is_exercise(cells[index])]
    return [exercise for exercise in found if label in ("", exercise.label)]


def _read(cells: Sequence[NotebookNode], index: int) -> Exercise:
    source, opening = cells[index].source, _opening(cells[index])
    assert opening
    label, rest = opening.label, list(blocks(source, opening.end))
    if not label.startswith("ex-") or opening.options.get("level") not in ("1", "2", "3"):
        raise ExerciseError(f"exercise {opening.target!r} needs a :label: ex-… and a :level: 1, 2 or 3")
    kinds = [block.name if isinstance(block, Span) else "" for block in rest]
    if kinds[-2:] != ["hint", "solution"] or not set(kinds[:-2]) <= {"", "answer", "choice"}:
        raise ExerciseError(
            f"{label}: the cell must hold one {{exercise}}, any {{answer}} and {{choice}} blocks, and end "
            "with a {hint} and a {solution}; a block that holds another needs more colons"
        )
    hint, solution = (block.text for block in rest[-2:] if isinstance(block, Span))
    if not (hint and solution):
        raise ExerciseError(f"{label}: the hint or the solution is empty")
    try:
        parts = [b if isinstance(b, str) else read_question(b.name, b.target, b.text) for b in rest[:-2]]
    except ExerciseError as error:
        raise ExerciseError(f"{label}: {error}") from None
    names = [part.name for part in parts if not isinstance(part, str)]
    if len(set(names)) < len(names):
        raise ExerciseError(f"{label}: two questions have the same name")
    return Exercise(
        label=label,
        title=opening.target,
        level=int(opening.options["level"]),
        lead_in=source[: opening.start].strip(),
        parts=[opening.text, *parts],
        hint=hint,
        solution=solution,
        imports=next((cell.source for cell in cells if cell.cell_type == "code"), ""),
        text_cell=cells[index],
        code_cells=own_cells(cells, index),
    )
