"""What the rows say given their groups: how much they vary there, and how much of beta they settle there.

Near the fit, a row has the working weight W of its own group's mu. A group with total weight W and credibility a
tells W (1 - a) about its mean x' beta, and its rows tell the rest by how they differ from that mean.
"""

from typing import NamedTuple

import numpy as np

from lib.hierarchy.mixing import Mixing
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import TINY, Array, Values, dense
from lib.numerics.differences import derivative
from lib.numerics.gram import gram
from lib.theory.inference import Reference, p_value
from lib.theory.residuals import pearson_residuals

# Large-sample tests and intervals are kept where Wald's 95% interval covers at least this.
ADEQUATE = 0.94
# A fit that is identified at all has about one degree of freedom; a smaller share gives the normal distribution.
LEAST_DF, LEAST_SHARE = 1.0, 1e-4
# An eigenvalue of the scaled information that belongs to a coefficient without a finite estimate.
SINGULAR = 1e-12


class PearsonTest(NamedTuple):
    statistic: float
    df: float
    p_value: float


def are_few(groups: float, coefficients: float) -> bool:
    """Whether large-sample theory fails in the normal model with this many observations and coefficients."""
    statistic = Reference().critical_value(0.95) ** 2
    return not Reference(groups - coefficients, groups, wald=True).p_value(statistic, 1) <= 1 - ADEQUATE


@np.errstate(all="ignore")
def pearson_test(
    sample: Sample, mu: Array, counted: Array, parameters: float, dispersion: float
) -> PearsonTest:
    """Pearson's statistic about the groups' own means, which use up some `parameters` as degrees of freedom.

    A squared residual has the variance 2 + (V'^2 + V V'') / (lambda V), far above chi-square's 2 for small
    counts, so the statistic is referred to the scaled chi-square with the same mean and variance.
    """
    family, precision = sample.model.family, sample.precision
    V, df = family.unit_variance(mu), float(counted.sum() - parameters)
    statistic = float(pearson_residuals(sample.model.y - mu, V / precision) ** 2 @ counted)
    curvature = derivative(family.variance_slope_at, mu)
    kurtosis = (family.variance_slope_at(mu) ** 2 / V + curvature) / precision
    scale = max(1 + np.average(np.where(counted > 0, kurtosis, 0), weights=counted) / 2, 1)
    return PearsonTest(statistic, df, float(p_value(statistic / dispersion / scale, df / scale)))


class WithinGroups:
    """`groups` counts those that say anything, and `coefficients_between` what their differences must estimate."""

    @np.errstate(all="ignore")
    def __init__(self, mixing: Mixing) -> None:
        sample, link, finite = mixing.sample, mixing.link, np.isfinite(mixing.eta)
        mu, a = mixing.given_groups()
        self.mu, self._sample, self._a = mu, sample, a
        W = sample.precision * link.slope(link.predictor(mu)) ** 2 / mixing.family.unit_variance(mu)
        W = np.where(finite, np.nan_to_num(W), 0.0)
        group_X, group_W = sample.mean_design(sample.model.X, W), sample.total(W) * sample.copies
        self._W, self._group_X, self._group_W = W, group_X, group_W
        self._between = gram(group_X, group_W * (1 - a))
        information = gram(sample.model.X, sample.frequencies * W) - gram(group_X, group_W) + self._between
        scale = np.outer(*[np.maximum(np.diag(information), TINY**0.5) ** -0.5] * 2)
        self._covariance = scale * np.linalg.pinv(scale * information, SINGULAR, hermitian=True)

        self.groups = float(sample.copies @ (group_W > 0))
        self.coefficients_between = float(np.sum(self._covariance * self._between))

    @property
    def leverage(self) -> Array:
        """The share of each row's mu that comes from one of its observations, through its group and through beta."""
        sample, group = self._sample, slice(None) if self._sample.group is None else self._sample.group
        acting = dense(sample.model.X) - (self._a[:, None] * dense(self._group_X))[group]
        own = sample.to_rows(self._a * sample.copies / np.maximum(self._group_W, TINY))
        return self._W * (own + ((acting @ self._covariance) * acting).sum(axis=1))

    @np.errstate(invalid="ignore")
    def share_between(self, rows: Array) -> Array:
        """The share of the variance of each x' beta that comes from the differences between groups."""
        weights = rows @ self._covariance
        return np.nan_to_num(((weights @ self._between) * weights).sum(1) / (weights * rows).sum(1), nan=1.0)

    def joint_share_between(self, rows: Array) -> float:
        """The mean of that share over uncorrelated combinations of the rows."""
        weights = rows @ self._covariance
        return float(np.trace(np.linalg.pinv(weights @ rows.T) @ weights @ self._between @ weights.T)) / len(
            rows
        )

    def reference(self, share: Values, wald: bool, unbiased: bool = False) -> Reference:
        """t with the groups' degrees of freedom, scaled as Satterthwaite would to the `share` that rests on them.

        A maximum likelihood variance is too small by the share of the groups that the coefficients use up.
        """
        df = max(self.groups - self.coefficients_between, LEAST_DF)
        scaled = df / np.maximum(share, LEAST_SHARE) ** 2
        inflation = 1 + share * self.coefficients_between / df
        return Reference(scaled, None if wald and unbiased else scaled * inflation, wald)
