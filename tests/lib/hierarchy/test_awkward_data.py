"""Hierarchical fits of awkward data: each gives a right answer or an error that names the cause."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import lib

pytestmark = pytest.mark.filterwarnings("error")
COUNT_MODELS = pytest.mark.parametrize(
    ("family", "mixing"), list(itertools.product(["poisson", "binomial"], ["conjugate", "normal"]))
)
LITTERS = pd.DataFrame(
    {
        "z": [1, 9, 4, 0, 12, 3, 15, 2, 8, 19, 5, 11, 0, 0, 0],
        "n": 20,
        "level": [*"aaaaaa", *"bbbbbb", *"ccc"],
        "x": [0.3, 1.2, -0.4, 0.8, 0.1, -1.5, 0.6, -0.2, 1.1, 0.4, -0.9, 0.0, 0.5, -0.7, 0.2],
    }
)


def counts(formula, data, family, **arguments):
    return lib.hierarchical(
        formula, data, family, **{"trials" if family == "binomial" else "exposure": "n"}, **arguments
    )


@pytest.mark.parametrize("name", lib.families.FAMILIES)
@pytest.mark.parametrize("method", ["ml", "moments"])
@pytest.mark.parametrize("mixing", ["conjugate", "normal"])
@pytest.mark.parametrize("varied", [True, False])
def test_every_model_answers_every_question_or_is_refused(name, method, mixing, varied):
    rng, family = np.random.default_rng(3), lib.families.get(name)
    group = np.repeat(np.arange(12), 4)
    mu = lib.Conjugate(name, 0.4, 0.2).distribution.rvs(12, rng)[group]
    y = family.distribution(mu, 20).rvs(random_state=rng) if varied else np.tile([0.2, 0.35, 0.45, 0.6], 12)
    shared = {"weights": 20, "size": 1 if name == "negative_binomial" else None}
    data = pd.DataFrame({"y": y, "group": group})
    if (method == "moments" and (mixing == "normal" or name == "inverse_gaussian")) or (
        mixing == "normal" and name in ("inverse_gaussian", "hyperbolic_secant")
    ):
        with pytest.raises(ValueError, match="mixing|moments"):
            lib.hierarchical("y ~ 1", data, name, groups="group", method=method, mixing=mixing, **shared)
        return
    fit = lib.hierarchical("y ~ 1", data, name, groups="group", method=method, mixing=mixing, **shared)
    plain, spread = lib.glm("y ~ 1", data, name, **shared), fit.dispersions().iloc[0]
    mixed = isinstance(fit, lib.MixedFit)
    p_value = (lib.drop1(fit) if mixed else fit.homogeneity_test())["p_value"].iloc[0]
    if varied:
        assert spread["estimate"] > 0 and p_value < 0.01
    else:
        assert (spread["estimate"], p_value, fit.on_boundary) == (0, 1, False)
        assert fit.coef.tolist() == pytest.approx(plain.coef.tolist())
    if method == "ml":
        limits, estimates = fit.confint(), fit.summary().table["estimate"]
        assert ((limits["lower"] <= estimates) & (estimates < limits["upper"])).all()
        assert lib.anova(plain, fit)["p_value"].item() == pytest.approx(p_value, rel=1e-6)
        assert varied or fit.loglik == pytest.approx(plain.loglik, rel=1e-10)
    new = {"group": [0, 50]}
    for table in (fit.predict(new), fit.predict(new, "prediction"), fit.predict()):
        assert ((table["lower"] <= table["mean"]) & (table["mean"] <= table["upper"])).all()
    assert 0.5 < fit.residuals().std() < 1.5 and 0.5 < fit.residuals(conditional=True).std() < 1.5
    if mixed:
        return
    groups = fit.posteriors()
    assert ((groups["lower"] <= groups["mean"]) & (groups["mean"] <= groups["upper"])).all()
    assert fit.predict(new).loc[0, "mean"] == pytest.approx(groups.loc[0, "mean"])
    assert fit.simulate(1000, seed=1).mean() == pytest.approx(
        fit.predictive({"other": [1]}).mean()[0], abs=0.02
    )
    if family.discrete:
        assert fit.expected_frequencies().sum().tolist() == pytest.approx([12, 12, 12])
    assert "Hierarchical model" in repr(fit)


@COUNT_MODELS
def test_a_level_of_zeros_has_an_infinite_coefficient_and_leaves_the_rest_alone(family, mixing):
    with pytest.warns(lib.BoundaryWarning, match=r"level\[T.c\]"):
        fit = counts("z ~ level + x", LITTERS, family, mixing=mixing)
    rest = counts("z ~ level + x", LITTERS[:12], family, mixing=mixing)
    assert (fit.on_boundary, fit.infinite, fit.coef["level[T.c]"]) == (True, ["level[T.c]"], -np.inf)
    assert fit.loglik == pytest.approx(rest.loglik)
    table, limits = fit.summary().table.drop("level[T.c]"), fit.confint()
    assert table.to_numpy() == pytest.approx(rest.summary().table.to_numpy(), rel=1e-6, nan_ok=True)
    assert limits.drop("level[T.c]").to_numpy() == pytest.approx(rest.confint().to_numpy(), rel=1e-5)
    lower, upper = limits.loc["level[T.c]"]
    critical = fit.critical_value(name="level[T.c]")
    held = counts(
        "z ~ I(level == 'b') + x", LITTERS, family, mixing=mixing, offset=upper * (LITTERS["level"] == "c")
    )
    assert (lower, 2 * (fit.loglik - held.loglik)) == pytest.approx((-np.inf, critical**2), rel=1e-5)
    assert fit.posteriors()[:12].to_numpy() == pytest.approx(rest.posteriors().to_numpy(), rel=1e-6)
    mean, lower, upper = fit.predict({"level": ["c"], "x": [0]}).iloc[0]
    assert mean == lower == 0 < upper < 0.5
    assert fit.expected_frequencies().sum().tolist() == pytest.approx([15, 15, 15])


@COUNT_MODELS
def test_aliasing_missing_values_and_empty_rows_are_handled_as_in_glm(family, mixing):
    extra = pd.DataFrame({"z": [3, np.nan, 0, 4], "n": [20, 20, 0, 20], "x": [np.nan, 1, 1, 1]})
    data = pd.concat([LITTERS, extra], ignore_index=True).assign(
        stamp=lambda rows: 1.7e9 + 1e3 * rows["x"], litter=[*range(18), None]
    )
    with pytest.warns(lib.AliasedWarning):
        fit = counts("z ~ stamp + I(2 * stamp)", data, family, mixing=mixing, groups="litter")
    clean = counts("z ~ x", LITTERS, family, mixing=mixing)
    assert (fit.aliased, fit.n_used, fit.n_groups) == (["I(2 * stamp)"], 15, 15)
    assert (fit.loglik, 1e3 * fit.coef["stamp"], 1e3 * fit.se["stamp"]) == pytest.approx(
        (clean.loglik, clean.coef["x"], clean.se["x"])
    )
    assert 1e3 * fit.confint(names=["stamp"]).to_numpy() == pytest.approx(
        clean.confint(names=["x"]).to_numpy(), rel=1e-6
    )


@COUNT_MODELS
@pytest.mark.parametrize("n", [1e9, 1e12])
def test_huge_counts_are_as_good_as_observing_mu(family, mixing, n):
    mu = np.random.default_rng(1).beta(4, 6, 40)
    fit = counts("z ~ 1", {"z": np.rint(mu * n), "n": n}, family, mixing=mixing)
    if mixing == "normal":
        eta = fit.link.predictor(mu)
        assert (fit.coef.item(), fit.sigma, fit.se.item()) == pytest.approx(
            (eta.mean(), eta.std(), eta.std() / 40**0.5), rel=1e-4
        )
    else:
        alpha = (
            stats.gamma.fit(mu, floc=0)[0] if family == "poisson" else stats.beta.fit(mu, floc=0, fscale=1)[0]
        )
        assert fit.prior.alpha == pytest.approx(alpha, rel=1e-5)
    assert fit.posteriors()["mean"].to_numpy() == pytest.approx(mu, rel=1e-6)
    assert np.isfinite(fit.confint().to_numpy()).all()


@pytest.mark.parametrize(("shift", "scale"), [(0, 1e-9), (0, 1e9), (1e9, 1)])
def test_the_normal_model_does_not_depend_on_units(shift, scale):
    data = lib.load("dyestuff")
    fit, moved = (
        lib.hierarchical("y ~ 1", data.assign(y=y), groups="batch")
        for y in (data["grams"], shift + scale * data["grams"])
    )
    assert moved.dispersions().to_numpy() / scale**2 == pytest.approx(fit.dispersions().to_numpy(), rel=1e-5)


def test_a_local_maximum_at_zero_is_passed_over():
    # Two large groups agree, which favours k = 0 nearby; the small groups differ wildly.
    data = pd.DataFrame({"z": [10_000, 10_010, 0, 0, 9, 0, 7, 0], "n": [10_000, 10_000, 1, 1, 1, 1, 1, 1]})

    def profile(k):
        def fall(eta):
            return -stats.nbinom.logpmf(data["z"], 1 / k, 1 / (1 + k * np.exp(eta) * data["n"])).sum()

        return -optimize.minimize_scalar(fall, (-0.1, 0.1)).fun

    plain, fit = lib.glm("z ~ 1", data, "poisson", exposure="n"), counts("z ~ 1", data, "poisson")
    assert profile(1e-4) < profile(1e-5) < plain.loglik
    assert fit.loglik == pytest.approx(profile(fit.k)) and fit.loglik > max(
        map(profile, np.geomspace(1e-6, 100, 40))
    )


def test_groups_that_are_all_or_nothing_have_an_infinite_gamma():
    data = {"z": [0, 8, 0, 0, 5, 0, 9], "n": [6, 8, 7, 9, 5, 4, 9]}
    with pytest.warns(lib.BoundaryWarning, match="gamma"):
        fit = counts("z ~ 1", data, "binomial")
    assert (fit.gamma, fit.infinite, fit.on_boundary) == (np.inf, ["gamma"], True)
    assert (special.expit(fit.coef.item()), fit.loglik) == pytest.approx(
        (3 / 7, 3 * np.log(3 / 7) + 4 * np.log(4 / 7))
    )
    lower, upper = fit.confint().loc["gamma"]
    best = optimize.minimize_scalar(
        lambda m: -stats.betabinom.logpmf(data["z"], data["n"], m / lower, (1 - m) / lower).sum(),
        bounds=(0.1, 0.9),
    )
    assert (2 * (fit.loglik + best.fun), upper) == pytest.approx((stats.chi2.ppf(0.95, 1), np.inf))
    assert fit.posteriors(plug_in=True)["mean"].tolist() == [0, 1, 0, 0, 1, 0, 1]
    assert (fit.posteriors()["sd"] > 0.01).all()
    assert fit.predictive({"n": [500]}).cdf(499) == pytest.approx(4 / 7)


def test_one_trial_far_in_a_links_tail_keeps_its_likelihood():
    data = LITTERS.assign(far=[12, *[0] * 14])
    fit = counts("z ~ 1", data, "binomial", link="probit", offset="far")
    eta = fit.coef.item() + data["far"]
    expected = stats.betabinom.logpmf(
        data["z"], 20, special.ndtr(eta) / fit.gamma, special.ndtr(-eta) / fit.gamma
    )
    assert fit.loglik == pytest.approx(expected.sum())


def test_an_open_class_beyond_the_reach_of_the_plain_model():
    data = {"z": [0, 1, 2, 3, 10, 40, 1000], "f": [900, 30, 20, 10, 5, 3, 1], "open": [0, 0, 0, 0, 0, 0, 1]}
    fit = lib.hierarchical("z ~ 1", data, "poisson", frequencies="f", censored="open")
    law = stats.nbinom(1 / fit.k, 1 / (1 + fit.gamma))
    assert fit.loglik == pytest.approx(law.logpmf(data["z"][:-1]) @ data["f"][:-1] + law.logsf(999))
    assert np.isfinite(fit.homogeneity_test()["statistic"]).all()


@pytest.mark.parametrize(
    ("formula", "data", "family", "arguments", "message"),
    [
        ("y ~ 1", {"y": [0, 1, 1, 0]}, "binomial", {}, "one trial"),
        ("y ~ 1", {"y": [0, 1, 1, 0]}, "binomial", {"mixing": "normal"}, "identify sigma.*one trial"),
        ("y ~ 1", {"y": [0, 0, 0]}, "poisson", {}, "every row exactly"),
        ("y ~ 1", {"y": [0, 0, 0]}, "poisson", {"method": "moments"}, "every row exactly"),
        ("y ~ x", {"y": [0, 0, 5, 5], "x": [1, 2, 3, 4]}, "binomial", {"trials": 5}, "every row exactly"),
        ("y ~ 1", {"y": [4]}, "poisson", {}, "more groups"),
        ("y ~ g", {"y": [1, 5, 9, 2], "g": [*"aabb"]}, "poisson", {"groups": "g"}, "more groups"),
        ("y ~ 1", {"y": [1.0, 5, 9]}, "gamma", {}, "no group has two"),
        ("y ~ 1", {"y": [1, 1, 9, 9], "g": [*"aabb"]}, "normal", {"groups": "g"}, "all equal"),
        (
            "y ~ 1",
            {"y": [0, 1], "c": [0, 1], "f": [9, 5]},
            "poisson",
            {"censored": "c", "frequencies": "f"},
            "known exactly",
        ),
        (
            "y ~ 1",
            {"y": [0, 3], "c": [0, 1], "f": [9, 5]},
            "poisson",
            {"censored": "c", "frequencies": "f"},
            "known exactly",
        ),
        ("y ~ 1", {"y": [1, 2, 3], "c": [0, 0, 2]}, "poisson", {"censored": "c"}, "true or false"),
        (
            "y ~ g",
            {"y": [1, 2, 7, 3, 3], "g": [*"aaabb"]},
            "poisson",
            {"censored": [0, 0, 0, 1, 1]},
            "censored rows alone",
        ),
        ("y ~ 1", {"y": [1, 2, 3]}, "poisson", {"censored": [0, 0, 1], "method": "moments"}, "open class"),
        (
            "y ~ 1",
            {"y": np.geomspace(1, 1e12, 9)},
            "gamma",
            {"dispersion": 0.1},
            "gamma has no finite estimate",
        ),
        ("y ~ 1", {"y": [0.1, 1, 90, 800]}, "inverse_gaussian", {"dispersion": 0.001}, "no finite estimate"),
        ("y ~ 1", {"y": [0, 5, 0, 5]}, "binomial", {"trials": 5, "mixing": "normal"}, "sigma has no finite"),
        ("y ~ 1", {"y": [0, 5, 0, 5]}, "binomial", {"trials": 5, "method": "moments"}, "vary more"),
        ("z ~ x", LITTERS, "binomial", {"trials": "n", "groups": "level"}, 'mixing="normal"'),
        ("z ~ x", LITTERS, "poisson", {"method": "moments"}, "common mean"),
        ("z ~ level", LITTERS, "poisson", {"link": "identity"}, "log link"),
        ("z ~ 1", LITTERS, "poisson", {"link": "sqrt", "mixing": "normal"}, "needs the log link"),
        ("z ~ 1", LITTERS, "poisson", {"dispersion": "pearson"}, "leave out dispersion"),
        ("z ~ 1", LITTERS, "binomial", {"trials": 10}, "'z' is 12"),
        ("x ~ 1", LITTERS, "poisson", {}, "'x'"),
        ("z ~ 1", LITTERS, "poisson", {"groups": "levle"}, "Did you mean 'level'"),
    ],
)
def test_refusals_name_their_cause(formula, data, family, arguments, message):
    with pytest.raises(ValueError, match=message):
        lib.hierarchical(formula, data, family, **arguments)


def test_a_fit_says_which_parameters_it_has_and_cannot_be_changed():
    fit = counts("z ~ x", LITTERS, "poisson")
    for name, message in {"gamma": "prior_at", "prior": "prior_at", "sigma": "It has: k"}.items():
        with pytest.raises(ValueError, match=message):
            getattr(fit, name)
    with pytest.raises(AttributeError):
        fit.method = "moments"
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)
