"""Intervals that allow for estimated parameters: against brute-force integration, exact theory and simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import lib
from benchmarks.coverage import FAMILIES, Setting, simulate

LOGITS = np.linspace(-14, 16, 121)[:, None, None]


def weights_of(loglik):
    """The first axis is logit(a), under the prior that is uniform in sqrt(1 - a); the others are flat."""
    return special.softmax(loglik + special.log_expit(LOGITS) + special.log_expit(-LOGITS) / 2)


def limits_of(cdf, around):
    return [optimize.brentq(lambda x, p=p: cdf(x) - p, *around) for p in (0.025, 0.975)]


@pytest.mark.parametrize("name", ["dyestuff", "dyestuff_constructed"])
def test_the_normal_model_against_integration_over_all_three_parameters(name):
    data = lib.load(name)[2:].set_axis(["batch", "y"], axis=1)
    groups = data.groupby("batch")["y"]
    y, n, squares = (
        groups.mean().to_numpy(),
        groups.size().to_numpy(),
        (groups.var() * (groups.size() - 1)).sum(),
    )
    variance = squares / 22 * np.exp(np.linspace(-2, 2, 31))[:, None]
    gamma = np.exp(LOGITS) * variance * np.mean(1 / n)
    reach = np.sqrt(gamma + variance / 4)
    m = y.mean() + reach * np.linspace(-3, 3, 121)
    loglik = sum(
        stats.norm.logpdf(y_i, m, np.sqrt(gamma + variance / n_i)) for y_i, n_i in zip(y, n, strict=True)
    )
    weights = weights_of(loglik - 11 * np.log(variance) - squares / (2 * variance) + np.log(reach))
    a = gamma / (gamma + variance / n[0])
    mean, spread = m + a * (y[0] - m), np.sqrt(a * variance / n[0])
    # Where a group's own spread is finer than the grid for m, it is spread over one step of that grid.
    spread = np.hypot(spread, (1 - a) * reach * 0.05 / 12**0.5)

    fit, around = lib.hierarchical("y ~ 1", data, groups="batch"), (y.min() - 300, y.max() + 300)
    found, width = fit.posteriors().loc["A"], np.sqrt(squares / 22)
    expected = [
        np.sum(weights * mean),
        *limits_of(lambda x: np.sum(weights * stats.norm.cdf(x, mean, spread)), around),
    ]
    assert_allclose(found[["mean", "lower", "upper"]], expected, atol=3e-3 * width)
    assert found["credibility"] == pytest.approx(np.sum(weights * a), abs=1e-3)
    for label, centre, between in (("A", mean, spread**2), ("new", m, gamma)):
        limits = fit.predict({"batch": [label]}, "prediction").loc[0, ["lower", "upper"]]
        law = stats.norm(centre, np.sqrt(between + variance))
        assert_allclose(
            limits.astype(float),
            limits_of(lambda x, law=law: np.sum(weights * law.cdf(x)), around),
            atol=6e-3 * width,
        )


def test_the_poisson_gamma_model_against_integration():
    z, t = np.array([3, 9, 20, 14, 31, 6]), np.array([1.0, 2, 2, 3, 4, 2])
    fit = lib.hierarchical("z ~ 1", {"z": z}, "poisson", exposure=t)
    k, m = np.exp(LOGITS) * np.mean(1 / (t * fit.prior.m)), np.exp(np.linspace(-1, 6, 701))
    weights = weights_of(sum(stats.nbinom.logpmf(z[i], 1 / k, 1 / (1 + k * m * t[i])) for i in range(6)))
    for i, found in fit.posteriors()[::2].iterrows():
        law = stats.gamma(1 / k + z[i], scale=1 / (1 / (k * m) + t[i]))
        expected = [
            np.sum(weights * law.mean()),
            *limits_of(lambda x, law=law: np.sum(weights * law.cdf(x)), (0.1, 50)),
        ]
        assert_allclose(found[["mean", "lower", "upper"]], expected, atol=0.015 * (expected[2] - expected[1]))


def test_a_normal_effect_against_integration():
    z, n = np.array([2, 7, 11, 5, 16, 9]), 25
    fit = lib.hierarchical("z ~ 1", {"z": z}, "binomial", trials=n, mixing="normal")
    p = special.expit(fit.coef.item())
    variance = np.exp(LOGITS[20:-20]) / (n * p * (1 - p))
    beta, eta = np.linspace(-4, 3, 141)[:, None], np.linspace(-7, 6, 1301)
    prior = special.softmax(-((eta - beta) ** 2) / (2 * variance), axis=-1)
    likelihoods = stats.binom.pmf(z[:, None], n, special.expit(eta))
    marginals, loglik = prior @ likelihoods.T, np.full((len(LOGITS), len(beta), 1), -np.inf)
    loglik[20:-20] = np.log(marginals).sum(axis=-1, keepdims=True)
    density = (weights_of(loglik)[20:-20] * prior / marginals[..., :1]).sum(axis=(0, 1)) * likelihoods[0]
    limits = special.expit(np.interp([0.025, 0.975], np.cumsum(density) - density / 2, eta))
    found = fit.posteriors().loc[0, ["mean", "lower", "upper"]]
    assert_allclose(found, [density @ special.expit(eta), *limits], atol=0.02 * np.ptp(limits))


@pytest.mark.parametrize(
    "setting",
    [
        Setting("poisson", 5, 0.5, balanced=True, covariate=False),
        Setting("binomial", 10, 0.2, balanced=False, covariate=True),
        Setting("normal", 5, 0.5, balanced=False, covariate=True),
    ],
    ids=lambda setting: setting.family,
)
@pytest.mark.filterwarnings("ignore::lib.FitWarning")
def test_groups_are_covered_where_plugging_in_fails(setting):
    rng, honest, plugged = np.random.default_rng(1), [], []
    for _ in range(600 // setting.groups):
        rows, mu, _ = simulate(setting, rng)
        fit = lib.hierarchical(
            "y ~ x" if setting.covariate else "y ~ 1", rows, setting.family, weights="w", groups="g"
        )
        for found, table in ((honest, fit.posteriors()), (plugged, fit.posteriors(plug_in=True))):
            found += list((table["lower"] <= mu) & (mu <= table["upper"]))
    assert 0.92 <= np.mean(honest) <= 0.99
    assert np.mean(plugged) < 0.75


@pytest.mark.parametrize("method", ["reml", "ml"])
def test_balanced_groups_give_the_t_test_of_their_means(method):
    data = lib.load("dyestuff").assign(x=lambda rows: rows["batch"].map(ord) % 2)
    fit = lib.hierarchical("grams ~ x", data, groups="batch", method=method)
    means = lib.glm("grams ~ x", data.groupby("batch").mean())
    assert fit.gamma > 0
    assert_allclose(fit.coefficients()["p_value"], means.coefficients()["p_value"], rtol=1e-5)
    assert_allclose(lib.drop1(fit)["p_value"], lib.drop1(means)["p_value"], rtol=1e-5)
    for how in ("wald", "profile"):
        assert_allclose(fit.confint(method=how, names=fit.coef.index), means.confint(), rtol=1e-5)
    assert_allclose(fit.predict({"x": [1]}).iloc[:, :3], means.predict({"x": [1]}), rtol=1e-6)


def test_a_comparison_within_groups_keeps_the_normal_quantile():
    data = (
        lib.load("horse_kicks")
        .query("corps in ['I', 'II', 'III', 'XI']")
        .assign(t=lambda rows: rows["year"] % 2)
    )
    fits = [
        lib.hierarchical("deaths ~ t", data, "poisson", groups="corps", plug_in=choice)
        for choice in (False, True)
    ]
    assert_allclose(*(fit.confint(names="t") for fit in fits), rtol=1e-4)
    assert_allclose(*(lib.drop1(fit)["p_value"] for fit in fits), rtol=1e-4)
    assert fits[0].critical_value(name="Intercept") > 2.1


@pytest.mark.parametrize("mixing", ["conjugate", "normal"])
def test_many_groups_leave_little_to_allow_for(mixing):
    rng = np.random.default_rng(1)
    counts = rng.poisson(rng.gamma(3, 2, 3000))
    for fit in (
        lib.hierarchical("z ~ 1", {"z": counts}, "poisson", mixing=mixing),
        lib.hierarchical(
            "z ~ 1",
            pd.Series(counts, name="z").value_counts().reset_index(),
            "poisson",
            frequencies="count",
            mixing=mixing,
        ),
    ):
        assert_allclose(*(fit.posteriors(plug_in=choice).iloc[:, :8] for choice in (False, True)), rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_groups_with_huge_samples_get_their_own_wald_intervals(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(20_000, 100_000, 25)
    y = rng.binomial(n, special.expit(rng.normal(-1, 1, 25))) / n
    table = lib.hierarchical("y ~ 1", {"y": y}, "binomial", weights=n, mixing="normal").posteriors()
    scores = (table[["lower", "upper"]].to_numpy().T - y) / np.sqrt(y * (1 - y) / n)
    assert_allclose(scores.T, np.tile([-1.96, 1.96], (25, 1)), atol=0.2)


def test_a_level_of_zeros_is_judged_by_its_own_rows():
    data = {"z": [3, 9, 1, 14, 0], "g": list("aaaab")}
    with pytest.warns(lib.BoundaryWarning):
        table = lib.hierarchical("z ~ g", data, "poisson", exposure=4).posteriors()
    assert_allclose(table.loc[4, ["mean", "lower", "upper"]], [0, 0, stats.gamma.ppf(0.975, 0.5) / 4])


@pytest.mark.parametrize("mixing", ["conjugate", "normal"])
def test_overdispersion_within_groups_is_reported_and_its_remedy_works(mixing):
    rng, group = np.random.default_rng(1), np.repeat(np.arange(20), 30)
    data = pd.DataFrame({"g": group, "x": rng.normal(size=600)})
    mu = rng.gamma(5, 2, 20)[group]
    clean = lib.hierarchical("z ~ x", data.assign(z=rng.poisson(mu)), "poisson", groups="g", mixing=mixing)
    assert not clean.notes
    assert clean.within_groups_test()["p_value"].item() > 0.05
    data["z"] = rng.poisson(mu * rng.gamma(2, 0.5, 600))
    with pytest.warns(lib.FitWarning, match="negative_binomial"):
        fit = lib.hierarchical("z ~ x", data, "poisson", groups="g", mixing=mixing)
    fixed = lib.glm("z ~ x + C(g)", data, "poisson", dispersion="pearson")
    assert fit.summary().facts["Pearson within groups, per degree of freedom"] == pytest.approx(
        fixed.dispersion, rel=0.01
    )
    remedy = lib.hierarchical("z ~ x + (1 | g)", data, "negative_binomial")
    assert remedy.se["x"] == pytest.approx(fixed.se["x"], rel=0.1)
    assert remedy.se["x"] > 2 * fit.se["x"]


@pytest.mark.parametrize(
    ("family", "mixing"),
    [*((name, "conjugate") for name in FAMILIES), ("poisson", "normal"), ("binomial", "normal")],
)
@pytest.mark.filterwarnings("ignore::lib.FitWarning")
def test_the_predictive_mass_or_density_adds_up_to_its_distribution_function(family, mixing):
    rows, _, _ = simulate(Setting(family, 10, 0.5, True, False, mixing), np.random.default_rng(2))
    options = {"size": 1} if family == "negative_binomial" else {}
    fit = lib.hierarchical("y ~ 1", rows, family, weights="w", groups="g", mixing=mixing, **options)
    for group in (0, -1):
        law = fit.predictive({"g": [group], "w": [10]}, plug_in=False)
        lower, upper = np.ravel(law.interval(0.8))
        if fit.family.discrete:
            total = sum(law.pmf(k / 10) for k in range(round(10 * lower) + 1, round(10 * upper) + 1))
        else:
            y = np.linspace(lower, upper, 401)
            total = integrate.simpson(law.pdf(y[:, None]).ravel(), x=y)
        assert_allclose(total, law.cdf(upper) - law.cdf(lower), rtol=1e-5)


def test_a_censored_group_has_limits_but_no_mean_if_most_groups_are_censored():
    rows = {"y": [6, 12, 16, 30, 18], "t": [2, 4, 6, 10, 18], "open": [True, True, False, True, False]}
    groups = lib.hierarchical("y ~ 1", rows, "poisson", exposure="t", censored="open").posteriors()
    assert np.isinf(groups["mean"]).tolist() == rows["open"]
    assert np.isfinite(groups[["lower", "upper"]]).all(axis=None) and (groups["lower"] < 3).all()
