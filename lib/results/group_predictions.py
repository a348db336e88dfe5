"""Predictions of a hierarchical fit, for rows in known groups and in new ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lib.hierarchy.mixing import Mixing, Targets
from lib.hierarchy.uncertainty import Nodes
from lib.inputs.problem import Problem
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Array
from lib.numerics.distributions.base import Distribution
from lib.results.any_fit import NewRows


@dataclass(frozen=True, eq=False)
class GroupPredictions:
    problem: Problem
    groups: Mixing
    rows: NewRows

    @cached_property
    def targets(self) -> Targets:
        rows, own = self.rows, self.groups.sample.group
        group = np.full(len(rows.eta), -1) if own is None else own
        group = group if rows.table is None else self.problem.groups_at(rows.table)
        message = "The covariates in <row> of the new data are not those of its group."
        refuse(self.groups.unlike_group(rows.eta, group), rows.labels, message)
        return Targets(rows.eta, rows.X, group)

    def with_credible_intervals(self, values: Array, level: float, nodes: Nodes | None) -> Array:
        """Replaces the mean and its limits in the rows of known groups."""
        known = (self.targets.group >= 0) & np.isfinite(self.rows.eta)
        if known.any() and (self.groups.spread or nodes):
            mean, _, lower, upper = self.groups.credible(self.targets.where(known), level, nodes)
            values[known] = np.column_stack([mean, lower, upper])
        return values

    def law(self, nodes: Nodes | None) -> Distribution:
        """The distribution of the response column."""
        self.rows.need_finite_means("predictive distribution")
        size, weights, _ = self.problem.scales_at(self.rows.table)
        return self.groups.law_of_response(self.targets, weights, size, nodes)

    @np.errstate(over="ignore", invalid="ignore")
    def intervals(self, level: float, nodes: Nodes | None) -> Array:
        """The mean of a new group is taken at the estimates, since over all the nodes it need not be finite."""
        law, new = self.law(nodes), self.targets.group < 0
        mean = self.groups.moments(self.rows.eta)[0] * self.problem.scales_at(self.rows.table)[0]
        return np.column_stack([mean if new.all() else np.where(new, mean, law.mean()), *law.interval(level)])
