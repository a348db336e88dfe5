"""The levels of a column of labels, which labels are the same, and text that is a factor only by accident."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from lib.inputs.refusal import in_formula, refuse
from lib.numerics.arrays import Indices, Mask

_DIGITS = r"[\d.,\s]*\d([eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+−]?{_DIGITS}")
_MARKED_NUMBER = re.compile(rf"[-+−<>(]?{_DIGITS}\s*[%)-]?")
_BOUND = re.compile(rf"[<>]{_DIGITS}")
_BAND = re.compile(r"\d[\d.,]*\s*([-–]\s*[\d.,]*|\+)")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{1,2}\.? \w{3,9}\.? \d{4}")


def from_column(column: pd.Series) -> pd.Categorical:
    """A categorical keeps its order, and other labels are sorted. Blank text is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        labels = pd.Categorical(column)
        blank = list(filter(_is_blank, labels.categories.tolist()))
        return labels.remove_categories(blank) if blank else labels
    try:
        rows, found = pd.factorize(column)
        distinct = found.to_numpy(object)
        order = sorted(range(len(found)), key=distinct.tolist().__getitem__)
    except TypeError:  # such as numbers beside text
        return from_column(column.astype(object).map(_text, na_action="ignore"))
    order = [place for place in order if not _is_blank(distinct[place])]
    recoded = np.full(len(found) + 1, -1)
    recoded[order] = range(len(order))
    return _categorical(recoded[rows], pd.Index(distinct[order], dtype=object))


def of(values: Any) -> pd.Categorical:
    """Values as labels, with just the levels that occur."""
    if isinstance(values, pd.Categorical):
        all_occur = np.bincount(values.codes + np.intp(1), minlength=len(values.categories) + 1)[1:].all()
        return values if all_occur else values.remove_unused_categories()
    if values.dtype.kind in "biuf":
        return _categorical(*pd.factorize(values, sort=True))
    return from_column(pd.Series(values))


def as_factor(values: Any, name: str, index: pd.Index) -> pd.Categorical:
    labels = of(values)
    refuse(labels.codes < 0, index, f"{name} is undefined in <row>. Correct it, or leave the row out.")
    if labels.categories.dtype.kind == "f":
        message = (
            f"{name} is <value> in <row>, too long for a float to hold exactly. Read the column as text."
        )
        refuse((np.abs(labels.categories) >= 2.0**53)[labels.codes], index, message, labels)
    return labels


def as_groups(values: Any, name: str, index: pd.Index) -> pd.Categorical:
    """A gap turns whole numbers into floats, and here they turn back."""
    groups = as_factor(values, name, index)
    labels = groups.categories.infer_objects()
    if labels.dtype.kind == "f" and (labels == np.rint(labels)).all():
        labels = labels.astype(np.int64)
    return groups if labels.dtype == groups.categories.dtype else _categorical(groups.codes, labels)


def match(labels: Iterable[Any], known: Iterable[Any]) -> Indices:
    """The place of each label among the known, or -1. 4 is 4.0 and '4', but '4' is not '04'."""
    labels, places = list(labels), {level: place for place, level in enumerate(known)}
    found = np.array([places.get(label, -1) for label in labels], dtype=np.intp)
    if (found < 0).any():
        by_text = {_text(level): place for level, place in places.items()}
        by_number = {(_number(level), isinstance(level, str)): place for level, place in places.items()}
        for row in np.flatnonzero(found < 0):
            label = labels[row]
            found[row] = by_text.get(
                _text(label), by_number.get((_number(label), not isinstance(label, str)), -1)
            )
    return found


def codes(values: pd.Categorical, known: list[Any], name: str, index: pd.Index) -> Indices:
    """The place of each row's label among the known levels, which must include it."""
    places: Indices = match(values.categories.tolist(), known)[values.codes]
    listed = ", ".join(map(str, known[:20]))
    message = f"'{name}' is <value> in <row>, a level that the model does not have. It has: {listed}."
    refuse(places < 0, index, message, values)
    return places


def refuse_numbers_and_dates(values: pd.Categorical, name: str, index: pd.Index) -> None:
    otherwise = f"As a factor among the terms, write C({in_formula(name)})."
    texts = [str(level).strip() for level in values.categories.tolist()]

    def like(pattern: re.Pattern[str]) -> Mask:
        return np.array([pattern.fullmatch(text) is not None for text in texts])

    def most_rows(among: Mask) -> bool:
        return bool(among.any() and among[values.codes].mean() >= 0.5)

    if isinstance(values.categories[0], np.timedelta64 | pd.Timedelta) or most_rows(like(_DATE)):
        raise ValueError(
            f"'{name}' holds dates or times, such as '{texts[0]}'. Turn them into numbers first, such as days "
            f"since a start. {otherwise}"
        )
    numbers = like(_MARKED_NUMBER)
    if most_rows(numbers) and (numbers & ~like(_BOUND) & ~like(_BAND)).sum() > like(_BAND).sum():
        odd, remedy = ~like(_NUMBER), "Correct the cell, or leave it empty if the value is missing."
        if not odd.any():
            odd, remedy = ~odd, "Convert the column with pd.to_numeric; lib.read_table knows decimal commas."
        message = f"'{name}' holds numbers stored as text: <row> is <value>. {remedy} {otherwise}"
        refuse(odd[values.codes], index, message, values)


def refuse_two_spellings(
    values: pd.Categorical, name: str, index: pd.Index, known: Iterable[Any] = ()
) -> None:
    """Labels that differ only in case or spaces, from each other or from those `known` to a fit, are a slip."""
    accepted = {level for level in known if isinstance(level, str)}
    spellings = {level.strip().casefold(): level for level in sorted(accepted)}
    for code, level in enumerate(values.categories.tolist()):
        if not isinstance(level, str) or level in accepted:
            continue
        if (other := spellings.setdefault(level.strip().casefold(), level)) != level:
            message = (
                f"'{name}' is <value> in <row> and '{other}' elsewhere. Use one spelling or, if they really "
                "differ, make the column categorical with .astype('category')."
            )
            refuse(values.codes == code, index, message, values)


def _categorical(codes: Any, labels: Any) -> Any:
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(labels), validate=False)


def _is_blank(label: Any) -> bool:
    return isinstance(label, str) and not label.strip()


def _text(label: Any) -> str:
    whole = isinstance(label, float | np.floating) and label.is_integer()
    return str(int(label) if whole else label).removesuffix(" 00:00:00")


def _number(label: Any) -> Decimal | str:
    text = str(label).strip()
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    return Decimal(text) if re.fullmatch(r"[-+]?\d+\.?\d*", text) else text
