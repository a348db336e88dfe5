"""Reads a table from a file as a Danish or English spreadsheet saves it."""

import csv
import io
from collections import Counter
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lib.inputs.files.cells import MISSING, is_number, typed_columns

MAX_BYTES = 200 * 2**20
SEPARATORS = ("\t", ";", ",", "|")
TOTALS = (
    "total",
    "totals",
    "grand total",
    "sum",
    "i alt",
    "ialt",
    "hovedtotal",
    "gennemsnit",
    "spredning",
    "average",
    "mean",
)
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_table(
    path: str | PathLike[str],
    *,
    decimal: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Reads a CSV, TSV or Excel file, with columns of numbers as numbers and all others as text.

    The separator, the decimal mark, thousands separators, the encoding, empty rows and a title above the header are
    recognised. Where the file is ambiguous, the error names the argument that settles it: `decimal` is "," or ".",
    `header` the line of the column names counted from 1, and `sheet` the name of a worksheet.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "målinger.csv")
    ...     _ = file.write_text("Forsøg 3;\\n;\\ndosis;døde\\n62,5;17\\n1.000,0;144\\n", encoding="cp1252")
    ...     read_table(file)
        dosis  døde
    0    62.5    17
    1  1000.0   144
    """
    path = Path(path).expanduser()
    if decimal not in (None, ",", "."):
        raise ValueError(f"decimal= must be ',' or '.', not {decimal!r}.")
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path.name} is larger than {MAX_BYTES // 2**20} MB. Read it with pandas instead.")
    if path.suffix.lower() in WORKBOOKS:
        cells = _worksheet(path, sheet)
    else:
        text = _text(path, encoding)
        separator = separator or _separator(text)
        cells = _delimited(text, separator, path)
    return typed_columns(_body(cells, header, path), decimal, comma_separated=separator == ",")


def _text(path: Path, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding:
        return path.read_text(encoding)
    # On a short file, a free guess often picks a code page that garbles æ, ø and å.
    matches = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None or "\0" in str(match):
        raise ValueError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Give its encoding=.")
    return str(match)


def _separator(text: str) -> str:
    """The one that splits the most lines evenly. A tie goes against the comma, which may be a decimal mark."""
    lines = [line for line in text[:100_000].splitlines() if line.strip()][:200]

    def evenly_split(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(SEPARATORS, key=evenly_split)
    names = [line for line in lines if any(character.isalpha() for character in line)]
    one_column = best == "," and not any("," in line for line in names)
    if one_column or not evenly_split(best):
        # One column, unless every line falls into the same few parts, which might be columns or one number.
        for mark, parts in (
            (" ", [line.split() for line in lines]),
            (",", [line.split(",") for line in lines]),
        ):
            if len(lines) > 1 and len(parts[0]) > 1 and len(set(map(len, parts))) == 1:
                raise ValueError(
                    f"The lines may hold one column or several, as in {lines[1]!r}. Give separator={mark!r} for "
                    "several, after removing any quotation marks round whole lines, or separator=';' for one."
                )
        return ";"
    if best == "," and lines[0].count(",") == lines[0].count(", ") == 1 and all(map(is_number, lines[1:])):
        raise ValueError(
            f"{lines[1]!r} may be two columns or one number. Give separator=',' or separator=';'."
        )
    return best


def _delimited(text: str, separator: str, path: Path) -> pd.DataFrame:
    """The file's cells as text, indexed by their line."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t", strict=True
    )
    rows = {}
    try:
        for row in reader:
            rows[reader.line_num] = row
    except csv.Error as error:
        raise ValueError(
            f"Line {reader.line_num} of {path.name} cannot be read ({error}). Check its quotation marks."
        ) from None
    columns = dict(enumerate(zip_longest(*rows.values())))
    return pd.DataFrame(columns, index=list(rows), dtype="str")


def _worksheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """The sheet's cells, numbers as numbers and the rest as text, indexed by their row."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            rows = {
                name: _unmerged(book.get_sheet_by_name(name, load_merged_cells=path.suffix != ".ods"))
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise ValueError(f"{path.name} cannot be read as a workbook: {error}") from None
    filled = [name for name in rows if rows[name]]
    if sheet not in filled and (sheet is not None or len(filled) != 1):
        raise ValueError(f"Choose a worksheet of {path.name} with sheet=. Those with data are {filled}.")
    cells = [
        [int(x) if isinstance(x, float) and x.is_integer() else x for x in row]
        for row in rows[sheet or filled[0]]
    ]
    return pd.DataFrame(cells, range(1, len(cells) + 1), dtype=object)


def _unmerged(sheet: Any) -> list[list[Any]]:
    """A cell merged downwards gives its value to each of its rows."""
    rows: list[list[Any]] = sheet.to_python(False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _body(cells: pd.DataFrame, header: int | None, path: Path) -> pd.DataFrame:
    """The rows below the header, under its names, without empty rows and columns."""
    text = cells.apply(lambda column: column.astype("str").str.strip().fillna(""))
    filled = text != ""
    if header is None:
        header = _header_line(filled, path)
        above = filled.loc[: header - 1].sum(axis=1)
        if text.loc[header].map(is_number).any() and (above > 1).any():
            header = int((above > 1).idxmax())  # a row with a stray cell is wider than the true header
        _refuse_doubtful_header(text[filled.any(axis=1)].loc[header:].head(12), path)
    elif header not in text.index or not filled.loc[header].any():
        raise ValueError(f"header={header} names no line with text in {path.name}. Lines are counted from 1.")
    names = text.loc[header]
    below = filled[(filled.index > header) & filled.any(axis=1) & (text != names).any(axis=1)]
    used = filled.loc[header] | below.any()
    for place in used.index[used & (names == "")]:
        if place > used.idxmax():
            raise ValueError(
                f"Line {below[place].idxmax()} of {path.name} has a value in column {place + 1}, which has no name "
                f"on line {header}. Name the column, or check separator= and header=."
            )
        names[place] = "row"
    if repeated := names[used & names.duplicated()].tolist():
        raise ValueError(
            f"Line {header} of {path.name} has several columns named '{repeated[0]}'. Rename them."
        )
    width = cells.notna().sum(axis=1)[below.index]
    if (short := width < min(used[used].index.max() + 1, width.median())).any():
        raise ValueError(
            f"Line {short.idxmax()} of {path.name} has fewer cells than the header. "
            "Fill it in, or remove it if it is a note."
        )
    _refuse_totals(text.loc[below.index], path)
    return cells.loc[below.index, used].set_axis(names[used].tolist(), axis=1)


def _header_line(filled: pd.DataFrame, path: Path) -> int:
    """The first line that is as wide as the table's rows; titles above it are narrower."""
    counts = filled.sum(axis=1)
    counts = counts[counts > 0]
    if counts.empty:
        raise ValueError(f"{path.name} is empty.")
    typical = counts.tail(max(len(counts) // 2, 1)).quantile(0.75, interpolation="higher")
    # A table written with its row labels has no name for the first column.
    labelled = (
        (counts == typical - 1)
        & (counts > 1)
        & ~filled.loc[counts.index].iloc[:, 0]
        & filled.iloc[:, 0].any()
    )
    return int(((counts >= typical) | labelled).idxmax())


def _refuse_doubtful_header(text: pd.DataFrame, path: Path) -> None:
    """`text` starts with the supposed header, which should be the last line without numbers."""
    numbers, lines = text.map(is_number), text.index
    if numbers.iloc[0].any():
        raise ValueError(
            f"Line {lines[0]} of {path.name} has numbers where the column names should be. Add the names, check "
            "separator=, or give their line as header=."
        )
    if len(text) > 2 and not numbers.iloc[1].any():
        words = (text.iloc[1] != text.iloc[0]) & ~text.iloc[1].str.lower().isin(MISSING)
        if (words & numbers.iloc[2:].all()).any():
            raise ValueError(
                f"The column names of {path.name} may be on line {lines[0]} or {lines[1]}. Give the line as "
                "header=, and remove any line of units below it."
            )


def _refuse_totals(text: pd.DataFrame, path: Path) -> None:
    """A last row of totals would be fitted as one more observation."""
    for _, column in text.items():
        if (
            len(column) > 1
            and column.iloc[-1].lower().rstrip(":") in TOTALS
            and (column == column.iloc[-1]).sum() == 1
        ):
            raise ValueError(
                f"Line {text.index[-1]} of {path.name} is labelled '{column.iloc[-1]}'. Remove it if it is a "
                "row of totals or averages, or give it another label if it is an observation."
            )
