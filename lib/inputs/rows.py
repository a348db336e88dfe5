"""The rows of a table that a fit can use, with each column read once, and the same columns in new rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lib.inputs import columns, levels
from lib.inputs.columns import Column, Values
from lib.inputs.expression import Expression, Name, Step, column_named, parse_expression, with_aliases
from lib.inputs.functions import CONSTANTS, C
from lib.inputs.refusal import in_formula
from lib.numerics.arrays import Array, Mask

_OPERATOR = re.compile(r"[()*/+=<>`&|~:-]")


@dataclass(frozen=True, eq=False)
class Rows:
    index: pd.Index
    columns: dict[str, Values]

    def where(self, kept: Mask) -> "Rows":
        """A copy, so that later changes to the user's table leave the fit alone."""
        if kept.all():
            return replace(self, columns={name: values.copy() for name, values in self.columns.items()})
        return Rows(self.index[kept], {name: values[kept] for name, values in self.columns.items()})

    def like(self, table: pd.DataFrame, expressions: list[Expression]) -> dict[str, Values]:
        """The columns that these learnt expressions need in new rows."""
        for expression in expressions:
            expression.check_predictable()
        names = dict.fromkeys(name for expression in expressions for name in expression.names())
        undeclared = {name for expression in expressions for name in expression.names(but_as_labels=True)}
        return {
            name: columns.read_like(self.columns[name], table, name, name not in undeclared) for name in names
        }


def complete_rows(
    table: pd.DataFrame, expressions: Iterable[Expression], extra: Mapping[str, pd.Series]
) -> Rows:
    """The rows without gaps in the columns that the expressions read, from the table or from `extra`."""
    found, undeclared = dict(extra), set()
    for expression in expressions:
        undeclared.update(expression.names(but_as_labels=True))
        for name in expression.names():
            if name not in found and (
                name not in CONSTANTS or name == expression.text or name in table.columns
            ):
                found[name] = columns.find(table, name)
    read = {name: columns.read(column, as_labels=name not in undeclared) for name, column in found.items()}
    absent = np.zeros(len(table), dtype=bool)
    for _, missing in read.values():
        absent |= missing
    if absent.all():
        raise ValueError(f"No rows are left to fit: {absent.sum()} of the {len(table)} have missing values.")
    rows = Rows(table.index, {name: values for name, (values, _) in read.items()}).where(~absent)
    for name, values in rows.columns.items():
        if isinstance(values, pd.Categorical) and not isinstance(found[name].dtype, pd.CategoricalDtype):
            rows.columns[name] = values = levels.of(values)
            if name in undeclared:
                levels.refuse_numbers_and_dates(values, name, rows.index)
            levels.refuse_two_spellings(values, name, rows.index)
    return rows


def labels_of(name: str) -> Expression:
    return Expression(name, Step(C, (Name(name),)))


def argument_expression(table: pd.DataFrame, given: Column, argument: str) -> Expression:
    """Text that names a column means that column. Values given for each row go by a name such as 'weights='."""
    name = given if isinstance(given, str) else f"{argument}="
    is_column = not isinstance(given, str) or columns.named(table, name) or not _OPERATOR.search(name)
    if argument == "groups":
        if not is_column and re.search("[+*/:]", name):
            raise ValueError(
                f"groups= takes one column, not '{name}'. For two, write (1 | a/b) or (1 | a) + (1 | b) in the formula."
            )
        return labels_of(name)
    if not isinstance(given, str) and pd.api.types.is_scalar(given):
        return Expression(name, given)
    return column_named(name) if is_column else Expression(name, parse_expression(with_aliases(name)).tree)


def learn_numbers(
    written: Mapping[str, Expression], rows: Rows
) -> tuple[dict[str, Any], dict[str, Expression]]:
    """The values of the response and the arguments, and their expressions as the fit has fixed them."""
    values, rules = {}, {}
    for argument, expression in written.items():
        value, rules[argument] = expression.learn(rows.columns)
        values[argument] = one_number_each(value, expression, len(rows.index))
    return values, rules


def one_number_each(value: Values, expression: Expression, rows: int) -> Array:
    value = value.data if isinstance(value, C) else value
    if isinstance(value, dict) or np.shape(value) not in ((), (rows,), (rows, 1)):
        raise ValueError(f"'{expression.text}' does not give one number for each row.")
    if isinstance(value, pd.Categorical) or np.asarray(value).dtype.kind in "OU":
        value, _ = columns.read(pd.Series(np.ravel(np.asarray(value, dtype=object))))
    if isinstance(value, pd.Categorical):
        name = in_formula(next(iter(expression.names()), "y"))
        raise ValueError(
            f"'{expression.text}' is text, such as '{value[0]}', where numbers are needed. For an outcome, say "
            f"which value counts as 1, as in I({name} == '{value.categories[-1]}')."
        )
    return np.asarray(value, dtype=float).ravel() if np.ndim(value) else np.full(rows, value, dtype=float)
