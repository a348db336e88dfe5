"""What chapters import: translation, tables, figures, sliders and answer checks."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from glmbook.notebook.exercises.authoring import answer, given
from glmbook.notebook.exercises.checking import check
from glmbook.notebook.session import setup
from glmbook.notebook.tables import table
from glmbook.notebook.translation import tr
from glmbook.notebook.values import glue

if TYPE_CHECKING:
    from glmbook.notebook import plots
    from glmbook.notebook.sliders import slider

__all__ = ["answer", "check", "given", "glue", "plots", "setup", "slider", "table", "tr"]

# These need matplotlib, which Python in the page fetches only for a figure.
_DRAWING = {"plots": "glmbook.notebook.plots:", "slider": "glmbook.notebook.sliders:slider"}


def __getattr__(name: str) -> Any:
    if name not in _DRAWING:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_DRAWING[name])
