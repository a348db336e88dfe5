"""Definitions, theorems, examples, proofs, pitfalls, quick checks and corrections."""

from pathlib import Path

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.domains import Domain
from sphinx.util.docutils import SphinxDirective

from glmbook.notebook.translation import translate
from glmbook.publish.nodes import block, fold, heading, latex
from glmbook.publish.references import link

STYLE = Path(__file__).with_name("glmblocks.sty")


def block_word(kind: str, lang: str) -> str:
    """What a kind of block is called.

    >>> block_word("theorem", "da")
    'Sætning'
    """
    return {
        "definition": translate("Definition", lang),
        "theorem": translate("Theorem", lang),
        "example": translate("Example", lang),
        "proof": translate("Proof", lang),
        "pitfall": translate("Pitfall", lang),
        "quickcheck": translate("Quick check", lang),
        "correction": translate("On the lecture slides, see note", lang),
        "figure": translate("Figure", lang),
        "table": translate("Table", lang),
    }[kind]


class Block(SphinxDirective):
    """A block with an optional title and label. The directive's name gives its kind."""

    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    option_spec = {"label": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        self.assert_has_content()
        kind = self.name.removeprefix("prf:")
        node = block(kind=kind)
        node += heading("", "", *self.title(), word=block_word(kind, self.config.language))
        node += self.body()
        self.set_source_info(node)
        if "label" in self.options:
            self.options["name"] = self.options["label"]
            self.add_name(node)
        return [node]

    def title(self) -> list[nodes.Node]:
        return self.parse_inline(self.arguments[0], lineno=self.lineno)[0] if self.arguments else []

    def body(self) -> list[nodes.Node]:
        return self.parse_content_to_nodes()


class QuickCheck(Block):
    """A question in the first paragraph, with any formula or list after it, and a folded answer."""

    def body(self) -> list[nodes.Node]:
        content = super().body()
        starts = [index for index, node in enumerate(content) if isinstance(node, nodes.paragraph)]
        if len(starts) < 2:
            raise self.error("A quick check needs a paragraph that asks and one that answers.")
        summary = translate("Answer", self.config.language)
        return [*content[: starts[1]], fold("", *content[starts[1] :], summary=summary)]


class Correction(SphinxDirective):
    """A small link to numbers on the page of corrections. Any text in it is not shown."""

    has_content = True
    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        links: list[nodes.Node] = []
        for number in self.arguments[0].replace(",", " ").split():
            if not number.isdecimal():
                raise self.error(f"A correction is named by its number, not by {number!r}.")
            reference = link(f"correction-{int(number)}", nodes.inline("", number), self.env.docname)
            self.set_source_info(reference)
            links += [nodes.Text(", "), reference]
        words = f"{block_word('correction', self.config.language)} "
        line = nodes.paragraph("", words, *links[1:], classes=["glm-correction"])
        return [latex(r"\begin{glmcorrection}"), line, latex(r"\end{glmcorrection}")]


class ProofDomain(Domain):
    """The directives that go by sphinx-proof's names."""

    name = label = "prf"
    directives = dict.fromkeys(("definition", "theorem", "example", "proof"), Block)

    def resolve_any_xref(self, *args: object) -> list[tuple[str, nodes.Element]]:
        """Find nothing: the blocks' labels are Sphinx's standard ones."""
        return []


def _ship_latex_style(app: Sphinx, config: Config) -> None:
    config.latex_additional_files = [*config.latex_additional_files, str(STYLE)]


def setup(app: Sphinx) -> None:
    """Add the directives."""
    app.add_domain(ProofDomain)
    app.add_directive("pitfall", Block)
    app.add_directive("quickcheck", QuickCheck)
    app.add_directive("correction", Correction)
    app.add_latex_package(STYLE.stem)
    app.connect("config-inited", _ship_latex_style)
