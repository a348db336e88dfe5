"""The method of moments of chapters 12 and 13, for groups of any precisions."""

import numpy as np

from lib.numerics.arrays import Array
from lib.theory.conjugate_pairs import pair_of
from lib.theory.families import Family


def moment_estimates(
    family: Family, y: Array, w: Array, copies: Array, dispersion: float | None, within: float
) -> tuple[float, float, float, float]:
    """m, gamma, sigma^2 and the standard error of m, from the groups' means y and total weights w.

    `copies` says how many groups each of them stands for, and `variance` below is V[mu].

    The mean square `within` groups estimates sigma^2 E[V(mu)], if the `dispersion` is not known. That between
    groups has the expectation sigma^2 E[V(mu)] + w0 V[mu], where w0 = (sum w - sum w^2 / sum w) / (groups - 1),
    and E[V(mu)] = V(m) + v2 V[mu].
    """
    v2, groups, total = pair_of(family).v2, copies.sum(), w @ copies
    if np.isinf(v2):
        raise ValueError(
            'The inverse Gaussian model has infinite variances, so moments cannot fit it. Use method="ml".'
        )
    m = (w * y) @ copies / total
    V = float(family.unit_variance(m))
    between = (w * (y - m) ** 2) @ copies / (groups - 1)
    w0 = (total - w**2 @ copies / total) / (groups - 1)
    if dispersion is None:
        variance = max(between - within, 0) / w0
        dispersion = within / (V + v2 * variance)
    else:
        variance = max(between - dispersion * V, 0) / (w0 + v2 * dispersion)
    expected_V = V + v2 * variance
    if not (variance >= 0 and expected_V > 0 and w0 + v2 * dispersion > 0):
        raise ValueError('The proportions vary more than any beta distribution allows. Use method="ml".')
    se = np.sqrt((w * (dispersion * expected_V + w * variance)) @ copies) / total
    return float(m), float(variance / expected_V), float(dispersion), float(se)
