"""Preparing a notebook's kernel."""

from typing import Any

import numpy as np

from glmbook.notebook import frontend
from glmbook.notebook.reports import BUNDLES, show_warnings_as_notes
from glmbook.notebook.translation import language, set_language

# Digits beyond these differ between machines, and say nothing to a reader.
FLOAT_FORMAT = "%.6g"


def setup(lang: str | None = None) -> None:
    """Choose the language ("da" or "en"; by default the edition's) and show results in the book's style."""
    if frontend.page:
        set_language(lang or language())
        _tidy_output()
    else:
        set_language(lang)
        _style_kernel()


def _tidy_output() -> None:
    show_warnings_as_notes()
    np.set_printoptions(precision=6, suppress=True, legacy="1.25")


def _style_kernel() -> None:
    """A page never comes here. It has no IPython, and loads matplotlib only for a figure."""
    import matplotlib.style
    from IPython.core.getipython import get_ipython
    from matplotlib.figure import Figure
    from matplotlib_inline.backend_inline import set_matplotlib_formats

    from glmbook.notebook.figures import STYLE, figure_bundle

    shell: Any = get_ipython()
    if shell is not None:
        shell.run_line_magic("matplotlib", "inline")
        set_matplotlib_formats()  # type: ignore[no-untyped-call]
        for kind, bundle in {Figure: figure_bundle, **BUNDLES}.items():
            shell.display_formatter.mimebundle_formatter.for_type(kind, bundle)
        shell.display_formatter.formatters["text/plain"].float_precision = FLOAT_FORMAT
        _tidy_output()
    matplotlib.style.use(STYLE)
