"""Refuses text that would become a factor by accident."""

import re

import numpy as np
import pandas as pd

from lib.inputs.refusal import refuse

_NUMBER = re.compile(r"\s*[-+−<>(]?\s*[\d.,\s]*\d([eE][-+]?\d+)?\s*[%)-]?\s*")
_DATE = re.compile(r"\s*\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\s*\d{1,2}\.? \w{3,9}\.? \d{4}\s*")
DATE_REMEDY = "Turn them into numbers first, such as days since a start."


def refuse_numbers_and_dates(values: pd.Categorical, name: object, index: pd.Index) -> None:
    present = values.codes >= 0
    as_factor = f"If it really is a factor, write C({name})."
    number_remedy = "Read the file with lib.read_table, which knows decimal commas, or correct the cell."
    for pattern, kind, remedy in (
        (_DATE, "dates", DATE_REMEDY),
        (_NUMBER, "numbers stored as text", number_remedy),
    ):
        matches = np.array([pattern.fullmatch(level) is not None for level in values.categories.tolist()])
        if matches.any() and matches[values.codes[present]].mean() >= 0.5:
            odd = matches if matches.all() else ~matches
            message = f"'{name}' holds {kind}: <row> is <value>. {remedy} {as_factor}"
            refuse(odd[values.codes] & present, index, message, values)


def refuse_two_spellings(values: pd.Categorical, name: object, index: pd.Index) -> None:
    spellings: dict[str, str] = {}
    for code, level in enumerate(values.categories.tolist()):
        if (other := spellings.setdefault(level.strip().casefold(), level)) != level:
            message = (
                f"'{name}' is <value> in <row> and '{other}' elsewhere. Use one spelling or, if they really "
                "differ, make the column categorical with .astype('category')."
            )
            refuse(values.codes == code, index, message, values)
