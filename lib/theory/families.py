"""The exponential dispersion families of chapters 2 to 4, $f(y) = c(y, lambda) exp[lambda (theta y - kappa)]$."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from lib.numerics.arrays import Array, Function, Mask
from lib.numerics.differences import derivative
from lib.numerics.distributions.continuous import Density
from lib.numerics.distributions.counts import MeanOfCounts, is_whole
from lib.numerics.distributions.named import Named
from lib.numerics.interval import NEGATIVE, POSITIVE, REAL, UNIT, Interval
from lib.numerics.special import (
    LOG_2PI,
    factorial_remainder,
    log_ratio_excess,
    secant_stirling_error,
    stirling_error,
)
from lib.theory import links
from lib.theory.formulas import Formulas, look_up
from lib.theory.links import Link


@dataclass(frozen=True, eq=False, repr=False)
class Family(Formulas):
    """One row of the table of families. $Y$ is a mean, with $E[Y] = mu$ and $V[Y] = V(mu) / precision$.

    `cumulant` is $kappa(theta)$, `mean` is $tau = kappa'$, `canonical` its inverse, `unit_variance` is $V(mu)$ and
    `unit_deviance` is $d(y; mu)$. They are enough to fit a model. A likelihood also needs `log_peak`, the
    log-density of $y$ at $mu = y$, and simulation needs `law`, a frozen distribution given $mu$ and the precision.

    $Y$ lies in the open interval `means`, or at those of its ends that `mass_at` names: by default the ends where the
    deviance is finite. `dispersion` is $sigma^2$ if the family fixes it, as a `discrete` one does at 1.
    `concave_links` names the links under which the likelihood is known to have one maximum.

    >>> tweedie = Family(
    ...     "tweedie", POSITIVE, cumulant=lambda theta: -4 / theta, mean=lambda theta: 4 / theta**2,
    ...     canonical=lambda mu: -2 / mu**0.5, unit_variance=lambda mu: mu**1.5,
    ...     unit_deviance=lambda y, mu: 4 * (y**0.5 - mu**0.5) ** 2 / mu**0.5,
    ... )
    >>> print(tweedie.unit_deviance(9, 4), tweedie.mass_at, poisson.unit_variance([1, 2]))
    2.0 (0.0,) [1. 2.]
    """

    means: Interval
    cumulant: Function
    mean: Function
    canonical: Function
    unit_variance: Function
    unit_deviance: Function
    variance_slope: Function | None = None
    log_peak: Function | None = None
    law: Callable[..., Any] | None = None
    thetas: Interval = REAL
    discrete: bool = False
    concave_links: tuple[str, ...] = ()
    mass_at: tuple[float, ...] = None  # type: ignore[assignment]
    dispersion: float | None = None
    # The canonical link if it has a name of its own, and the size of a negative binomial.
    named_link: Link | None = None
    size: float | None = None

    @np.errstate(all="ignore")
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mass_at is None:
            ends = [end for end in self.means if np.isfinite(end)]
            finite = [
                self.discrete or np.isfinite(self.unit_deviance(end, self.means.inside)) for end in ends
            ]
            vars(self)["mass_at"] = tuple(np.compress(finite, ends).tolist())
        if self.discrete and self.dispersion is None:
            vars(self)["dispersion"] = 1.0

    @property
    def has_trials(self) -> bool:
        """Whether $Y$ is a proportion of a known number of trials."""
        return self.discrete and self.means == UNIT

    def supports(self, y: Array) -> Mask:
        """Whether $Y$ can be $y$, at some precision."""
        possible = self.means.contains(y)
        for end in self.mass_at:
            possible = possible | (y == end)
        return possible

    def distribution(self, mu: ArrayLike, precision: ArrayLike = 1.0) -> Any:
        """The distribution of $Y$, which behaves like a frozen one from SciPy.

        >>> print(binomial.distribution(0.5, 4).pmf(0.25).round(4))
        0.25
        """
        mu, precision = np.asarray(mu, dtype=float), np.asarray(precision, dtype=float)
        if self.law is None:
            raise ValueError(f"The {self.name} family was defined without a `law`: it has no distribution.")
        if not np.all(self.supports(mu)):
            raise ValueError(f"The mean of the {self.name} family must lie in {tuple(self.means)}.")
        if not np.all(POSITIVE.contains(precision)):
            raise ValueError("The precision must be positive and finite.")
        return self.law(mu, precision)

    def log_density(self, y: ArrayLike, mu: ArrayLike, precision: ArrayLike = 1.0) -> Array:
        """$ln f(y) = ln a(y, lambda) - lambda d(y; mu) / 2$, for $y$ in the support.

        >>> print(np.exp(poisson.log_density(0, 1)).round(4))
        0.3679
        """
        return self.log_saturated(y, precision) - np.asarray(precision) * self.unit_deviance(y, mu) / 2

    def log_saturated(self, y: ArrayLike, precision: ArrayLike) -> Array:
        """$ln a(y, lambda)$, the log-density of $y$ at $mu = y$."""
        if self.log_peak is None:
            raise ValueError(f"The {self.name} family was defined without `log_peak`: it has no likelihood.")
        return self.log_peak(y, precision)

    def variance_slope_at(self, mu: Array) -> Array:
        """$V'(mu)$, by a difference quotient if the family was defined without it."""
        return self.variance_slope(mu) if self.variance_slope else derivative(self.unit_variance, mu)

    @cached_property
    def canonical_link(self) -> Link:
        """$theta$ as a function of $mu$. Its slope, $d mu / d theta$, is $V(mu)$."""
        return self.named_link or Link(
            "canonical",
            self.canonical,
            self.mean,
            slope=lambda theta: self.unit_variance(self.mean(theta)),
            means=self.means,
            bend=lambda theta: self.variance_slope_at(self.mean(theta)),
            recipe=(getattr, (self, "canonical_link")),
        )

    def link(self, link: str | Link | None = None) -> Link:
        """The link of that name; by default the one that maps the family's means onto the whole line.

        >>> gamma.link(), binomial.link("canonical")
        (Link('log'), Link('logit'))
        """
        if link is None:
            return {UNIT: links.logit, POSITIVE: links.log}.get(self.means, links.identity)
        if isinstance(link, Link):
            return link
        return look_up(link, links.LINKS | {"canonical": self.canonical_link}, "link")


def _binomial_law(mu: Array, trials: Array) -> Any:
    if not np.all(is_whole(trials)):
        raise ValueError("The precision of a binomial proportion is its number of trials, a whole number.")
    return MeanOfCounts(Named("binom", n=np.rint(trials).astype(int), p=mu), np.rint(trials))


def _hyperbolic_secant_law(mu: Array, precision: Array) -> Any:
    mu, variance = np.broadcast_arrays(mu, (1 + mu**2) / precision)
    log_density = partial(hyperbolic_secant.log_density, mu=mu, precision=precision)
    return Density(log_density, REAL, moments=(mu[()], variance[()]), peak=(mu, np.sqrt(variance)))


def _binomial_peak(y: Array, n: Array) -> Array:
    return factorial_remainder(n) - factorial_remainder(n * y) - factorial_remainder(n * (1 - y))


def _negative_binomial_peak(y: Array, size: Array) -> Array:
    remainders = factorial_remainder(size * (1 + y)) - factorial_remainder(size)
    return np.asarray(remainders - factorial_remainder(size * y) - np.log1p(y))


def _negative_binomial_deviance(y: Array, mu: Array, size: float) -> Array:
    """2 {y ln(y/mu) - (size + y) ln u} with u = (size + y) / (size + mu), as two terms that cannot cancel."""
    u = (size + y) / (size + mu)
    return 2 * (log_ratio_excess(y, mu * u) + log_ratio_excess(size, size * u))


def _hyperbolic_secant_peak(y: Array, precision: Array) -> Array:
    return (np.log(precision / (1 + y**2)) - LOG_2PI) / 2 + secant_stirling_error(y, precision)


def _hyperbolic_secant_deviance(y: Array, mu: Array) -> Array:
    """2 y (arctan y - arctan mu) + ln((1 + mu^2) / (1 + y^2)), without the cancellation near y = mu."""
    change = (mu - y) * (mu + y) / (1 + y**2)
    log_ratio = np.where(change > -0.5, np.log1p(np.maximum(change, -0.5)), np.log((1 + mu**2) / (1 + y**2)))
    return 2 * y * np.arctan2(y - mu, 1 + y * mu) + log_ratio


normal = Family(
    "normal",
    REAL,
    cumulant=lambda theta: theta**2 / 2,
    mean=np.positive,
    canonical=np.positive,
    unit_variance=np.ones_like,
    unit_deviance=lambda y, mu: (y - mu) ** 2,
    variance_slope=np.zeros_like,
    log_peak=lambda y, precision: (np.log(precision) - LOG_2PI) / 2 + np.zeros_like(y),
    law=lambda mu, precision: Named("norm", loc=mu, scale=precision**-0.5),
    named_link=links.identity,
)
poisson = Family(
    "poisson",
    POSITIVE,
    cumulant=np.exp,
    mean=np.exp,
    canonical=np.log,
    unit_variance=np.positive,
    unit_deviance=lambda y, mu: 2 * log_ratio_excess(y, mu),
    variance_slope=np.ones_like,
    log_peak=lambda y, precision: -factorial_remainder(precision * y),
    law=lambda mu, precision: MeanOfCounts(Named("poisson", mu=precision * mu), precision),
    named_link=links.log,
    discrete=True,
    concave_links=("identity", "sqrt"),
)
binomial = Family(
    "binomial",
    UNIT,
    cumulant=lambda theta: np.logaddexp(0, theta),
    mean=special.expit,
    canonical=special.logit,
    unit_variance=lambda mu: mu * (1 - mu),
    unit_deviance=lambda y, mu: 2 * (log_ratio_excess(y, mu) + log_ratio_excess(1 - y, 1 - mu)),
    variance_slope=lambda mu: 1 - 2 * mu,
    log_peak=_binomial_peak,
    law=_binomial_law,
    named_link=links.logit,
    discrete=True,
    concave_links=("probit", "cloglog", "log", "identity"),
)
gamma = Family(
    "gamma",
    POSITIVE,
    cumulant=lambda theta: -np.log(-theta),
    mean=lambda theta: -1 / theta,
    canonical=lambda mu: -1 / mu,
    unit_variance=np.square,
    unit_deviance=lambda y, mu: 2 * (y / mu - 1 - np.log(y / mu)),
    variance_slope=lambda mu: 2 * mu,
    log_peak=lambda y, shape: (np.log(shape) - LOG_2PI) / 2 - stirling_error(shape) - np.log(y),
    law=lambda mu, shape: Named("gamma", a=shape, scale=mu / shape),
    thetas=NEGATIVE,
    concave_links=("log", "inverse", "inverse_square"),
)
inverse_gaussian = Family(
    "inverse_gaussian",
    POSITIVE,
    cumulant=lambda theta: -np.sqrt(-2 * theta),
    mean=lambda theta: 1 / np.sqrt(-2 * theta),
    canonical=lambda mu: -1 / (2 * mu**2),
    unit_variance=lambda mu: mu**3,
    unit_deviance=lambda y, mu: (y / mu - 1) ** 2 / y,
    variance_slope=lambda mu: 3 * mu**2,
    log_peak=lambda y, precision: (np.log(precision) - LOG_2PI - 3 * np.log(y)) / 2,
    law=lambda mu, precision: Named("invgauss", mu=mu / precision, scale=precision),
    thetas=NEGATIVE,
    concave_links=("inverse", "inverse_square"),
)
hyperbolic_secant = Family(
    "hyperbolic_secant",
    REAL,
    cumulant=lambda theta: -np.log(np.cos(theta)),
    mean=np.tan,
    canonical=np.arctan,
    unit_variance=lambda mu: 1 + mu**2,
    unit_deviance=_hyperbolic_secant_deviance,
    variance_slope=lambda mu: 2 * mu,
    log_peak=_hyperbolic_secant_peak,
    law=_hyperbolic_secant_law,
    thetas=Interval(-np.pi / 2, np.pi / 2),
)


@cache
def negative_binomial_of_size(size: float) -> Family:
    """The negative binomial on the scale of the count, $V(mu) = mu + mu^2 / size$. Size 1 is the table's row.

    >>> print(negative_binomial_of_size(4).unit_variance(2))
    3.0
    """
    return Family(
        "negative_binomial",
        POSITIVE,
        cumulant=lambda theta: -size * np.log(-np.expm1(theta)),
        mean=lambda theta: size / np.expm1(-theta),
        canonical=lambda mu: -np.log1p(size / mu),
        unit_variance=lambda mu: mu * (1 + mu / size),
        unit_deviance=lambda y, mu: _negative_binomial_deviance(y, mu, size),
        variance_slope=lambda mu: 1 + 2 * mu / size,
        log_peak=lambda y, precision: _negative_binomial_peak(y / size, size * precision),
        law=lambda mu, precision: MeanOfCounts(
            Named("nbinom", n=size * precision, p=size / (size + mu)), precision
        ),
        thetas=NEGATIVE,
        discrete=True,
        concave_links=("log",),
        size=size,
        recipe=(negative_binomial_of_size, (size,)),
    )


negative_binomial = negative_binomial_of_size(1.0)

FAMILIES = {
    family.name: family
    for family in (normal, poisson, binomial, gamma, negative_binomial, inverse_gaussian, hyperbolic_secant)
}


def get(family: str | Family) -> Family:
    """The family of that name.

    >>> get("Poisson")
    Family('poisson')
    """
    return family if isinstance(family, Family) else look_up(family, FAMILIES, "family")
