"""What families and links have in common: each is a set of formulas with a name."""

import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import numpy as np

from lib.numerics.arrays import Function


@dataclass(frozen=True, eq=False, repr=False)
class Formulas:
    """Its formulas accept numbers, lists and columns alike."""

    name: str
    # A call that gives this very object again.
    recipe: tuple[Any, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for entry in fields(self):
            if callable(formula := getattr(self, entry.name)):
                object.__setattr__(self, entry.name, _on_arrays(formula))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Formulas written as lambdas are beyond `pickle`, so they go by their name, their recipe or their code."""
        if getattr(sys.modules[type(self).__module__], self.name, None) is self:
            return self.name
        import cloudpickle

        entries = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return self.recipe or (_restored, (type(self), cloudpickle.dumps(entries)))


def _restored(kind: type[Formulas], entries: bytes) -> Formulas:
    return kind(**pickle.loads(entries))


def _on_arrays(formula: Function) -> Function:
    return lambda *arguments: formula(*(np.asarray(x, dtype=float) for x in arguments))


Named = TypeVar("Named")


def look_up(name: object, known: Mapping[str, Named], kind: str) -> Named:
    key = str(name).strip().lower().replace(" ", "_").replace("-", "_")
    if key not in known:
        raise ValueError(f"Unknown {kind} {name!r}. Choose one of: {', '.join(known)}.")
    return known[key]
