"""Residuals and influence in a hierarchical model, with each row held against its marginal distribution.

The rows have the covariance V = diag(noise) + s s' within a group, where s is the standard deviation of mu.
"""

import numpy as np

from lib.hierarchy.mixing import Mixing
from lib.numerics.arrays import Array, dense
from lib.numerics.matrices import inverse_root
from lib.safeguards.aliasing import find_basis
from lib.safeguards.rounding import quantile_residuals
from lib.theory.residuals import Influence, cooks_distance, deviance_residuals, leverage, pearson_residuals


@np.errstate(all="ignore")
def residuals(mixing: Mixing, kind: str, rng: np.random.Generator) -> Array:
    sample, y, eta = mixing.sample, mixing.sample.model.y, mixing.eta
    if kind == "quantile":
        law, uniform = mixing.marginal_law(), 1 - rng.random(len(y))
        return quantile_residuals(mixing.family, law, y, sample.precision, uniform, sample.censored)
    if kind == "deviance":
        values = deviance_residuals(y, mixing.mean(eta), mixing.unit_deviances(eta), np.ones(()))
    elif kind == "pearson":
        mean, between, within = _marginal_moments(mixing)
        values = pearson_residuals(y - mean, between + within)
    else:
        values = y - mixing.moments(eta)[0]
    return np.where(sample.censored, np.nan, values)


@np.errstate(all="ignore")
def _marginal_moments(mixing: Mixing) -> tuple[Array, Array, Array]:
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
    """With D = d mean / d beta, the hat matrix is D (D' V^-1 D)^-1 D' V^-1.

    Leaving a row out changes beta as in a model of independent rows with the design V^-1 D and the residuals
    V^-1 (y - mean), both over sqrt(V^-1_ii).
    """
    sample, finite = mixing.sample, np.isfinite(mixing.eta)
    (mean, between, noise), (linked, by_eta, _) = _marginal_moments(mixing), mixing.linked_mean(mixing.eta)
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
    cook = cooks_distance(
        np.where(sample.censored, np.nan, residual), leverage(acting.T, 1 / diagonal, root), len(root)
    )
    hat = np.where(finite, ((D.T @ root) * (acting.T @ root)).sum(axis=1), np.nan)
    return Influence(hat, leverage(D.T, 1 / (between + noise), root) + 0 * hat, cook)
