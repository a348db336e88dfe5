"""What a fitted hierarchical model says about its groups: their common prior, and each one's posterior."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lib.hierarchy import effects
from lib.hierarchy.fit import HierarchicalEstimates, NotInModelError
from lib.inputs.columns import Data, as_table
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array, Indices, Mask, Matrix
from lib.results.estimates import critical_value
from lib.theory import families
from lib.theory.conjugate import Conjugate


@dataclass(frozen=True, eq=False, repr=False)
class GroupEstimates(HierarchicalEstimates):
    """The part of `HierarchicalFit` that concerns the groups. The parameters are taken at their estimates."""

    @property
    def fitted(self) -> pd.Series:
        """Each row's m, per trial or unit of exposure; under a normal effect, the mean of mu over all groups."""
        return pd.Series(self._population_mean(self._eta), self.problem.index, name="fitted")

    @property
    def prior(self) -> Conjugate:
        """The estimated distribution of mu, when it is the same for all groups.

        >>> import lib
        >>> lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch").prior
        Conjugate('normal', m=1527.5, gamma=1388.3)
        """
        self._need_conjugate()
        if not self._common_mean:
            raise NotInModelError(
                "With covariates or an offset each row has its own prior. Use prior_at(rows)."
            )
        return self._conjugate(self.link.mean(self._eta[0]))

    def prior_at(self, new: Data | None = None) -> Conjugate:
        """The distribution of mu in new groups with these covariates, by default the fit's own: one for each row.

        >>> import lib
        >>> fit = lib.hierarchical("colonies ~ dose", lib.load("salmonella"), "poisson")
        >>> prior = fit.prior_at({"dose": [0, 1000]})
        >>> np.allclose(prior.gamma, fit.k * prior.m)
        True
        """
        self._need_conjugate()
        index, _, eta = self._predictor_at(None if new is None else as_table(new))
        refuse(~np.isfinite(eta), index, "There is no prior for <row>, whose mean has no finite estimate.")
        return self._conjugate(self.link.mean(eta))

    def posterior(self, group: Hashable) -> Conjugate:
        """The distribution of one group's mu given its data. Without `groups=`, a group's label is its row's.

        >>> import lib
        >>> lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch").posterior("E")
        Conjugate('normal', m=1581.1, gamma=362.31)
        """
        self._need_conjugate()
        sample, place = self._sample, self.problem.group_number(group)
        m = sample.average(self.link.mean(self._eta))[place]
        if sample.censored[sample.first][place] or not self.family.means.contains(m):
            raise ValueError(
                f"Group {group!r} is censored or on the boundary, so its posterior is not conjugate. See "
                "posteriors()."
            )
        return self._conjugate(m).update(
            mean=sample.group_mean[place], precision=sample.group_precision[place] / self.dispersion
        )

    def posteriors(self, level: float = 0.95) -> pd.DataFrame:
        """Each group's own mean and precision, and the mean, sd and credible interval of its mu.

        `credibility` is the weight of `observed` against `prior_mean`. Under a normal effect it is the share of the
        effect's variance that the group's data remove, and the column `effect` is the effect's posterior mean.

        >>> import lib
        >>> fit = lib.hierarchical("hits ~ 1", {"hits": [2, 9, 17]}, "binomial", trials=20)
        >>> fit.posteriors().round(2)
           observed  precision  prior_mean  credibility  mean    sd  lower  upper
        0      0.10       20.0        0.47         0.89  0.14  0.07   0.03   0.31
        1      0.45       20.0        0.47         0.89  0.45  0.10   0.26   0.66
        2      0.85       20.0        0.47         0.89  0.81  0.08   0.63   0.94
        """
        critical_value(level)
        sample = self._sample
        y, precision = sample.group_mean, sample.group_precision / self.dispersion
        m = sample.average(self._population_mean(self._eta))
        columns = (
            self._normal_posteriors(level)
            if self._has_effect
            else self._conjugate_posteriors(y, precision, m, level)
        )
        table = pd.DataFrame(
            {"observed": y, "precision": precision, "prior_mean": m} | columns, self.problem.group_labels
        )
        if self.mixing == "normal" and not self._has_effect:
            table["effect"] = 0.0
        # These groups have no proper posterior: it tends to the point mass at their own mean.
        settled = (sample.total(np.isfinite(self._eta) * 1.0) == 0) | self.estimation.unbounded
        table.loc[settled, "mean"], table.loc[settled, ["sd", "lower", "upper"]] = y[settled], np.nan
        return table

    def _conjugate_posteriors(self, y: Array, precision: Array, m: Array, level: float) -> dict[str, Array]:
        if self.estimation.unbounded:
            return {"credibility": np.ones(len(y))} | {
                name: y.copy() for name in ("mean", "sd", "lower", "upper")
            }
        distinct, which = distinct_rows(y, precision, m)
        prior = self._conjugate(m[distinct])
        law = prior.update(mean=y[distinct], precision=precision[distinct]).distribution
        values = np.array(
            [prior.credibility(precision[distinct]), law.mean(), law.std(), *law.interval(level)]
        )[:, which]
        censored = self._sample.censored[self._sample.first]
        if censored.any() and self._spread:
            values[:, censored] = self._censored_posteriors(y, precision, m, censored, level)
        return dict(zip(("credibility", "mean", "sd", "lower", "upper"), values, strict=True))

    def _censored_posteriors(self, y: Array, precision: Array, m: Array, rows: Mask, level: float) -> Array:
        prior, to_mean = self._conjugate(m[rows]), self.family.link().mean
        effect = effects.censored_posterior(prior, y[rows], precision[rows])
        mean, sd = effect.summary(to_mean)
        sd = np.where(np.isinf(prior.distribution.var()), np.inf, sd)
        return np.array([np.nan * mean, mean, sd, *map(to_mean, effect.interval(level))])

    def _normal_posteriors(self, level: float) -> dict[str, Array]:
        sample = self._sample
        effect = effects.posterior_effect(sample, self._eta, self._spread)

        def mu(b: Array) -> Array:
            return sample.average(self.link.mean(self._eta + sample.to_rows(b)))

        (mean, sd), (lower, upper) = effect.summary(mu), map(mu, effect.interval(level))
        b, b_sd = effect.summary(np.positive)
        return {
            "credibility": 1 - b_sd**2 / self._spread,
            "mean": mean,
            "sd": sd,
            "lower": lower,
            "upper": upper,
            "effect": b,
        }

    @property
    def _has_effect(self) -> bool:
        return self.mixing == "normal" and self._spread > 0

    def _conjugate(self, m: Array, spread: Array | float | None = None) -> Conjugate:
        """A mean that has rounded, or run, to the end of its range is kept just inside."""
        lower, upper = self.family.means
        m = np.clip(m, lower + 1e-100, upper - 1e-12)
        gamma = self._spread if spread is None else spread
        return Conjugate(self.family, m, gamma * m if self.family is families.poisson else gamma)

    def _population_mean(self, eta: Array, spread: float | None = None) -> Array:
        if not self._has_effect:
            return self.link.mean(eta)
        variance = spread or self._spread
        if self.family is families.poisson:
            return np.exp(eta + variance / 2)
        centre = np.clip(np.nan_to_num(-eta), -3 * np.sqrt(variance), 3 * np.sqrt(variance))
        mean = effects.normal_effect(variance, len(eta)).expected(
            lambda b: self.link.mean(eta + b), centre, min(np.sqrt(variance), 1) / 2
        )
        return np.where(np.isfinite(eta), np.minimum(mean, 1), self.link.mean(eta))

    def _predictor_at(self, table: pd.DataFrame | None) -> tuple[pd.Index, Matrix, Array]:
        """The labels, the design and eta of new rows, or of the fit's own."""
        problem, solution = self.problem, self.estimation.solution
        if table is None:
            return problem.index, problem.model.X, self._eta
        X, offset = problem.design_at(table)
        message = "The data say nothing about <row> of the new data: it needs a coefficient that is aliased."
        refuse(~solution.basis.estimable(X), table.index, message)
        eta = solution.estimate(X)[0] + offset
        message = (
            f"The {self.link.name} link gives no valid {self.family.name} mean in <row>: eta is <value>."
        )
        refuse(np.isfinite(eta) & ~problem.model.predictors.contains(eta), table.index, message, eta)
        return table.index, X, eta

    def _need_conjugate(self) -> None:
        if self.mixing == "normal":
            raise NotInModelError("A normal effect is not conjugate. Use sigma, posteriors() and predict().")
        if self.estimation.unbounded:
            raise NotInModelError(
                "gamma is infinite, so there is no beta distribution: each group's mu is 0 or 1."
            )


def distinct_rows(*columns: Array) -> tuple[Indices, Indices]:
    """The first row with each combination of values, and for every row the number of its combination."""
    table = pd.DataFrame(dict(enumerate(columns)))
    which = np.asarray(table.groupby(list(table), sort=False, dropna=False).ngroup(), dtype=np.intp)
    return np.unique(which, return_index=True)[1], which
