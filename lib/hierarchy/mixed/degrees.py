"""Satterthwaite's degrees of freedom for the coefficients of a normal mixed model."""

import numpy as np

from lib.hierarchy.mixed.estimation import MixedEstimation
from lib.hierarchy.mixed.maximum import neighbours
from lib.numerics.arrays import Array
from lib.theory.mixed import satterthwaite

# Beyond this t is the normal distribution.
MOST_DF = 1e8


class Satterthwaite:
    """The rows x are in the coordinates of the estimation's basis."""

    def __init__(self, found: MixedEstimation) -> None:
        top, self._root = found.top, found.root
        self._covariance = top.beta_root @ top.beta_root.T
        (steps, ahead), (_, behind) = (
            neighbours(top, top.likelihood.at, top.information(), side) for side in (5, -5)
        )
        changes = [
            a.beta_root @ a.beta_root.T - b.beta_root @ b.beta_root.T
            for a, b in zip(ahead, behind, strict=True)
        ]
        self._slopes = np.reshape(changes, (len(steps), *self._covariance.shape)) / (2 * steps[:, None, None])

    @np.errstate(all="ignore")
    def of_each(self, rows: Array) -> Array:
        """For the t test of each x' beta."""
        slopes = np.reshape(
            [((rows @ slope) * rows).sum(axis=1) for slope in self._slopes], (len(self._slopes), len(rows))
        )
        df = satterthwaite(((rows @ self._covariance) * rows).sum(axis=1), slopes.T, self._root)
        return np.asarray(np.fmin(df, MOST_DF))

    def of_all(self, rows: Array) -> float:
        """For their F test: that at which F has the mean of as many uncorrelated t^2, after Fai and Cornelius."""
        df = self.of_each(np.linalg.eigh(rows @ self._covariance @ rows.T)[1].T @ rows)
        if df.min() <= 2:
            return float(df.min())
        return float(2 + len(df) / np.sum(1 / (df - 2)))
