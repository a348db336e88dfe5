"""The standard deviations and correlations that a mixed model reports, with their errors and profile limits."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from lib.hierarchy.mixed.estimation import MixedEstimation
from lib.hierarchy.mixed.likelihood import State
from lib.numerics.arrays import Array
from lib.numerics.matrices import principal_axes
from lib.safeguards.solution import ConvergenceError
from lib.theory.inference import propagated_slopes

# A correlation this close to 1 is 1, and so is a variance 0 that is this small a share of its term's.
ROUNDING = 1e-10
# The search for a limit works in standard errors. It ends at the first accuracy, and beyond the second it finds none.
ACCURACY, FARTHEST = 1e-9, 1e5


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
        top, root = self._found.top.point, self._found.root
        return float(
            np.linalg.norm(
                propagated_slopes(
                    lambda point: float(one.shown(np.array(one.smooth(point)))), top, root / 100
                )
            )
            * 100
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
        from scipy.optimize import minimize

        top, end = self._found.top, one.ends[side > 0]
        if abs(one.smooth(top.point) - end) <= ROUNDING * bool(one.depends_on):
            return end
        root = self._search_axes

        @lru_cache(maxsize=1)
        def state(z: bytes) -> State:
            return top.likelihood.at(top.point + root @ np.frombuffer(z), top)

        def room(z: Array) -> float:
            return critical**2 - min(state(z.tobytes()).deviance - top.deviance, FARTHEST)

        def slopes(z: Array) -> Array:
            return propagated_slopes(one.smooth, top.point + root @ z, root / 10) * 10

        # At a variance of 0 or a correlation of 1 nothing has a slope, so the search starts a little aside.
        start = 0.1 * np.cos(np.arange(len(root)))
        unit = np.linalg.norm(slopes(start)) + abs(
            one.smooth(top.point + root @ start) - one.smooth(top.point)
        )
        within: Any = {
            "type": "ineq",
            "fun": room,
            "jac": lambda z: 2 * np.nan_to_num(state(z.tobytes()).score) @ root,
        }

        def objective(z: Array) -> tuple[float, Array]:
            """arcsinh keeps a limit that is very far away from taking very many steps."""
            value = one.smooth(top.point + root @ z)
            return -side * float(np.arcsinh(value / unit)), -side * slopes(z) / np.hypot(unit, value)

        search: Any = {"method": "SLSQP", "jac": True, "options": {"ftol": ACCURACY, "maxiter": 200}}
        found = minimize(objective, start, constraints=within, **search)
        value, left = one.smooth(top.point + root @ found.x), room(found.x)
        if left > -(ACCURACY**0.5) and (
            abs(value - end) < unit * ACCURACY**0.5 or np.abs(found.x).max() > FARTHEST
        ):
            return end
        if not abs(left) < ACCURACY**0.4:
            raise ConvergenceError('No profile limit was found. Use method="wald", or the bootstrap.')
        return float(value)

    @cached_property
    def _search_axes(self) -> Array:
        """About one standard error along each, also where the likelihood is level."""
        values, vectors = principal_axes(self._found.top.information())
        return np.asarray(vectors / np.sqrt(np.maximum(values, ROUNDING)))
