"""From columns of text to numbers and labels, without ever guessing what "1.242" means."""

import re
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from lib.inputs.files.grid import QUOTED_NA, Body, Stored, letters
from lib.inputs.files.numbers import Figures, is_number

_STOPS = {".", "..", "...", "…", ":"}
NO_LABEL = {"", "NA", "<NA>", "N/A", "N/a", "n/a", "NaN", "nan", "NAN", "NULL", "#N/A", "#I/T", *_STOPS}
# In other letter cases these may be labels, such as sodium or a null genotype. Stata and SAS have .a to .z.
_NO_NUMBER = {mark.lower() for mark in (*NO_LABEL, QUOTED_NA, *(f".{c}" for c in ascii_lowercase))}
# Excel, LibreOffice and Google Sheets in any language, and a column too narrow for its number.
SPREADSHEET_ERROR = re.compile(r"#[A-ZÆØÅ_/0]+[!?]|(?:Err|Fejl): ?\d{3}|#{3,}|#GETTING_DATA")
UNCALCULATED = "#UNCALCULATED!"


def is_gap(text: str) -> bool:
    """Whether the text, among numbers, stands for a missing one."""
    return text.lower() in _NO_NUMBER


def typed_columns(body: Body, decimal: str | None, na: str | None, comma_separated: bool) -> dict[str, Any]:
    """Each column as numbers if all its cells are numbers or missing, and otherwise as labels."""
    numeric = {name: found for name, cells in body.columns.items() if (found := _figures(cells))}
    # The marks that some cell can only be read with.
    shown = {mark for _, figures in numeric.values() for mark in ".," if set(figures.misfits) - {mark}}
    # A writer that marks missing numbers with na or null marks missing labels so too.
    gaps = {
        cell
        for name, (rows, _) in numeric.items()
        if len(rows) < len(body.lines)
        for cell in set(body.columns[name]) & {"na", "null"}
    }
    table: dict[str, Any] = {}
    for name, cells in body.columns.items():
        if name not in numeric:
            table[name] = _labels(body, name, na, NO_LABEL | gaps)
            continue
        rows, figures = numeric[name]
        numbers = figures.read(_mark(body, name, figures, decimal, shown, comma_separated))
        table[name] = numbers if len(rows) == len(cells) else _with_the_rest(body, name, rows, numbers)
    return table


def _figures(cells: tuple[str, ...]) -> tuple[range | list[int], Figures] | None:
    """The rows and cells with numbers in text, if the column has nothing else but gaps and stored values."""
    if not all(type(cell) is Stored or is_gap(cell) or is_number(cell) for cell in cells[:1]):
        return None
    stored = Stored in set(map(type, cells))
    if not stored and "" not in cells and (figures := Figures(cells)).are_numbers():
        return range(len(cells)), figures
    rows = [row for row, cell in enumerate(cells) if type(cell) is str and cell.lower() not in _NO_NUMBER]
    figures = Figures([cells[row] for row in rows])
    return (rows, figures) if figures.are_numbers() and (rows or stored or set(cells) <= NO_LABEL) else None


def _with_the_rest(body: Body, name: str, rows: range | list[int], numbers: Any) -> Any:
    """The numbers in their rows, among the gaps and what a workbook stores."""
    cells = body.columns[name]
    if Stored not in set(map(type, cells)):
        column = np.full(len(cells), np.nan)
        column[rows] = numbers
        return column
    stored = pd.Series({row: cell.value for row, cell in enumerate(cells) if isinstance(cell, Stored)})
    if stored.dtype == float and (merged := stored.abs().between(2**53, 1e20) & stored.duplicated()).any():
        raise ValueError(
            f"The number on {body.cell(name, stored.index[merged][0])}, has more digits than a workbook keeps, so "
            "different labels may have become one. Format the column as text and enter them again."
        )
    return (pd.concat([pd.Series(numbers, rows), stored]) if rows else stored).reindex(range(len(cells)))


def _mark(
    body: Body, name: str, figures: Figures, decimal: str | None, shown: set[str], comma_separated: bool
) -> str:
    def where(cell: str) -> str:
        return f"'{cell}' on {body.cell(name, body.columns[name].index(cell))},"

    possible = [mark for mark in decimal or ".," if mark not in figures.misfits]
    if len(figures.misfits) == 2:
        raise ValueError(
            f"{where(figures.misfits['.'])} does not go with '{figures.misfits[',']}' in the same column. "
            "Use one decimal mark."
        )
    if not possible:
        (wrong,) = figures.misfits.values()
        raise ValueError(
            f"{where(wrong)} does not go with decimal='{decimal}'. Correct the cell or decimal=."
        )
    written = [mark for mark in ".," if mark in figures.text]
    if len(possible) == 1 or not written:
        return possible[0]
    if len(shown) == 1:
        return next(iter(shown))
    if not shown and len(written) == 1 and (not body.has_thousands or (comma_separated and written == ["."])):
        return written[0]
    raise ValueError(
        f"{where(next(cell for cell in figures.cells if written[0] in cell))} may be a decimal number or "
        "thousands. Say which mark is the decimal one: decimal=',' or decimal='.'."
    )


def _labels(body: Body, name: str, na: str | None, gaps: set[str]) -> pd.Series:
    cells = body.columns[name]
    labels: dict[str, Any] = {cell: np.nan if cell in gaps else str(cell) for cell in dict.fromkeys(cells)}
    _refuse_errors(body, name, [cell for cell in labels if cell not in NO_LABEL])
    if "NA" in labels and na is None and not body.quotes_labels:
        others = labels.keys() - NO_LABEL
        if 2 * sum(bool(re.fullmatch("[A-Z]{2}", cell)) for cell in others) > len(others):
            raise ValueError(
                f"'NA' on {body.cell(name, cells.index('NA'))}, may be a code like '{min(others)}' or a missing "
                "value. Say which: na='label' or na='missing'."
            )
    labels |= {"NA": "NA" if na == "label" else np.nan, QUOTED_NA: np.nan if na == "missing" else "NA"}
    return pd.Series([labels[cell] for cell in cells])


def _refuse_errors(body: Body, name: str, labels: list[str]) -> None:
    """A spreadsheet's error is neither a label nor a missing value, and nor is a formula among numbers."""
    formulas = all(re.match(r"=[^\"]", cell) or is_number(cell) for cell in labels)
    for cell in labels:
        if SPREADSHEET_ERROR.fullmatch(cell) or (formulas and re.match(r"=.*[A-Z(*/+]", cell)):
            row = body.columns[name].index(cell)
            place = f"Cell {letters(body.places[name])}{body.lines[row]} ({body.cell(name, row)})"
            if cell == UNCALCULATED or cell.startswith("="):
                raise ValueError(
                    f"{place} holds a formula that has not been calculated. Open the file in a spreadsheet, "
                    "recalculate and save it, or enter the value."
                )
            raise ValueError(
                f"{place} holds the error {cell}. Correct it, or empty it if the value is missing."
            )
