"""The maximum of Firth's penalised likelihood, over all of beta or with some of it held."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import null_space

from lib.numerics.arrays import Array, dense
from lib.numerics.matrices import inverse_root
from lib.safeguards.aliasing import find_basis
from lib.safeguards.profiles import Rise
from lib.safeguards.rounding import deviance, row_terms
from lib.safeguards.solution import ConvergenceError, Solution
from lib.safeguards.starts import first_guess
from lib.theory.firth import penalised_sums
from lib.theory.irls import sums_at
from lib.theory.model import Model

# The slopes, per standard error, at which a search stops and at which it has failed.
LEVEL, FAILED = 1e-9, 1e-4
ATTEMPTS, FURTHER = 5, 3
# Changes in eta: the longest first step, and one within which the penalised likelihood is nearly quadratic.
LONGEST_STEP, NEAR = 3.0, 1.0


@np.errstate(all="ignore")
def solve_penalised(model: Model) -> Solution:
    basis = find_basis(model.X)
    reduced, p = replace(model, X=basis.X), basis.X.shape[1]
    beta = lowest(reduced, [first_guess(reduced)], np.eye(p))[0]
    # Near separation a second maximum may lie further out.
    if deviance(reduced, FURTHER * beta) < deviance(reduced, beta) + FURTHER * p:
        beta = lowest(reduced, [beta, FURTHER * beta], np.eye(p))[0]
    root = inverse_root(sums_at(reduced, beta, row_terms).information)
    assert root is not None
    return Solution(model, basis, basis.to_beta @ beta, basis.to_beta @ root, float(deviance(reduced, beta)))


@np.errstate(all="ignore")
def lowest(model: Model, starts: list[Array], directions: Array) -> tuple[Array, float]:
    """Where the penalised deviance is lowest among start + `directions` z, and its value."""
    ends = []
    for point in starts:
        for _ in range(ATTEMPTS):
            point, value, slope = _descent(model, point, directions)
            if slope < FAILED:
                ends.append((point, value))
                break
    if not ends:
        raise ConvergenceError("Firth's fit did not converge. Look for extreme values in the covariates.")
    return min(ends, key=lambda end: end[1])


def _descent(model: Model, start: Array, directions: Array) -> tuple[Array, float, float]:
    """The penalty's own curvature would cost n p^3, so a quasi-Newton method learns it on the way."""
    from scipy.optimize import minimize

    sums = partial(penalised_sums, model, terms=row_terms)
    local = sums(start)
    scale = inverse_root(directions.T @ local.information @ directions)
    if scale is None or np.isinf(local.deviance) or not scale.size:
        return start, float(local.deviance), 0.0
    # Where every W is tiny, a standard error is no measure of a safe step.
    axes = directions @ scale / max(np.abs(model.X @ (directions @ scale)).max() / LONGEST_STEP, 1)

    def half_deviance(z: Array) -> tuple[float, Array]:
        here = sums(start + axes @ z)
        return float(here.deviance) / 2, -here.score @ axes

    found = minimize(
        half_deviance, np.zeros(len(scale)), jac=True, method="BFGS", options={"gtol": FAILED / 10}
    )
    # The last digits are lost in the deviance, but not in the score.
    z, slope, inverse = found.x, found.jac, np.asarray(found.hess_inv)
    while LEVEL < np.abs(slope).max() < FAILED:
        next_slope = half_deviance(next_z := z - inverse @ slope)[1]
        if not next_slope @ inverse @ next_slope < slope @ inverse @ slope / 2:
            break
        z, slope = next_z, next_slope
    return start + axes @ z, 2 * float(found.fun), float(np.abs(slope).max())


def penalised_rise(solution: Solution, rows: Array) -> Rise:
    """The rise in penalised deviance when `rows` beta is held at a value. The penalty stays that of all columns."""
    basis = solution.basis
    model, rows = replace(solution.model, X=basis.X), np.atleast_2d(rows) @ basis.to_beta
    beta, root = basis.from_beta @ solution.beta, basis.from_beta @ solution.root
    trace, free = root @ np.linalg.pinv(rows @ root), root @ null_space(rows @ root)
    least = lowest(model, [beta], free[:, :0])[1]

    def rise(value: float | Array) -> float:
        """Far from the estimate there may be several minima, so small and large coefficients are tried too."""
        starts = [beta + trace @ (value - rows @ beta)]
        if np.abs(model.X @ (starts[0] - beta)).max() > NEAR:
            small = np.linalg.lstsq(dense(model.X @ free), model.predictor(starts[0]))[0]
            starts += [starts[0] - free @ small, starts[0] + free @ small]
        return lowest(model, starts, free)[1] - least

    return rise
