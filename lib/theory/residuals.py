"""Residuals and influence, from chapter 9."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from lib.numerics.arrays import Array, Mask, Matrix, blocks

# A leverage this close to 1 is 1: the row is fitted exactly, whatever its response.
EXACT_FIT = 1e-10


class Influence(NamedTuple):
    """Each row's h, the share of its variance that its residual lacks (h, for independent rows), and Cook's D."""

    leverage: Array
    variance_lost: Array
    cooks_distance: Array


def deviance_residuals(y: Array, mu: Array, d: Array, w: Array) -> Array:
    """sign(y - mu) sqrt(w d(y; mu)), whose squares add up to the deviance."""
    return np.asarray(np.copysign(np.sqrt(w * np.maximum(d, 0)), y - mu))


@np.errstate(all="ignore")
def pearson_residuals(difference: Array, variance: Array) -> Array:
    """(y - mu) over the square root of its `variance`, and the limit 0 where both vanish."""
    residuals = difference / np.sqrt(variance)
    return np.where(np.isnan(residuals), 0.0, residuals)


def quantile_residuals(law: Any, y: Array, jump: Array, uniform: Array, censored: Mask) -> Array:
    """Phi^-1(F(y)), with a uniform draw from the `jump` of F at y. A censored y stands for all from y upwards.

    Each tail is taken from its own end, since 1 - F(y) would round a small upper tail to 0.
    """
    below, above = law.cdf(y), law.sf(y)
    below, jump, above = below + censored * above, jump + censored * above, above * ~censored
    below, above = below - uniform * jump, above + uniform * jump
    return np.where(below < above, ndtri(below), -ndtri(above))


def leverage(X: Matrix, W: Array, root: Array) -> Array:
    """The diagonal of the hat matrix, h = W x' (X' W X)^-1 x, where `root` @ `root`.T is (X' W X)^-1."""
    h = W * np.concatenate([np.square(X[rows] @ root).sum(axis=1) for rows in blocks(*X.shape)])
    return np.where(h > 1 - EXACT_FIT, 1.0, h)


def standardized(residuals: Array, h: Array) -> Array:
    """r / sqrt(1 - h). A row with leverage 1 has none."""
    return residuals / np.sqrt(np.where(h < 1, 1 - h, np.nan))


def cooks_distance(pearson: Array, h: Array, coefficients: int) -> Array:
    """r^2 h / {m (1 - h)}, where r is the standardized Pearson residual and m the number of coefficients."""
    return standardized(standardized(pearson, h), h) ** 2 * h / max(coefficients, 1)
