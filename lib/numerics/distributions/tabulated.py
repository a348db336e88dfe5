"""Unimodal laws known by their density on a grid, which is quick when there are many of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lib.numerics.arrays import Array, blocks, in_front

# The points of the grid for at most so many laws. They keep about eight, five and four digits.
POINTS = {64: 801, 2000: 161, np.inf: 41}


@dataclass(frozen=True, eq=False)
class Tabulated:
    """x = centre + width sinh(s). `masses` are the probabilities of even steps in s from -`span` to `span`."""

    centre: Array
    width: Array
    span: Array
    masses: Array

    def moments(self, function: Callable[[Array], Array]) -> tuple[Array, Array]:
        """The mean and the variance of a function of x."""
        at_centre, first, second = function(self.centre), 0.0, 0.0
        for some, s in _grid(len(self.masses), self.span):
            with np.errstate(over="ignore", invalid="ignore"):
                change = np.where(
                    self.masses[some] > 0, function(self.centre + self.width * np.sinh(s)) - at_centre, 0
                )
            weighted = self.masses[some] * change
            first, second = first + weighted.sum(axis=0), second + (weighted * change).sum(axis=0)
        return at_centre + first, np.maximum(second - np.square(first), 0)

    def cdf(self, x: Array) -> Array:
        """The cubic that has the distribution function and the density of the two nearest points."""
        steps = len(self.masses) - 1
        place = steps * np.clip(np.arcsinh((x - self.centre) / self.width) / self.span / 2 + 0.5, 0, 1)
        left = np.minimum(np.nan_to_num(place).astype(np.intp), steps - 1)
        law = np.arange(self.centre.size).reshape(self.centre.shape)
        F, f = (
            table.reshape(steps + 1, -1)[[left, left + 1], law] for table in (self._cumulative, self.masses)
        )
        t = place - left
        return F[0] + (F[1] - F[0]) * t * t * (3 - 2 * t) + t * (1 - t) * (f[0] * (1 - t) - f[1] * t)

    @cached_property
    def _cumulative(self) -> Array:
        """The trapezoidal rule, with Euler and Maclaurin's correction -f' / 12."""
        return np.cumsum(self.masses, axis=0) - self.masses / 2 - np.gradient(self.masses, axis=0) / 12


@np.errstate(all="ignore")
def tabulate(
    log_density: Callable[[Array], Array],
    centre: Array,
    width: Array,
    reach: Array,
    points: int | None = None,
) -> Tabulated:
    """`log_density` may lack its constant. The mass lies within `reach` of the peak."""
    span, top = np.arcsinh(reach / width), log_density(centre)
    points = points or next(count for most, count in POINTS.items() if centre.size <= most)
    masses = np.empty((points, *centre.shape))
    for some, s in _grid(len(masses), span):
        masses[some] = np.nan_to_num(np.exp(log_density(centre + width * np.sinh(s)) - top) * np.cosh(s))
    return Tabulated(centre, width, span, masses / masses.sum(axis=0))


def _grid(points: int, span: Array) -> Iterator[tuple[slice, Array]]:
    grid = np.linspace(-1, 1, points)
    return ((some, in_front(grid[some], span.ndim) * span) for some in blocks(points, span.size, 2**15))
