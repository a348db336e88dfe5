"""Headers, row labels and text cells in the edition's language.

The catalogues keep three gettext contexts for tables: "heading" for the names that lib gives its
columns and rows, "column" for the data sets' columns and "level" for their factor levels.
"""

import re
from typing import NamedTuple

from glmbook.notebook.translation import lookup

_FACTOR = re.compile(r"(?:C\((?P<coded>\w+)(?:,.*)?\)|(?P<name>\w+))(?:\[(?:T\.)?(?P<level>.*)\])?")
_INTERACTION = re.compile(r":(?![^\[(]*[\])])")


class Label(NamedTuple):
    """What the reader sees and, where that is a translated name, what to type in code."""

    text: str
    code: str = ""


def level(text: str) -> str:
    """A text cell or factor level, translated if a catalogue has it."""
    return lookup(text, "level") or lookup(text) or text


def _factor(text: str) -> str | None:
    parts = _FACTOR.fullmatch(text)
    column = parts and lookup(parts["coded"] or parts["name"], "column")
    if not parts or not column:
        return None
    return f"{column}: {level(parts['level'])}" if parts["level"] else column


def label(name: str, headings: bool = True) -> Label:
    """A column name, row label or formula term as the reader should see it.

    Without `headings` the name is a value from the data, where "f" and "lower" are not lib's F and Lower.

    >>> label("p_value").text
    'p-value'
    """
    if (headings or name == "Intercept") and (heading := lookup(name, "heading")):
        return Label(heading)
    parts = _INTERACTION.split(name)
    factors = [_factor(part) for part in parts]
    if not any(factors):
        return Label(lookup(name) or lookup(name, "level") or name)
    text = " × ".join(factor or part for factor, part in zip(factors, parts, strict=True))
    return Label(text, name if text != name else "")
