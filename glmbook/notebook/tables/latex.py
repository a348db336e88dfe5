"""Tables as LaTeX: for the printed book, and as a file that compiles alone or inside any report."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from glmbook.notebook.labels import Label
from glmbook.notebook.mathematics import pieces
from glmbook.notebook.rendering import escape_latex, templates
from glmbook.notebook.tables import widths
from glmbook.notebook.tables.columns import Column
from glmbook.notebook.tables.contents import Contents, has_header, rows
from glmbook.notebook.translation import tr

# A table of more lines may not fit on a page, and becomes a longtable.
MOST_LINES = 36
# Characters across the narrow page of LaTeX's article: in ordinary type, in the smallest that we set, and scaled down.
ROOM, ROOM_IN_SMALL_TYPE, ROOM_WHEN_SCALED = 60, 78, 110

_GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.replace('mbda', 'mda')}"): name
    for case, names in {
        "SMALL": "alpha beta gamma delta zeta eta theta iota kappa lambda mu nu "
        "xi pi rho sigma tau upsilon chi psi omega",
        "CAPITAL": "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    }.items()
    for name in names.split()
}
_SYMBOLS = {
    **_GREEK,
    **{"ε": "varepsilon", "φ": "varphi", "ς": "varsigma", "\N{MICRO SIGN}": "mu", "\N{OHM SIGN}": "Omega"},
    **{"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "±": "pm", "×": "times", "·": "cdot", "√": "surd"},
    **{"→": "rightarrow", "←": "leftarrow", "∈": "in", "∑": "Sigma"},
}
_SPELLED = (
    {symbol: rf"\(\{name}\)" for symbol, name in _SYMBOLS.items()}
    | {digit: rf"\({{}}^{n}\)" for n, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {digit: rf"\({{}}_{n}\)" for n, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {"⁻": r"\({}^-\)", "~": r"\(\sim\)", "|": r"\textbar{}", "\N{NO-BREAK SPACE}": "~"}
    # Danish and German babel give the double quote a meaning, and the default encoding lacks these shapes.
    | {'"': r"\texttt{\char34}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
)
_IN_EVERY_ENCODING = frozenset("æøåÆØÅäöüÄÖÜßáéíóúýÁÉÍÓÚÝàèìòùÀÈÌÒÙâêîôûëïñÑçÇ–—‘’“”")
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=,)(?=,)|(?<=[<>])(?=[<>])")
_LONG_WORD = re.compile(r"\S{20,}")


def _character(character: str) -> str:
    if character in _SPELLED:
        return _SPELLED[character]
    escaped = escape_latex(character)
    if escaped != character or character.isascii() or character in _IN_EVERY_ENCODING:
        return escaped
    return rf"\glmchar{{{character}}}{{{ord(character):04X}}}"


def _portable(text: str) -> str:
    """Text that pdfLaTeX, XeLaTeX and LuaLaTeX all print as it stands, whatever packages the report loads."""
    parts = _LIGATURE.split(unicodedata.normalize("NFC", text))
    return r"\kern0pt{}".join("".join(map(_character, part)) for part in parts)


def _breakable(text: str) -> str:
    """`_portable` text for a paragraph, where a word that is longer than the line must not run into the margin."""
    words = unicodedata.normalize("NFC", text).split(" ")
    return " ".join(
        r"\hspace{0pt}".join(map(_character, word)) if _LONG_WORD.match(word) else _portable(word)
        for word in words
    )


def _with_formulas(text: str, math: bool, escape: Callable[[str], str]) -> str:
    return "".join(rf"\({piece}\)" if i % 2 else escape(piece) for i, piece in enumerate(pieces(text, math)))


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _book_cell(cell: Label, math: bool, stacked: str = "") -> str:
    text = _with_formulas(cell.text, math, escape_latex)
    if not cell.code:
        return text
    code = rf"{{\footnotesize\ttfamily {escape_latex(cell.code)}}}"
    return (
        rf"\begin{{tabular}}[t]{{@{{}}{stacked}@{{}}}}{text}\\{code}\end{{tabular}}"
        if stacked
        else f"{text} {code}"
    )


def _side(column: Column) -> str:
    return "r" if column.numeric else "l"


def book_tabular(columns: list[Column], math: bool) -> str:
    """A tabular for the printed book, whose preamble supplies the packages and fonts."""
    header = [_book_cell(column.header, math, _side(column)) for column in columns]
    head = [_line(header), r"\midrule"] if any(header) else []
    body = [_line([_book_cell(cell, math) for cell in row]) for row in rows(columns)]
    opening = rf"\begin{{tabular}}{{{''.join(map(_side, columns))}}}"
    return "\n".join([opening, r"\toprule", *head, *body, r"\bottomrule", r"\end{tabular}"])


def _file_cell(cell: Label, math: bool, side: str) -> str:
    if widths.lines(cell.text, math) == 1:
        return _with_formulas(cell.text, math, _portable)
    ragged = r"\raggedleft" if side == "r" else r"\raggedright"
    text = _with_formulas(cell.text, math, _breakable)
    return rf"\parbox[t]{{{widths.WIDEST_COLUMN / 2:g}em}}{{{ragged} {text}\strut}}"


def _panel(columns: list[Column], math: bool) -> dict[str, object]:
    sides = [_side(column) for column in columns]
    header, *body = (
        _line([_file_cell(cell, math, side) for cell, side in zip(row, sides, strict=True)])
        for row in ([column.header for column in columns], *rows(columns))
    )
    return {"sides": "".join(sides), "header": header if has_header(columns) else "", "rows": body}


def _lines(columns: list[Column], math: bool) -> int:
    """About how many lines high a table is."""
    return 2 + sum(max(widths.lines(cell.text, math) for cell in row) for row in rows(columns))


def _caption(text: str, name: str) -> str:
    full = _portable(text)
    # The list of tables is set where this file's own macro is unknown.
    listed = re.sub(r"\\glmchar\{.\}\{(\w+)\}", r"{[}U+\1{]}", full)
    label = re.sub(r"[^A-Za-z0-9æøåÆØÅ_.]", "-", name)
    return rf"\caption{'' if listed == full else f'[{listed}]'}{{{full}}}\label{{tab:{label}}}"


def document(contents: Contents, name: str) -> str:
    """A .tex file. With a caption, the table's label is "tab:" and `name`."""
    columns, math = contents.columns, contents.math
    panels = widths.panels(columns, math, ROOM_WHEN_SCALED)
    long = sum(_lines(panel, math) for panel in panels) + _lines(contents.facts, False) > MOST_LINES + 2
    if long:
        panels = widths.panels(columns, math, ROOM_IN_SMALL_TYPE)
    values = {
        "long": long,
        "small": long and widths.width(columns, math) > ROOM,
        "panels": [_panel(panel, math) for panel in panels],
        "title": _portable(contents.title),
        "facts": _panel(contents.facts, False) if contents.facts else None,
        "notes": [_breakable(note) for note in contents.notes],
        "caption": _caption(contents.caption, name) if contents.caption else "",
        "table_name": tr("Table"),
    }
    values["rare_characters"] = r"\glmchar" in str(values)
    # Jinja's own braces would be lost among TeX's.
    environment = templates("glmbook.notebook", html=False).overlay("<%", "%>", "<<", ">>", "<#", "#>")
    return environment.get_template("table.tex").render(values) + "\n"
