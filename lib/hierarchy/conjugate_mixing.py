"""Groups whose mu has the family's conjugate distribution, with g(m) = offset + X beta."""

from functools import partial
from typing import ClassVar

import numpy as np

from lib.hierarchy import profiles
from lib.hierarchy.closed_forms import BetaBinomial, NegativeBinomial
from lib.hierarchy.conjugate_likelihood import ConjugateLikelihood, PoissonGamma
from lib.hierarchy.effects import censored_posterior
from lib.hierarchy.estimation import Estimation
from lib.hierarchy.identifiability import all_or_nothing
from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.mixing import Mixing, Parameter
from lib.hierarchy.normal_mixing import LINKS
from lib.hierarchy.prior import Conjugate
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, Indices, Mask, Values, distinct_rows
from lib.numerics.distributions.base import Distribution
from lib.theory import families
from lib.theory.conjugate import moments
from lib.theory.conjugate_pairs import pair_of
from lib.theory.families import Family

# A mean that has rounded, or run, to the lower or the upper end of its range is kept this far inside.
MARGINS = 1e-100, 1e-12
# The general formula is as quick as a closed form for this many groups, and its differences are accurate enough
# for a common mean of this precision.
FEW_GROUPS, MODEST_PRECISION = 50, 1e4
# Two values of eta that differ by less than this share come from the same covariates.
SAME_ETA = 1e-9


class ConjugateMixing(Mixing):
    """gamma is the same in all groups, and the rows of a group have the same m."""

    name: ClassVar[str] = "conjugate"
    general: ClassVar[type[ConjugateLikelihood]] = ConjugateLikelihood

    @classmethod
    def check(cls, sample: Sample, method: str) -> None:
        pair_of(sample.model.family)
        if sample.group is not None and sample.censored.any():
            raise ValueError(f"Censored rows within groups have no conjugate form. {_alternative(sample)}.")
        if not (sample.alike_within_groups or cls.general is PoissonGamma):
            raise ValueError(
                f"The covariates or the offset vary within a group, and for the {sample.model.family.name} family "
                f"that has no conjugate form. {_alternative(sample)}."
            )

    @classmethod
    def likelihood(cls, sample: Sample, dispersion: float | None) -> Marginal:
        closed_forms = {families.poisson: NegativeBinomial, families.binomial: BetaBinomial}
        small = len(sample.copies) <= FEW_GROUPS and sample.group_precision.max(initial=0) <= MODEST_PRECISION
        general = sample.censored.any() or (small and sample.has_common_mean and not all_or_nothing(sample))
        return (cls.general if general else closed_forms.get(sample.model.family, cls.general))(
            sample, dispersion
        )

    def prior(self, m: Array) -> Conjugate:
        m = inside(self.family, m)
        return Conjugate(self.family, m, self.general.gamma(m, self.spread))

    def mean(self, eta: Array) -> Array:
        return self.sample.model.mean(eta)

    def linked_mean(self, eta: Array) -> tuple[Array, Values, Values]:
        return eta, 1.0, 0.0

    def moments(self, eta: Array) -> tuple[Array, Array, Array]:
        prior = self.prior(self.mean(eta))
        return moments(self.family, prior.m, prior.gamma)

    def law_of_total(self, eta: Array, precision: Array, group: Indices | None = None) -> Distribution:
        return self._law_of_mu(self.mean(eta), group).predictive_total(precision)

    def credible(self, eta: Array, group: Indices, level: float) -> Array:
        law = self._law_of_mu(self.mean(eta), group).distribution
        return np.column_stack([law.mean(), *law.interval(level)])

    def posteriors(self, level: float) -> dict[str, Array]:
        sample, m = self.sample, self.sample.average(self.mean(self.eta))
        y, precision = sample.group_mean, sample.group_precision / self.dispersion
        first, which = distinct_rows(y, precision, m)
        prior = self.prior(m[first])
        law = prior.update(mean=y[first], precision=precision[first]).distribution
        values = np.array([prior.credibility(precision[first]), law.mean(), law.std(), *law.interval(level)])[
            :, which
        ]
        if (censored := sample.censored[sample.first]).any() and self.spread:
            prior, to_mu = self.prior(m[censored]), self.family.link().mean
            effect = censored_posterior(prior, y[censored], precision[censored])
            mean, sd = effect.summary(to_mu)
            sd = np.where(np.isinf(prior.distribution.var()), np.inf, sd)
            values[:, censored] = np.nan * mean, mean, sd, *map(to_mu, effect.interval(level))
        return dict(zip(("credibility", "mean", "sd", "lower", "upper"), values, strict=True))

    def draw(self, eta: Array, group: Indices, draws: int, rng: np.random.Generator) -> Array:
        m = self.mean(eta[np.unique(group, return_index=True)[1]])
        return self.prior(m).distribution.rvs((draws, len(m)), rng)[:, group]

    def unlike_group(self, eta: Array, group: Indices) -> Mask:
        own = self.eta[self.sample.first][group]
        return (group >= 0) & ~np.isclose(eta, own, rtol=SAME_ETA, atol=SAME_ETA**1.5)

    def _law_of_mu(self, m: Array, group: Indices | None) -> Conjugate:
        prior = self.prior(m)
        if group is None or not (known := group >= 0).any():
            return prior
        total = known * (self.sample.group_mean * self.sample.group_precision)[group] / self.dispersion
        return prior.update(total=total, precision=known * self._precision(prior.m, group))

    def _precision(self, m: Array, group: Indices) -> Array:
        """What a group's rows are worth to a row of that group with this m."""
        return self.sample.group_precision[group] / self.dispersion


class GammaFactor(ConjugateMixing):
    """The Poisson family: a group's rows share a gamma distributed factor with variance k, whatever their m."""

    general: ClassVar[type[ConjugateLikelihood]] = PoissonGamma

    def parameters(self, found: Estimation) -> dict[str, Parameter]:
        """With a common mean there is also one gamma = k m."""
        k = super().parameters(found)
        if not self.sample.has_common_mean:
            return k
        eta, m = self.eta[0], float(self.mean(self.eta[0]))
        log_m_root = self.link.slope(eta) / m * (found.solution.model.X[:1] @ found.solution.root)[0]
        limits = partial(profiles.poisson_gamma_interval, found, m)
        return {"gamma": Parameter(self.spread * m, k["k"].log_root + log_m_root, limits)} | k

    def unit_deviances(self, eta: Array) -> Array:
        z, M = self.sample.model.y * self.sample.precision, self.mean(eta) * self.sample.precision
        family = families.negative_binomial_of_size(1 / self.spread) if self.spread else self.family
        return family.unit_deviance(z, M)

    def draw(self, eta: Array, group: Indices, draws: int, rng: np.random.Generator) -> Array:
        factors = self.prior(np.ones(())).distribution.rvs((draws, group.max() + 1), rng)
        return self.mean(eta) * factors[:, group]

    def unlike_group(self, eta: Array, group: Indices) -> Mask:
        return Mixing.unlike_group(self, eta, group)

    def _precision(self, m: Array, group: Indices) -> Array:
        """The exposure that would give the group's expected count at this m."""
        return self.sample.total(self.sample.precision * self.mean(self.eta))[..., group] / m


def inside(family: Family, m: Array) -> Array:
    return np.clip(m, family.means.lower + MARGINS[0], family.means.upper - MARGINS[1])


def _alternative(sample: Sample) -> str:
    family, link = sample.model.family, sample.model.link
    if family not in LINKS:
        return "lib does not fit that model; statsmodels' MixedLM and R's lme4 do"
    return 'Use mixing="normal"' + (link not in LINKS[family]) * f" with the {family.link().name} link"
