"""How one set of random terms lies within another, and how the groupings of one set do."""

from typing import Any

import numpy as np

from lib.hierarchy.mixed.likelihood import State
from lib.inputs.random_terms import RandomTerm
from lib.inputs.rows import Rows
from lib.numerics.arrays import Array, dense
from lib.safeguards.aliasing import find_basis

Terms = tuple[RandomTerm, ...]


def n_columns(terms: Terms) -> int:
    return sum(len(term.names) for term in terms)


def beyond(small: Terms, large: Terms) -> list[str] | None:
    """The terms of the larger set that the smaller lacks, or None if the smaller is no special case of it."""
    pairs = [(one, z) for one in small for z in _blocks(one)]
    if not all(any(_holds(other, one, z) for other in large) for one, z in pairs):
        return None
    return [
        term.text
        for term in large
        if not all(any(_holds(one, term, z) for one in small) for z in _blocks(term))
    ]


def simpler(terms: Terms, rows: Rows) -> dict[str, Terms]:
    """Without each slope that is no part of an interaction, and without each term that has just one part.

    A term such as (0 + f | g) holds an intercept, which stays.
    """
    found: dict[str, Terms] = {}
    for place, term in enumerate(terms):
        parts = term.design.spec.terms
        intercept = term.as_intercept()
        if len(parts) == 1 and len(term.names) > 1 and _holds(term, intercept, dense(intercept.design.X)):
            found[f"{parts[0]} in {term.text}"] = (*terms[:place], intercept, *terms[place + 1 :])
        elif len(parts) == 1:
            found[term.text] = terms[:place] + terms[place + 1 :]
        for part in parts * (len(parts) > 1):
            if part.degree and not any(set(part.factors) < set(other.factors) for other in parts):
                found[f"{part} in {term.text}"] = (
                    *terms[:place],
                    term.without(part, rows),
                    *terms[place + 1 :],
                )
    return found


def shared_variances(top: State, frequencies: Array) -> dict[Any, float]:
    """Two rows in one group share its effects and those of the groups that hold it. A slope counts by its mean part."""
    structure = top.likelihood.structure
    variances = np.average(np.square(top.A.values), axis=1, weights=frequencies)
    parts = [
        (term.grouping, variances[own].sum())
        for term, own in zip(structure.terms, structure.columns, strict=True)
    ]
    shared = {one.name: sum(size for other, size in parts if one.is_nested_in(other)) for one, _ in parts}
    return {**shared, None: float(variances.sum())}


def _blocks(term: RandomTerm) -> list[Array]:
    z = dense(term.design.X)
    return [z] if term.correlated else np.hsplit(z, z.shape[1])


def _holds(term: RandomTerm, other: RandomTerm, z: Array) -> bool:
    """Whether the term can give any covariance to these columns in the other's groups."""
    if term.grouping.count != other.grouping.count or not term.grouping.is_nested_in(other.grouping):
        return False
    return any(len(find_basis(np.hstack([own, z])).kept) == own.shape[1] for own in _blocks(term))
