"""Link functions $eta = g(mu)$, from chapter 6."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from lib.numerics.arrays import Array, Function
from lib.numerics.differences import derivative
from lib.numerics.interval import POSITIVE, REAL, UNIT, Interval
from lib.numerics.special import LOG_2PI
from lib.theory.formulas import Formulas, look_up

# Soon above the first, exp overflows. Below the second, exp is lost in rounding beside 1.
LARGEST_EXPONENT, NEGLIGIBLE_EXPONENT = 700, -40


@dataclass(frozen=True, eq=False, repr=False)
class Link(Formulas):
    """A link: `predictor` is $eta = g(mu)$ on `means`, `mean` its inverse and `slope` $d mu / d eta$.

    The slope is $1 / g'(mu)$. Two optional functions of $eta$ add accuracy: `bend` is $d ln(slope) / d eta$, and
    `logs` gives $ln mu$, $ln(1 - mu)$ and $ln(slope)$ where a probability would round to 0 or 1.

    >>> cube_root = Link("cube_root", np.cbrt, lambda eta: eta**3, lambda eta: 3 * eta**2, POSITIVE)
    >>> print(cube_root.predictor(8), logit.mean(0))
    2.0 0.5
    """

    predictor: Function
    mean: Function
    slope: Function
    means: Interval = REAL
    bend: Function | None = None
    logs: Function | None = None

    def bend_at(self, eta: Array) -> Array:
        """$d ln(slope) / d eta$, by a difference quotient if the link was defined without it."""
        return self.bend(eta) if self.bend else derivative(self.slope, eta) / self.slope(eta)


def _logistic(eta: Array) -> Array:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-eta))


def _logistic_density(eta: Array) -> Array:
    odds = np.exp(-np.abs(eta))
    return odds / (1 + odds) ** 2


def _logit_logs(eta: Array) -> Array:
    log_p, log_q = special.log_expit(eta), special.log_expit(-eta)
    return np.array([log_p, log_q, log_p + log_q])


def _cloglog_logs(eta: Array) -> Array:
    hazard = np.exp(np.minimum(eta, LARGEST_EXPONENT))
    return np.array(
        [np.where(eta < NEGLIGIBLE_EXPONENT, eta, np.log(-np.expm1(-hazard))), -hazard, eta - hazard]
    )


def _cauchy_cdf(eta: Array) -> Array:
    return np.asarray(np.arctan2(1, -eta) / np.pi)


identity = Link("identity", np.positive, np.positive, np.ones_like, REAL, bend=np.zeros_like)
log = Link("log", np.log, np.exp, np.exp, POSITIVE, bend=np.ones_like)
sqrt = Link("sqrt", np.sqrt, np.square, lambda eta: 2 * eta, POSITIVE, bend=np.reciprocal)
inverse = Link(
    "inverse", np.reciprocal, np.reciprocal, lambda eta: -1 / eta**2, POSITIVE, bend=lambda eta: -2 / eta
)
inverse_square = Link(
    "inverse_square",
    predictor=lambda mu: mu**-2,
    mean=lambda eta: eta**-0.5,
    slope=lambda eta: -(eta**-1.5) / 2,
    means=POSITIVE,
    bend=lambda eta: -1.5 / eta,
)
logit = Link(
    "logit",
    predictor=lambda mu: np.log(mu / (1 - mu)),
    mean=_logistic,
    slope=_logistic_density,
    means=UNIT,
    bend=lambda eta: -np.tanh(eta / 2),
    logs=_logit_logs,
)
probit = Link(
    "probit",
    predictor=special.ndtri,
    mean=special.ndtr,
    slope=lambda eta: np.exp(-(eta**2 + LOG_2PI) / 2),
    means=UNIT,
    bend=np.negative,
    logs=lambda eta: np.array([special.log_ndtr(eta), special.log_ndtr(-eta), -(eta**2 + LOG_2PI) / 2]),
)
cloglog = Link(
    "cloglog",
    predictor=lambda mu: np.log(-np.log1p(-mu)),
    mean=lambda eta: -np.expm1(-np.exp(np.minimum(eta, LARGEST_EXPONENT))),
    slope=lambda eta: np.exp(eta - np.exp(np.minimum(eta, LARGEST_EXPONENT))),
    means=UNIT,
    bend=lambda eta: -np.expm1(np.minimum(eta, LARGEST_EXPONENT)),
    logs=_cloglog_logs,
)
cauchit = Link(
    "cauchit",
    predictor=lambda mu: np.where(mu < 0.5, -1, 1) / np.tan(np.pi * np.minimum(mu, 1 - mu)),
    mean=_cauchy_cdf,
    slope=lambda eta: 1 / (np.pi * (1 + eta**2)),
    means=UNIT,
    bend=lambda eta: -2 * eta / (1 + eta**2),
    logs=lambda eta: np.log([_cauchy_cdf(eta), _cauchy_cdf(-eta), 1 / (np.pi * (1 + eta**2))]),
)

LINKS = {
    link.name: link
    for link in (identity, log, logit, probit, cloglog, cauchit, sqrt, inverse, inverse_square)
}


def get(link: str | Link) -> Link:
    """The link of that name.

    >>> get("Logit")
    Link('logit')
    """
    return link if isinstance(link, Link) else look_up(link, LINKS, "link")
