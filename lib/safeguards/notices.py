"""Typed warnings. Each keeps its template and values apart, so that a notebook can translate it."""

import sys
import warnings
from pathlib import Path
from typing import ClassVar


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


class SmallCountsWarning(FitWarning):
    template = "{count} of the {total} expected counts are below 5, so the chi-square p-value is unreliable."


def warn(notice: FitWarning) -> None:
    """Warns at the line outside `lib` that asked for the result."""
    level, frame, package = 1, sys._getframe(), Path(__file__).parents[1]
    while frame.f_back and Path(frame.f_code.co_filename).is_relative_to(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(notice, stacklevel=level)
