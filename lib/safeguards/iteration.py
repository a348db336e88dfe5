"""IRLS for hard and large cases: Newton's method when scoring is slow, and the sums taken in blocks of rows."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import islice

import numpy as np

from lib.numerics.arrays import Array, blocks
from lib.numerics.newton import Iterate, Quadratic
from lib.safeguards.rounding import resolution, row_terms
from lib.theory.irls import RowTerms, irls, sums_at, unit_terms
from lib.theory.model import Model

# Scoring is safe far from the maximum, but near it only Newton's method doubles the digits under every link.
SCORING_STEPS, NEWTON_STEPS = 6, 300
# The arrays for this many rows stay in the processor's cache.
BLOCK_ROWS = 10_000
# Weights that differ by a smaller share differ by rounding.
SAME_WEIGHT = 1e-14

Terms = Callable[..., RowTerms]


def last(iterates: Iterable[Iterate], steps: int) -> Iterate:
    return deque(islice(iterates, steps + 1), maxlen=1)[0]


def newton(model: Model, start: Array, terms: Terms = row_terms) -> Iterator[Iterate]:
    """IRLS with the observed information in place of the expected."""
    return irls(model, start, resolution(model), sums_for(model, partial(terms, observed=True)))


def iterates(model: Model, start: Array, terms: Terms = row_terms) -> Iterator[Iterate]:
    """Fisher scoring and then, if that is slow to converge, Newton's method."""
    for count, iterate in enumerate(irls(model, start, resolution(model), sums_for(model, terms))):
        if count == SCORING_STEPS and not iterate.converged.all():
            break
        yield iterate
    if not iterate.converged.all():
        yield from islice(newton(model, iterate.point, terms), NEWTON_STEPS)


def minimise(model: Model, start: Array, steps: int = NEWTON_STEPS, terms: Terms = row_terms) -> Iterate:
    return last(iterates(model, start, terms), SCORING_STEPS + steps)


def sums_for(model: Model, terms: Terms = unit_terms) -> Callable[[Model, Array], Quadratic]:
    """`sums_at` with these terms, arranged to be quick for this model."""
    large = isinstance(model.X, np.ndarray) and len(model.w) > BLOCK_ROWS
    if not large and model.y.ndim == 1:
        return partial(sums_at, terms=terms)
    parts = (
        [_remembering(model.rows(rows)) for rows in blocks(len(model.w), cells=BLOCK_ROWS)]
        if large
        else [model]
    )
    each = [
        _for_stack(part, terms) if model.y.ndim > 1 else partial(sums_at, part, terms=terms) for part in parts
    ]
    return lambda _, beta: reduce(Quadratic.plus, (equations(beta) for equations in each))


def _remembering(model: Model) -> Model:
    """With an X' W X that is not computed again for the same W, as in the gamma family with the log link."""
    gram, known = model.gram, [np.full(1, np.nan), np.empty(0)]

    def remembered(W: Array) -> Array:
        same = W.ndim == known[0].ndim == 1 and abs(W[0] / known[0][0] - 1) < SAME_WEIGHT
        if not (same and np.abs(W / known[0] - 1).max() < SAME_WEIGHT):
            known[:] = W, gram(W)
        return known[1]

    vars(model)["gram"] = remembered
    return model


def _for_stack(model: Model, terms: Terms) -> Callable[[Array], Quadratic]:
    """Passes over the fits that have not moved since the last call."""
    known: tuple[Array, Quadratic] | None = None

    def equations(points: Array) -> Quadratic:
        nonlocal known
        if known is None or (moved := (points != known[0]).any(axis=1)).all():
            local = sums_at(model, points, terms)
        else:
            local = Quadratic(*map(np.copy, known[1]))
            fresh = sums_at(replace(model, y=model.y[moved]), points[moved], terms)
            for whole, part in zip(local, fresh, strict=True):
                whole[moved] = part
        known = points, local
        return local

    return equations
