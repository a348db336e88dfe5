"""Analysis of deviance: likelihood ratio tests between nested models."""

from collections.abc import Iterable
from functools import reduce
from itertools import chain, pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from lib.inputs.options import check_draws
from lib.numerics.arrays import Seed, dense
from lib.results import notices
from lib.results.any_fit import Fit
from lib.results.simulation import bootstrap_p_value
from lib.results.tables import explained
from lib.safeguards.aliasing import find_basis
from lib.theory.model import Model

# Responses, weights and offsets that differ by less than this share are the same.
ROUNDING = 1e-12


def anova(*fits: Fit, bootstrap: int = 0, seed: Seed = 0, progress: bool = True) -> pd.DataFrame:
    """Tests one fit's terms as they enter in order, or each of several nested fits against the one before.

    `deviance` is the fall $D(y; mu_{small}) - D(y; mu_{large})$ and `df` the parameters that it cost. It is referred
    to $chi^2(df)$, or with an estimated dispersion, $F = deviance / (df * sigma^2)$ to the $F$ distribution. Among
    hierarchical fits it is twice the rise in log-likelihood, with the spread estimated anew in each model. A normal
    mixed model tests its fixed terms by Satterthwaite's $F$.

    >>> import lib
    >>> plums = lib.load("plums")
    >>> fit = lib.glm("survived ~ length + thickness", plums, "binomial", trials="planted")
    >>> lib.anova(fit).round(3)
               df  deviance  df_residual  residual_deviance  p_value
    length      1     5.693            4             23.222    0.017
    thickness   2    21.337            2              1.885    0.000
    """
    _check_kinds(*fits)
    if len(fits) == 1:
        labels = [str(term) for term in _terms(fits[0])]
        models = [*(_with_terms(fits[0], _terms(fits[0])[:count]) for count in range(len(labels))), *fits]
    else:
        fits = tuple(reduce(lambda fit, other: other._comparable(fit), fits, one) for one in fits)
        models = sorted(fits, key=lambda fit: (fit._n_spreads, -fit.df_residual))
        labels = [_check_nested(small, large) for small, large in pairwise(models)]
    table = _tests(labels, [(small, large, large) for small, large in pairwise(models)], models[-1])
    if bootstrap:
        draws, rng = check_draws(bootstrap, 1), np.random.default_rng(seed)
        table["bootstrap_p_value"] = [
            bootstrap_p_value(small, large, draws, rng, progress) for small, large in pairwise(models)
        ]
    return table


def drop1(fit: Fit) -> pd.DataFrame:
    """Tests each term against the model without it, passing over those that are part of an interaction.

    The columns are those of `anova` and the AIC, and describe the model without the term. Random terms come last.

    >>> import lib
    >>> plums = lib.load("plums")
    >>> fit = lib.glm("survived ~ length * thickness", plums, "binomial", trials="planted")
    >>> lib.drop1(fit).round(3)
                      df  deviance  df_residual  residual_deviance  p_value     aic
    length:thickness   2     1.885            2              1.885     0.39  28.983
    """
    _check_kinds(fit)
    terms = _terms(fit)
    free = [term for term in terms if not any(set(term.factors) < set(other.factors) for other in terms)]
    without = (_with_terms(fit, [other for other in terms if other != term]) for term in free)
    simpler = fit._simpler_variations()
    steps = ((small, fit, small) for small in chain(without, simpler.values()))
    table = _tests([*map(str, free), *simpler], steps, fit, with_aic=True)
    return explained(table, {notices.NO_AIC: table["aic"].hasnans})


def _tests(
    labels: list[str], steps: Iterable[tuple[Fit, Fit, Fit]], largest: Fit, with_aic: bool = False
) -> pd.DataFrame:
    """Each step is the smaller model, the larger, and the one of them that its row describes."""

    def row(small: Fit, large: Fit, shown: Fit) -> dict[str, float]:
        df = small.df_residual - large.df_residual + large._n_spreads - small._n_spreads
        aic = {"aic": shown.aic if shown._has_likelihood else np.nan} if with_aic else {}
        return {"df": df} | largest._test(small, large, df, shown) | aic

    rows = [row(*step) for step in steps]
    table = pd.DataFrame(rows, labels, None if rows else list(row(largest, largest, largest)))
    if (table["df"] == 0).any():
        notices.warn(notices.NoTestWarning(names=notices.listed(table.index[table["df"] == 0])))
    return explained(table, {notices.F_TESTS: "df_denominator" in table})


def _check_kinds(*fits: object) -> None:
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise TypeError("anova and drop1 take results of lib.glm or lib.hierarchical.")
    for fit in fits:
        cast(Fit, fit)._need_maximum("likelihood ratio tests")


def _terms(fit: Fit) -> list[Any]:
    return [term for term in fit.problem.design.spec.terms if term.degree]


def _with_terms(fit: Fit, terms: list[Any]) -> Fit:
    constant = [term for term in fit.problem.design.spec.terms if not term.degree]
    return fit._fitted_to(fit.problem.with_terms(constant + terms))


def _check_nested(small: Fit, large: Fit) -> str:
    """Refuses two fits unless the first is a special case of the second, and names what the second adds."""
    pair = f"'{small.problem.formula.text}' and '{large.problem.formula.text}'"
    _check_same_rows(small, large, pair)
    a, b = small.problem.model, large.problem.model
    shift = np.where(np.isclose(a.offset, b.offset, rtol=ROUNDING, atol=0), 0, a.offset - b.offset)
    joint = np.column_stack([dense(b.X), dense(a.X), shift])
    if outside := [j for j in find_basis(joint).kept if j >= b.X.shape[1]]:
        name = [*small.columns, "the offset"][outside[0] - b.X.shape[1]]
        raise ValueError(f"{pair} are not nested: the second cannot express {name}.{_instead(small, large)}")
    if small._wald_holds != large._wald_holds:
        raise ValueError('Only one of the fits has method="firth". Fit both by the same method.')
    if small.known_dispersion != large.known_dispersion:
        remedy = "Leave out dispersion= in both." if large._n_spreads else "Give them the same dispersion=."
        raise ValueError(f"The fits treat the dispersion differently. {remedy}")
    if (variation := large._variation_beyond(small)) is None:
        raise ValueError(
            f"The fits are not nested: their groups or their mixing differ.{_instead(small, large)}"
        )
    added = []
    if small.df_residual > large.df_residual:
        new_terms = [str(term) for term in _terms(large) if term not in _terms(small)]
        added = new_terms or [large.problem.formula.text]
    added += variation
    if not added:
        raise ValueError(f"{pair} are the same model, so there is nothing to test.")
    return " + ".join(added)


def _check_same_rows(small: Fit, large: Fit, pair: str) -> None:
    a, b, index = small.problem.model, large.problem.model, small.problem.index
    if not index.equals(large.problem.index):
        different = index.symmetric_difference(large.problem.index)
        example = f", such as row {different[0]}" if len(different) else ", or another order of them"
        raise ValueError(
            f"{pair} used different rows ({len(a.w)} and {len(b.w)}{example}). Leave out the rows with a missing "
            "value in any column of either model, as with data.dropna(subset=[...]), and fit both again."
        )
    if _signature(a) != _signature(b):
        raise ValueError(f"{pair} are not nested: their families or links differ.{_instead(small, large)}")
    columns = [(a.y, b.y), (a.w, b.w), (small.problem.frequencies, large.problem.frequencies)]
    if not all(np.allclose(first, second, rtol=ROUNDING, atol=0) for first, second in columns):
        raise ValueError(
            f"{pair} have different responses, trials, exposures, weights or frequencies, so they are not nested."
        )
    if np.any(small._sample.censored != large._sample.censored):
        raise ValueError(
            "The fits differ in their censored rows, so they are not nested. For a censored fit against "
            "the plain model, use its homogeneity_test()."
        )


def _signature(model: Model) -> tuple[object, ...]:
    """The family and the link by their names and values, since a reader's own are new objects after pickling."""
    mu = 0.7 * model.mu_range.inside or 0.7
    return model.family.name, model.link.name, model.family.unit_variance(mu), model.link.predictor(mu)


def _instead(*fits: Fit) -> str:
    if any(
        fit.problem.random and fit.problem.model.family.size and not fit._call.options["size"] for fit in fits
    ):
        return " lib.drop1 tests a negative binomial fit against the Poisson; otherwise compare their AIC."
    return "" if any(fit.quasi for fit in fits) else " Compare their AIC instead."
