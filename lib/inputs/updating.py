"""A formula that is given as a change to another, such as "~ . + x"."""

import re

from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import ASTNode

from lib.inputs.expression import without_aliases
from lib.inputs.formula import parse, with_bars_as_names

_DOT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|(?P<dot>(?<![\w.)\]])\.(?![\w.]))""")


def updated(old: str, change: str) -> str:
    """The formula `change`, in which a dot on either side stands for that side of `old`, and so does an empty left."""
    if not isinstance(change, str) or "~" not in change:
        raise ValueError(
            f"update takes a formula such as '~ . + x', not {change!r}. Give other data as data=."
        )
    before, (left, right) = parse(old), change.split("~", 1)
    if left.strip() in ("", ".") and right.strip() == ".":
        return old
    dotted = _without_dots(right, f"({' + '.join(before.summands) or 1})")
    constant = "0 + " * (dotted != right and all(term.degree for term in before.terms))
    text = f"{_without_dots(left.strip() or '.', before.left.in_formula)} ~ {constant}{dotted}"
    after = parse(text)
    if before.bars and not after.bars:
        raise ValueError(
            "That leaves no random term. Fit the plain model with lib.glm, or test the term with drop1."
        )
    _refuse_idle_removals(DefaultFormulaParser().get_ast(with_bars_as_names(text)[0]))
    return f"{after.left.in_formula} ~ {after.right}"


def _without_dots(side: str, meaning: str) -> str:
    return _DOT.sub(lambda found: meaning if found["dot"] else found[0], side)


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
