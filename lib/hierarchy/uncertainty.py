"""The posterior of the parameters, as weighted nodes, so that what is said of a group can allow for it.

The prior is flat in beta and ln sigma^2. It is uniform in sqrt(1 - a), the share of the prior's standard deviation
that is left after a typical group, with the credibility a and the harmonic mean of the groups' precisions. Given a,
beta is taken as normal about its maximum (Laplace's approximation) and sigma^2 as a scaled inverse chi-square. Both
are exact for the normal family.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from lib.hierarchy.estimation import Estimation
from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.maximum import MANY_GROUPS, ROUGH, Peak, climb
from lib.numerics.arrays import Array
from lib.numerics.matrices import inverse_root, solve
from lib.numerics.newton import Quadratic

# Nodes lie at logit(a) = mode + width sinh(j SPACING), until the logarithm of their weight has fallen by DEPTH.
SPACING, DEPTH = 0.35, 8.0
# A standard error of ln spread below this widens no interval by as much as one per cent.
WELL_KNOWN = 0.1
# The number of nodes for sigma^2, for at most so many degrees of freedom.
DISPERSION_NODES = {30: 7, 300: 3, np.inf: 1}
# A shift in eta beyond which a mean is as good as infinite.
FARTHEST = 10.0


class Nodes(NamedTuple):
    """A row for each node. `shift` is its mean of beta less the estimate, and `root` that of beta's covariance.

    Where most groups are censored, m rises without limit with the spread. Such nodes are held in, and `unbounded`.
    """

    weights: Array
    spread: Array
    dispersion: Array
    shift: Array
    root: Array
    unbounded: bool = False


@np.errstate(all="ignore")
def nodes_of(found: Estimation) -> Nodes:
    """With more than `MANY_GROUPS`, one node will do: the spread is held at its most probable value."""
    likelihood, top, to_beta = (found.ordinary or found).finite
    sample, p, many = likelihood.sample, likelihood.p, len(likelihood.sample.copies) > MANY_GROUPS
    if many and np.linalg.norm(found.other_root[0]) < WELL_KNOWN:
        spread, dispersion = np.exp(found.others[0]), likelihood.dispersion or np.exp(found.others[1])
        at_estimate, root = np.zeros((1, len(to_beta))), found.solution.root[None]
        return Nodes(np.ones(1), np.full((1, 1), spread), np.full((1, 1), dispersion), at_estimate, root)

    # logit(a) = ln spread - ln sigma^2 + a constant.
    row = np.append(np.zeros(p), [1.0, -1.0])[: len(top)]
    typical_odds = 1 / np.average(1 / likelihood.odds_at(top), weights=sample.copies)
    constant = np.log(typical_odds) + (0 if likelihood.dispersion else top[-1])
    prior = partial(_prior, row, constant)
    # The climb begins at the estimate, moved in from 0 by what the groups could hardly notice, and from infinity.
    odds = 1.0 if found.unbounded else np.exp(top[p]) * typical_odds + np.sqrt(2 / sample.copies.sum())
    mode = climb(likelihood, likelihood.with_spread(top, np.log(odds / typical_odds)), None, ROUGH, prior)
    peaks, log_weights = ([mode], [0.0]) if many else _along_credibility(likelihood, mode, row, prior)

    scales, masses = _dispersion_nodes(likelihood)
    points = np.repeat([peak.point for peak in peaks], len(scales), axis=0)
    roots = np.array([inverse_root(peak.information[:p, :p]) for peak in peaks], dtype=float)
    roots = np.repeat(to_beta @ roots, len(scales), axis=0)
    scale, shift = np.tile(scales, len(peaks))[:, None], points[:, :p] @ to_beta.T - found.solution.beta
    if unbounded := sample.censored.any():
        moves = np.abs(sample.model.X @ (points[:, :p] - top[:p]).T).max(axis=0, initial=FARTHEST) / FARTHEST
        shift, roots, unbounded = shift / moves[:, None], roots / moves[:, None, None], (moves > 1).any()
    return Nodes(
        weights=np.outer(special.softmax(log_weights), masses).ravel().astype(float),
        spread=scale * np.exp(points[:, p : p + 1]),
        dispersion=scale * (likelihood.dispersion or np.exp(points[:, -1:])),
        shift=shift,
        root=roots * np.sqrt(scale)[..., None],
        unbounded=bool(unbounded),
    )


def credibility_prior(logit: Array) -> tuple[Array, Array, Array]:
    """ln of the density of logit(a), which is proportional to a sqrt(1 - a), with its slope and minus its curvature."""
    a = special.expit(logit)
    return special.log_expit(logit) + special.log_expit(-logit) / 2, 1 - 1.5 * a, 1.5 * a * (1 - a)


def _prior(row: Array, constant: float, point: Array) -> Quadratic:
    log_density, slope, curvature = credibility_prior(row @ point + constant)
    return Quadratic(-2 * log_density, slope * row, curvature * np.outer(row, row))


def _along_credibility(
    likelihood: Marginal, mode: Peak, row: Array, prior: Callable[[Array], Quadratic]
) -> tuple[list[Peak], list[float]]:
    """The maxima at each logit(a) of the grid, and the logarithms of their weights once beta is integrated out."""
    p, others = likelihood.p, linalg.null_space(row[None])
    width = min(np.sqrt(abs(row @ solve(mode.information, row))), 2.0)

    def log_weight(peak: Peak, s: float) -> float:
        sign, log_determinant = np.linalg.slogdet(peak.information[:p, :p])
        usable = peak.converged and sign > 0 and inverse_root(peak.information[:p, :p]) is not None
        return float(np.log(np.cosh(s)) - (peak.deviance + log_determinant) / 2) if usable else -np.inf

    peaks, log_weights = [mode], [log_weight(mode._replace(converged=True), 0)]
    for side in (-SPACING, SPACING):
        peak = mode
        for s in count(side, side):
            # The other parameters follow logit(a) as the information at the last node says, by a limited amount.
            trace = others @ solve(others.T @ peak.information @ others, others.T @ peak.information[:, p])
            move = row @ (mode.point - peak.point) + width * np.sinh(s)
            start = peak.point + np.eye(len(row))[p] * move - trace * np.clip(move, -1, 1)
            peak = climb(likelihood, start, others, ROUGH, prior)
            if (weight := log_weight(peak, s)) < max(log_weights) - DEPTH:
                break
            peaks.append(peak)
            log_weights.append(weight)
    return peaks, log_weights


def _dispersion_nodes(likelihood: Marginal) -> tuple[Array, Array]:
    """Multiples of the maximum for sigma^2, distributed as n / chi^2(n - p), with their weights."""
    if likelihood.dispersion:
        return np.ones(1), np.ones(1)
    n = likelihood.sample.frequencies.sum()
    z, masses = special.roots_hermitenorm(
        next(k for df, k in DISPERSION_NODES.items() if n - likelihood.p <= df)
    )
    return n / special.chdtri(n - likelihood.p, special.ndtr(z)), masses / masses.sum()
