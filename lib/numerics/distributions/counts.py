"""Counts, and the mean Y = Z/precision of a count Z."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.distributions.base import Distribution, Divided, Values, probabilities

LARGEST_COUNT = 1e300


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
        whole = np.rint(z)
        return np.where(np.abs(z - whole) <= 1e-9 + 1e-14 * np.abs(z), whole, z)

    def logpmf(self, x: ArrayLike) -> Values:
        return self.total.logpmf(self.undivided(x))

    def logpdf(self, x: ArrayLike) -> Values:
        return Distribution.logpdf(self, x)


class Counts(Distribution):
    """A law on 0, 1, 2, ... whose quantiles are found by searching its tails."""

    @abstractmethod
    def log_mass(self, z: Values) -> Values:
        """ln P[Z = z] for whole numbers in the support."""

    @abstractmethod
    def tails(self, z: Values) -> tuple[Values, Values]:
        """P[Z <= z] and P[Z > z] for whole numbers from 0 to one below the largest count."""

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

    # The slack keeps ppf(cdf(z)) = z when the last digits of a tail depend on the order of summation.
    def ppf(self, q: ArrayLike) -> Values:
        level = probabilities(q)
        return self._first(lambda z: self.cdf(z) >= level * (1 - 1e-14), level)

    def isf(self, q: ArrayLike) -> Values:
        level = probabilities(q)
        return self._first(lambda z: self.sf(z) <= level * (1 + 1e-14), 1 - np.sign(level))

    def _first(self, reached: Callable[[Values], Values], level: Values) -> Values:
        """The first count at which `reached` holds, by widening and halving; the last if `level` is 1."""
        largest = self.support()[1]
        searching = level < 1
        high = np.where(searching, np.minimum(np.ceil(self.mean()), largest), 0.0)
        low = np.full_like(high, -1.0)
        while (short := searching & ~reached(high) & (high < LARGEST_COUNT)).any():
            low, high = np.where(short, high, low), np.where(short, np.minimum(3 * high + 1, largest), high)
        while (wide := high - low > np.maximum(1, 1e-15 * high)).any():
            middle = np.floor((low + high) / 2)
            there = reached(middle)
            low, high = np.where(wide & ~there, middle, low), np.where(wide & there, middle, high)
        return np.select([searching, level == 1], [high, largest], np.nan)[()]
