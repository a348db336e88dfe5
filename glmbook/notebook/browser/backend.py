"""matplotlib's backend in the page, where `plt.show()` puts the open figures below the cell."""

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas

from glmbook.notebook.browser import start

__all__ = ["FigureCanvas", "show"]


def show(*, block: bool | None = None) -> None:
    """What `plt.show` calls."""
    start.outputs.show_figures()
