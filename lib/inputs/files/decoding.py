"""From a file's bytes to its text."""

import re
from itertools import filterfalse, islice

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Excel's "CSV (Macintosh)" and "CSV (MS-DOS)", by the signs that their letters turn into on Windows. A table has
# too few words for chardet to choose among the three: it then garbles many a Windows file with one µ or ñ.
_GARBLED = {
    "mac-roman": r"[a-zA-Z][¿Œ¾Ÿ]|[¾Œ¯][a-z]|[a-z]Ž|[A-Z][¯®][A-Z]|\B\udc81[a-z]|¡C\b",
    "cp850": r"[\udc81-\udc9d]|\w[›‚]|[›†][a-z]|\w‘(?![A-Z])|\w[„”][a-z]"
    r"|\B[‘’][a-z](?!.{0,99}’)|[VKMN]’[A-Z]{2}|øC\b",
}
_SAMPLE_LINES = 200
_MARKUP = re.compile(
    r"\s*<(?:\?xml|!doctype|html|table)|ID;P\w*(?:;\w)*\s+[PBF];|TABLE\s+0,1\s", re.IGNORECASE
)


def decoded(content: bytes, encoding: str | None, name: str) -> str:
    """The text, without a byte order mark or the end-of-file mark of MS-DOS."""
    content = content.removesuffix(b"\x1a")
    try:
        text = content.decode(encoding or _encoding(content))
    except (UnicodeError, LookupError) as error:
        remedy = (
            "Give another encoding=, or none."
            if encoding
            else "Save it as CSV UTF-8 or as an Excel workbook."
        )
        raise ValueError(f"{name} cannot be read as text: {error}. {remedy}") from None
    if "\0" in text and encoding:
        raise ValueError(f"{name} is not text in {encoding}. Give another encoding=, or none.")
    if "\0" in text or _MARKUP.match(text := text.removeprefix("\ufeff")):
        raise ValueError(f"{name} is not a table in plain text. Save it as CSV or as an Excel workbook.")
    return text


def _encoding(content: bytes) -> str:
    import chardet

    lines = islice(filterfalse(bytes.isascii, content.splitlines()), _SAMPLE_LINES)
    on_windows = b"\n".join(lines).decode("cp1252", "surrogateescape")
    page = next((page for page, signs in _GARBLED.items() if re.search(signs, on_windows)), "cp1252")
    found = chardet.detect(
        content,
        include_encodings=(*UNICODE, page),
        max_bytes=len(content) + 1,
        no_match_encoding=page,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
