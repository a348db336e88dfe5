"""Put the slides together into decks: one for each chapter, and one for each of the two lectures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from glmbook.notebook.book import chapter_number
from glmbook.notebook.translation import translate
from glmbook.publish.slides import folder
from glmbook.publish.slides.figures import save_figures
from glmbook.publish.slides.lectures import lecture_slides
from glmbook.publish.slides.rendering import Slide, SlideRenderer

LECTURER = "Poul Thyregod"


@dataclass(frozen=True)
class Deck:
    """A deck, stored as NAME.html. Its title slide has the kicker, the title and the credit."""

    name: str
    kicker: str
    title: str
    slides: list[Slide]
    credit: str = ""


def in_teaching_order(slides: Sequence[Slide], lecture: int) -> list[Slide]:
    """The slides that mirror a lecture, each once, at the first of its ids; ties keep the book's order."""
    places = {name: place for place, name in enumerate(lecture_slides()) if name.startswith(f"L{lecture}.")}
    mirroring = [slide for slide in slides if places.keys() & slide.mirrors]
    return sorted(mirroring, key=lambda slide: min(places[name] for name in places.keys() & slide.mirrors))


def _lecture_decks(slides: Sequence[Slide], lang: str) -> list[Deck]:
    lectures = [
        (
            translate("Generalized linear models", lang),
            "Generaliserede lineære modeller",
            translate("28 February 2005", lang),
        ),
        (
            translate("Hierarchical generalized linear models", lang),
            "Hierarkiske generaliserede lineære modeller",
            translate("2 May 2005", lang),
        ),
    ]
    credit = translate("Follows the lecture “{title}” by {lecturer}, {date}", lang)
    return [
        Deck(
            f"lecture-{number}",
            translate("Lecture {number}", lang).format(number=number),
            title,
            mirroring,
            credit.format(title=original, lecturer=LECTURER, date=date),
        )
        for number, (title, original, date) in enumerate(lectures, start=1)
        if (mirroring := in_teaching_order(slides, number))
    ]


def write_decks(app: Sphinx, error: Exception | None) -> None:
    """Write every deck anew from the stored chapters, so that a rebuild of one chapter leaves none stale."""
    if error is not None or not isinstance(app.builder, StandaloneHTMLBuilder):
        return
    if not hasattr(app.builder, "docsettings"):  # Sphinx skips this step when no page is out of date.
        app.builder.prepare_writing(set())
    lang, out = app.config.language, Path(app.outdir) / "slides"
    folder.prepare(out)
    decks, figures = [], {}
    for docname in sorted(app.env.found_docs):
        number = chapter_number(docname)
        if number is None and not app.env.metadata[docname].get("has_deck"):
            continue
        chapter = app.env.get_doctree(docname)
        renderer = SlideRenderer(app.builder, docname, chapter)
        kicker = translate("Chapter {number}", lang).format(number=number) if number else ""
        title = app.env.titles[docname].astext()
        if slides := renderer.slides(kicker):
            decks.append(Deck(Path(docname).name, kicker, title, slides))
        if labels := save_figures(chapter, Path(app.srcdir), out / "figures"):
            figures[f"{number or ''} {title}".strip()] = labels
    decks = _lecture_decks([slide for deck in decks for slide in deck.slides], lang) + decks
    for deck in decks:
        folder.write_page(out / f"{deck.name}.html", "deck.html", lang, deck=deck, book=app.config.project)
    listed = [
        folder.Listed(
            deck.name,
            deck.kicker,
            deck.title,
            len(deck.slides) + 1,
            sum(slide.minutes for slide in deck.slides),
        )
        for deck in decks
    ]
    folder.record(out, folder.Contents(app.config.project, listed, figures))
    folder.write_index(out, lang)
