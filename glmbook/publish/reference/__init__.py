"""The Sphinx extension behind the pages that a reader looks things up in."""

from sphinx.application import Sphinx

from glmbook.publish.reference import alphabet, data_sets, listings, places, sources


def setup(app: Sphinx) -> None:
    """Add the listings, their links into the chapters, the data files, the source and the index's order."""
    places.register(app)
    sources.register(app)
    app.connect("glmbook-notebook", listings.expand_listings)
    app.connect("html-page-context", alphabet.reorder_index)
    app.connect("build-finished", data_sets.copy_files)
