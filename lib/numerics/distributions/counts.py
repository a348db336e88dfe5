"""Counts, and the mean Y = Z/precision of a count Z."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.arrays import Values
from lib.numerics.distributions.base import Distribution, Divided, probabilities
from lib.numerics.roots import first_count

# The last digits of a tail depend on the order of summation; this slack keeps ppf(cdf(z)) = z.
SUMMATION_ERROR = 1e-14
# Below this a probability is close to underflow and loses digits.
SMALLEST_TAIL = 1e-290


@dataclass(frozen=True, eq=False, repr=False)
class MeanOfCounts(Divided):
    """The law of Y = Z/precision for a count Z. A product within rounding of a whole number is that number.

    >>> from scipy import stats
    >>> print(MeanOfCounts(stats.binom(100, 0.05), 100).pmf(0.07).round(4))
    0.106
    """

    @np.errstate(invalid="ignore")
    def undivided(self, x: ArrayLike) -> Values:
        z = super().undivided(x)
        return np.where(is_whole(z), np.rint(z), z)

    def logpmf(self, x: ArrayLike) -> Values:
        return self.total.logpmf(self.undivided(x))

    def logpdf(self, x: ArrayLike) -> Values:
        return Distribution.logpdf(self, x)


class Counts(Distribution):
    """A law on 0, 1, 2, ... whose quantiles are found by searching its tails."""

    @abstractmethod
    def log_mass(self, z: Values) -> Values:
        """ln P[Z = z] for whole numbers in the support."""

    def tails(self, z: Values) -> tuple[Values, Values]:
        """P[Z <= z] and P[Z > z] for whole numbers from 0 to one below the largest count."""
        return self.cdf(z), self.sf(z)

    def guess(self) -> Values:
        """Where the search for a quantile begins."""
        return self.mean()

    def logpmf(self, x: ArrayLike) -> Values:
        z = np.asarray(x, dtype=float)
        possible = (z >= 0) & (z <= self.support()[1]) & (z == np.floor(z)) & np.isfinite(z)
        elsewhere = np.where(np.isnan(z), np.nan, -np.inf)
        return np.where(possible, self.log_mass(np.where(possible, z, 0.0)), elsewhere)[()]

    def _tails_anywhere(self, x: ArrayLike) -> tuple[Values, Values]:
        z, largest = np.floor(np.asarray(x, dtype=float)), self.support()[1]
        inside = (z >= 0) & (z < largest)
        below, above = self.tails(np.where(inside, z, 0.0))
        passed = np.heaviside(z, 1.0)
        return np.where(inside, below, passed)[()], np.where(inside, above, 1 - passed)[()]

    def cdf(self, x: ArrayLike) -> Values:
        return self._tails_anywhere(x)[0]

    def sf(self, x: ArrayLike) -> Values:
        return self._tails_anywhere(x)[1]

    def ppf(self, q: ArrayLike) -> Values:
        level = probabilities(q)
        return self._first(lambda z: self.cdf(z) >= level * (1 - SUMMATION_ERROR), level)

    def isf(self, q: ArrayLike) -> Values:
        level = probabilities(q)
        return self._first(lambda z: self.sf(z) <= level * (1 + SUMMATION_ERROR), 1 - np.sign(level))

    def _first(self, reached: Callable[[Values], Values], level: Values) -> Values:
        """The first count at which `reached` holds; the last count if `level` is 1."""
        largest, sought = self.support()[1], level < 1
        found = first_count(lambda z: reached(z) | ~sought, np.where(sought, self.guess(), 0.0), largest)
        return np.select([sought, level == 1], [found, largest], np.nan)[()]


def is_whole(z: Values) -> Values:
    """Whether z is a whole number but for the rounding of a division and a multiplication."""
    return np.abs(z - np.rint(z)) <= 1e-9 + SUMMATION_ERROR * np.abs(z)


def log_sum_onwards(log_first: Values, log_second: Values) -> Values:
    """The logarithm of a tail so far out that it underflows, where its terms fall as a geometric series."""
    return log_first - np.log(-np.expm1(log_second - log_first))
