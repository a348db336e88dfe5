"""Quantile residuals beyond the reach of floats, against mpmath."""

import mpmath as mp
import numpy as np
import pytest

import lib


def normal_score(tail):
    """The z with P[Z > z] = tail."""
    return float(mp.findroot(lambda z: mp.log(mp.ncdf(-z) / tail), mp.sqrt(-2 * mp.log(tail))))


def last_residual(y, family, mean, **options):
    link = lib.families.get(family).link()
    fit = lib.glm("y ~ 0", {"y": [y]}, family, offset=float(link.predictor(mean)), **options)
    return fit.residuals("quantile").item()


def at_least(masses, z, step):
    return mp.fsum(masses(z + step * k) for k in range(400))


@pytest.mark.parametrize(
    ("family", "y", "mean", "options", "mass"),
    [
        ("poisson", 4000, 1750, {}, lambda z: mp.exp(-1750) * mp.mpf(1750) ** z / mp.factorial(z)),
        ("poisson", 400, 1750, {}, lambda z: mp.exp(-1750) * mp.mpf(1750) ** z * mp.rgamma(z + 1)),
        ("poisson", 0, 1750, {}, lambda z: mp.exp(-1750) * (z == 0)),
        ("binomial", 2900, 0.5, {"trials": 3000}, lambda z: mp.binomial(3000, z) / mp.mpf(2) ** 3000),
        ("binomial", 3000, 0.5, {"trials": 3000}, lambda z: mp.binomial(3000, z) / mp.mpf(2) ** 3000),
        ("negative_binomial", 3000, 2, {"size": 2}, lambda z: (z + 1) / mp.mpf(2) ** (z + 2)),
    ],
)
def test_a_count_lies_within_its_jump(family, y, mean, options, mass):
    side = 1 if y > mean * options.get("trials", 1) else -1
    uniform = np.random.default_rng(0).random()
    tail = at_least(mass, y + side, side) + mass(y) * (uniform if side > 0 else 1 - uniform)
    assert last_residual(y, family, mean, **options) == pytest.approx(side * normal_score(tail), rel=1e-6)


@pytest.mark.parametrize(
    ("family", "y", "tail"),
    [
        ("normal", 90, lambda: mp.ncdf(-890)),
        ("gamma", 20, lambda: mp.gammainc(100, 2000, regularized=True)),
        ("gamma", 1e-5, lambda: mp.gammainc(100, 0, 1e-3, regularized=True)),
        ("inverse_gaussian", 50, lambda: mp.ncdf(-49 * mp.sqrt(2)) - mp.exp(200) * mp.ncdf(-51 * mp.sqrt(2))),
    ],
)
def test_a_continuous_response(family, y, tail):
    with mp.workdps(60):
        expected = np.sign(y - 1) * normal_score(tail())
    assert last_residual(y, family, 1, dispersion=0.01) == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize("mixing", ["conjugate", "normal"])
def test_an_outlier_among_many_groups(mixing):
    data = {"z": [990, 1000, 1010, 4000], "f": [1e7, 1e7, 1e7, 1]}
    fit = lib.hierarchical("z ~ 1", data, "poisson", frequencies="f", mixing=mixing)
    plain = lib.glm("z ~ 1", data, "poisson", frequencies="f")
    assert 70 < fit.residuals().iloc[-1] == pytest.approx(plain.residuals("quantile").iloc[-1], rel=1e-3)
