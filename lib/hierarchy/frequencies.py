"""Observed against expected numbers of groups, in classes of their counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lib.numerics.arrays import Array
from lib.numerics.distributions import Distribution
from lib.numerics.special import log_ratio_excess
from lib.theory import tables

# Beyond this many counts the classes start as this many ranges of equal width.
MOST_CLASSES, RANGES = 200, 100


def frequency_table(
    counts: Array, copies: Array, laws: dict[str, tuple[Distribution, Array]], last: float
) -> pd.DataFrame:
    """Classes indexed by their lowest count, the last being `last` or more. Each law comes with its copies."""
    single = last <= MOST_CLASSES
    starts = np.arange(last + 1) if single else _ranges(counts, last)
    table = {
        "observed": np.bincount(np.searchsorted(starts, counts, side="right") - 1, copies, len(starts))
        .round()
        .astype(int)
    }
    for name, (law, weights) in laws.items():
        if single:
            expected = [law.pmf(count) @ weights for count in starts[:-1]]
        else:
            below, above = (
                np.array([tail(start - 1) @ weights for start in starts]) for tail in (law.cdf, law.sf)
            )
            expected = np.where(below[:-1] < above[1:], np.diff(below), -np.diff(above)).tolist()
        table[name] = np.array([*expected, law.sf(last - 1) @ weights])
    return pd.DataFrame(table, starts.astype(int))


def _ranges(counts: Array, last: float) -> Array:
    """Even steps on the scale of the square root, where counts have a stable variance."""
    roots = np.linspace(np.sqrt(min(counts.min(), last)), np.sqrt(last), RANGES)
    return np.unique(np.append(0, np.rint(roots**2)))


def pooled(table: pd.DataFrame, min_expected: float) -> pd.DataFrame:
    """Joins neighbours, from the top down, until each class expects at least `min_expected`."""
    starts: list[int] = []
    gathered = 0.0
    for start, expected in zip(table.index[::-1], table["expected"].to_numpy()[::-1], strict=True):
        if (gathered := gathered + expected) >= min_expected:
            starts, gathered = [start, *starts], 0.0
    starts = [0, *starts[1:]]
    return table.groupby(np.searchsorted(starts, table.index, side="right")).sum().set_axis(starts)


def class_names(starts: Sequence[int], largest: float) -> pd.Index:
    """ "2", "3-5" and "6+"; the last has no plus if it is the largest count there can be."""
    ends = [start - 1 for start in starts[1:]]
    names = [
        f"{start}" if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=False)
    ]
    return pd.Index([*names, f"{starts[-1]}{'' if starts[-1] >= largest else '+'}"], name="count")


def chi_square_tests(observed: Array, expected: Array, parameters: int) -> pd.DataFrame:
    if (df := len(observed) - 1 - parameters) < 1:
        raise ValueError(
            f"With {len(observed)} classes and {parameters} estimated parameters no degrees of freedom are "
            "left for a test of fit. A smaller min_expected= gives more classes, if the data have them."
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        pearson = np.nansum((observed - expected) ** 2 / expected)
        return tables.tests_of_fit(2 * log_ratio_excess(observed, expected).sum(), pearson, df)
