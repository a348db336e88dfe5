"""The edition's language, and the gettext catalogues in ``locale/<language>/*.po``."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po

from glmbook.notebook.book import LANGUAGES

LOCALE = Path(__file__).with_name("locale")

Key = tuple[str | None, str]  # gettext's context and message

_readers_choice: str | None = None


class MissingTranslation(LookupError):
    """No catalogue translates a message."""


def _known(lang: str) -> str:
    if lang not in LANGUAGES:
        raise ValueError(f"The language must be 'da' or 'en', not {lang!r}.")
    return lang


def set_language(lang: str | None) -> None:
    """Choose the language, or with None leave it to ``GLMBOOK_LANG``."""
    global _readers_choice
    _readers_choice = None if lang is None else _known(lang)


@contextmanager
def speaking(lang: str | None) -> Iterator[None]:
    """Use this language, if one is given, within a block.

    >>> with speaking("da"):
    ...     tr("Observed")
    'Observeret'
    """
    before = _readers_choice
    set_language(before if lang is None else lang)
    try:
        yield
    finally:
        set_language(before)


def language() -> str:
    """The language given to ``setup``, else ``GLMBOOK_LANG``, else English."""
    return _readers_choice or _known(os.environ.get("GLMBOOK_LANG", "en"))


def _entries(lang: str) -> Iterator[tuple[Key, str, str]]:
    for path in sorted((LOCALE / _known(lang)).glob("*.po")):
        with path.open(encoding="utf-8") as file:
            for entry in read_po(file):
                if entry.id and entry.string and not entry.fuzzy:
                    context = entry.context.decode() if isinstance(entry.context, bytes) else entry.context
                    yield (context, str(entry.id)), str(entry.string), path.name


@cache
def catalogue(lang: str) -> dict[Key, str]:
    """All of a language's catalogues merged, keyed by context (usually None) and message."""
    return {key: text for key, text, _ in _entries(lang)}


def conflicts(lang: str) -> dict[Key, dict[str, str]]:
    """The messages that the catalogues translate in more than one way, with each file's version."""
    versions: dict[Key, dict[str, str]] = defaultdict(dict)
    for key, text, filename in _entries(lang):
        versions[key][filename] = text
    return {key: texts for key, texts in versions.items() if len(set(texts.values())) > 1}


def lookup(message: str, context: str | None = None) -> str | None:
    """The message in the current language, or None if no catalogue has it."""
    return catalogue(language()).get((context, message))


def translate(message: str, lang: str) -> str:
    """An English message in the given language; a missing translation is an error.

    >>> translate("Observed", "da")
    'Observeret'
    """
    if _known(lang) == "en":
        return message
    if (None, message) not in catalogue(lang):
        raise MissingTranslation(
            f"No translation of {message!r}: add it to a .po file in glmbook/notebook/locale/{lang}."
        )
    return catalogue(lang)[None, message]


def tr(message: str) -> str:
    """An English message in the edition's language.

    In a build a missing translation is an error. After ``setup("da")``, in a reader's own notebook,
    a label that the reader has reworded is shown as it was typed.

    >>> tr("Observed")
    'Observed'
    """
    if _readers_choice:
        return lookup(message) or message
    return translate(message, language())
