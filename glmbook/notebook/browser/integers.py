"""NumPy counts with 32 bits in Pyodide, and there refuses the 64-bit counts that a pandas column holds."""

from functools import wraps
from typing import Any

import numpy as np


def _narrowed(counts: Any) -> Any:
    array = np.asarray(counts)
    fits = array.dtype == np.int64 and np.array_equal(array, array.astype(np.intp))
    return array.astype(np.intp) if fits else counts


def accept_wide_counts() -> None:
    """Let ``np.repeat(values, table["days"])`` and ``np.bincount`` work as on any other computer."""
    repeat, bincount = np.repeat, np.bincount

    @wraps(repeat)
    def wide_repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
        return repeat(a, _narrowed(repeats), axis)

    @wraps(bincount)
    def wide_bincount(x: Any, /, *others: Any, **named: Any) -> Any:
        return bincount(_narrowed(x), *others, **named)

    vars(np).update(repeat=wide_repeat, bincount=wide_bincount)
