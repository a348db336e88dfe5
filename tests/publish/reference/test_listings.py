"""The listings, on a book of one chapter that is edited between builds."""

import nbformat
import pytest
from bs4 import BeautifulSoup

from glmbook.notebook.book import BookError
from glmbook.publish.reference.listings import listing
from glmbook.publish.sphinx_run import run_sphinx
from lib.inputs.datasets import DATA

GLOSSARY = "en,da,da_definition\ncause,årsag\nlink,link,Et led.\n<b>$x$*,øvrig,<i>*a*\n"
OPENING = ("# Kapitel\n\nOm {data}`mice`.", ["L1.01"])
FIRST = ("## Første\n\n{define}`årsagen <cause>` og {define}`link`.", ["L1.04"])
STRADDLING = ("Mere.\n\n## Andet\n\nTekst.", ["L1.05"])


def write_page(book, name, *cells):
    pairs = [
        nbformat.v4.new_markdown_cell(text, metadata={"tags": [lang], "lecture_slides": slides})
        for text, slides in cells
        for lang in ("da", "en")
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=pairs), book / "chapters" / f"{name}.ipynb")


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.setenv("GLMBOOK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "chapters").mkdir()
    (tmp_path / "chapters" / "glossary.csv").write_text(GLOSSARY, encoding="utf-8")
    write_page(tmp_path, "03_one", OPENING, FIRST, STRADDLING)
    for name in ("glossary", "data_sets", "slide_map"):
        write_page(tmp_path, name, (f"# Side\n\n:::{{listing}} {name}\n:::", []))
    return tmp_path


def build(book):
    run_sphinx("da", book / "out", book=book, only=sorted(book.glob("chapters/*.ipynb")))
    pages = [*book.glob("out/chapters/*.html"), book / "out" / "genindex.html"]
    return {page.stem: BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser") for page in pages}


def words(element):
    return " ".join(element.get_text().split())


def covering(pages, slide):
    row = pages["slide_map"].find("strong", string=slide).find_parent("tr")
    return [words(link) for link in row.select("a")]


def test_the_listings_link_into_the_chapter_and_follow_its_edits(book):
    pages = build(book)
    assert [words(term) for term in pages["glossary"].select(".glm-glossary p")] == [
        "link · link, afsnit 3.1. Et led.",
        "øvrig · <b>$x$*. <i>*a*",
        "årsag · cause, afsnit 3.1",
    ]
    target = pages["glossary"].select_one("#term-cause a")["href"].removeprefix("03_one.html#")
    assert "Første" in words(pages["03_one"].find(id=target).h2)
    assert [words(letter) for letter in pages["genindex"].select(".glm-index h2")] == ["L", "Å"]
    assert covering(pages, "L1.01") == ["3 Kapitel"]
    assert covering(pages, "L1.04") == ["3.1 Første"]
    assert covering(pages, "L1.05") == ["3.1 Første", "3.2 Andet"]
    mice = pages["data_sets"].find(id="data-mice").find_parent("section")
    assert "Bruges i kapitel 3." in words(mice)
    download = book / "out" / "chapters" / mice.select_one("a[download]")["href"]
    assert download.read_bytes() == (DATA / "mice.csv").read_bytes()

    # No title, label or number changes, so nothing else would have the listings written again.
    moved = ("Mere.\n\n## Andet\n\n{define}`årsagen <cause>`.", ["L1.06"])
    write_page(book, "03_one", ("# Kapitel\n\nIntet.", []), ("## Første\n\n{define}`link`.", []), moved)
    pages = build(book)
    assert words(pages["glossary"].find(id="term-cause")) == "årsag · cause, afsnit 3.2"
    assert (covering(pages, "L1.05"), len(covering(pages, "L1.06"))) == ([], 2)
    assert "Bruges i" not in words(pages["data_sets"])


def test_an_unknown_listing_is_named_with_the_known_ones(book):
    with pytest.raises(BookError, match="no listing 'glosary'.*glossary"):
        listing("glosary", "en", book)
