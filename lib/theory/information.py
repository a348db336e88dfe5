"""The observed information of chapter 5, beside the expected information $W$ that IRLS uses."""

from lib.numerics.arrays import TINY, Array
from lib.theory.irls import RowTerms, unit_terms
from lib.theory.model import Model


def observed_terms(model: Model, eta: Array) -> RowTerms:
    """`unit_terms` with j = -d^2 l / d eta^2 in place of W. The two are equal under the canonical link.

    The score is (y - mu) theta', where theta' = d theta / d eta = slope / V(mu). So j = W - (y - mu) theta'',
    and theta'' / theta' = d ln(slope) / d eta - V'(mu) theta'.
    """
    family, link = model.family, model.link
    d, score, W = unit_terms(model, eta)
    if link is family.canonical_link:
        return d, score, W
    mu = link.mean(eta)
    theta_slope = link.slope(eta) / family.unit_variance(mu).clip(TINY)
    return d, score, W - score * (link.bend_at(eta) - family.variance_slope_at(mu) * theta_slope)
