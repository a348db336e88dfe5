"""Turns columns of text from a file into numbers, without ever guessing what "1.242" means."""

import re

import pandas as pd

MISSING = ["", "na", "n/a", "nan", "null", "#n/a", "#i/t", "."]
_SPACES = "[ \u00a0\u202f\u2009']"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{re.escape(thousands)}|{_SPACES})\d{{3}})+)"
    mark = re.escape(decimal)
    return rf"[-+−]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?(?:{_SPACES}?%)?"


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_CODE = re.compile(r"^(?:0\d+|[-+−]?\d{19,})$", re.MULTILINE)


def is_number(text: str) -> bool:
    return any(re.fullmatch(pattern, text) for pattern in _NUMBER.values())


def typed_columns(cells: pd.DataFrame, decimal: str | None, comma_separated: bool) -> pd.DataFrame:
    """`cells` is indexed by the file's lines. Cells that a workbook stores as numbers or dates are kept."""
    texts = {name: _texts(cells[name]) for name in cells}
    readings = {name: _readings(text) for name, text in texts.items()}
    numeric = {name: reading for name, reading in readings.items() if _is_numeric(texts[name], reading)}
    # The marks that some cell can only be read with.
    shown = {
        mark
        for reading in numeric.values()
        for mark in _NUMBER
        if (reading[mark] & ~reading.all(axis=1)).any()
    }
    table = {}
    for name, text in texts.items():
        stored = cells[name][~_is_text(cells[name])].dropna()
        if name in numeric:
            mark = _mark(name, text, numeric[name], decimal, shown, comma_separated)
            parts = [part for part in (_numbers(text, mark), stored.infer_objects()) if len(part)]
            column = pd.concat(parts) if parts else pd.Series(dtype=float)
        else:
            column = pd.concat([text, stored.astype("str")])
        table[name] = column.reindex(cells.index)
    return pd.DataFrame(table).reset_index(drop=True)


def _is_text(column: pd.Series) -> pd.Series:
    return (
        column.map(lambda cell: isinstance(cell, str)).astype(bool)
        if column.dtype == object
        else column.notna()
    )


def _texts(column: pd.Series) -> pd.Series:
    """The cells that hold text, trimmed; those that mean "missing" are left out."""
    text = column[_is_text(column)].astype("str").str.strip()
    return text[~text.str.lower().isin(MISSING)]


def _readings(text: pd.Series) -> pd.DataFrame:
    """For each decimal mark, the cells that are numbers with it."""
    return pd.DataFrame({mark: text.str.fullmatch(pattern) for mark, pattern in _NUMBER.items()}, dtype=bool)


def _is_numeric(text: pd.Series, reading: pd.DataFrame) -> bool:
    """Codes with leading zeros, or too long for a number, stay text; so does a column with any other word in it."""
    return bool(reading.any(axis=1).all() and not _CODE.search("\n".join(text.tolist())))


def _mark(
    name: object,
    text: pd.Series,
    reading: pd.DataFrame,
    decimal: str | None,
    shown: set[str],
    comma_separated: bool,
) -> str:
    possible = [mark for mark in _NUMBER if reading[mark].all() and decimal in (None, mark)]
    if not possible:
        line, other = (text.index[int(reading[mark].argmin())] for mark in (decimal or ".", ","))
        cause = f"decimal='{decimal}'" if decimal else f"'{text[other]}' in the same column"
        raise ValueError(
            f"'{text[line]}' on line {line}, column '{name}', does not go with {cause}. Use one decimal mark."
        )
    if len(possible) == 1 or (marked := text[text.str.contains("[.,]")]).empty:
        return possible[0]
    if len(shown) == 1:
        return next(iter(shown))
    if comma_separated and not shown and not marked.str.contains(",").any():
        return "."
    raise ValueError(
        f"'{marked.iloc[0]}' on line {marked.index[0]}, column '{name}', may be a decimal number or thousands. "
        "Say which mark is the decimal one: decimal=',' or decimal='.'."
    )


def _numbers(text: pd.Series, mark: str) -> pd.Series:
    """Works on the column as one string, which is many times quicker than cell by cell."""
    joined = plain = "\n".join(text.tolist())
    for dropped in _SPACES.strip("[]") + "%" + ("," if mark == "." else "."):
        plain = plain.replace(dropped, "")
    plain = plain.replace(",", ".").replace("−", "-")
    whole = not any(sign in plain for sign in ".eE")
    numbers = pd.Series(
        list(map(int if whole else float, plain.split())), text.index, "int64" if whole else float
    )
    return numbers / text.str.endswith("%").map({True: 100, False: 1}) if "%" in joined else numbers
