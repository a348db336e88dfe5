"""Maxima on a finite edge, against SciPy's constrained optimiser. All data are simulated or constructed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import lib

pytestmark = pytest.mark.filterwarnings("ignore::lib.BoundaryWarning", "ignore::RuntimeWarning")


def deviance_of(fit, y, w):
    X = fit.design_matrix.to_numpy()
    lower, upper = fit.family.means
    return lambda beta: fit.family.unit_deviance(y, np.clip(fit.link.mean(X @ beta), lower, upper)) @ w


def test_two_means_on_the_edge():
    x = [0.57, 0.23, -0.85, 0.35, 0.62, -0.52, 0.29, 0.73, 0.96, -0.42, 0.15, -0.06, 0.44, 1.1, -1.76]
    t = [2.72, 1.31, 1.79, 3.9, 4.52, 3.82, 4.75, 4.1, 2.76, 3.75, 3.28, 3.66, 0.56, 3.05, 4.32]
    data = {"x": x, "a": list("abaaccccbbbabac"), "y": [3, 4, 0, 2, 9, 5, 4, 11, 4, 6, 7, 5, 4, 4, 0]}
    fit = lib.glm("y ~ x + a", data, "poisson", "identity", exposure=t)
    assert fit.deviance == pytest.approx(12.972774, rel=1e-6)  # SLSQP under mu >= 0
    assert (fit.fitted == 0).sum() == 2


@pytest.mark.parametrize(
    ("formula", "data", "family", "options"),
    [
        ("y ~ x + I(x**2)", {"x": [2, 0, 1, 0, 2, 4], "y": [39, 0, 0, 0, 49, 237]}, "poisson", {}),
        (
            "y ~ x + g",
            {"x": [2, 1, 1, 4], "g": list("abbb"), "y": [5, 0, 0, 6]},
            "negative_binomial",
            {"size": 2},
        ),
        ("y ~ x + I(x**2)", {"x": [3, 3, 0, 2], "y": [1, 1, 0, 0]}, "binomial", {}),
        ("y ~ x", {"x": [4, 2, 4, 2], "y": [1, 1, 1, 1]}, "binomial", {}),
        ("y ~ x + I(x**2)", {"x": [0, 4, 0, 1, 4, 2], "y": [0, 10, 0, 4, 10, 7]}, "binomial", {"trials": 10}),
    ],
)
def test_fits_that_are_exact_or_singular_on_the_edge(formula, data, family, options):
    fit = lib.glm(formula, data, family, "identity", **options)
    X, trials = fit.design_matrix.to_numpy(), options.get("trials", 1)
    deviance = deviance_of(fit, np.divide(data["y"], trials), np.full(len(X), trials))
    valid, start = optimize.LinearConstraint(X, *fit.family.means), np.eye(X.shape[1])[0] / 2
    assert fit.on_boundary
    assert fit.deviance <= optimize.minimize(deviance, start, method="SLSQP", constraints=valid).fun + 1e-9
    assert fit.deviance == pytest.approx(deviance(fit.coef), abs=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_no_constrained_search_finds_a_lower_deviance(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.normal(size=15), "a": list("abc") * 5, "t": rng.uniform(0.5, 5, 15)})
    data["y"] = rng.poisson(data["t"] * np.maximum(1 + 1.2 * data["x"], 0))
    fit = lib.glm("y ~ x + a", data, "poisson", "identity", exposure="t")
    valid = optimize.LinearConstraint(fit.design_matrix, 0, np.inf)
    deviance = deviance_of(fit, data["y"] / data["t"], data["t"])
    best = optimize.minimize(deviance, [2, 0, 0, 0], method="SLSQP", constraints=valid, tol=1e-13)
    assert fit.deviance <= best.fun + 1e-7
    assert fit.deviance == pytest.approx(deviance(fit.coef))


@pytest.mark.parametrize(
    ("family", "link"), [("binomial", "log"), ("binomial", "identity"), ("poisson", "sqrt")]
)
def test_the_limits_of_every_row_are_where_the_deviance_has_risen(family, link):
    x = np.linspace(0, 1, 12)
    y = np.array([0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1]) * (1 if family == "binomial" else np.arange(12) // 3)
    fit = lib.glm("y ~ x", {"x": x, "y": y}, family, link)
    assert fit.on_boundary
    limits = fit.predict()
    for row in (3, 6, 8):
        around = {"x": x - x[row], "y": y}
        for limit in limits.loc[row, ["lower", "upper"]]:
            held = lib.glm("y ~ 0 + x", around, family, link, offset=float(fit.link.predictor(limit)))
            assert held.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-5)


def test_a_zero_rate_has_its_closed_form_limit():
    fit = lib.glm("y ~ 0 + g", {"y": [0, 6], "g": ["a", "b"]}, "poisson", "identity", exposure=[4, 2])
    assert_allclose(fit.confint().iloc[0], [0, stats.chi2.ppf(0.95, 1) / 8], atol=1e-8)
