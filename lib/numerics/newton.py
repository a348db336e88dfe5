"""When to stop and how far to go in Newton's method on a deviance, for one point or a stack of them."""

from typing import Any, NamedTuple

import numpy as np

from lib.numerics.arrays import Array, Mask

# Both are shares of the deviance: a fall too small to be worth a step, and what cancellation in eta can hide.
NEGLIGIBLE_FALL, ROUNDING = 1e-13, 1e-10
# Armijo's rule: a step must bring this share of the fall that it promises.
REQUIRED_SHARE = 1e-4
# A step this short no longer changes a float, and is given up.
SHORTEST = 2.0**-59


class Quadratic(NamedTuple):
    """A deviance (-2 log-likelihood up to a constant; inf outside the model), its score and information."""

    deviance: Array
    score: Array
    information: Array

    def plus(self, other: "Quadratic") -> "Quadratic":
        return Quadratic(*map(np.add, self, other))

    def infinite_unless(self, valid: Mask | bool = True) -> "Quadratic":
        """With an infinite deviance unless the point is valid and nothing has overflowed."""
        finite = np.isfinite(self.deviance + self.score.sum(-1) + self.information.sum((-1, -2)))
        return self._replace(deviance=np.where(valid & finite, self.deviance, np.inf))


class Iterate(NamedTuple):
    """A point, its sums, the full step from it, and the fall in deviance that this step promises."""

    point: Array
    local: Quadratic
    step: Array
    promised: Array
    converged: Mask
    moving: Mask
    tolerance: Array | float
    halvings: int

    def is_better_than(self, trial: Quadratic, length: Array) -> Mask:
        """Whether a step of this length has failed to lower the deviance, allowing for rounding."""
        size = np.abs(self.local.deviance)
        ceiling = self.local.deviance + ROUNDING * size + np.sqrt(size * self.tolerance)
        return (length > 0) & ~(trial.deviance <= ceiling - REQUIRED_SHARE * length * self.promised)


def check_convergence(
    point: Array,
    local: Quadratic,
    step: Array,
    tolerance: Array | float,
    halvings: int,
    previous: Iterate | None,
) -> Iterate:
    """A point is converged if its step promises a negligible fall, or a tiny one that has stopped shrinking."""
    promised, size = (step * local.score).sum(-1), np.abs(local.deviance)
    stalled = promised >= (previous.promised if previous else np.inf)
    converged = (promised <= NEGLIGIBLE_FALL * size + tolerance) | (stalled & (promised <= ROUNDING * size))
    stuck, valid = stalled & (point == previous.point).all(-1) if previous else False, np.isfinite(size)
    moving = valid & ~(converged | stuck)
    return Iterate(point, local, step, promised, converged & valid, moving, tolerance, halvings)


def step_from(point: Array, local: Any, step: Array, promised: float | Array) -> Iterate:
    """For a search that knows by itself when to stop. Of `local`, only the `deviance` is needed."""
    return Iterate(point, local, step, np.asarray(promised), np.array(False), np.array(True), 0.0, 0)


def halved(length: Array) -> Array:
    return np.where(length > SHORTEST, length / 2, 0.0)
