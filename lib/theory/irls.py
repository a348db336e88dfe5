"""Iteratively reweighted least squares, from chapter 7.

    link.predictor(mu)  g(mu)                            model.predictor(beta)  offset + X beta
    link.mean(eta)      g^-1(eta)                        model.gram(W)          X' W X
    link.slope(eta)     d mu / d eta = 1 / g'(mu)        v @ model.X            X' v
    unit_variance(mu)   V(mu), the variance function     unit_deviance(y, mu)   d(y; mu)

Several responses can be fitted at once, each with its own beta. That is all that `.any()`, `np.where` and `[..., None]`
are for: a response that has converged stays put.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lib.numerics.arrays import TINY, Array
from lib.numerics.matrices import solve
from lib.numerics.newton import Iterate, Quadratic, check_convergence, halved
from lib.theory.model import Model

RowTerms = tuple[Array, Array, Array]


def first_step(model: Model, mu: Array) -> Array:
    """A first beta from guessed means: the regression of the working response u on X, with working weights W."""
    eta = model.link.predictor(mu)
    slope = model.link.slope(eta)
    u = eta + (model.y - mu) / slope
    W = model.w * slope**2 / model.family.unit_variance(mu)
    return solve(model.gram(W), (W * (u - model.offset)) @ model.X)  # (X' W X)^-1 X' W (u - offset)


def unit_terms(model: Model, eta: Array) -> RowTerms:
    """What each row would have at weight w = 1.

    That is its deviance d(y; mu), its score (y - mu) / {g'(mu) V(mu)} and its working weight 1 / {g'(mu)^2 V(mu)}.
    """
    family, link, y = model.family, model.link, model.y
    mu = link.mean(eta)
    d, V = family.unit_deviance(y, mu), family.unit_variance(mu)
    if link is family.canonical_link:  # Then g'(mu) = 1 / V(mu).
        return d, y - mu, V
    slope = link.slope(eta)
    slope_over_V = slope / np.maximum(V, TINY)  # V may have been rounded to 0.
    return d, (y - mu) * slope_over_V, slope * slope_over_V


def sums_at(model: Model, beta: Array, terms: Callable[..., RowTerms] = unit_terms) -> Quadratic:
    """The deviance D, the score l'(beta) and the information X' W X. If a mean is outside its range, D is infinite.

    The three give a quadratic approximation of D at beta.
    A numerically hard fit passes other `terms`, such as more careful ones for probabilities that round to 1.
    """
    eta = model.predictor(beta)
    d, unit_score, unit_W = terms(model, eta)
    score, W = (model.w * unit_score) @ model.X, model.w * unit_W
    return Quadratic(deviance=d @ model.w, score=score, information=model.gram(W)).infinite_unless(
        model.allows(eta)
    )


def irls(
    model: Model, beta: Array, tolerance: Array | float, sums: Callable[..., Quadratic] = sums_at
) -> Iterator[Iterate]:
    """Each guess in turn. The regression of `first_step` is repeated as Fisher scoring, beta + (X' W X)^-1 l'(beta).

    Each is yielded as an `Iterate`: beta as its `point`, its sums, the next `step`, and whether it is still `moving`.
    `tolerance` is a deviance too small to matter. A large fit passes `sums` that take its rows in blocks.
    """
    current, halvings, iterate = sums(model, beta), 0, None
    while True:
        step = solve(current.information, current.score)
        # D starts with the slope -2 step' l' and flattens to 0, so it should fall by about step' l'. The guess has
        # converged when that is negligible, or tiny and no smaller than at the previous. The halvings are only kept.
        iterate = check_convergence(beta, current, step, tolerance, halvings, previous=iterate)
        yield iterate
        if not iterate.moving.any():
            return
        beta, current, halvings = step_with_halving(lambda trial: sums(model, trial), iterate)


def step_with_halving(sums: Callable[[Array], Any], start: Iterate) -> tuple[Array, Any, int]:
    """beta + step, with the step halved until the deviance falls. Gives the new beta, its sums and the halvings."""
    length, halvings = np.where(start.moving, 1.0, 0.0), 0
    while True:
        beta = start.point + length[..., None] * start.step
        trial = sums(beta)
        # A mean has left its range, or D has not fallen by even a trace of what this length promised.
        too_long = start.is_better_than(trial, length)
        if not too_long.any():
            return beta, trial, halvings
        # Once the length is tiny, its half is taken as 0, so the loop ends.
        length, halvings = np.where(too_long, halved(length), length), halvings + 1
