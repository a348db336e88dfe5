"""Number a page's sections, blocks and equations from its file name alone.

Sphinx counts its way through the whole book, so a chapter built alone would be chapter 1.
"""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.environment.collectors.toctree import TocTreeCollector
from sphinx_external_toc.collectors import disable_builtin_toctree_collector

from glmbook.notebook.book import chapter_number
from glmbook.notebook.exercises.counting import NUMBERED, Counting, Number, dotted
from glmbook.publish.nodes import block


class Numbering(TocTreeCollector):
    """Fills Sphinx's own tables of numbers while a page is read."""

    def process_doc(self, app: Sphinx, doctree: nodes.document) -> None:
        super().process_doc(app, doctree)
        env = app.env
        counting = Counting(chapter_number(env.docname))
        env.toc_secnumbers[env.docname] = _section_numbers(doctree, counting)
        env.toc_fignumbers[env.docname] = _block_numbers(env, doctree, counting)

    def get_updated_docs(self, app: Sphinx, env: BuildEnvironment) -> list[str]:
        return []


def _section_numbers(doctree: nodes.document, counting: Counting) -> dict[str, Number]:
    numbers = {"": counting.section(1)}

    def walk(parent: nodes.Element, depth: int) -> None:
        for section in parent.children:
            if isinstance(section, nodes.section):
                numbers.update(
                    dict.fromkeys([f"#{name}" for name in section["ids"]], counting.section(depth))
                )
                walk(section, depth + 1)

    walk(doctree, 1)
    return numbers if numbers[""] else {}


def _kind(env: BuildEnvironment, node: nodes.Element) -> str | None:
    if isinstance(node, block):
        return str(node["kind"]) if node["kind"] in NUMBERED else None
    if (
        isinstance(node, nodes.section)
        or not node["ids"]
        or isinstance(node.parent, block)
        and isinstance(node, nodes.table)
    ):
        return None
    return env.domains["std"].get_enumerable_node_type(node) or env.domains["math"].get_enumerable_node_type(
        node
    )


def _block_numbers(
    env: BuildEnvironment, doctree: nodes.document, counting: Counting
) -> dict[str, dict[str, Number]]:
    numbers: dict[str, dict[str, Number]] = {}
    for node in doctree.findall(nodes.Element):
        if kind := _kind(env, node):
            number = counting.block(kind)
            numbers.setdefault(kind, {}).update(dict.fromkeys(node["ids"], number))
            if not isinstance(node, nodes.math_block):
                node["number"] = dotted(number)
    return numbers


def number_of(env: BuildEnvironment, docname: str, anchor: str) -> str | None:
    """The number of whatever has this id on this page, if it has one."""
    blocks = (numbers.get(anchor) for numbers in env.toc_fignumbers.get(docname, {}).values())
    number = next(filter(None, blocks), env.toc_secnumbers.get(docname, {}).get(f"#{anchor}"))
    return dotted(number) if number else None


def setup(app: Sphinx) -> None:
    """Take the place of Sphinx's numbering."""
    app.setup_extension("sphinx_external_toc")
    disable_builtin_toctree_collector(app)
    app.add_env_collector(Numbering)
