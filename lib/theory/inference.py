"""Tests and intervals, from chapters 8 and 10: Wald's, the likelihood ratio's, and the law of error propagation.

`df_dispersion` is the degrees of freedom of an estimated dispersion, and infinite if the dispersion is known.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from lib.numerics.arrays import Array

# A step, in standard errors, over which a smooth function is a polynomial of degree four to within rounding.
DIFFERENCE_STEP = 1e-3
# A profile whose root changes by less than this share as the distance doubles has levelled off.
LEVEL = 1e-6
# A limit is found to this share of the interval's width.
LIMIT_ACCURACY = 1e-10


def critical_value(level: float, df_dispersion: float = np.inf) -> float:
    """The q for which estimate -+ q se has this level: a quantile of the normal distribution, or of t."""
    upper = (1 + level) / 2
    return float(special.ndtri(upper) if np.isinf(df_dispersion) else special.stdtrit(df_dispersion, upper))


def p_value(statistic: ArrayLike, df: ArrayLike, df_dispersion: float = np.inf) -> Array:
    """The tail of chi-square(df) at a scaled deviance, or of F at its mean. At df = 0 there is no test."""
    statistic, df = np.asarray(statistic), np.where(np.asarray(df) > 0, df, np.nan)
    if np.isinf(df_dispersion):
        return np.asarray(special.chdtrc(df, statistic))
    return np.asarray(special.fdtrc(df, df_dispersion or np.nan, statistic / df))


def boundary_p_value(statistic: float, df: int) -> float:
    """With one parameter on its boundary (chapter 12), an even mixture of chi-square(df - 1) and chi-square(df)."""
    fewer = p_value(statistic, df - 1) if df > 1 else 0.0
    return float((fewer + p_value(statistic, df)) / 2) if statistic > 0 else 1.0


def propagated_slopes(function: Callable[[Array], float], beta: Array, root: Array) -> Array:
    """f'(beta)' S, where S S' is the covariance of beta. Its length is the standard error of f(beta)."""

    def change(h: Array) -> float:
        return function(beta + h) - function(beta - h)

    return np.array([8 * change(h) - change(2 * h) for h in DIFFERENCE_STEP * root.T]) / (
        12 * DIFFERENCE_STEP
    )


def profile_limit(
    rise: Callable[[float], float], inside: float, step: float, critical: float, bound: float | None = None
) -> float:
    """Where the profile deviance has risen by `critical`^2, from a point `inside` and in the direction of `step`.

    If it never does, the answer is `bound`, the end of the parameter's range, or infinity.
    """
    from scipy.optimize import brentq

    known = {inside: -critical}

    def gap(value: float) -> float:
        """The root of the rise is nearly linear, so the search takes few steps. It is capped to stay finite."""
        if value not in known:
            known[value] = float(np.sqrt(np.clip(rise(value), 0, (100 * critical) ** 2))) - critical
        return known[value]

    for doublings in range(60):
        outside = bound if bound is not None and (inside + step - bound) * step > 0 else inside + step
        if gap(outside) >= 0:
            return float(brentq(gap, inside, outside, xtol=LIMIT_ACCURACY * abs(step), rtol=1e-15))
        if outside == bound or (
            doublings > 3 and abs(gap(outside) - gap(inside)) < LEVEL * abs(gap(outside))
        ):
            break
        inside, step = outside, 2 * step
    return float(np.copysign(np.inf, step)) if bound is None else bound
