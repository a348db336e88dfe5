"""The marginal likelihood of a normal effect b on the link scale, by adaptive Gauss-Hermite quadrature."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, Values, dense
from lib.numerics.gram import gram
from lib.numerics.integrals import hermite
from lib.numerics.newton import Quadratic
from lib.numerics.special import LOG_2PI
from lib.safeguards.rounding import row_terms

NODES, MOST_NODES = 25, 769
# At sigma = 100 on the link scale, every group's mean is at an end of its range.
LARGEST_VARIANCE = 1e4
# The mode of a posterior is found to within this many of its standard deviations.
MODE_ACCURACY = 1e-7


@dataclass(frozen=True, eq=False)
class NormalLikelihood(Marginal):
    """g(mu) = offset + X beta + b, where a group's rows share b ~ N(0, spread)."""

    nodes: int = NODES
    parameter: ClassVar[str] = "sigma"

    @property
    def log_ceiling(self) -> float:
        return float(np.log(LARGEST_VARIANCE))

    def odds_per_spread(self, eta: Array) -> Array:
        return self.sample.total(self.sample.precision * row_terms(self.sample.model, eta)[2])

    def unbounded(self, all_or_nothing: bool) -> ValueError:
        if not all_or_nothing:
            return ValueError(
                "sigma has no finite estimate: the likelihood keeps rising with it, as when the covariates "
                "separate the outcomes within each group."
            )
        conjugate = 'Use mixing="conjugate", or give' if self.sample.has_conjugate_form else "Give"
        return ValueError(
            "Every group is all successes or all failures, so sigma has no finite estimate. "
            f"{conjugate} lib.glm one trial for each group."
        )

    def finer(self) -> Marginal | None:
        return replace(self, nodes=2 * self.nodes - 1) if self.nodes < MOST_NODES else None

    def mixed(self, eta: Array, others: Array) -> Quadratic:
        """With h = ln f(y | b) + ln f(b) and means over each group's posterior for b (Louis' identity),

            score = E[h']   and   information = E[-h''] - V[h'].

        The derivatives are taken along nodes that follow the posterior: db / d beta = -c, where c is the group's
        mean x times its credibility, and db / d ln spread = r b / 2, where r is 1 - credibility. That changes no
        integral, but spares the information a difference between two terms as large as the counts.
        """
        sample, variance, X = self.sample, np.exp(others[0]), self._X
        mode, width = posterior_peak(sample, eta, variance)
        u, log_weights = hermite(self.nodes)
        b = mode + width * u[:, None]
        rows = sample.conditional(eta + sample.to_rows(b))
        h = sample.total(rows.loglik) - (b**2 / variance + others[0] + LOG_2PI) / 2 + log_weights[:, None]
        top = h.max(axis=0)
        mass = np.exp(h - top)
        loglik, mass = top + np.log(width * mass.sum(axis=0)), mass / mass.sum(axis=0)
        score, information = (np.where(sample.to_rows(mass) > 0, values, 0.0) for values in rows[1:])

        c, r = (sample.total(information[len(u) // 2] * X.T) * width**2).T, width**2 / variance
        eta_by_beta, b_by_spread = X - sample.to_rows(c.T).T, r * b / 2
        h_by_b = sample.total(score) - b / variance
        h_by_beta = [
            sample.total(score * x) + c_j * b / variance for x, c_j in zip(eta_by_beta.T, c.T, strict=True)
        ]
        h_by_spread = h_by_b * b_by_spread + (b**2 / variance - 1 + r) / 2
        scores = np.array([*h_by_beta, h_by_spread])
        mean_score = (scores * mass).sum(axis=1)
        deviations = ((scores - mean_score[:, None]) * np.sqrt(mass * sample.copies)).reshape(len(scores), -1)

        # E[-h''], in three blocks.
        weighted = information * sample.to_rows(mass) * sample.frequencies
        beta_beta = gram(eta_by_beta, weighted.sum(axis=0)) + gram(c, sample.copies / variance)
        beta_spread = (weighted * sample.to_rows(b_by_spread)).sum(axis=0) @ eta_by_beta
        beta_spread += (sample.copies * (mass * (b - b_by_spread)).sum(axis=0) / variance) @ c
        spread_spread = (sample.total(information) + 1 / variance) * b_by_spread**2
        spread_spread -= h_by_b * b_by_spread * r / 2
        spread_spread += b * (b / 2 - 2 * b_by_spread) / variance
        corner = (mass * spread_spread).sum(axis=0) @ sample.copies
        complete = np.block([[beta_beta, beta_spread[:, None]], [beta_spread, corner]])
        deviance = np.asarray(-2 * loglik @ sample.copies)
        return Quadratic(deviance, mean_score @ sample.copies, complete - deviations @ deviations.T)

    @cached_property
    def _X(self) -> Array:
        return dense(self.sample.model.X)


@np.errstate(all="ignore")
def posterior_peak(sample: Sample, eta: Array, variance: Values) -> tuple[Array, Array]:
    """The mode of each group's posterior for b, by Newton's method in a bracket, and the width (-h'')^-1/2 there."""
    b = np.zeros((*eta.shape[:-1], len(sample.copies)))
    low, high = b - np.inf, b + np.inf
    for _ in range(100):
        rows = sample.conditional(eta + sample.to_rows(b))
        slope = sample.total(rows.score) - b / variance
        curvature = np.maximum(sample.total(rows.information), 0) + 1 / variance
        if (settled := ~(slope**2 > MODE_ACCURACY**2 * curvature)).all():
            break
        low, high = np.where(slope > 0, b, low), np.where(slope > 0, high, b)
        trial = b + np.clip(slope / curvature, -2, 2)
        b = np.where(settled, b, np.where((low < trial) & (trial < high), trial, (low + high) / 2))
    return b, curvature**-0.5
