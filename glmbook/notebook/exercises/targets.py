"""The number and title behind each label, from the stored notebooks."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from glmbook.notebook.book import all_pages, chapter_number
from glmbook.notebook.cells import stored_cells, tags
from glmbook.notebook.exercises.counting import CAPTION_KINDS, NUMBERED, Counting, dotted
from glmbook.notebook.exercises.myst import Span, outline


class Target(NamedTuple):
    """What a label points to."""

    number: str
    title: str


def kind_of(directive: Span) -> str:
    """The kind of block that a directive makes, such as "theorem" or "figure"."""
    if directive.name == "caption":
        return CAPTION_KINDS.get(directive.target.partition("-")[0], "")
    return directive.name.removeprefix("prf:")


def next_number(span: Span, counting: Counting) -> str:
    """Count a construct and give its number, if it is of a numbered kind."""
    if span.kind == "heading":
        return dotted(counting.section(len(span.name)))
    if span.kind == "display" and span.label:
        return dotted(counting.block("equation"))
    numbered = span.kind == "directive" and kind_of(span) in NUMBERED
    return dotted(counting.block(kind_of(span))) if numbered else ""


class Targets:
    """The labels of a book's edition. Only the pages that mention a label are parsed to find it."""

    def __init__(self, book: Path, lang: str) -> None:
        self.book, self.lang = book, lang
        self._found: dict[str, Target] = {}

    @cached_property
    def _unparsed(self) -> dict[Path, str]:
        return {page: page.read_text(encoding="utf-8") for page in all_pages(self.book)}

    def _targets(self, page: Path) -> Iterator[tuple[str, Target]]:
        counting, anchor = Counting(chapter_number(page)), ""
        for cell in stored_cells(page):
            for span in outline(cell.source) if self.lang in tags(cell) and "slide" not in tags(cell) else ():
                title = {"heading": span.text, "directive": span.target}.get(span.kind, "")
                label = anchor if span.kind == "heading" else span.label
                anchor = span.label if span.kind == "anchor" else ""
                if span.kind != "anchor":
                    yield label, Target(next_number(span, counting), title)

    def __getitem__(self, label: str) -> Target:
        for page, text in list(self._unparsed.items()):
            if label not in self._found and label in text:
                self._found.update(self._targets(page))
                del self._unparsed[page]
        return self._found.get(label, Target("?", label))
