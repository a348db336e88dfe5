"""The arguments of `Conjugate`, checked."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.arrays import Values
from lib.numerics.distributions.counts import is_whole
from lib.theory.conjugate_pairs import TwoValues, pair_of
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


def from_shapes(family: Family, shapes: Mapping[str, ArrayLike]) -> tuple[Values, Values]:
    """m and gamma from one of the family's pairs of named parameters."""
    conversions: dict[tuple[str, str], TwoValues] = {
        **pair_of(family).from_shapes,
        ("m", "gamma"): lambda m, gamma: (m, gamma),
    }
    values = {name: np.asarray(value, dtype=float) for name, value in shapes.items()}
    for names, convert in conversions.items():
        if set(names) == set(values):
            for name in set(names) - {"m", "gamma"}:
                positive = values[name] >= 0 if name == "k" else values[name] > 0
                _require(
                    np.isfinite(values[name]) & positive, values[name], f"{name} must be positive and finite"
                )
            return convert(**values)
    choices = "; ".join(f"{first}= and {second}=" for first, second in conversions)
    ambiguous = "beta" in values and ("alpha", "rate") in conversions
    raise ValueError(
        f"The {pair_of(family).name} distribution takes one of these pairs: {choices}."
        + (" Books use beta for both the scale and the rate, so say which you mean." if ambiguous else "")
    )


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
            _require(is_whole(totals), totals, "The total must be a whole count")
    else:
        raise ValueError("Give either the group's mean= or its total=.")
    _require((weights > 0) | (totals == 0), totals, "With precision 0 the total must be 0")
    y = totals / np.where(weights > 0, weights, np.nan)
    lower, upper = family.means
    rule = f"The mean of a {family.name} group lies between {lower:g} and {upper:g}"
    _require(family.supports(y) | (weights == 0), y, rule)
    return totals, weights


def _require(holds: Values, values: Values, rule: str) -> None:
    if not np.all(holds):
        wrong = np.broadcast_to(values, np.shape(holds))[np.logical_not(holds)]
        raise ValueError(f"{rule}, not {wrong.flat[0]:g}.")
