"""Profile likelihood: the deviance at its lowest when one linear function of beta is held fixed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lib.numerics.arrays import Array, dense
from lib.safeguards.solver import ConvergenceError, Solution, solve
from lib.safeguards.starts import NoValidMeansError


def profile_limit(
    excess: Callable[[float], float], inside: float, step: float, critical: float, bound: float | None = None
) -> float:
    """Where the profile deviance `excess` reaches `critical`^2, from a point `inside` and in the direction of `step`.

    If it never does, the answer is `bound`, the end of the parameter's range, or infinity.
    """
    from scipy.optimize import brentq

    known = {inside: -critical}

    def gap(value: float) -> float:
        # The root of the excess is nearly linear, so the search takes few steps.
        if value not in known:
            known[value] = float(np.sqrt(np.clip(excess(value), 0, 1e4 * critical**2))) - critical
        return known[value]

    for doublings in range(60):
        outside = inside + step
        if bound is not None and (outside - bound) * step > 0:
            outside = bound
        if gap(outside) >= 0:
            return float(brentq(gap, inside, outside, xtol=1e-10 * abs(step), rtol=1e-15))
        levelled_off = doublings > 3 and abs(gap(outside) - gap(inside)) < 1e-6 * abs(gap(outside))
        if outside == bound or levelled_off:
            break
        inside, step = outside, 2 * step
    return float(np.copysign(np.inf, step)) if bound is None else bound


def profile_deviance(solution: Solution, row: Array) -> Callable[[float], float]:
    """The rise in deviance as a function of the value at which row' beta is held."""
    model, basis = solution.model, solution.basis
    X, row = basis.X, row @ basis.to_beta
    beta, root = basis.from_beta @ solution.beta, basis.from_beta @ solution.root
    pivot = int(np.argmax(np.abs(row) / abs(X).sum(axis=0)))
    others = np.delete(np.arange(len(row)), pivot)
    column, free = dense(X[:, [pivot]])[:, 0] / row[pivot], X[:, others]
    if row[others].any():
        free = dense(free) - np.outer(column, row[others])
    # How the other coefficients follow, to first order: a start that is nearly right.
    trace = None if solution.on_boundary else root @ (row @ root) / np.sum((row @ root) ** 2)

    def excess(value: float) -> float:
        start = None if trace is None else (beta + trace * (value - row @ beta))[others]
        try:
            held = solve(replace(model, X=free, offset=model.offset + value * column), start)
        except NoValidMeansError:
            return np.inf
        except ConvergenceError as error:
            if error.deviance is None:
                raise
            return error.deviance - solution.deviance
        return held.deviance - solution.deviance

    return excess


def profile_interval(solution: Solution, row: Array, critical: float) -> tuple[float, float]:
    """The values of row' beta at which the deviance has risen by less than `critical`^2."""
    (estimate,), (se,) = solution.estimate(row[None])
    if np.isnan(critical):
        return np.nan, np.nan
    if np.isnan(estimate):
        return -np.inf, np.inf
    if critical == 0 or not row.any():
        return estimate, estimate
    excess = profile_deviance(solution, row)
    step = se * critical if se > 0 else natural_step(solution, row)
    if np.isfinite(estimate):
        return profile_limit(excess, estimate, -step, critical), profile_limit(
            excess, estimate, step, critical
        )
    return one_sided_interval(excess, estimate, step, critical)


def one_sided_interval(
    excess: Callable[[float], float], estimate: float, step: float, critical: float
) -> tuple[float, float]:
    """An infinite estimate is one limit; the other is sought from a finite value inside the interval."""
    inside, step = 0.0, np.copysign(step, estimate)
    while excess(inside) >= critical**2 and abs(inside) < 1e15 * abs(step):
        inside = 2 * inside + step
    lower, upper = sorted([profile_limit(excess, inside, -step, critical), estimate])
    return lower, upper


def natural_step(solution: Solution, row: Array) -> float:
    """A change in row' beta that moves eta by a modest amount, for when there is no standard error."""
    kept, model = solution.basis.kept, solution.model
    reach = dense(abs(model.X[:, kept]).max(axis=0)).ravel()
    finite = np.abs(solution.eta[np.isfinite(solution.eta)])
    scale = (finite.max(initial=0) or 1.0) if np.isfinite(model.edges).any() else 1.0
    return float(scale * np.max(np.abs(row[kept]) / reach) / 2)
