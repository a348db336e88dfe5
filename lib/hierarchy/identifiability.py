"""Data from which the variation between groups cannot be estimated, and why."""

import numpy as np

from lib.hierarchy.likelihood import Marginal
from lib.hierarchy.sample import Sample
from lib.numerics.arrays import dense
from lib.safeguards.aliasing import find_basis
from lib.safeguards.solution import Solution


def check_identifiable(glm: Solution, likelihood: Marginal) -> None:
    """The likelihood is that of the rows which the plain model `glm` does not fit exactly, in independent columns."""
    sample, model = likelihood.sample, likelihood.sample.model
    cannot = f"The data cannot identify {likelihood.parameter}"
    grouping = "Name the groups with groups=" if sample.group is None else "Choose larger groups"
    if glm.pinned is not None:
        raise ValueError(
            f"Under the {model.link.name} link some means fall on the end of their range, where no mixing "
            f"distribution exists. Use the {model.family.link().name} link."
        )
    if not len(model.y):
        raise ValueError(
            f"{cannot}: the plain model fits every row exactly, with infinite coefficients. lib.glm reports which."
        )
    if model.family.has_trials and np.all(sample.group_precision == 1):
        raise ValueError(
            f"{cannot}: every group has one trial, and one trial cannot be overdispersed. {grouping}, or use lib.glm."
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
    if likelihood.dispersion is None and sample.frequencies.sum() == sample.copies.sum():
        raise ValueError(
            f"{cannot} apart from the dispersion: no group has two observations. {grouping}, or give the known "
            "dispersion= (dispersion=1 if the weights are the precisions)."
        )
    if likelihood.dispersion is None and sample.is_constant_within_groups(model.y):
        raise ValueError(
            "The observations within each group are all equal, so the dispersion would be 0. Give the "
            "known dispersion=."
        )


def all_or_nothing(sample: Sample) -> bool:
    """Whether every group is all successes or all failures, so that the likelihood rises with the spread for ever."""
    return sample.model.family.has_trials and bool(np.all(sample.group_count % sample.group_precision == 0))


def _saturated(sample: Sample) -> bool:
    groups, p = len(sample.copies), sample.model.X.shape[1]
    if sample.copies.sum() > p:
        return False
    members = sample.to_rows(np.eye(groups)).T
    return sample.copies.max() == 1 and len(find_basis(np.hstack([dense(sample.model.X), members])).kept) == p
