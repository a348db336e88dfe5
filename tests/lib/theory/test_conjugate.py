import json
from itertools import pairwise
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

from lib import Conjugate, families

LECTURES = json.loads((Path(__file__).parents[1] / "reference" / "lectures.json").read_text())
KEYS = {"negative_binomial": "negbin", "hyperbolic_secant": "ghs"}
every_family = pytest.mark.parametrize("name", families.FAMILIES)


def density(law, x, name):
    return law.pmf(x) if families.get(name).discrete else law.pdf(x)


def integral(function, law):
    cuts = law.ppf([0, 1e-6, 0.01, 0.5, 0.99, 1 - 1e-6, 1])
    return sum(
        integrate.quad(function, *ends, epsabs=0, epsrel=1e-11, limit=200)[0] for ends in pairwise(cuts)
    )


@every_family
@pytest.mark.parametrize("point", [0, 1])
def test_reference_values(name, point):
    case = LECTURES["conjugates"][KEYS.get(name, name)][point]
    prior = Conjugate(name, case["m"], case["gamma"])
    posterior = prior.update(mean=case["y"], precision=case["precision"])
    found = {
        "C": np.exp(prior.log_normalizer),
        "prior_density_at_0_6": prior.distribution.pdf(0.6),
        "marginal": density(prior.predictive(case["precision"]), case["y"], name),
        "E_mu": prior.distribution.mean(),
        "V_mu": prior.distribution.var(),
        "E_V": prior.expected_unit_variance,
        "V_Y": prior.predictive(case["precision"]).var(),
        "m_post": posterior.m,
        "gamma_post": posterior.gamma,
    }
    expected = {key: np.inf if case.get(key, "infinite") == "infinite" else case[key] for key in found}
    assert found == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("column", LECTURES["cloth"]["columns"])
def test_the_cloth_table(column):
    prior = Conjugate.from_parameters("poisson", alpha=3, rate=1.2)
    posterior = prior.update(total=column["z"], precision=column["n"])
    found = posterior.alpha, posterior.rate, posterior.m, posterior.gamma, posterior.distribution.var()
    assert found == pytest.approx(
        [column[key]["float"] for key in ("alpha", "beta_rate", "m", "gamma", "var_mu")]
    )
    for row in column["predictive"]:
        law = posterior.predictive_total(row["t"])
        expected = row["mean"]["float"], row["variance"]["float"], row["prob_zero"], row["prob_zero"]
        assert (law.mean(), law.var(), law.pmf(0), law.cdf(0)) == pytest.approx(expected, rel=1e-10, abs=0)


def test_empirical_variances_are_the_gamma_row():
    case = LECTURES["conjugates"]["empirical_variance"]
    alpha, beta, f, s2 = case["alpha"], case["beta"], case["f"], case["s2"]
    variance = Conjugate.from_parameters("gamma", alpha=alpha, rate=beta)
    assert variance.predictive(f / 2).pdf(s2) == pytest.approx(case["marginal_density"], rel=1e-12)
    assert variance.predictive(f / 2).cdf(s2) == pytest.approx(stats.f.cdf(s2 * alpha / beta, f, 2 * alpha))
    assert variance.update(mean=s2, precision=f / 2).m == pytest.approx(
        (beta + f * s2 / 2) / (alpha + f / 2 - 1)
    )


def test_a_normal_with_random_variance_is_students_t():
    case = LECTURES["conjugates"]["normal_random_variance"]
    alpha, beta, y = case["alpha"], case["beta"], case["y_minus_mu"]
    square = Conjugate.from_parameters("gamma", alpha=alpha, rate=beta).predictive(1 / 2)
    assert y * square.pdf(y**2) == pytest.approx(case["marginal_density"], rel=1e-12)
    assert square.sf(y**2) == pytest.approx(2 * stats.t.sf(y, 2 * alpha, scale=np.sqrt(beta / alpha)))


@pytest.mark.parametrize("family", [*families.FAMILIES.values(), families.negative_binomial_of_size(2.5)])
@pytest.mark.parametrize("seed", range(3))
def test_the_posterior_equals_quadrature(family, seed):
    rng = np.random.default_rng(seed)
    prior, precision = Conjugate(family, rng.uniform(0.3, 0.7), rng.uniform(0.02, 0.25)), rng.integers(1, 9)
    y = prior.predictive(precision).rvs(random_state=rng)
    posterior = prior.update(mean=y, precision=precision).distribution

    def joint(mu):
        return np.nan_to_num(prior.distribution.pdf(mu) * np.exp(family.log_density(y, mu, precision)))

    marginal = integral(joint, posterior)
    assert np.exp(prior.log_marginal(y, precision)) == pytest.approx(marginal, rel=1e-8)
    assert posterior.mean() == pytest.approx(
        integral(lambda mu: mu * joint(mu), posterior) / marginal, rel=1e-7
    )
    lower, upper = posterior.interval(0.9)
    assert integrate.quad(joint, lower, upper)[0] / marginal == pytest.approx(0.9, rel=1e-8)


@every_family
def test_two_updates_equal_one_pooled_update(name):
    rng = np.random.default_rng(1)
    prior = Conjugate(name, rng.uniform(0.1, 0.9, 50), rng.exponential(size=50))
    (a, b), (n, k) = rng.integers(1, 6, (2, 50)), rng.integers(6, 30, (2, 50))
    twice = prior.update(total=a, precision=n).update(mean=b / k, precision=k)
    once = prior.update(total=a + b, precision=n + k)
    assert np.array([twice.m, twice.gamma]) == pytest.approx(np.array([once.m, once.gamma]), rel=1e-13)
    weight = prior.credibility(n + k)
    assert once.m == pytest.approx(weight * (a + b) / (n + k) + (1 - weight) * prior.m)


@every_family
@pytest.mark.parametrize("gamma", [0, 1e-6, 0.3, 8, 300])
@pytest.mark.parametrize("precision", [1, 7, 400])
def test_tails_quantiles_and_draws_agree_with_the_density(name, gamma, precision):
    law = Conjugate(name, 0.6, gamma).predictive_total(precision)
    q = np.array([0.001, 0.3, 0.8, 0.999])
    points = law.ppf(q)
    assert law.cdf(points) + law.sf(points) == pytest.approx(1, rel=1e-9)
    if families.get(name).discrete:
        assert (law.cdf(points - 1) < q).all() and (law.cdf(points) >= q * (1 - 1e-12)).all()
        sums = np.cumsum(law.pmf(np.arange(points[-1] + 1)))
        assert law.cdf(points) == pytest.approx(sums[points.astype(int)], rel=1e-8)
    else:
        pieces = [
            integrate.quad(law.pdf, a, b, limit=200)[0] for a, b in zip(points, points[1:], strict=False)
        ]
        assert pieces == pytest.approx(np.diff(q), rel=1e-6)
        assert law.cdf(points) == pytest.approx(q, rel=1e-8)
    share = np.mean(law.rvs(4000, random_state=1)[:, None] <= points, axis=0)
    assert share == pytest.approx(law.cdf(points), abs=0.03)


@every_family
def test_small_gamma_passes_smoothly_into_the_point_mass(name):
    y, plain = np.array([0.1, 0.3, 0.7]), families.get(name).distribution(0.4, 10)
    for gamma in (1e-12, 0.0, np.array([0, 1e-12, 1e-30])):
        law = Conjugate(name, 0.4, gamma).predictive(10)
        assert density(law, y, name) == pytest.approx(density(plain, y, name), rel=1e-9)
        assert law.cdf(y) == pytest.approx(plain.cdf(y), rel=1e-8)
    narrow, sd = (
        Conjugate(name, 0.4, 1e-12).distribution,
        np.sqrt(1e-12 * families.get(name).unit_variance(0.4)),
    )
    assert narrow.pdf(0.4 + sd) == pytest.approx(stats.norm.pdf(1) / sd, rel=1e-5)
    assert narrow.ppf(0.975) - 0.4 == pytest.approx(1.959964 * sd, rel=1e-4)
    point = Conjugate(name, 0.4, 0).update(mean=0.7, precision=10)
    assert (*point.interval(), point.distribution.var()) == (0.4, 0.4, 0)


@pytest.mark.parametrize("gamma", [1e-12, 1e-9, 0.5])
def test_counts_of_a_billion_lose_no_digits(gamma):
    n, z = 4 * 10**9, 10**9 + 30_000
    with mp.workdps(60):
        g, ln = mp.mpf(gamma), mp.loggamma
        a, b = 0.25 / g, 0.75 / g

        def log_beta(p, q):
            return ln(p) + ln(q) - ln(p + q)

        expected = {
            "poisson": ln(z + a) - ln(a) - ln(z + 1) + z * mp.log(n * g) - (z + a) * mp.log(1 + n * g),
            "binomial": log_beta(z + a, n - z + b)
            - log_beta(a, b)
            - log_beta(z + 1, n - z + 1)
            - mp.log(n + 1),
            "negative_binomial": log_beta(z + a, n + 1 + 1 / g)
            - log_beta(a, 1 + 1 / g)
            - log_beta(z, n)
            - mp.log(z),
        }
    for name, value in expected.items():
        law = Conjugate(name, 0.25, gamma).predictive_total(n)
        assert law.logpmf(z) == pytest.approx(float(value), abs=1e-9)
        assert law.cdf(z + 500) - law.cdf(z - 500) == pytest.approx(1000 * law.pmf(z + 1), rel=1e-4)


@pytest.mark.parametrize("name", ["gamma", "negative_binomial", "hyperbolic_secant"])
def test_variances_are_infinite_from_gamma_one(name):
    prior = Conjugate(name, 2, [0.99, 1, 3])
    assert np.isinf(prior.predictive(5).var()).tolist() == [False, True, True]
    assert prior.distribution.mean().tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("name", "parameters", "known"),
    [
        ("poisson", {"alpha": 3, "scale": 2}, stats.gamma(3, scale=2)),
        ("poisson", {"alpha": 3, "rate": 2}, stats.gamma(3, scale=0.5)),
        ("poisson", {"m": 3, "k": 0.5}, stats.gamma(2, scale=1.5)),
        ("binomial", {"alpha": 1, "beta": 6}, stats.beta(1, 6)),
        ("gamma", {"alpha": 3, "scale": 4}, stats.invgamma(3, scale=0.25)),
        ("negative_binomial", {"alpha": 2, "beta": 5}, stats.betaprime(2, 5)),
    ],
)
def test_textbook_parameters(name, parameters, known):
    prior = Conjugate.from_parameters(name, **parameters)
    assert {key: getattr(prior, key) for key in parameters} == pytest.approx(parameters)
    assert prior.distribution.pdf([-1, 0, 0.2, 3]) == pytest.approx(known.pdf([-1, 0, 0.2, 3]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Conjugate("binomial", 1.2, 1), "between 0 and 1, not 1.2"),
        (lambda: Conjugate("poisson", 1, -1), "gamma must be"),
        (lambda: Conjugate.from_parameters("poisson", alpha=1, beta=2), "both the scale and the rate"),
        (lambda: Conjugate.from_parameters("gamma", alpha=1, rate=2), "no finite mean"),
        (lambda: Conjugate("poisson", 1, 1).update(mean=1, total=2, precision=2), "either"),
        (lambda: Conjugate("poisson", 1, 1).update(total=2.5, precision=2), "whole count"),
        (lambda: Conjugate("poisson", 1, 1).update(total=2, precision=0), "precision 0"),
        (lambda: Conjugate("binomial", 0.5, 1).update(total=3, precision=2), "between 0 and 1"),
        (lambda: Conjugate("binomial", 0.5, 1).predictive(2.5), "whole number"),
        (lambda: Conjugate("gamma", 1, 1).update(mean=np.nan, precision=2), "not nan"),
        (lambda: Conjugate("gamma", 1, 1).interval(95), "such as 0.95"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_conjugate_cannot_be_changed():
    m = np.array([1.0, 2.0])
    prior = Conjugate("poisson", m, 1)
    m[0] = 9
    assert prior.m[0] == 1
    with pytest.raises(AttributeError):
        prior.gamma = 2


@pytest.mark.filterwarnings("error")
def test_the_ends_of_a_count():
    law = Conjugate("poisson", 2, 1).predictive_total(1)
    assert law.ppf([0, 1, 2]) == pytest.approx([0, np.inf, np.nan], nan_ok=True)
    assert law.isf([0, 1, 0.5]).tolist() == [np.inf, 0, 1]
    assert law.cdf([-1, 2.5, np.inf]) == pytest.approx([0, stats.nbinom.cdf(2, 2, 0.5), 1])


@pytest.mark.parametrize(("m", "gamma"), [(1, 1e6), (30, 1e3), (1e3, 1e3), (1e3, 1e-6)])
def test_inverse_gaussian_quantiles_enclose_the_right_share_of_the_density(m, gamma):
    prior = Conjugate("inverse_gaussian", m, gamma)
    for law in (prior.distribution, prior.predictive(10)):
        t = np.linspace(*np.log(law.interval(0.9)), 801)
        assert integrate.simpson(law.pdf(np.exp(t)) * np.exp(t), x=t) == pytest.approx(0.9, abs=1e-8)
