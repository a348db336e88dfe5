"""The conjugate model of chapters 14 and 15: one formula each for all seven families.

theta has the density exp[{theta m - kappa(theta)} / gamma] / C(m, gamma). A group has the mean y, the precision
lambda and the total lambda y.
"""

import numpy as np

from lib.numerics.arrays import Function, Values
from lib.theory.conjugate_pairs import pair_of
from lib.theory.families import Family

# Stands in for gamma = 0, where each formula has a limit but divides by zero.
VANISHING = 1e-100


def updated(m: Values, gamma: Values, total: Values, precision: Values) -> tuple[Values, Values]:
    """The posterior's m1 and gamma1: 1/gamma1 = 1/gamma + lambda and m1/gamma1 = m/gamma + lambda y.

    Both equations are multiplied by gamma here, so that they also hold for gamma = 0.
    """
    return (m + gamma * total) / (1 + gamma * precision), gamma / (1 + gamma * precision)


def credibility(gamma: Values, precision: Values) -> Values:
    """lambda / (lambda + 1/gamma), the weight of the group's own mean y in m1."""
    return precision * gamma / (1 + precision * gamma)


def log_peak(family: Family, m: Values, gamma: Values) -> Values:
    """The log-density of theta at its mode, where mu = m. From there it falls by d(m; mu) / (2 gamma).

    A normal density with the same curvature has the variance gamma / V(m). The pair's remainder corrects its peak.
    """
    normal_peak = -np.log(2 * np.pi * gamma / family.unit_variance(m)) / 2
    return normal_peak - pair_of(family).remainder(m, gamma)


def log_prior(family: Family, m: Values, gamma: Values) -> Function:
    """The log-density of mu: that of theta, and the change of variable d theta / d mu = 1 / V(mu)."""
    peak = log_peak(family, m, gamma)
    return lambda mu: peak - family.unit_deviance(m, mu) / (2 * gamma) - np.log(family.unit_variance(mu))


def log_marginal(family: Family, y: Values, precision: Values, m: Values, gamma: Values) -> Values:
    """ln f(y) = ln c(y, lambda) C(m1, gamma1) / C(m, gamma).

    f(y) is likelihood times prior over posterior, at any theta. At the posterior's mode, mu = m1, none of the three
    logarithms is large, so no digits cancel.
    """
    gamma = np.maximum(gamma, VANISHING)
    m1, gamma1 = updated(m, gamma, precision * y, precision)
    prior = log_peak(family, m, gamma) - family.unit_deviance(m, m1) / (2 * gamma)
    return family.log_density(y, m1, precision) + prior - log_peak(family, m1, gamma1)


@np.errstate(divide="ignore", invalid="ignore")
def moments(family: Family, m: Values, gamma: Values) -> tuple[Values, Values, Values]:
    """E[mu] = m, V[mu] = gamma E[V(mu)] and E[V(mu)] = V(m) / (1 - v2 gamma), but for the pair's exceptions."""
    pair = pair_of(family)
    v2_gamma = np.where(gamma > 0, pair.v2 * gamma, 0.0)
    within = family.unit_variance(m) / np.maximum(1 - v2_gamma, 0.0)
    return pair.mean(m, gamma) + np.zeros_like(within), (gamma * within)[()], within[()]
