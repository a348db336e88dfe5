"""The built pages, compared between the editions."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from glmbook.notebook.book import all_pages, chapter_number
from glmbook.publish.execution import executed
from glmbook.publish.values import glued

PAGES = [f"chapters/{page.stem}.html" for page in all_pages()]
CHAPTERS = [page for page in all_pages() if chapter_number(page)]
NUMBER = re.compile(r"[-−]?\d+(?:\.\d+)?")
CHROME = "header, nav, footer, summary, button, .glm-skip, .glm-page-links, .glm-lead-in"
ALSO_DANISH = {"Slides", "Notebook", "Definition", "Estimation", "Notation", "Overdispersion", "Splines"}
ENGLISH = re.compile(r"\b(the|and|of|with|this|from)\b", re.IGNORECASE)


@cache
def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def chrome(page):
    """The words around the text, whether shown or only spoken."""
    shown = {text for element in page.select(CHROME) for text in element.stripped_strings}
    spoken = {tag[key] for tag in page.find_all() for key in ("aria-label", "title", "alt") if tag.get(key)}
    words = (re.sub(r"\\\(.*?\\\)|[\d.]+", "", text).strip() for text in shown | spoken)
    return {text for text in words if re.search("[a-z]{3}", text)}


@pytest.mark.parametrize("page", CHAPTERS, ids=lambda page: page.stem)
def test_both_editions_compute_the_same_numbers(site, page):
    def numbers(lang):
        values = (pair for cell in executed(page, lang).cells for pair in glued(cell))
        return [(name, value) for name, value in values if not isinstance(value, str)]

    assert numbers("da") == numbers("en") != []


@pytest.mark.parametrize("page", PAGES)
def test_both_editions_show_the_same_numbers(site, page):
    def numbers(lang):
        shown = soup(site / lang / page).select("td.num, .output pre, .glm-lead-in, .glm-number, .eqno")
        return sorted(number for element in shown for number in NUMBER.findall(element.get_text()))

    assert numbers("da") == numbers("en")


@pytest.mark.parametrize(
    "page", [*PAGES, "index.html", "search.html", "genindex.html", "progress.html", "workbench.html"]
)
def test_the_danish_edition_has_no_english_chrome(site, page):
    danish, english = chrome(soup(site / "da" / page)), chrome(soup(site / "en" / page))
    assert "Indhold" in danish
    assert danish & english <= ALSO_DANISH


@pytest.mark.parametrize("page", CHAPTERS, ids=lambda page: page.stem)
def test_danish_tables_have_no_english_phrases(site, page):
    cells = soup(site / "da" / "chapters" / f"{page.stem}.html").select("th, td")
    words = (text for cell in cells for text in cell.find_all(string=True, recursive=False))
    assert [text for text in words if ENGLISH.search(text)] == []


def test_no_link_is_broken(site):
    @cache
    def anchors(path):
        return {tag["id"] for tag in soup(path).select("[id]")}

    broken = []
    for path in [
        site / "index.html",
        *site.glob("*/*.html"),
        *(site / lang / page for lang in ("da", "en") for page in PAGES),
    ]:
        for tag in soup(path).select("[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src") or "")
            if url.scheme:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            inside = target.is_file() and target.is_relative_to(site)
            if not inside or (
                url.fragment and "slides" not in target.parts and unquote(url.fragment) not in anchors(target)
            ):
                broken.append(f"{path.relative_to(site)}: {url.geturl()}")
    assert broken == []
