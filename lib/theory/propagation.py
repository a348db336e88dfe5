"""The law of error propagation, V[f(beta)] = f'(beta)' Sigma f'(beta)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.numerics.arrays import Array


class Estimate(NamedTuple):
    """An estimate with its standard error and Wald interval.

    >>> Estimate(2.0, 0.5, (1.02, 2.98))
    estimate 2, se 0.5, interval (1.02, 2.98)
    """

    estimate: float
    se: float
    interval: tuple[float, float]

    def __repr__(self) -> str:
        lower, upper = self.interval
        return f"estimate {self.estimate:.6g}, se {self.se:.6g}, interval ({lower:.6g}, {upper:.6g})"


def propagate(
    function: Callable[[pd.Series], float], coef: pd.Series, root: Array, critical: float
) -> Estimate:
    """Differentiates along the columns of `root`, which are uncorrelated steps of one standard error."""
    uncertain = np.isnan(root.sum(axis=1))

    def at(shift: Array) -> float:
        return float(function(coef + np.where(uncertain, 0.0, shift)))

    with np.errstate(all="ignore"):
        try:
            estimate = float(function(coef.mask(uncertain)))
        except KeyError as error:
            raise ValueError(
                f"The fit has no coefficient {error}. It has: {', '.join(map(str, coef.index))}."
            ) from None
        slopes = [(8 * (at(h) - at(-h)) - at(2 * h) + at(-2 * h)) / 12e-3 for h in 1e-3 * root.T]
    se = float(np.linalg.norm(slopes))
    if not np.isfinite(estimate + se):
        names = ", ".join(map(str, coef.index[uncertain]))
        cause = f"there is no standard error for {names}" if names else "it is not finite near the estimate"
        raise ValueError(f"Error propagation cannot be used for this function: {cause}.")
    return Estimate(estimate, se, (estimate - critical * se, estimate + critical * se))
