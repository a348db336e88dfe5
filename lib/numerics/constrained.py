"""How high a function can go while a deviance rises by no more than a given amount."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from lib.numerics.arrays import Array
from lib.numerics.differences import five_point

# Distances are in standard errors: the step of a difference, a step aside from the top, and one as good as infinite.
STEP, ASIDE, FARTHEST = 1e-4, 0.1, 1e5
# What the search aims at, and the miss of the allowed rise at which it has failed.
ACCURACY, MISS = 1e-9, 2e-4
# A function that is within this share of a standard error of its `end` is there.
AT_END = 3e-5


def highest_within(
    function: Callable[[Array], float],
    rise: Callable[[Array], tuple[float, Array]],
    allowed: float,
    size: int,
    end: float,
) -> float:
    """`rise` gives the deviance above that at z = 0, with its slopes. NaN if the search fails."""
    from scipy.optimize import minimize

    at = lru_cache(maxsize=1)(lambda z: rise(np.frombuffer(z)))

    def slopes(z: Array) -> Array:
        return five_point(lambda h: np.array([function(z + move) for move in h * np.eye(size)]), STEP)

    # At an end of its range the function has no slope, so the search starts aside, in no special direction.
    start = ASIDE * np.cos(np.arange(size))
    unit = np.linalg.norm(slopes(start)) + abs(function(start) - function(0 * start))

    def objective(z: Array) -> tuple[float, Array]:
        """arcsinh keeps a limit that is very far away from taking very many steps."""
        return -float(np.arcsinh((value := function(z)) / unit)), -slopes(z) / np.hypot(unit, value)

    def room(z: Array) -> float:
        return allowed - min(at(z.tobytes())[0], FARTHEST)

    within = {"type": "ineq", "fun": room, "jac": lambda z: -np.nan_to_num(at(z.tobytes())[1])}
    search: Any = {"method": "SLSQP", "constraints": within, "options": {"ftol": ACCURACY, "maxiter": 200}}
    z = minimize(objective, start, jac=True, **search).x
    if room(z) > -MISS and (abs(function(z) - end) < AT_END * unit or np.abs(z).max() > FARTHEST):
        return end
    return float(function(z)) if abs(room(z)) < MISS else np.nan
