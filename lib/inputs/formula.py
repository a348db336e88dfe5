"""Reads a model formula, and refuses those that would quietly fit something else than was meant."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor, Term

from lib.inputs.expression import (
    Expression,
    Name,
    Step,
    column_named,
    parse_expression,
    with_aliases,
    without_aliases,
)
from lib.inputs.functions import C
from lib.inputs.refusal import in_formula

INTERCEPT = "Intercept"
_MARK = re.compile(r"""'[^']*'|"[^"]*"|(?P<call>\w\s*\(|\{)|(?P<open>\()|(?P<close>[)}])|(?P<bar>\|\|?)""")
_GROUPS = "A random term of lib.hierarchical stands in brackets of its own, as in y ~ x + (1 | g)."
_ONE_RESPONSE = (
    "The left of a formula must be one response. For arithmetic, write I(...), as in I(after - before). For counts "
    "out of a total, put the count on the left and name the total with trials= or exposure=."
)


class Bar(NamedTuple):
    """A random term, (effects | groups), where the groups are the combinations of some columns."""

    effects: "ModelFormula"
    groups: tuple[str, ...]
    correlated: bool

    @property
    def text(self) -> str:
        groups = ":".join(map(in_formula, self.groups))
        return f"({self.effects.right} {'|' if self.correlated else '||'} {groups})"


@dataclass(frozen=True)
class ModelFormula:
    """`factors` holds the expression behind each factor of the fixed `terms`, under the name that it has there."""

    text: str
    left: Expression
    terms: list[Term]
    factors: dict[str, Expression]
    bars: tuple[Bar, ...] = ()

    @property
    def response(self) -> str:
        return self.left.text

    @property
    def summands(self) -> list[str]:
        """The terms other than the constant."""
        return [self.written(term) for term in self.terms if term.degree] + [bar.text for bar in self.bars]

    @property
    def right(self) -> str:
        return " + ".join(["0"] * all(term.degree for term in self.terms) + self.summands) or "1"

    def written(self, term: Term) -> str:
        """The term as a formula must spell it."""
        return ":".join(
            self.factors[f.expr].in_formula if f.expr in self.factors else f.expr for f in term.factors
        )


@lru_cache(maxsize=256)
def parse(text: str) -> ModelFormula:
    code, bars = with_bars_as_names(text)
    try:
        _refuse_misread_operators(DefaultFormulaParser().get_ast(code))
        formula: Any = Formula.from_spec(code)
    except (FormulaicError, SyntaxError, KeyError) as error:
        remedy = "Arithmetic goes in I(...), and a name with spaces in backticks, as in y ~ `body weight`."
        cause = without_aliases(str(error).splitlines()[0], backticks=False)
        if "`.`" in cause:
            cause, remedy = "The dot is not supported.", "Name the terms."
        raise ValueError(
            f"Cannot read the formula {text!r}: {cause} {_GROUPS if '|' in text else remedy}"
        ) from None
    response, terms = getattr(formula, "lhs", None), getattr(formula, "rhs", None)
    if not isinstance(terms, SimpleFormula) or not isinstance(response, SimpleFormula):
        raise ValueError(
            f"The formula {text!r} must have the form 'response ~ terms', without '|'. {_GROUPS}"
        )
    if len(response) != 1 or len(response[0].factors) != 1:
        raise ValueError(_ONE_RESPONSE)
    if response[0] in list(terms):
        raise ValueError(f"In {text!r}, the response also stands among the terms. Remove it there.")
    random = [term for term in terms if any(factor.expr in bars for factor in term.factors)]
    if any(len(term.factors) > 1 for term in random):
        raise ValueError(f"In {text!r}, a random term is crossed with another term. {_GROUPS}")
    terms = [term for term in terms if term not in random]
    written = {
        f: _expression(f) for term in terms for f in term.factors if f.eval_method is not f.EvalMethod.LITERAL
    }
    taken = {INTERCEPT, "1"} | {written[f].text for f in written if f.eval_method is f.EvalMethod.PYTHON}
    renamed = {
        factor: Factor(
            f"`{found.text}`"
            if factor.eval_method is factor.EvalMethod.LOOKUP and found.text in taken
            else found.text,
            eval_method=factor.eval_method,
        )
        for factor, found in written.items()
    }
    return ModelFormula(
        text,
        _expression(response[0].factors[0]),
        list(dict.fromkeys(Term(renamed.get(factor, factor) for factor in term.factors) for term in terms)),
        {renamed[factor].expr: found for factor, found in written.items()},
        tuple(bars[term.factors[0].expr] for term in random),
    )


def with_bars_as_names(text: str) -> tuple[str, dict[str, Bar]]:
    """Code for formulaic, in which each random term is a name. So a term is added and removed like any other."""
    code, done = with_aliases(text), 0
    pieces: list[str] = []
    bars: dict[str, Bar] = {}
    # Where each open bracket begins, or -1 inside a call, and the first bar in each.
    opened: list[int] = []
    first_bar: dict[int, re.Match[str]] = {}
    for mark in _MARK.finditer(code):
        if mark["open"] or mark["call"]:
            opened.append(-1 if mark["call"] or -1 in opened else mark.end())
        elif mark["bar"] and opened and opened[-1] >= 0:
            first_bar.setdefault(opened[-1], mark)
        elif mark["close"] and opened and (bar := first_bar.get(start := opened.pop())) and start > done:
            left, right = (
                without_aliases(side) for side in (code[start : bar.start()], code[bar.end() : mark.start()])
            )
            own = {
                with_aliases(f"`{b.text.replace('`', '')}`").strip(): b
                for b in _bars(left, right, bar[0] == "|")
            }
            pieces, done, bars = [*pieces, code[done:start], " + ".join(own)], mark.start(), bars | own
    return "".join([*pieces, code[done:]]), bars


def _bars(left: str, right: str, correlated: bool) -> list[Bar]:
    """a/b on the right stands for a and a:b."""
    term = f"({left.strip()} | {right.strip()})"
    if "|" in right or not (left.strip() and right.strip()):
        raise ValueError(f"Cannot read the random term {term}. {_GROUPS}")
    effects, groups = (parse(f"`…` ~ {side}") for side in (left, right))
    if not effects.terms or not any(term.degree for term in groups.terms):
        raise ValueError(
            f"The random term {term} needs an effect before the bar, and a column of groups after it."
        )

    def column(written: Expression) -> str:
        tree = (
            written.tree.args[0]
            if isinstance(written.tree, Step) and written.tree.function is C
            else written.tree
        )
        if not isinstance(tree, Name):
            raise ValueError(f"The groups of {term} must be columns. Compute {written.text} first.")
        return tree.column

    names = [
        tuple(column(groups.factors[f.expr]) for f in term.factors) for term in groups.terms if term.degree
    ]
    return [Bar(effects, columns, correlated) for columns in names]


def _expression(factor: Factor) -> Expression:
    if factor.eval_method is Factor.EvalMethod.PYTHON:
        return parse_expression(factor.expr)
    return column_named(without_aliases(factor.expr, backticks=False))


def _refuse_misread_operators(node: object) -> None:
    """Between terms, ** and * cross them, and a variable crossed with itself is only that variable."""
    if not isinstance(node, ASTNode):
        return
    symbol, sides = node.operator.symbol, list(node.args)
    if symbol == "~" and len(sides) == 2 and isinstance(sides[0], ASTNode):
        raise ValueError(_ONE_RESPONSE)
    if symbol in ("**", "^", "*", ":"):
        left = _variables(sides[0])
        if len(left) == 1 and (symbol in ("**", "^") or left == _variables(sides[1])):
            (name,) = left
            power = sides[1] if symbol in ("**", "^") else 2
            message = (
                f"In a formula, {name}{symbol}{sides[1]} is only {name}: the operator crosses terms and takes "
                f"no power. Write I({name}**{power})."
            )
            raise ValueError(without_aliases(message))
    for side in sides:
        _refuse_misread_operators(side)


def _variables(node: object) -> set[str]:
    if isinstance(node, ASTNode):
        return {name for side in node.args for name in _variables(side)}
    return {str(node)}
