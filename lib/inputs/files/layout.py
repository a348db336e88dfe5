"""What a table's rows look like, by which its header and the notes below it are told from them."""

import re
from collections import Counter
from itertools import islice, pairwise
from statistics import mode

from lib.inputs.files.cells import SPREADSHEET_ERROR, is_gap
from lib.inputs.files.grid import Grid, Row
from lib.inputs.files.numbers import is_number

SAMPLE_ROWS = 40  # with numbers in them: enough to outvote a title and some notes
_YEAR = re.compile(r"(?:18|19|20)\d\d")
_NOTE_WORDS = r"(?:data ?)?(?:kilde|source)[rs]?|(?:fod|foot)?note[rs]?|anm\w*|bem(?:ærk\w*)?|nb|obs"
_CERTAIN_NOTE = re.compile(rf"(?:{_NOTE_WORDS}|(?:sidst|senest|last) \w+)\.? ?:|©", re.IGNORECASE)
_LIKELY_NOTE = re.compile(rf"(?:{_NOTE_WORDS})\b|[*†(\[]|\w\) |.*:(?: |$)", re.IGNORECASE)
_LABEL_WORDS = 3  # A lone cell with more words than this is a sentence.


def filled(row: Row) -> list[int]:
    """The places of the cells that are not empty."""
    return [place for place, cell in enumerate(row) if cell]


class Layout:
    """The columns that most of the first rows fill, and those that hold numbers."""

    def __init__(self, grid: Grid, after: int = 0) -> None:
        self.grid = grid
        rows = [row for line, row in islice(grid.rows.items(), 1000) if line > after]
        rows = [row for row in rows if not row[0].startswith("#")] or rows
        numbered = (place for place, row in enumerate(rows) if any(map(is_number, row)))
        places = list(islice(numbered, SAMPLE_ROWS))
        sample = [rows[place] for place in places] or rows[:SAMPLE_ROWS]
        if grid.spaced and sample:
            width = mode(
                len(row) for row in reversed(sample) if not _CERTAIN_NOTE.match(row[0]) or row is sample[0]
            )
            sample = [row for row in sample if len(row) == width]
        uses = Counter(place for row in sample for place in filled(row))
        self.usual = sorted(place for place, count in uses.items() if 2 * count > len(sample)) or sorted(uses)
        full = [row for row in rows[: max(places, default=0) + 1] if self.is_full(row)]
        if full and not after and not any(map(is_number, full[0])):
            del full[0]
        votes: Counter[int] = Counter()
        for row in full:
            for place, cell in enumerate(row):
                votes[place] += 0 if is_gap(cell) else 2 if is_number(cell) else -1
        self.numeric = sorted(+votes)

    def is_full(self, row: Row) -> bool:
        """Whether a line fills the usual columns."""
        if self.grid.spaced:
            return len(row) == len(self.usual)
        return all(place < len(row) and row[place] for place in self.usual)

    def words(self, row: Row) -> int:
        """How many cells hold words where numbers belong."""
        return sum(not _is_value(row[place]) for place in self.numeric if place < len(row))

    def is_row(self, row: Row) -> bool:
        """Whether a line looks like an observation."""
        values = [row[place] for place in self.numeric if place < len(row) and row[place]]
        words = self.words(row)
        if words and self.grid.spaced and not self.is_full(row):  # A label of two words moves the numbers.
            return sum(map(_is_value, row)) >= len(self.numeric)
        if words:
            return sum(map(is_number, values)) >= words
        return bool(values) or len(filled(row)) >= min(2, len(self.usual))

    def is_comment(self, row: Row) -> bool:
        """Whether a line starts with a # that belongs to no label or error."""
        commented = row[0].startswith("#") and not _is_value(row[0])
        return commented and (bool(self.words(row)) or not self.is_row(row) or len(row) < len(self.usual))

    def header(self) -> int:
        """The line of the column names."""
        rows, start = self.grid.rows, self._first_observation()
        above = [line for line in rows if line < start] if start else list(rows)
        found = [line for line in above if self._holds_names(line)]
        found = [line for line in found if not rows[line][0].startswith("#")] or found[-1:]
        if not found and start and above and not any(map(is_number, rows[above[-1]])):
            # It lacks a name, as the caller will say.
            found = above[-1:] if len(filled(rows[above[-1]])) > 1 else []
        if not found:
            raise ValueError(
                f"Line {start or above[0]} of {self.grid.name} has data, but no line above it names the columns. Add "
                "the names, or give their line as header=. If the cells are split wrongly, give separator=, "
                "or put quotation marks round labels of several words."
            )
        header = found[0]
        for line in found[1:] if start else ():
            if not self.words(rows[line]) and not self._holds_years(line):
                continue  # an observation whose numbers are missing
            apart = self.grid.spaced and any(between not in rows for between in range(header, line))
            if apart or (rows[header][0] and filled(rows[line])[-1] > filled(rows[header])[-1]):
                header = line
            elif rows[line] != rows[header]:
                raise ValueError(
                    f"The column names of {self.grid.name} may be on line {header} or {line}. Give the line as "
                    "header=, and remove any line of units below it."
                )
        return header

    def has_row_names(self, header: int) -> bool:
        """Whether the header lacks a cell because each row starts with its own name, as R writes them."""
        grid, width = self.grid, len(self.grid.rows[header]) + 1
        if not self.usual or self.usual[-1] >= width or (grid.spaced and len(self.usual) != width):
            return False
        later = ((line, row) for line, row in grid.rows.items() if line > header and self.is_row(row))
        below = dict(islice(later, SAMPLE_ROWS))
        rows = [row for row in below.values() if len(row) == width]
        names = [row[0].removesuffix(".") for row in rows]
        if 2 * len(rows) <= len(below) or len(set(names)) < len(names) or not any(row[-1] for row in rows):
            return False
        return (
            all(grid.written(line).startswith('"') for line in (header, min(below)))
            or (grid.separator != "," and names == [str(count + 1) for count in range(len(names))])
            or (grid.separator == "\t" and 0 not in self.numeric)
            or (
                grid.spaced
                and grid.written(header)[: len(max(names, key=len))].isspace()
                and "." not in names[0]
            )
        )

    def footer(self, lines: list[int]) -> int:
        """How many of the last of these lines are notes."""
        rows, count = self.grid.rows, 0
        for back, (line, before) in enumerate(pairwise(reversed(lines)), start=1):
            row = rows[line]
            first, lone = row[filled(row)[0]], len(filled(row)) == 1
            if _CERTAIN_NOTE.match(first):
                count = back
            elif self.is_row(row) or (lone and line == before + 1 and self._ends_like_a_row(first)):
                break
            elif (
                _LIKELY_NOTE.match(first)
                or (line > before + 1 and (self.grid.spaced or not self.is_full(row)))
                or (lone and len(first.split()) > (1 if self.words(row) else _LABEL_WORDS))
                or (self.grid.spaced and len(row) > _LABEL_WORDS and not self.is_full(row))
            ):
                count = back
        return count

    def _ends_like_a_row(self, text: str) -> bool:
        """Whether a line that runs across aligned columns may be a row with too long a label."""
        return self.grid.aligned and is_number(text.split()[-1]) and not _LIKELY_NOTE.match(text)

    def _first_observation(self) -> int | None:
        # Between blanks, a title that ends in a year can look like an observation.
        for line, row in islice(self.grid.rows.items(), self.grid.spaced, None) if self.numeric else ():
            if self.is_full(row) and not self.words(row) and not self._holds_years(line):
                return line
        return None

    def _holds_names(self, line: int) -> bool:
        """Columns of row labels, to the left, may go without."""
        row = self.grid.rows[line]
        if any(map(is_number, row)) and not self._holds_years(line):
            return False
        if self.is_full(row) or self.has_row_names(line):
            return True
        places = filled(row)
        named = [place for place in self.usual if place >= places[0]]
        return (
            not self.grid.spaced
            and set(named) <= set(places)
            and len(named) >= min(2, len(self.usual) - 1) > 0
        )

    def _holds_years(self, line: int) -> bool:
        """Whether years head the columns, as in the tables of statistical offices."""
        row = self.grid.rows[line]
        years = list(filter(is_number, row))
        if not all(map(_YEAR.fullmatch, years)) or len(set(years)) < max(len(years), 2 if row[0] else 1):
            return False
        below = (self.grid.rows.get(later, ()) for later in range(line + 1, line + 4))
        figures = [
            cell
            for later in below
            for top, cell in zip(row, later, strict=False)
            if top in years and is_number(cell)
        ]
        return years in (sorted(years), sorted(years)[::-1]) and not all(map(_YEAR.fullmatch, figures))


def _is_value(cell: str) -> bool:
    return is_gap(cell) or is_number(cell) or bool(SPREADSHEET_ERROR.fullmatch(cell))
