"""Profile likelihood: the deviance at its lowest when one linear function x' beta is held fixed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lib.numerics.arrays import Array, dense
from lib.safeguards.edges import largest_within
from lib.safeguards.solution import ConvergenceError, Solution
from lib.safeguards.solver import solve_if_valid
from lib.theory.inference import profile_limit

# The rise in deviance, as a function of the value that is held.
Rise = Callable[[float], float]
# Beyond this many steps a further step is lost in rounding.
FARTHEST = 1e15


def profile_deviance(solution: Solution, x: Array) -> Rise:
    """Holding x' beta moves one column of the design into the offset."""
    model, basis = solution.model, solution.basis
    X, x = basis.X, x @ basis.to_beta
    beta, root = basis.from_beta @ solution.beta, basis.from_beta @ solution.root
    pivot = int(np.argmax(np.abs(x) / abs(X).sum(axis=0)))
    others = np.delete(np.arange(len(x)), pivot)
    column, free = dense(X[:, [pivot]])[:, 0] / x[pivot], X[:, others]
    if x[others].any():
        free = dense(free) - np.outer(column, x[others])
    # d beta / d value = Sigma x / x' Sigma x gives a start that is nearly right.
    trace = (
        root @ (x @ root) / np.sum((x @ root) ** 2) if (x @ root).any() and not solution.on_boundary else None
    )

    def rise(value: float) -> float:
        start = None if trace is None else (beta + trace * (value - x @ beta))[others]
        held = replace(model, X=free, offset=model.offset + value * column)
        return reached(lambda: solve_if_valid(held, start).deviance) - solution.deviance

    return rise


def reached(search: Callable[[], float]) -> float:
    """The deviance that a search gives, or the one at which it levelled off while its parameters ran on."""
    try:
        return search()
    except ConvergenceError as error:
        if error.deviance is None:
            raise
        return error.deviance


def profile_interval(
    solution: Solution, x: Array, rise_of: Callable[[Array], Rise], critical: float, reach: float = np.inf
) -> tuple[float, float]:
    """The values of x' beta at which the deviance has risen by less than `critical`^2.

    A limit more than `reach` Wald half-widths away counts as infinite. So does an infinite estimate, whose other
    limit is sought from a finite value inside the interval.
    """
    (estimate,), (se,) = solution.estimate(x[None])
    if np.isnan(critical) or np.isnan(estimate):
        return (np.nan, np.nan) if np.isnan(critical) else (-np.inf, np.inf)
    if critical == 0 or not x.any():
        return estimate, estimate
    rise, step = rise_of(x), se * critical if se > 0 else _modest_step(solution, x)
    if np.isfinite(estimate):
        return interval_around(rise, estimate, step, critical, reach)
    inside, step = 0.0, np.copysign(step, estimate)
    while rise(inside) >= critical**2 and abs(inside) < FARTHEST * abs(step):
        inside = 2 * inside + step
    lower, upper = sorted([profile_limit(rise, inside, -step, critical), estimate])
    return lower, upper


def interval_around(
    rise: Rise, estimate: float, step: float, critical: float, reach: float
) -> tuple[float, float]:
    def limit(side: float) -> float:
        found = profile_limit(rise, estimate, side, critical, bound := estimate + reach * side)
        return side * np.inf if found == bound else found

    return limit(-step), limit(step)


def profile_intervals(solution: Solution, rows: Array, critical: float) -> Array:
    """`profile_interval` for each row x of a generalized linear model. On a finite edge they are found together."""
    model, basis = solution.model, solution.basis
    # In these cases the deviance rises without limit in every direction.
    bounded = model.concave or model.family.discrete
    if solution.pinned is None or solution.separation or not (bounded and critical > 0):
        limits = [
            profile_interval(solution, x, lambda x: profile_deviance(solution, x), critical) for x in rows
        ]
        return np.reshape(limits, (-1, 2))
    steps = np.array([_modest_step(solution, x) or 1.0 for x in rows])[:, None]
    scaled, beta = rows @ basis.to_beta / steps, basis.from_beta @ solution.beta
    ceiling = solution.deviance + critical**2
    ends = largest_within(replace(model, X=basis.X), beta, np.vstack([-scaled, scaled]), ceiling)
    return np.maximum(ends.reshape(2, -1).T, np.outer(scaled @ beta, [-1, 1])) * [-1, 1] * steps


def _modest_step(solution: Solution, x: Array) -> float:
    """A change in x' beta that moves eta by a modest amount, for when there is no standard error."""
    kept, model = solution.basis.kept, solution.model
    reach = dense(abs(model.X[:, kept]).max(axis=0)).ravel()
    finite = np.abs(solution.eta[np.isfinite(solution.eta)])
    scale = (finite.max(initial=0) or 1.0) if np.isfinite(model.edges).any() else 1.0
    return float(scale * np.max(np.abs(x[kept]) / reach) / 2)
