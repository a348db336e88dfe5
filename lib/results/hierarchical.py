"""What only a hierarchical fit has: the spread between groups, their prior and posteriors, and their frequencies."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from lib.hierarchy import linearised, profiles
from lib.hierarchy.estimation import Estimation
from lib.hierarchy.mixing import Mixing, NotInModelError, Parameter
from lib.hierarchy.models import estimate, mixing_of
from lib.hierarchy.prior import Conjugate
from lib.hierarchy.sample import Sample, sample_of
from lib.inputs.columns import Data
from lib.inputs.options import check_level
from lib.inputs.problem import Problem
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array, Indices
from lib.numerics.distributions.base import Distribution, Divided
from lib.numerics.distributions.counts import MeanOfCounts
from lib.results import frequencies, notices
from lib.results.any_fit import Fit, NewRows
from lib.results.report import Report
from lib.results.tables import beside, explained
from lib.safeguards import rounding
from lib.safeguards.profiles import Rise
from lib.safeguards.solution import ConvergenceError
from lib.theory.inference import boundary_p_value, p_value
from lib.theory.residuals import deviance_residuals, pearson_residuals

# A likelihood ratio statistic below the first, plus the second as a share of the log-likelihood, is rounding error.
ROUNDING = 1e-10, 1e-12


@dataclass(frozen=True, eq=False, repr=False)
class HierarchicalFit(Fit):
    """What `hierarchical` returns.

    >>> import lib
    >>> fit = lib.hierarchical("off_size ~ 1", lib.load("lids"), "binomial", trials="lids", frequencies="batches")
    >>> print(f"{fit.coef['Intercept']:.3f} {fit.gamma:.5f} {fit.loglik:.3f} {fit.aic:.2f} {fit.n_groups}")
    -6.541 0.00313 -325.855 655.71 229
    """

    estimation: Estimation
    method: str
    mixing: str
    _kinds_of_residual: ClassVar[tuple[str, ...]] = ("quantile", "pearson", "response", "deviance")
    _n_spreads: ClassVar[int] = 1

    @property
    def gamma(self) -> float:
        """V[mu] / E[V(mu)], the variation between groups relative to that within."""
        if "gamma" in self._parameters or "k" not in self._parameters:
            return self._parameter("gamma")
        if self.k:
            raise NotInModelError(
                "In a Poisson regression gamma = k m differs from row to row. Use k, or prior_at(rows).gamma."
            )
        return 0.0

    @property
    def k(self) -> float:
        """gamma / m in the Poisson family, where a count with mean M has the variance M + k M^2."""
        return self._parameter("k")

    @property
    def sigma(self) -> float:
        """The standard deviation of the normal effect."""
        return self._parameter("sigma")

    @property
    def dispersion(self) -> float:
        """The sigma^2 within groups: the known value, or its estimate from the replicates."""
        return self.known_dispersion or float(np.exp(self.estimation.others[1]))

    @property
    def loglik(self) -> float:
        """The full marginal log-likelihood of the rows, which compares with that of `glm`."""
        return -self.estimation.top.deviance / 2

    @property
    def deviance(self) -> float:
        """-2 `loglik`."""
        return self.estimation.top.deviance

    @cached_property
    def pearson(self) -> float:
        """The sum of the squared Pearson residuals."""
        return float(self.residuals("pearson").to_numpy() ** 2 @ self.problem.frequencies)

    @property
    def n_groups(self) -> int:
        """The number of groups, each with its own mu."""
        return round(self._sample.copies.sum())

    @property
    def infinite(self) -> list[str]:
        """The parameters that have no finite estimate."""
        return super().infinite + [beside("gamma", self._names)] * self.estimation.unbounded

    @property
    def on_boundary(self) -> bool:
        """Whether some estimate does not exist. gamma = 0 is an ordinary estimate."""
        return super().on_boundary or self.estimation.unbounded

    @property
    def notes(self) -> tuple[notices.FitWarning, ...]:
        """The warnings that the fit gave."""
        return super().notes + (notices.InfiniteGammaWarning(),) * self.estimation.unbounded

    @property
    def prior(self) -> Conjugate:
        """The estimated distribution of mu, when it is the same for all groups.

        >>> import lib
        >>> lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch").prior
        Conjugate('normal', m=1527.5, gamma=1388.3)
        """
        prior = self._prior(self._groups.mean(self.solution.eta[:1])[0])
        if not self._groups.sample.has_common_mean:
            raise NotInModelError(
                "With covariates or an offset each row has its own prior. Use prior_at(rows)."
            )
        return prior

    def prior_at(self, new: Data | None = None) -> Conjugate:
        """The distribution of mu in new groups with these covariates, by default the fit's own: one for each row.

        >>> import lib
        >>> fit = lib.hierarchical("colonies ~ dose", lib.load("salmonella"), "poisson")
        >>> prior = fit.prior_at({"dose": [0, 1000]})
        >>> np.allclose(prior.gamma, fit.k * prior.m)
        True
        """
        return self._prior(self._groups.mean(self._with_finite_means(self._new_rows(new), "prior").eta))

    def posterior(self, group: Hashable) -> Conjugate:
        """The distribution of one group's mu given its data. Without `groups=`, a group's label is its row's.

        >>> import lib
        >>> lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch").posterior("E")
        Conjugate('normal', m=1581.1, gamma=362.31)
        """
        sample, place = self._sample, self.problem.group_number(group)
        prior = self._prior(m := sample.average(self._groups.mean(self.solution.eta))[place])
        if sample.censored[sample.first][place] or not self.family.means.contains(m):
            raise ValueError(
                f"Group {group!r} is censored or on the boundary, so its posterior is not conjugate. See posteriors()."
            )
        return prior.update(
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
        sample, eta = self._sample, self.solution.eta
        own = {"observed": sample.group_mean, "precision": sample.group_precision / self.dispersion}
        own["prior_mean"] = sample.average(self._groups.mean(eta))
        table = pd.DataFrame(own | self._groups.posteriors(check_level(level)), self.problem.group_labels)
        improper = (sample.total(np.isfinite(eta) * 1.0) == 0) | self.estimation.unbounded
        table.loc[improper, "mean"], table.loc[improper, ["sd", "lower", "upper"]] = (
            own["observed"][improper],
            np.nan,
        )
        reasons = {notices.NO_POSTERIOR: improper.any(), notices.NO_CREDIBILITY: table["credibility"].hasnans}
        return explained(table, reasons)

    def predictive(self, new: Data | None = None) -> Distribution:
        """The distribution of the response column in each new row, with the parameters at their estimates.

        A row whose column of groups holds a known label belongs to that group; any other row to a new group.
        """
        return self._predictive(self._new_rows(new))

    def dispersions(self) -> pd.DataFrame:
        """gamma, k or sigma, and an estimated dispersion, with standard errors where they apply.

        >>> import lib
        >>> fit = lib.hierarchical("episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days")
        >>> fit.dispersions().round(3)
               estimate     se
        gamma     0.194  0.083
        k         1.302  0.546
        """
        rows = [(one.estimate, one.estimate * one.log_se) for one in self._parameters.values()]
        table = pd.DataFrame(rows, list(self._parameters), ["estimate", "se"], dtype=float)
        return explained(table, {notices.NO_STANDARD_ERROR: table["se"].hasnans})

    def summary(self) -> Report:
        """The model, its likelihood and all its parameters as a report, which is also how a fit prints."""
        method = {"ml": "maximum likelihood"}.get(self.method, self.method)
        facts = self.problem.facts()
        facts |= {
            "Number of groups": self.n_groups,
            "Mixing": self.mixing,
            "Method": method,
        }
        if self.known_dispersion and not self.family.dispersion:
            facts["Known dispersion"] = self.dispersion
        facts |= {"Log-likelihood": self.loglik, "AIC": self.aic}
        others = self.dispersions().set_axis(list(self._other_parameters))
        notes = (*self.notes, *map(notices.FitWarning, others.attrs.get("notes", [])))
        return Report("Hierarchical model", facts, pd.concat([self.coefficients(), others]), notes)

    def homogeneity_test(self) -> pd.DataFrame:
        """Tests gamma = 0, that the groups share the plain model's mu.

        The hypothesis is on the boundary, so the likelihood ratio statistic is 0 half the time, and its p-value is
        half that of chi-square(1). Pearson's statistic for the group means is added where it is chi-square.

        >>> import lib
        >>> monocytes = lib.load("monocytes")
        >>> fit = lib.hierarchical("count ~ 1", monocytes, "binomial", trials="cells", frequencies="persons")
        >>> fit.homogeneity_test().round(3)
                          statistic  df  p_value
        likelihood_ratio      1.999   1    0.079
        pearson              91.506  72    0.060
        """
        sample = self._groups.sample
        best = (
            self.estimation if self._maximised else estimate(sample, self.mixing, "ml", self.known_dispersion)
        )
        statistic = max(best.plain.deviance - best.top.deviance, 0.0)
        tests = {"likelihood_ratio": (statistic, 1, boundary_p_value(statistic, 1))}
        if (
            self.known_dispersion
            and sample.alike_within_groups
            and not (sample.censored.any() or self.solution.on_boundary)
        ):
            residuals = rounding.pearson_residuals(
                replace(sample.model, y=sample.group_mean), self._plain_eta[sample.first]
            )
            pearson, df = (
                float(sample.group_precision * residuals**2 @ sample.copies),
                self.n_groups - len(self._names),
            )
            tests["pearson"] = (pearson / self.dispersion, df, float(p_value(pearson / self.dispersion, df)))
        return pd.DataFrame(list(tests.values()), list(tests), ["statistic", "df", "p_value"])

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
        return frequencies.expected_frequencies(self._groups, self._plain_eta, min_expected, last)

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
        if not self._groups.sample.has_common_mean:
            raise ValueError(
                "With covariates the table of frequencies has no chi-square test. Use "
                "residuals('quantile'), or lib.anova with a larger model."
            )
        table = self.expected_frequencies(min_expected, last)
        observed, expected = table[["observed", "expected_plain" if plain else "expected"]].to_numpy(float).T
        return frequencies.chi_square_tests(observed, expected, len(self._names) + (not plain))

    # The parameters.

    _scale = 1.0
    _df_dispersion = np.inf

    @property
    def _maximised(self) -> bool:
        return self.method != "moments"

    @property
    def _variation(self) -> tuple[str, bytes]:
        group = np.arange(len(self.problem.index)) if self._sample.group is None else self._sample.group
        return self.estimation.likelihood.parameter, np.append(
            pd.factorize(group)[0], self.n_groups
        ).tobytes()

    @cached_property
    def _groups(self) -> Mixing:
        sample, spread = self.estimation.likelihood.sample, float(np.exp(self.estimation.others[0]))
        return mixing_of(self.mixing, self.family)(sample, self.solution.eta, spread, self.dispersion)

    @cached_property
    def _parameters(self) -> dict[str, Parameter]:
        found = self.estimation
        dispersion = Parameter(
            self.dispersion, found.other_root[-1], partial(profiles.dispersion_interval, found)
        )
        return self._groups.parameters(found) | ({} if self.known_dispersion else {"dispersion": dispersion})

    @property
    def _other_parameters(self) -> dict[str, Callable[[str, float], Array]]:
        return {beside(name, self._names): one.interval for name, one in self._parameters.items()}

    def _parameter(self, name: str) -> float:
        if name not in self._parameters:
            raise NotInModelError(f"This model has no {name}. It has: {', '.join(self._parameters)}.")
        return float(self._parameters[name].estimate)

    def _rise(self, x: Array) -> Rise:
        return profiles.rise_of(self.estimation, x)

    def _profile_intervals(self, rows: Array, critical: float) -> Array:
        return profiles.coefficient_intervals(self.estimation, rows, critical)

    def _test(self, small: Fit, large: Fit, df: int, shown: Fit) -> dict[str, float]:
        """A step from a plain model has a boundary-corrected p-value."""
        fall = 2 * (large.loglik - small.loglik)
        fall = fall if df and fall > np.dot(ROUNDING, [1, abs(large.loglik)]) else 0.0
        p = boundary_p_value(fall, df) if large._n_spreads > small._n_spreads else float(p_value(fall, df))
        return {
            "deviance": fall,
            "df_residual": shown.df_residual,
            "loglik": shown.loglik,
            "aic": shown.aic,
            "p_value": p,
        }

    # The rows.

    @property
    def _plain_eta(self) -> Array:
        eta = self._groups.sample.model.predictor(self.estimation.plain.point[: len(self._names)])
        return np.where(np.isinf(self.solution.eta), self.solution.eta, eta)

    def _prior(self, m: Array) -> Conjugate:
        if self.estimation.unbounded:
            raise NotInModelError(
                "gamma is infinite, so there is no beta distribution: each group's mu is 0 or 1."
            )
        return self._groups.prior(m)

    def _mean(self, eta: Array) -> Array:
        return self._groups.mean(eta)

    def _law(self) -> Any:
        precision = self._groups.sample.precision / self.dispersion
        return self._divided(self._groups.law_of_total(self.solution.eta, precision), precision)

    def _divided(self, total: Distribution, divisor: Array) -> Distribution:
        return (MeanOfCounts if self.family.discrete else Divided)(total, divisor)

    def _draw_means(self, rows: Indices, draws: int, rng: np.random.Generator) -> Array:
        group = np.arange(len(rows)) if self._sample.group is None else self._sample.group[rows]
        return self._groups.draw(self.solution.eta[rows], group, draws, rng)

    @np.errstate(all="ignore")
    def _residuals(self, kind: str, rng: np.random.Generator) -> Array:
        groups, sample, y = self._groups, self._groups.sample, self._groups.sample.model.y
        if kind == "quantile":
            uniform = 1 - rng.random(len(y))
            return rounding.quantile_residuals(
                self.family, self._law(), y, sample.precision, uniform, sample.censored
            )
        if kind == "deviance":
            values = deviance_residuals(
                y, groups.mean(groups.eta), groups.unit_deviances(groups.eta), np.ones(())
            )
        elif kind == "pearson":
            mean, between, within = linearised.marginal_moments(groups)
            values = pearson_residuals(y - mean, between + within)
        else:
            values = y - groups.moments(groups.eta)[0]
        return np.where(sample.censored, np.nan, values)

    @cached_property
    def _influence(self) -> tuple[Array, Array]:
        return linearised.influence(self._groups)

    # New rows.

    def _groups_of(self, rows: NewRows) -> Indices:
        """The number of each row's group, or -1 for a new one."""
        if rows.table is None and self._sample.group is not None:
            return self._sample.group
        group = np.full(len(rows.eta), -1) if rows.table is None else self.problem.groups_at(rows.table)
        message = "The covariates in <row> of the new data are not those of its group."
        refuse(self._groups.unlike_group(rows.eta, group), rows.labels, message)
        return group

    def _about_rows(self, rows: NewRows) -> dict[str, Any]:
        return {} if self._sample.group is None else {"new_group": self._groups_of(rows) < 0}

    def _with_finite_means(self, rows: NewRows, wanted: str) -> NewRows:
        refuse(
            ~np.isfinite(rows.eta),
            rows.labels,
            f"There is no {wanted} for <row>, whose mean has no finite estimate.",
        )
        return rows

    @np.errstate(all="ignore")
    def _linked_mean(self, rows: NewRows) -> tuple[Array, Array]:
        centre, by_eta, by_spread = self._groups.linked_mean(rows.eta)
        root = (rows.X @ self.solution.root).T * by_eta + np.nan_to_num(self.estimation.other_root[0])[
            :, None
        ] * by_spread
        return centre, np.linalg.norm(root, axis=0)

    def _confidence(self, rows: NewRows, level: float) -> Array:
        values, group = super()._confidence(rows, level), self._groups_of(rows)
        if (known := (group >= 0) & np.isfinite(rows.eta)).any() and self._groups.spread:
            values[known] = self._groups.credible(rows.eta[known], group[known], level)
        return values

    def _predictive(self, rows: NewRows) -> Distribution:
        eta = self._with_finite_means(rows, "predictive distribution").eta
        size, weights, _ = self.problem.scales_at(rows.table)
        total = self._groups.law_of_total(eta, weights / self.dispersion, self._groups_of(rows))
        return self._divided(total, weights / self.dispersion / size)

    def _prediction(self, rows: NewRows, level: float) -> Array:
        law = self._predictive(rows)
        return np.column_stack([law.mean(), *law.interval(level)])

    # Fitting again.

    def _refitted(self, sample: Sample) -> Self:
        found = estimate(sample, self.mixing, self.method, self.known_dispersion)
        return replace(self, solution=found.solution, estimation=found)

    def _fitted_to(self, problem: Problem) -> Self:
        return replace(self._refitted(sample_of(problem)), columns=problem.design.names, problem=problem)

    def _each_refit(self, sample: Sample) -> list[Self | None]:
        """None where the responses cannot identify the model, as when all are 0."""

        def attempt(y: Array) -> Self | None:
            try:
                return self._refitted(sample.with_model(y=y))
            except (ValueError, ConvergenceError):
                return None

        return [attempt(y) for y in sample.model.y]

    def _refits(self, sample: Sample) -> tuple[Array, Array, dict[str, Any]]:
        fits, blank = self._each_refit(sample), np.full((2, len(self._names)), np.nan)
        coef, se = np.stack([fit._coefficients if fit else blank for fit in fits], axis=1)
        rest = {
            name: [getattr(fit, name) if fit else np.nan for fit in fits]
            for name in ("loglik", *self._parameters)
        }
        return coef, se, rest | {"on_boundary": [not fit or fit.on_boundary for fit in fits]}

    def _refitted_residuals(self, sample: Sample, kind: str, rng: np.random.Generator) -> Array:
        blank = np.full(len(sample.precision), np.nan)
        return np.array([fit._residuals(kind, rng) if fit else blank for fit in self._each_refit(sample)])
