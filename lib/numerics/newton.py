"""When to stop and how far to go in Newton's method on a deviance, for one point or a stack of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lib.numerics.arrays import Array, Mask

# Both are shares of the deviance: a fall too small to be worth a step, and what cancellation in eta can hide.
NEGLIGIBLE_FALL, ROUNDING = 1e-13, 1e-10
# Armijo's rule: a step must bring this share of the fall that it promises.
REQUIRED_SHARE = 1e-4
# After this many halvings a step no longer changes a float.
MOST_HALVINGS = 60


class Quadratic(NamedTuple):
    """A deviance (-2 log-likelihood up to a constant; inf outside the model), its score and information."""

    deviance: Array
    score: Array
    information: Array

    def plus(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(*map(np.add, self, other))

    def where_valid(self, valid: Mask | bool = True) -> "Quadratic":
        """With an infinite deviance wherever the point is not valid or the arithmetic has overflowed."""
        finite = np.isfinite(self.deviance + self.score.sum(-1) + self.information.sum((-1, -2)))
        return self._replace(deviance=np.where(valid & finite, self.deviance, np.inf))


class Iterate(NamedTuple):
    """A point, the full step from it, and the fall in deviance that this step promises."""

    point: Array
    local: Quadratic
    step: Array
    promised: Array
    converged: Mask
    moving: Mask
    halvings: int


def judged(
    point: Array,
    local: Quadratic,
    step: Array,
    halvings: int,
    last: Iterate | None,
    resolution: Array | float,
) -> Iterate:
    """Says whether the point is converged, or else still moving. `resolution` is a deviance that counts as 0."""
    promised, size = (step * local.score).sum(-1), np.abs(local.deviance)
    stalled = promised >= (last.promised if last else np.inf)
    converged = (promised <= NEGLIGIBLE_FALL * size + resolution) | (stalled & (promised <= ROUNDING * size))
    stuck = stalled & (point == last.point).all(-1) if last else False
    valid = np.isfinite(size)
    return Iterate(point, local, step, promised, converged & valid, valid & ~(converged | stuck), halvings)


def halved_until_lower(
    evaluate: Callable[[Array], Quadratic], start: Iterate, resolution: Array | float
) -> tuple[Array, Quadratic, int]:
    """The point that the step reaches once it is short enough to lower the deviance, and the halvings that took."""
    size = np.abs(start.local.deviance)
    ceiling = start.local.deviance + ROUNDING * size + np.sqrt(size * resolution)
    length = np.where(start.moving, 1.0, 0.0)
    for halvings in range(MOST_HALVINGS + 1):
        point = start.point + length[..., None] * start.step
        local = evaluate(point)
        worse = (length > 0) & ~(local.deviance <= ceiling - REQUIRED_SHARE * length * start.promised)
        if not worse.any():
            break
        length = np.where(worse, length / 2 if halvings < MOST_HALVINGS - 1 else 0.0, length)
    return point, local, halvings
