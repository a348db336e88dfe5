"""The book's table of contents and a page's list of sections, for the templates."""

from html import escape
from typing import NamedTuple

from docutils import nodes
from sphinx.environment import BuildEnvironment

from glmbook.notebook.book import chapter_number
from glmbook.publish.numbering import number_of

NUMERALS = ("I", "II", "III", "IV", "V")


class Entry(NamedTuple):
    """A page, named by its docname, or a section, named by its id. The title is HTML."""

    target: str
    number: str
    title: str


class Part(NamedTuple):
    """A group of pages. Only those that hold chapters have a numeral."""

    numeral: str
    caption: str
    entries: list[Entry]


def _html(title: nodes.Node) -> str:
    """A title's words and formulas, without its other markup."""
    parts = ((escape(part.astext()), isinstance(part, nodes.math)) for part in title.children)
    return "".join(rf'<span class="math">\({text}\)</span>' if is_math else text for text, is_math in parts)


def parts(env: BuildEnvironment) -> list[Part]:
    """The pages in reading order, the root page first."""

    def entry(docname: str) -> Entry:
        return Entry(docname, str(chapter_number(docname) or ""), _html(env.titles[docname]))

    root = env.config.external_site_map.root
    numerals = iter(NUMERALS)
    found = [Part("", "", [entry(root.docname)])]
    for tree in root.subtrees:
        entries = [entry(str(name)) for name in tree.items if name in env.titles]
        found.append(Part(next(numerals) if tree.numbered else "", tree.caption or "", entries))
    return found


def sections(env: BuildEnvironment, docname: str, doctree: nodes.document) -> list[Entry]:
    """The sections directly under a page's title."""
    return [
        Entry(section["ids"][0], number_of(env, docname, section["ids"][0]) or "", _html(section[0]))
        for section in doctree.findall(nodes.section)
        if section.parent.parent is doctree
    ]
