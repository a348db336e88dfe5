import mpmath as mp
import numpy as np
import pytest
from lib.families import hyperbolic_secant
from scipy import stats

from lib.numerics.distributions.beta_comparison import compare_betas
from lib.numerics.distributions.counts import MeanOfCounts
from lib.numerics.special import rising_factorial_slopes


def secant_density(y, mu, precision):
    gamma = abs(mp.gamma(precision * (1 + 1j * y) / mp.mpf(2))) ** 2
    c = precision * mp.mpf(2) ** (precision - 2) * gamma / (mp.pi * mp.gamma(precision))
    return c * mp.exp(precision * y * mp.atan(mu)) * (1 + mp.mpf(mu) ** 2) ** (-mp.mpf(precision) / 2)


def test_a_rounded_proportion_is_its_count():
    law = MeanOfCounts(stats.binom(100, 0.05), 100)
    counts = np.arange(101)
    assert law.pmf(counts / 100) == pytest.approx(stats.binom.pmf(counts, 100, 0.05), rel=1e-9, abs=0)
    assert law.cdf(0.07) == stats.binom.cdf(7, 100, 0.05)
    assert law.cdf(0.29) == stats.binom.cdf(29, 100, 0.05)
    assert law.pmf(0.075) == 0
    assert (law.ppf(0), law.support()) == (0, (0, 1))
    with pytest.raises(AttributeError, match="discrete"):
        law.pdf(0.07)


def test_the_standard_hyperbolic_secant_is_scipys():
    law, known = hyperbolic_secant.distribution(0.0, 1.0), stats.hypsecant(scale=2 / np.pi)
    y = np.array([-200, -9, -0.3, 0, 2, 40])
    for method in ("pdf", "cdf", "sf"):
        assert getattr(law, method)(y) == pytest.approx(getattr(known, method)(y), rel=1e-10, abs=0)
    q = np.array([0, 1e-100, 0.01, 0.5, 0.9, 1])
    assert law.ppf(q) == pytest.approx(known.ppf(q), rel=1e-10)
    assert law.isf(q) == pytest.approx(known.isf(q), rel=1e-10)
    assert law.cdf([-np.inf, np.inf]).tolist() == [0, 1]
    assert np.isnan([law.cdf(np.nan), law.ppf(1.5)]).all()


@pytest.mark.parametrize(("mu", "precision"), [(2, 4), (-30, 0.7), (0.5, 0.02), (100, 1.5), (3, 400)])
def test_hyperbolic_secant_quantiles_against_mpmath(mu, precision):
    law = hyperbolic_secant.distribution(mu, precision)
    points = law.ppf([1e-12, 1e-6, 0.02, 0.3, 0.6, 0.97])
    mass = mp.quad(
        lambda t: secant_density(mp.sinh(t), mu, precision) * mp.cosh(t),
        np.arcsinh(np.sort([*points, np.clip(0, *points[[0, -1]])])),
    )
    assert float(mass) == pytest.approx(0.97, rel=1e-8)


def test_hyperbolic_secant_draws_follow_each_of_many_laws():
    law = hyperbolic_secant.distribution(np.array([0, -4, 50, 1]), np.array([1, 0.1, 2, 1e6]))
    draws = law.rvs((3000, 4), random_state=1)
    assert (stats.kstest(law.cdf(draws), "uniform").pvalue > 0.01).all()
    assert np.shape(law.rvs(random_state=1)) == (4,)
    assert isinstance(hyperbolic_secant.distribution(0, 1).rvs(random_state=1), float)


@pytest.mark.parametrize(("a", "b", "n"), [(0.46, 319, 770), (0.002, 0.01, 300), (400, 90, 2000), (3, 2, 1)])
def test_comparing_two_betas_gives_both_beta_binomial_tails(a, b, n):
    masses = stats.betabinom.pmf(np.arange(n + 1), n, a, b)
    z = np.arange(0, n, 1 + n // 40)
    below, above = compare_betas((a, b), (z + 1.0, n - z))
    assert below == pytest.approx(np.cumsum(masses)[z], rel=1e-8, abs=1e-280)
    assert above == pytest.approx(np.cumsum(masses[::-1])[::-1][z + 1], rel=1e-8, abs=1e-280)


@pytest.mark.parametrize("a", [1e-6, 0.3, 11.9, 12.1, 1e4, 1e12])
@pytest.mark.parametrize("z", [1, 7, 1e9])
def test_slopes_of_the_rising_factorial(a, z):
    with mp.workdps(50):
        expected = [float(mp.psi(order, mp.mpf(a) + z) - mp.psi(order, a)) for order in (0, 1)]
    assert rising_factorial_slopes(a, z) == pytest.approx(expected, rel=1e-11, abs=0)
