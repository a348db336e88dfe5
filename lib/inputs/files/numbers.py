"""Numbers as they are written with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SPACES = " \u00a0\u202f\u2009'"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    return rf"[-+−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?(?:[{_SPACES}]?%)?"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_NUMBER = re.compile("|".join(_PATTERNS.values()))
# These search a whole column, with a line break before each cell, which is many times quicker than cell by cell.
_MISFIT = {mark: re.compile(rf"\n(?!{pattern}$)(.*)", re.MULTILINE) for mark, pattern in _PATTERNS.items()}
# A leading zero would be lost, and from 16 digits on a float cannot tell neighbours apart.
_CODE = re.compile(r"\n(?:0[0-9]+|[-+−]?[0-9]{16,})$", re.MULTILINE)


def is_number(text: str) -> bool:
    """Whether the text is a number with one decimal mark or the other."""
    return _NUMBER.fullmatch(text) is not None


class Figures:
    """The filled cells of a column, to be read as numbers.

    >>> figures = Figures(["1.242", "12,5 %"])
    >>> figures.misfits, figures.read(",").tolist()
    ({'.': '12,5 %'}, [1242.0, 0.125])
    """

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells, self.text = cells, "\n".join(["", *cells])
        searches = {mark: pattern.search(self.text) for mark, pattern in _MISFIT.items()}
        self.misfits = {mark: found[1] for mark, found in searches.items() if found}

    def are_numbers(self) -> bool:
        """Whether each cell is a number, and none is a code."""
        fit = len(self.misfits) < len(_MISFIT) or all(map(is_number, self.cells))
        return fit and self.text.count("\n") == len(self.cells) and not _CODE.search(self.text)

    def read(self, mark: str) -> NDArray[np.float64 | np.int64]:
        """Their values with this decimal mark."""
        text = self.text
        for dropped in _SPACES + "%" + ("," if mark == "." else "."):
            text = text.replace(dropped, "")
        text = text.replace(",", ".").replace("−", "-")
        numbers = np.fromiter(map(float, text.split()), float, len(self.cells))
        if "%" in self.text:
            return numbers / np.array([100 if cell.endswith("%") else 1 for cell in self.cells])
        whole = not any(sign in text for sign in ".eE") and (np.abs(numbers) < 2**53).all()
        return numbers.astype(np.int64) if whole else numbers
