"""The Sphinx extension that turns bilingual notebooks into one edition of the book.

It emits `glmbook-notebook` (app, docname, notebook) with each page executed, in one language and with
its values filled in. Listeners may rewrite the cells in place before myst-nb parses them.
The theme emits `glmbook-page` (app, docname, body) with each page's parsed HTML, which they must not change.
"""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import SphinxError

from glmbook.notebook.book import BookError
from glmbook.notebook.cells import as_json, visible_outputs
from glmbook.notebook.translation import translate
from glmbook.publish import nodes
from glmbook.publish.editions import edition
from glmbook.publish.execution import code_cells
from glmbook.publish.refresh import METADATA

PARTS = [
    "glmbook.publish.numbering",
    "glmbook.publish.references",
    "glmbook.publish.blocks",
    "glmbook.publish.captions",
    "glmbook.publish.phrases",
    "glmbook.publish.exercises",
    "glmbook.publish.student",
    "glmbook.publish.running.pages",
    "glmbook.publish.slides",
    "glmbook.publish.printing",
    "glmbook.publish.reference",
    "glmbook.publish.freshness",
    "glmbook.publish.theme",
    "glmbook.publish.search",
]


class PageError(SphinxError):
    """Sphinx prints its own kind of error without a traceback."""

    category = "Error in the book"


def _configure(app: Sphinx, config: Config) -> None:
    site_map, lang = config.external_site_map, config.language
    config.include_patterns = [f"{docname}.ipynb" for docname in site_map]
    config.project = config.html_title = translate("Generalized linear and hierarchical models", lang)
    for part in site_map.root.subtrees:
        part.caption = part.caption and translate(part.caption, lang)


def _spare_apostrophes(app: Sphinx) -> None:
    """Docutils would end the Danish genitive "Bayes'" with a closing guillemet."""
    app.env.settings["smartquotes_locales"] = [("da", "»«’’")]


def _keep_outputs_out_of_site(app: Sphinx) -> None:
    settings = vars(app.env)["mystnb_config"]
    settings.output_folder = str(Path(app.doctreedir) / "outputs")


def _read_page(app: Sphinx, docname: str, source: list[str]) -> None:
    try:
        notebook = edition(Path(app.env.doc2path(docname)), app.config.language)
        app.emit("glmbook-notebook", docname, notebook, allowed_exceptions=(BookError,))
    except BookError as error:
        raise PageError(str(error)) from None
    for cell in code_cells(notebook):
        cell.outputs = visible_outputs(cell)
    notebook.update(metadata=METADATA, nbformat_minor=5)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
    source[0] = as_json(notebook)


def setup(app: Sphinx) -> None:
    """Add the book's machinery to Sphinx."""
    app.add_event("glmbook-notebook")
    app.add_event("glmbook-page")
    app.add_config_value("glmbook_draft", False, "env")
    # Jupyter Book sets this for an extension that we leave out.
    app.add_config_value("comments_config", {}, "")
    nodes.register(app)
    for part in PARTS:
        app.setup_extension(part)
    app.connect("config-inited", _configure, priority=950)
    app.connect("builder-inited", _keep_outputs_out_of_site, priority=600)
    app.connect("builder-inited", _spare_apostrophes)
    app.connect("source-read", _read_page)
