"""The conjugate model of chapters 14 and 15: one formula each for all seven families.

theta has the density w(theta; m, gamma) = exp[{theta m - kappa(theta)} / gamma] / C(m, gamma). A group has the
mean y, the precision lambda and the total lambda y.
"""

import numpy as np

from lib.numerics.arrays import Function, Values
from lib.theory.conjugate_pairs import pair_of
from lib.theory.families import Family

# Stands in for gamma = 0, where the densities have a limit but their formulas divide by zero.
TINY_GAMMA = 1e-100


def updated(m: Values, gamma: Values, total: Values, precision: Values) -> tuple[Values, Values]:
    """m1 and gamma1 of chapter 14's marginal density, which chapter 15 shows to describe theta given y.

    1/gamma1 = 1/gamma + lambda and m1/gamma1 = m/gamma + lambda y. Both equations are multiplied by gamma here,
    so that they also hold for gamma = 0.
    """
    return (m + gamma * total) / (1 + gamma * precision), gamma / (1 + gamma * precision)


def credibility(gamma: Values, precision: Values) -> Values:
    """lambda / (lambda + 1/gamma), the weight of the group's own mean y in m1 (chapter 15)."""
    return precision * gamma / (1 + precision * gamma)


def log_w_at_peak(family: Family, m: Values, gamma: Values) -> Values:
    """ln w at its peak, where mu = m. Elsewhere ln w is lower by d(m; mu) / (2 gamma).

    The second derivative of ln w in theta is -V(m) / gamma there, as for a normal density with the variance
    gamma / V(m). So the peak is sqrt{V(m) / (2 pi gamma)} exp(-remainder), where the `remainder` is the family's exact
    correction to that normal approximation. conjugate_pairs.py has it, from the family's C.
    """
    log_normal_peak = -np.log(2 * np.pi * gamma / family.unit_variance(m)) / 2
    return log_normal_peak - pair_of(family).remainder(m, gamma)


def log_prior(family: Family, m: Values, gamma: Values) -> Function:
    """The log-density of mu: ln w, and the change of variable d theta / d mu = 1 / V(mu)."""
    peak = log_w_at_peak(family, m, gamma)
    return lambda mu: peak - family.unit_deviance(m, mu) / (2 * gamma) - np.log(family.unit_variance(mu))


def log_marginal(family: Family, y: Values, precision: Values, m: Values, gamma: Values) -> Values:
    """ln f(y), where f(y) = c(y, lambda) C(m1, gamma1) / C(m, gamma).

    That equals f(y | theta) w(theta; m, gamma) / w(theta; m1, gamma1) at any theta, since the exponents cancel as in
    chapter 14's proof. C itself can overflow, but at mu = m1 none of these three factors is huge or tiny.
    """
    gamma = np.maximum(gamma, TINY_GAMMA)
    m1, gamma1 = updated(m, gamma, precision * y, precision)
    log_f = family.log_density(y, m1, precision)
    log_w = log_w_at_peak(family, m, gamma) - family.unit_deviance(m, m1) / (2 * gamma)
    log_w1 = log_w_at_peak(family, m1, gamma1)
    return log_f + log_w - log_w1


@np.errstate(divide="ignore", invalid="ignore")
def moments(family: Family, m: Values, gamma: Values) -> tuple[Values, Values, Values]:
    """E[mu] = m, V[mu] = gamma E[V(mu)] and E[V(mu)] = V(m) / (1 - v2 gamma), which is infinite if v2 gamma >= 1.

    v2 is the coefficient of mu^2 in V. The exception is the inverse Gaussian: its v2 counts as infinite, and its
    E[mu] is below m.
    """
    pair = pair_of(family)
    # Dividing by 0 gives the infinite case, and gamma = 0 must give V(m) even if v2 is infinite.
    within = family.unit_variance(m) / np.maximum(1 - np.where(gamma > 0, pair.v2 * gamma, 0), 0)
    return pair.mean(m, gamma) + np.zeros_like(within), gamma * within, within  # All three in one shape.
