"""Typed warnings. Each keeps its template and values apart, so that a notebook can translate it."""

import sys
import warnings
from collections.abc import Iterable
from typing import ClassVar

from lib.numerics.arrays import Mask

# Why a cell of a table is empty. The table keeps these in `attrs["notes"]`.
NO_TEST_OF_FIT = "The residual deviance has no p-value, since the chi-square test of fit does not hold here."
NO_PARAMETERS = "The model has no parameters beyond the constant, so there is nothing to test."
NO_STANDARD_ERROR = (
    "A spread or dispersion has no standard error if it is 0, infinite or estimated by moments."
)
NO_CREDIBILITY = "A censored group has no mean of its own, and so no credibility."
NO_PRIOR = "A group whose prior has no finite estimate is judged by its own rows alone."
NO_AIC = "A fit without a likelihood has no AIC."
NOT_ESTIMABLE = "The data cannot estimate the rows that are empty."
NO_VALID_MEAN = "An empty row may have a linear predictor that gives no valid mean."
NO_RATIO = (
    "The columns of a spline, a polynomial or a baseline are no ratios. Compare values with contrasts()."
)

ZERO_VARIANCE = (
    "A standard deviation is estimated as 0: its groups differ no more than the rest of the model explains. That is a "
    "result, and confint() says how large it may still be."
)
NO_CORRELATION = "An effect that does not vary has no correlations."
PERFECT_CORRELATION = (
    "A correlation is estimated as 1 or -1: in these data one effect follows from the other. That is a result, and "
    "confint() says what other values fit."
)
FEWER_DIMENSIONS = (
    "In these data one of a term's effects follows from the others. That is a result, and no failure."
)
POISSON_SIZE = (
    "The size is estimated as infinite: given their groups, the counts vary no more than Poisson counts."
)

# How to read a table.
F_TESTS = "A fixed term's p-value is that of its F test, by REML with Satterthwaite's degrees of freedom."
FIRTH_WALD = (
    "These tests are Wald's. ratios(), confint() and drop1 use the penalised likelihood, which is safer."
)
ODDS_RATIOS = "The ratios are odds ratios."
MEAN_RATIOS = "The ratios are ratios of means, such as rate ratios."
HAZARD_RATIOS = "The ratios are hazard ratios."
WITHIN_GROUPS = "They compare rows of the same group."
TYPICAL_GROUP = "The means are those of a group whose effects are 0."
SHARED_VARIABLES = (
    "A variable that is in several terms has no single ratio: each holds where the other terms are 0. "
    "contrasts() gives the ratios elsewhere."
)
AVERAGED_INTERACTION = "The contrasts are averaged over an interaction. Use by= to see them at each level."
PROFILED = "Some or all of the intervals and tests come from the profile likelihood."
ADJUSTMENTS = {
    "tukey": "The intervals and p-values are adjusted for multiple comparisons by Tukey's method.",
    "holm": "The p-values are adjusted for multiple comparisons by Holm's method, and the intervals by Bonferroni's.",
    "bonferroni": "The intervals and p-values are adjusted for multiple comparisons by Bonferroni's method.",
    "none": "The intervals and p-values are not adjusted for multiple comparisons.",
}


class FitWarning(UserWarning):
    """Something that whoever reads the result must know. The text is `template.format(**values)`.

    >>> print(AliasedWarning(names="x").values)
    {'names': 'x'}
    """

    template: ClassVar[str] = ""

    def __init__(self, text: str | None = None, **values: object) -> None:
        super().__init__(text or self.template.format(**values))
        self.values = values


class BoundaryWarning(FitWarning):
    """The likelihood has no maximum inside the parameter space.

    >>> import lib
    >>> with warnings.catch_warnings(action="ignore", category=BoundaryWarning):
    ...     fit = lib.glm("y ~ g", {"y": [3, 0], "g": ["a", "b"]}, "poisson")
    >>> fit.on_boundary, fit.infinite, type(fit.notes[0]).__name__
    (True, ['g[T.b]'], 'InfiniteEstimateWarning')
    """


class InfiniteEstimateWarning(BoundaryWarning):
    template = (
        "No finite estimate exists for {names}: the likelihood keeps rising as {rows} of the rows are fitted "
        "ever more exactly. The deviance is its limit. Likelihood ratio tests and profile intervals still apply."
    )


class UndeterminedWarning(BoundaryWarning):
    template = "The data are separated, and the likelihood has the same limit whatever the value of {names}."


class EdgeWarning(BoundaryWarning):
    template = (
        "The maximum is on the boundary: {rows} of the fitted means are at the end of their range, so standard "
        "errors do not apply. Use profile intervals, or the family's default link."
    )


class InfiniteGammaWarning(BoundaryWarning):
    template = (
        "No finite estimate exists for gamma: every group is all successes or all failures, so each counts as "
        "one trial. The log-likelihood is its limit."
    )


class BoundaryRefitsWarning(BoundaryWarning):
    template = "{count} of the {total} refits landed on the boundary."


class AliasedWarning(FitWarning):
    """Some columns of the design are linear combinations of earlier ones, and have no coefficient.

    >>> print(AliasedWarning(names="x"))
    Left out as linear combinations of earlier columns: x.
    """

    template = "Left out as linear combinations of earlier columns: {names}."


class NoDispersionWarning(FitWarning):
    template = (
        "The model is saturated, so nothing is left to estimate the dispersion and the standard errors from."
    )


class ZeroDispersionWarning(FitWarning):
    template = (
        "The model fits every row exactly, so the dispersion is 0, and tests and intervals mean nothing."
    )


class FailedRefitsWarning(BoundaryWarning):
    template = "{count} of the {total} simulated data sets could not be fitted, and are left out."


class SmallCountsWarning(FitWarning):
    template = "{count} of the {total} expected counts are below 5, so the chi-square p-value is unreliable."


class OverdispersionWarning(FitWarning):
    template = (
        "Within the groups, Pearson's statistic is {ratio} per degree of freedom, so the rows vary more than the "
        "model allows and its intervals are too narrow. With the groups as (1 | g) in the formula, use the "
        "negative_binomial family without size=, or add a random term with a group for each row."
    )


class LaplaceWarning(FitWarning):
    template = (
        "The effects have a standard deviation of {sd}, so most groups are all successes or all failures. Laplace's "
        "approximation is then poor, and the estimates may be far off. A single term (1 | g) is fitted exactly."
    )


class NoTestWarning(FitWarning):
    template = "There is no test for {names}: the other terms already express it, so it adds no parameter."


class NotEstimableWarning(FitWarning):
    template = "The data cannot estimate {names}: a combination of levels is missing, aliased or separated."


class NoStandardErrorWarning(FitWarning):
    template = "There is no Wald interval for {names}, which has no standard error."


class UndeterminedRowsWarning(BoundaryWarning):
    template = "The data are separated, and leave the mean undetermined in {count} of the rows."


class CensoredRowsWarning(FitWarning):
    template = "The value is undefined in {count} of the rows, because they are censored."


class BoundaryRowsWarning(BoundaryWarning):
    template = (
        "The value is undefined in {count} of the rows, because their fitted mean is at the end of its range."
    )


class ExactRowsWarning(FitWarning):
    template = "The value is undefined in {count} of the rows, because they are fitted exactly."


def listed(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most] + ["…"] * (len(texts) > most))


def warn_of_undefined(undefined: Mask, censored: Mask, at_end: Mask) -> None:
    """Gives each undefined row its reason."""
    reasons = {CensoredRowsWarning: censored, BoundaryRowsWarning: at_end, ExactRowsWarning: undefined}
    for reason, rows in reasons.items():
        if count := int((undefined & rows).sum()):
            warn(reason(count=count))
        undefined = undefined & ~rows


def warn(notice: FitWarning) -> None:
    """Warns at the line outside `lib` that asked for the result."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in (
        "lib",
        "functools",
        "numpy",
    ):
        level, frame = level + 1, frame.f_back
    warnings.warn(notice, stacklevel=level)
