"""Reads a model formula, and refuses those that would quietly fit something else than was meant."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor, Term

from lib.inputs.expression import (
    Expression,
    Name,
    column_named,
    parse_expression,
    with_aliases,
    without_aliases,
)
from lib.inputs.refusal import in_formula

INTERCEPT = "Intercept"
_DOT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|(?P<dot>(?<![\w.)\]])\.(?![\w.]))""")
_GROUPS = "For a random effect, use lib.hierarchical with groups=."
_ONE_RESPONSE = (
    "The left of a formula must be one response. For arithmetic, write I(...), as in I(after - before). For counts "
    "out of a total, put the count on the left and name the total with trials= or exposure=."
)


@dataclass(frozen=True)
class ModelFormula:
    """`factors` holds the expression behind each factor of the terms, under the name that it has there."""

    text: str
    left: Expression
    terms: list[Term]
    factors: dict[str, Expression]

    @property
    def response(self) -> str:
        return self.left.text

    def written(self, term: Term) -> str:
        """The term as a formula must spell it."""
        return ":".join(
            _written(self.factors[f.expr]) if f.expr in self.factors else f.expr for f in term.factors
        )


@lru_cache(maxsize=256)
def parse(text: str) -> ModelFormula:
    code = with_aliases(text)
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
    )


def updated(old: str, change: str) -> str:
    """The formula `change`, in which a dot on either side stands for that side of `old`, and so does an empty left."""
    if not isinstance(change, str) or "~" not in change:
        raise ValueError(
            f"update takes a formula such as '~ . + x', not {change!r}. Give other data as data=."
        )
    before, (left, right) = parse(old), change.split("~", 1)
    if left.strip() in ("", ".") and right.strip() == ".":
        return old
    terms = " + ".join(before.written(term) for term in before.terms if term.degree)
    dotted = _without_dots(right, f"({terms or 1})")
    constant = "0 + " * (dotted != right and all(term.degree for term in before.terms))
    text = f"{_without_dots(left.strip() or '.', _written(before.left))} ~ {constant}{dotted}"
    after = parse(text)
    _refuse_idle_removals(DefaultFormulaParser().get_ast(with_aliases(text)))
    kept = ["0"] * all(term.degree for term in after.terms) + [
        after.written(t) for t in after.terms if t.degree
    ]
    return f"{_written(after.left)} ~ {' + '.join(kept) or 1}"


def _without_dots(side: str, meaning: str) -> str:
    return _DOT.sub(lambda found: meaning if found["dot"] else found[0], side)


def _written(expression: Expression) -> str:
    return in_formula(expression.tree.column) if isinstance(expression.tree, Name) else expression.text


def _refuse_idle_removals(node: object) -> None:
    """To take away a term that is not there is a slip, which would pass for the smaller model."""
    if not isinstance(node, ASTNode):
        return
    if node.operator.symbol == "-" and len(sides := list(node.args)) == 2:
        present, removed = ({term for term in side.to_terms() if term.degree} for side in sides)
        if removed and not removed & present:
            names = ", ".join(sorted(map(str, present))) or "none"
            message = f"There is no term {min(map(str, removed))} to remove. The terms are: {names}."
            raise ValueError(without_aliases(message))
    for side in node.args:
        _refuse_idle_removals(side)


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
