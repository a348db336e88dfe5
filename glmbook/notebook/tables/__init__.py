"""Tables and reports, shown in a notebook or saved to a file."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from glmbook.notebook.files import write_atomically
from glmbook.notebook.rendering import Shown
from glmbook.notebook.tables import latex, screen
from glmbook.notebook.tables.columns import Digits
from glmbook.notebook.tables.contents import Contents, contents_of
from glmbook.notebook.translation import speaking
from lib.results.any_fit import Fit
from lib.results.report import Report

PREVIEW_ROWS = 60


def _word(contents: Contents, name: str) -> bytes:
    from glmbook.notebook.tables import word

    return word.document(contents)


def _excel(contents: Contents, name: str) -> bytes:
    from glmbook.notebook.tables import excel

    return excel.workbook(contents)


_WRITERS: dict[str, Callable[[Contents, str], str | bytes]] = {
    ".tex": latex.document,
    ".docx": _word,
    ".xlsx": _excel,
    ".html": screen.page,
}


class Table(Shown):
    """What `table` returns. A notebook shows it, `print` gives it as text, and `save` writes it to a file."""

    def __init__(self, contents: Callable[[], Contents]) -> None:
        self._contents, shown = contents, contents()
        # A chapter that shows a table says in its own words why a cell is empty.
        super().__init__(screen.bundle(shown if shown.title else replace(shown, notes=[])))

    def save(self, path: str | PathLike[str], *, language: str | None = None, caption: str = "") -> None:
        r"""Write the table and its notes as LaTeX, Word, Excel or HTML: `path` ends in .tex, .docx, .xlsx or .html.

        `language` is "da" or "en", by default the notebook's. `caption` is set above the table. A .tex file compiles
        by itself, and a report can `\input` it. A file that exists is replaced, whole or not at all.
        """
        target = Path(path).expanduser()
        if (suffix := target.suffix.lower()) not in _WRITERS:
            raise ValueError(
                f"Cannot save a table as {target.name!r}. End the name in one of {', '.join(_WRITERS)}."
            )
        with speaking(language):
            contents = self._contents().for_a_file(caption)
            if not contents.columns:
                raise ValueError("The table has no columns, so there is nothing to save.")
            written = _WRITERS[suffix](contents, target.stem)
        write_atomically(target.resolve(), written)


def table(
    data: "pd.DataFrame | pd.Series[Any] | Fit | Report",
    digits: Digits = None,
    *,
    index: bool = True,
    math: bool = False,
) -> Table:
    """Show a DataFrame, a Series, or a fit's summary, with translated labels and aligned decimals.

    ``digits`` is the most decimals in any column (by default three, more for small numbers), or a dict
    of exact decimals by column or row. With ``math=True``, text between dollar signs is a formula.
    ``table(...).save("table.tex")`` writes a file, which may also be .docx, .xlsx or .html.

    >>> table(pd.DataFrame({"df": [1.0, 3.0], "deviance": [253.33, 5.7775], "p_value": [1e-57, 0.123]}),
    ...       digits=2, index=False)
    df  Deviance  p-value
     1    253.33  <0.0001
     3      5.78   0.1230
    """
    if isinstance(data, Fit):
        data = data.summary()
    if not isinstance(data, pd.DataFrame | pd.Series | Report):
        raise TypeError(
            f"table shows a DataFrame, a Series, a fit or its summary, not a {type(data).__name__}."
        )
    # What is saved later must be what was shown, though the reader has changed the frame in between.
    source = data if isinstance(data, Report) else data.copy()
    return Table(partial(contents_of, source, deepcopy(digits), index, math))


def preview(data: "pd.DataFrame | pd.Series[Any]") -> Shown:
    """A bare DataFrame or Series: long ones are cut short on screen, and unnamed row numbers left out."""
    numbered = data.index.name is None and data.index.equals(pd.RangeIndex(len(data)))
    contents = contents_of(data, None, index=isinstance(data, pd.Series) or not numbered, math=False)
    return Shown(screen.bundle(contents, html_rows=10 if len(data) > PREVIEW_ROWS else None))


def save_report(report: Report, path: str | PathLike[str], *, language: str | None, caption: str) -> None:
    """`Report.save`, which lib finds through the entry point in pyproject.toml."""
    table(report).save(path, language=language, caption=caption)
