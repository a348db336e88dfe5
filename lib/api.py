"""The ways to fit a generalized linear model: from a formula, from arrays, and one iterate at a time."""

from collections.abc import Iterator
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from lib.inputs.columns import Column, Data
from lib.inputs.design import MAX_COLUMNS
from lib.inputs.problem import prepare
from lib.inputs.refusal import refuse
from lib.inputs.response import check_counts, check_response, family_and_link
from lib.numerics.arrays import Array, Matrix
from lib.results.estimates import Estimates
from lib.results.inference import GLMFit
from lib.safeguards import notices
from lib.safeguards.aliasing import find_basis
from lib.safeguards.solver import iterates, solve
from lib.safeguards.starts import first_guess
from lib.theory.families import Family
from lib.theory.likelihood import Model
from lib.theory.links import Link

Result = TypeVar("Result", bound=Estimates)


def glm(
    formula: str,
    data: Data,
    family: str | Family = "normal",
    link: str | Link | None = None,
    *,
    trials: Column | None = None,
    exposure: Column | None = None,
    weights: Column | None = None,
    frequencies: Column | None = None,
    offset: Column | None = None,
    dispersion: float | str | None = None,
    size: float | None = None,
) -> GLMFit:
    """Fits g(mu) = offset + X beta, where Y has mean mu and variance sigma^2 V(mu) / w.

    With `trials` or `exposure` the response is a count, and Y is that count per trial or unit. With `weights` the
    response is the mean Y itself. `frequencies` counts the observations that a row stands for. Each is a column's
    name, an expression such as "log(t)", or an array.

    `dispersion` is sigma^2: by default 1 for counts and otherwise estimated. Give a known value, or "pearson" for
    quasi-likelihood. `size` is the known size of a negative binomial.

    >>> import lib
    >>> glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses").coef.round(5).to_dict()
    {'Intercept': -3.24793, 'dose': 0.00639}
    """
    family, link = family_and_link(family, link, size)
    known = _known_dispersion(family, dispersion)
    given = {
        "trials": trials,
        "exposure": exposure,
        "weights": weights,
        "frequencies": frequencies,
        "offset": offset,
    }
    problem = prepare(formula, data, family, link, given, whole_counts=known == 1)
    return _announced(GLMFit(solve(problem.model), problem.design.names, problem.n_used, known, problem))


def glm_fit(
    X: Matrix,
    y: ArrayLike,
    family: str | Family = "normal",
    link: str | Link | None = None,
    *,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    dispersion: float | str | None = None,
    size: float | None = None,
) -> Estimates:
    """`glm` for a design matrix, dense or sparse, that already has its column of ones. y is a mean with `weights`.

    >>> glm_fit([[1, 0], [1, 1]], [0.5, 0.75], "binomial", weights=[4, 4]).coef.round(4).abs().tolist()
    [0.0, 1.0986]
    """
    family, link = family_and_link(family, link, size)
    known = _known_dispersion(family, dispersion)
    model = _model(X, y, family, link, weights, offset, whole_counts=known == 1)
    columns = X.columns if isinstance(X, pd.DataFrame) else pd.RangeIndex(model.X.shape[1])
    return _announced(Estimates(solve(model), columns, len(model.w), known))


class Step(NamedTuple):
    """An iterate: beta, its means and deviance, the score there, and how often the step to it was halved."""

    coef: Array
    fitted: Array
    deviance: float
    score: Array
    halvings: int
    converged: bool


def irls(
    X: Matrix,
    y: ArrayLike,
    family: str | Family = "normal",
    link: str | Link | None = None,
    *,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    start: ArrayLike | None = None,
    size: float | None = None,
) -> Iterator[Step]:
    """The iterates beta + (X' W X)^-1 score behind `glm_fit`, from the start onwards.

    After six of them the observed information takes over from the expected; under the canonical link the two are
    the same. `converged` says that the deviance has stopped falling, as it also does under separation.

    >>> [round(step.deviance, 3) for step in irls([[1], [1]], [1, 3], "poisson", start=[0])][:4]
    [2.592, 1.465, 1.054, 1.046]
    """
    model = _model(X, y, *family_and_link(family, link, size), weights, offset, whole_counts=False)
    if find_basis(model.X).null.size:
        raise ValueError(
            "The columns of X are linearly dependent. Leave out the aliased ones, as glm_fit does."
        )
    with np.errstate(all="ignore"):
        point = first_guess(model) if start is None else np.asarray(start, dtype=float)
        if point.shape != model.X.shape[1:] or np.isinf(model.deviance(point)):
            raise ValueError(f"start= must be {model.X.shape[1]} coefficients that give valid means.")
        path = list(iterates(model, point))
    for beta, local, _, _, converged, halvings in path:
        mu = model.link.mean(model.predictor(beta))
        yield Step(beta, mu, float(local.deviance), local.score, halvings, bool(converged))


def _announced(fit: Result) -> Result:
    for note in fit.notes:
        notices.warn(note)
    return fit


def _known_dispersion(family: Family, dispersion: float | str | None) -> float | None:
    if dispersion is None:
        return 1.0 if family.discrete else None
    if isinstance(dispersion, Real) and dispersion is not True and 0 < float(dispersion) < np.inf:
        return float(dispersion)
    if str(dispersion).lower() != "pearson":
        raise ValueError(f"dispersion= must be a positive number or 'pearson', not {dispersion!r}.")
    return None


def _model(
    X: Any, y: Any, family: Family, link: Link, weights: Any, offset: Any, whole_counts: bool
) -> Model:
    X = sparse.csr_array(X, dtype=float) if hasattr(X, "tocsr") else np.asarray(X, dtype=float)
    if X.ndim != 2 or X.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X must be a matrix of at most {MAX_COLUMNS:,} columns, but its shape is {X.shape}."
        )
    rows: pd.Index = pd.RangeIndex(X.shape[0])
    y, w, offset = (
        _vector(y, "y", rows),
        _vector(weights, "weights", rows, 1.0),
        _vector(offset, "offset", rows, 0.0),
    )
    refuse(~np.isfinite(X @ np.ones(X.shape[1])), rows, "X has a missing or infinite value in <row>.")
    refuse(w < 0, rows, "weights= is <value> in <row>, but must not be negative.", w)
    model = Model(X, y, w, offset, family, link)
    if not w.all():
        model, rows = model.rows(w > 0), rows[w > 0]
    if not len(rows):
        raise ValueError("There are no rows with a positive weight.")
    check_response(family, model.y, rows, "y", size="weights=, and give y as a proportion")
    if family.discrete and whole_counts:
        check_counts(
            family,
            model.y,
            model.w,
            rows,
            "y",
            None if weights is None else "weights=",
            "Give the trials or the exposure as weights=.",
        )
    return model


def _vector(values: Any, name: str, rows: pd.Index, default: float = np.nan) -> Array:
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
