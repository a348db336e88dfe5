"""A matrix with many columns and the same few entries in each row, such as the design of random effects."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from lib.numerics.arrays import Array, Indices
from lib.numerics.elimination import Factor, Pattern

# So small a matrix is multiplied sooner than a sparse one is made.
FEW_CELLS = 30_000


@dataclass(frozen=True, eq=False)
class FewPerRow:
    """Row i has `values[a, i]` in column `index[a, i]`, which rises with a.

    `places` says where the `pattern` keeps the product of each pair of a row's entries.
    """

    values: Array
    index: Indices
    pattern: Pattern
    pairs: list[tuple[int, int]]
    places: Indices

    @classmethod
    def of(cls, values: Array, index: Indices, ends: list[int], columns: int) -> "FewPerRow":
        """`ends` are those of the stages in which the columns can be eliminated."""
        a, b = np.triu_indices(len(index))
        pattern = Pattern(first := index[a], second := index[b], ends, columns)
        return cls(
            values,
            index,
            pattern,
            list(zip(a.tolist(), b.tolist(), strict=True)),
            pattern.places(first, second),
        )

    def times(self, matrix: Array) -> "FewPerRow":
        """With each row's few entries multiplied by this small matrix."""
        return replace(self, values=matrix.T @ self.values)

    def __matmul__(self, u: Array) -> Array:
        return np.asarray(
            np.einsum("ai,ai->i", self.values, u[self.index]) if u.ndim == 1 else self._matrix @ u
        )

    def transposed(self, v: Array) -> Array:
        """A' v."""
        if v.ndim > 1:
            return np.asarray(self._matrix.T @ v)
        return np.asarray(
            np.bincount(self.index.ravel(), (self.values * v).ravel(), self.pattern.size), dtype=float
        )

    def factor(self, W: Array) -> Factor:
        """That of A' W A + I."""
        weighted, products = self.values * W, np.empty(self.places.shape)
        for product, (a, b) in zip(products, self.pairs, strict=True):
            np.multiply(weighted[a], self.values[b], out=product)
        entries = np.bincount(self.places.ravel(), products.ravel(), self.pattern.length).astype(
            float, copy=False
        )
        entries[self.pattern.diagonal] += 1
        return Factor(self.pattern, entries)

    def through(self, factor: Factor) -> Array:
        """The matrix times the inverse of what was factored, at its own entries."""
        product = np.zeros(self.values.shape)
        for entry, (a, b) in zip(factor.inverse[self.places], self.pairs, strict=True):
            product[a] += entry * self.values[b]
            if a != b:
                product[b] += entry * self.values[a]
        return product

    @cached_property
    def _matrix(self) -> Any:
        if self.values.shape[1] * self.pattern.size <= FEW_CELLS:
            matrix = np.zeros((self.values.shape[1], self.pattern.size))
            np.put_along_axis(matrix.T, self.index, self.values, axis=0)
            return matrix
        (few, rows), cells = self.values.shape, (self.values.T.ravel(), self.index.T.ravel())
        return sparse.csr_array((*cells, few * np.arange(rows + 1)), (rows, self.pattern.size))
