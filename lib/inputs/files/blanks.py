"""Cells that are parted by blanks: as words, or by their place in aligned columns."""

import re
from collections.abc import Callable
from itertools import chain, pairwise, zip_longest
from statistics import mode

from lib.inputs.files.grid import Row
from lib.inputs.files.numbers import is_number

_WORD = re.compile(r'"((?:[^"\\]|\\.|"")*)"(?!\S)|(^# +\S+|\b[Ii] alt\b\S*|\S+)')


def words(line: str) -> Row:
    """A line's words, where a quoted label, "I alt" and the start of a comment are one word each.

    >>> words('"New York"  I alt 3')
    ('New York', 'I alt', '3')
    """
    if not ('"' in line or "#" in line or " alt" in line):
        return tuple(line.split())
    return tuple(bare or re.sub(r'["\\]"', '"', quoted).strip() for quoted, bare in _WORD.findall(line))


def aligned_cells(lines: list[str]) -> Callable[[str], Row] | None:
    """A splitter by place, if these lines stand in columns and have empty cells or labels of several words."""
    lines = [line.rstrip() for line in lines]
    numbered = [line for line in lines if any(map(is_number, line.split()))]
    if not any("  " in line for line in numbered) or any(mark in line for line in numbered for mark in '"\t'):
        return None
    length = mode(map(len, reversed(numbered)))
    rows = [line for line in numbered if "  " in line or len(line) == length]
    if rows[0] == lines[0]:
        return None
    header = lines[lines.index(rows[0]) - 1]
    if _words_are_cells([header, *rows]):
        return None
    starts = _column_starts(header, rows)

    def cells(line: str) -> Row:
        if any(line[start - 1 : start].strip() for start in starts[1:]):
            return (line.strip(),)  # a title or a note, which runs across the columns
        return tuple(line[start:end].strip() for start, end in pairwise([*starts, None]))

    merged = any(_joins_cells(cell) for row in rows for cell in cells(row))
    return None if len(starts) < 2 or merged else cells


def _words_are_cells(lines: list[str]) -> bool:
    """Whether all lines have as many words, unless wide gaps gather those into as many phrases."""
    phrases = [re.split("  +", line.strip()) for line in lines]
    gathered = [phrase.split() for row in phrases for phrase in row if " " in phrase]
    in_phrases = gathered and len(set(map(len, phrases))) == 1 and not any(map(is_number, chain(*gathered)))
    return len({len(line.split()) for line in lines}) == 1 and not in_phrases


def _column_starts(header: str, rows: list[str]) -> list[int]:
    """Columns are the stretches between the places that are blank in every line."""
    ink = "".join(
        "x" if "".join(place).strip() else " " for place in zip_longest(header, *rows, fillvalue=" ")
    )
    stretches = [slice(*found.span()) for found in re.finditer("x+", ink)]
    starts = [0]
    for left, right in pairwise(stretches):
        # A stretch without a name continues a label, and one without cells is part of a name.
        both_used = all(any(row[side].strip() for row in rows) for side in (left, right))
        if header[right].strip() and (both_used or right.start > left.stop + 1):
            starts.append(right.start)
    if starts[1:] and not header[: starts[1]].strip() and not all(row[: starts[1]].strip() for row in rows):
        del starts[1]  # Row names would fill every row, so this is the first word of some labels.
    return starts


def _joins_cells(text: str) -> bool:
    return "  " in text or (" " in text and all(map(is_number, text.split()[-2:])))
