"""What the rows say given their groups: how much they vary there, and how much of beta they settle there.

Near the fit, a row has the working weight W of its own group's mu. A group with total weight W and credibility a
tells W (1 - a) about its mean x' beta, and its rows tell the rest by how they differ from that mean.
"""

from typing import NamedTuple

import numpy as np

from lib.hierarchy.mixing import Mixing
from lib.numerics.arrays import TINY, Array, Matrix, Values, dense
from lib.numerics.gram import gram
from lib.theory.conjugate_pairs import pair_of
from lib.theory.inference import Reference, p_value
from lib.theory.residuals import pearson_residuals

# A fit that is identified at all has about one degree of freedom; a smaller share gives the normal distribution.
LEAST_DF, LEAST_SHARE = 1.0, 1e-4


class PearsonTest(NamedTuple):
    statistic: float
    df: float
    p_value: float


class WithinGroups:
    """`to_beta` maps independent columns of the design, those of the rows with a finite eta, to all of them."""

    @np.errstate(all="ignore")
    def __init__(self, mixing: Mixing, to_beta: Array) -> None:
        sample, link, finite = mixing.sample, mixing.link, np.isfinite(mixing.eta)
        self.sample, self.to_beta, (self.mu, self.credibility) = sample, to_beta, mixing.given_groups()
        self.rows = sample.frequencies * (finite & ~sample.censored)
        W = sample.precision * link.slope(link.predictor(self.mu)) ** 2 / mixing.family.unit_variance(self.mu)
        W, X = np.where(finite, np.nan_to_num(W), 0.0), dense(mixing.X @ to_beta)
        self.group_W = sample.total(W)
        self.group_X = (sample.total(W * X.T) / np.maximum(self.group_W, TINY)).T
        self.between = gram(self.group_X, sample.copies * self.group_W * (1 - self.credibility))
        within = gram(X - sample.to_rows(self.group_X.T).T, sample.frequencies * W)
        scale = np.diag(self.between + within) ** -0.5
        self.covariance = (
            scale * np.linalg.pinv(scale * (self.between + within) * scale[:, None]) * scale[:, None]
        )

    @property
    def groups(self) -> float:
        """The number of groups that say anything."""
        return float(self.sample.copies @ (self.group_W > 0))

    @property
    def coefficients_between(self) -> float:
        """How many coefficients are estimated from the differences between groups."""
        return float(np.sum(self.covariance * self.between))

    @np.errstate(invalid="ignore")
    def share_between(self, rows: Matrix) -> Array:
        """The share of the variance of each x' beta that comes from those differences."""
        x = dense(rows @ self.to_beta)
        weights = x @ self.covariance
        return np.nan_to_num(
            ((weights @ self.between) * weights).sum(axis=1) / (weights * x).sum(axis=1), nan=1.0
        )

    def reference(self, share: Values, wald: bool, unbiased: bool = False) -> Reference:
        """t with the groups' degrees of freedom, scaled as Satterthwaite would to the `share` that rests on them.

        A maximum likelihood variance is too small by the share of the groups that the coefficients use up.
        """
        df = max(self.groups - self.coefficients_between, LEAST_DF)
        scaled = df / np.maximum(share, LEAST_SHARE) ** 2
        inflation = 1 + share * self.coefficients_between / df
        return Reference(scaled, None if wald and unbiased else scaled * inflation, wald)

    @np.errstate(all="ignore")
    def pearson_test(self, dispersion: float = 1.0) -> PearsonTest:
        """Pearson's statistic about the groups' own means, which use up their credibilities as degrees of freedom.

        A squared residual has the variance 2 + (V'^2 + V V'') / (lambda V), far above chi-square's 2 for small
        counts, so the statistic is referred to the scaled chi-square with the same mean and variance.
        """
        sample, family, a = self.sample, self.sample.model.family, self.credibility
        V, precision = family.unit_variance(self.mu), sample.precision
        statistic = float(pearson_residuals(sample.model.y - self.mu, V / precision) ** 2 @ self.rows)
        absorbed = np.sum(self.covariance * gram(self.group_X, sample.copies * self.group_W * a * (1 - a)))
        df = float(self.rows.sum() - a @ sample.copies - len(self.covariance) + absorbed)
        kurtosis = (family.variance_slope_at(self.mu) ** 2 + 2 * pair_of(family).v2 * V) / (precision * V)
        scale = max(1 + np.where(self.rows > 0, kurtosis, 0) @ self.rows / (2 * self.rows.sum()), 1)
        return PearsonTest(statistic, df, float(p_value(statistic / dispersion / scale, df / scale)))
