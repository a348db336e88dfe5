"""The built site in Chromium, served from a sub-path and opened from disk."""

import gzip
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
from axe_playwright_python.sync_playwright import Axe

from glmbook.notebook.book import LANGUAGES, all_pages

PAGES = [
    "index.html",
    "search.html?q=deviance",
    "genindex.html",
    "progress.html",
    *(f"chapters/{page.stem}.html" for page in all_pages()),
]
PHONE = {"width": 375, "height": 740}

UNRENDERED = r"""() => {
    const failed = document.querySelectorAll("mjx-merror, .math:not(:has(mjx-container))");
    const faults = [...failed].map((formula) => formula.textContent);
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const { data, parentElement } = texts.currentNode;
        const prose = !parentElement.closest("pre, code, script, style, mjx-container");
        if (prose && /\$|\\[a-z(]|@\{|:::/.test(data)) faults.push(data);
    }
    return faults;
}"""
OPEN_FOLDS = """async () => {
    document.querySelectorAll("details").forEach((fold) => (fold.open = true));
    await Promise.all([...document.images].map((image) => Object.assign(image, { loading: "eager" }).decode()));
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}"""


@cache
def compressed_size(path: Path):
    return len(gzip.compress(path.read_bytes()))


def serious_violations(page):
    # The glyphs and the hidden MathML of formulas would take most of axe's time.
    context = {"exclude": ["mjx-math", "mjx-assistive-mml"]}
    found = Axe().run(page, context).response["violations"]
    return [
        (one["id"], one["nodes"][0]["html"][:200])
        for one in found
        if one["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("name", PAGES)
def test_page(visit, served, site, lang, name):
    """Each page is loaded once, so the two editions share the light and the dark mode between them."""
    urls = set()
    mode = "dark" if lang == "da" else "light"
    page = visit(
        f"{served}{lang}/{name}", lambda request: urls.add(request.url), viewport=PHONE, color_scheme=mode
    )
    page.evaluate(OPEN_FOLDS)
    files = {
        site / unquote(url.removeprefix(served).partition("?")[0]) for url in urls if url.startswith(served)
    }
    assert sum(map(compressed_size, files)) < 1_000_000
    assert page.evaluate(UNRENDERED) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert serious_violations(page) == []


@pytest.mark.parametrize(("locale", "lang"), [("da-DK", "da"), ("en-GB", "en"), ("fr-FR", "en")])
def test_the_landing_page_picks_the_readers_language(visit, root, locale, lang):
    assert visit(f"{root}index.html", locale=locale).url == f"{root}{lang}/index.html"


def test_dark_mode_is_remembered_and_the_wide_layout_is_accessible(visit, served):
    page = visit(f"{served}da/chapters/preface.html", color_scheme="light")
    assert serious_violations(page) == []
    page.get_by_role("button", name="Mørkt tema").click()
    page.reload()
    assert page.locator("html").get_attribute("data-theme") == "dark"
