"""The seven conjugate pairs of chapter 14: what each family adds to the common formulas.

The normalising constant C overflows for small gamma, so a pair gives only its `remainder`: what ln C has beyond
its value for a normal density with the same peak (Laplace's approximation).

    ln C = {theta(m) m - kappa(theta(m))} / gamma + ln(2 pi gamma / V(m)) / 2 + remainder(m, gamma).

Each gamma function in C leaves one `stirling_error` there: ln x! less Stirling's (x + 1/2) ln x - x + ln(2 pi) / 2.
They all vanish as gamma -> 0.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr

from lib.numerics.arrays import Function, Values
from lib.numerics.distributions.beta_comparison import beta_cdf, compare_betas
from lib.numerics.distributions.named import Named, beta, beta_prime
from lib.numerics.special import secant_stirling_error, stirling_error
from lib.theory import families
from lib.theory.families import Family

TwoValues = Callable[..., tuple[Values, Values]]


@dataclass(frozen=True)
class Pair:
    """A family's conjugate distribution. Each formula takes m and gamma first.

    `v2` is the coefficient in V(mu) = v0 + v1 mu + v2 mu^2, and infinite if V grows faster. `mean` is E[mu].
    `shapes` are the textbook parameters, and `from_shapes` leads from two of them back to m and gamma.
    `law` and `marginal` are the distributions of mu and of a group mean, where SciPy has them; otherwise `peak` may
    say roughly where they are highest and how wide. `count_tails` is P[Z <= z] and P[Z > z] for a group's count.
    """

    name: str
    remainder: Function
    v2: float
    mean: Function = lambda m, gamma: m
    shapes: Callable[..., dict[str, Values]] = lambda m, gamma: {}
    from_shapes: Mapping[tuple[str, str], TwoValues] = field(default_factory=dict)
    law: Callable[..., Any] | None = None
    marginal: Callable[..., Any] | None = None
    peak: TwoValues | None = None
    count_tails: TwoValues | None = None


def _with_finite_mean(numerator: Values, tail: Values, name: str, size: float = 1.0) -> tuple[Values, Values]:
    """m and gamma of a law whose upper `tail` falls as a power."""
    if np.any(tail <= 1):
        raise ValueError(f"{name} must be above 1, or else mu has no finite mean m.")
    return size * numerator / (tail - 1), size / (tail - 1)


def _negative_binomial_tails(m: Values, gamma: Values, exposure: Values, z: Values) -> tuple[Values, Values]:
    logit = np.log(exposure * gamma)
    return beta_cdf(m / gamma, z + 1, -logit), beta_cdf(z + 1, m / gamma, logit)


def _normal_part(m: Values, gamma: Values) -> Values:
    """The inverse Gaussian's C is proportional to Phi(a) + phi(a) / a, with a^2 = 1 / (m gamma). This is Phi(a)."""
    return ndtr(1 / np.sqrt(m * gamma))


def _boundary_part(m: Values, gamma: Values) -> Values:
    """phi(a) / a."""
    return np.exp(-1 / (2 * m * gamma)) * np.sqrt(m * gamma / (2 * np.pi))


def _beta_prime(size: float) -> Pair:
    return Pair(
        "beta prime",
        remainder=lambda m, gamma: (
            stirling_error(m / gamma) + stirling_error(size / gamma) - stirling_error((size + m) / gamma)
        ),
        v2=1 / size,
        shapes=lambda m, gamma: {"alpha": m / gamma, "beta": 1 + size / gamma},
        from_shapes={("alpha", "beta"): lambda alpha, beta: _with_finite_mean(alpha, beta, "beta", size)},
        law=lambda m, gamma: beta_prime(m / gamma, 1 + size / gamma, size),
        count_tails=lambda m, gamma, precision, z: compare_betas(
            (m / gamma, 1 + size / gamma), (z + 1, size * precision)
        ),
    )


PAIRS = {
    families.normal: Pair(
        "normal",
        remainder=lambda m, gamma: np.zeros(()),
        v2=0,
        law=lambda m, gamma: Named("norm", loc=m, scale=np.sqrt(gamma)),
        marginal=lambda m, gamma, precision: Named("norm", loc=m, scale=np.sqrt(gamma + 1 / precision)),
    ),
    families.poisson: Pair(
        "gamma",
        remainder=lambda m, gamma: stirling_error(m / gamma),
        v2=0,
        shapes=lambda m, gamma: {"alpha": m / gamma, "scale": gamma, "rate": 1 / gamma, "k": gamma / m},
        from_shapes={
            ("alpha", "scale"): lambda alpha, scale: (alpha * scale, scale),
            ("alpha", "rate"): lambda alpha, rate: (alpha / rate, 1 / rate),
            ("m", "k"): lambda m, k: (m, m * k),
        },
        law=lambda m, gamma: Named("gamma", a=m / gamma, scale=gamma),
        count_tails=_negative_binomial_tails,
    ),
    families.binomial: Pair(
        "beta",
        remainder=lambda m, gamma: (
            stirling_error(m / gamma) + stirling_error((1 - m) / gamma) - stirling_error(1 / gamma)
        ),
        v2=-1,
        shapes=lambda m, gamma: {"alpha": m / gamma, "beta": (1 - m) / gamma},
        from_shapes={("alpha", "beta"): lambda alpha, beta: (alpha / (alpha + beta), 1 / (alpha + beta))},
        law=lambda m, gamma: beta(m / gamma, (1 - m) / gamma),
        count_tails=lambda m, gamma, n, z: compare_betas((m / gamma, (1 - m) / gamma), (z + 1, n - z)),
    ),
    families.gamma: Pair(
        "inverse gamma",
        remainder=lambda m, gamma: stirling_error(1 / gamma),
        v2=1,
        shapes=lambda m, gamma: {"alpha": 1 + 1 / gamma, "scale": gamma / m, "rate": m / gamma},
        from_shapes={
            ("alpha", "scale"): lambda alpha, scale: _with_finite_mean(1 / scale, alpha, "alpha"),
            ("alpha", "rate"): lambda alpha, rate: _with_finite_mean(rate, alpha, "alpha"),
        },
        law=lambda m, gamma: Named("invgamma", a=1 + 1 / gamma, scale=m / gamma),
        marginal=lambda m, gamma, shape: beta_prime(shape, 1 + 1 / gamma, m / gamma / shape),
    ),
    # The density of theta does not vanish at 0, so E[mu] < m, and that of mu falls only as mu^-3.
    families.inverse_gaussian: Pair(
        "reciprocal of a size-biased normal",
        remainder=lambda m, gamma: np.log(_normal_part(m, gamma) + _boundary_part(m, gamma)),
        v2=np.inf,
        mean=lambda m, gamma: m / (1 + _boundary_part(m, gamma) / _normal_part(m, gamma)),
        peak=lambda m, gamma, one_over_lambda: (
            centre := m / (1 + m * one_over_lambda + np.sqrt(m * gamma)),
            np.sqrt((gamma + one_over_lambda) * centre**3),
        ),
    ),
    families.hyperbolic_secant: Pair(
        "Pearson type IV", remainder=lambda m, gamma: -secant_stirling_error(m, 1 / gamma), v2=1
    ),
}


def pair_of(family: Family) -> Pair:
    """The pair of one of the seven families."""
    if family.size:
        return _beta_prime(family.size)
    if family not in PAIRS:
        raise ValueError(
            f"The conjugate distribution of the {family.name} family is not known. Choose one of: "
            f"{', '.join(families.FAMILIES)}."
        )
    return PAIRS[family]
