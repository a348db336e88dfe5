"""The work that is timed. Each case gives `lib` and its peers the same simulated data, and asks for
coefficients and standard errors, or for intervals and tests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import glum
import numpy as np
import pandas as pd
import polars
import rustystats
import rustystats._rustystats as rust_core
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

import lib
from benchmarks.data import as_frame, regression, simulate

LINKS = {"poisson": "log", "binomial": "logit", "gamma": "log"}
STATSMODELS = {
    "poisson": sm.families.Poisson(),
    "binomial": sm.families.Binomial(),
    "gamma": sm.families.Gamma(sm.families.links.Log()),
}
R_FAMILIES = {"poisson": "poisson()", "binomial": "binomial()", "gamma": "Gamma('log')"}


@dataclass
class Case:
    """`calls` and the R expressions in `in_r`, which see `data` as `d`, all give the same vector."""

    name: str
    target: float
    calls: dict[str, Callable[[], Any]]
    in_r: dict[str, str] = field(default_factory=dict)
    data: pd.DataFrame | None = None
    tolerance: float = 1e-3


def as_polars(data: pd.DataFrame) -> tuple[Any, dict[str, Any]]:
    terms = {name: {"type": "linear"} for name in data.columns.drop("y")}
    return polars.DataFrame({name: data[name].to_numpy() for name in data.columns}), terms


def ours(fit: Any) -> Any:
    return np.append(fit.coef, fit.se)


def from_statsmodels(model: Any) -> Any:
    fit = model.fit(disp=False)
    return np.append(fit.params, fit.bse)


def from_glum(family: str, X: Any, y: Any) -> Any:
    model = glum.GeneralizedLinearRegressor(family=family, link=LINKS[family], alpha=0, drop_first=True).fit(
        X, y
    )
    se = model.std_errors(
        X, y, dispersion=None if family == "gamma" else 1, robust=False, expected_information=True
    )
    return np.concatenate([[model.intercept_], model.coef_, se])


def from_rustystats(fit: Any) -> Any:
    return np.append(fit.params, fit.bse())


def array_fit(rng: np.random.Generator, family: str, rows: int, columns: int) -> Case:
    X, eta = regression(rng, rows, columns)
    y, slopes = simulate(rng, family, eta), np.ascontiguousarray(X[:, 1:])
    table, terms = as_polars(as_frame(X, y)[0])
    calls = {
        "lib": lambda: ours(lib.glm_fit(X, y, family)),
        "rustystats' core": lambda: from_rustystats(rust_core.fit_glm_py(y, X, family, LINKS[family])),
        "rustystats": lambda: from_rustystats(
            rustystats.glm_dict("y", terms, table, family=family, link=LINKS[family]).fit()
        ),
        "glum": lambda: from_glum(family, slopes, y),
        "statsmodels": lambda: from_statsmodels(sm.GLM(y, X, STATSMODELS[family])),
    }
    in_r = f"m <- glm.fit(X, d$y, family = {R_FAMILIES[family]}); summary.glm(m)$coefficients[, 1:2]"
    return Case(f"`glm_fit`, {family}, {rows:,} x {columns}", 2, calls, {"R": in_r}, as_frame(X, y)[0])


def formula_fit(rng: np.random.Generator, rows: int, factor: bool) -> Case:
    X, eta = regression(rng, rows, 3)
    data, terms = as_frame(X, simulate(rng, "poisson", eta + 1))
    data["g"] = np.resize(list("abcd"), rows)
    formula = f"y ~ {'g + ' * factor}{terms}"
    calls = {
        "lib": lambda: ours(lib.glm(formula, data, "poisson")),
        "statsmodels": lambda: from_statsmodels(smf.glm(formula, data, family=STATSMODELS["poisson"])),
    }
    return Case(f"`glm`, `{formula}`, {rows:,} rows", 2, calls)


def factor_fit(rng: np.random.Generator, rows: int = 500_000) -> Case:
    a, b, x = rng.integers(100, size=rows), rng.integers(20, size=rows), rng.standard_normal(rows)
    y = simulate(rng, "poisson", rng.normal(0, 0.3, 100)[a] + rng.normal(0, 0.3, 20)[b] + 0.2 * x)
    data = pd.DataFrame({"a": pd.Categorical(a), "b": pd.Categorical(b), "x": x, "y": y})
    calls = {
        "lib": lambda: ours(lib.glm("y ~ a + b + x", data, "poisson")),
        "glum": lambda: from_glum("poisson", data[["a", "b", "x"]], y),
    }
    return Case(f"`glm`, factors of 100 and 20 levels, {rows:,} rows", 1, calls)


def refits(rng: np.random.Generator) -> Case:
    mice = lib.load("mice")
    fit = lib.glm("dead ~ dose", mice, "binomial", trials="fetuses")
    draws, X, n = fit.simulate(10_000, seed=rng), fit.design_matrix.to_numpy(), mice["fetuses"].to_numpy()
    calls = {
        "lib": lambda: fit.refit(draws).to_numpy(),
        "statsmodels": lambda: [
            sm.GLM(np.c_[z, n - z], X, STATSMODELS["binomial"]).fit().params for z in draws
        ],
    }
    return Case("10,000 refits of the mice", 200, calls)


def negative_binomial(rng: np.random.Generator, rows: int = 70_000, columns: int = 5) -> Case:
    X, eta = regression(rng, rows, columns)
    y = rng.poisson(rng.gamma(2, np.exp(eta) / 2)).astype(float)
    data, terms = as_frame(X, y)
    calls = {
        "lib": lambda: ours(lib.hierarchical(f"y ~ {terms}", data, "poisson")),
        "rustystats' core": lambda: from_rustystats(rust_core.fit_negbinomial_py(y, X)[0]),
        "statsmodels": lambda: np.delete(
            from_statsmodels(sm.NegativeBinomial(y, X)), [columns, 2 * columns + 1]
        ),
    }
    in_r = {"R, MASS": f"coef(summary(MASS::glm.nb(y ~ {terms}, d)))[, 1:2]"}
    return Case(f"Negative binomial regression, {rows:,} x {columns}", 5, calls, in_r, data, 1e-2)


def beta_binomial(rng: np.random.Generator, rows: int = 100_000) -> Case:
    X, eta = regression(rng, rows, 6)
    n = rng.integers(5, 40, rows)
    data, terms = as_frame(X, rng.binomial(n, rng.beta(8 * expit(eta), 8 * expit(-eta))))
    data["n"], model = n, f"cbind(y, n - y) ~ {terms}"
    calls = {"lib": lambda: ours(lib.hierarchical(f"y ~ {terms}", data, "binomial", trials="n"))}
    in_r = {
        "R, glmmTMB": f"coef(summary(glmmTMB::glmmTMB({model}, d, glmmTMB::betabinomial())))$cond[, 1:2]",
        "R, VGAM": f"m <- VGAM::vglm({model}, VGAM::betabinomial(), d); "
        "c(VGAM::coefvlm(m)[-2], sqrt(diag(VGAM::vcovvlm(m)))[-2])",
    }
    return Case(f"Beta-binomial regression, {rows:,} x 6", 10, calls, in_r, data, 1e-2)


def inference(rng: np.random.Generator) -> Iterator[Case]:
    X, eta = regression(rng, 10_000, 10)
    data, terms = as_frame(X, simulate(rng, "poisson", eta))
    formula, in_r = f"y ~ {terms}", f"glm(y ~ {terms}, poisson, d)"
    calls = {"lib": lambda: lib.glm(formula, data, "poisson").confint().to_numpy().T}
    yield Case("Profile intervals, 10,000 x 10", 2, calls, {"R": f"confint({in_r})"}, data)
    calls = {"lib": lambda: lib.drop1(lib.glm(formula, data, "poisson"))["residual_deviance"].to_numpy()}
    yield Case("`drop1`, 10,000 x 10", 2, calls, {"R": f"drop1({in_r})$Deviance[-1]"}, data)


def cases(rng: np.random.Generator) -> Iterator[Case]:
    for rows, columns in [(10_000, 10), (1_000_000, 20)]:
        yield from (array_fit(rng, family, rows, columns) for family in LINKS)
    yield array_fit(rng, "gamma", 30_000, 8)
    for rows, factor in [(5, False), (20, True), (500, False), (10_000, False), (10_000, True)]:
        yield formula_fit(rng, rows, factor)
    yield from (case(rng) for case in (factor_fit, refits, negative_binomial, beta_binomial))
    yield from inference(rng)
