"""Residuals of each kind, for one vector of responses or a stack of them."""

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, row_blocks
from lib.safeguards.solver import Solution
from lib.theory.likelihood import Model

KINDS = ("deviance", "pearson", "response", "working", "quantile")


@np.errstate(all="ignore")
def residuals(model: Model, eta: Array, weights: Array, kind: str) -> Array:
    difference = model.y - model.link.mean(eta)
    if kind == "deviance":
        return np.asarray(np.copysign(np.sqrt(weights * model.unit_deviances(eta)), difference))
    if kind == "pearson":
        return np.asarray(np.sqrt(weights) * model.pearson_residuals(eta))
    if kind == "response":
        return difference
    if kind == "working":
        terms = model.terms(eta, model.y)
        return np.asarray(terms.score / terms.information)
    raise ValueError(f"Unknown kind of residual {kind!r}. Choose one of: {', '.join(KINDS)}.")


def quantile_residuals(model: Model, eta: Array, precision: Array, rng: np.random.Generator) -> Array:
    """Phi^-1(F(y)), with a uniform draw from the step of F at a discrete y. Each tail is taken from its own end."""
    law = model.family.distribution(model.link.mean(eta), precision)
    below, above = law.cdf(model.y), law.sf(model.y)
    if model.family.discrete:
        step, share = law.pmf(model.y), rng.uniform(size=model.y.shape)
        below, above = below - share * step, above + share * step
    return np.where(below < above, special.ndtri(below), -special.ndtri(above))


@np.errstate(all="ignore")
def leverage(solution: Solution, weights: Array) -> Array:
    """The diagonal of the hat matrix, h = W x' (X' W X)^-1 x; NaN in rows on the boundary."""
    model, root = solution.model, solution.root
    spread = [np.square(model.X[b] @ root).sum(axis=1) for b in row_blocks(*model.X.shape)]
    values = weights * model.terms(solution.eta, model.y).information * np.concatenate(spread)
    return np.where(
        model.predictors.contains(solution.eta), np.where(values > 1 - 1e-10, 1.0, values), np.nan
    )
