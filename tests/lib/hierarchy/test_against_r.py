"""Hierarchical fits against the lectures' values, R's, and the hard cases."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lib

HERE = Path(__file__).parents[1]
LECTURES, R = (
    json.loads((HERE / "reference" / f"{name}.json").read_text()) for name in ("lectures", "hierarchical")
)
pytestmark = pytest.mark.filterwarnings("error")


def close(expected, rel=1e-7):
    return pytest.approx(expected, rel=rel, abs=0)


def check_table(fit, expected, plain=False):
    last = len(expected["observed"]) - 1
    table, tests = fit.expected_frequencies(last=last), fit.goodness_of_fit(last=last, plain=plain)
    assert table["observed"].tolist() == expected["observed"]
    assert table["expected_plain" if plain else "expected"].tolist() == close(expected["expected"])
    assert tests.loc["pearson"].tolist() == close(
        [expected["pearson"], expected["df"], expected["pearson_p"]]
    )
    assert tests.loc["deviance"].tolist() == close([expected["G2"], expected["df"], expected["G2_p"]])


def check_likelihood_ratio(fit, case):
    expected = case["lr_test"]["value"]
    assert fit.homogeneity_test().loc["likelihood_ratio"].tolist() == close(
        [expected["statistic"], 1, expected["p_boundary"]]
    )


def storms(**arguments):
    return lib.hierarchical(
        "episodes ~ 1", lib.load("thunderstorms"), "poisson", frequencies="days", **arguments
    )


def proportions(name, **arguments):
    data = lib.load(name)
    count, trials, frequencies = data.columns
    return lib.hierarchical(
        f"{count} ~ 1", data, "binomial", trials=trials, frequencies=frequencies, **arguments
    )


@pytest.mark.parametrize(("key", "censored"), [("exactly_3", None), ("censored", "or_more")])
def test_thunderstorms(key, censored):
    case, fit = LECTURES["thunderstorms"][key], storms(censored=censored)
    estimate, se, loglik, limits, table = (
        case["negbin_ml"][part]["value"] for part in ("estimate", "se", "loglik", "k_profile_ci95", "fit")
    )
    assert [fit.prior.m, fit.k, fit.gamma, fit.prior.alpha] == close(
        [estimate[name] for name in ("m", "k", "gamma", "alpha")]
    )
    assert [fit.prior.m * fit.se["Intercept"], fit.dispersions().loc["k", "se"]] == close([se["m"], se["k"]])
    assert fit.loglik == close(loglik)
    assert fit.confint().loc["k"].tolist() == close(limits)
    check_table(fit, table)
    check_table(fit, case["poisson"]["fit"]["value"], plain=True)
    check_likelihood_ratio(fit, case)


def test_thunderstorms_by_moments():
    case, fit = LECTURES["thunderstorms"]["exactly_3"], storms(method="moments")
    moments = case["negbin_moments_divisor_N_minus_1"]
    assert [fit.prior.m, fit.k, fit.loglik] == close(
        [*(moments["estimate"]["value"][name] for name in "mk"), moments["loglik"]["value"]]
    )
    assert fit.prior.m * fit.se["Intercept"] == close(np.sqrt(moments["estimate"]["value"]["s2"] / 920))
    check_table(fit, moments["fit"]["value"])
    check_likelihood_ratio(fit, case)


@pytest.mark.parametrize("name", ["lids", "monocytes"])
def test_lids_and_monocytes(name):
    case, fit = LECTURES[name], proportions(name)
    estimate, se, loglik, limits, table = (
        case["betabinomial_ml"][part]["value"]
        for part in ("estimate", "se", "loglik", "gamma_profile_ci95", "fit")
    )
    m = fit.prior.m
    assert [m, fit.gamma, fit.prior.alpha, fit.prior.beta] == close(
        [estimate[key] for key in ("pi", "gamma", "alpha", "beta")]
    )
    assert [m * (1 - m) * fit.se["Intercept"], fit.dispersions().loc["gamma", "se"]] == close(
        [se["pi"], se["gamma"]]
    )
    assert fit.loglik == close(loglik)
    assert fit.confint().loc["gamma"].tolist() == close(limits)
    check_table(fit, table)
    check_table(fit, case["binomial"]["fit"]["value"], plain=True)
    check_likelihood_ratio(fit, case)
    pearson = case["binomial"]["dispersion_test"]["value"]
    assert fit.homogeneity_test().loc["pearson", ["statistic", "p_value"]].tolist() == close(
        [pearson["pearson"], pearson["p"]]
    )
    moments, by_moments = case["betabinomial_moments_divisor_N_minus_1"], proportions(name, method="moments")
    assert [by_moments.gamma, by_moments.loglik] == close(
        [moments["estimate"]["value"]["gamma"], moments["loglik"]["value"]]
    )


def test_monocyte_posteriors():
    table, counts = proportions("monocytes").posteriors(plug_in=True), lib.load("monocytes")["count"]
    expected = np.array(LECTURES["monocytes"]["betabinomial_ml"]["posterior_mean_0_to_9"]["value"])
    assert table["mean"].to_numpy() == close(expected[counts[table.index]])


@pytest.mark.parametrize("name", R["fits"])
def test_against_r(name):
    case = R["fits"][name]
    fit = lib.hierarchical(
        case["formula"], lib.load(case["data"]), case["family"], **{"method": "ml"} | case["arguments"]
    )
    # lme4 finds its estimates without derivatives, and its standard errors by differences.
    tolerance = 2e-4 if "sigma" in case else 1e-6
    for key in {"coef", "se"} & set(case):
        assert sorted(getattr(fit, key)) == close(case[key], tolerance), key
    for key in {"k", "gamma", "sigma", "dispersion"} & set(case):
        assert getattr(fit, key) == close(case[key], tolerance), key
    for key in {"loglik", "aic"} & set(case):
        assert getattr(fit, key) == close(case[key]), key


def test_profiles_and_posteriors_of_the_one_way_model_against_lme4():
    fit = lib.hierarchical("grams ~ 1", lib.load("dyestuff"), groups="batch", method="ml", plug_in=True)
    between, within, mean = np.array(R["dyestuff"]["profile"])
    assert fit.confint().to_numpy() == close(np.array([mean, between**2, within**2]), 1e-5)
    assert fit.posteriors()["mean"].tolist() == close(R["dyestuff"]["means"])


@pytest.mark.parametrize(
    "path",
    [*HERE.glob("hard_cases/nb_*"), *HERE.glob("hard_cases/beta_binomial_*")],
    ids=lambda path: path.name,
)
def test_hard_cases(path):
    case = json.loads((path / "case.json").read_text())
    family, spread = ("poisson", "k") if case["model"] == "negative_binomial" else ("binomial", "gamma")
    fit = lib.hierarchical(
        case["formula"], pd.read_csv(path / "data.csv"), family, case["link"], trials=case.get("trials")
    )
    expected = case["expect"]
    assert fit.coef.to_dict() == close(expected["coef"], 1e-9)
    assert [fit.loglik, getattr(fit, spread)] == close([expected["loglik"], expected[spread]], 1e-9)
    assert (fit.df_residual, fit.on_boundary) == (expected["df_resid"], False)
