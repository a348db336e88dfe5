"""What the statistics of a mixed model are held against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lib.hierarchy.mixed.degrees import Satterthwaite
from lib.hierarchy.mixed.estimation import MixedEstimation
from lib.hierarchy.mixed.uncertainty import Nodes
from lib.hierarchy.within_groups import are_few
from lib.inputs.hypothesis import Hypothesis
from lib.numerics.arrays import Array, Matrix, dense
from lib.theory.inference import Reference, wald_statistic


@dataclass(frozen=True, eq=False)
class MixedTests:
    """The `nodes` are found only if they are needed."""

    found: MixedEstimation
    nodes: Callable[[], Nodes]

    def reference(self, rows: Matrix, wald: bool, jointly: bool) -> Reference:
        """For Wald's statistic or the likelihood ratio, of each x' beta or of them all."""
        found, rows = self.found, dense(rows) @ self.found.basis.to_beta
        if not found.top.model.linear:
            few = any(are_few(term.grouping.count, 1) for term in found.top.likelihood.structure.terms)
            return self.nodes().reference(rows, wald, jointly) if few and rows.size else Reference()
        degrees = self._degrees if wald else self._unbiased_degrees
        df = degrees.of_all(rows) if jointly else degrees.of_each(rows)
        if wald:
            return Reference(df)
        # In a balanced design the likelihood ratio is n ln(1 + q F / df), and n / df is REML's variance over ML's.
        reml, ml = (
            np.square(rows @ one.top.beta_root).sum(axis=1) for one in (found.unbiased, found.ordinary)
        )
        ratio: Array = np.divide(reml, ml, where=ml > 0, out=np.ones(len(ml)))
        return Reference(df, df * (ratio.mean() if jointly else ratio))

    def f_test(self, hypothesis: Hypothesis) -> dict[str, float]:
        (L, c), solution = hypothesis, self.found.unbiased.solution
        statistic = wald_statistic(L @ solution.beta - c, L @ solution.root)
        df = self._unbiased_degrees.of_all(L @ self.found.basis.to_beta)
        return {
            "f": statistic / len(L),
            "df_denominator": df,
            "p_value": float(Reference(df).p_value(statistic, len(L))),
        }

    @cached_property
    def _degrees(self) -> Satterthwaite:
        return Satterthwaite(self.found)

    @cached_property
    def _unbiased_degrees(self) -> Satterthwaite:
        return self._degrees if self.found.unbiased is self.found else Satterthwaite(self.found.unbiased)
