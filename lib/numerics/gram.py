"""X' W X, where a large fit spends most of its time."""

from functools import reduce

import numpy as np

from lib.numerics.arrays import Array, Function, Matrix, dense, row_blocks


def gram_of(X: Matrix) -> Function:
    """The function from weights to X' diag(weights) X. A dense X also takes a stack of weights."""
    if not isinstance(X, np.ndarray):
        return _sparse_gram_of(X)
    # BLAS has a quicker path for products of up to a million multiplications.
    blocks = row_blocks(len(X), X.shape[1] ** 2, cells=10**6)
    return lambda weights: reduce(np.add, ((X[b].T * weights[..., None, b]) @ X[b] for b in blocks))


def gram(X: Matrix, weights: Array) -> Array:
    return gram_of(X)(weights)


def _sparse_gram_of(X: Matrix) -> Function:
    """The few full columns, such as the intercept, are kept out of the costly sparse product."""
    full = np.bincount(X.indices, minlength=X.shape[1]) > X.shape[0] / 2
    full_columns, by_row = dense(X[:, full]).T.copy(), X[:, ~full]
    by_column = by_row.T.tocsr()

    def weighted_product(weights: Array) -> Array:
        product, weighted = np.empty((len(full), len(full))), by_column.copy()
        weighted.data *= weights[weighted.indices]
        product[np.ix_(~full, ~full)] = dense(weighted @ by_row)
        for place, column in zip(np.flatnonzero(full), full_columns, strict=True):
            product[place] = product[:, place] = (weights * column) @ X
        return product

    return weighted_product
