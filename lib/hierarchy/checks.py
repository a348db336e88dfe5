"""What `hierarchical` refuses, beyond what `glm` does, and why."""

from numbers import Real

import numpy as np
import pandas as pd

from lib.hierarchy.sample import Sample
from lib.inputs.columns import label
from lib.inputs.problem import Problem
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Mask, dense
from lib.safeguards.aliasing import find_basis
from lib.safeguards.solver import Solution
from lib.theory import families, links
from lib.theory.conjugate.pairs import pair_of
from lib.theory.families import Family
from lib.theory.links import Link


def options(family: Family, link: Link, method: str, mixing: str, dispersion: float | None) -> float | None:
    """Checks the choices against each other, and returns the known dispersion or None."""
    pair_of(family)
    if method not in ("ml", "moments"):
        raise ValueError(f"Unknown method {method!r}. Choose 'ml' or 'moments'.")
    if mixing not in ("conjugate", "normal"):
        raise ValueError(f"Unknown mixing {mixing!r}. Choose 'conjugate' or 'normal'.")
    if mixing == "normal":
        if family not in (families.poisson, families.binomial):
            raise ValueError(
                f'mixing="normal" is for the Poisson and binomial families. For the {family.name} family '
                'use mixing="conjugate", which needs covariates that are constant within each group.'
            )
        if method == "moments":
            raise ValueError('mixing="normal" is fitted by method="ml" only.')
        # Under other links the effect could give an impossible mean, or have a posterior with two peaks.
        allowed = [links.log] if family is families.poisson else [links.logit, links.probit, links.cloglog]
        if link not in allowed:
            names = " or ".join(choice.name for choice in allowed)
            raise ValueError(f'mixing="normal" needs the {names} link, not the {link.name} link.')
    if family.discrete:
        if dispersion not in (None, 1):
            raise ValueError(
                "In a hierarchical model for counts gamma describes the overdispersion: leave out dispersion=."
            )
        return 1.0
    if dispersion is not None and not (isinstance(dispersion, Real) and 0 < float(dispersion) < np.inf):
        raise ValueError(
            f"dispersion= must be the known, positive sigma^2, not {dispersion!r}. Leave it out to "
            "estimate it from the groups' replicates."
        )
    return None if dispersion is None else float(dispersion)


def sample_of(problem: Problem, method: str, mixing: str) -> Sample:
    """The rows with their groups, if the model that is asked for exists for them."""
    model, groups = problem.model, problem.values.get("groups")
    if np.ndim(problem.exposure_in_offset):
        raise ValueError(
            "In a hierarchical negative binomial model, give the count per unit as the response and the "
            "units as weights=, in place of exposure=."
        )
    censored = _censored(problem) if "censored" in problem.values else np.zeros(len(model.y), dtype=bool)
    sample = Sample(
        model,
        problem.weights,
        problem.frequencies,
        censored,
        None if groups is None else pd.Categorical(groups).codes.astype(np.intp),
    )
    if method == "moments":
        if censored.any():
            raise ValueError(
                'An open class has no mean, so there is no moment estimate. Use method="ml", or leave out '
                "censored=."
            )
        if problem.design.names.tolist() != ["Intercept"] or model.offset.any():
            raise ValueError(
                'method="moments" fits one common mean, as in "y ~ 1", with no offset. For covariates use '
                'method="ml".'
            )
    if mixing == "conjugate" and groups is not None:
        remedy = (
            'Use mixing="normal"'
            if model.family in (families.poisson, families.binomial)
            else "lib does not fit that model; statsmodels' MixedLM and R's lme4 do"
        )
        if censored.any():
            raise ValueError(f"Censored rows within groups have no conjugate form. {remedy}.")
        if model.family is not families.poisson and not sample.alike_within_groups:
            raise ValueError(
                "The covariates or the offset vary within a group of "
                f"{label(problem.given['groups'], 'groups')}, "
                f"and for the {model.family.name} family that has no conjugate form. {remedy}."
            )
    return sample


def _censored(problem: Problem) -> Mask:
    values, name, model = (
        problem.values["censored"],
        label(problem.given["censored"], "censored"),
        problem.model,
    )
    refuse(
        ~np.isin(values, (0, 1)),
        problem.index,
        f"{name} is <value> in <row>, but must be true or false.",
        values,
    )
    if not model.family.discrete:
        raise ValueError(
            f"censored= is for counts, such as a last class '3 or more', not for the {model.family.name} "
            "family."
        )
    refuse(
        (values == 1) & (model.y == 0),
        problem.index,
        f"{name} makes <row> mean '0 or more', which says nothing. Leave it out.",
    )
    return np.asarray((values == 1) & (model.y < model.family.means.upper))


def identifiable(glm: Solution, sample: Sample, dispersion: float | None, mixing: str) -> None:
    """`sample` holds the rows that the plain model `glm` does not fit exactly, and independent columns."""
    model, spread = sample.model, "sigma" if mixing == "normal" else "gamma"
    cannot = f"The data cannot identify {spread}"
    if glm.pinned is not None:
        raise ValueError(
            f"Under the {model.link.name} link some means fall on the end of their range, where no mixing "
            f"distribution exists. Use the {model.family.link().name} link."
        )
    if not len(model.y):
        raise ValueError(
            f"{cannot}: the plain model fits every row exactly, with infinite coefficients. "
            "lib.glm reports which."
        )
    if model.family is families.binomial and np.all(sample.group_precision == 1):
        raise ValueError(
            f"{cannot}: every group has one trial, and one trial cannot be overdispersed. "
            "Name the groups with groups=, or use lib.glm."
        )
    if _saturated(sample):
        raise ValueError(
            f"{cannot}: the formula leaves no variation between the groups, of which there are "
            f"{sample.copies.sum():g}. It needs more groups than coefficients that describe them."
        )
    if sample.censored.any() and not model.family.means.contains(model.y[~sample.censored]).any():
        raise ValueError(
            f"{cannot}: beside zeros and open classes, it takes some count that is known exactly."
        )
    if sample.censored.any() and find_basis(model.X[~sample.censored]).null.size:
        raise ValueError(
            "Some coefficient rests on censored rows alone, which put no upper limit on it. Leave out "
            "that term or those rows."
        )
    if dispersion is None and sample.frequencies.sum() == sample.copies.sum():
        raise ValueError(
            f"{cannot} apart from the dispersion: no group has two observations. Name the groups with "
            "groups=, or "
            "give the known dispersion= (dispersion=1 if the weights are the precisions)."
        )
    if dispersion is None and np.allclose(model.y, sample.to_rows(model.y[sample.first]), rtol=1e-14, atol=0):
        raise ValueError(
            "The observations within each group are all equal, so the dispersion would be 0. Give the "
            "known dispersion=."
        )


def _saturated(sample: Sample) -> bool:
    groups, p = len(sample.copies), sample.model.X.shape[1]
    if sample.copies.sum() > p:
        return False
    members = sample.to_rows(np.eye(groups)).T
    return sample.copies.max() == 1 and len(find_basis(np.hstack([dense(sample.model.X), members])).kept) == p


def all_or_nothing(sample: Sample, mixing: str) -> bool:
    """Whether every group is all successes or all failures, so that the likelihood rises with the spread for ever."""
    extreme = bool(
        np.all(np.minimum(sample.group_mean, 1 - sample.group_mean) * sample.group_precision < 0.5)
    )
    if extreme and mixing == "normal":
        raise ValueError(
            "Every group is all successes or all failures, so sigma has no finite estimate. Use "
            'mixing="conjugate", or give lib.glm one trial for each group.'
        )
    return extreme


def bounded(found: bool, family: Family, mixing: str) -> None:
    if found:
        return
    if mixing == "normal":
        raise ValueError(
            "sigma has no finite estimate: the likelihood keeps rising with it, as when the covariates "
            "separate the outcomes within each group."
        )
    raise ValueError(
        f"gamma has no finite estimate: the likelihood keeps rising with it. The groups vary more than any "
        f"{pair_of(family).name} distribution with a finite mean allows. Look for outlying groups or a "
        "missing covariate."
    )
