"""Preparing a notebook's kernel."""

from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from matplotlib.figure import Figure
from matplotlib_inline.backend_inline import set_matplotlib_formats

from glmbook.notebook.figures import STYLE, figure_bundle
from glmbook.notebook.reports import estimate_bundle, frame_bundle, report_bundle, show_warnings_as_notes
from glmbook.notebook.translation import set_language
from lib.results.any_fit import Fit
from lib.results.propagation import Estimate
from lib.results.report import Report


def setup(lang: str | None = None) -> None:
    """Choose the language ("da" or "en"; by default the edition's) and show results in the book's style."""
    set_language(lang)
    shell: Any = get_ipython()
    if shell is not None:
        _register_formats(shell)
    matplotlib.style.use(STYLE)


def _register_formats(shell: Any) -> None:
    shell.run_line_magic("matplotlib", "inline")
    set_matplotlib_formats()  # type: ignore[no-untyped-call]
    bundles = shell.display_formatter.mimebundle_formatter
    bundles.for_type(Figure, figure_bundle)
    for kind in (pd.DataFrame, pd.Series):
        bundles.for_type(kind, frame_bundle)
    bundles.for_type(Fit, lambda shown: report_bundle(shown.summary()))
    bundles.for_type(Report, report_bundle)
    bundles.for_type(Estimate, estimate_bundle)
    show_warnings_as_notes()
    # Digits beyond these differ between machines, and say nothing to a reader.
    shell.display_formatter.formatters["text/plain"].float_precision = "%.6g"
    np.set_printoptions(precision=6, suppress=True, legacy="1.25")
