"""A file's cells, before anything is known about the table among them."""

from dataclasses import dataclass, field

Row = tuple[str, ...]  # Unlike lists, these are soon left alone by the garbage collector.

# Stands for "NA" in quotation marks, which is how R writes a label and not a missing value.
QUOTED_NA = "NA\0"


class Stored(str):
    """The text of a number, date or truth value that a workbook stores as such."""

    value: object


@dataclass(frozen=True)
class Grid:
    """The trimmed cells of each line that has any, under the line's number. `head` is a text's first lines."""

    name: str
    rows: dict[int, Row]
    separator: str | None = None  # none in a workbook or in aligned columns
    head: list[str] = field(default_factory=list)

    @property
    def spaced(self) -> bool:
        """Whether blanks part the cells, so that no cell is empty and each word of a title is a cell."""
        return self.separator == " "

    @property
    def aligned(self) -> bool:
        """Whether a cell is known by its place in the line."""
        return self.separator is None and bool(self.head)

    def written(self, line: int) -> str:
        """One of the first lines as it stands in the file."""
        return self.head[line - 1] if line <= len(self.head) else ""


@dataclass(frozen=True)
class Body:
    """The table's columns of text, with each row's line and each column's place in the file."""

    columns: dict[str, tuple[str, ...]]
    lines: list[int]
    places: dict[str, int]
    has_thousands: bool  # whether its writer may have grouped digits, as R and Eurostat never do
    quotes_labels: bool

    def cell(self, name: str, row: int) -> str:
        """Where a cell is, for a message."""
        return f"line {self.lines[row]}, column '{name}'"


def letters(place: int) -> str:
    """A spreadsheet's name for a column.

    >>> letters(0), letters(25), letters(26)
    ('A', 'Z', 'AA')
    """
    return (letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)
