"""Tables as Excel workbooks, in which a number is a number and text is never a formula."""

import io
import re
from math import ceil, isfinite
from typing import Any, cast

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from glmbook.notebook.mathematics import runs
from glmbook.notebook.tables import widths
from glmbook.notebook.tables.columns import Column
from glmbook.notebook.tables.contents import Contents, has_header
from glmbook.notebook.translation import tr

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS, MOST_DIGITS = 2**20, 2**14, 2**15 - 1, 15
LINE_POINTS, MOST_POINTS = 15, 409

# Excel reads _x0041_ as "A".
_CHARACTER_CODE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_BOLD = Font(name="Calibri", size=11, bold=True)
_RULE = Side("thin")
_ALIGNMENTS = {
    numeric: Alignment("right" if numeric else "left", "top", wrap_text=not numeric)
    for numeric in (False, True)
}


def _number_format(numeral: str) -> str:
    """The format in which Excel shows a number as we do.

    >>> [_number_format(numeral) for numeral in ("−1.25", "12", "<0.0001", "1.000e+15")]
    ['0.00', '0', '[<0.0001]"<0.0001";0.0000', '0.000E+00']
    """
    if "e" in numeral:
        return "0.000E+00"
    zeros = ("0." + "0" * len(numeral.partition(".")[2])).rstrip(".")
    return f'[{numeral}]"{numeral}";{zeros}' if numeral.startswith("<") else zeros


def _put_text(sheet: Worksheet, row: int, place: int, text: str, math: bool = False) -> Cell:
    parts = [run._replace(text=_CHARACTER_CODE.sub("_x005F_", run.text)) for run in runs(text, math)]
    plain = "".join(run.text for run in parts)
    if len(plain) > MOST_CHARACTERS:
        raise ValueError(f"Excel holds {MOST_CHARACTERS} characters in a cell, and {text[:20]!r}… has more.")
    cell = cast(Cell, sheet.cell(row, place))
    if any(run.script for run in parts):
        blocks = (TextBlock(InlineFont(vertAlign=cast(Any, run.script or None)), run.text) for run in parts)
        cell.value = CellRichText(*blocks)
    elif plain:
        # openpyxl takes "=1" for a formula and "#N/A" for an error. The prefix keeps it text when it is edited.
        cell.value, cell.data_type, cell.quotePrefix = plain, "s", True
    return cell


def _put_cell(sheet: Worksheet, row: int, place: int, text: str, number: float | None, math: bool) -> Cell:
    if number is None or not isfinite(number):
        return _put_text(sheet, row, place, text, math)
    if isinstance(number, int) and abs(number) >= 10**MOST_DIGITS:
        return _put_text(sheet, row, place, str(number))
    cell = sheet.cell(row, place, number if isinstance(number, int) else float(number))
    cell.number_format = _number_format(text.strip())
    return cell


def _put_columns(sheet: Worksheet, top: int, columns: list[Column], math: bool) -> int:
    """Returns the first free row."""
    first = top + has_header(columns)
    for place, column in enumerate(columns, start=1):
        if first > top:
            cell = _put_text(sheet, top, place, column.header.text, math)
            cell.font, cell.border = _BOLD, Border(top=_RULE, bottom=_RULE)
            cell.alignment = _ALIGNMENTS[column.numeric]
        for row, label in enumerate(column.cells):
            cell = _put_cell(sheet, first + row, place, label.text, column.numbers.get(row), math)
            cell.alignment = _ALIGNMENTS[column.numeric]
            if (lines := widths.lines(label.text, math)) > 1:
                line = sheet.row_dimensions[first + row]
                line.height = min(max(line.height or 0, LINE_POINTS * lines), MOST_POINTS)
        dimensions = sheet.column_dimensions[get_column_letter(place)]
        dimensions.width = max(dimensions.width, widths.width([column], math) + 1)
    return first + len(columns[0].cells)


def _put_paragraph(sheet: Worksheet, row: int, text: str, across: int) -> Cell:
    """Text across the table. Excel does not fit the height of a merged cell by itself."""
    cell = _put_text(sheet, row, 1, text)
    cell.alignment = _ALIGNMENTS[False]
    sheet.merge_cells(start_row=row, end_row=row, start_column=1, end_column=across)
    room = sum(sheet.column_dimensions[get_column_letter(place + 1)].width for place in range(across))
    sheet.row_dimensions[row].height = min(LINE_POINTS * ceil(1.1 * len(text) / room), MOST_POINTS)
    return cell


def workbook(contents: Contents) -> bytes:
    """An .xlsx file with one sheet."""
    columns, headings = contents.columns, [text for text in (contents.caption, contents.title) if text]
    around = len(headings) + len(contents.fact_pairs) + len(contents.notes) + 3
    if len(columns) > MOST_COLUMNS or len(columns[0].cells) + around > MOST_ROWS:
        raise ValueError(f"The table does not fit in Excel's {MOST_ROWS} rows and {MOST_COLUMNS} columns.")
    book = Workbook()
    sheet, row = book.worksheets[0], len(headings) + 1
    sheet.title, book.properties.creator = tr("Table"), None
    if contents.facts:
        row = _put_columns(sheet, row, contents.facts, math=False) + 1
    end = _put_columns(sheet, row, columns, contents.math)
    across = max(len(columns), 4)
    for place, text in enumerate(headings, start=1):
        _put_paragraph(sheet, place, text, across).font = _BOLD
    for place, text in enumerate(contents.notes, start=end + 1):
        _put_paragraph(sheet, place, text, across)
    if has_header(columns):
        sheet.print_title_rows = f"{row}:{row}"
        sheet.freeze_panes = None if contents.facts else f"A{row + 1}"
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_setup.fitToHeight = 0
    book.save(file := io.BytesIO())
    return file.getvalue()
