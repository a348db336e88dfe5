"""What families and links have in common: each is a named row of formulas."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lib.numerics.arrays import Array, Function


@dataclass(frozen=True, eq=False, repr=False)
class Row:
    """Its formulas accept numbers, lists and columns alike."""

    name: str
    # The call that gives this row again, since formulas written as lambdas cannot be pickled.
    recipe: tuple[Any, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for entry in fields(self):
            if callable(formula := getattr(self, entry.name)):
                object.__setattr__(self, entry.name, _on_arrays(formula))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        built_in = getattr(sys.modules[type(self).__module__], self.name, None) is self
        return self.name if built_in else self.recipe or super().__reduce_ex__(protocol)


def _on_arrays(formula: Function) -> Function:
    return lambda *arguments: formula(*(np.asarray(x, dtype=float) for x in arguments))


def derivative(function: Function, x: ArrayLike) -> Array:
    """A central difference, for the derivatives that a reader's own family or link leaves out."""
    x = np.asarray(x, dtype=float)
    step = 1e-6 * np.where(x == 0, 1.0, np.abs(x))
    return np.asarray((function(x + step) - function(x - step)) / (2 * step))


Named = TypeVar("Named")


def look_up(name: object, known: Mapping[str, Named], kind: str) -> Named:
    key = str(name).strip().lower().replace(" ", "_").replace("-", "_")
    if key not in known:
        raise ValueError(f"Unknown {kind} {name!r}. Choose one of: {', '.join(known)}.")
    return known[key]
