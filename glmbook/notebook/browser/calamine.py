"""The part of python-calamine that `lib.read_table` uses, made of openpyxl. Pyodide has no build of calamine."""

import warnings
from contextlib import nullcontext
from datetime import datetime, time
from typing import IO, Any, NamedTuple


class CalamineError(Exception):
    """The file is not a workbook that can be read here."""


class _CellError(NamedTuple):
    value: str


def _value(cell: Any) -> object:
    if cell.data_type == "e":
        return _CellError(cell.value)
    if isinstance(cell.value, datetime) and cell.value.time() == time():
        return cell.value.date()
    return "" if cell.value is None else cell.value


class _Sheet:
    def __init__(self, sheet: Any) -> None:
        self._rows = [list(map(_value, row)) for row in sheet.iter_rows(min_row=1, min_col=1)]
        self.start = any(value != "" for row in self._rows for value in row)
        self.merged_cell_ranges = [
            ((one.min_row - 1, one.min_col - 1), (one.max_row - 1, one.max_col - 1))
            for one in sheet.merged_cells.ranges
        ]

    def to_python(self, skip_empty_area: bool, preserve_errors: bool) -> list[list[object]]:
        return self._rows


class CalamineWorkbook:
    """A workbook in Excel's present format."""

    def __init__(self, book: Any) -> None:
        self._book, self.sheet_names = book, [sheet.title for sheet in book.worksheets]

    @classmethod
    def from_filelike(cls, file: IO[bytes]) -> "nullcontext[CalamineWorkbook]":
        from openpyxl import load_workbook

        try:
            # Its warnings are about styles and other things that hold no data.
            with warnings.catch_warnings(action="ignore"):
                return nullcontext(cls(load_workbook(file, data_only=True)))
        except Exception as error:  # openpyxl passes on whatever its readers of ZIP and XML raise.
            raise CalamineError(
                "Python in the page reads only whole .xlsx files, not .xls or .ods"
            ) from error

    def get_sheet_by_name(self, name: str, load_merged_cells: bool) -> _Sheet:
        return _Sheet(self._book[name])
