"""The terms with a bar, such as (1 + x | g), in the rows of a fit."""

from dataclasses import dataclass, replace

import pandas as pd
from formulaic.parser.types import Term

from lib.inputs import levels
from lib.inputs.columns import Column
from lib.inputs.design import Design, build
from lib.inputs.formula import Bar, parse
from lib.inputs.grouping import Grouping
from lib.inputs.rows import Rows
from lib.numerics.arrays import Indices

# Time and memory grow with the square of the effects that a row has.
MOST_COLUMNS = 30


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """Each group has its own coefficient for each column of the `design`."""

    grouping: Grouping
    design: Design
    correlated: bool = True

    @property
    def names(self) -> pd.Index:
        return self.design.names

    @property
    def text(self) -> str:
        terms = [str(term) for term in self.design.spec.terms]
        effects = " + ".join(terms[1:] or terms if terms[0] == "1" else ["0", *terms])
        return f"({effects} {'|' if self.correlated else '||'} {self.grouping.name})"

    @property
    def is_intercept(self) -> bool:
        return not any(term.degree for term in self.design.spec.terms)

    def rows(self, rows: Indices) -> "RandomTerm":
        grouping = replace(
            self.grouping, factors={name: factor[rows] for name, factor in self.grouping.factors.items()}
        )
        return replace(self, grouping=grouping, design=replace(self.design, X=self.design.X[rows]))

    def as_intercept(self) -> "RandomTerm":
        return RandomTerm(self.grouping, _constant(len(self.grouping.codes)))

    def without(self, dropped: Term, rows: Rows) -> "RandomTerm":
        spec = replace(self.design.spec, terms=[term for term in self.design.spec.terms if term != dropped])
        return replace(self, design=Design(spec.at(rows.columns, rows.index), spec, spec.names))


def random_terms(bars: tuple[Bar, ...], rows: Rows) -> tuple[RandomTerm, ...]:
    def grouping(names: tuple[str, ...]) -> Grouping:
        factors = {name: levels.as_groups(rows.columns[name], f"'{name}'", rows.index) for name in names}
        return Grouping(":".join(names), factors)

    groupings = {names: grouping(names) for names in dict.fromkeys(bar.groups for bar in bars)}
    terms = tuple(
        RandomTerm(groupings[bar.groups], build(bar.effects, rows.columns, rows.index), bar.correlated)
        for bar in bars
    )
    if (count := sum(len(term.names) for term in terms)) > MOST_COLUMNS:
        widest = max(terms, key=lambda term: len(term.names))
        raise ValueError(
            f"{widest.text} is too large to fit: the random terms have {count:,} columns, and the limit is "
            f"{MOST_COLUMNS}. For one variance for all levels of a factor f, write (1 | {widest.grouping.name}:f)."
        )
    return terms


def random_intercept(groups: Column, labels: pd.Categorical) -> RandomTerm:
    """What `groups=` stands for."""
    name = groups if isinstance(groups, str) else str(getattr(groups, "name", None) or "groups")
    grouping = Grouping(name if isinstance(groups, str) else "group", {name: labels})
    return RandomTerm(grouping, _constant(len(labels)))


def _constant(rows: int) -> Design:
    return build(parse("y ~ 1"), {}, pd.RangeIndex(rows))
