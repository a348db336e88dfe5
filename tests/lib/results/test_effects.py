"""Ratios, adjusted means and contrasts. R's values come from reference/effects.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lib
from lib.numerics.distributions.studentized_range import studentized_range_sf
from lib.results import notices

REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "effects.json").read_text())
BIRTHS, QUINE = (lib.read_table(REFERENCE / f"{name}.csv") for name in ("birthwt", "quine"))
SHIPS = lib.load("ships").query("months > 0")


def weights():
    return lib.glm("low ~ age + log(lwt) + C(race) * smoke + ht", BIRTHS, "binomial")


def absence():
    with pytest.warns(lib.AliasedWarning):
        return lib.glm("Days ~ Eth + Sex + Age * Lrn", QUINE, "poisson", dispersion="pearson")


def curved():
    return lib.glm("bwt ~ cr(lwt, knots=[110, 130]) + C(race)", BIRTHS, "gamma")


def damage(**size):
    return lib.glm("incidents ~ type + built + period", SHIPS, "poisson", **size)


CASES = {
    "race": (weights, "race", {}),
    "race_by_smoke": (weights, "race", {"by": "smoke", "at": {"age": 30}}),
    "empty_cell": (absence, "Age", {"by": "Lrn"}),
    "negative_binomial": (
        lambda: lib.hierarchical("Days ~ Eth * Age + Sex", QUINE, "poisson"),
        "Age",
        {"by": "Eth"},
    ),
    "spline": (curved, "lwt", {"at": {"lwt": [100, 150, 200]}}),
    "exposure": (lambda: damage(exposure="months"), "type", {}),
    "offset": (lambda: damage(offset="log(months)"), "type", {}),
}


@pytest.mark.filterwarnings("ignore::lib.results.notices.NotEstimableWarning")
@pytest.mark.parametrize("case", CASES)
def test_against_emmeans(case):
    (model, name, options), r = (
        CASES[case],
        {k: np.array(v, dtype=float) for k, v in R["effects"][case].items()},
    )
    # glmmTMB stops short of the maximum, and its information is by differences.
    fit, tolerance = model(), 1e-4 if case == "negative_binomial" else 1e-6
    means = fit.means(name, **options)
    assert_allclose(means, r["means"][:, [0, 3, 4]], rtol=tolerance)
    first = means.index.get_level_values(name)[0]
    for adjust, against in {"tukey": None, "holm": first, "none": None}.items():
        ours = fit.contrasts(name, adjust=adjust, against=against, **options)
        assert_allclose(
            ours.iloc[:, :5], r[adjust][:, [0, 1, 3, 4, 6]], atol=1e-4 if adjust == "tukey" else tolerance
        )
        assert_allclose(ours.iloc[:, :2], r[adjust][:, :2], atol=tolerance)
        assert_allclose(ours.iloc[:, 5:], np.exp(ours[["estimate", "lower", "upper"]]))


@pytest.mark.parametrize(("k", "df"), [(2, 1), (3, 2.5), (5, 12), (12, 60), (200, 30), (8, np.inf)])
def test_the_studentized_range_is_scipys(k, df):
    q = np.array([0, 0.3, 2, 4, 6.5, 15])
    assert_allclose(studentized_range_sf(q, k, df), stats.studentized_range.sf(q, k, df), atol=1e-8)


def test_two_means_have_the_range_of_a_t_test_far_into_the_tail():
    t = np.array([3.0, 10, 30])
    assert_allclose(studentized_range_sf(t * np.sqrt(2), 2, np.inf), 2 * stats.norm.sf(t), rtol=1e-7)


def test_tukeys_intervals_are_scipys_for_unequal_normal_groups():
    rng = np.random.default_rng(1)
    groups = [rng.normal(size=n) for n in (3, 5, 9, 4)]
    data = {"y": np.concatenate(groups), "g": np.repeat(list("abcd"), [3, 5, 9, 4])}
    ours, theirs, pairs = (
        lib.glm("y ~ g", data).contrasts("g"),
        stats.tukey_hsd(*groups),
        np.triu_indices(4, 1),
    )
    assert_allclose(ours["p_value"], theirs.pvalue[pairs], atol=1e-7)
    assert_allclose(ours["lower"], theirs.confidence_interval().low[pairs], atol=1e-6)


@pytest.mark.parametrize("race", ["C(race, Treatment(3))", "C(race, contr.sum)", "C(race, levels=[1, 2, 3])"])
def test_the_coding_does_not_matter(race):
    other = lib.glm(f"low ~ 0 + {race} * smoke + center(age) + log(lwt) + ht", BIRTHS, "binomial")
    assert_allclose(other.contrasts("race", by="smoke"), weights().contrasts("race", by="smoke"), atol=1e-7)


def test_a_frequency_table_is_its_observations():
    table = BIRTHS.groupby(["low", "race", "age"]).size().reset_index(name="n")
    spelled_out = lib.glm("low ~ C(race) + age", BIRTHS, "binomial")
    assert_allclose(spelled_out.update(data=table, frequencies="n").means("race"), spelled_out.means("race"))


def test_many_factors_are_not_crossed():
    data = (
        pd.DataFrame(np.random.default_rng(0).choice(list("abcde"), (600, 30)))
        .add_prefix("f")
        .assign(y=range(600))
    )
    fit = lib.glm("y ~ " + " + ".join(data.columns[:-1]), data)
    assert_allclose(fit.means()["mean"], fit.coef.iloc[0] + fit.coef.iloc[1:].sum() / 5)


def test_what_cannot_be_estimated_is_named():
    with pytest.warns(notices.NotEstimableWarning, match="estimate F3:"):
        means = absence().means("Age")
    assert means["mean"].isna().tolist() == [False, False, False, True]
    assert absence().contrasts("Sex").notna().all(axis=None)
    with pytest.warns(lib.AliasedWarning):
        twice = lib.glm("low ~ age + lwt + I(2 * lwt)", BIRTHS, "binomial")
    with pytest.warns(notices.NotEstimableWarning, match="lwt, I"):
        assert twice.ratios()["estimate"].notna().tolist() == [True, False, False]


def test_the_ratio_of_a_two_by_two_table_is_woolfs():
    (a, b), (c, d) = pd.crosstab(BIRTHS["smoke"], BIRTHS["low"]).to_numpy()
    log_ratio, se = np.log(a * d / b / c), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    fit = lib.glm("low ~ smoke", BIRTHS, "binomial")
    expected = [
        *np.exp([log_ratio, *stats.norm.interval(0.95, log_ratio, se)]),
        2 * stats.norm.sf(log_ratio / se),
    ]
    assert_allclose(fit.ratios().loc["smoke"], expected)
    profiled = fit.ratios(method="profile").loc["smoke"]
    assert_allclose(profiled[["lower", "upper"]], np.exp(fit.confint().loc["smoke"]))
    g_test = stats.chi2_contingency([[a, b], [c, d]], correction=False, lambda_="log-likelihood")
    assert profiled["p_value"] == pytest.approx(g_test.pvalue)


def test_ratios_leave_out_what_is_no_ratio_and_say_how_to_read_the_rest():
    ratios = curved().ratios()
    assert ratios.index.tolist() == ["C(race)[T.2]", "C(race)[T.3]"]
    assert ratios.attrs["notes"] == [notices.MEAN_RATIOS, notices.NO_RATIO]
    assert lib.glm("low ~ 0 + C(race) + age", BIRTHS, "binomial").ratios().index.tolist() == ["age"]
    assert notices.SHARED_VARIABLES in weights().ratios().attrs["notes"]
    assert notices.AVERAGED_INTERACTION in weights().contrasts("race").attrs["notes"]
    assert notices.AVERAGED_INTERACTION not in weights().contrasts("race", by="smoke").attrs["notes"]


def test_a_level_of_only_zeros_gets_profile_limits():
    with pytest.warns(lib.BoundaryWarning):
        fit = lib.glm("y ~ g", {"y": [0, 0, 0, 4, 6, 9], "g": list("aaabbc")}, "poisson")
    assert_allclose(fit.means("g").loc["a"], [0, 0, stats.chi2.ppf(0.95, 1) / 6])
    pairs = fit.contrasts("g")
    assert pairs.loc["a - b", ["ratio", "ratio_lower"]].tolist() == [0, 0]
    assert 0 < pairs.loc["a - b", "ratio_upper"] < 1 and pairs.loc["a - b", "p_value"] < 0.001


def test_a_normal_effect_is_held_at_zero_or_averaged_over():
    herds = lib.load("cattle_herds")
    fit = lib.hierarchical(
        "new_cases ~ C(period)", herds, "binomial", trials="n", groups="herd", mixing="normal"
    )
    assert fit.means("period")["mean"].iloc[0] == pytest.approx(stats.logistic.cdf(fit.coef["Intercept"]))
    overall = stats.norm(fit.coef["Intercept"], fit.sigma).expect(stats.logistic.cdf)
    assert fit.means("period", population=True)["mean"].iloc[0] == pytest.approx(overall)


def test_bands_are_bracketed_in_a_contrast():
    assert damage(exposure="months").contrasts("period").index.tolist() == ["(1960-1974) - (1975-1979)"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda fit: fit.means("rase"), "They read: age, lwt, race, smoke, ht"),
        (lambda fit: fit.means("lwt"), r"at=\{'lwt': \[80, 250\]\}"),
        (lambda fit: fit.means("race", at={"race": [4]}), "a level that the model does not have"),
        (lambda fit: fit.means("race", by="race"), "named twice"),
        (lambda fit: fit.contrasts("race", against=7), "the levels are: 1, 2, 3"),
        (lambda fit: fit.contrasts("race", adjust="sidak"), "Choose one of"),
        (lambda fit: fit.contrasts("age", at={"age": 20}), "at least two"),
        (lambda fit: fit.contrasts("age", at={"age": range(10_000)}), "the limit is"),
        (lambda fit: fit.update(link="probit").ratios(), "not logarithms of ratios"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(weights())
