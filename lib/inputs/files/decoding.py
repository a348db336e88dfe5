"""From a file's bytes to its text."""

import re

# A table has few words, so each further code page to choose from would garble more files than it mends.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp850")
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

    found = chardet.detect(
        content, include_encodings=ENCODINGS, max_bytes=len(content) + 1, compat_names=False
    )
    return found["encoding"] or "utf-8"
