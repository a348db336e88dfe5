"""Prediction intervals of a generalized linear model.

eta is taken as normal and sigma^2 as s^2 f / chi^2(f), which for the normal linear model is the exact t interval.
"""

from typing import Any

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, blocks, distinct_rows
from lib.numerics.distributions.counts import MeanOfCounts
from lib.numerics.distributions.mixture import Mixture, MixtureOfCounts
from lib.numerics.integrals import normal_grid
from lib.results.coefficients import Estimates
from lib.theory.model import Model

# The grid for eta has at most 550 nodes, and components lighter than this are left out.
FINEST_SPACING, LIGHTEST = 0.02, 1e-8
# A positive mean that an inverse link takes to an end of its range is held at these multiples of the estimate.
MEAN_RANGE = np.array([1e-12, 1e6])


def prediction_limits(fit: Estimates, eta: Array, se: Array, weights: Array, level: float) -> Array:
    """Quantiles of a new mean Y, mixed over the uncertainty of eta and of an estimated dispersion."""
    if fit.solution.model.linear:
        half_width = fit.critical_value(level) * np.sqrt(fit.dispersion * (se**2 + 1 / weights))
        return np.column_stack([eta - half_width, eta + half_width])
    df = np.inf if fit.known_dispersion else fit.df_residual
    return limits_around(
        fit.solution.model, eta, se * np.sqrt(fit.dispersion), weights / fit.dispersion, level, df
    )


def limits_around(
    model: Model, eta: Array, sd: Array, precision: Array, level: float, df: float = np.inf
) -> Array:
    first, which = distinct_rows(eta, sd, precision)
    chunks = (first[some] for some in blocks(len(first), cells=500))
    laws = (law_around(model, eta[rows], sd[rows], precision[rows], df) for rows in chunks)
    return np.hstack([law.interval(level) for law in laws]).T[which]


def law_around(model: Model, eta: Array, sd: Array, precision: Array, df: float = np.inf) -> Any:
    """That of Y when its linear predictor is normal, and the dispersion is known or estimated with `df`."""
    family, centre = model.family, model.mean(eta)
    spread = np.sqrt(family.unit_variance(centre) / precision)
    # The grid for eta must be fine beside both the spread of the response and the curvature of the link.
    sharpness = np.nan_to_num(np.abs(model.link.slope(eta)) / spread) + np.abs(model.link.bend_at(eta))
    z, mass = normal_grid(max(0.9 / np.hypot(1, np.max(sd * sharpness, initial=0)), FINEST_SPACING))
    scale: Any = np.ones(1)
    if np.isfinite(df):
        scores, score_mass = normal_grid(1.0 if df > 20 else 0.5)
        scale = df / special.chdtri(df, special.ndtr(scores))
        mass = np.outer(score_mass, mass).ravel().astype(float)
    kept = mass > LIGHTEST
    shifts, scale = np.outer(np.sqrt(scale), z).ravel()[kept], np.repeat(scale, len(z))[kept]
    mu, mass = model.mean(eta + sd * shifts[:, None]), mass[kept] / mass[kept].sum()
    if model.mu_range.lower == 0:
        mu = np.clip(mu, *np.outer(MEAN_RANGE, centre))
    parts = family.distribution(mu, precision / scale[:, None])
    if not family.discrete:
        return Mixture(parts, mass, centre, spread, family.means)
    ends = 0.0, precision * family.means.upper
    counts = MixtureOfCounts(parts.total, mass, centre * precision, spread * precision, ends)
    return MeanOfCounts(counts, precision)
