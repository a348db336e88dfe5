"""Intervals for the mean of new rows, and for their responses."""

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, Function, Indices, Matrix, dense
from lib.results.estimates import Estimates
from lib.safeguards.profiles import profile_interval
from lib.theory import families, links
from lib.theory.likelihood import Model


@np.errstate(all="ignore")
def means_at(model: Model, eta: Array) -> Array:
    return model.link.mean(np.clip(eta, *model.predictors))


def confidence_limits(fit: Estimates, X: Matrix, offset: Array, level: float) -> Array:
    """Wald limits for eta, or profile limits where it has no standard error, taken to the scale of the mean."""
    eta, se = fit.solution.estimate(X)
    critical = fit.critical_value(level) * np.sqrt(fit.dispersion)
    limits = np.column_stack([eta - critical * se, eta + critical * se])
    if (rest := np.isnan(se)).any():
        distinct, which = np.unique(dense(X[rest]), axis=0, return_inverse=True)
        limits[rest] = np.array([profile_interval(fit.solution, row, critical) for row in distinct])[which]
    return np.sort(means_at(fit.solution.model, limits + offset[:, None]), axis=1)


def prediction_limits(fit: Estimates, eta: Array, se: Array, weights: Array, level: float) -> Array:
    """Quantiles of a new mean Y, mixed over the uncertainty of eta and of an estimated dispersion.

    eta is taken as normal and sigma^2 as s^2 f / chi^2(f), which for the normal linear model is the exact t interval.
    """
    model, critical = fit.solution.model, fit.critical_value(level)
    if model.family is families.normal and model.link is links.identity:
        half_width = critical * np.sqrt(fit.dispersion * (se**2 + 1 / weights))
        return np.column_stack([eta - half_width, eta + half_width])
    distinct, which = np.unique(np.column_stack([eta, se, weights]), axis=0, return_inverse=True)
    chunks = np.array_split(distinct, len(distinct) // 500 + 1)
    return np.vstack([_mixture_limits(fit, *chunk.T, level=level) for chunk in chunks])[which]


def _normal_grid(spacing: float) -> tuple[Array, Array]:
    """The trapezoidal rule for a standard normal, whose error falls exponentially with the spacing."""
    z = spacing * np.arange(-(steps := int(5.5 / spacing)), steps + 1.0)
    return z, special.softmax(-(z**2) / 2)


def _mixture(fit: Estimates, eta: Array, se: Array, weights: Array) -> tuple[Array, Array, Array]:
    """The components of each row's predictive distribution: their means, precisions and shared masses."""
    model, centre = fit.solution.model, means_at(fit.solution.model, eta)
    # The grid for eta must be fine beside both the spread of the response and the bend of the link.
    sharpness = np.sqrt(weights * model.terms(eta, centre).information)
    sharpness += np.abs(model.link.bend_at(eta)) * np.sqrt(fit.dispersion)
    z, mass = _normal_grid(max(0.9 / np.hypot(1, np.max(se * sharpness)), 0.02))
    dispersion: Array = np.array([fit.dispersion])
    if fit.known_dispersion is None:
        scores, score_mass = _normal_grid(1.0 if fit.df_residual > 20 else 0.5)
        dispersion = fit.pearson / special.chdtri(fit.df_residual, special.ndtr(scores))
        mass = np.outer(score_mass, mass).ravel().astype(float)
    kept = mass > 1e-8
    shifts, dispersion = np.outer(np.sqrt(dispersion), z).ravel()[kept], np.repeat(dispersion, len(z))[kept]
    mu = means_at(model, eta[:, None] + se[:, None] * shifts)
    if model.means.lower == 0:
        mu = np.clip(mu, 1e-12 * centre[:, None], 1e6 * centre[:, None])
    return mu, weights[:, None] / dispersion, mass[kept] / mass[kept].sum()


def _mixture_limits(fit: Estimates, eta: Array, se: Array, weights: Array, *, level: float) -> Array:
    family, centre = fit.solution.model.family, means_at(fit.solution.model, eta)
    mu, precision, mass = _mixture(fit, eta, se, weights)

    def cdf(y: Array, rows: Indices) -> Array:
        return family.distribution(mu[rows], precision[rows]).cdf(y[:, None]) @ mass

    tails = ((1 - level) / 2, (1 + level) / 2)
    if family.discrete:
        return np.column_stack([_count_quantile(cdf, p, centre, weights) for p in tails])
    spread = np.sqrt(fit.dispersion * family.unit_variance(centre) / weights)
    return np.column_stack([_quantile(cdf, p, centre, spread, family.means.lower == 0) for p in tails])


def _count_quantile(cdf: Function, p: float, centre: Array, weights: Array) -> Array:
    below, above = np.full(len(centre), -1.0), np.ceil(centre * weights) + 1
    rows = np.arange(len(centre))
    while (rows := rows[cdf(above[rows] / weights[rows], rows) < p]).size:
        below[rows], above[rows] = above[rows], 2 * above[rows]
    while (rows := np.flatnonzero(above - below > np.maximum(1, 1e-15 * above))).size:
        middle = (below[rows] + above[rows]) // 2
        reached = cdf(middle / weights[rows], rows) >= p
        above[rows[reached]], below[rows[~reached]] = middle[reached], middle[~reached]
    return above / weights


def _quantile(cdf: Function, p: float, centre: Array, spread: Array, positive: bool) -> Array:
    """Searches on the scale of normal scores, where the distribution function is nearly a straight line."""
    from scipy.optimize.elementwise import bracket_root, find_root

    def response(score: Array, rows: Indices) -> Array:
        shift = score * spread[rows]
        return centre[rows] * np.exp(shift / centre[rows]) if positive else centre[rows] + shift

    def gap(score: Array, rows: Indices) -> Array:
        return special.ndtri(np.clip(cdf(response(score, rows), rows), 1e-15, 1 - 1e-15)) - target

    rows, target = np.arange(len(centre)), special.ndtri(p)
    bracket = bracket_root(gap, target - 1.0, target + 0.5, args=(rows,)).bracket
    return response(find_root(gap, bracket, args=(rows,), tolerances={"xatol": 1e-8}).x, rows)
