"""Checks that a response is one that its family can produce."""

import numpy as np
import pandas as pd

from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array, Mask
from lib.theory import families
from lib.theory.families import Family


def fractional(values: Array) -> Mask:
    return np.asarray(np.abs(values - np.rint(values)) > 1e-9 + 1e-14 * np.abs(values))


def outside_support(family: Family, y: Array) -> Mask:
    lower, upper = family.means
    if family.discrete:
        return ~((lower <= y) & (y <= upper) & np.isfinite(y))
    if family.name in families.FAMILIES:
        return ~family.means.contains(y)
    with np.errstate(all="ignore"):
        return ~np.isfinite(family.unit_deviance(y, np.clip(1.0, (3 * lower + min(upper, 4)) / 4, upper / 2)))


def check_response(family: Family, y: Array, index: pd.Index, name: str, size: str = "trials=") -> None:
    """`y` is on the scale of the mean."""
    lower, upper = family.means
    if family is families.binomial:
        need = f"a proportion from 0 to 1. If it counts successes, name the number of trials with {size}"
    elif family.discrete:
        need = f"at least {lower:g}"
    elif lower == 0:
        need = "positive and finite. Correct the row, or choose a family that allows the value"
    else:
        need = "finite" if np.isinf(lower) else f"between {lower:g} and {upper:g}"
    message = f"{name} is <value> in <row>, but a {family.name} response must be {need}."
    refuse(outside_support(family, y), index, message, y)


def check_counts(
    family: Family, y: Array, precision: Array, index: pd.Index, name: str, weights: str | None, remedy: str
) -> None:
    """A likelihood for a discrete family needs the total, precision times mean, to be a whole number."""
    otherwise = "For a response that is no count, use dispersion='pearson'."
    if weights is None:
        kind = "a proportion given without its trials" if family is families.binomial else "not a count"
        message = f"{name} is <value> in <row>, which is {kind}. {remedy} {otherwise}"
    else:
        message = (
            f"{name} is <value> and {weights} is <value> in <row>: their product, the count, is not whole. "
            f"{remedy} {otherwise}"
        )
    refuse(fractional(y * precision), index, message, y, precision)
    if family is families.binomial and weights:
        message = (
            f"{weights} is <value> in <row>, but it is a number of trials and must be whole. {otherwise}"
        )
        refuse(fractional(precision), index, message, precision)
