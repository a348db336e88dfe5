"""What a mixed fit says and refuses: boundaries, comparisons, predictions and simulations."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lib
from lib.results import notices

pytestmark = pytest.mark.filterwarnings("error", "ignore::lib.results.notices.OverdispersionWarning")
SLEEP, OWLS, SIMULATED = (
    pd.read_csv(Path(__file__).parents[1] / "reference" / f"{name}.csv")
    for name in ("sleepstudy", "owls", "simulated")
)
HERDS = lib.load("cattle_herds").reset_index(names="row")


def sleep(terms="(Days | Subject)", **options):
    return lib.hierarchical(f"Reaction ~ Days + {terms}", SLEEP, **options)


def herds(terms, **options):
    return lib.hierarchical(f"new_cases ~ C(period) + {terms}", HERDS, "binomial", trials="n", **options)


def test_one_intercept_is_groups_with_normal_mixing():
    bar, named = herds("(1 | herd)"), herds("1", groups="herd", mixing="normal")
    assert (bar.loglik, bar.sigma) == (named.loglik, named.sigma)
    assert_allclose(bar.random_effects("herd"), named.random_effects())
    assert sleep("(1 | Subject)").loglik == sleep("1", groups="Subject", mixing="normal").loglik


def test_the_two_engines_agree_on_the_normal_model():
    dyes = lib.load("dyestuff")
    mixed, conjugate = (
        lib.hierarchical("grams ~ (1 | batch)", dyes),
        lib.hierarchical("grams ~ 1", dyes, groups="batch"),
    )
    assert_allclose(
        [mixed.loglik, mixed.sigma**2, mixed.aic],
        [conjugate.loglik, conjugate.gamma, conjugate.aic],
        rtol=1e-6,
    )
    assert_allclose(mixed.intraclass(), conjugate.intraclass(), rtol=1e-6)
    assert_allclose(mixed.confint().iloc[0], conjugate.confint().iloc[0], rtol=1e-6)
    assert_allclose(mixed.confint().iloc[1:] ** 2, conjugate.confint().iloc[1:], rtol=1e-5)
    new = {"batch": ["E", "G"]}
    ours, theirs = (fit.predict(new, "prediction")[["lower", "upper"]] for fit in (mixed, conjugate))
    assert_allclose(ours, theirs, atol=0.04 * (theirs["upper"] - theirs["lower"]).min())
    for options in ({"kind": "pearson"}, {"kind": "pearson", "conditional": True, "standardized": True}):
        assert_allclose(mixed.residuals(**options), conjugate.residuals(**options), atol=1e-6)
    assert_allclose(mixed.cooks_distance, conjugate.cooks_distance, rtol=1e-5)


def test_a_variance_of_zero_is_a_result_in_words():
    fit = lib.hierarchical(
        "grams ~ (1 | batch)", dyes := lib.load("dyestuff_constructed").set_axis(["batch", "grams"], axis=1)
    )
    assert fit.sigma == 0 and fit.dispersion == pytest.approx(dyes["grams"].var())
    assert notices.ZERO_VARIANCE in repr(fit) and not fit.notes
    lower, upper = fit.confint().loc["sd(Intercept | batch)"]
    assert lower == 0 < upper
    assert (fit.random_effects()["sd"] > 0.3).all()


def test_a_perfect_correlation_and_an_infinite_size_are_results_in_words():
    g, x = np.repeat(np.arange(10), 6), np.tile(np.arange(6.0), 10)
    noise = np.tile([1, -2, 1, 1, -2, 1], 10) * np.repeat([1, -1] * 5, 6)
    fit = lib.hierarchical("y ~ x + (x | g)", {"g": g, "x": x, "y": g * (1 + x) + noise})
    assert fit.dispersions().loc["corr(Intercept, x | g)", "estimate"] == 1
    assert fit.dispersions().attrs["notes"] == [notices.PERFECT_CORRELATION]
    assert fit.confint().loc["corr(Intercept, x | g)", "upper"] == 1
    counts = lib.hierarchical(
        "y ~ (1 | g) + (1 | x)", {"g": g, "x": x, "y": 5 + 3 * g + noise}, "negative_binomial"
    )
    assert counts.dispersions().loc["size", "estimate"] == np.inf and notices.POISSON_SIZE in repr(counts)
    assert counts.loglik == pytest.approx(counts.update(family="poisson").loglik)
    assert 0 < counts.confint(names="size").iloc[0, 0] < np.inf


def test_a_new_variance_is_tested_on_its_boundary_and_a_correlation_is_not():
    plain, fits = (
        lib.glm("Reaction ~ Days", SLEEP),
        [sleep(f"({bar} Subject)") for bar in ("1 |", "Days ||", "Days |")],
    )
    table = lib.anova(*fits[::-1], plain)
    assert table.index.tolist() == ["(1 | Subject)", "(Days || Subject)", "(Days | Subject)"]
    assert_allclose(table["p_value"], stats.chi2.sf(table["deviance"], 1) * [0.5, 0.5, 1])
    slope = lib.drop1(fits[2]).loc["Days in (Days | Subject)"]
    assert slope["p_value"] == pytest.approx(
        stats.chi2.sf(2 * (fits[2].loglik - fits[0].loglik), [1, 2]).mean()
    )
    assert lib.drop1(fits[0]).loc["(1 | Subject)", "aic"] == pytest.approx(plain.aic)
    with pytest.raises(ValueError, match="not nested"):
        lib.anova(fits[0], sleep("(0 + Days | Subject) + (1 | Days)"))


def test_quadrature_is_not_compared_with_laplace():
    one, two = herds("(1 | herd)"), herds("(1 | herd) + (1 | row)")
    # lme4's and glmmTMB's value for the smaller model by Laplace's approximation.
    assert two.loglik - lib.anova(one, two)["deviance"].item() / 2 == pytest.approx(-92.0263, abs=1e-3)
    assert lib.drop1(one).index.tolist() == ["C(period)", "(1 | herd)"]


def test_update_treats_a_random_term_as_any_other():
    fit = lib.hierarchical("y ~ x + (x | a)", SIMULATED)
    assert fit.update("~ . + f + (1 | b/f)").formula == "y ~ x + f + (x | a) + (1 | b) + (1 | b:f)"
    assert fit.update("~ . - (1+x|a) + (0 + x || a)").formula == "y ~ x + (0 + x || a)"
    with pytest.raises(ValueError, match="lib.glm"):
        fit.update("~ . - (x | a)")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).predict(), fit.predict())


def test_a_new_group_has_the_mean_and_the_spread_of_simulations():
    fit = lib.hierarchical(
        "count ~ x + (x | a) + (1 | b)", SIMULATED, "negative_binomial", exposure="w", plug_in=True
    )
    rows, draws = SIMULATED.head(4), fit.simulate(10_000, seed=1)[:, :4]
    new = fit.predict(rows.drop(columns=["a", "b"]), "prediction", level=0.8)
    assert new["new_group"].all() and not fit.predict(rows)["new_group"].any()
    assert_allclose(new["mean"], draws.mean(axis=0), rtol=0.05)
    assert_allclose(new["mean"], fit.fitted.head(4) * rows["w"])
    assert_allclose(new["upper"], np.quantile(draws, 0.9, axis=0), atol=1, rtol=0.05)
    at = {"x": rows["x"].iloc[0]}
    assert fit.means(at=at, population=True)["mean"].item() == pytest.approx(fit.fitted.iloc[0])


@pytest.mark.parametrize(
    ("response", "family"), [("hits", "binomial"), ("count", "poisson"), ("size", "gamma")]
)
def test_marginal_residuals_are_standard_under_the_model(response, family):
    rows = SIMULATED.assign(row=range(400), pair=np.arange(400) // 2)
    fit = lib.hierarchical(
        f"{response} ~ x + (1 | pair) + (0 + x | a)", rows, family, trials="w" if response == "hits" else None
    )
    again = fit.update(data=rows.assign(**{response: fit.simulate(seed=3)[0]}))
    assert stats.kstest(again.residuals(), "norm").pvalue > 0.05
    assert again.residuals("pearson").std() == pytest.approx(1, abs=0.2)


def test_the_intraclass_correlation_is_that_of_simulated_pairs():
    pairs = pd.DataFrame({"g": np.repeat(range(300), 4), "h": np.repeat(range(50), 24)})
    rng = np.random.default_rng(4)
    pairs["y"] = rng.random(1200) < stats.logistic.cdf(
        1 + rng.normal(size=300)[pairs["g"]] + rng.normal(size=50)[pairs["h"]]
    )
    fit = lib.hierarchical("y ~ (1 | g) + (1 | h)", pairs, "binomial")
    draws = fit.simulate(400, seed=1).reshape(-1, 24)
    assert_allclose(fit.intraclass()["correlation"], np.corrcoef(draws[:, [0, 1, 4]].T)[0, 1:], atol=0.02)


def test_the_bootstrap_reproduces_exact_results(capsys, monkeypatch):
    monkeypatch.setattr("lib.results.simulation.PATIENCE", 0)
    dyes = lib.load("dyestuff")
    fit = lib.hierarchical("grams ~ (1 | batch)", dyes)
    table = fit.bootstrap(300)
    assert "/300" in capsys.readouterr().err
    assert table.loc["Intercept", "se"] == pytest.approx(fit.se.item(), rel=0.12)
    assert_allclose(
        table.iloc[2, 2:], np.sqrt(fit.dispersion * stats.chi2.ppf([0.025, 0.975], 24) / 24), rtol=0.08
    )
    some = dyes.query("batch in ['A', 'B', 'C']")
    test = lib.anova(lib.glm("grams ~ 1", some), fit.update(data=some), bootstrap=199, progress=False)
    exact = stats.f_oneway(*(rows["grams"] for _, rows in some.groupby("batch", observed=True))).pvalue
    assert test["bootstrap_p_value"].item() == pytest.approx(exact, abs=0.06)
    assert not capsys.readouterr().err


def test_the_owls_scatter_and_zeros_are_noticed():
    formula = "SiblingNegotiation ~ FoodTreatment + (FoodTreatment | Nest)"
    with pytest.warns(notices.OverdispersionWarning, match="negative_binomial"):
        fit = lib.hierarchical(formula, OWLS, "poisson", exposure="BroodSize")
    zeros = (
        fit.update("~ FoodTreatment + (1 | Nest)", family="negative_binomial")
        .simulation_checks()
        .loc["zeros"]
    )
    assert (
        zeros["observed"] == (OWLS["SiblingNegotiation"] == 0).sum() > zeros["upper"]
        and zeros["p_value"] < 0.05
    )


def test_a_separated_level_and_an_aliased_column_are_as_in_a_glm():
    rows = SIMULATED.assign(count=SIMULATED["count"] * (SIMULATED["f"] != "r"))
    with pytest.warns(lib.BoundaryWarning), pytest.warns(lib.AliasedWarning):
        fit = lib.hierarchical("count ~ f + x + I(2 * x) + (1 | a) + (1 | b)", rows, "poisson")
    rest = lib.hierarchical("count ~ f + x + (1 | a) + (1 | b)", rows.query("f != 'r'"), "poisson")
    assert fit.infinite == ["f[T.r]"] and fit.loglik == pytest.approx(rest.loglik)
    assert_allclose(fit.se.dropna(), rest.se, rtol=1e-4)
    means = fit.means("f", at={"x": 0})
    assert means.loc["r", "lower"] == 0 < means.loc["r", "upper"] < 0.1
    assert np.isfinite(fit.residuals()).all() and fit.predict()["mean"].notna().all()


@pytest.mark.parametrize(
    ("formula", "family", "cause"),
    [
        ("y ~ (1 | one)", "normal", "'one' has only one level"),
        ("y ~ f + (1 | f)", "normal", "fixed or random, not both"),
        ("y ~ (1 | row)", "normal", "from the scatter of the rows"),
        ("I(hits > 0) ~ (1 | row) + (1 | a)", "binomial", "from the scatter of the rows"),
        ("y ~ (second | pair)", "normal", "from the scatter of the rows"),
        ("y ~ (1 | a) + (1 | a:even)", "normal", "the same variation"),
        ("y ~ (1 | a) + (x | a)", "normal", "the same variation"),
        ("y ~ (even | a)", "normal", "varies within the groups"),
        ("y ~ (x + I(2 * x) | a)", "normal", "combination of the other columns"),
        ("even ~ (1 | a) + (1 | b)", "binomial", "all successes or all failures"),
        ("a ~ x + (1 | a)", "normal", "every row exactly"),
        ("y ~ (C(a) | b)", "normal", "the limit is 30"),
        ("y ~ x + 1 | a", "normal", "brackets of its own"),
        ("y ~ x:(1 | a)", "normal", "crossed with another term"),
        ("y ~ (1 | log(w))", "normal", "must be columns"),
        ("y ~ (1 | herd)", "normal", "no column 'herd'"),
        ("size ~ (1 | a)", "inverse_gaussian", "Normal effects are for"),
    ],
)
def test_refusals_name_the_cause(formula, family, cause):
    row = np.arange(len(SIMULATED))
    data = SIMULATED.assign(one="all", row=row, pair=row // 2, second=row % 2, even=SIMULATED["a"] % 2)
    with pytest.raises(ValueError, match=cause):
        lib.hierarchical(formula, data, family)


def test_too_many_crossed_groups_are_refused_and_as_many_nested_ones_are_not():
    rng, n = np.random.default_rng(0), 40_000
    data = {
        "y": rng.normal(size=n),
        "a": np.arange(n) // 5,
        "b": rng.integers(7000, size=n),
        "c": np.arange(n) % 5 // 2,
    }
    with pytest.raises(ValueError, match="the limit is 6,000"):
        lib.hierarchical("y ~ (1 | a) + (1 | b)", data)
    assert lib.hierarchical("y ~ (1 | a/c)", data).n_groups == {"a": 8000, "a:c": 24_000}


def test_the_other_calls_point_to_the_right_one():
    with pytest.raises(ValueError, match="lib.hierarchical"):
        lib.glm("y ~ (1 | a)", SIMULATED)
    with pytest.raises(ValueError, match="write the groups= there too"):
        lib.hierarchical("y ~ (1 | a)", SIMULATED, groups="b")
    with pytest.raises(ValueError, match="Name the grouping"):
        lib.hierarchical("y ~ (1 | a) + (1 | b)", SIMULATED).random_effects()


def test_a_binomial_fit_warns_where_laplaces_approximation_fails():
    rng, g = np.random.default_rng(0), np.repeat(range(60), 3)
    rows = {"y": 12 * rng.normal(size=60)[g] + rng.logistic(size=180) > 0, "g": g, "h": np.tile(range(3), 60)}
    with pytest.warns(notices.LaplaceWarning):
        lib.hierarchical("y ~ (1 | g) + (1 | h)", rows, "binomial")


def small(response):
    rng, g = np.random.default_rng(1), np.repeat(range(10), 6)
    x, b = rng.normal(size=60), rng.normal(size=10)[g]
    return pd.DataFrame({"g": g, "h": np.tile(range(6), 10), "x": x, "y": response(rng, 0.3 * x + b)})


def test_a_very_skewed_gamma_is_no_exact_fit():
    fit = lib.hierarchical("y ~ x + (1 | g)", small(lambda rng, eta: rng.gamma(0.2, np.exp(eta))), "gamma")
    lower, upper = fit.confint(names="dispersion").iloc[0]
    assert lower < 1 / 0.2 < upper


@pytest.mark.filterwarnings("ignore::lib.FitWarning")
@pytest.mark.parametrize("family", ["poisson", "binomial", "negative_binomial"])
def test_two_events_give_finite_intervals_around_the_estimates(family):
    rows = small(lambda rng, eta: 1 * np.isin(range(60), [7, 40]))
    fit = lib.hierarchical("y ~ x + (x | g)", rows, family)
    for table in (fit.random_effects(), fit.predict(rows.head(2)), fit.predict(rows[["x"]].head(2))):
        assert (table["lower"] <= table.iloc[:, 0]).all() and (table.iloc[:, 0] <= table["upper"]).all()
    assert (
        fit.random_effects()["sd"].max() < 50 and fit.predict(rows.head(2), "prediction")["lower"].max() == 0
    )


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_huge_counts_are_a_normal_model_of_the_groups_logarithms(family):
    rows = small(lambda rng, eta: np.rint(1e9 * np.exp(eta)))
    fit = lib.hierarchical("y ~ x + (1 | g) + (1 | h)", rows, family)
    effects = (np.log(rows["y"]) - 0.3 * rows["x"]).groupby(rows["g"]).mean()
    assert fit.se["Intercept"] == pytest.approx(effects.std(ddof=0) / np.sqrt(10), rel=1e-3)
    mean, lower, upper = fit.predict(rows.head(1), "prediction").iloc[0, :3]
    assert lower < mean < upper


@pytest.mark.parametrize(("family", "response"), [("normal", "y"), ("poisson", "count")])
def test_a_model_may_have_no_fixed_term(family, response):
    fit = lib.hierarchical(f"{response} ~ 0 + (1 | b)", SIMULATED, family)
    assert fit.coef.empty and "AIC" in repr(fit) and len(fit.random_effects()) == 12
    assert fit.loglik == pytest.approx(
        fit.update("~ . + 1").loglik - fit.update("~ . + 1").test("Intercept")["statistic"].item() / 2
    )


def test_an_aliased_column_leaves_the_profile_alone():
    with pytest.warns(lib.AliasedWarning):
        twice = sleep("I(2 * Days) + (1 | Subject)")
    assert_allclose(twice.confint(names="Days"), sleep("(1 | Subject)").confint(names="Days"), rtol=1e-6)


def test_the_order_of_the_terms_does_not_matter():
    first, second = herds("(1 | herd) + (1 | row)"), herds("(1 | row) + (1 | herd)")
    assert_allclose(first.coefficients(), second.coefficients())


def test_drop1_tests_the_size_and_the_slopes_of_a_factor():
    fit = lib.hierarchical("count ~ x + (0 + f | b)", SIMULATED, "negative_binomial", exposure="w")
    table, poisson = lib.drop1(fit), fit.update(family="poisson")
    assert table.loc["f in (0 + f | b)", "loglik"] == pytest.approx(fit.update("~ x + (1 | b)").loglik)
    assert table.loc["size", "p_value"] == pytest.approx(
        stats.chi2.sf(2 * (fit.loglik - poisson.loglik), 1) / 2, rel=1e-6, abs=0
    )
    with pytest.raises(ValueError, match="drop1 tests a negative binomial"):
        lib.anova(poisson, fit)


def test_a_misspelt_column_of_groups_is_not_a_new_group():
    with pytest.raises(ValueError, match="Did you mean 'subject'"):
        sleep().predict({"Days": [1], "subject": [308]})
