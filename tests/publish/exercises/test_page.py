import math
import random
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from glmbook.notebook.exercises.authoring import expect as expected_answer
from glmbook.notebook.exercises.feedback import marks
from glmbook.notebook.exercises.marking import replies
from glmbook.publish.sphinx_run import run_sphinx

both_languages = pytest.mark.parametrize("lang", ["da", "en"])
SUBMIT = """([name, entry]) => {
    const form = document.querySelector(`form[data-name=${name}]`);
    form.elements.entry.value = entry;
    form.requestSubmit();
    return form.querySelector("[role=status]").innerText;
}"""


def visit(tab, site, lang, chapter="01_odds"):
    tab.goto((site / lang / "chapters" / f"{chapter}.html").as_uri())


@both_languages
def test_page_and_python_give_the_replies_of_the_table(tab, small_site, small_book, entries, lang):
    visit(tab, small_site, lang, "02_entries")
    for row in entries:
        name, (kind, _, mistake) = row["question"], row[lang].partition(":")
        wanted = f"{replies(lang)['wrong']} {mistake.replace('_', ' ')}" if mistake else replies(lang)[kind]
        assert " ".join(tab.evaluate(SUBMIT, [name, row["entry"]]).split()) == wanted, row
        assert marks("ex-entries", {name: row["entry"]}, None, small_book, lang)[name].reply == wanted, row


@both_languages
def test_page_and_python_agree_on_random_entries(tab, small_site, lang):
    generator = random.Random(5)
    pieces = [
        "-",
        "−",
        "+",
        "1",
        "0",
        "1.93",
        "1,927",
        "193",
        "9",
        ".",
        ",",
        "/",
        "%",
        "e",
        "·10^",
        *"()*^⁻²",
        " ",
        "\u202f",
    ]
    typed = ["".join(generator.choices(pieces, k=generator.randint(1, 5))) for _ in range(5000)]
    visit(tab, small_site, lang, "02_entries")
    on_page = tab.evaluate(f"entries => entries.map(entry => ({SUBMIT})(['logit', entry]))", typed)
    logit, stock = expected_answer("logit", math.log(38 / 261)), replies(lang)
    assert on_page == [stock[logit.verdict(entry, lang)] for entry in typed]
    assert set(on_page) >= set(stock.values()) - {stock["close"]}


@pytest.mark.parametrize(
    ("lang", "title", "mistake", "right"),
    [("da", "Opgave 1.1", "Det er andelen", "Rigtigt."), ("en", "Exercise 1.1", "That is the", "Correct.")],
)
def test_an_exercise_is_solved_by_keyboard_and_remembered(tab, small_site, lang, title, mistake, right):
    visit(tab, small_site, lang)
    exercise = tab.get_by_role("group", name=title)
    number, choice = exercise.get_by_role("status").all()
    exercise.get_by_role("textbox", name="odds").fill("38/299")
    tab.keyboard.press("Enter")
    expect(number).to_contain_text(mistake)
    expect(number.locator("mjx-container")).to_be_visible()
    expect(number.get_by_role("link")).to_have_text("1.1")
    assert not re.search(r"0\.14[56]", exercise.inner_text())
    exercise.get_by_role("textbox").fill("0,146")
    expect(number).to_be_empty()
    for key in ("Enter", "Tab", "Tab", "Space", "Enter"):
        tab.keyboard.press(key)
    expect(number).to_have_text(right)
    expect(choice).to_contain_text(replies(lang)["wrong"])
    expect(exercise.locator(".exercise-solved")).to_be_hidden()
    for key in ("ArrowDown", "Enter"):
        tab.keyboard.press(key)
    expect(choice).to_contain_text(right)
    tab.locator("#ex-inverse").get_by_role("checkbox").check()
    visit(tab, small_site, "en" if lang == "da" else "da")
    expect(tab.locator(".exercise-solved:visible")).to_have_count(2)


def test_answers_are_checked_without_storage(tab, small_site):
    tab.add_init_script(
        """for (const name of ["getItem", "setItem"]) {
            const original = Storage.prototype[name];
            Storage.prototype[name] = function (key, ...rest) {
                if (key.startsWith("glmbook:ex-")) throw new DOMException("denied", "SecurityError");
                return original.call(this, key, ...rest);
            };
        }"""
    )
    visit(tab, small_site, "en")
    assert tab.evaluate(SUBMIT, ["odds", "0.146"]) == "Correct."


def test_hint_and_solution_unfold_separately(tab, small_site):
    visit(tab, small_site, "en")
    exercise = tab.locator("#ex-odds")
    expect(exercise.get_by_role("table")).to_be_visible()
    exercise.get_by_text("Hint", exact=True).click()
    assert "survivors" in exercise.inner_text()
    assert "living" not in tab.inner_text("body")
    exercise.get_by_text("Solution", exact=True).click()
    solution = exercise.locator(".exercise-solution")
    for text in ("Answer key: 0.1456; (b)", "dead = 38\nfetuses = 299", "odds = dead / living"):
        assert text in solution.inner_text()
    expect(solution.locator("img")).to_be_visible()
    assert not re.search(r"given\(|answer\(", tab.inner_text("body"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_exercises_are_accessible_and_fit_a_phone(tab, small_site, scheme):
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": 360, "height": 740})
    visit(tab, small_site, "da")
    tab.evaluate(SUBMIT, ["odds", "38/299"])
    tab.evaluate(SUBMIT, ["doubling", "b"])
    results = Axe().run(tab, context=".exercise")
    assert not results.violations_count, results.generate_report()
    assert tab.evaluate(
        "[...document.querySelectorAll('.exercise')].every(e => e.scrollWidth <= e.clientWidth)"
    )


def test_print_has_hints_and_solutions_at_the_back(small_book, tmp_path):
    run_sphinx("en", tmp_path, book=small_book, builder="latex")
    (source,) = tmp_path.glob("*.tex")
    body, hints, solutions = source.read_text(encoding="utf-8").split(r"\glmexercisechapter{")
    assert r"\glmexercise{ex-entries}{Exercise 2.1}" in body
    assert [("survivors" in part, "living" in part) for part in (body, hints, solutions)] == [
        (False, False),
        (True, False),
        (False, True),
    ]
    assert r"\pageref*{exercise:ex-odds:solution}" in body
    assert r"\glmexerciseback{ex-odds:solution}" in solutions
    assert r"\pageref*{exercise:ex-odds}" in solutions


@pytest.mark.parametrize(
    ("stored", "solved", "noticed"),
    [
        ({"ex-odds:odds": "0.146", "ex-odds:doubling": "b", "ex-inverse": "true"}, 2, 0),
        ({"ex-odds:odds": "0.177", "ex-odds:doubling": "b"}, 0, 1),
        ({"ex-odds:odds": "0.146", "ex-odds:odds@wording": "other", "ex-odds:doubling": "b"}, 1, 0),
        ({"ex-odds:odds": "0.146", "ex-odds:doubling": "b", "ex-odds:doubling@wording": "other"}, 1, 1),
        ({"ex-inverse": "true", "ex-inverse@wording": "other"}, 1, 1),
    ],
)
def test_marks_from_an_earlier_book_are_kept_or_questioned(tab, small_site, stored, solved, noticed):
    visit(tab, small_site, "en")
    tab.evaluate("all => all.forEach(([k, v]) => localStorage.setItem(`glmbook:${k}`, v))", [*stored.items()])
    tab.reload()
    expect(tab.locator(".exercise-solved:visible")).to_have_count(solved)
    expect(tab.locator(".exercise-changed:visible")).to_have_count(noticed)
    tab.evaluate(SUBMIT, ["odds", "0.146"])
    tab.evaluate(SUBMIT, ["doubling", "b"])
    tab.locator("#ex-inverse").get_by_role("checkbox").click()
    expect(tab.locator(".exercise-changed:visible")).to_have_count(0)
    visit(tab, small_site, "da")
    expect(tab.locator("#ex-odds .exercise-solved")).to_be_visible()
    expect(tab.locator(".exercise-changed:visible")).to_have_count(0)


def test_a_mark_in_format_1_is_questioned_when_its_exercise_is_another(tab, small_book, tmp_path):
    book, label = shutil.copytree(small_book, tmp_path / "book"), "ex-flat-and-all-or-nothing"
    page = book / "chapters/01_odds.ipynb"
    page.write_text(page.read_text(encoding="utf-8").replace("ex-inverse", label), encoding="utf-8")
    run_sphinx("en", tmp_path / "en", book=book, only=[page])
    tab.add_init_script(f"localStorage.setItem('glmbook:{label}', 'true')")
    visit(tab, tmp_path, "en")
    expect(tab.locator(f"#{label}").get_by_role("checkbox")).to_be_checked()
    expect(tab.locator(f"#{label} .exercise-changed")).to_be_visible()
