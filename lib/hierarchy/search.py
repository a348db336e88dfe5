"""The highest point of a marginal likelihood, which may lie at spread 0 or beside a local maximum there."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from lib.hierarchy.marginal import Marginal
from lib.hierarchy.normal_mixing import NormalMixing
from lib.numerics.arrays import Array
from lib.numerics.newton import Quadratic, descend, newton_step
from lib.theory import links

MANY_GROUPS = 2000
# A fall in deviance so small that it may be rounding, and one that no second maximum is likely to match.
NO_GAIN, DECISIVE_GAIN = 1e-10, 100.0
MOST_NODES = 401


class Peak(NamedTuple):
    """Where a climb ended, with -2 log-likelihood and the information there."""

    point: Array
    deviance: float
    information: Array
    converged: bool


def climb(
    likelihood: Marginal, start: Array, directions: Array | None = None, resolution: float = 1e-12
) -> Peak:
    """Damped Newton steps from `start` along the columns of `directions`; by default, along every finite axis."""
    axes = np.eye(len(start))[:, np.isfinite(start)] if directions is None else directions
    model, p = likelihood.sample.model, likelihood.p
    on_log_scale = model.link is links.log or model.link.logs is not None
    ceiling = log_ceiling(likelihood)
    latest: list[Quadratic] = []

    def evaluate(z: Array) -> Quadratic:
        latest[:] = [likelihood.evaluate(start + axes @ z)]
        local = Quadratic(latest[0].deviance, latest[0].score @ axes, axes.T @ latest[0].information @ axes)
        # A long step could land on the plateau near spread 0, from where no slope leads back.
        step = axes @ newton_step(local)
        stride = max(
            np.abs(step[p:]).max() / 2, np.abs(model.X @ step[:p]).max() / 5 if on_log_scale else 0, 1
        )
        return local._replace(information=local.information * stride)

    for iterate in islice(descend(evaluate, np.zeros(axes.shape[1]), resolution), 200):
        # Past the ceiling the likelihood is level, and what remains of its slope is rounding.
        if iterate.halvings > 20 or start[p] + axes[p] @ iterate.point > ceiling:
            break
    point, deviance = start + axes @ iterate.point, float(iterate.local.deviance)
    last_step = axes @ iterate.step
    if iterate.converged and model.predictors.contains(model.predictor((point + last_step)[:p])).all():
        return Peak(point + last_step, deviance - float(iterate.decrement), latest[0].information, True)
    return Peak(point, deviance, latest[0].information, False)


def with_spread(likelihood: Marginal, point: Array, log_spread: float) -> Array:
    moved = point.copy()
    moved[likelihood.p] = log_spread
    return moved


def hold_spread(likelihood: Marginal, start: Array, log_spread: float, resolution: float = 1e-12) -> Peak:
    others = np.delete(np.eye(len(start)), likelihood.p, axis=1)
    return climb(likelihood, with_spread(likelihood, start, log_spread), others, resolution)


def sensitivities(likelihood: Marginal, point: Array) -> Array:
    eta = likelihood.sample.model.predictor(point[: likelihood.p])
    return likelihood.sensitivity(eta) / (likelihood.dispersion or np.exp(point[-1]))


def log_ceiling(likelihood: Marginal) -> float:
    return float(np.log(likelihood.ceiling()))


def scan(likelihood: Marginal, plain: Peak) -> list[Peak]:
    """The profile of the spread, from where no group can feel it until it has fallen for good."""
    sensitivity, ceiling = sensitivities(likelihood, plain.point), log_ceiling(likelihood)
    lowest = -np.log(sensitivity.max())
    felt_by_all = -np.log(np.maximum(sensitivity.min(), np.minimum(np.median(sensitivity), 0.1)))
    profile = [plain]
    for log_spread in lowest + np.array([-14, -9, -6, *range(-4, 100)]):
        profile.append(hold_spread(likelihood, profile[-1].point, log_spread, resolution=1e-3))
        *earlier, last = (peak.deviance for peak in profile)
        fallen = log_spread > felt_by_all + 1 and last > max(earlier[-1], min(earlier) + 10)
        if fallen or log_spread > ceiling:
            break
    return profile


def maximise(likelihood: Marginal, plain: Peak) -> Peak:
    """The best of the plain model and of the climbs from each promising top of the spread's profile."""
    if len(likelihood.sample.copies) > MANY_GROUPS and (rough := _evident_spread(likelihood, plain.point)):
        peak = climb(likelihood, with_spread(likelihood, plain.point, np.log(rough)))
        if peak.converged and peak.deviance < plain.deviance - DECISIVE_GAIN:
            return peak
    profile = scan(likelihood, plain)
    deviances = np.array([peak.deviance for peak in profile])
    tops = (deviances <= np.append(deviances[1:], np.inf)) & (deviances < np.append(-np.inf, deviances[:-1]))
    # Between two points of the scan the deviance can dip by at most about the number of groups.
    promising = tops & (deviances < deviances.min() + 5 + likelihood.sample.copies.sum())
    peaks = [climb(likelihood, profile[i].point) for i in np.flatnonzero(promising)]
    best = min(peaks, key=lambda peak: peak.deviance, default=plain)
    return best if best.deviance + NO_GAIN + 1e-14 * abs(best.deviance) < plain.deviance else plain


def refined(likelihood: Marginal, peak: Peak) -> tuple[Marginal, Peak]:
    """Doubles the nodes of a quadrature until more of them no longer move the likelihood."""
    while isinstance(likelihood, NormalMixing) and likelihood.nodes < MOST_NODES:
        if peak.point[likelihood.p] > log_ceiling(likelihood):
            break
        finer = replace(likelihood, nodes=2 * likelihood.nodes - 1)
        change = abs(float(finer.evaluate(peak.point).deviance) - peak.deviance)
        if peak.converged and change < 1e-7 + 1e-9 * abs(peak.deviance):
            break
        likelihood, peak = finer, climb(finer, peak.point)
    return likelihood, peak


def _evident_spread(likelihood: Marginal, point: Array) -> float:
    """The spread that explains the groups' squared Pearson residuals, or 0 if they are hardly too large."""
    sample, sensitivity = likelihood.sample, sensitivities(likelihood, point)
    m = sample.average(sample.model.link.mean(sample.model.predictor(point[: likelihood.p])))
    precision = sample.group_precision / (likelihood.dispersion or np.exp(point[-1]))
    excess = (
        precision * (sample.group_mean - m) ** 2 / sample.model.family.unit_variance(m) - 1
    ) @ sample.copies
    evident = excess > np.sqrt(2 * DECISIVE_GAIN * sample.copies.sum())
    return float(excess / (sensitivity @ sample.copies)) if evident else 0.0
