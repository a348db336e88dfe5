"""The coefficients of a fit, with their covariance. This is all that a fit without a formula has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lib.inputs.options import check_level
from lib.numerics.arrays import Array
from lib.results import notices
from lib.results.notices import FitWarning, listed
from lib.safeguards.rounding import pearson_residuals, resolution
from lib.safeguards.solution import Solution
from lib.theory.inference import Reference


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """What `glm_fit` returns, and what every other fit has as well. Aliased columns are left out.

    >>> import lib
    >>> fit = lib.glm_fit([[1, 0], [1, 1]], [2, 8], "poisson")
    >>> print(np.exp(fit.coef).round(3).tolist(), fit.se.round(3).tolist(), fit.df_residual, fit.on_boundary)
    [2.0, 4.0] [0.707, 0.791] 0 False
    >>> mean = lib.glm_fit([[1], [1], [1]], [1, 2, 6])
    >>> print(f"{mean.pearson:g} {mean.dispersion:g} {mean.cov.iloc[0, 0]:.3f} {mean.critical_value():.3f}")
    14 7 2.333 4.303
    """

    solution: Solution
    columns: pd.Index
    n_used: int
    known_dispersion: float | None

    @property
    def coef(self) -> pd.Series:
        """The estimate of $beta$: infinite where none exists, NaN where any value is as good."""
        return pd.Series(self._coefficients[0], self._names, name="coef", copy=True)

    @property
    def se(self) -> pd.Series:
        """Standard errors: the square roots of the diagonal of `cov`."""
        return pd.Series(self._coefficients[1] * np.sqrt(self._scale), self._names, name="se")

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance of `coef`: $sigma^2 (X^T W X)^{-1}$, or if hierarchical from the observed information."""
        return pd.DataFrame(self._root @ self._root.T, self._names, self._names)

    @property
    def deviance(self) -> float:
        """The residual deviance $D = sum w d(y; mu)$, not divided by the dispersion."""
        return self.solution.deviance

    @property
    def df_residual(self) -> int:
        """The number of observations less the number of coefficients."""
        return self.n_used - len(self._names)

    @cached_property
    def pearson(self) -> float:
        """Pearson's statistic, $sum w (y - mu)^2 / V(mu)$."""
        return float(pearson_residuals(self.solution.model, self.solution.eta) ** 2 @ self.solution.model.w)

    @property
    def dispersion(self) -> float:
        """$sigma^2$: the known value, or Pearson's statistic over its degrees of freedom."""
        return self.known_dispersion or (self.pearson / self.df_residual if self.df_residual else np.nan)

    @property
    def aliased(self) -> list[str]:
        """The columns left out as linear combinations of earlier ones."""
        return self.columns.delete(self.solution.basis.kept).tolist() if self.solution.basis.null.size else []

    @property
    def on_boundary(self) -> bool:
        """Whether some estimate does not exist, or some fitted means are at the end of their range."""
        return self.solution.on_boundary

    @property
    def infinite(self) -> list[str]:
        """The parameters that must go to infinity for the likelihood to approach its supremum."""
        return self._names[np.isinf(self._coefficients[0])].tolist()

    @property
    def notes(self) -> tuple[FitWarning, ...]:
        """The warnings that the fit gave."""
        notes: list[FitWarning] = []
        if separation := self.solution.separation:
            coef, rows = self._coefficients[0], int(np.count_nonzero(separation.sides))
            if np.isinf(coef).any():
                notes.append(
                    notices.InfiniteEstimateWarning(names=listed(self._names[np.isinf(coef)]), rows=rows)
                )
            if np.isnan(coef).any():
                notes.append(notices.UndeterminedWarning(names=listed(self._names[np.isnan(coef)])))
        if self.solution.pinned is not None:
            notes.append(notices.EdgeWarning(rows=int(np.isfinite(self.solution.pinned).sum())))
        if self.aliased:
            notes.append(notices.AliasedWarning(names=listed(self.aliased)))
        if self._exact:
            notes.append(
                notices.ZeroDispersionWarning() if self.df_residual else notices.NoDispersionWarning()
            )
        return tuple(notes)

    def critical_value(self, level: float = 0.95) -> float:
        """The two-sided normal quantile, or that of $t$ when Pearson's statistic estimates the dispersion.

        >>> import lib
        >>> round(lib.glm("y ~ 1", {"y": [1, 2, 6]}).critical_value(), 3)
        4.303
        """
        return float(Reference(self._df_dispersion).critical_value(check_level(level)))

    def __repr__(self) -> str:
        return repr(pd.concat([self.coef, self.se], axis=1))

    @property
    def _scale(self) -> float:
        """What the solution's deviance is divided by, and its covariance multiplied by."""
        return self.dispersion

    @property
    def _df_dispersion(self) -> float:
        return np.inf if self.known_dispersion else self.df_residual

    @property
    def _exact(self) -> bool:
        """Whether the dispersion was to be estimated, but the fit leaves nothing to estimate it from."""
        nothing_left = not self.df_residual or self.deviance <= resolution(self.solution.model)
        return not self.known_dispersion and bool(nothing_left)

    @cached_property
    def _names(self) -> pd.Index:
        return self.columns[self.solution.basis.kept] if self.solution.basis.null.size else self.columns

    @cached_property
    def _unit_rows(self) -> Array:
        """The x for which x' beta is each coefficient."""
        return np.eye(len(self.columns))[self.solution.basis.kept]

    @cached_property
    def _coefficients(self) -> tuple[Array, Array]:
        return self.solution.estimate(self._unit_rows)

    @property
    def _root(self) -> Array:
        root = self.solution.root[self.solution.basis.kept] * np.sqrt(self._scale)
        return np.where(np.isnan(self._coefficients[1])[:, None], np.nan, root if root.size else 0.0)
