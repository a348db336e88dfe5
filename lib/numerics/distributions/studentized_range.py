"""The upper tail of the studentized range, for many arguments at once. SciPy's takes 10 ms for each."""

from functools import cache

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from lib.numerics.arrays import Array, Values

# The tail of a range beyond this underflows, and a polynomial of this degree holds its logarithm to 1e-9.
WIDEST, DEGREE = 50.0, 200
# Each integral is taken over this many standard deviations to either side.
REACH = 9.0


def studentized_range_sf(q: Values, k: int, df: Values) -> Array:
    """P[R / s > q], where R is the range of k standard normal variables and s^2 is chi-square(df) / df."""
    q, df = np.broadcast_arrays(np.asarray(q, dtype=float), np.asarray(df, dtype=float))
    if np.isinf(df).all():
        return _range_sf(q, k)
    # The trapezoidal rule in u = ln s, whose left tail is exponential.
    df, nodes = np.minimum(df, 1e12), 41 if (df > 50).all() else 401
    u = np.linspace(
        -np.maximum(REACH / np.sqrt(2 * df), 30 / df), np.minimum(REACH / np.sqrt(2 * df), 3), nodes
    )
    weights = special.softmax(df * (u - np.expm1(2 * u) / 2), axis=0)
    return np.asarray((weights * _range_sf(q * np.exp(u), k)).sum(axis=0))


def _range_sf(w: Array, k: int) -> Array:
    return np.exp(np.minimum(_log_range_sf(k)(np.minimum(w, WIDEST)), 0)) * (w < WIDEST)


@cache
def _log_range_sf(k: int) -> Chebyshev:
    @np.errstate(divide="ignore")
    def exact(w: Array) -> Array:
        """The largest is z, and not all the others lie within w of it."""
        z, spacing = np.linspace(w / 2 - REACH, w / 2 + REACH, 145), 2 * REACH / 144
        log_below = special.log_ndtr(z)
        some_beyond = -np.expm1((k - 1) * np.log1p(-np.exp(special.log_ndtr(z - w) - log_below)))
        largest = k * np.exp((k - 1) * log_below - z**2 / 2) / np.sqrt(2 * np.pi)
        return np.log(spacing * (largest * some_beyond).sum(axis=0))

    return Chebyshev.interpolate(exact, DEGREE, [0, WIDEST])
