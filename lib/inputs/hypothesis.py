"""Reads a linear hypothesis about the coefficients, such as "x1 = x2, x3 = 0", as L beta = c."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from formulaic.errors import FormulaicError
from formulaic.utils.constraints import LinearConstraints
from scipy.linalg import qr, solve

from lib.inputs.design import Design
from lib.numerics.arrays import Array, Indices

# An equation that leaves less than this share after the earlier ones follows from them.
ROUNDING = 1e-10
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class Hypothesis(NamedTuple):
    """The rows of L are linearly independent."""

    L: Array
    c: Array

    def solutions(self) -> tuple[Array, Array, Indices]:
        """beta = origin + directions z, where z is the coefficients that are left free. Gives their places too."""
        q, p = self.L.shape
        held, free = np.split(qr(self.L, mode="r", pivoting=True)[1], [q])
        origin, directions = np.zeros(p), np.eye(p)[:, free := np.sort(free)]
        origin[held], directions[held] = (
            solve(self.L[:, held], self.c),
            -solve(self.L[:, held], self.L[:, free]),
        )
        return origin, directions, free.astype(np.intp)


def read_hypothesis(given: str | Sequence[str], design: Design) -> Hypothesis:
    text, names = given if isinstance(given, str) else ", ".join(given), design.names.tolist()
    terms = {str(term): term for term in design.spec.terms if str(term) not in names and term.degree}
    # C(period) also goes by period.
    for name, coding in design.spec.codings.items():
        terms |= {
            column: terms[name] for column in coding.declared_factors if name in terms and column not in names
        }
    known = [*names, *terms]
    matrix, values = _equations(text, known)
    rows = []
    for row, value in zip(matrix, values, strict=True):
        if not row[len(names) :].any():
            rows.append([*row[: len(names)], value])
            continue
        term = terms[name := known[np.flatnonzero(row)[-1]]]
        if np.count_nonzero(row) > 1 or value:
            raise ValueError(f"{name} has several coefficients, which can only all be 0. Write '{name} = 0'.")
        for larger in terms.values():
            if set(term.factors) < set(larger.factors) and not matrix[:, known.index(str(larger))].any():
                raise ValueError(
                    f"{name} is part of {larger}, so its own coefficients depend on the coding. Test the two "
                    f"together, as in '{name} = 0, {larger} = 0', or use contrasts with by=."
                )
        rows += [[*(design.names == column), 0] for column in design.spec.columns[term]]
    return _independent(np.array(rows, dtype=float).reshape(-1, len(names) + 1), text)


def _equations(text: str, known: list[str]) -> tuple[Array, Array]:
    """formulaic reads the arithmetic, once names such as C(g)[T.b] and all numbers are plain words."""
    spellings = {f"`{name}`": j for j, name in enumerate(known)}
    spellings |= {name: j for j, name in enumerate(known) if not re.fullmatch(_NUMBER, name)}
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    token = re.compile(
        rf"(?P<name>{longest_first})(?![\w.:\[(])|(?P<number>{_NUMBER})|(?P<other>[^-+*/=,()\s]+)"
    )

    def plain(found: re.Match[str]) -> str:
        if found["other"]:
            listed = ", ".join(known[:50])
            raise ValueError(
                f"The hypothesis names {found[0]!r}, but the coefficients and terms are: {listed}."
            )
        return f" b{spellings[found[0]]} " if found["name"] else np.format_float_positional(float(found[0]))

    if re.search(r"\d,\d", token.sub(lambda found: "b" if found["name"] else found[0], text)):
        raise ValueError(f"In {text!r}, write decimals with a point. A comma parts two equations.")
    try:
        code = re.sub(
            r"(^|[=,(*/])\s*-\s*([\w.]+)", r"\1 (0 - \2)", token.sub(plain, text).replace("==", "=")
        )
        read = LinearConstraints.from_spec(code, [f"b{j}" for j in range(len(known))])
    except (FormulaicError, RuntimeError, ArithmeticError, IndexError):
        raise ValueError(
            f"Cannot read {text!r} as linear equations in the coefficients, such as 'a = b, 2 * c = 1'."
        ) from None
    return np.asarray(read.constraint_matrix, dtype=float), np.asarray(read.constraint_values, dtype=float)


def _independent(rows: Array, text: str) -> Hypothesis:
    scaled = rows / np.maximum(np.abs(rows[:, :-1]).max(axis=1, keepdims=True, initial=0), ROUNDING)
    R, order = qr(scaled[:, :-1].T, mode="r", pivoting=True) if len(rows) else (np.zeros((0, 0)), [])
    kept = np.sort(order[: np.count_nonzero(np.abs(np.diag(R)) > ROUNDING)])
    if not len(kept):
        raise ValueError(f"{text!r} says nothing about the coefficients.")
    hypothesis = Hypothesis(scaled[kept, :-1], scaled[kept, -1])
    if not np.allclose(scaled[:, :-1] @ hypothesis.solutions()[0], scaled[:, -1], ROUNDING**0.5, ROUNDING):
        raise ValueError(f"The equations in {text!r} contradict each other.")
    return hypothesis
