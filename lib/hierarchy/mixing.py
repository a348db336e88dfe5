"""What the kinds of mixing share: each says how a group's mu is distributed, before and after its rows are seen."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from lib.hierarchy import profiles
from lib.hierarchy.estimation import Estimation
from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.prior import Conjugate
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, Indices, Mask, Values
from lib.numerics.distributions.base import Distribution
from lib.theory.families import Family
from lib.theory.links import Link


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


@dataclass(frozen=True, eq=False)
class Mixing(ABC):
    """The groups of a `sample` at given values of the parameters, where its rows have the linear predictor `eta`.

    The methods take the eta of any rows. `group` numbers the group of each, and is -1 where that is a new one.
    """

    sample: Sample
    eta: Array
    spread: Values
    dispersion: Values
    name: ClassVar[str]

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
    def law_of_total(self, eta: Array, precision: Array, group: Indices | None = None) -> Distribution:
        """The distribution of precision times a row's mean."""

    @abstractmethod
    def credible(self, eta: Array, group: Indices, level: float) -> Array:
        """The posterior mean of mu and its limits, for rows in known groups."""

    @abstractmethod
    def posteriors(self, level: float) -> dict[str, Array]:
        """For each group its credibility, and the posterior mean, sd and limits of its mu."""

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
