"""From a formula, a table and column names to checked arrays. `glm` and `hierarchical` both start here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from formulaic import SimpleFormula
from formulaic.parser.types import Term

from lib.inputs import columns
from lib.inputs.columns import Column, Data, label
from lib.inputs.design import Design, build
from lib.inputs.formula import ModelFormula, check_row_by_row, parse
from lib.inputs.refusal import refuse
from lib.inputs.response import check_rows, empty_rows, size_argument
from lib.numerics.arrays import Array, Indices, Mask
from lib.theory.families import Family
from lib.theory.likelihood import Model
from lib.theory.links import Link


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that a fit uses.

    The response column is `model.y * size`. One observation has precision `weights` / dispersion, and
    `model.w` is `weights * frequencies`. `given` holds the arguments that name columns, and `values` their
    values. `exposure_in_offset` is 1 except under the negative binomial, whose exposure scales the mean alone.
    """

    formula: ModelFormula
    design: Design
    model: Model
    index: pd.Index
    variables: dict[str, Any]
    given: dict[str, Column]
    values: dict[str, Any]
    size: Array
    weights: Array
    frequencies: Array
    exposure_in_offset: Array | float
    n_missing: int
    n_empty: int

    @cached_property
    def n_used(self) -> int:
        return round(self.frequencies.sum())

    @property
    def observations(self) -> Indices:
        """The row of each observation, once a frequency table is spelled out."""
        return np.repeat(np.arange(len(self.index)), np.rint(self.frequencies).astype(int))

    def whole_if_counts(self, responses: Array) -> Array:
        """Removes the rounding error of a count that has been through the scale of the mean."""
        return np.rint(responses) if self.model.family.discrete and "weights" not in self.given else responses

    def facts(self) -> dict[str, str | int | float]:
        """The opening lines of a report."""
        facts: dict[str, str | int | float] = {
            "Formula": self.formula.text,
            "Family": self.model.family.name,
            "Link": self.model.link.name,
        }
        facts |= {
            argument.capitalize(): column
            for argument, column in self.given.items()
            if isinstance(column, str)
        }
        left_out = {
            "Rows left out for missing values": self.n_missing,
            "Rows left out as empty": self.n_empty,
        }
        return (
            facts | {"Observations": self.n_used} | {what: count for what, count in left_out.items() if count}
        )

    def with_terms(self, terms: list[Term]) -> "Problem":
        """The same rows under other terms."""
        design = build(SimpleFormula(terms, _ordering="none"), self.variables, self.index)
        return replace(self, design=design, model=replace(self.model, X=design.X))

    def design_at(self, table: pd.DataFrame) -> tuple[Any, Array]:
        """The design matrix and the offset of new rows."""
        self.formula.check_predictable()
        factors = {name for name, values in self.variables.items() if isinstance(values, pd.Categorical)}
        variables = columns.variables(table, self.formula.names, self.formula.factors | factors)
        variables |= {name: pd.Categorical(variables[name]) for name in factors}
        for name, values in variables.items():
            refuse(columns.missing(values), table.index, f"'{name}' is missing in <row> of the new data.")
        X = build(self.design.spec, variables, table.index).X
        return X, self.argument_at(table, "offset", default=0.0)

    def scales_at(self, table: pd.DataFrame | None) -> tuple[Array, Array, Array]:
        """`size`, `weights` and the logarithm of `exposure_in_offset` for new rows, or for the fit's own."""
        if table is None:
            return self.size, self.weights, np.log(self.exposure_in_offset) + np.zeros(len(self.size))
        size, weights = (
            self.argument_at(table, "trials") * self.argument_at(table, "exposure"),
            self.argument_at(table, "weights"),
        )
        if np.ndim(self.exposure_in_offset):
            return np.ones(len(table)), weights, np.log(size)
        return size, size * weights, np.zeros(len(table))

    def argument_at(self, table: pd.DataFrame, argument: str, default: float = 1.0) -> Array:
        """The trials, exposure, weights or offset of new rows."""
        if argument not in self.given:
            return np.full(len(table), default)
        column = self.given[argument]
        if not isinstance(column, str) and np.ndim(column):
            column = argument
        elif isinstance(column, str) and "(" in column and column not in table.columns:
            check_row_by_row(column)
        try:
            values = columns.numbers(table, column, argument)
        except ValueError as error:
            raise ValueError(
                f"The fit has {argument}=, so the new data must give {label(column, argument)}. {error}"
            ) from None
        bad = ~np.isfinite(values) | ((values <= 0) & (argument != "offset"))
        refuse(bad, table.index, f"{label(column, argument)} is <value> in <row> of the new data.", values)
        return values


def prepare(
    formula: str,
    data: Data,
    family: Family,
    link: Link,
    given: Mapping[str, Column | None],
    whole_counts: bool = True,
) -> Problem:
    """`given` may hold trials, exposure, weights, frequencies and offset, and further columns such as groups."""
    parsed, table = parse(formula), columns.as_table(data)
    named = {argument: column for argument, column in given.items() if column is not None}
    size_name = size_argument(family, link, named)
    variables = columns.variables(table, parsed.names, parsed.factors)
    values: dict[str, Any] = {"response": columns.numbers(table, parsed.response, "response")} | {
        argument: pd.Categorical(columns.raw(table, column, argument, factor=True))
        if argument == "groups"
        else columns.numbers(table, column, argument)
        for argument, column in named.items()
    }
    names = {
        argument: label(column, argument)
        for argument, column in (named | {"response": parsed.response}).items()
    }
    absent = np.any([columns.missing(column) for column in (*variables.values(), *values.values())], axis=0)
    used = ~absent & ~empty_rows(values, names, table.index, size_name, absent)
    if not used.any():
        raise ValueError(f"No rows are left to fit: {absent.sum()} of the {len(table)} have missing values.")

    index = table.index if used.all() else table.index[used]
    variables = {name: _rows(column, used) for name, column in variables.items()}
    values = {argument: _rows(column, used) for argument, column in values.items()}
    ones = np.ones(len(index))
    size, weights = values.get(size_name, ones), values.get("weights", ones)
    offset, frequencies = values.get("offset", 0 * ones), values.get("frequencies", ones)
    check_rows(family, values, names, index, size_name, whole_counts)

    exposure_in_offset: Array | float = 1.0
    if family.name == "negative_binomial" and "exposure" in values:
        exposure_in_offset, offset, size = size, offset + np.log(size), ones
    design = build(parsed.terms, variables, index)
    model = Model(design.X, values["response"] / size, size * weights * frequencies, offset, family, link)
    n_missing = int(absent.sum())
    return Problem(
        parsed, design, model, index, variables, named, values, size, size * weights, frequencies,
        exposure_in_offset, n_missing, len(table) - len(index) - n_missing,
    )  # fmt: skip


def _rows(values: Any, used: Mask) -> Any:
    """A copy, so that later changes to the user's table leave the fit alone."""
    values = values[used]
    if (
        isinstance(values, pd.Categorical)
        and not np.bincount(values.codes, minlength=len(values.categories)).all()
    ):
        return values.remove_unused_categories()
    return values
