"""Cells that are parted by blanks: as words, or by their place in aligned columns."""

import re
from collections.abc import Callable
from itertools import pairwise, zip_longest
from statistics import mode

from lib.inputs.files.grid import Row
from lib.inputs.files.numbers import is_number

_BOXED = re.compile(r"^(\s*(?:\d+\.\s*)?)\|([^|]*)\|\s*$")
_WORD = re.compile(r'"((?:[^"\\]|\\.|"")*)"(?!\S)|(^# +\S+|\b[Ii] alt\b\S*|\S+)')


def unboxed(line: str) -> str:
    """A line without the frame that Stata's `list` draws."""
    return _BOXED.sub(r"\1 \2", line) if "|" in line else line


def words(line: str) -> Row:
    """A line's words, where a quoted label, "I alt" and the start of a comment are one word each.

    >>> words('"New York"  I alt 3')
    ('New York', 'I alt', '3')
    """
    line = unboxed(line)
    if not ('"' in line or "#" in line or " alt" in line):
        return tuple(line.split())
    return tuple(bare or re.sub(r'["\\]"', '"', quoted).strip() for quoted, bare in _WORD.findall(line))


def aligned_cells(lines: list[str]) -> Callable[[str], Row] | None:
    """A splitter by place, if these lines stand in columns and have empty cells or labels of several words."""
    lines = [unboxed(line).rstrip() for line in lines]
    numbered = [line for line in lines if any(map(is_number, line.split()))]
    if not any("  " in line for line in numbered) or any(mark in line for line in numbered for mark in '"\t'):
        return None
    length = mode(map(len, reversed(numbered)))
    rows = [line for line in numbered if "  " in line or len(line) == length]
    if rows[0] == lines[0]:
        return None
    table = [lines[lines.index(rows[0]) - 1], *rows]
    if len({len(line.split()) for line in table}) == 1:
        return None
    ink = "".join("x" if "".join(place).strip() else " " for place in zip_longest(*table, fillvalue=" "))
    spans = [found.span() for found in re.finditer("x+", ink)]
    starts = [0]
    for before, (start, end) in pairwise(spans):
        # A stretch without a name continues a label, and one without cells is part of a name.
        both_used = all(
            any(row[left:right].strip() for row in rows) for left, right in (before, (start, end))
        )
        if table[0][start:end].strip() and (both_used or start > before[1] + 1):
            starts.append(start)

    if (
        len(starts) > 1
        and not all(line[: starts[1]].strip() for line in rows)
        and not table[0][: starts[1]].strip()
    ):
        del starts[1]  # Row names would fill every row, so this is the first word of some labels.

    def cells(line: str) -> Row:
        line = unboxed(line).rstrip()
        if any(line[start - 1 : start].strip() for start in starts[1:]):
            return (line.strip(),)  # a title or a note, which runs across the columns
        return tuple(line[start:end].strip() for start, end in pairwise([*starts, None]))

    return (
        None if len(starts) < 2 or any(_joins_cells(cell) for row in rows for cell in cells(row)) else cells
    )


def _joins_cells(text: str) -> bool:
    return "  " in text or (" " in text and all(map(is_number, text.split()[-2:])))
