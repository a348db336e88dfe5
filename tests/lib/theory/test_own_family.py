"""A reader's own family with a mass at zero: Tweedie's with V(mu) = mu^1.5. All data are simulated."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import lib


class ClaimTotals:
    """A Poisson number of exponential claims."""

    def __init__(self, mu, precision):
        self.rate, self.scale = np.broadcast_arrays(2 * precision * mu**0.5, mu**0.5 / (2 * precision))

    def cdf(self, y):
        return np.where(y < 0, 0, 1 - self.sf(y))

    def sf(self, y):
        return special.chndtr(2 * self.rate, 2, 2 * np.maximum(y, 0) / self.scale)

    def rvs(self, size, random_state):
        return random_state.gamma(random_state.poisson(self.rate, size), self.scale)


TWEEDIE = lib.Family(
    "tweedie",
    lib.families.gamma.means,
    cumulant=lambda theta: -4 / theta,
    mean=lambda theta: 4 / theta**2,
    canonical=lambda mu: -2 / mu**0.5,
    unit_variance=lambda mu: mu**1.5,
    unit_deviance=lambda y, mu: 4 * (y**0.5 - mu**0.5) ** 2 / mu**0.5,
    law=ClaimTotals,
)


@pytest.fixture(scope="module")
def policies():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"g": ["a", "b"] * 1000, "years": rng.uniform(0.2, 2, 2000)})
    law = ClaimTotals(np.where(data["g"] == "a", 1.0, 4.0), data["years"].to_numpy() / 3)
    return data.assign(paid=law.rvs(2000, rng) * data["years"])


@pytest.fixture(scope="module")
def fit(policies):
    return lib.glm("paid ~ 0 + g", policies, TWEEDIE, exposure="years")


def test_exposure_gives_each_groups_total_over_its_exposure(fit, policies):
    totals = policies.groupby("g").sum()
    assert_allclose(np.exp(fit.coef), totals["paid"] / totals["years"])
    assert fit.dispersion == pytest.approx(3, rel=0.1)


def test_quantile_residuals_are_normal_also_at_zero(fit, policies):
    assert (policies["paid"] == 0).mean() > 0.3
    assert stats.kstest(fit.residuals("quantile"), "norm").pvalue > 0.01


def test_a_prediction_interval_starts_at_the_mass(fit):
    mean, lower, upper = fit.predict({"g": ["a"], "years": [1]}, "prediction").iloc[0]
    assert lower == 0
    assert ClaimTotals(mean, 1 / fit.dispersion).cdf(upper) == pytest.approx(0.975, abs=1e-3)


def test_a_level_of_zeros_has_no_finite_estimate():
    with pytest.warns(lib.BoundaryWarning):
        zeros = lib.glm("y ~ g", {"y": [1, 4, 0, 0], "g": list("aabb")}, TWEEDIE)
    assert zeros.infinite == ["g[T.b]"]
    assert zeros.deviance == pytest.approx(TWEEDIE.unit_deviance([1, 4], 2.5).sum())


def test_it_survives_pickling_with_its_own_link(policies):
    link = lib.Link(
        "base_two", lambda mu: np.log2(mu), np.exp2, lambda eta: np.log(2) * 2**eta, TWEEDIE.means
    )
    fit = lib.glm("paid ~ g", policies, TWEEDIE, link)
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.residuals("quantile").equals(fit.residuals("quantile"))


def test_a_family_states_its_support_and_a_fixed_dispersion(policies):
    fixed = lib.glm("paid ~ g", policies, replace(TWEEDIE, dispersion=3.0), exposure="years")
    assert (fixed.dispersion, fixed.quasi, "z" in fixed.coefficients()) == (3, False, True)
    assert lib.glm("paid ~ g", policies, fixed.family, dispersion="pearson").quasi
    with pytest.raises(ValueError, match="is 0 in row.*positive"):
        lib.glm("paid ~ g", policies, replace(TWEEDIE, mass_at=()))
