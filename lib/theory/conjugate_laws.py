"""The distribution of $mu$ (chapter 15) and of a new group's mean (chapter 16), with tails, quantiles and draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from lib.numerics.arrays import Seed, Values, in_front
from lib.numerics.distributions.base import Distribution, Either, PointMass, Size
from lib.numerics.distributions.continuous import Density, NamedDensity
from lib.numerics.distributions.counts import SMALLEST_TAIL, Counts, MeanOfCounts, log_sum_onwards
from lib.theory.conjugate import log_marginal, log_prior, moments
from lib.theory.conjugate_pairs import pair_of
from lib.theory.families import Family

# Up to this many trials a tail is quicker to sum than to integrate.
FEW_TRIALS = 100


def law_of_mu(family: Family, m: Values, gamma: Values) -> Distribution:
    """The conjugate distribution, on the scale of the mean."""

    def mixed(gamma: Values) -> Distribution:
        law = pair_of(family).law
        density = log_prior(family, m, gamma)
        parts = density, family.means, moments(family, m, gamma)[:2], _peak(family, m, gamma, 0.0)
        return NamedDensity(*parts, law(m, gamma)) if law else Density(*parts)

    return _or_at_gamma_zero(gamma, PointMass(m + 0 * gamma), mixed)


def marginal_law(family: Family, m: Values, gamma: Values, precision: Values) -> Distribution:
    """The distribution of a group's mean Y, with mu integrated out."""
    m, gamma, precision = np.broadcast_arrays(m, gamma, precision)
    unmixed = family.distribution(m, precision)
    if family.discrete:
        return MeanOfCounts(MixedCounts(family, m, gamma, unmixed.divisor), unmixed.divisor)

    def mixed(gamma: Values) -> Distribution:
        law = pair_of(family).marginal
        mean, between, within = moments(family, m, gamma)
        density = partial(log_marginal, family, precision=precision, m=m, gamma=gamma)
        parts = (
            density,
            family.means,
            (mean, between + within / precision),
            _peak(family, m, gamma, 1 / precision),
        )
        return NamedDensity(*parts, law(m, gamma, precision)) if law else Density(*parts)

    return _or_at_gamma_zero(gamma, unmixed, mixed)


def _or_at_gamma_zero(gamma: Values, limit: Any, mixed: Callable[[Values], Distribution]) -> Any:
    """The `mixed` law where gamma is positive, and its `limit` where gamma is 0."""
    if np.all(gamma > 0):
        return mixed(gamma)
    return Either(gamma == 0, limit, mixed(np.where(gamma > 0, gamma, 1.0))) if np.any(gamma) else limit


def _peak(family: Family, m: Values, gamma: Values, one_over_lambda: Values) -> tuple[Values, Values]:
    """A rough centre and width, for quadrature. As gamma grows the peak leaves m, which the long tail holds up."""
    if peak := pair_of(family).peak:
        return peak(m, gamma, one_over_lambda)
    centre = m / (1 + gamma)
    return centre, np.sqrt(family.unit_variance(centre) * (gamma + one_over_lambda))


@dataclass(frozen=True, eq=False, repr=False)
class MixedCounts(Counts):
    """The count of a group whose mu is conjugate: negative binomial, beta-binomial or beta negative binomial."""

    family: Family
    m: Values
    gamma: Values
    precision: Values

    def log_mass(self, z: Values) -> Values:
        return log_marginal(self.family, z / self.precision, self.precision, self.m, self.gamma)

    def tails(self, z: Values) -> tuple[Values, Values]:
        if self.family.has_trials and np.max(self.precision, initial=0) <= FEW_TRIALS:
            return self._summed(z)
        count_tails, mixed = pair_of(self.family).count_tails, self.gamma > 0
        assert count_tails
        below = above = 0.0
        if mixed.any():
            below, above = count_tails(self.m, np.where(mixed, self.gamma, 1.0), self.precision, z)
        if mixed.all():
            return below, above
        plain = self.family.distribution(self.m, self.precision).total
        return np.where(mixed, below, plain.cdf(z)), np.where(mixed, above, plain.sf(z))

    def log_at_least(self, z: Values) -> Values:
        """ln P[Z >= z] for z >= 1."""
        if np.all((tail := self.tails(z - 1)[1]) > SMALLEST_TAIL):
            return np.log(tail)
        return np.where(
            tail > SMALLEST_TAIL, np.log(tail), log_sum_onwards(self.log_mass(z), self.logpmf(z + 1))
        )

    def _summed(self, z: Values) -> tuple[Values, Values]:
        counts = in_front(np.arange(len(self._masses)), max(z.ndim, self.m.ndim))
        masses = self._masses.reshape(-1, *[1] * (counts.ndim - 1 - self.m.ndim), *self.m.shape)
        below, above = (masses * (counts <= z)).sum(axis=0), (masses * (counts > z)).sum(axis=0)
        return below / (below + above), above / (below + above)

    @cached_property
    def _masses(self) -> Values:
        return self.pmf(in_front(np.arange(np.max(self.precision, initial=0) + 1), self.m.ndim))

    def mean(self) -> Values:
        return (self.precision * self.m)[()]

    def var(self) -> Values:
        _, between, within = moments(self.family, self.m, self.gamma)
        return self.precision**2 * between + self.precision * within

    def support(self) -> tuple[Values, Values]:
        return 0.0, (self.precision * self.family.means.upper)[()]

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        rng = np.random.default_rng(random_state)
        mu = law_of_mu(self.family, self.m, self.gamma).rvs(size, rng)
        return self.family.distribution(mu, self.precision).total.rvs(size=size, random_state=rng)
