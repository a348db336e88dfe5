"""Other members of each hard case's kind, under other families and links. All data are simulated or constructed."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

import lib

PROBABILITY_LINKS = ["logit", "probit", "cloglog", "cauchit"]
POSITIVE_LINKS = ["log", "identity", "sqrt", "inverse", "inverse_square", "canonical"]
PAIRS = [
    *(("binomial", link) for link in [*PROBABILITY_LINKS, "log", "identity"]),
    *(
        (family, link)
        for family in ["poisson", "negative_binomial", "gamma", "inverse_gaussian"]
        for link in POSITIVE_LINKS
    ),
    *(("normal", link) for link in ["identity", "log", "sqrt", "inverse"]),
    *(("hyperbolic_secant", link) for link in ["identity", "log", "canonical"]),
]
GROUPS = list("aaabbbccc")


def quiet(formula, data, family, link=None, **options):
    if family == "negative_binomial":
        options["size"] = 1
    with warnings.catch_warnings(action="ignore", category=lib.FitWarning):
        return lib.glm(formula, data, family, link, **options)


def searched_minimum(fit, x, y, w):
    """The lowest deviance of a straight line, over a grid of its two end means and then by the simplex method."""
    means = fit.family.means.intersect(fit.link.means)
    share = (x - x.min()) / np.ptp(x)
    if means.upper == 1:
        grid = 1 / (1 + np.exp(np.linspace(-14, 14, 90)))
    else:
        grid = np.geomspace(1e-4, 1e4, 90) * np.abs(y).mean()
        grid = grid if means.lower == 0 else np.concatenate([-grid[::2], grid[::2]])

    def deviance(ends):
        eta = ends[0][..., None] * (1 - share) + ends[1][..., None] * share
        mu = fit.link.mean(eta)
        valid = means.contains(mu) & np.isclose(fit.link.predictor(mu), eta, rtol=1e-4, atol=0)
        return np.where(valid, w * fit.family.unit_deviance(y, mu), np.inf).sum(-1)

    with np.errstate(all="ignore"):
        ends = np.array(np.meshgrid(*[fit.link.predictor(grid)] * 2)).reshape(2, -1)
        return optimize.minimize(deviance, ends[:, deviance(ends).argmin()], method="Nelder-Mead").fun


@pytest.mark.parametrize(("family", "link"), PAIRS)
def test_no_search_finds_a_lower_deviance(family, link, draws=6):
    rng = np.random.default_rng(7)
    for _ in range(draws):
        x = rng.normal(size=rng.integers(4, 14))
        w = np.full(len(x), rng.choice([1, 5]))
        eta = rng.normal() + rng.normal(scale=1.5) * x
        mu = 1 / (1 + np.exp(-eta)) if family == "binomial" else np.exp(eta)
        y = lib.families.get(family).distribution(mu, w).rvs(size=len(x), random_state=rng)
        if y.any():
            fit = quiet("y ~ x", {"x": x, "y": y}, family, link, weights=w)
            assert fit.deviance <= searched_minimum(fit, x, y, w) * (1 + 1e-7) + 1e-9, (x, y, w)
            reached = fit.family.unit_deviance(y, np.minimum(fit.fitted, 1e30)) @ w
            assert fit.deviance == pytest.approx(reached, rel=1e-6, abs=1e-9)


def test_a_saddle_is_not_a_maximum():
    fit = lib.glm("y ~ x", {"x": [0, 0.5, 1], "y": [1, 20, 1]}, "gamma", "identity")
    assert fit.deviance == pytest.approx(2 * np.log(10))
    assert_allclose(sorted(fit.fitted[[0, 2]]), [10 - 80**0.5, 10 + 80**0.5])
    assert fit.refit([[1, 20, 1]], details=True)["deviance"].item() == pytest.approx(2 * np.log(10))


@pytest.mark.parametrize(
    ("family", "link", "y", "limit"),
    [
        *(("binomial", link, [0, 1, 1, 1, 0, 0, 1, 1, 1], np.inf) for link in PROBABILITY_LINKS),
        *(("binomial", link, [0, 1, 1, 1, 0, 0, 0, 0, 0], -np.inf) for link in [*PROBABILITY_LINKS, "log"]),
        ("poisson", "inverse", [2, 1, 4, 1, 0, 3, 0, 0, 0], np.inf),
        ("negative_binomial", "log", [2, 1, 4, 1, 0, 3, 0, 0, 0], -np.inf),
        ("negative_binomial", "canonical", [2, 1, 4, 1, 0, 3, 0, 0, 0], -np.inf),
        ("normal", "log", [2, 1, 4, 1, 0, 3, -2, 1, -1], -np.inf),
    ],
)
def test_one_level_without_an_estimate(family, link, y, limit):
    data = pd.DataFrame({"y": y, "g": GROUPS})
    fit, rest = quiet("y ~ g", data, family, link), quiet("y ~ g", data[:6], family, link)
    assert fit.infinite == ["g[T.c]"]
    assert fit.coef["g[T.c]"] == limit
    assert_allclose(fit.coef[:2], rest.coef)
    assert np.isinf(fit.confint().loc["g[T.c]"]).tolist() == [limit < 0, limit > 0]
    reference_level = quiet("y ~ g", data.replace({"c": "Z"}), family, link)
    assert reference_level.infinite == ["Intercept", "g[T.a]", "g[T.b]"]
    assert reference_level.deviance == pytest.approx(fit.deviance)


def test_one_sided_limits_have_their_closed_form():
    with pytest.warns(lib.BoundaryWarning, match="Intercept"):
        fit = lib.glm("y ~ 1", {"y": [0, 0]}, "poisson", exposure=[3, 7])
    upper = stats.chi2.ppf(0.95, 1) / (2 * 10)
    assert_allclose(np.exp(fit.confint().loc["Intercept"]), [0, upper])
    assert_allclose(fit.predict().loc[0], [0, 0, upper])
    assert "No finite estimate" in repr(fit)


def test_real_quasi_separation():
    fit = quiet("high_grade ~ neovascularisation + pulsatility + height", lib.load("endometrial"), "binomial")
    assert fit.infinite == ["neovascularisation[T.present]"]
    assert fit.deviance == pytest.approx(55.3933, abs=5e-5)
    assert np.isfinite(lib.drop1(fit)["p_value"]).all()
    assert np.isfinite(fit.residuals("quantile")).all()
    assert np.isfinite(fit.propagate(lambda b: np.exp(b["height"])).se)
    with pytest.raises(ValueError, match="neovascularisation"):
        fit.propagate(lambda b: 1 / b["neovascularisation[T.present]"])


def test_a_coefficient_that_separation_leaves_free_is_not_called_infinite():
    data = {"y": [0, 0, 0, 0, 1, 1, 1, 1], "x": [1, 2, 3, 4, 5, 6, 7, 8], "z": [0, 1, 0, 1, 1, 0, 1, 0]}
    fit = quiet("y ~ x + z", data, "binomial")
    assert fit.infinite == ["Intercept", "x"]
    assert np.isnan(fit.coef["z"])
    assert fit.confint().loc["z"].tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize(
    ("family", "link", "y"),
    [
        ("poisson", "identity", [2, 1, 4, 1, 0, 3, 0, 0, 0]),
        ("poisson", "sqrt", [2, 1, 4, 1, 0, 3, 0, 0, 0]),
        ("binomial", "identity", [0, 0, 0, 1, 0, 0, 1, 1, 1]),
        ("binomial", "log", [0, 1, 1, 0, 0, 0, 1, 1, 1]),
    ],
)
def test_group_means_on_a_finite_edge(family, link, y):
    fit = quiet("y ~ g", {"y": y, "g": GROUPS}, family, link)
    assert fit.on_boundary
    assert_allclose(fit.fitted, pd.Series(y).groupby(GROUPS).transform("mean"), atol=1e-10)
    limits = fit.predict({"g": ["a", "b", "c"]})
    assert (limits["lower"] <= limits["mean"] + 1e-9).all()
    assert (limits["lower"] < limits["upper"]).all()


@pytest.mark.parametrize("link", PROBABILITY_LINKS)
def test_near_separation_raises_no_alarm(link):
    x = np.arange(200.0)
    y = (x >= 100) ^ np.isin(x, [99, 100])
    fit = lib.glm("y ~ x", {"x": x, "y": y}, "binomial", link)
    assert not fit.on_boundary
    assert fit.score() @ fit.cov @ fit.score() < 1e-12


def test_an_outlier_far_in_the_tail_keeps_its_pull():
    data = {"x": [-1, 1, 900], "y": [1e5, 9e5, 0], "n": [1e6, 1e6, 1]}
    fit = lib.glm("y ~ x", data, "binomial", trials="n")
    assert_allclose(fit.fitted[:2] * 1e6, [1e5 + 449.5, 9e5 - 450.5])


@pytest.mark.parametrize(
    ("family", "link"), [pair for pair in PAIRS if pair[0] in ("gamma", "inverse_gaussian", "normal")]
)
@pytest.mark.parametrize("unit", [1e-18, 1e15])
def test_units_and_origins_do_not_matter(family, link, unit):
    data = lib.load("salmonella").assign(x=lambda d: np.log(d["dose"] + 10))
    plain = lib.glm("colonies ~ x + I(x**2)", data, family, link)
    moved = data.assign(colonies=data["colonies"] * unit, x=data["x"] + 2000)
    fit = lib.glm("colonies ~ x + I(x**2)", moved, family, link)
    assert_allclose(fit.fitted / unit, plain.fitted, rtol=1e-7)
    assert_allclose(fit.leverage, plain.leverage, rtol=1e-6)
    ratio = (fit.confint().iloc[2] / fit.se.iloc[2], plain.confint().iloc[2] / plain.se.iloc[2])
    assert_allclose(*ratio, rtol=1e-5)


def test_aliasing_among_large_numbers():
    rng = np.random.default_rng(1)
    start = 1.7e9 + rng.uniform(0, 1e5, 30)
    duration = rng.uniform(0, 60, 30)
    data = {"y": rng.poisson(5, 30), "start": start, "end": start + duration, "duration": duration}
    assert quiet("y ~ start + end + duration", data, "poisson").aliased == ["duration"]


def test_more_columns_than_rows():
    fit = quiet("y ~ x + I(x**2) + I(x**3)", {"y": [1.0, 3], "x": [1, 2]}, "gamma")
    assert fit.aliased == ["I(x ** 2)", "I(x ** 3)"]
    assert fit.se.isna().all()
    assert "saturated" in repr(fit)


@pytest.mark.parametrize("rare_level_has_events", [True, False])
def test_large_sparse_and_dense_fits_give_the_cell_means(rare_level_has_events):
    rng = np.random.default_rng(3)
    level = np.append(rng.integers(39, size=60_000), [39, 39])
    y = np.append(rng.poisson(2, 60_000), [rare_level_has_events, 0])
    means = np.bincount(level, y) / np.bincount(level)
    X = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), level)))
    with warnings.catch_warnings(action="ignore", category=lib.BoundaryWarning):
        fits = [lib.glm_fit(design, y, "poisson") for design in (X, X.toarray())]
        fits.append(lib.glm("y ~ 0 + C(level)", {"y": y, "level": level}, "poisson"))
    for fit in fits:
        assert_allclose(np.exp(fit.coef), means, rtol=1e-8)
        totals = np.bincount(level, y)
        assert_allclose(fit.se[totals > 0], totals[totals > 0] ** -0.5, rtol=1e-6)
        assert fit.on_boundary != rare_level_has_events


def test_an_unfinished_fit_is_never_returned(monkeypatch):
    monkeypatch.setattr("lib.safeguards.iteration.SCORING_STEPS", 0)
    monkeypatch.setattr("lib.safeguards.iteration.NEWTON_STEPS", 1)
    with pytest.raises(lib.ConvergenceError):
        lib.glm("dead ~ dose", lib.load("mice"), "binomial", trials="fetuses")
