"""Pieces of log-densities, written so that large counts lose no digits."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, loggamma

from lib.numerics.arrays import TINY, Array

LOG_2PI = float(np.log(2 * np.pi))


def log_ratio_excess(y: ArrayLike, mu: ArrayLike) -> Array:
    """y ln(y/mu) - (y - mu), with a rounding error that is relative to y - mu rather than to y."""
    mu = np.maximum(mu, TINY)
    ratio = np.maximum(np.asarray(y) / mu, TINY)
    return np.asarray(mu * (ratio * np.log(ratio) - (ratio - 1)))


def stirling_error(x: ArrayLike) -> Array:
    """ln Gamma(x + 1) - (x + 1/2) ln x + x - ln(2 pi)/2, for x > 0."""
    small, large = np.minimum(x, 20.0), np.maximum(x, 20.0)
    exact = gammaln(small + 1) - (small + 0.5) * np.log(small) + small - LOG_2PI / 2
    return np.where(small < 20, exact, _stirling_series(large))


def factorial_remainder(z: ArrayLike) -> Array:
    """ln z! - z ln z + z, for z >= 0."""
    z = np.asarray(z, dtype=float)
    positive = np.where(z > 0, z, 1.0)
    return np.where(z > 0, (LOG_2PI + np.log(positive)) / 2 + stirling_error(positive), 0.0)


def secant_stirling_error(y: ArrayLike, precision: ArrayLike) -> Array:
    """2 Re e(precision (1 + iy)/2) - e(precision), where e is `stirling_error` for complex arguments.

    It is what the hyperbolic secant's log-density at mu = y has beyond -ln(2 pi V(y) / precision)/2.
    """
    w = np.asarray(np.multiply(precision, 1 + 1j * np.asarray(y)) / 2)
    near = np.abs(w) < 20
    error = np.array(_stirling_series(np.where(near, 20, w)).real)
    w = w[near]
    error[near] = (loggamma(w) - (w - 0.5) * np.log(w) + w).real - LOG_2PI / 2
    return np.asarray(2 * error - stirling_error(precision))


def _stirling_series(x: NDArray[Any]) -> NDArray[Any]:
    u = (1 / x) ** 2
    return np.asarray((1 / 12 - u * (1 / 360 - u * (1 / 1260 - u * (1 / 1680 - u / 1188)))) / x)


def rising_factorial_slopes(a: ArrayLike, z: ArrayLike) -> tuple[Array, Array]:
    """The first two derivatives in a of ln Gamma(a + z) - ln Gamma(a), accurate also when a dwarfs z."""
    a, z = np.asarray(a, dtype=float), np.asarray(z, dtype=float)
    first, second = _beyond_logarithm(a + z)
    first_at_a, second_at_a = _beyond_logarithm(a)
    return np.log1p(z / a) + (first - first_at_a), (second - second_at_a) - z / a / (a + z)


def _beyond_logarithm(x: Array) -> tuple[Array, Array]:
    """digamma(x) - ln x and its derivative. SciPy's trigamma would take most of a large fit's time."""
    shift = 12 if np.min(x, initial=np.inf) < 12 else 0
    r = 1 / (x + shift)
    u = r * r
    first = -r / 2 - u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u * (1 / 240 - u / 132))))
    second = u / 2 + u * r * (1 / 6 - u * (1 / 30 - u * (1 / 42 - u * (1 / 30 - u * 5 / 66))))
    if shift:
        first, second = first + np.log1p(shift / x), second - shift * r / x
        for step in range(shift):
            r = 1 / (x + step)
            first, second = first - r, second + r * r
    return first, second


def rising_factorial_remainder(a: ArrayLike, z: ArrayLike) -> Array:
    """ln Gamma(a + z) - ln Gamma(a) less its large part, (a + z) ln(a + z) - a ln a - z."""
    return np.asarray(stirling_error(np.add(a, z)) - stirling_error(a) - np.log1p(np.divide(z, a)) / 2)
