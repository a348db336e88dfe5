"""The range of a function over a ball."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lib.numerics.arrays import Array
from lib.numerics.differences import SHORT_STEP

# An ascent ends when no step longer than this gains anything.
SHORTEST_STEP, MOST_STEPS = 1e-9, 300
# Distances back from the end of an ascent, at which a pole or a logarithm has not begun to level off.
BACK = np.array([0, 1e-4, 1e-2])


@np.errstate(all="ignore")
def range_in_ball(
    function: Callable[[Array], float], radius: float, directions: Array
) -> tuple[float, float]:
    """The lowest and the highest value for |z| <= radius, which are infinite at a pole. NaN counts as no value.

    Ascents start from the centre, and then from any higher point at the ends of the `directions` (rows) or of those
    that the first ascents took. That finds the far side of a pole, but it is a search and not a proof.
    """
    signed = [partial(_signed, function, sign) for sign in (-1, 1)]
    found = [_ascend(f, np.zeros(directions.shape[1]), radius) for f in signed]
    ends = np.vstack([directions, -directions, *(z for z, _ in found if z.any())])
    ends = radius * ends / np.linalg.norm(ends, axis=1, keepdims=True)
    highest = []
    for f, (_, value) in zip(signed, found, strict=True):
        best = max(ends, key=f)
        highest.append(max(value, _ascend(f, best, radius)[1]) if f(best) > value else value)
    return -highest[0], highest[1]


def _signed(function: Callable[[Array], float], sign: int, z: Array) -> float:
    value = sign * function(z)
    return -np.inf if np.isnan(value) else value


def _ascend(f: Callable[[Array], float], z: Array, radius: float) -> tuple[Array, float]:
    """Steepest ascent, held inside the ball. The longest step goes to where the tangent plane is highest."""
    value, length, way = f(z), radius, np.zeros(len(z))
    for _ in range(MOST_STEPS):
        h = min(SHORT_STEP, length / 100)
        slopes = np.nan_to_num(
            [f(z + step) - f(z - step) for step in h * np.eye(len(z))], posinf=1, neginf=-1
        )
        if not slopes.any():
            break
        way = slopes / np.abs(slopes).max()
        way /= np.linalg.norm(way)
        trial, length = radius * way, min(4 * length, radius)
        while not (new_value := f(trial)) > value and length > SHORTEST_STEP:
            trial, length = z + length * way, length / 2
            trial *= min(1, radius / np.linalg.norm(trial))
        if not new_value > value:
            break
        z, value, moved = trial, new_value, np.linalg.norm(trial - z)
        if moved < SHORTEST_STEP or np.isinf(value):
            break
    last, near, far = (f(z - distance * way) for distance in BACK)
    # Within a step of a pole the slope may point across it, so that the way back leads to the other side.
    return z, np.inf if last - near > abs(near - far) > 0 else value
