"""What the marginal likelihoods share. A point is beta, then ln spread, then ln sigma^2 if that is estimated.

The spread is gamma, or k for the Poisson family, or the variance of a normal effect. At ln spread = -inf
every one of the models is the plain generalized linear model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, Matrix
from lib.numerics.gram import gram
from lib.numerics.newton import Quadratic

BLOCK_ROWS = 12_000


class Local(NamedTuple):
    """Each group's log-likelihood, and its derivatives in eta and the other parameters. Groups are the last axis."""

    loglik: Array
    gradient: Array
    hessian: Array


@dataclass(frozen=True, eq=False)
class Marginal(ABC):
    """`dispersion` is the known sigma^2, or None."""

    sample: Sample
    dispersion: float | None = 1.0

    @property
    def p(self) -> int:
        """The number of coefficients, and so the place of ln spread in a point."""
        return int(self.sample.model.X.shape[1])

    @abstractmethod
    def mixed(self, eta: Array, others: Array) -> Quadratic:
        """-2 log-likelihood with its score and information, from each row's eta and the rest of the point."""

    @abstractmethod
    def sensitivity(self, eta: Array) -> Array:
        """For each group, the factor by which the spread is its excess variance relative to the plain model's."""

    def ceiling(self) -> float:
        """A spread so large that a likelihood still rising there has no maximum."""
        return 1e7 if self.sample.censored.any() else np.inf

    @np.errstate(all="ignore")
    def evaluate(self, point: Array) -> Quadratic:
        parts = [block._evaluate(point) for block in self._blocks or [self]]
        return Quadratic(*(np.sum(terms, axis=0) for terms in zip(*parts, strict=True)))

    @cached_property
    def _blocks(self) -> list["Marginal"]:
        """A large sample in runs of whole groups, each small enough to stay in the processor's cache."""
        sample = self.sample
        count = min(len(sample.precision) // BLOCK_ROWS, len(sample.copies))
        if count < 2:
            return []
        ends = np.linspace(0, len(sample.copies), count + 1).astype(int)
        group = sample.group
        rows = [slice(a, b) if group is None else (a <= group) & (group < b) for a, b in pairwise(ends)]
        return [replace(self, sample=sample.rows(block)) for block in rows]

    def _evaluate(self, point: Array) -> Quadratic:
        model = self.sample.model
        eta, others = model.predictor(point[: self.p]), point[self.p :]
        if model.predictors.contains(eta).all():
            plain = others[0] == -np.inf and model.family.discrete
            local = self._plain(eta) if plain else self.mixed(eta, others)
            if np.isfinite(local.deviance + local.score.sum() + local.information.sum()):
                return local
        return Quadratic(np.array(np.inf), np.zeros(len(point)), np.eye(len(point)))

    def _plain(self, eta: Array) -> Quadratic:
        terms, zero = self.sample.conditional(eta), np.zeros(len(eta))
        local = Local(
            terms.loglik, np.array([terms.score, zero]), np.array([[-terms.information, zero], [zero, zero]])
        )
        return assembled(local, self.sample.model.X, self.sample.frequencies)


def assembled(local: Local, X: Matrix, copies: Array) -> Quadratic:
    """The sum over groups, carried from eta to beta by the chain rule."""
    mixed = (copies * local.hessian[0, 1:]) @ X
    hessian = np.block(
        [[gram(X, copies * local.hessian[0, 0]), mixed.T], [mixed, local.hessian[1:, 1:] @ copies]]
    )
    score = np.concatenate([(copies * local.gradient[0]) @ X, local.gradient[1:] @ copies])
    return Quadratic(np.asarray(-2 * local.loglik @ copies), score, -hessian)


def differentiated(loglik: Callable[..., Array], at: list[Array], scales: list[Array | float]) -> Local:
    """Five-point differences in each argument, over about a hundredth of its scale. They keep nine digits."""
    steps = [2 ** np.round(np.log2(np.asarray(scale) / 100)) for scale in scales]
    centre, count = loglik(*at), len(at)

    def along(*moved: int) -> tuple[Array, Array]:
        far_left, left, right, far_right = (
            loglik(*(x + multiple * steps[i] if i in moved else x for i, x in enumerate(at))) - centre
            for multiple in (-2, -1, 1, 2)
        )
        return (8 * (right - left) - far_right + far_left) / 12, (
            16 * (left + right) - far_left - far_right
        ) / 12

    slopes, bends = zip(*(along(i) for i in range(count)), strict=True)
    hessian = np.empty((count, count, len(centre)))
    for i in range(count):
        hessian[i, i] = bends[i] / steps[i] ** 2
    for i, j in combinations(range(count), 2):
        hessian[i, j] = hessian[j, i] = (along(i, j)[1] - bends[i] - bends[j]) / (2 * steps[i] * steps[j])
    return Local(centre, np.array([slope / step for slope, step in zip(slopes, steps, strict=True)]), hessian)
