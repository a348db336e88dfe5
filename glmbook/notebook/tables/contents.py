"""What a table or a fit's report holds, in the current language and in no particular format."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from glmbook.notebook import numerals
from glmbook.notebook.labels import Label
from glmbook.notebook.tables.columns import Column, Digits, columns_of
from glmbook.notebook.translation import lookup, tr
from lib.results.notices import FitWarning
from lib.results.report import Report

# Facts whose values are words of lib's own, rather than numbers or names from the user's data.
_WORDED_FACTS = ("Family", "Link", "Mixing", "Method")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_NO_CHARACTER = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Contents:
    """Only a report has a `title` and `facts`, which are a column of labels and one of values."""

    columns: list[Column]
    notes: list[str]
    math: bool
    title: str = ""
    facts: list[Column] = field(default_factory=list)
    caption: str = ""

    @property
    def fact_pairs(self) -> list[tuple[str, str]]:
        return [(label.text, value.text) for label, value in rows(self.facts)]

    def for_a_file(self, caption: str) -> Self:
        """Without the names to type in code, which a report's reader has no use for, or what no file can hold."""
        return replace(
            self,
            columns=[_printable_column(column) for column in self.columns],
            notes=[_printable(note) for note in self.notes],
            title=_printable(self.title),
            facts=[_printable_column(column) for column in self.facts],
            caption=_printable(caption),
        )


def rows(columns: list[Column]) -> list[tuple[Label, ...]]:
    """The cells, row by row."""
    return list(zip(*(column.cells for column in columns), strict=True))


def has_header(columns: list[Column]) -> bool:
    return any(column.header.text for column in columns)


def _printable(text: str) -> str:
    return _NO_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", _CONTROL.sub(" ", text))


def _printable_column(column: Column) -> Column:
    header, *cells = (Label(_printable(cell.text)) for cell in (column.header, *column.cells))
    return replace(column, header=header, cells=cells)


def _worded(text: str) -> str:
    return lookup(text, "report") or text


def note_line(note: FitWarning) -> str:
    """A warning in the current language."""
    text = _worded(note.template).format(**note.values) if note.template else _worded(str(note))
    return f"{tr('Note')}: {text}"


def _fact(label: str, value: str | float) -> str:
    if isinstance(value, str):
        return _worded(value) if label in _WORDED_FACTS else value
    return numerals.numeral(value, numerals.exact_decimals([value], numerals.default_decimals([value])))


def _facts(report: Report) -> list[Column]:
    labels = [Label(_worded(label)) for label in report.facts]
    values = [Label(_fact(label, value)) for label, value in report.facts.items()]
    numbers = {row: value for row, value in enumerate(report.facts.values()) if not isinstance(value, str)}
    return [Column(Label(""), labels, {}, False, True), Column(Label(""), values, numbers, False, False)]


def _coefficient_digits(coefficients: pd.DataFrame) -> dict[str, int]:
    sizes = coefficients["estimate"].abs()
    digits = max(3, numerals.default_decimals([coefficients["se"].min(), sizes[sizes > 1e-9].min()]))
    return {"estimate": digits, "se": digits, "df": 1, "z": 2, "t": 2}


def contents_of(
    source: "pd.DataFrame | pd.Series[Any] | Report", digits: Digits, index: bool, math: bool
) -> Contents:
    """The arguments are those of `table`."""
    if isinstance(source, Report):
        if not isinstance(digits, int):
            digits = {**_coefficient_digits(source.table), **(digits or {})}
        columns, notes = columns_of(source.table, digits, index), [note_line(note) for note in source.notes]
        return Contents(columns, notes, math, _worded(source.title), _facts(source))
    given = source.attrs.get("notes")
    texts = [given] if isinstance(given, str) else given if isinstance(given, list | tuple) else []
    notes = [
        note_line(note if isinstance(note, FitWarning) else FitWarning(str(note))) for note in texts if note
    ]
    return Contents(columns_of(source, digits, index), notes, math)
