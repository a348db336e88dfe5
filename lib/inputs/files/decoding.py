"""From a file's bytes to its text."""

import re

# What Excel's "CSV", "CSV (MS-DOS)" and "CSV (Macintosh)" are in Western Europe.
CODE_PAGES = ("cp1252", "cp850", "mac-roman")
UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_DANISH = re.compile(r"[æøå]|\b[ÆØÅ]|[A-Z][ÆØÅ][A-Z]*\b")
# What the Danish letters of MS-DOS and Macintosh turn into on Windows, apart from real quotation marks.
_GARBLED = re.compile(r"[›†¾¿Œ¯]|‘(?!.*’)|\B[’®]\w|[A-Z][’®][A-Z]{2}")
_MARKUP = re.compile(
    r"\s*<(?:\?xml|!doctype|html|table)|ID;P\w*(?:;\w)*\s+[PBF];|TABLE\s+0,1\s", re.IGNORECASE
)


def decoded(content: bytes, encoding: str | None, name: str) -> str:
    """The text, without a byte order mark or the end-of-file mark of MS-DOS."""
    content = content.removesuffix(b"\x1a")
    try:
        text = content.decode(encoding) if encoding else _recognised(content, name)
    except (UnicodeError, LookupError) as error:
        remedy = "Give another encoding=, or none." if encoding else "Save it as CSV UTF-8."
        raise ValueError(f"{name} cannot be decoded: {error}. {remedy}") from None
    if "\0" in text and encoding:
        raise ValueError(f"{name} is not text in {encoding}. Give another encoding=, or none.")
    if "\0" in text or _MARKUP.match(text := text.removeprefix("\ufeff")):
        raise ValueError(f"{name} is not a table in plain text. Save it as CSV or as an Excel workbook.")
    return text


def _recognised(content: bytes, name: str) -> str:
    import chardet

    encoding = chardet.detect(
        content, include_encodings=UNICODE + CODE_PAGES, max_bytes=len(content) + 1, compat_names=False
    )["encoding"]
    if encoding is None:
        raise ValueError(f"{name} is neither text nor a workbook. Save it as CSV or as an Excel workbook.")
    text = content.decode(encoding)
    # A few letters are too little to tell code pages apart, so a reading that looks wrong is not passed on.
    if (
        encoding in CODE_PAGES
        and not _DANISH.search(text)
        and (encoding != "cp1252" or _GARBLED.search(text))
    ):
        word = next(word for word in re.split(rb"[\s,;]", content) if not word.isascii())[:40]
        readings = ", ".join(f"encoding='{page}' for {word.decode(page, 'replace')!r}" for page in CODE_PAGES)
        raise ValueError(f"The letters of {name} can be read in several ways. Give {readings}.")
    return text
