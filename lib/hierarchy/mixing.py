"""What the kinds of mixing share: each says how a group's mu is distributed, before and after its rows are seen."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple, Self

import numpy as np

from lib.hierarchy import profiles
from lib.hierarchy.estimation import Estimation
from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.prior import Conjugate
from lib.hierarchy.sample import Sample
from lib.hierarchy.uncertainty import Nodes
from lib.numerics.arrays import Array, Indices, Mask, Matrix, Values, dense
from lib.numerics.distributions.base import Distribution, Divided
from lib.numerics.distributions.counts import MeanOfCounts
from lib.theory.families import Family
from lib.theory.links import Link

COLUMNS = ("prior_mean", "credibility", "mean", "sd", "lower", "upper")


class NotInModelError(AttributeError, ValueError):
    """The fit was asked for something that its model does not have."""


class Parameter(NamedTuple):
    """A positive parameter. `log_root` extends the root of the covariance to its logarithm."""

    estimate: float
    log_root: Array
    profile_interval: Callable[[float], Array]

    @property
    def log_se(self) -> float:
        return float(np.linalg.norm(self.log_root)) if self.log_root.size else np.nan

    def interval(self, method: str, critical: float) -> Array:
        if method == "profile":
            return self.profile_interval(critical)
        return self.estimate * np.exp(critical * self.log_se * np.array([-1, 1]))


class Targets(NamedTuple):
    """Rows to say something about: their eta at the estimates, their design, and their group, or -1 for a new one."""

    eta: Array
    X: Matrix
    group: Indices

    def where(self, rows: Mask) -> "Targets":
        return Targets(self.eta[rows], self.X[rows], self.group[rows])


@dataclass(frozen=True, eq=False)
class Mixing(ABC):
    """The groups of a `sample` at given values of the parameters, where its rows have the linear predictor `eta`.

    `X` is the rows' whole design. The methods that take `nodes` average over those values of the parameters, or
    without them take the given values as known.
    """

    sample: Sample
    X: Matrix
    eta: Array
    spread: Values
    dispersion: Values
    name: ClassVar[str]
    on_link_scale: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def check(cls, sample: Sample, method: str) -> None:
        """Refuses a model that does not exist, or that the method cannot fit."""

    @classmethod
    @abstractmethod
    def likelihood(cls, sample: Sample, dispersion: float | None) -> Marginal:
        """The marginal likelihood."""

    @abstractmethod
    def moments(self, eta: Array) -> tuple[Array, Array, Array]:
        """E[mu], V[mu] and E[V(mu)] over all groups."""

    @abstractmethod
    def mean(self, eta: Array) -> Array:
        """The mean that is reported as fitted."""

    @abstractmethod
    def linked_mean(self, eta: Array) -> tuple[Array, Values, Values]:
        """g(mean), and its derivatives in eta and in ln spread."""

    @abstractmethod
    def law_of_total(self, rows: Targets, precision: Array, nodes: Nodes | None = None) -> Distribution:
        """The distribution of `precision` times a row's mean."""

    @abstractmethod
    def credible(self, rows: Targets, level: float, nodes: Nodes | None) -> Array:
        """The posterior mean, sd and limits of mu, for rows in known groups."""

    @abstractmethod
    def posteriors(self, level: float, nodes: Nodes | None) -> dict[str, Array]:
        """For each group its prior mean and credibility, and the posterior mean, sd and limits of its mu."""

    @abstractmethod
    def given_groups(self) -> tuple[Array, Array]:
        """Each row's mu as its group suggests it, and each group's credibility."""

    @abstractmethod
    def draw(self, eta: Array, group: Indices, draws: int, rng: np.random.Generator) -> Array:
        """mu for rows in new groups, a row for each draw."""

    @property
    def family(self) -> Family:
        return self.sample.model.family

    @property
    def link(self) -> Link:
        return self.sample.model.link

    def parameters(self, found: Estimation) -> dict[str, Parameter]:
        """The parameters that describe the spread."""
        estimate = np.inf if found.unbounded else self.spread
        limits = partial(profiles.spread_interval, found)
        return {found.likelihood.parameter: Parameter(estimate, found.other_root[0], limits)}

    def prior(self, m: Array) -> Conjugate:
        """The conjugate distribution of a mu with this m."""
        raise NotInModelError("A normal effect is not conjugate. Use sigma, posteriors() and predict().")

    def unit_deviances(self, eta: Array) -> Array:
        """Twice what each row's marginal log-likelihood lacks of its largest value."""
        raise NotInModelError(
            "Of the hierarchical models only the negative binomial regression has deviance residuals. "
            "Use 'quantile' or 'pearson'."
        )

    def unlike_group(self, eta: Array, group: Indices) -> Mask:
        """The rows whose eta their group does not allow."""
        return np.zeros(len(eta), dtype=bool)

    def law_of_response(
        self, rows: Targets, weights: Array, size: Values, nodes: Nodes | None = None
    ) -> Distribution:
        """The distribution of `size` times a mean with these weights."""
        precision = weights / self.dispersion
        divided = MeanOfCounts if self.family.discrete else Divided
        return divided(self.law_of_total(rows, precision, nodes), precision / size)

    def marginal_law(self) -> Distribution:
        """The distribution of Y in each of the sample's rows."""
        return self.law_of_response(self.new_groups(self.eta), self.sample.precision, 1.0)

    def new_groups(self, eta: Array) -> Targets:
        """Rows in new groups, for questions that need no design."""
        return Targets(eta, None, np.full(len(eta), -1))

    def _at(self, nodes: Nodes | None) -> Self:
        """The groups at every node at once: the nodes are the first axis of each array."""
        if nodes is None:
            return self
        eta = self.eta + (self.X @ nodes.shift.T).T
        return replace(self, eta=eta, spread=nodes.spread, dispersion=nodes.dispersion)

    def _group_designs(self, weights: Array, slopes: Values = 1.0) -> Array:
        """At each node, each group's mean of slope times x, with these weights."""
        pairs = zip(weights, np.broadcast_to(slopes, weights.shape), strict=True)
        return np.stack([dense(self.sample.mean_design(self.X, *pair)) for pair in pairs])


def variance_of(gradient: Array, nodes: Nodes) -> Array:
    """What the uncertainty of beta adds to the variance of functions with these gradients, at each node."""
    return np.square(gradient @ nodes.root).sum(axis=-1)
