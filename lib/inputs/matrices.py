"""A model from a design matrix and vectors, checked."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lib.inputs.design import MAX_COLUMNS
from lib.inputs.refusal import refuse
from lib.inputs.response import check_counts, check_support
from lib.numerics.arrays import Array
from lib.theory.families import Family
from lib.theory.links import Link
from lib.theory.model import Model


def model_of(
    X: Any, y: Any, family: Family, link: Link, weights: Any, offset: Any, whole_counts: bool
) -> Model:
    X = sparse.csr_array(X, dtype=float) if hasattr(X, "tocsr") else np.asarray(X, dtype=float)
    if X.ndim != 2 or X.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X must be a matrix of at most {MAX_COLUMNS:,} columns, but its shape is {X.shape}."
        )
    rows: pd.Index = pd.RangeIndex(X.shape[0])
    y, w = _vector(y, "y", rows, np.nan), _vector(weights, "weights", rows, 1.0)
    refuse(~np.isfinite(X @ np.ones(X.shape[1])), rows, "X has a missing or infinite value in <row>.")
    refuse(w < 0, rows, "weights= is <value> in <row>, but must not be negative.", w)
    model = Model(X, y, w, _vector(offset, "offset", rows, 0.0), family, link)
    if not w.all():
        model, rows = model.rows(w > 0), rows[w > 0]
    if not len(rows):
        raise ValueError("There are no rows with a positive weight.")
    check_support(family, model.y, rows, "y", "give y as a proportion, with the trials as weights=")
    if family.discrete and whole_counts:
        remedy = "Give the trials or the exposure as weights=." if weights is None else "Check the row."
        check_counts(family, model.y, model.w, rows, "y", None if weights is None else "weights=", remedy)
    return model


def _vector(values: Any, name: str, rows: pd.Index, default: float) -> Array:
    vector = np.asarray(default if values is None else values, dtype=float)
    if vector.shape not in ((), (len(rows),)):
        raise ValueError(f"{name} has shape {vector.shape}, but X has {len(rows)} rows.")
    vector = vector if vector.ndim else np.full(len(rows), vector)
    refuse(
        ~np.isfinite(vector),
        rows,
        f"{name} is <value> in <row>. Leave out such rows, as lib.glm does.",
        vector,
    )
    return vector
