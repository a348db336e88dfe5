"""One list of families, and one of links, goes through every property."""

import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate

import lib
from lib.numerics.special import log_ratio_excess, stirling_error

FAMILIES = [*lib.families.FAMILIES.values(), lib.families.negative_binomial_of_size(2.5)]
each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def inside(interval, count=6, seed=1):
    lower, upper = max(interval.lower, -4), min(interval.upper, 4)
    return lower + (upper - lower) * np.random.default_rng(seed).uniform(0.05, 0.95, count)


def slope(function, x):
    return (function(x + 1e-6) - function(x - 1e-6)) / 2e-6


@each_family
def test_cumulant_gives_mean_and_variance(family):
    mu = inside(family.means)
    theta = family.canonical(mu)
    assert family.thetas.contains(theta).all()
    assert_allclose(family.mean(theta), mu)
    assert_allclose(slope(family.cumulant, theta), mu, rtol=1e-6)
    assert_allclose(slope(family.mean, theta), family.unit_variance(mu), rtol=1e-6)
    assert_allclose(slope(family.unit_variance, mu), family.variance_slope(mu), rtol=1e-6)


@each_family
def test_deviance_is_its_integral(family):
    for y, mu in zip(inside(family.means), inside(family.means, seed=2), strict=True):
        integral = integrate.quad(lambda u, y=y: (y - u) / family.unit_variance(u), mu, y)[0]
        assert family.unit_deviance(y, mu) == pytest.approx(2 * integral, rel=1e-9)


@each_family
@pytest.mark.parametrize("precision", [3, 10])
@pytest.mark.parametrize("seed", [1, 2])
def test_density_has_mass_one_and_the_right_moments(family, precision, seed):
    (mu,) = inside(family.means, 1, seed)

    def weighted(y, power):
        return (y - mu) ** power * np.exp(family.log_density(y, mu, precision))

    def moment(power):
        if family.discrete:
            return weighted(np.arange(precision * min(family.means.upper, 150) + 1) / precision, power).sum()
        return sum(
            integrate.quad(weighted, *ends, power)[0] for ends in [(family.means.lower, mu), (mu, np.inf)]
        )

    law, variance = family.distribution(mu, precision), family.unit_variance(mu) / precision
    assert_allclose([moment(0), moment(1), moment(2)], [1, 0, variance], rtol=1e-7, atol=1e-8)
    assert_allclose([law.mean(), law.var()], [mu, variance])
    quantiles = law.ppf([0.1, 0.7])
    log_density = law.logpmf if family.discrete else law.logpdf
    assert_allclose(log_density(quantiles), family.log_density(quantiles, mu, precision))


@pytest.mark.parametrize(
    "link",
    [*lib.links.LINKS.values(), *(family.canonical_link for family in FAMILIES)],
    ids=lambda link: link.name,
)
def test_link_and_its_derivatives(link):
    mu = inside(link.means)
    eta = link.predictor(mu)
    assert_allclose(link.mean(eta), mu)
    assert_allclose(slope(link.mean, eta), link.slope(eta), rtol=1e-6)
    assert_allclose(slope(link.slope, eta), link.bend(eta) * link.slope(eta), rtol=1e-6)
    if link.logs:
        assert_allclose(np.exp(link.logs(eta)), [mu, 1 - mu, link.slope(eta)])


@pytest.mark.parametrize("x", [0.01, 1, 19.9, 20.1, 1e4, 1e12])
def test_large_counts_keep_their_digits(x):
    with mpmath.workdps(60):
        z, mu = mpmath.mpf(x), mpmath.mpf(x + x**0.5)
        stirling = mpmath.loggamma(z + 1) - (z + 0.5) * mpmath.log(z) + z - mpmath.log(2 * mpmath.pi) / 2
        excess = z * mpmath.log(z / mu) - (z - mu)
    assert stirling_error(x) == pytest.approx(float(stirling), rel=1e-11, abs=0)
    assert log_ratio_excess(x, x + x**0.5) == pytest.approx(float(excess), rel=1e-8)


def test_own_family_and_link_fit_like_the_built_in_ones():
    gamma = lib.families.gamma
    family = lib.Family(
        "mine", gamma.means, gamma.cumulant, gamma.mean, gamma.canonical, np.square, gamma.unit_deviance
    )
    link = lib.Link("base_two", np.log2, np.exp2, lambda eta: np.log(2) * np.exp2(eta), gamma.means)
    data = lib.load("poisons")
    mine, built_in = lib.glm("hours ~ poison", data, family, link), lib.glm("hours ~ poison", data, "gamma")
    assert_allclose(mine.confint() * np.log(2), built_in.confint(), rtol=1e-7)
    assert_allclose(
        mine.information(observed=True), built_in.information(observed=True) * np.log(2) ** 2, rtol=1e-6
    )
    with pytest.raises(ValueError, match="log_peak"):
        _ = mine.aic


@pytest.mark.parametrize(
    ("family", "options"),
    [("poisson", {}), ("gamma", {"link": "canonical"}), ("negative_binomial", {"size": 3})],
)
def test_a_fit_can_be_pickled(family, options):
    fit = lib.glm("colonies ~ dose", lib.load("salmonella"), family, **options)
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.predict({"dose": [5]}).equals(fit.predict({"dose": [5]}))
    assert (
        lib.anova(lib.glm("colonies ~ 1", lib.load("salmonella"), family, **options), copy)["df"].item() == 1
    )
