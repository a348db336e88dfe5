"""The estimates of a generalized linear model, with their covariance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from lib.numerics.arrays import Array
from lib.safeguards import notices
from lib.safeguards.notices import FitWarning
from lib.safeguards.solver import Solution


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """What `glm_fit` returns, and what every `glm` fit has as well. Aliased columns are left out.

    >>> import lib
    >>> fit = lib.glm_fit([[1, 0], [1, 1]], [2, 8], "poisson")
    >>> print(np.exp(fit.coef).round(3).tolist(), fit.se.round(3).tolist(), fit.df_residual, fit.on_boundary)
    [2.0, 4.0] [0.707, 0.791] 0 False
    >>> mean = lib.glm_fit([[1], [1], [1]], [1, 2, 6])
    >>> print(f"{mean.pearson:g} {mean.dispersion:g} {mean.cov.iloc[0, 0]:.3f}", mean.aliased)
    14 7 2.333 []
    >>> round(mean.critical_value(), 3)
    4.303
    """

    solution: Solution
    columns: pd.Index
    n_used: int
    known_dispersion: float | None

    @property
    def coef(self) -> pd.Series:
        """The maximum likelihood estimate of beta: +-inf where none exists, NaN where any value is as good."""
        return pd.Series(self._coefficients[0], self._names, name="coef", copy=True)

    @property
    def se(self) -> pd.Series:
        """Standard errors: the square roots of the diagonal of `cov`."""
        return pd.Series(self._coefficients[1] * np.sqrt(self.dispersion), self._names, name="se")

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance of the estimates, sigma^2 (X' W X)^-1, from the expected information."""
        return pd.DataFrame(self._root @ self._root.T, self._names, self._names)

    @property
    def deviance(self) -> float:
        """The residual deviance D = sum w d(y; mu), not divided by the dispersion."""
        return self.solution.deviance

    @property
    def df_residual(self) -> int:
        """The number of observations less the number of coefficients."""
        return self.n_used - len(self._names)

    @cached_property
    def pearson(self) -> float:
        """Pearson's statistic, sum w (y - mu)^2 / V(mu)."""
        model = self.solution.model
        return float(model.pearson_residuals(self.solution.eta) ** 2 @ model.w)

    @property
    def dispersion(self) -> float:
        """sigma^2: the known value, or Pearson's statistic over its degrees of freedom."""
        if self.known_dispersion is not None:
            return self.known_dispersion
        return self.pearson / self.df_residual if self.df_residual else np.nan

    @property
    def aliased(self) -> list[str]:
        """The columns left out as linear combinations of earlier ones."""
        return self.columns.delete(self.solution.basis.kept).tolist() if self.solution.basis.null.size else []

    @property
    def on_boundary(self) -> bool:
        """Whether some fitted means are at the end of their range, so that there is no interior maximum."""
        return self.solution.on_boundary

    @property
    def infinite(self) -> list[str]:
        """The coefficients that must go to infinity for the likelihood to approach its supremum."""
        return self._names[np.isinf(self._coefficients[0])].tolist()

    @property
    def notes(self) -> tuple[FitWarning, ...]:
        """The warnings that the fit gave."""
        notes = boundary_notes(self.solution, self._names, self._coefficients[0]) if self.on_boundary else []
        if aliased := self.aliased:
            notes.append(notices.AliasedWarning(names=_listed(aliased)))
        if self.known_dispersion is None and not self.df_residual:
            notes.append(notices.NoDispersionWarning())
        return tuple(notes)

    def critical_value(self, level: float = 0.95) -> float:
        """The two-sided normal quantile, or that of t when the dispersion is estimated."""
        return critical_value(level, self._df_dispersion)

    def __repr__(self) -> str:
        return repr(pd.concat([self.coef, self.se], axis=1))

    @property
    def _df_dispersion(self) -> float:
        return self.df_residual if self.known_dispersion is None else np.inf

    @cached_property
    def _names(self) -> pd.Index:
        return self.columns[self.solution.basis.kept] if self.solution.basis.null.size else self.columns

    @cached_property
    def _coefficients(self) -> tuple[Array, Array]:
        return self.solution.estimate(np.eye(len(self.columns))[self.solution.basis.kept])

    @property
    def _root(self) -> Array:
        root = self.solution.root[self.solution.basis.kept] * np.sqrt(self.dispersion)
        return np.where(
            np.isnan(self._coefficients[1])[:, None], np.nan, root if root.size else np.zeros((len(root), 1))
        )


def critical_value(level: float, df: float = np.inf) -> float:
    if isinstance(level, str) or not 0 < level < 1:
        hint = " Give method= and names= by keyword." if isinstance(level, str) else ""
        raise ValueError(f"level= must lie between 0 and 1, as in 0.95, not {level!r}.{hint}")
    return float(special.ndtri((1 + level) / 2) if np.isinf(df) else special.stdtrit(df, (1 + level) / 2))


def boundary_notes(solution: Solution, names: pd.Index, coef: Array) -> list[FitWarning]:
    notes: list[FitWarning] = []
    if solution.separation and np.isinf(coef).any():
        rows = int(np.count_nonzero(solution.separation.sides))
        notes.append(
            notices.InfiniteEstimateWarning(names=_listed(names[np.isinf(coef)].tolist()), rows=rows)
        )
    if np.isnan(coef).any():
        notes.append(notices.UndeterminedWarning(names=_listed(names[np.isnan(coef)].tolist())))
    if solution.pinned is not None:
        notes.append(notices.EdgeWarning(rows=int(np.isfinite(solution.pinned).sum())))
    return notes


def _listed(names: list[str]) -> str:
    return ", ".join(map(str, names[:12])) + (", …" if len(names) > 12 else "")
