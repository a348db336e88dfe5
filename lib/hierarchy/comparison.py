"""Likelihood ratio tests between nested fits of which some are hierarchical. `lib.anova` calls this."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from formulaic.parser.types import Term

from lib.hierarchy import checks
from lib.hierarchy.estimation import by_likelihood
from lib.hierarchy.fit import HierarchicalEstimates, boundary_p_value
from lib.results.comparison import added_terms, check_different, check_nested, droppable_terms, split_terms
from lib.results.fit import FittedModel
from lib.theory import tables

Fit = FittedModel | HierarchicalEstimates


def anova(*fits: Any) -> pd.DataFrame:
    """One fit's terms in order, or each fit against the one before, with gamma estimated anew in each model.

    `deviance` is twice the rise in log-likelihood. A step from a plain model has a boundary-corrected p-value.
    """
    _check_kinds(*fits)
    if len(fits) == 1:
        constant, terms = split_terms(fits[0].problem)
        steps = [*(_with_terms(fits[0], constant + terms[:count]) for count in range(len(terms))), fits[0]]
        return _tests([(str(term), *pair) for term, pair in zip(terms, pairwise(steps), strict=True)], 1)
    ordered = sorted(fits, key=lambda fit: (isinstance(fit, HierarchicalEstimates), -fit.df_residual))
    for small, large in pairwise(ordered):
        _check_nested(small, large)
        check_different(small, large)
    return _tests([(_added(small, large), small, large) for small, large in pairwise(ordered)], 1)


def drop1(fit: HierarchicalEstimates) -> pd.DataFrame:
    """Each term that is in no interaction against the model without it, whose log-likelihood is shown."""
    _check_kinds(fit)
    constant, terms = split_terms(fit.problem)
    without = {
        term: constant + [other for other in terms if other != term] for term in droppable_terms(terms)
    }
    return _tests([(str(term), _with_terms(fit, rest), fit) for term, rest in without.items()], 0)


def _check_kinds(*fits: object) -> None:
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise TypeError("anova and drop1 take results of lib.glm or lib.hierarchical.")
    for fit in fits:
        if isinstance(fit, HierarchicalEstimates):
            fit._need_maximum("likelihood ratio tests")


def _with_terms(fit: HierarchicalEstimates, terms: list[Term]) -> HierarchicalEstimates:
    problem = fit.problem.with_terms(terms)
    sample = checks.sample_of(problem, fit.method, fit.mixing)
    return replace(fit, problem=problem, estimation=by_likelihood(sample, _known_dispersion(fit), fit.mixing))


def _known_dispersion(fit: Fit) -> float | None:
    return fit.known_dispersion if isinstance(fit, FittedModel) else fit.estimation.likelihood.dispersion


def _check_nested(small: Fit, large: Fit) -> None:
    check_nested(small.problem, large.problem)
    if _known_dispersion(small) != _known_dispersion(large):
        raise ValueError(
            "The fits treat the dispersion differently. Give them the same dispersion=, or none."
        )
    if not np.array_equal(small.problem.frequencies, large.problem.frequencies):
        raise ValueError("The fits have different frequencies, so they are not nested.")
    first, second = (
        isinstance(fit, HierarchicalEstimates) and fit._sample.censored for fit in (small, large)
    )
    if np.any(first != second):
        raise ValueError(
            "The fits differ in their censored rows, so they are not nested. For a censored fit against "
            "the plain model, use its homogeneity_test()."
        )
    if isinstance(small, HierarchicalEstimates) and isinstance(large, HierarchicalEstimates):
        a, b = (
            pd.factorize(fit._sample.to_rows(np.arange(len(fit._sample.copies))))[0] for fit in (small, large)
        )
        if small.mixing != large.mixing or small.n_groups != large.n_groups or not np.array_equal(a, b):
            raise ValueError(
                "The fits are not nested: their groups or their mixing differ. Compare their AIC instead."
            )


def _added(small: Fit, large: Fit) -> str:
    terms = [added_terms(small.problem, large.problem)] if small.df_residual > large.df_residual else []
    if isinstance(small, FittedModel) and isinstance(large, HierarchicalEstimates):
        terms.append(next(name for name in ("sigma", "k", "gamma") if name in large.dispersions().index))
    return " + ".join(terms) or large.problem.formula.text


def _tests(steps: list[tuple[str, Any, Any]], shown: int) -> pd.DataFrame:
    rows = []
    for _, small, large in steps:
        on_boundary = isinstance(small, FittedModel) and isinstance(large, HierarchicalEstimates)
        df, statistic = small.df_residual - large.df_residual + on_boundary, 2 * (large.loglik - small.loglik)
        statistic = statistic if df and statistic > 1e-10 + 1e-12 * abs(large.loglik) else 0.0
        p_value = boundary_p_value(statistic, df) if on_boundary else float(tables.p_value(statistic, df))
        fit = (small, large)[shown]
        rows.append((df, statistic, fit.df_residual, fit.loglik, fit.aic, p_value))
    return pd.DataFrame(
        rows, [step[0] for step in steps], ["df", "deviance", "df_residual", "loglik", "aic", "p_value"]
    )
