"""Fits of one model to many responses at once."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lib.numerics.arrays import Array, Mask, dense
from lib.numerics.newton import inverse_root
from lib.safeguards.edges import near_edge
from lib.safeguards.separation import nearly_separated
from lib.safeguards.solver import Solution, guess_count, lowest_minimum, polish, solve, unsettled
from lib.safeguards.starts import first_guess
from lib.theory.likelihood import Model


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
    basis, (n, p) = solution.basis, model.X.shape
    X = dense(model.X) @ basis.to_beta
    guesses = guess_count(model) // 3
    size = max(2**19 // (n * p * max(guesses, 1) + 1), 1)
    chunks = []
    for first in range(0, len(model.y), size):
        chunk = replace(model, y=model.y[first : first + size])
        fits = _refit_chunk(solution, chunk, replace(chunk, X=X), guesses)
        chunks.append(fits if keep_eta else fits._replace(eta=fits.eta[:, :0].copy()))
    return Refits(*map(np.concatenate, zip(*chunks, strict=True)))


def _refit_chunk(solution: Solution, model: Model, reduced: Model, guesses: int) -> Refits:
    basis = solution.basis
    to_coef = basis.to_beta[basis.kept]
    start = (
        first_guess(reduced)
        if solution.on_boundary
        else np.tile(basis.from_beta @ solution.beta, (len(model.y), 1))
    )
    found = lowest_minimum(reduced, start, guesses, steps=25)
    beta, local, is_maximum = polish(reduced, found)
    eta = reduced.predictor(beta)
    plain = is_maximum & ~unsettled(reduced, found) & ~near_edge(reduced, beta)
    plain &= ~nearly_separated(reduced, eta, 1e-8 * local.deviance[:, None]).any(axis=1)
    coef, se, deviance = beta @ to_coef.T, np.empty(beta.shape), np.maximum(local.deviance, 0)
    se[plain] = np.linalg.norm(to_coef @ inverse_root(local.information[plain]), axis=-1)
    on_boundary = np.zeros(len(beta), dtype=bool)

    # The rest get the full analysis of the boundary, once for each distinct response.
    doubtful = defaultdict(list)
    for row in np.flatnonzero(~plain):
        doubtful[model.y[row].tobytes()].append(row)
    for rows in doubtful.values():
        single = solve(replace(model, y=model.y[rows[0]]))
        coef[rows], se[rows] = single.estimate(np.eye(model.X.shape[1])[basis.kept])
        deviance[rows], eta[rows], on_boundary[rows] = single.deviance, single.eta, single.on_boundary
    return Refits(coef, se, deviance, model.pearson_residuals(eta) ** 2 @ model.w, on_boundary, eta)
