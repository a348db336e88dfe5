"""Damped Newton steps on a deviance, for one vector of parameters or a stack of them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lib.numerics.arrays import TINY, Array, Mask

TOLERANCE = 1e-13
HALVINGS = 60


class Quadratic(NamedTuple):
    """A deviance (-2 log-likelihood up to a constant; inf outside the model), its score and information."""

    deviance: Array
    score: Array
    information: Array


class Iterate(NamedTuple):
    """A point, the full Newton step from it, and the fall in deviance that this step promises."""

    point: Array
    local: Quadratic
    step: Array
    decrement: Array
    converged: Mask
    halvings: int


def descend(
    evaluate: Callable[[Array], Quadratic],
    start: Array,
    resolution: Array | float = 0.0,
) -> Iterator[Iterate]:
    """Iterates from `start`, halving any step that raises the deviance, until each is converged or stuck.

    Convergence is a decrement below `TOLERANCE` times the deviance, plus `resolution`: what rounding leaves
    of a deviance that should be zero. The caller limits the number of iterates.
    """
    point, local, halvings = start, evaluate(start), 0
    stuck, previous = ~np.isfinite(local.deviance), np.inf
    while True:
        step = newton_step(local)
        decrement = (step * local.score).sum(-1)
        size = np.abs(local.deviance)
        # Cancellation in eta can set a floor, which shows as a tiny decrement that has stopped falling.
        at_floor = (decrement <= 1e-10 * size) & (decrement >= previous)
        converged = ((decrement <= TOLERANCE * size + resolution) | at_floor) & np.isfinite(size)
        yield Iterate(point, local, step, decrement, converged, halvings)
        if (converged | stuck).all():
            return
        ceiling = local.deviance + 1e-10 * size + np.sqrt(size * resolution)
        length = np.where(converged | stuck, 0.0, 1.0)
        for halvings in range(HALVINGS + 1):
            trial = point + length[..., None] * step
            local = evaluate(trial)
            worse = (length > 0) & ~(local.deviance <= ceiling - 1e-4 * length * decrement)
            if not worse.any():
                break
            length = np.where(worse, length / 2 if halvings < HALVINGS - 1 else 0.0, length)
        stuck = (trial == point).all(-1) & (decrement >= previous)
        point, previous = trial, decrement


def newton_step(local: Quadratic) -> Array:
    """information^-1 score. Negative curvature is taken as positive, so that the step leads downhill."""
    information, score = local.information, local.score
    try:
        np.linalg.cholesky(information)
        step = np.linalg.solve(information, score[..., None])[..., 0]
    except np.linalg.LinAlgError:
        values, vectors = principal_axes(information)
        along = (score[..., None, :] @ vectors)[..., 0, :] / np.maximum(np.abs(values), 1e-15)
        step = (vectors @ along[..., None])[..., 0]
    return np.where(np.isfinite(step), step, 0.0)


def principal_axes(information: Array) -> tuple[Array, Array]:
    """Eigenvalues, rising, of the information scaled to a unit diagonal, and their directions (columns)."""
    information = np.where(np.isfinite(information), information, 0.0)
    diagonal = np.abs(np.diagonal(information, axis1=-2, axis2=-1))
    scale = np.where(diagonal > TINY**0.5, diagonal, 1.0) ** -0.5
    values, vectors = np.linalg.eigh(information * scale[..., None] * scale[..., None, :])
    return values, vectors * scale[..., None]


def inverse_root(information: Array) -> Array:
    """S with S S' = information^-1: a covariance in the form that loses the fewest digits."""
    return np.linalg.inv(np.linalg.cholesky(information)).swapaxes(-1, -2)
