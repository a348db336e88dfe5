"""The values of a variable to draw, and the rows of the data that belong with each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lib.inputs import levels
from lib.inputs.grid import MOST_VALUES
from lib.numerics.arrays import Array, Mask
from lib.results.any_fit import Fit
from lib.theory import links

# A covariate with more values than this gets a curve at each of its quartiles.
MOST_NUMBERED_CURVES = 6


def column(fit: Fit, name: str) -> Any:
    """A variable of the formula, in the fit's rows."""
    variables = fit.problem.variables
    if not isinstance(name, str) or name not in variables:
        raise ValueError(
            f"{name!r} is not a column of the formula {fit.problem.formula.text!r}. "
            f"Its terms read: {', '.join(variables) or 'none'}."
        )
    return variables[name]


def is_factor(fit: Fit, name: str) -> bool:
    """As in `fit.means`: labels, a column in C(...), or one with two values."""
    values, codings = column(fit, name), fit.problem.design.spec.codings.values()
    declared = any(name in coding.declared_factors for coding in codings)
    return isinstance(values, pd.Categorical) or declared or len(np.unique(values)) <= 2


def is_replicated(values: Any) -> bool:
    """Whether a covariate has a few values that each recur, as the doses of an experiment do."""
    return len(np.unique(values)) <= min(MOST_VALUES, len(values) / 2)


def occurring(fit: Fit, name: str) -> list[Any]:
    values = column(fit, name)
    return (values.categories if isinstance(values, pd.Categorical) else np.unique(values)).tolist()


def values_for_curves(fit: Fit, name: str) -> list[Any]:
    values = occurring(fit, name)
    if is_factor(fit, name) or len(values) <= MOST_NUMBERED_CURVES:
        return values
    observations = column(fit, name)[fit.problem.observations]
    return np.unique(np.quantile(observations, [0.25, 0.5, 0.75], method="nearest")).tolist()


def listed(given: Any) -> list[Any]:
    alone = pd.api.types.is_scalar(given) or isinstance(given, pd.Interval)
    return [given] if alone else list(dict.fromkeys(given))


def _places(values: Any, wanted: Sequence[Any]) -> Any:
    """For each row, the place of its value among those wanted, or -1."""
    labels = pd.Categorical(values)
    return levels.match(labels.categories, wanted)[labels.codes]


def place_of_each_row(fit: Fit, name: str, wanted: Sequence[Any]) -> Any:
    """A row goes with its own level. A measurement has no levels, so there it goes with the nearest value."""
    problem = fit.problem
    if name not in problem.variables:
        # Groups, or a column of the offset or the trials, which parts no rows.
        groups = {
            column: labels for term in problem.random for column, labels in term.grouping.factors.items()
        }
        return _places(groups[name], wanted) if name in groups else np.zeros(len(problem.index), int)
    values = column(fit, name)
    if is_factor(fit, name):
        return _places(values, wanted)
    numbers = np.asarray(wanted, dtype=float)
    if is_replicated(values) and np.isin(numbers, values).all():
        return _places(values, numbers.tolist())
    return np.abs(values[:, None] - numbers).argmin(axis=1)


def rows_at(fit: Fit, settings: Mapping[str, Sequence[Any]]) -> Mask:
    """The rows that go with one of the values of each variable."""
    rows = np.ones(len(fit.problem.index), dtype=bool)
    for name, wanted in settings.items():
        rows &= place_of_each_row(fit, name, wanted) >= 0
    return rows


def scales_by_offset(fit: Fit, x: str) -> bool:
    """Under the log link an offset is a size, and a curve holds for just one, unless it is on the axis."""
    offset = fit.problem.rules.get("offset")
    return offset is not None and fit.link is links.log and x not in offset.names()


def observed_at(fit: Fit, x: str, offset: float) -> Array:
    """The responses, on the scale of a curve with this offset."""
    scale = np.exp(offset - fit.problem.values["offset"]) if scales_by_offset(fit, x) else 1
    return fit.observed.to_numpy() * scale


def pooled(fit: Fit, x: Array, y: Array, rows: Mask, by_value: bool) -> tuple[Array, Array]:
    """The points of some rows. Zeros and ones would hide each other, so `by_value` gives their share at each x."""
    if not (by_value and fit.family.has_trials and (fit.problem.size == 1).all()):
        return x[rows], y[rows]
    distinct, which = np.unique(x[rows], return_inverse=True)
    weights = fit.problem.model.w[rows]
    return distinct, np.bincount(which, weights * y[rows]) / np.bincount(which, weights)
