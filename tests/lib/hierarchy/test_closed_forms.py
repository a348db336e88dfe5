"""The fast closed forms against the one general formula. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lib
from lib.hierarchy.closed_forms import BetaBinomial, NegativeBinomial
from lib.hierarchy.conjugate_likelihood import ConjugateLikelihood, PoissonGamma


@pytest.mark.parametrize(
    ("family", "link", "closed", "general"),
    [
        *(("poisson", link, NegativeBinomial, PoissonGamma) for link in ("log", "sqrt", "identity")),
        *(("binomial", link, BetaBinomial, ConjugateLikelihood) for link in ("logit", "cloglog", "identity")),
    ],
)
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("log_spread", [-9, -2, 1])
def test_likelihood_score_and_information_agree(family, link, closed, general, grouped, log_spread):
    rng = np.random.default_rng(1)
    group, n = np.arange(60) // 3, rng.integers(5, 40, 60)
    data = pd.DataFrame({"z": rng.binomial(n, rng.beta(4, 6, 20)[group]), "n": n, "x": group % 3, "g": group})
    size = {"trials" if family == "binomial" else "exposure": "n"}
    found = lib.hierarchical("z ~ x", data, family, link, groups="g" if grouped else None, **size).estimation
    assert type(found.likelihood) is closed
    point = np.append(found.top.point[:2] + 0.02, log_spread)
    fast, slow = found.likelihood.evaluate(point), general(found.likelihood.sample).evaluate(point)
    assert fast.deviance == pytest.approx(slow.deviance, rel=1e-12)
    assert_allclose(fast.score, slow.score, rtol=1e-7, atol=1e-9)
    assert_allclose(fast.information, slow.information, rtol=1e-5, atol=1e-6)


def test_a_likelihood_that_is_level_near_zero_gives_the_plain_fit():
    """Each seed scales one data set until its score for gamma at 0 is as small as floats allow."""
    rng = np.random.default_rng(2)
    for _ in range(6):
        y, w = rng.normal(size=12), rng.uniform(1, 3, 12)
        squares = (w * (y - np.average(y, weights=w))) ** 2
        for excess in (0, 1e-9, 1e-7, 1e-5):
            scaled = y * np.sqrt((1 + excess) * w.sum() / squares.sum())
            fit = lib.hierarchical("y ~ 1", {"y": scaled}, weights=w, dispersion=1, method="ml")
            plain = lib.glm("y ~ 1", {"y": scaled}, weights=w, dispersion=1)
            assert fit.loglik >= plain.loglik - 1e-12
            assert fit.gamma < 1e-4 or fit.loglik > plain.loglik + 1e-4


def test_a_level_beta_binomial_regression():
    x = [0.04, 0.32, -1.57, -0.76, -0.45, 1.38, -1.43, 1.62, -2.13, -0.14, 1.9, -0.87, 0.38, 0.9, -1.14]
    n = np.array([93, 81, 32, 35, 61, 73, 92, 49, 94, 100, 64, 70, 47, 52, 99])
    failures = np.array([5, 10, 0, 2, 8, 10, 11, 5, 9, 8, 8, 9, 1, 8, 14])
    fit = lib.hierarchical("z ~ x", {"z": n - failures, "x": x}, "binomial", trials=n)
    assert fit.gamma == 0
    assert_allclose(fit.coef, [2.1475642, -0.0512095], atol=1e-7)  # statsmodels' binomial fit
