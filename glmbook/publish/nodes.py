"""The book's own document nodes, and their HTML and LaTeX forms."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator
from sphinx.writers.latex import LaTeXTranslator


class block(nodes.General, nodes.Element):
    """A theorem, a pitfall or the like. It has a `kind`, and `number` if that kind is numbered."""


class captioned(block):
    """A code cell's output with its caption: a block whose kind is figure or table."""


class heading(nodes.General, nodes.TextElement):
    """A block's title or caption, set after its `word` and the block's number."""


class fold(nodes.General, nodes.Element):
    """Content behind a `summary` that the reader opens. Print shows it."""


def latex(text: str) -> nodes.raw:
    """LaTeX that is written as it stands."""
    return nodes.raw("", text, format="latex")


def lead_in(node: heading) -> str:
    """The word and number that start a heading, as in "Theorem 7.2"."""
    return f"{node['word']} {node.parent.get('number', '')}".strip()


def _html_block(self: HTML5Translator, node: block) -> None:
    tag, family = ("figure", "glm-captioned") if isinstance(node, captioned) else ("div", "glm-block")
    self.body.append(self.starttag(node, tag, CLASS=f"{family} glm-{node['kind']}-block"))
    self.context.append(f"</{tag}>\n")


def _html_heading(self: HTML5Translator, node: heading) -> None:
    tag = "figcaption" if isinstance(node.parent, captioned) else "p"
    self.body.append(self.starttag(node, tag, "", CLASS="glm-heading"))
    self.body.append(f'<span class="glm-lead-in">{self.encode(lead_in(node))}</span> ')
    self.context.append(f"</{tag}>\n")


def _html_fold(self: HTML5Translator, node: fold) -> None:
    self.body.append(self.starttag(node, "details", CLASS="glm-fold"))
    self.body.append(f"<summary>{self.encode(node['summary'])}</summary>\n")
    self.context.append("</details>\n")


def _latex_block(self: LaTeXTranslator, node: block) -> None:
    environment = "glmcaptioned" if isinstance(node, captioned) else "glmblock"
    self.body.append(
        f"\n\\begin{{{environment}}}{{{node['kind']}}}{self.hypertarget_to(node, anchor=True)}%\n"
    )
    self.context.append(f"\n\\end{{{environment}}}\n")


def _latex_heading(self: LaTeXTranslator, node: heading) -> None:
    command = "glmcaption" if isinstance(node.parent, captioned) else "glmheading"
    self.body.append(f"\\{command}{{{self.encode(lead_in(node))}}}{{")
    self.context.append("}%\n")


def _latex_fold(self: LaTeXTranslator, node: fold) -> None:
    self.body.append(f"\n\\begin{{glmfold}}{{{self.encode(node['summary'])}}}%\n")
    self.context.append("\n\\end{glmfold}\n")


def _close(self: HTML5Translator | LaTeXTranslator, node: nodes.Element) -> None:
    self.body.append(self.context.pop())


def register(app: Sphinx) -> None:
    """Teach Sphinx's writers the nodes."""
    app.add_node(block, html=(_html_block, _close), latex=(_latex_block, _close))
    app.add_node(captioned, html=(_html_block, _close), latex=(_latex_block, _close))
    app.add_node(heading, html=(_html_heading, _close), latex=(_latex_heading, _close))
    app.add_node(fold, html=(_html_fold, _close), latex=(_latex_fold, _close))
