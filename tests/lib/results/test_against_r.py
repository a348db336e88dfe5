"""The values come from R: see reference/glm.R, and the calls recorded in reference/lectures.json."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import lib

REFERENCE = Path(__file__).parents[1] / "reference"
CASES = json.loads((REFERENCE / "glm.json").read_text())
LECTURES = json.loads((REFERENCE / "lectures.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_real_data(name):
    r = CASES[name]
    fit = lib.glm(r["formula"], lib.load(r["data"]), r["family"], r["link"], **(r["arguments"] or {}))
    plain = ["coef", "se", "deviance", "null_deviance", "df_residual", "dispersion", "fitted", "leverage"]
    ours = {key: getattr(fit, key) for key in [*plain, "cooks_distance"]} | {
        "deviance_residuals": fit.residuals(),
        "working_residuals": fit.residuals("working"),
        "standardized_pearson": fit.residuals("pearson", standardized=True),
        "profile": fit.confint(),
        "lower": fit.predict()["lower"],
        "upper": fit.predict()["upper"],
    }
    if r["loglik"] is not None:
        ours |= {"loglik": fit.loglik, "aic": fit.aic}
    for key, value in ours.items():
        assert_allclose(value, r[key], rtol=1e-6, err_msg=key)
    for key, table in {"anova": lib.anova(fit), "drop1": lib.drop1(fit)}.items():
        expected = pd.DataFrame(r[key])
        assert_allclose(table[expected.columns], expected, rtol=1e-6, err_msg=key)


def mice(link="logit", formula="dead ~ dose"):
    return lib.glm(formula, lib.load("mice"), "binomial", link, trials="fetuses")


def plums(terms):
    data = pd.DataFrame(LECTURES["plums"]["data"])
    return lib.glm(f"z ~ {terms}", data, "binomial", trials="n")


@pytest.mark.parametrize("example", ["logit", "probit", "cloglog", "plums"])
def test_lecture_examples(example):
    if example == "plums":
        fit, r = plums("length + thickness"), LECTURES["plums"]["additive"]
    else:
        fit, r = mice(example), LECTURES["mice"][example]
    ours = {
        "coef": fit.coef,
        "vcov": fit.cov,
        "deviance": fit.deviance,
        "null_deviance": fit.null_deviance,
        "pearson": fit.pearson,
        "deviance_p": fit.goodness_of_fit().loc["deviance", "p_value"],
        "pearson_p": fit.goodness_of_fit().loc["pearson", "p_value"],
        "loglik": fit.loglik,
        "aic": fit.aic,
        "eta": fit.linear_predictor,
        "leverage": fit.leverage,
        "cook": fit.cooks_distance,
        "resid_response": fit.residuals("response"),
        "resid_pearson": fit.residuals("pearson"),
        "resid_deviance_std": fit.residuals("deviance", standardized=True),
        "wald_ci95": fit.confint(method="wald"),
        "profile_ci95": fit.confint(),
    }
    for key, value in ours.items():
        assert_allclose(value, r[key]["value"], rtol=1e-8, err_msg=key)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_ld50(link):
    fit, r = mice(link), LECTURES["mice"][link]
    ld50 = fit.propagate(lambda b: (fit.link.predictor(0.5) - b["Intercept"]) / b["dose"], method="delta")
    assert_allclose([ld50.estimate, ld50.se], [r["ld50"]["value"], r["ld50_se"]["value"]], rtol=1e-8)
    assert_allclose(ld50.interval, r["ld50_delta_ci95"]["value"], rtol=1e-8)


def test_plum_tables():
    r = LECTURES["plums"]
    sequential = lib.anova(plums("length * thickness"))
    assert sequential.index.tolist() == ["length", "thickness", "length:thickness"]
    assert_allclose(sequential["p_value"], r["sequential_length_first"]["value"]["Pr(>Chi)"][1:], rtol=1e-8)
    assert_allclose(
        lib.drop1(plums("length + thickness"))["deviance"], r["drop_one"]["value"]["LRT"][1:], rtol=1e-8
    )


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_nested_test_is_the_fall_in_residual_deviance(link):
    small, large = mice(link), mice(link, "dead ~ dose + I(dose**2)")
    expected = LECTURES["deviance_additivity"]["mice"][link]["deviance_drop_sub_to_full"]
    assert lib.anova(small, large)["deviance"].item() == pytest.approx(expected, rel=1e-8)
    assert lib.anova(large, small).equals(lib.anova(small, large))


@pytest.mark.parametrize(
    ("family", "key"), [("normal", "gaussian"), ("poisson", "poisson"), ("gamma", "gamma")]
)
def test_three_slopes(family, key):
    fit, r = lib.glm("y ~ 0 + x", LECTURES["slope"]["data"], family, "identity"), LECTURES["slope"][key]
    assert fit.coef["x"] == pytest.approx(r["closed_form"]["value"], rel=1e-10)
    assert fit.se["x"] == pytest.approx(r["se"]["value"], rel=1e-9)


@pytest.mark.parametrize("link", ["identity", "canonical"])
def test_hyperbolic_secant_agrees_with_direct_maximisation(link):
    returns = 100 * np.log(lib.load("stock_indices")[["dax", "cac"]]).diff().dropna().head(300)
    x, y = returns["cac"].to_numpy(), returns["dax"].to_numpy()

    def minus_loglik(parameters):
        eta, precision = parameters[0] + parameters[1] * x, np.exp(parameters[2])
        theta = np.arctan(eta) if link == "identity" else eta
        if np.abs(theta).max() >= np.pi / 2:
            return np.inf
        log_c = np.log(precision / np.pi) + (precision - 2) * np.log(2) - special.gammaln(precision)
        log_c += 2 * special.loggamma(precision * (1 + 1j * y) / 2).real
        return -np.sum(log_c + precision * (theta * y + np.log(np.cos(theta))))

    options = {"xatol": 1e-10, "fatol": 1e-13, "maxfev": 5000}
    direct = optimize.minimize(minus_loglik, [0, 0.1, 0], method="Nelder-Mead", options=options)
    fit = lib.glm("dax ~ cac", returns, "hyperbolic_secant", link)
    assert_allclose(fit.coef, direct.x[:2], atol=1e-7)
    assert fit.loglik == pytest.approx(-direct.fun, rel=1e-10)
