"""Firth's correction, against brglm2 (reference/effects.R) and against a direct search of the penalised likelihood."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import lib

pytestmark = pytest.mark.filterwarnings("error")
R = json.loads((Path(__file__).parents[1] / "reference" / "effects.json").read_text())["firth"]


def tumours(link="logit"):
    formula = "high_grade ~ neovascularisation + pulsatility + height"
    return lib.glm(formula, lib.load("endometrial"), "binomial", link, method="firth")


def penalised_deviance(fit, beta):
    X, y = fit.design_matrix.to_numpy(), fit.observed.to_numpy()
    p = special.expit(X @ beta)
    return (
        -2 * special.log_expit((2 * y - 1) * (X @ beta)).sum() - np.linalg.slogdet(X.T * (p * (1 - p)) @ X)[1]
    )


def rise(fit, place, value):
    def held(rest):
        return penalised_deviance(fit, np.insert(rest, place, value))

    lowest = optimize.minimize(
        held, np.delete(fit.coef.to_numpy(), place), method="Nelder-Mead", tol=1e-9
    ).fun
    return lowest - penalised_deviance(fit, fit.coef.to_numpy())


@pytest.mark.parametrize("link", R)
def test_against_brglm2(link):
    ships = "incidents ~ type + built + period", lib.load("ships"), "poisson"
    fit = lib.glm(*ships, exposure="months", method="firth") if link == "log" else tumours(link)
    for name, expected in R[link].items():
        assert_allclose(getattr(fit, name), expected, rtol=1e-6)


def test_a_two_by_two_table_gets_a_half_in_each_cell():
    fit = lib.glm("y ~ g", {"y": [0, 7], "g": ["a", "b"]}, "binomial", trials=[5, 9], method="firth")
    assert fit.ratios()["estimate"].item() == pytest.approx((7.5 / 2.5) / (0.5 / 5.5))
    rows = {"y": [0, 0, 1], "g": list("abb"), "n": [5, 2, 7]}
    assert_allclose(lib.glm("y ~ g", rows, "binomial", frequencies="n", method="firth").coef, fit.coef)


def test_intervals_and_tests_are_those_of_the_penalised_likelihood():
    fit, name = tumours(), "neovascularisation[T.present]"
    limits = fit.confint().loc[name]
    assert_allclose([rise(fit, 1, limit) for limit in limits], stats.chi2.ppf(0.95, 1), rtol=1e-6)
    assert_allclose(fit.ratios().loc[name, ["lower", "upper"]], np.exp(limits))
    p_values = [
        fit.ratios().loc[name, "p_value"],
        fit.test(f"{name} = 0")["p_value"].item(),
        fit.contrasts("neovascularisation")["p_value"].item(),
        lib.drop1(fit)["p_value"].iloc[0],
        lib.anova(fit.update("~ . - neovascularisation"), fit)["p_value"].item(),
    ]
    assert_allclose(p_values, stats.chi2.sf(rise(fit, 1, 0), 1), rtol=1e-5)
    assert fit.test("height = -1")["statistic"].item() == pytest.approx(rise(fit, 3, -1))


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_complete_separation_has_finite_estimates_and_limits(link):
    rng = np.random.default_rng(3)
    for _ in range(5):
        x, z = rng.normal(size=(2, 14)) * [[1000], [0.01]]
        fit = lib.glm("y ~ x + z", {"x": x, "z": z, "y": x > 0}, "binomial", link, method="firth")
        assert np.isfinite(fit.confint()).all(axis=None) and fit.coef["x"] > 0


def test_refits_are_penalised_too():
    fit = tumours()
    assert_allclose(fit.refit([fit.observed]).iloc[0], fit.coef)
    assert np.isfinite(fit.envelope(draws=19)).all(axis=None)


def test_refusals():
    with pytest.raises(ValueError, match="is for binomial, Poisson"):
        lib.glm("hours ~ poison", lib.load("poisons"), "gamma", method="firth")
    with pytest.raises(ValueError, match="Use the logit link"):
        tumours("log")
    with pytest.raises(ValueError, match="same method"):
        lib.anova(tumours().update("~ height", method="ml"), tumours())
