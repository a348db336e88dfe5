"""Cuts the table out of a file's cells."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from statistics import median

from lib.inputs.files.cells import SPREADSHEET_ERROR
from lib.inputs.files.grid import QUOTED_NA, Body, Grid, letters
from lib.inputs.files.layout import Layout, filled

_EUROSTAT_FLAGS = re.compile(r"(?<=[\d:]) [a-z]+$")


def body_of(grid: Grid, header: int | None) -> Body:
    """The rows below the header, under its names, without empty columns, comments and notes."""
    if not grid.rows:
        raise ValueError(f"{grid.name} is empty.")
    if header is not None and header not in grid.rows:
        raise ValueError(f"header={header} names no line with text in {grid.name}. Lines are counted from 1.")
    if from_eurostat := "\\TIME" in grid.written(1).upper():
        rows = {line: tuple(_EUROSTAT_FLAGS.sub("", cell) for cell in row) for line, row in grid.rows.items()}
        grid = replace(grid, rows=rows)
    layout = Layout(grid, header or 0)
    header = header or layout.header()
    top = grid.rows[header]
    lines = [
        line
        for line, row in grid.rows.items()
        if line > header and row != top and not ("#" in row[0] and layout.is_comment(row))
    ]
    del lines[len(lines) - layout.footer(lines) :]
    row_names = layout.has_row_names(header)
    names = [""] * row_names + [str(name).replace(QUOTED_NA, "NA") for name in top[: filled(top)[-1] + 1]]
    if grid.spaced:
        names[0] = names[0].removeprefix("# ").strip()
    cells = _columns(grid, lines, names, header)
    places = _places(grid, lines, names, cells, header)
    printed = grid.aligned and not names[0]
    from_r = row_names or printed or grid.written(header).startswith('"' if grid.spaced else '""')
    return Body(
        {name: cells[place] for name, place in places.items()},
        lines,
        places,
        has_thousands=not (from_r or from_eurostat),
        quotes_labels=bool(lines) and all('"' in grid.written(line) for line in (header, lines[0])),
    )


def _columns(grid: Grid, lines: list[int], names: list[str], header: int) -> list[tuple[str, ...]]:
    rows, width = [grid.rows[line] for line in lines], len(names)
    widths = list(map(len, rows))
    if set(widths) - {width}:
        # Some programs leave out the empty cells that end a row, and then do so in most rows.
        least = width if grid.spaced else min(width, median(widths))
        for line, row in zip(lines, rows, strict=True):
            if any(row[width:]):
                raise _unnamed(grid, line, filled(row)[-1], header)
            if len(row) < least and grid.aligned:
                raise ValueError(
                    f"Line {line} of {grid.name} runs across the columns. Put its cells under their names, or "
                    "remove it if it is a note."
                )
            if len(row) < least:
                raise ValueError(
                    f"Line {line} of {grid.name} has fewer cells than the header. Fill it in, with NA for a "
                    "missing value, or remove it if it is a note."
                )
        rows = [row[:width] + ("",) * (width - len(row)) for row in rows]
    cells = tuple(chain.from_iterable(rows))
    return [cells[place::width] for place in range(width)]


def _places(
    grid: Grid, lines: list[int], names: list[str], cells: list[tuple[str, ...]], header: int
) -> dict[str, int]:
    """Each column's place under its name. Columns of row labels are called row, row2, ..."""
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(
            f"Line {header} of {grid.name} has several columns named '{repeated[0]}'. Rename them."
        )
    places: dict[str, int] = {}
    spare = (name for count in range(len(names)) if (name := f"row{count + 1 if count else ''}") not in names)
    for place, name in enumerate(names):
        if SPREADSHEET_ERROR.fullmatch(name):
            raise ValueError(
                f"Cell {letters(place)}{header} of {grid.name} holds {name}. Enter the column's name."
            )
        if not name and any(cells[place]) and any(names[:place]):
            raise _unnamed(grid, lines[filled(cells[place])[0]], place, header)
        if name or any(cells[place]):
            places[name or next(spare)] = place
    return places


def _unnamed(grid: Grid, line: int, place: int, header: int) -> ValueError:
    remedy = "Put quotation marks round any label with a space in it, name" if grid.spaced else "Name"
    return ValueError(
        f"Line {line} of {grid.name} has a value in column {place + 1}, which has no name on line {header}. "
        f"{remedy} every column, or remove the value if it is a note."
    )
