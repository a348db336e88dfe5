"""Mixed models against lme4, lmerTest and glmmTMB (reference/mixed.R), and against the analysis of variance."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lib

pytestmark = pytest.mark.filterwarnings("error", "ignore::lib.results.notices.OverdispersionWarning")
REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "mixed.json").read_text())
CASES = {
    "sleepstudy": ("Reaction ~ Days + (Days | Subject)", "sleepstudy", "normal", {}),
    "independent": ("Reaction ~ Days + (Days || Subject)", "sleepstudy", "normal", {}),
    "penicillin": ("diameter ~ 1 + (1 | plate) + (1 | sample)", "penicillin", "normal", {}),
    "pastes": ("strength ~ (1 | batch:cask) + (1 | batch)", "pastes", "normal", {}),
    "weighted": ("y ~ x + f + (x | a) + (1 | b)", "simulated", "normal", {"weights": "w"}),
    "grouseticks": (
        "TICKS ~ C(YEAR) + scale(HEIGHT) + (1 | INDEX) + (1 | BROOD) + (1 | LOCATION)",
        "grouseticks",
        "poisson",
        {},
    ),
    "verbagg": (
        "I(r2 == 'Y') ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)",
        "verbagg",
        "binomial",
        {},
    ),
    "owls": (
        "SiblingNegotiation ~ FoodTreatment * SexParent + (1 | Nest)",
        "owls",
        "negative_binomial",
        {"exposure": "BroodSize"},
    ),
    "counts": ("count ~ x + (x | a) + (1 | b)", "simulated", "negative_binomial", {"offset": "log(w)"}),
    "probit": ("hits ~ x + (x | a) + (1 | b)", "simulated", "binomial", {"link": "probit", "trials": "w"}),
    "cloglog": ("hits ~ x + (1 | a) + (1 | b)", "simulated", "binomial", {"link": "cloglog", "trials": "w"}),
    "gamma": ("size ~ x + (x | a) + (1 | b)", "simulated", "gamma", {}),
}


def load(name):
    return pd.read_csv(REFERENCE / f"{name}.csv")


@cache
def fitted(case):
    formula, data, family, options = CASES[case]
    return lib.hierarchical(formula, load(data), family, **options)


@pytest.mark.parametrize("case", CASES)
def test_estimates_are_rs(case):
    fit, r = fitted(case), R["fits"][case]
    assert_allclose((fit.coef - r["coef"]) / fit.se, 0, atol=1e-5)
    assert_allclose(fit.se, r["se"], rtol=5e-5)
    assert fit.loglik == pytest.approx(r["loglik"], abs=1e-6)
    spreads = fit.dispersions()
    # R gives the gamma family's coefficient of variation, and 1 where there is no parameter.
    theirs = np.array(r["spreads"][: len(spreads)]) ** np.where(spreads.index == "dispersion", 2, 1)
    assert_allclose((spreads["estimate"] - theirs) / spreads["se"], 0, atol=1e-4)


@pytest.mark.parametrize("case", [case for case in CASES if CASES[case][2] == "normal"])
def test_satterthwaites_tests_and_the_blups_are_lmertests(case):
    fit, r = fitted(case), R["fits"][case]
    assert_allclose(fit.coefficients()["df"], r["df"], rtol=1e-4)
    assert_allclose(fit.update(method="ml").coef, r["ml_coef"], rtol=1e-6)
    if r["tests"]:
        assert_allclose(lib.drop1(fit)[["f", "df_denominator", "p_value"]].dropna(), r["tests"], rtol=1e-3)
    effects = fit.random_effects(next(iter(fit.n_groups)))["estimate"]
    assert_allclose(np.sort(effects), np.sort(r["effects"]), atol=1e-5 * effects.std())
    assert_allclose(fit.predict()["mean"].head(6), r["fitted"], rtol=1e-5)
    assert_allclose(
        (fit.observed - fit.residuals("response", conditional=True)).head(6), r["fitted"], rtol=1e-5
    )


def test_profile_intervals_are_lme4s():
    ours = fitted("sleepstudy").update(method="ml", plug_in=True).confint()
    # lme4 interpolates its profiles with splines.
    assert_allclose(ours.iloc[[2, 4, 3, 5, 0, 1]], R["profile"], rtol=2e-4, atol=2e-4)


def test_contrasts_are_those_of_emmeans():
    pairs = lib.hierarchical("y ~ f + x + (x | a) + (1 | b)", load("simulated")).contrasts("f")
    assert_allclose(pairs, R["pairs"], atol=1e-5)


def test_a_split_plot_gives_the_analysis_of_variance():
    rng, (blocks, wholes, splits) = np.random.default_rng(2), (shape := (4, 3, 5))
    y = (
        rng.normal(size=shape)
        + 2 * rng.normal(size=(blocks, wholes, 1))
        + 4 * rng.normal(size=(blocks, 1, 1))
    )
    data = pd.DataFrame(np.indices(shape).reshape(3, -1).T, columns=["block", "a", "b"]).assign(y=y.ravel())
    fit = lib.hierarchical("y ~ C(a) * C(b) + (1 | block/a)", data)

    def mean_square(*axes):
        effect = y
        for axis in range(3):
            effect = (
                effect - effect.mean(axis, keepdims=True)
                if axis in axes
                else effect.mean(axis, keepdims=True)
            )
        return np.sum(effect**2) * y.size / effect.size / np.prod([shape[axis] - 1 for axis in axes])

    between, within = mean_square(0, 1), (mean_square(0, 2) + (wholes - 1) * mean_square(0, 1, 2)) / wholes
    variances = [(mean_square(0) - between) / wholes / splits, (between - within) / splits, within]
    assert_allclose(fit.dispersions()["estimate"] ** 2, variances, rtol=1e-6)
    f = np.array([mean_square(1) / between, mean_square(2) / within, mean_square(1, 2) / within])
    table, df = lib.anova(fit), [6, 36, 36]
    assert_allclose(table["f"], f, rtol=1e-6)
    assert_allclose(table["df_denominator"], df, rtol=1e-4)
    assert_allclose(table["p_value"], stats.f.sf(f, [2, 4, 8], df), rtol=1e-4)
    assert_allclose(fit.intraclass()["correlation"], np.cumsum(variances)[:2] / sum(variances), rtol=1e-6)


def test_balanced_slopes_have_the_t_interval_of_each_subjects_own():
    slopes = [
        np.polyfit(rows["Days"], rows["Reaction"], 1)[0] for _, rows in load("sleepstudy").groupby("Subject")
    ]
    exact, fit = stats.ttest_1samp(slopes, 0), fitted("sleepstudy")
    for method in ("wald", "profile"):
        assert_allclose(
            fit.confint(method=method, names="Days").iloc[0], exact.confidence_interval(), rtol=1e-5
        )
    assert fit.test("Days = 0")["p_value"].item() == pytest.approx(exact.pvalue, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_likelihood_and_the_effects_are_those_of_the_dense_covariance(seed):
    """Nested within crossed, with slopes, so that the elimination has stages and a tail."""
    rng, n = np.random.default_rng(seed), 500
    data = pd.DataFrame(
        {
            "c": rng.integers(150, size=n),
            "t": rng.integers(8 if seed % 2 else 40, size=n),
            "x": rng.normal(size=n),
        }
    )
    data["s"] = data["c"] // 3
    data["y"] = rng.normal(size=n) + sum(
        rng.normal(size=150)[data[g]] * (1 + (g == "s") * data["x"]) for g in "cst"
    )
    fit = lib.hierarchical("y ~ x + (1 | c) + (x | s) + (1 | t)", data, method="ml", plug_in=True)
    c, s0, s1, rho, t, residual = fit.dispersions()["estimate"]
    same, z = {g: np.equal.outer(*[data[g].to_numpy()] * 2) for g in "cst"}, fit.design_matrix.to_numpy()
    G = (
        c**2 * same["c"]
        + t**2 * same["t"]
        + same["s"] * (z @ [[s0**2, rho * s0 * s1], [rho * s0 * s1, s1**2]] @ z.T)
    )
    V = G + residual**2 * np.eye(n)
    assert fit.loglik == pytest.approx(stats.multivariate_normal(z @ fit.coef, V).logpdf(data["y"]))
    assert_allclose(fit.cov, np.linalg.inv(z.T @ np.linalg.solve(V, z)))
    Z = pd.get_dummies(data["c"]).to_numpy(float) * c**2
    effects = fit.random_effects("c")
    assert_allclose(effects["estimate"], Z.T @ np.linalg.solve(V, fit.residuals("response")), atol=1e-9)
    assert_allclose(effects["sd"] ** 2, c**2 - (Z * np.linalg.solve(V, Z)).sum(axis=0))
    # A combination of groups that no row has.
    new = data.head(20).assign(t=data["t"].tail(20).to_numpy())
    cross = G[:20] + t**2 * (same["t"][-20:] * 1.0 - same["t"][:20])
    slopes = z[:20] - (pull := cross @ np.linalg.inv(V)) @ z
    variance = (
        np.diag(G)[:20] - (pull * cross).sum(axis=1) + (slopes @ fit.cov.to_numpy() * slopes).sum(axis=1)
    )
    predicted = fit.predict(new)
    assert_allclose(
        predicted["upper"] - predicted["mean"], stats.norm.ppf(0.975) * np.sqrt(variance), rtol=1e-6
    )
    assert_allclose(fit.leverage, np.diag(z @ fit.cov.to_numpy() @ z.T @ np.linalg.inv(V)), atol=1e-12)


@pytest.mark.parametrize(("unit", "origin", "scale"), [(1e-6, 0, 1e9), (86400, 1.7e9, 1e-9)])
def test_no_rescaling_is_needed(unit, origin, scale):
    sleep = load("sleepstudy").eval(f"Days = Days * {unit} + {origin}").eval(f"Reaction = Reaction * {scale}")
    fit, usual = fitted("sleepstudy").update(data=sleep), fitted("sleepstudy")
    assert fit.loglik == pytest.approx(usual.loglik - len(sleep) * np.log(scale), abs=1e-5)
    assert_allclose(
        fit.coefficients().loc["Days", ["df", "t"]], usual.coefficients().loc["Days", ["df", "t"]], rtol=1e-4
    )


def test_a_frequency_table_is_its_observations():
    rows = load("simulated").assign(y=lambda rows: rows["y"].round())
    for formula, family in [
        ("y ~ (1 | a) + (1 | b)", "normal"),
        ("count ~ (1 | f) + (1 | b)", "negative_binomial"),
    ]:
        table = rows.value_counts([formula.split()[0], "a", "b", "f"]).reset_index(name="n")
        fit = lib.hierarchical(formula, rows, family)
        counted = fit.update(data=table, frequencies="n")
        assert counted.loglik == pytest.approx(fit.loglik)
        assert_allclose(counted.dispersions(), fit.dispersions(), rtol=1e-3)
        assert counted.envelope("pearson", draws=3).shape == (len(rows), 5)
