"""The standard deviations and correlations that a mixed model reports, with their errors and profile limits."""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lib.hierarchy.mixed.estimation import MixedEstimation
from lib.numerics.arrays import Array
from lib.numerics.constrained import highest_within
from lib.numerics.matrices import principal_axes
from lib.safeguards.solution import ConvergenceError
from lib.theory.inference import propagated_slopes

# A correlation this close to 1 is 1, and so is a variance 0 that is this small a share of its term's.
ROUNDING = 1e-10
# A standard deviation has a kink at 0, so its slopes are taken over this share of the usual step.
SHORT = 0.01


class Quantity(NamedTuple):
    """`smooth` is a function of the point with derivatives also at the `ends`. `shown` makes it what is reported."""

    smooth: Callable[[Array], float]
    shown: Callable[[Array], Array]
    ends: tuple[float, float]
    depends_on: tuple[str, ...] = ()


class Parameters:
    def __init__(self, found: MixedEstimation) -> None:
        self._found, likelihood = found, found.top.likelihood
        structure, scatter = likelihood.structure, likelihood.scatter

        def variance(a: int) -> Quantity:
            return Quantity(lambda point: structure.covariance(point)[a, a], np.sqrt, (0, np.inf))

        def correlation(a: int, b: int, sds: tuple[str, ...]) -> Quantity:
            def smooth(point: Array) -> float:
                covariance = structure.covariance(point)
                return covariance[a, b] / np.sqrt(covariance[a, a] * covariance[b, b])

            return Quantity(smooth, np.asarray, (-1, 1), sds)

        self.quantities: dict[str, Quantity] = {}
        for term, own in zip(structure.terms, structure.columns, strict=True):
            sds = {name: f"sd({name} | {term.grouping.name})" for name in term.names}
            self.quantities |= {sds[name]: variance(a) for name, a in zip(term.names, own, strict=True)}
            for (first, a), (second, b) in combinations(zip(term.names, own, strict=True), 2):
                if term.correlated:
                    label = f"corr({first}, {second} | {term.grouping.name})"
                    self.quantities[label] = correlation(a, b, (sds[first], sds[second]))
        if scatter.is_estimated:
            name, shown = (
                ("sd(residual)", np.sqrt) if likelihood.model.linear else (scatter.name, scatter.shown)
            )
            value = slice(likelihood.n_theta, likelihood.n_others)
            self.quantities[name] = Quantity(lambda point: scatter.smooth(point[value]), shown, (0, np.inf))

    @cached_property
    @np.errstate(all="ignore")
    def estimates(self) -> dict[str, float]:
        return {name: float(one.shown(self._snapped(name))) for name, one in self.quantities.items()}

    @np.errstate(all="ignore")
    def se(self, name: str) -> float:
        """NaN at an end of the range."""
        one = self.quantities[name]
        if not one.ends[0] < self._snapped(name) < one.ends[1]:
            return np.nan

        def shown(point: Array) -> float:
            return float(one.shown(np.array(one.smooth(point))))

        return float(
            np.linalg.norm(propagated_slopes(shown, self._found.top.point, SHORT * self._found.root)) / SHORT
        )

    @np.errstate(all="ignore")
    def interval(self, name: str, method: str, critical: float) -> Array:
        """Wald's limits are taken on the log scale, or Fisher's for a correlation."""
        one, estimate = self.quantities[name], self.estimates[name]
        if method == "wald":
            steps = critical * self.se(name) * np.array([-1, 1])
            if one.depends_on:
                return np.tanh(np.arctanh(estimate) + steps / (1 - estimate**2))
            return np.asarray(estimate * np.exp(steps / estimate))
        # Where a standard deviation may be 0, any correlation fits.
        if any(self._limit(self.quantities[sd], -1, critical) == 0 for sd in one.depends_on):
            return np.array(one.ends, dtype=float)
        return np.sort(one.shown(np.array([self._limit(one, side, critical) for side in (-1, 1)])))

    def _snapped(self, name: str) -> Array:
        one = self.quantities[name]
        value = np.array(one.smooth(self._found.top.point))
        return np.sign(value) if one.depends_on and abs(value) > 1 - ROUNDING else value

    def _limit(self, one: Quantity, side: int, critical: float) -> float:
        """The farthest that the quantity can go while the deviance has risen by no more than `critical`^2."""
        top, axes, end = self._found.top, self._search_axes, one.ends[side > 0]
        if abs(one.smooth(top.point) - end) <= ROUNDING * bool(one.depends_on):
            return end

        def rise(z: Array) -> tuple[float, Array]:
            state = top.likelihood.at(top.point + axes @ z, top)
            return state.deviance - top.deviance, -2 * state.score @ axes

        def signed(z: Array) -> float:
            return side * one.smooth(top.point + axes @ z)

        if np.isnan(limit := side * highest_within(signed, rise, critical**2, len(axes), side * end)):
            raise ConvergenceError('No profile limit was found. Use method="wald", or the bootstrap.')
        return limit

    @cached_property
    def _search_axes(self) -> Array:
        """About one standard error along each, also where the likelihood is level."""
        values, vectors = principal_axes(self._found.top.information())
        return np.asarray(vectors / np.sqrt(np.maximum(values, ROUNDING)))
