"""Profile likelihood intervals for the parameters of a hierarchical model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.linalg import null_space

from lib.hierarchy.marginal import Marginal
from lib.hierarchy.search import Peak, climb, log_ceiling, sensitivities, with_spread
from lib.numerics.arrays import Array
from lib.safeguards.profiles import one_sided_interval, profile_limit
from lib.theory import links


def profile_deviance(likelihood: Marginal, top: Peak, row: Array) -> Callable[[float], float]:
    """The rise in -2 log-likelihood as a function of the value at which row' point is held."""
    p = likelihood.p
    modest = -np.log(np.median(sensitivities(likelihood, top.point)))
    origin = top.point if np.isfinite(top.point[p]) else with_spread(likelihood, top.point, modest)
    # Units in which each parameter has a like effect, whatever those of the covariates.
    units = np.append(1 / np.sqrt((likelihood.sample.model.X**2).mean(axis=0)), np.ones(len(row) - p))
    along = np.eye(len(row))[p] if row[p] else row * units**2 / (row**2 @ units**2)
    solved = {float(row @ origin): origin}

    def free(*held: Array) -> Array:
        return np.asarray(
            units[:, None] * null_space(np.array([h * units / np.abs(h * units).max() for h in held]))
        )

    def excess(value: float) -> float:
        nearest, *others = sorted(solved, key=lambda known: abs(known - value))
        starts = [solved[nearest] + along * (value - nearest)]
        if others and others[0] != nearest:
            starts.append(
                solved[nearest]
                + (solved[others[0]] - solved[nearest]) * (value - nearest) / (others[0] - nearest)
            )
        if not row[p]:
            starts = [
                with_spread(likelihood, start, max(solved[nearest][p], min(modest, origin[p])))
                for start in starts
            ]
        start = min(starts, key=lambda point: float(likelihood.evaluate(point).deviance))
        peak = climb(likelihood, start, free(row))
        if np.isfinite(peak.deviance):
            solved[value] = peak.point
        if row[p]:
            return peak.deviance - top.deviance
        plain = climb(
            likelihood, with_spread(likelihood, peak.point, -np.inf), free(row, np.eye(len(row))[p])
        )
        return min(peak.deviance, plain.deviance) - top.deviance

    return excess


def interval(
    likelihood: Marginal, top: Peak, row: Array, estimate: float, step: float, critical: float
) -> Array:
    """The limits for a coefficient or ln sigma^2. An infinite estimate is one of its own limits."""
    if np.isnan(estimate):
        return np.array([-np.inf, np.inf])
    excess = profile_deviance(likelihood, top, row)
    if np.isfinite(estimate):
        # Beyond the bounds, a profile that has levelled off would only test the arithmetic.
        limits = [
            (bound := estimate + 200 * side, profile_limit(excess, estimate, side, critical, bound))
            for side in (-step, step)
        ]
        return np.array(
            [np.sign(bound - estimate) * np.inf if limit == bound else limit for bound, limit in limits]
        )
    return np.array(one_sided_interval(excess, estimate, step, critical))


def spread_interval(likelihood: Marginal, top: Peak, plain: Peak, row: Array, critical: float) -> Array:
    """The limits for exp(row' point), which is proportional to the spread. They may be 0 and infinity."""
    excess, p = profile_deviance(likelihood, top, row), likelihood.p
    unfelt = with_spread(likelihood, top.point, -np.log(sensitivities(likelihood, top.point).max()) - 14)
    inside = float(row @ (top.point if np.isfinite(top.point[p]) else unfelt))
    ceiling = min(log_ceiling(likelihood), inside + 50)
    lower = (
        -np.inf
        if plain.deviance - top.deviance <= critical**2
        else profile_limit(excess, inside, -0.5, critical)
    )
    upper = profile_limit(excess, inside, 0.5, critical, ceiling) if inside < ceiling else ceiling
    return np.exp([lower, np.inf if upper == ceiling else upper])


def poisson_gamma_interval(likelihood: Marginal, top: Peak, plain: Peak, m: float, critical: float) -> Array:
    """The limits for gamma = k m without covariates. Its logarithm is linear in the point once m has the log link."""
    p, ones = likelihood.p, np.ones(len(likelihood.sample.precision))
    constant = likelihood.sample.with_model(
        X=np.ones((len(ones), p)), offset=ones * np.log(m), link=links.log
    )
    top = top._replace(point=np.append(np.zeros(p), top.point[p:]))
    return m * spread_interval(replace(likelihood, sample=constant), top, plain, np.ones(p + 1), critical)
