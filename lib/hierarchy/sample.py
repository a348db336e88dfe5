"""The rows of a hierarchical model, the groups that they form, and their likelihood given the groups' means."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from lib.numerics.arrays import TINY, Array, Indices, Mask
from lib.theory import families
from lib.theory.likelihood import Model


class RowTerms(NamedTuple):
    """Each row's log-likelihood, with its score and observed information for eta."""

    loglik: Array
    score: Array
    information: Array


@dataclass(frozen=True, eq=False)
class Sample:
    """`group` numbers each row's group. If it is None, every observation is a group of its own.

    A row stands for `frequencies` observations of precision `precision`: in one group, or in as many groups.
    """

    model: Model
    precision: Array
    frequencies: Array
    censored: Mask
    group: Indices | None

    def rows(self, rows: slice | Mask | Indices) -> "Sample":
        group = None if self.group is None else np.unique(self.group[rows], return_inverse=True)[1]
        return Sample(
            self.model.rows(rows), self.precision[rows], self.frequencies[rows], self.censored[rows], group
        )

    def with_model(self, **changes: Any) -> "Sample":
        return replace(self, model=replace(self.model, **changes))

    @cached_property
    def copies(self) -> Array:
        """How many groups each distinct group stands for."""
        return self.frequencies if self.group is None else np.ones(self.group.max(initial=-1) + 1)

    @cached_property
    def first(self) -> Indices | slice:
        """The first row of each group."""
        return slice(None) if self.group is None else np.unique(self.group, return_index=True)[1]

    def total(self, values: NDArray[Any]) -> Array:
        """Sums over each group's observations. The rows are the last axis."""
        if self.group is None:
            return values
        sums = self.membership @ values.reshape(-1, len(self.group)).T
        return np.asarray(sums.T).reshape(*values.shape[:-1], -1)

    def average(self, values: Array) -> Array:
        """Each group's mean of these values, weighted by precision."""
        return values if self.group is None else self.total(self.precision * values) / self.group_precision

    def to_rows(self, values: NDArray[Any]) -> Array:
        return values if self.group is None else values[..., self.group]

    @cached_property
    def group_precision(self) -> Array:
        return self.total(self.precision)

    @cached_property
    def group_mean(self) -> Array:
        return np.clip(self.average(self.model.y), *self.model.family.means)

    @cached_property
    def alike_within_groups(self) -> bool:
        """Whether all the rows of a group have the same covariates and offset."""
        if self.group is None:
            return True
        X, offset, leader = self.model.X, self.model.offset, np.asarray(self.first)[self.group]
        same = abs(X - X[leader]).sum(axis=0) <= 1e-12 * abs(X).sum(axis=0)
        return bool(same.all() and np.allclose(offset, offset[leader], rtol=1e-12, atol=0))

    @cached_property
    def within_deviance(self) -> Array:
        """Each group's deviance about its own mean."""
        return self.total(
            self.precision * self.model.family.unit_deviance(self.model.y, self.to_rows(self.group_mean))
        )

    def given_mean(self, dispersion: float) -> Array:
        """The log-density of each group's rows given their mean, which is sufficient: it does not involve mu."""
        if self.group is None:
            return np.zeros(len(self.copies))
        peaks = self.total(self.peaks(self.model.y, self.precision / dispersion))
        peaks = peaks - self.peaks(self.group_mean, self.group_precision / dispersion)
        return np.asarray(peaks - self.within_deviance / (2 * dispersion))

    def peaks(self, y: Array, precision: Array) -> Array:
        assert self.model.family.log_peak
        return self.model.family.log_peak(y, precision)

    def conditional(self, eta: Array) -> RowTerms:
        """What one count in each row adds when its eta is known. `eta` may be a stack."""
        deviance, score, information = self.model.terms(eta, self.model.y, observed=True)
        w = self.precision
        terms = RowTerms(self.row_peaks - w * deviance / 2, w * score, w * information)
        if self.censored.any():
            exact = RowTerms(*(values[..., self.censored] for values in terms))
            for values, open_ended in zip(terms, self._at_least(eta[..., self.censored], exact), strict=True):
                values[..., self.censored] = open_ended
        return terms

    def _at_least(self, eta: Array, exact: RowTerms) -> RowTerms:
        """For S = P[Z >= z] in any of the three count families, dS/d mu = z P[Z = z] / mu."""
        family, link = self.model.family, self.model.link
        y, precision = self.model.y[self.censored], self.precision[self.censored]
        z, mu = (
            np.rint(y * precision),
            np.clip(np.nan_to_num(link.mean(eta)), TINY, min(family.means.upper, 1e100)),
        )
        tail = family.distribution(mu, precision).total.sf(z - 1)
        ratio = np.exp(
            family.log_density(np.minimum((z + 1) / precision, family.means.upper), mu, precision)
            - exact.loglik
        )
        # Where the tail underflows, its terms fall as a geometric series.
        loglik = np.where(
            tail > 1e-290, np.log(tail), exact.loglik - np.log1p(-ratio * (y < family.means.upper))
        )
        relative_slope = link.slope(eta) / mu
        score = z * relative_slope * np.exp(exact.loglik - loglik)
        return RowTerms(loglik, score, score * (score + relative_slope - link.bend_at(eta) - exact.score))

    @cached_property
    def row_peaks(self) -> Array:
        """The log-probability of each row's count in the saturated model."""
        if self.model.family is not families.poisson:
            return self.peaks(self.model.y, self.precision)
        which, counts = pd.factorize(np.rint(self.model.y * self.precision))
        return self.peaks(counts, np.ones(()))[which]

    @cached_property
    def membership(self) -> sparse.csr_array:
        """How many observations each row (column) gives to each group (row)."""
        assert self.group is not None
        return sparse.csr_array(
            (self.frequencies, (self.group, np.arange(len(self.group)))), (len(self.copies), len(self.group))
        )
