"""Continuous laws put together from a density, moments and, where SciPy has them, tails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.arrays import Seed, Values
from lib.numerics.distributions.base import Size
from lib.numerics.distributions.quadrature import ByQuadrature
from lib.numerics.interval import Interval


@dataclass(frozen=True, eq=False, repr=False)
class Density(ByQuadrature):
    """A law from its log-density inside `ends`, its mean and variance, and the place and width of its peak."""

    log_density: Callable[[Values], Values]
    ends: Interval
    moments: tuple[Values, Values]
    peak: tuple[Values, Values]

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Values:
        x = np.asarray(x, dtype=float)
        return np.where(self.ends.contains(x) | np.isnan(x), self.log_density(x), -np.inf)[()]

    def bulk(self) -> tuple[Values, Values]:
        return self.peak

    def mean(self) -> Values:
        return self.moments[0]

    def var(self) -> Values:
        return self.moments[1]

    def support(self) -> tuple[Values, Values]:
        return self.ends.lower, self.ends.upper


@dataclass(frozen=True, eq=False, repr=False)
class NamedDensity(Density):
    """A `Density` that SciPy knows as `named`. Only SciPy's density is not used: it cancels at large shapes."""

    named: Any

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Values:
        inside, on_edge = super().logpdf(x), np.isin(x, self.ends) & np.isfinite(x)
        return np.where(on_edge, self.named.logpdf(x), inside)[()] if on_edge.any() else inside

    def cdf(self, x: ArrayLike) -> Values:
        return self.named.cdf(x)

    rough_cdf = cdf

    def sf(self, x: ArrayLike) -> Values:
        return self.named.sf(x)

    def logcdf(self, x: ArrayLike) -> Values:
        return self.named.logcdf(x)

    def logsf(self, x: ArrayLike) -> Values:
        return self.named.logsf(x)

    def ppf(self, q: ArrayLike) -> Values:
        return self.named.ppf(q)

    def isf(self, q: ArrayLike) -> Values:
        return self.named.isf(q)

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        return self.named.rvs(size=size, random_state=np.random.default_rng(random_state))
