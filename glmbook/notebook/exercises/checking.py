"""What a student's notebook calls."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from glmbook.notebook.frontend import show
from glmbook.notebook.translation import language, tr

_SIGNS = {"right": "✓", "empty": "○", "wrong": "✗", "close": "✗", "percent": "✗"}


def check(
    label: str, numbers: Mapping[str, Any] | None = None, /, *, _version: str | None = None, **answers: object
) -> None:
    """Say whether each answer to an exercise is right, as in ``check("ex-odds", odds=0.146, doubling="b")``.

    ``...`` is a question not answered yet. ``numbers`` are those of a sheet with fresh numbers.
    A notebook passes ``_version``, so that it is told if its exercise has changed in the book.
    """
    if not isinstance(numbers, Mapping | None):
        return ask_for_names(label)
    # Imported here because reading notebooks is slow to load, and chapters never call check.
    from glmbook.notebook.book import BOOK
    from glmbook.notebook.exercises.feedback import Outdated, marks
    from glmbook.notebook.exercises.versions import format_1_versions

    book, version = Path(os.environ.get("GLMBOOK_BOOK", BOOK)), _version or format_1_versions().get(label)
    try:
        found = marks(label, answers, numbers, book, language(), version)
        lines = [f"{_SIGNS.get(verdict, '?')} `{name}`: {reply}" for name, (verdict, reply) in found.items()]
    except Outdated as notice:
        lines = [str(notice)]
    lines = lines or [tr("There is nothing to mark here. Compare your work with the solution in the book.")]
    return show({"text/markdown": "\n\n".join(lines), "text/plain": "\n".join(lines)})


def ask_for_names(label: str) -> None:
    """The reply to ``check("ex-odds", 0.146)``."""
    reply = tr('Give each answer the name that it has in the exercise’s cell: check("{label}", name=0.25).')
    show({"text/plain": reply.format(label=label)})
