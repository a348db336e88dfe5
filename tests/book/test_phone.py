"""The site on a small screen, by finger and by keyboard."""

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}
CHAPTER = "en/chapters/10_analysis_of_deviance.html"


@pytest.fixture
def phone(visit, served):
    return visit(served + CHAPTER, **PHONE)


def test_the_drawer_opens_at_the_current_page_and_keeps_the_focus(visit, served):
    page = visit(f"{served}en/chapters/bibliography.html", **PHONE)
    button, current = (
        page.get_by_role("button", name="Contents"),
        page.locator("#glm-contents [aria-current]"),
    )
    expect(current).to_be_hidden()
    button.tap()
    expect(current).to_be_in_viewport(ratio=1)
    expect(current).to_be_focused()
    for _ in range(page.locator("#glm-contents a").count() + 3):
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.matches('#glm-contents *, .glm-menu-button, body')")
    page.keyboard.press("Escape")
    expect(button).to_be_focused()
    button.tap()
    page.touchscreen.tap(365, 400)
    expect(current).to_be_hidden()
    button.tap()
    page.get_by_role("link", name="Preface").tap()
    page.wait_for_url("**/preface.html")


def test_a_section_can_be_reached_at_every_width(phone):
    for index, width in enumerate((1296, 800, 375), start=2):
        phone.set_viewport_size({"width": width, "height": 740})
        phone.get_by_role("button", name="On this page").tap()
        phone.locator("#glm-sections a").nth(index).tap()
        expect(phone.locator("#glm-sections")).to_be_hidden()
        assert phone.locator("main h2").nth(index).bounding_box()["y"] == pytest.approx(72, abs=3)


def test_a_tap_shows_a_reference_and_its_link_leads_on(phone):
    link = phone.locator("main section > p a[href*='.html#thm-']").first
    link.tap()
    preview = phone.get_by_role("complementary", name="Preview")
    expect(preview).to_contain_text(f"Theorem {link.inner_text()}")
    expect(preview).to_be_in_viewport(ratio=1)
    assert phone.url.endswith(CHAPTER)
    phone.touchscreen.tap(4, 735)
    expect(preview).to_be_hidden()
    link.tap()
    preview.get_by_role("link", name="Go there").tap()
    phone.wait_for_url("**#thm-*")


def test_tables_sliders_and_code_can_be_used(phone):
    tables = phone.locator("table[tabindex]:has(tbody th)").filter(has_text="p-value", visible=True).all()
    assert tables
    for table in tables:
        table.evaluate(
            "table => (table.scrollIntoView({ block: 'center' }), table.scrollLeft = table.scrollWidth)"
        )
        name, p_value = (table.locator("tbody tr:last-child > *").nth(end) for end in (0, -1))
        expect(name).to_be_in_viewport(ratio=0.99)
        expect(p_value).to_be_in_viewport(ratio=0.95)
        assert name.bounding_box()["x"] + name.bounding_box()["width"] <= p_value.bounding_box()["x"] + 1

    slider = phone.locator(".glm-panels .glm-slider").first
    points_of_text, points_across = 11, 6.2 * 72
    assert points_of_text * slider.locator("img").bounding_box()["width"] / points_across >= 12
    slider.evaluate(
        "slider => (slider.scrollIntoView({ block: 'center' }), slider.scrollLeft = slider.scrollWidth)"
    )
    expect(slider.get_by_role("slider")).to_be_in_viewport(ratio=1)

    copy = phone.get_by_role("button", name="Copy").first
    expect(copy).to_have_css("opacity", "1")
    phone.context.grant_permissions(["clipboard-read", "clipboard-write"])
    code = copy.evaluate("button => button.previousElementSibling.textContent")
    copy.tap()
    expect(phone.get_by_role("button", name="Copied")).to_be_visible()
    assert phone.evaluate("navigator.clipboard.readText()") == code
