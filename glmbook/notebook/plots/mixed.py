"""Plots of the groups of a mixed model: their effects, and their own curves."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from glmbook.notebook.plots import canvas, selection
from glmbook.notebook.plots.canvas import GREY
from glmbook.notebook.translation import tr
from lib.inputs.grouping import Grouping
from lib.results.any_fit import Fit
from lib.results.grouped import GroupedFit

# Beyond the first number of groups their names are left out, and beyond the second they share one panel.
MOST_NAMED, MOST_PANELS = 60, 30
MOST_CURVES, POINTS = 200, 30
ROW_INCHES, PANEL_INCHES, PANELS_ACROSS = 0.17, 1.35, 6


def caterpillar(fit: Fit, group: str | None, level: float) -> None:
    effects = _grouped(fit).random_effects(group, level)
    terms = effects.index.unique("term")
    values = effects[["estimate", "lower", "upper"]].to_numpy().reshape(-1, len(terms), 3)
    # Where a variance is 0 the estimates tie, but their intervals do not.
    order = np.lexsort([values[:, 0, 1:].sum(axis=1), values[:, 0, 0]])
    named, places, (width, height) = (
        len(order) <= MOST_NAMED,
        np.arange(len(order)),
        plt.rcParams["figure.figsize"],
    )
    size = max(width, 2.0 * len(terms)), max(height, 1 + ROW_INCHES * len(order) * named)
    axes = plt.subplots(1, len(terms), sharey=True, squeeze=False, figsize=size, layout="constrained")[1][0]
    for ax, term, (estimate, lower, upper) in zip(axes, terms, values[order].transpose(1, 2, 0), strict=True):
        ax.axvline(0, color=GREY, linewidth=1, linestyle="--")
        ax.hlines(
            places, lower, upper, color="C0", linewidth=1.2 if named else 0.5, alpha=1 if named else 0.4
        )
        canvas.dots(ax, estimate, places, markersize=4 if named else 1.5, alpha=1)
        ax.set_xlabel(tr("Effect: {term}").format(term=canvas.name_of(term)))
    labels = effects.index.get_level_values(0)[:: len(terms)][order]
    axes[0].set_yticks(
        places[: len(order) * named], [canvas.written(label) for label in labels[: len(order) * named]]
    )
    axes[0].set_ylabel(canvas.name_of(str(effects.index.names[0])))
    canvas.turn_crowded_ticks(axes[0].figure)


def lines(fit: Fit, x: str, group: str | None) -> None:
    grouping, values = _grouping(fit, group), selection.column(fit, x)
    if not isinstance(values, np.ndarray):
        raise ValueError(f"{x!r} is a factor, and a line needs a covariate. plots.effects draws a factor.")
    members = list(pd.Series(values).groupby(grouping.codes).indices.values())[:MOST_CURVES]
    grids = np.array([np.linspace(values[rows].min(), values[rows].max(), POINTS) for rows in members])
    # The other columns are those of the group's row with the middle x. Other groupings are averaged over.
    middle = np.repeat([rows[np.argsort(values[rows])[len(rows) // 2]] for rows in members], POINTS)
    labelled = {name for term in fit.problem.random for name in term.grouping.factors} - set(
        fit.problem.variables
    )
    held = {
        name.removesuffix("="): column[middle]
        for name, column in fit.problem.rows.columns.items()
        if name not in labelled
    }
    new = pd.DataFrame(held).assign(**{x: grids.ravel()})
    own = new.assign(**{name: factor[middle] for name, factor in grouping.factors.items() if name != x})
    overall, curves = (
        _grouped(fit).predict(rows, plug_in=True)["mean"].to_numpy().reshape(grids.shape)
        for rows in (new, own)
    )

    observed = fit.observed.to_numpy()
    if len(members) > MOST_PANELS:
        figure, ax = plt.subplots(layout="constrained")
        canvas.dots(ax, values, observed, color=GREY)
        handles = [ax.plot(grids.T, curves.T, color="C0", linewidth=0.7, alpha=0.6)[0]]
    else:
        across = min(len(members), PANELS_ACROSS)
        down, width = -(-len(members) // across), plt.rcParams["figure.figsize"][0]
        size = width, max(0.9 + PANEL_INCHES * down, 2.6)
        figure, axes = plt.subplots(
            down, across, sharex=True, sharey=True, squeeze=False, figsize=size, layout="constrained"
        )
        for place, (ax, rows) in enumerate(zip(axes.flat, members, strict=False)):
            canvas.dots(ax, values[rows], observed[rows], color=GREY, markersize=3)
            handles = ax.plot(grids[place], curves[place], color="C0")
            handles += ax.plot(grids[place], overall[place], color="C1", linestyle="--")
            ax.set_title(canvas.written(grouping.labels[place]), fontsize="small")
            ax.locator_params(nbins=3)
        for place in range(len(members), axes.size):
            axes.flat[place].set_visible(False)
            axes.flat[place - across].tick_params(labelbottom=True)
    names = [tr("The group's mean"), tr("Mean over all groups")]
    figure.legend(handles, names[: len(handles)], loc="outside upper center", ncols=2)
    figure.supxlabel(canvas.name_of(x), fontsize=plt.rcParams["axes.labelsize"])
    figure.supylabel(canvas.response_name(fit), fontsize=plt.rcParams["axes.labelsize"])
    canvas.turn_crowded_ticks(figure)


def _grouped(fit: Fit) -> GroupedFit:
    if not (isinstance(fit, GroupedFit) and fit.problem.random):
        raise ValueError("The fit has no groups. Give lib.hierarchical a term such as (1 + x | g).")
    return fit


def _grouping(fit: Fit, name: str | None) -> Grouping:
    groupings = {term.grouping.name: term.grouping for term in _grouped(fit).problem.random}
    if name not in groupings and (name is not None or len(groupings) > 1):
        raise ValueError(f"Name one of the groupings: {', '.join(map(repr, groupings))}.")
    return groupings[name or next(iter(groupings))]
