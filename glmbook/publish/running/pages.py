"""The Sphinx extension that gives code cells their buttons, and adds the page for the reader's own work."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.config import Config

from glmbook.notebook.translation import translate
from glmbook.publish.files import write_atomically
from glmbook.publish.refresh import METADATA
from glmbook.publish.running import words
from glmbook.publish.running.cells import page_cells
from glmbook.publish.running.runtime import FOLDER

HERE = Path(__file__).parent
WORKBENCH = "workbench"
WORKBENCH_START = """import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import lib
from glmbook.notebook import plots, setup, table

setup("{lang}")"""


def _add_files(_: Sphinx, config: Config) -> None:
    if config.glmbook_has_python:
        config.html_static_path.append(str(HERE / "static"))
    config.templates_path.append(str(HERE / "templates"))


def _kept(app: Sphinx, docname: str) -> Path:
    return Path(app.doctreedir, "code", f"{docname}.json")


def _keep_cells(app: Sphinx, docname: str, notebook: NotebookNode) -> None:
    if app.builder.format == "html":
        cells = page_cells(notebook, Path(app.env.doc2path(docname)), app.config.language)
        write_atomically(_kept(app, docname), json.dumps(cells))


def _cells(app: Sphinx, page: str) -> list[dict[str, Any]]:
    if page == WORKBENCH:
        return [{"id": "start", "source": WORKBENCH_START.format(lang=app.config.language)}]
    return json.loads(_kept(app, page).read_bytes()) if page in app.env.found_docs else []


def _in(lang: str, messages: Mapping[str, str]) -> dict[str, str]:
    return {key: translate(message, lang) for key, message in messages.items()}


def _add_buttons(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    lang, context["has_python"] = app.config.language, app.config.glmbook_has_python
    if not context["has_python"] or not (cells := _cells(app, page)):
        return
    if page != WORKBENCH and "tag_python-" not in context["body"] and not any("work" in c for c in cells):
        return
    code = {"name": Path(page).name, "cells": cells, "words": _in(lang, words.LATER), "metadata": METADATA}
    write_atomically(Path(app.outdir, "code", f"{page}.json"), json.dumps(code, ensure_ascii=False))
    data = _in(lang, words.FIRST) | {
        "page": Path(page).name,
        "code": context["pathto"](f"code/{page}.json", True),
        "runtime": f"{context['content_root']}../{FOLDER}/",
    }
    attributes: dict[str, Any] = {f"data-{key}": value for key, value in data.items()}
    # Before the theme's scripts, which measure the page.
    app.add_js_file("python/buttons.js", priority=250, loading_method="defer", **attributes)
    app.add_css_file("python/buttons.css")


def _workbench(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    yield WORKBENCH, {}, "workbench.html"


def setup(app: Sphinx) -> None:
    """Without `glmbook_has_python`, no page gets a button."""
    app.add_config_value("glmbook_has_python", False, "html")
    app.connect("config-inited", _add_files)
    app.connect("glmbook-notebook", _keep_cells, priority=900)
    app.connect("html-page-context", _add_buttons)
    app.connect("html-collect-pages", _workbench)
