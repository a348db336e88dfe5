"""Maxima on an edge that eta reaches at a finite value, such as mu = 0 under an identity link."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lib.numerics.arrays import Array, Mask, dense
from lib.numerics.newton import Iterate
from lib.safeguards.aliasing import find_basis
from lib.theory.likelihood import Model, reachable


def open_edges(model: Model) -> list[float]:
    """The finite edges of eta that some row can reach without an infinite deviance."""
    ends = zip(model.means, model.edges, strict=True)
    return [edge for end, edge in ends if np.isfinite(edge) and reachable(model.family, model.y, end).any()]


def near_edge(model: Model, beta: Array) -> Mask:
    """Whether any eta is suspiciously close to an open edge, for one vector of coefficients or a stack."""
    near = np.zeros(beta.shape[:-1], dtype=bool)
    for edge in open_edges(model):
        gap = np.abs(model.predictor(beta) - edge)
        near |= gap.min(-1) <= 1e-4 * np.maximum(
            gap.max(-1), 1 / model.w.sum() if model.family.discrete else 0
        )
    return near


def follow_barrier(
    model: Model, start: Array, minimise: Callable[[Model, Array], Iterate]
) -> tuple[Array, Array]:
    """Lowers a logarithmic wall at the edges until it has no effect.

    Returns the coefficients and, for each row, the edge that it ended against, or NaN.
    """
    beta = previous = start
    height = float(model.deviance(start) + 1e-10 * model.magnitude) / model.w.sum()
    for power in range(1, 8):
        previous, beta = beta, minimise(replace(model, barrier=height / 50**power), beta).point
    pinned = np.full(len(model.w), np.nan)
    for edge in open_edges(model):
        gap, before = np.abs(model.predictor(beta) - edge), np.abs(model.predictor(previous) - edge)
        pinned[gap < before / 2] = edge
    return beta, pinned


def face(model: Model, beta: Array, pinned: Array) -> tuple[Model, Array, Array]:
    """The model of the other rows when the pinned ones stay on their edge: beta = origin + directions @ z."""
    on_edge = ~np.isnan(pinned)
    X = dense(model.X[on_edge])
    origin = beta + np.linalg.lstsq(X, pinned[on_edge] - model.predictor(beta)[on_edge])[0]
    directions = find_basis(X).null
    rest = model.rows(~on_edge)
    return replace(rest, X=rest.X @ directions, offset=rest.predictor(origin)), origin, directions
