"""Where output goes: to IPython, to the page when the code runs in a browser, or from a script to the terminal."""

from collections.abc import Callable

from glmbook.notebook.rendering import Bundle

# Set by glmbook.notebook.browser.
page: Callable[[Bundle], None] | None = None


def show(bundle: Bundle) -> None:
    """Add an output, given in each of its formats, to the cell that is running."""
    if page:
        page(bundle)
        return
    from IPython.core.getipython import get_ipython
    from IPython.display import display

    if get_ipython():
        display(bundle, raw=True)  # type: ignore[no-untyped-call]
    elif "text/plain" in bundle:
        print(bundle["text/plain"])
