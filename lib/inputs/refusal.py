"""Errors that name the row or the column at fault."""

import keyword
from typing import Any

import numpy as np
import pandas as pd

from lib.numerics.arrays import Mask


def refuse(bad: Mask, index: pd.Index, message: str, *shown: Any) -> None:
    """Raises for the first bad row, whose label and values fill <row> and each <value> of the message."""
    if not bad.any():
        return
    first, count = int(np.argmax(bad)), int(np.count_nonzero(bad))
    message = message.replace(
        "<row>", f"row {index[first]}" + (f" (and {count - 1} more)" if count > 1 else "")
    )
    for values in shown:
        value = values[first]
        message = message.replace("<value>", f"{value:.10g}" if isinstance(value, float) else f"'{value}'", 1)
    raise ValueError(message)


def in_formula(name: str) -> str:
    """A column's name as a formula writes it."""
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"`{name}`"
