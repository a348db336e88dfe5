"""What a fitted hierarchical model expects to see: frequencies, predictions and simulations."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lib.hierarchy import effects, frequencies
from lib.hierarchy.groups import GroupEstimates, distinct_rows
from lib.inputs.columns import Data, as_table
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array, Indices, Matrix, Seed, dense
from lib.numerics.distributions import Distribution, MeanOfCounts
from lib.numerics.distributions.base import Divided
from lib.results.estimates import critical_value
from lib.results.prediction import means_at
from lib.theory import families
from lib.theory.conjugate import Conjugate


@dataclass(frozen=True, eq=False, repr=False)
class HierarchicalFit(GroupEstimates):
    """What `hierarchical` returns.

    >>> import lib
    >>> fit = lib.hierarchical("flaws ~ 1", lib.load("fabric_rolls"), "poisson", exposure="length")
    >>> print(fit.k > 0, fit.posteriors().shape)
    True (32, 8)
    """

    def expected_frequencies(
        self, min_expected: float | None = None, last: int | None = None
    ) -> pd.DataFrame:
        """How many groups have each count, beside what this model and the plain one expect.

        Classes are pooled until each expects `min_expected`: by default 5, or 1 if 5 leaves no test of fit.
        `last` names the last class, "`last` or more", and by itself leaves the others unpooled.

        >>> import lib
        >>> fit = lib.hierarchical("episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days")
        >>> fit.expected_frequencies().round(1).reset_index()
          count  observed  expected  expected_plain
        0     0       803     802.9           792.7
        1     1       100     100.1           118.0
        2     2        14      14.4             8.8
        3    3+         3       2.5             0.5
        """
        sample = self._sample
        if not self.family.discrete:
            raise ValueError(
                f"Frequencies are for counts, not for the {self.family.name} family. Use residuals('quantile')."
            )
        if not (sample.alike_within_groups or self.family is families.poisson):
            raise ValueError(
                "A group's total is not binomial given its effect when covariates vary within the group. "
                "Use residuals('quantile')."
            )
        counts, largest = (
            np.rint(sample.group_mean * sample.group_precision),
            sample.group_precision.max() * self.family.means.upper,
        )
        censored = sample.total(sample.censored * 1.0) > 0
        known_up_to = counts[censored].min(initial=min(largest, np.inf))
        if last is not None and not (1 <= last <= known_up_to and last == int(last)):
            raise ValueError(
                f"last= must be a whole number from 1 to {known_up_to:g}, beyond which counts are unknown "
                "or impossible."
            )
        laws = {
            "expected": self._total_law(self._eta, self._spread),
            "expected_plain": self._total_law(self._plain_eta, 0.0),
        }
        table = frequencies.frequency_table(
            counts, sample.copies, laws, last or min(counts.max() + 1, known_up_to)
        )
        if min_expected is None and last is None:
            min_expected = 5 if len(frequencies.pooled(table, 5)) > 3 else 1
        table = frequencies.pooled(table, min_expected or 0)
        return table.set_axis(frequencies.class_names(table.index.tolist(), largest))

    def goodness_of_fit(
        self, min_expected: float | None = None, last: int | None = None, plain: bool = False
    ) -> pd.DataFrame:
        """Chi-square tests of `expected_frequencies`; with `plain`, those of the plain model in the same classes.

        >>> import lib
        >>> fit = lib.hierarchical("episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days")
        >>> fit.goodness_of_fit().round(3)
                  statistic  df  p_value
        deviance      0.087   1    0.768
        pearson       0.091   1    0.762
        """
        if not self._common_mean:
            raise ValueError(
                "With covariates the table of frequencies has no chi-square test. Use "
                "residuals('quantile'), or lib.anova with a larger model."
            )
        table = self.expected_frequencies(min_expected, last)
        observed, expected = (
            table[name].to_numpy(float) for name in ("observed", "expected_plain" if plain else "expected")
        )
        return frequencies.chi_square_tests(observed, expected, len(self.coef) + (not plain))

    def residuals(self, kind: str = "quantile", *, seed: Seed = 0) -> pd.Series:
        """Each row against its marginal distribution: "response", "pearson" or "quantile", Phi^-1(F(y)).

        Quantile residuals of counts are random and use `seed`. Rows of one group have correlated residuals.
        """
        if kind not in ("quantile", "pearson", "response"):
            raise ValueError(f"Unknown kind {kind!r}. Choose 'quantile', 'pearson' or 'response'.")
        sample = self._sample
        precision = sample.precision / self.dispersion
        law, total = self._law_of_total(self._eta, precision), sample.model.y * precision
        if kind != "quantile":
            values = (total - law.mean()) / (law.std() if kind == "pearson" else precision)
            values = np.where(sample.censored, np.nan, values)
        else:
            total = np.rint(total) if self.family.discrete else total
            before, through = total - self.family.discrete, np.where(sample.censored, np.inf, total)
            u = np.random.default_rng(seed).random(len(total))
            below, above = (
                u * law.cdf(through) + (1 - u) * law.cdf(before),
                u * law.sf(through) + (1 - u) * law.sf(before),
            )
            values = np.where(below < above, ndtri(below), -ndtri(above))
        return pd.Series(values, self.problem.index, name=kind)

    def predictive(self, new: Data | None = None) -> Distribution:
        """The distribution of the response column in each new row, with the parameters at their estimates.

        A row whose column of groups holds a known label belongs to that group; any other row to a new group.
        """
        table = None if new is None else as_table(new)
        index, _, eta = self._predictor_at(table)
        refuse(
            ~np.isfinite(eta),
            index,
            "There is no predictive distribution for <row>, whose mean has no finite estimate.",
        )
        size, weights, _ = self.problem.scales_at(table)
        total = self._law_of_total(eta, weights / self.dispersion, self._groups_at(table, index, eta))
        if self.family.discrete:
            return MeanOfCounts(total, weights / size)
        return Divided(total, weights / self.dispersion / size)

    def predict(
        self, new: Data | None = None, interval: str = "confidence", level: float = 0.95
    ) -> pd.DataFrame:
        """The mean of new rows with an interval, for a known group or a new one as in `predictive`.

        "confidence" is per trial or unit of exposure. For a new group it covers the mean over all groups; for a
        known group it is the credible interval of that group's mu. "prediction" covers a new value of the
        response column, and so needs the trials, exposure or weights of the new rows.

        >>> import lib
        >>> fit = lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch")
        >>> fit.predict({"batch": ["E", "G"]}, interval="prediction").round(1)
             mean   lower   upper  new_group
        0  1581.1  1477.1  1685.0      False
        1  1527.5  1406.1  1648.9       True
        """
        if interval not in ("confidence", "prediction"):
            raise ValueError(f"Unknown interval {interval!r}. Choose 'confidence' or 'prediction'.")
        critical, table = critical_value(level), None if new is None else as_table(new)
        index, X, eta = self._predictor_at(table)
        group = self._groups_at(table, index, eta)
        if interval == "prediction":
            law = self.predictive(new)
            values = np.column_stack([law.mean(), *law.interval(level)])
        else:
            values = np.column_stack(
                [self._population_mean(eta), self._confidence_limits(X, eta, table, critical)]
            )
            if (known := (group >= 0) & np.isfinite(eta)).any() and self._spread:
                values[known] = self._credible(eta[known], group[known], level)
        predictions = pd.DataFrame(values, index, ["mean", "lower", "upper"])
        return predictions.assign(new_group=group < 0) if "groups" in self.problem.given else predictions

    def simulate(self, draws: int = 1, seed: Seed = None) -> Array:
        """Responses of new groups laid out like the fit's own, uncensored: a row for each draw.

        A row of a frequency table gives as many columns as it has observations.
        """
        if draws < 1:
            raise ValueError(f"The number of draws must be at least 1, not {draws}.")
        rng, sample = np.random.default_rng(seed), self._sample
        rows = self.problem.observations
        group = np.arange(len(rows)) if sample.group is None else sample.group[rows]
        eta, shape = self._eta[rows], (draws, self.n_groups)
        if self.mixing == "normal":
            mu = self.link.mean(eta + np.sqrt(self._spread) * rng.normal(size=shape)[:, group])
        elif self.family is families.poisson:
            mu = self.link.mean(eta) * self._conjugate(np.ones(())).distribution.rvs(shape, rng)[:, group]
        else:
            m = self.link.mean(eta[np.unique(group, return_index=True)[1]])
            mu = self._conjugate(m).distribution.rvs(shape, rng)[:, group]
        y = self.family.distribution(mu, sample.precision[rows] / self.dispersion).rvs(
            size=mu.shape, random_state=rng
        )
        return self.problem.whole_if_counts(y * self.problem.size[rows])

    def _groups_at(self, table: pd.DataFrame | None, index: pd.Index, eta: Array) -> Indices:
        """The number of each row's group, or -1 for a new one."""
        sample = self._sample
        if sample.group is None or table is None:
            return np.full(len(index), -1) if sample.group is None else sample.group
        group = self.problem.groups_at(table)
        if self.mixing == "conjugate" and self.family is not families.poisson:
            differs = (group >= 0) & ~np.isclose(eta, self._eta[sample.first][group], rtol=1e-9, atol=1e-12)
            refuse(
                differs,
                index,
                "The covariates in <row> of the new data are not those of its group.",
            )
        return group

    def _mu_law(self, eta: Array, group: Indices | None) -> Conjugate:
        sample, m = self._sample, self.link.mean(eta)
        if group is None or not (known := group >= 0).any():
            return self._conjugate(m)
        precision = known * sample.group_precision[group]
        if self.family is not families.poisson:
            return self._conjugate(m).update(
                mean=np.where(known, sample.group_mean[group], m), precision=precision / self.dispersion
            )
        # A group's expected count is as informative as the exposure that would give it at this row's m.
        expected = known * sample.total(sample.precision * self.link.mean(self._eta))[group]
        return self._conjugate(m).update(
            total=np.rint(precision * sample.group_mean[group]), precision=expected / m
        )

    def _effect(self, count: int, group: Indices | None) -> effects.Effect:
        prior, sample = effects.normal_effect(self._spread, count), self._sample
        if group is None or not (known := group >= 0).any():
            return prior
        assert sample.group is not None
        # Each new row gets its own copy of its group's rows.
        members = pd.Series(np.arange(len(sample.group))).groupby(sample.group).indices
        parts = [members[number] for number in group[known]]
        rows = np.concatenate(parts)
        copied = replace(
            sample.rows(rows), group=np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        )
        return effects.joined(known, effects.posterior_effect(copied, self._eta[rows], self._spread), prior)

    def _credible(self, eta: Array, group: Indices, level: float) -> Array:
        if self.mixing == "conjugate":
            law = self._mu_law(eta, group).distribution
            return np.column_stack([law.mean(), *law.interval(level)])
        effect = effects.posterior_effect(self._sample, self._eta, self._spread)
        mean = self._effect(len(eta), group).expected(lambda b: self.link.mean(eta + b))
        return np.column_stack([mean, *(self.link.mean(eta + b[group]) for b in effect.interval(level))])

    def _law_of_total(self, eta: Array, precision: Array, group: Indices | None = None) -> Distribution:
        if self._has_effect:
            return effects.CountsWithEffect(
                self.family, self.link, eta, precision, self._effect(len(eta), group)
            )
        return self._mu_law(eta, group).predictive_total(precision)

    def _total_law(self, eta: Array, spread: float) -> tuple[Distribution, Array]:
        """The law of each distinct group's count, and how many groups have it."""
        sample = self._sample
        m, precision = sample.average(self.link.mean(eta)), sample.group_precision
        distinct, which = distinct_rows(m, precision)
        copies, m, precision = (
            np.bincount(which, sample.copies).astype(float),
            m[distinct],
            precision[distinct],
        )
        plain = self._conjugate(m, 0.0)
        law = (
            self._law_of_total(self.link.predictor(plain.m), precision)
            if spread
            else plain.predictive_total(precision)
        )
        return law, copies

    @np.errstate(all="ignore")
    def _confidence_limits(self, X: Matrix, eta: Array, table: pd.DataFrame | None, critical: float) -> Array:
        """Wald limits on the link scale, or profile limits where there is no standard error."""
        solution, model = self.estimation.solution, self.problem.model
        centre, se = eta, solution.estimate(X)[1]
        if self._has_effect:

            def linked(eta_step: float, log_step: float) -> Array:
                return self.link.predictor(
                    self._population_mean(eta + eta_step, self._spread * np.exp(log_step))
                )

            by_eta, by_spread = (
                (linked(*step) - linked(*-step))[:, None] / 2e-4 for step in 1e-4 * np.eye(2)
            )
            root = by_eta * (X @ solution.root) + by_spread * self.estimation.other_root[0]
            centre, se = linked(0, 0), np.linalg.norm(root, axis=1) + 0 * se
        limits = means_at(model, centre[:, None] + critical * se[:, None] * [-1, 1])
        if (rest := np.isnan(se)).any():
            offset = model.offset if table is None else self.problem.argument_at(table, "offset", default=0.0)
            distinct, which = np.unique(dense(X[rest]), axis=0, return_inverse=True)
            etas = np.array([self._profile(x, critical) for x in distinct])[which] + offset[rest, None]
            limits[rest] = np.column_stack([self._population_mean(column) for column in etas.T])
        return np.sort(limits, axis=1)
