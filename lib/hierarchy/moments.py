"""The method of moments, for groups of any precisions."""

import numpy as np

from lib.hierarchy.sample import Sample
from lib.theory import families
from lib.theory.conjugate.pairs import pair_of


def moment_estimates(sample: Sample, dispersion: float | None) -> tuple[float, float, float, float]:
    """m, gamma, sigma^2 and the standard error of m, from the mean squares between and within groups.

    With total weights w, the mean square between groups has the expectation sigma^2 E[V(mu)] + w0 V[mu],
    where w0 = (sum w - sum w^2 / sum w) / (groups - 1), and E[V(mu)] = V(m) + v2 V[mu].
    """
    family, y, w, copies = sample.model.family, sample.group_mean, sample.group_precision, sample.copies
    curvature, groups, total = pair_of(family).curvature, copies.sum(), w @ copies
    if curvature is None:
        raise ValueError(
            'The inverse Gaussian model has infinite variances, so moments cannot fit it. Use method="ml".'
        )
    m = (w * y) @ copies / total
    unit_variance = float(family.unit_variance(m))
    between = (w * (y - m) ** 2) @ copies / (groups - 1)
    w0 = (total - w**2 @ copies / total) / (groups - 1)
    if dispersion is None:
        squares = (sample.model.y - sample.to_rows(y)) ** 2 @ sample.model.w
        within = squares / (sample.frequencies.sum() - groups)
        variance = max(between - within, 0) / w0
        dispersion = within / (unit_variance + curvature * variance)
    else:
        variance = max(between - dispersion * unit_variance, 0) / (w0 + curvature * dispersion)
    expected_unit_variance = unit_variance + curvature * variance
    if family is families.binomial and (variance < 0 or expected_unit_variance <= 0 or w0 <= 1):
        raise ValueError('The proportions vary more than any beta distribution allows. Use method="ml".')
    se = np.sqrt((w * (dispersion * expected_unit_variance + w * variance)) @ copies) / total
    return float(m), float(variance / expected_unit_variance), float(dispersion), float(se)
