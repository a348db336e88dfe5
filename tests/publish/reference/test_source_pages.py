"""The pages that show lib/theory, and the links to them."""

import ast

import nbformat
import pytest
from bs4 import BeautifulSoup

import lib
from glmbook.notebook.book import BookError
from glmbook.notebook.exercises.plain import plain
from glmbook.notebook.exercises.targets import Targets
from glmbook.publish.reference import sources
from glmbook.publish.sphinx_run import run_sphinx

CODE = '''"""Steps <b>&</b>."""


@staticmethod
def step(a):
    """Two
    lines."""
    return a < 1


class Walk:
    def on(self): ...
'''
LINKS = "{source}`theory/b.py`, {source}`theory/b.py::step`, {source}`et skridt <theory/b.py::Walk.on>`."
AS_TEXT = "lib/theory/b.py, step (lib/theory/b.py), et skridt (lib/theory/b.py)."


def soup(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture
def build(tmp_path, monkeypatch):
    """build(text) makes a book of that text and the library page, for a lib of three small modules."""
    monkeypatch.setenv("GLMBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sources, "LIB", tmp_path)
    monkeypatch.setattr(lib, "__doc__", "Read `theory/deep/c.py`, `theory/b.py` and theory/deep/c.py again.")
    for folder in ("chapters", "theory/deep"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("a", "b", "deep/c"):
        (tmp_path / "theory" / f"{name}.py").write_text(CODE)
    (tmp_path / "chapters" / "glossary.csv").write_text("en,da\n")

    def run(text, slide="## Slide", **options):
        pages = {
            "01_one": [(f"# Et\n\n{text}", []), (slide, ["slide"])],
            "library": [("# Bibliotek\n\n:::{listing} library\n:::", [])],
        }
        for name, texts in pages.items():
            cells = [
                nbformat.v4.new_markdown_cell(source, metadata={"tags": [lang, *tags]})
                for source, tags in texts
                for lang in ("da", "en")
            ]
            nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "chapters" / f"{name}.ipynb")
        only = sorted(tmp_path.glob("chapters/*.ipynb"))
        run_sphinx("da", tmp_path / "out", book=tmp_path, only=only, **options)
        return tmp_path / "out"

    return run


@pytest.mark.parametrize("lang", ["da", "en"])
def test_each_module_is_shown_whole_with_an_anchor_for_each_definition(fixture_site, lang):
    files = list(sources.LIB.glob("theory/**/*.py"))
    assert files
    for file in files:
        code = file.read_text(encoding="utf-8")
        page = soup(fixture_site / lang / "source" / file.relative_to(sources.LIB).with_suffix(".html"))
        assert page.pre.get_text().strip() == code.strip()
        for node in ast.parse(code).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                assert f" {node.name}" in page.find(id=node.name).get_text()
    link = soup(fixture_site / lang / "chapters" / "07_sample.html").select_one("a[href*='source/']")
    assert link["href"] == "../source/theory/links.html#Link"


def test_links_reading_order_and_slides(build, tmp_path):
    out = build(LINKS, slide=f"## Slide\n\n{LINKS}")
    links = soup(out / "chapters/01_one.html").select("main a[href*='source/']")
    assert [link["href"].removeprefix("../source/theory/b.html") for link in links] == [
        "",
        "#step",
        "#Walk.on",
    ]
    listed = soup(out / "chapters/library.html").select("dt a")
    assert [link.get_text() for link in listed] == [f"lib/theory/{name}.py" for name in ("deep/c", "b", "a")]
    page = soup(out / "source/theory/b.html")
    assert [link["href"] for link in page.select(".glm-turn a")] == ["deep/c.html", "a.html"]
    assert page.find(id="step").get_text() == CODE[CODE.index("@") : CODE.index("\n\n\nclass")]
    assert page.select_one("#step .k").get_text() == "def"
    deck = soup(out / "slides/01_one.html")
    assert AS_TEXT in deck.get_text()
    assert not deck.select("a[href*='source/']")

    (tmp_path / "theory/a.py").unlink()
    (tmp_path / "theory/b.py").write_text("def leap(): ...\n")
    build("{source}`theory/b.py::leap`")
    assert soup(out / "source/theory/b.html").pre.get_text().strip() == "def leap(): ..."
    assert not (out / "source/theory/a.html").exists()


def test_a_target_that_does_not_exist_stops_the_build(build):
    with pytest.raises(BookError, match=r"(?s)01_one.*no module 'theory/z.py'.*'stop'; it has step, Walk"):
        build("{source}`theory/z.py` {source}`theory/b.py::stop`")


def test_print_names_the_file(build):
    (tex,) = build("{source}`skridtet <theory/b.py::step>`", builder="latex").glob("*.tex")
    (line,) = (line for line in tex.read_text(encoding="utf-8").splitlines() if "skridtet" in line)
    assert "lib/theory/b.py" in line
    assert "hyperref" not in line


def test_notebooks_and_sheets_name_the_file(fixture_book):
    assert plain(LINKS, Targets(fixture_book, "da")).replace("`", "") == AS_TEXT
