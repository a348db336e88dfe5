"""Derivatives, simulation, refits and prediction, against finite differences, formulas and seeded simulation."""

import warnings

import numpy as np
import pandas as pd
import pytest
from formulaic import model_matrix
from numpy.testing import assert_allclose
from scipy import stats

import lib

MODELS = {
    "binomial": ("dead ~ dose", "mice", {"link": "probit", "trials": "fetuses"}),
    "poisson": ("flaws ~ roll", "fabric_rolls", {"link": "sqrt", "exposure": "length"}),
    "negative_binomial": ("flaws ~ roll", "fabric_rolls", {"size": 5, "exposure": "length"}),
    "normal": ("colonies ~ log(dose + 10)", "salmonella", {"link": "log"}),
    "gamma": ("hours ~ poison", "poisons", {}),
    "inverse_gaussian": ("hours ~ poison", "poisons", {}),
    "hyperbolic_secant": ("hours ~ poison", "poisons", {}),
}


@pytest.fixture(params=MODELS)
def case(request):
    formula, name, options = MODELS[request.param]
    data = lib.load(name)

    def fit(response=None):
        changed = {} if response is None else {formula.split()[0]: response}
        return lib.glm(formula, data.assign(**changed), request.param, **options)

    return fit


def test_score_and_information_are_derivatives(case):
    fit = case()
    model, beta = fit.problem.model, (fit.coef + fit.se).to_numpy()
    steps = np.diag(1e-4 * fit.se)

    def slopes(function):
        return np.array([(function(beta + h) - function(beta - h)) / (2 * h.sum()) for h in steps])

    def mean(b):
        return fit.link.mean(model.offset + model.X @ b)

    loglik = slopes(lambda b: fit.family.log_density(model.y, mean(b), model.w / fit.dispersion).sum())
    assert_allclose(fit.score(beta), loglik, rtol=1e-6)
    assert_allclose(fit.information(beta, observed=True), -slopes(fit.score), rtol=1e-6, atol=1e-6)
    assert_allclose(
        fit.local_design(beta), slopes(lambda b: mean(b) / fit.problem.exposure_in_offset).T, rtol=1e-6
    )
    assert_allclose(fit.information() @ fit.cov, np.eye(len(beta)), atol=1e-7)


def test_refits_equal_single_fits(case):
    draws = case().simulate(5, seed=1)
    refits = case().refit(draws, details=True)
    for draw, (_, row) in zip(draws, refits.iterrows(), strict=True):
        fit = case(draw)
        expected = [*fit.coef, *fit.se, fit.deviance, fit.pearson, fit.dispersion, False]
        assert_allclose(row.astype(float), expected, rtol=1e-6)


def test_quantile_residuals_of_simulated_data_are_standard_normal(case):
    fit = case()
    pooled = np.concatenate(
        [case(draw).residuals("quantile", True, seed) for seed, draw in enumerate(fit.simulate(25, seed=2))]
    )
    assert stats.kstest(pooled, "norm").pvalue > 0.01


def test_prediction_intervals_cover(case):
    fit, covered = case(), []
    for past, future in fit.simulate(40, seed=3).reshape(20, 2, -1):
        limits = case(past).predict(interval="prediction", level=0.8)
        covered += list((limits["lower"] <= future) & (future <= limits["upper"]))
    assert 0.75 < np.mean(covered) < 0.91


def test_prediction_interval_includes_the_uncertainty_of_the_mean():
    fit = lib.glm("y ~ 1", {"y": [60], "area": [10]}, "poisson", exposure="area")
    rng = np.random.default_rng(1)
    future = rng.poisson(2000 * 6 * np.exp(rng.normal(0, 60**-0.5, 10**6)))
    limits = fit.predict({"area": [2000]}, "prediction")
    assert_allclose(limits.loc[0], [12000, *np.quantile(future, [0.025, 0.975])], rtol=2e-3)


@pytest.mark.parametrize("rows", [4, 30])
def test_mixing_gives_the_t_interval_of_the_normal_model(rows):
    data = lib.load("fabric_rolls").head(rows)
    fit = lib.glm("flaws ~ length", data, "normal", "canonical")
    X, new = np.column_stack([np.ones(rows), data["length"]]), np.array([1, 8.0])
    beta, (residual_sum,), *_ = np.linalg.lstsq(X, data["flaws"])
    scale = np.sqrt(residual_sum / (rows - 2) * (1 + new @ np.linalg.solve(X.T @ X, new)))
    expected = stats.t.interval(0.95, rows - 2, new @ beta, scale)
    same_line = lib.Link("same", np.positive, np.positive, np.ones_like)
    for model in (fit, lib.glm("flaws ~ length", data, "normal", same_line)):
        assert_allclose(
            model.predict({"length": 8}, "prediction").loc[0, ["lower", "upper"]], expected, rtol=1e-3
        )


def test_refits_on_the_boundary_are_marked_and_counted():
    fit = lib.glm("y ~ g", {"y": [1, 2], "g": ["a", "b"]}, "poisson")
    draws = fit.simulate(500, seed=1)
    on_boundary = (draws == 0).any(axis=1)
    with pytest.warns(lib.BoundaryWarning, match=f"{on_boundary.sum()} of the 500"):
        refits = fit.refit(draws)
    assert refits.attrs["on_boundary"] == np.flatnonzero(on_boundary).tolist()
    with np.errstate(all="ignore"):
        assert_allclose(refits["g[T.b]"], np.log(draws[:, 1] / draws[:, 0]), atol=1e-9)
    with pytest.raises(ValueError, match="0.5 in row 1"):
        fit.refit([[1, 2], [1, 0.5]])


def test_a_frequency_table_simulates_its_observations():
    fit = lib.glm("count ~ 1", lib.load("monocytes"), "binomial", trials="cells", frequencies="persons")
    draws = fit.simulate(3, seed=1)
    assert_allclose(fit.link.mean(fit.refit(draws)["Intercept"]), draws.sum(axis=1) / 7300)
    assert len(fit.envelope()) == 73


def test_envelope_holds_good_data_and_shows_overdispersion():
    def outside(data):
        envelope = lib.glm("flaws ~ 1", data, "poisson", exposure="length").envelope()
        return 1 - envelope["observed"].between(envelope["lower"], envelope["upper"]).mean()

    rolls = lib.load("fabric_rolls")
    assert outside(rolls) > 0.2
    assert outside(rolls.assign(flaws=np.random.default_rng(1).poisson(1.5 * rolls["length"]))) < 0.1


def test_iterates_are_weighted_least_squares_steps():
    mice = lib.load("mice")
    X, y, n = np.column_stack([np.ones(5), mice["dose"]]), mice["dead"] / mice["fetuses"], mice["fetuses"]
    steps = list(lib.irls(X, y, "binomial", "probit", weights=n, start=[0, 0]))
    for before, after in zip(steps[:3], steps[1:4], strict=True):
        eta = X @ before.coef
        mu, slope = stats.norm.cdf(eta), stats.norm.pdf(eta)
        root = np.sqrt(n * slope**2 / (mu * (1 - mu))).to_numpy()
        assert_allclose(after.coef, np.linalg.lstsq(X * root[:, None], (eta + (y - mu) / slope) * root)[0])
    assert steps[-1].converged


@pytest.mark.parametrize(
    "terms",
    [
        "a * b",
        "0 + a + b",
        "a:b",
        "a + a:x",
        "C(year) + b + year:b",
        "C(x > 0) + x",
        "C(a, contr.sum) * x",
        "poly(x, 2) + b",
        "bs(x, df=4)",
        "C(a, Treatment('q'))",
    ],
)
@pytest.mark.parametrize("rows", [40, 9000])
def test_design_is_formulaic_s(terms, rows):
    rng = np.random.default_rng(1)
    levels = ["p", "q", *(f"l{i}" for i in range(rows // 250))]
    data = pd.DataFrame(
        {"a": rng.choice(levels, rows), "b": rng.choice(list("uvw"), rows), "x": rng.normal(size=rows)}
    )
    data["year"] = rng.integers(1984, 1988, rows)
    with warnings.catch_warnings(action="ignore", category=lib.AliasedWarning):
        fit = lib.glm(f"y ~ {terms}", data.assign(y=rng.normal(size=rows)))
    pd.testing.assert_frame_equal(
        fit.design_matrix, pd.DataFrame(model_matrix(terms, data)), check_dtype=False, check_column_type=False
    )
    assert_allclose(fit.predict(data.tail(3))["mean"], fit.fitted.tail(3))


def test_drop1_does_not_depend_on_the_coding():
    def table(terms):
        return lib.drop1(lib.glm(f"hours ~ {terms}", lib.load("poisons"), "gamma"))

    assert_allclose(table("0 + poison + treatment"), table("poison + treatment"))
    assert table("poison * treatment").index.tolist() == ["poison:treatment"]
