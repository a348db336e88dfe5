"""A function of the coefficients, with its uncertainty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from lib.inputs.options import choose
from lib.numerics.arrays import Array
from lib.results.notices import listed
from lib.theory.inference import propagated_slopes, wald_range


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
    function: Callable[[pd.Series], float], coef: pd.Series, root: Array, critical: Array, method: str
) -> Estimate:
    """`critical` has a value for each coefficient. One without a standard error is NaN to the function."""
    choose(method, ("ellipsoid", "delta"), "method")
    uncertain = np.isnan(root.sum(axis=1))
    beta, root = coef.mask(uncertain).to_numpy(), np.nan_to_num(root)

    def at(beta: Array) -> float:
        return float(function(pd.Series(beta, coef.index)))

    try:
        estimate = at(beta)
    except KeyError as error:
        raise ValueError(f"The fit has no coefficient {error}. It has: {listed(coef.index, 50)}.") from None
    # The search for the limits is confined to the coefficients that the function reads.
    moves = np.diag(np.linalg.norm(root, axis=1) * np.nan_to_num(critical))
    used = np.array(
        [at(beta + move) != estimate or at(beta - move) != estimate for move in moves], dtype=bool
    )
    root = root @ np.linalg.qr(root[used].T)[0] * used[:, None]
    se = float(np.linalg.norm(propagated_slopes(at, beta, root)))
    if not np.isfinite(estimate + se):
        names = listed(coef.index[uncertain])
        cause = f"there is no standard error for {names}" if names else "it is not finite near the estimate"
        raise ValueError(f"Error propagation cannot be used for this function: {cause}.")
    q = float(critical[used].max(initial=0))
    if method == "delta" or not used.any():
        return Estimate(estimate, se, (estimate - q * se, estimate + q * se))
    lower, upper = wald_range(at, beta, root, q)
    return Estimate(estimate, se, (float(lower), float(upper)))
