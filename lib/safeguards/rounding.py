"""The formulas of `theory` where floating point would spoil them: means that round to an end of their range."""

from typing import Any

import numpy as np
from scipy.special import ndtri_exp

from lib.numerics.arrays import Array, Mask
from lib.numerics.differences import SHORT_STEP
from lib.numerics.distributions.counts import log_sum_onwards
from lib.theory import residuals
from lib.theory.families import Family
from lib.theory.information import observed_terms
from lib.theory.irls import RowTerms, unit_terms
from lib.theory.model import Model

# A probability this close to 0 or 1 has lost six of its digits in 1 - mu, or soon will in V(mu).
FAR_TAIL = 1e-6
# A relative error of 1e-13 in the means leaves its square in the deviance, or itself in that of a zero count.
RELATIVE_ERROR = 1e-13
# Beyond this normal score a tail probability underflows.
LARGEST_SCORE = 37


def resolution(model: Model) -> Array:
    """A deviance too small to matter: rounding error, or for counts a vanishing share of one event."""
    events = model.family.discrete * np.minimum(model.magnitude, 1)
    return RELATIVE_ERROR**2 * model.magnitude + RELATIVE_ERROR * events


def in_far_tail(model: Model, eta: Array) -> Mask:
    """The rows whose probability needs the link's `logs`."""
    if not (model.family.has_trials and model.link.logs):
        return np.zeros((), dtype=bool)
    lower, upper = model.link.predictor([FAR_TAIL, 1 - FAR_TAIL])
    return (eta < lower) | (eta > upper)


@np.errstate(all="ignore")
def row_terms(model: Model, eta: Array, observed: bool = False) -> RowTerms:
    """`unit_terms` or `observed_terms`, with the binomial's far tails from ln p = ln mu and ln q = ln(1 - mu)."""
    d, score, W = (observed_terms if observed else unit_terms)(model, eta)
    if (tail := in_far_tail(model, eta)).any() and model.link.logs:
        eta, y = eta[tail], np.broadcast_to(model.y, tail.shape)[tail]
        log_p, log_q, log_slope = model.link.logs(eta)
        up, down = np.exp(log_slope - log_p), np.exp(log_slope - log_q)  # d ln p / d eta and -d ln q / d eta
        growth = model.link.bend_at(eta)

        def averaged(success: Array, failure: Array) -> Array:
            return np.where(y > 0, y * success, 0.0) + np.where(y < 1, (1 - y) * failure, 0.0)

        d[tail] = 2 * averaged(np.log(y) - log_p, np.log1p(-y) - log_q)
        score[tail] = averaged(up, -down)
        W[tail] = averaged(up * (up - growth), down * (down + growth)) if observed else up * down
    return d, score, W


def deviance(model: Model, beta: Array) -> Array:
    """D, which is infinite outside the model."""
    eta = model.predictor(beta)
    total = row_terms(model, eta)[0] @ model.w
    return np.where(model.allows(eta) & np.isfinite(total), total, np.inf)


@np.errstate(all="ignore")
def unit_deviances(model: Model, eta: Array) -> Array:
    """d(y; mu) for each row, also where mu is at an end of its range."""
    d = row_terms(model, eta)[0]
    return np.maximum(np.where(model.y == model.mean(eta), 0.0, d) if np.isnan(d).any() else d, 0.0)


@np.errstate(all="ignore")
def pearson_residuals(model: Model, eta: Array) -> Array:
    """(y - mu) / sqrt(V(mu)) for each row."""
    mu = model.link.mean(eta)
    if in_far_tail(model, eta).any() and model.link.logs:
        rest = np.exp(model.link.logs(eta)[1])
        return residuals.pearson_residuals(model.y * rest - (1 - model.y) * mu, mu * rest)
    return residuals.pearson_residuals(model.y - mu, model.family.unit_variance(mu))


@np.errstate(all="ignore")
def quantile_residuals(
    family: Family, law: Any, y: Array, precision: Array, uniform: Array, censored: Mask
) -> Array:
    """Where a tail of the `law` of Y underflows, its logarithm comes from the density and how fast that falls."""
    jump = law.pmf(y) if family.discrete else np.zeros(())
    if not family.discrete and family.mass_at:
        jump = np.where(np.isin(y, family.mass_at), law.cdf(y) - law.cdf(np.nextafter(y, -np.inf)), 0.0)
    scores = residuals.quantile_residuals(law, y, jump, uniform, censored)
    if not (far := np.abs(scores) > LARGEST_SCORE).any():
        return scores
    side = np.sign(scores)
    if family.discrete:
        here, next_one, after = (law.logpmf(y + side * count / precision) for count in range(3))
        beyond = np.where(next_one > -np.inf, log_sum_onwards(next_one, after), -np.inf)
        share = np.log(np.where(side > 0, uniform, 1 - uniform))
        log_tail = np.logaddexp(share + here, beyond + censored * share)
    else:
        h = side * SHORT_STEP * np.where(y == 0, 1.0, np.abs(y))
        log_tail = law.logpdf(y) - np.log((law.logpdf(y - h) - law.logpdf(y + h)) / (2 * np.abs(h)))
        exact = np.where(side > 0, law.logsf(y), law.logcdf(y))
        log_tail = np.where(np.isinf(scores) & np.isinf(exact), log_tail, exact)
    return np.where(far, -side * ndtri_exp(log_tail), scores)
