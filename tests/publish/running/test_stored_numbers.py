"""Every cell of the book, run in the page's Python with only the cells that it is thought to need."""

import math
import re

import pytest

from glmbook.notebook.book import all_pages
from glmbook.notebook.cells import is_exercise_code, stored_cells, tags
from glmbook.notebook.exercises.authoring import ANSWER_MIME
from glmbook.notebook.values import VALUES_MIME

PAGES = [page for page in all_pages() if '"cell_type": "code"' in page.read_text(encoding="utf-8")]
NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:e[+-]?\d+)?)")
# Drawing takes most of the time and gives no number. The code that sets a figure up still runs.
NO_DRAWING = {"id": "", "source": "import os\nos.environ['GLMBOOK_FIGURES'] = 'none'"}


def runs(page):
    """Each code cell, with the cells that it may use. A solution has its own given cell, and no other."""
    chapter, given = [], []
    for index, cell in enumerate(stored_cells(page)):
        if cell.cell_type != "code":
            given = []
            continue
        sent = {"id": f"{page.stem} {index + 1}", "source": cell.source}
        yield cell, [*chapter, *given, sent]
        if "given" in tags(cell):
            given = [sent]
        elif not is_exercise_code(cell):
            chapter.append(sent)


def contents(bundles):
    """The recorded values in full, and all else as the text that nbval compares."""
    values, texts = {}, []
    for bundle in bundles:
        if VALUES_MIME in bundle:
            values |= bundle[VALUES_MIME]
        elif answer := bundle.get(ANSWER_MIME):
            values |= {f"{answer['name']}, {name}": wrong for name, wrong in answer["mistakes"].items()}
        else:
            texts.append(bundle["text/plain"])
    return values, "".join("".join(texts).split())


def same_text(found, stored):
    """Equal, but for a number's last digit."""

    def same_number(one, other):
        digits, _, exponent = other.partition("e")
        decimals = len(digits.partition(".")[2])
        return abs(float(one) - float(other)) <= 1.01 * bool(decimals) * 10.0 ** (
            int(exponent or 0) - decimals
        )

    ours, theirs = NUMBER.split(found), NUMBER.split(stored)
    return ours[::2] == theirs[::2] and all(map(same_number, ours[1::2], theirs[1::2]))


def same_value(found, stored):
    if isinstance(stored, str) or found is None:
        return found == stored
    return math.isclose(found, stored, rel_tol=1e-6, abs_tol=1e-9)


def differences(cell, messages):
    yield from (message["error"]["text"] for message in messages if "error" in message)
    # A progress bar, which writes over its own line, appears only when the machine is slow.
    shown = (one for one in messages if "bundle" in one or "\r" not in one.get("printed", "\r"))
    values, text = contents(one.get("bundle") or {"text/plain": one["printed"]} for one in shown)
    stored_values, stored_text = contents(one.get("data") or {"text/plain": one.text} for one in cell.outputs)
    for name, stored in stored_values.items():
        if not same_value(values.get(name), stored):
            yield f"{name} is {values.get(name)}, not {stored}"
    if not same_text(text, stored_text):
        yield f"shows {text}, not {stored_text}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_gives_its_stored_numbers(page, in_pyodide):
    in_pyodide([NO_DRAWING])
    found = [
        f"{cells[-1]['id']}: {difference}"
        for cell, cells in runs(page)
        for difference in differences(cell, in_pyodide(cells))
    ]
    assert not found, "\n".join(found)
