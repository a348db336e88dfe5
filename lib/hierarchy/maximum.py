"""The highest point of a marginal likelihood, which may lie at spread 0 or beside a local maximum there."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lib.hierarchy.likelihood import Marginal
from lib.numerics.arrays import Array
from lib.numerics.matrices import solve
from lib.numerics.newton import Quadratic, check_convergence
from lib.theory import links
from lib.theory.irls import step_with_halving

# Falls in deviance: one that ends a climb, one that ends a rough climb, one too small to tell the spread from 0,
# and one that no second maximum is likely to match.
EXACT, ROUGH, NO_GAIN, DECISIVE_GAIN = 1e-12, 1e-3, 1e-6, 100.0
# Nor can a smaller share of the deviance be told from 0, since a curvature by differences has errors of that size.
CURVATURE_ERROR = 1e-10
# A longer step in ln spread, or in an eta on a log scale, could land on a plateau from where no slope leads back.
LONGEST_STEPS = 2, 5
MOST_STEPS, MOST_HALVINGS = 200, 20
# With more groups than this, a decisive gain spares the scan.
MANY_GROUPS = 2000
# A finer quadrature must move the deviance by less than the first, plus the second as a share of it.
QUADRATURE_ERROR = 1e-7, 1e-9
# Odds of credibility, as logarithms, at which the scan looks: sparsely where no group can feel the spread.
SCANNED = np.array([-14, -9, -6, *range(-4, 100)])


class Peak(NamedTuple):
    """Where a climb ended, with -2 log-likelihood and the information there."""

    point: Array
    deviance: float
    information: Array
    converged: bool


def climb(
    likelihood: Marginal,
    start: Array,
    directions: Array | None = None,
    resolution: float = EXACT,
    prior: Callable[[Array], Quadratic] | None = None,
) -> Peak:
    """Damped Newton steps from `start` along the columns of `directions`; by default, along every finite axis."""
    axes = np.eye(len(start))[:, np.isfinite(start)] if directions is None else directions
    model, p, ceiling = likelihood.sample.model, likelihood.p, likelihood.log_ceiling
    on_log_scale = model.link is links.log or model.link.logs is not None
    information = np.eye(len(start))

    def along_axes(z: Array) -> Quadratic:
        nonlocal information
        local = likelihood.evaluate(start + axes @ z)
        deviance, score, information = local.plus(prior(start + axes @ z)) if prior else local
        return Quadratic(deviance, score @ axes, axes.T @ information @ axes)

    z: Array = np.zeros(axes.shape[1])
    here, halvings, iterate = along_axes(z), 0, None
    for _ in range(MOST_STEPS):
        step = solve(here.information, here.score)
        moves = (
            np.abs(axes[p:] @ step).max(),
            np.abs(model.X @ (axes[:p] @ step)).max() if on_log_scale else 0,
        )
        step = step / max(*np.divide(moves, LONGEST_STEPS), 1)
        iterate = check_convergence(z, here, step, resolution, halvings, iterate)
        # Past the ceiling the likelihood is level, and what remains of its slope is rounding.
        if not iterate.moving or halvings > MOST_HALVINGS or start[p] + axes[p] @ z > ceiling:
            break
        z, here, halvings = step_with_halving(along_axes, iterate)
    assert iterate
    end = start + axes @ (z + iterate.step)
    if iterate.converged and model.allows(model.predictor(end[:p])):
        return Peak(end, float(here.deviance - iterate.promised), information, True)
    return Peak(start + axes @ z, float(here.deviance), information, False)


def hold_spread(likelihood: Marginal, start: Array, log_spread: float, resolution: float = EXACT) -> Peak:
    others = np.delete(np.eye(len(start)), likelihood.p, axis=1)
    return climb(likelihood, likelihood.with_spread(start, log_spread), others, resolution)


def maximise(likelihood: Marginal, plain: Peak) -> Peak:
    """The best of the plain model and of the climbs from each promising top of the spread's profile."""
    if len(likelihood.sample.copies) > MANY_GROUPS and (rough := _evident_spread(likelihood, plain.point)):
        peak = climb(likelihood, likelihood.with_spread(plain.point, np.log(rough)))
        if peak.converged and peak.deviance < plain.deviance - DECISIVE_GAIN:
            return peak
    profile = _scan(likelihood, plain)
    deviances = np.array([peak.deviance for peak in profile])
    tops = (deviances <= np.append(deviances[1:], np.inf)) & (deviances < np.append(-np.inf, deviances[:-1]))
    # Between two points of the scan the deviance can dip by at most about the number of groups.
    promising = tops & (deviances < deviances.min() + 5 + likelihood.sample.copies.sum())
    peaks = [climb(likelihood, profile[i].point) for i in np.flatnonzero(promising)]
    best = min(peaks, key=lambda peak: peak.deviance, default=plain)
    return best if best.deviance + NO_GAIN + CURVATURE_ERROR * abs(best.deviance) < plain.deviance else plain


def refined(likelihood: Marginal, peak: Peak) -> tuple[Marginal, Peak]:
    """Makes an approximate likelihood finer until that no longer moves it."""
    while peak.point[likelihood.p] <= likelihood.log_ceiling and (finer := likelihood.finer()):
        change = abs(float(finer.evaluate(peak.point).deviance) - peak.deviance)
        if peak.converged and change < np.dot(QUADRATURE_ERROR, [1, abs(peak.deviance)]):
            break
        likelihood, peak = finer, climb(finer, peak.point)
    return likelihood, peak


def _scan(likelihood: Marginal, plain: Peak) -> list[Peak]:
    """The profile of the spread, until every group has a credibility above 1/2 and the likelihood has fallen."""
    odds, profile = likelihood.odds_at(plain.point), [plain]
    all_credible = -np.log(max(float(odds.min()), min(float(np.median(odds)), 0.1)))
    for log_spread in SCANNED - np.log(odds.max()):
        profile.append(hold_spread(likelihood, profile[-1].point, log_spread, ROUGH))
        *earlier, last = (peak.deviance for peak in profile)
        fallen = log_spread > all_credible + 1 and last > max(earlier[-1], min(earlier) + 10)
        if fallen or log_spread > likelihood.log_ceiling:
            break
    return profile


def _evident_spread(likelihood: Marginal, point: Array) -> float:
    """The spread that explains the groups' squared Pearson residuals, or 0 if they are hardly too large."""
    sample, model = likelihood.sample, likelihood.sample.model
    m = sample.average(model.link.mean(model.predictor(point[: likelihood.p])))
    precision = sample.group_precision / (likelihood.dispersion or np.exp(point[-1]))
    excess = (precision * (sample.group_mean - m) ** 2 / model.family.unit_variance(m) - 1) @ sample.copies
    evident = excess > np.sqrt(2 * DECISIVE_GAIN * sample.copies.sum())
    return float(excess / (likelihood.odds_at(point) @ sample.copies)) if evident else 0.0
