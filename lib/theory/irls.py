"""Iteratively reweighted least squares, from chapter 7.

A link's `slope` is d mu / d eta = 1 / g'(mu). `model.gram(W)` is X' W X, and `solve(A, b)` is A^-1 b.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from lib.numerics.arrays import TINY, Array
from lib.numerics.matrices import solve
from lib.numerics.newton import Iterate, Quadratic, halved_until_lower, judged
from lib.theory.model import Model

# For each row at weight w = 1: the unit deviance, the derivative of the log-likelihood in eta, and W.
RowTerms = tuple[Array, Array, Array]


def first_step(model: Model, mu: Array) -> Array:
    """A first beta from guessed means: the regression of the working response u on X, with working weights W."""
    eta = model.link.predictor(mu)
    slope = model.link.slope(eta)
    u = eta + (model.y - mu) / slope
    W = model.w * slope**2 / model.family.unit_variance(mu)
    return solve(model.gram(W), (W * (u - model.offset)) @ model.X)


def reweight(model: Model, eta: Array) -> RowTerms:
    """d(y; mu), (y - mu) / {g'(mu) V(mu)} and 1 / {g'(mu)^2 V(mu)}."""
    family, link, y = model.family, model.link, model.y
    mu = link.mean(eta)
    d, V = family.unit_deviance(y, mu), family.unit_variance(mu)
    if link is family.canonical_link:  # g'(mu) = 1 / V(mu)
        return d, y - mu, V
    slope = link.slope(eta)
    factor = slope / np.maximum(V, TINY)  # V can round to 0
    return d, (y - mu) * factor, slope * factor


def score_equations(model: Model, beta: Array, reweight: Callable[..., RowTerms] = reweight) -> Quadratic:
    """The deviance D, the score l'(beta) and the information X' W X. Outside the model, D is infinite."""
    eta = model.predictor(beta)
    d, score, W = reweight(model, eta)
    sums = Quadratic(d @ model.w, (model.w * score) @ model.X, model.gram(model.w * W))
    return sums.where_valid(model.allows(eta))


def irls(
    model: Model,
    beta: Array,
    resolution: Array | float,
    equations: Callable[..., Quadratic] = score_equations,
) -> Iterator[Iterate]:
    """Each guess in turn, beta + (X' W X)^-1 l'(beta), until the deviance has stopped falling.

    This is the regression of `first_step` again and again, written as Fisher scoring. `resolution` is a deviance
    too small to matter. An iterate's `point` is its beta.
    """
    at = partial(equations, model)
    here, halvings, iterate = at(beta), 0, None
    while True:
        step = solve(here.information, here.score)
        iterate = judged(beta, here, step, halvings, iterate, resolution)
        yield iterate
        if not iterate.moving.any():
            return
        beta, here, halvings = halved_until_lower(at, iterate, resolution)
