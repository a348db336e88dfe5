"""Small things that the result tables share."""

from collections.abc import Collection, Mapping
from typing import TypeVar

import pandas as pd

from lib.theory.inference import p_value

Table = TypeVar("Table", pd.DataFrame, pd.Series)


def tests_of_fit(deviance: float, pearson: float, df: int) -> pd.DataFrame:
    table = {"statistic": [deviance, pearson], "df": df, "p_value": p_value([deviance, pearson], df)}
    return pd.DataFrame(table, ["deviance", "pearson"])


def beside(name: str, coefficients: Collection[object]) -> str:
    """One of our own labels, in brackets if a user's coefficient already has it."""
    return beside(f"({name})", coefficients) if name in coefficients else name


def explained(table: Table, reasons: Mapping[str, object]) -> Table:
    """Keeps in `attrs["notes"]` those reasons for an empty cell that apply."""
    if notes := [reason for reason, applies in reasons.items() if applies]:
        table.attrs["notes"] = table.attrs.get("notes", []) + notes
    return table
