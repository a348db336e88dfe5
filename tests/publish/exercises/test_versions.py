"""Notebooks and sheets from an earlier book.

format_1/ has three exercises of glmbook 0.1.0, and the notebook and the seeded sheet that it wrote of them.
"""

import ast
import math
import random
import re
from dataclasses import replace
from pathlib import Path

import jupytext
import pytest

from glmbook.notebook import check
from glmbook.notebook.cells import stored_cells
from glmbook.notebook.exercises import checking
from glmbook.notebook.exercises.chapter import exercises
from glmbook.notebook.exercises.marking import Expected
from glmbook.notebook.exercises.versions import compare, current_version
from glmbook.publish.cli import main
from glmbook.publish.refresh import refresh

FORMAT_1 = Path(__file__).with_name("format_1")
COUNTS, CHOICE, PROOF = "ex-count-to-logit", "ex-odds-are-not-risk", "ex-flat-and-all-or-nothing"
CHANGED = "This exercise has changed or been removed"
ODDS_AT_500 = 0.037 / 0.963 * 1.89**5


def book_in(folder, *edits):
    text = (FORMAT_1 / "01_earlier.md").read_text(encoding="utf-8")
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / "chapters").mkdir()
    jupytext.write(jupytext.reads(text, "md:myst"), folder / "chapters/01_earlier.ipynb")
    refresh(folder / "chapters/01_earlier.ipynb")
    return folder


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return book_in(tmp_path_factory.mktemp("earlier"))


@pytest.fixture(scope="module")
def files(earlier, tmp_path_factory):
    out = tmp_path_factory.mktemp("files")
    common = ["--lang", "en", "--book", str(earlier)]
    assert main(["lab", str(out), "--no-open", *common]) == 0
    assert main(["sheets", "--chapters", "1", "--seed", "3", "--out", str(out), *common]) == 0
    return {
        "notebook 1": FORMAT_1 / "notebook.json",
        "sheet 1": FORMAT_1 / "sheet.json",
        "notebook 2": out / "01_earlier.ipynb",
        "sheet 2": out / "sheet-1-en-seed3.ipynb",
    }


@pytest.fixture
def told(files, monkeypatch):
    """told(book)[file][label] is what a student hears, who gives the answers that were right at the time."""
    shown = []
    monkeypatch.setattr(checking, "show", lambda bundle: shown.append(bundle["text/plain"]))
    answers = {
        "odds": "dead / (fetuses - dead)",
        "log_odds": "math.log(dead / (fetuses - dead))",
        "fault": "'b'",
        "mended": ODDS_AT_500 / (1 + ODDS_AT_500),
    }

    def work_through(path):
        replies, names = {}, {"check": check, "math": math}
        for cell in [cell for cell in stored_cells(path) if cell.cell_type == "code"][1:]:
            exec(re.sub(r"(\w+)=\.\.\.", lambda m: f"{m[1]}={answers[m[1]]}", cell.source), names)
            if shown:
                replies[ast.parse(cell.source).body[-1].value.args[0].value] = shown.pop()
        return replies

    def tell(book):
        monkeypatch.setenv("GLMBOOK_BOOK", str(book))
        return {name: work_through(path) for name, path in files.items()}

    return tell


def verdicts(told, label):
    return {
        name: "changed" if CHANGED in said[label] else "".join(re.findall("^[✓✗○?]", said[label], re.M))
        for name, said in told.items()
    }


def everywhere(verdict):
    return dict.fromkeys(["notebook 1", "sheet 1", "notebook 2", "sheet 2"], verdict)


def test_an_unchanged_book_marks_both_formats_alike(told, earlier):
    said = told(earlier)
    assert verdicts(said, COUNTS) == verdicts(said, CHOICE) == everywhere("✓✓")
    assert all(replies == said["notebook 2"] for replies in said.values())
    assert "The two are alike only" in said["notebook 1"][CHOICE]
    assert "Compare your work" in said["notebook 1"][PROOF]


def test_new_words_last_digits_and_further_questions_void_nothing(told, tmp_path):
    book = book_in(
        tmp_path,
        ("What are the observed odds", "Find the odds"),
        ("odds = dead / alive", "odds = dead / alive * 1.0002"),
        ('answer("mended", ', 'answer("more", 2)\nanswer("mended", '),
        (":::{answer} mended", ":::{answer} more\nAnd?\n:::\n\n:::{answer} mended"),
        ("The factor applies to the odds", "The factor is one of odds"),
        ("Show the following about", "Prove this of"),
    )
    said = told(book)
    assert verdicts(said, COUNTS) == verdicts(said, CHOICE) == everywhere("✓✓")
    assert not any("The two are alike only" in replies[CHOICE] for replies in said.values())
    assert all("text has changed" in replies[PROOF] for replies in said.values())


def test_other_numbers_another_letter_and_a_removal_are_told(told, tmp_path):
    swap = [("- [x]", "- [y]"), ("- [ ] Dos", "- [x] Dos"), ("- [y]", "- [ ]")]
    said = told(book_in(tmp_path, ('"dead", 38', '"dead", 45'), *swap, (PROOF, "ex-another")))
    # A sheet in format 2 brings both its numbers and their version.
    assert verdicts(said, COUNTS) == everywhere("changed") | {"sheet 2": "✓✓"}
    assert verdicts(said, CHOICE) == verdicts(said, PROOF) == everywhere("changed")


def test_another_meaning_and_a_renamed_question_are_told(told, tmp_path):
    said = told(book_in(tmp_path, ("odds = dead / alive", "odds = alive / dead"), ("mended", "risk")))
    assert verdicts(said, COUNTS) == verdicts(said, CHOICE) == everywhere("changed")


@pytest.mark.parametrize("fresh", ["", ", fresh=range(100, 110)"])
def test_a_sheet_whose_numbers_are_no_longer_drawn_is_told(told, tmp_path, fresh):
    said = told(book_in(tmp_path, (", fresh=range(25, 80)", fresh)))
    assert verdicts(said, COUNTS) == everywhere("✓✓") | {"sheet 1": "changed", "sheet 2": "changed"}


def test_a_sheet_is_marked_although_a_later_mistake_equals_its_answer(told, tmp_path):
    on_sheets_only = "survival=1 / odds if (dead, fetuses) == (38, 299) else odds"
    said = told(book_in(tmp_path, ("survival=1 / odds", on_sheets_only)))
    assert verdicts(said, COUNTS) == everywhere("✓✓")


def test_a_value_may_drift_but_never_far_enough_to_bend_a_verdict(earlier):
    (exercise,) = exercises(stored_cells(earlier / "chapters/01_earlier.ipynb"), "en", CHOICE)
    generator = random.Random(1)

    def still_marked(before, after):
        return bool(compare(current_version(exercise, {"mended": before}), exercise, {"mended": after}))

    for _ in range(200):
        value = generator.choice([-1, 1]) * 10 ** generator.uniform(-8, 8)
        tolerance = generator.choice([0.05, 0.02, 0.01, 0.005, 0.001, 1e-5])
        before, drift = Expected("mended", value, tolerance), generator.choice([-1, 1]) * tolerance
        assert still_marked(before, replace(before, value=value * (1 + drift / 200)))
        assert still_marked(before, replace(before, tolerance=10 * tolerance))
        assert not still_marked(before, replace(before, value=value * (1 + drift / 8)))
        assert not still_marked(before, replace(before, value=-value))
        assert not still_marked(before, replace(before, tolerance=tolerance / 10))
    count = Expected("mended", 100_000, whole=True)
    assert still_marked(count, count) and not still_marked(count, replace(count, value=100_001))
