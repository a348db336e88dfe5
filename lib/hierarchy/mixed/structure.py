"""The random terms as Z and Lambda.

Each column of a term gives a row one entry of Z, in the effect of that row's group. The columns are scaled, and if
they are correlated also centred, so that nothing depends on the units or the origin of a covariate. Lambda is the
symmetric root of their covariance. Its entries theta are free, so a variance of 0 is a point like any other.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import block_diag

from lib.inputs.random_terms import RandomTerm
from lib.numerics.arrays import Array, Indices, dense
from lib.numerics.few_per_row import FewPerRow

# So few effects are quicker to take as one dense matrix, and a dense matrix of the second size takes 300 MB.
FEW_EFFECTS, MOST_DENSE = 64, 6000


@dataclass(frozen=True, eq=False)
class Structure:
    """`columns` has each term's rows of `Z.values`, and `starts` the first effect of each of those.

    The effects that a user sees are `scaling` @ Lambda u.
    """

    terms: tuple[RandomTerm, ...]
    Z: FewPerRow
    columns: list[Indices]
    starts: Indices
    scaling: Array

    @cached_property
    def blocks(self) -> list[Indices]:
        """The sets of columns whose effects are correlated."""
        parts = zip(self.terms, self.columns, strict=True)
        return sorted(
            (block for term, own in parts for block in ([own] if term.correlated else own[:, None])), key=min
        )

    @cached_property
    def axes(self) -> Array:
        """d Lambda / d theta."""
        cells = [cell for block in self.blocks for cell in combinations_with_replacement(block, 2)]
        axes = np.zeros((len(cells), *self.scaling.shape))
        for axis, (a, b) in zip(axes, cells, strict=True):
            axis[a, b] = axis[b, a] = 1
        return axes

    def root(self, theta: Array) -> Array:
        return np.einsum("j,jab->ab", theta[: len(self.axes)], self.axes)

    def along_axes(self, slopes: Array) -> Array:
        """Derivatives in Lambda as derivatives in theta."""
        return np.einsum("jab,ab->j", self.axes, slopes)

    def theta(self, root: Array) -> Array:
        return self.along_axes(root) / self.axes.sum(axis=(1, 2))

    def eigen(self, matrix: Array) -> tuple[Array, Array]:
        """The eigenvalues and vectors of a symmetric matrix, block by block."""
        values, vectors = matrix.diagonal().copy(), np.eye(len(matrix))
        for block in self.blocks:
            if len(block) > 1:
                own = slice(block[0], block[-1] + 1)
                values[own], vectors[own, own] = np.linalg.eigh(matrix[own, own])
        return values, vectors

    def covariance(self, theta: Array) -> Array:
        """That of the effects that a user sees."""
        return (root := self.scaling @ self.root(theta)) @ root.T

    def sums(self, values: Array) -> Array:
        """For each column, the sum of a value over its effects."""
        return np.add.reduceat(values, self.starts) if len(self.starts) else values

    def variation(self, changes: Array, v: Array) -> Array:
        """Z C Z' v for each of some small matrices C, as columns."""
        totals = self.Z.transposed(v)[self.Z.index]
        return np.reshape(
            [(self.Z.values * (change @ totals)).sum(axis=0) for change in changes], (-1, len(v))
        ).T


@lru_cache(maxsize=2)
def structure_of(terms: tuple[RandomTerm, ...], rows: int) -> Structure:
    """The largest grouping comes first, and then those that hold it, since each of their columns is a stage."""
    sizes = [term.grouping.count for term in terms]
    staged: list[int] = []
    left = sum(size * len(term.names) for size, term in zip(sizes, terms, strict=True))
    for t in (
        order := sorted(range(len(terms)), key=lambda t: (-sizes[t] * len(terms[t].names), terms[t].text))
    ):
        if left > FEW_EFFECTS and all(terms[s].grouping.is_nested_in(terms[t].grouping) for s in staged):
            staged.append(t)
            left -= sizes[t] * len(terms[t].names)
    if left > MOST_DENSE:
        crossed = next(terms[t] for t in order if t not in staged)
        raise ValueError(
            f"{crossed.text} is too large to fit. The terms that are crossed with {terms[staged[0]].text} have "
            f"{left:,} effects, and the limit is {MOST_DENSE:,}. If the groups are nested, write (1 | a/b)."
        )
    order = staged + [t for t in order if t not in staged]
    owners = np.array([t for t in order for _ in terms[t].names], dtype=np.intp)
    ends = np.cumsum([0, *(sizes[t] for t in owners)])
    scalings = [_scaling(terms[t]) for t in order]
    values = np.vstack(
        [
            np.empty((0, rows)),
            *(S.T @ dense(terms[t].design.X).T for t, S in zip(order, scalings, strict=True)),
        ]
    )
    index = ends[:-1, None] + np.reshape([terms[t].grouping.codes for t in owners], (-1, rows)).astype(
        np.intp
    )
    Z = FewPerRow.of(values, index, ends[1:][np.isin(owners, staged)].tolist(), int(ends[-1]))
    columns = [np.flatnonzero(owners == t) for t in range(len(terms))]
    return Structure(terms, Z, columns, ends[:-1], block_diag(np.zeros((0, 0)), *scalings))


def _scaling(term: RandomTerm) -> Array:
    z = dense(term.design.X)
    if term.correlated and z.shape[1] > 1:
        return np.asarray(np.linalg.inv(np.linalg.qr(z, mode="r")) * np.sqrt(len(z)))
    return np.diag(np.square(z).mean(axis=0) ** -0.5)
