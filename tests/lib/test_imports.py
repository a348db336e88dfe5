"""Imports run one way, and an ordinary fit stays in the mathematics."""

import ast
import graphlib
import sys
from pathlib import Path

import pytest

import lib

ROOT = Path(lib.__file__).parent
FROM_THE_BOTTOM = ["numerics", "theory", "inputs", "safeguards", "hierarchy", "results", "api", "__init__"]
OUTSIDE = {
    "numpy",
    "scipy",
    "pandas",
    "formulaic",
    "narwhals",
    "cloudpickle",
    "chardet",
    "tqdm",
    "python_calamine",
}
MODULES = {".".join(path.relative_to(ROOT.parent).with_suffix("").parts): path for path in ROOT.rglob("*.py")}


def imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (member if member in MODULES else node.module for member in members)


def floor(module):
    return FROM_THE_BOTTOM.index((module.split(".") + ["__init__"])[1])


@pytest.mark.parametrize("module", sorted(MODULES))
def test_a_folder_imports_only_from_those_below_it(module):
    for imported in imports(module):
        package = imported.partition(".")[0]
        if package == "lib":
            assert floor(imported) <= floor(module), imported
        else:
            assert package in OUTSIDE | sys.stdlib_module_names


def test_there_is_no_cycle():
    graph = {module: set(imports(module)) & set(MODULES) for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_reading_order_names_every_module_of_theory():
    modules = {path.name for path in (ROOT / "theory").glob("*.py")} - {"__init__.py"}
    assert {name for name in modules if f"theory/{name}" not in lib.__doc__} == set()


def test_families_and_links_are_importable_by_their_short_names():
    from lib.families import poisson
    from lib.links import log

    assert poisson.link() is log


def functions_run(call):
    seen = set()
    sys.setprofile(lambda frame, *_: seen.add((frame.f_globals.get("__name__"), frame.f_code.co_name)))
    try:
        call()
    finally:
        sys.setprofile(None)
    return seen


def test_the_mice_are_fitted_by_the_books_irls_alone():
    mice = lib.load("mice")
    seen = functions_run(lambda: lib.glm("dead ~ dose", mice, "binomial", trials="fetuses"))
    assert {("lib.theory.irls", name) for name in ("first_step", "unit_terms", "sums_at", "irls")} <= seen
    assert not {name for _, name in seen} & {"_investigated", "find_separation", "follow_barrier", "newton"}


def test_the_thunderstorms_are_fitted_by_the_books_marginal():
    storms = lib.load("thunderstorms")
    seen = functions_run(lambda: lib.hierarchical("episodes ~ 1", storms, "poisson", frequencies="days"))
    assert ("lib.theory.conjugate", "log_marginal") in seen
    assert "lib.hierarchy.closed_forms" not in {module for module, _ in seen}
