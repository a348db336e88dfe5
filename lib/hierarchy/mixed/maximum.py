"""The maximum of a mixed model's likelihood: first the size of each variance, then quasi-Newton steps."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lib.hierarchy.mixed.likelihood import Likelihood, State
from lib.numerics.arrays import Array
from lib.numerics.matrices import principal_axes, solve
from lib.numerics.newton import step_from
from lib.safeguards.solution import ConvergenceError
from lib.theory.irls import step_with_halving

# Falls in deviance. The first leaves the estimates a millionth of a standard error off, the second will do if
# rounding allows no less, and above the third it pays to compute the information anew.
SETTLED, STALLED, FAR = 1e-12, 1e-7, 1.0
MOST_STEPS, MOST_RESTARTS = 200, 5
# Every so many steps the information is taken from differences, of this many standard errors.
PATIENCE, DIFFERENCE = 20, 2e-5
# A standard deviation is rescaled while it is off by the first factor, and by no more than the second at a time.
ROUGHLY, BOLDEST, MOST_RESCALINGS = 1.5, 20.0, 15
# Effects that amount to fewer parameters than the first are a variance of 0. The second is a step aside from there.
NO_EFFECTS, BESIDE = 1e-5, 0.02
# No step changes a parameter of the family, or a row's eta on a log scale, by more than this.
LONGEST_STEP = 3.0


def first_state(likelihood: Likelihood, beta: Array) -> State:
    """The plain model's scatter is shared out, and then rescaled by MacKay's rule, sum u^2 / effective df."""
    model, structure, scatter = likelihood.model, likelihood.structure, likelihood.scatter
    value, columns = scatter.start(model, model.predictor(beta)), len(structure.starts)
    variance = 0.5 if model.family.discrete else scatter.dispersion(value) / scatter.weights.mean()
    theta = structure.theta(np.eye(columns) * np.sqrt(variance / max(columns, 1)))
    state = likelihood.at(np.concatenate([theta, value, [] if model.linear else beta]))
    for _ in range(MOST_RESCALINGS):
        u, df = state.modes.u, state.effective_df.diagonal()
        factors = np.clip(np.nan_to_num(np.sqrt(structure.sums(u**2) / df), nan=1), 1 / BOLDEST, BOLDEST)
        ratio = (state.modes.deviance - u @ u) / max(scatter.frequencies.sum() - df.sum() - len(beta), 1)
        value = scatter.rescaled(state.value, max(float(ratio), BOLDEST**-4))
        _refuse_exact_fit(likelihood, value)
        # A variance on its way to 0 is left to Newton's method.
        off = np.append(
            np.where(df > 1, np.abs(np.log(factors)), np.log(factors)), np.abs(value - state.value) / 2
        )
        if not off.max(initial=0) > np.log(ROUGHLY):
            break
        beta = beta if model.linear else state.beta + solve(state.fixed.information, state.modes.s @ model.X)
        point = np.concatenate([structure.theta(state.root * factors), value, [] if model.linear else beta])
        if not (trial := likelihood.at(point, state)).deviance < state.deviance:
            break
        state = trial
    return state


def maximise(state: State) -> State:
    for _ in range(MOST_RESTARTS):
        state, is_top = _on_the_boundary(climb(state, state.likelihood.at, _longest))
        if is_top:
            break
    return state


def _on_the_boundary(state: State) -> tuple[State, bool]:
    """Makes a vanishing variance exactly 0. That is level ground even if the likelihood rises from there, so it is
    looked at from beside, and the search goes on from there if it does."""
    likelihood, structure = state.likelihood, state.likelihood.structure
    sizes, vectors = structure.eigen(state.root)
    null = np.einsum("ac,ab,bc->c", vectors, state.effective_df, vectors) < NO_EFFECTS
    no_excess = likelihood.scatter.vanishes(state.value)
    if not (null.any() or no_excess):
        return state, True

    def moved(distance: float) -> State:
        root = vectors * np.where(null, distance / np.sqrt(state.modes.W.sum()), sizes) @ vectors.T
        value = [distance / 10] if no_excess else state.value
        return likelihood.at(
            np.concatenate([structure.theta(root), value, state.point[likelihood.n_others :]]), state
        )

    by_root, by_rest = (beside := moved(BESIDE)).slopes
    slopes = structure.eigen(vectors.T @ (by_root + by_root.T) @ vectors * np.outer(null, null))[0]
    if slopes.min(initial=0) < 0 or (no_excess and by_rest[0] < 0):
        return beside, False
    top = moved(0)
    top.beside = beside
    return top, True


def climb(
    state: Any, at: Callable[..., Any], longest: Callable[[Any, Array], float], settled: float = SETTLED
) -> Any:
    """Newton's steps with the state's own `information`, which near the top is corrected by BFGS's update."""
    information, before = state.information(), np.inf
    for count in range(1, MOST_STEPS):
        step = solve(information, state.score)
        fall = step @ state.score
        if not np.isfinite(state.deviance + fall):
            break
        if fall < settled or before <= fall < STALLED:
            return state
        step /= max(longest(state, step) / LONGEST_STEP, 1)
        start = step_from(state.point, state, step, step @ state.score)
        _, new, halvings = step_with_halving(lambda point: at(point, state), start)  # noqa: B023
        moved, change = new.point - state.point, state.score - new.score
        if count % PATIENCE == 0:
            values, vectors = principal_axes(differenced(new, at, information))
            information = np.linalg.inv(vectors / np.maximum(np.abs(values), 1e-10) @ vectors.T)
        elif fall > FAR or (halvings > 1 and count < PATIENCE):
            information = new.information()
        elif (curvature := moved @ change) > 0:
            expected = information @ moved
            information = (
                information
                + np.outer(change, change) / curvature
                - np.outer(expected, expected) / (moved @ expected)
            )
        state, before = new, fall
    error = ConvergenceError(
        "The mixed model found no maximum. Look for extreme values in the covariates, the response and the offset."
    )
    error.deviance = state.deviance if np.isfinite(state.deviance) else None
    raise error


def neighbours(
    state: Any, at: Callable[..., Any], information: Array, multiple: float = 1.0
) -> tuple[Array, Any]:
    """A short step along each axis, and the states at their ends, one at a time."""
    steps = multiple * DIFFERENCE / np.sqrt(information.diagonal())
    return steps, (at(state.point + move, state) for move in np.diag(steps))


def differenced(state: Any, at: Callable[..., Any], information: Array) -> Array:
    """The observed information, from differences of the score. The `information` given sets their size."""
    steps, ends = neighbours(state, at, information)
    slopes = np.reshape([state.score - end.score for end in ends], information.shape) / steps[:, None]
    return np.asarray((slopes + slopes.T) / 2)


def _longest(state: State, step: Array) -> float:
    likelihood = state.likelihood
    _refuse_exact_fit(likelihood, state.value)
    value = np.abs(step[likelihood.n_theta : likelihood.n_others]) / likelihood.scatter.unit(state.value)
    if likelihood.model.linear:
        return float(value.max(initial=0))
    moves = [
        value,
        np.abs(likelihood.model.X @ step[likelihood.n_others :]),
        np.abs(step[: likelihood.n_theta]),
    ]
    return max(float(move.max(initial=0)) for move in moves)


def _refuse_exact_fit(likelihood: Likelihood, value: Array) -> None:
    scatter = likelihood.scatter
    if not scatter.dispersion(value) > scatter.least_dispersion:
        raise ValueError(
            "The terms fit every row exactly, so the dispersion would be 0. Leave out the finest random term, "
            "or give the known dispersion=."
        )
