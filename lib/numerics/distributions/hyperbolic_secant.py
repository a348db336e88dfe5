"""The generalized hyperbolic secant distribution."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.distributions.base import Values
from lib.numerics.distributions.quadrature import ByQuadrature
from lib.theory.families import hyperbolic_secant


@dataclass(frozen=True, eq=False)
class HyperbolicSecant(ByQuadrature):
    """Mean mu and variance (1 + mu^2)/precision. At mu = 0 and precision 1 the density is 1/(2 cosh(pi y/2)).

    >>> float(HyperbolicSecant(0.0, 1.0).pdf(0.0).round(12))
    0.5
    """

    mu: Values
    precision: Values

    @np.errstate(invalid="ignore")
    def logpdf(self, x: ArrayLike) -> Values:
        return np.where(np.isinf(x), -np.inf, hyperbolic_secant.log_density(x, self.mu, self.precision))[()]

    def bulk(self) -> tuple[Values, Values]:
        return self.mu, self.std()

    def mean(self) -> Values:
        return self.mu + np.zeros(np.shape(self.precision))

    def var(self) -> Values:
        return (1 + np.square(self.mu)) / self.precision

    def support(self) -> tuple[Values, Values]:
        return -np.inf, np.inf
