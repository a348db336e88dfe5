"""Times every other public call on a small and a large input, and shows how a fit scales.

python -m benchmarks.calls
"""

import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import lib
from benchmarks.data import as_frame, regression, simulate
from benchmarks.timing import best_times

SIZES = (100, 100_000)


def calls(rng: np.random.Generator, rows: int, folder: Path) -> dict[str, Callable[[], Any]]:
    X, eta = regression(rng, rows, 4)
    data, terms = as_frame(X, simulate(rng, "poisson", eta))
    data["positive"], data["mixed"] = simulate(rng, "gamma", eta), rng.poisson(rng.gamma(2, 3, rows))
    data.to_csv(folder / "danish.csv", sep=";", decimal=",", index=False)
    counts, positive = lib.glm(f"y ~ {terms}", data, "poisson"), lib.glm(f"positive ~ {terms}", data, "gamma")
    groups, new = lib.hierarchical("mixed ~ 1", data, "poisson"), data.head(rows // 100)
    data["g"], data["a"], data["b"] = (
        rng.choice(list("pqrst"), rows),
        np.arange(rows) // 10,
        np.arange(rows) % 7,
    )
    data["normal"] = (
        eta + rng.normal(size=rows) + rng.normal(size=rows // 10)[data["a"]] + rng.normal(size=7)[data["b"]]
    )
    factor = lib.glm(f"y ~ g + {terms}", data, "poisson")
    mixed = lib.hierarchical(f"normal ~ {terms} + (1 | a) + (1 | b)", data)
    levels = np.linspace(0.001, 0.999, rows // 100 + 2)
    return {
        "`glm` and its report": lambda: repr(lib.glm(f"positive ~ {terms}", data, "gamma")),
        "Deviance residuals": counts.residuals,
        "Quantile residuals": lambda: counts.residuals("quantile"),
        "`glm` and Cook's distance": lambda: lib.glm(f"y ~ {terms}", data, "poisson").cooks_distance,
        "`anova`": lambda: lib.anova(counts),
        "`confint`": counts.confint,
        "Confidence intervals for every row": lambda: counts.predict(data),
        "Poisson prediction intervals for 1% of the rows": lambda: counts.predict(new, "prediction"),
        "Gamma prediction intervals for 1% of the rows": lambda: positive.predict(new, "prediction"),
        "`simulate`, 10 draws": lambda: counts.simulate(10),
        "`envelope`, 39 draws": lambda: counts.envelope(draws=39),
        "`hierarchical`, a group in each row": lambda: lib.hierarchical("mixed ~ 1", data, "poisson"),
        "`posteriors`": lambda: replace(groups).posteriors(),
        "`posteriors(plug_in=True)`": partial(groups.posteriors, plug_in=True),
        "`glm` with a factor too": factor.update,
        "Its `ratios`": factor.ratios,
        "Its `means`": partial(factor.means, "g"),
        "Its `contrasts`": partial(factor.contrasts, "g"),
        "Its likelihood ratio `test`": partial(factor.test, "x1 = x2"),
        "Its score `test`": partial(factor.test, "x1 = x2", "score"),
        "The same by Firth's method": partial(factor.update, method="firth"),
        "A normal mixed model with two crossed terms": mixed.update,
        "The same and its report": lambda: repr(mixed.update()),
        "Its `random_effects`": lambda: replace(mixed).random_effects("a"),
        "`read_table`": lambda: lib.read_table(folder / "danish.csv"),
    } | {
        f"Predictive quantiles, {family}, for 1% as many levels": partial(quantiles, family, levels)
        for family in lib.families.FAMILIES
    }


def quantiles(family: str, levels: Any) -> Any:
    return lib.Conjugate(family, m=0.4, gamma=0.2).predictive(20).ppf(levels)


def scaling(rng: np.random.Generator) -> None:
    for rows in (100_000, 1_000_000):
        X, eta = regression(rng, rows, 20)
        fit = partial(lib.glm_fit, X, simulate(rng, "poisson", eta), "poisson")
        seconds = best_times({"": fit})[""][0]
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"glm_fit, {rows:,} x 20: {1000 * seconds:.0f} ms, extra memory {peak / X.nbytes:.2f} of the design's"
        )


def main() -> None:
    rng, columns = np.random.default_rng(), []
    warnings.simplefilter("ignore", lib.FitWarning)
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(best_times(calls(rng, rows, Path(folder)), budget=0.5))
    print("| Call | " + " | ".join(f"{rows:,} rows, ms" for rows in SIZES) + " |\n|---|--:|--:|")
    for name in columns[0]:
        print(f"| {name} | " + " | ".join(f"{1000 * column[name][0]:,.1f}" for column in columns) + " |")
    scaling(rng)
    imports = {
        names: partial(subprocess.run, [sys.executable, "-c", f"import {names}"], check=True)
        for names in ("lib", "statsmodels.api")
    }
    for names, (seconds, _) in best_times(imports).items():
        print(f"import {names}: {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main()
