"""Reads a table from a file as a spreadsheet, a statistics program or a statistical office saves it."""

from dataclasses import replace
from itertools import compress
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from lib.inputs.files.body import body_of
from lib.inputs.files.cells import typed_columns
from lib.inputs.files.decoding import decoded
from lib.inputs.files.splitting import split
from lib.inputs.files.totals import total_rows
from lib.inputs.files.workbooks import OLD_EXCEL, ZIP, worksheet
from lib.inputs.options import choose

MAX_BYTES = 200 * 2**20
_CHOICES = {"decimal": (",", "."), "totals": ("drop", "keep"), "na": ("label", "missing")}


def read_table(
    path: str | PathLike[str],
    *,
    decimal: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    totals: str | None = None,
    na: str | None = None,
) -> pd.DataFrame:
    """Reads a text file or a workbook, with columns of numbers as numbers and all others as text.

    The separator, the decimal mark, thousands separators, the encoding, a title above the table and notes below it
    are recognised. Where the file is ambiguous, the error names the argument that settles it: `decimal` is "," or
    ".", `header` the line of the column names counted from 1, and `sheet` the name of a worksheet. Rows of totals
    are an error unless `totals` is "drop" or "keep". `na` says whether NA among labels is a "label" or "missing".

    >>> import pathlib, tempfile
    >>> text = "Forsøg 3;\\n;\\ndosis;døde\\n62,5;17\\n1.000,0;144\\n"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "målinger.csv")
    ...     _ = file.write_text(text, encoding="cp1252")
    ...     data = read_table(file)
    >>> data
        dosis  døde
    0    62.5    17
    1  1000.0   144
    """
    path = Path(path).expanduser()
    for option, value in {"decimal": decimal, "totals": totals, "na": na}.items():
        if value is not None:
            choose(value, _CHOICES[option], f"{option}=")
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise ValueError(
            f"separator= must be one character, such as ';' or ' ' for blanks, not {separator!r}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path.name} is larger than {MAX_BYTES // 2**20} MB. Read it with pandas instead.")
    content = path.read_bytes()
    if content.startswith((ZIP, OLD_EXCEL)):
        grid = worksheet(content, sheet, path.name)
    else:
        grid = split(decoded(content, encoding, path.name), separator, path.name)
    body = body_of(grid, header)
    table = pd.DataFrame(typed_columns(body, decimal, na, grid.separator == ","))
    if totals == "keep" or not (found := list(total_rows(table))):
        return table
    if totals is None:
        rows, sign = found[0]
        more = f" (and {rows.sum() - 1} more)" if rows.sum() > 1 else ""
        raise ValueError(
            f"Line {body.lines[rows.argmax()]}{more} of {path.name} {sign}. Remove rows of totals or averages from "
            "the file, or give totals='drop'. If they are observations, give totals='keep'."
        )
    # A label such as "Total" may have been all that kept a column from being numbers.
    kept = (~np.any([rows for rows, _ in found], axis=0)).tolist()
    columns = {name: tuple(compress(cells, kept)) for name, cells in body.columns.items()}
    body = replace(body, columns=columns, lines=list(compress(body.lines, kept)))
    return pd.DataFrame(typed_columns(body, decimal, na, grid.separator == ","))
