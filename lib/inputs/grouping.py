"""Which rows share a group: those with the same label in a column, or in each of several."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lib.inputs import columns, levels
from lib.numerics.arrays import Indices


@dataclass(frozen=True, eq=False)
class Grouping:
    """`factors` has the labels of the fit's rows under the name of each column that new rows must give."""

    name: str
    factors: dict[str, pd.Categorical]

    @cached_property
    def codes(self) -> Indices:
        """The number of each row's group."""
        return self._numbered[1]

    @cached_property
    def labels(self) -> pd.Index:
        """The groups in the order of their numbers. A label from several columns has their labels joined by colons."""
        parts = [factor.categories[factor.codes[self._numbered[0]]] for factor in self.factors.values()]
        labels = (
            parts[0]
            if len(parts) == 1
            else pd.Index([":".join(map(str, row)) for row in zip(*parts, strict=True)])
        )
        return labels.rename(self.name)

    @property
    def count(self) -> int:
        return len(self._numbered[0])

    def is_nested_in(self, other: "Grouping") -> bool:
        """Whether the rows of each group lie in one of the other's groups."""
        return bool(np.array_equal(other.codes[self._numbered[0]][self.codes], other.codes))

    def at(self, table: pd.DataFrame) -> Indices:
        """The number of each new row's group, or -1 if the group is new, missing or not given."""
        new = [_codes_at(table, name, factor) for name, factor in self.factors.items()]
        if len(new) == 1:
            return new[0]
        known = pd.MultiIndex.from_arrays(
            [factor.codes[self._numbered[0]] for factor in self.factors.values()]
        )
        return known.get_indexer(pd.MultiIndex.from_arrays(new))

    @cached_property
    def _numbered(self) -> tuple[Indices, Indices]:
        """A row of each group, and the group of each row."""
        first, *others = self.factors.values()
        codes = first.codes.astype(np.intp)
        for factor in others:
            codes = pd.factorize(codes.astype(np.int64) * len(factor.categories) + factor.codes, sort=True)[0]
        rows = np.empty(codes.max() + 1, dtype=np.intp)
        rows[codes] = np.arange(len(codes))
        return rows, codes


def group_number(group: Hashable, labels: pd.Index) -> int:
    places = levels.match([group], labels) if labels.is_unique else np.flatnonzero(labels.isin([group]))
    if (count := np.count_nonzero(places >= 0)) != 1:
        known = ", ".join(map(str, labels[:8]))
        raise ValueError(f"{count} groups have the label {group!r}. The labels begin: {known}.")
    return int(places[0])


def _codes_at(table: pd.DataFrame, name: str, fitted: pd.Categorical) -> Indices:
    numbers = np.full(len(table), -1, dtype=np.intp)
    # A column that only case or spaces set apart is a slip, which `find` names.
    if columns.named(table, name) or any(
        str(other).strip().lower() == name.lower() for other in table.columns
    ):
        values, missing = columns.read(new := columns.find(table, name), as_labels=True)
        groups = levels.as_groups(values[~missing], f"'{name}'", table.index[~missing])
        if not isinstance(new.dtype, pd.CategoricalDtype):
            levels.refuse_two_spellings(groups, name, table.index[~missing], fitted.categories.tolist())
        numbers[~missing] = levels.match(groups.categories, fitted.categories)[groups.codes]
    return numbers
