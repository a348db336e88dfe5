"""A generalized linear model fitted with Firth's correction. Every likelihood ratio is the penalised one."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from lib.inputs.problem import Problem
from lib.numerics.arrays import Array
from lib.numerics.interval import REAL
from lib.results import notices
from lib.results.any_fit import Fit
from lib.results.glm import GLMFit
from lib.results.hypotheses import hypothesis_between
from lib.results.report import Report
from lib.safeguards.penalised import penalised_rise, solve_penalised
from lib.safeguards.profiles import Rise, profile_interval
from lib.safeguards.refits import Refits
from lib.safeguards.rounding import pearson_residuals
from lib.theory.inference import p_value
from lib.theory.model import Model


def check_firth(model: Model, dispersion: float | None) -> None:
    if not model.family.discrete or dispersion != 1:
        raise ValueError(
            'method="firth" is for binomial, Poisson and negative binomial counts, without dispersion=.'
        )
    if model.eta_range != REAL:
        raise ValueError(
            f"Under the {model.link.name} link Firth's penalty draws the means to the end of their range. "
            f"Use the {model.family.link().name} link."
        )


@dataclass(frozen=True, eq=False, repr=False)
class FirthFit(GLMFit):
    """The deviance, `loglik` and `aic` are the ordinary ones, at the penalised estimates."""

    _wald_holds: ClassVar[bool] = False

    @cached_property
    def null_deviance(self) -> float:
        model = self.problem.model
        return solve_penalised(replace(model, X=np.ones((len(model.w), int(self._has_constant))))).deviance

    def summary(self) -> Report:
        report = super().summary()
        facts, note = {"Method": "Firth's penalised likelihood"}, notices.FitWarning(notices.FIRTH_WALD)
        return replace(report, facts=report.facts | facts, notes=(*report.notes, note))

    def _rise(self, x: Array) -> Rise:
        return penalised_rise(self.solution, x)

    def _profile_intervals(self, rows: Array, level: float) -> Array:
        interval = partial(
            profile_interval, self.solution, rise_of=self._rise, critical=self.critical_value(level)
        )
        return np.reshape([interval(x) for x in rows], (-1, 2))

    def _fitted_to(self, problem: Problem) -> Self:
        return replace(
            self, solution=solve_penalised(problem.model), columns=problem.design.names, problem=problem
        )

    def _test(self, small: Fit, large: Fit, df: int, shown: Fit) -> dict[str, float]:
        """Penalties of different designs cannot be compared, so both models get that of the larger."""
        fall = 0.0
        if df:
            L, c = hypothesis_between(small.problem.model, large.problem.model, large.problem.model, df)
            rise: Any = penalised_rise(large.solution, L)
            fall = max(rise(c), 0.0)
        return super()._test(small, large, df, shown) | {
            "deviance": fall,
            "p_value": float(p_value(fall, df)),
        }

    def _score_statistic(self, small: Fit) -> float:
        raise ValueError('A penalised fit has no score test. Use method="likelihood_ratio".')

    def _refit(self, model: Model, keep_eta: bool = False) -> Refits:
        fits = [solve_penalised(replace(model, y=y)) for y in model.y]
        coef, se = np.stack([fit.estimate(self._unit_rows) for fit in fits], axis=1)
        pearson = np.array([pearson_residuals(fit.model, fit.eta) ** 2 @ model.w for fit in fits])
        deviance, eta = np.array([fit.deviance for fit in fits]), np.array([fit.eta for fit in fits])
        return Refits(coef, se, deviance, pearson, np.zeros(len(fits), dtype=bool), eta)
