"""A docstring's prose as Markdown, with its code as code and its formulas typeset."""

import re

PIECES = re.compile(r'`+(?P<code>[^`]+)`+|(?P<string>"[^"\s]+")|\$(?P<formula>[^$]+)\$')
GREEK = {
    "alpha",
    "beta",
    "gamma",
    "eta",
    "theta",
    "kappa",
    "lambda",
    "mu",
    "sigma",
    "tau",
    "chi",
    "Sigma",
    "Phi",
}
COMMANDS = GREEK | {"ln", "exp", "det", "sqrt", "sum"}
SIGNS = {"^T": r"^\top ", "~": r"\sim ", "*": r"\cdot ", "±": r"\pm ", "<=": r"\le ", "E[": r"\mathrm{E}["}
SIGNS["V["] = r"\mathrm{V}["
TOKENS = re.compile("|".join([r"\\?[A-Za-z]{2,}", *map(re.escape, SIGNS)]))


def plain(text: str) -> str:
    r"""Text that Markdown leaves as it is.

    >>> print(plain("a_1 * <b>"))
    a\_1 \* \<b\>
    """
    return re.sub(r"[\\`*_{}\[\]<>#$|&%~]|^[-+:]", r"\\\g<0>", text, flags=re.MULTILINE)


def tex(formula: str) -> str:
    r"""A formula is TeX without the backslashes, so that `help` can show it. Any other word is set upright.

    >>> print(tex("g(mu) = offset + X beta"))
    g(\mu) = \mathrm{offset} + X \beta
    >>> print(tex("V[Y] ~ sqrt{X^T X}"))
    \mathrm{V}[Y] \sim \sqrt{X^\top X}
    """

    def token(match: re.Match[str]) -> str:
        word = match[0]
        if word in SIGNS or word.startswith("\\"):
            return SIGNS.get(word, word)
        return f"\\{word}" if word in COMMANDS else f"\\mathrm{{{word}}}"

    return " ".join(TOKENS.sub(token, formula).split())


def markdown(text: str) -> str:
    r"""Backticks and one-word strings are code, dollar signs hold a formula, and the rest is text.

    >>> print(markdown('Give ``k`` or "ml" for $mu_1$, not "a * b".'))
    Give `k` or `"ml"` for $\mu_1$, not “a \* b”.
    """
    pieces, done = [], 0
    for piece in PIECES.finditer(text):
        marked = f"${tex(piece['formula'])}$" if piece["formula"] else f"`{piece['code'] or piece['string']}`"
        pieces += [plain(text[done : piece.start()]), marked]
        done = piece.end()
    return re.sub(
        r'`[^`]+`|"([^"`]+)"', lambda m: f"“{m[1]}”" if m[1] else m[0], "".join(pieces) + plain(text[done:])
    )
