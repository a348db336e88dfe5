"""What the marginal likelihoods share. A point is beta, then ln spread, then ln sigma^2 if that is estimated.

The spread is gamma, or k for the Poisson family, or the variance of a normal effect. At ln spread = -inf
every one of the models is the plain generalized linear model.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import ClassVar

import numpy as np

from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, Matrix
from lib.numerics.differences import Derivatives
from lib.numerics.gram import gram
from lib.numerics.newton import Quadratic

# A spread this large, on its natural scale, is as good as infinite.
BOUNDLESS = 1e7


@dataclass(frozen=True, eq=False)
class Marginal(ABC):
    """`dispersion` is the known sigma^2, or None. `block_rows` is as many rows as stay in the processor's cache."""

    sample: Sample
    dispersion: float | None = 1.0
    parameter: ClassVar[str] = "gamma"
    block_rows: ClassVar[int] = 12_000

    @property
    def p(self) -> int:
        """The number of coefficients, and so the place of ln spread in a point."""
        return int(self.sample.model.X.shape[1])

    @property
    def log_ceiling(self) -> float:
        """The logarithm of a spread so large that a likelihood still rising there has no maximum."""
        return float(np.log(BOUNDLESS)) if self.sample.censored.any() else np.inf

    @abstractmethod
    def mixed(self, eta: Array, others: Array) -> Quadratic:
        """-2 log-likelihood with its score and information, from each row's eta and the rest of the point."""

    @abstractmethod
    def odds_per_spread(self, eta: Array) -> Array:
        """For each group, the odds of its credibility at spread 1 and dispersion 1."""

    @abstractmethod
    def unbounded(self, all_or_nothing: bool) -> ValueError | None:
        """The error for a likelihood that rises with the spread for ever; None if its limit is a model."""

    def finer(self) -> "Marginal | None":
        """The same likelihood computed more accurately, if it is an approximation."""
        return None

    def odds_at(self, point: Array) -> Array:
        """`odds_per_spread` at the point's beta and dispersion."""
        eta = self.sample.model.predictor(point[: self.p])
        return self.odds_per_spread(eta) / (self.dispersion or np.exp(point[-1]))

    def with_spread(self, point: Array, log_spread: float) -> Array:
        return np.where(np.arange(len(point)) == self.p, log_spread, point)

    @np.errstate(all="ignore")
    def evaluate(self, point: Array) -> Quadratic:
        return reduce(Quadratic.plus, (block._evaluate(point) for block in self._blocks or [self]))

    @cached_property
    def _blocks(self) -> list["Marginal"]:
        """A large sample in runs of whole groups."""
        sample, group = self.sample, self.sample.group
        if (count := min(len(sample.precision) // self.block_rows, len(sample.copies))) < 2:
            return []
        ends = np.linspace(0, len(sample.copies), count + 1).astype(int)
        rows = [slice(a, b) if group is None else (a <= group) & (group < b) for a, b in pairwise(ends)]
        return [replace(self, sample=sample.rows(block)) for block in rows]

    def _evaluate(self, point: Array) -> Quadratic:
        model = self.sample.model
        eta, others = model.predictor(point[: self.p]), point[self.p :]
        if model.allows(eta):
            local = (
                self._plain(eta)
                if others[0] == -np.inf and model.family.discrete
                else self.mixed(eta, others)
            )
            if np.isfinite(local.infinite_unless().deviance):
                return local
        return Quadratic(np.array(np.inf), np.zeros(len(point)), np.eye(len(point)))

    def _plain(self, eta: Array) -> Quadratic:
        (loglik, score, information), zero = self.sample.conditional(eta), np.zeros(len(eta))
        rows = Derivatives(loglik, np.array([score, zero]), np.array([[-information, zero], [zero, zero]]))
        return summed(rows, self.sample.model.X, self.sample.frequencies)


def summed(groups: Derivatives, X: Matrix, copies: Array) -> Quadratic:
    """The sum of the groups' log-likelihoods, with derivatives in eta carried to beta by d eta / d beta = X."""
    loglik, gradient, hessian = groups
    across = (copies * hessian[0, 1:]) @ X
    second = np.block([[gram(X, copies * hessian[0, 0]), across.T], [across, hessian[1:, 1:] @ copies]])
    score = np.concatenate([(copies * gradient[0]) @ X, gradient[1:] @ copies])
    return Quadratic(np.asarray(-2 * loglik @ copies), score, -second)
