"""Firth's correction, from chapter 7: the log-likelihood plus Jeffreys' penalty, $ln det(X^T W X) / 2$.

W goes to 0 as a mean goes to an end of its range, so the penalty keeps every estimate finite. Under the canonical
link it also removes the bias of order 1 / n.
"""

from collections.abc import Callable

import numpy as np

from lib.numerics.arrays import TINY, Array
from lib.numerics.matrices import inverse_root
from lib.numerics.newton import Quadratic
from lib.theory.irls import RowTerms, sums_at, unit_terms
from lib.theory.model import Model
from lib.theory.residuals import leverage


def penalised_sums(model: Model, beta: Array, terms: Callable[..., RowTerms] = unit_terms) -> Quadratic:
    """D - ln |X' W X|, with its score l'(beta) + X' (h d ln W / d eta) / 2, where h is the leverage.

    Under the logit link that is the score of data with h / 2 more successes and h / 2 more failures in each row. The
    information is that of such data too.
    """
    plain, eta = sums_at(model, beta, terms), model.predictor(beta)
    if np.isinf(plain.deviance) or (root := inverse_root(plain.information)) is None:
        return plain.infinite_unless(False)
    unit_W, mu = terms(model, eta)[2], model.link.mean(eta)
    h = leverage(model.X, model.w * unit_W, root)
    # W = w slope^2 / V(mu).
    slope_over_V = unit_W / np.maximum(np.abs(slope := model.link.slope(eta)), TINY) * np.sign(slope)
    log_W_slope = 2 * model.link.bend_at(eta) - model.family.variance_slope_at(mu) * slope_over_V
    return Quadratic(
        deviance=plain.deviance + 2 * np.log(np.diag(root)).sum(),
        score=plain.score + np.where(h > 0, h * log_W_slope / 2, 0) @ model.X,
        information=plain.information + model.gram(h * unit_W) * model.family.has_trials,
    )
