"""The book's data sets."""

import difflib
from pathlib import Path

import pandas as pd

# The wheel carries the files inside this package; a checkout has them beside it.
_PACKAGED = Path(__file__).parents[1] / "data"
DATA = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "data"


def names() -> list[str]:
    """The names that ``load`` takes."""
    return sorted(path.stem for path in DATA.glob("*.csv"))


def load(name: str) -> pd.DataFrame:
    """One of the book's data sets; ``data/catalogue.toml`` gives its columns, source and terms.

    >>> load("mice").head(2)
       dose  dead  fetuses
    0   0.0    15      297
    1  62.5    17      242
    """
    known = names()
    if name not in known:
        typed = str(name).lower().removesuffix(".csv")
        near = [other for other in known if typed in other] or difflib.get_close_matches(typed, known)
        hint = f"Did you mean {' or '.join(map(repr, near))}?" if near else f"There are: {', '.join(known)}."
        raise ValueError(
            f"No data set is called {name!r}. {hint} Read a file of your own with lib.read_table."
        )
    return pd.read_csv(DATA / f"{name}.csv", keep_default_na=False, na_values=["", "NA"])
