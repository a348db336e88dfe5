"""Checks that a response is one that its family can produce."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lib.inputs.columns import Column
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array, Mask
from lib.theory import families, links
from lib.theory.families import Family
from lib.theory.links import Link


def family_and_link(
    family: str | Family, link: str | Link | None, size: float | None = None
) -> tuple[Family, Link]:
    if str(family).lower().startswith("quasi"):
        raise ValueError("For quasi-likelihood, name the family itself and add dispersion='pearson'.")
    chosen = families.get(family)
    if size is not None:
        if chosen is not families.negative_binomial:
            raise ValueError(
                "size= belongs to the negative binomial family. For binomial counts use trials=."
            )
        if not 0 < size < np.inf:
            raise ValueError(f"size= must be positive and finite, not {size}.")
        chosen = families.negative_binomial_of_size(float(size))
    elif chosen is families.negative_binomial:
        raise ValueError(
            "The negative binomial family needs its known size=. To estimate the overdispersion, as most "
            'analyses do, use lib.hierarchical(formula, data, "poisson").'
        )
    return chosen, chosen.link(link)


def size_argument(family: Family, link: Link, named: Mapping[str, Column]) -> str:
    binomial = family is families.binomial
    if "trials" in named and not binomial:
        raise ValueError(
            f"trials= belongs to the binomial family. For a {family.name} response use exposure= or weights=."
        )
    if "exposure" in named and (binomial or not family.discrete):
        remedy = "trials=" if binomial else "offset= or weights="
        raise ValueError(f"exposure= belongs to unbounded counts. For the {family.name} family use {remedy}.")
    if "exposure" in named and family.name == "negative_binomial" and link is not links.log:
        raise ValueError("With exposure=, the negative binomial family needs the log link.")
    return "trials" if binomial else "exposure"


def empty_rows(
    values: dict[str, Any], names: dict[str, str], index: pd.Index, size: str, absent: Mask
) -> Mask:
    empty = np.zeros(len(index), dtype=bool)
    for argument in ("frequencies", "weights", size):
        if argument in values:
            column, name = values[argument], names[argument]
            invalid = ((column < 0) | np.isinf(column)) & ~absent
            refuse(
                invalid, index, f"{name} is <value> in <row>, but must be finite and not negative.", column
            )
            if argument == size:
                message = f"{names['response']} is <value> in <row>, where {name} is 0. Correct the row."
                refuse(
                    (column == 0) & (values["response"] != 0) & ~absent & ~empty,
                    index,
                    message,
                    values["response"],
                )
            empty |= column == 0
    return empty


def check_rows(
    family: Family,
    values: dict[str, Any],
    names: dict[str, str],
    index: pd.Index,
    size: str,
    whole_counts: bool,
) -> None:
    response, name = values["response"], names["response"]
    for argument in ("frequencies", "trials"):
        if argument in values:
            message = f"{names[argument]} is <value> in <row>, but {argument} must be whole numbers."
            refuse(fractional(values[argument]), index, message, values[argument])
    if "offset" in values:
        message = (
            f"The offset {names['offset']} is <value> in <row>. For log(exposure), use exposure= instead."
        )
        refuse(np.isinf(values["offset"]), index, message, values["offset"])
    weights = values.get("weights", np.ones(len(index)))
    if "trials" in values:
        trials = values["trials"]
        message = f"{name} is <value> in <row>, but must count successes among the <value> in {names[size]}."
        refuse((response < 0) | (response > trials), index, message + " Correct the row.", response, trials)
        refuse(
            fractional(response * weights),
            index,
            message + " A proportion takes weights= instead.",
            response,
            trials,
        )
        return
    check_response(family, response, index, name)
    if family.discrete and whole_counts:
        check_counts(
            family,
            response,
            weights,
            index,
            name,
            names.get("weights"),
            f"Give the count itself, with {size}=.",
        )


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
