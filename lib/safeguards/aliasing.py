"""Which columns of a design matrix carry information, and a well-conditioned basis for them."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from lib.numerics.arrays import Array, Indices, Mask, Matrix, blocks, dense
from lib.numerics.matrices import cholesky

# A column is aliased when less than this is left of it, relative to the columns that reproduce it.
ROUNDING = 1e-12
# The smallest eigenvalue of the scaled X'X at which the normal equations keep nine digits.
WELL_CONDITIONED = 1e-6
# A column's share of a linear relation, and a row's share of a null direction, that are rounding error.
NO_SHARE, ESTIMABLE = 1e-10, 1e-8


class Basis(NamedTuple):
    """`X` is the design times `to_beta`. The design maps the columns of `null` to zero."""

    X: Matrix
    kept: Indices
    to_beta: Array
    from_beta: Array
    null: Array

    def estimable(self, rows: Matrix) -> Mask:
        """Whether the data determine x' beta, for each row x."""
        return np.asarray((np.abs(rows @ self.null) <= ESTIMABLE * (abs(rows) @ np.abs(self.null))).all(-1))


def find_basis(X: Matrix) -> Basis:
    """Keeps each column that is no linear combination of the columns before it."""
    n, p = X.shape
    identity = np.eye(p)
    stride = n // max(50 * p, 2000)
    if stride > 1 and _well_conditioned(_cross_product(X[:: stride | 1])):
        return Basis(X, np.arange(p), identity, identity, identity[:, :0])
    product = _cross_product(X)
    kept = np.flatnonzero(np.diag(product) > 0)
    null = np.delete(identity, kept, axis=1)
    if not _well_conditioned(product[kept][:, kept]):
        kept, R, null = _independent_columns(_triangular_factor(X))
        if not _well_conditioned(product[kept][:, kept]):
            to_beta, from_beta = np.zeros((p, len(kept))), np.zeros((len(kept), p))
            to_beta[kept], from_beta[:, kept] = solve_triangular(R, np.eye(len(kept))), R
            return Basis(X @ to_beta, kept, to_beta, from_beta @ _absorbing(null, kept), null)
    columns = X if len(kept) == p else X[:, kept]
    return Basis(columns, kept, identity[:, kept], _absorbing(null, kept)[kept], null)


def _absorbing(null: Array, kept: Indices) -> Array:
    """Moves the aliased coefficients onto the kept ones, leaving X beta as it is."""
    moved = np.eye(len(null))
    if null.size:
        moved[:, np.delete(np.arange(len(null)), kept)] -= null
    return moved


def _cross_product(X: Matrix) -> Array:
    return dense(X.T @ X)


def _well_conditioned(product: Array) -> bool:
    return cholesky(product - WELL_CONDITIONED * np.diag(np.diag(product))) is not None


def _triangular_factor(X: Matrix) -> Array:
    R = np.zeros((0, X.shape[1]))
    for block in blocks(X.shape[0], X.shape[1], least=max(1024, 4 * X.shape[1])):
        R = np.asarray(np.linalg.qr(np.vstack([R, dense(X[block])]), mode="r"))
    return R


def _independent_columns(columns: Array) -> tuple[Indices, Array, Array]:
    """Gram-Schmidt from left to right: the columns kept, their triangular factor, and the null space."""
    p = columns.shape[1]
    lengths = np.linalg.norm(columns, axis=0)
    Q, R, inverse = np.zeros((p, len(columns))), np.zeros((p, p)), np.zeros((p, p))
    kept: list[int] = []
    null = []
    for j, column in enumerate(columns.T):
        rank = len(kept)
        along = Q[:rank] @ column
        along += Q[:rank] @ (column - along @ Q[:rank])  # a second pass restores orthogonality
        rest = column - along @ Q[:rank]
        left, coefficients = np.linalg.norm(rest), inverse[:rank, :rank] @ along
        shares = np.abs(coefficients) * lengths[kept]
        if left > ROUNDING * (lengths[j] + shares.sum()):
            Q[rank], R[:rank, rank], R[rank, rank] = rest / left, along, left
            inverse[:rank, rank], inverse[rank, rank] = -coefficients / left, 1 / left
            kept.append(j)
        else:
            relation = np.zeros(p)
            relation[j], relation[kept] = 1, np.where(shares > NO_SHARE * shares.sum(), -coefficients, 0.0)
            null.append(relation)
    return np.array(kept, dtype=int), R[: len(kept), : len(kept)], np.reshape(null, (len(null), p)).T
