"""What `glmbook check` holds a chapter's exercises to."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from nbformat import NotebookNode

from glmbook.notebook.cells import is_exercise_code, stored_cells, tags
from glmbook.notebook.exercises.chapter import Exercise, exercises, recorded
from glmbook.notebook.exercises.marking import MISTAKE, Expected
from glmbook.notebook.exercises.questions import ChoiceQuestion, ExerciseError, NumberQuestion
from glmbook.notebook.exercises.running import run
from glmbook.publish.exercises.variants import draw

SEEDS = (1, 2)
_SETS_CHECK = re.compile(r"^(def check\(|(\w+, )*check(, \w+)* = )", re.MULTILINE)


def problems(path: Path, cells: Sequence[NotebookNode] = ()) -> list[str]:
    """What is wrong with the exercises of a chapter. Runs every solution, alone and in this process."""
    cells = cells or stored_cells(path)
    try:
        danish, english = exercises(cells, "da"), exercises(cells, "en")
    except ExerciseError as error:
        return [str(error)]
    if [one.label for one in danish] != [one.label for one in english]:
        return ["the Danish and the English cells do not hold the same exercises in the same order"]
    found = list(_stray_cells(cells, english))
    for da, en in zip(danish, english, strict=True):
        found += [f"{en.label}: {problem}" for problem in (*_text_problems(da, en), *_code_problems(en))]
    return found


def _stray_cells(cells: Sequence[NotebookNode], found: list[Exercise]) -> Iterator[str]:
    owned = {id(cell) for exercise in found for cell in exercise.code_cells.values()}
    for cell in cells:
        if cell.cell_type == "code" and id(cell) not in owned:
            start = cell.source.partition("\n")[0]
            if is_exercise_code(cell):
                yield f"the given or solution cell {start!r} does not directly follow an exercise"
            elif re.search(r"\b(answer|given)\(", cell.source):
                yield f"the cell {start!r} calls answer or given, but is not tagged solution or given"
        if cell.cell_type == "code" and "solution" not in tags(cell) and _SETS_CHECK.search(cell.source):
            yield "a cell sets the name check, which the student notebook needs for itself"


def _outline(exercise: Exercise) -> list[object]:
    return [exercise.level] + [
        (name, sorted(asked.replies))
        if isinstance(asked, NumberQuestion)
        else (name, [(option.right, bool(option.reply)) for option in asked.options])
        for name, asked in exercise.questions.items()
    ]


def _text_problems(da: Exercise, en: Exercise) -> Iterator[str]:
    if _outline(da) != _outline(en):
        yield "the level, questions, mistakes or options differ between the Danish and the English cell"
    if re.search(r"\banswer\(", en.code("given")):
        yield "the given cell, which students get, calls answer"
    before_solution = "\n".join(map(str, [*da.parts, da.hint, *en.parts, en.hint]))
    for name, asked in en.questions.items():
        if not isinstance(asked, ChoiceQuestion) and re.search(rf"@\{{{name}[:}}]", before_solution):
            yield f"@{{{name}}} gives the answer away outside the solution"


def _code_problems(exercise: Exercise) -> Iterator[str]:
    try:
        answers = (original := run(exercise)).answers
    except Exception as error:
        yield f"the solution does not run alone: {type(error).__name__}: {error}"
        return
    asked = {name: q for name, q in exercise.questions.items() if isinstance(q, NumberQuestion)}
    if asked.keys() != answers.keys():
        yield f"the text asks for {sorted(asked)}, but the code answers {sorted(answers)}"
        return
    stored = recorded(exercise.code_cells.values())
    for name, expected in answers.items():
        if asked[name].replies.keys() != expected.mistakes.keys():
            yield (
                f"{name} has replies to {sorted(asked[name].replies)}, "
                f"but the code's mistakes are {sorted(expected.mistakes)}"
            )
        if name not in stored or not _same(stored[name], expected):
            yield f"run alone, {name} is not the stored answer; run glmbook refresh, and seed any simulation"
        yield from _marking_problems(expected)
    if "fresh" in exercise.code("given"):
        try:
            for seed in SEEDS:
                draw(exercise, seed, original)
        except ExerciseError as error:
            yield str(error).removeprefix(f"{exercise.label}: ")


def _same(one: Expected, other: Expected) -> bool:
    ours, theirs = ({"": e.value, **e.mistakes} for e in (one, other))
    return (one.tolerance, one.whole, ours.keys()) == (other.tolerance, other.whole, theirs.keys()) and all(
        math.isclose(value, theirs[name], rel_tol=1e-4) for name, value in ours.items()
    )


def _marking_problems(expected: Expected) -> Iterator[str]:
    """Type the answer and each mistake as the page asks, and see that each gets its own reply."""
    for verdict, value in [
        ("right", expected.value),
        *((MISTAKE + k, v) for k, v in expected.mistakes.items()),
    ]:
        exact = expected.whole and float(value).is_integer()
        entry = f"{value:.0f}" if exact else f"{value:.{expected.digits - 1}e}"
        if (got := expected.verdict(entry, "en")) != verdict:
            yield f"{expected.name}: the entry {entry} should get the verdict {verdict!r}, but gets {got!r}"
