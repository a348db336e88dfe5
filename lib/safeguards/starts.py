"""Starting values, so that a user never has to give any."""

from dataclasses import replace

import numpy as np

from lib.numerics.arrays import Array, dense
from lib.numerics.gram import gram
from lib.numerics.newton import Quadratic, newton_step
from lib.theory.likelihood import Model


class NoValidMeansError(ValueError):
    """No coefficients give means that the family and the link allow."""


def guess_from_data(model: Model) -> Array:
    """One IRLS step from mu = y."""
    return _regress(model, _means_near_data(model, _typical_mean(model)))


def first_guess(model: Model) -> Array:
    """A start with valid means: the guess from the data, or a constant mean where that fits better."""
    centre, guess = _typical_mean(model), guess_from_data(model)
    guess_deviance = model.deviance(guess)
    if (guess_deviance <= model.family.unit_deviance(model.y, centre) @ model.w).all():
        return guess
    level = _regress(model, np.broadcast_to(centre, model.y.shape), weighted=False)
    level_deviance = model.deviance(level)
    best = np.where((guess_deviance <= level_deviance)[..., None], guess, level)
    invalid = np.isinf(np.minimum(guess_deviance, level_deviance))
    return np.where(invalid[..., None], _interior_point(model, centre), best) if invalid.any() else best


def scattered_guesses(model: Model, best: Array, count: int) -> Array:
    """Fits that each trust a random few of the rows, drawn towards `best` until their means are valid.

    `model.y` and `best` may be stacks; the guesses come back as `count` consecutive stacks of that size.
    """
    y, best = np.atleast_2d(model.y), np.atleast_2d(best)
    many = replace(model, y=np.tile(y, (count, 1)))
    trust = np.exp(4 * np.random.default_rng(0).standard_normal((count, y.shape[1])))
    mu = _means_near_data(many, _typical_mean(many))
    guesses = _regress(many, mu, weighted=False, trust=np.repeat(trust, len(y), axis=0))
    anchors = np.tile(best, (count, 1))
    for remaining in reversed(range(12)):
        invalid = np.isinf(many.deviance(guesses))
        if not invalid.any():
            break
        guesses[invalid] = (guesses[invalid] + anchors[invalid]) / 2 if remaining else anchors[invalid]
    return guesses


def _typical_mean(model: Model) -> Array:
    lower, upper = model.means
    average = (np.clip(model.y, lower, upper) @ model.w / model.w.sum())[..., None]
    fallback = np.clip(lower + 0.5 / model.w.sum(), None, (lower + upper) / 2)
    return np.where(average <= lower, fallback, np.where(average >= upper, upper - fallback, average))


def _means_near_data(model: Model, centre: Array) -> Array:
    """y, moved inside the space of means where it is on an edge: by half an event, if it is a count."""
    mu = model.y
    most = 0.5 / model.w if model.family.discrete else np.inf
    lower, upper = model.means
    if np.isfinite(lower):
        mu = np.maximum(mu, lower) + (mu <= lower) * np.minimum((centre - lower) / 2, most)
    if np.isfinite(upper):
        mu = np.minimum(mu, upper) - (mu >= upper) * np.minimum((upper - centre) / 2, most)
    return mu


def _regress(model: Model, mu: Array, weighted: bool = True, trust: Array | float = 1.0) -> Array:
    """Least squares of g(mu) on X; if `weighted`, the IRLS step from mu with its working response."""
    eta = model.link.predictor(mu)
    weights, target = model.w * trust, eta - model.offset
    if weighted:
        slope = model.link.slope(eta)
        weights = weights * slope**2 / model.family.unit_variance(mu)
        target = target + (model.y - mu) / slope
    return newton_step(Quadratic(np.zeros(()), (weights * target) @ model.X, gram(model.X, weights)))


def _interior_point(model: Model, centre: Array) -> Array:
    """Coefficients that keep every eta as far inside its range as a linear program can."""
    from scipy.optimize import linprog

    lower, upper = model.predictors
    rows = np.unique(np.column_stack([dense(model.X), model.offset]), axis=0)
    X, offset = rows[:, :-1], rows[:, -1]
    sides = [(sign, edge) for sign, edge in ((-1, lower), (1, upper)) if np.isfinite(edge)]
    if sides:
        room = min(np.abs(model.link.predictor(centre) - edge).min() for _, edge in sides) or 1.0
        scale = np.abs(X).max(axis=0)
        result = linprog(
            np.append(np.zeros(X.shape[1]), -1),
            A_ub=np.vstack([np.column_stack([sign * X / scale, np.ones(len(X))]) for sign, _ in sides]),
            b_ub=np.concatenate([sign * (edge - offset) / room for sign, edge in sides]),
            bounds=[(None, None)] * X.shape[1] + [(0, 1)],
        )
        if result.x is not None and result.x[-1] > 1e-9:
            return np.asarray(result.x[:-1] * room / scale)
    raise NoValidMeansError(
        f"No coefficients give every row a valid {model.family.name} mean under the {model.link.name} link. "
        "Add an intercept, check the offset, or use the family's default link."
    )
