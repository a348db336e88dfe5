"""From the textbook parameters of a conjugate distribution to m and gamma."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.distributions.base import Values
from lib.theory.conjugate.pairs import pair_of, size_of
from lib.theory.families import Family

Conversion = Callable[..., tuple[Values, Values]]


def _conversions(family: Family) -> dict[tuple[str, str], Conversion]:
    match family.name:
        case "poisson":
            return {
                ("alpha", "scale"): lambda alpha, scale: (alpha * scale, scale),
                ("alpha", "rate"): lambda alpha, rate: (alpha / rate, 1 / rate),
                ("m", "k"): lambda m, k: (m, m * k),
            }
        case "gamma":
            return {
                ("alpha", "scale"): lambda alpha, scale: _with_finite_mean(1 / scale, alpha, "alpha"),
                ("alpha", "rate"): lambda alpha, rate: _with_finite_mean(rate, alpha, "alpha"),
            }
        case "binomial":
            return {("alpha", "beta"): lambda alpha, beta: (alpha / (alpha + beta), 1 / (alpha + beta))}
        case "negative_binomial":
            return {
                ("alpha", "beta"): lambda alpha, beta: _with_finite_mean(alpha, beta, "beta", size_of(family))
            }
    return {}


def _with_finite_mean(numerator: Values, tail: Values, name: str, size: float = 1.0) -> tuple[Values, Values]:
    if np.any(tail <= 1):
        raise ValueError(f"{name} must be above 1, or else mu has no finite mean m.")
    return size * numerator / (tail - 1), size / (tail - 1)


def from_shapes(family: Family, parameters: Mapping[str, ArrayLike]) -> tuple[Values, Values]:
    """m and gamma from one of the family's pairs of named parameters."""
    conversions = _conversions(family) | {("m", "gamma"): lambda m, gamma: (m, gamma)}
    values = {name: np.asarray(value, dtype=float) for name, value in parameters.items()}
    for names, convert in conversions.items():
        if set(names) == set(values):
            for name in set(names) - {"m", "gamma"}:
                if not np.all(
                    np.isfinite(values[name]) & (values[name] >= 0 if name == "k" else values[name] > 0)
                ):
                    raise ValueError(f"{name} must be positive and finite.")
            return convert(**values)
    choices = "; ".join(f"{first}= and {second}=" for first, second in conversions)
    ambiguous = "beta" in values and ("alpha", "rate") in conversions
    raise ValueError(
        f"The {pair_of(family).name} distribution takes one of these pairs: {choices}."
        + (" Books use beta for both the scale and the rate, so say which you mean." if ambiguous else "")
    )
