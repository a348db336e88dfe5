"""A hierarchical model as a linear one near its estimates, for residuals and influence.

The rows have the covariance V = diag(noise) + s s' within a group, where s is the standard deviation of mu.
"""

from typing import NamedTuple

import numpy as np

from lib.hierarchy.mixing import Mixing
from lib.numerics.arrays import Array, dense
from lib.numerics.matrices import inverse_root
from lib.safeguards.aliasing import find_basis
from lib.theory.residuals import leverage


class Influence(NamedTuple):
    """Each row's leverage, and its Pearson residual, both given the other rows of its group."""

    leverage: Array
    residual: Array


@np.errstate(all="ignore")
def marginal_moments(mixing: Mixing) -> tuple[Array, Array, Array]:
    """The mean of each row's Y, and its variances between and within groups."""
    mean, between, within = mixing.moments(mixing.eta)
    if np.isinf(between).any():
        raise ValueError(
            "The fitted distribution of the response has an infinite variance, so there are no Pearson residuals, "
            "leverages or Cook's distances. Use residuals('quantile')."
        )
    return mean, between, within * mixing.dispersion / mixing.sample.precision


@np.errstate(all="ignore")
def influence(mixing: Mixing) -> Influence:
    """With D = d mean / d beta, a row acts on beta as its row of V^-1 D and V^-1 (y - mean), over sqrt(V^-1_ii)."""
    sample, finite = mixing.sample, np.isfinite(mixing.eta)
    (mean, between, noise), (linked, by_eta, _) = marginal_moments(mixing), mixing.linked_mean(mixing.eta)
    s, weight = np.where(finite, np.sqrt(between), 0.0), np.where(finite, 1 / noise, 0.0)
    shrinkage = 1 / (1 + sample.to_rows(sample.total(weight * s**2)))

    def inverse_V_times(values: Array) -> Array:
        return weight * (values - s * shrinkage * sample.to_rows(sample.total(weight * s * values)))

    columns = dense(sample.model.X @ find_basis(sample.model.X[finite]).to_beta)
    D = columns.T * np.where(finite, mixing.link.slope(linked) * by_eta, 0.0)
    acting, diagonal = inverse_V_times(D), weight * (1 - weight * s**2 * shrinkage)
    root = inverse_root((acting * sample.frequencies) @ D.T)
    assert root is not None
    residual = inverse_V_times(np.where(finite, sample.model.y - mean, 0.0)) / np.sqrt(diagonal)
    return Influence(leverage(acting.T, 1 / diagonal, root), np.where(sample.censored, np.nan, residual))
