"""A search for a higher maximum, where the likelihood is not known to be concave."""

from dataclasses import replace

import numpy as np

from lib.numerics.arrays import Array, dense
from lib.numerics.newton import Iterate
from lib.safeguards.iteration import minimise
from lib.safeguards.rounding import deviance, resolution
from lib.safeguards.starts import means_near_data, regression_of_link, typical_mean
from lib.theory.model import Model

# The further starts cost rows x (columns + 10)^2 each, and get fewer so that all of them stay within the budget.
MOST_STARTS, BUDGET = 48, 2e8
# Enough steps to tell which maximum a start leads to.
TRIAL_STEPS = 40
# Two deviances closer than this share belong to the same maximum.
SAME_MAXIMUM = 1e-9


def start_count(model: Model) -> int:
    n, p = model.X.shape
    return 0 if model.concave or not p else int(min(MOST_STARTS, BUDGET // (n * (p + 10) ** 2)))


def highest_maximum(model: Model, found: Iterate, starts: int, steps: int) -> Iterate:
    """The best of the maximum that was `found` and those reached from scattered starts."""
    if not starts or np.isinf(found.local.deviance).all():
        return found
    many = replace(model, X=dense(model.X), y=np.tile(model.y, (starts, 1)))
    others = minimise(many, _scattered(many, np.atleast_2d(found.point), starts), min(steps, TRIAL_STEPS))
    deviances = others.local.deviance.reshape(starts, -1)
    better = deviances.min(0) < found.local.deviance * (1 - SAME_MAXIMUM) - resolution(model)
    if not better.any():
        return found
    best = others.point.reshape(*deviances.shape, -1)[deviances.argmin(0), np.arange(deviances.shape[1])]
    return minimise(model, np.where(better[:, None], best, found.point).reshape(found.point.shape), steps)


def _scattered(many: Model, valid: Array, starts: int) -> Array:
    """Fits that each trust a random few of the rows, drawn towards a `valid` point until their means are valid."""
    trust = np.exp(4 * np.random.default_rng(0).standard_normal((starts, len(many.w))))
    mu = means_near_data(many, typical_mean(many))
    guesses = regression_of_link(many, mu, many.w * np.repeat(trust, len(valid), axis=0))
    anchors = np.tile(valid, (starts, 1))
    for remaining in reversed(range(12)):
        if not (invalid := np.isinf(deviance(many, guesses))).any():
            break
        guesses[invalid] = (guesses[invalid] + anchors[invalid]) / 2 if remaining else anchors[invalid]
    return guesses
