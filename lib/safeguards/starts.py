"""Starting values, so that a user never has to give any."""

import numpy as np

from lib.numerics.arrays import Array, dense, spread_sample
from lib.numerics.matrices import solve
from lib.safeguards.iteration import iterates, last
from lib.safeguards.rounding import deviance
from lib.theory.irls import first_step
from lib.theory.model import Model

# A linear program's margin below this, as a share of the room that a typical mean has, is its own rounding.
NO_ROOM = 1e-9


class NoValidMeansError(ValueError):
    """No coefficients give means that the family and the link allow."""


def starting_point(model: Model) -> Array:
    """`first_guess`, or for a large fit two steps on a sample of its rows."""
    n, p = model.X.shape
    stride = min(n // max(2000, 100 * p), 16)
    if stride < 4:
        return first_guess(model)
    sample = model.rows(spread_sample(n, stride))
    found = last(iterates(sample, first_step(sample, means_near_data(sample, typical_mean(sample)))), 1)
    return found.point + found.step * (found.promised < found.local.deviance / 10)


def first_guess(model: Model) -> Array:
    """A start with valid means: one IRLS step from mu = y, or a constant mean where that fits better."""
    centre = typical_mean(model)
    guess = first_step(model, means_near_data(model, centre))
    guess_deviance = deviance(model, guess)
    if (guess_deviance <= model.family.unit_deviance(model.y, centre) @ model.w).all():
        return guess
    level = regression_of_link(model, np.broadcast_to(centre, model.y.shape), model.w)
    level_deviance = deviance(model, level)
    best = np.where((guess_deviance <= level_deviance)[..., None], guess, level)
    invalid = np.isinf(np.minimum(guess_deviance, level_deviance))
    return np.where(invalid[..., None], _interior_point(model, centre), best) if invalid.any() else best


def typical_mean(model: Model) -> Array:
    """The average response, moved inside the space of means by half an event if it is on an edge."""
    lower, upper = model.mu_range
    average = (np.clip(model.y, lower, upper) @ model.w / model.w.sum())[..., None]
    fallback = min(lower + 0.5 / model.w.sum(), (lower + upper) / 2)
    return np.where(average <= lower, fallback, np.where(average >= upper, upper - fallback, average))


def means_near_data(model: Model, centre: Array) -> Array:
    """y, moved towards the `centre` where it is on an edge: by half an event, if it is a count."""
    mu, (lower, upper) = model.y, model.mu_range
    most = 0.5 / model.w if model.family.discrete else np.inf
    if np.isfinite(lower):
        mu = np.maximum(mu, lower) + (mu <= lower) * np.minimum((centre - lower) / 2, most)
    if np.isfinite(upper):
        mu = np.minimum(mu, upper) - (mu >= upper) * np.minimum((upper - centre) / 2, most)
    return mu


def regression_of_link(model: Model, mu: Array, weights: Array) -> Array:
    """Weighted least squares of g(mu) on X."""
    return solve(model.gram(weights), (weights * (model.link.predictor(mu) - model.offset)) @ model.X)


def _interior_point(model: Model, centre: Array) -> Array:
    """Coefficients that keep every eta as far inside its range as a linear program can."""
    from scipy.optimize import linprog

    lower, upper = model.eta_range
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
        if result.x is not None and result.x[-1] > NO_ROOM:
            return np.asarray(result.x[:-1] * room / scale)
    raise NoValidMeansError(
        f"No coefficients give every row a valid {model.family.name} mean under the {model.link.name} link. "
        "Add an intercept, check the offset, or use the family's default link."
    )
