"""What a reference shows in place: a theorem, an equation, a figure, a table or a term of the glossary."""

import copy
import json
from pathlib import Path
from urllib.parse import urlsplit

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

FOLDER = "_previews"
# A slider stands still in a preview, and a proof or a block of code is left for the page itself.
LEFT_OUT = "script, .glm-slider-control input, .glm-fold, .cell_input"


def _anchors(env: BuildEnvironment) -> set[str]:
    """The ids, on any page, that have a preview."""
    kinds = (kind for page in env.toc_fignumbers.values() for kind in page.items())
    numbered = {anchor for name, numbers in kinds if name != "exercise" for anchor in numbers}
    return numbered | {label for label in env.domaindata["std"]["anonlabels"] if label.startswith("term-")}


def _mark_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if app.builder.format == "html":
        anchors = _anchors(app.env)
        for link in doctree.findall(nodes.reference):
            if link.get("internal") and (link.get("refid") or urlsplit(link["refuri"]).fragment) in anchors:
                link["classes"].append("glm-previewed")


def _portable(target: Tag, page: str) -> str:
    """The target's HTML, fit to stand on any page of the same folder."""
    shown = copy.copy(target)
    for part in shown.select(LEFT_OUT):
        part.decompose()
    for part in [shown, *shown.select("[id]")]:
        del part["id"]
    for link in shown.select("a[href^='#']"):
        link["href"] = f"{page}.html{link['href']}"
    return str(shown)


def _write(app: Sphinx, docname: str, body: BeautifulSoup) -> None:
    page, anchors = Path(docname).name, _anchors(app.env)
    targets = (tag for tag in body.find_all(id=True) if tag["id"] in anchors)
    # Docutils puts an element's second id on an empty span inside it.
    found = {tag["id"]: _portable(tag if tag.contents else tag.parent or tag, page) for tag in targets}
    script = Path(app.outdir, FOLDER, f"{page}.js")
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"Previews.add({json.dumps(page)}, {json.dumps(found)});\n", encoding="utf-8")


def register(app: Sphinx) -> None:
    """Mark the links that have a preview, and write each page's previews as a script."""
    app.connect("doctree-resolved", _mark_links)
    app.connect("glmbook-page", _write)
