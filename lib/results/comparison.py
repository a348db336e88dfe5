"""Analysis of deviance: likelihood ratio tests between nested models."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from formulaic.parser.types import Term

from lib.inputs.problem import Problem
from lib.numerics.arrays import dense
from lib.results.fit import FittedModel
from lib.safeguards.aliasing import find_basis
from lib.safeguards.solver import solve
from lib.safeguards.starts import NoValidMeansError
from lib.theory import tables

# A model's residual degrees of freedom and deviance.
Residual = tuple[int, float]


def anova(*fits: Any) -> pd.DataFrame:
    """Tests one fit's terms as they enter in order, or each of several nested fits against the one before.

    `deviance` is the fall D(y; mu_small) - D(y; mu_large) and `df` the parameters that it cost. It is referred to
    chi-square(df), or with an estimated dispersion, F = deviance / (df sigma^2) to the F distribution.

    >>> import lib
    >>> fit = lib.glm("survived ~ length + thickness", lib.load("plums"), "binomial", trials="planted")
    >>> anova(fit).round(3)
               df  deviance  df_residual  residual_deviance  p_value
    length      1     5.693            4             23.222    0.017
    thickness   2    21.337            2              1.885    0.000
    """
    if not fits or not all(isinstance(fit, FittedModel) for fit in fits):
        from lib.hierarchy import comparison  # It builds on this module.

        return comparison.anova(*fits)
    if len(fits) == 1:
        (largest,) = fits
        constant, terms = split_terms(largest.problem)
        steps = [_residual(largest.problem, constant + terms[:count]) for count in range(len(terms))]
        steps.append((largest.df_residual, largest.deviance))
        labels = [str(term) for term in terms]
    else:
        ordered = sorted(fits, key=lambda fit: -fit.df_residual)
        for small, large in pairwise(ordered):
            check_nested(small.problem, large.problem)
            check_different(small, large)
            if small.known_dispersion != large.known_dispersion:
                raise ValueError("The fits treat the dispersion differently. Give them the same dispersion=.")
        largest, steps = ordered[-1], [(fit.df_residual, fit.deviance) for fit in ordered]
        labels = [added_terms(small.problem, large.problem) for small, large in pairwise(ordered)]
    return _tests(labels, steps[:-1], steps[1:], steps[1:], largest)


def drop1(fit: Any) -> pd.DataFrame:
    """Tests each term against the model without it, passing over those that are part of an interaction.

    The columns are those of `anova`; the residual deviance is that of the model without the term.

    >>> import lib
    >>> fit = lib.glm("survived ~ length * thickness", lib.load("plums"), "binomial", trials="planted")
    >>> drop1(fit).round(3)
                      df  deviance  df_residual  residual_deviance  p_value
    length:thickness   2     1.885            2              1.885     0.39
    """
    if not isinstance(fit, FittedModel):
        from lib.hierarchy import comparison  # It builds on this module.

        return comparison.drop1(fit)
    constant, terms = split_terms(fit.problem)
    free = droppable_terms(terms)
    without = [
        _residual(fit.problem, constant + [other for other in terms if other != term]) for term in free
    ]
    return _tests(
        [str(term) for term in free], without, [(fit.df_residual, fit.deviance)] * len(free), without, fit
    )


def check_nested(small: Problem, large: Problem) -> None:
    """The same responses, family and link, and every eta of the small model is one of the large model's."""
    a, b = small.model, large.model
    pair = f"'{small.formula.text}' and '{large.formula.text}'"
    if not small.index.equals(large.index):
        different = small.index.symmetric_difference(large.index)
        example = f", such as row {different[0]}" if len(different) else ", or another order of them"
        raise ValueError(
            f"{pair} used different rows ({len(a.w)} and {len(b.w)}{example}). Leave out the rows with a missing "
            "value in any column of either model, as with data.dropna(subset=[...]), and fit both again."
        )
    if a.family is not b.family or a.link is not b.link:
        raise ValueError(f"{pair} are not nested: their families or links differ. Compare their AIC instead.")
    if not (np.allclose(a.y, b.y, rtol=1e-12, atol=0) and np.allclose(a.w, b.w, rtol=1e-12, atol=0)):
        raise ValueError(
            f"{pair} have different responses, trials, exposures or weights, so they are not nested."
        )
    shift = np.where(np.isclose(a.offset, b.offset, rtol=1e-12, atol=0), 0, a.offset - b.offset)
    joint = np.column_stack([dense(b.X), dense(a.X), shift])
    if outside := [j for j in find_basis(joint).kept if j >= b.X.shape[1]]:
        name = [*small.design.names, "the offset"][outside[0] - b.X.shape[1]]
        raise ValueError(
            f"{pair} are not nested: the second cannot express {name}. Compare their AIC instead."
        )


def check_different(small: Any, large: Any) -> None:
    """For two fits that are known to be nested."""
    if type(small) is type(large) and small.df_residual == large.df_residual:
        pair = f"'{small.problem.formula.text}' and '{large.problem.formula.text}'"
        raise ValueError(f"{pair} are the same model, so there is nothing to test.")


def added_terms(small: Problem, large: Problem) -> str:
    added = [str(term) for term in large.design.spec.terms if term not in small.design.spec.terms]
    return " + ".join(added) or large.formula.text


def split_terms(problem: Problem) -> tuple[list[Term], list[Term]]:
    terms = problem.design.spec.terms
    return [term for term in terms if not term.degree], [term for term in terms if term.degree]


def droppable_terms(terms: list[Term]) -> list[Term]:
    return [term for term in terms if not any(set(term.factors) < set(other.factors) for other in terms)]


def _residual(problem: Problem, terms: list[Term]) -> Residual:
    model = problem.with_terms(terms).model
    try:
        solution = solve(model)
    except NoValidMeansError:
        return problem.n_used - len(find_basis(model.X).kept), np.inf
    return problem.n_used - len(solution.basis.kept), solution.deviance


def _tests(
    labels: list[str], small: list[Residual], large: list[Residual], shown: list[Residual], fit: FittedModel
) -> pd.DataFrame:
    df, fall = (np.reshape(small, (-1, 2)) - np.reshape(large, (-1, 2))).T
    fall = np.where(df > 0, np.maximum(fall, 0), 0)
    table = {
        "df": df.astype(int),
        "deviance": fall,
        "df_residual": [df_residual for df_residual, _ in shown],
        "residual_deviance": [deviance for _, deviance in shown],
    }
    if fit.known_dispersion is None:
        table["f"] = fall / fit.dispersion / np.where(df > 0, df, np.nan)
    return pd.DataFrame(
        table | {"p_value": tables.p_value(fall / fit.dispersion, df, fit._df_dispersion)}, labels
    )
