"""X' W X, where a large fit spends most of its time."""

from functools import partial, reduce

import numpy as np

from lib.numerics.arrays import Array, Function, Mask, Matrix, blocks, dense

# BLAS has a quicker path for products of up to this many multiplications.
SMALL_PRODUCT = 10**6


def gram(X: Matrix, weights: Array) -> Array:
    """X' diag(weights) X. A dense X also takes a stack of weights."""
    if not isinstance(X, np.ndarray):
        return gram_of(X)(weights)
    parts = blocks(len(X), X.shape[1] ** 2, SMALL_PRODUCT, least=1024)
    return reduce(np.add, [(X[rows].T * weights[..., None, rows]) @ X[rows] for rows in parts])


def gram_of(X: Matrix) -> Function:
    """`gram` for many weights in turn. A sparse X is split once into its few full columns and the rest."""
    if isinstance(X, np.ndarray):
        return partial(gram, X)
    full = np.bincount(X.indices, minlength=X.shape[1]) > X.shape[0] / 2
    rest = X[:, ~full]
    return partial(_sparse_gram, X, full, dense(X[:, full]).T.copy(), rest, rest.T.tocsr())


def _sparse_gram(
    X: Matrix, full: Mask, columns: Array, rest: Matrix, rest_T: Matrix, weights: Array
) -> Array:
    product, weighted = np.empty((len(full), len(full))), rest_T.copy()
    weighted.data *= weights[weighted.indices]
    product[np.ix_(~full, ~full)] = dense(weighted @ rest)
    for place, column in zip(np.flatnonzero(full), columns, strict=True):
        product[place] = product[:, place] = (weights * column) @ X
    return product
