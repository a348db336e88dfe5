"""The formulas in a table, for the formats that cannot set TeX."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from markupsafe import Markup

_FORMULA = re.compile(r"\$([^$]+)\$")
_MATHML = re.compile(r'<math [^>]*alttext="([^"]*)".*?</math>', re.DOTALL)
_UPRIGHT_LETTER = re.compile(r"&#x000[4-7][0-9A-F];")
_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0304", "―": "\u0304", "˙": "\u0307", "→": "\u20d7"}
_THIN = "\N{THIN SPACE}"


class Run(NamedTuple):
    """A stretch of text on the line, or with `script` "subscript" or "superscript"."""

    text: str
    script: str = ""


def pieces(text: str, math: bool) -> list[str]:
    """Text and formulas in turn. Without `math`, a dollar sign is a dollar sign."""
    return _FORMULA.split(text) if math else [text]


def _space_as_tex(row: Element) -> None:
    """A browser would put room around every slash, sign and infinity, and none after "ln"."""
    for part in row:
        if part.tag == "mo" and part.text in ("/", "∞"):
            part.attrib |= {"lspace": "0", "rspace": "0"}
    for left, right in pairwise(row):
        if left.tag == "mi" and re.fullmatch("[a-z]{2,}", left.text or "") and right.tag != "mo":
            left.text = f"{left.text}{_THIN}"
        if left.text in ("(", "[", "{", ",", "=") and right.text == "−":
            right.set("form", "prefix")


def _parsed(tex: str) -> Element:
    from latex2mathml.converter import convert_to_element

    try:
        formula = convert_to_element(tex)
    except Exception as error:  # Its errors share no class.
        raise ValueError(f"${tex}$ cannot be read as a formula.") from error
    for part in formula.iter():
        written = part.text or ""
        # The converter leaves entities and TeX's escapes in the text, and slants the E of \mathrm{E}.
        part.text = re.sub(r"\\(?=[_%&#])", "", html.unescape(written))
        if part.tag == "mi" and _UPRIGHT_LETTER.fullmatch(written):
            part.set("mathvariant", "normal")
    for row in formula.iter("mrow"):
        _space_as_tex(row)
    return formula


def mathml(tex: str) -> Markup:
    """A formula that a browser sets by itself, as it must in VS Code and in a saved file."""
    formula = _parsed(tex)
    formula.set("alttext", tex)
    return Markup(tostring(formula, encoding="unicode", short_empty_elements=False))


def for_mathjax(page: str) -> str:
    r"""HTML with each formula of `mathml` as TeX again, to be set like the formulas in the book's text.

    >>> print(for_mathjax(f"<td>{mathml('x < 1')}</td>"))
    <td><span class="math mathjax_process">\(x &lt; 1\)</span></td>
    """
    return _MATHML.sub(r'<span class="math mathjax_process">\\(\1\\)</span>', page)


def _bracketed(part: Element, script: str) -> list[Run]:
    inner = list(_runs(part, script))
    on_line = "".join(run.text for run in inner if run.script == script)
    return inner if len(on_line) == 1 or on_line.isdigit() else [Run("(", script), *inner, Run(")", script)]


def _runs(part: Element, script: str) -> Iterator[Run]:
    match part.tag, list(part):
        case "mfrac", [above, below]:
            yield from (*_bracketed(above, script), Run("/", script), *_bracketed(below, script))
        case "msqrt", [inside]:
            yield from (Run("√", script), *_bracketed(inside, script))
        case "mroot", [inside, degree]:
            yield from (*_runs(degree, "superscript"), Run("√", script), *_bracketed(inside, script))
        case "mover", [base, accent] if accent.text in _ACCENTS:
            yield from (*_runs(base, script), Run(_ACCENTS[accent.text], script))
        case "msub" | "munder" | "msup" | "mover" | "msubsup" | "munderover", [base, *scripts]:
            yield from _runs(base, script)
            places = ["superscript"] if part.tag in ("msup", "mover") else ["subscript", "superscript"]
            for place, inside in zip(places, scripts, strict=False):
                if script:  # Text has only one level of scripts.
                    yield from (
                        Run("_" if place == "subscript" else "^", script),
                        *_bracketed(inside, script),
                    )
                else:
                    yield from _runs(inside, "" if inside.text == "′" else place)
        case "mspace", _:
            yield Run(_THIN, script)
        case _, children:
            yield Run(part.text or "", script)
            for child in children:
                among_others = child.tag == "mfrac" and len(children) > 1
                yield from _bracketed(child, script) if among_others else _runs(child, script)


def runs(text: str, math: bool) -> list[Run]:
    r"""Text with its formulas written on one line, as Word and Excel can show them.

    >>> [run.text for run in runs(r"odds $\frac{\mu_1}{1-\mu}$", math=True)]
    ['odds μ', '1', '/(1−μ)']
    """
    joined: list[Run] = []
    for place, piece in enumerate(pieces(text, math)):
        for run in _runs(_parsed(piece), "") if place % 2 else [Run(piece)]:
            if joined and joined[-1].script == run.script:
                joined[-1] = Run(joined[-1].text + run.text, run.script)
            elif run.text:
                joined.append(run)
    return joined
