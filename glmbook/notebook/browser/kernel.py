"""Run a cell with just the names that the cells above it give, whatever the reader has run before."""

import ast
import copy
import itertools
import linecache
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glmbook.notebook.browser import errors
from glmbook.notebook.browser.outputs import Outputs
from glmbook.notebook.browser.steps import Cell, Step, plan


class _Result(NamedTuple):
    inputs: tuple[object, ...]
    serial: int
    bindings: dict[str, Any]


def _own_copy(value: object) -> object:
    if isinstance(value, np.random.Generator):
        return copy.deepcopy(value)
    is_container = isinstance(value, list | dict | set | np.ndarray | pd.DataFrame | pd.Series)
    return copy.copy(value) if is_container else value


def _only_shows(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("slider" | "glue" | "check"))):
            return True
    return False


class Kernel:
    """Keeps what each step has left, for as long as its code and the steps that it needs stay the same."""

    def __init__(self, outputs: Outputs, preset: Mapping[str, object]) -> None:
        self._outputs, self._preset = outputs, {"__name__": "__main__", **preset}
        self._results: dict[str, _Result] = {}
        self._serials = itertools.count()
        # One dict for all steps, so that a function sees the names of the cell that calls it.
        self._globals: dict[str, Any] = {}
        self._running: Cell

    def run(self, cells: Sequence[Cell]) -> None:
        """Run the last cell, after silently running what it needs of the others."""
        self._running = target = cells[-1]
        with self._outputs.of_a_run():
            try:
                ast.parse(target["source"], errors.file_name(target))
                *imports, rest = plan(cells)
                with self._outputs.silenced():
                    for step in (*imports, *rest.needs):
                        self._bring_up_to_date(step)
                self._execute(rest, shown=True)
                self._outputs.finish({name: self._globals.get(name) for name in self._new_names(rest)})
            except BaseException as error:
                self._outputs.fail(errors.described(error, self._running, cells))

    def _new_names(self, step: Step) -> list[str]:
        return [name for name in self._globals if name in step.names.bound]

    def _inputs(self, step: Step) -> tuple[object, ...]:
        return step.cell["source"], *(self._results[need.id].serial for need in step.needs)

    def _bring_up_to_date(self, step: Step) -> None:
        # Steps that share needs would otherwise be visited a number of times that grows exponentially.
        needed, waiting = set(), [step]
        while waiting:
            needed.add(current := waiting.pop())
            waiting += set(current.needs) - needed
        for one in sorted(needed, key=lambda one: one.place):
            if one.id not in self._results or self._results[one.id].inputs != self._inputs(one):
                self._execute(one, shown=False)

    def _execute(self, step: Step, *, shown: bool) -> None:
        self._running, source, file = step.cell, step.cell["source"], errors.file_name(step.cell)
        self._results.pop(step.id, None)
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        self._globals.clear()
        self._globals.update(self._preset)
        for need in step.needs:
            self._globals.update(self._results[need.id].bindings)
        for name in (step.names.read if step.cell.get("private") else step.changes) & self._globals.keys():
            self._globals[name] = _own_copy(self._globals[name])
        before = dict(self._globals)

        body = [statement for statement in step.body if shown or not _only_shows(statement)]
        match body:
            case [*first, ast.Expr(last)] if shown and not source.rstrip().endswith(";"):
                exec(compile(ast.Module(first, []), file, "exec"), self._globals)
                self._outputs.display(eval(compile(ast.Expression(last), file, "eval"), self._globals))
            case _:
                exec(compile(ast.Module(body, []), file, "exec"), self._globals)
        self._outputs.show_figures()

        written = step.names.bound | step.changes
        bindings = {
            name: value
            for name, value in self._globals.items()
            if name in written or name not in before or before[name] is not value
        }
        self._results[step.id] = _Result(self._inputs(step), next(self._serials), bindings)
