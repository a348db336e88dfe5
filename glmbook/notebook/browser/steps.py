"""A page's cells as steps, and the earlier steps that each one needs."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from glmbook.notebook.names import STAR, Names


class Cell(TypedDict):
    """A cell as the reader has it now. No other cell sees the names of a private one, such as an exercise's."""

    id: str
    source: str
    private: NotRequired[bool]


@dataclass(eq=False)
class Step:
    """One of a cell's leading imports, or the rest of it. So a fit does not wait for matplotlib."""

    id: str
    cell: Cell
    body: list[ast.stmt]
    place: int = 0
    needs: list["Step"] = field(default_factory=list)
    changes: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.names = Names().walk(*self.body)


def _single_imports(statement: ast.Import | ast.ImportFrom) -> Iterator[ast.stmt]:
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            yield ast.copy_location(ast.Import([alias]), statement)
        else:
            yield ast.copy_location(ast.ImportFrom(statement.module, [alias], statement.level), statement)


def _split(cell: Cell) -> Iterator[Step]:
    try:
        body = ast.parse(cell["source"]).body
    except (SyntaxError, ValueError):
        return
    while body and isinstance(first := body[0], ast.Import | ast.ImportFrom):
        del body[0]
        for single in _single_imports(first):
            yield Step(f"{cell['id']}: {ast.unparse(single)}", cell, [single])
    yield Step(cell["id"], cell, body)


def plan(cells: Sequence[Cell]) -> list[Step]:
    """The steps of the last cell, each with its needs. A cell that is not Python has no steps.

    >>> sources = ["import os, re", "n = 1", "m = 2", "re.escape(n)"]
    >>> (last,) = plan([{"id": str(number), "source": code} for number, code in enumerate(sources)])
    >>> [step.id for step in last.needs]
    ['0: import re', '1']
    """
    steps = [step for cell in cells if cell is cells[-1] or not cell.get("private") for step in _split(cell)]
    providers: dict[str, list[Step]] = {}
    for place, step in enumerate(steps):
        step.place, wanted, found = place, step.names.read | {STAR}, set[Step]()
        while fresh := {one for name in wanted for one in providers.get(name, ())} - found:
            found |= fresh
            wanted |= {name for one in fresh for name in one.names.late}
        step.needs = [one for one in steps if one in found]
        origins = {name: providers[name][0].names for name in wanted if name in providers}
        step.changes = {
            name
            for name, origin in origins.items()
            if name in origin.generators or (name in step.names.changed and name not in origin.imported)
        }
        for name in step.changes:
            providers[name].append(step)
        for name in step.names.bound:
            # `import scipy.stats` and `import scipy.special` both make the name scipy.
            earlier = providers.get(name, []) if name in step.names.imported else []
            providers[name] = [*(one for one in earlier if name in one.names.imported), step]
    return [step for step in steps if step.cell is cells[-1]]
