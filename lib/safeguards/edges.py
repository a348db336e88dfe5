"""Maxima on an edge that eta reaches at a finite value, such as mu = 0 under an identity link.

They are approached from inside, behind the barrier -2 sum ln(gap), where `gap` is each eta's distance to the edge.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from lib.numerics.arrays import Array, Mask, blocks, dense
from lib.numerics.newton import Quadratic
from lib.safeguards.aliasing import find_basis
from lib.safeguards.iteration import NEWTON_STEPS, last, minimise
from lib.safeguards.rounding import deviance, row_terms
from lib.safeguards.separation import NEGLIGIBLE, reachable
from lib.safeguards.starts import first_guess
from lib.theory.irls import RowTerms, irls, sums_at
from lib.theory.model import Model

# As shares of the largest gap: one that suggests a maximum on the edge, and one that has nothing left to shrink by.
NARROW, ROUNDED_GAP = 1e-4, 1e-11
# The barrier's heights, as shares of the deviance. The last moves the deviance by about its rounding error.
HEIGHTS = 50.0 ** -np.arange(1, 8)
# The same for a limit, as shares of a modest change in it, and how closely each of them is followed.
LIMIT_RATIO, CENTRED = 10, 1e-2
LIMIT_HEIGHTS = float(LIMIT_RATIO) ** -np.arange(1, 9)


def open_edges(model: Model) -> list[tuple[float, Mask]]:
    """Each finite edge of eta, with the rows that can reach it without an infinite deviance."""
    ends = zip(model.mu_range, model.edges, strict=True)
    edges = [(edge, reachable(model, end)) for end, edge in ends if np.isfinite(edge)]
    return [(edge, rows) for edge, rows in edges if rows.any()]


def near_edge(model: Model, eta: Array) -> Mask:
    """Whether any eta is suspiciously close to an open edge, for one fit or a stack."""
    near = np.zeros(eta.shape[:-1], dtype=bool)
    for edge, _ in open_edges(model):
        gap = np.abs(eta - edge)
        near |= gap.min(-1) <= NARROW * _widest(model, gap)
    return near


def follow_barrier(model: Model, beta: Array) -> tuple[Array, Array]:
    """Lowers the barrier until it has no effect. Gives beta and, for each row, the edge that it ends on, or NaN."""
    path = [(beta + first_guess(model)) / 2]
    scale = float(deviance(model, path[0]) + NEGLIGIBLE * model.magnitude) / model.w.sum()
    for height in scale * HEIGHTS:
        path.append(minimise(model, path[-1], terms=partial(_behind_barrier, height=height)).point)
    pinned = np.full(len(model.w), np.nan)
    for edge, rows in open_edges(model):
        # The gap of a row that ends on the edge shrinks with the barrier. The last step alone may be too small to take.
        gap, earlier = (np.abs(model.predictor(point) - edge) for point in (path[-1], path[-3]))
        pinned[rows & ((gap < earlier / 2) | (gap < ROUNDED_GAP * _widest(model, gap)))] = edge
    return path[-1], pinned


def face(model: Model, beta: Array, pinned: Array) -> tuple[Model, Array, Array]:
    """The model of the other rows when the pinned ones stay on their edge: beta = origin + directions @ z."""
    on_edge = ~np.isnan(pinned)
    X = dense(model.X[on_edge])
    origin = beta + np.linalg.lstsq(X, pinned[on_edge] - model.predictor(beta)[on_edge])[0]
    directions = find_basis(X).null
    rest = model.rows(~on_edge)
    return replace(rest, X=rest.X @ directions, offset=rest.predictor(origin)), origin, directions


@np.errstate(all="ignore")
def largest_within(model: Model, beta: Array, rows: Array, ceiling: float) -> Array:
    """The largest x' b for each row x, among valid b with a convex deviance below the `ceiling`, as at `beta`.

    It minimises -2 x' b / height - 2 ln(ceiling - D) + barrier, for all rows at once and ever smaller heights.
    """
    model, inward = replace(model, X=dense(model.X)), first_guess(model) - beta
    halfway = (ceiling + row_terms(model, model.predictor(beta))[0] @ model.w) / 2
    while deviance(model, beta + inward) > halfway:
        inward = inward / 2
    start, per_row = beta + inward, replace(model, w=np.ones(len(model.w)))

    def equations(_: Model, points: Array, pull: Array) -> Quadratic:
        D, score, information = sums_at(model, points, partial(row_terms, observed=True))
        barrier, room = sums_at(per_row, points, _barrier), (ceiling - D)[:, None]
        score = 2 * score / room
        return Quadratic(
            barrier.deviance - 2 * np.log(room[:, 0]) - 2 * (pull * (points - start)).sum(axis=1),
            barrier.score + score + pull,
            barrier.information + 2 * information / room[..., None] + score[:, None] * score[..., None],
        ).infinite_unless()

    largest = []
    for some in blocks(len(rows), model.X.size, 2**16):
        points = ahead = np.tile(start, (len(rows[some]), 1))
        for height in LIMIT_HEIGHTS:
            pulled = partial(equations, pull=rows[some] / height)
            ahead = np.where(np.isfinite(pulled(model, ahead).deviance)[:, None], ahead, points)
            centred = last(irls(model, ahead, CENTRED, pulled), NEWTON_STEPS)
            # The path is nearly linear in the height, so its next point can be foreseen.
            points, ahead = centred.point, centred.point + (centred.point - points) / LIMIT_RATIO
        largest.append((rows[some] * ahead).sum(axis=1))
    return np.concatenate(largest)


def _widest(model: Model, gap: Array) -> Array:
    """The largest gap, which for counts is at least what one event would give."""
    return np.maximum(gap.max(-1), model.family.discrete / model.w.sum())


def _barrier(model: Model, eta: Array) -> RowTerms:
    d, score, W = np.zeros((3, *eta.shape))
    for edge, rows in open_edges(model):
        gap = eta - edge
        d, score, W = d - 2 * rows * np.log(np.abs(gap)), score + rows / gap, W + rows / gap**2
    return d, score, W


def _behind_barrier(model: Model, eta: Array, height: float, observed: bool = False) -> RowTerms:
    terms = zip(row_terms(model, eta, observed), _barrier(model, eta), strict=True)
    d, score, W = (own + height * barrier for own, barrier in terms)
    return d, score, W
