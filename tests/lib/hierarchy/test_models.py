"""Properties of hierarchical fits, checked against direct integration and optimisation."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import lib

pytestmark = pytest.mark.filterwarnings("error")
CRITICAL = stats.chi2.ppf(0.95, 1)


def simulated(name, groups, replicates=1, m=0.4, gamma=0.15, precision=10, seed=1):
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), replicates)
    mu = lib.Conjugate(name, m, gamma).distribution.rvs(groups, rng)[group]
    w = rng.integers(precision // 2, 2 * precision, len(group))
    y = lib.families.get(name).distribution(mu, w).rvs(random_state=rng)
    return pd.DataFrame(
        {"y": y, "w": w, "group": group, "x": rng.normal(size=groups)[group], "t": rng.normal(size=len(y))}
    )


def fitted(name, data, formula="y ~ 1", **arguments):
    size = 1 if name == "negative_binomial" else None
    return lib.hierarchical(formula, data, name, weights="w", size=size, **{"method": "ml"} | arguments)


def tanh_sinh(function, a, b):
    t = np.linspace(-4, 4, 2001)
    right, left = special.expit(np.pi * np.sinh(t)), special.expit(-np.pi * np.sinh(t))
    return np.trapezoid(function(a * left + b * right) * (b - a) * left * right * np.pi * np.cosh(t), t)


def highest(loglik, start):
    options = {"xatol": 1e-9, "fatol": 1e-12, "maxfev": 5000}
    return optimize.minimize(lambda point: -loglik(*point), start, method="Nelder-Mead", options=options)


@pytest.mark.parametrize("name", lib.families.FAMILIES)
@pytest.mark.parametrize("replicates", [1, 3])
def test_simulated_data_give_back_their_parameters(name, replicates):
    data, known = simulated(name, 2500, replicates), {"dispersion": 1} if replicates == 1 else {}
    fit = fitted(name, data, groups="group", **known)
    assert abs(fit.coef["Intercept"] - fit.link.predictor(0.4)) < 3.5 * fit.se["Intercept"] < 0.1
    table = fit.dispersions()
    for parameter, truth in {"gamma": 0.15, "dispersion": 1}.items():
        if parameter in table.index:
            assert (
                abs(table.loc[parameter, "estimate"] - truth) < 3.5 * table.loc[parameter, "se"] < 0.4 * truth
            )
    if name != "inverse_gaussian":
        moments = fitted(name, data, groups="group", method="moments", **known)
        assert (moments.prior.m, moments.gamma, moments.dispersion) == pytest.approx((0.4, 0.15, 1), rel=0.2)
        assert moments.loglik <= fit.loglik


@pytest.mark.parametrize("name", lib.families.FAMILIES)
def test_the_likelihood_of_groups_is_the_integral_over_mu(name):
    data = simulated(name, 8, 3, gamma=0.4)
    fit = fitted(name, data, "y ~ x", groups="group")
    priors, posteriors, total = fit.prior_at(data), fit.posteriors(plug_in=True), 0
    for label, rows in data.groupby("group"):
        prior = lib.Conjugate(name, priors.m[rows.index[0]], priors.gamma[rows.index[0]]).distribution

        def joint(mu, rows=rows, prior=prior):
            y, w = rows["y"].to_numpy(), rows["w"].to_numpy()
            return prior.pdf(mu) * np.exp(
                fit.family.log_density(y, mu[..., None], w / fit.dispersion).sum(-1)
            )

        cuts = np.array([prior.ppf(1e-30), *posteriors.loc[label, ["lower", "upper"]], prior.isf(1e-30)])
        pieces = np.array([tanh_sinh(joint, *ends) for ends in pairwise(cuts)])
        assert pieces / pieces.sum() == pytest.approx([0.025, 0.95, 0.025], rel=1e-5)
        total += np.log(pieces.sum())
    assert fit.loglik == pytest.approx(total, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "link", "formula", "mixing", "censored"),
    [
        *[
            ("poisson", link, formula, "conjugate", False)
            for link in ("log", "sqrt", "identity", "inverse")
            for formula in ("y ~ x", "y ~ x + t")
        ],
        *[
            ("binomial", link, "y ~ x", "conjugate", False)
            for link in ("logit", "probit", "cloglog", "cauchit", "log", "identity", "inverse")
        ],
        *[
            ("binomial", link, "y ~ x + t", "normal", open_class)
            for link in ("logit", "probit", "cloglog")
            for open_class in (False, True)
        ],
        ("poisson", "log", "y ~ x + t", "normal", True),
        ("gamma", "inverse", "y ~ x", "conjugate", False),
    ],
)
def test_score_and_information_are_the_derivatives_of_the_likelihood(name, link, formula, mixing, censored):
    data = simulated(name, 30, 3, gamma=0.1).assign(f=np.arange(90) % 2 + 1)
    fit = fitted(
        name,
        data,
        formula,
        link=link,
        groups="group",
        mixing=mixing,
        frequencies="f",
        censored=(data["y"] > 0.7) if censored else None,
    )
    evaluate, point = fit.estimation.likelihood.evaluate, fit.estimation.top.point
    assert evaluate(point).score == pytest.approx(0, abs=1e-6)
    point, steps = point + 0.01, 1e-5 * np.eye(len(point))
    pairs = [(evaluate(point - step), evaluate(point + step)) for step in steps]
    assert evaluate(point).score == pytest.approx(
        [(a.deviance - b.deviance) / 4e-5 for a, b in pairs], rel=1e-5, abs=1e-6
    )
    assert evaluate(point).information == pytest.approx(
        np.array([(a.score - b.score) / 2e-5 for a, b in pairs]), rel=1e-5, abs=1e-4
    )


def test_a_gamma_factor_shared_by_rows_with_different_covariates():
    data = lib.load("horse_kicks").assign(t=lambda rows: (rows["year"] - 1885) / 10)
    fit = lib.hierarchical("deaths ~ t", data, "poisson", groups="corps")
    z, t = (data.pivot(index="corps", columns="year", values=name).to_numpy() for name in ("deaths", "t"))

    def loglik(a, b, log_k):
        m = np.exp(a + b * t)
        totals = stats.nbinom.logpmf(z.sum(1), np.exp(-log_k), 1 / (1 + np.exp(log_k) * m.sum(1)))
        return totals.sum() + stats.multinomial.logpmf(z, z.sum(1), m[0] / m[0].sum()).sum()

    best = highest(loglik, [-0.3, 0.1, -3])
    assert [*fit.coef, np.log(fit.k), fit.loglik] == pytest.approx([*best.x, -best.fun], rel=1e-5)
    m, guard = (
        np.exp(fit.coef["Intercept"] + fit.coef["t"] * t[0]),
        data.query("corps == 'Guard'")["deaths"].sum(),
    )
    rate = stats.gamma(
        1 / fit.k + guard, scale=np.exp(fit.coef["Intercept"] + 2 * fit.coef["t"]) / (1 / fit.k + m.sum())
    )
    predicted = fit.predict({"corps": ["Guard"], "t": [2]}, plug_in=True)
    assert predicted.iloc[0].tolist() == pytest.approx([rate.mean(), *rate.interval(0.95), False])


def test_profile_limits_are_where_the_likelihood_has_fallen_enough():
    data = lib.load("fabric_rolls")
    fit = lib.hierarchical("flaws ~ 1", data, "poisson", exposure="length", plug_in=True)

    def loglik(m, k):
        return stats.nbinom.logpmf(data["flaws"], 1 / k, 1 / (1 + k * m * data["length"])).sum()

    held = {
        "Intercept": lambda value, free: loglik(np.exp(value), np.exp(free)),
        "k": lambda value, free: loglik(np.exp(free), value),
        "gamma": lambda value, free: loglik(np.exp(free), value / np.exp(free)),
    }
    for name, limits in fit.confint().iterrows():
        for value in limits:
            best = highest(lambda free, name=name, value=value: held[name](value, free), [0.0])
            assert 2 * (fit.loglik + best.fun) == pytest.approx(CRITICAL, rel=1e-7)


@pytest.mark.parametrize("name", ["poisson", "binomial", "negative_binomial"])
def test_the_posterior_of_an_open_class_mixes_those_of_its_counts(name):
    table = {"y": np.arange(4) / 8, "w": 8, "f": [40, 20, 12, 14], "open": [False, False, False, True]}
    fit = fitted(name, table, frequencies="f", censored="open")
    counts = np.arange(3, 9 if name == "binomial" else 20_000)
    mass, laws = (
        fit.prior.predictive_total(8).pmf(counts),
        fit.prior.update(total=counts, precision=8).distribution,
    )
    row, mass = fit.posteriors(plug_in=True).iloc[-1], mass / mass.sum()
    assert [mass @ laws.mean(), mass @ laws.cdf(row["lower"]), mass @ laws.sf(row["upper"])] == pytest.approx(
        [row["mean"], 0.025, 0.025], rel=1e-5
    )
    assert row["sd"] ** 2 == pytest.approx(mass @ (laws.var() + (laws.mean() - row["mean"]) ** 2), rel=1e-4)


def test_posteriors_and_predictions_under_a_normal_effect():
    data = lib.load("cattle_herds")
    fit = lib.hierarchical(
        "new_cases ~ period", data, "binomial", trials="n", groups="herd", mixing="normal", plug_in=True
    )
    rows, b = data.query("herd == 1"), np.linspace(-8, 8, 160_001)[:, None]
    mu = special.expit(fit.coef["Intercept"] + fit.coef["period"] * rows["period"].to_numpy() + b)
    prior = special.softmax(-(b[:, 0] ** 2) / (2 * fit.sigma**2))
    posterior = special.softmax(np.log(prior) + stats.binom.logpmf(rows["new_cases"], rows["n"], mu).sum(1))
    average, limits = mu @ rows["n"] / rows["n"].sum(), np.searchsorted(np.cumsum(posterior), [0.025, 0.975])
    found = fit.posteriors().loc[1, ["prior_mean", "mean", "effect", "lower", "upper"]]
    assert found.tolist() == pytest.approx(
        [prior @ average, posterior @ average, posterior @ b[:, 0], *average[limits]], rel=2e-4
    )

    new = {"herd": [1, 99], "period": [1, 1], "n": [5000, 30]}
    law = fit.predictive(new)
    for z in (0, 3, 20, 1500):
        for method in ("cdf", "sf", "pmf"):
            expected = [
                mass @ getattr(stats.binom, method)(z, n, mu[:, 0])
                for mass, n in zip((posterior, prior), new["n"], strict=True)
            ]
            assert getattr(law, method)(z) == pytest.approx(expected, rel=1e-6, abs=1e-12)
    assert fit.predict(new)["mean"].tolist() == pytest.approx([posterior @ mu[:, 0], prior @ mu[:, 0]])
    assert law.rvs((4000, 2), random_state=1).mean(0) == pytest.approx(law.mean(), rel=0.04)


def test_a_frequency_table_is_its_rows():
    table = lib.load("yeast_cells")
    rows = table.loc[table.index.repeat(table["squares"])]
    for arguments in (
        {},
        {"groups": "sample"},
        {"mixing": "normal", "groups": "sample"},
        {"method": "moments"},
    ):
        short = lib.hierarchical("cells ~ 1", table, "poisson", frequencies="squares", **arguments)
        long = lib.hierarchical("cells ~ 1", rows, "poisson", **arguments)
        assert short.summary().table.to_numpy() == pytest.approx(
            long.summary().table.to_numpy(), rel=1e-6, nan_ok=True
        )
        assert (short.loglik, short.n_groups) == pytest.approx((long.loglik, long.n_groups))


def test_moments_in_the_balanced_one_way_layout_are_the_anova_estimates():
    data = lib.load("dyestuff")
    fit = lib.hierarchical("grams ~ 1", data, groups="batch", method="moments")
    batches = data.groupby("batch")["grams"]
    within = batches.var().mean()
    assert (fit.dispersion, fit.gamma) == pytest.approx((within, batches.mean().var() - within / 5))


def test_a_known_size_only_rescales_the_negative_binomial():
    data = simulated("negative_binomial", 200).assign(count=lambda rows: np.rint(rows["y"] * 10), w=10)
    data["y"] = data["count"] / 10
    unit, sized = (
        fitted("negative_binomial", data),
        lib.hierarchical("count ~ 1", data, "negative_binomial", size=10),
    )
    assert (sized.loglik, sized.prior.m, sized.gamma) == pytest.approx(
        (unit.loglik, 10 * unit.prior.m, 10 * unit.gamma)
    )


def test_nested_tests():
    data, formula = lib.load("orobanche_seeds"), "germinated ~ extract"
    plain = lib.glm(formula, data, "binomial", trials="n")
    null, small, large = (
        lib.hierarchical(text, data, "binomial", trials="n", plug_in=True)
        for text in ("germinated ~ 1", formula, f"{formula} + genotype")
    )
    table = lib.anova(large, plain, small)
    first, second = 2 * (small.loglik - plain.loglik), 2 * (large.loglik - small.loglik)
    assert table.index.tolist() == ["gamma", "genotype"]
    assert table["p_value"].tolist() == pytest.approx([stats.chi2.sf(first, 1) / 2, stats.chi2.sf(second, 1)])
    assert lib.anova(plain, large)["p_value"].item() == pytest.approx(
        stats.chi2.sf(first + second, [1, 2]).mean()
    )
    assert lib.anova(large)["deviance"].tolist() == pytest.approx([2 * (small.loglik - null.loglik), second])
    assert lib.drop1(large).loc["genotype", ["deviance", "loglik"]].tolist() == pytest.approx(
        [second, small.loglik]
    )
    for other, message in [
        (lib.hierarchical(formula, data, "binomial", trials="n", mixing="normal"), "mixing differ"),
        (
            lib.hierarchical(
                formula,
                data,
                "binomial",
                trials="n",
                groups=data["plate"] // 2 * 2 + (data["extract"] == "bean"),
            ),
            "groups",
        ),
        (lib.hierarchical("germinated ~ 1", data, "binomial", trials="n", method="moments"), "moments"),
        (lib.glm("germinated ~ extract * genotype", data, "binomial", trials="n"), "not nested"),
        (lib.glm(formula, data, "binomial", trials="n", dispersion="pearson"), "dispersion"),
    ]:
        with pytest.raises(ValueError, match=message):
            lib.anova(other, large)


def test_pooled_classes_keep_every_group_and_enough_in_each():
    rng = np.random.default_rng(1)
    for scale in (3, 3e6):
        fit = lib.hierarchical("y ~ 1", {"y": rng.poisson(rng.gamma(2, scale, 500))}, "poisson")
        table = fit.expected_frequencies()
        assert table.sum().tolist() == pytest.approx([500, 500, 500])
        assert table["expected"].min() >= 5 and len(table) > 10
        assert fit.goodness_of_fit()["p_value"].min() > 0.01


@pytest.mark.parametrize("groups", [None, "group"])
def test_a_large_sample_is_summed_in_blocks(groups):
    data = simulated("poisson", 15_000, 2).sample(frac=1, random_state=1)
    fit = fitted("poisson", data, "y ~ t", groups=groups)
    rows = pd.DataFrame({"z": np.rint(data["y"] * data["w"]), "mean": fit.fitted * data["w"]})
    totals = rows.groupby(data["group"] if groups else data.index).sum()
    mixed = stats.nbinom.logpmf(totals["z"], 1 / fit.k, 1 / (1 + fit.k * totals["mean"])).sum()
    split = stats.poisson.logpmf(*rows.T.to_numpy()).sum() - stats.poisson.logpmf(*totals.T.to_numpy()).sum()
    assert fit.loglik == pytest.approx(mixed + split, rel=1e-11)


def test_a_large_normal_effect_on_pairs_of_single_trials_gets_enough_nodes():
    rng = np.random.default_rng(1)
    y = rng.binomial(1, special.expit(np.repeat(rng.normal(0, 6, 150), 2)))
    fit = lib.hierarchical("y ~ 1", {"y": y}, "binomial", groups=np.arange(300) // 2, mixing="normal")
    # Two parameters fit the three possible totals of a pair exactly.
    pairs = np.bincount(y.reshape(-1, 2).sum(1))
    assert fit.sigma > 4
    assert fit.loglik == pytest.approx(pairs @ np.log(pairs / 150 / [1, 2, 1]), abs=1e-5)
    assert fit.expected_frequencies()["expected"].tolist() == pytest.approx(pairs, rel=1e-5)
