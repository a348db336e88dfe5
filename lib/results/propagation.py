"""A function of the coefficients, with its uncertainty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.numerics.arrays import Array
from lib.results.notices import listed
from lib.theory.inference import propagated_slopes


class Estimate(NamedTuple):
    """An estimate with its standard error and interval.

    >>> Estimate(2.0, 0.5, (1.02, 2.98))
    estimate 2, se 0.5, interval (1.02, 2.98)
    """

    estimate: float
    se: float
    interval: tuple[float, float]

    def __repr__(self) -> str:
        lower, upper = self.interval
        return f"estimate {self.estimate:.6g}, se {self.se:.6g}, interval ({lower:.6g}, {upper:.6g})"


@np.errstate(all="ignore")
def propagate(
    function: Callable[[pd.Series], float], coef: pd.Series, root: Array, critical: float
) -> Estimate:
    """A coefficient without a standard error is NaN to the function, which therefore must not use it."""
    uncertain = np.isnan(root.sum(axis=1))

    def at(beta: Array) -> float:
        return float(function(pd.Series(beta, coef.index)))

    beta, root = coef.mask(uncertain).to_numpy(), np.nan_to_num(root)
    try:
        estimate, se = at(beta), float(np.linalg.norm(propagated_slopes(at, beta, root)))
    except KeyError as error:
        raise ValueError(f"The fit has no coefficient {error}. It has: {listed(coef.index, 50)}.") from None
    if not np.isfinite(estimate + se):
        names = listed(coef.index[uncertain])
        cause = f"there is no standard error for {names}" if names else "it is not finite near the estimate"
        raise ValueError(f"Error propagation cannot be used for this function: {cause}.")
    return Estimate(estimate, se, (estimate - critical * se, estimate + critical * se))
