"""Takes columns from a user's table, with errors that name the column, the row and the remedy."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS
from formulaic.utils.stateful_transforms import stateful_eval
from numpy.typing import ArrayLike

from lib.inputs.formula import FUNCTIONS, KNOWN_NAMES, names_in
from lib.inputs.levels import DATE_REMEDY, refuse_numbers_and_dates, refuse_two_spellings
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array, Mask

Data: TypeAlias = pd.DataFrame | Mapping[str, Any]
# A column's name, an expression in columns such as "log(t)", one value for each row, or one for all.
Column: TypeAlias = str | ArrayLike


def as_table(data: Data) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, Mapping):
        raise TypeError(
            f"The data must be a DataFrame or a dict of columns, not {type(data).__name__}. "
            "Read a file with lib.read_table."
        )
    return pd.DataFrame(dict(data), index=[0] if all(np.isscalar(v) for v in data.values()) else None)


def variables(
    table: pd.DataFrame, names: Iterable[str], factors: frozenset[str] = frozenset()
) -> dict[str, Any]:
    """The named columns, each as an array of numbers or as a Categorical. `factors` are those inside C(...)."""
    return {
        name: _variable(_column(table, name), name in factors)
        for name in names
        if name in table.columns or name not in KNOWN_NAMES
    }


def numbers(table: pd.DataFrame, column: Column, argument: str) -> Array:
    """One float for each row, NaN where it is missing."""
    values = raw(table, column, argument)
    if not isinstance(values, pd.Categorical) or pd.api.types.is_numeric_dtype(values.categories):
        return np.asarray(values, dtype=float)
    name = label(column, argument)
    raise ValueError(
        f"{name} is text, such as '{values.categories[0]}', where numbers are needed. For an outcome, say which "
        f"value counts as 1, as in I({column if isinstance(column, str) else 'y'} == '{values.categories[-1]}')."
    )


def raw(table: pd.DataFrame, column: Column, argument: str, factor: bool = False) -> Any:
    """One value for each row, as floats or as a Categorical."""
    if isinstance(column, str):
        if factor and column not in table.columns and re.search("[+*/:]", column):
            raise ValueError(
                f"{argument}= takes one column, not '{column}'. To combine two, join their labels first."
            )
        if factor or column in table.columns or not re.search(r"[()*/+=<>`-]", column):
            return _variable(_column(table, column), factor)
        return _evaluated(table, column)
    if isinstance(column, pd.Series) and not column.index.equals(table.index):
        if not (column.index.is_unique and table.index.isin(column.index).all()):
            raise ValueError(f"{argument}= is a Series whose row labels are not those of the data.")
        column = column.reindex(table.index)
    if np.ndim(column) > 1 or (np.ndim(column) and len(column) != len(table)):  # type: ignore[arg-type]
        raise ValueError(f"{argument}= has shape {np.shape(column)}, but the data have {len(table)} rows.")
    return _variable(pd.Series(column, index=table.index, name=argument), factor)


def label(column: Column, argument: str) -> str:
    return f"'{column}'" if isinstance(column, str) else f"{argument}="


def missing(values: Any) -> Mask:
    return np.asarray(values.codes < 0 if isinstance(values, pd.Categorical) else np.isnan(values))


def _evaluated(table: pd.DataFrame, expression: str) -> Array:
    try:
        inputs = variables(table, names_in(expression))
        with np.errstate(all="ignore"):
            values = np.asarray(
                stateful_eval(expression, TRANSFORMS | FUNCTIONS | inputs, None, None, None), float
            )
    except (SyntaxError, TypeError) as error:
        raise ValueError(
            f"'{expression}' is no column, and cannot be computed from the columns: {error}"
        ) from None
    absent = np.any([missing(column) for column in inputs.values()], axis=0)
    values = np.broadcast_to(values, len(table))
    refuse(np.isnan(values) & ~absent, table.index, f"'{expression}' is undefined in <row>.")
    return np.where(absent, np.nan, values)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table.columns:
        # Python reads the micro sign in an expression as a Greek mu, and an a with a ring as one letter.
        table = table.rename(columns=lambda column: unicodedata.normalize("NFKC", str(column)))
    if name not in table.columns:
        known = [str(column) for column in table.columns]
        lowered = {column.lower(): column for column in known}
        close = difflib.get_close_matches(name.lower(), lowered, 1) or [
            c for c in lowered if name.lower() in c
        ]
        hint = f"The columns are: {', '.join(known[:30])}."
        if close:
            match = lowered[close[0]]
            hint = f"Did you mean '{match}'?" + (
                "" if match.isidentifier() else f" In a formula write `{match}`."
            )
        raise ValueError(f"The data have no column '{name}'. {hint}")
    column = table[name]
    if isinstance(column, pd.DataFrame):
        raise ValueError(f"The data have several columns named '{name}'. Rename them.")
    return column


def _variable(column: pd.Series, factor: bool) -> Any:
    """With `factor`, the user has said that the values are levels, whatever they look like."""
    if column.dtype == object:
        column = column.convert_dtypes() if column.notna().any() else column.astype(float)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pd.Categorical(column)
    if column.dtype.kind in "biuf":
        if factor and not column.hasnans:
            return column.to_numpy()  # so that a level is named 1984 and not 1984.0
        return (
            column.to_numpy(float)
            if isinstance(column.dtype, np.dtype)
            else column.to_numpy(float, na_value=np.nan)
        )
    if column.dtype.kind in "mMc":
        if factor:
            return pd.Categorical(column)
        raise ValueError(
            f"'{column.name}' holds {column.dtype}. {DATE_REMEDY} For a factor, write C({column.name})."
        )
    codes, levels = pd.factorize(column.astype("str"), sort=True)
    values: Any = pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(levels), validate=False)
    if blank := [level for level in levels.tolist() if not level.strip()]:
        values = values.remove_categories(blank)
    if not factor:
        refuse_numbers_and_dates(values, column.name, column.index)
    refuse_two_spellings(values, column.name, column.index)
    return values
