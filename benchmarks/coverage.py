"""How often the 95% intervals of hierarchical fits hold the truth, in seeded simulations. Each setting goes to stderr.

python -m benchmarks.coverage [--scale 0.2]
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import lib

# Data sets for each number of groups. They give each coverage of a group's mu a standard error of about 0.6 points.
DATA_SETS = {5: 400, 10: 250, 30: 120}
# The m of each family, and the typical precision of one row.
FAMILIES = {
    "poisson": (2.0, 2),
    "binomial": (0.3, 10),
    "normal": (10.0, 1),
    "gamma": (2.0, 5),
    "negative_binomial": (2.0, 5),
    "inverse_gaussian": (1.0, 10),
    "hyperbolic_secant": (0.5, 5),
}
MAIN, SLOPE = ("poisson", "binomial", "normal"), 0.3


class Setting(NamedTuple):
    """`credibility` is that of a group of three rows. Unbalanced groups have 1, 2, 3, 5 and 9 rows in turn."""

    family: str
    groups: int
    credibility: float
    balanced: bool
    covariate: bool
    mixing: str = "conjugate"
    censored: bool = False

    @property
    def is_main(self) -> bool:
        """The other settings are slower, and get half as many data sets."""
        return self.family in MAIN and self.mixing == "conjugate" and not self.censored


def settings() -> Iterator[Setting]:
    both = (True, False)
    for choices in product(MAIN, DATA_SETS, [0.2, 0.5, 0.9], both, both):
        yield Setting(*choices)
    for groups in DATA_SETS:
        for family, credibility in product(["poisson", "binomial"], [0.2, 0.9]):
            yield Setting(family, groups, credibility, False, True, mixing="normal")
        yield from (Setting(family, groups, 0.5, False, False) for family in list(FAMILIES)[3:])
        yield Setting("poisson", groups, 0.5, False, False, censored=True)


def simulate(setting: Setting, rng: np.random.Generator) -> tuple[pd.DataFrame, Any, Any]:
    """The rows, with a later response for each, and the true mu of the groups and coefficients."""
    family, (m, precision) = lib.families.get(setting.family), FAMILIES[setting.family]
    link, gamma = family.link(), setting.credibility / (1 - setting.credibility) / (3 * precision)
    x, order = rng.permutation(np.linspace(-1.5, 1.5, setting.groups)), np.arange(setting.groups)
    beta = np.array([link.predictor(m), SLOPE * setting.covariate])
    eta = beta[0] + beta[1] * x
    if setting.mixing == "normal":
        mu = link.mean(eta + rng.normal(0, np.sqrt(gamma / family.unit_variance(m)), len(eta)))
    else:
        gammas = gamma * (link.mean(eta) / m if setting.family == "poisson" else 1)
        mu = lib.Conjugate(family, link.mean(eta), gammas).distribution.rvs(len(eta), rng)
    sizes = np.resize([3] if setting.balanced else [1, 2, 3, 5, 9], setting.groups)
    group, w = (order, precision * sizes) if setting.censored else (np.repeat(order, sizes), precision)
    y, later = family.distribution(mu[group], w).rvs(size=(2, len(group)), random_state=rng)
    rows = pd.DataFrame({"y": y, "later": later, "x": x[group], "w": w, "g": group})
    return (
        rows.assign(open=rows["y"] >= 1.5 * m, y=rows["y"].clip(upper=1.5 * m)) if setting.censored else rows,
        mu,
        beta,
    )


def trial(setting: Setting, rng: np.random.Generator) -> dict[str, float]:
    """The share of each kind of interval that holds the truth in one data set; nothing if it is refused."""
    rows, mu, beta = simulate(setting, rng)
    options: dict[str, Any] = {"censored": "open"} if setting.censored else {"groups": "g"}
    options |= {"size": 1} if setting.family == "negative_binomial" else {}
    formula, name = ("y ~ x", "x") if setting.covariate else ("y ~ 1", "Intercept")
    try:
        fit = lib.hierarchical(formula, rows, setting.family, weights="w", mixing=setting.mixing, **options)
    except ValueError:
        return {}

    def holding(table: pd.DataFrame, truth: Any) -> float:
        return float(np.mean((table["lower"] - 1e-9 <= truth) & (truth <= table["upper"] + 1e-9)))

    true, first = beta[int(setting.covariate)], rows.drop_duplicates("g")
    rise, wald = fit.profile(name, [true]).iloc[0][["deviance", "wald"]]
    found = {
        "group": holding(fit.posteriors(), mu),
        "group, plug-in": holding(fit.posteriors(plug_in=True), mu),
        "Wald": holding(fit.confint(method="wald", names=name), true),
        "Wald, plug-in": float(wald <= fit.critical_value() ** 2),
        "profile": float(rise <= fit.critical_value(name=name) ** 2),
        "profile, plug-in": float(rise <= fit.critical_value() ** 2),
    }
    if not (setting.censored or setting.balanced) and (setting.covariate or not setting.is_main):
        found["prediction"] = holding(fit.predict(first, "prediction"), first["later"])
    return found


def study(numbered: tuple[int, Setting], scale: float = 1.0) -> dict[str, Any]:
    (seed, setting), rng = numbered, np.random.default_rng(numbered[0])
    count = round(scale * DATA_SETS[setting.groups] / (1 if setting.is_main else 2))
    with warnings.catch_warnings(action="ignore", category=lib.FitWarning):
        trials = pd.DataFrame([trial(setting, rng) for _ in range(count)])
    return (
        setting._asdict() | {"seed": seed, "refused": trials["group"].isna().mean()} | trials.mean().to_dict()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of data sets")
    arguments = parser.parse_args()
    rows = []
    with ProcessPoolExecutor() as pool:
        for row in pool.map(partial(study, scale=arguments.scale), enumerate(settings())):
            print(
                *(round(value, 3) if isinstance(value, float) else value for value in row.values()),
                file=sys.stderr,
            )
            rows.append(row)
    results = pd.DataFrame(rows)
    shares = results.columns[results.columns.get_loc("refused") :]
    results[shares] *= 100
    for statistic in ("min", "mean", "max"):
        print(statistic, results.groupby("groups")[shares].agg(statistic).round(1).to_string(), sep="\n")


if __name__ == "__main__":
    main()
