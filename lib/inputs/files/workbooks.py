"""From a workbook of Excel or LibreOffice to cells."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from lib.inputs.files.cells import UNCALCULATED
from lib.inputs.files.grid import Grid, Stored

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Faults = Iterator[tuple[int, int, str]]  # line, place and what the cell should show


def worksheet(content: bytes, sheet: str | None, name: str) -> Grid:
    """The cells of the named sheet, or of the only one with data."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            parts = ZipFile(io.BytesIO(content)) if content.startswith(ZIP) else None
            is_ods = parts is not None and "content.xml" in parts.namelist()
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=not is_ods)
                for title in book.sheet_names
            }
    except CalamineError as error:
        raise ValueError(f"{name} cannot be read as a workbook: {error}. Save the table as CSV.") from None
    filled = [title for title in sheets if sheets[title].start]
    if not filled:
        raise ValueError(f"{name} is empty.")
    if sheet not in filled and (sheet is not None or len(filled) > 1):
        raise ValueError(f"Choose a worksheet of {name} with sheet=. Those with data are {filled}.")
    sheet = sheet or filled[0]
    values: list[list[Any]] = sheets[sheet].to_python(False, preserve_errors=True)
    rows = {line: list(map(_text, row)) for line, row in enumerate(values, start=1)}
    if parts:
        for line, place, text in (_ods_faults if is_ods else _xlsx_faults)(parts, sheet):
            row = rows.setdefault(line, [])
            row += [""] * (place + 1 - len(row))
            row[place] = text
    # A cell merged downwards gives its value to each of its rows.
    for (top, left), (bottom, _) in () if is_ods else sheets[sheet].merged_cell_ranges:
        for line in range(top + 2, min(bottom + 1, len(values)) + 1):
            rows[line][left : left + 1] = rows[top + 1][left : left + 1]
    return Grid(name, {line: tuple(row) for line, row in rows.items() if any(row)})


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if hasattr(value, "value"):  # an error
        return str(value.value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    text = Stored(value)
    text.value = value
    return text


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """Without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _xlsx_faults(parts: ZipFile, sheet: str) -> Faults:
    """Formulas that a program wrote without their result, or with 0 in its place. Calamine does not tell."""
    if "xl/workbook.xml" not in parts.namelist():
        return
    book, links = (
        ElementTree.fromstring(parts.read(f"xl/{part}"))
        for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    ids = {one.get("name"): _attributes(one)["id"] for one in book.iterfind(".//{*}sheet")}
    target = next(link.attrib["Target"] for link in links if link.get("Id") == ids[sheet])
    xml = parts.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not re.search(rb"[<:]f[ >]", xml):
        return
    awaits_calculation = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    for _, cell in ElementTree.iterparse(io.BytesIO(xml)):
        if cell.tag.endswith("}row"):
            cell.clear()
        elif cell.find("{*}f") is not None and (address := re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))):
            value = cell.findtext("{*}v")
            if (not value and cell.get("t") not in ("str", "inlineStr")) or (
                awaits_calculation and value == "0"
            ):
                place = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(address[1][::-1]))
                yield int(address[2]), place - 1, UNCALCULATED


def _ods_faults(parts: ZipFile, sheet: str) -> Faults:
    """Errors and formulas without a result, which calamine gives as empty cells."""
    if b":formula=" not in (xml := parts.read("content.xml")):
        return
    tables = ElementTree.fromstring(xml).iterfind(".//{*}table")
    line = 1
    for row in next(one for one in tables if _attributes(one).get("name") == sheet).iterfind(
        ".//{*}table-row"
    ):
        place = 0
        for cell in row:
            about = _attributes(cell)
            if "error" in cell.attrib.values():
                yield line, place, "".join(cell.itertext()).strip()
            elif "formula" in about and "value-type" not in about and not len(cell):
                yield line, place, UNCALCULATED
            place += int(about.get("number-columns-repeated", 1))
        line += int(_attributes(row).get("number-rows-repeated", 1))
