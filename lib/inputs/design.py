"""The design matrix of a formula, through formulaic."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from formulaic import ModelSpec, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.materializers import FactorValues, NAAction, PandasMaterializer
from formulaic.parser.types import Factor
from scipy import sparse

from lib.inputs.formula import FUNCTIONS
from lib.inputs.refusal import refuse
from lib.numerics.arrays import Matrix

MAX_COLUMNS = 5000


@dataclass(frozen=True, eq=False)
class Design:
    X: Matrix
    spec: ModelSpec

    @cached_property
    def names(self) -> pd.Index:
        return pd.Index(list(self.spec.column_names), dtype=object)


def build(terms: SimpleFormula | ModelSpec, variables: dict[str, Any], index: pd.Index) -> Design:
    """The design of new terms, or of other rows under the coding that a `ModelSpec` has fixed."""
    materializer = _Materializer(variables, FUNCTIONS)
    materializer.index = index
    spec = (
        terms if isinstance(terms, ModelSpec) else ModelSpec(terms, output="numpy", na_action=NAAction.IGNORE)
    )
    try:
        # Formulaic and pandas only warn of an unseen level, which the materializer goes on to refuse.
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            matrix: Any = materializer.get_model_matrix(spec)
    except FormulaicError as error:
        raise ValueError(f"Cannot build the design matrix: {error}") from None
    X = matrix.__wrapped__
    X = np.asarray(X, dtype=float) if isinstance(X, np.ndarray) else sparse.csr_array(X, dtype=float)
    return Design(X, matrix.model_spec)


class _Materializer(PandasMaterializer):
    """Works on bare arrays, and looks at the evaluated factors before any column is built."""

    REGISTER_NAME = "glmbook"
    REGISTER_INPUTS = ()
    INTERFACE_EXPLICIT_OVERRIDES = False
    index: pd.Index

    def _init(self) -> None:
        pass

    @property
    def nrows(self) -> int:
        return len(self.index)

    def _is_categorical(self, values: Any) -> bool:
        inner = getattr(values, "__wrapped__", values)
        return (isinstance(inner, np.ndarray) and inner.dtype.kind in "OU") or super()._is_categorical(values)

    def _build_model_matrix(self, spec: ModelSpec, drop_rows: Sequence[int]) -> Any:
        shapes = {name: self._shape(name, spec) for name in self.factor_cache}
        stored = sum(math.prod(shapes[f.expr][1] for f in term.factors) for term in spec.formula)
        widths = {term: math.prod(max(shapes[f.expr][0], 1) for f in term.factors) for term in spec.formula}
        columns = (
            self._count_columns(spec, shapes)
            if sum(widths.values()) > MAX_COLUMNS / 4
            else sum(widths.values())
        )
        if columns > MAX_COLUMNS:
            widest = max(widths, key=lambda term: widths[term])
            raise ValueError(
                f"The design would have {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Most come from "
                f"'{widest}': is it an identifier, or a number taken as a factor? Leave it out of the formula, or "
                "make it the groups= of lib.hierarchical."
            )
        mostly_zeros = columns > 8 * stored and self.nrows * columns > 200_000
        if spec.output != (output := "sparse" if mostly_zeros else "numpy"):
            spec = spec.update(output=output)
        matrix = super()._build_model_matrix(spec, drop_rows)
        for name, (kind, state) in spec.encoder_state.items():
            if kind is Factor.Kind.CATEGORICAL:
                self._refuse_unseen_levels(name, state["categories"])
        return matrix

    def _shape(self, name: str, spec: ModelSpec) -> tuple[int, int]:
        """How many columns a factor takes, and how many of them are not zero in a row."""
        factor = self.factor_cache[name]
        values, kind = factor.values.__wrapped__, factor.metadata.kind
        if kind is Factor.Kind.CONSTANT:
            return 1, 1
        if name in spec.encoder_state and spec.encoder_state[name][0] is not kind:
            raise ValueError(
                f"'{name}' was {spec.encoder_state[name][0].value} in the fit, but is {kind.value} here."
            )
        if kind is Factor.Kind.CATEGORICAL:
            seen = spec.encoder_state.get(name, (kind, {}))[1].get("categories")
            return len(_categorical(values).categories if seen is None else seen), 1
        if isinstance(values, dict):
            values = np.column_stack(
                [column for key, column in values.items() if not str(key).startswith("__")]
            )
        values = np.asarray(values, dtype=float)
        if values.shape[:1] != (self.nrows,):
            raise ValueError(f"'{name}' does not give one value for each row.")
        bad = ~np.isfinite(values.reshape(self.nrows, -1)).all(axis=1)
        refuse(
            bad, self.index, f"'{name}' is infinite or undefined in <row>. Correct it, or leave the row out."
        )
        width = values.size // max(self.nrows, 1)
        return width, width

    def _count_columns(self, spec: ModelSpec, shapes: dict[str, tuple[int, int]]) -> int:
        return sum(
            math.prod(shapes[factor.factor.expr][0] - factor.reduced for factor in scoped.factors)
            for _, scoped_terms in self._get_scoped_terms(spec.formula)
            for scoped in scoped_terms
        )

    def _refuse_unseen_levels(self, name: str, levels: list[Any]) -> None:
        values = _categorical(self.factor_cache[name].values.__wrapped__)
        if unseen := set(values.categories.tolist()) - set(levels):
            known = ", ".join(map(str, levels[:20]))
            message = f"'{name}' is <value> in <row>, a level that the model does not have. It has: {known}."
            refuse(values.isin(list(unseen)), self.index, message, values)

    def _encode_constant(
        self, value: Any, metadata: Any, encoder_state: Any, spec: ModelSpec, drop_rows: Any
    ) -> Any:
        column = np.full(self.nrows, float(value))
        return sparse.csc_matrix(column[:, None]) if spec.output == "sparse" else column

    def _encode_categorical(
        self,
        values: Any,
        metadata: Any,
        encoder_state: Any,
        spec: ModelSpec,
        drop_rows: Any,
        reduced_rank: bool = False,
    ) -> Any:
        """Indicator columns straight from the codes, which is several times quicker than formulaic's route."""
        values = _categorical(getattr(values, "__wrapped__", values))
        if "categories" in encoder_state:
            values = values.set_categories(encoder_state["categories"])
        levels = encoder_state.setdefault("categories", values.categories.tolist())
        columns: list[Any]
        if spec.output == "sparse":
            ends = np.cumsum(np.bincount(values.codes + 1, minlength=len(levels) + 1))
            members = np.split(np.argsort(values.codes, kind="stable").astype(np.int32), ends)[1:-1]
            columns = [sparse.csc_matrix((np.ones(len(r)), r, [0, len(r)]), (self.nrows, 1)) for r in members]
        else:
            columns = list(values.codes == np.arange(len(levels))[:, None])
        return FactorValues(
            dict(zip(levels, columns, strict=True)),
            kind="categorical",
            spans_intercept=True,
            drop_field=levels[0],
            format="{name}[{field}]",
            format_reduced="{name}[T.{field}]",
            encoded=True,
        )

    def _combine_columns(
        self, cols: Sequence[tuple[str, Any]], spec: ModelSpec, drop_rows: Sequence[int]
    ) -> Any:
        if spec.output == "sparse":
            return super()._combine_columns(cols, spec, drop_rows)
        return np.array([column for _, column in cols], dtype=float).reshape(len(cols), self.nrows).T


def _categorical(values: Any) -> pd.Categorical:
    return values if type(values) is pd.Categorical else pd.Categorical(values)
