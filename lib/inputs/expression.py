"""An expression in columns, such as log(dose + 10), and the rule that carries it from the fit's rows to new ones.

Only a step that is known to treat each row by itself is computed again in new rows. Any other step keeps the value
that it had in the fit. So x - x.mean() subtracts the fit's mean, while np.cumsum(x), whose kept value belongs to the
fit's rows, cannot predict.
"""

import ast
import keyword
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from lib.inputs import functions
from lib.inputs.columns import Values
from lib.inputs.functions import C, Transform, truth
from lib.inputs.refusal import in_formula

_TOKEN = re.compile(r"""(?P<text>'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|`(?P<quoted>[^`]*)`|\w+""")
_ALIAS = re.compile(r"_0x([0-9a-f]*)_")
_SYNTAX_WORDS = {"and", "or", "not", "in", "if", "else", "True", "False", "None"}
_REMEDIES = {
    "offset": "Pass the offset as an argument: offset='log(t)'.",
    "cbind": "Put the count of successes on the left and name the trials with trials=.",
    "factor": "Write C(...) for a factor.",
    "ns": "A natural spline is cr(x, df=k + 1), whose df counts the constant, or cr(x, knots=[...]).",
    "relevel": "Write C(g, Treatment('b')) to make b the reference level of g.",
    "ln": "Write log(...) for the natural logarithm.",
}


@dataclass(frozen=True)
class Name:
    column: str


@dataclass(frozen=True, eq=False)
class Step:
    """A call whose arguments are steps, names or constants. The last of them are passed by `keywords`."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    keywords: tuple[str, ...] = ()

    def on(self, values: list[Any]) -> Any:
        split = len(values) - len(self.keywords)
        return functions.call(
            self.function, values[:split], dict(zip(self.keywords, values[split:], strict=True))
        )


@dataclass(frozen=True, eq=False)
class Expression:
    text: str
    tree: Any

    @property
    def in_formula(self) -> str:
        return in_formula(self.tree.column) if isinstance(self.tree, Name) else self.text

    def names(self, but_as_labels: bool = False) -> list[str]:
        """The columns that it reads, or all but those that it declares labels, as C(g) and g == 'a' do."""
        return list(_names(self.tree, but_as_labels))

    def learn(self, columns: Mapping[str, Values]) -> tuple[Any, "Expression"]:
        """The value in the fit's rows, and the expression with all that it took from them fixed."""
        value, tree = self._run(_learn, columns)
        return value, Expression(self.text, tree)

    def at(self, columns: Mapping[str, Values]) -> Any:
        """The value of an expression that has been learnt."""
        return self._run(_evaluate, columns)

    def check_predictable(self) -> None:
        if not (_follows_rows(self.tree) or functions.is_single(self.tree)):
            raise ValueError(
                f"{self.text} may depend on a whole column or on the order of the rows, so it has no value "
                "in new rows. Compute the column first, in the data and in the new rows."
            )

    def _run(self, how: Callable[[Any, Mapping[str, Values]], Any], columns: Mapping[str, Values]) -> Any:
        if isinstance(self.tree, Name):
            return how(self.tree, columns)
        try:
            with np.errstate(all="ignore"):
                return how(self.tree, columns)
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"Cannot compute {self.text}: {error}") from None


def column_named(name: str) -> Expression:
    return Expression(name, Name(name))


@lru_cache(maxsize=1024)
def parse_expression(code: str) -> Expression:
    """`code` is Python, with aliases for the names that Python cannot read."""
    text = without_aliases(code)
    try:
        return Expression(text, _compile(ast.parse(code.strip(), mode="eval").body))
    except (SyntaxError, AttributeError) as error:
        raise ValueError(f"Cannot read {text}: {without_aliases(error.args[0])}") from None


def with_aliases(text: str) -> str:
    """Disguises the names, and the brackets inside text, that Python or formulaic would misread."""

    def alias(token: re.Match[str]) -> str:
        if token["text"]:
            return re.sub(r"[][(){}`]", lambda bracket: rf"\x{ord(bracket[0]):x}", token[0])
        name = token[0] if token["quoted"] is None else token["quoted"]
        plain = unicodedata.is_normalized("NFKC", name) and not _ALIAS.search(name)
        if token["quoted"] is None:
            plain &= name in _SYNTAX_WORDS or not keyword.iskeyword(name)
        else:
            plain &= in_formula(name) == name and name not in functions.MODULES
        name = name if plain else f"_0x{name.encode().hex()}_"
        return name if token["quoted"] is None else f" {name} "

    return _TOKEN.sub(alias, text)


def without_aliases(code: str, backticks: bool = True) -> str:
    def name(alias: re.Match[str]) -> str:
        name = bytes.fromhex(alias[1]).decode()
        return in_formula(name) if backticks else name

    return _ALIAS.sub(name, code)


def _follows_rows(tree: Any) -> bool:
    return isinstance(tree, Name | Step)


def _names(tree: Any, but_as_labels: bool) -> Iterator[str]:
    if isinstance(tree, Name):
        yield tree.column
    elif isinstance(tree, Step):
        declares = tree.function in (C, functions.hashed) or (
            tree.function is functions.equal and any(isinstance(arg, str) for arg in tree.args)
        )
        for arg in () if declares and but_as_labels else tree.args:
            yield from _names(arg, but_as_labels)


def _evaluate(tree: Any, columns: Mapping[str, Values]) -> Any:
    if isinstance(tree, Step):
        return tree.on([_evaluate(arg, columns) for arg in tree.args])
    return columns[tree.column] if isinstance(tree, Name) else tree


def _learn(tree: Any, columns: Mapping[str, Values]) -> tuple[Any, Any]:
    if isinstance(tree, Name) and tree.column not in columns:
        tree = functions.CONSTANTS[tree.column]
    if not isinstance(tree, Step):
        return _evaluate(tree, columns), tree
    if isinstance(tree.function, Transform):
        tree = replace(tree, function=Transform(tree.function.name))
    learnt = [_learn(arg, columns) for arg in tree.args]
    values, args = [value for value, _ in learnt], tuple(arg for _, arg in learnt)
    value = tree.on(values)
    if functions.is_elementwise(tree.function):
        shapes = {np.ndim(value) for value, arg in learnt if _follows_rows(arg)}
        if len(shapes) == 1 and all(_follows_rows(arg) or functions.is_single(arg) for arg in args):
            return value, replace(tree, args=args)
    elif (
        functions.maps_first_argument(tree.function, values[1:])
        and _follows_rows(args[0])
        and (len(args) > len(tree.keywords) or tree.keywords[0] in ("data", "x"))
    ):
        return value, replace(tree, args=(args[0], *values[1:]))
    return value, value


def _compile(node: ast.AST | None) -> Any:
    match node:
        case None:
            return None
        case ast.Constant(value):
            return value
        case ast.Call(ast.Name("Q"), [ast.Constant(name)]):
            return Name(str(name))
        case ast.Name(name):
            return Name(without_aliases(name, backticks=False))
        case ast.Attribute(owner, name) if _in_module(node):
            return getattr(
                functions.MODULES[owner.id] if isinstance(owner, ast.Name) else _compile(owner), name
            )
        case ast.Attribute(owner, name):
            return Step(getattr, (_compile(owner), name))
        case ast.Call():
            return _compile_call(node)
        case ast.BinOp(_, ast.BitXor(), _):
            raise SyntaxError(f"^ is not a power. Write {ast.unparse(node).replace('^', '**')}.")
        case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
            return _joined(op, [_compile(left), _compile(right)])
        case ast.BoolOp(op, sides):
            return _joined(op, list(map(_compile, sides)))
        case ast.UnaryOp(ast.Not() | ast.Invert(), side):
            return Step(np.logical_not, (Step(truth, (_compile(side),)),))
        case ast.UnaryOp(op, side):
            return Step(functions.OPERATORS[type(op)], (_compile(side),))
        case ast.BinOp(left, op, right) if type(op) in functions.OPERATORS:
            return Step(functions.OPERATORS[type(op)], (_compile(left), _compile(right)))
        case ast.Compare(left, ops, sides):
            return _joined(ast.And(), list(map(_comparison, [left, *sides], ops, sides)))
        case ast.Subscript(owner, place):
            return Step(operator.getitem, (_compile(owner), _compile(place)))
        case ast.Slice(lower, upper, step):
            return Step(slice, tuple(map(_compile, (lower, upper, step))))
        case ast.List(items) | ast.Set(items):
            return Step(_list, tuple(map(_compile, items)))
        case ast.Tuple(items):
            return Step(tuple, (Step(_list, tuple(map(_compile, items))),))
        case ast.Dict(keys, items):
            return Step(
                dict, (Step(zip, tuple(Step(_list, tuple(map(_compile, side))) for side in (keys, items))),)
            )
    raise SyntaxError(f"{ast.unparse(node)} is not supported. Compute the column first.")


def _compile_call(node: ast.Call) -> Any:
    args: list[Any] = [*node.args, *(given.value for given in node.keywords)]
    keywords = tuple(str(given.arg) for given in node.keywords)
    match node.func:
        case ast.Name(name) if name in functions.FUNCTIONS:
            function = functions.FUNCTIONS[name]
        case ast.Attribute() if _in_module(node.func):
            function = _compile(node.func)
        case ast.Attribute(owner, name) if name in functions.METHODS:
            function, args = functions.METHODS[name], [owner, *args]
        case ast.Attribute(owner, _) if ast.unparse(owner) != "pd":
            function, args = operator.call, [node.func, *args]
        case _:
            name = ast.unparse(node.func)
            remedy = _REMEDIES.get(name, "Compute the column first, or use NumPy's functions as np.name.")
            raise SyntaxError(f"Unknown function {name!r}. {remedy}")
    if isinstance(function, np.ufunc) and (keywords or len(args) != function.nin):
        raise SyntaxError(
            f"{ast.unparse(node.func)} takes exactly {function.nin} argument(s), without keywords."
        )
    if function is np.select and all(isinstance(arg, ast.List) for arg in args[:2]):
        tree = _compile(args[2]) if args[2:] else 0
        for condition, choice in zip(args[0].elts[::-1], args[1].elts[::-1], strict=True):
            tree = Step(np.where, (_compile(condition), _compile(choice), tree))
        return tree
    compiled = list(map(_compile, args))
    if function in (C, functions.astype):
        compiled[1:] = [
            functions.OPTIONS.get(a.column, a) if isinstance(a, Name) else a for a in compiled[1:]
        ]
    return Step(
        functions.isin if function is np.isin and not keywords else function, tuple(compiled), keywords
    )


def _in_module(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and (
        _in_module(node.value) or (isinstance(node.value, ast.Name) and node.value.id in functions.MODULES)
    )


def _comparison(left: ast.expr, op: ast.cmpop, right: ast.expr) -> Step:
    negated = {ast.NotEq: ast.Eq, ast.NotIn: ast.In}.get(type(op))
    step = Step(functions.OPERATORS[negated or type(op)], (_compile(left), _compile(right)))
    return Step(np.logical_not, (step,)) if negated else step


def _joined(op: ast.AST, sides: list[Any]) -> Any:
    join = np.logical_and if isinstance(op, ast.And | ast.BitAnd) else np.logical_or
    return reduce(lambda left, right: Step(join, (Step(truth, (left,)), Step(truth, (right,)))), sides)


def _list(*items: Any) -> list[Any]:
    return list(items)
