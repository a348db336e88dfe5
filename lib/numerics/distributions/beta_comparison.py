"""P[A < B] for independent A and B. Each tail of a mixed count is such a probability, whatever its size.

A binomial count is at most z exactly when its probability A falls short of B ~ Beta(z + 1, n - z).
"""

import numpy as np
from scipy.special import betainc, betaincc, expit, log_expit

from lib.numerics.arrays import Values
from lib.numerics.integrals import integral
from lib.numerics.special import LOG_2PI, stirling_error

Shapes = tuple[Values, Values]


def beta_cdf(a: Values, b: Values, logit: Values) -> Values:
    """P[Beta(a, b) <= x] from the logit of x, which keeps its digits where x rounds to 1."""
    a, b, logit = np.broadcast_arrays(a, b, logit)
    result, high = np.array(betainc(a, b, expit(logit))), logit > 5
    result[high] = betaincc(b[high], a[high], expit(-logit[high]))
    return result


def logit_beta_density(a: Values, b: Values, logit: Values) -> Values:
    """The density of the logit of a Beta(a, b) variable, written around its mode ln(a/b)."""
    mode = np.log(a / b)
    peak = (
        (np.log(a * b / (a + b)) - LOG_2PI) / 2
        + stirling_error(a + b)
        - stirling_error(a)
        - stirling_error(b)
    )
    near = np.clip(logit - mode, -1, 1)
    rise = -a * np.log1p(b / (a + b) * np.expm1(-near)) - b * np.log1p(a / (a + b) * np.expm1(near))
    far = a * (log_expit(logit) - log_expit(mode)) + b * (log_expit(-logit) - log_expit(-mode))
    return np.exp(peak + np.where(np.abs(near) < 1, rise, far))


def compare_betas(first: Shapes, second: Shapes) -> tuple[Values, Values]:
    """P[A < B] and P[A > B] for beta variables with these shapes.

    >>> [round(float(p), 10) for p in compare_betas((1.0, 1.0), (3.0, 1.0))]
    [0.75, 0.25]
    """
    # The less likely outcome is integrated, after mirroring both variables if that is A > B.
    mirrored = first[0] / first[1] < second[0] / second[1]
    (a, b), (c, d) = ((np.where(mirrored, q, p), np.where(mirrored, p, q)) for p, q in (first, second))
    smaller = integral(
        lambda x: beta_cdf(a, b, x) * logit_beta_density(c, d, x),
        centre=np.log((a + c) / (b + d)),
        width=np.sqrt(np.minimum(1 / (a + c) + 1 / (b + d), 1.0)),
        reach=12 * np.sqrt(1 / c + 1 / d) + 45 / np.minimum(c, d),
    )
    return np.where(mirrored, 1 - smaller, smaller), np.where(mirrored, smaller, 1 - smaller)
