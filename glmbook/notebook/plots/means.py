"""The fitted mean against a variable, with the observations that it holds for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from glmbook.notebook.plots import canvas, selection, series
from glmbook.notebook.plots.series import Series
from glmbook.notebook.translation import lookup, tr
from lib.inputs.grid import reference_grid, variable_names
from lib.numerics.arrays import Array, Mask
from lib.results.any_fit import Fit

GRID_POINTS = 120
MOST_SERIES = 12
# The share of a level's place on the axis that its series fill.
LEVEL_WIDTH = 0.7


def _grid(values: Array) -> Array:
    return np.unique(np.linspace(values.min(), values.max(), GRID_POINTS))


def _model(fit: Fit) -> dict[str, str]:
    family, link = (lookup(name, "report") or name for name in (fit.family.name, fit.link.name))
    return {tr("Formula"): canvas.plain(fit.problem.formula.text), tr("Family"): family, tr("Link"): link}


def _settings(values: Mapping[str, Sequence[Any]]) -> dict[str, str]:
    return {canvas.name_of(name): ", ".join(map(canvas.written, chosen)) for name, chosen in values.items()}


def _finish(ax: Axes, fit: Fit, x: str, bars: bool) -> None:
    response = canvas.response_name(fit)
    if selection.scales_by_offset(fit, x):
        response = tr("{response} at a common offset").format(response=response)
    ax.set(xlabel=canvas.name_of(x), ylabel=response)
    series.reach_open_limits(ax)
    series.legend(ax, bars)


def _covariate_points(fit: Fit, x: str, rows: Mask, offset: float) -> tuple[Array, Array]:
    values = selection.column(fit, x).astype(float)
    by_value = selection.is_replicated(values[fit.problem.observations])
    return selection.pooled(fit, values, selection.observed_at(fit, x, offset), rows, by_value)


def curve(fit: Fit, x: str, level: float, ax: Axes | None, fixed: Mapping[str, Any]) -> None:
    problem = fit.problem
    values = problem.variables.get(x)
    if not isinstance(values, np.ndarray):
        raise ValueError(
            f"{x!r} is not a numeric column of the formula {problem.formula.text!r}. plots.effects draws a factor."
        )
    if unset := set(problem.variables) - {x, *fixed}:
        raise ValueError(
            f"Give a value for {', '.join(sorted(unset))}, as in curve(fit, {x!r}, {min(unset)}=...), "
            "or let plots.effects average over them."
        )
    if x in fixed:
        raise ValueError(f"{x!r} is on the axis, so it cannot also be held at a value.")
    settings = {name: selection.listed(value) for name, value in fixed.items()}
    if several := [name for name, chosen in settings.items() if len(chosen) != 1]:
        raise ValueError(f"Give one value for {several[0]}. plots.effects draws several curves with by=.")
    held = {name: value for name, (value,) in settings.items()}

    def predicted(grid: Array) -> pd.DataFrame:
        return fit.predict(pd.DataFrame({x: grid, **held}), level=level)

    try:
        rows = selection.rows_at(fit, settings)
    except ValueError:
        predicted(values[:1])  # It names the value that is no number.
        raise
    grid = _grid((values[rows] if rows.any() else values).astype(float))
    band = predicted(grid)
    if problem.group_labels.name == x and "new_group" in band:
        # The curve is that of all groups, also where it passes one of them.
        grid, band = grid[band["new_group"]], band[band["new_group"]]
    offset = problem.argument_at(pd.DataFrame({x: grid[:1], **held}), "offset", default=0.0)[0]
    ax, points = canvas.axes(ax), _covariate_points(fit, x, rows, offset)
    series.draw(ax, Series(grid, band, points, _settings(settings), _model(fit)), bars=len(grid) == 1)
    _finish(ax, fit, x, bars=False)


class _Effects:
    """The series of `plots.effects`: one for each combination of the values in `curves`."""

    def __init__(self, fit: Fit, x: str, by: list[str], at: Mapping[str, Any], level: float) -> None:
        if len({x, *by}) <= len(by):
            raise ValueError(f"A variable is named twice among {', '.join([x, *by])}.")
        self.fit, self.x, self.level, self.bars = fit, x, level, selection.is_factor(fit, x)
        given = {name: selection.listed(values) for name, values in at.items()}
        for name in by:
            selection.column(fit, name)
        reference_grid(fit.problem, [], given)  # It refuses an unknown variable or level.
        self.curves = {name: given.pop(name, []) or selection.values_for_curves(fit, name) for name in by}
        self.on_axis, self.held = given.pop(x, []), given
        if self.bars:
            self.on_axis = self.on_axis or selection.occurring(fit, x)

    def _groups(self) -> list[tuple[dict[str, list[Any]], Mask]]:
        """The combinations that have data, each with its rows."""
        fit, held = self.fit, selection.rows_at(self.fit, self.held)
        places = [selection.place_of_each_row(fit, name, values) for name, values in self.curves.items()]
        codes = np.column_stack([held - 1, *places])
        found = np.unique(codes[(codes >= 0).all(axis=1)], axis=0)
        if len(found) > MOST_SERIES:
            raise ValueError(
                f"by= gives {len(found)} curves, and at most {MOST_SERIES} can be told apart. Choose some with at=."
            )
        if not len(found):
            raise ValueError("No row of the data has the values in at=, so there is nothing to draw.")
        return [
            (
                {name: [values[i]] for (name, values), i in zip(self.curves.items(), code[1:], strict=True)},
                rows,
            )
            for code in found
            for rows in [(codes == code).all(axis=1)]
        ]

    def _means(self, at: Mapping[str, list[Any]], on_axis: Any) -> tuple[pd.DataFrame, float]:
        """Over all groups of a hierarchical fit, as the observations are. Also the offset that they hold for."""
        offset = reference_grid(self.fit.problem, [], at).offset[0]
        return self.fit.means(self.x, at={**at, self.x: on_axis}, level=self.level, population=True), offset

    def _along_covariate(self, at: Mapping[str, list[Any]], rows: Mask) -> tuple[Array, pd.DataFrame, Any]:
        values = selection.column(self.fit, self.x)
        grid = _grid(np.asarray(self.on_axis, dtype=float) if self.on_axis else values[rows])
        means, offset = self._means(at, grid)
        inside = rows & (values >= grid[0]) & (values <= grid[-1])
        return grid, means, _covariate_points(self.fit, self.x, inside, offset)

    def _along_factor(
        self, at: Mapping[str, list[Any]], rows: Mask, number: int, count: int
    ) -> tuple[Array, pd.DataFrame, Any]:
        """The series stand side by side at each level, and each has its points to the left of its bar."""
        fit, names, width = self.fit, self.on_axis, LEVEL_WIDTH / count
        means, offset = self._means(at, names)
        places, centre = selection.place_of_each_row(fit, self.x, names), (number - (count - 1) / 2) * width
        observed = selection.observed_at(fit, self.x, offset)
        x, y = selection.pooled(fit, places, observed, rows & (places >= 0), by_value=True)
        spread = np.zeros(len(x))
        for place in np.unique(x):
            spread[x == place] = canvas.scattered(int((x == place).sum()))
        room = min(width, LEVEL_WIDTH / 2)
        return (
            np.arange(len(names)) + centre + room / 5,
            means,
            (x + centre + room * (0.35 * spread - 0.2), y),
        )

    def series(self) -> list[Series]:
        groups, found = self._groups(), []
        for number, (chosen, rows) in enumerate(groups):
            at = self.held | chosen
            parts = (
                self._along_factor(at, rows, number, len(groups))
                if self.bars
                else self._along_covariate(at, rows)
            )
            found.append(Series(*parts, _settings(at), _model(self.fit)))
        return found


def effects(
    fit: Fit, x: str, by: str | Sequence[str] | None, at: Mapping[str, Any], level: float, ax: Axes | None
) -> None:
    plan = _Effects(fit, x, variable_names(by), at, level)
    found = plan.series()
    names = [canvas.written(value) for value in plan.on_axis] if plan.bars else []
    ax = canvas.axes(ax, names)
    for one in found:
        series.draw(ax, one, bars=plan.bars or len(one.x) == 1)
    _finish(ax, fit, x, plan.bars)
    if plan.bars:
        canvas.name_places(ax, names)
