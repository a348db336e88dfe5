"""Estimates that do not exist: directions in which the likelihood rises for ever."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lib.numerics.arrays import Array, Mask, Matrix, dense, spread_sample
from lib.safeguards.aliasing import Basis, find_basis
from lib.safeguards.rounding import resolution
from lib.theory.model import Model

# A share of the responses' magnitude that is negligible as a deviance, and the cosine of what counts as a right angle.
NEGLIGIBLE, RIGHT_ANGLE = 1e-10, 1e-9


@dataclass(frozen=True, eq=False)
class Separation:
    """The rows whose eta runs off to infinity, and the cone of directions that take them there.

    `sides` is +1 or -1 in those rows and 0 elsewhere. The directions are `rest.null @ z` with `cone @ z > 0`,
    where `rest` is the basis of the other rows; `inside` is one such z.
    """

    sides: Array
    rest: Basis
    cone: Array
    inside: Array

    def limits(self, rows: Matrix) -> Array:
        """What x' beta does in the limit: 0 if it stays finite, +-inf if it must diverge, NaN if it is free."""
        limits = np.zeros(rows.shape[0])
        loose = np.flatnonzero(~self.rest.estimable(rows))
        if loose.size:
            distinct, which = np.unique(
                _unit(dense(rows[loose]) @ self.rest.null), axis=0, return_inverse=True
            )
            limits[loose] = np.array([self._limit(row) for row in distinct])[which]
        return limits

    def _limit(self, row: Array) -> float:
        free = len(row) > 1 and _has_direction(self.cone, row)
        return np.nan if free else float(np.sign(row @ self.inside) * np.inf)


def reachable(model: Model, end: float) -> Mask:
    """The rows whose deviance stays finite as mu goes to `end`."""
    at_end = np.asarray(model.y == end)
    return at_end if model.family.discrete else at_end | np.isfinite(model.family.unit_deviance(model.y, end))


def nearly_separated(model: Model, eta: Array, slack: Array | float) -> Array:
    """+1 or -1 in the rows whose deviance is within `slack` of its limit at an infinite eta, and 0 elsewhere."""
    sides, d = np.zeros(eta.shape), partial(model.family.unit_deviance, model.y)
    for end, edge in zip(model.mu_range, model.edges, strict=True):
        if np.isfinite(end) and np.isinf(edge) and (rows := reachable(model, end)).any():
            negligible = slack + (NEGLIGIBLE * model.magnitude + 1e4 * resolution(model))[..., None]
            mu = model.link.mean(eta)
            # For a count on the edge the deviance is 2 |mu - end| to first order.
            left = mu - end if model.family.discrete else d(mu) - np.where(model.y == end, 0.0, d(end))
            sides[rows & (model.w * np.abs(left) < negligible)] = np.sign(edge)
    return sides


def find_separation(model: Model, beta: Array, slack: float) -> Separation | None:
    """Keeps those of the nearly separated rows that a direction can move while it holds all others still."""
    sides = nearly_separated(model, model.predictor(beta), slack)
    while sides.any():
        others = np.flatnonzero(sides == 0)
        # A sample of full rank settles the matter without a copy of the design.
        if len(others) > 10_000 and not find_basis(model.X[others[spread_sample(len(others), 16)]]).null.size:
            break
        rest = find_basis(model.X[others])
        if not rest.null.size:
            break
        rows = np.flatnonzero(sides)
        rows = rows[(movable := ~rest.estimable(model.X[rows]))]
        cone = _unit(sides[rows, None] * (model.X[rows] @ rest.null))
        inside = np.delete(beta, rest.kept)
        if not (moving := cone @ inside > RIGHT_ANGLE * np.linalg.norm(inside)).all():
            moving, inside = _widest_direction(cone)
        if movable.all() and moving.all():
            return Separation(sides, rest, np.unique(cone, axis=0), inside)
        sides = np.where(np.isin(np.arange(len(sides)), rows[moving]), sides, 0.0)
    return None


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _widest_direction(cone: Array) -> tuple[Mask, Array]:
    """The z with cone @ z >= 0 that makes as many rows as possible positive, and those rows."""
    from scipy import sparse
    from scipy.optimize import linprog

    distinct, which = np.unique(cone, axis=0, return_inverse=True)
    n, p = distinct.shape
    bounds: Any = [(None, None)] * p + [(0, 1)] * n
    constraints: Matrix = sparse.hstack([sparse.csr_array(-distinct), sparse.eye_array(n)])
    result = linprog(
        np.append(np.zeros(p), -np.ones(n)),
        A_ub=constraints,
        b_ub=np.zeros(n),
        bounds=bounds,
    )
    solution = np.zeros(n + p) if result.x is None else result.x
    return solution[p:][which] > 0.5, solution[:p]


def _has_direction(cone: Array, fixed: Array) -> bool:
    """Whether some z has cone @ z >= 1 and fixed @ z = 0. Rows join the program as they are violated."""
    from scipy.optimize import linprog

    rows = np.arange(min(len(cone), 50))
    while True:
        result = linprog(np.zeros(len(fixed)), -cone[rows], -np.ones(len(rows)), [fixed], [0], (None, None))
        if result.x is None:
            return False
        margins = cone @ result.x
        if margins.min() > 0.5:
            return True
        rows = np.union1d(rows, np.argsort(margins)[:50])
