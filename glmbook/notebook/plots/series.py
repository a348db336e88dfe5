"""Fitted means with their limits and their data. Those that share axes get a look each, and one legend."""

import textwrap
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from glmbook.notebook.figures import STYLE
from glmbook.notebook.plots import canvas
from glmbook.notebook.translation import tr
from lib.numerics.arrays import Array

# Colours, dashes and markers come in different numbers, so that no two series are alike, nor neighbours in grey.
_DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^DvPX"
_LEGEND_CHARACTERS = 24


class Series(NamedTuple):
    """`means` has the columns mean, lower and upper, and a row for each `x`.

    `settings` are the values that the series holds for, and `model` tells it from those of other fits.
    """

    x: Array
    means: pd.DataFrame
    points: tuple[Array, Array]
    settings: Mapping[str, str]
    model: Mapping[str, str]


class _MeanLine(Line2D):
    """The axes themselves keep what was drawn on them, so that a later call finds it and `ax.clear` forgets it."""

    series: Series
    limits: Any
    dots: Line2D


@cache
def _colours() -> list[str]:
    """The book's, also without `setup`: matplotlib's own red and green look alike to many."""
    style = matplotlib.rc_params_from_file(STYLE, use_default_template=False)
    return style["axes.prop_cycle"].by_key()["color"]


def _mean_lines(ax: Axes) -> list[_MeanLine]:
    return [line for line in ax.lines if isinstance(line, _MeanLine)]


def _limits(ax: Axes, line: _MeanLine, within: tuple[float, float] = (-np.inf, np.inf)) -> Any:
    lower, upper = np.clip(line.series.means[["lower", "upper"]].to_numpy(), *within).T
    if line.get_linestyle() == "None":
        return ax.vlines(line.series.x, lower, upper, color=line.get_color(), zorder=3)
    return ax.fill_between(line.series.x, lower, upper, color=line.get_color(), alpha=0.18, linewidth=0)


def draw(ax: Axes, series: Series, bars: bool) -> None:
    """A curve in its band, or with `bars` a marker and a bar at each x."""
    earlier = _mean_lines(ax)
    palettes: tuple[Any, ...] = (_colours(), _DASHES, _MARKERS)
    colour, dashes, marker = (palette[len(earlier) % len(palette)] for palette in palettes)
    look: dict[str, Any] = (
        {"linestyle": "none", "marker": marker, "markersize": 7} if bars else {"linestyle": dashes}
    )
    line = _MeanLine(series.x, series.means["mean"].to_numpy(), color=colour, zorder=3, **look)
    line.series = series
    ax.add_line(line)
    line.limits = _limits(ax, line)
    repeated = any(np.array_equal(series.points, other.series.points) for other in earlier)
    x, y = ([], []) if repeated else series.points
    faint = {"alpha": 0.6} if bars else {}
    line.dots = canvas.dots(ax, x, y, color=colour, marker=marker, fillstyle="none", **faint)


def reach_open_limits(ax: Axes) -> None:
    """An interval without an end runs to the edge of the axes. matplotlib would leave it out."""
    view = ax.get_ylim()
    for line in _mean_lines(ax):
        if np.isinf(line.series.means[["lower", "upper"]].to_numpy()).any():
            line.limits.remove()
            line.limits = _limits(ax, line, view)
            ax.set_ylim(view)


def _written(settings: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in settings.items())


def _names(all_series: list[Series]) -> tuple[str, list[str]]:
    """A title with what the series share, and for each a name with what sets it apart."""
    first = all_series[0]
    shared = {k: v for k, v in first.settings.items() if all(s.settings.get(k) == v for s in all_series)}
    models = [key for key in first.model if any(s.model[key] != first.model[key] for s in all_series)]
    own = [
        {k: v for k, v in s.settings.items() if k not in shared} | {key: s.model[key] for key in models}
        for s in all_series
    ]
    keys = {key for settings in own for key in settings}
    if len(keys) == 1 and all(own):
        title, names = [_written(shared), *keys], [value for settings in own for value in settings.values()]
    else:
        title, names = [_written(shared)], [_written(settings) for settings in own]
    if len(set(names)) < len(names) or not all(names):
        names = [f"{number}. {name}".strip() for number, name in enumerate(names, start=1)]
    return "\n".join(_broken(part) for part in title if part), [_broken(name) for name in names]


def _broken(text: str) -> str:
    return textwrap.fill(text, _LEGEND_CHARACTERS, break_on_hyphens=False)


def _place(ax: Axes, count: int, bars: bool) -> dict[str, Any]:
    """Off the data where that can be done. Only a layout engine makes room outside the axes."""
    figure: Any = ax.figure
    if figure.figure.get_layout_engine() is None or (count == 1 and not bars):
        return {"loc": "best"}
    if count == 1:
        return {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 3 if len(figure.axes) == 1 else 1}
    return {"loc": "upper left", "bbox_to_anchor": (1, 1)}


def legend(ax: Axes, bars: bool) -> None:
    """One legend for all the series on the axes, and for what the reader has labelled there."""
    lines = _mean_lines(ax)
    theirs, their_names = ax.get_legend_handles_labels()
    if len(lines) == 1:
        (line,) = lines
        limits = tr("Confidence interval") if bars else tr("Confidence band for the mean")
        title, names = _broken(_written(line.series.settings)), [limits, tr("Fitted mean"), tr("Observed")]
        handles: list[Any] = [line.limits, line, line.dots]
    else:
        title, names = _names([line.series for line in lines])
        handles = [line if bars else (line.limits, line, line.dots) for line in lines]
    # matplotlib would leave out a level whose name begins with an underscore.
    names = [f"\N{ZERO WIDTH SPACE}{name}" if name.startswith("_") else name for name in names]
    ax.legend(
        [*handles, *theirs],
        [*names, *their_names],
        title=title or None,
        alignment="left",
        handlelength=1 if bars else 2.6,
        **_place(ax, len(lines), bars),
    )
