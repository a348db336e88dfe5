"""A fitted hierarchical model: its estimates, their intervals and the test of homogeneity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lib.hierarchy import profiles
from lib.hierarchy.estimation import Estimation, by_likelihood
from lib.hierarchy.sample import Sample
from lib.inputs.problem import Problem
from lib.numerics.arrays import Array
from lib.results.estimates import Estimates, critical_value
from lib.results.report import Report
from lib.safeguards.notices import FitWarning, InfiniteGammaWarning
from lib.safeguards.profiles import natural_step
from lib.theory import families, tables
from lib.theory.families import Family
from lib.theory.links import Link


class NotInModelError(AttributeError, ValueError):
    """The fit was asked for a parameter that its model does not have."""


@dataclass(frozen=True, eq=False, repr=False)
class HierarchicalEstimates:
    """The part of `HierarchicalFit` that concerns the parameters.

    >>> import lib
    >>> fit = lib.hierarchical("off_size ~ 1", lib.load("lids"), "binomial", trials="lids", frequencies="batches")
    >>> print(f"{fit.coef['Intercept']:.3f} {fit.gamma:.5f} {fit.loglik:.3f} {fit.aic:.2f} {fit.n_groups}")
    -6.541 0.00313 -325.855 655.71 229
    """

    problem: Problem
    estimation: Estimation
    method: str
    mixing: str

    @property
    def family(self) -> Family:
        """The family of the response."""
        return self.problem.model.family

    @property
    def link(self) -> Link:
        """The link g, with eta = g(mu)."""
        return self.problem.model.link

    @property
    def coef(self) -> pd.Series:
        """beta: +-inf where no estimate exists. Aliased columns are left out."""
        return self._beta.coef

    @property
    def se(self) -> pd.Series:
        """The standard errors of `coef`. Those of the other parameters are in `dispersions()`."""
        return self._beta.se

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance of `coef`, from the observed information for all the parameters together."""
        return self._beta.cov

    @property
    def gamma(self) -> float:
        """V[mu] / E[V(mu)], the variation between groups relative to that within."""
        return self._dispersion("gamma")

    @property
    def k(self) -> float:
        """gamma / m in the Poisson family, where a count with mean M has the variance M + k M^2."""
        return self._dispersion("k")

    @property
    def sigma(self) -> float:
        """The standard deviation of the normal effect."""
        return self._dispersion("sigma")

    @property
    def dispersion(self) -> float:
        """The sigma^2 within groups: the known value, or its estimate from the replicates."""
        return self.estimation.likelihood.dispersion or self._dispersion("dispersion")

    @property
    def loglik(self) -> float:
        """The full marginal log-likelihood of the rows, which compares with that of `glm`."""
        return -self.estimation.top.deviance / 2

    @property
    def aic(self) -> float:
        """-2 `loglik` + 2 times the number of parameters."""
        return -2 * self.loglik + 2 * len(self.estimation.top.point)

    @property
    def n_used(self) -> int:
        """The number of observations, with frequencies counted."""
        return self.problem.n_used

    @property
    def n_groups(self) -> int:
        """The number of groups, each with its own mu."""
        return round(self._sample.copies.sum())

    @property
    def df_residual(self) -> int:
        """The number of observations less the number of coefficients."""
        return self._beta.df_residual

    @property
    def aliased(self) -> list[str]:
        """The columns left out as linear combinations of earlier ones."""
        return self._beta.aliased

    @property
    def infinite(self) -> list[str]:
        """The parameters that have no finite estimate."""
        return self._beta.infinite + ["gamma"] * self.estimation.unbounded

    @property
    def on_boundary(self) -> bool:
        """Whether some estimate does not exist. gamma = 0 is an ordinary estimate."""
        return self._beta.on_boundary or self.estimation.unbounded

    @property
    def notes(self) -> tuple[FitWarning, ...]:
        """The warnings that the fit gave."""
        return self._beta.notes + (InfiniteGammaWarning(),) * self.estimation.unbounded

    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors and Wald tests of beta."""
        return tables.wald_tests(self.coef, self.se)

    def dispersions(self) -> pd.DataFrame:
        """gamma, k or sigma, and an estimated dispersion, with standard errors where they apply.

        >>> import lib
        >>> fit = lib.hierarchical("episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days")
        >>> fit.dispersions().round(3)
               estimate     se
        gamma     0.194  0.083
        k         1.302  0.546
        """
        return pd.DataFrame(list(self._dispersions.values()), list(self._dispersions), ["estimate", "se"])

    def summary(self) -> Report:
        """The model, its likelihood and all its parameters as a report, which is also how a fit prints."""
        facts = self.problem.facts() | {
            "Number of groups": self.n_groups,
            "Mixing": self.mixing,
            "Method": "maximum likelihood" if self.method == "ml" else "moments",
        }
        if self.estimation.likelihood.dispersion and not self.family.discrete:
            facts["Known dispersion"] = self.dispersion
        facts |= {"Log-likelihood": self.loglik, "AIC": self.aic}
        return Report(
            "Hierarchical model", facts, pd.concat([self.coefficients(), self.dispersions()]), self.notes
        )

    def confint(
        self, level: float = 0.95, method: str | None = None, names: Sequence[str] | None = None
    ) -> pd.DataFrame:
        """Intervals for `coef` and `dispersions()`, or for those in `names`: by "profile" likelihood, or "wald".

        Wald limits for a dispersion are taken on the log scale. A fit by moments has only Wald limits for beta.

        >>> import lib
        >>> fit = lib.hierarchical("episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days")
        >>> fit.confint(names=["k"]).round(3)
           lower  upper
        k  0.422  2.604
        """
        critical, method = critical_value(level), method or ("profile" if self.method == "ml" else "wald")
        if method not in ("profile", "wald"):
            raise ValueError(f"Unknown method {method!r}. Choose 'profile' or 'wald'.")
        if method == "profile":
            self._need_maximum("profile intervals")
        parameters = pd.concat([self.coefficients(), self.dispersions()])
        wanted = [names] if isinstance(names, str) else parameters.index if names is None else names
        if unknown := [name for name in wanted if name not in parameters.index]:
            raise ValueError(
                f"The fit has no parameter {unknown[0]!r}. It has: {', '.join(parameters.index)}."
            )
        places = parameters.index.get_indexer_for(pd.Index(wanted).unique())
        limits = [self._limits(int(place), method, critical) for place in places]
        return pd.DataFrame(limits, parameters.index[places], ["lower", "upper"])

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
        sample, likelihood = self._sample, self.estimation.likelihood
        best = (
            self.estimation
            if self.method == "ml"
            else by_likelihood(sample, likelihood.dispersion, self.mixing)
        )
        statistic = max(best.plain.deviance - best.top.deviance, 0.0)
        tests = {"likelihood_ratio": (statistic, 1, boundary_p_value(statistic, 1))}
        if (
            likelihood.dispersion
            and sample.alike_within_groups
            and not (sample.censored.any() or self._beta.on_boundary)
        ):
            means = replace(sample.model, y=sample.group_mean)
            squares = sample.group_precision * means.pearson_residuals(self._plain_eta[sample.first]) ** 2
            pearson, df = float(squares @ sample.copies) / self.dispersion, self.n_groups - likelihood.p
            tests["pearson"] = (pearson, df, float(tables.p_value(pearson, df)))
        return pd.DataFrame(list(tests.values()), list(tests), ["statistic", "df", "p_value"])

    def __repr__(self) -> str:
        return repr(self.summary())

    @property
    def _sample(self) -> Sample:
        return self.estimation.likelihood.sample

    @cached_property
    def _beta(self) -> Estimates:
        return Estimates(self.estimation.solution, self.problem.design.names, self.n_used, 1.0)

    @property
    def _eta(self) -> Array:
        return self.estimation.solution.eta

    @property
    def _plain_eta(self) -> Array:
        eta = self._sample.model.predictor(self.estimation.plain.point[: self.estimation.likelihood.p])
        return np.where(np.isinf(self._eta), self._eta, eta)

    @property
    def _spread(self) -> float:
        return float(np.exp(self.estimation.others[0]))

    @cached_property
    def _common_mean(self) -> bool:
        return (
            bool(np.allclose(self._eta, self._eta[0], rtol=1e-12, atol=0))
            and not np.ptp(self._sample.model.offset)
            and self.estimation.likelihood.p <= 1
        )

    @cached_property
    def _dispersions(self) -> dict[str, tuple[float, float]]:
        """Each parameter is the exponential of a function of the point, whose root gives its relative error."""
        logs, roots, solution = self.estimation.others, self.estimation.other_root, self.estimation.solution
        if self.mixing == "normal":
            found = {"sigma": (logs[0] / 2, roots[0] / 2)}
        elif self.family is not families.poisson:
            found = {"gamma": (np.inf if self.estimation.unbounded else logs[0], roots[0])}
        else:
            found = {"k": (logs[0], roots[0])}
            if self._common_mean:
                eta, m = self._eta[0], self.link.mean(self._eta[0])
                m_root = self.link.slope(eta) / m * (self.problem.model.X[:1] @ solution.root)[0]
                found = {"gamma": (logs[0] + np.log(m), roots[0] + m_root)} | found
        if len(logs) > 1:
            found["dispersion"] = logs[1], roots[1]
        return {
            name: (value := float(np.exp(log)), value * float(np.linalg.norm(root)) if root.size else np.nan)
            for name, (log, root) in found.items()
        }

    def _dispersion(self, name: str) -> float:
        if name in self._dispersions:
            return self._dispersions[name][0]
        if name == "gamma" and "k" in self._dispersions:
            if not self.k:
                return 0.0
            raise NotInModelError(
                "In a Poisson regression gamma = k m differs from row to row. Use k, or prior_at(rows).gamma."
            )
        raise NotInModelError(f"This model has no {name}. It has: {', '.join(self._dispersions)}.")

    def _need_maximum(self, wanted: str) -> None:
        if self.method != "ml":
            raise ValueError(
                f'A fit by moments does not maximise the likelihood, so it has no {wanted}. Use method="ml".'
            )

    @np.errstate(all="ignore")
    def _limits(self, place: int, method: str, critical: float) -> Array:
        likelihood, top, plain = self.estimation.likelihood, self.estimation.top, self.estimation.plain
        p, sides = likelihood.p, critical * np.array([-1, 1])
        if place < p:
            if method == "wald":
                return np.asarray(self.coef.iloc[place] + sides * self.se.iloc[place])
            return self._profile(
                np.eye(len(self.problem.design.names))[self.estimation.solution.basis.kept[place]], critical
            )
        name, (value, se) = list(self._dispersions.items())[place - p]
        if method == "wald":
            return np.asarray(value * np.exp(sides * se / value))
        axes = np.eye(len(top.point))
        if name == "dispersion":
            return np.exp(
                profiles.interval(likelihood, top, axes[-1], np.log(value), critical * se / value, critical)
            )
        if name == "gamma" and self.family is families.poisson:
            m = float(self.link.mean(self._eta[0]))
            return profiles.poisson_gamma_interval(likelihood, top, plain, m, critical)
        limits = profiles.spread_interval(likelihood, top, plain, axes[p], critical)
        return (
            np.sqrt(limits)
            if name == "sigma"
            else np.where([False, self.estimation.unbounded], np.inf, limits)
        )

    def _profile(self, x: Array, critical: float) -> Array:
        """The profile interval for x' beta."""
        solution, top = self.estimation.solution, self.estimation.top
        (estimate,), (se,) = solution.estimate(x[None])
        row = np.append(x @ solution.basis.to_beta, np.zeros(len(self.estimation.others)))
        step = se * critical if se > 0 else natural_step(solution, x)
        return profiles.interval(self.estimation.likelihood, top, row, estimate, step, critical)


def boundary_p_value(statistic: float, df: int) -> float:
    """The tail of an even mixture of chi-square(df - 1) and chi-square(df), for one parameter on its boundary."""
    fewer = tables.p_value(statistic, df - 1) if df > 1 else 0.0
    return float((fewer + tables.p_value(statistic, df)) / 2) if statistic > 0 else 1.0
