"""The operators and functions of an expression, and which of them treat each row by itself."""

import ast
import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from formulaic.transforms import TRANSFORMS
from scipy import special

from lib.inputs import levels
from lib.inputs.columns import Values


@dataclass(frozen=True, eq=False)
class C:
    """Values that the formula declares a factor."""

    data: Values
    contrasts: Any = None
    levels: Any = None
    spans_intercept: bool = True


@dataclass(frozen=True, eq=False)
class Transform:
    """One of formulaic's transforms. Its first call leaves the centre, the knots or the like in `state`."""

    name: str
    state: dict[str, Any] = field(default_factory=dict)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return TRANSFORMS[self.name](*args, **keywords, _state=self.state)


def identity(values: Any) -> Any:
    return values


def hashed(values: Values, levels: int, contrasts: Any = None, spans_intercept: bool = False) -> C:
    buckets = TRANSFORMS["hashed"](values, levels)
    return C(np.asarray(buckets), contrasts, range(levels), spans_intercept)


def isin(values: Values, wanted: Any) -> Any:
    if np.ndim(values) == 0:
        return values in wanted
    labels = levels.of(values)
    found = levels.match(labels.categories.tolist(), [wanted] if is_single(wanted) else wanted) >= 0
    return np.append(found, False)[labels.codes]


def equal(left: Any, right: Any) -> Any:
    column, other = (left, right) if np.ndim(left) else (right, left)
    if np.ndim(other) == 0 and (isinstance(column, pd.Categorical) or isinstance(other, str)):
        return isin(column, [other])
    return np.asarray(left) == np.asarray(right)


def truth(values: Any) -> Any:
    true = equal(values, True)
    if not np.all(true | equal(values, False)):
        raise ValueError(
            "&, | and ~ take truth values. Put each comparison in brackets, as in (a > 1) & (b < 2)."
        )
    return true


def astype(values: Values, kind: Any) -> Any:
    """An integer of any width is int64, since a narrow one would overflow."""
    return np.asarray(values).astype({"i": np.int64, "u": np.int64}.get(np.dtype(kind).kind, kind))


def call(function: Callable[..., Any], args: list[Any], keywords: dict[str, Any]) -> Any:
    """Arithmetic counts truth values as 0 and 1, and keeps whole numbers exact until they would overflow."""
    if function in (C, hashed, identity, isin, equal, truth, astype):
        return function(*args, **keywords)
    if function not in _ORDERINGS.values() or not any(getattr(a, "ordered", False) for a in args):
        args = [np.asarray(a) if _is_category_of_numbers(a) else a for a in args]
    if not is_elementwise(function):
        # Copies, because a method such as x.sort() would change the column.
        return function(
            *(a.copy() if type(a) is np.ndarray else a for a in _cast(args, "iu", float)), **keywords
        )
    exact = None
    if function not in (operator.pow, np.power, np.reciprocal):
        with suppress(OverflowError):
            exact = function(*_cast(args, "biu", np.int64), **keywords)
            if np.asarray(exact).dtype.kind != "i":
                return exact
    rough = function(*_cast(args, "biu", float), **keywords)
    return exact if exact is not None and np.all(np.abs(rough) < 2.0**62) else rough


def is_elementwise(function: Any) -> bool:
    """Whether each row of the result comes from that row of each argument."""
    return function in _ELEMENTWISE or (isinstance(function, np.ufunc) and function.signature is None)


def maps_first_argument(function: Any, others: list[Any]) -> bool:
    """Whether each row of the result comes from that row of the first argument, once the others are fixed."""
    if isinstance(function, Transform):
        return function.name not in _SCALINGS or all(map(is_single, others))
    return function in (C, hashed, isin, np.digitize, np.interp)


def is_single(value: Any) -> bool:
    return isinstance(value, type) or pd.api.types.is_scalar(value) or getattr(value, "shape", None) == ()


def _is_category_of_numbers(value: Any) -> bool:
    return isinstance(value, pd.Categorical) and value.categories.dtype.kind in "biuf"


def _cast(args: list[Any], kinds: str, dtype: Any) -> list[Any]:
    return [
        a.astype(dtype, copy=False) if type(a) is np.ndarray and a.dtype.kind in kinds else a for a in args
    ]


_SCALINGS = ("center", "scale", "standardize")
_ORDERINGS: dict[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_ARITHMETIC: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_ELEMENTWISE = {identity, equal, truth, astype, *_ORDERINGS.values(), *_ARITHMETIC.values()}
_ELEMENTWISE |= {np.where, np.clip, np.round, np.around, np.isclose, np.nan_to_num, np.sinc}

OPERATORS: dict[type, Any] = {
    **_ARITHMETIC,
    **_ORDERINGS,
    ast.Eq: equal,
    ast.In: isin,
    ast.MatMult: np.matmul,
}
METHODS: dict[str, Any] = {"astype": astype, "isin": isin, "clip": np.clip, "round": np.round}
MODULES: dict[str, Any] = {"np": np, "contr": TRANSFORMS["contr"]}
CONSTANTS: dict[str, Any] = {"pi": np.pi}
# These may be named without being called, as in C(g, Sum) and x.astype(int).
OPTIONS: dict[str, Any] = {"int": int, "float": float, "str": str, "bool": bool} | {
    name: TRANSFORMS[name] for name in ("Treatment", "Sum", "Poly", "Helmert", "Diff")
}
FUNCTIONS: dict[str, Any] = {
    **OPTIONS,
    **{
        name: getattr(np, name)
        for name in ("log", "log2", "log10", "exp", "exp2", "sqrt", "abs", "sin", "cos")
    },
    **{name: Transform(name) for name in (*_SCALINGS, "poly", "bs", "cr", "cs", "cc")},
    **{"C": C, "I": identity, "hashed": hashed, "lag": TRANSFORMS["lag"], "len": len},
    **{"exp10": special.exp10, "logit": special.logit},
}
