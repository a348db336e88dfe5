"""The design matrix of a formula's terms. Its columns and their names are those that formulaic would give."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from formulaic.parser.types import Term
from scipy import sparse

from lib.inputs.coding import Coding, learn_coding
from lib.inputs.columns import Values
from lib.inputs.formula import INTERCEPT, ModelFormula
from lib.numerics.arrays import Array, Matrix

MAX_COLUMNS = 5000
# Sparse arithmetic pays once a design has this many cells, and this many for each that is not zero.
_SPARSE_CELLS, _SPARSE_RATIO = 200_000, 8

# Factors whose columns are multiplied together, each with whether it is reduced by a column.
Product: TypeAlias = tuple[tuple[Coding, bool], ...]


@dataclass(frozen=True, eq=False)
class Spec:
    """All that the fit's rows have fixed about a design."""

    terms: list[Term]
    codings: dict[str, Coding]

    def codings_of(self, term: Term) -> list[Coding]:
        return [self.codings[factor.expr] for factor in term.factors if factor.expr in self.codings]

    @cached_property
    def products(self) -> list[tuple[Term, Product]]:
        """The blocks of columns. Each term adds what it spans and the terms before it do not."""
        spanned: set[frozenset[tuple[Coding, bool]]] = set()
        products: list[tuple[Term, Product]] = []
        for term in self.terms:
            choices = [
                [(c, True), None] if c.spans_intercept else [(c, False)] for c in self.codings_of(term)
            ]
            parts = [tuple(filter(None, choice)) for choice in itertools.product(*choices)]
            products += [
                (term, product) for product in _merged([p for p in parts if frozenset(p) not in spanned])
            ]
            spanned.update(map(frozenset, parts))
        return products

    @cached_property
    def columns(self) -> dict[Term, list[str]]:
        """The names of each term's columns, in which its first factor varies fastest."""
        factors = [(term, [c.names(reduced) for c, reduced in product]) for term, product in self.products]
        if (count := sum(math.prod(map(len, names)) for _, names in factors)) > MAX_COLUMNS:
            widest, _ = max(factors, key=lambda block: math.prod(map(len, block[1])))
            raise ValueError(
                f"The design would have {count:,} columns, and the limit is {MAX_COLUMNS:,}. Most come from "
                f"'{widest}': is it an identifier, or a number taken as a factor? Leave it out of the formula, or "
                "make it the groups= of lib.hierarchical."
            )
        columns: dict[Term, list[str]] = {term: [] for term in self.terms}
        for term, names in factors:
            columns[term] += [":".join(parts[::-1]) or INTERCEPT for parts in itertools.product(*names[::-1])]
        return columns

    @property
    def names(self) -> pd.Index:
        return pd.Index([name for names in self.columns.values() for name in names], dtype=object)

    def at(self, columns: Mapping[str, Values], index: pd.Index, only: Term | None = None) -> Matrix:
        """The design of the fit's rows or of new ones, or its columns for one term."""
        if not len(index):
            return np.empty((0, len(self.names)))
        used = dict.fromkeys(c for term, product in self.products for c, _ in product if only in (None, term))
        return self.matrix({c: c.encode(c.expression.at(columns), index) for c in used}, len(index), only)

    def matrix(self, encoded: Mapping[Coding, Any], rows: int, only: Term | None = None) -> Matrix:
        width = sum(len(names) for term, names in self.columns.items() if only in (None, term))
        blocks = [
            (product, math.prod(float(f.expr) for f in term.factors if f.expr not in self.codings))
            for term, product in self.products
            if only in (None, term)
        ]
        filled = sum(math.prod(c.width for c, _ in product if not c.is_labels) for product, _ in blocks)
        if width > _SPARSE_RATIO * filled and max(rows, width) * width > _SPARSE_CELLS:
            return _sparse(blocks, encoded, rows, filled)
        return _dense(blocks, encoded, rows)


@dataclass(frozen=True, eq=False)
class Design:
    X: Matrix
    spec: Spec
    names: pd.Index


def build(formula: ModelFormula, columns: Mapping[str, Values], index: pd.Index) -> Design:
    encoded = dict(learn_coding(name, written, columns, index) for name, written in formula.factors.items())
    spec = Spec(formula.terms, {coding.name: coding for coding in encoded})
    design = Design(spec.matrix(encoded, len(index)), spec, spec.names)
    if not design.names.is_unique:
        twice = design.names[design.names.duplicated()][0]
        raise ValueError(f"Two coefficients would be named '{twice}'. Rename the column or the level.")
    return design


def _merged(products: list[Product]) -> list[Product]:
    """Joins a product P and P times a reduced factor into P times the whole factor, for as long as it can."""
    kept: list[Product] = []
    for product in sorted(products, key=len):
        for other in kept:
            extra = set(product) - set(other)
            if len(product) == len(other) + 1 and len(extra) == 1 and all(reduced for _, reduced in extra):
                whole = tuple(
                    (coding, reduced and (coding, reduced) not in extra) for coding, reduced in product
                )
                kept = _merged([*(p for p in kept if p != other), whole])
                break
        else:
            kept.append(product)
    return kept


def _crossed(fast: Array, slow: Array) -> Array:
    return (slow[:, None] * fast).reshape(-1, slow.shape[1])


def _dense(blocks: list[tuple[Product, float]], encoded: Mapping[Coding, Any], rows: int) -> Array:
    columns = [np.empty((0, rows))]
    for product, multiplier in blocks:
        parts = [
            c.matrix(reduced, False).T.take(encoded[c], axis=1)
            if c.is_labels
            else encoded[c][c.kept(reduced)]
            for c, reduced in product
        ]
        if multiplier != 1 or not parts:
            parts.append(np.broadcast_to(float(multiplier), (1, rows)))
        columns.append(reduce(_crossed, parts))
    return np.concatenate(columns).T


def _sparse(
    blocks: list[tuple[Product, float]], encoded: Mapping[Coding, Any], rows: int, filled: int
) -> Matrix:
    """A column for every combination of fields, times the Kronecker products of the coding matrices."""
    values, places = np.empty((rows, filled)), np.empty((rows, filled), dtype=np.int32)
    codings: list[Any] = []
    start = 0
    for product, multiplier in blocks:
        value, place = np.ones((1, 1)), np.array([[sum(coding.shape[0] for coding in codings)]])
        combined: Any = multiplier * sparse.eye_array(1)
        for coding, reduced in product:
            stride = combined.shape[0]
            if coding.is_labels:
                place = place + stride * encoded[coding]
            else:
                value = _crossed(value, encoded[coding])
                place = np.concatenate([place + stride * field for field in range(coding.width)])
            combined = sparse.kron(coding.matrix(reduced, True), combined, format="csr")
        values[:, start : start + len(value)], places[:, start : start + len(value)] = value.T, place.T
        start += len(value)
        codings.append(combined)
    cells = values.ravel(), places.ravel(), np.arange(0, values.size + 1, filled, dtype=np.int32)
    coded = sparse.block_diag(codings, format="csr")
    X = sparse.csr_array(sparse.csr_array(cells, shape=(rows, coded.shape[0])) @ coded)
    X.sort_indices()
    return X
