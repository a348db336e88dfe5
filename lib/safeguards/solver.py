"""Iteratively reweighted least squares: the one solver behind fits, profiles and refits."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from lib.numerics.arrays import Array, Mask, Matrix, dense, spread_sample
from lib.numerics.newton import Iterate, Quadratic, descend, inverse_root, newton_step, principal_axes
from lib.safeguards.aliasing import Basis, find_basis
from lib.safeguards.edges import face, follow_barrier, near_edge, open_edges
from lib.safeguards.separation import Separation, find_separation
from lib.safeguards.starts import first_guess, guess_from_data, scattered_guesses
from lib.theory.likelihood import Model

SCORING_STEPS = 6
NEWTON_STEPS = 300


class ConvergenceError(ArithmeticError):
    """The iterations ended neither at a maximum nor at a limit that could be identified.

    `deviance` is where the deviance settled if only the coefficients failed to, and otherwise None.
    """

    deviance: float | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    """The maximum of a model's likelihood, or the limit in which its supremum is reached.

    `beta` is finite: 0 for an aliased column, and under `separation` the fit to the remaining rows.
    `root` @ `root`.T is the inverse of the expected information. `pinned` is eta in the rows on a finite edge.
    """

    model: Model
    basis: Basis
    beta: Array
    root: Array
    deviance: float
    separation: Separation | None = None
    pinned: Array | None = None

    @property
    def on_boundary(self) -> bool:
        return self.separation is not None or self.pinned is not None

    @cached_property
    def eta(self) -> Array:
        eta = self.model.predictor(self.beta)
        if self.separation:
            eta = np.where(self.separation.sides == 0, eta, np.copysign(np.inf, self.separation.sides))
        return eta if self.pinned is None else np.where(np.isnan(self.pinned), eta, self.pinned)

    def estimate(self, rows: Matrix) -> tuple[Array, Array]:
        """x' beta and its standard error at dispersion 1, for each row x; +-inf or NaN where they do not exist."""
        value, se = rows @ self.beta, np.linalg.norm(rows @ self.root, axis=1)
        if self.separation:
            limits = self.separation.limits(rows[:, self.basis.kept])
            value, se = value + limits, np.where(limits == 0, se, np.nan)
        return value, se if self.pinned is None else np.full(len(se), np.nan)


def iterates(model: Model, start: Array, steps: int = NEWTON_STEPS) -> Iterator[Iterate]:
    """Fisher scoring and then, if that is slow to converge, Newton's method on the observed information."""
    for count, iterate in enumerate(descend(_evaluator(model, observed=False), start, model.resolution)):
        if iterate.converged.all():
            yield iterate
            return
        if count == SCORING_STEPS:
            break
        yield iterate
    yield from islice(descend(_evaluator(model, observed=True), iterate.point, model.resolution), steps)


def _evaluator(model: Model, observed: bool) -> Callable[[Array], Quadratic]:
    """`model.evaluate`, which in a stack passes over the fits that have not moved since the last call."""
    last: tuple[Array, Quadratic] | None = None

    def evaluate(points: Array) -> Quadratic:
        nonlocal last
        if last is None or (moved := (points != last[0]).any(axis=1)).all():
            local = model.evaluate(points, observed)
        else:
            local = Quadratic(*map(np.copy, last[1]))
            fresh = replace(model, y=model.y[moved]).evaluate(points[moved], observed)
            for whole, part in zip(local, fresh, strict=True):
                whole[moved] = part
        last = points, local
        return local

    return evaluate if model.y.ndim > 1 else partial(model.evaluate, observed=observed)


def minimise(model: Model, start: Array, steps: int = NEWTON_STEPS) -> Iterate:
    return deque(iterates(model, start, steps), maxlen=1)[0]


def guess_count(model: Model) -> int:
    """How many further starts to try: none if the likelihood is concave, and fewer as each gets costly."""
    n, p = model.X.shape
    return 0 if model.concave or not p else int(min(48, 2e8 // (n * (p + 10) ** 2)))


def lowest_minimum(model: Model, start: Array, guesses: int, steps: int = NEWTON_STEPS) -> Iterate:
    """Where the likelihood may have several maxima, the best of those reached from scattered starts."""
    found = minimise(model, start, steps)
    if not guesses or np.isinf(found.local.deviance).all():
        return found
    searched = replace(model, X=dense(model.X))
    starts = scattered_guesses(searched, found.point, guesses)
    others = minimise(replace(searched, y=np.tile(model.y, (guesses, 1))), starts, min(steps, 40))
    deviances = others.local.deviance.reshape(guesses, -1)
    best = others.point.reshape(guesses, deviances.shape[1], -1)[
        deviances.argmin(0), np.arange(deviances.shape[1])
    ]
    better = deviances.min(0) < found.local.deviance * (1 - 1e-9) - model.resolution
    if not better.any():
        return found
    return minimise(model, np.where(better[:, None], best, found.point).reshape(start.shape), steps)


@np.errstate(all="ignore")
def solve(model: Model, start: Array | None = None) -> Solution:
    """Maximises the likelihood. `start` is only a hint."""
    basis = find_basis(model.X)
    reduced = model if basis.X is model.X else replace(model, X=basis.X)
    start = _pilot(reduced) if start is None else basis.from_beta @ start
    has_edges = bool(open_edges(reduced))
    # Against an edge the steps only shrink, so the barrier takes over early.
    search = partial(
        lowest_minimum,
        reduced,
        guesses=guess_count(reduced),
        steps=10 if has_edges else NEWTON_STEPS,
    )
    found = None if start is None else search(start)
    if found is None or not found.converged:
        found = search(first_guess(reduced))

    beta, deviance, pinned = found.point, float(found.local.deviance), None
    if has_edges and (not found.converged or near_edge(reduced, beta)):
        beta, pinned = follow_barrier(reduced, (beta + first_guess(reduced)) / 2, minimise)
        deviance = float(reduced.deviance(beta))
    slack = 1e-2 * (deviance + 1) if model.family.discrete and unsettled(reduced, found) else 1e-8 * deviance
    if limit := _separated(model, basis, beta, deviance, slack):
        return limit
    if pinned is not None:
        if not np.isnan(pinned).all():
            return _on_edge(model, basis, reduced, beta, pinned)
        found = minimise(reduced, beta)
    return _interior(model, basis, reduced, found)


def unsettled(model: Model, found: Iterate) -> Mask:
    """Unconverged, or halted by a singular information: how separation ends under a heavy-tailed link."""
    if model.link is model.family.canonical_link or not found.point.shape[-1]:
        return ~found.converged
    return ~found.converged | (principal_axes(found.local.information)[0][..., 0] < 1e-9)


def polish(model: Model, found: Iterate) -> tuple[Array, Quadratic, Mask]:
    """The last step, the expected information there, and whether it is a maximum rather than a saddle."""
    step, is_maximum = found.step, found.converged
    # In a large fit another pass is costly, and needless if the step moves no eta enough to change its weight.
    large = model.concave and len(model.w) >= 5000 and np.isinf(model.edges).all()
    if large and np.abs(model.X @ step.T).max() < 2e-6:
        return found.point + step, found.local, is_maximum
    if not large and model.link is not model.family.canonical_link and step.shape[-1]:
        observed = model.evaluate(found.point, observed=True)
        is_maximum = is_maximum & (principal_axes(observed.information)[0][..., 0] > -1e-9)
        step = newton_step(observed)
    local = model.evaluate(found.point + step)
    return found.point + step, local, is_maximum & np.isfinite(local.deviance)


def _pilot(model: Model) -> Array | None:
    """A start for a large fit: two steps on a sample of its rows."""
    n, p = model.X.shape
    stride = min(n // max(2000, 100 * p), 16)
    if stride < 4:
        return None
    sample = model.rows(spread_sample(n, stride))
    last = deque(islice(iterates(sample, guess_from_data(sample)), 2), maxlen=1)[0]
    return last.point + last.step * (last.decrement < last.local.deviance / 10)


def _interior(model: Model, basis: Basis, reduced: Model, found: Iterate) -> Solution:
    beta, local, is_maximum = polish(reduced, found)
    if not is_maximum:
        raise _not_converged(model, found)
    try:
        root = basis.to_beta @ inverse_root(local.information)
    except np.linalg.LinAlgError:
        raise _not_converged(model, found) from None
    return Solution(model, basis, basis.to_beta @ beta, root, max(float(local.deviance), 0.0))


def _separated(model: Model, basis: Basis, beta: Array, deviance: float, slack: float) -> Solution | None:
    if basis.X is not model.X or basis.null.size:
        beta = (basis.to_beta @ beta)[basis.kept]
    columns = replace(model, X=model.X[:, basis.kept]) if basis.null.size else model
    separation = find_separation(columns, beta, slack)
    if separation is None:
        return None
    remaining = separation.sides == 0
    rest = _solve_remaining(model.rows(remaining))
    pinned = None
    if rest.pinned is not None:
        pinned = np.full(len(remaining), np.nan)
        pinned[remaining] = rest.pinned
    limit = _with_deviance(Solution(model, basis, rest.beta, rest.root, np.nan, separation, pinned))
    return limit if limit.deviance <= deviance * (1 + 1e-9) + model.resolution else None


def _on_edge(model: Model, basis: Basis, reduced: Model, beta: Array, pinned: Array) -> Solution:
    on_face, origin, directions = face(reduced, beta, pinned)
    rest = _solve_remaining(on_face, np.zeros(directions.shape[1]))
    if rest.pinned is not None:
        pinned[np.isnan(pinned)] = rest.pinned
    beta, root = basis.to_beta @ (origin + directions @ rest.beta), basis.to_beta @ directions @ rest.root
    return _with_deviance(Solution(model, basis, beta, root, np.nan, pinned=pinned))


def _solve_remaining(model: Model, start: Array | None = None) -> Solution:
    p = model.X.shape[1]
    if len(model.w):
        return solve(model, start)
    return Solution(model, find_basis(model.X), np.zeros(p), np.zeros((p, 0)), 0.0)


def _with_deviance(solution: Solution) -> Solution:
    return replace(solution, deviance=float(solution.model.unit_deviances(solution.eta) @ solution.model.w))


def _not_converged(model: Model, found: Iterate) -> ConvergenceError:
    error = ConvergenceError(
        f"The fit of the {model.family.name} family with the {model.link.name} link did not converge. Look for "
        "extreme values in the covariates and the offset, or try the family's default link."
    )
    if found.decrement <= 1e-8 * found.local.deviance < np.inf:
        error.deviance = float(found.local.deviance)
    return error
