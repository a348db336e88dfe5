"""Finds the rows of totals and averages, which would be fitted as further observations."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lib.numerics.arrays import Array, Mask

_TOTAL = re.compile(
    r"(?:grand |sub|hoved|del|mellem)?(?:totals?|totalt|sum)|.*\bi ?alt|i alt\b.*|.*, total|hele landet|samlet"
    r"|both sexes|begge køn|(?:hoved|samlet )?gennemsnit|grand average"
)
# These are as often the names of real levels, so they count only if the numbers add up.
_MAYBE_TOTAL = re.compile(
    r"(?:total|sum|all|alle|samlet)\b.*|.*\b(?:sub)?(?:total|sum|result|resultat)|both|begge|overall"
)
# These count when they close the table.
_STATISTIC = re.compile(r"average|mean|median|middel(?:værdi|tal)|gns|spredning|sd|std|standardafvigelse")
_OPPOSITE_OF_TOTAL = re.compile(r"parti[ae]l|delvis")
# An unlabelled row equals the sum of the others by chance about once in that sum, for each column.
_BEYOND_CHANCE = 100
_ROUNDING = 0.01  # Published figures are rounded one by one, and so miss their total a little.
_SMALL_COUNT = 4  # Up to this, not even a missing label makes it more than chance.


def total_rows(table: pd.DataFrame) -> Iterator[tuple[Mask, str]]:
    """Sets of such rows, each with what gives away the first of them."""
    numbers = [column.to_numpy(float) for _, column in table.items() if column.dtype.kind in "if"]
    texts = [column for _, column in table.items() if column.dtype.kind == "O"]
    for column in texts:
        if (rows := _labelled(column, numbers)).any() and not rows.all():
            yield rows, f"is labelled '{column.iloc[int(rows.argmax())]}'"
    for row in (len(table) - 1, 0) if len(table) > 2 else ():
        if _sums_the_rest(row, numbers, texts):
            yield np.arange(len(table)) == row, "holds the sum of the other rows"


def _labelled(column: pd.Series, numbers: list[Array]) -> Mask:
    codes, levels = pd.factorize(column)
    labels = [str(level).lower().strip(":.=*() ") for level in levels.tolist()]

    def matching(pattern: re.Pattern[str]) -> Mask:
        return np.isin(codes, [code for code, found in enumerate(map(pattern.fullmatch, labels)) if found])

    certain = matching(_TOTAL)
    possible = certain | matching(_MAYBE_TOTAL)
    if set(labels) == {"f", "m", "t"}:  # Eurostat's sexes. Elsewhere T is true or treated.
        possible |= matching(re.compile("t"))
    if possible.any() and any(_add_up(values, possible) for values in numbers):
        certain = possible
    elif certain.any() and any(map(_OPPOSITE_OF_TOTAL.match, labels)):
        certain = np.zeros_like(certain)
    once = np.bincount(codes + 1)[codes + 1] == 1
    closing = np.logical_and.accumulate((certain | (matching(_STATISTIC) & once))[::-1])[::-1]
    return certain | closing


def _add_up(values: Array, totals: Mask) -> bool:
    """Whether the totals count the other rows once, or twice as subtotals with a grand total do."""
    total, parts = np.nansum(values[totals]), values[~totals]
    if len(parts) <= np.count_nonzero(totals) or not (rest := np.nansum(parts)):
        return False
    withheld = np.isnan(parts).any() and np.count_nonzero(totals) == 1 and total > rest
    return bool(withheld) or any(math.isclose(total, times * rest, rel_tol=_ROUNDING) for times in (1, 2))


def _sums_the_rest(row: int, numbers: list[Array], texts: list[pd.Series]) -> bool:
    sums, others = [], 0
    for values in numbers:
        rest = np.delete(values, row)
        if math.isclose(values[row], np.nansum(rest)) and np.count_nonzero(np.nan_to_num(rest)) > 1:
            sums.append(abs(values[row]))
        elif not np.isnan(values[row]) and not (texts and (rest == values[row]).all()):
            others += 1
    if not sums:
        return False
    gaps = (np.flatnonzero(pd.isna(column)).tolist() for column in (*numbers, *texts))
    if [row] in gaps:  # It alone lacks a label.
        return len(sums) >= others and bool(np.prod(sums) > _SMALL_COUNT)
    if row == 0 and not texts:  # Nobody puts a total first without saying so.
        return False
    return len(sums) > others and len(numbers[0]) > 3 and bool(np.prod(sums) >= _BEYOND_CHANCE)
