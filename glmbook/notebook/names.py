"""Which names a cell's code takes from earlier cells, and which it leaves for later ones."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

STAR = "*"
_IN_QUERY = re.compile(r"@([^\W\d]\w*)")


@dataclass
class Names(ast.NodeVisitor):
    """What code does with global names, found by walking it in the order in which it runs.

    >>> names = names_in("n = len(y) + m; m = 0; d['a'] = [k * n for k in ks]")
    >>> sorted(names.read), sorted(names.bound), sorted(names.changed)
    (['d', 'ks', 'len', 'm', 'y'], ['m', 'n'], ['d'])
    """

    read: set[str] = field(default_factory=set)  # before the code binds them itself
    bound: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # in place
    late: set[str] = field(default_factory=set)  # read by its functions, whenever they are called
    imported: set[str] = field(default_factory=set)
    generators: set[str] = field(default_factory=set)  # of random numbers, which any use changes

    def walk(self, *nodes: ast.AST | None) -> "Names":
        """Take in some more code."""
        for node in filter(None, nodes):
            self.visit(node)
        return self

    def _load(self, names: Iterable[str]) -> None:
        self.read |= set(names) - self.bound

    def _change(self, target: ast.expr) -> None:
        while isinstance(target, ast.Attribute | ast.Subscript):
            target = target.value
        if isinstance(target, ast.Name) and target.id not in self.bound:
            self.changed.add(target.id)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self.bound.add(node.id)
        else:
            self._load([node.id])

    def visit_Constant(self, node: ast.Constant) -> None:
        """pandas reads a variable in ``query("dose > @limit")``."""
        self._load(_IN_QUERY.findall(node.value) if isinstance(node.value, str) else ())

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> None:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            self._change(node)

    visit_Subscript = visit_Attribute

    def visit_Expr(self, node: ast.Expr) -> None:
        """A method whose result is thrown away, like ``rows.append(row)``, may have changed its object."""
        self.generic_visit(node)
        match node.value:
            case ast.Call(ast.Attribute(owner)):
                self._change(owner)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.walk(node.value, *node.targets)
        if any(getattr(part, "attr", "") == "default_rng" for part in ast.walk(node.value)):
            self.generators |= Names().walk(*node.targets).bound

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._load([node.target.id] if isinstance(node.target, ast.Name) else ())
        self._change(node.target)
        self.walk(node.value, node.target)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> None:
        self.walk(node.value, getattr(node, "annotation", None), node.target)

    visit_NamedExpr = visit_AnnAssign

    def visit_For(self, node: ast.For) -> None:
        self.walk(node.iter, node.target, *node.body, *node.orelse)

    def visit_alias(self, node: ast.alias) -> None:
        name = node.asname or node.name.partition(".")[0]
        self.bound.add(name)
        self.imported.add(name)

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.MatchAs) -> None:
        self.bound.update(filter(None, [node.name]))
        self.generic_visit(node)

    visit_MatchAs = visit_ExceptHandler

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        inner = Names()
        for loop in node.generators:
            inner.walk(loop.iter, loop.target, *loop.ifs)
        inner.walk(*((node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)))
        self._load(inner.read)
        self.late |= inner.late & inner.read

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def visit_Lambda(self, node: ast.Lambda | ast.FunctionDef) -> None:
        self.walk(node.args)
        parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
        inner = Names(bound=parameters).walk(*(node.body if isinstance(node.body, list) else [node.body]))
        declared = {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}
        outer = (inner.read - inner.bound) | declared
        self._load(outer)
        self.late |= outer

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.walk(*node.decorator_list, node.returns)
        self.bound.add(node.name)
        self.visit_Lambda(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.walk(*node.decorator_list, *node.bases, *node.keywords)
        self.bound.add(node.name)
        inner = Names().walk(*node.body)
        self._load(inner.read | inner.late)
        self.late |= inner.late


def names_in(source: str) -> Names:
    """The names of some code."""
    return Names().walk(ast.parse(source))
