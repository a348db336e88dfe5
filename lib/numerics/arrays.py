"""The array types that the modules share, and ways to take an array's rows."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Function: TypeAlias = Callable[..., Array]
Seed: TypeAlias = int | np.random.Generator | None
# A dense array or a SciPy CSR array, which have no common type.
Matrix: TypeAlias = Any
# A float for scalar parameters and arguments, and an array otherwise, as in SciPy.
Values: TypeAlias = Any

TINY = float(np.finfo(float).tiny)


def dense(matrix: Matrix) -> Array:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def blocks(count: int, width: int = 1, cells: int = 2**17, least: int = 1) -> list[slice]:
    """Slices of `count` rows of this width, each with few enough cells to stay in the processor's cache."""
    size = max(cells // max(width, 1), least)
    return [slice(start, start + size) for start in range(0, count, size)]


def in_front(nodes: Values, ndim: int) -> Values:
    """The nodes on a first axis of their own, so that they broadcast against arrays with `ndim` axes."""
    return nodes.reshape(-1, *[1] * ndim)


def spread_sample(rows: int, stride: int) -> Indices:
    """One row from each run of `stride`, at a place that keeps no rhythm with the data."""
    runs = np.arange(rows // stride, dtype=np.int64)
    return (runs * stride + (runs * 40503 & 0xFFFF) * stride // 0x10000).astype(np.intp)


def distinct_rows(*columns: Array) -> tuple[Indices, Indices]:
    """The first row with each combination of values, and for every row the number of its combination."""
    which = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        which = pd.factorize(which * len(values) + codes)[0].astype(np.int64)
    first = np.flatnonzero(np.diff(np.maximum.accumulate(which), prepend=-1))
    return first, which.astype(np.intp)
