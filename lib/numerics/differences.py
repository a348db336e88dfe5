"""Derivatives by finite differences."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.arrays import Array, Function

# Steps, as shares of a scale, at which rounding and truncation errors are about equal: with three points and five.
SHORT_STEP, LONG_STEP = 1e-6, 4e-3
_MULTIPLES = np.array([-2.0, -1, 1, 2])
_FIRST, _SECOND = np.array([1, -8, 8, -1]) / 12, np.array([-1, 16, 16, -1]) / 12


class Derivatives(NamedTuple):
    """Values, with their gradients and Hessians in a few arguments. The elements are the last axis."""

    value: Array
    gradient: Array
    hessian: Array


def derivative(function: Function, x: ArrayLike) -> Array:
    """{f(x + h) - f(x - h)} / 2h."""
    x = np.asarray(x, dtype=float)
    h = SHORT_STEP * np.where(x == 0, 1.0, np.abs(x))
    return np.asarray((function(x + h) - function(x - h)) / (2 * h))


def five_point(function: Callable[[float], Array], h: float) -> Array:
    """The derivative at 0: {8 (f(h) - f(-h)) - (f(2h) - f(-2h))} / 12h."""
    return (8 * (function(h) - function(-h)) - (function(2 * h) - function(-2 * h))) / (12 * h)


def differentiated(function: Function, at: list[Array], scales: list[Array | float]) -> Derivatives:
    """Five-point differences, which keep nine digits. `function` gets all the points at once, on a first axis."""
    count, h = len(at), [2 ** np.round(np.log2(LONG_STEP * np.asarray(scale))) for scale in scales]
    values = function(
        *(x + moves[:, None] * step for x, moves, step in zip(at, _moves(count), h, strict=True))
    )
    changes = (values[1:] - values[0]).reshape(-1, len(_MULTIPLES), values.shape[-1])
    first, second = _FIRST @ changes, _SECOND @ changes
    hessian = np.empty((count, count, values.shape[-1]))
    for i in range(count):
        hessian[i, i] = second[i] / h[i] ** 2
    for diagonal, (i, j) in zip(second[count:], combinations(range(count), 2), strict=True):
        hessian[i, j] = hessian[j, i] = (diagonal - second[i] - second[j]) / (2 * h[i] * h[j])
    return Derivatives(values[0], np.array([first[i] / h[i] for i in range(count)]), hessian)


@cache
def _moves(count: int) -> Array:
    """The centre, then four points along each axis and along each diagonal of two: a row for each argument."""
    axes = np.eye(count)
    lines = [*axes, *(a + b for a, b in combinations(axes, 2))]
    return np.vstack([np.zeros(count), *(np.outer(_MULTIPLES, line) for line in lines)]).T
