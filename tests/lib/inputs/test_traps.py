"""Each mistake gives the right answer, or an error that names its cause."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lib


@pytest.fixture
def mice():
    return lib.load("mice").assign(share=lambda d: d["dead"] / d["fetuses"], g=list("aabbb"))


def refused(*words):
    return pytest.raises(ValueError, match="".join(f"(?=.*{re.escape(word)})" for word in words))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("dead ~ dose^2", ["I(dose**2)"]),
        ("dead ~ dose + dose**2", ["I(dose**2)"]),
        ("dead ~ (dose)**3", ["I(dose**3)"]),
        ("dead ~ log(dose + 1)**2", ["no power"]),
        ("dead ~ dose*dose", ["I(dose**2)"]),
        ("dead ~ I(dose^2)", ["** 2"]),
        ("dead ~ Dosis", ["'Dosis'", "'dose'"]),
        ("died ~ dose", ["'died'"]),
        ("dead ~ log(dose)", ["log(dose)", "row 0"]),
        ("dead ~ dose + offset(dose)", ["offset="]),
        ("dead/fetuses ~ dose", ["trials="]),
        ("dead ~ dose + (1|g)", ["lib.hierarchical"]),
        ("dose", ["response ~ terms"]),
        ("fetuses - dead ~ dose", ["I(after - before)"]),
        ("dead ~ dose + dead", ["response"]),
        ("dead ~ I(dose > 100 & fetuses)", ["truth values", "brackets"]),
        ("dead ~ np.maximum(dose, fetuses, dead)", ["2 argument"]),
        ("dead ~ log(g)", ["log(g)"]),
        ("dead ~ log(scale)", ["no column 'scale'"]),
        ("dead ~ pd.cut(dose, 2)", ["pd.cut", "Compute the column"]),
        ("dead ~ I(dose.mean())", ["one value for each row"]),
        ("dead ~ lag(dose)", ["lag(dose)", "row 0"]),
        ("dead ~ I(1 if dose else 0)", ["not supported"]),
        ("dead ~ C(g, Treatment('c'))", ["c"]),
        ("dead ~ C(g, [[1], [0], [2]])", ["2 levels"]),
        ("poly(dead, 2) ~ dose", ["one number for each row"]),
        ("I(dead * log(dose - 1)) ~ 1", ["undefined", "row 0"]),
        ("dead ~ dose/10", ["I(...)"]),
        ("dead ~ .", ["Name the terms"]),
        ("dead ~ C(g, levels=['a'])", ["'b'", "row 2"]),
        ("share ~ dose", ["'share'", "row 0", "weights="]),
    ],
)
def test_formulas(mice, formula, words):
    with refused(*words):
        lib.glm(formula, mice, "binomial", trials="fetuses")


@pytest.mark.parametrize(
    ("formula", "family", "options", "words"),
    [
        ("share ~ dose", "binomial", {}, ["'share'", "row 0", "trials="]),
        ("dead ~ dose", "binomial", {}, ["'dead'", "row 0", "trials="]),
        ("dead ~ dose", "binomial", {"weights": "fetuses"}, ["'dead'", "trials="]),
        ("share ~ dose", "poisson", {}, ["'share'", "exposure="]),
        ("g ~ dose", "binomial", {}, ["'g'", "I(g == 'b')"]),
        ("dead ~ dose", "negative_binomial", {}, ["size=", "lib.hierarchical"]),
        ("dead ~ dose", "poison", {}, ["poisson"]),
        ("dead ~ dose", "quasipoisson", {}, ["pearson"]),
        ("dead ~ dose", "poisson", {"dispersion": True}, ["pearson"]),
        ("dead ~ dose", "poisson", {"link": "logs"}, ["canonical"]),
        ("dead ~ dose", "poisson", {"trials": "fetuses"}, ["exposure="]),
        ("dead ~ dose", "gamma", {"exposure": "fetuses"}, ["offset="]),
        ("dead ~ dose", "poisson", {"offset": "log(dose)"}, ["row 0", "exposure="]),
        ("dead ~ dose", "poisson", {"weights": [1, 1, -1, 1, 1]}, ["row 2", "negative"]),
        ("dead ~ dose", "poisson", {"weights": [1, 1]}, ["5 rows"]),
        ("dead ~ dose", "poisson", {"frequencies": "share"}, ["'share'", "whole"]),
        ("dead ~ dose", "poisson", {"dispersion": "deviance"}, ["pearson"]),
        ("dead ~ 0 + I(dose - 100)", "poisson", {"link": "identity"}, ["intercept"]),
    ],
)
def test_arguments(mice, formula, family, options, words):
    with refused(*words):
        lib.glm(formula, mice, family, **options)


@pytest.mark.parametrize("dtype", [object, "str", "string"])
def test_text_that_should_be_numbers_or_one_level(mice, dtype):
    mice["dose"] = pd.Series(["0", "62,5", "125", "250", "500"], dtype=dtype)
    with refused("'dose'", "row 0", "lib.read_table"):
        lib.glm("dead ~ dose", mice, "poisson")
    assert lib.glm("dead ~ C(dose)", mice, "poisson").df_residual == 0
    mice["g"] = pd.Series(["Ja", "ja ", "nej", "nej", None], dtype=dtype)
    with refused("'ja '", "'Ja'", "row 1"):
        lib.glm("dead ~ g", mice, "poisson")


def test_equivalent_spellings_give_one_fit(mice):
    expected = lib.glm("dead ~ dose", mice, "binomial", trials="fetuses")
    danish = mice.rename(columns={"dead": "døde mus", "dose": "dosis_på_dag", "fetuses": "i alt"})
    single = mice.loc[mice.index.repeat(2)].assign(died=[True, False] * 5, svar=["ja", "nej"] * 5)
    single["times"] = np.where(single["died"], single["dead"], single["fetuses"] - single["dead"])
    for fit in [
        lib.glm("share ~ dose", mice, "binomial", weights="fetuses"),
        lib.glm("`døde mus` ~ dosis_på_dag", danish, "binomial", trials="i alt"),
        lib.glm("dead ~ dose", mice.convert_dtypes(), "binomial", trials=mice["fetuses"][::-1]),
        lib.glm("dead ~ dose", mice.astype(object), "Binomial", "canonical", trials="fetuses"),
        lib.glm("died ~ dose", single, "binomial", frequencies="times"),
        lib.glm("I(svar == 'ja') ~ dose", single, "binomial", frequencies="times"),
    ]:
        assert_allclose([fit.coef, fit.se], [expected.coef, expected.se], rtol=1e-9)
    with refused("døde", "mus", "backticks"):
        lib.glm("døde mus ~ dosis_på_dag", danish, "binomial", trials="i alt")


def test_crossing_stays_legal_and_columns_may_be_named_like_functions(mice):
    fit = lib.glm("dead ~ (scale + g)**2", mice.rename(columns={"dose": "scale"}), "poisson")
    assert fit.coef.index.tolist() == ["Intercept", "scale", "g[T.b]", "scale:g[T.b]"]


def test_powers_of_whole_numbers_do_not_overflow(mice):
    fit = lib.glm("dead ~ I(fetuses**9)", mice, "poisson")
    assert_allclose(fit.design_matrix.iloc[:, 1], mice["fetuses"].astype(float) ** 9)


def test_a_fit_is_untouched_by_later_changes(mice):
    fit = lib.glm("dead ~ dose", mice, "poisson")
    before = repr(fit), lib.drop1(fit).to_dict()
    mice.loc[0, ["dead", "dose"]] = 99
    coef = fit.coef
    coef.iloc[0] = 0
    assert (repr(fit), lib.drop1(fit).to_dict()) == before


def test_an_identifier_is_refused_before_the_design_is_built():
    data = pd.DataFrame({"y": 1.0, "id": [f"p{i}" for i in range(100_000)], "a": np.arange(100_000) % 100})
    with refused("100,000 columns", "'id'"):
        lib.glm("y ~ id", data)
    with refused("9,900 columns"):
        lib.glm("y ~ C(a) * C(b)", data.assign(b=np.arange(100_000) % 99))


def test_comparisons_that_are_no_tests(mice):
    def fit(terms, data=mice, **options):
        return lib.glm(f"dead ~ {terms}", data, "poisson", **options)

    with refused("different rows", "row 2"):
        lib.anova(fit("1"), fit("dose", mice.assign(dose=[0, 1, None, 3, 4])))
    with refused("not nested", "g[T.b]"):
        lib.anova(fit("g"), fit("dose + fetuses"))
    with refused("not nested", "offset"):
        lib.anova(fit("1", offset="log(fetuses)"), fit("dose"))
    with refused("same model"):
        lib.anova(fit("g"), fit("0 + g"))
    with refused("links differ"):
        lib.anova(fit("1"), fit("dose", link="sqrt"))
    with refused("dispersion="):
        lib.anova(fit("1"), fit("dose", dispersion="pearson"))
    with refused("exposures"):
        lib.anova(fit("1"), fit("dose", exposure="fetuses"))
    assert lib.anova(fit("1", offset="log(fetuses)"), fit("log(fetuses)"))["df"].item() == 1


def test_predictions_that_lack_something(mice):
    with refused("offset=", "'fetuses'"):
        lib.glm("dead ~ dose", mice, "poisson", offset="log(fetuses)").predict({"dose": [1]})
    with refused("offset="):
        lib.glm("dead ~ dose", mice, "poisson", offset=np.log(mice["fetuses"])).predict(mice)
    with refused("exposure=", "'fetuses'"):
        lib.glm("dead ~ dose", mice, "poisson", exposure="fetuses").predict({"dose": [1]}, "prediction")
    with refused("'c'", "row 1"):
        lib.glm("dead ~ g", mice, "poisson").predict({"g": ["a", "c"]})
    with refused("row 0", "level"):
        lib.glm("dead ~ C(dose)", mice, "poisson").predict({"dose": [7]})
    with refused("'dose'", "categorical"):
        lib.glm("dead ~ dose", mice, "poisson").predict({"dose": ["high"]})
    with refused("'dose'", "missing"):
        lib.glm("dead ~ dose", mice, "poisson").predict({"dose": [np.nan]})
    with refused("no valid", "row 0"):
        lib.glm("dead ~ dose", mice, "poisson", "identity").predict({"dose": [-500]})
    with pytest.warns(lib.AliasedWarning):
        empty_cell = lib.glm("y ~ a * b", {"y": [1, 2, 3], "a": list("ppq"), "b": list("uvu")}, "poisson")
    assert empty_cell.predict({"a": "q", "b": "u"})["mean"].item() == pytest.approx(3)
    with refused("aliased"):
        empty_cell.predict({"a": "q", "b": "v"})


def test_statistics_that_do_not_exist(mice):
    with refused("0/1"):
        lib.glm("high_grade ~ height", lib.load("endometrial"), "binomial").goodness_of_fit()
    with refused("dispersion"):
        lib.glm("dead ~ dose", mice, "gamma").goodness_of_fit()
    with pytest.warns(lib.FitWarning, match="below 5"):
        lib.glm("deaths ~ 1", lib.load("horse_kicks"), "poisson").goodness_of_fit()
    quasi = lib.glm("dead ~ dose", mice, "poisson", dispersion="pearson")
    for ask in (
        lambda: quasi.aic,
        quasi.simulate,
        lambda: quasi.residuals("quantile"),
        lambda: quasi.predict(mice, "prediction"),
    ):
        with refused("quasi-likelihood"):
            ask()


def test_array_input():
    X = np.column_stack([np.ones(3), [1, np.nan, 3]])
    with refused("X", "row 1"):
        lib.glm_fit(X, [1, 2, 3], "poisson")
    with refused("3 rows"):
        lib.glm_fit(X[:, :1], [1, 2], "poisson")
    with refused("weights="):
        lib.glm_fit(X[:, :1], [0.5, 0.2, 0.1], "binomial")


@pytest.mark.parametrize(
    "term", ["center(dose)", "np.log1p(dose)", "np.where(dose > 100, dose, 0)", "log(µg)", "coded"]
)
def test_terms_that_go_row_by_row_predict_the_fitted_values(mice, term):
    mice["µg"], mice["coded"] = mice["dose"] + 1, pd.Categorical([1, 1, 2, 2, 3])
    fit = lib.glm(f"dead ~ {term}", mice, "poisson")
    assert fit.predict({"dose": 500, "µg": 501, "coded": 3})["mean"].item() == pytest.approx(fit.fitted[4])


@pytest.mark.parametrize(
    "spelling",
    [
        lambda days: days,
        lambda days: days.date,
        lambda days: days.strftime("%d.%m.%Y"),
        lambda days: days.strftime("%d %b %Y"),
    ],
)
def test_dates_do_not_become_a_factor(mice, spelling):
    with refused("'day'", "days since"):
        lib.glm("dead ~ day", mice.assign(day=spelling(pd.date_range("2020", periods=5))), "poisson")


def test_a_blank_level_is_missing(mice):
    assert lib.glm("dead ~ g", mice.assign(g=["a", "a", " ", "b", ""]), "poisson").n_used == 3


def test_group_labels():
    herds = lib.load("cattle_herds")

    def fit(groups, data=herds):
        return lib.hierarchical("new_cases ~ 1", data, "binomial", trials="n", groups=groups)

    with refused("one column"):
        fit("herd+period")
    with refused("'A'", "one spelling"):
        fit("herd", herds.assign(herd=["a", "A", "b", "c"] * 14))
    assert fit(herds["herd"]).predict(herds.head(1)).equals(fit("herd").predict(herds.head(1)))
    with refused("'herd'", "row 0", "as text"):
        fit("herd", herds.assign(herd=herds["herd"] + 1e17))
