"""The conjugate distribution of a group's mean value mu, before and after the group is observed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lib.inputs import conjugate_arguments as checks
from lib.numerics.arrays import Values
from lib.numerics.distributions.base import Distribution, Divided
from lib.numerics.distributions.counts import MeanOfCounts
from lib.theory import families
from lib.theory.conjugate import credibility, log_marginal, log_w_at_peak, moments, updated
from lib.theory.conjugate_laws import law_of_mu, marginal_law
from lib.theory.conjugate_pairs import pair_of
from lib.theory.families import Family


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Conjugate:
    """The distribution in which $theta$ has a density proportional to $exp[(theta m - kappa(theta)) / gamma]$.

    $m$ is $E[mu]$ and $gamma$ is $V[mu] / E[V(mu)]$, with the exceptions that `distribution` reports truthfully.
    $gamma = 0$ is the point mass at $m$. Arrays of $m$ and $gamma$ stand for one distribution each.

    >>> posterior = Conjugate("poisson", m=2.5, gamma=5 / 6).update(total=60, precision=10)
    >>> posterior
    Conjugate('poisson', m=5.625, gamma=0.089286)
    >>> print(f"{posterior.alpha:g} {posterior.rate:g} {posterior.expected_unit_variance:g}")
    63 11.2 5.625
    >>> print(f"{Conjugate('poisson', m=3, gamma=1).log_normalizer:.4f}")
    0.6931
    """

    family: Family
    m: Values
    gamma: Values

    def __init__(self, family: str | Family, m: ArrayLike, gamma: ArrayLike) -> None:
        family = families.get(family)
        m, gamma = checks.parameters(family, m, gamma)
        vars(self).update(family=family, m=m, gamma=gamma)

    @classmethod
    def from_parameters(cls, family: str | Family, **parameters: ArrayLike) -> "Conjugate":
        """From `alpha` with `scale` or `rate` (Poisson, gamma), `m` with `k` (Poisson), or else `alpha` with `beta`.

        For the gamma family, `alpha`, `scale` and `rate` are those of $1/mu$, which is gamma distributed.

        >>> Conjugate.from_parameters("poisson", alpha=3, rate=1.2)
        Conjugate('poisson', m=2.5, gamma=0.83333)
        """
        family = families.get(family)
        return cls(family, *checks.from_shapes(family, parameters))

    @property
    def distribution(self) -> Distribution:
        """The distribution of $mu$.

        >>> print(Conjugate("gamma", m=2, gamma=1).distribution.var())
        inf
        """
        return law_of_mu(self.family, np.asarray(self.m), np.asarray(self.gamma))

    def update(
        self, *, precision: ArrayLike, mean: ArrayLike | None = None, total: ArrayLike | None = None
    ) -> "Conjugate":
        """The posterior after a group with this mean $y$, or this total $lambda y$, and precision $lambda$.

        $1/gamma_1 = 1/gamma + lambda$, and $m_1$ is the average of $m$ and $y$ with the weights $1/gamma$ and $lambda$.

        >>> Conjugate("normal", m=0, gamma=1).update(mean=8, precision=3)
        Conjugate('normal', m=6, gamma=0.25)
        """
        total, precision = checks.observation(self.family, mean, total, precision)
        return Conjugate(self.family, *updated(self.m, self.gamma, total, precision))

    def credibility(self, precision: ArrayLike) -> Values:
        """The weight $lambda / (lambda + 1/gamma)$ that the posterior's $m$ gives to the group's own mean.

        >>> print(Conjugate("normal", m=0, gamma=1).credibility(3))
        0.75
        """
        return credibility(self.gamma, checks.precision(precision, zero=True))

    def interval(self, level: float = 0.95) -> tuple[Values, Values]:
        """The credible interval for $mu$ with equal tails.

        >>> print(np.round(Conjugate("poisson", m=1, gamma=1).interval(0.5), 3))
        [0.288 1.386]
        """
        return self.distribution.interval(level)

    def predictive(self, precision: ArrayLike = 1.0) -> Distribution:
        """The distribution of a new group mean. Before any update it is the marginal distribution.

        >>> print(Conjugate("binomial", m=0.5, gamma=0.5).predictive(3).pmf([0, 1 / 3]).round(10))
        [0.25 0.25]
        """
        return marginal_law(self.family, self.m, self.gamma, checks.precision(precision))

    def predictive_total(self, precision: ArrayLike = 1.0) -> Distribution:
        """The distribution of $lambda$ times a new group mean: the count, in the discrete families.

        >>> Conjugate("poisson", m=5.625, gamma=1 / 11.2).predictive_total(20)
        A distribution with mean 112.5 and standard deviation 17.70291
        """
        mean = self.predictive(precision)
        return (
            mean.total if isinstance(mean, MeanOfCounts) else Divided(mean, 1 / checks.precision(precision))
        )

    def log_marginal(self, y: ArrayLike, precision: ArrayLike = 1.0) -> Values:
        """$ln[c(y, lambda) C(m_1, gamma_1) / C(m, gamma)]$: what a group with mean $y$ adds to the log-likelihood.

        >>> print(Conjugate("poisson", m=1, gamma=1).log_marginal(0).round(4))
        -0.6931
        """
        total, precision = checks.observation(self.family, y, None, checks.precision(precision))
        return log_marginal(self.family, total / precision, precision, self.m, self.gamma)

    @property
    def log_normalizer(self) -> Values:
        """$ln C(m, gamma)$, the logarithm of the integral of $exp[(theta m - kappa(theta)) / gamma]$."""
        if not np.all(self.gamma):
            raise ValueError(
                "At gamma = 0 the distribution is a point mass, which has no normalising constant."
            )
        theta = self.family.canonical(self.m)
        top = (theta * self.m - self.family.cumulant(theta)) / self.gamma
        return top - log_w_at_peak(self.family, self.m, self.gamma)

    @property
    def expected_unit_variance(self) -> Values:
        """$E[V(mu)]$. A group mean has the variance $E[V(mu)] (gamma + 1/lambda)$."""
        return moments(self.family, np.asarray(self.m), np.asarray(self.gamma))[2]

    @property
    def parameters(self) -> dict[str, Values]:
        """The textbook parameters that `from_parameters` takes; each is also an attribute.

        >>> Conjugate("binomial", m=0.25, gamma=0.125).parameters
        {'alpha': 2.0, 'beta': 6.0}
        """
        with np.errstate(divide="ignore"):
            shapes = pair_of(self.family).shapes(*np.broadcast_arrays(self.m, self.gamma))
        return {name: checks.frozen(value) for name, value in shapes.items()}

    def _parameter(self, name: str) -> Values:
        if name not in (parameters := self.parameters):
            known = ", ".join(["m", "gamma", *parameters])
            raise AttributeError(f"The {self.family.name} family's conjugate has no {name}. It has: {known}.")
        return parameters[name]

    alpha = property(
        lambda self: self._parameter("alpha"), doc="The shape of a gamma, or the first shape of a beta."
    )
    beta = property(lambda self: self._parameter("beta"), doc="The second shape of a beta.")
    scale = property(lambda self: self._parameter("scale"), doc="The scale of a gamma.")
    rate = property(lambda self: self._parameter("rate"), doc="The rate of a gamma, $1 / scale$.")
    k = property(lambda self: self._parameter("k"), doc="$1 / alpha = gamma / m$, in the Poisson family.")

    def __repr__(self) -> str:
        m, gamma = (
            np.array2string(
                np.asarray(x), formatter={"float_kind": "{:.5g}".format}, separator=", ", threshold=6
            )
            for x in (self.m, self.gamma)
        )
        return f"Conjugate({self.family.name!r}, m={m}, gamma={gamma})"
