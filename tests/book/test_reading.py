"""Formulas, links, previews and the reader's place, in Chromium and Firefox."""

import json
import re

import pytest
from bs4 import BeautifulSoup

from glmbook.notebook.book import LANGUAGES

DEVIANCE = "chapters/04_unit_deviance.html"
LATE_EQUATION = "#equation-eq-density-by-deviance"
BELOW_THE_BAR = pytest.approx(72, abs=3)
PREVIEW_SHOWS = "!document.querySelector('.glm-preview').hidden"

# From the first formula that is set: how many were set in that step, and the target's place in every frame.
WATCH_LANDING = """
window.tops = [];
const watcher = new MutationObserver(() => {
    const target = document.querySelector(`${location.hash}:has(mjx-container)`);
    if (!target) return;
    watcher.disconnect();
    window.setWithTarget = document.querySelectorAll("mjx-container").length;
    const afterFrame = new MessageChannel();
    const sample = () => requestAnimationFrame(() => afterFrame.port2.postMessage(0));
    afterFrame.port1.onmessage = () => (tops.push(target.getBoundingClientRect().top), sample());
    sample();
});
watcher.observe(document, { childList: true, subtree: true });
"""
NO_ANCHORING = "addEventListener('DOMContentLoaded', () => (document.body.style.overflowAnchor = 'none'));"
PUT_AT = "([css, top]) => scrollBy(0, document.querySelector(css).getBoundingClientRect().top - top)"


@pytest.mark.parametrize("script", ["", NO_ANCHORING], ids=["anchoring", "no anchoring"])
def test_the_target_is_set_first_and_stays_while_the_rest_follow(visit, served, script):
    page = visit(f"{served}en/{DEVIANCE}{LATE_EQUATION}", first=WATCH_LANDING + script)
    assert page.evaluate("setWithTarget") < page.locator("mjx-container").count() / 4
    assert page.evaluate("[Math.min(...tops), Math.max(...tops)]") == [BELOW_THE_BAR] * 2


def test_a_figure_waits_in_room_of_its_own_size(visit, served):
    figure = visit(f"{served}en/chapters/17_hierarchical_models_at_work.html").locator("figure > img").last
    assert not figure.evaluate("image => image.complete")
    room = figure.bounding_box()["height"]
    figure.scroll_into_view_if_needed()
    figure.evaluate("image => image.decode()")
    assert figure.bounding_box()["height"] == pytest.approx(room, abs=1.5)


def test_printing_sets_the_formulas_that_are_waiting(visit, served):
    print_early = """addEventListener("load", () => Formulas.setInView().then(() => setTimeout(() => {
        const unset = () => document.querySelectorAll(".math:not(:has(mjx-container))").length;
        window.before = unset();
        dispatchEvent(new Event("beforeprint"));
        window.after = unset();
    })))"""
    before, after = visit(f"{served}en/{DEVIANCE}", first=print_early).evaluate("[before, after]")
    assert before > after == 0


def test_a_link_lands_and_every_formula_can_be_read_aloud(reader, root, site):
    reader.open(f"{root}da/{DEVIANCE}{LATE_EQUATION}")
    assert reader.top(LATE_EQUATION) == BELOW_THE_BAR
    written = BeautifulSoup((site / "da" / DEVIANCE).read_text(encoding="utf-8"), "html.parser")
    spoken = reader.run("() => document.querySelectorAll('.math mjx-assistive-mml > math').length")
    assert spoken == len(written.select(".math")) > 200
    assert reader.texts("mjx-merror") == []


def test_the_switch_a_reload_and_a_step_back_keep_the_paragraph(reader, served):
    """The paragraph is known in both editions by the equation that it follows."""
    paragraph = f"{LATE_EQUATION} ~ p"
    same_place = pytest.approx(90, abs=3)
    reader.open(f"{served}da/{DEVIANCE}")
    reader.run(PUT_AT, [paragraph, 90])
    reader.click(".glm-language")
    reader.arrives_at(f"en/{DEVIANCE}#")
    assert reader.top(paragraph) == pytest.approx(90, abs=12)
    reader.run(PUT_AT, [paragraph, 90])
    reader.click(".glm-search-link")
    reader.arrives_at("search.html")
    reader.run("() => history.back()")
    reader.arrives_at(DEVIANCE)
    assert reader.top(paragraph) == same_place
    reader.run("() => { delete document.documentElement.dataset.ready; location.reload(); }")
    reader.arrives_at(DEVIANCE)
    assert reader.top(paragraph) == same_place


@pytest.mark.parametrize(
    ("page", "entry"), [("glossary", "#term-likelihood-ratio-test"), ("library", "#lib-load")]
)
def test_the_switch_keeps_the_entry_also_from_disk(reader, site, page, entry):
    reader.open(f"{site.as_uri()}/en/chapters/{page}.html")
    reader.run(PUT_AT, [entry, 72])
    reader.click(".glm-language")
    reader.arrives_at(f"da/chapters/{page}.html#")
    assert reader.top(entry) == BELOW_THE_BAR


def test_a_heading_links_to_itself_and_back_returns(reader, served):
    reader.open(f"{served}en/chapters/preface.html")
    reader.hover("main h2")
    before = reader.top("main h2")
    reader.click("main h2 .glm-permalink")
    assert reader.until("document.querySelector(':target')?.contains(document.querySelector('main h2'))")
    assert reader.top("main h2") < before
    reader.run("() => history.back()")
    reader.until(f"Math.abs(document.querySelector('main h2').getBoundingClientRect().top - {before}) < 3")


def test_a_link_leads_to_its_section_a_second_time(reader, served):
    reader.open(f"{served}en/chapters/getting_started.html")
    for _ in range(2):
        reader.run("() => scrollTo(0, document.body.scrollHeight)")
        reader.click("#glm-sections a")
        reader.run("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert reader.top("main h2") == BELOW_THE_BAR


def test_hovering_shows_a_reference_in_place(reader, root):
    reader.open(f"{root}en/chapters/08_precision.html")
    for target, words, part in [
        ("07_estimation.html#thm-error-propagation", "The law of error propagation", "mjx-container"),
        ("#equation-", "(", "mjx-container[display]"),
        ("#fig-", "FIGURE ", "img"),
        ("glossary.html#term-wald-test", "in standard errors", "em"),
    ]:
        reader.hover(f"main p a[href*={json.dumps(target)}]:not(details *, [hidden] *)")
        reader.until(PREVIEW_SHOWS)
        assert words in reader.texts(".glm-preview")[0]
        assert reader.texts(f".glm-preview {part}")
        assert reader.run(
            """() => {
                const { top, left, bottom, right } = document.querySelector(".glm-preview").getBoundingClientRect();
                const drawn = [...document.querySelectorAll(".glm-preview img")].every((image) => image.naturalWidth);
                return drawn && top > 0 && left > 0 && bottom < innerHeight && right < innerWidth;
            }"""
        )
        reader.hover(".glm-mode-button")
        reader.until("document.querySelector('.glm-preview').hidden")
    reader.click("main a[href$='#term-wald-test']")
    reader.arrives_at("glossary.html#term-wald-test")


def test_the_keyboard_opens_and_closes_a_preview(visit, served):
    page = visit(f"{served}en/chapters/01_why_not_least_squares.html")
    page.keyboard.press("Tab")
    page.locator("a.glm-previewed").first.focus()
    page.wait_for_function(PREVIEW_SHOWS)
    page.keyboard.press("Escape")
    assert not page.evaluate(PREVIEW_SHOWS)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_marked_link_has_its_preview(site, lang):
    def previews(script):
        return json.loads(f"[{script.read_text(encoding='utf-8').removeprefix('Previews.add(')[:-3]}]")

    written = dict(map(previews, site.glob(f"{lang}/_previews/*.js")))
    wanted = {
        (page or path.stem, anchor)
        for path in site.glob(f"{lang}/chapters/*.html")
        for page, anchor in re.findall(
            r'class="[^"]*glm-previewed[^"]*" href="(?:(\w+)\.html)?#([^"]+)"',
            path.read_text(encoding="utf-8"),
        )
    }
    assert {anchor.partition("-")[0] for _, anchor in wanted} >= {
        "thm",
        "def",
        "equation",
        "fig",
        "tab",
        "term",
    }
    assert [(page, anchor) for page, anchor in wanted if len(written[page].get(anchor, "")) < 50] == []
