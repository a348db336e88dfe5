"""Give the output of a code cell its number, caption and alt text."""

import base64
import re
from html import escape
from typing import Any

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from glmbook.notebook.exercises.counting import CAPTION_KINDS
from glmbook.publish.blocks import block_word
from glmbook.publish.nodes import captioned, heading, latex

PICTURES = {"image/svg+xml", "image/png", "image/jpeg", "application/pdf"}

# How the LaTeX of a table, a report or a warning begins.
TEXT = (r"\begin{tabular", "\\par\\")

logger = logging.getLogger(__name__)


class Caption(SphinxDirective):
    """A numbered caption, which `AttachOutputs` later joins to the output above it."""

    has_content = True
    required_arguments = 1
    option_spec = {"alt": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        self.assert_has_content()
        label = self.options["name"] = self.arguments[0]
        kind = CAPTION_KINDS.get(label.partition("-")[0])
        if kind is None:
            raise self.error(f"The label {label!r} must start with fig- or tab-.")
        text, _ = self.parse_inline("\n".join(self.content).strip(), lineno=self.lineno)
        node = captioned(kind=kind, alt=self.options.get("alt", ""))
        node += heading("", "", *text, word=block_word(kind, self.config.language))
        self.set_source_info(node)
        self.add_name(node)
        return [node]


def _parts(node: nodes.Element, element: str) -> list[nodes.container]:
    return [part for part in node.findall(nodes.container) if part.get("nb_element") == element]


def _forms(bundle: nodes.Element) -> dict[str, nodes.container]:
    return {form["mime_type"]: form for form in bundle.children if isinstance(form, nodes.container)}


class AttachOutputs(SphinxTransform):
    """Move the last picture or table of a code cell, or a Markdown table, into the caption after it."""

    default_priority = 90

    def apply(self, **kwargs: Any) -> None:
        for bundle in _parts(self.document, "mime_bundle"):
            # myst-nb takes all LaTeX output for a formula, but a table's LaTeX is text.
            if (form := _forms(bundle).get("text/latex")) and form.astext().startswith(TEXT):
                form[:] = [latex(form.astext())]
        for node in list(self.document.findall(captioned)):
            if (output := self._take_output(node)) is None:
                logger.warning(f"{node['names'][0]} follows no {node['kind']}", location=node)
                continue
            node.insert(0 if node["kind"] == "figure" else 1, output)
            _describe(output, node["alt"])

    def _take_output(self, node: captioned) -> nodes.Element | None:
        for earlier in reversed(node.parent[: node.parent.index(node)]):
            if isinstance(earlier, nodes.table):
                node.parent.remove(earlier)
                return earlier
            if not isinstance(earlier, nodes.container | captioned):
                return None
            wanted = PICTURES if node["kind"] == "figure" else {"text/html"}
            for cell_output in _parts(earlier, "cell_code_output"):
                if bundles := [b for b in _parts(cell_output, "mime_bundle") if wanted & set(_forms(b))]:
                    cell_output.remove(bundles[-1])
                    if not cell_output.children:
                        cell_output.parent.remove(cell_output)
                    return bundles[-1]
            if _parts(earlier, "cell_code_source"):
                return None
        return None


def _panels(slider: str) -> int:
    """How many panels a slider's picture has. matplotlib gives each of them a rectangle to clip to."""
    still = re.search(r"base64,([^\"]*)", slider)
    return base64.b64decode(still[1]).count(b"<clipPath") if still else 0


def _describe(output: nodes.Element, alt: str) -> None:
    for image in output.findall(nodes.image):
        image["alt"] = alt
    if alt and (form := _forms(output).get("text/html")):
        # A group, since the role of an image would hide a slider's controls from screen readers.
        css = "glm-picture glm-panels" if _panels(form.astext()) > 1 else "glm-picture"
        opening = f'<div class="{css}" role="group" aria-label="{escape(alt)}">'
        form[:] = [nodes.raw("", f"{opening}{form.astext()}</div>", format="html")]


def setup(app: Sphinx) -> None:
    """Add the directive."""
    app.add_directive("caption", Caption)
    app.add_transform(AttachOutputs)
