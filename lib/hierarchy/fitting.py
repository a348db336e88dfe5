"""The call that fits a hierarchical model."""

from lib.hierarchy import checks
from lib.hierarchy.estimation import by_likelihood, by_moments
from lib.hierarchy.inference import HierarchicalFit
from lib.inputs.columns import Column, Data
from lib.inputs.problem import prepare
from lib.inputs.response import family_and_link
from lib.safeguards import notices
from lib.theory.families import Family
from lib.theory.links import Link


def hierarchical(
    formula: str,
    data: Data,
    family: str | Family = "normal",
    link: str | Link | None = None,
    *,
    groups: Column | None = None,
    trials: Column | None = None,
    exposure: Column | None = None,
    weights: Column | None = None,
    frequencies: Column | None = None,
    censored: Column | None = None,
    offset: Column | None = None,
    dispersion: float | None = None,
    size: float | None = None,
    method: str = "ml",
    mixing: str = "conjugate",
) -> HierarchicalFit:
    """Fits a model in which each group draws its own mu from `Conjugate(family, m, gamma)`, g(m) = offset + X beta.

    gamma is the same in all groups, except in the Poisson family, where k = gamma / m is. The arguments are
    those of `glm`, and: `groups`, which names the rows that share a mu (by default none do); `censored`, true in
    rows that mean "this many or more"; `method`, "ml" or "moments"; and `mixing`, "conjugate" or "normal" for
    g(mu) = offset + X beta + b with b ~ N(0, sigma^2). A continuous family needs its known `dispersion`, or
    groups with replicates to estimate it from.

    >>> import lib
    >>> storms = lib.load("thunderstorms")
    >>> fit = hierarchical("episodes ~ 1", storms, "poisson", frequencies="days", censored="or_more")
    >>> fit.prior
    Conjugate('poisson', m=0.14954, gamma=0.20715)
    """
    family, link = family_and_link(family, link, size)
    known = checks.options(family, link, method, mixing, dispersion)
    given = {
        "trials": trials,
        "exposure": exposure,
        "weights": weights,
        "frequencies": frequencies,
        "offset": offset,
        "groups": groups,
        "censored": censored,
    }
    problem = prepare(formula, data, family, link, given)
    sample = checks.sample_of(problem, method, mixing)
    estimation = by_moments(sample, known) if method == "moments" else by_likelihood(sample, known, mixing)
    fit = HierarchicalFit(problem, estimation, method, mixing)
    for note in fit.notes:
        notices.warn(note)
    return fit
