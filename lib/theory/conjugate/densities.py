"""The densities and moments of the conjugate model: one formula each for all seven families."""

import numpy as np
from scipy.special import ndtr

from lib.numerics.arrays import Function
from lib.numerics.distributions.base import Values
from lib.theory.conjugate.pairs import pair_of
from lib.theory.families import Family

# Stands in for gamma = 0, where each formula has a limit but divides by zero.
VANISHING = 1e-100


def updated(m: Values, gamma: Values, total: Values, precision: Values) -> tuple[Values, Values]:
    """m1 = (m/gamma + total) / (1/gamma + precision) and 1/gamma1 = 1/gamma + precision."""
    return (m + gamma * total) / (1 + gamma * precision), gamma / (1 + gamma * precision)


def log_peak(family: Family, m: Values, gamma: Values) -> Values:
    """The log-density of theta at its mode, where mu = m."""
    laplace = np.log(2 * np.pi * gamma / family.unit_variance(m)) / 2
    return -laplace - pair_of(family).remainder(m, gamma)


def log_prior(family: Family, m: Values, gamma: Values) -> Function:
    """The log-density of mu: that of theta, which falls as the deviance rises, and d theta/d mu = 1/V(mu)."""
    peak = log_peak(family, m, gamma)
    return lambda mu: peak - family.unit_deviance(m, mu) / (2 * gamma) - np.log(family.unit_variance(mu))


def log_marginal(family: Family, y: Values, precision: Values, m: Values, gamma: Values) -> Values:
    """ln c(y, lambda) C(m1, gamma1)/C(m, gamma), as likelihood times prior over posterior at mu = m1.

    That ratio is the same at every mu. At m1 none of its terms is large, so none cancels.
    """
    gamma = np.maximum(gamma, VANISHING)
    m1, gamma1 = updated(m, gamma, precision * y, precision)
    prior = log_peak(family, m, gamma) - family.unit_deviance(m, m1) / (2 * gamma)
    return family.log_density(y, m1, precision) + prior - log_peak(family, m1, gamma1)


@np.errstate(divide="ignore", invalid="ignore")
def moments(family: Family, m: Values, gamma: Values) -> tuple[Values, Values, Values]:
    """E[mu], V[mu] and E[V(mu)]. For a quadratic V they are m, gamma E[V(mu)] and V(m)/(1 - v2 gamma)."""
    curvature = pair_of(family).curvature
    if curvature is None:
        # The inverse Gaussian's density of theta does not vanish at 0, and that of mu falls only as mu^-3.
        a = 1 / np.sqrt(m * gamma)
        mean = m / (1 + np.exp(-(a**2) / 2) / (np.sqrt(2 * np.pi) * a * ndtr(a)))
        within = np.where(gamma > 0, np.inf, family.unit_variance(m))
    else:
        within = family.unit_variance(m) / np.maximum(1 - curvature * gamma, 0.0)
        mean = m + np.zeros_like(within)
    return mean, (gamma * within)[()], within[()]
