"""What each family adds to the common formulas: its normalising constant C and the law of mu.

The conjugate density of theta is exp{(theta m - kappa(theta)) / gamma} / C(m, gamma). C overflows for small
gamma, so a row gives only its `remainder`, the part that Laplace's approximation misses:

    ln C = (theta(m) m - kappa(theta(m))) / gamma + ln(2 pi gamma / V(m)) / 2 + remainder(m, gamma).

Each gamma function in C leaves one error of Stirling's formula there, and all of them vanish as gamma -> 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import ndtr

from lib.numerics.arrays import Function
from lib.numerics.distributions.base import Values
from lib.numerics.distributions.races import beta_cdf, beta_race
from lib.numerics.special import secant_stirling_error, stirling_error
from lib.theory import families
from lib.theory.families import Family


@dataclass(frozen=True)
class Pair:
    """A family's conjugate distribution. Each formula takes m and gamma first.

    `curvature` is v2 in a quadratic variance function V(mu) = v0 + v1 mu + v2 mu^2. `shapes` are the textbook
    parameters. `law` and `marginal` are the distributions of mu and of a group mean, where SciPy has them.
    `count_tails` is P[Z <= z] and P[Z > z] for a group's count.
    """

    name: str
    remainder: Function
    curvature: float | None
    shapes: Callable[..., dict[str, Values]] = lambda m, gamma: {}
    law: Callable[..., Any] | None = None
    marginal: Callable[..., Any] | None = None
    count_tails: Callable[..., tuple[Values, Values]] | None = None


def _scipy(name: str, *shapes: Values, **place: Values) -> Any:
    return getattr(import_module("scipy.stats"), name)(*shapes, **place)  # too slow to import with `lib`


def _beta_prime_law(a: Values, b: Values, scale: Values) -> Any:
    law, reciprocal = _scipy("betaprime", a, b, scale=scale), _scipy("betaprime", b, a)
    law.isf = np.errstate(divide="ignore")(lambda q: scale / reciprocal.ppf(q))  # SciPy's own rounds 1 - q.
    return law


def _negative_binomial_tails(m: Values, gamma: Values, exposure: Values, z: Values) -> tuple[Values, Values]:
    logit = np.log(exposure * gamma)
    return beta_cdf(m / gamma, z + 1, -logit), beta_cdf(z + 1, m / gamma, logit)


def _inverse_gaussian_remainder(m: Values, gamma: Values) -> Values:
    a = 1 / np.sqrt(m * gamma)
    return np.log(ndtr(a) + np.exp(-(a**2) / 2) / np.sqrt(2 * np.pi) / a)


def _beta_prime(size: float) -> Pair:
    return Pair(
        "beta prime",
        remainder=lambda m, gamma: (
            stirling_error(m / gamma) + stirling_error(size / gamma) - stirling_error((size + m) / gamma)
        ),
        curvature=1 / size,
        shapes=lambda m, gamma: {"alpha": m / gamma, "beta": 1 + size / gamma},
        law=lambda m, gamma: _beta_prime_law(m / gamma, 1 + size / gamma, size),
        count_tails=lambda m, gamma, precision, z: beta_race(
            (m / gamma, 1 + size / gamma), (z + 1, size * precision)
        ),
    )


PAIRS = {
    families.normal: Pair(
        "normal",
        remainder=lambda m, gamma: np.zeros(()),
        curvature=0,
        law=lambda m, gamma: _scipy("norm", loc=m, scale=np.sqrt(gamma)),
        marginal=lambda m, gamma, precision: _scipy("norm", loc=m, scale=np.sqrt(gamma + 1 / precision)),
    ),
    families.poisson: Pair(
        "gamma",
        remainder=lambda m, gamma: stirling_error(m / gamma),
        curvature=0,
        shapes=lambda m, gamma: {"alpha": m / gamma, "scale": gamma, "rate": 1 / gamma, "k": gamma / m},
        law=lambda m, gamma: _scipy("gamma", m / gamma, scale=gamma),
        count_tails=_negative_binomial_tails,
    ),
    families.binomial: Pair(
        "beta",
        remainder=lambda m, gamma: (
            stirling_error(m / gamma) + stirling_error((1 - m) / gamma) - stirling_error(1 / gamma)
        ),
        curvature=-1,
        shapes=lambda m, gamma: {"alpha": m / gamma, "beta": (1 - m) / gamma},
        law=lambda m, gamma: _scipy("beta", m / gamma, (1 - m) / gamma),
        count_tails=lambda m, gamma, n, z: beta_race((m / gamma, (1 - m) / gamma), (z + 1, n - z)),
    ),
    families.gamma: Pair(
        "inverse gamma",
        remainder=lambda m, gamma: stirling_error(1 / gamma),
        curvature=1,
        shapes=lambda m, gamma: {"alpha": 1 + 1 / gamma, "scale": gamma / m, "rate": m / gamma},
        law=lambda m, gamma: _scipy("invgamma", 1 + 1 / gamma, scale=m / gamma),
        marginal=lambda m, gamma, shape: _beta_prime_law(shape, 1 + 1 / gamma, m / gamma / shape),
    ),
    families.inverse_gaussian: Pair(
        "reciprocal of a size-biased normal", remainder=_inverse_gaussian_remainder, curvature=None
    ),
    families.hyperbolic_secant: Pair(
        "Pearson type IV", remainder=lambda m, gamma: -secant_stirling_error(m, 1 / gamma), curvature=1
    ),
}


def size_of(family: Family) -> float:
    """The size of a negative binomial family, which is its mean at theta = -ln 2."""
    return float(f"{family.mean(-np.log(2)):.15g}")


def pair_of(family: Family) -> Pair:
    """The row of one of the seven families."""
    if family in PAIRS:
        return PAIRS[family]
    if family.name == "negative_binomial":
        return _beta_prime(size_of(family))
    raise ValueError(
        f"The conjugate distribution of the {family.name} family is not known. Choose one of: "
        f"{', '.join(families.FAMILIES)}."
    )
