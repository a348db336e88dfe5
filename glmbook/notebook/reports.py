"""Fits, estimates and lib's warnings, shown in the edition's language."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from IPython.display import display

from glmbook.notebook import numerals
from glmbook.notebook.rendering import Bundle, escape_latex, render
from glmbook.notebook.tables import preview, table
from glmbook.notebook.translation import lookup, tr
from lib.results.notices import FitWarning
from lib.results.propagation import Estimate
from lib.results.report import Report

# Facts whose values are words of lib's own, rather than numbers or names from the user's data.
_WORDED_FACTS = ("Family", "Link", "Mixing", "Method")


def _worded(text: str) -> str:
    return lookup(text, "report") or text


def note_text(note: FitWarning) -> str:
    """A warning in the current language."""
    return _worded(note.template).format(**note.values) if note.template else _worded(str(note))


def _fact(label: str, value: str | float) -> str:
    if isinstance(value, str):
        return _worded(value) if label in _WORDED_FACTS else value
    return numerals.numeral(value, numerals.exact_decimals([value], numerals.default_decimals([value])))


def _notes_bundle(notes: Sequence[FitWarning]) -> dict[str, str]:
    lines = [f"{tr('Note')}: {note_text(note)}" for note in notes]
    return {
        "text/plain": "\n".join(lines),
        "text/html": render("notes.html", lines=lines),
        "text/latex": "".join(rf"\par\smallskip\noindent\emph{{{escape_latex(line)}}}\par" for line in lines),
    }


def report_bundle(report: Report) -> Bundle:
    """A report as plain text, HTML and LaTeX."""
    title, notes = _worded(report.title), _notes_bundle(report.notes)
    facts = [(_worded(label), _fact(label, value)) for label, value in report.facts.items()]
    estimates = report.table["estimate"].abs()
    digits = max(3, numerals.default_decimals([report.table["se"].min(), estimates[estimates > 1e-9].min()]))
    coefficients = table(report.table, {"estimate": digits, "se": digits, "z": 2, "t": 2}).bundle
    plain = [title, *(f"  {label}: {value}" for label, value in facts), "", str(coefficients["text/plain"])]
    summary = "; ".join(escape_latex(f"{label}: {value}") for label, value in facts)
    return {
        "text/plain": "\n".join([*plain, notes["text/plain"]]).rstrip(),
        "text/html": render(
            "report.html", title=title, facts=facts, table=coefficients["text/html"], notes=notes["text/html"]
        ),
        "text/latex": (
            rf"\par\noindent\textbf{{{escape_latex(title)}.}} {summary}.\par\medskip"
            f"\n{coefficients['text/latex']}\n{notes['text/latex']}"
        ),
    }


def frame_bundle(data: "pd.DataFrame | pd.Series[Any]") -> Bundle:
    """A bare table, with lib's reasons for any empty cell below it."""
    bundle, notes = preview(data).bundle, data.attrs.get("notes")
    if not (notes and isinstance(notes, list)):
        return bundle
    below = _notes_bundle([FitWarning(str(note)) for note in notes])
    return bundle | {kind: f"{bundle[kind]}\n{text}" for kind, text in below.items()}


def estimate_bundle(estimate: Estimate) -> Bundle:
    """The result of error propagation as a table of one row."""
    row = pd.DataFrame(
        [[estimate.estimate, estimate.se, *estimate.interval]], columns=["estimate", "se", "lower", "upper"]
    )
    return table(row, numerals.default_decimals([estimate.se]), index=False).bundle


class _NoteDisplay:
    """Stands in for `warnings.showwarning`: lib's warnings become output, without a path and a line number."""

    def __init__(self, others: Callable[..., None]) -> None:
        self.others = others

    def __call__(self, message: Warning | str, *where: Any, **more: Any) -> None:
        if isinstance(message, FitWarning):
            display(_notes_bundle([message]), raw=True)  # type: ignore[no-untyped-call]
        else:
            self.others(message, *where, **more)


def show_warnings_as_notes() -> None:
    if not isinstance(warnings.showwarning, _NoteDisplay):
        warnings.showwarning = _NoteDisplay(warnings.showwarning)
        warnings.simplefilter("always", FitWarning)
