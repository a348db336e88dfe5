"""What is found by simulating from a fit: the parametric bootstrap, and checks of the model. Each `fit` is a `Fit`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from lib.numerics.arrays import Array, blocks
from lib.results import notices
from lib.safeguards.solution import ConvergenceError

# A bar appears after so many seconds, and advances in this many steps.
PATIENCE, STEPS = 1.0, 100
CELLS = 2**19
# A simulated statistic that falls short of the observed by less than this is a tie.
ROUNDING = 1e-7

Statistic = Callable[[Array], float]


def _simulated(fit: Any, draws: int, rng: np.random.Generator, progress: bool) -> Iterator[Array]:
    from tqdm import tqdm

    with tqdm(total=draws, delay=PATIENCE, disable=not progress, leave=False, unit="") as bar:
        for some in blocks(draws, 1, min(draws // STEPS + 1, CELLS // fit.n_used)):
            yield (responses := fit.simulate(len(range(draws)[some]), rng))
            bar.update(len(responses))


def bootstrap(fit: Any, draws: int, level: float, rng: np.random.Generator, progress: bool) -> pd.DataFrame:
    others, parts = fit._other_estimates, []
    for responses in _simulated(fit, draws, rng, progress):
        coef, _, rest = fit._refits(fit._sample_of(responses), loglik=False)
        parts.append(np.column_stack([coef, *(rest[name] for name in others)]))
    values = np.vstack(parts)
    _warn_of_failures(np.isnan(values).all(axis=1))
    columns = [column[~np.isnan(column)] for column in values.T]
    tails = [(1 - level) / 2, (1 + level) / 2]
    with np.errstate(invalid="ignore"):
        rows = [
            [np.nan_to_num(np.std(x, ddof=1), nan=np.inf), *np.quantile(x, tails, method="inverted_cdf")]
            if len(x) > 1
            else [np.nan] * 3
            for x in columns
        ]
    table = pd.DataFrame(rows, [*fit._names, *fit._other_parameters], ["se", "lower", "upper"])
    table.insert(0, "estimate", [*fit.coef, *others.values()])
    return table


def bootstrap_p_value(small: Any, large: Any, draws: int, rng: np.random.Generator, progress: bool) -> float:
    """The share of data sets from the smaller model, with the data among them, that favour the larger as much."""
    if small.problem.frequencies.max() > 1 or small._sample.censored.any():
        raise ValueError("A bootstrap test needs a row for each observation, and no censoring.")
    rises = []
    for responses in _simulated(small, draws, rng, progress):
        for y in responses / small.problem.size:
            rises.append(np.nan)
            with suppress(ValueError, ConvergenceError):
                low, high = (fit._fitted_to(fit.problem.with_response(y)).loglik for fit in (small, large))
                rises[-1] = high - low
    _warn_of_failures(failed := np.isnan(rises))
    return float(
        (1 + np.sum(np.array(rises) >= large.loglik - small.loglik - ROUNDING)) / (1 + np.sum(~failed))
    )


def checks(
    fit: Any, statistics: Mapping[str, Statistic] | None, draws: int, level: float, rng: np.random.Generator
) -> pd.DataFrame:
    if fit._sample.censored.any():
        raise ValueError(
            "Censored responses cannot be compared with simulated ones. Use residuals('quantile')."
        )
    if not isinstance(statistics, Mapping | None):
        raise TypeError("statistics= is a dict of functions. Give a number of simulations as draws=.")
    usual: dict[str, Any] = {"variance": np.var, "smallest": np.min, "largest": np.max}
    functions = statistics or ({"zeros": lambda y: np.sum(y == 0)} if fit.family.discrete else {}) | usual
    own = fit.problem.whole_if_counts(fit.problem.model.y * fit.problem.size)[fit.problem.observations]
    observed = np.array([function(own) for function in functions.values()], dtype=float)
    simulated = np.array(
        [
            [function(y) for function in functions.values()]
            for part in _simulated(fit, draws, rng, False)
            for y in part
        ]
    )
    tail = np.minimum((simulated <= observed).sum(axis=0), (simulated >= observed).sum(axis=0))
    lower, median, upper = np.quantile(simulated, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=0)
    columns = {"observed": observed, "lower": lower, "median": median, "upper": upper}
    return pd.DataFrame(columns | {"p_value": np.minimum(2 * (1 + tail) / (1 + draws), 1)}, list(functions))


def _warn_of_failures(failed: Any) -> None:
    if failed.any():
        notices.warn(notices.FailedRefitsWarning(count=int(failed.sum()), total=len(failed)))
