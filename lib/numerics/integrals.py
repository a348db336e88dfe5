"""Rules for integrals over the real line."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, Values, blocks, in_front

# A normal density is below 1e-7 of its peak beyond this many standard deviations.
NORMAL_REACH = 5.5
# The widening grid then keeps about twelve digits.
NODES_PER_UNIT = 8
LARGEST_LOGARITHM = 1e300


def integral(function: Callable[[Values], Values], centre: Values, width: Values, reach: Values) -> Values:
    """The integral over centre +- reach, on a grid that resolves `width` at the centre and widens outwards."""
    return sum((function(x) * weights).sum(axis=0) for x, weights in _widening_grid(centre, width, reach))


@np.errstate(all="ignore")
def log_integral(
    log_function: Callable[[Values], Values], centre: Values, width: Values, reach: Values
) -> Values:
    """The logarithm of `integral`, from that of the function, so that neither can underflow."""
    top, total = -np.inf, 0.0
    for x, weights in _widening_grid(centre, width, reach):
        values = np.nan_to_num(log_function(x), nan=-LARGEST_LOGARITHM, neginf=-LARGEST_LOGARITHM)
        former, top = top, np.maximum(top, values.max(axis=0))
        total = total * np.exp(former - top) + (np.exp(values - top) * weights).sum(axis=0)
    return top + np.log(total)


def _widening_grid(centre: Values, width: Values, reach: Values) -> Iterator[tuple[Values, Values]]:
    """The trapezoidal rule in s, where x = centre + width sinh(s): nodes and weights, a batch at a time."""
    centre, width, span = np.broadcast_arrays(centre, width, np.arcsinh(reach / width))
    count = int(np.ceil(NODES_PER_UNIT * np.max(span, initial=1.0, where=np.isfinite(span))))
    grid = np.arange(-count, count + 1) / count
    for batch in blocks(len(grid), centre.size, 2**15):
        s = in_front(grid[batch], centre.ndim) * span
        yield centre + width * np.sinh(s), np.cosh(s) * width * span / count


def normal_grid(spacing: float) -> tuple[Array, Array]:
    """The trapezoidal rule for a standard normal, whose error falls exponentially with the spacing."""
    z = spacing * np.arange(-(steps := int(NORMAL_REACH / spacing)), steps + 1.0)
    return z, special.softmax(-(z**2) / 2)


@cache
def hermite(count: int) -> tuple[Array, Array]:
    """Gauss-Hermite nodes u and the logarithms of weights, for the integral of a function near exp(-u^2/2)."""
    u, weights = special.roots_hermitenorm(count)
    used = weights > 0
    return u[used], np.log(weights[used]) + u[used] ** 2 / 2
