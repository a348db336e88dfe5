"""Mixed models: g(mu) = offset + X beta + Z b, with normal effects b that have the covariance Lambda Lambda'.

Write b = Lambda u and A = Z Lambda. Then u is standard normal, even if a variance is 0, and
eta = offset + X beta + A u.

    A @ u    A.transposed(v)    A u and A' v              H = A.factor(W)    A' W A + I, the information about u
    H.solve(v)                  H^-1 v                    A.through(H)       A H^-1, where A has entries

The weights of the `model` are the precisions here. A row's s is d l / d eta, and its W is -d^2 l / d eta^2.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lib.numerics.arrays import Array
from lib.numerics.elimination import Factor
from lib.numerics.few_per_row import FewPerRow
from lib.numerics.matrices import solve
from lib.numerics.newton import step_from
from lib.theory.information import observed_terms
from lib.theory.irls import RowTerms, step_with_halving
from lib.theory.model import Model

# Falls in deviance: one that ends the search for the modes, and one that ends it if rounding allows no smaller.
SETTLED, STALLED = 1e-20, 1e-9
MOST_STEPS = 200


class Modes(NamedTuple):
    """Values of u, with the rows' terms there. `deviance` is the penalised one, D + u' u."""

    u: Array
    eta: Array
    s: Array
    W: Array
    deviance: Array


class Absorbed(NamedTuple):
    """Columns X less what the effects can take over: X - A M. With V = W^-1 + A A', `information` is X' V^-1 X."""

    M: Array
    rest: Array
    information: Array


def penalised(
    model: Model, A: FewPerRow, fixed: Array, u: Array, terms: Callable[..., RowTerms] = observed_terms
) -> Modes:
    """`fixed` is offset + X beta."""
    d, s, W = terms(model, eta := fixed + A @ u)
    return Modes(u, eta, model.w * s, model.w * W, np.asarray(d @ model.w + u @ u))


def find_modes(at: Callable[[Array], Modes], A: FewPerRow, u: Array) -> tuple[Modes, Factor]:
    """Penalised IRLS: Newton's method on D + u' u, whose score is A' s - u. `at` is `penalised` as a function of u."""
    here, before = at(u), np.inf
    for _ in range(MOST_STEPS):
        H, score = A.factor(here.W), A.transposed(here.s) - here.u
        step = H.solve(score)
        fall = float(step @ score)
        if not fall > SETTLED or before / 2 < fall < STALLED:
            # The last step is taken in u and s alone. With large counts, s would otherwise be mostly rounding error.
            return here._replace(u=here.u + step, s=here.s - here.W * (A @ step)), H
        here, before = step_with_halving(at, step_from(here.u, here, step, fall))[1], fall
    return here._replace(deviance=np.asarray(np.inf)), H


def absorb(A: FewPerRow, H: Factor, W: Array, X: Array) -> Absorbed:
    """Each column's penalised regression on A."""
    M = H.solve(A.transposed(W[:, None] * X))
    rest = X - A @ M
    return Absorbed(M, rest, (rest.T * W) @ rest + M.T @ M)


def mixed_model_equations(model: Model, A: FewPerRow, H: Factor) -> tuple[Array, Array, Absorbed]:
    """Henderson's equations for a normal response: the beta and u that minimise sum w (y - eta)^2 + u' u.

    With u absorbed they are generalized least squares, X' V^-1 X beta = X' V^-1 y, and u is the BLUP.
    """
    M, rest, products = absorb(A, H, model.w, np.column_stack([model.X, model.y - model.offset]))
    beta = solve(products[:-1, :-1], products[:-1, -1])
    return beta, M[:, -1] - M[:, :-1] @ beta, Absorbed(M[:, :-1], rest[:, :-1], products[:-1, :-1])


def laplace(log_saturated: float, modes: Modes, H: Factor) -> float:
    """-2 ln of the integral over u of f(y | u) f(u), with the integrand taken as normal. For normal y it is so."""
    return float(-2 * log_saturated + modes.deviance + H.log_determinant)


def restriction(fixed: Absorbed) -> float:
    """What REML adds to that by integrating over beta too: ln |X' V^-1 X / 2 pi|."""
    return float(np.linalg.slogdet(fixed.information / (2 * np.pi))[1])


class Slopes(NamedTuple):
    """The derivatives of `laplace` in each row's offset and in Lambda, and `drawn` = A v below."""

    by_eta: Array
    by_root: Array
    drawn: Array


def laplace_slopes(Z: FewPerRow, A: FewPerRow, H: Factor, modes: Modes, AH: Array, W_slope: Array) -> Slopes:
    """AH is A H^-1, and `W_slope` is dW / d eta, which is 0 for normal y.

    D + u' u is level in u at the modes, but ln |H| is not. It rises by t = h dW / d eta with a row's eta, where
    h = a' H^-1 a. A change that adds G to the score moves the modes by H^-1 G, and so ln |H| by v' G, v = H^-1 A' t.
    """
    u, _, s, W, _ = modes
    t = W_slope * (AH * A.values).sum(axis=0)
    v = H.solve(A.transposed(t)) if t.any() else 0 * u
    drawn = A @ v
    by_eta = -2 * s + t - W * drawn
    return Slopes(by_eta, Z.values @ (by_eta * u[A.index] + s * v[A.index] + 2 * W * AH).T, drawn)


def restriction_slope(Z: FewPerRow, W: Array, fixed: Absorbed, covariance: Array) -> Array:
    """The derivative of `restriction` in Lambda, -2 Z' W (X - A M) cov(beta) M'."""
    pulled = W[:, None] * fixed.rest @ covariance
    moved = [np.einsum("ij,ij->i", pulled, fixed.M[effect]) for effect in Z.index]
    return -2 * Z.values @ np.reshape(moved, Z.values.shape).T


def satterthwaite(variance: Array, slopes: Array, root: Array) -> Array:
    """The df at which v chi-square(df) / df varies as much as the estimate of each variance v does.

    `slopes` are v's derivatives in the variance parameters, whose covariance is `root` @ `root`.T.
    """
    return np.asarray(2 * variance**2 / np.square(slopes @ root).sum(axis=-1))
