"""Fitting a table to the width of a page, which is reckoned in characters."""

from collections.abc import Sequence
from math import ceil

from glmbook.notebook.mathematics import runs
from glmbook.notebook.tables.columns import Column

# Longer text is broken into lines.
WIDEST_COLUMN = 40
GAP = 2


def text_width(text: str, math: bool) -> int:
    return sum(len(run.text) for run in runs(text, math))


def lines(text: str, math: bool) -> int:
    """About how many lines a cell takes."""
    return max(1, ceil(text_width(text, math) / WIDEST_COLUMN))


def natural_width(column: Column, math: bool) -> int:
    """The width of a column if no cell is broken."""
    return max(text_width(cell.text, math) for cell in (column.header, *column.cells))


def width(columns: Sequence[Column], math: bool) -> int:
    """The width of some columns, with the gaps between them."""
    return sum(min(natural_width(column, math), WIDEST_COLUMN) + GAP for column in columns)


def panels(columns: Sequence[Column], math: bool, room: int) -> list[list[Column]]:
    """A table as parts that each fit in `room` and each have the row labels, to be set one below the other."""
    labels = [column for column in columns if column.labels_rows]
    beside_labels = room - width(labels, math)
    parts, left = [list(labels)], beside_labels
    for column in columns[len(labels) :]:
        needed = width([column], math)
        if needed > left and len(parts[-1]) > len(labels):
            parts, left = [*parts, list(labels)], beside_labels
        parts[-1].append(column)
        left -= needed
    return parts
