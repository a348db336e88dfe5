"""Plots that check the form of a model: partial residuals, and the calibration of probabilities."""

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from glmbook.notebook.plots import canvas, selection
from glmbook.notebook.translation import tr
from lib.inputs.grid import reference_grid
from lib.inputs.options import check_level
from lib.numerics.arrays import Array, Indices
from lib.results.any_fit import Fit

GRID_POINTS = 80
# The share of the distinct values that each point of the smooth curve is fitted to, and the fewest that it takes.
SPAN, FEWEST_TO_SMOOTH = 0.75, 7


def _smoothed(x: Array, y: Array, weights: Array, grid: Array) -> Array:
    """Local parabolas with tricube weights, as in loess."""
    distinct, values = np.unique(x), []
    for centre in grid:
        reach = np.quantile(np.abs(distinct - centre), SPAN)
        distance = (x - centre) / reach
        near = weights * np.clip(1 - np.abs(distance) ** 3, 0, None) ** 3
        values.append(np.polyfit(distance, y, 2, w=np.sqrt(near))[-1])
    return np.array(values)


def _effect(fit: Fit, x: str, values: object) -> Array:
    """The linear predictor without its offset, as x varies and the rest is adjusted for as in `fit.means`."""
    return fit.solution.estimate(reference_grid(fit.problem, [x], {x: values}).X)[0]


def _working(fit: Fit) -> tuple[Array, Array]:
    """The working residuals (y - mu) g'(mu), and their weights."""
    mu, size = fit.fitted.to_numpy(), fit.problem.exposure_in_offset
    slope = fit.link.slope(fit.link.predictor(mu))
    weights = fit.problem.model.w * (size * slope) ** 2 / fit.family.unit_variance(size * mu)
    return (fit.observed.to_numpy() - mu) / slope, weights


def partial_residuals(fit: Fit, x: str, ax: Axes | None) -> None:
    values, distinct = selection.column(fit, x), selection.occurring(fit, x)
    factor = selection.is_factor(fit, x)
    places = selection.place_of_each_row(fit, x, distinct) if factor else np.searchsorted(distinct, values)
    with np.errstate(all="ignore"):
        effect, (residuals, weights) = _effect(fit, x, distinct), _working(fit)
    if not np.isfinite([effect[places], residuals, weights]).all():
        raise ValueError(
            "There are no partial residuals, since some fitted means are at the end of their range. "
            'Under separation, method="firth" gives finite estimates.'
        )
    names = [canvas.written(value) for value in distinct] if factor else []
    centre = np.average(effect[places], weights=fit.problem.frequencies)
    partial, ax = effect[places] - centre + residuals, canvas.axes(ax, names)
    across = places + 0.4 * canvas.scattered(len(places)) if factor else values
    canvas.dots(ax, across, partial, color=canvas.GREY)
    ax.set(xlabel=canvas.name_of(x), ylabel=tr("Partial residual"))
    if factor:
        middle = np.arange(len(distinct))
        ax.hlines(
            effect - centre, middle - 0.3, middle + 0.3, color="C0", zorder=3, label=tr("Fitted effect")
        )
    else:
        grid = np.linspace(values.min(), values.max(), GRID_POINTS)
        ax.plot(grid, _effect(fit, x, grid) - centre, color="C0", label=tr("Fitted effect"))
        if len(distinct) >= FEWEST_TO_SMOOTH:
            ax.plot(grid, _smoothed(values, partial, weights, grid), "--", color="C1", label=tr("Smoothed"))
    ax.legend()
    if factor:
        canvas.name_places(ax, names)


def _classes(fitted: Array, trials: Array, bins: int) -> Indices:
    """About as many trials in each. Rows with the same probability stay together, whatever their order."""
    _, which = np.unique(fitted.round(12), return_inverse=True)
    sizes = np.bincount(which, trials)
    middle = (sizes.cumsum() - sizes / 2) / sizes.sum()
    return np.unique(np.floor(middle * bins), return_inverse=True)[1][which]


def _wilson(share: Array, trials: Array, level: float) -> tuple[Array, Array]:
    z = ndtri((1 + level) / 2)
    centre, half_width = (
        share + z**2 / (2 * trials),
        z * np.sqrt((share * (1 - share) + z**2 / (4 * trials)) / trials),
    )
    return (centre - half_width) / (1 + z**2 / trials), (centre + half_width) / (1 + z**2 / trials)


def calibration(fit: Fit, bins: int, level: float, ax: Axes | None) -> None:
    if not fit.family.has_trials:
        raise ValueError(f"Calibration is for probabilities, and this fit's family is {fit.family.name}.")
    if not isinstance(bins, int | np.integer) or bins < 1:
        raise ValueError(f"bins must be a whole number from 1 up, not {bins!r}.")
    fitted, trials = fit.fitted.to_numpy(), fit.problem.model.w
    classes = _classes(fitted, trials, bins)
    sizes = np.bincount(classes, trials)
    expected, observed = (np.bincount(classes, trials * p) / sizes for p in (fitted, fit.observed.to_numpy()))
    lower, upper = _wilson(observed, sizes / fit.dispersion, check_level(level))
    ax = canvas.axes(ax)
    canvas.dots(ax, expected, observed, label=tr("Observed"))
    ax.vlines(expected, lower, upper, color="C0", linewidth=1)
    ax.axline(
        (expected[0], expected[0]),
        slope=1,
        color=canvas.GREY,
        linewidth=1,
        linestyle="--",
        label=tr("Perfect calibration"),
    )
    ax.set(xlabel=tr("Fitted probability"), ylabel=tr("Observed proportion"))
    ax.legend(loc="upper left")
