"""The marginal likelihood of a normal effect b on the link scale, by adaptive Gauss-Hermite quadrature."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import special

from lib.hierarchy.marginal import Marginal
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, dense
from lib.numerics.gram import gram
from lib.numerics.newton import Quadratic
from lib.numerics.special import LOG_2PI

NODES = 25


@dataclass(frozen=True, eq=False)
class NormalMixing(Marginal):
    """g(mu) = offset + X beta + b, where a group's rows share b ~ N(0, spread)."""

    nodes: int = NODES

    def sensitivity(self, eta: Array) -> Array:
        model = self.sample.model
        return self.sample.total(self.sample.precision * model.terms(eta, model.y).information)

    def ceiling(self) -> float:
        return 1e4

    def mixed(self, eta: Array, others: Array) -> Quadratic:
        """The score is the posterior mean of the score at a known b; the information loses that score's variance.

        The nodes are let follow the parameters as the posterior does. That changes no integral, but spares
        the information a difference between two terms as large as the counts.
        """
        sample, variance, X = self.sample, np.exp(others[0]), self._X
        mode, width = posterior_peak(sample, eta, variance)
        u, log_weights = _hermite(self.nodes)
        b = mode + width * u[:, None]
        rows = sample.conditional(eta + sample.to_rows(b))
        joint = sample.total(rows.loglik) - (b**2 / variance + others[0] + LOG_2PI) / 2 + log_weights[:, None]
        top = joint.max(axis=0)
        mass = np.exp(joint - top)
        loglik, mass = top + np.log(width * mass.sum(axis=0)), mass / mass.sum(axis=0)
        score, information = (np.where(sample.to_rows(mass) > 0, values, 0.0) for values in rows[1:])

        at_mode, pull = information[len(u) // 2], b / variance
        follow = (sample.total(at_mode * X.T) * width**2).T  # minus db/d beta
        prior_share = width**2 / variance
        stretch, centred = prior_share * b / 2, X - sample.to_rows(follow.T).T  # db/d ln spread, d eta/d beta
        slope = sample.total(score) - pull
        spread_score = slope * stretch + (b * pull - 1 + prior_share) / 2
        scores = np.array(
            [
                *(
                    sample.total(score * x) + pull * shift
                    for x, shift in zip(centred.T, follow.T, strict=True)
                ),
                spread_score,
            ]
        )
        mean_score = (scores * mass).sum(axis=1)
        deviations = ((scores - mean_score[:, None]) * np.sqrt(mass * sample.copies)).reshape(len(scores), -1)

        weighted = information * sample.to_rows(mass) * sample.frequencies
        mixed = (weighted * sample.to_rows(stretch)).sum(axis=0) @ centred
        mixed += (sample.copies * (mass * (pull - stretch / variance)).sum(axis=0)) @ follow
        bend = (sample.total(information) + 1 / variance) * stretch**2 - slope * stretch * prior_share / 2
        bend += pull * (b / 2 - 2 * stretch)
        complete = np.block([
            [gram(centred, weighted.sum(axis=0)) + gram(follow, sample.copies / variance), mixed[:, None]],
            [mixed, (mass * bend).sum(axis=0) @ sample.copies],
        ])  # fmt: skip
        return Quadratic(
            np.asarray(-2 * loglik @ sample.copies),
            mean_score @ sample.copies,
            complete - deviations @ deviations.T,
        )

    @cached_property
    def _X(self) -> Array:
        return dense(self.sample.model.X)


@cache
def _hermite(count: int) -> tuple[Array, Array]:
    """Nodes u and the logarithms of weights for the integral of a function near exp(-u^2/2)."""
    u, weights = special.roots_hermitenorm(count)
    used = weights > 0
    return u[used], np.log(weights[used]) + u[used] ** 2 / 2


@np.errstate(all="ignore")
def posterior_peak(sample: Sample, eta: Array, variance: float) -> tuple[Array, Array]:
    """The mode of each group's posterior for b, and the standard deviation that its curvature there implies."""
    b = np.zeros(len(sample.copies))
    low, high = b - np.inf, b + np.inf
    for _ in range(100):
        rows = sample.conditional(eta + sample.to_rows(b))
        slope = sample.total(rows.score) - b / variance
        curvature = np.maximum(sample.total(rows.information), 0) + 1 / variance
        settled = ~(slope**2 > 1e-14 * curvature)
        if settled.all():
            break
        low, high = np.where(slope > 0, b, low), np.where(slope > 0, high, b)
        trial = b + np.clip(slope / curvature, -2, 2)
        b = np.where(settled, b, np.where((low < trial) & (trial < high), trial, (low + high) / 2))
    return b, curvature**-0.5
