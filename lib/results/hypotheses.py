"""The three tests of a linear hypothesis about the coefficients. Each `fit` is a `Fit`."""

from typing import Any

import numpy as np
import pandas as pd

from lib.inputs.hypothesis import Hypothesis
from lib.numerics.arrays import dense
from lib.results.notices import listed
from lib.safeguards.aliasing import find_basis
from lib.theory.inference import Reference, wald_statistic
from lib.theory.model import Model


def tested(fit: Any, hypothesis: Hypothesis, method: str) -> pd.DataFrame:
    L, df = hypothesis.L, len(hypothesis.L)
    if not (estimable := fit.solution.basis.estimable(L)).all():
        names = listed(fit.columns[L[~estimable].any(axis=0)])
        raise ValueError(
            f"The data cannot test what the hypothesis says of {names}: other columns express the same. "
            "lib.drop1 tests what is left of a term."
        )
    statistic, reference = (_wald if method == "wald" else _by_refitting)(fit, hypothesis, method)
    row = {"statistic": statistic, "df": df, "p_value": float(np.squeeze(reference.p_value(statistic, df)))}
    return pd.DataFrame([row], [method])


def hypothesis_between(small: Model, large: Model, full: Model, df: int) -> Hypothesis:
    """What the `large` model adds to the `small`, as orthonormal equations in the coefficients of the `full`."""
    weights = np.sqrt(full.w)[:, None]
    old, new = (np.linalg.qr(dense(find_basis(model.X).X) * weights)[0] for model in (small, large))
    added = new @ np.linalg.svd(old.T @ new)[2][len(new.T) - df :].T * weights
    Q, R = np.linalg.qr((added.T @ full.X).T)
    return Hypothesis(Q.T, np.linalg.solve(R.T, added.T @ (small.offset - full.offset)))


def _wald(fit: Any, hypothesis: Hypothesis, method: str) -> tuple[float, Reference]:
    L, c = hypothesis
    estimate, se = fit.solution.estimate(L)
    if np.isnan(se).any():
        raise ValueError(
            'An estimate on the boundary has no standard error, and so no Wald test. Use method="likelihood_ratio".'
        )
    return wald_statistic(estimate - c, L @ fit.solution.root) / fit._scale, fit._joint_reference(L)


def _by_refitting(fit: Any, hypothesis: Hypothesis, method: str) -> tuple[float, Reference]:
    fit._need_maximum("likelihood ratio or score tests")
    small = fit._fitted_to(fit.problem.restricted(*hypothesis.solutions()))
    if method == "score":
        return fit._score_statistic(small), fit._joint_reference(hypothesis.L, method)
    fall = fit._test(small, fit, len(hypothesis.L), small)["deviance"]
    return fall / fit._scale, fit._joint_reference(hypothesis.L, method)
