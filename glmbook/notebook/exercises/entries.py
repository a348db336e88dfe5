"""Read the number, or the arithmetic, that a student typed. The page's entries.js follows the same rules."""

import math
import re

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_LOWERED = str.maketrans(_SUPERSCRIPTS, "0123456789+-")
_DECIMAL = r"(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]+)?"
_POWER_OF_TEN = r"\*10\^(?:\(([+-]?[0-9]+)\)|([+-]?[0-9]+))(?![0-9.,^])"
_SPACE_BEFORE_THREE_DIGITS = re.compile(r"(?<=[0-9])\s(?=[0-9]{3}(?![0-9]))")
_SPACE_INSIDE_A_NUMBER = re.compile(r"[0-9.,]\s+[0-9.,]")
_ONE_SEPARATOR = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SEVERAL_SEPARATORS = re.compile(r"[+-]?[0-9]{1,3}(?:[.,][0-9]{3})+[.,][0-9]+")
LONGEST_ENTRY = 100


class Unreadable(ValueError):
    """The entry is not a number."""


class Ambiguous(ValueError):
    """A comma or point in the entry may separate either thousands or decimals."""


def readings(entry: str, lang: str) -> tuple[float, float | None]:
    """The entry's value, and its value if its comma or point were meant to separate thousands.

    >>> readings("12,5 %", "da"), readings("1.250", "da"), readings("3/(8 − 2·2)", "en")
    ((0.125, None), (1.25, 1250.0), (0.75, None))
    """
    text = _SPACE_BEFORE_THREE_DIGITS.sub("", re.sub("[−–]", "-", entry.lower()))
    if len(entry) > LONGEST_ENTRY or _SPACE_INSIDE_A_NUMBER.search(text):
        raise Unreadable(entry)
    text = re.sub(r"\s", "", text).replace("**", "^")
    text = re.sub(f"[{_SUPERSCRIPTS}]+", lambda raised: f"^({raised[0].translate(_LOWERED)})", text)
    text = re.sub(r"[×·⋅]|x(?=10\^)", "*", text)
    if _SEVERAL_SEPARATORS.fullmatch(text):
        raise Ambiguous(entry)
    value = _Arithmetic(text, lang).value()
    return value, 1000 * value if _ONE_SEPARATOR.fullmatch(text) else None


class _Arithmetic:
    """Works out a text from the left, with a method for each level of precedence."""

    def __init__(self, text: str, lang: str) -> None:
        self.text, self.rest, self.lang = text, text, lang

    def value(self) -> float:
        value = self._sum() / (100 if self._take("%") else 1)
        if self.rest:
            raise Unreadable(self.text)
        return value

    def _take(self, pattern: str) -> re.Match[str] | None:
        if found := re.match(pattern, self.rest):
            self.rest = self.rest[found.end() :]
        return found

    def _finite(self, value: float) -> float:
        if not math.isfinite(value):
            raise Unreadable(self.text)
        return value

    def _sum(self) -> float:
        value = self._product()
        while sign := self._take("[+-]"):
            value = self._finite(value + self._product() if sign[0] == "+" else value - self._product())
        return value

    def _product(self) -> float:
        value = self._power()
        while sign := self._take("[*/]"):
            other = self._power()
            value = self._finite(value * other if sign[0] == "*" else value / other if other else math.nan)
        return value

    def _power(self, is_exponent: bool = False) -> float:
        sign = -1 if (written := self._take("[+-]")) and written[0] == "-" else 1
        base = self._bracketed() if self._take(r"\(") else self._number(is_exponent)
        exponent = self._power(is_exponent=True) if self._take(r"\^") else 1
        try:
            return sign * math.pow(base, exponent)
        except (ValueError, OverflowError):
            raise Unreadable(self.text) from None

    def _bracketed(self) -> float:
        value = self._sum()
        if not self._take(r"\)"):
            raise Unreadable(self.text)
        return value

    def _number(self, is_exponent: bool) -> float:
        """A power of ten belongs to the number before it, so 1/4·10^2 is 1/400."""
        if not (found := self._take(_DECIMAL)):
            raise Unreadable(self.text)
        digits = found[0]
        tens = None if is_exponent or "e" in digits else self._take(_POWER_OF_TEN)
        if not tens and self.lang == "en" and "," in digits and _ONE_SEPARATOR.fullmatch(digits):
            raise Ambiguous(self.text)
        return self._finite(float(digits.replace(",", ".") + (f"e{tens[1] or tens[2]}" if tens else "")))
