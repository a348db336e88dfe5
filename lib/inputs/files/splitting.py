"""From text to cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sized
from itertools import islice

from lib.inputs.files.blanks import aligned_cells, words
from lib.inputs.files.grid import QUOTED_NA, Grid, Row
from lib.inputs.files.numbers import is_number

# A tie goes to the first, and so against the comma, which may be a decimal mark.
DELIMITERS = ("\t", ";", ",", "|")
HEAD_LINES = 1000  # enough to get past a long description
_RULE = re.compile(r"[\s|+:]*[-=_]{3}[-=_\s|+:]*")


def split(text: str, separator: str | None, name: str) -> Grid:
    """The cells between separators. A space stands for any run of blanks."""
    head = [line.rstrip("\r\n") for line in islice(io.StringIO(text[: 2**20], newline=""), HEAD_LINES)]
    lines = [line for line in head if line.strip() and not _RULE.fullmatch(line)][:200]
    comments = [line for line in lines if line.startswith("#")]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if comments and "," in comments[-1] and all(map(is_number, lines)):
        lines.insert(0, comments[-1])  # Names such as "#,y" tell two columns from one with a decimal comma.
    separator = separator or _separator(lines)
    if '"NA"' in text and not all(line.count('"') == 2 * line.count(separator) + 2 for line in lines[-2:]):
        edge = rf"[^\s{re.escape(separator)}]"
        text = re.sub(rf'(?<!{edge})"NA"(?!{edge})', f'"{QUOTED_NA}"', text)
    if separator == " ":
        cells = aligned_cells(lines) or words
        separator = " " if cells is words else None
        rows = {number: cells(line) for number, line in enumerate(io.StringIO(text, newline=None), start=1)}
    else:
        rows = _delimited(text, separator, name)
    if any(rule in text for rule in ("---", "===", "___")):
        rows = {number: row for number, row in rows.items() if not _RULE.fullmatch("".join(row))}
    return Grid(name, {number: row for number, row in rows.items() if any(row)}, separator, head)


def _delimited(text: str, separator: str, name: str) -> dict[int, Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t", strict=True
    )
    padded = any(blank in text for blank in ' \t\u00a0"'.replace(separator, ""))
    rows = {}
    try:
        for row in reader:
            rows[reader.line_num] = tuple(map(str.strip, row) if padded else row)
    except csv.Error as error:
        raise ValueError(
            f"Line {max(rows, default=0) + 1} of {name} cannot be read ({error}). Check its quotation marks."
        ) from None
    return rows


def _even(rows: Iterable[Sized]) -> int:
    """The most lines that fall into one number of cells."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _separator(lines: list[str]) -> str:
    """The one that splits the most lines evenly."""
    scores = {mark: _even(csv.reader(lines, delimiter=mark)) for mark in DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if _is_spaced(lines, best, scores[best]):
        return " "
    if not scores[best] or (best == "," and not any("," in line for line in lines if not is_number(line))):
        return _one_column(lines)
    if best == "," and lines[0].count(",") == lines[0].count(", ") == 1 and all(map(is_number, lines[1:])):
        raise ValueError(
            f"{lines[-1]!r} may be two columns or one number. Give separator=',' or separator=';'."
        )
    return best


def _is_spaced(lines: list[str], rival: str, rival_score: int) -> bool:
    """Whether the lines that hold figures or quoted labels are parted by blanks, and not by the rival."""
    rows = {line: words(line) for line in lines}
    data = {
        line: row
        for line, row in rows.items()
        if len(row) > 1 and ('" "' in line or any(map(is_number, row)))
    }
    lone_numbers = sum(is_number(line.strip()) for line in lines)
    if not rival_score and aligned_cells(lines):
        return True
    if len(data) <= lone_numbers or len(data) < sum(len(row) == 1 for row in rows.values()):
        return False
    title = lines[: lines.index(next(iter(data)))]
    if (
        title
        and all(re.fullmatch(r'[^\s"]+', line) for line in title)
        and not all(map(is_number, rows[lines[-1]]))
    ):
        return False  # one name, over labels such as "Hold 1"
    if rival == "\t" and 2 * rival_score > len(data):
        return _even(row for line, row in rows.items() if "\t" in line) > rival_score
    bare = (re.sub(r'"[^"]*"', "", line).split() for line in data)
    parted = sum(
        any(rival in word and not re.fullmatch(r"[-−]?[\d.]*,\d+%?", word) for word in row) for row in bare
    )
    return 2 * parted < len(data) and 2 * len(data) >= rival_score and _even(rows.values()) >= rival_score - 1


def _one_column(lines: list[str]) -> str:
    """A separator that splits nothing, unless every line falls into the same few parts."""
    aligned = 2 * sum("  " in line.strip() for line in lines) >= len(lines)
    for mark, rows in ((" ", list(map(words, lines))), (",", [line.split(",") for line in lines])):
        if len(lines) > 1 and (aligned or _even(rows) == len(lines)):
            raise ValueError(
                f"The lines may hold one column or several, as in {lines[1]!r}. Give separator={mark!r} for "
                "several, after removing any quotation marks round whole lines, or separator=';' for one."
            )
    return ";"
