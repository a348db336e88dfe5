"""The array types that the modules share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Function: TypeAlias = Callable[..., Array]
Seed: TypeAlias = int | np.random.Generator | None
# A dense array or a SciPy CSR array, which have no common type.
Matrix: TypeAlias = Any

TINY = float(np.finfo(float).tiny)


def dense(matrix: Matrix) -> Array:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def row_blocks(rows: int, width: int, cells: int = 2**17) -> list[slice]:
    """Slices of rows, each small enough to stay in the processor's cache."""
    size = max(cells // max(width, 1), 1024)
    return [slice(start, start + size) for start in range(0, rows, size)]


def spread_sample(rows: int, stride: int) -> Indices:
    """One row from each run of `stride`, at a place that keeps no rhythm with the data."""
    runs = np.arange(rows // stride)
    return runs * stride + (runs * 40503 & 0xFFFF) * stride // 0x10000
