"""The input checks of `Conjugate`."""

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.distributions.base import Values
from lib.theory.conjugate.pairs import pair_of
from lib.theory.families import Family


def frozen(values: ArrayLike) -> Values:
    """A float, or a copy of the array that cannot be changed."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array if array.ndim else float(array)


def parameters(family: Family, m: ArrayLike, gamma: ArrayLike) -> tuple[Values, Values]:
    pair_of(family)
    centre, spread = (frozen(values) for values in np.broadcast_arrays(m, gamma))
    lower, upper = family.means
    _require(family.means.contains(centre), centre, f"m must lie strictly between {lower:g} and {upper:g}")
    _require(np.isfinite(spread) & (spread >= 0), spread, "gamma must be finite and at least 0")
    return centre, spread


def precision(values: ArrayLike, zero: bool = False) -> Values:
    checked = frozen(values)
    allowed = np.isfinite(checked) & (checked >= 0 if zero else checked > 0)
    _require(allowed, checked, f"The precision must be finite and {'at least' if zero else 'above'} 0")
    return checked


def observation(
    family: Family, mean: ArrayLike | None, total: ArrayLike | None, weight: ArrayLike
) -> tuple[Values, Values]:
    """The group's total and precision. A group with precision 0 is no observation."""
    weights = precision(weight, zero=True)
    if mean is not None and total is None:
        totals = weights * frozen(mean)
    elif total is not None and mean is None:
        totals = frozen(total)
        if family.discrete:
            _require(
                np.isclose(totals, np.rint(totals), rtol=1e-14), totals, "The total must be a whole count"
            )
    else:
        raise ValueError("Give either the group's mean= or its total=.")
    _require((weights > 0) | (totals == 0), totals, "With precision 0 the total must be 0")
    y = totals / np.where(weights > 0, weights, np.nan)
    possible = family.means.contains(y) | (family.discrete & np.isin(y, family.means) & np.isfinite(y))
    lower, upper = family.means
    _require(
        possible | (weights == 0),
        y,
        f"The mean of a {family.name} group lies between {lower:g} and {upper:g}",
    )
    return totals, weights


def _require(holds: Values, values: Values, rule: str) -> None:
    if not np.all(holds):
        wrong = np.broadcast_to(values, np.shape(holds))[np.logical_not(holds)]
        raise ValueError(f"{rule}, not {wrong.flat[0]:g}.")
