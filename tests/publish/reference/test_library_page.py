"""The library page as it is built: its examples run as they are copied, and nothing is left undescribed."""

import inspect
import re

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

from glmbook.notebook import translation
from glmbook.notebook.book import BOOK, LANGUAGES
from glmbook.publish.reference import library
from glmbook.publish.reference.docstrings import PIECES
from glmbook.publish.sphinx_run import run_sphinx

EXPORTS = [entry for package in library.PACKAGES for entry in library.entries(package)]
ENTRIES = {entry.path: entry for export in EXPORTS for entry in [export, *export.members]}
THINGS = {name: getattr(package, name) for package in library.PACKAGES for name in package.__all__}
THINGS |= {kind.__name__: kind for kinds in library.RETURNED.values() for kind in kinds}
CALLS = [path for path, entry in ENTRIES.items() if entry.signature]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The Danish edition's page, whose examples are those of the English one."""
    folder = tmp_path_factory.mktemp("library")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLMBOOK_CACHE", str(folder / "cache"))
        run_sphinx("da", folder / "out", only=[BOOK / "chapters" / "library.ipynb"])
    return folder / "out" / "chapters" / "library.html"


@pytest.fixture(scope="module")
def page(built):
    return BeautifulSoup(built.read_bytes(), "html.parser")


@pytest.fixture
def empty_session(tmp_path, monkeypatch):
    """An example may write a file, draw, or choose a language and a style. None of it outlasts the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(translation, "_readers_choice", None)
    monkeypatch.setattr(plt, "show", lambda: plt.gcf().canvas.draw())
    with plt.rc_context():
        yield {}
    plt.close("all")


def description(page, path):
    """What the page says under a name, without the sections of its methods."""
    anchor = page.find(id=ENTRIES[path].label)
    if anchor.name == "dl":
        return anchor.dd
    return (anchor if anchor.name == "section" else anchor.parent).select_one(".glm-library")


def lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


@pytest.mark.filterwarnings("error::lib.FitWarning")
@pytest.mark.parametrize(
    "path", [path for path, entry in ENTRIES.items() if entry.example or entry.signature]
)
def test_an_example_runs_by_itself_and_prints_what_the_page_shows(page, path, empty_session, capsys):
    example = description(page, path).select_one(".glm-example")
    assert example, f"{path} has no example, in its docstring or in examples.toml"
    (copied,), shown = example.select("pre:not(.output pre)"), example.select_one(".output pre")
    assert ENTRIES[path].name in copied.get_text() or not ENTRIES[path].signature
    exec(copied.get_text(), empty_session)
    assert lines(capsys.readouterr().out) == lines(shown.get_text() if shown else "")


@pytest.mark.parametrize("path", CALLS)
def test_every_argument_is_described_in_both_languages(page, path):
    for argument in ENTRIES[path].arguments:
        assert set(argument.about) == set(LANGUAGES), (
            f"Describe {argument.written} of {path} in arguments.toml"
        )
    name, _, member = path.partition(".")
    export = THINGS[name]
    parameters = inspect.signature(getattr(export, member) if member else export).parameters
    public = [name for name in parameters if name not in ("self", "recipe", "_version")]
    terms = description(page, path).select(".glm-arguments dt")
    assert [re.search(r"\w+", term.get_text())[0] for term in terms] == public
    assert all(term.find_next_sibling("dd").get_text(strip=True) for term in terms)


def test_a_shared_argument_is_shown_with_its_default_unless_the_call_describes_its_own(page):
    def shown(path):
        terms = description(page, path).select(".glm-arguments dt")
        return {term.get_text(): term.find_next_sibling("dd").get_text() for term in terms}

    glm, hierarchical = shown("glm"), shown("hierarchical")
    assert "antal succeser" in glm["trials=None"] == hierarchical["trials=None"]
    assert "pearson" in glm["dispersion=None"]
    assert "pearson" not in hierarchical["dispersion=None"]
    assert "conjugate" in hierarchical["mixing=None"]


def test_nothing_is_described_that_does_not_exist():
    names = {path: {re.search(r"\w+", one.written)[0] for one in ENTRIES[path].arguments} for path in CALLS}
    names["shared"] = set().union(*names.values())
    assert {
        path: set(own) - names[path] for path, own in library.ARGUMENTS.items() if set(own) - names[path]
    } == {}
    assert set(library.EXAMPLES) <= set(ENTRIES)


def test_no_formula_of_lib_is_left_as_text():
    spelled_out = re.compile(r"\b(?:mu|eta|theta|kappa|lambda|sigma)\b|[\^$]| = ")
    texts = {path: entry.text for path, entry in ENTRIES.items() if entry.label.startswith("lib-")}
    assert [path for path, text in texts.items() if spelled_out.search(PIECES.sub("", text))] == []


def test_the_formulas_are_typeset_and_a_phone_holds_the_page(browser, built):
    tab = browser.new_page(viewport={"width": 360, "height": 740})
    tab.goto(built.as_uri())
    tab.wait_for_selector("html[data-ready]", state="attached", timeout=120_000)
    assert tab.locator("main .math").count() == tab.locator("main .math > mjx-container").count() > 100
    assert tab.locator("mjx-merror").all_inner_texts() == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.close()
