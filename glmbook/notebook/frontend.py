"""Where output goes: to IPython, or to the book's page when the code runs in a browser, which has no IPython."""

from collections.abc import Callable

from glmbook.notebook.rendering import Bundle

# Set by glmbook.notebook.browser.
page: Callable[[Bundle], None] | None = None


def show(bundle: Bundle) -> None:
    """Add an output, given in each of its formats, to the cell that is running."""
    if page:
        page(bundle)
    else:
        from IPython.display import display

        display(bundle, raw=True)  # type: ignore[no-untyped-call]
