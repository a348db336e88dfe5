"""A doctest as a program that stands alone, and what that program prints."""

import ast
import doctest
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import lib
from glmbook import notebook

# Where a reader finds a name, by the name that they import it from.
HOMES = {
    "lib": lib,
    "lib.families": lib.families,
    "lib.links": lib.links,
    "glmbook.notebook": notebook,
    "glmbook.notebook.plots": notebook.plots,
}


class Example(NamedTuple):
    """Code to copy, and its output."""

    code: str
    output: str = ""


def example(session: str, names: Mapping[str, Any]) -> Example | None:
    """A doctest runs among its module's `names` and echoes values. The example imports and prints them.

    >>> print(example(">>> half = np.sqrt(0.25)\\n>>> half\\n0.5", {"np": __import__("numpy")}).code)
    import numpy as np
    <BLANKLINE>
    half = np.sqrt(0.25)
    print(half)
    """
    steps = doctest.DocTestParser().get_examples(session)
    if not steps:
        return None
    lines = [_statement(step) for step in steps]
    imports = {line for line in lines if line.startswith(("import ", "from "))}
    body = [line for line in lines if line not in imports]
    imports |= set(_imports("\n".join(lines), names))
    code = "\n".join([*sorted(imports, key=lambda line: (line.startswith("from"), line)), "", *body])
    return Example(
        code.strip(), "".join(step.want for step in steps).replace(doctest.BLANKLINE_MARKER, "").rstrip()
    )


def _statement(step: doctest.Example) -> str:
    source = step.source.rstrip()
    match ast.parse(source).body:
        case [ast.Expr(ast.Call(func=ast.Name("print")))]:
            return source
        case [ast.Expr(ast.Tuple())] if step.want:
            return f"print(({source}))"
        case [ast.Expr()] if step.want:
            return f"print({source})"
        case [ast.With() | ast.For() | ast.FunctionDef()]:
            return source + "\n"  # At Python's prompt, a blank line ends a block.
    return source


def _imports(code: str, names: Mapping[str, Any]) -> Iterator[str]:
    """A private name has no import, and then the example fails its test."""
    nodes = list(ast.walk(ast.parse(code)))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    for name in ({node.id for node in nodes if isinstance(node, ast.Name)} - bound) & set(names):
        thing = names[name]
        homes = [home for home, module in HOMES.items() if getattr(module, name, None) is thing]
        if isinstance(thing, ModuleType) and thing not in HOMES.values() or thing is lib:
            yield f"import {name}" if thing.__name__ == name else f"import {thing.__name__} as {name}"
        elif homes:
            yield f"from {homes[0]} import {name}"
