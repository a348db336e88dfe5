"""Groups with a normal effect on the link scale: g(mu) = offset + X beta + b, with b ~ N(0, spread)."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from lib.hierarchy import effects
from lib.hierarchy.estimation import Estimation
from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.mixing import Mixing, Parameter
from lib.hierarchy.quadrature import NormalLikelihood
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, Indices, Values
from lib.numerics.distributions.base import Distribution
from lib.theory import families, links
from lib.theory.conjugate import VANISHING

# Under other links the effect could give an impossible mean, or have a posterior with two peaks.
LINKS = {families.poisson: [links.log], families.binomial: [links.logit, links.probit, links.cloglog]}
# A step in eta and in ln spread for derivatives of a mean that quadrature gives to about twelve digits.
STEP = 1e-4


class NormalMixing(Mixing):
    """The spread is the variance of the effect, and is reported as its standard deviation."""

    name: ClassVar[str] = "normal"

    @classmethod
    def check(cls, sample: Sample, method: str) -> None:
        family, link = sample.model.family, sample.model.link
        if family not in LINKS:
            raise ValueError(
                f'mixing="normal" is for the Poisson and binomial families, not the {family.name} family.'
                + sample.alike_within_groups * ' Use mixing="conjugate".'
            )
        if method != "ml":
            raise ValueError('mixing="normal" is fitted by method="ml" only.')
        if link not in LINKS[family]:
            names = " or ".join(choice.name for choice in LINKS[family])
            raise ValueError(f'mixing="normal" needs the {names} link, not the {link.name} link.')

    @classmethod
    def likelihood(cls, sample: Sample, dispersion: float | None) -> Marginal:
        return NormalLikelihood(sample)

    def parameters(self, found: Estimation) -> dict[str, Parameter]:
        ((name, (variance, log_root, limits)),) = super().parameters(found).items()
        return {name: Parameter(np.sqrt(variance), log_root / 2, lambda critical: np.sqrt(limits(critical)))}

    def mean(self, eta: Array) -> Array:
        """The mean of mu over all groups."""
        if self.link is links.log or not np.any(self.spread):
            return self.link.mean(eta + self.spread / 2)
        sigma = np.sqrt(self.spread)
        steepest = np.clip(np.nan_to_num(-eta), -3 * sigma, 3 * sigma)
        mean = self._effect(eta).expected(
            lambda b: self.link.mean(eta + b), steepest, np.minimum(sigma, 1) / 2
        )
        return np.where(np.isfinite(eta), np.minimum(mean, 1), self.link.mean(eta))

    def linked_mean(self, eta: Array) -> tuple[Array, Values, Values]:
        def linked(eta_step: float, log_step: float) -> Array:
            return self.link.predictor(
                replace(self, spread=self.spread * np.exp(log_step)).mean(eta + eta_step)
            )

        by_eta, by_spread = ((linked(*step) - linked(*-step)) / (2 * STEP) for step in STEP * np.eye(2))
        return linked(0, 0), by_eta, by_spread

    def moments(self, eta: Array) -> tuple[Array, Array, Array]:
        effect = self._effect(eta)
        mean, sd = effect.summary(lambda b: self.link.mean(eta + b))
        return mean, sd**2, effect.expected(lambda b: self.family.unit_variance(self.link.mean(eta + b)))

    def law_of_total(self, eta: Array, precision: Array, group: Indices | None = None) -> Distribution:
        return effects.CountsWithEffect(self.family, self.link, eta, precision, self._effect(eta, group))

    def credible(self, eta: Array, group: Indices, level: float) -> Array:
        limits = effects.posterior_effect(self.sample, self.eta, self._variance).interval(level)
        mean = self._effect(eta, group).expected(lambda b: self.link.mean(eta + b))
        return np.column_stack([mean, *(self.link.mean(eta + b[group]) for b in limits)])

    def posteriors(self, level: float) -> dict[str, Array]:
        """The credibility is the share of the effect's variance that the group's rows remove."""
        sample, effect = self.sample, effects.posterior_effect(self.sample, self.eta, self._variance)

        def mu(b: Array) -> Array:
            return sample.average(self.link.mean(self.eta + sample.to_rows(b)))

        (b, b_sd), felt = effect.summary(np.positive), self.spread > 0
        (mean, sd), (lower, upper) = effect.summary(mu), map(mu, effect.interval(level))
        credibility = felt * (1 - b_sd**2 / self._variance)
        mean = np.clip(mean, lower, upper) if not felt else mean
        return {
            "credibility": credibility,
            "mean": mean,
            "sd": felt * sd,
            "lower": lower,
            "upper": upper,
            "effect": felt * b,
        }

    def draw(self, eta: Array, group: Indices, draws: int, rng: np.random.Generator) -> Array:
        return self.link.mean(
            eta + np.sqrt(self.spread) * rng.normal(size=(draws, group.max() + 1))[:, group]
        )

    @property
    def _variance(self) -> Values:
        return np.maximum(self.spread, VANISHING)

    def _effect(self, eta: Array, group: Indices | None = None) -> effects.Effect:
        """Each row's effect: that of a new group, or the posterior from its own copy of its group's rows."""
        prior, sample = effects.normal_effect(self._variance, eta.shape), self.sample
        if group is None or not (known := group >= 0).any():
            return prior
        members = pd.Series(sample.group).groupby(np.asarray(sample.group)).indices
        parts = [members[number] for number in group[known]]
        rows, owner = np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        copied = replace(sample.rows(rows), group=owner)
        return effects.joined(
            known, effects.posterior_effect(copied, self.eta[..., rows], self._variance), prior
        )
