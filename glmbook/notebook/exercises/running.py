"""Run a solution in this process, silently and apart from its chapter."""

import ast
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
from IPython.utils.capture import capture_output

from glmbook.notebook.exercises.authoring import expect
from glmbook.notebook.exercises.chapter import Exercise
from glmbook.notebook.exercises.marking import Expected
from glmbook.notebook.exercises.questions import ExerciseError
from glmbook.notebook.exercises.sources import import_statements
from glmbook.notebook.values import VALUES_MIME, values_bundle

Pick = Callable[[str, list[Any]], Any]


@dataclass
class Run:
    """What a solution recorded. `drawn` holds the fresh numbers that it was given."""

    values: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, Expected] = field(default_factory=dict)
    drawn: dict[str, Any] = field(default_factory=dict)
    warnings: set[str] = field(default_factory=set)


def run(exercise: Exercise, pick: Pick | None = None, record: Callable[..., Expected] = expect) -> Run:
    """Run the chapter's imports and the exercise's own cells; `pick` chooses among fresh candidates."""
    result = Run()

    def glue(**values: object) -> None:
        result.values.update(values_bundle(values)[VALUES_MIME])  # type: ignore[call-overload]

    def answer(name: str, value: object, /, *tolerance: float, **others: Any) -> None:
        result.answers[name] = record(name, value, *tolerance, **others)
        glue(**{name: value})

    def given(name: str, value: object, fresh: Iterable[object] | None = None) -> object:
        if pick and fresh is not None:
            value = result.drawn[name] = pick(name, [_tidy(candidate) for candidate in fresh])
        glue(**{name: value})
        return value

    namespace: dict[str, Any] = {"__name__": "__main__"}
    exec(compile(ast.Module(import_statements(exercise.imports), []), "<imports>", "exec"), namespace)
    namespace.update(glue=glue, answer=answer, given=given, slider=lambda *_, **__: None)
    figures = set(plt.get_fignums())
    try:
        with (
            capture_output(),
            mock.patch.object(plt, "show"),
            warnings.catch_warnings(record=True) as caught,
        ):
            warnings.simplefilter("always")
            for kind in ("given", "solution"):
                exec(compile(exercise.code(kind), f"<{exercise.label}, {kind} cell>", "exec"), namespace)
    finally:
        for number in set(plt.get_fignums()) - figures:
            plt.close(number)
    result.warnings = {warning.category.__name__ for warning in caught}
    return result


def _tidy(candidate: object) -> object:
    """A plain number, and 0.3 where a grid of floats gave 0.30000000000000004."""
    value = candidate.item() if isinstance(candidate, np.generic) else candidate
    return float(f"{value:.12g}") if isinstance(value, float) else value


def _expect_on_sheet(name: str, value: Any, /, tolerance: float = 0.01, **mistakes: Any) -> Expected:
    """As `expect`, but a mistake added since the sheet was drawn may equal its answer, and is left out."""
    right = expect(name, value, tolerance)
    distinct = {key: wrong for key, wrong in mistakes.items() if right.tells_apart(wrong)}
    return expect(name, value, tolerance, **distinct)


def run_with(exercise: Exercise, numbers: Mapping[str, Any]) -> Run | None:
    """Run the solution with the numbers of a sheet, unless the exercise does not draw just those."""

    def pick(name: str, candidates: list[Any]) -> Any:
        if numbers.get(name) not in candidates:
            raise ExerciseError(f"{exercise.label}: no sheet has {name} = {numbers.get(name)!r}")
        return numbers[name]

    try:
        result = run(exercise, pick, _expect_on_sheet)
    except ExerciseError:
        return None
    return result if result.drawn == numbers else None
