"""From checked rows to estimates, by way of the plain model, whose aliasing and separation carry over."""

from dataclasses import dataclass, replace

import numpy as np

from lib.hierarchy import checks
from lib.hierarchy.conjugate_mixing import BetaBinomial, ConjugateMixing, PoissonGamma
from lib.hierarchy.marginal import Marginal
from lib.hierarchy.moments import moment_estimates
from lib.hierarchy.normal_mixing import NormalMixing
from lib.hierarchy.sample import Sample
from lib.hierarchy.search import Peak, climb, hold_spread, log_ceiling, maximise, refined, with_spread
from lib.numerics.arrays import Array
from lib.numerics.newton import inverse_root
from lib.safeguards.aliasing import Basis, find_basis
from lib.safeguards.solver import ConvergenceError, Solution, solve
from lib.theory import families

# Stands in for gamma = infinity, where every group is all successes or all failures.
UNBOUNDED_GAMMA = 1e10


@dataclass(frozen=True, eq=False)
class Estimation:
    """`solution` holds beta and its root. `others` are ln spread and ln sigma^2; `other_root` extends the root.

    `likelihood` is that of all the rows, in the coordinates of `solution.basis`, as are `top` and `plain`.
    """

    likelihood: Marginal
    solution: Solution
    other_root: Array
    top: Peak
    plain: Peak
    unbounded: bool = False

    @property
    def others(self) -> Array:
        return self.top.point[self.likelihood.p :]


def _likelihood(sample: Sample, dispersion: float | None, mixing: str) -> Marginal:
    exact = {families.poisson: PoissonGamma, families.binomial: BetaBinomial}
    kind = NormalMixing if mixing == "normal" else exact.get(sample.model.family, ConjugateMixing)
    return kind(sample, dispersion)


@np.errstate(all="ignore")
def by_likelihood(sample: Sample, dispersion: float | None, mixing: str) -> Estimation:
    glm = solve(sample.model)
    rest = _informative(sample, glm)
    basis = find_basis(rest.model.X) if glm.separation else glm.basis
    rest = rest.with_model(X=basis.X)
    checks.identifiable(glm, rest, dispersion, mixing)
    likelihood = _likelihood(rest, dispersion, mixing)

    plain = _plain_peak(likelihood, basis.from_beta @ glm.beta, glm.deviance)
    unbounded = sample.model.family is families.binomial and checks.all_or_nothing(rest, mixing)
    if unbounded:
        top = hold_spread(likelihood, plain.point, np.log(UNBOUNDED_GAMMA))
    else:
        likelihood, top = refined(likelihood, maximise(likelihood, plain))
        checks.bounded(top.point[likelihood.p] < log_ceiling(likelihood) - 2, sample.model.family, mixing)
    root = _root(likelihood, top, unbounded)

    p = likelihood.p
    solution = replace(glm, beta=basis.to_beta @ top.point[:p], root=basis.to_beta @ root[:p])
    if top.point[p] == -np.inf and dispersion and not sample.censored.any():
        solution, root = (
            replace(glm, root=glm.root * np.sqrt(dispersion)),
            np.full((p + 1, glm.root.shape[1]), np.nan),
        )
    if glm.separation:
        likelihood = replace(likelihood, sample=sample.with_model(X=glm.basis.X))
        top, plain = (_rebased(peak, basis, glm.basis) for peak in (top, plain))
    return Estimation(likelihood, solution, root[p:], top, plain, unbounded)


@np.errstate(all="ignore")
def by_moments(sample: Sample, dispersion: float | None) -> Estimation:
    glm = solve(sample.model)
    sample = sample.with_model(X=glm.basis.X)
    checks.identifiable(glm, _informative(sample, glm), dispersion, "conjugate")
    likelihood, link = _likelihood(sample, dispersion, "conjugate"), sample.model.link
    m, gamma, estimated, se = moment_estimates(sample, dispersion)
    eta, spread = link.predictor(m), gamma / m if sample.model.family is families.poisson else gamma
    point = np.array([eta, np.log(spread), *([] if dispersion else [np.log(estimated)])])
    top = Peak(point, float(likelihood.evaluate(point).deviance), np.eye(len(point)), True)
    plain = climb(likelihood, with_spread(likelihood, point, -np.inf))
    solution = replace(glm, beta=point[:1], root=np.array([[se / abs(link.slope(eta))]]))
    return Estimation(likelihood, solution, np.full((len(point) - 1, 1), np.nan), top, plain)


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
            point, float(deviance - 2 * sample.row_peaks @ sample.frequencies), np.eye(len(point)), True
        )
    return climb(likelihood, point)


def _root(likelihood: Marginal, top: Peak, unbounded: bool) -> Array:
    """The root of the inverse observed information, with NaN for a spread that is on an edge."""
    free = np.isfinite(top.point)
    free[likelihood.p] &= not unbounded
    # One more pass costs little on a small fit and brings the information to full accuracy.
    information = (
        likelihood.evaluate(top.point).information
        if len(likelihood.sample.copies) < 5000
        else top.information
    )
    root, model = np.full((len(free), free.sum()), np.nan), likelihood.sample.model
    try:
        root[free] = inverse_root(information[np.ix_(free, free)])
    except np.linalg.LinAlgError:
        top = top._replace(converged=False)
    if not top.converged:
        raise ConvergenceError(
            f"The hierarchical fit of the {model.family.name} family with the {model.link.name} link found no "
            "maximum. It may lie where a mean reaches the end of its range: try the family's default link, or "
            "look for extreme values in the covariates and the offset."
        )
    return root


def _rebased(peak: Peak, old: Basis, new: Basis) -> Peak:
    p = old.X.shape[1]
    return peak._replace(point=np.concatenate([new.from_beta @ old.to_beta @ peak.point[:p], peak.point[p:]]))
