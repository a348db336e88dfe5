"""Tails, quantiles and random draws of a unimodal law that is known only by its density."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from lib.numerics.arrays import Seed, Values, blocks, in_front
from lib.numerics.distributions.base import Distribution, Size, probabilities
from lib.numerics.distributions.tabulated import Tabulated, tabulate

# The trapezoid rule for an integral over u > 0 after the substitution u = exp(v - exp(-v)).
_STEP = 1 / 16
_V = np.arange(-3.7, 6, _STEP)
_NODES = np.exp(_V - np.exp(-_V))
_WEIGHTS = _STEP * _NODES * (1 + np.exp(-_V))

_END = 230.0  # x = exp(t) is then 1e100, whose cube is still a float.
CELLS = 2**15
# Enough for four decimals, also with heavy tails.
ROUGH_POINTS = 81
# A term of a sum, and a change in a float, that are lost in rounding.
LOST_TERM, LOST_CHANGE = 1e-17, 1e-15
# For every fourth node and then for all: the Newton step, in widths of the peak, after which the rule's error is left.
LAST_STEPS = {4: 1e-3, 1: 1e-5}


class ByQuadrature(Distribution):
    """A law on the real or the positive numbers, from `logpdf` and a rough idea of where its bulk lies.

    The work is done on the line t = asinh(x) or t = ln(x), where even heavy tails fall exponentially.
    A tail is integrated from its point outwards, so that a tiny probability keeps its digits.
    """

    @abstractmethod
    def bulk(self) -> tuple[Values, Values]:
        """Roughly the mode, and the width of the peak."""

    @cached_property
    def _positive(self) -> bool:
        return bool(np.all(self.support()[0] == 0))

    @np.errstate(divide="ignore")
    def _to_line(self, x: ArrayLike) -> Values:
        return np.log(np.maximum(x, 0.0)) if self._positive else np.arcsinh(x)

    def _from_line(self, t: Values) -> Values:
        return np.exp(t) if self._positive else np.sinh(t)

    def _stretch(self, x: Values) -> Values:
        return x if self._positive else np.sqrt(1 + x * x)

    @cached_property
    def _peak(self) -> tuple[Values, Values]:
        mode, width = np.broadcast_arrays(*self.bulk())
        return self._to_line(mode), np.minimum(width / self._stretch(mode), 1.0)

    def _log_density(self, t: Values) -> Values:
        x = self._from_line(np.clip(t, -_END, _END))
        return np.where(np.abs(t) > _END, -np.inf, self.logpdf(x) + np.log(self._stretch(x)))

    @np.errstate(divide="ignore", invalid="ignore")
    def _log_tail(self, t: Values, side: ArrayLike, stride: int = 1) -> Values:
        """ln P[T <= t] where side is -1 and ln P[T > t] where it is 1, from every `stride`-th node."""
        centre, width = self._peak
        outwards, top = np.where(t < centre, -1.0, 1.0), np.maximum(self._log_density(t), -1e300)
        nodes, weights, total = _NODES[::stride], stride * _WEIGHTS[::stride], np.zeros(outwards.shape)
        for batch in blocks(len(nodes), total.size, CELLS):
            relative = np.exp(
                self._log_density(t + outwards * width * in_front(nodes[batch], total.ndim)) - top
            )
            total = total + np.tensordot(weights[batch], relative, 1)
            if not np.any(relative[-1] > LOST_TERM * total):
                break
        outer = np.minimum(top + np.log(width * total), 0.0)
        return np.where(outwards == side, outer, np.log1p(-np.exp(outer)))[()]

    def logcdf(self, x: ArrayLike) -> Values:
        return self._log_tail(self._to_line(x), -1)

    def logsf(self, x: ArrayLike) -> Values:
        return self._log_tail(self._to_line(x), 1)

    def cdf(self, x: ArrayLike) -> Values:
        return np.exp(self.logcdf(x))

    def rough_cdf(self, x: ArrayLike) -> Values:
        return self._table.cdf(self._to_line(x))

    @cached_property
    def _table(self) -> Tabulated:
        centre, width = self._peak
        return tabulate(self._log_density, centre, width, width * (8 + 30 * width), ROUGH_POINTS)

    def sf(self, x: ArrayLike) -> Values:
        return np.exp(self.logsf(x))

    def ppf(self, q: ArrayLike) -> Values:
        return self._quantile(probabilities(q), -1)

    def isf(self, q: ArrayLike) -> Values:
        return self._quantile(probabilities(q), 1)

    @np.errstate(divide="ignore", invalid="ignore", over="ignore")
    def _quantile(self, q: Values, tail: int) -> Values:
        """Newton's method on the logarithm of the smaller tail, kept inside a shrinking bracket."""
        centre, width = self._peak
        side, smaller = np.where(q > 0.5, -tail, tail), np.minimum(q, 1 - q)
        target = np.where(smaller > 0, smaller, 0.5)
        t = centre - side * width * np.maximum(ndtri(target), -5)
        for stride, last_step in LAST_STEPS.items():
            low, high = np.full_like(t, -_END), np.full_like(t, _END)
            for _ in range(100):
                log_tail = self._log_tail(t, side, stride)
                excess = side * (log_tail - np.log(target))
                low, high = np.where(excess > 0, t, low), np.where(excess > 0, high, t)
                reach = 2 * np.abs(t - centre) + 4 * width
                step = np.clip(excess * np.exp(log_tail - self._log_density(t)), -reach, reach)
                settled = np.abs(step) <= last_step * width + LOST_CHANGE * np.abs(t)
                t = np.where(settled | ((low < t + step) & (t + step < high)), t + step, (low + high) / 2)
                if np.all(settled | (high - low <= LOST_CHANGE * np.abs(t)) | np.isnan(centre)):
                    break
        ends = np.where(np.isnan(q), np.nan, side * np.inf)
        return self._from_line(np.where(smaller > 0, t, ends))[()]

    @cached_property
    def _box(self) -> tuple[Values, Values, Values]:
        """The rectangle of the ratio-of-uniforms method: ln max f, and the range of (t - centre) sqrt(f)."""
        centre, width = self._peak
        offsets = in_front(np.sinh(np.linspace(-5, 5, 61)), centre.ndim) * width
        log_density = np.concatenate(
            [self._log_density(centre + offsets[batch]) for batch in blocks(len(offsets), centre.size, CELLS)]
        )
        top = log_density.max(axis=0) + 0.2  # Both margins cover what lies between the grid's points.
        extent = 1.2 * offsets * np.exp((log_density - top) / 2)
        return top, extent.min(axis=0), extent.max(axis=0)

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        rng = np.random.default_rng(random_state)
        centre, (top, left, right) = self._peak[0], self._box
        shape = centre.shape if size is None else np.broadcast_shapes(size, centre.shape)
        laws = shape[len(shape) - centre.ndim :]
        draws = np.empty((math.prod(shape[: len(shape) - centre.ndim]), math.prod(laws)))
        filled = np.zeros(draws.shape[1], dtype=int)
        if not np.isfinite(top).all():
            raise ValueError("Random draws need parameters that are finite and inside their range.")
        while missing := int(np.max(len(draws) - filled, initial=0)):
            u, v = 1 - rng.random((2, min(2 * missing, 1 + CELLS // len(filled)), *laws))
            t = centre + (left + (right - left) * v) / u
            accepted = (2 * np.log(u) <= self._log_density(t) - top).reshape(len(t), -1)
            place = filled + np.cumsum(accepted, axis=0) - 1
            trial, law = np.nonzero(accepted & (place < len(draws)))
            draws[place[trial, law], law] = t.reshape(len(t), -1)[trial, law]
            filled = np.minimum(place[-1] + 1, len(draws))
        return self._from_line(draws.reshape(shape))[()]
