"""The maximum of a model's likelihood: start, iterate, and look closer only if something is amiss."""

from dataclasses import replace
from functools import partial

import numpy as np

from lib.numerics import matrices
from lib.numerics.arrays import Array, Mask
from lib.numerics.newton import Iterate, Quadratic
from lib.safeguards import iteration
from lib.safeguards.aliasing import Basis, find_basis
from lib.safeguards.edges import face, follow_barrier, near_edge, open_edges
from lib.safeguards.iteration import last, minimise, newton, sums_for
from lib.safeguards.rounding import deviance, in_far_tail, resolution, row_terms, unit_deviances
from lib.safeguards.separation import find_separation, nearly_separated
from lib.safeguards.several_maxima import SAME_MAXIMUM, highest_maximum, start_count
from lib.safeguards.solution import ConvergenceError, Solution
from lib.safeguards.starts import NoValidMeansError, first_guess, starting_point
from lib.theory.irls import irls
from lib.theory.model import Model

# The share of the deviance that may be left to gain after iterations that have converged, and that have not.
SETTLED, UNSETTLED = 1e-8, 1e-2
# An eigenvalue of the scaled information that cannot be told from 0.
SINGULAR = 1e-9
# From this many rows a last pass is saved if the last step moves no eta enough to change a weight's sixth digit.
MANY_ROWS, UNFELT_STEP = 5000, 2e-6
# Against an edge Newton's steps only shrink, so the barrier takes over after this many.
STEPS_TO_EDGE = 10


@np.errstate(all="ignore")
def solve(model: Model, start: Array | None = None) -> Solution:
    """Maximises the likelihood. `start` is only a hint."""
    basis = find_basis(model.X)
    reduced = model if basis.X is model.X else replace(model, X=basis.X)
    beta = starting_point(reduced) if start is None else basis.from_beta @ start
    found = last(irls(reduced, beta, resolution(reduced), sums_for(reduced)), iteration.SCORING_STEPS)
    eta = reduced.predictor(found.point)
    amiss = _unsettled(reduced, found) or near_edge(reduced, eta) or in_far_tail(reduced, eta).any()
    slack = SETTLED * float(found.local.deviance)
    if model.concave and not (amiss or _seems_separated(reduced, found.point, eta, slack)):
        return _interior(model, basis, reduced, found, scored=True)
    return _investigated(model, basis, reduced, found.point)


def solve_if_valid(model: Model, start: Array | None = None) -> Solution:
    """`solve` for a rival model. If that has no valid means, its deviance is infinite."""
    try:
        return solve(model, start)
    except NoValidMeansError:
        return _without_estimates(model, np.inf)


def doubtful(model: Model, found: Iterate, eta: Array) -> Mask:
    """Whether the iterations may have ended elsewhere than at an interior maximum, for one fit or a stack."""
    separated = nearly_separated(model, eta, SETTLED * found.local.deviance[..., None]).any(axis=-1)
    return _unsettled(model, found) | near_edge(model, eta) | separated


def last_step(model: Model, found: Iterate, scored: bool = False) -> tuple[Array, Quadratic, Mask]:
    """beta after one more step, the expected information there, and whether it is a maximum and not a saddle.

    `scored` says that the iterate already has the expected information.
    """
    step, is_maximum = found.step, found.converged
    large = model.concave and len(model.w) >= MANY_ROWS and np.isinf(model.edges).all()
    if large and scored and np.abs(model.X @ step.T).max() < UNFELT_STEP:
        return found.point + step, found.local, is_maximum
    if not large and model.link is not model.family.canonical_link and step.shape[-1]:
        observed = sums_for(model, partial(row_terms, observed=True))(model, found.point)
        is_maximum = is_maximum & (matrices.principal_axes(observed.information)[0][..., 0] > -SINGULAR)
        step = matrices.solve(observed.information, observed.score)
    local = sums_for(model, row_terms)(model, found.point + step)
    return found.point + step, local, is_maximum & np.isfinite(local.deviance)


def _interior(model: Model, basis: Basis, reduced: Model, found: Iterate, scored: bool = False) -> Solution:
    beta, local, is_maximum = last_step(reduced, found, scored)
    if is_maximum and (root := matrices.inverse_root(local.information)) is not None:
        return Solution(
            model, basis, basis.to_beta @ beta, basis.to_beta @ root, max(float(local.deviance), 0.0)
        )
    error = ConvergenceError(
        f"The fit of the {model.family.name} family with the {model.link.name} link did not converge. Look for "
        "extreme values in the covariates and the offset"
        + ("." if model.link is model.family.link() else f", or try the {model.family.link().name} link.")
    )
    if found.promised <= SETTLED * found.local.deviance < np.inf:
        error.deviance = float(found.local.deviance)
    raise error


def _investigated(model: Model, basis: Basis, reduced: Model, beta: Array) -> Solution:
    """Goes on from `beta`, and considers in turn other maxima, separation and a finite edge."""
    has_edges, starts = bool(open_edges(reduced)), start_count(reduced)
    steps = STEPS_TO_EDGE if has_edges else iteration.NEWTON_STEPS
    found = last(newton(reduced, beta), steps)
    if np.isinf(found.local.deviance) or not (found.converged or has_edges):
        found = minimise(reduced, first_guess(reduced), steps)
    found = highest_maximum(reduced, found, starts, steps)

    beta, lowest, pinned = found.point, float(found.local.deviance), None
    if has_edges and (not found.converged or near_edge(reduced, reduced.predictor(beta))):
        beta, pinned = follow_barrier(reduced, beta)
        lowest = float(deviance(reduced, beta))
    slack = (
        UNSETTLED * (lowest + 1) if model.family.discrete and _unsettled(reduced, found) else SETTLED * lowest
    )
    limit = _separated(model, basis, (basis.to_beta @ beta)[basis.kept], slack)
    if limit and limit.deviance <= lowest * (1 + SAME_MAXIMUM) + resolution(model):
        return limit
    if pinned is not None and not np.isnan(pinned).all():
        return _on_edge(model, basis, reduced, beta, pinned)
    return _interior(model, basis, reduced, found if pinned is None else minimise(reduced, beta))


def _seems_separated(model: Model, beta: Array, eta: Array, slack: float) -> bool:
    """In a large fit some rows are always nearly separated, so it pays to look for a direction before going on."""
    suspect = bool(nearly_separated(model, eta, slack).any())
    return suspect and (len(model.w) < MANY_ROWS or find_separation(model, beta, slack) is not None)


def _unsettled(model: Model, found: Iterate) -> Mask:
    """Unconverged, or halted by a singular information: how separation ends under a heavy-tailed link."""
    if model.link is model.family.canonical_link or not found.point.shape[-1]:
        return ~found.converged
    return ~found.converged | (matrices.principal_axes(found.local.information)[0][..., 0] < SINGULAR)


def _separated(model: Model, basis: Basis, beta: Array, slack: float) -> Solution | None:
    columns = replace(model, X=model.X[:, basis.kept]) if basis.null.size else model
    if (separation := find_separation(columns, beta, slack)) is None:
        return None
    remaining = separation.sides == 0
    rest, pinned = _solve_remaining(model.rows(remaining)), None
    if rest.pinned is not None:
        pinned = np.full(len(remaining), np.nan)
        pinned[remaining] = rest.pinned
    return _with_deviance(Solution(model, basis, rest.beta, rest.root, np.nan, separation, pinned))


def _on_edge(model: Model, basis: Basis, reduced: Model, beta: Array, pinned: Array) -> Solution:
    on_face, origin, directions = face(reduced, beta, pinned)
    rest = _solve_remaining(on_face, np.zeros(directions.shape[1]))
    if rest.pinned is not None:
        pinned[np.isnan(pinned)] = rest.pinned
    beta, root = basis.to_beta @ (origin + directions @ rest.beta), basis.to_beta @ directions @ rest.root
    return _with_deviance(Solution(model, basis, beta, root, np.nan, pinned=pinned))


def _solve_remaining(model: Model, start: Array | None = None) -> Solution:
    return solve(model, start) if len(model.w) else _without_estimates(model, 0.0)


def _without_estimates(model: Model, deviance: float) -> Solution:
    p = model.X.shape[1]
    return Solution(model, find_basis(model.X), np.zeros(p), np.zeros((p, 0)), deviance)


def _with_deviance(solution: Solution) -> Solution:
    return replace(solution, deviance=float(unit_deviances(solution.model, solution.eta) @ solution.model.w))
