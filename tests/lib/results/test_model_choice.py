"""Linear hypotheses, update, information criteria and splines. R's values come from reference/effects.R."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lib

REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "effects.json").read_text())
BIRTHS, QUINE = (lib.read_table(REFERENCE / f"{name}.csv") for name in ("birthwt", "quine"))
METHODS = ["likelihood_ratio", "score", "wald"]


def weights():
    return lib.glm("low ~ age + log(lwt) + C(race) * smoke + ht", BIRTHS, "binomial")


@pytest.mark.parametrize(
    ("case", "fit", "hypothesis", "df"),
    [
        (
            "probit",
            lambda: lib.glm("low ~ age + lwt + smoke + ht + ui", BIRTHS, "binomial", "probit"),
            "smoke = ht, lwt = -1e-2",
            2,
        ),
        (
            "gamma",
            lambda: lib.glm("bwt ~ cr(lwt, knots=[110, 130]) + C(race)", BIRTHS, "gamma"),
            "C(race)[T.2] = 0, -C(race)[T.3] = 0",
            2,
        ),
        (
            "poisson",
            lambda: lib.glm(
                "incidents ~ type + built + period", lib.load("ships"), "poisson", exposure="months"
            ),
            "type = 0",
            4,
        ),
    ],
)
def test_against_r(case, fit, hypothesis, df):
    for method, statistic in R["tests"][case].items():
        assert_allclose(
            fit().test(hypothesis, method).loc[method, ["statistic", "df"]], [statistic, df], rtol=1e-6
        )


@pytest.mark.parametrize("method", METHODS)
def test_in_the_linear_model_all_three_are_the_f_test(method):
    groups = [births["bwt"] for _, births in BIRTHS.groupby("race")]
    found = lib.glm("bwt ~ C(race)", BIRTHS).test("C(race)", method)
    assert found["p_value"].item() == pytest.approx(stats.f_oneway(*groups).pvalue)


@pytest.mark.parametrize("method", ["likelihood_ratio", "wald"])
def test_few_balanced_groups_give_the_t_test_of_their_means(method):
    dyes = lib.load("dyestuff").assign(late=lambda rows: rows["batch"].isin(["D", "F"]))
    means = dyes.groupby(["late", "batch"], observed=True)["grams"].mean()
    found = lib.hierarchical("grams ~ late", dyes, groups="batch").test("late = 0", method)
    assert found["p_value"].item() == pytest.approx(
        stats.ttest_ind(means[True], means[False]).pvalue, rel=1e-5
    )


def test_a_negative_binomial_regression_has_all_three():
    fit = lib.hierarchical("Days ~ Eth + Age", QUINE, "poisson")
    small = fit.update("~ . - Age")
    assert fit.test("Age")["p_value"].item() == pytest.approx(lib.anova(small, fit)["p_value"].item())
    mu, X = small.fitted.to_numpy(), fit.design_matrix.to_numpy()
    score = X.T @ ((QUINE["Days"] - mu) / (1 + small.k * mu))
    information = X.T * (mu * (1 + small.k * QUINE["Days"].to_numpy()) / (1 + small.k * mu) ** 2) @ X
    assert fit.test("Age", "score")["statistic"].item() == pytest.approx(
        score @ np.linalg.solve(information, score)
    )
    assert fit.test("Eth[T.N]", "wald")["p_value"].item() == pytest.approx(
        fit.coefficients()["p_value"].iloc[1]
    )


@pytest.mark.parametrize("method", METHODS)
def test_an_equation_that_follows_from_the_others_adds_nothing(method):
    twice = weights().test(["smoke = ht", "ht == 2 * age", "smoke / 2 = age"], method)
    assert_allclose(twice, weights().test("smoke - ht, ht - 2 * age", method))


@pytest.mark.parametrize(
    ("hypothesis", "cause"),
    [
        ("smoking = 0", "names 'smoking'"),
        ("C(race)[T.4] = 0", "the coefficients and terms are"),
        ("age = 0, age = 1", "contradict"),
        ("age = age", "says nothing"),
        ("age * ht = 0", "linear equations"),
        ("age = 0,5", "decimals with a point"),
        ("C(race) = 0", "is part of C\\(race\\):smoke"),
        ("C(race):smoke = 1", "can only all be 0"),
    ],
)
def test_a_hypothesis_that_cannot_be_meant_is_refused(hypothesis, cause):
    with pytest.raises(ValueError, match=cause):
        weights().test(hypothesis)


def test_an_aliased_coefficient_cannot_be_tested():
    with pytest.warns(lib.AliasedWarning):
        fit = lib.glm("Days ~ Age * Lrn", QUINE, "poisson")
    with pytest.raises(ValueError, match=r"cannot test .* Age\[T.F3\]:Lrn\[T.SL\]"):
        fit.test("Age:Lrn")


def test_information_criteria():
    assert_allclose(lib.drop1(weights())["aic"], R["drop1_aic"], rtol=1e-9)
    assert weights().bic == pytest.approx(R["bic"])
    quasi = lib.drop1(lib.glm("Days ~ Eth", QUINE, "poisson", dispersion="pearson"))
    assert quasi["aic"].isna().all() and quasi.attrs["notes"]


@pytest.mark.parametrize(
    ("old", "change", "new"),
    [
        ("bwt ~ age", "~ . + lwt", "bwt ~ age + lwt"),
        ("bwt ~ age * smoke", ". ~ . - age:smoke", "bwt ~ age + smoke"),
        ("bwt ~ age + ht", "log(.) ~ . * smoke", "log(bwt) ~ age + ht + smoke + age:smoke + ht:smoke"),
        ("bwt ~ 0 + age", "~ . + I(lwt / 2.2)", "bwt ~ 0 + age + I(lwt / 2.2)"),
        ("bwt ~ 0 + age", "~ . + 1", "bwt ~ age"),
        ("bwt ~ age", "~ . - age", "bwt ~ 1"),
        ("bwt ~ 1", "~ . + np.log(`a.b`) + `a.b`", "bwt ~ np.log(`a.b`) + `a.b`"),
        ("`a.b` ~ C(race, Treatment(2))", "~ . - 1", "`a.b` ~ 0 + C(race, Treatment(2))"),
        ("bwt ~ 0 + age", "~ lwt", "bwt ~ lwt"),
    ],
)
def test_update_rewrites_the_formula(old, change, new):
    assert lib.glm(old, BIRTHS.assign(**{"a.b": BIRTHS["lwt"]})).update(change).formula == new


def test_update_keeps_the_arguments_and_the_data_as_they_were():
    ships = lib.load("ships")
    months = ships["months"].to_numpy(copy=True)
    fit = lib.glm("incidents ~ type", ships, "poisson", exposure=months)
    expected = lib.glm("incidents ~ type + period", ships, "poisson", exposure="months").coef
    ships.loc[:, "incidents"], months[:] = 0, 1
    assert_allclose(pickle.loads(pickle.dumps(fit)).update("~ . + period").coef, expected)


def test_update_refuses_to_remove_what_is_not_there():
    with pytest.raises(ValueError, match="no term lwt to remove"):
        weights().update("~ . - lwt")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "terms", ["cr(lwt, df=4)", "cc(lwt, df=4)", "C(race) * cr(lwt, df=3)", "0 + cr(lwt, df=4)"]
)
def test_a_natural_spline_has_no_aliased_column(terms):
    fit = lib.glm(f"bwt ~ {terms}", BIRTHS)
    assert len(fit.coef) == (9 if "race" in terms else 4)
    assert_allclose(fit.predict(BIRTHS.head())["mean"], fit.fitted.head())


def test_a_natural_spline_is_straight_beyond_the_data():
    far = lib.glm("bwt ~ cr(lwt, df=4)", BIRTHS).predict({"lwt": [260, 300, 340]})["mean"]
    assert np.diff(far, 2).item() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("term", "ours"), [("ns(age, 3)", "cr"), ("relevel(race, ref='2')", "Treatment")])
def test_rs_spellings_point_to_ours(term, ours):
    with pytest.raises(ValueError, match=rf"{ours}\("):
        lib.glm(f"bwt ~ {term}", BIRTHS)
