"""Where a search for the maximum ended."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lib.numerics.arrays import Array, Matrix
from lib.safeguards.aliasing import Basis
from lib.safeguards.separation import Separation
from lib.theory.model import Model


class ConvergenceError(ArithmeticError):
    """The iterations ended neither at a maximum nor at a limit that could be identified.

    `deviance` is where the deviance settled if only the coefficients failed to, and otherwise None.
    """

    deviance: float | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """The maximum of a model's likelihood, or the limit in which its supremum is reached.

    `beta` is finite: 0 for an aliased column, and under `separation` the fit to the remaining rows.
    `root` @ `root`.T is the inverse of the expected information. `pinned` is eta in the rows on a finite edge.
    """

    model: Model
    basis: Basis
    beta: Array
    root: Array
    deviance: float
    separation: Separation | None = None
    pinned: Array | None = None

    @property
    def on_boundary(self) -> bool:
        return self.separation is not None or self.pinned is not None

    @cached_property
    def eta(self) -> Array:
        eta = self.model.predictor(self.beta)
        if self.separation:
            eta = np.where(self.separation.sides == 0, eta, np.copysign(np.inf, self.separation.sides))
        return eta if self.pinned is None else np.where(np.isnan(self.pinned), eta, self.pinned)

    def estimate(self, rows: Matrix) -> tuple[Array, Array]:
        """x' beta and its standard error at dispersion 1, for each row x; +-inf or NaN where they do not exist."""
        value, se = rows @ self.beta, np.linalg.norm(rows @ self.root, axis=1)
        if self.separation:
            limits = self.separation.limits(rows[:, self.basis.kept])
            value, se = value + limits, np.where(limits == 0, se, np.nan)
        return value, se if self.pinned is None else np.full(len(se), np.nan)
