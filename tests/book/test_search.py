"""The search, in Chromium and Firefox. queries.csv names each query's first hit by a selector for something in it."""

import csv
import re
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from glmbook.notebook.book import LANGUAGES

BOX = "input[type=search]"
FIRST_HITS = """queries => queries.map((query) => {
    const form = document.querySelector(".glm-search");
    form.q.value = query;
    form.requestSubmit();
    const row = document.querySelector(".glm-hits li");
    return row && [row.querySelector("a").href, row.querySelector("p").textContent];
})"""
BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("denied", "SecurityError"); } });
}"""


def queries(lang):
    with Path(__file__).with_name("queries.csv").open(encoding="utf-8", newline="") as file:
        return {row[lang]: row["lands"] for row in csv.DictReader(file)}


@cache
def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def lands_on(site, lang, url, selector):
    """Whether a hit is the element that the selector finds, or the innermost section around it."""
    address = urlsplit(url)
    page = soup(site / lang / "chapters" / Path(address.path).name)
    found = page.select_one(selector)
    return bool(found) and address.fragment in (found.get("id"), found.find_parent("section")["id"])


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_query_lands_where_it_is_explained(reader, site, lang):
    wanted = queries(lang)
    assert len(wanted) >= 40
    reader.open(f"{site.as_uri()}/{lang}/search.html")
    hits = dict(zip(wanted, reader.run(FIRST_HITS, list(wanted)), strict=True))
    missed = {
        query: hit
        for query, hit in hits.items()
        if not (hit and hit[1] and lands_on(site, lang, hit[0], wanted[query]))
    }
    assert missed == {}


def test_a_hit_has_its_number_and_an_excerpt_and_leads_to_its_section(reader, root):
    reader.open(f"{root}da/search.html")
    reader.enter(BOX, "devians")
    reader.until("document.querySelectorAll('.glm-hits mjx-container').length")
    rows = reader.texts(".glm-hits li")
    assert len(set(rows)) == len(rows) == 20
    assert re.match(r"AFSNIT 4\.\d .*\nKapitel 4: Enhedsdevians\n+Deviansen", rows[0])
    assert not any("\\(" in row for row in rows)
    reader.click(".glm-results button")
    assert len(reader.texts(".glm-hits li")) == 40
    reader.click(".glm-hits a")
    reader.arrives_at("04_unit_deviance.html")
    assert reader.top("section:has(> #def-deviance)") == pytest.approx(72, abs=3)
    assert reader.run("() => CSS.highlights.get('found').size") > 0


def test_search_needs_no_storage_and_takes_any_text(visit, served):
    page = visit(f"{served}en/search.html?q=IRLS", first=BLOCK_STORAGE)
    expect(page.locator(".glm-hits li").first).to_contain_text("Section 7.")
    for nothing in ("<img src=x onerror=alert(1)> zzzz", "(((", "the", "\\(", "constructor __proto__ zzzz"):
        page.locator(BOX).fill(nothing)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("No section has all of these words.")
    page.locator(BOX).fill("leverage")
    page.locator(".glm-hits a").first.click()
    page.wait_for_selector("html[data-ready] #def-leverage")


@pytest.mark.parametrize(("lang", "key"), [("da", "Facit:"), ("en", "Answer key:")])
def test_the_index_gives_no_solution_away(site, lang, key):
    assert key in (site / lang / "chapters/04_unit_deviance.html").read_text(encoding="utf-8")
    assert key not in (site / lang / "searchindex.js").read_text(encoding="utf-8")
