"""Where rising functions reach a level, for many functions at once."""

from collections.abc import Callable

import numpy as np

from lib.numerics.arrays import Array, Function, Values

LARGEST_COUNT = 1e300
# Beyond this relative distance two floats no longer have whole numbers between them.
SPACING = 1e-15
MOST_STEPS = 100
# A function with a slope near 1 that has not reached 0 this far out never does.
NO_ROOT = 1e9


def first_count(reached: Callable[[Values], Values], guess: Values, largest: Values) -> Values:
    """The first of 0, 1, ..., `largest` at which `reached` holds, by widening from a guess and then halving."""
    high = np.minimum(np.ceil(guess), largest)
    low = np.full(np.shape(high), -1.0)
    while (short := ~reached(high) & (high < np.minimum(largest, LARGEST_COUNT))).any():
        low, high = np.where(short, high, low), np.where(short, np.minimum(3 * high + 1, largest), high)
    while (wide := high - low > np.maximum(1, SPACING * high)).any():
        middle = np.floor((low + high) / 2)
        there = reached(middle)
        low, high = np.where(wide & ~there, middle, low), np.where(wide & there, middle, high)
    return high


@np.errstate(all="ignore")
def rising_root(function: Function, start: Array, tolerance: float = 1e-8) -> Array:
    """Where a rising function with a slope near 1 is 0: the secant method, kept inside the bracket found so far."""
    low, high = np.full(start.shape, -np.inf), np.full(start.shape, np.inf)
    x, value, slope, reach = start, function(start), np.ones(start.shape), 2.0
    for _ in range(MOST_STEPS):
        low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
        settled = ~(np.abs(value) > tolerance) | (high - low <= SPACING * np.abs(x)) | (np.abs(x) > NO_ROOT)
        if settled.all():
            break
        trial = x - np.clip(value / slope, -reach, reach)
        trial = np.where(settled, x, np.where((low < trial) & (trial < high), trial, (low + high) / 2))
        new_value = function(trial)
        slope = np.where(trial != x, np.maximum((new_value - value) / (trial - x), SPACING), slope)
        x, value, reach = trial, new_value, 2 * reach
    return x
