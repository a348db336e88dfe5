"""A fitted generalized linear model: its likelihood, residuals and tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from lib.inputs.problem import Problem
from lib.numerics.arrays import Array, Seed, dense
from lib.results import residuals
from lib.results.estimates import Estimates
from lib.results.report import Report
from lib.safeguards import notices
from lib.safeguards.aliasing import find_basis
from lib.safeguards.solver import solve
from lib.safeguards.starts import NoValidMeansError
from lib.theory import families, tables
from lib.theory.families import Family
from lib.theory.links import Link


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Estimates):
    """The part of `GLMFit` that describes the fit to the data at hand.

    >>> import lib
    >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
    >>> print(f"{fit.null_deviance:.2f} {fit.loglik:.3f} {fit.aic:.3f}")
    259.11 -15.602 35.204
    >>> pd.concat([fit.linear_predictor, fit.fitted, fit.leverage, fit.cooks_distance], axis=1).round(3).tail(1)
       linear_predictor  fitted  leverage  cooks_distance
    4            -0.053   0.487     0.922          30.332
    >>> print(fit.family, fit.link, fit.quasi, fit.observed.round(3)[4], fit.design_matrix.loc[4].tolist())
    Family('binomial') Link('logit') False 0.505 [1.0, 500.0]
    """

    problem: Problem

    @property
    def family(self) -> Family:
        """The family of the response."""
        return self.problem.model.family

    @property
    def link(self) -> Link:
        """The link g, with eta = g(mu)."""
        return self.problem.model.link

    @property
    def quasi(self) -> bool:
        """Whether only the mean and the variance are modelled, so that there is no distribution."""
        return self.family.discrete and self.known_dispersion != 1

    @property
    def observed(self) -> pd.Series:
        """y on the scale of `fitted`: a proportion, a rate or the response itself."""
        return self._by_row(self.problem.model.y / self.problem.exposure_in_offset, "observed")

    @property
    def fitted(self) -> pd.Series:
        """mu = g^-1(eta): per trial or per unit of exposure."""
        return self._by_row(self._mu / self.problem.exposure_in_offset, "fitted")

    @property
    def linear_predictor(self) -> pd.Series:
        """eta = offset + X beta."""
        return self._by_row(self.solution.eta - np.log(self.problem.exposure_in_offset), "linear_predictor")

    @property
    def design_matrix(self) -> pd.DataFrame:
        """X, with every column of the formula."""
        return pd.DataFrame(dense(self.problem.model.X), self.problem.index, self.columns, copy=True)

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of a constant with the offset; of the offset alone if the model holds no constant."""
        model = self.problem.model
        try:
            return solve(replace(model, X=np.ones((len(model.w), int(self._has_constant))))).deviance
        except NoValidMeansError:
            return np.inf

    @cached_property
    def loglik(self) -> float:
        """The full log-likelihood, sum ln f(y), with an estimated dispersion at its maximum."""
        self._need_distribution("likelihood or AIC")
        if self.known_dispersion is not None:
            return self._loglik_at(self.known_dispersion)
        if self.deviance <= self.problem.model.resolution:
            return np.inf
        from scipy.optimize import minimize_scalar

        guess = self.deviance / self.n_used
        return float(-minimize_scalar(lambda t: -self._loglik_at(guess * np.exp(t)), (-0.1, 0)).fun)

    @property
    def aic(self) -> float:
        """-2 `loglik` + 2 times the number of parameters, an estimated dispersion among them."""
        return -2 * self.loglik + 2 * (len(self._names) + (self.known_dispersion is None))

    @property
    def leverage(self) -> pd.Series:
        """The diagonal of the hat matrix, h = W x' (X' W X)^-1 x, for one observation in each row."""
        return self._by_row(self._leverage, "leverage")

    @property
    def cooks_distance(self) -> pd.Series:
        """r^2 h / (m (1 - h)), where r is the standardized Pearson residual and m the number of coefficients."""
        standardized = self.residuals("pearson", standardized=True).to_numpy()
        values = standardized**2 * self._leverage / (len(self._names) * self._unexplained)
        return self._by_row(values, "cooks_distance")

    def residuals(self, kind: str = "deviance", standardized: bool = False, seed: Seed = 0) -> pd.Series:
        """Residuals: "deviance", sign(y - mu) sqrt(w d); "pearson", (y - mu) sqrt(w / V); "response", y - mu;
        "working", (y - mu) g'(mu); or "quantile", Phi^-1(F(y)), which for counts is random and uses `seed`.

        `standardized` divides by the residual's standard deviation, which for the first two is sigma sqrt(1 - h).

        >>> import lib
        >>> fit = lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
        >>> fit.residuals("pearson", standardized=True).round(2).tolist()[:1]
        [1.39]
        """
        model, eta, weights = self.problem.model, self.solution.eta, self.problem.weights
        if kind == "quantile":
            self._need_distribution("quantile residuals")
            values = residuals.quantile_residuals(
                model, eta, weights / self.dispersion, np.random.default_rng(seed)
            )
        else:
            unit_free = standardized and kind in ("response", "working")
            values = residuals.residuals(model, eta, weights, "pearson" if unit_free else kind)
            if kind == "response" and not standardized:
                values = values / self.problem.exposure_in_offset
        if standardized:
            values = values / np.sqrt(self._unexplained * (1 if kind == "quantile" else self.dispersion))
        return self._by_row(values, kind)

    def score(self, beta: ArrayLike | None = None) -> pd.Series:
        """The derivative of the log-likelihood, X(beta)' diag(w / V) (y - mu) / sigma^2; by default at the estimate.

        >>> import lib
        >>> lib.glm("y ~ 1", {"y": [1, 5]}, "poisson").score([0]).tolist()
        [4.0]
        """
        score = self.problem.model.evaluate(self._full(beta)).score[self.solution.basis.kept]
        return pd.Series(score / self.dispersion, self._names, name="score")

    def information(self, beta: ArrayLike | None = None, observed: bool = False) -> pd.DataFrame:
        """The expected information X' W X / sigma^2, or minus the log-likelihood's second derivative.

        >>> import lib
        >>> print(lib.glm("y ~ 1", {"y": [1, 5]}, "poisson").information().round(6).to_numpy())
        [[6.]]
        """
        kept = self.solution.basis.kept
        information = self.problem.model.evaluate(self._full(beta), observed).information[np.ix_(kept, kept)]
        return pd.DataFrame(information / self.dispersion, self._names, self._names)

    def local_design(self, beta: ArrayLike | None = None) -> pd.DataFrame:
        """X(beta) = d mu / d beta = diag(1 / g'(mu)) X.

        >>> import lib
        >>> lib.glm("y ~ 1", {"y": [1, 5]}, "poisson").local_design()["Intercept"].round(6).tolist()
        [3.0, 3.0]
        """
        slope = (
            self.link.slope(self.problem.model.predictor(self._full(beta))) / self.problem.exposure_in_offset
        )
        return self.design_matrix[self._names].mul(slope, axis=0)

    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors and Wald tests: z = estimate / se, called t when the dispersion is estimated.

        >>> import lib
        >>> lib.glm("y ~ 1", {"y": [1, 5]}, "poisson").coefficients().round(3)
                   estimate     se      z  p_value
        Intercept     1.099  0.408  2.691    0.007
        """
        return tables.wald_tests(self.coef, self.se, self._df_dispersion)

    def summary(self) -> Report:
        """The model, its deviances and its `coefficients` as a report, which is also how a fit prints.

        >>> import lib
        >>> lib.glm("y ~ 1", {"y": [1, None, 5]}, "poisson").summary().facts["Rows left out for missing values"]
        1
        """
        facts = self.problem.facts() | {
            "Residual deviance": self.deviance,
            "Residual degrees of freedom": self.df_residual,
            "Null deviance": self.null_deviance,
            "Estimated dispersion" if self.known_dispersion is None else "Known dispersion": self.dispersion,
        }
        if not self.quasi and self.family.log_peak:
            facts["AIC"] = self.aic
        title = "Quasi-likelihood fit" if self.quasi else "Generalized linear model"
        return Report(title, facts, self.coefficients(), self.notes)

    def goodness_of_fit(self) -> pd.DataFrame:
        """The deviance and Pearson's statistic, over a known dispersion, against chi-square(k - m).

        >>> import lib
        >>> lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses").goodness_of_fit().round(3)
                  statistic  df  p_value
        deviance      5.777   3    0.123
        pearson       5.826   3    0.120
        """
        if reason := self._why_no_test_of_fit():
            raise ValueError(f"There is no chi-square test of fit here: {reason}.")
        if sparse_counts := self._small_counts():
            notices.warn(sparse_counts)
        return tables.tests_of_fit(
            self.deviance / self.dispersion, self.pearson / self.dispersion, self.df_residual
        )

    def deviance_table(self) -> pd.DataFrame:
        """The null deviance split into what the model explains and what it leaves.

        The residual row has a p-value only where the chi-square test of fit holds.

        >>> import lib
        >>> lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses").deviance_table().round(2)
                  df  deviance  mean_deviance  p_value
        model      1    253.33         253.33     0.00
        residual   3      5.78           1.93     0.12
        total      4    259.11            NaN      NaN
        """
        df = np.array([len(self._names) - self._has_constant, self.df_residual])
        deviance = np.array([max(self.null_deviance - self.deviance, 0), self.deviance])
        p_values = tables.p_value(deviance / self.dispersion, df, self._df_dispersion)
        if self._why_no_test_of_fit() or self._small_counts():
            p_values[1] = np.nan
        table = {
            "df": [*df, df.sum()],
            "deviance": [*deviance, self.null_deviance],
            "mean_deviance": [*(deviance / np.where(df > 0, df, np.nan)), np.nan],
            "p_value": [*p_values, np.nan],
        }
        return pd.DataFrame(table, ["model", "residual", "total"])

    def __repr__(self) -> str:
        return repr(self.summary())

    @cached_property
    def _mu(self) -> Array:
        with np.errstate(divide="ignore"):
            return self.link.mean(self.solution.eta)

    @cached_property
    def _leverage(self) -> Array:
        return residuals.leverage(self.solution, self.problem.weights)

    @property
    def _unexplained(self) -> Array:
        return np.where(self._leverage < 1, 1 - self._leverage, np.nan)

    @cached_property
    def _has_constant(self) -> bool:
        if "Intercept" in self.columns:
            return True
        X = self.problem.model.X
        stack = np.hstack if isinstance(X, np.ndarray) else lambda parts: sparse.hstack(parts, format="csr")
        return X.shape[1] not in find_basis(stack([X, np.ones((X.shape[0], 1))])).kept

    def _by_row(self, values: Array, name: str) -> pd.Series:
        return pd.Series(values, self.problem.index, name=name, copy=True)

    def _loglik_at(self, dispersion: float) -> float:
        problem = self.problem
        if self.family.log_peak is None:
            raise ValueError(
                f"The {self.family.name} family was defined without `log_peak`: it has no likelihood."
            )
        peak = self.family.log_peak(problem.model.y, problem.weights / dispersion) @ problem.frequencies
        return float(peak - self.deviance / (2 * dispersion))

    def _need_distribution(self, wanted: str) -> None:
        if self.quasi:
            raise ValueError(
                f"A quasi-likelihood fit models only the mean and the variance, so it has no {wanted}. "
                "Compare such fits with lib.anova, or model the overdispersion with lib.hierarchical."
            )

    def _full(self, beta: ArrayLike | None) -> Array:
        """Coefficients for every column, checked."""
        beta = self.coef if beta is None else beta
        if isinstance(beta, pd.Series | dict):
            beta = pd.Series(beta).reindex(self._names)
        values, full = np.atleast_1d(np.asarray(beta, dtype=float)), np.zeros(len(self.columns))
        if values.shape != self._names.shape or not np.isfinite(values).all():
            raise ValueError(f"beta must give a finite value for each of: {', '.join(self._names)}.")
        full[self.solution.basis.kept] = values
        model = self.problem.model
        if not model.predictors.contains(model.predictor(full)).all():
            raise ValueError(f"This beta gives means outside the range of the {self.family.name} family.")
        return full

    def _why_no_test_of_fit(self) -> str | None:
        if self.known_dispersion is None:
            return (
                "the dispersion is estimated from the same residuals. Compare with a larger model by lib.anova, "
                "or give a known dispersion="
            )
        if not self.df_residual:
            return "the model is saturated, with no degrees of freedom left"
        if self.family is families.binomial and np.mean(self.problem.weights == 1) > 0.5:
            return (
                f"'{self.problem.formula.response}' is 0/1 data, whose deviance says nothing about the fit. Group "
                "the rows and give trials=, or compare with a larger model by lib.anova"
            )
        return None

    def _small_counts(self) -> notices.SmallCountsWarning | None:
        """Cochran's rule: at most a fifth of the expected counts may be below 5."""
        if not self.family.discrete:
            return None
        shares = [self._mu, 1 - self._mu] if self.family is families.binomial else [self._mu]
        count = round(np.sum((np.array(shares) * self.problem.weights < 5) * self.problem.frequencies))
        total = self.n_used * len(shares)
        return notices.SmallCountsWarning(count=count, total=total) if count > total / 5 else None
