"""Prediction intervals of a generalized linear model.

eta is taken as normal and sigma^2 as s^2 f / chi^2(f), which for the normal linear model is the exact t interval.
"""

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, blocks, distinct_rows
from lib.numerics.distributions.base import Divided
from lib.numerics.distributions.mixture import Mixture, MixtureOfCounts
from lib.numerics.integrals import normal_grid
from lib.results.coefficients import Estimates

# The grid for eta has at most 550 nodes, and components lighter than this are left out.
FINEST_SPACING, LIGHTEST = 0.02, 1e-8
# A positive mean that an inverse link takes to an end of its range is held at these multiples of the estimate.
MEAN_RANGE = np.array([1e-12, 1e6])


def prediction_limits(fit: Estimates, eta: Array, se: Array, weights: Array, level: float) -> Array:
    """Quantiles of a new mean Y, mixed over the uncertainty of eta and of an estimated dispersion."""
    if fit.solution.model.linear:
        half_width = fit.critical_value(level) * np.sqrt(fit.dispersion * (se**2 + 1 / weights))
        return np.column_stack([eta - half_width, eta + half_width])
    first, which = distinct_rows(eta, se, weights)
    chunks = (first[some] for some in blocks(len(first), cells=500))
    return np.hstack([_limits(fit, eta[rows], se[rows], weights[rows], level) for rows in chunks]).T[which]


def _limits(fit: Estimates, eta: Array, se: Array, weights: Array, level: float) -> Array:
    model, family = fit.solution.model, fit.solution.model.family
    centre = model.mean(eta)
    spread = np.sqrt(fit.dispersion * family.unit_variance(centre) / weights)
    # The grid for eta must be fine beside both the spread of the response and the curvature of the link.
    sharpness = np.nan_to_num(np.abs(model.link.slope(eta)) / spread) + np.abs(model.link.bend_at(eta))
    z, mass = normal_grid(
        max(0.9 / np.hypot(1, np.sqrt(fit.dispersion) * np.max(se * sharpness)), FINEST_SPACING)
    )
    dispersion: Array = np.array([fit.dispersion])
    if fit.known_dispersion is None:
        scores, score_mass = normal_grid(1.0 if fit.df_residual > 20 else 0.5)
        dispersion = fit.pearson / special.chdtri(fit.df_residual, special.ndtr(scores))
        mass = np.outer(score_mass, mass).ravel().astype(float)
    kept = mass > LIGHTEST
    shifts, dispersion = np.outer(np.sqrt(dispersion), z).ravel()[kept], np.repeat(dispersion, len(z))[kept]
    mu, mass = model.mean(eta + se * shifts[:, None]), mass[kept] / mass[kept].sum()
    if model.mu_range.lower == 0:
        mu = np.clip(mu, *np.outer(MEAN_RANGE, centre))
    parts = family.distribution(mu, weights / dispersion[:, None])
    if not family.discrete:
        return np.array(Mixture(parts, mass, centre, spread, family.means).interval(level))
    ends = 0.0, weights * family.means.upper
    counts = MixtureOfCounts(Divided(parts, 1 / weights), mass, centre * weights, spread * weights, ends)
    return np.array(counts.interval(level)) / weights
