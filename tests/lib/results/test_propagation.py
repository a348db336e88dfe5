"""The range of a function over Wald's ellipsoid, against its closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lib


def dose_response(seed, slope):
    rng, x = np.random.default_rng(seed), np.linspace(1, 3, 8)
    return lib.glm(
        "y ~ x", {"x": x, "y": rng.binomial(30, 1 / (1 + np.exp(slope * (2.3 - x))))}, "binomial", trials=30
    )


def fieller(fit):
    """The x for which b0 + b1 x is within q standard errors of 0; None if they are not a bounded interval."""
    (b0, b1), cov = fit.coef, fit.critical_value() ** 2 * fit.cov.to_numpy()
    return (
        np.sort(np.roots([b1**2 - cov[1, 1], 2 * (b0 * b1 - cov[0, 1]), b0**2 - cov[0, 0]]))
        if b1**2 > cov[1, 1]
        else None
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("slope", [0.3, 2])
def test_a_ratio_gets_fiellers_interval(seed, slope):
    fit = dose_response(seed, slope)
    expected = fieller(fit)
    ratio = fit.propagate(lambda b: -b["Intercept"] / b["x"]).interval
    assert_allclose(ratio, [-np.inf, np.inf] if expected is None else expected, rtol=1e-7)
    lethal = fit.propagate(lambda b: np.exp(-b["Intercept"] / b["x"])).interval
    assert_allclose(lethal, [0, np.inf] if expected is None else np.exp(expected), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("function", [np.exp, lambda b: -(b**3), np.arctan, lambda b: np.exp(40 * b)])
def test_a_transformation_transforms_the_limits(function):
    fit = dose_response(1, 0.3)
    expected = np.sort(function(fit.confint(method="wald").loc["x"].to_numpy()))
    assert_allclose(fit.propagate(lambda b: function(b["x"])).interval, expected, rtol=1e-7)


def test_a_turning_point_or_an_end_of_the_domain_inside_the_ellipsoid():
    fit = dose_response(1, 0.3)
    centre, half_width = fit.coef["x"], fit.critical_value() * fit.se["x"]
    near = centre - half_width / 2
    for function, expected in [
        (lambda b: (b["x"] - near) ** 2, [0, (1.5 * half_width) ** 2]),
        (lambda b: (b["x"] - centre) ** 2, [0, half_width**2]),
        (lambda b: np.sqrt(b["x"] - near), [0, np.sqrt(1.5 * half_width)]),
        (lambda b: np.log(b["x"] - near), [-np.inf, np.log(1.5 * half_width)]),
        (lambda b: (b["x"] - near) ** -2, [(1.5 * half_width) ** -2, np.inf]),
        (lambda b: 3.0, [3, 3]),
    ]:
        assert_allclose(fit.propagate(function).interval, expected, atol=1e-4)


def test_the_methods_share_the_estimate_and_its_standard_error():
    fit = lib.glm("hours ~ poison + treatment", lib.load("poisons"), "gamma")
    ellipsoid, delta = (fit.propagate(lambda b: b.sum(), method=method) for method in ("ellipsoid", "delta"))
    assert ellipsoid[:2] == delta[:2] == pytest.approx((fit.coef.sum(), np.sqrt(fit.cov.sum().sum())))
    assert_allclose(ellipsoid.interval, delta.interval)
