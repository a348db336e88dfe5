"""What the plots share: axes, marks, and labels that stay apart."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from glmbook.notebook.labels import label, level
from glmbook.notebook.translation import tr
from lib.results.any_fit import Fit

GREY = "0.45"
CROWD = 150
# The room that an upright tick label needs, what the rest of a figure needs, and the widest that we make one.
TICK_INCHES, MARGIN_INCHES, WIDEST_INCHES = 0.24, 2.5, 30
LETTER_INCHES, LONGEST_TICK, MOST_LINES = 0.07, 32, 3
# Ways to set tick labels, the most legible first: characters in a line, and degrees.
_TICK_SETTINGS = ((30, 0), (14, 0), (9, 0), (24, 45), (LONGEST_TICK, 90))


def axes(ax: Axes | None, ticks: Sequence[str] = ()) -> Axes:
    """The reader's axes, or those of a new figure with room for these tick labels."""
    width, height = plt.rcParams["figure.figsize"]
    if LETTER_INCHES * sum(map(len, ticks)) > width - MARGIN_INCHES:
        height += LETTER_INCHES * min(max(map(len, ticks)), LONGEST_TICK)
    width = max(width, min(MARGIN_INCHES + TICK_INCHES * len(ticks), WIDEST_INCHES))
    return ax or plt.subplots(figsize=(width, height), layout="constrained")[1]


def plain(text: str) -> str:
    """Text from the data, which matplotlib must not read as a formula."""
    return " ".join(text.split()).replace("$", r"\$")


def name_of(variable: str) -> str:
    return plain(label(variable, headings=False).text)


def written(value: object) -> str:
    """A level or a number from the data."""
    if isinstance(value, bool | np.bool_):
        return tr("yes") if value else tr("no")
    return f"{value:.10g}".replace("-", "−") if isinstance(value, float) else plain(level(str(value)))


def response_name(fit: Fit) -> str:
    """What `fit.observed` is."""
    per = fit.problem.given.get("trials", fit.problem.given.get("exposure"))
    return name_of(fit.problem.formula.response) + (f" / {name_of(per)}" if isinstance(per, str) else "")


def dots(ax: Axes, x: Any, y: Any, **style: Any) -> Any:
    crowded = len(y) > CROWD
    usual: dict[str, Any] = {
        "marker": "o",
        "color": "C0",
        "markersize": 2.5 if crowded else 4.5,
        "alpha": 0.5 if crowded else 1,
    }
    return ax.plot(x, y, linestyle="none", **usual | style)[0]


def scattered(count: int) -> Any:
    """Shifts between -1/2 and 1/2 that keep points apart. The golden ratio spreads them evenly, and needs no seed."""
    return (0.5 + np.arange(count) * (np.sqrt(5) - 1) / 2) % 1 - 0.5


def _labels_needed_apart(ax: Axes, degrees: int) -> float:
    """How many places from one tick label the next must be, so that they do not touch."""
    figure: Any = ax.figure
    figure.figure.draw_without_rendering()
    ticks, place = ax.get_xticklabels(), np.diff(ax.transData.transform([(0, 0), (1, 0)])[:, 0])[0]
    line = 1.25 * float(ticks[0].get_fontsize()) * figure.dpi / 72
    if degrees:
        return (
            line
            * max(tick.get_text().count("\n") + 1 for tick in ticks)
            / np.sin(np.radians(degrees))
            / place
        )
    widths = np.array([tick.get_window_extent().width for tick in ticks])
    return ((widths[1:] + widths[:-1]).max(initial=0) / 2 + line / 2) / place


def _on_lines(name: str, width: int, degrees: int) -> str:
    if degrees == 90:
        # Levels often differ only at the end.
        return name if len(name) <= width else f"{name[: width // 2]}…{name[1 - width // 2 :]}"
    return textwrap.fill(name, width, break_long_words=bool(degrees), break_on_hyphens=False)


def turn_crowded_ticks(figure: Any) -> None:
    """Stands the numbers on the horizontal axes upright if any would touch, as they may in small panels."""
    figure.draw_without_rendering()
    for ax in figure.axes:
        boxes = [tick.get_window_extent().padded(2) for tick in ax.get_xticklabels() if ax.get_visible()]
        if any(left.overlaps(right) for left, right in pairwise(boxes)):
            for each in figure.axes:
                each.tick_params("x", labelrotation=90)
            return


def name_places(ax: Axes, names: Sequence[str]) -> None:
    """Label 0, 1, … on the horizontal axis. Labels that would touch are broken, then turned, and at last thinned."""
    ax.set_xlim(-0.6, len(names) - 0.4)
    for width, degrees in _TICK_SETTINGS:
        labels = [_on_lines(name, width, degrees) for name in names]
        lines = [text.split("\n") for text in labels]
        if any(len(own) > MOST_LINES or max(map(len, own)) > LONGEST_TICK for own in lines):
            continue
        slanted = {"ha": "right", "rotation_mode": "anchor"} if degrees == 45 else {}
        style: dict[str, Any] = {"rotation": degrees, "ha": "center", "rotation_mode": "default"} | slanted
        ax.set_xticks(range(len(names)), labels, **style)
        if (step := int(np.ceil(_labels_needed_apart(ax, degrees)))) <= 1:
            return
    ax.set_xticks(range(0, len(names), step), labels[::step], **style)
