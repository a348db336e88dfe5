"""What a fit says about itself when it is printed or shown."""

from dataclasses import dataclass
from importlib.metadata import entry_points
from os import PathLike

import pandas as pd

from lib.results.notices import FitWarning


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `summary` returns: a title, labelled facts, the table of coefficients, and notes.

    >>> Report("A model", {"Deviance": 5.77748}, pd.DataFrame({"estimate": [0.5]}, index=["x"]))
    A model
      Deviance: 5.7775
    <BLANKLINE>
       estimate
    x       0.5
    """

    title: str
    facts: dict[str, str | int | float]
    table: pd.DataFrame
    notes: tuple[FitWarning, ...] = ()

    def save(self, path: str | PathLike[str], *, language: str | None = None, caption: str = "") -> None:
        """Writes the report as LaTeX, Word, Excel or HTML: `path` ends in .tex, .docx, .xlsx or .html.

        `language` is "da" or "en", by default that of the notebook. `caption` is set above the report.
        """
        writers = entry_points(group="lib.writers")
        if "report" not in writers.names:
            raise ImportError("No writer of reports is installed. Run `pip install .` in the book's folder.")
        writers["report"].load()(self, path, language=language, caption=caption)

    def __repr__(self) -> str:
        facts = [f"  {label}: {_written(value)}" for label, value in self.facts.items()]
        table = self.table.to_string(float_format=_written, na_rep="")
        return "\n".join([self.title, *facts, "", table, *(f"\nNote: {note}" for note in self.notes)])


def _written(value: object) -> str:
    return f"{value:.{max(5, len(f'{value:.0f}'))}g}" if isinstance(value, float) else str(value)
