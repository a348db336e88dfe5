"""A page for each module of `lib/theory`, and the role `source` that links there."""

import ast
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.highlighting import PygmentsBridge
from sphinx.pycode import ModuleAnalyzer
from sphinx.util import logging
from sphinx.util.docutils import ReferenceRole
from sphinx.util.nodes import make_refnode

import lib

logger = logging.getLogger(__name__)

LIB = Path(lib.__file__).parent
FOLDER = "source"
LIBRARY_PAGE = "chapters/library"


class Module(NamedTuple):
    """A file, named by its path from `lib`."""

    path: str

    @property
    def page(self) -> str:
        """Its page in the site."""
        return f"{FOLDER}/{self.path.removesuffix('.py')}"

    def code(self) -> str:
        """The file's text."""
        return (LIB / self.path).read_text(encoding="utf-8")

    def summary(self) -> str:
        """The first paragraph of its docstring."""
        return " ".join((ast.get_docstring(ast.parse(self.code())) or "").partition("\n\n")[0].split())

    def definitions(self) -> dict[str, tuple[int, int]]:
        """The first and last line of each function, class and method, from the top."""
        tags = ModuleAnalyzer.for_string(self.code(), self.path).find_tags()
        return {name: tags[name][1:] for name in sorted(tags, key=lambda name: tags[name][1])}


def modules() -> list[Module]:
    """The modules in the order in which the docstring of `lib` names them, and then the others."""
    guide = lib.__doc__ or ""
    paths = sorted(file.relative_to(LIB).as_posix() for file in LIB.glob("theory/**/*.py"))
    return [Module(path) for path in sorted(paths, key=lambda path: (path not in guide, guide.find(path)))]


class Source(ReferenceRole):
    """A link to `theory/NAME.py` or `theory/NAME.py::definition`. Where no link works, the file is named."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        path, _, name = self.target.partition("::")
        if fault := _fault(Module(path), name):
            logger.warning(fault, location=self.get_location())
        shown: list[nodes.Node] = [nodes.literal("", f"lib/{path}")]
        if self.has_explicit_title or name:
            words = nodes.Text(self.title) if self.has_explicit_title else nodes.literal("", name)
            file = nodes.inline("", " (", *shown, nodes.Text(")"), classes=["glm-source-file"])
            shown = [words, file]
        link = addnodes.pending_xref(
            "", nodes.inline("", "", *shown), refdomain="", reftype="source", reftarget=self.target
        )
        link["refdoc"] = self.env.docname
        return [link], []


def _fault(module: Module, name: str) -> str:
    if module not in modules():
        return f"lib has no module {module.path!r} to show; it has {', '.join(one.path for one in modules())}"
    if name and name not in (known := module.definitions()):
        return f"{module.path} has no function or class {name!r}; it has {', '.join(known) or 'none'}"
    return ""


def _resolve(
    app: Sphinx, env: BuildEnvironment, node: addnodes.pending_xref, content: nodes.Element
) -> nodes.Element | None:
    if node["reftype"] != "source":
        return None
    if app.builder.format != "html":
        return content
    path, _, name = node["reftarget"].partition("::")
    return make_refnode(app.builder, node["refdoc"], Module(path).page, name, content)


def _highlighted(module: Module) -> str:
    """The code as HTML, with a span around each definition. Pygments ends its own spans with each line."""
    html = PygmentsBridge("html").highlight_block(module.code(), "python", nowrap=True)
    lines = html.split("\n")
    for name, (first, last) in module.definitions().items():
        lines[first - 1] = f'<span id="{name}">{lines[first - 1]}'
        lines[last - 1] += "</span>"
    return "\n".join(lines)


def _pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    shutil.rmtree(Path(app.outdir, FOLDER), ignore_errors=True)  # A module may have been renamed.
    order = modules()
    for before, module, after in zip([None, *order], order, [*order[1:], None], strict=False):
        context: dict[str, Any] = {
            "title": f"lib/{module.path}",
            "code": _highlighted(module),
            "names": [name for name in module.definitions() if "." not in name],
            "library_page": LIBRARY_PAGE if LIBRARY_PAGE in app.env.found_docs else None,
        }
        for key, other in (("prev", before), ("next", after)):
            if other:
                link = app.builder.get_relative_uri(module.page, other.page)
                context[key] = {"link": link, "title": other.path}
        yield module.page, context, "source.html"


def register(app: Sphinx) -> None:
    """Add the role and the pages."""
    app.add_role("source", Source())
    app.connect("missing-reference", _resolve, priority=400)
    app.connect("html-collect-pages", _pages)
