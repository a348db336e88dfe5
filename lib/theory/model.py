"""The generalized linear model of chapter 6: $E[Y] = mu$, $V[Y] = sigma^2 V(mu) / w$, $g(mu) = offset + X beta$."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lib.numerics.arrays import Array, Function, Indices, Mask, Matrix
from lib.numerics.gram import gram_of
from lib.numerics.interval import REAL, Interval
from lib.theory.families import Family
from lib.theory.links import Link, identity


@dataclass(frozen=True, eq=False)
class Model:
    """The rows are the last axis of `y` and of eta, so that a stack of responses can be fitted at once."""

    X: Matrix
    y: Array
    w: Array
    offset: Array
    family: Family
    link: Link

    def predictor(self, beta: Array) -> Array:
        """eta = offset + X beta."""
        return np.asarray((self.X @ beta.T).T + self.offset)

    def rows(self, rows: slice | Mask | Indices) -> "Model":
        return replace(self, X=self.X[rows], y=self.y[..., rows], w=self.w[rows], offset=self.offset[rows])

    @cached_property
    def gram(self) -> Function:
        """The function from the diagonal of W to X' W X."""
        return gram_of(self.X)

    @cached_property
    def mu_range(self) -> Interval:
        """The values of mu that both the family and the link allow."""
        return self.family.means.intersect(self.link.means)

    @cached_property
    @np.errstate(divide="ignore")
    def edges(self) -> Array:
        """eta at the lower and at the upper end of `mu_range`."""
        return self.link.predictor(self.mu_range)

    @cached_property
    def eta_range(self) -> Interval:
        """The values of eta that give such a mu."""
        return Interval(*sorted(self.edges.tolist()))

    def allows(self, eta: Array) -> Mask | bool:
        """Whether every row's eta gives a valid mean."""
        return self.eta_range == REAL or np.asarray(self.eta_range.contains(eta).all(-1))

    @np.errstate(all="ignore")
    def mean(self, eta: Array) -> Array:
        """mu = g^-1(eta), or the nearest end of `mu_range` if eta is beyond its range."""
        return self.link.mean(np.clip(eta, *self.eta_range))

    @property
    def linear(self) -> bool:
        """Whether this is the normal linear model: a constant variance and the identity link."""
        return self.link is self.family.canonical_link is identity

    @property
    def concave(self) -> bool:
        """Whether the log-likelihood is known to be concave in beta, so that it has at most one maximum."""
        return self.link is self.family.canonical_link or self.link.name in self.family.concave_links

    @cached_property
    def magnitude(self) -> Array:
        """The size of the responses in units of deviance, sum w y^2 / V(y) for a typical y away from the top."""
        square = self.y**2 @ self.w / self.w.sum()
        typical = np.minimum(np.sqrt(np.where(square > 0, square, 1.0)), self.family.means.upper / 2)
        return np.asarray(self.w.sum() * typical**2 / self.family.unit_variance(typical))
