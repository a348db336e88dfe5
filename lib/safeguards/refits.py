"""Fits of one model to many responses at once."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lib.numerics.arrays import Array, Mask, blocks, dense
from lib.numerics.matrices import inverse_root
from lib.safeguards.iteration import minimise
from lib.safeguards.rounding import pearson_residuals
from lib.safeguards.several_maxima import highest_maximum, start_count
from lib.safeguards.solution import Solution
from lib.safeguards.solver import doubtful, last_step, solve
from lib.safeguards.starts import first_guess
from lib.theory.model import Model

# A refit that needs more steps than this is taken out of the stack and looked at alone.
STEPS = 25
CELLS = 2**19


class Refits(NamedTuple):
    """A row for each response. `se` is at dispersion 1."""

    coef: Array
    se: Array
    deviance: Array
    pearson: Array
    on_boundary: Mask
    eta: Array


@np.errstate(all="ignore")
def refit(solution: Solution, model: Model, keep_eta: bool = False) -> Refits:
    """`model` has the columns of the `solution`'s model, and a stack of responses."""
    X, starts = dense(model.X) @ solution.basis.to_beta, start_count(model) // 3
    parts = []
    for some in blocks(len(model.y), X.size * max(starts, 1), CELLS):
        stack = replace(model, y=model.y[some])
        fits = _refit_stack(solution, stack, replace(stack, X=X), starts)
        parts.append(fits if keep_eta else fits._replace(eta=fits.eta[:, :0].copy()))
    return Refits(*map(np.concatenate, zip(*parts, strict=True)))


def _refit_stack(solution: Solution, model: Model, reduced: Model, starts: int) -> Refits:
    basis, count = solution.basis, len(model.y)
    start = (
        first_guess(reduced) if solution.on_boundary else np.tile(basis.from_beta @ solution.beta, (count, 1))
    )
    found = highest_maximum(reduced, minimise(reduced, start, STEPS), starts, STEPS)
    beta, local, is_maximum = last_step(reduced, found, scored=model.link is model.family.canonical_link)
    eta, to_coef = reduced.predictor(beta), basis.to_beta[basis.kept]
    ordinary = is_maximum & ~doubtful(reduced, found, eta)
    coef, se, deviance = beta @ to_coef.T, np.empty(beta.shape), np.maximum(local.deviance, 0)
    if (root := inverse_root(local.information[ordinary])) is None:
        ordinary[:] = False
    else:
        se[ordinary] = np.linalg.norm(to_coef @ root, axis=-1)

    on_boundary, alike = np.zeros(count, dtype=bool), defaultdict(list)
    for row in np.flatnonzero(~ordinary):
        alike[model.y[row].tobytes()].append(row)
    for rows in alike.values():
        single = solve(replace(model, y=model.y[rows[0]]))
        coef[rows], se[rows] = single.estimate(np.eye(model.X.shape[1])[basis.kept])
        deviance[rows], eta[rows], on_boundary[rows] = single.deviance, single.eta, single.on_boundary
    return Refits(coef, se, deviance, pearson_residuals(model, eta) ** 2 @ model.w, on_boundary, eta)
