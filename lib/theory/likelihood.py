"""The deviance of a generalized linear model, with its score and information."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lib.numerics.arrays import TINY, Array, Function, Indices, Mask, Matrix, row_blocks
from lib.numerics.gram import gram_of
from lib.numerics.interval import Interval
from lib.numerics.newton import Quadratic
from lib.theory import families
from lib.theory.families import Family
from lib.theory.links import Link


class Terms(NamedTuple):
    """What each row adds to the deviance, and to the score and the information for its eta, at weight 1."""

    deviance: Array
    score: Array
    information: Array


@dataclass(frozen=True, eq=False)
class Model:
    """Means y with weights w, and g(mu) = offset + X beta. `y` may be a stack of response vectors."""

    X: Matrix
    y: Array
    w: Array
    offset: Array
    family: Family
    link: Link
    # The height of a logarithmic wall at each edge that eta can reach; see `lib.edges`.
    barrier: float = 0.0

    def rows(self, rows: slice | Mask | Indices) -> "Model":
        return replace(self, X=self.X[rows], y=self.y[..., rows], w=self.w[rows], offset=self.offset[rows])

    def __getstate__(self) -> dict[str, object]:
        """Leaves out the cached blocks, whose closures cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_blocks"}

    def predictor(self, beta: Array) -> Array:
        return np.asarray((self.X @ beta.T).T + self.offset)

    @cached_property
    def means(self) -> Interval:
        return self.family.means.intersect(self.link.means)

    @cached_property
    def edges(self) -> Array:
        """eta at the lower and at the upper end of the means."""
        with np.errstate(divide="ignore"):
            return self.link.predictor(self.means)

    @cached_property
    def predictors(self) -> Interval:
        return Interval(*sorted(self.edges.tolist()))

    @property
    def concave(self) -> bool:
        return self.link is self.family.canonical_link or self.link.name in self.family.concave_links

    @cached_property
    def magnitude(self) -> Array:
        """The size of the responses in units of deviance, sum w y^2 / V, which scales every tolerance."""
        square = self.y**2 @ self.w / self.w.sum()
        typical = np.minimum(np.sqrt(np.where(square > 0, square, 1.0)), self.family.means.upper / 2)
        return np.asarray(self.w.sum() * typical**2 / self.family.unit_variance(typical))

    @cached_property
    def resolution(self) -> Array:
        """A deviance too small to matter: rounding error, or for counts a vanishing share of one event."""
        return 1e-26 * self.magnitude + self.family.discrete * 1e-13 * np.minimum(self.magnitude, 1)

    @np.errstate(all="ignore")
    def terms(self, eta: Array, y: Array, observed: bool = False) -> Terms:
        family, link = self.family, self.link
        mu = link.mean(eta)
        variance = family.unit_variance(mu)
        if link is family.canonical_link:
            terms = Terms(family.unit_deviance(y, mu), y - mu, variance)
        else:
            slope = link.slope(eta)
            theta_slope = slope / np.maximum(variance, TINY)
            score, information = (y - mu) * theta_slope, slope * theta_slope
            if observed:
                curvature = link.bend_at(eta) - family.variance_slope_at(mu) * theta_slope
                information = information - score * curvature
            terms = Terms(family.unit_deviance(y, mu), score, information)
        if family is families.binomial and link.logs and variance.min(initial=1) < 1e-6:
            return _with_exact_tails(terms, variance < 1e-6, eta, y, link, observed)
        return terms

    def evaluate(self, beta: Array, observed: bool = False) -> Quadratic:
        """D, the score X' W (y - mu) g'(mu) and the information X' W X, summed over blocks of rows."""
        deviance, score, information = np.zeros(beta.shape[:-1]), np.zeros(beta.shape), np.zeros(())
        for X, y, w, offset, gram in self._blocks:
            eta = (X @ beta.T).T + offset
            terms = self._confined(self.terms(eta, y, observed), eta, y)
            deviance = deviance + terms.deviance @ w
            score = score + (w * terms.score) @ X
            information = information + gram(w * terms.information)
        usable = np.isfinite(deviance + score.sum(-1) + information.sum((-1, -2)))
        return Quadratic(np.where(usable, deviance, np.inf), score, information)

    def deviance(self, beta: Array) -> Array:
        eta = self.predictor(beta)
        total = self._confined(self.terms(eta, self.y), eta, self.y).deviance @ self.w
        return np.where(np.isfinite(total), total, np.inf)

    @np.errstate(all="ignore")
    def pearson_residuals(self, eta: Array) -> Array:
        """(y - mu) / sqrt(V(mu)) for each row, and its limit 0 where both vanish."""
        mu = self.link.mean(eta)
        difference, variance = self.y - mu, self.family.unit_variance(mu)
        if self.family is families.binomial and self.link.logs and variance.min() < 1e-6:
            rest = np.exp(self.link.logs(eta)[1])
            difference, variance = self.y * rest - (1 - self.y) * mu, mu * rest
        residuals = difference / np.sqrt(variance)
        return np.where(np.isnan(residuals), 0.0, residuals)

    @np.errstate(all="ignore")
    def unit_deviances(self, eta: Array) -> Array:
        """d(y; mu) for each row, also where eta is at an edge."""
        return np.maximum(self.terms(eta, self.y).deviance, 0.0)

    @cached_property
    def _blocks(self) -> list[tuple[Matrix, Array, Array, Array, Function]]:
        if not isinstance(self.X, np.ndarray):
            return [(self.X, self.y, self.w, self.offset, gram_of(self.X))]
        blocks = row_blocks(len(self.w), 1, cells=10_000)
        return [(self.X[b], self.y[..., b], self.w[b], self.offset[b], gram_of(self.X[b])) for b in blocks]

    def _confined(self, terms: Terms, eta: Array, y: Array) -> Terms:
        for end, edge in zip(self.means, self.edges, strict=True):
            if np.isinf(edge):
                continue
            inwards = 1 if edge == self.predictors.lower else -1
            gap = inwards * (eta - edge)
            terms = terms._replace(deviance=np.where(gap > 0, terms.deviance, np.inf))
            if self.barrier:
                height = self.barrier * reachable(self.family, y, end)
                terms = Terms(
                    terms.deviance - 2 * height * np.log(gap),
                    terms.score + inwards * height / gap,
                    terms.information + height / gap**2,
                )
        return terms


def reachable(family: Family, y: Array, end: float) -> Mask:
    """The rows whose deviance stays finite as mu goes to `end`."""
    return y == end if family.discrete else np.isfinite(family.unit_deviance(y, end))


def _with_exact_tails(terms: Terms, tail: Mask, eta: Array, y: Array, link: Link, observed: bool) -> Terms:
    """Binomial terms from ln mu and ln(1 - mu), in the rows where mu itself has too few digits left."""
    assert link.logs
    eta, y = eta[tail], np.broadcast_to(y, tail.shape)[tail]
    log_p, log_q, log_slope = link.logs(eta)
    up, down = np.exp(log_slope - log_p), np.exp(log_slope - log_q)
    bend = link.bend_at(eta)

    def weighted(success: Array, failure: Array) -> Array:
        return np.where(y > 0, y * success, 0.0) + np.where(y < 1, (1 - y) * failure, 0.0)

    terms.deviance[tail] = 2 * weighted(np.log(y) - log_p, np.log1p(-y) - log_q)
    terms.score[tail] = weighted(up, -down)
    terms.information[tail] = weighted(up * (up - bend), down * (down + bend)) if observed else up * down
    return terms
