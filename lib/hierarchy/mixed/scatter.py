"""How the rows scatter about their means: as the family fixes it, or by one more parameter of the likelihood."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from lib.numerics.arrays import Array, Indices, distinct_rows
from lib.theory.families import Family, negative_binomial_of_size
from lib.theory.model import Model

# A negative binomial whose variance exceeds the Poisson's by a smaller share is the Poisson to all digits that matter.
LEAST_EXCESS = 1e-14
# An excess of fewer standard errors than this is 0.
NO_EXCESS = 1e-5
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class Scatter:
    """A known dispersion. Each `value` is an array with the parameter, and so empty here."""

    family: Family
    y: Array
    weights: Array
    frequencies: Array
    known: float = 1.0
    is_estimated: ClassVar[bool] = False
    name: ClassVar[str] = ""

    def dispersion(self, value: Array) -> float:
        return self.known

    def family_at(self, value: Array) -> Family:
        return self.family

    def smooth(self, value: Array) -> float:
        """A positive function of the value, which `shown` makes the parameter that goes by `name`."""
        return self.dispersion(value)

    def shown(self, smooth: Array) -> Array:
        return smooth

    def start(self, plain: Model, eta: Array) -> Array:
        """A first value, at which the rows scatter half as much as about the plain model's `eta`."""
        return np.empty(0)

    def rescaled(self, value: Array, ratio: float) -> Array:
        """The value for rows whose scaled deviance is `ratio` times its degrees of freedom."""
        return value

    def unit(self, value: Array) -> float:
        """A change in the value that matters."""
        return 1.0

    def vanishes(self, value: Array) -> bool:
        """Whether the value is as good as 0, on the boundary of the model."""
        return False

    @cached_property
    def least_dispersion(self) -> float:
        """A smaller one is the rounding error of the responses."""
        return 0.0

    def curvature(self, value: Array, slope: float) -> float:
        """The information that comes from the parameter's own scale, where the deviance has this slope."""
        return 0.0

    def model(self, model: Model, value: Array) -> Model:
        return replace(model, family=self.family_at(value), w=model.w / self.dispersion(value))

    def log_saturated_rows(self, value: Array) -> Array:
        first, which = self._distinct
        precision = self.weights[first] / self.dispersion(value)
        return np.asarray(
            self.family_at(value).log_saturated(self.y[first], precision)[which] * self.frequencies
        )

    def log_saturated(self, value: Array) -> float:
        return float(self.log_saturated_rows(value).sum()) if self.is_estimated else self._log_saturated

    @cached_property
    def _log_saturated(self) -> float:
        return float(self.log_saturated_rows(np.empty(0)).sum())

    @cached_property
    def _distinct(self) -> tuple[Indices | slice, Indices | slice]:
        return distinct_rows(self.y, self.weights) if self.family.discrete else (slice(None), slice(None))


class FreeDispersion(Scatter):
    """The value is ln sigma^2."""

    is_estimated: ClassVar[bool] = True
    name: ClassVar[str] = "dispersion"

    def dispersion(self, value: Array) -> float:
        return float(np.exp(value[0]))

    def start(self, plain: Model, eta: Array) -> Array:
        return np.log(
            [plain.family.unit_deviance(plain.y, plain.mean(eta)) @ plain.w / self.frequencies.sum() / 2]
        )

    def rescaled(self, value: Array, ratio: float) -> Array:
        return np.asarray(value + np.log(ratio))

    @cached_property
    def least_dispersion(self) -> float:
        squares = [ROUNDING**2 * self.y**2, ROUNDING * (self.y - self.y.mean()) ** 2]
        return float(np.mean(self.weights * sum(squares) / self.family.unit_variance(self.y.mean())))


class FreeSize(Scatter):
    """A typical count has 1 + value^2 times the Poisson's variance, so that the Poisson is a point like any other."""

    is_estimated: ClassVar[bool] = True
    name: ClassVar[str] = "size"

    def family_at(self, value: Array) -> Family:
        return negative_binomial_of_size.__wrapped__(self._typical / max(value[0] ** 2, LEAST_EXCESS))

    def smooth(self, value: Array) -> float:
        return float(value[0] ** 2)

    def shown(self, smooth: Array) -> Array:
        return self._typical / smooth

    def start(self, plain: Model, eta: Array) -> Array:
        mu = plain.mean(eta)
        k = np.average(
            np.minimum((plain.y / mu - 1) ** 2 - 1 / (mu * self.weights), 10), weights=plain.w * mu
        )
        return np.sqrt([max(k * self._typical / 2, 0.25)])

    def unit(self, value: Array) -> float:
        return max(1.0, abs(value[0]) / 3)

    def vanishes(self, value: Array) -> bool:
        return bool(value[0] ** 2 * np.sqrt(self.frequencies.sum()) < NO_EXCESS)

    def curvature(self, value: Array, slope: float) -> float:
        return float(abs(slope / value[0]) / 2) if value[0] else 1.0

    @cached_property
    def _typical(self) -> float:
        return float(np.average(self.y, weights=self.frequencies))
