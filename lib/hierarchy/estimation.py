"""From checked rows to estimates, by way of the plain model, whose aliasing and separation carry over."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lib.hierarchy.conjugate_likelihood import RestrictedLikelihood
from lib.hierarchy.identifiability import all_or_nothing, check_identifiable
from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.maximum import Peak, climb, hold_spread, maximise, refined
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import Array, dense
from lib.numerics.matrices import inverse_root
from lib.safeguards.aliasing import Basis, find_basis
from lib.safeguards.solution import ConvergenceError, Solution
from lib.safeguards.solver import MANY_ROWS, solve
from lib.theory.moments import moment_estimates

# Stands in for gamma = infinity, where every group is all successes or all failures.
UNBOUNDED_GAMMA = 1e10


@dataclass(frozen=True, eq=False)
class Estimation:
    """`solution` holds beta and its root. `others` are ln spread and ln sigma^2; `other_root` extends the root.

    `likelihood` is that of all the rows, in the coordinates of `solution.basis`, as are `top` and `plain`.
    `finite` is the likelihood of the rows that separation leaves, its top, and the map from there to beta.
    If the likelihood is a restricted one, `ordinary` holds the maximum of the ordinary one.
    """

    likelihood: Marginal
    solution: Solution
    other_root: Array
    top: Peak
    plain: Peak
    finite: tuple[Marginal, Array, Array]
    unbounded: bool = False
    ordinary: "Estimation | None" = None

    @property
    def others(self) -> Array:
        return self.top.point[self.likelihood.p :]


@np.errstate(all="ignore")
def by_likelihood(sample: Sample, likelihood_of: Callable[[Sample], Marginal]) -> Estimation:
    glm = solve(sample.model)
    rest = _informative(sample, glm)
    basis = find_basis(rest.model.X) if glm.separation else glm.basis
    likelihood = likelihood_of(rest.with_model(X=basis.X))
    check_identifiable(glm, likelihood)

    p, plain = likelihood.p, _plain_peak(likelihood, basis.from_beta @ glm.beta, glm.deviance)
    if unbounded := all_or_nothing(rest):
        if error := likelihood.unbounded(all_or_nothing=True):
            raise error
        top = hold_spread(likelihood, plain.point, np.log(UNBOUNDED_GAMMA))
    else:
        likelihood, top = refined(likelihood, maximise(likelihood, plain))
        at_ceiling = top.point[p] > likelihood.log_ceiling - 2
        if at_ceiling and (error := likelihood.unbounded(all_or_nothing=False)):
            raise error
    root = _root(likelihood, top, unbounded)

    solution = replace(glm, beta=basis.to_beta @ top.point[:p], root=basis.to_beta @ root[:p])
    if top.point[p] == -np.inf and likelihood.dispersion and not sample.censored.any():
        solution = replace(glm, root=glm.root * np.sqrt(likelihood.dispersion))
        root = np.full((p + 1, glm.root.shape[1]), np.nan)
    finite = likelihood, top.point, basis.to_beta
    if glm.separation:
        likelihood = replace(likelihood, sample=sample.with_model(X=glm.basis.X))
        top, plain = (_rebased(peak, basis, glm.basis) for peak in (top, plain))
    return Estimation(likelihood, solution, root[p:], top, plain, finite, unbounded)


def by_restricted_likelihood(sample: Sample, likelihood_of: Callable[[Sample], Marginal]) -> Estimation:
    """REML. The covariance of beta is (X' V^-1 X)^-1, which is the first block of the triangular root."""
    if not sample.model.linear:
        raise ValueError('method="reml" is for the normal family with the identity link. Use method="ml".')
    ordinary = by_likelihood(sample, likelihood_of)
    found = by_likelihood(sample, partial(RestrictedLikelihood, dispersion=ordinary.likelihood.dispersion))
    root = found.solution.root * (np.arange(found.solution.root.shape[1]) < found.likelihood.p)
    return replace(found, solution=replace(found.solution, root=root), ordinary=ordinary)


@np.errstate(all="ignore")
def by_moments(sample: Sample, likelihood_of: Callable[[Sample], Marginal]) -> Estimation:
    model = sample.model
    if sample.censored.any():
        raise ValueError('An open class has no mean, so there is no moment estimate. Use method="ml".')
    if (
        not (sample.has_common_mean and np.all(dense(model.X[:1]) == [[1]]) and model.X.size)
        or model.offset.any()
    ):
        raise ValueError(
            'method="moments" fits one common mean, as in "y ~ 1", with no offset. For covariates use method="ml".'
        )
    glm = solve(model)
    likelihood = likelihood_of(_informative(sample, glm))
    check_identifiable(glm, likelihood)
    squares = (model.y - sample.to_rows(sample.group_mean)) ** 2 @ model.w
    within = squares / (sample.frequencies.sum() - sample.copies.sum())
    m, gamma, dispersion, se = moment_estimates(
        model.family, sample.group_mean, sample.group_precision, sample.copies, likelihood.dispersion, within
    )
    eta = model.link.predictor(m)
    spread = gamma * sample.group_precision[0] / likelihood.odds_per_spread(np.full(len(model.y), eta))[0]
    point = np.array([eta, np.log(spread), *([] if likelihood.dispersion else [np.log(dispersion)])])
    top = Peak(point, float(likelihood.evaluate(point).deviance), np.eye(len(point)), True)
    plain = climb(likelihood, likelihood.with_spread(point, -np.inf))
    solution = replace(glm, beta=point[:1], root=np.array([[se / abs(model.link.slope(eta))]]))
    return Estimation(
        likelihood, solution, np.full((len(point) - 1, 1), np.nan), top, plain, (likelihood, point, np.eye(1))
    )


def _informative(sample: Sample, glm: Solution) -> Sample:
    """The rows that separation fits exactly have probability 1 whatever the spread, and are left out."""
    return sample.rows(glm.separation.sides == 0) if glm.separation else sample


def _plain_peak(likelihood: Marginal, beta: Array, deviance: float) -> Peak:
    """The maximum at spread 0. The plain fit has found it, unless it ignored censoring or a free dispersion."""
    sample = likelihood.sample
    log_dispersion = [] if likelihood.dispersion else [np.log(deviance / sample.frequencies.sum())]
    point = np.concatenate([beta, [-np.inf], log_dispersion])
    if sample.model.family.discrete and not sample.censored.any():
        return Peak(
            point, float(deviance - 2 * sample.saturated @ sample.frequencies), np.eye(len(point)), True
        )
    return climb(likelihood, point)


def _root(likelihood: Marginal, top: Peak, unbounded: bool) -> Array:
    """The root of the inverse observed information, with NaN for a spread that is on an edge."""
    free, model = np.isfinite(top.point), likelihood.sample.model
    free[likelihood.p] &= not unbounded
    # One more pass costs little on a small fit and brings the information to full accuracy.
    small = len(likelihood.sample.copies) < MANY_ROWS
    information = likelihood.evaluate(top.point).information if small else top.information
    if (inverse := inverse_root(information[np.ix_(free, free)])) is None or not top.converged:
        default = model.family.link()
        raise ConvergenceError(
            f"The hierarchical fit of the {model.family.name} family with the {model.link.name} link found no "
            "maximum. Look for extreme values in the covariates and the offset."
            + (model.link is not default)
            * f" A mean may be at the end of its range: try the {default.name} link."
        )
    root = np.full((len(free), free.sum()), np.nan)
    root[free] = inverse
    return root


def _rebased(peak: Peak, old: Basis, new: Basis) -> Peak:
    p = old.X.shape[1]
    return peak._replace(point=np.concatenate([new.from_beta @ old.to_beta @ peak.point[:p], peak.point[p:]]))
