"""Reads a model formula, and refuses those that would quietly fit something else than was meant."""

import ast
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from formulaic import Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode, Factor
from formulaic.transforms import TRANSFORMS
from scipy import special

FUNCTIONS: dict[str, Any] = {
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "pi": np.pi,
    "logit": special.logit,
}
KNOWN_NAMES = {*FUNCTIONS, *TRANSFORMS, "int", "float", "str", "bool"}
_QUOTED = re.compile(r"`([^`]*)`|\bQ\(\s*['\"](.*?)['\"]\s*\)")
_GROUPS = "For a random effect, use lib.hierarchical with groups=."
_ONE_RESPONSE = (
    "The left of a formula must be one response. For arithmetic, write I(...), as in I(after - before). For counts "
    "out of a total, put the count on the left and name the total with trials= or exposure=."
)
_BY_ROW = {"where", "clip", "round", "isin", "astype", "digitize", "interp", "select"}
_REMEDIES = {
    "offset": "Pass the offset as an argument: offset='log(t)'.",
    "cbind": "Put the count of successes on the left and name the trials with trials=.",
    "factor": "Write C(...) for a factor.",
    "ln": "Write log(...) for the natural logarithm.",
}


@dataclass(frozen=True)
class ModelFormula:
    """`names` are the names that `terms` read from the data, and `factors` those of them inside C(...)."""

    text: str
    response: str
    terms: SimpleFormula
    names: tuple[str, ...]
    factors: frozenset[str]

    def check_predictable(self) -> None:
        for term in self.terms:
            for factor in term.factors:
                check_row_by_row(_expression(factor))


@lru_cache(maxsize=256)
def parse(text: str) -> ModelFormula:
    try:
        _refuse_misread_operators(DefaultFormulaParser().get_ast(text))
        formula: Any = Formula.from_spec(text)
    except (FormulaicError, SyntaxError, KeyError) as error:
        remedy = "Arithmetic goes in I(...), and a name with spaces in backticks, as in y ~ `body weight`."
        cause = str(error).splitlines()[0]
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
    names: dict[str, None] = {}
    factors: set[str] = set()
    for factor in (factor for term in terms for factor in term.factors):
        used = names_in(_expression(factor))
        names |= dict.fromkeys(used)
        factors |= set(used) if factor.expr.startswith("C(") else set()
    looked_up = response[0].factors[0].eval_method is Factor.EvalMethod.LOOKUP
    left = response[0].factors[0].expr if looked_up else _expression(response[0].factors[0])
    return ModelFormula(text, left, terms, tuple(names), frozenset(factors))


@lru_cache(maxsize=1024)
def names_in(expression: str) -> tuple[str, ...]:
    """The names that a Python expression reads, apart from the functions that it calls."""
    names, nodes = [first or second for first, second in _QUOTED.findall(expression)], _nodes(expression)
    for node in nodes:
        if (
            isinstance(node, ast.BinOp)
            and isinstance(node.op, ast.Add)
            and {type(node.left), type(node.right)} == {ast.Compare}
        ):
            raise ValueError(
                f"In {expression}, + between two comparisons means 'or'. To count them, write 1 * (...) + (...)."
            )
    if any(isinstance(node, ast.BitXor) for node in nodes):
        raise ValueError(f"In {expression}, ^ is not a power. Write {expression.replace('^', '**')}.")
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for function in called:
        if ast.unparse(function).startswith("pd."):
            raise ValueError(f"A formula cannot call pandas, as {expression} does. Compute the column first.")
        if isinstance(function, ast.Name) and function.id not in KNOWN_NAMES:
            remedy = _REMEDIES.get(
                function.id, "Compute the column first, or use NumPy's functions as np.name."
            )
            raise ValueError(f"Unknown function {function.id!r} in {expression}. {remedy}")
    return (*names, *(node.id for node in nodes if isinstance(node, ast.Name) and node not in called))


@lru_cache(maxsize=1024)
def check_row_by_row(expression: str) -> None:
    """Refuses to predict from an expression such as x - x.mean(), which would mean something else in new rows."""
    for node in _nodes(expression):
        if isinstance(node, ast.Call) and isinstance(method := node.func, ast.Attribute):
            by_row = (
                method.attr in _BY_ROW
                or isinstance(getattr(np, method.attr, None), np.ufunc)
                or ast.unparse(method).startswith("contr.")
            )
        else:
            by_row = not (
                isinstance(node, ast.Subscript)
                or (isinstance(node, ast.Name) and node.id == "lag" and "lag(" in expression)
            )
        if not by_row:
            raise ValueError(
                f"{expression} is computed from a whole column, so it would mean something else in new rows. "
                "Fit with center(x), scale(x) or the number itself, or compute the column first."
            )


def _nodes(expression: str) -> list[ast.AST]:
    return list(ast.walk(ast.parse(_QUOTED.sub("(1)", expression).strip(), mode="eval")))


def _expression(factor: Factor) -> str:
    return f"`{factor.expr}`" if factor.eval_method is Factor.EvalMethod.LOOKUP else factor.expr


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
            raise ValueError(
                f"In a formula, {name}{symbol}{sides[1]} is only {name}: the operator crosses terms and takes "
                f"no power. Write I({name}**{power})."
            )
    for side in sides:
        _refuse_misread_operators(side)


def _variables(node: object) -> set[str]:
    if isinstance(node, ASTNode):
        return {name for side in node.args for name in _variables(side)}
    return {str(node)}
