"""What a search can find on a page: sections, exercises, terms, and whatever has a number."""

import re
from collections.abc import Iterator, Mapping
from typing import TypedDict

from bs4 import Tag

from glmbook.notebook.book import LANGUAGES, chapter_number
from glmbook.notebook.translation import translate
from glmbook.publish.reference.library import PACKAGES
from glmbook.publish.references import term_label
from glmbook.publish.search.passages import Reader, inline

Glossary = Mapping[str, Mapping[str, str]]

# How much a match counts. The chapters explain a term, while exercises and the other pages mostly use it.
CHAPTER, OTHER_PAGE, EXERCISE, BY_NUMBER_ONLY = 1, 0.45, 0.35, 0


class Term(TypedDict):
    """Something that an entry explains: its names, the edition's own first, and the passage that does so."""

    names: list[str]
    passage: int


class Entry(TypedDict):
    """One row of the results. `label` is a word and a number, such as "Section 7.2", or empty."""

    url: str
    label: str
    title: str
    page: str
    passages: list[str]
    code: list[str]
    terms: list[Term]
    weight: float


def names(term: Mapping[str, str], lang: str) -> list[str]:
    """All that a row of the glossary may be called.

    >>> names({"en": "lot (batch)", "da": "parti", "synonyms": "consignment; vareparti"}, "da")
    ['parti', 'lot', 'batch', 'consignment', 'vareparti']
    """
    texts = [term[lang], *(term[other] for other in LANGUAGES if other != lang), term.get("synonyms") or ""]
    return [name.strip() for name in re.split("[();]", ";".join(texts)) if name.strip()]


def page_entries(body: Tag, docname: str, lang: str, glossary: Glossary) -> list[Entry]:
    """A page's entries, in the order of the page and with the numbered blocks last."""
    if not (heading := body.find("h1")):
        return []
    page = _Page(body, heading, docname, lang, glossary)
    return [*page.parts(), *page.numbered()]


class _Page:
    def __init__(self, body: Tag, heading: Tag, docname: str, lang: str, glossary: Glossary) -> None:
        self.body, self.docname, self.lang = body, docname, lang
        self.reader = Reader(body)
        self.names = {term_label(key): names(term, lang) for key, term in glossary.items()}
        self.weight = CHAPTER if chapter_number(docname) else OTHER_PAGE
        self.title = ": ".join(filter(None, [self._section_label(heading), self.reader.words(heading)]))

    def parts(self) -> Iterator[Entry]:
        """Each paragraph belongs to the innermost section, exercise or term that holds it."""
        parts = self.body.select("section, .exercise, .glm-glossary > p")
        apart = set(map(id, parts))
        for part in parts:
            if part.name == "p":
                yield self._term(part)
            elif not part.select_one(":scope > .glm-glossary"):
                heading, *paragraphs = self.reader.paragraphs(part, apart)
                yield (self._section if part.name == "section" else self._exercise)(part, heading, paragraphs)

    def numbered(self) -> Iterator[Entry]:
        """Theorems, figures, equations and the like. Their words are found through their sections."""
        for lead in self.body.select("[id] > .glm-heading > .glm-lead-in"):
            if (heading := lead.parent) and (block := heading.parent) and re.search(r"\d$", lead.text):
                words = self.reader.words(heading).removeprefix(lead.text).strip()
                title, text = ("", [heading]) if block.name == "figure" else (words, block.select("p")[1:2])
                yield self._entry(block, lead.text, title, text, BY_NUMBER_ONLY)
        for number in self.body.select("div.math[id] > .eqno"):
            if formula := number.parent:
                label = f"{translate('Equation', self.lang)} {number.text.strip('()')}"
                entry = self._entry(formula, label, "", [], BY_NUMBER_ONLY)
                entry["passages"] = [inline(formula)]
                yield entry

    def _section(self, section: Tag, heading: Tag, paragraphs: list[Tag]) -> Entry:
        title = self.reader.words(heading)
        entry = self._entry(section, self._section_label(heading), title, paragraphs, self.weight)
        if name := _name_in_python(section, title):
            entry["title"] = name
            entry["terms"].append(Term(names=[name], passage=0))
        return entry

    def _section_label(self, heading: Tag) -> str:
        if not (number := heading.select_one(".section-number")):
            return ""
        if heading.name == "h1":
            return translate("Chapter {number}", self.lang).format(number=number.text.strip())
        return translate("Section {number}", self.lang).format(number=number.text.strip())

    def _exercise(self, exercise: Tag, heading: Tag, paragraphs: list[Tag]) -> Entry:
        label = heading.select(".exercise-number")[0].text
        return self._entry(exercise, label, self.reader.words(heading), paragraphs, EXERCISE)

    def _term(self, paragraph: Tag) -> Entry:
        known_as = self.names[str(paragraph["id"])]
        entry = self._entry(paragraph, "", paragraph.select("strong")[0].text, [paragraph], OTHER_PAGE)
        entry["terms"] = [Term(names=known_as, passage=0)]
        return entry

    def _entry(self, element: Tag, label: str, title: str, paragraphs: list[Tag], weight: float) -> Entry:
        prose = [paragraph for paragraph in paragraphs if paragraph.name != "pre"]
        defined = (
            (str(link["href"]).partition("#")[2], index)
            for index, paragraph in enumerate(prose)
            for term in paragraph.find_all(class_="glm-term")
            if weight and (link := term.find_parent("a"))
        )
        return Entry(
            url=f"{self.docname}.html#{element['id']}",
            label=label,
            title=title,
            page=self.title,
            passages=[self.reader.words(paragraph) for paragraph in prose],
            code=[self.reader.words(paragraph) for paragraph in paragraphs if paragraph.name == "pre"],
            terms=[Term(names=self.names[anchor], passage=index) for anchor, index in defined],
            weight=weight,
        )


def _name_in_python(section: Tag, title: str) -> str | None:
    """The full name, such as `lib.anova`, if the section is the library's entry for its title."""
    labels = {section["id"], *(span["id"] for span in section.select(":scope > span[id]"))}
    full_names = (f"{package.__name__}.{title}" for package in PACKAGES)
    return next((name for name in full_names if re.sub("[._]", "-", name.lower()) in labels), None)
