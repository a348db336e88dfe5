"""Counting, clearing and carrying the reader's answers."""

import json

from playwright.sync_api import expect

SOLVED = {"ex-odds:odds": "0.146", "ex-odds:doubling": "b", "ex-inverse": "true"}
STORED = "Object.fromEntries(Object.entries(localStorage))"


def visit(tab, site, page="chapters/01_odds", lang="en"):
    tab.goto((site / lang / f"{page}.html").as_uri())


def answer(tab, name, entry):
    form = tab.locator(f"form[data-name={name}]").first
    form.get_by_role("textbox").fill(entry)
    tab.keyboard.press("Enter")
    return form


def load(tab, content):
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Load a file").click()
    text = content if isinstance(content, str) else json.dumps(content)
    chooser.value.set_files({"name": "answers.json", "mimeType": "application/json", "buffer": text.encode()})
    return tab.get_by_role("status")


def saved(answers, version=1):
    return {"format": "glmbook-answers", "version": version, "answers": answers}


def test_a_wrong_entry_is_remembered_until_there_is_a_right_one(tab, small_site):
    visit(tab, small_site, lang="da")
    form = answer(tab, "odds", "0,127")
    visit(tab, small_site)
    expect(form.get_by_role("textbox")).to_have_value("0,127")
    expect(form.get_by_role("status")).to_contain_text("Not correct.That is the")
    expect(form.get_by_role("status").locator("mjx-container")).to_be_visible()
    for entry in ("1,46·10⁻¹", "7"):
        answer(tab, "odds", entry)
    tab.reload()
    expect(form.get_by_role("textbox")).to_have_value("1,46·10⁻¹")
    expect(form.get_by_role("status")).to_have_text("Correct.")


def test_answers_are_counted_carried_to_another_browser_and_cleared(tab, small_site, browser):
    visit(tab, small_site)
    total = tab.locator(".exercise").count()
    count = tab.locator(".progress .progress-count")
    expect(count).to_have_text(f"0 of {total} exercises solved")
    answer(tab, "odds", "38/(299-38)")
    tab.locator("#ex-inverse").get_by_role("checkbox").check()
    expect(count).to_have_text(f"1 of {total} exercises solved")
    expect(tab.locator("#glm-contents [aria-current] .progress-count")).to_have_text(f"1/{total}")
    tab.get_by_role("button", name="Dark mode").click()

    overview = tab.context.new_page()
    visit(overview, small_site, "progress")
    expect(overview.locator("#progress-of-book")).to_have_text(f"1 of {total + 1} exercises solved")
    expect(overview.locator(".progress-chapters .progress-count")).to_have_text([f"1 of {total}", "0 of 1"])
    expect(overview.get_by_role("link", name="Solved")).to_have_attribute("data-exercise", "ex-inverse")
    with overview.expect_download() as download:
        overview.get_by_role("button", name="Save as a file").click()

    overview.evaluate("localStorage.setItem('glmbook-code:01_first:ex-odds', 'odds = 1')")
    overview.once("dialog", lambda dialog: dialog.dismiss())
    overview.get_by_role("button", name="Clear all answers").click()
    expect(overview.locator("#progress-of-book")).to_contain_text("1 of")
    overview.once("dialog", lambda dialog: dialog.accept())
    overview.get_by_role("button", name="Clear all answers").click()
    expect(count).to_have_text(f"0 of {total} exercises solved")
    expect(tab.locator("#ex-odds").get_by_role("textbox")).to_have_value("")
    assert overview.evaluate(STORED) == {"glmbook-theme": "dark"}

    with browser.new_page() as elsewhere:
        visit(elsewhere, small_site, "progress")
        expect(load(elsewhere, download.value.path().read_text(encoding="utf-8"))).to_contain_text(
            "is loaded"
        )
        expect(elsewhere.locator("#progress-of-book")).to_contain_text("1 of")
        visit(elsewhere, small_site, lang="da")
        expect(elsewhere.locator("#ex-odds").get_by_role("textbox")).to_have_value("38/(299-38)")


def test_a_chapter_is_cleared_alone(tab, small_site):
    visit(tab, small_site, "progress")
    expect(load(tab, saved(SOLVED | {"ex-entries:count": "1250"}))).to_contain_text("is loaded")
    visit(tab, small_site)
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.get_by_role("button", name="Clear").click()
    assert tab.evaluate(STORED) == {"glmbook:ex-entries:count": "1250"}


def test_a_file_undoes_nothing_that_is_solved_and_stays_text(tab, small_site):
    visit(tab, small_site, "progress")
    expect(load(tab, saved(SOLVED))).to_contain_text("is loaded")
    markup = "<img src=x onerror=throw(1)>"
    others = {"ex-odds:odds": "7", "ex-inverse": "false", "ex-entries:count@typed": markup}
    expect(load(tab, saved(others))).to_contain_text("is loaded")
    expect(tab.locator("#progress-of-book")).to_contain_text("2 of")
    visit(tab, small_site, "chapters/02_entries")
    expect(tab.locator("form[data-name=count]").get_by_role("textbox")).to_have_value(markup)


def test_a_file_that_cannot_be_taken_changes_nothing(tab, small_site):
    visit(tab, small_site, "progress")
    tab.evaluate("localStorage.setItem('glmbook:ex-odds:odds@typed', '7')")
    before = tab.evaluate(STORED)
    for content in (
        "",
        "{",
        "null",
        [],
        {"answers": SOLVED},
        saved([]),
        saved(None),
        saved({"ex-inverse": True}),
    ):
        expect(load(tab, content)).to_contain_text("not a file of answers")
    expect(load(tab, saved(SOLVED, version=2))).to_contain_text("newer edition")
    tab.evaluate("localStorage.setItem('filler', 'x'.repeat(5_000_000))")
    expect(load(tab, saved(SOLVED | {"ex-long": "x" * 1_000_000}))).to_contain_text("blocked or full")
    tab.evaluate("localStorage.removeItem('filler')")
    assert tab.evaluate(STORED) == before
    expect(tab.locator("#progress-of-book")).to_contain_text("0 of")
