"""Several comparisons at once. Each method keeps the risk of any false finding among them at the stated level.

`p` holds the two-sided p-values of the single comparisons, between `k` means with `df` degrees of freedom.
"""

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, Values
from lib.numerics.distributions.studentized_range import studentized_range_sf
from lib.numerics.roots import rising_root


def bonferroni(p: Array) -> Array:
    return np.minimum(len(p) * p, 1)


def holm(p: Array) -> Array:
    """The smallest of m p-values is multiplied by m, the next by m - 1, and none may overtake another."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def tukey(p: Array, k: int, df: Values) -> Array:
    """If the means are equal, sqrt(2) times the largest |t| is a studentized range."""
    t = np.where(p > 0, -special.stdtrit(df, p / 2), np.inf)
    return np.clip(studentized_range_sf(np.sqrt(2) * t, k, df), p, 1)


def tukey_level(level: float, k: int, df: Array) -> Array:
    """The level that each interval needs for all of them to hold together at `level`."""

    def excess(log_p: Array) -> Array:
        return np.log(tukey(np.exp(np.minimum(log_p, 0)), k, df) / (1 - level))

    return 1 - np.exp(rising_root(excess, np.full(len(df), np.log((1 - level) / (k * (k - 1) / 2)))))
