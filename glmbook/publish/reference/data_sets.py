"""The catalogue of the data sets, and their files in the site."""

import shutil
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from glmbook.notebook.book import BookError
from lib.inputs.datasets import DATA, load, names

TEXTS = ("title", "about", "notes", "source", "copy", "changes", "terms")


def catalogue() -> dict[str, dict[str, Any]]:
    """Each data set's entry under its name.

    >>> list(catalogue()["mice"]["columns"])
    ['dose', 'dead', 'fetuses']
    """
    try:
        return tomllib.loads((DATA / "catalogue.toml").read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise BookError(f"data/catalogue.toml cannot be read: {error}") from None


def described(lang: str) -> list[dict[str, Any]]:
    """The entries in one language, each with its file's name and number of rows."""
    entries = catalogue()
    if unmatched := sorted(set(entries) ^ set(names())):
        raise BookError(f"A data set needs a file and an entry in catalogue.toml: {', '.join(unmatched)}.")
    return [_describe(name, entries[name], lang) for name in names()]


def _describe(name: str, entry: dict[str, Any], lang: str) -> dict[str, Any]:
    frame = load(name)
    try:
        columns = {column: entry["columns"][column][lang] for column in frame.columns}
        texts = {field: entry[field][lang] if field in entry else "" for field in TEXTS}
    except KeyError as error:
        raise BookError(f"The entry {name} in data/catalogue.toml lacks {error}.") from None
    return texts | {"name": name, "rows": len(frame), "columns": columns, "cites": entry.get("cites", [])}


def citations() -> dict[str, list[str]]:
    """Each cited work, with the data sets that come from it."""
    works = defaultdict(list)
    for name, entry in catalogue().items():
        for work in entry.get("cites", []):
            works[work].append(name)
    return dict(works)


def copy_files(app: Sphinx, error: Exception | None) -> None:
    """Put the files, with their credits and terms, where the page of data sets links to them."""
    if error is None and app.builder.format == "html" and "chapters/data_sets" in app.env.found_docs:
        shutil.copytree(DATA, Path(app.outdir, "data"), dirs_exist_ok=True, copy_function=shutil.copyfile)
