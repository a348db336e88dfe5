"""How often the 95% intervals of mixed models hold the truth, in seeded simulations. Each setting goes to stderr.

python -m benchmarks.mixed_coverage [--data-sets 100]
"""

import argparse
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import lib

TERMS = {"slopes": "(x | g)", "crossed": "(1 | g) + (1 | h)", "nested": "(1 | g/h)"}
# The intercept, and the variance on the link scale of one row's own scatter.
FAMILIES = {"normal": (0.0, 1.0), "poisson": (1.0, 0.37), "binomial": (0.0, 0.8)}
SIZES, TRIALS, SLOPE = [4, 6, 8, 10, 12], 5, 0.3


def trial(
    family: str, design: str, groups: int, credibility: float, rng: np.random.Generator
) -> dict[str, float]:
    """`credibility` is that of a group of eight rows with one effect. Every effect has that variance."""
    intercept, noise = FAMILIES[family]
    sd, g = (
        np.sqrt(noise / 8 * credibility / (1 - credibility)),
        np.repeat(range(groups), np.resize(SIZES, groups)),
    )
    x, h = (
        rng.normal(size=len(g)),
        rng.integers(groups, size=len(g)) if design == "crossed" else np.arange(len(g)) % 3,
    )
    b = sd * rng.normal(size=(groups, 4))
    second = {"slopes": b[g, 1] * x, "crossed": b[h, 1], "nested": b[g, 1 + h % 3]}[design]
    mu = lib.families.get(family).link().mean(intercept + SLOPE * x + b[g, 0] + second)
    weight = TRIALS if family == "binomial" else 1
    y, later = lib.families.get(family).distribution(mu, weight).rvs(size=(2, len(g)), random_state=rng)
    rows = pd.DataFrame({"y": y, "x": x, "g": g, "h": h})
    fit: Any = lib.hierarchical(f"y ~ x + {TERMS[design]}", rows, family, weights=weight)

    def holding(table: pd.DataFrame, truth: Any) -> float:
        return float(np.mean((table["lower"] - 1e-9 <= truth) & (truth <= table["upper"] + 1e-9)))

    effects = b[:, : 1 + (design == "slopes")].ravel()
    return {
        "effect": holding(fit.random_effects("g"), effects),
        "effect, plug-in": holding(fit.random_effects("g", plug_in=True), effects),
        "mean of a row": holding(fit.predict(), mu),
        "coefficient": holding(fit.confint(method="wald", names=["Intercept", "x"]), [intercept, SLOPE]),
        "coefficient, plug-in": float(
            np.mean(np.abs(fit.coef - [intercept, SLOPE]) < fit.critical_value() * fit.se)
        ),
    }


def study(numbered: tuple[int, tuple[str, str, int, float]], data_sets: int) -> dict[str, Any]:
    setting, rng = numbered[1], np.random.default_rng(numbered[0])
    count = round(data_sets * (5 / setting[2]) ** 0.5)
    with warnings.catch_warnings(action="ignore", category=lib.FitWarning):
        shares = pd.DataFrame([trial(*setting, rng) for _ in range(count)]).mean()
    print(*setting, *shares.round(3), file=sys.stderr)
    return {"groups": setting[2]} | {str(name): 100 * share for name, share in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=100, help="for five groups; more groups get fewer")
    settings = product(FAMILIES, TERMS, [5, 10, 30], [0.2, 0.5, 0.9])
    with ProcessPoolExecutor() as pool:
        rows = pool.map(partial(study, data_sets=parser.parse_args().data_sets), enumerate(settings))
        print(pd.DataFrame(list(rows)).groupby("groups").agg(["min", "mean", "max"]).round(1).T)


if __name__ == "__main__":
    main()
