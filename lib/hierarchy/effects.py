"""Laws that have no closed form: those under a normal effect, and the posterior of a censored count."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lib.hierarchy.prior import Conjugate
from lib.hierarchy.quadrature import posterior_peak
from lib.hierarchy.sample import LARGEST_MEAN, Sample
from lib.numerics.arrays import Array, Mask, Seed, Values
from lib.numerics.distributions.base import Size
from lib.numerics.distributions.continuous import Density
from lib.numerics.distributions.counts import Counts
from lib.numerics.distributions.mixture import Mixture
from lib.numerics.distributions.tabulated import Tabulated, tabulate
from lib.numerics.integrals import integral, log_integral
from lib.numerics.interval import REAL
from lib.theory.families import Family
from lib.theory.links import Link

# On a log scale, an eta this far out is as good as infinite, and its exponential is still safe to square.
FARTHEST_ETA = 200


@dataclass(frozen=True, eq=False)
class Effect:
    """Unimodal laws on the real line, one for each element, from a log-density up to a constant.

    `centre` and `width` describe the peak, and the mass lies within `reach` of it.
    """

    kernel: Callable[[Array], Array]
    centre: Array
    width: Array
    reach: Array

    def log_density(self, b: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.nan_to_num(self.kernel(b) - self._log_total, nan=-np.inf, neginf=-np.inf)

    def expected(
        self, function: Callable[[Array], Array], centre: Values = None, width: Values = None
    ) -> Array:
        """The mean of a function of the effect. A `centre` and `width` say where else to look closely."""
        centre, width = (self.centre, self.width) if centre is None else (centre, width)

        @np.errstate(all="ignore")
        def weighted(b: Array) -> Array:
            density = np.exp(self.log_density(b))
            return np.where(density > 0, function(b) * density, 0.0)

        return np.asarray(integral(weighted, centre, width, self.reach + np.abs(centre - self.centre)))

    def moments(self, family: Family, mu: Callable[[Array], Array]) -> tuple[Array, Array, Array]:
        """E[mu], V[mu] and E[V(mu)], where mu is a function of the effect."""
        mean = self.expected(mu)
        return (
            mean,
            self.expected(lambda b: (mu(b) - mean) ** 2),
            self.expected(lambda b: family.unit_variance(mu(b))),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def summary(self, function: Callable[[Array], Array], level: float, weights: Array | None) -> Array:
        """The mean, sd and limits of a rising function of the effect, mixed over its first axis by any `weights`."""
        (mean, variance), shares = self.table.moments(function), np.ones(1) if weights is None else weights
        mean, variance, centre, width = np.atleast_2d(mean, variance, self.centre, self.width)
        heaviest, overall = shares.argmax(), shares @ mean
        limits = Mixture(self.table, shares, centre[heaviest], width[heaviest], REAL).interval(level)
        return np.array(
            [overall, np.sqrt(shares @ (variance + (mean - overall) ** 2)), *map(function, limits)]
        )

    def moved(self, shift: Array, variance: Array) -> "Effect":
        """Shifted, and stretched about its mode so that the square of its width grows by `variance`."""
        stretch, centre = np.sqrt(1 + variance / self.width**2), self.centre + shift

        def kernel(b: Array) -> Array:
            return self.kernel(self.centre + (b - centre) / stretch)

        moved = Effect(kernel, centre, self.width * stretch, self.reach * stretch)
        if "table" in vars(self):
            vars(moved)["table"] = replace(self.table, centre=moved.centre, width=moved.width)
        return moved

    @cached_property
    def table(self) -> Tabulated:
        return tabulate(self.kernel, self.centre, self.width, self.reach)

    @property
    def standardized(self) -> Density:
        """The law of (b - centre) / width, for random draws."""
        zeros = np.zeros(self.centre.shape)

        def log_density(u: Array) -> Array:
            return self.log_density(self.centre + self.width * u) + np.log(self.width)

        return Density(log_density, REAL, (np.nan, np.nan), (zeros, zeros + 1))

    @cached_property
    def _log_total(self) -> Array:
        return log_integral(self.kernel, self.centre, self.width, self.reach)


def normal_effect(variance: Values, shape: tuple[int, ...]) -> Effect:
    zeros, sigma = np.zeros(shape), np.sqrt(variance)
    return Effect(lambda b: -(b**2) / (2 * variance), zeros, zeros + sigma, zeros + 9 * sigma + 2 * variance)


def posterior_effect(sample: Sample, eta: Array, variance: Values) -> Effect:
    """Each group's effect given its rows. A row whose eta is infinite says nothing about it."""
    eta = np.clip(eta, -FARTHEST_ETA, FARTHEST_ETA)

    def kernel(b: Array) -> Array:
        return sample.total(sample.conditional(eta + sample.to_rows(b)).loglik) - b**2 / (2 * variance)

    mode, width = posterior_peak(sample, eta, variance)
    return Effect(
        kernel, mode, width, np.minimum(9 * np.sqrt(variance) + 2 * variance, 12 * width + 400 * width**2)
    )


def joined(chosen: Mask, some: Effect, others: Effect) -> Effect:
    """`others`, with the chosen elements replaced by those of `some`."""

    def merged(values: Array, replacements: Array) -> Array:
        values = values.copy()
        values[..., chosen] = replacements
        return values

    return Effect(
        lambda b: merged(others.kernel(b), some.kernel(b[..., chosen])),
        merged(others.centre, some.centre),
        merged(others.width, some.width),
        merged(others.reach, some.reach),
    )


def censored_posterior(prior: Conjugate, y: Array, precision: Array) -> Effect:
    """The law of g(mu), for the family's default link g, given that the group's mean is at least y."""
    family, link, z = prior.family, prior.family.link(), np.rint(y * precision)
    exact, density = prior.update(mean=y, precision=precision), prior.distribution.logpdf

    def kernel(eta: Array) -> Array:
        mu = link.mean(np.clip(eta, -FARTHEST_ETA, FARTHEST_ETA))
        tail = family.distribution(mu, precision).total.sf(z - 1)
        return np.where(np.abs(eta) < FARTHEST_ETA, density(mu) + np.log(link.slope(eta) * tail), -np.inf)

    m = np.maximum(exact.m, prior.m)
    widths = (
        np.sqrt(family.unit_variance(m) * gamma) / link.slope(link.predictor(m))
        for gamma in (exact.gamma, prior.gamma)
    )
    return Effect(
        kernel, link.predictor(m), np.minimum(next(widths), 1), np.minimum(60 * next(widths), FARTHEST_ETA)
    )


@dataclass(frozen=True, eq=False, repr=False)
class CountsWithEffect(Counts):
    """Counts with the mean value g^-1(eta + b) per unit of precision, mixed over the effect b."""

    family: Family
    link: Link
    eta: Array
    precision: Array
    effect: Effect

    def _mu(self, b: Array) -> Array:
        return np.minimum(self.link.mean(self.eta + b), LARGEST_MEAN)

    def _near(self, z: Values) -> tuple[Array, Array]:
        """Where the effect's density times the likelihood of the count z peaks, and how sharply."""
        y = (z + 0.5) / (self.precision + np.isfinite(self.family.means.upper))
        eta = self.link.predictor(y)
        sharpness = self.precision * self.link.slope(eta) ** 2 / self.family.unit_variance(y)
        pooled = sharpness + self.effect.width**-2
        shift = sharpness * (eta - self.eta - self.effect.centre) / pooled
        # The log-likelihood is no parabola far from its top: it rises by at most about one unit per count.
        steepest = [bound * self.effect.width**2 for bound in (z - self.support()[1] - 0.5, z + 0.5)]
        centre = self.effect.centre + np.clip(shift, steepest[0], steepest[1])
        return centre, np.minimum(pooled**-0.5, 1.0) / 2

    def log_mass(self, z: Values) -> Values:
        def log_joint(b: Array) -> Array:
            log_likelihood = self.family.log_density(z / self.precision, self._mu(b), self.precision)
            return log_likelihood + self.effect.log_density(b)

        centre, width = self._near(z)
        return log_integral(log_joint, centre, width, self.effect.reach + np.abs(centre - self.effect.centre))

    def tails(self, z: Values) -> tuple[Values, Values]:
        low = z < self.precision * self._mu(self.effect.centre)

        def smaller(b: Array) -> Array:
            counts = self.family.distribution(self._mu(b), self.precision).total
            return np.where(low, counts.cdf(z) if low.any() else 0, counts.sf(z) if not low.all() else 0)

        tail = self.effect.expected(smaller, *self._near(z))
        return np.where(low, tail, 1 - tail), np.where(low, 1 - tail, tail)

    def mean(self) -> Values:
        return self.precision * self.effect.expected(self._mu)

    def var(self) -> Values:
        _, between, within = self.effect.moments(self.family, self._mu)
        return self.precision**2 * between + self.precision * within

    def support(self) -> tuple[Values, Values]:
        return 0.0, self.precision * self.family.means.upper

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        rng = np.random.default_rng(random_state)
        b = self.effect.centre + self.effect.width * self.effect.standardized.rvs(size, rng)
        return self.family.distribution(self._mu(b), self.precision).total.rvs(size=b.shape, random_state=rng)
