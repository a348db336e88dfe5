"""The frozen distribution of each family, given its mean and precision.

Families import this module only when asked, because `scipy.stats` takes longer to load than all of `lib`.
"""

from typing import Any

import numpy as np
from scipy import stats

from lib.numerics.arrays import Array
from lib.numerics.distributions import HyperbolicSecant, MeanOfCounts


def normal(mu: Array, precision: Array) -> Any:
    return stats.norm(mu, precision**-0.5)


def poisson(mu: Array, precision: Array) -> Any:
    return MeanOfCounts(stats.poisson(precision * mu), precision)


def binomial(mu: Array, precision: Array) -> Any:
    trials = np.rint(precision)
    if not np.allclose(trials, precision, rtol=1e-9):
        raise ValueError("The precision of a binomial proportion is its number of trials, a whole number.")
    return MeanOfCounts(stats.binom(trials.astype(int), mu), trials)


def gamma(mu: Array, precision: Array) -> Any:
    return stats.gamma(precision, scale=mu / precision)


def negative_binomial(mu: Array, precision: Array, size: float = 1.0) -> Any:
    return MeanOfCounts(stats.nbinom(size * precision, size / (size + mu)), precision)


def inverse_gaussian(mu: Array, precision: Array) -> Any:
    return stats.invgauss(mu / precision, scale=precision)


def hyperbolic_secant(mu: Array, precision: Array) -> Any:
    return HyperbolicSecant(mu, precision)
