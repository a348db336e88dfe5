"""The simulated envelope of a Q-Q plot, in memory and time that follow the rows and not their frequencies."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, blocks
from lib.results import notices

# Up to the first number of observations every rank is shown, and beyond it about the second.
ALL_RANKS, SOME_RANKS = 100_000, 2000
# A frequency table that cannot be simulated as a table may stand for this many observations beyond its rows.
MOST_SPELLED_OUT = 1_000_000
# A simulated table leaves out the counts in a tail this small.
UNSEEN = 1e-13
CELLS = 2**19


def simulated_envelope(
    fit: Any, kind: str, draws: int, level: float, rng: np.random.Generator
) -> pd.DataFrame:
    """`fit` is a `Fit`. Its own rows go the same way as the simulated ones, so that the two are comparable."""
    sample, n = fit._sample, fit.n_used
    if sample.censored.any() and kind != "quantile":
        raise ValueError(f"Censored rows have no {kind} residuals. Use the kind 'quantile'.")
    scores = np.linspace(ndtri(0.5 / n), -ndtri(0.5 / n), SOME_RANKS)
    ranks = np.arange(n) if n <= ALL_RANKS else np.unique(np.rint(n * ndtr(scores) - 0.5)).astype(np.int64)

    def ordered(sample: Sample) -> Array:
        residuals = fit._refitted_residuals(sample, kind, rng)
        if len(sample.frequencies) == n:
            return np.sort(residuals)[:, ranks]
        order = np.argsort(residuals[0])
        return residuals[:, order[np.searchsorted(np.cumsum(sample.frequencies[order]), ranks, side="right")]]

    as_tables = n > max(ALL_RANKS, 100 * len(sample.frequencies))
    as_tables &= kind != "quantile" and fit.family.discrete and sample.group is None
    if not as_tables and n > len(sample.frequencies) + MOST_SPELLED_OUT:
        raise ValueError(
            f"The frequencies stand for {n:,} observations, and an envelope can simulate {MOST_SPELLED_OUT:,} one "
            "by one. More are possible only for counts that are neither grouped nor censored, with deviance or "
            "Pearson residuals."
        )
    own, simulated, done = sample if as_tables else sample.spelled_out(), np.empty((draws, len(ranks))), 0
    for stack in _tables(fit, draws, rng) if as_tables else _observations(fit, own, draws, rng):
        if not done:
            observed = ordered(own.with_model(y=own.model.y[None]))[0]
        simulated[done : (done := done + len(stack.model.y))] = ordered(stack)

    usable, tail = np.isfinite(simulated[:, len(ranks) // 2]), (1 - level) / 2
    if not usable.any():
        raise ValueError("None of the simulated data sets could be fitted, as when they hold only zeros.")
    if not usable.all():
        notices.warn(notices.FailedRefitsWarning(count=int((~usable).sum()), total=draws))
    limits = [
        np.quantile(simulated[usable, some], [tail, 0.5, 1 - tail], axis=0, method="weibull")
        for some in blocks(len(ranks), draws, CELLS)
    ]
    table = np.vstack([ndtri((ranks + 0.625) / (n + 0.25)), observed, np.hstack(limits)])
    return pd.DataFrame(table.T, ranks, ["expected", "observed", "lower", "median", "upper"])


def _observations(fit: Any, own: Sample, draws: int, rng: np.random.Generator) -> Iterator[Sample]:
    size = fit.problem.size[fit.problem.observations]
    for some in blocks(draws, len(size), CELLS):
        yield own.with_responses(fit.simulate(len(range(draws)[some]), rng) / size)


def _tables(fit: Any, draws: int, rng: np.random.Generator) -> Iterator[Sample]:
    """Each row's observations are shared out among its possible counts."""
    sample, law = fit._sample, fit._law()
    lowest, highest = (np.rint(y * sample.precision) for y in (law.ppf(UNSEEN), law.isf(UNSEEN)))
    y = (lowest + np.arange((highest - lowest).max() + 1)[:, None]) / sample.precision
    masses = law.pmf(y)
    for _ in range(draws):
        frequencies = rng.multinomial(sample.frequencies.astype(np.int64), (masses / masses.sum(axis=0)).T)
        rows, places = np.nonzero(frequencies)
        table = replace(sample.rows(rows), frequencies=frequencies[rows, places].astype(float))
        yield table.with_responses(y[places, rows][None])
