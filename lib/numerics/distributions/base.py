"""What every distribution offers, the point mass, and an element-wise choice between two laws."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.arrays import Seed, Values

Size = int | tuple[int, ...] | None


class Distribution(ABC):
    """The methods of a frozen SciPy distribution. A subclass adds `logpdf` or `logpmf`."""

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Values:
        """P[X <= x]."""

    @abstractmethod
    def sf(self, x: ArrayLike) -> Values:
        """P[X > x], accurate also where it is tiny."""

    @abstractmethod
    def ppf(self, q: ArrayLike) -> Values:
        """The smallest x with P[X <= x] >= q."""

    @abstractmethod
    def isf(self, q: ArrayLike) -> Values:
        """The smallest x with P[X > x] <= q."""

    @abstractmethod
    def mean(self) -> Values:
        """E[X]."""

    @abstractmethod
    def var(self) -> Values:
        """V[X], which may be infinite."""

    @abstractmethod
    def support(self) -> tuple[Values, Values]:
        """The ends of the range of X."""

    @abstractmethod
    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        """Random draws. With array parameters, their shape must be the last axes of `size`."""

    def __repr__(self) -> str:
        mean, std = (
            np.array2string(np.asarray(x), precision=5, threshold=6) for x in (self.mean(), self.std())
        )
        return f"A distribution with mean {mean} and standard deviation {std}"

    def logpdf(self, x: ArrayLike) -> Values:
        raise AttributeError("This distribution is discrete: it has pmf and logpmf, not pdf and logpdf.")

    def logpmf(self, x: ArrayLike) -> Values:
        raise AttributeError("This distribution is continuous: it has pdf and logpdf, not pmf and logpmf.")

    def pdf(self, x: ArrayLike) -> Values:
        return np.exp(self.logpdf(x))

    def pmf(self, x: ArrayLike) -> Values:
        return np.exp(self.logpmf(x))

    @np.errstate(divide="ignore")
    def logcdf(self, x: ArrayLike) -> Values:
        return np.log(self.cdf(x))

    @np.errstate(divide="ignore")
    def logsf(self, x: ArrayLike) -> Values:
        return np.log(self.sf(x))

    def rough_cdf(self, x: ArrayLike) -> Values:
        """`cdf` to about four decimals, where that is much quicker for many laws at once."""
        return self.cdf(x)

    def std(self) -> Values:
        return np.sqrt(self.var())

    def median(self) -> Values:
        return self.ppf(0.5)

    def interval(self, confidence: float = 0.95) -> tuple[Values, Values]:
        """The interval that leaves at most (1 - confidence)/2 in each tail."""
        if not 0 <= confidence <= 1:
            raise ValueError(f"The level must lie between 0 and 1, such as 0.95, not {confidence}.")
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class PointMass(Distribution):
    """All probability at one point. Its density is infinite there and 0 elsewhere.

    >>> PointMass(2.0).cdf([1.9, 2.0]).tolist()
    [0.0, 1.0]
    """

    at: Values

    def logpmf(self, x: ArrayLike) -> Values:
        return np.where(np.equal(x, self.at), 0.0, -np.inf)[()]

    def logpdf(self, x: ArrayLike) -> Values:
        return np.where(np.equal(x, self.at), np.inf, -np.inf)[()]

    def cdf(self, x: ArrayLike) -> Values:
        return np.heaviside(np.subtract(x, self.at), 1.0)

    def sf(self, x: ArrayLike) -> Values:
        return 1 - self.cdf(x)

    def ppf(self, q: ArrayLike) -> Values:
        return self.at + 0 * probabilities(q)

    def isf(self, q: ArrayLike) -> Values:
        return self.ppf(q)

    def mean(self) -> Values:
        return self.at

    def var(self) -> Values:
        return 0.0 * self.at

    def support(self) -> tuple[Values, Values]:
        return self.at, self.at

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        return self.at + np.zeros(() if size is None else size)


@dataclass(frozen=True, eq=False, repr=False)
class Divided(Distribution):
    """The law of `total` divided by a positive number."""

    total: Any
    divisor: Values

    def undivided(self, x: ArrayLike) -> Values:
        return np.multiply(x, self.divisor)

    def logpdf(self, x: ArrayLike) -> Values:
        return self.total.logpdf(self.undivided(x)) + np.log(self.divisor)

    def cdf(self, x: ArrayLike) -> Values:
        return self.total.cdf(self.undivided(x))

    def rough_cdf(self, x: ArrayLike) -> Values:
        return self.total.rough_cdf(self.undivided(x))

    def sf(self, x: ArrayLike) -> Values:
        return self.total.sf(self.undivided(x))

    def logcdf(self, x: ArrayLike) -> Values:
        return self.total.logcdf(self.undivided(x))

    def logsf(self, x: ArrayLike) -> Values:
        return self.total.logsf(self.undivided(x))

    # SciPy puts the quantile 0 of a count at -1, outside the support.
    def ppf(self, q: ArrayLike) -> Values:
        return np.maximum(self.total.ppf(q), self.total.support()[0]) / self.divisor

    def isf(self, q: ArrayLike) -> Values:
        return np.maximum(self.total.isf(q), self.total.support()[0]) / self.divisor

    def mean(self) -> Values:
        return self.total.mean() / self.divisor

    def var(self) -> Values:
        return self.total.var() / self.divisor / self.divisor

    def support(self) -> tuple[Values, Values]:
        lower, upper = self.total.support()
        return lower / self.divisor, upper / self.divisor

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        return self.total.rvs(size=size, random_state=np.random.default_rng(random_state)) / self.divisor


@dataclass(frozen=True, eq=False, repr=False)
class Either(Distribution):
    """`first` for the elements where `condition` holds and `second` for the others."""

    condition: Values
    first: Any
    second: Any

    def _choose(self, method: str, *arguments: object) -> Values:
        first, second = (getattr(law, method)(*arguments) for law in (self.first, self.second))
        return np.where(self.condition, first, second)

    def logpdf(self, x: ArrayLike) -> Values:
        return self._choose("logpdf", x)

    def logpmf(self, x: ArrayLike) -> Values:
        return self._choose("logpmf", x)

    def cdf(self, x: ArrayLike) -> Values:
        return self._choose("cdf", x)

    def sf(self, x: ArrayLike) -> Values:
        return self._choose("sf", x)

    def ppf(self, q: ArrayLike) -> Values:
        return self._choose("ppf", q)

    def isf(self, q: ArrayLike) -> Values:
        return self._choose("isf", q)

    def mean(self) -> Values:
        return self._choose("mean")

    def var(self) -> Values:
        return self._choose("var")

    def support(self) -> tuple[Values, Values]:
        lower, upper = (
            np.where(self.condition, first, second)
            for first, second in zip(self.first.support(), self.second.support(), strict=True)
        )
        return lower, upper

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        return self._choose("rvs", size, np.random.default_rng(random_state))


def probabilities(q: ArrayLike) -> Values:
    """q as floats, with NaN for whatever is not a probability."""
    q = np.asarray(q, dtype=float)
    return np.where((q >= 0) & (q <= 1), q, np.nan)
