"""Symmetric matrices that should be positive definite, such as an information. Each may be a stack."""

from contextlib import suppress

import numpy as np

from lib.numerics.arrays import TINY, Array, Values

# An eigenvalue of a matrix with unit diagonal that rounding alone can give.
ROUNDED_EIGENVALUE = 1e-15
SMALL_HALF = 32


def cholesky(matrix: Array) -> Array | None:
    """The lower triangular L with L L' = matrix, or None if the matrix is not positive definite."""
    try:
        factor = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
    return np.asarray(factor) if np.isfinite(factor).all() else None  # In a browser NumPy raises nothing.


def solve(matrix: Array, vector: Array) -> Array:
    """matrix^-1 vector. A negative eigenvalue is taken as positive, so that a Newton step leads downhill."""
    with suppress(np.linalg.LinAlgError):
        if cholesky(matrix) is not None:
            solution = _finite(np.linalg.solve(matrix, vector[..., None])[..., 0])
            downhill = ((solution * vector).sum(-1) >= 0).all()  # It may not be for a barely singular matrix.
            if downhill:
                return solution
    values, vectors = principal_axes(matrix)
    along = (vector[..., None, :] @ vectors)[..., 0, :] / np.maximum(np.abs(values), ROUNDED_EIGENVALUE)
    return _finite((vectors @ along[..., None])[..., 0])


def principal_axes(matrix: Array) -> tuple[Array, Array]:
    """Eigenvalues, rising, of the matrix scaled to a unit diagonal, and their directions (columns)."""
    matrix = _finite(matrix)
    diagonal = np.abs(np.diagonal(matrix, axis1=-2, axis2=-1))
    scale = np.where(diagonal > TINY**0.5, diagonal, 1.0) ** -0.5
    values, vectors = np.linalg.eigh(matrix * scale[..., None] * scale[..., None, :])
    return values, vectors * scale[..., None]


def inverse_root(matrix: Array) -> Array | None:
    """S with S S' = matrix^-1, the form of a covariance that loses the fewest digits; None if there is none."""
    factor = cholesky(matrix)
    return None if factor is None else np.asarray(np.linalg.inv(factor), dtype=float).swapaxes(-1, -2)


def invert_lower(L: Array) -> Array:
    """Overwrites a lower triangular matrix with its inverse, by halves, so that the work is in matrix products."""
    if (half := len(L) // 2) < SMALL_HALF:
        L[:] = np.tril(np.linalg.inv(L))
    else:
        L[half:, :half] = -(invert_lower(L[half:, half:]) @ L[half:, :half]) @ invert_lower(L[:half, :half])
    return L


def _finite(values: Values) -> Array:
    return np.where(np.isfinite(values), values, 0.0)
