"""A reader who runs code in the page: the small book, built with the real runtime, in Chromium."""

import io
import re

import nbformat
import openpyxl
import pytest
from filelock import FileLock

from glmbook.notebook.translation import translate
from glmbook.publish.site import build

CHAPTER = "chapters/07_sample.html"
TABLE, FIGURE, SLIDER = ".tag_python-77c6c1d6", ".tag_python-6840b81f", ".tag_python-91bce072"
WORK, SOLUTION = "#ex-odds .glm-work", ".tag_python-1abc7b9d"
# Two groups, with 3 of 12 and 9 of 12 dead: the slope is log(9) / 0.5 = 4.394.
DANISH_FILE = "køn;dosis;døde;antal\r\nhun;0,5;3;12\r\nhan;1,0;9;12\r\n".encode("cp1252")
FIT = 'fit = lib.glm("døde ~ dosis", data, "binomial", trials="antal")\n'


@pytest.fixture(scope="module")
def built(pyodide, fixture_book, run_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("with_python") / "book"
    with FileLock(run_folder / "pyodide.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLMBOOK_PYODIDE", str(pyodide.folder))
        build(out, book=fixture_book)
    return out


class Student:
    def __init__(self, page, root, lang):
        self.page, self.root, self.lang, self.requests = page, root, lang, []
        page.set_default_timeout(180_000)
        page.context.on("request", lambda request: self.requests.append(request))
        page.on("dialog", lambda dialog: dialog.accept())

    def says(self, message):
        return translate(message, self.lang)

    def open(self, name):
        self.page.goto(f"{self.root}{self.lang}/{name}")

    def press(self, cell, button):
        self.page.locator(cell).evaluate(
            "cell => [cell.closest('details'), cell.querySelector('details')].forEach((d) => d && (d.open = true))"
        )
        self.page.locator(f"{cell} button[name={button}]").click()

    def code(self, cell):
        return self.page.locator(f"{cell} textarea")

    def result(self, cell):
        self.page.wait_for_selector(f"{cell}:is([data-state=done], [data-state=failed], [data-state=broken])")
        return self.page.locator(f"{cell} .glm-live").inner_text()

    def run(self, cell, source=None):
        if source is not None:
            self.code(cell).fill(source)
        self.press(cell, "run")
        return self.result(cell)

    def download(self, selector):
        with self.page.expect_download() as waiting:
            self.page.locator(selector).first.click()
        return waiting.value.path().read_bytes()


@pytest.fixture
def student(browser, built, serving, lang):
    with serving(built.parent) as address, browser.new_page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error.message))
        yield (student := Student(page, f"{address}{built.name}/", lang))
    assert errors == []
    assert [r.url for r in student.requests if not r.url.startswith((address, "blob:", "data:"))] == []
    assert {request.method for request in student.requests} <= {"GET"}


@pytest.mark.parametrize("lang", ["da", "en"])
def test_a_chapter_is_run_edited_stopped_solved_and_kept(student):
    page = student.page
    student.open(CHAPTER)
    fetched = [
        request.url for request in student.requests if "/python/" in request.url or "/code/" in request.url
    ]
    assert sorted(re.search(r"(\w+\.\w+)(\?|$)", url)[1] for url in fetched) == ["buttons.css", "buttons.js"]
    assert page.inner_text(f"{TABLE} button[name=run]") == {"da": "Kør", "en": "Run"}[student.lang]

    student.press(TABLE, "edit")
    student.code(TABLE).fill('print("looping")\nwhile True: pass')
    student.code(TABLE).press("Shift+Enter")
    page.wait_for_selector(f"{TABLE} .glm-printed")
    student.press(TABLE, "stop")
    page.wait_for_selector(f"{TABLE}[data-state=stopped]")
    student.press(TABLE, "reset")
    assert student.code(TABLE).input_value() == 'mice = lib.load("mice")\ntable(mice, index=False)'

    # The slider needs the data of a cell that has not been run.
    student.run(SLIDER)
    frame = page.locator(f"{SLIDER} .glm-live img")
    first = frame.get_attribute("src")
    page.locator(f"{SLIDER} .glm-live input").press("ArrowRight")
    assert frame.get_attribute("src") != first
    student.run(FIGURE)
    assert b"<svg" in student.download(f"{FIGURE} .glm-save a")
    assert page.locator(f"{FIGURE} ~ .glm-captioned img").first.is_hidden()
    assert student.run(TABLE).startswith({"da": "Dosis", "en": "dose"}[student.lang])
    assert "odds = 0.145594" in student.run(SOLUTION)

    student.press(WORK, "work")
    blank = student.code(WORK).input_value()
    assert blank.startswith("dead = 38\nfetuses = 299")
    assert "1.8" in student.run(WORK, blank.replace("odds=...", "odds=1,8"))
    assert 'check("ex-odds", ' in student.run(WORK, 'check("ex-odds", 0.146)')
    assert student.says("Not correct.") in student.run(WORK, blank.replace("odds=...", "odds=dead / fetuses"))
    answered = blank.replace("odds=...", "odds=dead / (fetuses - dead)").replace(
        "doubling=...", 'doubling="b"'
    )
    solved = f'mice["dead"] = 0\n{answered}'
    assert student.run(WORK, solved).count(student.says("Correct.")) == 2
    assert student.run(FIGURE, 'int(mice["dead"].sum())').strip() == "236"
    assert f"{student.says('Line {number}').format(number=1)}: dead\nNameError" in student.run(FIGURE, "dead")

    page.reload()
    assert student.code(WORK).input_value() == solved
    assert page.is_visible("#ex-odds .exercise-solved")
    notebook = nbformat.reads(student.download(f"{WORK} button[name=download]").decode(), 4)
    nbformat.validate(notebook)
    assert notebook.cells[-1].source == solved


@pytest.mark.parametrize("lang", ["da", "en"])
def test_a_danish_file_is_fitted_and_the_results_are_saved(student):
    page, last = student.page, ".glm-workbench .cell:last-child"
    student.open("workbench.html")
    page.wait_for_selector(last)
    page.set_input_files("input[type=file]", {"name": "mus æøå.csv", "mimeType": "", "buffer": DANISH_FILE})
    assert "køn" in student.result(last)
    page.click("button[name=add]")
    assert "4.39" in student.run(last, f'{FIT}fit.summary().save("fit.xlsx")\nfit')
    sheet = openpyxl.load_workbook(io.BytesIO(student.download(f"{last} .glm-save a"))).active
    assert any(value == pytest.approx(4.394449) for row in sheet.values for value in row)
    page.click("button[name=add]")
    student.run(last, 'plots.effects(fit, "dosis")\nplt.savefig("dosis.png")')
    assert student.download(f"{last} a[download='dosis.png']").startswith(b"\x89PNG")

    book = openpyxl.Workbook()
    for row in [("x", "<b>y</b>"), (1.5, "på"), (2.5, "af")]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    page.set_input_files("input[type=file]", {"name": "ark.xlsx", "mimeType": "", "buffer": file.getvalue()})
    page.wait_for_selector(".glm-workbench .cell:nth-child(5)")
    assert student.result(last).split() == ["x", "<b>y</b>", "1.5", "på", "2.5", "af"]

    page.reload()
    assert student.code(".glm-workbench .cell:nth-child(3)").input_value().startswith(FIT)
    student.press(last, "remove")
    page.reload()
    page.wait_for_selector(last)
    assert page.locator(".glm-workbench .cell").count() == 4


@pytest.mark.parametrize("lang", ["en"])
def test_the_editor_works_by_keyboard_and_fits_a_phone(student):
    from axe_playwright_python.sync_playwright import Axe

    page = student.page
    page.set_viewport_size({"width": 360, "height": 700})
    student.open(CHAPTER)
    page.focus(f"{TABLE} button[name=edit]")
    page.keyboard.press("Enter")
    page.wait_for_selector(f"{TABLE} textarea:focus")
    page.keyboard.press("Control+a")
    page.keyboard.type(f"for k in '{'long ' * 30}':\nk")
    page.keyboard.press("Tab")
    page.keyboard.type("# <i>")
    assert student.code(TABLE).input_value().endswith("':\n    k    # <i>")
    assert page.locator(f"{TABLE} .cell_input pre :is(.k, .c1)").all_inner_texts() == ["for", "in", "# <i>"]
    assert student.code(TABLE).evaluate("area => area.scrollHeight <= area.clientHeight + 1")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.tagName") == "BUTTON"
    assert Axe().run(page, TABLE).response["violations"] == []


@pytest.mark.parametrize("lang", ["en"])
def test_a_failed_download_is_reported(student):
    student.page.route("**/*.pack", lambda route: route.abort())
    student.open(CHAPTER)
    student.run(TABLE)
    assert "could not be loaded" in student.page.inner_text(f"{TABLE} [role=status]")


@pytest.mark.parametrize("name", [CHAPTER, "workbench.html"])
def test_from_disk_the_page_says_to_serve_it(browser, built, name):
    with browser.new_page() as page:
        page.goto((built / "en" / name).as_uri())
        assert "glmbook serve" in page.inner_text("p.glm-run")
        assert page.locator(".glm-run button:visible").count() == 0


def test_a_book_built_without_python_has_no_buttons(fixture_site):
    assert not (fixture_site / "python").exists()
    assert "buttons.js" not in (fixture_site / "en" / CHAPTER).read_text(encoding="utf-8")
    assert "built without Python" in (fixture_site / "en/workbench.html").read_text(encoding="utf-8")


def test_a_cell_runs_in_firefox(firefox, built, serving):
    from marionette_driver.wait import Wait

    def found(selector):
        return Wait(firefox, timeout=180).until(lambda _: firefox.find_elements("css selector", selector))[0]

    with serving(built) as address:
        firefox.navigate(f"{address}en/{CHAPTER}")
        firefox.execute_script("arguments[0].click()", [found(f"{FIGURE} button[name=run]")])
        found(f"{FIGURE}:is([data-state=done], [data-state=failed], [data-state=broken])")
        assert found(f"{FIGURE} .glm-live").text == "Save the figure"
        firefox.navigate("about:blank")
