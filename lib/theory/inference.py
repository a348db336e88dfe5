"""Tests and intervals, from chapters 8 and 10: Wald's, the likelihood ratio's, and the law of error propagation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from lib.numerics.arrays import Array, Values
from lib.numerics.extremes import range_in_ball
from lib.numerics.matrices import solve

# A step, in standard errors, over which a smooth function is a polynomial of degree four to within rounding.
DIFFERENCE_STEP = 1e-3
# A profile whose square root changes by less than this share as the distance doubles has levelled off. That is
# judged between these numbers of doublings.
FLAT, FEWEST_DOUBLINGS, MOST_DOUBLINGS = 1e-6, 4, 60
# The search sees no rise beyond this many times the critical value, so that an infinite one does no harm.
HIGHEST = 100
# A limit is found to this share of the interval's width.
LIMIT_ACCURACY = 1e-10


class Reference(NamedTuple):
    """What a test statistic with q degrees of freedom is held against: q F(q, `df`), or chi-square(q) for df = inf.

    `df` belongs to the estimate of a variance. In the normal model with n observations, a likelihood ratio statistic
    is n ln(1 + q F / df), and Wald's with the maximum likelihood variance is n q F / df. Give that `n` to say that
    the statistic is one of those two, and not already q F.
    """

    df: Values = np.inf
    n: Values = None
    wald: bool = False

    def critical_value(self, level: Values) -> Values:
        """The square root of the statistic's quantile for q = 1, as in estimate -+ critical value times se."""
        upper = (1 + level) / 2
        t = special.ndtri(upper) if np.all(np.isinf(self.df)) else special.stdtrit(self.df, upper)
        if self.n is None:
            return t
        return np.sqrt(self.n * (t**2 / self.df if self.wald else np.log1p(t**2 / self.df)))

    def p_value(self, statistic: Values, q: ArrayLike) -> Array:
        """At q = 0 there is no test."""
        q = np.where(np.asarray(q) > 0, q, np.nan)
        if np.all(np.isinf(self.df)):
            return np.where(q > 0, special.chdtrc(q, statistic), np.nan)
        if self.n is not None:
            statistic = self.df * (statistic / self.n if self.wald else np.expm1(statistic / self.n))
        return np.asarray(special.fdtrc(q, np.where(self.df > 0, self.df, np.nan), statistic / q))


def p_value(statistic: ArrayLike, df: ArrayLike) -> Array:
    """The upper tail of chi-square(df)."""
    return Reference().p_value(np.asarray(statistic), df)


def wald_statistic(difference: Array, root: Array) -> float:
    """d' Sigma^-1 d, for a vector d with the covariance Sigma = `root` @ `root`.T."""
    scale = np.linalg.norm(root, axis=1)
    return float(np.sum(np.linalg.lstsq(root / scale[:, None], difference / scale)[0] ** 2))


def score_statistic(score: Array, information: Array) -> float:
    """l'(beta)' i(beta)^-1 l'(beta) in the larger model, at the estimate of the smaller."""
    return float(score @ solve(information, score))


def boundary_p_value(statistic: float, df: int) -> float:
    """With one parameter on its boundary (chapter 12), an even mixture of chi-square(df - 1) and chi-square(df)."""
    fewer = p_value(statistic, df - 1) if df > 1 else 0.0
    return float((fewer + p_value(statistic, df)) / 2) if statistic > 0 else 1.0


def propagated_slopes(function: Callable[[Array], float], beta: Array, root: Array) -> Array:
    """f'(beta)' S, where S S' is the covariance of beta. Its length is the standard error of f(beta).

    S is the `root`. Each slope is the five-point difference {8 change(h) - change(2h)} / 12h.
    """

    def change(h: Array) -> float:
        return function(beta + h) - function(beta - h)

    changes = [8 * change(h) - change(2 * h) for h in DIFFERENCE_STEP * root.T]
    return np.array(changes) / (12 * DIFFERENCE_STEP)


def wald_range(
    function: Callable[[Array], float], beta: Array, root: Array, critical: float
) -> tuple[float, float]:
    """The range of f over Wald's ellipsoid, beta + S z with |z| <= `critical`.

    For a linear f it is Wald's interval. It follows any transformation of f, and for a ratio it is Fieller's.
    """
    return range_in_ball(lambda z: function(beta + root @ z), critical, root[root.any(axis=1)])


def profile_limit(
    rise: Callable[[float], float], inside: float, step: float, critical: float, bound: float | None = None
) -> float:
    """Where the profile deviance has risen by `critical`^2, from a point `inside` and in the direction of `step`.

    If it never does, the answer is `bound`, the end of the parameter's range, or infinity.
    """
    from scipy.optimize import brentq

    known = {inside: -critical}

    def gap(value: float) -> float:
        """The square root of the rise is nearly linear, so the search takes few steps."""
        if value not in known:
            known[value] = float(np.sqrt(np.clip(rise(value), 0, (HIGHEST * critical) ** 2))) - critical
        return known[value]

    for doublings in range(MOST_DOUBLINGS):
        outside = bound if bound is not None and (inside + step - bound) * step > 0 else inside + step
        if gap(outside) >= 0:
            return float(brentq(gap, inside, outside, xtol=LIMIT_ACCURACY * abs(step)))
        flat = abs(gap(outside) - gap(inside)) < FLAT * abs(gap(outside))
        if outside == bound or (flat and doublings >= FEWEST_DOUBLINGS):
            break
        inside, step = outside, 2 * step
    return float(np.copysign(np.inf, step)) if bound is None else bound
