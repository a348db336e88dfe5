"""Fits, bare tables, estimates and lib's warnings, as a notebook shows them."""

import warnings
from collections.abc import Callable
from typing import Any

import pandas as pd

from glmbook.notebook import numerals
from glmbook.notebook.frontend import show
from glmbook.notebook.rendering import Bundle
from glmbook.notebook.tables import preview, table
from glmbook.notebook.tables.contents import note_line
from glmbook.notebook.tables.screen import notes_bundle
from lib.results.any_fit import Fit
from lib.results.notices import FitWarning
from lib.results.propagation import Estimate
from lib.results.report import Report


def report_bundle(report: Report) -> Bundle:
    """A report as plain text, HTML and LaTeX."""
    return table(report).bundle


def frame_bundle(data: "pd.DataFrame | pd.Series[Any]") -> Bundle:
    """A bare table, with lib's reasons for any empty cell below it."""
    return preview(data).bundle


def estimate_bundle(estimate: Estimate) -> Bundle:
    """The result of error propagation as a table of one row. As plain text it stays one line."""
    row = pd.DataFrame(
        [[estimate.estimate, estimate.se, *estimate.interval]], columns=["estimate", "se", "lower", "upper"]
    )
    shown = table(row, numerals.default_decimals([estimate.se]), index=False)
    return shown.bundle | {"text/plain": repr(estimate)}


BUNDLES: dict[type, Callable[[Any], Bundle]] = {
    pd.DataFrame: frame_bundle,
    pd.Series: frame_bundle,
    Fit: lambda fit: report_bundle(fit.summary()),
    Report: report_bundle,
    Estimate: estimate_bundle,
}


class _NoteDisplay:
    """Stands in for `warnings.showwarning`: lib's warnings become output, without a path and a line number."""

    def __init__(self, others: Callable[..., None]) -> None:
        self.others = others

    def __call__(self, message: Warning | str, *where: Any, **more: Any) -> None:
        if isinstance(message, FitWarning):
            show({**notes_bundle([note_line(message)])})
        else:
            self.others(message, *where, **more)


def show_warnings_as_notes() -> None:
    if not isinstance(warnings.showwarning, _NoteDisplay):
        warnings.showwarning = _NoteDisplay(warnings.showwarning)
        warnings.simplefilter("always", FitWarning)
