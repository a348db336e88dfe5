"""Mark a student's answers against the book's stored exercises."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nbformat import NotebookNode

from glmbook.notebook.book import BookError, all_pages
from glmbook.notebook.cells import is_exercise_code, lacks_outputs, records, stored_cells
from glmbook.notebook.exercises.chapter import Exercise, exercises, glued, recorded
from glmbook.notebook.exercises.marking import MISTAKE, Expected, replies
from glmbook.notebook.exercises.plain import plain
from glmbook.notebook.exercises.questions import ChoiceQuestion, NumberQuestion
from glmbook.notebook.exercises.running import run_with
from glmbook.notebook.exercises.targets import Targets
from glmbook.notebook.exercises.versions import compare, current_version, format_1_versions
from glmbook.notebook.placeholders import fill
from glmbook.notebook.translation import catalogue, translate
from glmbook.notebook.values import VALUES_MIME


class Outdated(Exception):
    """The student has another version of an exercise than the book. The text tells them so."""


class Mark(NamedTuple):
    """The verdict on one question, a key of `replies`, and what the student is told, in Markdown."""

    verdict: str
    reply: str


def cells_in(path: Path, lang: str) -> list[NotebookNode]:
    """A page's stored cells. They were run in English, so glued words are translated here."""
    cells = stored_cells(path)
    if lacks_outputs(cells):
        raise BookError(f"{path.name} has no stored outputs. Run: glmbook refresh {path.stem}")
    for values in records(cells, VALUES_MIME):
        values.update({name: catalogue(lang).get((None, value), value) for name, value in values.items()})
    return cells


def chapter_values(cells: list[NotebookNode]) -> dict[str, Any]:
    """The values that are glued outside the exercises."""
    return glued(cell for cell in cells if not is_exercise_code(cell))


def _find(label: str, book: Path, lang: str, known: bool) -> tuple[Exercise, Exercise, list[NotebookNode]]:
    """The exercise in this language and in English, and its chapter's cells."""
    for page in all_pages(book):
        if f":label: {label}" in page.read_text(encoding="utf-8"):
            cells = cells_in(page, lang)
            if found := exercises(cells, lang, label):
                return found[0], exercises(cells, "en", label)[0], cells
    if known:
        raise _changed(lang)
    raise LookupError(translate("The book has no exercise called {label}.", lang).format(label=repr(label)))


def _changed(lang: str) -> Outdated:
    return Outdated(
        translate(
            "This exercise has changed or been removed: the installed book does not have the version in this "
            "notebook, so your answers are not marked. The book's website has the newest notebooks and package.",
            lang,
        )
    )


def marks(
    label: str,
    entries: Mapping[str, object],
    numbers: Mapping[str, Any] | None,
    book: Path,
    lang: str,
    version: str | None = None,
) -> dict[str, Mark]:
    """A mark for each question of an exercise. With a sheet's `numbers`, the solution is run on them.

    Raises `Outdated` if the book cannot truly mark the `version` that the student has.
    """
    exercise, english, cells = _find(label, book, lang, known=bool(version))
    stored = recorded(exercise.code_cells.values())
    own, answers = glued(exercise.code_cells.values()), stored
    if numbers:
        if not (variant := run_with(exercise, numbers)):
            raise _changed(lang)
        own, answers = variant.values, variant.answers
    # The version of a sheet in format 1 is known only for the chapter's own numbers.
    compared = stored if version == format_1_versions().get(label) else answers
    if not (then := compare(version or current_version(english, compared), english, compared)):
        raise _changed(lang)
    if not (then.asked or then.same_wording):
        raise Outdated(
            translate(
                "There is nothing to mark here. The exercise's text has changed in the book, so see that it "
                "still asks the same before you compare your work with the solution.",
                lang,
            )
        )
    if unknown := [name for name in entries if name not in exercise.questions]:
        message = translate("This exercise does not ask for {unknown}. It asks for: {known}.", lang)
        raise TypeError(
            message.format(unknown=", ".join(unknown), known=", ".join(exercise.questions) or "–")
        )
    values, targets = chapter_values(cells) | own, Targets(book, lang)
    stock = replies(lang) | {
        "no such option": translate('Give one of the letters, in quotes: "a", "b", …', lang)
    }
    result = {}
    for name, asked in exercise.questions.items():
        if name not in then.asked and name not in entries:
            continue
        entry = entries.get(name, ...)
        if entry is ... or entry is None:
            verdict, said = "empty", ""
        elif isinstance(asked, ChoiceQuestion):
            verdict, said = _chosen(asked, entry)
            # The letter may stand for another option now, whose reply would mislead.
            said = said if name in then.same_options else ""
        else:
            verdict, said = _computed(asked, answers[name], entry, lang)
        result[name] = Mark(verdict, f"{stock[verdict]} {plain(fill(said, values, lang), targets)}".strip())
    return result


def _chosen(asked: ChoiceQuestion, entry: object) -> tuple[str, str]:
    for option in asked.options:
        if isinstance(entry, str) and entry.strip(" ()").lower() == option.letter:
            return "right" if option.right else "wrong", option.reply
    return "no such option", ""


def _computed(asked: NumberQuestion, expected: Expected, entry: Any, lang: str) -> tuple[str, str]:
    try:
        entry = entry if isinstance(entry, str) else float(np.asarray(entry).item())
    except (TypeError, ValueError, OverflowError):
        return "unreadable", ""
    verdict = expected.verdict(entry, lang)
    if verdict.startswith(MISTAKE):
        return "wrong", asked.replies[verdict.removeprefix(MISTAKE)]
    return verdict, ""
