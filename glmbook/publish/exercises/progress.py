"""The list of all exercises, from which the browser counts those that are solved, and the page that shows it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

from glmbook.publish.files import write_atomically
from glmbook.publish.gathered import Gathered

EXERCISES = Gathered("exercises")


def _listed(exercise: Tag) -> dict[str, Any]:
    keys = {form["data-name"]: json.loads(str(form["data-key"])) for form in exercise.select("form")}
    return {
        "label": exercise["data-label"],
        "number": exercise.select(".exercise-number")[0].text.split()[-1],
        # The first tier of a number's key holds the right answer, and no more is needed to count.
        "keys": {
            name: {"right": key["right"]} if "right" in key else {"tiers": key["tiers"][:1]}
            for name, key in keys.items()
        },
    }


def _keep_exercises(app: Sphinx, docname: str, body: BeautifulSoup) -> None:
    EXERCISES.keep(app, docname, [_listed(exercise) for exercise in body.select(".exercise")])


def _progress_page(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    exercises = {docname: listed for docname, listed in EXERCISES.by_page(app).items() if listed}
    script = f"const ExerciseList = {json.dumps(exercises, separators=(',', ':'))};\n"
    write_atomically(Path(app.outdir, "exerciselist.js"), script)
    yield "progress", {"exercises": exercises}, "progress.html"


def register(app: Sphinx) -> None:
    """Gather the exercises, and add the page."""
    app.connect("glmbook-page", _keep_exercises)
    app.connect("html-collect-pages", _progress_page)
