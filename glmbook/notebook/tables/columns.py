"""A DataFrame or Series as columns of translated labels and rounded numbers."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from glmbook.notebook import numerals
from glmbook.notebook.labels import Label, label, level
from glmbook.notebook.translation import tr

Digits = int | Mapping[Any, int] | None

_P_VALUE = re.compile(r"(.*[ _])?p[ _-](value|værdi)([ _,].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """`numbers` holds, by row, the unrounded value of each cell that is a number."""

    header: Label
    cells: list[Label]
    numbers: dict[int, float]
    numeric: bool
    labels_rows: bool


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _is_p_value(name: Hashable) -> bool:
    return bool(_P_VALUE.fullmatch(str(name[-1] if isinstance(name, tuple) else name)))


def _numerals(name: Hashable, values: Sequence[float], digits: Digits) -> list[str]:
    chosen = digits.get(name) if isinstance(digits, Mapping) else None
    if _is_p_value(name) and not any(value < 0 or value > 1 + numerals.NOISE for value in values):
        return [numerals.p_value(value, chosen or numerals.P_VALUE_DIGITS) for value in values]
    if chosen is None:
        most = digits if isinstance(digits, int) else numerals.default_decimals(values)
        chosen = numerals.exact_decimals(values, most)
    return [numerals.numeral(value, chosen) for value in values]


def _text(value: object, labels_rows: bool, headings: bool = True) -> Label:
    if _is_missing(value):
        return Label("")
    if isinstance(value, bool | np.bool_):
        return Label(tr("yes") if value else tr("no"))
    if isinstance(value, tuple | list | np.ndarray):
        parts = [_numerals(None, [x], None)[0] if _is_number(x) else _text(x, False).text for x in value]
        return Label(", ".join(parts))
    return label(str(value), headings) if labels_rows else Label(level(str(value)))


def _levels_compared(value: object) -> object:
    """A row of `fit.contrasts`, such as "thin - (25-29)", with its levels translated."""
    if not isinstance(value, str):
        return value
    return " - ".join(
        f"({level(side[1:-1])})" if side[:1] + side[-1:] == "()" else level(side)
        for side in value.split(" - ")
    )


def _header(name: Hashable) -> Label:
    if isinstance(name, tuple):
        return Label(", ".join(_header(part).text for part in name if part != ""))
    if isinstance(name, float):
        return Label(f"{name:g}".replace("-", "−"))
    return Label("") if name is None else label(str(name))


def _column(
    name: Hashable,
    values: list[Any],
    digits: Digits,
    rows: Sequence[Hashable] = (),
    labels_rows: bool = False,
) -> Column:
    """Format a column; given the names of its rows, each number is rounded by its own row's rule."""
    places = [i for i, value in enumerate(values) if _is_number(value) and not _is_missing(value)]
    if rows:
        texts = [_numerals(rows[i], [values[i]], digits)[0] for i in places]
    else:
        texts = _numerals(name, [values[i] for i in places], digits)
    written = dict(zip(places, numerals.aligned(texts), strict=True))
    cells = [
        Label(written[i])
        if i in written
        else _text(_levels_compared(x) if name == "contrast" else x, labels_rows, name is None)
        for i, x in enumerate(values)
    ]
    numeric = bool(places) and (not labels_rows or len(places) == len(values))
    numbers = {i: values[i] for i in places}
    return Column(_header(name), cells, numbers, numeric or all(map(_is_missing, values)), labels_rows)


def columns_of(data: "pd.DataFrame | pd.Series[Any]", digits: Digits, index: bool) -> list[Column]:
    """The row labels, if `index`, and then the values."""
    rows = list(data.index)
    if isinstance(data, pd.Series):
        whole = all(x == round(x, 0) for x in data if _is_number(x))
        one_quantity = data.name is not None and not any(map(_is_p_value, rows))
        by_row = isinstance(digits, Mapping) and data.name not in digits or not (whole or one_quantity)
        columns = [_column(data.name, data.tolist(), digits, rows if by_row else ())]
    else:
        transposed = (any(map(_is_p_value, rows)) and not any(map(_is_p_value, data.columns))) or (
            isinstance(digits, Mapping) and not any(name in digits for name in data.columns)
        )
        columns = [_column(name, x.tolist(), digits, rows if transposed else ()) for name, x in data.items()]
    stubs = [
        _column(name, data.index.get_level_values(depth).tolist(), None, labels_rows=True)
        for depth, name in enumerate(data.index.names if index else ())
    ]
    return stubs + columns
